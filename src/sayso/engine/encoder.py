"""Adding a pretrained encoder to a model, with nothing fitted to it.

Whitened by the cohort, any good encoder's cosines have about the spread of the built-in network's.
So they go through that network's own text-independent fusion, and the result is blended in.
"""

from dataclasses import replace

from sayso.backend.backend import SPEAKER, TRUST
from sayso.backend.fusion import Fusion, Weights
from sayso.engine.model import Model
from sayso.errors import InvalidInput
from sayso.scorers.base import Role
from sayso.scorers.embedding import EmbeddingScorer

NETWORK, ENCODER = "network", "encoder"
BUILT_IN = "built_in"  # the speaker score without the encoder

# The encoder's share of the score. It holds up from day to day, but is weak on a single word, and
# the built-in score has more to go on when the words are right.
SHARE, LESS_IF_BRIEF, LESS_IF_RIGHT_WORDS = 0.9, 0.4, 0.3
# Two scores that err apart blend into a narrower spread, so the same threshold can spare this much.
BLEND_GAIN = 0.5  # nats
# Saying the owner's words lifts a stranger's cosine, unless the cohort says them too.
WORDS_UNKNOWN = 1.0  # nats
# A line that both sides share lifts an encoder's cosine about half as far as the built-in one.
# Free speech keeps the whole discount, with which its allowance for length was set.
SHARED_LINE, LINE_SHARE = "quality.same_", 0.5

READY = f"{ENCODER}.ready"  # 0 until the cohort can put the encoder on a scale


def takes_encoder(model: Model) -> bool:
    return NETWORK in model.scorers and "free" in model.backend.fusions


def check_takes_encoder(model: Model) -> None:
    if not takes_encoder(model):
        raise InvalidInput(
            "this model cannot use an encoder; use the default one, or one calibrated from it"
        )


def with_encoder(model: Model, encoder: EmbeddingScorer) -> Model:
    """In the place of any that the model has. Thresholds stay as they are."""
    check_takes_encoder(model)
    model = without_encoder(model)
    backend = model.backend
    doubts = model.measures_in(Role.WORD_INFLATION)
    fusions = {}
    for kind, fusion in backend.fusions.items():
        alone = _for_encoder(backend.fusions["free"], 1.0 if kind == "free" else LINE_SHARE)
        fusions[kind] = _blended(fusion, alone, doubts)
    scorers = model.scorers | {ENCODER: encoder}
    return replace(model, scorers=scorers, backend=replace(backend, fusions=fusions))


def without_encoder(model: Model) -> Model:
    """The model that `with_encoder` was given."""
    if BUILT_IN not in model.backend.fusions["phrase"].sums:
        return model
    fusions = {}
    for kind, fusion in model.backend.fusions.items():
        sums = {name: each for name, each in fusion.sums.items() if not name.startswith(ENCODER)}
        sums[SPEAKER] = sums.pop(BUILT_IN)
        fusions[kind] = Fusion(sums, fusion.gates)
    others = model.only([name for name in model.scorers if name != ENCODER])
    return replace(others, backend=replace(model.backend, fusions=fusions))


def _for_encoder(free: Fusion, line_share: float) -> dict[str, Weights]:
    """The sums of `free`, under other names, on the encoder's cosine."""
    names = {name: f"{ENCODER}_{name}" for name in free.sums}
    names[f"{NETWORK}.whitened"] = f"{ENCODER}.whitened"
    return {
        names[name]: {
            "*".join(names.get(factor, factor) for factor in term.split("*")): weight
            * (line_share if term.startswith(SHARED_LINE) else 1)
            for term, weight in weights.items()
        }
        for name, weights in free.sums.items()
    }


def _blended(fusion: Fusion, alone: dict[str, Weights], doubts: list[str]) -> Fusion:
    own, share = f"{ENCODER}_{SPEAKER}", f"{ENCODER}_share"
    sums = {BUILT_IN if name == SPEAKER else name: each for name, each in fusion.sums.items()}
    sums |= alone
    sums[share] = {READY: SHARE, f"{READY}*quality.brevity": -LESS_IF_BRIEF}
    blend = {BUILT_IN: 1.0, f"{share}*{own}": 1.0, f"{share}*{BUILT_IN}": -1.0}
    if TRUST in sums:
        sums[share][f"{READY}*{TRUST}"] = -LESS_IF_RIGHT_WORDS
        blend |= {READY: BLEND_GAIN} | {f"{share}*{doubt}": -WORDS_UNKNOWN for doubt in doubts}
    return Fusion(sums | {SPEAKER: blend}, fusion.gates)
