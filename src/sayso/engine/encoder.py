"""Adding a pretrained encoder to a model, with nothing fitted to it.

Whitened by the cohort, any good encoder's cosines have about the spread of the built-in network's.
So they go through that network's own text-independent fusion, and the result is blended in.
"""

from dataclasses import replace

from sayso.backend.backend import SPEAKER, TRUST, Backend
from sayso.backend.fusion import BIAS, Fusion, Weights
from sayso.engine.model import Model
from sayso.errors import InvalidInput
from sayso.scorers.embedding import EmbeddingScorer

NETWORK, ENCODER = "network", "encoder"
BUILT_IN = "built_in"  # the speaker score without the encoder

# The encoder's share of the score. It holds up from day to day, but is weak on a single word, and
# the built-in score has more to go on when the words are right.
SHARE, LESS_IF_BRIEF, LESS_IF_RIGHT_WORDS = 0.85, 0.4, 0.1
# Two scores that err apart blend into a narrower spread, so the same threshold can spare this much.
BLEND_GAIN = 0.4  # nats
# A built-in score near the threshold or over it suggests the very telephone and room of the
# enrolment, where it is the better judge. This share of its excess is added.
EXCESS_SHARE, EXCESS_FROM = 0.4, -1.0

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
    alone = _for_encoder(backend.fusions["free"])
    start = backend.thresholds[SPEAKER].standard + EXCESS_FROM
    fusions = {kind: _blended(each, alone, start) for kind, each in backend.fusions.items()}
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
        fusions[kind] = Fusion(sums, tuple(gate for gate in fusion.gates if gate in sums))
    others = model.only([name for name in model.scorers if name != ENCODER])
    return replace(others, backend=replace(model.backend, fusions=fusions))


def steepened(mark: float, backend: Backend, ready: float) -> float:
    """The excess makes a password's score rise faster over the standard threshold, for an impostor
    too. So the pass marks of stricter levels stand that much further out.
    """
    return mark + EXCESS_SHARE * ready * max(mark - backend.thresholds[SPEAKER].standard, 0.0)


def _for_encoder(free: Fusion) -> dict[str, Weights]:
    """The sums of `free`, under other names, on the encoder's cosine."""
    names = {name: f"{ENCODER}_{name}" for name in free.sums}
    names[f"{NETWORK}.whitened"] = f"{ENCODER}.whitened"
    return {
        names[name]: {
            "*".join(names.get(factor, factor) for factor in term.split("*")): weight
            for term, weight in weights.items()
        }
        for name, weights in free.sums.items()
    }


def _blended(fusion: Fusion, alone: dict[str, Weights], start: float) -> Fusion:
    own, share, excess, gate = (f"{ENCODER}_{n}" for n in (SPEAKER, "share", "excess", "gate"))
    sums = {BUILT_IN if name == SPEAKER else name: each for name, each in fusion.sums.items()}
    sums |= alone
    sums[share] = {READY: SHARE, f"{READY}*quality.brevity": -LESS_IF_BRIEF}
    blend = {BUILT_IN: 1.0, f"{share}*{own}": 1.0, f"{share}*{BUILT_IN}": -1.0, READY: BLEND_GAIN}
    if TRUST not in sums:
        return Fusion(sums | {SPEAKER: blend | {READY: 0.0}}, fusion.gates)
    sums[share][f"{READY}*{TRUST}"] = -LESS_IF_RIGHT_WORDS
    sums |= {excess: {BUILT_IN: 1.0, BIAS: -start}, gate: {excess: 1.0}}
    blend[f"{READY}*{TRUST}*{gate}*{excess}"] = EXCESS_SHARE
    return Fusion(sums | {SPEAKER: blend}, (*fusion.gates, gate))
