"""The time of a verification with its store, among 100 profiles and among 100,000.

    python -m benchmarks.profiles [--profiles 100000] [--postgres] [--search] [--cold]

Every profile is a full copy of one enrolment under its own key, so the large store needs about
20 GB in the temporary folder. The two stores take turns, so that both meet the same machine.
`--search` times finding profiles instead, in one store of profiles that have no audio.
`--cold` times the command `sayso verify` there; only the members of the cohort have audio.
"""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from statistics import median
from timeit import repeat

import sayso
from benchmarks.measure import SAYSO, cost_of
from sayso import examples
from sayso.backend.cohort import choose
from sayso.store import Kind
from tests.postgres import Postgres
from tests.voices import ALL, KEY, NONE, TAKES, model_with

FEW = 100
BATCH = 500
OUTCOMES = {  # the thresholds that force each, and a call that no profile has heard
    "rejected": ({"speaker": NONE}, examples.phrase("ana", 4)),
    "accepted": ({"learn": NONE}, examples.phrase("ana", 5)),
    "accepted and learnt": ({"learn": ALL}, examples.phrase("ana", 6)),
}


def fill(location: str, count: int, kinds=Kind, members=()) -> None:
    with sayso.Verifier(location, model=model_with(), key=KEY) as verifier:
        verifier.enroll("0", TAKES)
        with verifier.store.edit("0") as transaction:
            original, whole = transaction.bundle(kinds), transaction.bundle(Kind)
        for start in range(1, count, BATCH):
            numbers = range(start, min(start + BATCH, count))
            copies = (
                replace(whole if n + 1 in members else original, name=str(n)) for n in numbers
            )
            verifier.store.restore(copies, replace=False)


def time_calls(stores: dict[int, str], thresholds: dict, call: bytes) -> dict[int, list[float]]:
    """For each store, the median wall and CPU milliseconds over profiles from all parts of it."""
    model, times = model_with(**thresholds), {count: [] for count in stores}
    with ExitStack() as stack:
        verifiers = {
            count: stack.enter_context(sayso.Verifier(location, model=model, key=KEY, learn=True))
            for count, location in stores.items()
        }
        for step in range(FEW):
            for count in sorted(stores, reverse=step % 2 == 1):  # the second finds warmer caches
                wall, cpu = time.perf_counter(), time.process_time()
                verifiers[count].verify(str(step * count // FEW), call)
                times[count].append((time.perf_counter() - wall, time.process_time() - cpu))
    return {n: [1000 * median(each) for each in zip(*times[n], strict=True)] for n in stores}


def time_searches(location: str, count: int) -> None:
    fill(location, count, kinds=())
    start = time.perf_counter()
    with sayso.Registry(location, key=KEY) as registry:
        print(f"| Among {count:,} profiles | Time |\n|---|---|")
        print(f"| Listing them all, as after an upgrade | {time.perf_counter() - start:.1f} s |")
        searches = {
            "A search that fills a page": lambda: registry.profiles(search="7", limit=100),
            "A search that finds nobody": lambda: registry.profiles(search="zoe", limit=100),
            "A filter that finds nobody": lambda: registry.profiles(only="locked", limit=100),
            "Stats": registry.stats,
        }
        for title, search in searches.items():
            print(f"| {title} | {1000 * median(repeat(search, number=1, repeat=9)):.0f} ms |")


def time_cold(location: str, count: int) -> None:
    fill(location, count, kinds=(), members=set(choose(range(1, count + 1))))
    os.environ["SAYSO_KEY"], call = KEY, examples.phrase("ana", 4)
    commands = ((*SAYSO, "verify", name, call, "--store", location) for name in range(6))
    _, *costs = (cost_of(*command, statuses=(0, 1)) for command in commands)
    wall, memory = median(cost.wall for cost in costs), max(cost.memory for cost in costs)
    print(f"A cold `sayso verify` among {count:,} profiles: {wall:.2f} s, {memory:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profiles", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    parser.add_argument("--search", action="store_true", help="in place of verifications")
    parser.add_argument("--cold", action="store_true", help="likewise")
    options = parser.parse_args()
    many = options.profiles
    if many <= FEW:
        parser.error(f"--profiles must be over {FEW}")
    with Postgres() if options.postgres else tempfile.TemporaryDirectory() as home:
        stores = {
            count: home.new_database() if options.postgres else f"{home}/{count}.db"
            for count in (FEW, many)
        }
        if options.cold:
            time_cold(stores[many], many)
            return
        if options.search:
            time_searches(stores[many], many)
            return
        for count, location in stores.items():
            fill(location, count)
        print(f"| Call | {FEW} profiles: ms (CPU) | {many:,} profiles: ms (CPU) | Ratio |")
        print("|---|---|---|---|")
        for outcome, (thresholds, call) in OUTCOMES.items():
            small, large = time_calls(stores, thresholds, call.read_bytes()).values()
            cells = " | ".join(f"{wall:.2f} ({cpu:.2f})" for wall, cpu in (small, large))
            print(f"| {outcome} | {cells} | {large[0] / small[0]:.2f} |")


if __name__ == "__main__":
    main()
