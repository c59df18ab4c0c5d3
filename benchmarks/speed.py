"""Our speed beside the peer's, in one run, as Markdown. Run it on a quiet machine.

python benchmarks/speed.py CALLS PEER.onnx PEER.py [--model NAME] [--parts verify score ...]
"""

import argparse
import io
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean, median

import features
import sherpa_onnx
import soundfile
import soxr
from measure import COLUMNS, SAYSO, cost_of, print_table, rows_of
from threadpoolctl import threadpool_limits

import sayso
from sayso.audio import read_utterance
from sayso.engine.catalog import load_model
from sayso.engine.model import Model, Voiceprint
from sayso.errors import UnusableAudio
from sayso.evaluation.tables import write_table
from sayso.policy.decision import decide
from sayso.words.password import Take
from sayso.words.pronounce import make_password

PARTS = ("verify", "score", "cold", "features")
PEER_RATE = 16000
CALLS_TIMED = 40  # of each kind
SCORED_SETS = ("word-en-other", "phrase-ar-other", "digits-ar-other")
# A name, the set, the kind of password, and whether the calls are its ten-digit enrolment takes.
KINDS = (
    ("One word", "word-en-other", "phrase", False),
    ("Three words", "phrase-ar-other", "phrase", False),
    ("Ten words", "digits-ar-other", "phrase", True),
    ("Four digits", "digits-ar-other", "digits", False),
    ("Ten digits", "digits-ar-other", "digits", True),
)

Call = tuple[Voiceprint, bytes, str]  # with its prompt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", type=Path, help="holds SET/enroll.tsv and SET/trials.tsv")
    parser.add_argument("peer_model", type=Path)
    parser.add_argument("peer_script", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--profiles", type=int, default=1000, help="in the large store")
    args = parser.parse_args()
    args.calls = args.calls.absolute()

    with tempfile.TemporaryDirectory() as temporary, threadpool_limits(1):
        folder = Path(temporary)
        os.environ.update(SAYSO_KEY=sayso.new_key(), SAYSO_MODEL=args.model or "default")
        if "verify" in args.parts:
            header = ["Call", "Length (s)", "sayso (ms)", "Peer (ms)", "Times as fast"]
            title = "One verification, from bytes to decision, against the peer's embedding alone"
            print_table(title, header, verify_rows(args))
        if "score" in args.parts:
            header = ["Set", "Trials", "sayso (s)", "Peer (s)", "Times as fast"]
            title = "`score --jobs 1` on target trials: CPU time with start-up"
            print_table(title, header, score_rows(args, folder))
        if "cold" in args.parts:
            header = ["Command", "Time (s)", "Peak memory (MB)"]
            print_table("A cold start", header, cold_rows(args, folder))
        if "features" in args.parts:
            rows = features.rows(args.calls, folder, args.profiles, args.repeats)
            print_table("Each feature, in milliseconds", features.HEADER, rows)


def verify_rows(args: argparse.Namespace) -> Iterator[list[object]]:
    """The two take turns on each call, so that a change in the machine's pace hits both."""
    model = load_model(args.model)
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(args.peer_model), num_threads=1)
    peer = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def verify(voiceprint: Voiceprint, data: bytes, prompt: str) -> None:
        decide(
            model.score(voiceprint, model.observe(read_utterance(data)), prompt), model.thresholds
        )

    def embed(samples: object) -> None:
        stream = peer.create_stream()
        stream.accept_waveform(PEER_RATE, samples)
        stream.input_finished()
        peer.compute(stream)

    for name, calls, kind, long in KINDS:
        lengths, ours, theirs = [], [], []
        for call in list(calls_of(model, args.calls / calls, kind, long)):
            samples, rate = soundfile.read(io.BytesIO(call[1]), dtype="float32")
            wide = soxr.resample(samples, rate, PEER_RATE)
            lengths.append(len(samples) / rate)
            ours.append(median(cpu_time(verify, *call) for _ in range(args.repeats)))
            theirs.append(median(cpu_time(embed, wide) for _ in range(args.repeats)))
        yield [name, f"{fmean(lengths):.1f}", *versus(1000 * fmean(ours), 1000 * fmean(theirs))]


def calls_of(model: Model, folder: Path, kind: str, long: bool) -> Iterator[Call]:
    """One owner's call for each of the first models. Calls that would be retries are left out."""
    takes, trials = rows_of(folder / "enroll.tsv"), rows_of(folder / "trials.tsv")
    calls = {row[0]: row for row in (takes if long else trials) if long or row[3] == "target"}
    for name, audio, prompt, _ in list(calls.values())[:CALLS_TIMED]:
        try:
            read_utterance(folder / audio)
            heard = [
                Take(model.observe(read_utterance(folder / take)), digits * (kind == "digits"))
                for owner, take, digits, _ in takes
                if owner == name
            ]
        except UnusableAudio:
            continue
        voiceprint = model.enroll(make_password(kind), heard)
        yield voiceprint, (folder / audio).read_bytes(), prompt * (kind == "digits")


def score_rows(args: argparse.Namespace, folder: Path) -> Iterator[list[object]]:
    for name in SCORED_SETS:
        calls, trials, scores = args.calls / name, folder / "targets.tsv", folder / "scores.tsv"
        targets = [
            (model, calls / audio, text, label)
            for model, audio, text, label in rows_of(calls / "trials.tsv")
            if label == "target"
        ]
        write_table(trials, COLUMNS, targets)
        lists = calls / "enroll.tsv", trials
        commands = (
            (*SAYSO, "score", *lists, "-o", scores, "--jobs", 1),
            (sys.executable, args.peer_script, "score", args.peer_model, *lists, scores),
        )
        runs = [[cost_of(*command).cpu for command in commands] for _ in range(args.repeats)]
        yield [name, len(targets), *versus(*map(median, zip(*runs, strict=True)))]


def cold_rows(args: argparse.Namespace, folder: Path) -> Iterator[list[object]]:
    """Each run meets a new profile, since a call that is heard twice is a replay."""
    store, costs = folder / "cold.db", []
    caller = features.caller_of(args.calls / "phrase-ar-same")
    for number in range(args.repeats):
        with sayso.Verifier(store) as verifier:
            verifier.enroll(f"caller {number}", caller.takes)
        command = (*SAYSO, "verify", f"caller {number}", caller.call, "--store", store)
        costs.append(cost_of(*command, statuses=features.DECIDED))
    wall, memory = median(cost.wall for cost in costs), max(cost.memory for cost in costs)
    yield ["`sayso verify`", f"{wall:.2f}", f"{memory:.0f}"]


def cpu_time(work: Callable[..., None], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def versus(ours: float, theirs: float) -> list[str]:
    return [f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"]


if __name__ == "__main__":
    main()
