"""A caller's word HMMs, built from their takes, for any features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from math import ceil
from statistics import median_low

import numpy as np

from sayso.errors import UnusableAudio
from sayso.hmm.gaussians import Gaussians, Statistics
from sayso.hmm.viterbi import even_states, viterbi_training
from sayso.units import Floats, Ints, Seconds
from sayso.words.alignment import SILENCE, Alignment, Track, force
from sayso.words.password import Take, word_sequence
from sayso.words.segmentation import cut_into_words

STATE_LENGTH: Seconds = 0.045  # of speech for each state of a word that has no lexicon entry
MIN_STATES = 4
FULL_RATE = 75.0  # frames a second: with fewer, fast speech has no time for three states a phone
ROUNDS = 3  # of Viterbi training
SMOOTHING = 8.0  # frames: the weight of the variance that all states share, in each one's own
BREADTH = 0.1  # of each feature's whole variance, added to the shared one: calls differ from takes


@dataclass(frozen=True)
class Words:
    """Left-to-right word HMMs with one Gaussian a state."""

    sizes: tuple[int, ...]  # the states of each word, numbered word after word; 0 if never said
    gaussians: Gaussians
    counts: Floats  # (states,) the frames behind each mean
    durations: Floats  # (states,) the frames that one enrolled saying spends in each

    @cached_property
    def states(self) -> list[Ints]:
        """The states of each word."""
        return number_states(self.sizes)

    def cosines(self, features: Floats) -> Floats:
        """(frames, features) -> (states, frames): how alike they are, seen from the mean state."""
        centre, scale, states = self._directions
        frames = (features - centre) * scale
        cosines: Floats = states @ frames.T / (np.linalg.norm(frames, axis=1) + 1e-9)
        return cosines

    @cached_property
    def usual_cosine(self) -> float:
        """What `cosines` gives, on the whole, for the takes' own frames in their states."""
        centre, scale, _ = self._directions
        squares = (((self.gaussians.means - centre) * scale) ** 2).sum(axis=1)
        spreads = (self.gaussians.variances * scale**2).sum(axis=1)
        return float(np.sqrt(squares / (squares + spreads)).mean())

    @cached_property
    def _directions(self) -> tuple[Floats, Floats, Floats]:
        means = self.gaussians.means
        centre, scale = means.mean(axis=0), self.gaussians.variances.mean(axis=0) ** -0.5
        states = (means - centre) * scale
        return centre, scale, states / (np.linalg.norm(states, axis=1, keepdims=True) + 1e-9)

    def parts(self, emissions: Floats, count: int) -> Floats:
        """(states, frames) -> (known words, count, frames): the best state in each part of each."""
        sizes = np.array([size for size in self.sizes if size])[:, None]
        edges = sizes.cumsum(axis=0) - sizes + np.arange(count + 1) * sizes // count
        firsts, lasts = edges[:, :-1], np.maximum(edges[:, 1:] - 1, edges[:, :-1])
        best: Floats = emissions[firsts]
        for step in range(1, int((lasts - firsts).max()) + 1):  # several times faster than reduceat
            np.maximum(best, emissions[np.minimum(firsts + step, lasts)], out=best)
        return best

    @cached_property
    def known(self) -> list[int]:
        """The words that the takes held."""
        return [word for word, size in enumerate(self.sizes) if size]

    def knows(self, digits: str) -> bool:
        return all(word in self.known for word in word_sequence(digits))

    def align(self, track: Track, digits: str, emissions: Floats | None = None) -> Alignment | None:
        """Force `digits`, or else the pass-phrase, on a track. None if it cannot hold them."""
        if not self.knows(digits):
            return None
        if emissions is None:
            emissions = self.gaussians.emissions(track.features)
        return force(emissions, [self.states[word] for word in word_sequence(digits)], track)

    def spans(self, track: Track, digits: str) -> tuple[tuple[Seconds, Seconds], ...]:
        """When each word starts and ends; nothing if the track cannot hold them."""
        alignment = self.align(track, digits)
        return alignment.spans(track) if alignment else ()


@dataclass(frozen=True)
class Guide:
    """A first alignment of the takes, made by other models on their own features."""

    sizes: tuple[int, ...]
    tracks: list[Track]
    states: list[Ints]  # (frames,) for each track


