"""A whole model from Kaldi data folders, in stages that an interrupted run does not repeat."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from sayso.archive import save, unpack
from sayso.backend.backend import SPEAKER, TEXT, Backend
from sayso.backend.thresholds import Threshold
from sayso.corpus import Corpus
from sayso.engine.model import Model
from sayso.errors import InvalidInput, needs_extra
from sayso.parallel import Pool
from sayso.scorers.base import AnyScorer
from sayso.scorers.cepstral import CepstralScorer
from sayso.scorers.embedding import EmbeddingScorer
from sayso.scorers.graph import Graph
from sayso.scorers.phonetic import PhoneticScorer
from sayso.scorers.phonetic_front_end import PhoneticFrontEnd
from sayso.scorers.quality import QualityScorer
from sayso.scorers.world import WorldModel
from sayso.training.acoustic import train_cepstral_scorer
from sayso.training.calibration import THOROUGH_TURNS, assemble, refit
from sayso.training.fusion import blank_fusions
from sayso.training.labels import label_speech
from sayso.training.timbre import fit_timbre
from sayso.training.voices import gather_voices, is_held_out, labelled_segments
from sayso.units import Floats

Kind = Literal["default", "classic", "picasso"]
Part = TypeVar("Part")

BLANK = Backend(
    blank_fusions(),
    {SPEAKER: Threshold(0.0, agree=2.6), TEXT: Threshold(0.0, agree=-2.0)},
    learn_margin=1.75,
)


@dataclass(frozen=True)
class Trainer:
    """What every stage works with. Finished stages and checkpoints are kept in `folder`."""

    corpora: Sequence[Corpus]
    folder: Path
    pool: Pool
    noises: Sequence[Floats] = ()

    def build(self, kind: Kind) -> Model:
        speakers = {segment.speaker for corpus in self.corpora for segment in corpus.segments}
        names = tuple(sorted(name for name in speakers if not is_held_out(name)))
        if kind == "default":
            with needs_extra("train"):
                import sayso.training.networks.recipes  # noqa: F401
            network = self._once("speaker", Graph, self._speaker_network)
        paper: Literal["classic", "picasso"] = "picasso" if kind == "picasso" else "classic"
        cepstral = self._once(
            paper, CepstralScorer, lambda: train_cepstral_scorer(self.corpora, paper, self.pool)
        )
        seen, unseen = assemble(self.corpora, names, self.pool, pronounce=kind != "default")
        scorers: dict[str, AnyScorer] = {"cepstral": cepstral}
        if kind == "default":
            world = cepstral.world
            front = self._once("phonetic", PhoneticFrontEnd, lambda: self._phonetic_network(world))
            phonetic = fit_timbre(PhoneticScorer(front, world), seen, self.noises, self.pool)
            scorers = {"phonetic": phonetic, "network": EmbeddingScorer(network)}
        model = Model(scorers | {"quality": QualityScorer()}, BLANK, names)
        return refit(model, seen, unseen, self.noises, self.pool, THOROUGH_TURNS)

    def _phonetic_network(self, world: WorldModel) -> PhoneticFrontEnd:
        from sayso.training.networks.recipes import train_phonetic_network

        speech, labels = label_speech(self.corpora, world, self.pool)
        checkpoint = self._path("phonetic-checkpoint")
        return train_phonetic_network(speech, labels, self.noises, checkpoint, self.pool)

    def _speaker_network(self) -> Graph:
        from sayso.training.networks.recipes import train_speaker_network

        segments = [s for s in labelled_segments(self.corpora) if not is_held_out(s.speaker)]
        if not (voices := gather_voices(segments, self.pool)):
            raise InvalidInput("the speaker network needs speakers with a second of speech or more")
        checkpoint = self._path("speaker-checkpoint")
        return train_speaker_network(voices, self.noises, checkpoint, self.pool)

    def _once(self, name: str, kind: type[Part], make: Callable[[], Part]) -> Part:
        path = self._path(name)
        if not path.exists():
            save(make(), path)
        return unpack(kind, path.read_bytes())

    def _path(self, name: str) -> Path:
        """Named for the data too, so that a run never resumes from one on other data."""
        data = repr([corpus.segments for corpus in self.corpora]) + str(len(self.noises))
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{name}-{hashlib.sha256(data.encode()).hexdigest()[:12]}.safetensors"
