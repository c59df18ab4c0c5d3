"""`sayso evaluate --report`: the figures, DET curves and histograms of a score file."""

from collections.abc import Iterator
from pathlib import Path

from sayso.evaluation import page, plots, wording
from sayso.evaluation.results import Results, read_results
from sayso.evaluation.summary import Evaluation, questions_of, summarise
from sayso.files import check_output


def write_report(scores: str | Path, report: str | Path) -> Evaluation:
    """What `evaluate` gives, also written to `report` as one HTML file."""
    results = read_results(Path(scores))
    check_output(Path(report), [scores])
    evaluation = summarise(results)
    page.write_page(
        Path(report), f"Error rates of {results.path.name}", _blocks(evaluation, results)
    )
    return evaluation


def _blocks(evaluation: Evaluation, results: Results) -> Iterator[page.Html]:
    for header, *rows in (wording.score_rows(evaluation), wording.trial_rows(evaluation)):
        yield page.table(header, rows)
    yield page.paragraph(" ".join(wording.notes(evaluation)))
    questions = questions_of(results)
    if not questions:
        return
    yield page.heading("DET curves")
    curves = {question.name.capitalize(): question.curve() for question in questions}
    caption = "Each curve follows one score over all thresholds. Lower left is better."
    yield page.figure(plots.det_plot(curves), caption)
    yield page.heading("Scores")
    for question in questions:
        kinds = {
            label.value: question.scores[rows]
            for label, rows in results.labelled.items()
            if rows.any()
        }
        plot = plots.histogram_plot(kinds, f"{question.name}_score")
        yield page.figure(plot, f"The {question.name} scores of each kind of trial.")
