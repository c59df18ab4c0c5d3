"""Fitting the fusion: logistic regression from a model's measures to log-likelihood ratios."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from sayso.backend.backend import SPEAKER, TEXT, TRUST, TaskKind
from sayso.backend.fusion import BIAS, Fusion, Weights, factors, weigh
from sayso.engine.model import Model
from sayso.scorers.base import Role
from sayso.training.trials import Trials
from sayso.units import Bools, Floats

WORDS = "words"
TEXT_INDEPENDENT, TEXT_DEPENDENT = "text_independent", "text_dependent"
HALF_TRUST = -1.0  # the LLR of the words at which the text-dependent measures count half
TRUST_SLOPE = 4.0  # so that they count in full for any words that pass

LEAST_TRIALS = 20  # of each kind; with fewer, the weights stay as they were
# The pull of zero on each standardised term, over the number of speakers seen. It is firmer for
# terms that rare conditions bring in, which a few trials would otherwise decide.
RIDGE, CONDITION_RIDGE = 0.02, 0.3
EARLIER_PULL = 2.0  # of a weight that was fitted before: about that of 70 speakers
NEWTON_STEPS = 30
# The speaker network does better on the corpora that it was trained on than in other languages,
# even on speakers whom it has not met. So a fit on those corpora gives the others too little.
AT_HOME = {Role.TEXT_INDEPENDENT: 1.0, Role.TEXT_DEPENDENT: 2.0}


def blank_fusions() -> dict[TaskKind, Fusion]:
    """For a model that has not been fitted. Every score is 0."""
    return {kind: _password_fusion({}, {}, {}) for kind in ("phrase", "digits")}


def fit_fusions(trials: Trials, model: Model, at_home: bool = False) -> dict[TaskKind, Fusion]:
    """Each sum is refitted on the trials that bear on it, if there are enough.

    `at_home` says that the trials are from the corpora that the model was trained on.
    """
    old, fit = model.backend.fusions, Fitter(model)
    earlier, voice = old["phrase"].sums, model.measures_in(Role.TEXT_INDEPENDENT)
    free, said = trials.where(trials["task"] == "free"), trials.where(trials["same_words"])
    words = model.measures_in(Role.WORDS, Role.WORD_FAULT)

    # Without an embedding, wrong words leave no evidence of the voice, which is an LLR of zero.
    independent: Weights = {}
    if voice:
        independent = fit(free, fit.voice_terms(voice), free.same_voice, earlier[TEXT_INDEPENDENT])
    terms = fit.voice_terms([*model.measures_in(Role.TEXT_DEPENDENT), *(voice or words[:1])])
    terms += model.measures_in(Role.WORD_INFLATION)
    dependent = fit(said, terms, said.same_voice, earlier[TEXT_DEPENDENT])
    if at_home and voice and dependent is not earlier[TEXT_DEPENDENT]:
        dependent = _rebalanced(dependent, said, model)

    fusions: dict[TaskKind, Fusion] = {}
    for kind in "phrase", "digits":
        own = trials.where((trials["task"] == kind) & trials.same_voice)
        terms = [BIAS, *model.measures_in(Role.CONDITION), *words]
        text = fit(own, terms, own["same_words"], old[kind].sums.get(WORDS, old[kind].sums[TEXT]))
        fusions[kind] = _password_fusion(text, independent, dependent)
    if voice:
        fusions["free"] = Fusion({TEXT_INDEPENDENT: independent, SPEAKER: {TEXT_INDEPENDENT: 1.0}})
    return fusions


def _rebalanced(weights: Weights, trials: Trials, model: Model) -> Weights:
    """With the likenesses in the shares of AT_HOME, and calibrated again as a whole."""
    scales = {name: scale for role, scale in AT_HOME.items() for name in model.measures_in(role)}
    shares = {
        term: weight * scales[measure]
        for term, weight in weights.items()
        if (measure := term.partition("*")[0]) in scales
    }
    offsets = [term for term in weights if term not in shares]
    blended = Trials(trials.columns | {"blend": weigh(shares, trials.columns)})
    found = Fitter(model)(blended, [*offsets, "blend"], trials.same_voice, {})
    slope = found.pop("blend", 0.0)
    return found | {term: slope * weight for term, weight in shares.items()}


def _password_fusion(text: Weights, independent: Weights, dependent: Weights) -> Fusion:
    """As the words grow doubtful, the speaker score falls back on what does not need them."""
    sums = {
        WORDS: text,
        TEXT: {WORDS: 1.0},
        TEXT_INDEPENDENT: independent,
        TEXT_DEPENDENT: dependent,
        TRUST: {WORDS: TRUST_SLOPE, BIAS: -TRUST_SLOPE * HALF_TRUST},
        SPEAKER: {
            TEXT_INDEPENDENT: 1.0,
            f"{TRUST}*{TEXT_DEPENDENT}": 1.0,
            f"{TRUST}*{TEXT_INDEPENDENT}": -1.0,
        },
    }
    return Fusion(sums, gates=(TRUST,))


class Fitter:
    """Logistic regression in which no measure may count the wrong way."""

    def __init__(self, model: Model) -> None:
        self._conditions = model.measures_in(Role.CONDITION)
        self._inflations = model.measures_in(Role.INFLATION)
        self._negative = model.measures_in(Role.WORD_FAULT, Role.INFLATION, Role.WORD_INFLATION)

    def voice_terms(self, likenesses: Sequence[str]) -> list[str]:
        """Each condition may shift the score, and change the worth of each likeness."""
        products = map("*".join, product(likenesses, self._conditions))
        return [BIAS, *self._conditions, *self._inflations, *likenesses, *products]

    def __call__(
        self, trials: Trials, terms: Sequence[str], truth: Bools, earlier: Weights
    ) -> Weights:
        if min(truth.sum(), (~truth).sum()) < LEAST_TRIALS:
            return earlier
        start = np.array([earlier.get(name, 0.0) for name in terms])
        pull = np.array([self._pull(name, trials, name in earlier) for name in terms])
        speakers = len(set(trials["owner"]))
        found = logistic_regression(trials.design(terms), truth, start, pull / speakers).tolist()
        weights = {name: weight for name, weight in zip(terms, found, strict=True) if weight}
        # Terms that overlap can cancel each other on few trials, and reward a worse match.
        sound = [name for name in terms if weights.get(name, 0) * self._direction(name) >= 0]
        return weights if len(sound) == len(terms) else self(trials, sound, truth, earlier)

    def _pull(self, name: str, trials: Trials, fitted_before: bool) -> float:
        if name == BIAS:
            return RIDGE
        measure, *condition = factors(name)
        variance = max(float(trials[measure].var()), 0.01)
        return variance * (
            EARLIER_PULL if fitted_before else CONDITION_RIDGE if condition else RIDGE
        )

    def _direction(self, name: str) -> int:
        """The sign that a term's weight must have; 0 for either."""
        if len(factors(name)) != 1 or name in self._conditions:
            return 0
        return -1 if name in self._negative else 1


def logistic_regression(design: Floats, truth: Bools, prior: Floats, pull: Floats) -> Floats:
    """The (terms,) weights that make (trials, terms) `design` a log-likelihood ratio for `truth`.

    Both classes count equally, so that no prior odds remain. `pull` holds each weight to `prior`.
    """
    shares = np.where(truth, 0.5 / truth.sum(), 0.5 / (~truth).sum())
    weights = np.zeros_like(prior)  # from `prior` itself, Newton's steps could overshoot
    for _ in range(NEWTON_STEPS):
        chance = (1 + np.tanh(design @ weights / 2)) / 2
        gradient = design.T @ (shares * (chance - truth)) + pull * (weights - prior)
        curvature = design.T * (shares * chance * (1 - chance)) @ design + np.diag(pull)
        weights -= np.linalg.solve(curvature, gradient)
    return weights
