"""Short stretches of training speech, each sent down its own line at its own speed."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import fft

from sayso.audio.filterbank import log_mel
from sayso.audio.sound import FULL_SCALE
from sayso.audio.spectrum import WINDOW, power_spectrum
from sayso.training.lines import DELAY, random_line, recode, unit_power
from sayso.units import Floats, Ints

SPEEDS = (0.8, 0.9, 1.0, 1.1, 1.2)  # each makes a voice into another speaker's
LINES = 2000
GSM_SHARE = 0.25
SHIFTED_SHARE = 0.5  # of the crops have their pitch moved, and are still the same speaker and words
SEMITONES = np.arange(-3, 3.75, 0.25)
ENVELOPE_QUEFRENCIES = (14, 22)  # samples: the formants lie below these, and the pitch above
REEL = 2**22  # samples coded at once: libsndfile garbles a GSM stream of over 2**28


class Tape:
    """16-bit speech, and a copy that has been through GSM, which is too slow to apply to crops."""

    def __init__(self, samples: Ints) -> None:
        reels = (samples[at : at + REEL] / FULL_SCALE for at in range(0, len(samples), REEL))
        self.plain, self._coded = samples, np.concatenate([recode(reel, "gsm") for reel in reels])

    def either(self, rng: Generator) -> Ints:
        return self._coded if rng.random() < GSM_SHARE else self.plain


class LineBank:
    """A bank of lines that carries whole batches, through one Fourier transform each way."""

    def __init__(self, noises: Sequence[Floats]) -> None:
        rng = np.random.default_rng(0)
        self._lines = [random_line(rng, noises, snr=(6, 42)) for _ in range(LINES)]
        self._gains: dict[int, Floats] = {}

    def carry(self, speech: Floats, length: int, rng: Generator) -> Floats:
        """(batch, samples) -> (batch, length): sped up or slowed to fit, each on its own line."""
        chosen, noisy = rng.integers(LINES, size=(2, len(speech)))
        heard = unit_power(play(speech, length, self._gains_at(length)[chosen]))
        for row, line in zip(heard, noisy, strict=True):
            row += self._lines[line].background(length, rng)
        return heard

    def _gains_at(self, length: int) -> Floats:
        if length not in self._gains:
            responses = np.stack([line.response for line in self._lines])
            undelay = np.exp(2j * np.pi * fft.rfftfreq(length) * DELAY).astype(np.complex64)
            self._gains[length] = fft.rfft(responses, length) * undelay
        return self._gains[length]


def play(speech: Floats, length: int, gains: Floats | None = None) -> Floats:
    """(batch, samples) -> (batch, length): resampled, and filtered by (batch, bins) `gains`."""
    spectrum = fft.rfft(speech)[:, : length // 2 + 1]
    if gains is not None:
        spectrum *= gains[:, : spectrum.shape[1]]
    played: Floats = fft.irfft(spectrum, length)
    return played


def draw_shifts(count: int, rng: Generator) -> Floats:
    """(count,): by how many semitones to move each crop's pitch."""
    shifts: Floats = rng.choice(SEMITONES, count) * (rng.random(count) < SHIFTED_SHARE)
    return shifts


def bands_of(crops: Floats, semitones: Floats) -> Floats:
    """(batch, samples) -> (batch, frames, BANDS), each with its pitch moved by its `semitones`.

    Row by row, the work stays in the cache.
    """
    pairs = zip(map(power_spectrum, crops), semitones, strict=True)
    return np.stack([log_mel(shift_pitch(power, shift)) for power, shift in pairs])


def shift_pitch(power: Floats, semitones: float) -> Floats:
    """(frames, bins) power with its harmonics moved and its formants kept, as a mood does."""
    if not semitones:
        return power
    shifted: Floats = np.exp(np.log(power + 1e-5 * power.mean() + 1e-20) @ _warp(semitones))
    return shifted


@cache
def _warp(semitones: float) -> Floats:
    """(bins, bins): stretches the high quefrencies of a log spectrum, and leaves the low ones."""
    bins = np.arange(WINDOW // 2 + 1)
    angles = 2 * np.pi * np.outer(bins, bins) / WINDOW
    fine = np.interp(bins, ENVELOPE_QUEFRENCIES, (0, 1))[:, None]
    synthesis = (1 - fine) * np.cos(angles) + fine * np.cos(angles / 2 ** (semitones / 12))
    return np.linalg.solve(np.cos(angles), synthesis).astype(np.float32)
