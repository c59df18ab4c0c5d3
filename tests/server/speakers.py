"""Real speakers who answer whatever a call flow asks."""

from collections import defaultdict
from contextlib import contextmanager
from unittest import mock

import numpy as np
import soxr

from sayso.corpus import read_corpus, read_segments
from sayso.engine import judging


class Speaker:
    """One speaker of a corpus, who never says the same recording twice."""

    def __init__(self, folder, index, phrase=()):
        self._phrase = phrase
        segments = read_corpus(folder).segments
        name = sorted({segment.speaker for segment in segments})[index]
        own = [segment for segment in segments if segment.speaker == name]
        self._takes = defaultdict(list)
        for segment, audio in zip(own, read_segments(own, wide=True), strict=True):
            self._takes[segment.text].append(audio)

    def say(self, digits, rate=8000):
        """The digits, or if there are none the words of the phrase."""
        words = [self._takes[text].pop(0) for text in digits or self._phrase]
        gap = np.zeros(rate // 5, np.int16)
        return np.concatenate([np.r_[soxr.resample(w.samples, w.rate, rate), gap] for w in words])

    def say_half(self, digits, rate=8000):
        return self.say(digits[: len(digits) // 2], rate)


@contextmanager
def one_narrow_miss():
    """Speech does not miss narrowly to order, so the next call's speaker score is made to."""
    decide, misses = judging.decide, [0.1]

    def lowered(scores, marks):
        if misses:
            scores["speaker"] = marks["speaker"] - misses.pop()
        return decide(scores, marks)

    with mock.patch.object(judging, "decide", lowered):
        yield
