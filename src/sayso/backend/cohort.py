"""Cohort normalisation (adaptive s-norm): how alike a voice is to a site's other callers anyway.

Callers who share a language, a line or a room all score high against each other. So a cosine counts
only as far as it rises above its `level`: the mean of the top cosines against the cohort.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from sayso.units import Floats, Ints

SIZE = 64  # members at most
SENIORS = 32  # of them are the oldest profiles, whom no number of new accounts can displace
ENOUGH = 9  # other callers, from which a cohort needs no seeds and an encoder counts in full
TOP_SHARE = 0.25  # about the nearer half of one gender
HALF_TRUST = 3  # members, with which the cohort counts as much as the strict prior does

# Accounts with unlike voices would dilute the top share, and so lower everyone's bar. So a level is
# never far under the one that the oldest members alone give. Slacks are in spreads.
SENIOR_SLACKS = {10: 0.25, SENIORS: 0.1}
SITE_SLACK = 0.8  # nor under that of the members among themselves, as a rare kind of voice would be

Vectors: TypeAlias = Mapping[str, Floats]  # one caller's unit vectors, by the name of their space


@dataclass(frozen=True)
class Sample:
    """The members' vectors in one space, oldest first."""

    keys: tuple[Hashable, ...] = ()
    vectors: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # (members, size)
    site_level: float = 0.0  # the members' median level, against each other
    spread: float = 0.0  # of the cosines between members; 0 if they are too few to tell

    @staticmethod
    def of(members: Mapping[Hashable, Floats]) -> "Sample":
        vectors, count = np.stack(list(members.values())), len(members)
        if count < 3:
            return Sample(tuple(members), vectors)
        cosines = (vectors @ vectors.T)[~np.eye(count, dtype=bool)].reshape(count, -1)
        site_level = float(np.median(_top_mean(cosines)))
        return Sample(tuple(members), vectors, site_level, float(cosines.std()))

    def __len__(self) -> int:
        return len(self.keys)

    def without(self, key: Hashable) -> "Sample":
        if key not in self.keys:
            return self
        at = self.keys.index(key)
        keys = self.keys[:at] + self.keys[at + 1 :]
        return replace(self, keys=keys, vectors=np.delete(self.vectors, at, axis=0))

    def level(self, *sides: Floats) -> float:
        """The mean level of a voiceprint and a call."""
        if not self.keys:
            return 0.0
        cosines = np.stack(sides) @ self.vectors.T
        floors = [
            float(_top_mean(cosines[:, :count]).mean()) - slack * self.spread
            for count, slack in SENIOR_SLACKS.items()
            if count < len(self)
        ]
        site = self.site_level - SITE_SLACK * self.spread
        return max(float(_top_mean(cosines).mean()), site, *floors)


@dataclass(frozen=True)
class Cohort:
    """A sample of a site's callers. If it is `seeded`, some are not the site's own."""

    samples: Mapping[str, Sample] = field(default_factory=dict)
    seeded: bool = False

    @staticmethod
    def of(callers: Mapping[Any, Vectors], seeds: Sequence[Vectors] = ()) -> "Cohort":
        """`callers` are oldest first. `seeds` make up the number while those are too few."""
        seeded = bool(seeds) and len(callers) <= ENOUGH
        extra = {("seed", n): seed for n, seed in enumerate(seeds)} if seeded else {}
        spaces: dict[str, dict[Hashable, Floats]] = defaultdict(dict)
        for key, vectors in {**callers, **extra}.items():
            for space, vector in vectors.items():
                spaces[space][key] = vector
        return Cohort({space: Sample.of(members) for space, members in spaces.items()}, seeded)

    def __getitem__(self, space: str) -> Sample:
        return self.samples.get(space, _EMPTY)

    def trust(self, space: str) -> float:
        """0 to 1: how far a level stands for the site's impostors, whom seeds may be unlike."""
        count = 0 if self.seeded else len(self[space])
        return count / (count + HALF_TRUST)

    def without(self, key: Hashable) -> "Cohort":
        """For judging one of its own members."""
        return replace(self, samples={s: each.without(key) for s, each in self.samples.items()})


_EMPTY = Sample()
NO_COHORT = Cohort()


def scatter(number: Any) -> Any:
    """A fixed shuffle of profile numbers, in Python or in SQL: Knuth's multiplicative hash."""
    return number * 2654435761 % 2**32


def choose(numbers: Sequence[int]) -> list[int]:
    """The members, of profiles numbered by age: the seniors, and a lasting sample of the rest."""
    ordered = sorted(numbers)
    return ordered[:SENIORS] + sorted(sorted(ordered[SENIORS:], key=scatter)[: SIZE - SENIORS])


def _top_mean(cosines: Floats) -> Floats:
    """(..., members) -> (...)."""
    means: Floats = np.sort(cosines)[..., _top_places(cosines.shape[-1])].mean(axis=-1)
    return means


@cache
def _top_places(count: int) -> Ints:
    return np.arange(count - max(1, round(TOP_SHARE * count)), count)
