"""The voices that every call is compared with."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from sayso.cli import options
from sayso.cli.display import Json, print_json, print_watchlist

app = typer.Typer()
watch = typer.Typer(help="Add, list or remove the voices to be warned of.", no_args_is_help=True)
app.add_typer(watch, name="watch")

Label = Annotated[str, Argument(metavar="LABEL", help="Any text, such as a case number.")]


@watch.command()
def add(
    label: Label,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Any talk; 20 s is good.")],
    channel: options.Channel = None,
    encoding: options.Encoding = None,
    as_json: Json = False,
    store: options.Store = None,
    model: options.Model = None,
) -> None:
    """Put a voice on the watchlist, or add recordings to one. Needs an encoder."""
    from sayso.verifier import Verifier

    with Verifier(store, model=model) as verifier:
        voice = verifier.watch(label, files, channel=channel, encoding=encoding)
    if as_json:
        print_json(voice)
    else:
        print(f"Watching for {voice.label}, with {voice.seconds:.0f} s of speech.")


@watch.command("list")
def list_voices(as_json: Json = False, store: options.Store = None) -> None:
    """List the watched voices."""
    from sayso.verifier import Registry

    with Registry(store, create=False) as registry:
        (print_json if as_json else print_watchlist)(registry.watchlist())


@watch.command()
def remove(label: Label, store: options.Store = None) -> None:
    """Erase a voice."""
    from sayso.verifier import Registry

    with Registry(store, create=False) as registry:
        registry.unwatch(label)
    print(f"Removed {label}.")


@watch.command()
def rebuild(store: options.Store = None, model: options.Model = None) -> None:
    """After an upgrade or a new encoder: make every watched or enrolled voice searchable again."""
    from sayso.verifier import Verifier

    with Verifier(store, model=model, create=False) as verifier:
        verifier.rebuild()
    print("Every voiceprint is up to date.")
