"""Where each word of a recording lies, and which state holds each frame, for any features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sayso.hmm.gaussians import Gaussians
from sayso.hmm.viterbi import viterbi
from sayso.units import Bools, Floats, Ints, Seconds

SILENCE = -1  # in place of a state
MARGIN: Seconds = 0.06  # kept around the speech, for onsets too weak to detect
QUIET_SHARE = 0.05  # of the frames stand for silence, even in a recording cut close to its speech
SILENCE_BREADTH = 0.25  # of each feature's whole variance, added to that of the quiet frames
# Costs are log-likelihoods for each feature of each frame, so they suit any number of features.
SPEECH_COST = 0.1  # of calling a frame silent where speech was detected
PAUSE_COST = 0.1  # of a pause inside a word, as between the parts of a pass-phrase


@dataclass(frozen=True)
class Track:
    """The stretch of a recording that holds its speech, as frames of features."""

    features: Floats  # (frames, features)
    loudness: Floats  # (frames,) log energy, with the loudest at 0
    speech: Bools  # (frames,)
    silence: Floats  # (frames,) log-likelihoods under a model of the recording's own quiet frames
    start: Seconds
    rate: float  # frames a second


@dataclass(frozen=True)
class Alignment:
    path: Ints  # (frames,) the state that each frame is in; SILENCE between words
    states: Ints  # (frames,) the same, but with SILENCE for the pauses inside words too
    bounds: Ints  # (words, 2) the first frame of each word, and the frame after its last

    def spans(self, track: Track) -> tuple[tuple[Seconds, Seconds], ...]:
        """When each word starts and ends, from the start of the recording."""
        times = (track.start + self.bounds / track.rate).tolist()
        return tuple((start, end) for start, end in times)


def make_track(features: Floats, loudness: Floats, speech: Bools, rate: float) -> Track:
    """From the frames of a whole recording. `loudness` is natural-log energy on any scale."""
    rank = int(QUIET_SHARE * len(loudness))
    quiet = features[~speech | (loudness <= np.partition(loudness, rank)[rank])]
    variances = quiet.var(axis=0) + SILENCE_BREADTH * features.var(axis=0) + 1e-6
    margin = round(MARGIN * rate)
    first = max(int(speech.argmax()) - margin, 0)
    span = slice(first, len(speech) - int(speech[::-1].argmax()) + margin)
    features, loudness, speech = features[span], loudness[span], speech[span]
    silence = Gaussians(quiet.mean(axis=0)[None], variances[None]).emissions(features)[0]
    silence[speech] -= SPEECH_COST * features.shape[1]
    return Track(features, loudness - loudness.max(), speech, silence, first / rate, rate)


def force(emissions: Floats, words: Sequence[Ints], track: Track) -> Alignment | None:
    """Align `words` in order, with optional silence around each. None if they cannot fit.

    `emissions` is (states, frames), and each word lists its states as rows of it.
    """
    chain = np.concatenate([part for word in words for part in ([SILENCE], word)] + [[SILENCE]])
    between = chain == SILENCE
    pause = pause_scores(track)
    scores = np.maximum(emissions[chain], pause)
    scores[between] = track.silence
    durations = viterbi(scores, (~between).astype(int))
    if durations is None:
        return None
    path, ends = chain.repeat(durations), durations.cumsum()
    states = np.where(emissions[path, np.arange(len(path))] < pause, SILENCE, path)
    gaps = np.flatnonzero(between)
    return Alignment(path, states, np.column_stack([ends[gaps[:-1]], ends[gaps[1:] - 1]]))


def pause_scores(track: Track) -> Floats:
    """(frames,): the least that any state scores, since a caller may pause in it."""
    scores: Floats = track.silence - PAUSE_COST * track.features.shape[1]
    return scores
