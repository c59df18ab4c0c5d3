"""The papers' experiments."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sayso.cli import options
from sayso.errors import needs_extra

app = typer.Typer()


@app.command()
def reproduce(
    data: Annotated[Path, Argument(metavar="DATA", help="A Kaldi folder of repeated words.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write.")],
    lexicon: options.Lexicon = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Run the experiments of both papers, and write a report."""
    with needs_extra("research"):
        from sayso.papers import reproduction

    reproduction.reproduce(data, output, lexicon, jobs, cluster)
    print(output / reproduction.REPORT, output / reproduction.TABLE, sep="\n")
