"""A progress bar that costs nothing unless someone is watching."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
    """`items`, with a bar on standard error if that is a terminal."""
    if not (total and sys.stderr.isatty()):
        return items
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    # Without auto_refresh there is no drawing thread, which a worker would be forked beside.
    return progress.track(
        items,
        escape(description),
        total,
        auto_refresh=False,
        console=Console(stderr=True),
        transient=True,
    )
