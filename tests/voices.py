"""Calls and models for tests of what is stored, which must not depend on how well a model hears."""

from collections import Counter
from functools import cache

import numpy as np
import soxr
from sqlalchemy import select

from sayso import Audio, examples
from sayso.audio import read_audio, read_utterance
from sayso.engine.catalog import load_model
from sayso.store.schema import profiles, records
from tests.scoring import with_thresholds

KEY = "a-master-key-that-is-for-tests-only"
ALL, NONE = -1e6, 1e6  # thresholds that every score passes, and that none does
SILENCE = Audio(np.zeros(16000, np.int16), 8000)
TAKES = [examples.phrase("ana", number) for number in (1, 2, 3)]
DIGIT_TAKES = [examples.digits("ana", digits) for digits in examples.ENROLMENT_DIGITS]


def model_with(speaker=ALL, learn=ALL, name=None):
    """A shipped model that accepts and learns every call, unless told other thresholds."""
    return with_thresholds(load_model(name), learn - ALL, speaker=speaker, text=ALL)


def babble(seed):
    """Speech that is a copy of no other: short pieces of the examples, in a random order."""
    speech, rng = _speech(), np.random.default_rng(seed)
    pieces = [speech[start : start + 640] for start in rng.integers(len(speech) - 640, size=20)]
    quiet = rng.normal(0, 20, 2400).astype(np.int16)
    return Audio(np.concatenate([quiet, *pieces, quiet[::-1]]), 8000)


def wideband(path):
    """An example call at 16 kHz, with a hiss above the telephone band that follows its loudness."""
    samples = soxr.resample(read_audio(path).samples.astype(np.float32), 8000, 16000)
    spectrum = np.fft.rfft(np.random.default_rng(len(samples)).normal(size=len(samples)))
    spectrum[: len(spectrum) * 9 // 16] = 0
    loudness = np.convolve(np.abs(samples), np.ones(160) / 160, "same")
    hiss = 0.1 * loudness * np.fft.irfft(spectrum, len(samples))
    return Audio((0.8 * (samples + hiss)).astype(np.int16), 16000)


def stored(verifier, name):
    """How many records of each kind the store holds for a caller, expired ones included."""
    kinds = select(records.c.kind).join(profiles).where(profiles.c.name == name)
    with verifier.store.read() as connection:
        return Counter(connection.scalars(kinds))


@cache
def _speech():
    heard = [read_utterance(path) for path in (*TAKES, *DIGIT_TAKES, examples.phrase("ben", 1))]
    hop = 80
    frames = [each.audio.samples[: len(each.speech) * hop].reshape(-1, hop) for each in heard]
    return np.concatenate([f[each.speech] for f, each in zip(frames, heard, strict=True)]).ravel()


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now
