"""`sayso serve` under load on loopback, as Markdown. Run it on a quiet machine.

    python benchmarks/server.py CALLS [--parts throughput live memory overload] [--scale 0.1]
    python benchmarks/server.py CALLS --parts throughput live --scale 0.2 --seconds 8 --encoder FILE

CALLS holds the rendered benchmark sets. Each profile is copied as often as needed, and each copy
hears five of its owner's calls once, so that no call is a replay. That takes about 3 GB in the
temporary folder. A server that fails to score nearly every call stops the benchmark.
"""

import argparse
import asyncio
import math
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np
import psutil
import uvloop
from measure import SAYSO, memory_of, print_table, rows_of
from traffic import FRAME_SAMPLES, LOOPBACK, Connection, media_frames, mulaw

import sayso
from sayso.audio import read_audio
from sayso.audio.spectrum import RATE
from sayso.policy.lockout import MAX_FAILURES
from sayso.store import Kind
from sayso.store.api_keys import Role, create_key

SETS = ("phrase-ar-other", "phrase-zh-other")  # three words: 1 to 3 seconds a call
SCORED = {"match", "wrong_speaker", "wrong_text"}
CLIENTS, OVERLOAD_CLIENTS, LIVE_CALLS = 16, 400, 200
LONGEST_WAIT = 8 * RATE  # samples of line noise that the memory test puts before a call

Row = tuple[str, str]
Job = tuple[str, Path]  # a profile, and a call that it has not heard


class Callers:
    """An endless supply of owners' calls to fresh copies of their profiles."""

    def __init__(self, verifier: sayso.Verifier, folders: Sequence[Path], count: int) -> None:
        self.verifier, self._owners, self._copies = verifier, [], 0
        for folder in folders:
            takes, own_calls = defaultdict(list), defaultdict(list)
            for model, audio, *_ in rows_of(folder / "enroll.tsv"):
                takes[model].append(folder / audio)
            for model, audio, _, label in rows_of(folder / "trials.tsv"):
                own_calls[model] += [folder / audio] * (label == "target")
            for model in list(takes)[:count]:
                with suppress(sayso.SaysoError):  # an enrolment that is refused
                    verifier.enroll(model, takes[model])
                    with verifier.store.edit(model) as transaction:
                        self._owners.append((transaction.bundle(Kind), own_calls[model]))

    def jobs(self, count: int) -> list[Job]:
        jobs, copies = [], []
        while len(jobs) < count:
            self._copies += 1
            bundle, calls = self._owners[self._copies % len(self._owners)]
            copies.append(replace(bundle, name=f"copy{self._copies}"))
            jobs += [(copies[-1].name, call) for call in calls[:MAX_FAILURES]]  # never locked
        self.verifier.store.restore(copies, replace=False)
        random.Random(0).shuffle(jobs)
        return jobs[:count]


@dataclass(frozen=True)
class Bench:
    callers: Callers
    process: psutil.Process
    port: int
    key: str
    scale: float
    seconds: float = math.inf

    def connect(self) -> Connection:
        return Connection(self.port, self.key)

    def jobs(self, count: int) -> list[Job]:
        return self.callers.jobs(max(round(count * self.scale), CLIENTS))

    def queue(self, jobs: list[Job]) -> Iterator[Job]:
        """The jobs, until the time for a part is up."""
        end = time.perf_counter() + self.seconds
        return takewhile(lambda _: time.perf_counter() < end, jobs)

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def memory(self) -> str:
        return f"{sum(map(memory_of, self.family())) / 1e6:.0f} MB"

    def cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.family())

    async def verify(self, jobs: list[Job], clients: int, body=Path.read_bytes) -> "Timings":
        """Each client sends one request after another, and backs off for a second if refused."""
        timings, waiting = Timings(), self.queue(jobs)

        async def client() -> None:
            async with self.connect() as connection:
                for name, call in waiting:
                    target, unique = (
                        f"POST /v1/profiles/{name}/verify",
                        f"Idempotency-Key: {call.stem}",
                    )
                    audio, start = body(call), time.perf_counter()
                    status, reply = await connection.request(target, audio, unique + "\r\n")
                    timings.add(reply["reason"], time.perf_counter() - start)
                    if status == 503:
                        await asyncio.sleep(1)

        await asyncio.gather(*(client() for _ in range(clients)))
        return timings


