"""Adding a pretrained encoder to a model, with nothing fitted to it."""

from dataclasses import replace

from sayso.engine.model import Model
from sayso.errors import InvalidInput
from sayso.scorers.embedding import EmbeddingScorer

ENCODER = "encoder"


def takes_encoder(model: Model) -> bool:
    return "network" in model.scorers


def check_takes_encoder(model: Model) -> None:
    if not takes_encoder(model):
        raise InvalidInput(
            "this model cannot use an encoder; use the default one, or one calibrated from it"
        )


def with_encoder(model: Model, encoder: EmbeddingScorer) -> Model:
    check_takes_encoder(model)
    return replace(model, scorers=model.scorers | {ENCODER: encoder})
