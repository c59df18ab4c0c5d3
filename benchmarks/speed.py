"""Our speed beside the peer's, in one run, as Markdown. Run it on a quiet machine.

python benchmarks/speed.py CALLS PEER.onnx [--model NAME] [--parts verify score ...]
"""

import argparse
import io
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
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
from sayso.backend.cohort import Cohort
from sayso.engine.call import Call
from sayso.engine.catalog import load_model
from sayso.engine.encoder import with_encoder
from sayso.engine.encoder_files import read_encoder
from sayso.engine.judging import Task
from sayso.engine.model import Model, Voiceprint
from sayso.engine.spotting import judge_spot, spot
from sayso.errors import UnusableAudio
from sayso.evaluation.tables import write_table
from sayso.words.password import Take
from sayso.words.pronounce import make_password

PARTS = ("verify", "score", "cold", "features")
PEER = Path(__file__).with_name("peer.py")
PEER_RATE = 16000
CALLS_TIMED = 20  # of each kind
SCORED_SETS = ("word-en-other", "phrase-ar-other", "digits-ar-other")
# A name, the set, the kind of password, and whether the calls are its ten-digit enrolment takes.
KINDS = (
    ("One word", "word-en-other", "phrase", False),
    ("Three words", "phrase-ar-other", "phrase", False),
    ("Ten words", "digits-ar-other", "phrase", True),
    ("Four digits", "digits-ar-other", "digits", False),
    ("Ten digits", "digits-ar-other", "digits", True),
)

Trial = tuple[Voiceprint, bytes, str]  # with its prompt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", type=Path, help="holds SET/enroll.tsv and SET/trials.tsv")
    parser.add_argument("peer_model", type=Path)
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
            header = ["Call", "Length (s)", "Peer (ms)", "Built-in", "Times as fast"]
            header += ["With the encoder", "Times as fast"]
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
            rows = features.rows(args.calls, args.peer_model, folder, args.profiles, args.repeats)
            print_table("Each feature, in milliseconds", features.HEADER, rows)


def verify_rows(args: argparse.Namespace) -> Iterator[list[object]]:
    """All take turns on each call, so that a change in the machine's pace hits them alike."""
    built_in = load_model(args.model)
    models = built_in, with_encoder(built_in, read_encoder(args.peer_model))
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(args.peer_model), num_threads=1)
    peer = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def verify(
        model: Model, cohort: Cohort, voiceprint: Voiceprint, data: bytes, prompt: str
    ) -> None:
        task = Task.of(prompt)
        with suppress(UnusableAudio):
            judge_spot(voiceprint, spot(voiceprint, Call.read(model, data), task), task, cohort)

    def embed(samples: object) -> None:
        stream = peer.create_stream()
        stream.accept_waveform(PEER_RATE, samples)
        stream.input_finished()
        peer.compute(stream)

    for name, calls, kind, long in KINDS:
        trials, rows = list(calls_of(models[1], args.calls / calls, kind, long)), []
        cohort = Cohort.of({n: models[1].vectors(trial[0]) for n, trial in enumerate(trials)})
        for number, trial in enumerate(trials):
            samples, rate = soundfile.read(io.BytesIO(trial[1]), dtype="float32")
            works = [partial(embed, soxr.resample(samples, rate, PEER_RATE))]
            works += [partial(verify, model, cohort.without(number), *trial) for model in models]
            times = [1000 * median(cpu_time(work) for _ in range(args.repeats)) for work in works]
            rows.append([len(samples) / rate, *times])
        seconds, theirs, *ours = map(fmean, zip(*rows, strict=True))
        cells = (cell for own in ours for cell in (f"{own:.1f}", f"{theirs / own:.2f}"))
        yield [name, f"{seconds:.1f}", f"{theirs:.1f}", *cells]


def calls_of(model: Model, folder: Path, kind: str, long: bool) -> Iterator[Trial]:
    """One owner's call for each of the first models. Calls that would be retries are left out."""
    takes, trials = rows_of(folder / "enroll.tsv"), rows_of(folder / "trials.tsv")
    calls = {row[0]: row for row in (takes if long else trials) if long or row[3] == "target"}
    for name, audio, prompt, _ in list(calls.values())[:CALLS_TIMED]:
        try:
            read_utterance(folder / audio)
            heard = [
                Take(model.extract(read_utterance(folder / take)), digits * (kind == "digits"))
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
            (sys.executable, PEER, args.peer_model, *lists, scores),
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


def cpu_time(work: Callable[[], None]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def versus(ours: float, theirs: float) -> list[str]:
    return [f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"]


if __name__ == "__main__":
    main()
