"""An evaluation in words and tables, the same for the terminal and the report."""

from collections.abc import Callable
from dataclasses import astuple
from typing import TypeAlias

from sayso.evaluation.layouts import Label
from sayso.evaluation.summary import Evaluation, Separation
from sayso.metrics.curve import TARGET_PRIOR

Rows: TypeAlias = list[list[str]]  # the first is the header

NONE = "-"


def percent(rate: float | None) -> str:
    return NONE if rate is None else f"{rate:.2%}"


MEASURES: dict[str, Callable[[Separation], str]] = {
    "EER": lambda found: percent(found.eer),
    "95% interval": lambda found: " to ".join(map(percent, found.eer_interval or [None])),
    "minDCF": lambda found: f"{found.min_dcf:.3f}",
    "Cllr": lambda found: NONE if found.cllr is None else f"{found.cllr:.3f}",
    "ROC area": lambda found: f"{found.roc_area:.1f}",
}


def score_rows(evaluation: Evaluation) -> Rows:
    questions = {
        "speaker (target, impostor)": evaluation.speaker,
        "text (target, wrong-text)": evaluation.text,
    }
    rows = [
        [name, *(measure(found) if found else NONE for measure in MEASURES.values())]
        for name, found in questions.items()
    ]
    return [["Score", *MEASURES], *rows]


def trial_rows(evaluation: Evaluation) -> Rows:
    errors = astuple(evaluation.decisions) if evaluation.decisions else (None,) * len(Label)
    rows = [["Label", "Trials", "Retries", "Decided wrongly"]]
    for label, error in zip((Label.IMPOSTOR, Label.WRONG_TEXT, Label.TARGET), errors, strict=True):
        outcome = "not accepted" if label is Label.TARGET else "accepted"
        wrongly = NONE if error is None else f"{percent(error)} {outcome}"
        rows.append([label, str(evaluation.trials[label]), str(evaluation.retries[label]), wrongly])
    return rows


def notes(evaluation: Evaluation) -> list[str]:
    return [
        "Intervals need a model or speaker column."
        if evaluation.speakers is None
        else f"Intervals come from resampling speakers; the file shows {evaluation.speakers}.",
        "A retry counts as not accepted, and ranks below every score. Cllr leaves it out.",
        f"minDCF is for a target prior of {TARGET_PRIOR}. ROC area runs from 0 (best) to 10,000.",
    ]
