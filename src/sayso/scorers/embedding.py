"""Speaker embeddings, compared by their cosine: the text-independent scorer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, cast

import numpy as np

from sayso.audio import Audio, Utterance
from sayso.audio.filterbank import kaldi_log_mel, log_mel, without_pauses
from sayso.audio.spectrum import RATE
from sayso.backend.cohort import ENOUGH, NO_COHORT, Cohort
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


@dataclass
class Embeddings:
    """Of one recording, or summed over a caller's takes."""

    narrow: Floats | None  # in the telephone band
    wide: Floats | None = None


@dataclass
class CallEmbeddings(Embeddings):
    """A wideband call is seldom judged in the telephone band, so that embedding waits."""

    audio: Audio | None = None  # at 8 kHz, until `narrow` is made


@dataclass(frozen=True)
class EmbeddingScorer(Scorer[CallEmbeddings, Embeddings, Embeddings], kind="embedding"):
    """sayso's own speaker network or, with a `front_end`, a pretrained encoder."""

    graph: Graph
    wccn: Wccn | None = None
    front_end: KaldiFrontEnd | None = None

    roles: ClassVar = {"whitened": Role.TEXT_INDEPENDENT, "doubt": Role.INFLATION}

    def extract(self, utterance: Utterance) -> CallEmbeddings:
        if utterance.wide and self.front_end and self.front_end.rate > RATE:
            return CallEmbeddings(None, self._embed(utterance, wide=True), utterance.audio)
        return CallEmbeddings(self._embed(utterance))

    def enroll(self, password: Password, takes: Sequence[Take[CallEmbeddings]]) -> Embeddings:
        wide = [take.data.wide for take in takes if take.data.wide is not None]
        narrow = np.sum([self._narrow(take.data) for take in takes], axis=0)
        return Embeddings(narrow, np.sum(wide, axis=0) if 2 * len(wide) > len(takes) else None)

    def summarise(self, enrolled: Embeddings, take: Take[CallEmbeddings]) -> Embeddings:
        return Embeddings(self._narrow(take.data), take.data.wide)

    def adapt(self, enrolled: Embeddings, learned: Sequence[Embeddings]) -> Embeddings:
        def total(first: Floats | None, *more: Floats | None) -> Floats | None:
            return first if first is None else sum((m for m in more if m is not None), first)

        everything = [enrolled, *learned]
        return Embeddings(
            total(*(each.narrow for each in everything)), total(*(each.wide for each in everything))
        )

    def compare(
        self,
        template: Embeddings,
        call: CallEmbeddings,
        prompt: str = "",
        cohort: Cohort = NO_COHORT,
    ) -> Measures:
        """Whitened in the wide band only if the cohort has it too: the bands are whitened apart."""
        narrow, wide, both_wide = cohort["narrow"], cohort["wide"], _both_wide(template, call)
        own, other = self._pair(template, call, both_wide)
        is_wide = both_wide and len(wide) >= min(ENOUGH, len(narrow))
        sample = wide if is_wide else narrow
        whitened, doubt = sample.compare(*self._pair(template, call, is_wide))
        ready = min(max(2 * len(sample) / ENOUGH - 1, 0.0), 1.0)
        return {"cosine": float(own @ other), "whitened": whitened, "doubt": doubt, "ready": ready}

    def vectors(self, template: Embeddings) -> dict[str, Floats]:
        return {band: unit(total) for band, total in vars(template).items() if total is not None}

    def extract_embedding(self, utterance: Utterance, wide: bool = False) -> Floats:
        """The network's own output, at length one."""
        kept = without_pauses(utterance.speech)
        if self.front_end:
            audio = utterance.widest if wide else utterance.audio
            bands = kaldi_log_mel(audio, self.front_end.rate, self.front_end.window, kept)
        else:
            bands = _lengthened(log_mel(utterance.power[kept]))
        return unit(self.graph(bands)[0])

    def _embed(self, utterance: Utterance, wide: bool = False) -> Floats:
        embedding = self.extract_embedding(utterance, wide)
        return self.wccn(embedding) if self.wccn else embedding

    def _narrow(self, call: CallEmbeddings) -> Floats:
        if call.audio:
            call.narrow, call.audio = self._embed(Utterance(call.audio)), None
        return cast(Floats, call.narrow)

    def _pair(
        self, template: Embeddings, call: CallEmbeddings, wide: bool
    ) -> tuple[Floats, Floats]:
        own, other = (template.wide, call.wide) if wide else (template.narrow, self._narrow(call))
        return unit(cast(Floats, own)), cast(Floats, other)


def _both_wide(template: Embeddings, call: Embeddings) -> bool:
    return template.wide is not None and call.wide is not None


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
