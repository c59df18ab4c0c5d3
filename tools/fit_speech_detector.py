"""Fit the network in sayso.audio.vad, on train-* and noise-train alone. Needs sayso[train].

python tools/fit_speech_detector.py speech
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import typer
from nonspeech import SOUNDS
from numpy.random import Generator
from safetensors.numpy import save_file
from scipy import ndimage
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from sayso.audio import read_recording
from sayso.audio.spectrum import HOP, RATE, WINDOW, power_spectrum
from sayso.audio.vad import BANDS, DILATIONS, STRIDE, WEIGHTS, band_power, detector_input
from sayso.corpus import by_recording, read_corpus, read_segments
from sayso.training.lines import CODECS, random_line, recode, unit_power
from sayso.units import Bools, Floats

STEPS = 80  # in one example: 1.6 s
LENGTH = (STEPS * STRIDE - 1) * HOP + WINDOW
EXAMPLES, EPOCHS, BATCH = 30_000, 14, 64
CHANNELS = 32
CORPUS_SECONDS = 2400  # of speech drawn from each corpus
LEVEL_MEAN, LEVEL_SPREAD = 4.0, 4.0  # of the detector's input


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Linear(3 * (CHANNELS if n else BANDS), CHANNELS) for n in range(len(DILATIONS))
        )
        self.head = nn.Linear(CHANNELS, 2)

    def forward(self, levels: torch.Tensor) -> torch.Tensor:
        x = (levels - LEVEL_MEAN) / LEVEL_SPREAD
        for n, (layer, d) in enumerate(zip(self.layers, DILATIONS, strict=True)):
            y = layer(torch.cat([x[:, : -2 * d], x[:, d:-d], x[:, 2 * d :]], dim=2)).relu()
            x = y + x[:, d:-d] if n else y
        return self.head(x)

    def arrays(self) -> dict[str, Floats]:
        """The weights as sayso.audio.vad reads them, with the input's scaling folded in."""
        arrays = {}
        for name, layer in [*enumerate(self.layers), ("", self.head)]:
            arrays[f"weight{name}"] = layer.weight.detach().numpy().T.copy()
            arrays[f"bias{name}"] = layer.bias.detach().numpy().copy()
        arrays["weight0"] /= LEVEL_SPREAD
        arrays["bias0"] -= LEVEL_MEAN * arrays["weight0"].sum(axis=0)
        return arrays


def read_speech(folder: Path, rng: Generator) -> list[Floats]:
    recordings, pieces = by_recording(read_corpus(folder).segments), []
    for index in rng.permutation(len(recordings)):
        pieces += [audio.samples for audio in read_segments(recordings[index])]
        if sum(map(len, pieces)) > CORPUS_SECONDS * RATE:
            break
    return pieces


def stretch(samples: Floats, length: int, rng: Generator) -> Floats:
    """At most `length` samples from anywhere in `samples`, played faster or slower."""
    times = np.arange(0, len(samples), rng.uniform(0.85, 1.2))
    start = rng.integers(max(len(times) - length, 0) + 1)
    return np.interp(times[start : start + length], np.arange(len(samples)), samples)


def placed(samples: Floats, rng: Generator) -> Floats:
    before = rng.integers(LENGTH - len(samples) + 1)
    return np.pad(samples, (before, LENGTH - len(samples) - before)).astype(np.float32)


def loud_steps(clean: Floats) -> Bools:
    """The steps of clean speech that stand above its background, with short gaps closed."""
    bands = band_power(power_spectrum(clean)).reshape(STEPS, STRIDE, BANDS).sum(axis=1) + 1e-12
    energy = bands.sum(axis=1)
    floor = np.quantile(bands[energy > energy.max() * 1e-6], 0.1, axis=0)
    above_floor = ((bands / floor).mean(axis=1) > 8) & (energy > energy.max() * 2e-4)
    loud = np.pad(above_floor | (energy > energy.max() * 0.01), 4)
    return ndimage.binary_closing(loud, np.ones(4))[4:-4]


