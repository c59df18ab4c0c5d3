"""Fitting the fusion: logistic regression from a model's measures to log-likelihood ratios."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from sayso.backend.backend import SPEAKER, TEXT, TaskKind
from sayso.backend.fusion import BIAS, Fusion, Weights, factors, term, weigh
from sayso.engine.model import Model
from sayso.scorers.base import Role
from sayso.training.trials import Trials
from sayso.units import Bools, Floats

TEXT_INDEPENDENT, TEXT_DEPENDENT, TRUST = "text_independent", "text_dependent", "trust"
HALF_TRUST = -2.0  # the text score at which the text-dependent measures count half
LEARNED = "quality.learned"

LEAST_TRIALS = 20  # of each kind; with fewer, the weights stay as they were
# The pull of the earlier weights on each standardised term, over the number of speakers seen. It
# is firmer for terms that rare conditions bring in, which a few trials would otherwise decide.
PRIOR, CONDITION_PRIOR = 0.02, 0.15
NEWTON_STEPS = 30


def fit_fusions(trials: Trials, model: Model) -> dict[TaskKind, Fusion]:
    """Each sum is refitted on the trials that bear on it, if there are enough."""
    old = model.backend.fusions
    earlier, fit = old["phrase"].sums, Fitter(model)
    voice = model.measures_in(Role.TEXT_INDEPENDENT)
    free = trials.where(trials["task"] == "free")
    # Without an embedding, wrong words leave no evidence of the voice, which is an LLR of zero.
    independent = (
        fit(free, fit.terms(voice), free.same_voice, earlier[TEXT_INDEPENDENT]) if voice else {}
    )

    said = trials.where(trials["same_words"])
    said.columns[TEXT_INDEPENDENT] = np.zeros(len(said)) + weigh(independent, said.columns)
    words = model.measures_in(Role.WORDS, Role.WORD_FAULT)
    terms = [
        *fit.terms(model.measures_in(Role.TEXT_DEPENDENT)),
        TEXT_INDEPENDENT if voice else words[0],
    ]
    dependent = fit(said, terms, said.same_voice, earlier[TEXT_DEPENDENT])

    speaker = {
        TEXT_INDEPENDENT: 1.0,
        f"{TRUST}*{TEXT_DEPENDENT}": 1.0,
        f"{TRUST}*{TEXT_INDEPENDENT}": -1.0,
        LEARNED: earlier[SPEAKER][LEARNED],
    }
    fusions: dict[TaskKind, Fusion] = {}
    for kind in "phrase", "digits":
        own = trials.where((trials["task"] == kind) & trials.same_voice)
        sums = {
            TEXT: fit(own, [*fit.terms([]), *words], own["same_words"], old[kind].sums[TEXT]),
            TEXT_INDEPENDENT: independent,
            TEXT_DEPENDENT: dependent,
            TRUST: {TEXT: 2.0, BIAS: -2 * HALF_TRUST},
            SPEAKER: speaker,
        }
        fusions[kind] = Fusion(sums, (TRUST,))
    return fusions


class Fitter:
    """Logistic regression in which no measure may count the wrong way."""

    def __init__(self, model: Model) -> None:
        self._conditions = model.measures_in(Role.CONDITION)
        self._faults = model.measures_in(Role.WORD_FAULT)

    def terms(self, likenesses: Sequence[str]) -> list[str]:
        """Each condition may shift the score, and change the worth of each likeness."""
        products = map("*".join, product(likenesses, self._conditions))
        return [BIAS, *self._conditions, *likenesses, *products]

    def __call__(
        self, trials: Trials, terms: Sequence[str], truth: Bools, earlier: Weights
    ) -> Weights:
        if min(truth.sum(), (~truth).sum()) < LEAST_TRIALS:
            return earlier
        design = np.column_stack([np.ones(len(truth)) * term(t, trials.columns) for t in terms])
        start = np.array([earlier.get(name, 0.0) for name in terms])
        pull = np.array([self._firmness(t, trials) for t in terms]) / len(set(trials["owner"]))
        found = logistic_regression(design, truth, start, pull).tolist()
        weights = {name: weight for name, weight in zip(terms, found, strict=True) if weight}
        # Terms that overlap can cancel each other on few trials, and reward a worse match.
        sound = [name for name in terms if weights.get(name, 0) * self._direction(name) >= 0]
        return weights if len(sound) == len(terms) else self(trials, sound, truth, earlier)

    def _firmness(self, name: str, trials: Trials) -> float:
        if name in (BIAS, *self._conditions):
            return PRIOR
        measure, *condition = factors(name)
        return (CONDITION_PRIOR if condition else PRIOR) * (float(trials[measure].var()) + 1e-4)

    def _direction(self, name: str) -> int:
        """The sign that a term's weight must have; 0 for either."""
        if len(factors(name)) != 1 or name in self._conditions:
            return 0
        return -1 if name in self._faults else 1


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
