"""The three folds' findings, pooled."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sayso.metrics import central_interval
from sayso.papers.bench import Findings
from sayso.papers.trials import Trials
from sayso.units import Floats

MAX_RATIO = 99.0

Row = tuple[str, str]  # an experiment and a system


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None  # None with too few speakers

    @staticmethod
    def of(value: float, resampled: Floats | None) -> "Estimate":
        return Estimate(value, None if resampled is None else central_interval(resampled))

    def __str__(self) -> str:
        ends = " ({:.2f} to {:.2f})".format(*self.interval) if self.interval else ""
        return f"{self.value:.2f}{ends}"


@dataclass(frozen=True)
class Results:
    """One paper's experiments with one kind of models."""

    models: str  # "triphone" or "word"
    folds: list[Findings]
    _resampled: dict[Row, Floats | None] = field(default_factory=dict)

    @cached_property
    def trials(self) -> dict[Row, Trials]:
        return {
            row: Trials.join(fold.trials[row].standardised() for fold in self.folds)
            for row in self.folds[0].trials
        }

    def percent(self, row: Row) -> float:
        return 100 * self.trials[row].curve.eer

    def eer(self, row: Row) -> Estimate:
        """In percent."""
        resampled = self._eers(row)
        return Estimate.of(self.percent(row), None if resampled is None else 100 * resampled)

    def ratio(self, row: Row, reference: Row) -> Estimate:
        """One EER over another, with both resampled on the same speakers."""
        value = float(_quotient(np.array(self.percent(row)), np.array(self.percent(reference))))
        above, below = self._eers(row), self._eers(reference)
        return Estimate.of(
            value, None if above is None or below is None else _quotient(above, below)
        )

    def area_ratio(self, row: Row, reference: Row) -> Estimate:
        """One ROC area over another, with no interval."""
        areas = (np.array(self.trials[each].curve.roc_area) for each in (row, reference))
        return Estimate(float(_quotient(*areas)), None)

    def _eers(self, row: Row) -> Floats | None:
        if row not in self._resampled:
            self._resampled[row] = self.trials[row].resampled_eers()
        return self._resampled[row]


def _quotient(above: Floats, below: Floats) -> Floats:
    """No errors against no errors is no change, and any against none is MAX_RATIO."""
    return np.where(above == below, 1.0, np.minimum(above / (below + 1e-12), MAX_RATIO))
