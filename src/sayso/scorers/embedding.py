"""Speaker embeddings, compared by their cosine: the text-independent scorer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from sayso.audio import Utterance
from sayso.audio.filterbank import kaldi_log_mel, log_mel, without_pauses
from sayso.scorers.base import Measures, Role, Scorer
from sayso.scorers.graph import Graph
from sayso.units import Floats
from sayso.words.password import Password, Take

SHORT = 120  # frames
STRIDE = 4  # frames to a step of the speaker network


@dataclass(frozen=True)
class KaldiFrontEnd:
    """What a pretrained encoder expects of its 80 log-mel bands."""

    rate: int
    window: Literal["povey", "hamming"]


@dataclass(frozen=True)
class Wccn:
    """Within-class covariance normalisation (WCCN): shrinks what varies between one's calls."""

    centre: Floats  # (size,)
    matrix: Floats  # (size, size), symmetric

    def __call__(self, embeddings: Floats) -> Floats:
        return unit((embeddings - self.centre) @ self.matrix)


@dataclass(frozen=True)
class EmbeddingScorer(Scorer[Floats, Floats, Floats], kind="embedding"):
    """sayso's own speaker network or, with a `front_end`, a pretrained encoder.

    A template is the sum of its takes' embeddings.
    """

    graph: Graph
    wccn: Wccn | None = None
    front_end: KaldiFrontEnd | None = None

    roles: ClassVar = {"cosine": Role.TEXT_INDEPENDENT}

    def extract(self, utterance: Utterance) -> Floats:
        embedding = self.extract_embedding(utterance)
        return self.wccn(embedding) if self.wccn else embedding

    def enroll(self, password: Password, takes: Sequence[Take[Floats]]) -> Floats:
        return np.asarray(np.sum([take.data for take in takes], axis=0))

    def summarise(self, enrolled: Floats, take: Take[Floats]) -> Floats:
        return take.data

    def adapt(self, enrolled: Floats, learned: Sequence[Floats]) -> Floats:
        return np.asarray(np.sum([enrolled, *learned], axis=0))

    def compare(self, template: Floats, call: Floats, prompt: str = "") -> Measures:
        return {"cosine": float(unit(template) @ call)}

    def extract_embedding(self, utterance: Utterance) -> Floats:
        """The network's own output, at length one."""
        if self.front_end:
            samples = utterance.samples[utterance.sample_span]
            bands = kaldi_log_mel(samples, self.front_end.rate, self.front_end.window)
        else:
            bands = _lengthened(log_mel(utterance.power[without_pauses(utterance.speech)]))
        return unit(self.graph(bands)[0])


def _lengthened(bands: Floats) -> Floats:
    """A short recording twice over, so that the network's strides meet it in two phases."""
    if len(bands) > SHORT:
        return bands
    gap = bands[-1:].repeat((STRIDE // 2 - len(bands)) % STRIDE, axis=0)
    return np.concatenate([bands, gap, bands])


def unit(vectors: Floats) -> Floats:
    """(..., size), each scaled to length one."""
    scaled: Floats = vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12)
    return scaled