class Timings:
    """Seconds, by the reason in the answer."""

    def __init__(self) -> None:
        self._seconds, self._start = defaultdict(list), time.perf_counter()
        self.elapsed = 0.0

    def add(self, reason: str, seconds: float) -> None:
        self._seconds[reason].append(seconds)
        self.elapsed = time.perf_counter() - self._start

    def of(self, reasons: set[str]) -> list[float]:
        return [each for reason in reasons for each in self._seconds.get(reason, [])]

    def rate(self) -> str:
        return f"{len(self.of(SCORED)) / self.elapsed:.0f} a second"

    def spread(self, reasons: set[str] = SCORED) -> str:
        if not (seconds := self.of(reasons)):
            return "none"
        median, p95 = 1000 * np.percentile(seconds, [50, 95])
        return f"{len(seconds):,}: median {median:.0f} ms, 95th percentile {p95:.0f} ms"

    def counts(self) -> Counter[str]:
        return Counter({reason: len(each) for reason, each in self._seconds.items()})

    def reasons(self) -> str:
        counts = self.counts()
        if len(self.of(SCORED | {"overloaded"})) < 0.9 * counts.total():
            sys.exit(f"too few calls were scored: {counts}")
        return ", ".join(f"{reason} {count:,}" for reason, count in counts.most_common())


def throughput(bench: Bench) -> Iterator[Row]:
    jobs, cpu = bench.jobs(4000), bench.cpu()
    timings = uvloop.run(bench.verify(jobs, CLIENTS))
    yield f"Verifications, {CLIENTS} clients", timings.rate()
    yield "Answers", timings.spread()
    yield (
        "Server CPU a verification",
        f"{1000 * (bench.cpu() - cpu) / timings.counts().total():.1f} ms",
    )
    yield "Reasons", timings.reasons()


def live(bench: Bench) -> Iterator[Row]:
    lines, jobs = round(LIVE_CALLS * bench.scale), bench.jobs(8 * LIVE_CALLS)
    owners = {call: name for name, call in jobs}  # Any copy of a profile ends a call alike.
    frames = {
        call: until_the_end(bench.callers.verifier, name, call) for call, name in owners.items()
    }
    timings, waiting = Timings(), bench.queue(jobs)

    async def line(number: int) -> None:
        await asyncio.sleep(4 * number / lines)  # Callers do not all start in the same instant.
        for name, call in waiting:
            async with bench.connect() as application, bench.connect() as switch:
                created = await application.create_call(name)
                seconds = await switch.stream(created["token"], frames[call])
            async with bench.connect() as application:
                _, ended = await application.request(f"GET /v1/calls/{created['id']}")
            timings.add((ended["result"] or ended["problem"])["reason"], seconds)

    async def run() -> None:
        await asyncio.gather(*map(line, range(lines)))

    cpu, own = bench.cpu(), time.process_time()
    uvloop.run(run())
    cores = np.array([bench.cpu() - cpu, time.process_time() - own]) / timings.elapsed
    yield f"End of speech found to result, {lines} lines", timings.spread()
    yield "Cores in use", f"server {cores[0]:.2f}, clients {cores[1]:.2f}"
    yield "Reasons", timings.reasons()


def memory(bench: Bench) -> Iterator[Row]:
    lengths = random.Random(0)

    def after_a_wait(call: Path) -> bytes:
        samples = _samples(call)
        return mulaw(np.r_[_noise(samples, lengths.randrange(LONGEST_WAIT)), samples], "WAV")

    sent = 0
    for count in (1000, 4000, 5000, 5000, 5000):
        jobs = bench.jobs(count)
        reasons = uvloop.run(bench.verify(jobs, CLIENTS, after_a_wait)).reasons()
        sent += len(jobs)
        yield f"After {sent:,} requests", bench.memory()
    yield "Reasons, in the last stretch", reasons


