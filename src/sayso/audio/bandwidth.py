"""Whether 16 kHz audio really holds speech above the telephone band, whatever its header says."""

import numpy as np

from sayso.audio.spectrum import WINDOW, power_spectrum
from sayso.units import Floats, Ints

WIDE_RATE = 16000

_FREQUENCIES = np.fft.rfftfreq(WINDOW, 1 / WIDE_RATE)
_HIGH = np.flatnonzero((_FREQUENCIES > 4600) & (_FREQUENCIES < 6800))  # G.722 ends at 7 kHz
_MIRRORED = WINDOW // 2 - _HIGH  # the bins that a crude resampler copies into those
_LOW = (_FREQUENCIES > 300) & (_FREQUENCIES < 3400)

# Ratios of power, for the loudest twentieth of the frames in the high band.
LEAST_LEVEL = 1e-5  # against the telephone band's
LEAST_RISE = 5.0  # against the high band's own floor: hiss does not come and go with the words
MAX_MIRRORING = 0.5  # the correlation of the two bands' fine structure


def is_wideband(samples: Ints) -> bool:
    if len(samples) < 4 * WINDOW:
        return False
    power = power_spectrum(samples.astype(np.float32))[::2] + 1e-6
    high, low = power[:, _HIGH].sum(axis=1), power[:, _LOW].sum(axis=1)
    floor, peak = np.quantile(high, [0.1, 0.95])
    if peak < LEAST_LEVEL * np.quantile(low, 0.95) or peak < LEAST_RISE * floor:
        return False
    loud = np.log(power[high >= np.quantile(high, 0.8)])
    return _correlation(np.diff(loud[:, _HIGH]), np.diff(loud[:, _MIRRORED])) < MAX_MIRRORING


def _correlation(first: Floats, second: Floats) -> float:
    return float((first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum() + 1e-9))
