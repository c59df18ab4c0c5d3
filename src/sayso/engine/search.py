"""Finding a voice among many: a quick pass over sketches of them all, then `judge` on the best."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sayso.audio import Audio, Utterance
from sayso.audio.spectrum import RATE
from sayso.backend.backend import SPEAKER
from sayso.backend.cohort import Cohort
from sayso.backend.thresholds import STANDARD
from sayso.engine.conversation import speech_in
from sayso.engine.encoder import ENCODER
from sayso.engine.judging import Task, judge
from sayso.engine.model import Model, Observation, Voiceprint
from sayso.scorers.embedding import CallEmbeddings, EmbeddingScorer, unit
from sayso.units import Floats, Seconds
from sayso.words.password import Password, Take

SPACE = f"{ENCODER}.narrow"
SKETCH_SIZE = 128  # so that 10,000 voices are 5 MB to run through
SHORTLIST = 3
FALSE_FLAGS = STANDARD / 2  # as for every threshold, half the ceiling is left for unmet voices
OWN_GENDER = 0.5  # of a list's voices: the others are all but never mistaken for a caller
# Nats, from benchmarks/conversation_spread.py. Adult strangers' scores have a normal tail with this
# deviation, and their 99th percentile lies this far under the threshold, set for the worst line.
SPREAD, SLACK = 1.9, 0.6

_z = NormalDist().inv_cdf


@dataclass(frozen=True)
class Probe:
    """The voice that is looked for."""

    call: Observation
    speech: Seconds

    @staticmethod
    def of(model: Model, voiceprint: Voiceprint, takes: Sequence[Utterance]) -> "Probe":
        """A new enrolment, as if it were one call. `model` has the scorers of free speech."""
        whole = Utterance(Audio(np.concatenate([take.audio.samples for take in takes]), RATE))
        call: Observation = {}
        for name, scorer in model.scorers.items():
            if isinstance(scorer, EmbeddingScorer):
                bands = scorer.vectors(voiceprint.templates[name].enrolled)
                call[name] = CallEmbeddings(bands["narrow"], bands.get("wide"))
            else:
                call[name] = scorer.extract(whole)
        return Probe(call, speech_in(whole))


class Match(NamedTuple):
    margin: float  # nats over the mark
    name: str


class VoiceIndex:
    """Sketches by name. Its user keeps threads from changing it at once."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._rows: dict[str, int] = {}
        self._sketches = np.zeros((64, SKETCH_SIZE), np.float32)
        self._total = np.zeros(SKETCH_SIZE)

    def __len__(self) -> int:
        return len(self._names)

    def put(self, name: str, voice: Floats) -> None:
        self.drop(name)
        if len(self) == len(self._sketches):
            self._sketches = np.pad(self._sketches, [(0, len(self) // 2), (0, 0)])
        self._rows[name], self._sketches[len(self)] = len(self), voice
        self._names.append(name)
        self._total += voice

    def drop(self, name: str) -> None:
        if (row := self._rows.pop(name, None)) is None:
            return
        self._total -= self._sketches[row]
        last = self._names.pop()
        self._sketches[row], self._sketches[len(self)] = self._sketches[len(self)], 0
        if last != name:
            self._names[row], self._rows[last] = last, row

    def nearest(self, voice: Floats, count: int = SHORTLIST) -> list[str]:
        """In no order. What all the voices have in common does not count."""
        if len(self) <= count:
            return list(self._names)
        centred = (voice - self._total / len(self)).astype(np.float32)
        rows = np.argpartition(self._sketches[: len(self)] @ centred, -count)[-count:]
        return [self._names[row] for row in rows]


def sketch(model: Model, voiceprint: Voiceprint) -> Floats:
    """(SKETCH_SIZE,): the encoder's embedding, through a fixed random projection."""
    vector = model.only([ENCODER]).vectors(voiceprint)[SPACE]
    return unit(vector @ _projection(len(vector))).astype(np.float32)


def sketch_of_call(model: Model, call: Observation) -> Floats:
    encoder = model.only([ENCODER])
    return sketch(encoder, encoder.enroll(Password(), [Take(call)]))


def best_match(
    model: Model,
    probe: Probe,
    candidates: Iterable[tuple[str, Voiceprint]],
    size: int,
    cohort: Callable[[str], Cohort],
) -> Match | None:
    """The candidate that the probe matches best. A margin of 0 is beyond chance for `size` voices.

    `model` has the scorers of free speech, and `cohort` gives the one for each candidate.
    """
    task, mark, found = Task("free", speech=probe.speech), list_mark(model, size), []
    for name, voiceprint in candidates:
        score = judge(model, voiceprint, probe.call, task, cohort(name)).scores[SPEAKER]
        found.append(Match(score - mark, name))
    return max(found, default=None)


def list_mark(model: Model, size: int) -> float:
    """The speaker score that FALSE_FLAGS of strangers reach against any of `size` voices."""
    deviations = _z(STANDARD) - _z(FALSE_FLAGS / max(size * OWN_GENDER, 1))
    return model.backend.thresholds[SPEAKER].standard + max(SPREAD * deviations - SLACK, 0.0)


@cache
def _projection(size: int) -> Floats:
    """(size, SKETCH_SIZE), which keeps cosines as they are if the size is no greater."""
    side = max(size, SKETCH_SIZE)
    rotation = np.linalg.qr(np.random.RandomState(0).randn(side, side))[0]  # a frozen stream
    return rotation[:size, :SKETCH_SIZE].astype(np.float32)
