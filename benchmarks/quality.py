"""What the quality checks refuse: of real calls, of training speech, and of sounds with no voice.

python benchmarks/quality.py CALLS speech      CALLS is calls.py's output
"""

import csv
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import typer

from sayso import examples
from sayso.audio import Audio, Source, read_recording, read_utterance
from sayso.corpus import by_recording, read_corpus, read_segments
from sayso.errors import UnusableAudio
from sayso.training.lines import random_line

sys.path.append(str(Path(__file__).parents[1] / "tools"))
from nonspeech import SOUNDS

RNG = np.random.default_rng(1)
RECORDINGS, SEGMENTS = 60, 5  # drawn from each training corpus, and from each recording


def report(name: str, sources: Iterable[Source]) -> Counter[str]:
    reasons = Counter()
    for source in sources:
        try:
            read_utterance(source)
            reasons["passed"] += 1
        except UnusableAudio as error:
            reasons[error.reason] += 1
    print(f"{name:32}{summary(reasons)}", flush=True)
    return reasons


def summary(reasons: Counter[str]) -> str:
    refused = reasons.total() - reasons["passed"]
    detail = ", ".join(f"{n} {reason}" for reason, n in reasons.items() if reason != "passed")
    return (
        f"{refused:5} of {reasons.total():5} refused ({refused / reasons.total():7.2%})  {detail}"
    )


def listed(path: Path) -> list[Path]:
    with path.open() as file:
        return sorted({path.parent / row["audio"] for row in csv.DictReader(file, delimiter="\t")})


def training_calls(folder: Path, noises: list[np.ndarray]) -> Iterator[Audio]:
    recordings = by_recording(read_corpus(folder).segments)
    for index in RNG.permutation(len(recordings))[:RECORDINGS]:
        for audio in read_segments(recordings[index][:SEGMENTS]):
            yield random_line(RNG, noises, (12, 35)).carry(np.pad(audio.samples, 2000), RNG)


def on_lines(sounds: Iterable[np.ndarray]) -> Iterator[Audio]:
    return (random_line(RNG, snr=(20, 50)).carry(sound, RNG) for sound in sounds)


def main(calls: Path, speech: Path) -> None:
    for name in ("enroll.tsv", "trials.tsv"):
        lists = sorted(calls.glob(f"*/{name}"))
        total = sum((report(f"{p.parent.name}/{name}", listed(p)) for p in lists), Counter())
        print(f"{'all of ' + name:32}{summary(total)}\n")
    noises = [read_recording(path).samples for path in sorted(speech.glob("noise-dev/*.opus"))]
    for folder in sorted(speech.glob("train-*")):
        report(folder.name, training_calls(folder, noises))
    report("noise-dev", on_lines(noises * 3))
    for sound in SOUNDS:
        report(sound.__name__, on_lines(sound(24000, RNG) for _ in range(100)))
    data, start = examples.digits("ana", "5957").read_bytes(), time.process_time()
    seconds = [read_utterance(data).audio.seconds for _ in range(1000)][-1]
    print(f"\nlisten: {time.process_time() - start:.2f} ms of CPU for a {seconds:.1f} s mu-law WAV")


if __name__ == "__main__":
    typer.run(main)
