"""What each task's scores are made of, and what they must reach."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sayso.backend.fusion import Fusion
from sayso.backend.thresholds import Security, Threshold

SPEAKER, TEXT = "speaker", "text"  # this caller against another; these words against others
TRUST = "trust"  # from 0 to 1: that the words are right, so that text-dependent measures count

TaskKind: TypeAlias = Literal["phrase", "digits", "free"]
Scores: TypeAlias = dict[str, float]  # natural-log likelihood ratios, by name


@dataclass(frozen=True)
class Backend:
    """A task's scores are the sums of its fusion that have a threshold. All must pass."""

    fusions: dict[TaskKind, Fusion]
    thresholds: dict[str, Threshold]
    learn_margin: float = 0.0  # over the standard speaker threshold, for a call to become a take

    def scores(self, kind: TaskKind, measures: Mapping[str, float]) -> Scores:
        values = self.fusions[kind](measures)
        return {name: float(values[name]) for name in self.thresholds if name in values}

    def pass_marks(self, kind: TaskKind, security: Security) -> Scores:
        sums = self.fusions[kind].sums
        return {name: each.at(security) for name, each in self.thresholds.items() if name in sums}
