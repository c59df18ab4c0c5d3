"""The store's pretrained encoder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sayso.cli import options
from sayso.cli.display import Json, print_json

if TYPE_CHECKING:
    from sayso.verifier import EncoderInfo

app = typer.Typer()
encoder = typer.Typer(help="Add, show or remove the store's speaker encoder.", no_args_is_help=True)
app.add_typer(encoder, name="encoder")


@encoder.command()
def add(
    source: Annotated[
        str | None,
        Argument(metavar="[NAME|FILE]", help="On Hugging Face, or an ONNX file. CAM++ by default."),
    ] = None,
    cohort: Annotated[
        Path | None,
        Option(metavar="DATA", help="A folder of speech, to use until the store has ten callers."),
    ] = None,
    store: options.Store = None,
    model: options.Model = None,
) -> None:
    """Use a pretrained encoder from now on. Enrolled callers need do nothing."""
    from sayso.verifier import Verifier

    with Verifier(store, model=model) as verifier:
        _describe(verifier.add_encoder(source, cohort=cohort))


@encoder.command()
def show(as_json: Json = False, store: options.Store = None) -> None:
    """Say which encoder the store uses."""
    from sayso.verifier import Registry

    with Registry(store, create=False) as registry:
        (print_json if as_json else _describe)(registry.encoder())


@encoder.command()
def remove(store: options.Store = None) -> None:
    """Go back to the built-in model alone."""
    from sayso.verifier import Registry

    with Registry(store, create=False) as registry:
        registry.remove_encoder()
    _describe(None)


def _describe(info: "EncoderInfo | None") -> None:
    if info is None:
        print("The store has no encoder. Add one with: sayso encoder add")
        return
    print(f"The store uses {info.source} ({info.bytes / 1e6:.1f} MB, SHA-256 {info.sha256}).")
    if info.seeds:
        print(f"Until it has ten callers, {info.seeds} seed speakers stand in for them.")
    else:
        print("It takes full effect once the store has ten callers.")
