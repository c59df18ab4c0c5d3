"""The time of each feature, through Python and the command line, for speed.py.

Small: an empty store, 8 kHz mono calls, and the shortest set of trials.
Large: a store of many profiles, 48 kHz 24-bit stereo calls, and the longest set of trials.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
import soxr
from measure import SAYSO, cost_of, rows_of

import sayso
from sayso.evaluation.report import write_report
from sayso.evaluation.scoring import score
from sayso.evaluation.summary import evaluate

HEADER = ("Feature", "Python, small", "Python, large", "Command, small", "Command, large")
DECIDED = (0, 1)  # exit statuses: accepted or rejected
STUDIO_RATE = 48000

Step = tuple[str, Callable[[], object], list[object]]  # a name, in Python, and as a command


@dataclass(frozen=True)
class Caller:
    takes: list[Path]
    digits: str
    call: Path
    prompt: str
    later: Path  # another call


def rows(
    calls: Path, encoder: Path, folder: Path, profiles: int, repeats: int
) -> Iterator[list[str]]:
    callers = [caller_of(calls / n) for n in ("phrase-ar-same", "digits-ar-same", "talk-same")]
    sizes = {
        "small": (callers, 0, calls / "digits-en-other"),
        "large": ([in_studio(each, folder) for each in callers], profiles, calls / "word-en-other"),
    }
    seconds = defaultdict(lambda: defaultdict(list))  # by feature, then by column
    for size, ((phrase, digits, talk), crowd, trials) in sizes.items():
        store = folder / f"{size}.db"
        with sayso.Verifier(store) as verifier:
            for number in range(crowd):
                verifier.enroll(f"caller {number}", callers[0].takes)
            stored = profile_steps(verifier, phrase, digits)
            stored += encoder_steps(verifier, encoder, phrase, talk)
            steps = [(name, work, [*command, "--store", store]) for name, work, command in stored]
            steps += list_steps(trials, folder)
            for _ in range(repeats):
                for name, work, _ in steps:
                    start = time.perf_counter()
                    work()
                    seconds[name][f"Python, {size}"].append(time.perf_counter() - start)
                for name, _, command in steps:
                    cost = cost_of(*SAYSO, *command, statuses=DECIDED)
                    seconds[name][f"Command, {size}"].append(cost.wall)
    for name, columns in seconds.items():
        yield [name, *(f"{1000 * median(columns[column]):,.1f}" for column in HEADER[1:])]


def profile_steps(verifier: sayso.Verifier, name: Caller, pin: Caller) -> list[Step]:
    """The whole life of two profiles, which leaves the store as it was."""
    return [
        ("enroll a phrase", lambda: verifier.enroll("a", name.takes), ["enroll", "a", *name.takes]),
        (
            "enroll digits",
            lambda: verifier.enroll("b", pin.takes, digits=pin.digits),
            ["enroll", "b", *pin.takes, "--digits", pin.digits],
        ),
        ("verify a phrase", lambda: verifier.verify("a", name.call), ["verify", "a", name.call]),
        (
            "verify digits",
            lambda: verifier.verify("b", pin.call, prompt=pin.prompt),
            ["verify", "b", pin.call, "--prompt", pin.prompt],
        ),
        ("challenge", lambda: verifier.challenge("b"), ["challenge", "b"]),
        ("list", verifier.profiles, ["list"]),
        ("show", lambda: verifier.profile("a"), ["show", "a"]),
        ("audit", verifier.history, ["audit"]),
        ("stats", verifier.stats, ["stats"]),
        ("vouch", lambda: verifier.vouch("a", name.later), ["vouch", "a", name.later]),
        ("undo", lambda: verifier.undo("a"), ["undo", "a"]),
        ("unlock", lambda: verifier.unlock("a"), ["unlock", "a"]),
        ("delete", lambda: verifier.delete("a"), ["delete", "a"]),
        ("delete", lambda: verifier.delete("b"), ["delete", "b"]),
    ]


def encoder_steps(
    verifier: sayso.Verifier, encoder: Path, name: Caller, talk: Caller
) -> list[Step]:
    """From adding an encoder to removing it."""
    return [
        ("encoder add", lambda: verifier.add_encoder(encoder), ["encoder", "add", encoder]),
        (
            "enroll a phrase, with the encoder",
            lambda: verifier.enroll("a", name.takes),
            ["enroll", "a", *name.takes],
        ),
        (
            "verify a phrase, with the encoder",
            lambda: verifier.verify("a", name.call),
            ["verify", "a", name.call],
        ),
        (
            "enroll 30 s of free speech",
            lambda: verifier.enroll("b", talk.takes, free=True),
            ["enroll", "b", *talk.takes, "--free"],
        ),
        ("watch add", lambda: verifier.watch("c", talk.takes), ["watch", "add", "c", *talk.takes]),
        ("verify 10 s of it", lambda: verifier.verify("b", talk.call), ["verify", "b", talk.call]),
        ("watch remove", lambda: verifier.unwatch("c"), ["watch", "remove", "c"]),
        ("delete", lambda: verifier.delete("a"), ["delete", "a"]),
        ("delete", lambda: verifier.delete("b"), ["delete", "b"]),
        ("encoder remove", verifier.remove_encoder, ["encoder", "remove"]),
    ]


def list_steps(calls: Path, folder: Path) -> list[Step]:
    lists = calls / "enroll.tsv", calls / "trials.tsv"
    scores, page = folder / "scores.tsv", folder / "report.html"
    return [
        ("score", lambda: score(*lists, scores), ["score", *lists, "-o", scores]),
        ("evaluate", lambda: evaluate(scores), ["evaluate", scores]),
        ("report", lambda: write_report(scores, page), ["evaluate", scores, "--report", page]),
    ]


def caller_of(calls: Path) -> Caller:
    """The takes and two calls of a set's first owner."""
    targets = [row for row in rows_of(calls / "trials.tsv") if row[3] == "target"]
    name, call, prompt, _ = targets[0]
    later = [row[1] for row in targets if row[0] == name][-1]
    takes = [row for row in rows_of(calls / "enroll.tsv") if row[0] == name]
    paths = [calls / row[1] for row in takes]
    return Caller(paths, takes[0][2], calls / call, prompt, calls / later)


def in_studio(caller: Caller, folder: Path) -> Caller:
    def convert(path: Path) -> Path:
        wide = soxr.resample(*soundfile.read(path), STUDIO_RATE)
        soundfile.write(folder / path.name, np.column_stack([wide, wide]), STUDIO_RATE, "PCM_24")
        return folder / path.name

    takes = list(map(convert, caller.takes))
    return replace(caller, takes=takes, call=convert(caller.call), later=convert(caller.later))
