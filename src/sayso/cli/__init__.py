"""The `sayso` command. Each command imports what it needs when it runs, to keep start-up short."""

import atexit
import gc
import os
import sys

import typer

from sayso.cli import (
    admin,
    demo,
    encoder,
    fitting,
    options,
    profiles,
    reproduce,
    scoring,
    serve,
    watchlist,
)
from sayso.cli.status import ExitStatus
from sayso.errors import SaysoError, UnusableAudio

app = typer.Typer(
    help="Voice passwords for telephone calls.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (demo, profiles, encoder, watchlist, admin, serve, scoring, fitting, reproduce):
    app.add_typer(group.app)


def main() -> None:
    # A call's matrices are too small to share between threads; cores are used by processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many lasting objects; sweeping them, then and at exit, is a third of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="sayso")
    except SaysoError as error:
        status = ExitStatus.RETRY if isinstance(error, UnusableAudio) else ExitStatus.ERROR
        _fail(options.describe(error, _flags(sys.argv[1:])), status)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        _fail(cause, ExitStatus.ERROR)
    except Exception as error:  # Python's own status for this, 1, would read as a rejection.
        if os.environ.get("SAYSO_DEBUG"):
            raise
        _fail(f"unexpected {error!r}; set SAYSO_DEBUG=1 to see where", ExitStatus.ERROR)


def _flags(words: list[str]) -> set[str]:
    """The options of the command that a command line runs."""
    command = typer.main.get_command(app)
    for word in words:
        command = getattr(command, "commands", {}).get(word, command)
    return {flag for parameter in command.params for flag in parameter.opts}


def _fail(message: str, status: ExitStatus) -> None:
    print(f"sayso: {message}", file=sys.stderr)
    sys.exit(status)
