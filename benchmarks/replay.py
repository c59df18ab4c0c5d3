"""How many replays are caught, and how many fresh takes are taken for one.

    python benchmarks/replay.py speech [--tuning]        needs sox

The fingerprint was tuned on every other speaker (--tuning); the report is on the rest.
"""

import io
import subprocess
import time
import timeit
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr
import typer
from scipy import signal

from sayso import examples
from sayso.audio import Audio, Utterance, read_audio, read_recording, read_utterance
from sayso.audio.altered import was_heard
from sayso.audio.fingerprint import fingerprint
from sayso.audio.spectrum import RATE
from sayso.corpus import read_corpus, read_segments
from sayso.errors import UnusableAudio
from sayso.training.lines import NOISE_LENGTH, clean_line, random_line, recode

CORPORA = ("dev-ar", "dev-zh", "dev-digits-en", "dev-en")
MEMORY = 53  # three takes and fifty attempts
KINDS = {"1 word": 2, "3 words": 3, "10 words": 4}  # how many takes of each saying are replayed
RNG = np.random.default_rng(5)

Samples = np.ndarray
Change = Callable[[Samples], Samples]


RAW = ["-t", "f32", "-r", str(RATE), "-c", "1", "-"]


def sox_effect(effect: str, amounts: list[float], samples: Samples) -> Samples:
    command = ["sox", "-V1", "-R", *RAW, *RAW, effect, str(RNG.choice(amounts))]
    data = subprocess.check_output(command, input=samples.astype(np.float32).tobytes())
    return np.frombuffer(data, np.float32)


def other_speed(samples: Samples) -> Samples:
    change = RNG.choice([-1, 1]) * RNG.choice([0.005, 0.01, 0.02, 0.03, 0.05])
    return soxr.resample(samples, RATE * (1 + change), RATE)


def spliced(samples: Samples) -> Samples:
    """Four tenths of ten words, in another order."""
    parts = np.array_split(samples[heard(samples).sample_span], 10)
    return np.concatenate([np.pad(parts[n], 200) for n in RNG.permutation(10)[:4]])


def through_sox(kind: str, quality: str, samples: Samples) -> Samples:
    encode = ["sox", "-V1", "-R", *RAW, "-C", quality, "-t", kind, "-"]
    data = subprocess.check_output(encode, input=samples.astype(np.float32).tobytes())
    return read_audio(data).samples / 32768


def through(codec: str, samples: Samples) -> Samples:
    return recode(samples, codec) / 32768


def mp3(samples: Samples) -> Samples:
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, format="MP3", compression_level=0.9)
    return read_audio(file.getvalue()).samples / 32768


def resampled(samples: Samples) -> Samples:
    return read_audio(Audio(soxr.resample(samples, RATE, 44100), 44100)).samples / 32768


def filtered(samples: Samples) -> Samples:
    return signal.sosfilt(signal.butter(4, [400, 2800], "band", fs=RATE, output="sos"), samples)


def noisy(samples: Samples) -> Samples:
    return samples + RNG.normal(0, samples.std() * 10 ** (-15 / 20), len(samples))


def trimmed(samples: Samples) -> Samples:
    span = heard(samples).span
    return samples[span.start * 80 + 600 : span.stop * 80 - 600]