def build_words(
    takes: Sequence[Take[Track]],
    vocabulary: int,
    guide: Guide | None = None,
    smoothing: float = SMOOTHING,
) -> tuple[Words, Ints]:
    """Viterbi training, from `guide` or else from the takes alone.

    Also returns the state of every frame of the takes, one take after another.
    """
    sizes, start = _guided_start(takes, guide) if guide else _flat_start(takes, vocabulary)
    features = np.concatenate([take.data.features for take in takes])
    said = [word for take in takes for word in word_sequence(take.digits)]
    sayings = np.bincount(said, minlength=len(sizes)).repeat(sizes).astype(np.float32)

    def estimate(states: Ints) -> Words:
        gaussians, counts = fit_states(features, states, sum(sizes), smoothing)
        return Words(sizes, gaussians, counts, counts / sayings)

    def realign(words: Words) -> Ints:
        return np.concatenate([aligned(t.data, words.align(t.data, t.digits)) for t in takes])

    return viterbi_training(start, [estimate] * ROUNDS, realign)


def fit_states(
    features: Floats, states: Ints, size: int, smoothing: float = SMOOTHING
) -> tuple[Gaussians, Floats]:
    """A Gaussian for each of `size` states, and the frames behind it, from each frame's state."""
    seen = Statistics.aligned(features, states, size)
    shared = seen.scatter.sum(axis=0) / max(seen.counts.sum() - size, 1)
    shared += BREADTH * features.var(axis=0) + 1e-6
    means = np.where(seen.counts[:, None] > 0, seen.means, features.mean(axis=0))
    return Gaussians(means, seen.variances(shared, smoothing)), np.maximum(seen.counts, 1)


def number_states(sizes: Sequence[int]) -> list[Ints]:
    return [np.arange(start, end) for start, end in pairwise(accumulate(sizes, initial=0))]


def aligned(track: Track, alignment: Alignment | None) -> Ints:
    """A track's states. One that is too short for its words teaches nothing."""
    return alignment.states if alignment else np.full(len(track.speech), SILENCE)


def too_short(digits: str) -> UnusableAudio:
    words = f"the digits {digits}" if digits else "the pass-phrase"
    return UnusableAudio(f"a take is too short to hold {words}", "too_short")


def _flat_start(takes: Sequence[Take[Track]], vocabulary: int) -> tuple[tuple[int, ...], Ints]:
    """The states that each word needs, and each saying's speech shared equally among them."""
    sayings: list[list[Ints]] = [[] for _ in range(vocabulary)]  # as frames of all the takes
    offset = 0
    for take in takes:
        sequence, speech = word_sequence(take.digits), take.data.speech
        if len(speech) < MIN_STATES * len(sequence):
            raise too_short(take.digits)
        cuts = cut_into_words(take.data, len(sequence))
        for word, (start, end) in zip(sequence, pairwise(cuts), strict=True):
            spoken = np.flatnonzero(speech[start:end] | ~speech[start:end].any())
            sayings[word].append(offset + start + spoken)
        offset += len(speech)
    frames_a_state = STATE_LENGTH * takes[0].data.rate
    sizes = tuple(
        max(MIN_STATES, round(median_low(map(len, said)) / frames_a_state)) if said else 0
        for said in sayings
    )
    states = np.full(offset, SILENCE)
    for own, said in zip(number_states(sizes), sayings, strict=True):
        for frames in said:
            states[frames] = own[even_states(len(frames), len(own))]
    return sizes, states


def _guided_start(takes: Sequence[Take[Track]], guide: Guide) -> tuple[tuple[int, ...], Ints]:
    """The guide's states at the takes' own frame times, merged if those frames are too few."""
    share = min(takes[0].data.rate / FULL_RATE, 1)
    sizes = tuple(ceil(size * share) for size in guide.sizes)
    pairs = zip(number_states(sizes), guide.sizes, strict=True)
    merged = np.concatenate([*(own[even_states(size, len(own))] for own, size in pairs), [SILENCE]])
    found = []
    for take, track, states in zip(takes, guide.tracks, guide.states, strict=True):
        times = take.data.start + np.arange(len(take.data.speech)) / take.data.rate
        frames = np.rint((times - track.start) * track.rate).astype(int)
        found.append(np.pad(states, 1, constant_values=SILENCE).take(frames + 1, mode="clip"))
    return sizes, merged[np.concatenate(found)]
