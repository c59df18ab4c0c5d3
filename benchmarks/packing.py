"""Trimming recordings, and packing them into a Kaldi data folder of Opus."""

import hashlib
from collections import defaultdict

import numpy as np
import soundfile as sf
import soxr
from scipy import signal

RATE = 8000


def load(path, rate=RATE):
    x, found = sf.read(path, always_2d=True)
    return soxr.resample(x.mean(1), found, rate)


def trim(x, one_word=True, pad=640, rate=RATE):
    hop, pad = rate // 100, pad * rate // RATE
    n = len(x) // hop
    if n < 12:
        return None
    power = (signal.lfilter([1, -0.9], 1, x)[: n * hop].reshape(n, hop) ** 2).mean(1)
    db = np.convolve(np.pad(10 * np.log10(power + 1e-12), 2, "edge"), np.ones(5) / 5, "valid")
    loud = np.flatnonzero(db > max(db.max() - 32, np.percentile(db, 10) + 6))
    if len(loud) < 10:
        return None
    if one_word:
        loud = max(
            np.split(loud, np.flatnonzero(np.diff(loud) > 25) + 1), key=lambda r: power[r].sum()
        )
    return x[max(0, loud[0] * hop - pad) : loud[-1] * hop + pad]


def words(entries, cut=True):
    """(speaker, word, take, path) -> utterances, less copies and empty or broken takes."""
    seen, groups = set(), defaultdict(list)
    for speaker, word, _, path in sorted(entries):
        digest = hashlib.md5(path.read_bytes()).digest()
        if digest not in seen:
            seen.add(digest)
            x = trim(load(path)) if cut else load(path)
            if x is not None and len(x) > 1200:
                groups[speaker, word].append(x)
    for (speaker, word), takes in groups.items():
        length, level = np.median([len(x) for x in takes]), np.median([x.std() for x in takes])
        for x in takes:
            if 0.55 < len(x) / length < 1.8 and x.std() > level / 6:
                yield speaker, speaker, word, x


def gender_by_pitch(x):
    frames = np.lib.stride_tricks.sliding_window_view(
        signal.sosfilt(signal.butter(4, [60, 900], "band", fs=RATE, output="sos"), x), 400
    )[::240]
    frames = frames[frames.std(1) > np.percentile(frames.std(1), 60)]
    r = np.fft.irfft(abs(np.fft.rfft(frames, 1024)) ** 2)[:, :134]
    voiced = r[:, 20:].max(1) > 0.5 * r[:, 0]
    return "f" if voiced.any() and np.median(RATE / (20 + r[voiced, 20:].argmax(1))) > 170 else "m"


def write(folder, utterances, level, gender=None, rate=RATE):
    (folder / "audio").mkdir(parents=True, exist_ok=True)
    recordings, tables = defaultdict(list), defaultdict(dict)
    for speaker, recording, text, x in utterances:
        recordings[speaker, recording].append((text, x))
    for (speaker, recording), items in recordings.items():
        at, parts = 0, []
        for n, (text, x) in enumerate(items):
            x = np.pad(x, (0, -len(x) % (rate // 100)))
            key = f"{recording}-{n:04d}"
            tables["segments"][key] = f"{recording} {at / rate:.2f} {(at + len(x)) / rate:.2f}"
            tables["text"][key], tables["utt2spk"][key] = text, speaker
            parts += [x, np.zeros(160)]
            at += len(x) + 160
        whole = np.concatenate(parts)
        sf.write(
            folder / f"audio/{recording}.opus",
            0.8 * whole / abs(whole).max(),
            rate,
            "OPUS",
            format="OGG",
            compression_level=level,
        )
        tables["wav.scp"][recording] = f"audio/{recording}.opus"
        tables["spk2gender"][speaker] = (
            gender[speaker] if gender else gender_by_pitch(whole[:: rate // RATE])
        )
    for name, rows in tables.items():
        (folder / name).write_text("".join(f"{k} {v}\n" for k, v in sorted(rows.items())), "utf-8")
    hours = sum(len(x) for items in recordings.values() for _, x in items) / rate / 3600
    print(
        folder.name,
        len(tables["spk2gender"]),
        "speakers",
        len(tables["text"]),
        "utterances",
        f"{hours:.1f} h",
        flush=True,
    )
