"""The speaker network: trained to name its training speakers, and kept for its embedding."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from sayso.audio.filterbank import BANDS
from sayso.audio.spectrum import RATE
from sayso.training.lines import faded
from sayso.training.networks.crops import SPEEDS, LineBank, Tape, bands_of, draw_shifts
from sayso.training.networks.layers import Residual, TimeDelay
from sayso.units import Floats

WIDTH, HEADS, POOLED, EMBEDDING = 256, 8, 512, 192
SCALE, MARGIN = 30.0, 0.2  # of the additive-margin softmax
BATCH = 250
CROP_LENGTHS = (4000, 6400, 9600, 14400)  # samples: 0.5 to 1.8 s
PIECE = int(0.6 * RATE)  # crops are joined from pieces, so that no sentence can be learnt by heart
NEIGHBOURHOOD = 20 * RATE  # a crop's pieces lie this close, so that they share a sitting


class SpeakerNetwork(nn.Module):
    """Log-mel bands (batch, frames, BANDS) -> an embedding (batch, EMBEDDING)."""

    NAME = "speaker"

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            TimeDelay(BANDS, WIDTH, taps=5, stride=2),
            Residual(WIDTH, dilation=1),
            TimeDelay(WIDTH, WIDTH, taps=3, stride=2),
            *(Residual(WIDTH, dilation) for dilation in (1, 2, 1)),
        )
        self.widen = TimeDelay(WIDTH, POOLED)
        self.attend = nn.Sequential(nn.Linear(WIDTH, 64), nn.Tanh(), nn.Linear(64, HEADS))
        self.project = nn.Sequential(
            nn.BatchNorm1d(2 * POOLED),
            nn.Linear(2 * POOLED, EMBEDDING, bias=False),
            nn.BatchNorm1d(EMBEDDING, affine=False),
        )

    def forward(self, bands: Tensor) -> Tensor:
        frames = self.body(bands)
        weights = self.attend(frames).float().softmax(dim=1).transpose(1, 2)
        values = self.widen(frames)
        mean, square = (self._pool(weights, power) for power in (values, values * values))
        deviation = (square - mean * mean).clamp(min=1e-4).sqrt()
        embedding: Tensor = self.project(torch.cat([mean, deviation], dim=-1))
        return embedding

    @staticmethod
    def _pool(weights: Tensor, values: Tensor) -> Tensor:
        """Average over time, each head's share of the channels under that head's weights."""
        pooled = (weights @ values).float().view(-1, HEADS, HEADS, POOLED // HEADS)
        return (pooled * torch.eye(HEADS)[:, :, None]).sum(dim=1).flatten(1)


class SpeakerTask(nn.Module):
    """Name the speaker and the speed of each crop."""

    def __init__(self, voices: Sequence[Tape], weights: Floats, line_bank: LineBank) -> None:
        """`voices` holds each speaker's speech, and `weights` says how often each is drawn."""
        super().__init__()
        self.network = SpeakerNetwork()
        self.centres = nn.Parameter(0.1 * torch.randn(len(SPEEDS) * len(voices), EMBEDDING))
        self._voices, self._line_bank = voices, line_bank
        self._shares = weights / weights.sum()

    def loss(self, rng: Generator, done: float) -> Tensor:
        bands, labels = self._batch(rng)
        embeddings = functional.normalize(self.network(bands))
        logits = ((SCALE * embeddings) @ functional.normalize(self.centres).T).float()
        logits[torch.arange(len(labels)), labels] -= SCALE * MARGIN * min(1, 2.5 * done)
        return functional.cross_entropy(logits, labels)

    def _batch(self, rng: Generator) -> tuple[Tensor, Tensor]:
        length = int(rng.choice(CROP_LENGTHS))
        speakers = rng.choice(
            len(self._voices), (len(SPEEDS), BATCH // len(SPEEDS)), p=self._shares
        )
        bands = []
        for speed, group in zip(SPEEDS, speakers, strict=True):
            crops = np.stack([self._crop(each, round(length * speed), rng) for each in group])
            shifts = draw_shifts(len(crops), rng)
            bands.append(bands_of(self._line_bank.carry(crops, length, rng), shifts))
        labels = speakers * len(SPEEDS) + np.arange(len(SPEEDS))[:, None]
        return torch.from_numpy(_distort(np.concatenate(bands), rng)), torch.from_numpy(
            labels.ravel()
        )

    def _crop(self, speaker: int, length: int, rng: Generator) -> Floats:
        voice = self._voices[speaker].either(rng)
        near = rng.integers(len(voice))
        crop = np.empty(length, np.float32)
        for piece in np.array_split(crop, max(1, round(length / PIECE))):
            start = (near + rng.integers(NEIGHBOURHOOD)) % max(1, len(voice) - len(piece))
            piece[:] = faded(np.resize(voice[start : start + len(piece)], len(piece)))
        return crop


def _distort(bands: Floats, rng: Generator) -> Floats:
    """Stretch the range of levels, as gain controls and noise gates do, and hide a few bands."""
    batch = len(bands), 1, 1
    first, count = rng.integers(BANDS, size=batch), rng.integers(-8, 9, size=batch)
    shown = (np.arange(BANDS) < first) | (np.arange(BANDS) >= first + count)
    distorted: Floats = bands * (shown * rng.uniform(0.88, 1.12, batch)).astype(np.float32)
    return distorted
