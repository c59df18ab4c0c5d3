"""The front ends of the two papers: mel cepstra (MFCC) and linear prediction cepstra (LPCC)."""

from functools import cache

import numpy as np

from sayso.audio.spectrum import BIN_FREQUENCIES, RATE, WINDOW, mel_filters
from sayso.units import Bools, Floats

BANDS, LOW, HIGH = 20, 250.0, 3600.0  # mel filters across the telephone band, in hertz
MEL_CEPSTRA = 10
LPC_ORDER = 12
PRE_EMPHASIS = 0.97
FLOOR = 1e-4  # of the mean power: 40 dB under it, lines differ more than voices do
DELTA_REACH = 2  # frames on either side

_EMPHASIS = np.abs(1 - PRE_EMPHASIS * np.exp(-2j * np.pi * BIN_FREQUENCIES / RATE)) ** 2
_IN_BAND = ((BIN_FREQUENCIES >= LOW) & (BIN_FREQUENCIES <= HIGH)).astype(np.float32)


def log_energy(power: Floats) -> Floats:
    """(frames, bins) -> (frames,): the log energy in the telephone band, with the loudest at 0."""
    energy = _floored(power @ _IN_BAND)
    relative: Floats = np.log(energy / energy.max())
    return relative


def mel_features(power: Floats) -> Floats:
    """Yoma's 33 features: energy and 10 mel cepstra, with their deltas and double deltas."""
    bands = _floored(power @ mel_filters(BANDS, LOW, HIGH))
    return with_deltas(np.column_stack([log_energy(power), np.log(bands) @ _cosines()]))


def lpc_features(power: Floats, speech: Bools) -> Floats:
    """Fredouille's 39: energy and 12 LPC cepstra less their mean, with deltas and double deltas."""
    emphasised = _floored(power * _EMPHASIS)
    cepstra = lpc_cepstra(np.fft.irfft(emphasised, WINDOW)[:, : LPC_ORDER + 1])
    cepstra -= cepstra[speech if speech.any() else slice(None)].mean(axis=0)
    return with_deltas(np.column_stack([log_energy(power), cepstra]).astype(np.float32))


def lpc_cepstra(autocorrelation: Floats) -> Floats:
    """(frames, order + 1) -> (frames, order): the cepstrum of each frame's all-pole model."""
    lags = autocorrelation.T
    order = len(lags) - 1
    predictor, cepstra, error = np.zeros_like(lags[1:]), np.zeros_like(lags[1:]), lags[0]
    for n in range(order):  # Levinson and Durbin
        reflection = (lags[n + 1] - (predictor[:n] * lags[n:0:-1]).sum(axis=0)) / error
        predictor[:n] -= reflection * predictor[:n][::-1]
        predictor[n], error = reflection, error * (1 - reflection**2)
    for n in range(order):
        earlier = np.arange(1, n + 1) @ (cepstra[:n] * predictor[:n][::-1])
        cepstra[n] = predictor[n] + earlier / (n + 1)
    return cepstra.T


def with_deltas(static: Floats) -> Floats:
    """(frames, n) -> (frames, 3n): the features, their slopes, and the slopes of those."""
    slopes = _slopes(static)
    return np.concatenate([static, slopes, _slopes(slopes)], axis=1)


def _slopes(features: Floats) -> Floats:
    reach, frames = DELTA_REACH, len(features)
    padded = features.take(np.arange(-reach, frames + reach), axis=0, mode="clip")
    steps = range(1, reach + 1)
    rise = sum(k * (padded[reach + k :][:frames] - padded[reach - k :][:frames]) for k in steps)
    return np.asarray(rise / (2 * sum(k * k for k in steps)))


def _floored(power: Floats) -> Floats:
    floored: Floats = power + (FLOOR * power.mean() + 1e-20)  # the last keeps pure silence finite
    return floored


@cache
def _cosines() -> Floats:
    """(BANDS, MEL_CEPSTRA): the orthonormal cosine transform, without its constant term."""
    angles = np.pi * np.outer(np.arange(BANDS) + 0.5, np.arange(1, MEL_CEPSTRA + 1)) / BANDS
    cosines: Floats = (np.sqrt(2 / BANDS) * np.cos(angles)).astype(np.float32)
    return cosines
