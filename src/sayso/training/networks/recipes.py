"""Each network from its data to its ONNX graph."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from sayso.audio.spectrum import RATE
from sayso.parallel import Pool
from sayso.progress import track
from sayso.scorers.graph import Graph
from sayso.scorers.phonetic_front_end import PhoneticFrontEnd
from sayso.training.networks import phonetic, speaker
from sayso.training.networks.crops import LineBank, Tape
from sayso.training.networks.export import export
from sayso.training.networks.optimise import optimise
from sayso.training.voices import Voice
from sayso.units import Floats, Ints

# Training grows with the data, up to the shipped model's length at this much speech.
FULL_DATA = 9 * 3600 * RATE  # samples
SPEAKER_STEPS, PHONETIC_STEPS = 14_000, 6_000
LEAST_STEPS = 20


def train_speaker_network(
    voices: Sequence[Voice],
    noises: Sequence[Floats],
    checkpoint: Path,
    pool: Pool,
) -> Graph:
    _prepare(pool)
    speech = [voice.samples for voice in voices]
    weights = np.array([voice.weight for voice in voices])
    task = speaker.SpeakerTask(list(pool.map(Tape, speech)), weights, LineBank(noises))
    return _train(task, _steps(SPEAKER_STEPS, sum(map(len, speech))), checkpoint)


def train_phonetic_network(
    speech: Ints,
    labels: Ints,
    noises: Sequence[Floats],
    checkpoint: Path,
    pool: Pool,
) -> PhoneticFrontEnd:
    _prepare(pool)
    task = phonetic.PhoneticTask(Tape(speech), labels, LineBank(noises))
    graph = _train(task, _steps(PHONETIC_STEPS, len(speech)), checkpoint)
    weights, biases = (part.detach().numpy() for part in task.classify.parameters())
    return PhoneticFrontEnd(graph, weights.T, biases)


def _prepare(pool: Pool) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(pool.size)


def _steps(most: int, samples: int) -> int:
    return max(LEAST_STEPS, round(most * min(1, samples / FULL_DATA)))


def _train(
    task: speaker.SpeakerTask | phonetic.PhoneticTask,
    steps: int,
    checkpoint: Path,
) -> Graph:
    stage = f"Training the {task.network.NAME} network"
    deque(track(optimise(task, task.loss, steps, checkpoint), steps, stage), maxlen=0)
    return export(task.network)
