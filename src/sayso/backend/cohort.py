"""Cohort normalisation: a voice counts only where it differs from the site's other callers.

Callers who share a language, a line or a room all score high against each other. So embeddings are
whitened by the cohort's scatter, which shrinks every direction that other callers have too, and
compared in what is left. This does the work of s-norm, and also puts any encoder on one scale.

A new member can only shrink more directions. So accounts with unlike voices bring back little of
what honest members have taken out of an impostor's score.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from sayso.backend.whitening import Whitener
from sayso.units import Floats

SIZE = 64  # members at most
SENIORS = 32  # of them are the oldest profiles, whom no number of new accounts can displace
ENOUGH = 9  # other callers, from which a cohort needs no seeds and an encoder counts in full
LEAST_VARIANCE = 0.02  # of unit vectors about their mean, even if all the members are one voice
# A member much nearer to a voiceprint than its fifth nearest is often the same person under another
# name, and would whiten their own voice away. One stranger in a hundred is as near.
TWIN_DISTANCE, NEIGHBOUR = 0.75, 5
LEAST_NEIGHBOUR = 0.45  # a cosine, for a cohort that has no near ones
MOST_KEPT = 64  # samples without their twins

# The share of a voiceprint that whitening removes tells how well the cohort knows such voices.
CHANCE_SHARE = 0.003  # that each member removes, however unlike it is
AMPLE_SHARE = 0.25  # beyond chance: what about twenty callers of one site remove

Vectors: TypeAlias = Mapping[str, Floats]  # what one caller gives, by the name of its space


@dataclass(frozen=True)
class Sample:
    """What the members give in one space, oldest first. To be compared here, it is unit vectors."""

    members: Mapping[Hashable, Floats] = field(default_factory=dict)
    _without: dict[bytes, "Sample"] = field(default_factory=dict, compare=False)

    def __len__(self) -> int:
        return len(self.members)

    def compare(self, voiceprint: Floats, call: Floats) -> tuple[float, float]:
        """The whitened cosine of two unit vectors, and the doubt in it, from 0 to 1.

        The doubt is 1 where no member is like the voiceprint, and the cosine is then as it was.
        It rests on the voiceprint alone, so that a caller cannot lower it.
        """
        return self._without_twins(voiceprint)._compare(voiceprint, call)

    def nearer_than(self, cosine: float, vector: Floats) -> list[Hashable]:
        return list(compress(self.members, self._vectors @ vector > cosine)) if self.members else []

    def _without_twins(self, voiceprint: Floats) -> "Sample":
        if not self.members:
            return self
        cosines = self._vectors @ voiceprint
        neighbour = max([LEAST_NEIGHBOUR, *np.sort(cosines)[-NEIGHBOUR : 1 - NEIGHBOUR]])
        twins = 1 - cosines < TWIN_DISTANCE * (1 - neighbour)
        if not twins.any():
            return self
        if (found := self._without.get(twins.tobytes())) is None:
            if len(self._without) >= MOST_KEPT:
                self._without.clear()
            others = dict(compress(self.members.items(), ~twins))
            found = self._without[twins.tobytes()] = Sample(others)
        return found

    def _compare(self, voiceprint: Floats, call: Floats) -> tuple[float, float]:
        if not self.members:
            return float(voiceprint @ call), 1.0
        cosine, removed = self._whitener.compare(voiceprint, call)
        known = (removed - CHANCE_SHARE * len(self)) / AMPLE_SHARE
        return cosine, min(max(1 - known, 0.0), 1.0)

    @cached_property
    def _vectors(self) -> Floats:
        return np.stack(list(self.members.values())).astype(float)

    @cached_property
    def _whitener(self) -> Whitener:
        return Whitener.of(self._vectors, variance(self._vectors))


@dataclass(frozen=True)
class Cohort:
    """A sample of a site's callers, in each space."""

    samples: Mapping[str, Sample] = field(default_factory=dict)
    _without: dict[Hashable, "Cohort"] = field(default_factory=dict, compare=False)

    @staticmethod
    def of(callers: Mapping[Any, Vectors], seeds: Sequence[Vectors] = ()) -> "Cohort":
        """`seeds` are other people, who make up the number while the callers are too few."""
        extra = {("seed", n): seed for n, seed in enumerate(seeds) if len(callers) <= ENOUGH}
        spaces: dict[str, dict[Hashable, Floats]] = defaultdict(dict)
        for key, vectors in {**callers, **extra}.items():
            for space, vector in vectors.items():
                spaces[space][key] = vector
        return Cohort({space: Sample(members) for space, members in spaces.items()})

    def __getitem__(self, space: str) -> Sample:
        return self.samples.get(space, _EMPTY)

    def of_scorer(self, scorer: str) -> "Cohort":
        """Its spaces alone, which are named "SCORER.SPACE" here and "SPACE" there."""
        named = ((space.partition("."), sample) for space, sample in self.samples.items())
        return Cohort({space: sample for (name, _, space), sample in named if name == scorer})

    def without(self, *keys: Hashable) -> "Cohort":
        """For judging a caller who may be a member."""
        if not any(key in sample.members for key in keys for sample in self.samples.values()):
            return self
        if (found := self._without.get(keys)) is None:
            if len(self._without) >= 2 * SIZE:
                self._without.clear()
            others = {
                space: Sample({k: vector for k, vector in sample.members.items() if k not in keys})
                for space, sample in self.samples.items()
            }
            found = self._without[keys] = Cohort(others)
        return found


_EMPTY = Sample()
NO_COHORT = Cohort()


def variance(vectors: Floats) -> float:
    """Of unit vectors about their mean: 1 less the mean cosine of each two."""
    total, count = vectors.sum(axis=0), len(vectors)
    return max(1 - float(total @ total - count) / max(count * (count - 1), 1), LEAST_VARIANCE)


def scatter(number: Any) -> Any:
    """A fixed shuffle of profile numbers, in Python or in SQL: Knuth's multiplicative hash."""
    return number * 2654435761 % 2**32


def choose(numbers: Sequence[int]) -> list[int]:
    """The members, of profiles numbered by age: the seniors, and a lasting sample of the rest."""
    ordered = sorted(numbers)
    return ordered[:SENIORS] + sorted(sorted(ordered[SENIORS:], key=scatter)[: SIZE - SENIORS])
