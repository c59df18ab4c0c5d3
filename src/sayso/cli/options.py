"""Options that several commands share."""

from collections.abc import Container
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sayso.errors import InvalidInput, SaysoError

Store = Annotated[
    str | None,
    Option(envvar="SAYSO_STORE", metavar="FILE|URL", help="A SQLite file or a PostgreSQL URL."),
]
Model = Annotated[
    str | None,
    Option(envvar="SAYSO_MODEL", metavar="NAME|FILE", help="default, classic, picasso or a file."),
]
Security = Annotated[
    str,
    Option(envvar="SAYSO_SECURITY", metavar="RATE", help="Most impostors let in: 0.05% to 5%."),
]
Language = Annotated[
    str | None,
    Option(metavar="CODE", help="The language spoken. en and es have built-in lexicons."),
]
Lexicon = Annotated[
    Path | None, Option(metavar="FILE", help="Your own lexicon: a word and its phones a line.")
]
Channel = Annotated[
    str | None, Option(metavar="SIDE", help="The caller's side of a stereo call: left or right.")
]
Encoding = Annotated[
    str | None, Option(metavar="CODEC", help="The codec of a headerless file, such as ulaw.")
]
Learn = Annotated[
    bool, Option(envvar="SAYSO_LEARN", help="Let good calls become takes, without confirmation.")
]
Since = Annotated[
    str | None,
    Option(metavar="DATE", help="Only since 2027-01-31 or 2027-01-31T14:00, in local time."),
]
Data = Annotated[list[Path], Argument(metavar="DATA...", help="Kaldi data folders.")]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes to use. All cores by default.")
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler to use in place of local cores.")
]


def parse_since(text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise InvalidInput(f"--since wants a date such as 2027-01-31, not {text!r}") from None


def describe(error: SaysoError, flags: Container[str] | None = None) -> str:
    """An error's message, with its remedy spelt as a flag unless the command's `flags` lack it."""
    return error.describe(
        lambda name: f"--{name}" if flags is None or f"--{name}" in flags else None
    )
