"""Guarded learning: which accepted calls become takes, and when a profile must stop learning."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

MAX_LEARNED = 8  # the newest learned takes, which alone shape the voiceprint
MAX_STORED = 3 * MAX_LEARNED  # older takes return to the voiceprint when newer ones are undone

LEARN_MARGIN = 1.0  # nats by which learning is stricter than acceptance, at the least

DRIFT_RUN = 4  # takes in a row that the monitor judges, so that one odd line cannot trip it
MAX_DRIFT = 0.6  # an owner's calls seldom gain half as much from learned takes as from enrolment
MIN_ANCHOR = 1.0  # nats: keeps the drift of calls that score near zero from being mere noise


@dataclass(frozen=True)
class Evidence:
    """The speaker scores that a call had when it was learnt."""

    score: float
    anchor: float  # against the enrolment takes alone


def drift(recent: Sequence[Evidence]) -> float:
    """What earlier learned takes added to the scores of the latest ones, over their anchor.

    An owner's calls scatter around the enrolment, so that one adds little to the next. Another
    voice matches the enrolment weakly, and each of its own earlier calls strongly.
    """
    if len(run := recent[-DRIFT_RUN:]) < DRIFT_RUN:
        return 0.0
    anchor = fmean(take.anchor for take in run)
    return (fmean(take.score for take in run) - anchor) / max(anchor, MIN_ANCHOR)


def is_drifting(recent: Sequence[Evidence]) -> bool:
    return drift(recent) > MAX_DRIFT


def may_learn(
    score: float, pass_mark: float, learn_mark: float, recent: Sequence[Evidence]
) -> bool:
    """Whether an accepted call's speaker score is sure enough, and the profile steady enough."""
    return score >= max(learn_mark, pass_mark + LEARN_MARGIN) and not is_drifting(recent)
