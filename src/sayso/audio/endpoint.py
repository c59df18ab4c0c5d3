"""Find where an utterance starts and ends while its audio is still arriving.

Only a voice counts: sound that stands above the line's noise, is periodic at a human pitch, and
is more than one or two tones. Clicks, coughs, hiss and ringing neither start an utterance nor
prolong it. Unvoiced consonants at its edges are kept by the margins.
"""

from collections import deque
from functools import cache

import numpy as np

from sayso.audio.sound import FULL_SCALE
from sayso.audio.spectrum import RATE
from sayso.units import Floats, Ints, Seconds

FRAME: Seconds = 0.04  # three periods of a low voice
BLOCK = 3  # frames analysed at once: NumPy's cost is per call, not per sample

_BAND = slice(round(200 * FRAME), round(3400 * FRAME))  # bins of the telephone band
_LAGS = np.arange(RATE // 420, RATE // 70)  # samples: a child's pitch period to a bass's
_TONE_BINS = 8  # the main lobes of two tones, as in ringing and keypads
_MARGIN_FRAMES = round(0.72 / FRAME)  # on each side of the voice: room for a word too weak to count
_FLOOR_FRAMES = round(1.2 / FRAME)  # the noise floor is the least power in this long

# Ratios of power, but for the last.
_QUIETEST = 1e-8  # of full scale: the hiss of G.711, which stands in for digital silence
_ABOVE_FLOOR = 3.0
_BESIDE_TONES = 0.002  # a pure tone leaks less than this past its main lobe
_BELOW_LOUDEST = 0.002  # a voice this much weaker than the caller's is someone else's
_PERIODICITY = 0.23  # over two frames; nearly every single word reaches it, and few bursts of noise


class Endpointer:
    """Holds the little audio that may belong to the utterance, and says how that is going.

    It works in whole blocks, so nothing depends on the size of the chunks that it is given.
    """

    def __init__(self, rate: int) -> None:
        self._frame_bytes = 2 * round(FRAME * rate)
        self._pcm = bytearray()  # from frame `_kept` on
        self._kept = 0
        self._analysed = 0  # frames
        self._recent: deque[float] = deque(maxlen=_FLOOR_FRAMES)
        self._previous: float | None = None  # the last frame's periodicity, if it stood out
        self._loudest = 0.0
        self._voice: range | None = None  # first to last frame

    @property
    def elapsed(self) -> Seconds:
        return self._analysed * FRAME

    @property
    def spoken(self) -> Seconds:
        """From the first voice to the last so far, or 0 if there has been none."""
        return len(self._voice or ()) * FRAME

    @property
    def quiet(self) -> Seconds:
        """Since the last voice, or 0 if there has been none."""
        return (self._analysed - self._voice.stop) * FRAME if self._voice else 0.0

    def push(self, pcm: bytes) -> None:
        """Add 16-bit little-endian PCM of any length."""
        self._pcm += pcm

    def advance(self) -> bool:
        """Analyse one more block, if a whole one has arrived."""
        start, stop = self._offset(self._analysed), self._offset(self._analysed + BLOCK)
        if len(self._pcm) < stop:
            return False
        for measures in zip(*_measure(np.frombuffer(self._pcm[start:stop], "<i2")), strict=True):
            self._follow(*measures)
        if not self._voice:
            self._forget(before=self._analysed - _MARGIN_FRAMES)
        return True

    def heard(self) -> Ints:
        """The utterance so far, with its margins."""
        stop = self._voice.stop + _MARGIN_FRAMES if self._voice else self._kept
        return np.frombuffer(self._pcm[: self._offset(min(stop, self._analysed))], "<i2")

    def restart(self) -> None:
        """Listen for another utterance."""
        self._voice, self._loudest = None, 0.0

    def _follow(self, power: float, rest: float, periodicity: float) -> None:
        self._recent.append(rest)
        self._analysed += 1
        least = _ABOVE_FLOOR * max(min(self._recent), _QUIETEST)
        if self._loudest < least:  # The floor has risen to meet it: that was a hum starting.
            self._voice, self._loudest = None, 0.0
        stands_out = (
            rest > least and rest > _BESIDE_TONES * power and rest > _BELOW_LOUDEST * self._loudest
        )
        if stands_out and self._previous and (self._previous + periodicity) / 2 > _PERIODICITY:
            first = self._voice.start if self._voice else self._analysed - 2
            self._voice = range(first, self._analysed)
            self._loudest = max(self._loudest, rest)
        self._previous = periodicity if stands_out else None

    def _forget(self, before: int) -> None:
        if before > self._kept:
            del self._pcm[: self._offset(before)]
            self._kept = before

    def _offset(self, frame: int) -> int:
        return (frame - self._kept) * self._frame_bytes


def _measure(samples: Ints) -> tuple[list[float], list[float], list[float]]:
    """For each frame of a block: its power, its power without the two strongest tones, and how
    periodic it is, from 0 to 1. Bins are 1 / FRAME apart at any rate, so nothing is resampled.
    """
    frames = samples.reshape(BLOCK, -1)
    magnitude = np.abs(np.fft.rfft(frames * _taper(frames.shape[1]), norm="forward")[:, _BAND])
    ranked = np.sort(magnitude**2)
    periodicity = (magnitude @ _correlator()).max(axis=1) / (magnitude.sum(axis=1) + _QUIETEST)
    power, rest = ranked.sum(axis=1), ranked[:, :-_TONE_BINS].sum(axis=1)
    return power.tolist(), rest.tolist(), periodicity.tolist()


@cache
def _taper(size: int) -> Floats:
    return (np.hanning(size) / FULL_SCALE).astype(np.float32)


@cache
def _correlator() -> Floats:
    """(bins, lags): a spectrum to its autocorrelation, less the fading that the taper causes."""
    taper = np.hanning(round(FRAME * RATE))
    fading = np.correlate(taper, taper, "full")[len(taper) - 1 + _LAGS] / (taper @ taper)
    cosines: Floats = np.cos(2 * np.pi * np.outer(np.r_[_BAND] / FRAME, _LAGS / RATE)) / fading
    return cosines.astype(np.float32)
