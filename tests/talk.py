"""Real talk for tests of free speech, and a model that can hear it without a download."""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest
import soundfile

from sayso import Audio, Verifier
from sayso.corpus import read_corpus, read_segments
from sayso.engine.catalog import load_model
from sayso.engine.encoder import NETWORK, with_encoder
from tests.voices import KEY, Clock

RATE = 8000


@cache
def hearing_model():
    """The built-in network stands in for a pretrained encoder too."""
    model = load_model()
    return with_encoder(model, model.scorers[NETWORK])


class Readers:
    """`readers[voice][n]` is ten seconds of talk, for n from 0 to 2, all from one sitting."""

    def __init__(self, folder):
        corpus, self._segments = read_corpus(folder), defaultdict(list)
        for segment in corpus.segments:
            self._segments[segment.speaker].append(segment)
        women, men = ([s for s in corpus.speakers if corpus.gender[s] == g] for g in "fm")
        self._speakers = [speaker for pair in zip(women, men, strict=False) for speaker in pair]
        self._read = {}

    def __getitem__(self, voice):
        """Even voices are women's."""
        if voice not in self._read:
            self._read[voice] = list(read_segments(self._segments[self._speakers[voice]][:3]))
        return self._read[voice]


@pytest.fixture(scope="session")
def readers(shared):
    return Readers(shared / "speech" / "dev-talk")


@pytest.fixture
def listener(location):
    with Verifier(location, model=hearing_model(), key=KEY, learn=True, clock=Clock()) as verifier:
        yield verifier


def silence(seconds):
    return Audio(np.random.default_rng(0).normal(0, 3, int(seconds * RATE)).astype(np.int16), RATE)


def joined(*parts):
    return Audio(np.concatenate([part.samples for part in parts]), RATE)


def cut(audio, start, end):
    return Audio(audio.samples[int(start * RATE) : int(end * RATE)], RATE)


def stereo(left, right):
    size = min(len(left.samples), len(right.samples))
    return Audio(np.column_stack([left.samples[:size], right.samples[:size]]), RATE)


def saved(audio, path, subtype="PCM_16"):
    soundfile.write(path, audio.samples, audio.rate, subtype)
    return path
