"""Every experiment, from a data folder to a report."""

from pathlib import Path

from sayso.corpus import read_corpus
from sayso.files import check_output
from sayso.papers.bench import Findings, Study
from sayso.papers.calls import make_calls
from sayso.papers.design import Fold, design_experiments
from sayso.papers.fredouille import run_fredouille
from sayso.papers.report import write_report, write_results
from sayso.papers.results import Results
from sayso.papers.yoma import run_yoma
from sayso.parallel import workers
from sayso.progress import track

REPORT, TABLE = "report.html", "results.tsv"


def reproduce(
    data: Path,
    output: Path,
    lexicon: Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> None:
    """Write REPORT and TABLE in the folder `output`. They do not depend on the number of jobs."""
    design = design_experiments(read_corpus(data), lexicon)
    for name in REPORT, TABLE:
        check_output(output / name)
    parts = [("yoma", "triphone")] * bool(design.phones) + [
        ("yoma", "word"),
        ("fredouille", "word"),
    ]
    work = [(*part, fold) for part in parts for fold in design.folds]
    with workers(jobs, cluster) as pool:
        speakers = range(len(design.speakers))
        calls = track(pool.map(make_calls, speakers, shared=design), len(speakers), "Making calls")
        study = Study(design, list(calls))
        found = iter(list(track(pool.map(_run, work, shared=study), len(work), "Experimenting")))
    results = [Results(models, [next(found) for _ in design.folds]) for _, models in parts]
    write_results(output / TABLE, results)
    write_report(output / REPORT, design, results[:-1], results[-1])


def _run(study: Study, work: tuple[str, str, Fold]) -> Findings:
    paper, models, fold = work
    if paper == "yoma":
        return run_yoma(study, fold, study.password(lexicon=models == "triphone"))
    # Fredouille's models are whole words either way; a lexicon only counts their phonemes.
    return run_fredouille(study, fold, study.password(lexicon=bool(study.design.phones)))
