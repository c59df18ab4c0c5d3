"""Keyword spotting: where in a call the password is said, with a filler model for all the rest.

A frame's gain in a state is its cosine with that state, less the filler's score. The filler scores
a fixed share of what the states reach at their best in this call, so that another voice, mood or
line lowers both alike.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sayso.audio.runs import runs
from sayso.hmm.viterbi import viterbi
from sayso.units import Bools, Floats, Ints, Seconds
from sayso.words.alignment import Track
from sayso.words.hmms import Words
from sayso.words.password import word_sequence

FILLER = 0.5  # of the states' best cosines; gains are in this unit, so they run up to about 1
# A pause inside a saying costs this much a frame, from its first tenth of a second to its fifth,
# so that a saying does not reach across one for a filler that resembles its first sound.
PAUSE_COST, COSTLY_PAUSE = 0.5, (0.1, 0.5)
FAINT = 1.85  # in log energy, 8 dB: speech this far under the caller's is an echo or a bystander
ECHO_MARGIN = 0.9  # more, where the caller's level is known only by its peak
BRIDGE: Seconds = 0.08  # a shorter pause is inside a word
LEAST_WORD: Seconds = 0.16  # less speech beside a saying does no harm
RAGGED_EDGE: Seconds = 0.22  # so much speech between a saying and a pause is its own
MARGIN: Seconds = 0.3  # of the pauses on both sides, kept with a saying

# Qualities of sayings.
LEAST_QUALITY = 0.4
WHOLE_QUALITY = 0.62  # which a part of the password does not reach
AGAIN = 0.5  # of the best saying's, for other speech to be the password too
FALSE_START = 0.8  # of the answer's

PART_SHARE = 0.82  # the most that a part has of the password
# The longer a part and its track are, as shares of the password, the surer its words must be:
# noise may have hidden the rest.
PART_SIZES, PART_QUALITIES = (0.53, 0.72), (0.2, 0.65)
LEAST_DIVISIBLE: Seconds = 0.7  # a part of a shorter password cannot be told from another word

OTHER_DIGIT = 0.08  # under the answer's fit, at which about a twentieth of fillers pass for digits
MOST_BESIDE_DIGITS: Seconds = 2.2  # of speech: in more than a few words, digits could hide
RATIO_FLOOR, COSINE_WEIGHT = -0.3, 0.3


@dataclass(frozen=True)
class Saying:
    """Frames that hold some words. `quality` is their gain over their length, or the usual one."""

    first: int
    stop: int
    quality: float
    path: Ints  # the state of each of
    frames: Ints  # these, which may reach into the pauses on both sides


class Search:
    """Of one track, for the digits of `prompt` or else the pass-phrase.

    `ratios` gives the (states, frames) LLRs of the cepstra, for each feature.
    """

    def __init__(
        self, words: Words, track: Track, prompt: str, ratios: Callable[[], Floats]
    ) -> None:
        self._words, self._track, self._sequence = words, track, word_sequence(prompt)
        self._digits, self._ratios = bool(prompt), ratios
        self._states = np.concatenate([words.states[word] for word in self._sequence])
        self._usual = float(words.durations[self._states].sum())
        self._cosines = words.cosines(track.features)
        reach = float(self._cosines[self._states].max(axis=1).mean())
        self._gains = self._gain(self._cosines, reach)

    @cached_property
    def best(self) -> Saying | None:
        """None if the track is too short for the password."""
        return self._find(self._sequence, 0, len(self._track.speech))

    @cached_property
    def sayings(self) -> list[Saying]:
        """Every time that the password is said, in order, an echo's included."""
        best = self.best
        if best is None or best.quality < LEAST_QUALITY:
            return []
        found, gaps = [best], self._gaps([best])
        while gaps:
            first, stop = gaps.pop()
            if self._track.speech[first:stop].sum() > self._usual / 2:
                saying = self._find(self._sequence, first, stop)
                if saying and saying.quality > AGAIN * best.quality:
                    found.append(saying)
                    gaps += [(first, saying.first), (saying.stop, stop)]
        return sorted(found, key=lambda saying: saying.first)

    @cached_property
    def answers(self) -> list[Saying]:
        """The sayings that are not faint."""
        if len(self.sayings) < 2:
            return self.sayings
        levels = [self._level(saying.first, saying.stop) for saying in self.sayings]
        return [s for s, at in zip(self.sayings, levels, strict=True) if at > max(levels) - FAINT]

    def times(self, first: Saying, last: Saying) -> tuple[Seconds, Seconds] | None:
        """As `stretch`, from one saying to another."""
        return stretch(self._track, first.first, last.stop)

    @cached_property
    def other_speech(self) -> Seconds:
        """Outside the sayings, and not faint."""
        return int(self._others.sum()) / self._track.rate

    def holds_other_digits(self) -> bool:
        """Whether the other speech holds a digit, unless it is the prompt begun once more.

        Any word is like some digit, so it must also fit that digit's cepstra nearly as well as the
        answer fits its own.
        """
        if not (self._digits and self.answers) or self.other_speech < LEAST_WORD:
            return False
        if self.other_speech > MOST_BESIDE_DIGITS:
            return True
        fits = np.maximum(self._ratios(), RATIO_FLOOR) + COSINE_WEIGHT * self._cosines
        least = self._fit(self.answers[0], fits) - OTHER_DIGIT
        for first, stop in runs(self._others, bridge=round(self._track.rate)).tolist():
            found = filter(None, (self._find((word,), first, stop) for word in self._words.known))
            likeliest = max(found, key=lambda saying: saying.quality, default=None)
            is_digit = likeliest and self._fit(likeliest, fits) > least
            if is_digit and not self._is_false_start(first, stop):
                return True
        return False

    def is_part(self) -> bool:
        """Whether the track holds the password's start or its end, and next to nothing else."""
        is_whole = self.best and self.best.quality > WHOLE_QUALITY
        if is_whole or self._usual < LEAST_DIVISIBLE * self._track.rate:
            return False
        speech = self._track.speech[np.argmax(self._loud(-ECHO_MARGIN)) :]
        frames = np.count_nonzero(speech)
        if frames > PART_SHARE * self._usual:
            return False
        usual = self._words.durations[self._states]
        # States that were not said reach nothing, so the takes must tell what they could reach.
        gains = self._gain(self._cosines[self._states], self._words.usual_cosine)
        for way in 1, -1:
            totals = _prefix_gains(gains[::way, ::way])
            said = usual[::way][: int(np.argmax(totals >= 0.95 * totals.max())) + 1].sum()
            size = (said + 2 * len(speech)) / 3 / self._usual
            least = np.interp(size, PART_SIZES, PART_QUALITIES)
            if said < PART_SHARE * self._usual and totals.max() > least * max(said, frames):
                return True
        return False

    def _gain(self, cosines: Floats, reach: float) -> Floats:
        gains = np.maximum(cosines / (FILLER * max(reach, 0.1)) - 1, -1)
        return np.where(self._track.speech, gains, _pauses(self._track))

    def _find(self, sequence: tuple[int, ...], first: int, stop: int) -> Saying | None:
        """The best saying of these words between two frames."""
        states = np.concatenate([self._words.states[word] for word in sequence])
        gains = np.zeros((len(states) + 2, stop - first), np.float32)  # a filler at each end
        gains[1:-1] = self._gains[states, first:stop]
        least = np.ones(len(gains), int)
        least[[0, -1]] = 0
        durations = viterbi(gains, least)
        if durations is None:
            return None
        path, start = states.repeat(durations[1:-1]), first + int(durations[0])
        frames = np.arange(start, start + len(path))
        spoken = frames[self._track.speech[frames]]
        if not len(spoken):
            return None
        length = max(self._words.durations[states].sum(), len(spoken))
        quality = float(self._gains[path, frames].sum() / length)
        return Saying(int(spoken[0]), int(spoken[-1]) + 1, quality, path, frames)

    def _fit(self, saying: Saying, fits: Floats) -> float:
        """The mean of (states, frames) `fits` along a saying, each state at its usual length."""
        firsts = np.flatnonzero(np.diff(saying.path, prepend=-1))
        sums = np.add.reduceat(fits[saying.path, saying.frames], firsts)
        means = sums / np.diff(firsts, append=len(saying.path))
        return float(np.average(means, weights=self._words.durations[saying.path[firsts]]))

    def _is_false_start(self, first: int, stop: int) -> bool:
        for count in range(2, len(self._sequence)):
            start = self._find(self._sequence[:count], first, stop)
            if start and start.quality > FALSE_START * self.answers[0].quality:
                rest = self._others[first : start.first], self._others[start.stop : stop]
                if sum(map(np.count_nonzero, rest)) < LEAST_WORD * self._track.rate:
                    return True
        return False

    def _gaps(self, sayings: list[Saying]) -> list[tuple[int, int]]:
        edges = [0, *(edge for s in sayings for edge in (s.first, s.stop)), len(self._track.speech)]
        return list(zip(edges[::2], edges[1::2], strict=True))

    @cached_property
    def _others(self) -> Bools:
        answer = self.answers[0]
        others = self._track.speech & self._loud(self._level(answer.first, answer.stop))
        for saying in self.sayings:
            others[saying.first : saying.stop] = False
        return others

    def _loud(self, level: float) -> Bools:
        """(frames,): the runs of speech that are not faint beside `level`."""
        loud = np.zeros_like(self._track.speech)
        for first, stop in _turns(self._track):
            loud[first:stop] = self._track.loudness[first:stop].max() > level - FAINT
        return loud

    def _level(self, first: int, stop: int) -> float:
        loudness = np.sort(self._track.loudness[first:stop][self._track.speech[first:stop]])
        return float(loudness[len(loudness) * 9 // 10])


def stretch(track: Track, first: int, stop: int) -> tuple[Seconds, Seconds] | None:
    """When these frames start and end, with margins. None if there is no other speech."""
    edge, margin = round(RAGGED_EDGE * track.rate), round(MARGIN * track.rate)
    for start, end in _turns(track):
        first = start if start < first <= min(start + edge, end) else first
        stop = end if max(end - edge, start) <= stop < end else stop
    before, after = np.flatnonzero(track.speech[:first]), stop + np.flatnonzero(track.speech[stop:])
    if max(len(before), len(after)) < LEAST_WORD * track.rate:
        return None
    start = max([first - margin, *(before[-1:] + 2).clip(max=first).tolist()])
    end = min([stop + margin, *(after[:1] - 1).clip(min=stop).tolist()])
    return max(track.start + start / track.rate, 0.0), track.start + (end + 1) / track.rate


def _turns(track: Track) -> list[list[int]]:
    found: list[list[int]] = runs(track.speech, round(BRIDGE * track.rate)).tolist()
    return found


def _pauses(track: Track) -> Floats:
    """(frames,): the gain, in any state, of each frame if it is not speech."""
    frames = np.arange(len(track.speech))
    age = (frames - np.maximum.accumulate(frames * track.speech)) / track.rate
    costly = (age > COSTLY_PAUSE[0]) & (age <= COSTLY_PAUSE[1])
    gains: Floats = costly * np.float32(-PAUSE_COST)
    return gains


def _prefix_gains(gains: Floats) -> Floats:
    """(states, frames) -> (states,): the best gain, anywhere, of the states up to each."""
    totals = np.zeros((len(gains), gains.shape[1] + 1), gains.dtype)
    np.cumsum(gains, axis=1, out=totals[:, 1:])
    best, found = np.zeros_like(totals[0]), np.full(len(gains), -np.inf)
    for state, total in enumerate(totals[: gains.shape[1]]):
        best = np.maximum.accumulate(best[:-1] - total[state:-1]) + total[state + 1 :]
        found[state] = best.max()
    return found
