"""Commands on a whole store: its log and figures, expiry, backups and master keys."""

import os
import re
import sys
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sayso.cli import options
from sayso.cli.display import Json, count, print_events, print_json, print_stats, print_table
from sayso.errors import InvalidInput

app = typer.Typer()
master_key = typer.Typer(help="Make, inspect, rotate and retire master keys.", no_args_is_help=True)
app.add_typer(master_key, name="master-key")

PERIODS = {"h": timedelta(hours=1), "d": timedelta(1), "w": timedelta(7), "y": timedelta(365)}


@app.command()
def audit(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="One caller; or all.")] = None,
    limit: Annotated[
        int | None,
        Option(
            min=0,
            max=10**9,
            metavar="N",
            help="The newest N lines: 100, or all since DATE; 0 for all.",
        ),
    ] = None,
    since: options.Since = None,
    as_json: Json = False,
    store: options.Store = None,
) -> None:
    """Print the log of attempts and changes, oldest first."""
    from sayso.verifier import Registry

    start = options.parse_since(since)
    if limit is None:
        limit = 0 if start else 100
    with Registry(store, create=False) as registry:
        events = registry.history(name, limit=limit or None, since=start, predecessors=True)
    (print_json if as_json else print_events)(events[::-1])


@app.command()
def stats(
    since: options.Since = None,
    as_json: Json = False,
    security: options.Security = "1%",
    store: options.Store = None,
    model: options.Model = None,
) -> None:
    """Sum up the last 30 days: decisions, who fails most, and the site's own impostor rate."""
    from sayso.verifier import Verifier

    start = options.parse_since(since)
    with Verifier(store, model=model, security=security, create=False) as verifier:
        found = verifier.stats(start)
    (print_json if as_json else print_stats)(found)


@app.command()
def expire(
    unused_for: Annotated[
        str, Argument(metavar="PERIOD", help="Hours, days, weeks or years: 12h, 90d, 8w, 3y.")
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="Only name them.")] = False,
    store: options.Store = None,
) -> None:
    """Erase the callers with no take or accepted call for PERIOD, and log lines as old."""
    from sayso.verifier import Registry

    if not (match := re.fullmatch(r"([0-9]{1,6})([hdwy])", unused_for)):
        raise InvalidInput(f"a period is a number and a unit, as in 90d or 3y, not {unused_for!r}")
    with Registry(store, create=False) as registry:
        names = registry.expire(int(match[1]) * PERIODS[match[2]], dry_run=dry_run)
    print(f"{'Would delete' if dry_run else 'Deleted'} {count(len(names), 'profile')}.")
    for name in names:
        print(name)


@app.command()
def export(
    file: Annotated[Path, Argument(metavar="FILE", help="A new file to write.")],
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME...]", help="These callers; or all.")
    ] = None,
    store: options.Store = None,
) -> None:
    """Back up profiles to a file, encrypted under SAYSO_PASSPHRASE or a passphrase you type."""
    from sayso.verifier import Registry

    with Registry(store, create=False) as registry:
        written = registry.export_profiles(file, _passphrase(twice=True), names or None)
    print(f"Exported {count(written, 'profile')} to {file}.")


@app.command("import")
def import_profiles(
    file: Annotated[Path, Argument(metavar="FILE", help="A file that export wrote.")],
    replace: Annotated[
        bool, Option("--replace", help="Overwrite callers of the same name.")
    ] = False,
    store: options.Store = None,
) -> None:
    """Add all the profiles of an export to the store, or none."""
    from sayso.verifier import Registry

    passphrase = _passphrase(twice=False)
    with Registry(store) as registry:
        added = registry.import_profiles(file, passphrase, replace=replace)
    print(f"Imported {count(added, 'profile')}.")


@master_key.command()
def new() -> None:
    """Print a fresh key for SAYSO_KEY. Nothing is changed."""
    from sayso.store import new_key

    print(new_key())


@master_key.command()
def status(store: options.Store = None) -> None:
    """List the keys, and how many of the store's profiles need each."""
    from sayso.store import Store, rotation

    with Store(store, create=False) as opened:
        use, needed = rotation.key_use(opened), rotation.needed_keys(opened)
        print(f"Keys from {opened.keyring.source}, for {opened.place}:")
    statuses = dict.fromkeys(needed, "needed") | {next(iter(use)): "current"}
    rows = [(key, profiles, statuses.get(key, "not needed")) for key, profiles in use.items()]
    print_table(("KEY", "PROFILES", "STATUS"), rows)


@master_key.command()
def rotate(store: options.Store = None) -> None:
    """Move the store to a new key: a fresh one in the key file, or the first in SAYSO_KEY."""
    from sayso.store import Store, rotation

    with Store(store, create=False) as opened:
        print(f"Every profile is now under the key {rotation.rotate(opened)}.")


@master_key.command()
def retire(
    key_id: Annotated[str, Argument(metavar="KEY", help="Its id, as status prints it.")],
    forget_missing: Annotated[
        bool, Option("--forget-missing", help="Stores that are gone need no key.")
    ] = False,
    store: options.Store = None,
) -> None:
    """Remove an old key from the key file, unless one of your stores still needs it."""
    from sayso.store import Store, rotation

    with Store(store, create=False) as opened:
        rotation.retire(opened, key_id, forget_missing=forget_missing)
    print(f"Retired the key {key_id}.")


def _passphrase(twice: bool) -> str:
    if passphrase := os.environ.get("SAYSO_PASSPHRASE"):
        return passphrase
    if not sys.stdin.isatty():
        raise InvalidInput("set SAYSO_PASSPHRASE, or run this at a terminal to type a passphrase")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice))
