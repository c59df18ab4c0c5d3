"""Model files: the shipped ones by name, and users' own by path."""

import pkgutil
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from sayso import scorers
from sayso.archive import Archive, save
from sayso.backend.backend import Backend
from sayso.engine.migration import FORMAT, migrate
from sayso.engine.model import Model
from sayso.errors import InvalidInput
from sayso.scorers.base import Scorer

SHIPPED = ("default", "classic", "picasso")
SHIPPED_FOLDER = Path(__file__).parents[1] / "models"


@dataclass(frozen=True)
class ModelFile:
    """The stored format. A scorer is its kind and its fields."""

    scorers: dict[str, tuple[str, Any]]
    backend: Backend
    training_speakers: tuple[str, ...]
    format: int = FORMAT


def load_model(source: str | Path | Model | None = None) -> Model:
    """Load a shipped model by name, or any other by path. None is the default model."""
    if isinstance(source, Model):
        return source
    source = source or "default"
    path = SHIPPED_FOLDER / f"{source}.safetensors" if source in SHIPPED else Path(source)
    if not path.is_file():
        raise InvalidInput(f"{source}: no such model; give a file, or one of {', '.join(SHIPPED)}")
    try:
        return _parse(path.read_bytes())
    except (ValueError, LookupError, TypeError) as error:
        raise InvalidInput(f"{source}: not a model that this sayso can read ({error})") from error


def save_model(model: Model, path: Path) -> None:
    named = {name: (scorer.kind, scorer) for name, scorer in model.scorers.items()}
    save(ModelFile(named, model.backend, model.training_speakers), path)


@lru_cache(maxsize=4)
def _parse(data: bytes) -> Model:
    for module in pkgutil.iter_modules(scorers.__path__):  # each registers its kinds
        import_module(f"{scorers.__name__}.{module.name}")
    archive = Archive(data)
    file = archive.build(ModelFile, migrate(archive.tree))
    built = {
        name: archive.build(Scorer.kinds[kind], fields)
        for name, (kind, fields) in file.scorers.items()
    }
    return Model(built, file.backend, file.training_speakers)
