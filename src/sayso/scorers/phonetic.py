"""Word HMMs on the phonetic network's features: the default model's text-dependent scorer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import ClassVar

import numpy as np

from sayso.audio import Utterance
from sayso.backend.cohort import NO_COHORT, Cohort
from sayso.hmm.adaptation import incremental_means
from sayso.hmm.gaussians import Gaussians, Statistics
from sayso.scorers.aligner import Aligner
from sayso.scorers.base import Measures, Role, Scorer, Spans
from sayso.scorers.cepstral import WORD_CHECK_ROLES
from sayso.scorers.neighbours import as_member, as_said_by, with_same_words
from sayso.scorers.phonetic_front_end import FrameFeatures, PhoneticFrontEnd
from sayso.scorers.timbre import TimbreSpace, centred, compare_timbre, state_weights
from sayso.scorers.world import WorldModel
from sayso.units import Floats, Ints
from sayso.words.alignment import SILENCE, Alignment, Track
from sayso.words.check import check_words, worst_stretch
from sayso.words.faults import WORST_FAULTS, confusion, word_faults
from sayso.words.hmms import Words, aligned, build_words, fit_states
from sayso.words.password import Password, Take

FRAME_FLOOR = -4.0  # a frame's log-likelihood ratio: a burst of noise proves nothing of the voice
WORD_FLOOR = -8.0  # the same, where words are compared
STRETCH = 4  # states: about a short syllable
UNALIGNED = {
    "llr": FRAME_FLOOR,
    "timbre": -1.0,
    "whitened": -1.0,
    "doubt": 1.0,
    "phones": -3.0,
    "worst_phones": -3.0,
    "unexplained": 1.0,
    "dip": 5.0,
    "confusion": 1.0,
    **WORST_FAULTS,
}


@dataclass(frozen=True)
class PhoneticTemplate:
    """A caller's states, in each of the three sets of frame features."""

    words: Words
    cepstra: Gaussians
    spectra: Floats  # (states, spectrum)


@dataclass(frozen=True)
class StateStatistics:
    """The states that a call passes through, in order. One that is said twice appears twice."""

    states: Ints  # (visits,)
    counts: Floats  # (visits,) frames
    means: Floats  # (visits, features)

    @staticmethod
    def of(features: Floats, states: Ints) -> "StateStatistics":
        """From (frames, features) and the state of each frame. Silence is left out."""
        spoken = states != SILENCE
        features, states = features[spoken], states[spoken]
        firsts = np.flatnonzero(np.diff(states, prepend=SILENCE))
        counts = np.diff(firsts, append=len(states)).astype(features.dtype)
        shares = np.repeat(np.diag(1 / counts), counts.astype(int), axis=1)
        return StateStatistics(states[firsts], counts, shares @ features)


@dataclass(frozen=True)
class AlignedPair:
    """A template and a call side by side, with a row for each state that the call passed."""

    states: Ints  # (visits,)
    own: Floats  # (visits, spectrum)
    call: Floats  # (visits, spectrum)
    content: Floats  # (visits, bottleneck + phone states): what both are saying
    weights: Floats  # (visits,)
    agreement: Floats  # (visits,) the log overlap of the phones that each is saying


