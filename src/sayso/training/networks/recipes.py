"""Each network from its data to its ONNX graph."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from sayso.audio.spectrum import RATE
from sayso.engine.graph import Graph
from sayso.engine.listener import Listener
from sayso.parallel import Pool
from sayso.training.networks import listener, speaker
from sayso.training.networks.crops import Switchboard, Tape
from sayso.training.networks.export import export
from sayso.training.networks.optimise import optimise
from sayso.training.progress import Progress
from sayso.training.voices import Voice
from sayso.units import Floats, Ints

# Training grows with the data, up to the shipped model's length at this much speech.
FULL_DATA = 9 * 3600 * RATE  # samples
SPEAKER_STEPS, LISTENER_STEPS = 14_000, 6_000
LEAST_STEPS = 20


def train_speaker_network(
    voices: Sequence[Voice],
    noises: Sequence[Floats],
    checkpoint: Path,
    pool: Pool,
    progress: Progress,
) -> Graph:
    _prepare(pool)
    speech = [voice.samples for voice in voices]
    weights = np.array([voice.weight for voice in voices])
    task = speaker.SpeakerTask(list(pool.map(Tape, speech)), weights, Switchboard(noises))
    return _train(task, _steps(SPEAKER_STEPS, sum(map(len, speech))), checkpoint, progress)


def train_listener_network(
    speech: Ints,
    labels: Ints,
    noises: Sequence[Floats],
    checkpoint: Path,
    pool: Pool,
    progress: Progress,
) -> Listener:
    _prepare(pool)
    task = listener.ListenerTask(Tape(speech), labels, Switchboard(noises))
    graph = _train(task, _steps(LISTENER_STEPS, len(speech)), checkpoint, progress)
    weights, biases = (part.detach().numpy() for part in task.classify.parameters())
    return Listener(graph, weights.T, biases)


def _prepare(pool: Pool) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(pool.size)


def _steps(most: int, samples: int) -> int:
    return max(LEAST_STEPS, round(most * min(1, samples / FULL_DATA)))


def _train(
    task: speaker.SpeakerTask | listener.ListenerTask,
    steps: int,
    checkpoint: Path,
    progress: Progress,
) -> Graph:
    for step, _ in optimise(task, task.loss, steps, checkpoint):
        progress(step / steps)
    return export(task.network)
