"""Real speakers who answer whatever a call flow asks."""

from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import numpy as np
import soxr

from sayso.corpus import read_corpus, read_segments
from sayso.policy.decision import WRONG_SPEAKER
from sayso.verifier import attempt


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
    judge, misses = attempt.judge_spot, [0.1]

    def lowered(*arguments):
        found = judge(*arguments)
        if not misses:
            return found
        scores = found.scores | {"speaker": found.marks["speaker"] - misses.pop()}
        return replace(found, scores=scores, verdict=WRONG_SPEAKER, learned=None)

    with mock.patch.object(attempt, "judge_spot", lowered):
        yield