def other_sound(noises: Sequence[Floats], rng: Generator) -> Floats:
    length = LENGTH if rng.random() < 0.7 else rng.integers(WINDOW, LENGTH)
    if rng.random() < 0.5:
        return placed(stretch(noises[rng.integers(len(noises))], length, rng), rng)
    return placed(SOUNDS[rng.integers(len(SOUNDS))](length, rng), rng)


def example(
    corpora: Sequence[Sequence[Floats]], noises: Sequence[Floats], rng: Generator
) -> tuple[Floats, Bools]:
    """A call, more often than not with speech in it: the detector's input, and its labels."""
    if rng.random() < 0.55:
        pieces = corpora[rng.integers(len(corpora))]
        sound = placed(stretch(pieces[rng.integers(len(pieces))], LENGTH, rng), rng)
        labels, sound = loud_steps(sound), unit_power(sound)
        if rng.random() < 0.5:
            sound += unit_power(other_sound(noises, rng)) * 10 ** (-rng.uniform(0, 30) / 20)
        if rng.random() < 0.15:  # a beep or a bang, louder than the caller, before or after
            clear = ~ndimage.binary_dilation(labels, iterations=6).repeat(STRIDE * HOP)
            extra = unit_power(other_sound(noises, rng))[: len(clear)] * rng.uniform(0.5, 6)
            sound[: len(clear)] += clear * extra
    else:
        sound, labels = other_sound(noises, rng), np.zeros(STEPS, bool)
    return detector_input(band_power(power_spectrum(transmit(sound, labels, noises, rng)))), labels


def transmit(sound: Floats, labels: Bools, noises: Sequence[Floats], rng: Generator) -> Floats:
    """Most calls cross a line; some are also overdriven, or have their ends silenced."""
    if rng.random() < 0.75:
        snr = (-3, 12) if rng.random() < 0.15 else (12, 55)
        sound = random_line(rng, noises, snr).carry(sound, rng).samples.astype(np.float32)
    elif rng.random() < 0.4:
        sound = recode(0.04 * unit_power(sound), rng.choice(list(CODECS))).astype(np.float32)
    sound = unit_power(sound)
    if rng.random() < 0.08:
        sound = np.clip(sound * 10 ** rng.uniform(-0.3, 1.3), -1, 1)
    if rng.random() < 0.5:
        ends = (
            np.flatnonzero(labels)[[0, -1]]
            if labels.any()
            else np.sort(rng.integers(STEPS, size=2))
        )
        first, last = (ends + 1) * STRIDE * HOP
        sound[: rng.integers(first + 1)] = sound[rng.integers(last, LENGTH) :] = 0
    return sound


def fit(levels: torch.Tensor, labels: torch.Tensor) -> Detector:
    detector = Detector()
    optimiser = torch.optim.AdamW(detector.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 6e-3, EPOCHS * -(-len(levels) // BATCH)
    )
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(levels)).split(BATCH):
            speech, voice = detector(levels[batch].float()).unbind(dim=2)
            loss = 2 * cross_entropy(speech, labels[batch], pos_weight=torch.tensor(1.5))
            loss += cross_entropy(voice.amax(dim=1), labels[batch].amax(dim=1))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return detector


def main(speech: Path) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    corpora = [read_speech(folder, rng) for folder in sorted(speech.glob("train-*"))]
    noises = [read_recording(path).samples for path in sorted(speech.glob("noise-train/*.opus"))]
    levels, labels = zip(*(example(corpora, noises, rng) for _ in range(EXAMPLES)), strict=True)
    detector = fit(torch.from_numpy(np.stack(levels)), torch.from_numpy(np.stack(labels)).float())
    save_file(detector.arrays(), WEIGHTS)


if __name__ == "__main__":
    typer.run(main)
