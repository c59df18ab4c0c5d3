"""Which channel of a recording holds the caller. Two parties are never mixed."""

from collections.abc import Iterable

import numpy as np

from sayso.audio.sound import Audio, UnreadableAudio
from sayso.audio.spectrum import RATE
from sayso.audio.utterance import Utterance
from sayso.errors import InvalidInput, Remedy
from sayso.units import Ints

SIDES = {"left": 0, "right": 1}
# Between two channels' spectrograms. Two microphones on one talker stay above this, and two
# people stay below it even when they say the same words at once.
MIN_LIKENESS = 0.8


def side_of(channel: str | None) -> int | None:
    if channel is not None and channel.lower() not in SIDES:
        raise InvalidInput(f"the channel must be left or right, not {channel!r}")
    return None if channel is None else SIDES[channel.lower()]


def ambiguous(cause: str) -> UnreadableAudio:
    remedy = Remedy("channel", "choose the caller's with {} left or right")
    return UnreadableAudio(cause, "ambiguous_channel", remedy=remedy)


def is_interleaved(windows: Iterable[Ints]) -> bool:
    """Whether headerless samples are two channels by turns.

    In one channel of speech, a sample is nearer to the next than to the one after that.
    """
    to_next = to_second = 0.0
    twins = True
    for window in windows:
        samples = window[: len(window) // 2 * 2].astype(np.float32)
        to_next += float(np.square(samples[1:] - samples[:-1]).sum())
        to_second += float(np.square(samples[2:] - samples[:-2]).sum())
        twins = twins and np.array_equal(samples[::2], samples[1::2])
    return twins or to_second < to_next


def caller_channel(samples: Ints, channel: str | None) -> int:
    """Of 8 kHz (samples, channels). Mono is the caller, whatever `channel` says."""
    named = side_of(channel)
    if samples.shape[1] == 1 or (samples == samples[:, :1]).all():
        return 0
    if named is not None:
        return named
    sides = [Utterance(Audio(side, RATE)) for side in samples.T]
    talkers = [side for side in sides if side.speech.any()]
    loudest = max(talkers or sides, key=lambda side: float(side.power.sum()))
    if any(_likeness(loudest, side) < MIN_LIKENESS for side in talkers):
        raise ambiguous("the channels hold different voices")
    return sides.index(loudest)


def _likeness(one: Utterance, other: Utterance) -> float:
    """The cosine between two magnitude spectrograms."""
    shared = np.sqrt(one.power * other.power).sum()
    return float(shared / np.sqrt(one.power.sum() * other.power.sum()))
