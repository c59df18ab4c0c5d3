"""`sayso evaluate`: a labelled score file to error rates."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sayso.errors import InvalidInput
from sayso.evaluation.layouts import Label
from sayso.evaluation.results import Results, read_results
from sayso.metrics import ErrorCurve, cllr, eer_interval, error_curve
from sayso.units import Floats


@dataclass(frozen=True)
class Separation:
    """How well one score tells targets from one other kind of trial. Rates are fractions."""

    eer: float
    eer_interval: tuple[float, float] | None  # 95%, over speakers
    min_dcf: float
    cllr: float | None  # of the trials that have scores
    roc_area: float  # in percent squared


@dataclass(frozen=True)
class Decisions:
    """Shares of all trials with the label, so a retry is not accepted. None without such trials."""

    impostors_accepted: float | None
    wrong_text_accepted: float | None
    owners_not_accepted: float | None


@dataclass(frozen=True)
class Evaluation:
    """`speaker` sets targets against impostors, and `text` sets them against wrong text."""

    trials: dict[str, int]
    retries: dict[str, int]
    retry_rate: float
    speakers: int | None  # that have target trials
    speaker: Separation | None
    text: Separation | None
    decisions: Decisions | None


@dataclass(frozen=True)
class Question:
    """One of the two questions: its scores (trials,), and the trials that it must turn away."""

    name: str
    results: Results
    scores: Floats
    against: Label

    def sides(self) -> tuple[Floats, Floats]:
        """A retry lets nobody in at any threshold, so it ranks below every score."""
        ranked = np.where(np.isnan(self.scores), -np.inf, self.scores)
        labelled = self.results.labelled
        return ranked[labelled[Label.TARGET]], ranked[labelled[self.against]]

    def curve(self) -> ErrorCurve:
        return error_curve(*self.sides())


def evaluate(scores: str | Path) -> Evaluation:
    """Sum up a score file."""
    return summarise(read_results(Path(scores)))


def summarise(results: Results) -> Evaluation:
    questions = questions_of(results)
    if not questions and results.accepted is None:
        raise InvalidInput(f"{results.path}: error rates need both target and impostor trials")
    separations = {question.name: _separation(question) for question in questions}
    labelled, claims = results.labelled, results.claims
    return Evaluation(
        {label.value: int(rows.sum()) for label, rows in labelled.items()},
        {label.value: int(results.retries[rows].sum()) for label, rows in labelled.items()},
        float(results.retries.mean()),
        None if claims is None else len(np.unique(claims[labelled[Label.TARGET]])),
        separations.get("speaker"),
        separations.get("text"),
        _decisions(results),
    )


def questions_of(results: Results) -> list[Question]:
    """The questions that the file has the trials and the scores to answer."""
    return [
        Question(name, results, scores, against)
        for name, scores, against in (
            ("speaker", results.speaker_scores, Label.IMPOSTOR),
            ("text", results.text_scores, Label.WRONG_TEXT),
        )
        if scores is not None
        and results.labelled[Label.TARGET].any()
        and results.labelled[against].any()
    ]


def _separation(question: Question) -> Separation:
    sides, curve, results = question.sides(), question.curve(), question.results
    interval = None
    if results.claims is not None and results.voices is not None:
        targets, others = results.labelled[Label.TARGET], results.labelled[question.against]
        speakers = results.claims[targets], results.claims[others], results.voices[others]
        interval = eer_interval(*sides, *speakers)
    scored = [side[np.isfinite(side)] for side in sides]
    cost = cllr(*scored) if all(map(len, scored)) else None
    return Separation(curve.eer, interval, curve.min_dcf(), cost, curve.roc_area)


def _decisions(results: Results) -> Decisions | None:
    if results.accepted is None:
        return None
    wrong = results.accepted != results.labelled[Label.TARGET]
    kinds = (results.labelled[each] for each in (Label.IMPOSTOR, Label.WRONG_TEXT, Label.TARGET))
    return Decisions(*(float(wrong[rows].mean()) if rows.any() else None for rows in kinds))
