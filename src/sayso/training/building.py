"""A whole model from Kaldi data folders, in stages that an interrupted run does not repeat."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

from sayso.engine.archive import save, unpack
from sayso.engine.catalog import load_model
from sayso.engine.embedding import Embedder
from sayso.engine.graph import Graph
from sayso.engine.hmm_engine import HmmEngine
from sayso.engine.listener import Listener
from sayso.engine.model import Model
from sayso.errors import InvalidInput, needs_extra
from sayso.parallel import Pool
from sayso.training.acoustic import train_hmm_engine
from sayso.training.calibration import THOROUGH_TURNS, assemble, refit
from sayso.training.corpus import Corpus
from sayso.training.labels import label_speech
from sayso.training.progress import Stages, unwatched
from sayso.training.timbre import fit_timbre
from sayso.training.voices import gather_voices, is_held_out, labelled_segments
from sayso.units import Floats

Kind = Literal["default", "classic", "picasso"]
Part = TypeVar("Part")


@dataclass(frozen=True)
class Workshop:
    """What every stage works with. Finished stages and checkpoints are kept in `folder`."""

    corpora: Sequence[Corpus]
    folder: Path
    pool: Pool
    noises: Sequence[Floats] = ()
    stages: Stages = unwatched

    def build(self, kind: Kind) -> Model:
        """The fusion and thresholds start from those of the shipped model of the same kind."""
        speakers = {segment.speaker for corpus in self.corpora for segment in corpus.segments}
        heard = tuple(sorted(name for name in speakers if not is_held_out(name)))
        if kind == "default":
            with needs_extra("train"):  # now, and not after the stages that do without it
                import sayso.training.networks.recipes  # noqa: F401
            network = self._once("speaker", Graph, self._speaker_network)
        paper: Literal["classic", "picasso"] = "picasso" if kind == "picasso" else "classic"
        hmm = self._once(
            paper,
            HmmEngine,
            lambda: train_hmm_engine(self.corpora, paper, self.pool, self.stages("Phone models")),
        )
        shipped = load_model(kind)
        model = Model(hmm, shipped.fusion, shipped.thresholds, heard=heard)
        taught, unheard = assemble(self.corpora, heard, self.pool, pronounce=kind != "default")
        if kind == "default":
            listener = self._once("listener", Listener, lambda: self._listener_network(hmm))
            listener = fit_timbre(
                listener, hmm, taught, self.noises, self.pool, self.stages("Timbre")
            )
            model = replace(model, listener=listener, embedders={"network": Embedder(network)})
        return refit(model, taught, unheard, self.noises, self.pool, self.stages, THOROUGH_TURNS)

    def _listener_network(self, hmm: HmmEngine) -> Listener:
        from sayso.training.networks.recipes import train_listener_network

        progress = self.stages("Listener network")
        speech, labels = label_speech(self.corpora, hmm, self.pool)
        checkpoint = self._path("listener-checkpoint")
        return train_listener_network(speech, labels, self.noises, checkpoint, self.pool, progress)

    def _speaker_network(self) -> Graph:
        from sayso.training.networks.recipes import train_speaker_network

        progress = self.stages("Speaker network")
        segments = [s for s in labelled_segments(self.corpora) if not is_held_out(s.speaker)]
        if not (voices := gather_voices(segments, self.pool)):
            raise InvalidInput("the speaker network needs speakers with a second of speech or more")
        checkpoint = self._path("speaker-checkpoint")
        return train_speaker_network(voices, self.noises, checkpoint, self.pool, progress)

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
