"""Trial lists to scores, and scores to error rates."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sayso.cli import options
from sayso.cli.display import print_table
from sayso.errors import InvalidInput

app = typer.Typer()

MAX_PROBLEMS = 10  # lines; a list of a million trials could have thousands


@app.command()
def score(
    lists: Annotated[
        list[Path],
        Argument(
            metavar="[ENROLL.tsv] TRIALS.tsv",
            help="Columns: model, audio, text. Or Kaldi's trials, or VoxCeleb's pairs alone.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="SCORES.tsv", help="Where to write.")],
    learn: Annotated[
        bool, Option("--learn", help="Let each model learn from its trials, in file order.")
    ] = False,
    model: options.Model = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="FILE|NAME", help="A pretrained ONNX speaker model, or one on Hugging Face."
        ),
    ] = None,
    cohort: Annotated[
        bool, Option(help="Treat the enrolment list as one store, or each model as alone in one.")
    ] = True,
    free: Annotated[
        bool, Option("--free", help="Enrol every model as free speech. Needs --encoder.")
    ] = False,
    security: options.Security = "1%",
    language: options.Language = None,
    lexicon: options.Lexicon = None,
    channel: options.Channel = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Score a list of trials, with no store."""
    from sayso.evaluation import scoring

    if len(lists) > 2:
        raise InvalidInput(f"give an enrolment list and a trial list, not {len(lists)} files")
    done = scoring.score(
        lists[0] if len(lists) == 2 else None,
        lists[-1],
        output,
        model=model,
        encoder=encoder,
        cohort=cohort,
        free=free,
        security=security,
        learn=learn,
        language=language,
        lexicon=lexicon,
        channel=channel,
        encoding=encoding,
        jobs=jobs,
        cluster=cluster,
    )
    lines = [f"retry: {options.describe(error)}" for error in done.errors[:MAX_PROBLEMS]]
    if len(done.errors) > MAX_PROBLEMS:
        lines.append(f"retry: and {len(done.errors) - MAX_PROBLEMS} more like these")
    rejected = done.trials - done.accepted - done.retries
    lines.append(f"{output}: {done.accepted} accept, {rejected} reject, {done.retries} retry")
    print(*lines, sep="\n", file=sys.stderr)


@app.command()
def evaluate(
    scores: Annotated[Path, Argument(metavar="SCORES.tsv", help="Scores with a label column.")],
    report: Annotated[
        Path | None, Option(metavar="REPORT.html", help="Also write a page with plots.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print JSON, with rates as fractions.")] = False,
) -> None:
    """Give the error rates of a score file."""
    import msgspec

    from sayso.evaluation import summary, wording

    if report is None:
        evaluation = summary.evaluate(scores)
    else:
        from sayso.evaluation.report import write_report

        evaluation = write_report(scores, report)
    if json:
        print(msgspec.json.encode(evaluation).decode())
        return
    for header, *rows in (wording.score_rows(evaluation), wording.trial_rows(evaluation)):
        print_table(header, rows)
        print()
    print(*wording.notes(evaluation), sep="\n")
