"""Which channel of a recording holds the caller. Two parties are never mixed."""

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


def caller_channel(samples: Ints, channel: str | None) -> int:
    """Of 8 kHz (samples, channels). Mono is the caller, whatever `channel` says."""
    if channel is not None and channel.lower() not in SIDES:
        raise InvalidInput(f"the channel must be left or right, not {channel!r}")
    if samples.shape[1] == 1 or (samples == samples[:, :1]).all():
        return 0
    if channel is not None:
        return SIDES[channel.lower()]
    sides = [Utterance(Audio(side, RATE)) for side in samples.T]
    talkers = [side for side in sides if side.speech.any()]
    loudest = max(talkers or sides, key=lambda side: float(side.power.sum()))
    if any(_likeness(loudest, side) < MIN_LIKENESS for side in talkers):
        raise UnreadableAudio(
            "the channels hold different voices",
            "ambiguous_channel",
            remedy=Remedy("channel", "choose the caller's with {} left or right"),
        )
    return sides.index(loudest)


def _likeness(one: Utterance, other: Utterance) -> float:
    """The cosine between two magnitude spectrograms."""
    shared = np.sqrt(one.power * other.power).sum()
    return float(shared / np.sqrt(one.power.sum() * other.power.sum()))
