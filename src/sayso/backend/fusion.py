"""Linear fusion: measures to log-likelihood ratios (LLRs)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from math import prod
from typing import Any, TypeAlias, TypeVar

import numpy as np

from sayso.units import Floats

BIAS = "bias"  # the term that is always 1

Weights: TypeAlias = dict[str, float]  # by term: a name, or a product of names such as "a*b"
Value = TypeVar("Value", float, Floats)  # of one trial, or of many


@dataclass(frozen=True)
class Fusion:
    """Named sums of terms, in order. A term may use the measures, and the sums before its own."""

    sums: dict[str, Weights]
    gates: tuple[str, ...] = ()  # the sums that go through a logistic function, to lie in 0 to 1

    def __call__(self, measures: Mapping[str, Value]) -> dict[str, Value]:
        """The measures, with every sum added."""
        values = dict(measures)
        for name, weights in self.sums.items():
            total = weigh(weights, values)
            values[name] = (1 + np.tanh(total / 2)) / 2 if name in self.gates else total
        return values

    @cached_property
    def scorers(self) -> set[str]:
        """Those whose measures it uses, which are named as in "network.cosine"."""
        names = {name for weights in self.sums.values() for t in weights for name in factors(t)}
        return {name.partition(".")[0] for name in names if "." in name}


def weigh(weights: Weights, values: Mapping[str, Value]) -> Any:
    return sum(weight * term(name, values) for name, weight in weights.items())


def term(name: str, values: Mapping[str, Value]) -> Any:
    return prod(map(values.__getitem__, factors(name)))


@cache
def factors(name: str) -> tuple[str, ...]:
    return () if name == BIAS else tuple(name.split("*"))
