"""The text-dependent systems of both papers: a caller's word HMMs against the world model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from sayso.audio import Utterance
from sayso.backend.cohort import NO_COHORT, Cohort
from sayso.hmm.adaptation import ClientPosterior, incremental_means, map_means
from sayso.hmm.gaussians import Gaussians, Statistics
from sayso.hmm.isvc import Gamma, compensate, optimal_distance
from sayso.scorers.aligner import Aligner
from sayso.scorers.base import Measures, Role, Scorer, Spans
from sayso.scorers.world import Frames, WorldModel, WorldPath
from sayso.units import Floats, Ints
from sayso.words.alignment import SILENCE, Alignment, Track
from sayso.words.check import check_words
from sayso.words.hmms import SMOOTHING, Words, aligned, build_words
from sayso.words.password import Password, Take

LOWEST_SCORE = -30.0  # a frame, under that of any real voice: for a call that cannot be aligned
WORD_CHECK_ROLES = {"fit": Role.WORDS, "worst": Role.WORDS, "rival": Role.WORD_FAULT}


@dataclass(frozen=True)
class Isvc:
    gamma: Gamma
    radius: float  # R of Yoma's equation 14


@dataclass(frozen=True)
class MapAdaptation:
    """The settings of Yoma's equation 15."""

    tau: float
    window: int  # the latest calls that count
    posterior: ClientPosterior


@dataclass(frozen=True)
class WordModels:
    """The speaker-dependent model."""

    words: Words
    world: tuple[Ints, ...]  # each word's speaker-independent states; empty without a lexicon


@dataclass(frozen=True)
class CallStatistics:
    statistics: Statistics
    score: float

    @staticmethod
    def of(
        models: WordModels, frames: Frames, alignment: Alignment | None, score: float
    ) -> "CallStatistics":
        states, size = aligned(frames.track, alignment), len(models.words.counts)
        return CallStatistics(Statistics.aligned(frames.track.features, states, size), score)


@dataclass(frozen=True)
class CepstralScorer(Scorer[Frames, WordModels, CallStatistics], Aligner, kind="cepstral"):
    world: WorldModel
    smoothing: float = SMOOTHING
    isvc: Isvc | None = None
    adaptation: MapAdaptation | None = None  # None is Fredouille's incremental enrolment

    roles: ClassVar = {"llr": Role.TEXT_DEPENDENT, "lexicon": Role.CONDITION, **WORD_CHECK_ROLES}

    def extract(self, utterance: Utterance) -> Frames:
        return self.world.extract(utterance)

    def enroll(self, password: Password, takes: Sequence[Take[Frames]]) -> WordModels:
        guide = self.world.guide(password, takes)
        tracks = [Take(take.data.track, take.digits) for take in takes]
        words, _ = build_words(tracks, password.size, guide, self.smoothing)
        return WordModels(words, tuple(self.world.word_states(password, takes)) if guide else ())

    def summarise(self, enrolled: WordModels, take: Take[Frames]) -> CallStatistics:
        alignment = enrolled.words.align(take.data.track, take.digits)
        score = self._score(enrolled, take.data, alignment, take.digits)
        return CallStatistics.of(enrolled, take.data, alignment, score)

    def adapt(self, enrolled: WordModels, learned: Sequence[CallStatistics]) -> WordModels:
        words = enrolled.words
        means, counts = words.gaussians.means, words.counts
        if rule := self.adaptation:
            for call in learned[-rule.window :]:
                means = map_means(means, call.statistics, rule.tau, rule.posterior(call.score))
        else:
            for call in learned:
                means, counts = incremental_means(means, counts, call.statistics)
        moved = replace(words, gaussians=Gaussians(means, words.gaussians.variances), counts=counts)
        return replace(enrolled, words=moved)

    def compare(
        self, template: WordModels, call: Frames, prompt: str = "", cohort: Cohort = NO_COHORT
    ) -> Measures:
        check, alignment = check_words(template.words, call.track, prompt)
        llr = self._score(template, call, alignment, prompt)
        return {"llr": llr, "lexicon": float(bool(template.world)), **check.measures}

    def spans(self, template: WordModels, call: Frames, prompt: str = "") -> Spans:
        return template.words.spans(call.track, prompt)

    def words(self, template: WordModels) -> Words:
        return template.words

    def track(self, call: Frames) -> Track:
        return call.track

    def state_ratios(self, template: WordModels, call: Frames) -> Floats:
        features = call.track.features
        ratios: Floats = template.words.gaussians.emissions(features) - call.ubm_scores
        return ratios / len(features.T)

    def log_ratio(
        self, models: WordModels, frames: Frames, alignment: Alignment | None, world: WorldPath
    ) -> float:
        """Yoma's equation 1, the LLR, divided by the number of frames. Silence is left out.

        Both models score the frames that ISVC gives, each along the path that it found before.
        """
        if alignment is None or not (spoken := alignment.states != SILENCE).any():
            return LOWEST_SCORE
        features, states = frames.track.features[spoken], alignment.states[spoken]
        own, others = models.words.gaussians, world.scores[spoken]
        if self.isvc:
            optimal = optimal_distance(own.variances, self.isvc.gamma)[states]
            compensated = compensate(features, own.means[states], optimal, self.isvc.radius)
            moved, features = (compensated != features).any(axis=1), compensated
            others[moved] = self.world.along(features[moved], world.states[spoken][moved])
        return max(float((own.along(features, states) - others).mean()), LOWEST_SCORE)

    def _score(
        self, models: WordModels, frames: Frames, alignment: Alignment | None, prompt: str
    ) -> float:
        if alignment is None:
            return LOWEST_SCORE
        world = self.world.best_path(models.world, frames, prompt)
        return self.log_ratio(models, frames, alignment, world)
