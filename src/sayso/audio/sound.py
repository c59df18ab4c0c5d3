"""Samples with their rate, and the limits on how many are taken in."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.errors import InvalidInput, UnusableAudio
from sayso.units import Seconds

FULL_SCALE = 32768  # of int16 samples; floats run from -1 to 1

MAX_SECONDS = 60  # three times as long as ten digits said slowly
MAX_BYTES = 32 * 2**20  # holds MAX_SECONDS of 48 kHz stereo float32
MAX_CHANNELS = 8
MIN_RATE, MAX_RATE = 6000, 192_000  # below this, part of the telephone band is gone
MAX_FLOAT = 8.0  # lossy decoders overshoot 1 a little; beyond this, floats are on another scale


class UnreadableAudio(InvalidInput):
    """A file or array that cannot be turned into one caller's sound."""

    reason = "unreadable_audio"


@dataclass(frozen=True, eq=False)
class Audio:
    """Sound at `rate` samples a second.

    `samples` is (samples,) or (samples, channels): int16, or floats from -1 to 1.
    """

    samples: NDArray[Any]
    rate: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "samples", np.asarray(self.samples))
        _check_samples(self.samples)
        check_layout(self.rate, self.samples[0].size)
        object.__setattr__(self, "rate", round(self.rate))

    @property
    def seconds(self) -> Seconds:
        return len(self.samples) / self.rate


def to_int16(samples: NDArray[Any]) -> NDArray[np.int16]:
    """From floats on the same scale."""
    rounded: NDArray[np.int16] = np.rint(samples).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
    return rounded


def check_layout(rate: object, channels: int) -> None:
    if not (isinstance(rate, Real) and MIN_RATE <= float(rate) <= MAX_RATE):
        raise UnreadableAudio(f"the rate must be from {MIN_RATE} to {MAX_RATE} Hz, not {rate!r}")
    if not 1 <= channels <= MAX_CHANNELS:
        raise UnreadableAudio(
            f"expected (samples, channels) with 1 to {MAX_CHANNELS} channels, not {channels}"
        )


def check_duration(seconds: Seconds, limit: Seconds = MAX_SECONDS) -> None:
    if seconds > limit:
        raise UnusableAudio(f"the recording is longer than {limit:g} seconds", "too_long")


def _check_samples(samples: NDArray[Any]) -> None:
    if samples.dtype not in (np.int16, np.float32, np.float64):
        raise UnreadableAudio(f"samples must be int16, float32 or float64, not {samples.dtype}")
    if samples.ndim not in (1, 2):
        raise UnreadableAudio(f"expected (samples,) or (samples, channels), not {samples.shape}")
    if not samples.size:
        raise UnusableAudio("the recording is empty", "no_speech")
    if samples.dtype != np.int16:
        peak = np.maximum(samples.max(), -samples.min())
        if not np.isfinite(peak):
            raise UnreadableAudio("some samples are NaN or infinite")
        if peak > MAX_FLOAT:
            raise UnreadableAudio(f"float samples run from -1 to 1, but these reach {peak:g}")
