"""The networks' front ends: log-mel bands with the line's colouring removed."""

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from sayso.audio.sound import Audio
from sayso.audio.spectrum import FRAME_RATE, mel_filters
from sayso.units import Bools, Floats

BANDS = 64
_FLOOR = 3e-5  # of the mean band's power (-45 dB): below it, digital silence equals a quiet line
_HALF_WEIGHT = 0.2  # of the mean frame's power: a frame this quiet counts half in the band means
_PAUSE_KEPT = 6  # frames on each side of a pause
_KALDI_LEVEL = 0.05  # root mean square: with one level, the floor of the empty bands is one too
_KALDI_LEAST = 50  # frames; fewer are repeated, since deep encoders fail on a handful


def log_mel(power: Floats) -> Floats:
    """(..., frames, bins) -> (..., frames, BANDS), less each band's mean over the speech.

    Loud frames weigh most in the means, so that pauses and their noise move them little.
    """
    bands = power @ mel_filters(BANDS, 150, 3750)
    bands /= bands.mean(axis=(-2, -1), keepdims=True) + 1e-20
    level = bands.mean(axis=-1)[..., None, :]
    weights = level / (level + _HALF_WEIGHT) + 1e-6
    logs = np.log(bands + _FLOOR)
    centred: Floats = logs - weights @ logs / weights.sum(axis=-1, keepdims=True)
    return centred


def without_pauses(speech: Bools) -> Bools:
    """(frames,) -> (frames,): speech and what lies close to it. All frames, if none is speech."""
    near = np.convolve(speech, np.ones(2 * _PAUSE_KEPT + 1))[_PAUSE_KEPT:-_PAUSE_KEPT] > 0
    return near if near.any() else ~near


def kaldi_log_mel(audio: Audio, rate: int, window: str, kept: Bools) -> Floats:
    """(frames, 80): Kaldi's filterbank at `rate` on the `kept` frames, less each band's mean."""
    length, hop = rate * 25 // 1000, rate // FRAME_RATE
    size = 1 << (length - 1).bit_length()
    samples = audio.samples.astype(np.float32)
    if audio.rate != rate:
        samples = soxr.resample(samples, audio.rate, rate)
    frames = sliding_window_view(np.pad(samples, (0, max(length - len(samples), 0))), length)[::hop]
    places = np.minimum(np.flatnonzero(kept), len(frames) - 1)
    frames = frames[np.resize(places, max(len(places), _KALDI_LEAST))]
    frames -= frames.mean(axis=1, keepdims=True)
    frames *= _KALDI_LEVEL / (frames.std() + 1e-9)
    frames -= 0.97 * np.column_stack([frames[:, 0], frames[:, :-1]])
    taper = np.hamming(length) if window == "hamming" else np.hanning(length) ** 0.85
    spectrum = np.fft.rfft(frames * taper.astype(np.float32), size, norm="forward") * size
    bands = (spectrum.real**2 + spectrum.imag**2) @ mel_filters(80, 20, rate / 2, rate, size)
    logs = np.log(np.maximum(bands, np.finfo(np.float32).eps), dtype=np.float32)
    centred: Floats = logs - logs.mean(axis=0)
    return centred
