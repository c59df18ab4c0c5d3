"""`sayso enroll --list`."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from sayso.cli import options
from sayso.cli.display import flags, print_json, print_table
from sayso.cli.status import ExitStatus
from sayso.evaluation.lists import ListedCaller, read_callers
from sayso.progress import track
from sayso.verifier import Enrolled, Enrollee, Verifier

COLUMNS = ("name", "outcome", "reason", "detail")


def enroll_list(
    verifier: Verifier, path: Path, replace: bool, jobs: int | None, as_json: bool, **shared: Any
) -> ExitStatus:
    """`shared` is the fields of `Enrollee` for every caller whose rows do not say otherwise."""
    callers, faults = read_callers(path, shared["free"])
    refused = (Enrolled(name, "refused", error=error) for name, error in faults.items())
    done = verifier.enroll_many(_enrollees(callers, shared), replace=replace, jobs=jobs)
    counts, rows = Counter[str](), list[tuple[str, str, str, str]]()
    try:
        for each in chain(refused, track(done, len(callers), "Enrolling")):
            counts[each.outcome] += 1
            rows += ((each.name, *remark) for remark in _remarks(each))
    finally:
        if counts:  # A run that is cut short still says how far it came.
            _report(path, counts, rows, as_json)
    return ExitStatus.REJECTED if counts["refused"] else ExitStatus.DONE


def _report(path: Path, counts: Counter[str], rows: Sequence[Sequence[str]], as_json: bool) -> None:
    totals = {outcome: counts[outcome] for outcome in ("enrolled", "skipped", "refused")}
    if as_json:
        print_json(totals | {"remarks": [dict(zip(COLUMNS, row, strict=True)) for row in rows]})
        return
    print_table(list(map(str.upper, COLUMNS)), rows)
    summary = "{enrolled} enrolled, {skipped} enrolled already, {refused} refused"
    print(f"{path}: {summary.format(**totals)}", file=sys.stderr)


def _enrollees(callers: list[ListedCaller], shared: dict[str, Any]) -> Iterator[Enrollee]:
    for caller in callers:
        yield Enrollee(**shared | {field: value for field, value in vars(caller).items() if value})


def _remarks(done: Enrolled) -> Iterator[tuple[str, str, str]]:
    if done.error:
        yield done.outcome, done.error.reason, options.describe(done.error)
    if done.profile:
        yield from ((done.outcome, *flag) for flag in flags(done.profile).items())
