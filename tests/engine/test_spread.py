from itertools import combinations

import numpy as np
import pytest

from sayso.backend.cohort import Sample
from sayso.backend.spread import LEAST_GAIN, MOST_GAIN, gain
from sayso.scorers.embedding import unit


def voices(size, count=20):
    vectors = np.random.default_rng(size).normal(size=(count, size))
    return Sample(dict(enumerate(unit(vectors))))


def whitened_spread(sample):
    members = sample.members
    cosines = [
        Sample({k: v for k, v in members.items() if k not in (a, b)}).compare(
            members[a], members[b]
        )[0]
        for a, b in combinations(members, 2)
    ]
    return np.sqrt(np.mean(np.maximum(cosines, 0) ** 2))


def test_the_gain_is_the_ratio_of_the_spreads_that_the_cohort_shows():
    sample, reference = voices(120), voices(100)
    expected = whitened_spread(reference) / whitened_spread(sample)
    assert LEAST_GAIN < expected < MOST_GAIN
    assert gain(sample, reference) == pytest.approx(expected, abs=0.01)


def test_it_is_bounded_and_needs_enough_members():
    assert gain(voices(500), voices(20)) == MOST_GAIN
    assert gain(voices(20), voices(500)) == LEAST_GAIN
    assert gain(voices(500, count=5), voices(20, count=5)) == 1
