"""What a long watchlist adds to a call, and the cost of long lists and long recordings.

python benchmarks/conversation_scale.py CALLS ENCODER.onnx [--voices N] [--callers N] [--jobs N]
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import msgspec
import numpy as np
import soundfile
from measure import SAYSO, cost_of, print_table, rows_of

from sayso import Registry, Verifier, new_key
from sayso.audio import read_audio
from sayso.engine.conversation import free_model, read_free_call
from sayso.evaluation.tables import write_table
from sayso.scorers.embedding import unit
from sayso.store import site
from sayso.verifier import watchlist
from sayso.verifier.screening import Screen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", type=Path)
    parser.add_argument("encoder", type=Path)
    parser.add_argument("--voices", type=int, default=10_000)
    parser.add_argument("--callers", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    calls, os.environ["SAYSO_KEY"] = args.calls.absolute(), new_key()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)

        def store(name: str) -> Path:
            with Verifier(folder / f"{name}.db") as verifier:
                verifier.add_encoder(args.encoder)
            return folder / f"{name}.db"

        if args.voices:
            header = ("Voices", "First call (s)", "Later calls (ms)", "Of them, CPU (ms)")
            print_table("The watchlist", header, [watch(store("watch"), calls, args.voices)])
        if args.callers:
            header = ("What", "Audio (s)", "Time (s)", "CPU (s)", "Memory (MB)", "Enrolled")
            rows = (
                enrol_list(store(f"list-{count}"), calls, count, args.jobs)
                for count in (args.callers // 10, args.callers)
            )
            print_table("Enrolling pass-phrases from a list", header, rows)
            rows = (enrol_long(store(f"long-{n}"), calls, n) for n in (1, 60))
            print_table("Enrolling free speech from one stereo call", header, rows)


def takes_of(folder: Path) -> dict[str, list[Path]]:
    takes = defaultdict(list)
    for name, file, *_ in rows_of(folder / "enroll.tsv"):
        takes[name].append(folder / file)
    return takes


def watch(store: Path, calls: Path, size: int) -> list[object]:
    """The median of all that `verify` does for the list, on calls whose embeddings it has anyway.

    The list is one real voice, and copies of it with random sketches.
    """
    with Verifier(store) as verifier:
        for name, files in takes_of(calls / "phrase-ar-same").items():
            if name.endswith("-0"):
                verifier.enroll(name, files)
        takes = list(takes_of(calls / "talk-same").values())
        verifier.watch("real", takes[0])
        data = site.read_setting(verifier.store, watchlist.ENTRY + "real")
        real = msgspec.msgpack.decode(data, type=watchlist.Entry)
        sketches = unit(np.random.default_rng(0).normal(size=(size - 1, len(real.sketch) // 4)))
        entries = {
            f"{watchlist.ENTRY}{n}": msgspec.msgpack.encode(replace(real, sketch=each.tobytes()))
            for n, each in enumerate(sketches.astype(np.float32))
        }
        site.write_settings(verifier.store, entries | {watchlist.WATCHLIST: b""})

        model, cohort = verifier.site.current()
        heard = [read_free_call(free_model(model), files[2]) for files in takes[1:9]]
        for call in heard:
            call.observe()
        screen, times = Screen(verifier.store), []
        for call in islice(cycle(heard), 400):
            start = time.perf_counter(), time.process_time()
            screen.lookout(model)(call, cohort)
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        later = (f"{1000 * median(each):.2f}" for each in zip(*times[1:], strict=True))
        return [len(screen.watchlist), f"{times[0][0]:.2f}", *later]


def enrol_list(store: Path, calls: Path, count: int, jobs: int) -> list[object]:
    """The benchmark's models, over and over under new names."""
    known = [files for n in ("ar", "zh") for files in takes_of(calls / f"phrase-{n}-same").values()]
    chosen = islice(cycle(known), count)
    rows = [(f"caller {n}", file) for n, files in enumerate(chosen) for file in files]
    write_table(listed := store.with_suffix(".tsv"), ("model", "audio"), rows)
    seconds = sum(soundfile.info(file).duration for _, file in rows)
    return enrol(store, f"{count} callers", seconds, "--list", listed, "--jobs", jobs)


def enrol_long(store: Path, calls: Path, minutes: int) -> list[object]:
    """A caller and an agent, by turns."""
    caller, agent = (
        map(read_audio, cycle(f)) for f in list(takes_of(calls / "talk-same").values())[:2]
    )
    with soundfile.SoundFile(path := store.with_suffix(".wav"), "w", 8000, 2) as file:
        while file.frames < 8000 * (60 * minutes - 10):
            for turn, sides in (next(caller), (1, 0)), (next(agent), (0, 1)):
                file.write(np.outer(turn.samples, sides).astype(np.int16))
        seconds = file.frames / 8000
    return enrol(store, f"{minutes} min", seconds, "ana", path, "--free", "--channel", "left")


def enrol(store: Path, title: str, seconds: float, *arguments: object) -> list[object]:
    cost = cost_of(*SAYSO, "enroll", "--store", store, *arguments, statuses=(0, 1))
    with Registry(store) as registry:
        enrolled = sum(profile.ready for profile in registry.profiles())
    return [title, *(f"{n:.0f}" for n in (seconds, cost.wall, cost.cpu, cost.memory)), enrolled]


if __name__ == "__main__":
    main()