def overload(bench: Bench) -> Iterator[Row]:
    timings = uvloop.run(bench.verify(bench.jobs(4000), OVERLOAD_CLIENTS))
    yield f"Verifications, {OVERLOAD_CLIENTS} clients", timings.rate()
    yield "Answers", timings.spread()
    yield "Refusals with 503", timings.spread({"overloaded"})
    yield "Reasons", timings.reasons()
    timings = uvloop.run(bench.verify(bench.jobs(500), CLIENTS))
    yield f"Straight after, {CLIENTS} clients", f"{timings.rate()}; {timings.reasons()}"


PARTS = {part.__name__: part for part in (throughput, live, memory, overload)}


@cache
def _samples(call: Path) -> np.ndarray:
    return read_audio(call).samples


def _noise(samples: np.ndarray, length: int) -> np.ndarray:
    """White noise as loud as the call's line is before the caller speaks."""
    return (_unit_noise()[:length] * samples[: RATE // 10].std()).astype(np.int16)


@cache
def _unit_noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(12 * RATE, np.float32)


def until_the_end(verifier: sayso.Verifier, name: str, call: Path) -> list[bytes]:
    """A call's frames, up to the one in which the server will find the end of speech."""
    samples = _samples(call)
    payload = mulaw(np.r_[_noise(samples, RATE // 2), samples, _noise(samples, 12 * RATE)], "RAW")
    heard, stream = read_audio(payload, encoding="ulaw").samples, sayso.Stream(verifier, name, RATE)
    ends = range(FRAME_SAMPLES, len(heard), FRAME_SAMPLES)
    end = next(end for end in ends if stream.feed(heard[end - FRAME_SAMPLES : end]))
    return media_frames(payload[:end])


@contextmanager
def serving(workers: int, learn: bool, log: Path) -> Iterator[tuple[psutil.Process, int]]:
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    command = [*SAYSO, "serve", f"--port={port}", f"--workers={workers}", *["--learn"] * learn]
    with (
        log.open("w") as file,
        psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=file) as server,
    ):
        try:
            while log.read_text().count("worker ready") < workers:
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.2)
            time.sleep(0.5)  # A lone worker opens its port just after it says so.
            yield server, port
        finally:
            with suppress(psutil.NoSuchProcess):
                server.terminate()


@contextmanager
def stocked(
    calls: Path,
    sets: Sequence[str],
    scale: float,
    store: str | None = None,
    encoder: Path | None = None,
) -> Iterator[tuple[Callers, str, Path]]:
    """Callers in a new store that servers will use, a key for it, and a place for their log."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SAYSO_STORE"] = store or f"{folder}/voices.db"
        os.environ["SAYSO_KEY"] = sayso.new_key()
        with sayso.Verifier() as verifier:
            if encoder:
                verifier.add_encoder(encoder)
            callers = Callers(verifier, [calls / name for name in sets], round(100 * scale) + 1)
            yield callers, create_key(verifier.store, "benchmark", Role.VERIFY), Path(folder, "log")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--scale", type=float, default=1, help="of the requests and live calls")
    parser.add_argument("--seconds", type=float, default=math.inf, help="for a part to start calls")
    parser.add_argument("--learn", action="store_true", help="serve with learning on")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--store", help="the URL of an empty PostgreSQL database; else SQLite")
    either.add_argument("--encoder", type=Path, help="then measure again with this ONNX file")
    options = parser.parse_args()
    for encoder in dict.fromkeys([None, options.encoder]):
        with (
            stocked(options.calls, SETS, options.scale, options.store, encoder) as (
                callers,
                key,
                log,
            ),
            serving(options.workers, options.learn, log) as (process, port),
        ):
            bench = Bench(callers, process, port, key, options.scale, options.seconds)
            uvloop.run(bench.verify(bench.jobs(200), CLIENTS))  # to warm the workers
            for part in options.parts:
                title = part.capitalize() + (", with the encoder" if encoder else "")
                print_table(title, ("Measure", "Result"), PARTS[part](bench))


if __name__ == "__main__":
    main()
