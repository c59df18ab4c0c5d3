"""Whether `sayso serve` stays up: under every outcome, a restart, and a stalled store.

    python benchmarks/uptime.py CALLS [--parts outcomes restart stall] [--scale 0.1]

CALLS holds the rendered benchmark sets. The server has one worker, on SQLite.
"""

import argparse
import asyncio
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import uvloop
from measure import print_table
from server import CLIENTS, Bench, Row, serving, stocked, until_the_end
from traffic import mulaw

from sayso.audio.spectrum import RATE
from sayso.policy.lockout import Lockout
from sayso.server.settings import MAX_REQUESTS
from sayso.verifier.caller import Caller

SETS = ("word-en-same",)  # one word, so that many requests are cheap
REQUESTS, LIVE_CALLS = 5000, 50
SILENCE = mulaw(np.zeros(4 * RATE, np.int16), "WAV")


def outcomes(bench: Bench, log: Path) -> Iterator[Row]:
    count = round(REQUESTS * bench.scale)
    owners, others = bench.callers.jobs(count), bench.callers.jobs(count)
    shuffled = [(name, call) for (name, _), (_, call) in zip(others, owners[::-1], strict=True)]
    ((name, call),) = bench.callers.jobs(1)
    with bench.callers.verifier.store.edit(name) as transaction:
        caller = Caller(transaction)
        caller.state.lockout = Lockout(100).after_failure(caller.now)
        caller.save()
    one = [(name, call)] * count
    floods = {
        "Owners": (bench, owners, Path.read_bytes),
        "Calls to profiles at random": (bench, shuffled, Path.read_bytes),
        "Silence": (bench, one, lambda _: SILENCE),
        "A locked profile": (bench, one, Path.read_bytes),
        "An unknown name": (bench, [("nobody", call)] * count, Path.read_bytes),
        "Unreadable audio": (bench, one, lambda _: b"RIFF....WAVE" + SILENCE),
        "A wrong key": (replace(bench, key="wrong"), one, Path.read_bytes),
    }
    for title, (client, jobs, body) in floods.items():
        counts, sizes = Counter(), []
        for part in (jobs[: count // 10], jobs[count // 10 :]):
            counts += uvloop.run(client.verify(part, CLIENTS, body)).counts()
            sizes.append(bench.memory())
        reasons = ", ".join(f"{reason} {number:,}" for reason, number in counts.most_common())
        yield title, f"{sizes[0]} after {count // 10:,}, {sizes[1]} after {count:,} ({reasons})"


def restart(bench: Bench, log: Path) -> Iterator[Row]:
    """SIGTERM comes when half of the calls are speaking, and half still hear their prompt."""
    verifier, jobs = bench.callers.verifier, bench.callers.jobs(LIVE_CALLS)
    frames = [until_the_end(verifier, *job) for job in jobs]

    async def outcome(server: Bench, call: dict) -> dict:
        async with server.connect() as application:
            return (await application.request(f"GET /v1/calls/{call['id']}"))[1]

    async def line(number: int, call: dict) -> dict:
        await asyncio.sleep(2 * (number % 2))
        async with bench.connect() as switch:
            await switch.stream(call["token"], frames[number])
        return await outcome(bench, call)

    async def run() -> list[dict]:
        async with bench.connect() as application:
            calls = [await application.create_call(name) for name, _ in jobs]
        asyncio.get_running_loop().call_later(0.8, bench.process.terminate)
        return await asyncio.gather(*(line(*each) for each in enumerate(calls)))

    start = time.perf_counter()
    ended = uvloop.run(run())
    bench.process.wait()
    yield "Until the server had stopped", f"{time.perf_counter() - start:.1f} s"
    judged = [call["result"] for call in ended if call["result"]]
    yield "Judged, and read from it", f"{len(judged)} of {LIVE_CALLS}"
    logged = {event.attempt for event in verifier.history(limit=10 * LIVE_CALLS)}
    yield "In the audit log", f"{sum(result['attempt'] in logged for result in judged)}"
    with serving(1, False, log) as (process, port):
        anew = replace(bench, process=process, port=port)
        same = sum(uvloop.run(outcome(anew, call)) == call for call in ended)
    yield "Read again from the next server", f"{same}"


def stall(bench: Bench, log: Path) -> Iterator[Row]:
    jobs = bench.callers.jobs(4 * MAX_REQUESTS)
    with closing(sqlite3.connect(os.environ["SAYSO_STORE"])) as outsider:
        outsider.execute("BEGIN IMMEDIATE")
        timings = uvloop.run(bench.verify(jobs, MAX_REQUESTS))
    counts = timings.counts()
    yield f"An outside writer, {MAX_REQUESTS} clients", str(dict(counts))
    yield "Slowest answer", f"{max(timings.of(set(counts))):.1f} s"
    yield "Straight after", uvloop.run(bench.verify(jobs[:CLIENTS], 1)).reasons()


PARTS = {part.__name__: part for part in (outcomes, restart, stall)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="of the requests of each outcome")
    options = parser.parse_args()
    with stocked(options.calls, SETS, 0.2) as (callers, key, log):
        for part in options.parts:
            with serving(1, False, log) as (process, port):
                bench = Bench(callers, process, port, key, options.scale)
                print_table(part.capitalize(), ("Measure", "Result"), PARTS[part](bench, log))


if __name__ == "__main__":
    main()