RECODINGS: dict[str, Change] = {
    "44.1 kHz": resampled,
    "G.711": partial(through, "g711"),
    "GSM": partial(through, "gsm"),
    "Opus": partial(through, "opus"),
    "AMR 12.2": partial(through_sox, "amr-nb", "7"),
    "AMR 4.75": partial(through_sox, "amr-nb", "0"),
    "MP3": mp3,
}
HARDER: dict[str, Change] = {
    "ends trimmed": trimmed,
    "400-2800 Hz": filtered,
    "noise at 15 dB": noisy,
    "another line": lambda x: random_line(RNG, snr=(20, 35)).carry(x, RNG).samples / 32768,
}
ALTERED: dict[str, Change] = {
    "0.5% to 5% off speed": other_speed,
    "  and through GSM": lambda x: through("gsm", other_speed(x)),
    "30 to 70 cents off": partial(sox_effect, "pitch", [30, 30, -30, 70]),
    "1% to 5% off tempo": partial(sox_effect, "tempo", [0.95, 0.98, 1.01, 1.05]),
}
CUT: dict[str, Change] = {
    "4 words cut out, GSM": lambda x: through(
        "gsm", x[RNG.integers(len(x) // 2) :][: len(x) * 2 // 5]
    ),
    "spliced, off speed": lambda x: other_speed(spliced(x)),
}


def heard(samples: Samples) -> Utterance:
    return Utterance(read_audio(Audio(samples, RATE)))


def replayed(samples: Samples, change: Change) -> Samples:
    """Every replay also has a new gain, and a delay that is no whole number of frames."""
    return change(np.pad(samples, (RNG.integers(RATE // 2), 0)) * 10 ** RNG.uniform(-0.6, 0.15))


def sayings(speech: Path, tuning: bool) -> Iterator[tuple[str, list[Samples]]]:
    """Calls in which one speaker says one thing on one line. No recording is in two of them."""
    noises = [read_recording(p).samples / 32768 for p in sorted(speech.glob("noise-dev/*.opus"))]
    for name in CORPORA:
        corpus = read_corpus(speech / name)
        for speaker in corpus.speakers[0 if tuning else 1 :: 2]:
            segments = [s for s in corpus.segments if s.speaker == speaker]
            by_word = defaultdict(list)
            for segment, audio in zip(segments, read_segments(segments), strict=True):
                by_word[segment.text].append(audio.samples)
            words = list(by_word.values())
            for kind in KINDS:
                size = int(kind.split()[0])
                for start in range(0, len(words) - size + 1, size):
                    takes = zip(*words[start : start + size], strict=False)
                    yield kind, list(on_one_line(map(np.concatenate, takes), noises))


def on_one_line(takes: Iterable[Samples], noises: list[Samples]) -> Iterator[Samples]:
    """Half the lines are clean. On the rest each take has its own noise, or that would match."""
    clean = RNG.random() < 0.5
    line = clean_line(RNG) if clean else random_line(RNG, snr=(15, 35))
    for take in takes:
        noise = RNG.standard_normal(NOISE_LENGTH) if clean else random_line(RNG, noises).noise
        call = replace(line, noise=noise).carry(np.pad(take, RNG.integers(800, 3200, 2)), RNG)
        yield call.samples / 32768


def print_of(samples: Samples) -> tuple[Utterance, bytes] | None:
    """None for a call that the quality checks turn away before it is looked up."""
    try:
        utterance = read_utterance(Audio(samples, RATE))
    except UnusableAudio:
        return None
    return utterance, fingerprint(utterance)


def main(speech: Path, tuning: bool = False) -> None:
    caught, mistaken, pairs = defaultdict(list), defaultdict(list), Counter()
    memories = defaultdict(lambda: deque(maxlen=MEMORY))
    changes = {kind: cycle((RECODINGS | HARDER | ALTERED).items()) for kind in KINDS}
    for kind, calls in sayings(speech, tuning):
        usable = [(call, found) for call in calls if (found := print_of(call))]
        marks = [mark for _, (_, mark) in usable]
        for count, (_, found) in enumerate(usable[1:], 1):
            mistaken[kind].append(was_heard(*found, marks[:count]))
            pairs[kind] += count
        memories[kind].extend(marks)
        for call, _ in usable[: KINDS[kind]]:
            name, change = next(changes[kind])
            trials = {name: replayed(call, change)}
            if kind == "10 words":
                trials |= {name: replayed(call, change) for name, change in CUT.items()}
            for name, samples in trials.items():
                if found := print_of(samples):
                    caught[name, kind].append(was_heard(*found, memories[kind]))

    print(f"{'replays caught':24}", *(f"{kind:>18}" for kind in KINDS))
    for name in [*RECODINGS, *HARDER, *ALTERED, *CUT]:
        print(f"{name:24}", *(share(caught[name, kind]) for kind in KINDS))
    recoded = [[hit for name in RECODINGS for hit in caught[name, kind]] for kind in KINDS]
    print(f"{'all re-encodings':24}", *map(share, recoded))
    print(f"{'fresh takes mistaken':24}", *(share(mistaken[kind]) for kind in KINDS))
    print(f"{'  pairs compared':24}", *(f"{pairs[kind]:18}" for kind in KINDS))
    scaled = (sum(mistaken[kind]) / pairs[kind] * MEMORY for kind in KINDS)
    print(f"{'  scaled to full memory':24}", *(f"{rate:18.2%}" for rate in scaled))
    time_one_call(list(memories["3 words"]))


def share(hits: list[bool]) -> str:
    return f"{f'{sum(hits)}/{len(hits)} {np.mean(hits):7.2%}' if hits else '':>18}"


def time_one_call(memory: list[bytes]) -> None:
    call = read_utterance(examples.digits("ana", "5957"))
    mark = fingerprint(call)
    for job in partial(fingerprint, call), partial(was_heard, call, mark, memory):
        spent = timeit.timeit(job, timer=time.process_time, number=1000)
        print(f"{job.func.__name__}: {spent:.2f} ms of CPU for a {call.audio.seconds:.1f} s call")


if __name__ == "__main__":
    typer.run(main)
