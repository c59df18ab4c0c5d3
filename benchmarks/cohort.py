"""What a cohort gains as a store grows, and what a flood of accounts can take away, as Markdown.

python benchmarks/cohort.py CALLS [--encoder ENCODER.onnx] [--model NAME]
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice, product
from pathlib import Path
from statistics import fmean

import numpy as np
from accuracy import speaker_eer
from measure import print_table
from open_set import CallSet, CohortRule, Members, everyone, nobody, speaker_of

from sayso.engine.catalog import load_model
from sayso.engine.encoder import with_encoder
from sayso.engine.encoder_files import read_encoder
from sayso.engine.model import Model

PHRASES = ("phrase-ar", "phrase-zh")
STRANGERS = "sessions-other"
FLOOD = 60  # accounts
EVERY = 2  # of the impostors' trials

Case = tuple[str, list[tuple[CallSet, CohortRule]]]  # a row's name, and the runs that it averages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", type=Path)
    parser.add_argument("--encoder", type=Path)
    parser.add_argument("--model")
    args = parser.parse_args()

    models = {"Built-in": load_model(args.model)}
    if args.encoder:
        models["With the encoder"] = with_encoder(models["Built-in"], read_encoder(args.encoder))
    widest = list(models.values())[-1]
    read = cache(lambda name: CallSet(args.calls / name, widest))
    for title, cases in ("The store", growing_stores), ("The set and the store", mixed_stores):
        header = [title]
        for system in models:
            header += [f"{system}: EER", "Impostors accepted", "Owners not accepted"]
        rows = (
            [name, *(cell for model in models.values() for cell in cells(model, runs))]
            for name, runs in cases(read)
        )
        print_table(f"{title}, percent", header, rows)


def growing_stores(read: Callable[[str], CallSet]) -> Iterator[Case]:
    """Means over both languages, each of which lends the other its strangers."""
    sets, strangers = [read(f"{name}-other") for name in PHRASES], read(STRANGERS).voiceprints
    floods = [list((strangers | other.voiceprints).values())[:FLOOD] for other in sets[::-1]]
    stores = {
        "One caller": lambda flood: nobody,
        "Five": lambda flood: first(5),
        "Ten": lambda flood: first(10),
        "All, 22 to 25": lambda flood: everyone,
        f"One caller, and {FLOOD} accounts in other languages": lambda flood: first(0, flood),
        "Ten, and those accounts": lambda flood: first(10, flood),
        "All, and those accounts": lambda flood: first(None, flood),
        f"Ten, and {FLOOD} accounts of one voice saying their phrase": lambda flood: echoed,
    }
    for store, rule in stores.items():
        yield store, [(calls, rule(flood)) for calls, flood in zip(sets, floods, strict=True)]


def mixed_stores(read: Callable[[str], CallSet]) -> Iterator[Case]:
    """Where the other callers lack the owner's phrase, or the line that the impostors share."""
    for name, line in product(PHRASES, ("same", "other", "shared")):
        calls = read(f"{name}-{line}")
        yield f"{name}-{line}: other phrases", [(calls, taken_from(calls, other_phrase=True))]
    for name, other_phrase in product(PHRASES, (False, True)):
        store = "other lines and phrases" if other_phrase else "other lines"
        rule = taken_from(read(f"{name}-other"), other_phrase)
        yield f"{name}-shared: {store}", [(read(f"{name}-shared"), rule)]


def cells(model: Model, runs: list[tuple[CallSet, CohortRule]]) -> list[str]:
    rates = [
        (
            speaker_eer(each),
            np.mean(each.accepted[each.labels == "impostor"]),
            np.mean(~each.accepted[each.labels == "target"]),
        )
        for each in (calls.score(model, rule, every=EVERY) for calls, rule in runs)
    ]
    return [f"{100 * fmean(column):.2f}" for column in zip(*rates, strict=True)]


def taken_from(calls: CallSet, other_phrase: bool) -> CohortRule:
    """The same people, as they enrolled in `calls`, with the owner's phrase or with another."""

    def rule(enrolled: Members) -> Members:
        members = {}
        for number, name in enumerate(enrolled):
            own = [each for each in calls.voiceprints if speaker_of(each) == speaker_of(name)]
            if chosen := [each for each in own if (each != name) == other_phrase]:
                members[name] = calls.voiceprints[chosen[number % len(chosen)]]
        return members

    return rule


def echoed(enrolled: Members) -> Members:
    return first(10, list(enrolled.values())[-1:] * FLOOD)(enrolled)


def first(count: int | None, flood: list[bytes] | tuple[()] = ()) -> CohortRule:
    """A store of `count` callers with the owner, who is seldom among the first; then `flood`."""

    def rule(enrolled: Members) -> Members:
        honest = islice(enrolled.items(), None if count is None else max(count - 1, 0))
        return dict(honest) | {f"account {n}": each for n, each in enumerate(flood)}

    return rule


if __name__ == "__main__":
    main()
