"""The phonetic network: which sound each frame holds, and how it would be on a perfect line."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from sayso.audio.filterbank import BANDS
from sayso.audio.spectrum import HOP, WINDOW
from sayso.scorers.phonetic_front_end import STEP
from sayso.training.labels import CLASSES, PAUSE
from sayso.training.networks.crops import SPEEDS, LineBank, Tape, bands_of, draw_shifts, play
from sayso.training.networks.layers import Residual, TimeDelay
from sayso.units import Floats, Ints

WIDTH, BOTTLENECK = 128, 32
BATCH = 100
CROP_LENGTHS = (6400, 9600, 14400)  # samples: 0.8 to 1.8 s
WAIT_SHARE = 0.4  # of the crops start or end with a wait, as calls do
CLEANING_WEIGHT = 2.0


class PhoneticNetwork(nn.Module):
    """Log-mel bands (batch, frames, BANDS) -> four things for every second frame.

    They are: bottleneck features that tell phones apart, the log odds of speech, the clean bands,
    and the log variance of each band's error.
    """

    NAME = "phonetic"

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            TimeDelay(BANDS, WIDTH, taps=5, stride=STEP),
            *(Residual(WIDTH, dilation) for dilation in (1, 2, 3, 1)),
        )
        self.heads = nn.Linear(WIDTH, BOTTLENECK + 1 + 2 * BANDS)

    def forward(self, bands: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        outputs = self.heads(self.body(bands)).float()
        bottleneck, speech, change, doubt = outputs.split([BOTTLENECK, 1, BANDS, BANDS], dim=-1)
        return bottleneck, speech.squeeze(-1), _thinned(bands) + change, doubt


class PhoneticTask(nn.Module):
    """Name each frame's phone state, and restore its bands."""

    def __init__(self, speech: Tape, labels: Ints, line_bank: LineBank) -> None:
        """`labels` has one class for every HOP samples of `speech`."""
        super().__init__()
        self.network = PhoneticNetwork()
        self.classify = nn.Linear(BOTTLENECK, CLASSES)
        self._speech, self._labels, self._line_bank = speech, labels, line_bank

    def loss(self, rng: Generator, done: float) -> Tensor:
        length = int(rng.choice(CROP_LENGTHS))
        groups = [self._group(speed, length, rng) for speed in SPEEDS]
        heard, clean, labels = (
            torch.from_numpy(np.concatenate(part)) for part in zip(*groups, strict=True)
        )
        bottleneck, speech, cleaned, doubt = self.network(heard)
        spoken = (labels != PAUSE).float()
        phones = functional.cross_entropy(
            self.classify(bottleneck).float().flatten(0, 1), labels.flatten(), label_smoothing=0.05
        )
        errors = (cleaned - _thinned(clean)) ** 2 * torch.exp(-doubt) + doubt
        cleaning = (errors.mean(dim=-1) * (0.1 + spoken)).mean()
        detection = functional.binary_cross_entropy_with_logits(speech, spoken)
        total: Tensor = phones + detection + CLEANING_WEIGHT * cleaning
        return total

    def _group(self, speed: float, length: int, rng: Generator) -> tuple[Floats, Floats, Ints]:
        """The bands as heard, the clean bands and the labels of some crops at one speed."""
        hops = round(length * speed) // HOP
        crops = [self._crop(hops, rng) for _ in range(BATCH // len(SPEEDS))]
        coded, plain, labels = (np.stack(part) for part in zip(*crops, strict=True))
        shifts = draw_shifts(len(crops), rng)
        heard = bands_of(self._line_bank.carry(coded, length, rng), shifts)
        centres = (np.arange(0, heard.shape[1], STEP) * HOP + WINDOW // 2) * speed // HOP
        return heard, bands_of(play(plain, length), shifts), labels[:, centres.astype(int)]

    def _crop(self, hops: int, rng: Generator) -> tuple[Floats, Floats, Ints]:
        first = rng.integers(len(self._labels) - hops)
        said = np.ones(hops, bool)
        if rng.random() < WAIT_SHARE:
            said[:: rng.choice([-1, 1])][: rng.integers(hops // 2)] = False
        span, gate = slice(first * HOP, (first + hops) * HOP), said.repeat(HOP).astype(np.float32)
        labels = np.where(said, self._labels[first : first + hops], PAUSE).astype(np.int64)
        return self._speech.either(rng)[span] * gate, self._speech.plain[span] * gate, labels


def _thinned(bands: Tensor) -> Tensor:
    """Every second frame, each smoothed with its neighbours."""
    padded = torch.cat([bands[:, :1], bands, bands[:, -1:]], dim=1)
    return (padded[:, :-2:STEP] + 2 * bands[:, ::STEP] + padded[:, 2::STEP]) / 4