@dataclass(frozen=True)
class PhoneticScorer(
    Scorer[FrameFeatures, PhoneticTemplate, StateStatistics], Aligner, kind="phonetic"
):
    """One alignment, along which the words, the cepstra and the timbre are all compared."""

    front_end: PhoneticFrontEnd
    world: WorldModel
    timbre: TimbreSpace | None = None  # None if training met no repeated words

    roles: ClassVar = {
        **dict.fromkeys(["llr", "whitened"], Role.TEXT_DEPENDENT),
        "doubt": Role.WORD_INFLATION,
        **dict.fromkeys(["phones", "worst_phones"], Role.WORDS),
        **dict.fromkeys(["unexplained", "dip", "confusion", *WORST_FAULTS], Role.WORD_FAULT),
        **WORD_CHECK_ROLES,
    }

    def extract(self, utterance: Utterance) -> FrameFeatures:
        found = self.front_end.extract(utterance, self.world)
        return replace(found, spectra=found.spectra @ self.timbre.metric) if self.timbre else found

    def enroll(self, password: Password, takes: Sequence[Take[FrameFeatures]]) -> PhoneticTemplate:
        guide = None
        if password.phones:
            frames = [Take(self.world.extract(Utterance(t.data.audio)), t.digits) for t in takes]
            guide = self.world.guide(password, frames)
        tracks = [Take(take.data.track, take.digits) for take in takes]
        words, states = build_words(tracks, password.size, guide)
        cepstra, spectra = (
            fit_states(np.concatenate(features), states, len(words.counts))[0]
            for features in zip(*((t.data.cepstra, t.data.spectra) for t in takes), strict=True)
        )
        return PhoneticTemplate(words, cepstra, spectra.means)

    def summarise(self, enrolled: PhoneticTemplate, take: Take[FrameFeatures]) -> StateStatistics:
        track = take.data.track
        states = aligned(track, enrolled.words.align(track, take.digits))
        said = StateStatistics.of(take.data.features, states)
        return replace(said, means=said.means.astype(np.float16))  # a profile stores many

    def adapt(
        self, enrolled: PhoneticTemplate, learned: Sequence[StateStatistics]
    ) -> PhoneticTemplate:
        """Every mean becomes that of all its frames, as in Fredouille's equation 3."""
        words, cepstra = enrolled.words, enrolled.cepstra
        parts = words.gaussians.means, cepstra.means, enrolled.spectra
        columns = zip(*((call.states, call.counts, call.means) for call in learned), strict=True)
        states, frames, visits = map(np.concatenate, columns)
        shares = (states == np.arange(len(words.counts))[:, None]) * frames
        seen = Statistics.weighted(visits.astype(np.float32), shares)
        means, counts = incremental_means(np.concatenate(parts, axis=1), words.counts, seen)
        edges = np.cumsum([part.shape[1] for part in parts[:2]])
        bottleneck, moved, spectra = np.split(means, edges, axis=1)
        words = replace(
            words, gaussians=Gaussians(bottleneck, words.gaussians.variances), counts=counts
        )
        return PhoneticTemplate(words, Gaussians(moved, cepstra.variances), spectra)

    def compare(
        self,
        template: PhoneticTemplate,
        call: FrameFeatures,
        prompt: str = "",
        cohort: Cohort = NO_COHORT,
    ) -> Measures:
        words, features = template.words, call.track.features
        emissions = words.gaussians.emissions(features)
        check, alignment = check_words(words, call.track, prompt, emissions)
        if alignment is None or (alignment.states == SILENCE).all():
            return check.measures | UNALIGNED
        pair = self.pair(template, call, alignment)
        spare = call.track.speech & (alignment.states == SILENCE)
        llr, dip = _log_ratios(template, call, alignment)
        emissions /= features.shape[1]
        confused = 0.0
        if prompt:  # the cepstra err on other digits than the network does
            cepstral = template.cepstra.emissions(call.cepstra) / call.cepstra.shape[1]
            confused = confusion(words, emissions + cepstral, alignment, prompt)
        return check.measures | {
            "llr": llr,
            **self._compare_timbre(words, pair, cohort),
            "phones": float(pair.agreement.mean()),
            "worst_phones": worst_stretch(pair.agreement, STRETCH),
            "unexplained": int(spare.sum()) / max(int(call.track.speech.sum()), 1),
            "dip": dip,
            "confusion": confused,
            **word_faults(words, emissions, alignment),
        }

    def vectors(self, template: PhoneticTemplate) -> dict[str, Floats]:
        if not self.timbre:
            return {}
        sounds, frames = template.words.gaussians.means, template.words.counts
        departures = self.timbre.departures(template.spectra, self._content(sounds))
        return as_member(sounds, frames, centred(departures, state_weights(frames)))

    def spans(self, template: PhoneticTemplate, call: FrameFeatures, prompt: str = "") -> Spans:
        return template.words.spans(call.track, prompt)

    def words(self, template: PhoneticTemplate) -> Words:
        return template.words

    def track(self, call: FrameFeatures) -> Track:
        return call.track

    def state_ratios(self, template: PhoneticTemplate, call: FrameFeatures) -> Floats:
        ratios: Floats = template.cepstra.emissions(call.cepstra) - call.ubm_scores
        return ratios / len(call.cepstra.T)

    def pair(
        self, template: PhoneticTemplate, call: FrameFeatures, alignment: Alignment
    ) -> AlignedPair:
        size = call.track.features.shape[1]
        features = np.concatenate([call.track.features, call.spectra], axis=1)
        said = StateStatistics.of(features, alignment.states)
        bottleneck = np.stack([template.words.gaussians.means[said.states], said.means[:, :size]])
        content = self._content(bottleneck)
        return AlignedPair(
            said.states,
            template.spectra[said.states],
            said.means[:, size:],
            content.mean(axis=0),
            state_weights(template.words.counts[said.states], said.counts),
            np.log(np.einsum("sn,sn->s", *content[..., size:]) + 1e-6),
        )

    def _content(self, bottleneck: Floats) -> Floats:
        return np.concatenate([bottleneck, self.front_end.phones(bottleneck)], axis=-1)

    def _compare_timbre(self, words: Words, pair: AlignedPair, cohort: Cohort) -> Measures:
        if not self.timbre:
            return dict.fromkeys(["timbre", "whitened", "doubt"], 0.0)
        sayings = self.timbre.departures(np.stack([pair.own, pair.call]), pair.content)
        sounds, variances = words.gaussians.means, words.gaussians.variances.mean(axis=0)
        if members := with_same_words(cohort, sounds):
            sayings = np.concatenate([sayings, as_said_by(members, sounds[pair.states], variances)])
        return compare_timbre(sayings, pair.weights)


def _log_ratios(
    template: PhoneticTemplate, call: FrameFeatures, alignment: Alignment
) -> tuple[float, float]:
    """The mean LLR of a frame (Yoma's equation 1), and how far the worst word's falls under it.

    Clear frames weigh most. Another voice lowers every word's LLR, a wrong digit only its own.
    """
    spoken = alignment.states != SILENCE
    ratios = template.cepstra.along(call.cepstra, alignment.states) - call.ubm_scores
    weights = call.clarity * spoken
    words = [ratios[start:end][spoken[start:end]] for start, end in alignment.bounds]
    means = [
        float(np.maximum(word, WORD_FLOOR).mean()) if len(word) else WORD_FLOOR for word in words
    ]
    ratio = float(weights @ np.maximum(ratios, FRAME_FLOOR) / weights.sum())
    return ratio, fmean(means) - min(means)
