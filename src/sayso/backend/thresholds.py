"""Levels of security, and the lowest scores that pass at each."""

from dataclasses import dataclass
from math import log10, nan
from typing import TypeAlias

from sayso.errors import InvalidInput

Security: TypeAlias = float  # the most impostors that are accepted in one try, as a fraction

STANDARD: Security = 0.01
STRICTEST, LOOSEST = 0.0005, 0.05


@dataclass(frozen=True)
class Threshold:
    """The lowest value of one score that passes."""

    standard: float
    per_decade: float = 0.0  # more, for a tenth as many impostors
    agree: float | None = None  # for a take, scored against the other takes of its enrolment

    def at(self, security: Security) -> float:
        return self.standard + self.per_decade * log10(STANDARD / security)


def parse_security(level: str | float) -> Security:
    """From a percentage ("0.1%") or a fraction (0.001).

    A fraction over 0.01 is refused: whoever writes 0.05 may well mean 0.05%.
    """
    text = str(level).strip()
    percent = text.endswith("%")
    try:
        rate = float(text.removesuffix("%")) / (100 if percent else 1)
    except ValueError:
        rate = nan
    if not STRICTEST <= rate <= (LOOSEST if percent else STANDARD):
        raise InvalidInput(f"security must be a percentage from 0.05% to 5%, not {level!r}")
    return rate
