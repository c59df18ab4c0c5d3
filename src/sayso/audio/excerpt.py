"""A sample of the caller's speech from all over a recording of any length, in bounded memory."""

import io
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sayso.audio.bandwidth import WIDE_RATE, is_wideband
from sayso.audio.channels import caller_channel
from sayso.audio.containers import decode_windows
from sayso.audio.reading import Source, columns, load, naming, opened, resampled, restore
from sayso.audio.runs import runs
from sayso.audio.sound import Audio, check_duration
from sayso.audio.spectrum import FRAME_RATE, RATE
from sayso.audio.utterance import Utterance
from sayso.errors import UnusableAudio
from sayso.units import Bools, Ints, Seconds

LONGEST: Seconds = 3660  # an hour, and a recorder's overrun
WINDOW: Seconds = 30.0  # decoded at a time

MARGIN = 15  # frames kept on each side of speech, so a pause is kept if it is under 0.3 s
LEAST_SOUND = 15  # frames of speech, under which a sound between two pauses is dropped
SHORTEST_PIECE: Seconds = 1.5
LONGEST_PIECE: Seconds = 3.0  # of unbroken speech

# Ratios of power. What is so much weaker is an echo of the agent, or someone else in the room.
CROSSTALK = 0.1  # to the other channel, at the same moment
FAINT = 0.02  # to the caller's louder pieces


@dataclass(frozen=True)
class Excerpt:
    """Pieces of speech in order, of a few seconds each, and cut at pauses where there are any."""

    pieces: Sequence[Audio]

    @property
    def seconds(self) -> Seconds:
        return sum(piece.seconds for piece in self.pieces)

    def joined(self) -> Utterance:
        samples = np.concatenate([piece.samples for piece in self.pieces])
        audio = Audio(samples, self.pieces[0].rate)
        wide = audio.rate > RATE and is_wideband(samples)
        return restore(audio) if wide else Utterance(resampled(audio, RATE))

    def split(self, length: Seconds) -> list["Excerpt"]:
        """Into parts of about `length`."""
        count = min(max(round(self.seconds / length), 1), len(self.pieces))
        edges = [round(len(self.pieces) * n / count) for n in range(count + 1)]
        return [Excerpt(self.pieces[start:stop]) for start, stop in pairwise(edges)]

    def thinned(self, most: Seconds) -> "Excerpt":
        """With evenly spaced pieces, the first among them, up to about `most` seconds."""
        count = len(self.pieces)
        if self.seconds <= most:
            return self
        kept = math.ceil(count * most / self.seconds)
        return Excerpt([self.pieces[n * count // kept] for n in range(kept)])


def read_excerpt(
    source: Source, most: Seconds, *, channel: str | None = None, encoding: str | None = None
) -> Excerpt:
    """Up to about `most` seconds of speech. `channel` and `encoding` are as in `read_audio`."""
    kept: list[Audio] = []
    stride = 1
    with naming(source):
        windows = _windows(source, encoding, channel)
        for number, piece in enumerate(_pieces(_speech(windows, channel))):
            if number % stride == 0:
                kept.append(piece)
            if len(kept) * SHORTEST_PIECE > 4 * most:
                kept, stride = kept[::2], 2 * stride
        if not kept:
            raise UnusableAudio("no speech was heard; please say it again", "no_speech")
    powers = np.array([piece.samples.var() for piece in kept])
    loud = powers >= FAINT * np.quantile(powers, 0.9)
    return Excerpt([kept[n] for n in np.flatnonzero(loud)]).thinned(most)


def _windows(source: object, encoding: str | None, channel: str | None) -> Iterator[Audio]:
    if isinstance(source, Audio):
        check_duration(source.seconds, LONGEST)
        size = round(WINDOW * source.rate)
        for start in range(0, len(source.samples), size):
            yield Audio(source.samples[start : start + size], source.rate)
    elif isinstance(source, str | os.PathLike) and os.path.isfile(source):  # noqa: PTH113
        with opened(source) as stream:
            yield from decode_windows(stream, os.fspath(source), encoding, LONGEST, WINDOW, channel)
    else:  # Bytes and pipes are held whole, and so keep the limit on their size.
        file = load(source)
        yield from decode_windows(
            io.BytesIO(file.data), file.name, encoding, LONGEST, WINDOW, channel
        )


def _speech(windows: Iterator[Audio], channel: str | None) -> Iterator[Audio]:
    """Each stretch of the caller's speech, at 16 kHz unless the recording has only 8."""
    first: Ints | None = None  # the first window with speech, which settles the channel
    side = 0
    for window in windows:
        narrow = columns(resampled(window, RATE))
        chosen = caller_channel(narrow, channel)
        if first is not None and chosen != side and _speech_frames(narrow, chosen).any():
            caller_channel(np.concatenate([first, narrow]), channel)  # refuses two parties
        if first is None or channel:  # a window whose channels are the same settles no named one
            side = chosen
        speech = _speech_frames(narrow, side)
        if not speech.any():
            continue
        first = narrow if first is None else first
        own = Audio(columns(window)[:, side], window.rate)
        own = resampled(own, WIDE_RATE if window.rate > RATE else RATE)
        hop = own.rate // FRAME_RATE
        for start, stop in runs(speech, bridge=2 * MARGIN):
            if stop - start >= LEAST_SOUND:
                stretch = own.samples[max(start - MARGIN, 0) * hop : (stop + MARGIN) * hop]
                yield Audio(stretch, own.rate)


def _speech_frames(samples: Ints, side: int) -> Bools:
    """(frames,) of 8 kHz (samples, channels): where `side` has speech that is its own."""
    sides = [Utterance(Audio(each, RATE)) for each in samples.T]
    speech = sides[side].speech
    if len(sides) == 1 or not speech.any():
        return speech
    smooth = np.ones(min(2 * MARGIN, len(speech)))  # wide enough for an echo's delay
    levels = np.array([np.convolve(each.power.sum(axis=1), smooth, "same") for each in sides])
    own: Bools = speech & (levels[side] > CROSSTALK * levels.max(axis=0))
    return own


def _pieces(stretches: Iterator[Audio]) -> Iterator[Audio]:
    """Long stretches cut up, and short ones joined if they are about as loud."""
    waiting: list[Ints] = []
    for stretch in stretches:
        rate, frames = stretch.rate, math.ceil(stretch.seconds * FRAME_RATE)
        count = math.ceil(stretch.seconds / LONGEST_PIECE)
        edges = [frames * n // count * (rate // FRAME_RATE) for n in range(1, count)]
        for part in np.split(stretch.samples, edges):
            powers = sorted(each.var() for each in (*waiting[-1:], part))
            if powers[0] < FAINT * powers[-1]:
                yield Audio(np.concatenate(waiting), rate)
                waiting = []
            waiting.append(part)
            if sum(map(len, waiting)) >= SHORTEST_PIECE * rate:
                yield Audio(np.concatenate(waiting), rate)
                waiting = []
    if waiting:
        yield Audio(np.concatenate(waiting), rate)
