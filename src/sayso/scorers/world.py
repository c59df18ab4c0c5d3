"""The speaker-independent (world) model on cepstra: phone HMMs, and a UBM for all speech."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sayso.audio import Utterance
from sayso.audio.cepstra import lpc_features, mel_features
from sayso.audio.spectrum import FRAME_RATE
from sayso.hmm.bias import signal_bias
from sayso.hmm.mixtures import Mixtures
from sayso.units import Floats, Ints
from sayso.words.alignment import SILENCE, Track, make_track
from sayso.words.hmms import Guide, aligned, number_states, too_short
from sayso.words.password import Password, Take, word_sequence
from sayso.words.phone_models import UNKNOWN, PhoneModels

FrontEnd = Literal["mel", "lpc"]


@dataclass(frozen=True)
class Frames:
    """One recording's cepstra."""

    track: Track
    ubm_scores: Floats  # (frames,) log-likelihoods


@dataclass(frozen=True)
class WorldPath:
    """The best path of the speaker-independent model, which no caller's model changes."""

    states: Ints  # (frames,) UNKNOWN where the UBM stands in
    scores: Floats  # (frames,) the terms of log P(O | λ_SI)


@dataclass(frozen=True)
class WorldModel:
    front_end: FrontEnd
    phones: PhoneModels
    ubm: Mixtures  # the universal background model: one state, for where the words are unknown
    bias_removal: bool = False

    def extract(self, utterance: Utterance) -> Frames:
        return self.frames(cepstral_track(utterance, self.front_end))

    def frames(self, track: Track) -> Frames:
        """The rest of `extract`, for what `cepstral_track` gave."""
        if self.bias_removal:
            track = remove_bias(track, self.ubm)
        return Frames(track, self._ubm_scores(track.features))

    def word_states(self, password: Password, takes: Sequence[Take[Frames]]) -> list[Ints]:
        """Each word's speaker-independent states; none for a digit that no take holds."""
        said = {word for take in takes for word in word_sequence(take.digits)}
        world = map(self.phones.states, password.phones)
        return [states if word in said else states[:0] for word, states in enumerate(world)]

    def guide(self, password: Password, takes: Sequence[Take[Frames]]) -> Guide | None:
        """The takes as the phone models align them. None without phones that they mostly know."""
        world = self.word_states(password, takes)
        if not world or np.mean(np.concatenate(world) == UNKNOWN) > 0.5:
            return None
        sizes = tuple(map(len, world))
        numbered, found = number_states(sizes), []
        for take in takes:
            sequence, frames = word_sequence(take.digits), take.data
            words = [world[word] for word in sequence]
            alignment, _ = self.phones.align(frames.track, words, frames.ubm_scores)
            if alignment is None:
                raise too_short(take.digits)
            own = np.concatenate([*(numbered[word] for word in sequence), [SILENCE]])
            found.append(own[alignment.states])
        return Guide(sizes, [take.data.track for take in takes], found)

    def best_path(self, word_states: Sequence[Ints], frames: Frames, prompt: str) -> WorldPath:
        states, scores = np.full(len(frames.ubm_scores), UNKNOWN), frames.ubm_scores.copy()
        if word_states:
            words = [word_states[word] for word in word_sequence(prompt)]
            alignment, emissions = self.phones.align(frames.track, words, frames.ubm_scores)
            places = aligned(frames.track, alignment)
            spoken = np.flatnonzero(places != SILENCE)
            states[spoken] = np.concatenate(words)[places[spoken]]
            scores[spoken] = emissions[places[spoken], spoken]
        return WorldPath(states, scores)

    def along(self, features: Floats, states: Ints) -> Floats:
        """(frames,): each frame's log-likelihood in its own state."""
        known, scores = states != UNKNOWN, np.empty(len(states), features.dtype)
        scores[known] = self.phones.mixtures.along(features[known], states[known])
        scores[~known] = self._ubm_scores(features[~known])
        return scores

    def _ubm_scores(self, features: Floats) -> Floats:
        scores: Floats = self.ubm.emissions(features, np.zeros(1, int))[0]
        return scores


def cepstral_track(utterance: Utterance, front_end: FrontEnd) -> Track:
    power = utterance.power
    features = mel_features(power) if front_end == "mel" else lpc_features(power, utterance.speech)
    return make_track(features, features[:, 0], utterance.speech, FRAME_RATE)


def remove_bias(track: Track, codebook: Mixtures) -> Track:
    """A track without the offset that its line gave the static third of its features."""
    speech = track.features[track.speech] if track.speech.any() else track.features
    bias = signal_bias(speech, codebook, static=speech.shape[1] // 3)
    return replace(track, features=track.features - bias)
