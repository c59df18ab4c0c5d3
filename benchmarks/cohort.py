"""What a cohort gains as a store grows, and what a flood of accounts can take away, as Markdown.

python benchmarks/cohort.py CALLS [--encoder ENCODER.onnx] [--model NAME]
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean

import numpy as np
from accuracy import speaker_eer
from measure import print_table
from open_set import CallSet, CohortRule, Members, everyone, nobody

from sayso.engine.catalog import load_model
from sayso.engine.encoder import with_encoder
from sayso.engine.encoder_files import read_encoder
from sayso.engine.model import Model

SETS = ("phrase-ar-other", "phrase-zh-other")  # each lends the other its strangers
STRANGERS = "sessions-other"  # and so does this
FLOOD = 60  # accounts
EVERY = 2  # of the impostors' trials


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
    sets = [CallSet(args.calls / name, widest) for name in SETS]
    strangers = CallSet(args.calls / STRANGERS, widest).voiceprints
    for title, model in models.items():
        header = ["The store", "EER", "Impostors accepted", "Owners not accepted"]
        print_table(f"{title}, percent", header, rows(model, sets, strangers))


def rows(model: Model, sets: list[CallSet], strangers: Members) -> Iterator[list[str]]:
    floods = [list((strangers | other.voiceprints).values())[:FLOOD] for other in sets[::-1]]
    stores = {
        "One caller": lambda flood: nobody,
        "Five": lambda flood: first(5),
        "Ten": lambda flood: first(10),
        "All, 22 to 25": lambda flood: everyone,
        f"One caller, and {FLOOD} accounts in other languages": lambda flood: first(0, flood),
        "Ten, and those accounts": lambda flood: first(10, flood),
        "All, and those accounts": lambda flood: first(None, flood),
        f"Ten, and {FLOOD} accounts of one voice": lambda flood: first(10, flood[:1] * FLOOD),
    }
    for store, rule in stores.items():
        pairs = zip(sets, floods, strict=True)
        found = [calls.score(model, rule(flood), every=EVERY) for calls, flood in pairs]
        rates = [
            (
                speaker_eer(each),
                np.mean(each.accepted[each.labels == "impostor"]),
                np.mean(~each.accepted[each.labels == "target"]),
            )
            for each in found
        ]
        yield [store, *(f"{100 * fmean(column):.2f}" for column in zip(*rates, strict=True))]


def first(count: int | None, flood: list[bytes] | tuple[()] = ()) -> CohortRule:
    """A store of `count` callers with the owner, who is seldom among the first; then `flood`."""

    def rule(enrolled: Members) -> Members:
        honest = islice(enrolled.items(), None if count is None else max(count - 1, 0))
        return dict(honest) | {f"account {n}": each for n, each in enumerate(flood)}

    return rule


if __name__ == "__main__":
    main()
