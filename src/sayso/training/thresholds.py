"""Setting thresholds, so that each level of security keeps its ceiling in every condition."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sayso.backend.backend import SPEAKER, TEXT, Backend, TaskKind
from sayso.backend.fusion import BIAS, Fusion, Weights
from sayso.backend.thresholds import STANDARD
from sayso.engine.model import Model
from sayso.scorers.base import Role
from sayso.training.trials import Trials
from sayso.units import Floats

# The share of each level's ceiling to aim at: the rest is for voices and lines that the fit has not
# met. The stricter level is decided by rare pairs of like voices, of which a fit meets fewer still.
AIMS = {STANDARD: 0.5, STANDARD / 10: 0.25}
LEAST_PASSING = 10  # independent trials over a threshold, for it to be read off and not inferred

# The share that may pass of calls with one word left out, or one digit wrong.
NEAR_MISSES: dict[TaskKind, float] = {"phrase": 0.02, "digits": 0.007}
LEAST_NEAR_MISSES = 100
# Nats, for impostors at each level and for near misses, which all score lower in the training
# corpora than elsewhere.
HOME_MARGINS, HOME_TEXT_MARGIN = {STANDARD: 0.5, STANDARD / 10: 0.8}, 1.0

TAIL = 0.97  # the quantile of impostors' scores that is made the same in every condition
RIDGE = 0.3  # on each offset, so that a condition with few trials keeps the one that it had
REWEIGHTINGS = 40
# Nats. A trial's learned takes are all the owner's, but a real profile can learn a stranger's.
ALLOWANCES = {"quality.learned": 1.25}
# Nats, which come to about 0 for two unlike lines.
HOUSEHOLD: Weights = {BIAS: 0.7, "quality.same_line": -1.5, "quality.same_buzz": -1.0}


def level_impostors(trials: Trials, model: Model, earlier: Backend) -> Backend:
    """Shift the speaker score by the conditions, so that one threshold suits them all.

    Logistic regression makes the best of a typical trial, and lets more impostors through in some
    conditions than in others: on a shared line, say, or with no cohort.
    """
    terms = [BIAS, *model.measures_in(Role.CONDITION, Role.INFLATION)]
    allowances = np.array([ALLOWANCES.get(name, 0.0) for name in terms])
    fusions = dict(model.backend.fusions)
    for kinds in ("phrase", "digits"), ("free",):
        if kinds[0] not in fusions:
            continue
        before = earlier.fusions[kinds[0]].sums[SPEAKER] if kinds[0] in earlier.fusions else {}
        offsets = np.array([before.get(name, -ALLOWANCES.get(name, 0.0)) for name in terms])
        if groups := [group for kind in kinds for group in _impostors(trials, model.backend, kind)]:
            design = np.concatenate([group.design(terms) for group in groups])
            scores = np.concatenate([group[SPEAKER] for group in groups])
            scores += design @ (offsets + allowances)
            tail = design @ (slopes := quantile_regression(design, scores, TAIL))
            offsets -= slopes
            offsets[0] += np.median(tail)
        weights = dict(zip(terms, offsets.tolist(), strict=True))
        fusions |= {kind: _shifted(fusions[kind], SPEAKER, weights) for kind in kinds}
    return replace(model.backend, fusions=fusions)


def fit_thresholds(
    trials: Trials, backend: Backend, may_fall: bool = True, at_home: bool = False
) -> Backend:
    """Without trials of the right words, nothing is known of them, and no threshold is lowered.

    Every task shares the thresholds, so the other tasks' scores are shifted to suit them.
    `at_home` says that the trials are from the corpora that the model was trained on.
    """
    margins = HOME_MARGINS if at_home else dict.fromkeys(AIMS, 0.0)
    text_margin = HOME_TEXT_MARGIN if at_home else 0.0
    old, fusions = backend.thresholds[SPEAKER], dict(backend.fusions)
    groups = [group for kind in NEAR_MISSES for group in _impostors(trials, backend, kind)]
    marks = [old.at(level) for level in AIMS]
    if groups:
        needed = [_mark(groups, level) + margins[level] for level in AIMS]
        marks = needed if may_fall else list(map(max, marks, needed))
    if "free" in fusions and (groups := list(_impostors(trials, backend, "free"))):
        spare = min(
            mark - _mark(groups, level) - margins[level]
            for mark, level in zip(marks, AIMS, strict=True)
        )
        fusions["free"] = _shifted(
            fusions["free"], SPEAKER, {BIAS: spare if may_fall else min(spare, 0)}
        )
    for kind, share in NEAR_MISSES.items():
        near = trials.where(trials["near_miss"] & (trials["task"] == kind))
        if len(near) >= LEAST_NEAR_MISSES:
            passing = threshold_for(fusions[kind](near.columns)[TEXT], share, len(near))
            excess = max(passing + text_margin - backend.thresholds[TEXT].standard, 0)
            fusions[kind] = _shifted(fusions[kind], TEXT, {BIAS: -excess})
    new = replace(old, standard=marks[0], per_decade=marks[1] - marks[0])
    return replace(backend, fusions=fusions, thresholds=backend.thresholds | {SPEAKER: new})


def guard_households(backend: Backend, model: Model) -> Backend:
    """Take back, on the owner's own line, some of what a cohort with the same words has given.

    In a fit's trials a shared line is the whole site's, so whitening removes it. A household's is
    not. This comes after the thresholds, which would otherwise fall to undo it.
    """
    doubts, fusions = model.measures_in(Role.WORD_INFLATION), dict(backend.fusions)
    for kind in NEAR_MISSES if doubts else ():
        guard = {"household": HOUSEHOLD, "known": {BIAS: 1.0} | dict.fromkeys(doubts, -1.0)}
        shifted = _shifted(fusions[kind], SPEAKER, {"known*household": 1.0})
        fusions[kind] = replace(shifted, sums=guard | shifted.sums)
    return replace(backend, fusions=fusions)


def threshold_for(scores: Floats, rate: float, independent: int) -> float:
    """The log-likelihood ratio that at most `rate` of these false trials reach.

    Where the trials are too few to tell, it extrapolates from the lowest rate that they can show,
    as if the tail grew no steeper.
    """
    seen = min(max(rate, LEAST_PASSING / independent), 0.2)
    nearer, last = np.quantile(scores, [1 - 4 * seen, 1 - seen], method="higher")
    return float(last + (last - nearer) / np.log(4) * np.log(seen / rate))


def quantile_regression(design: Floats, values: Floats, quantile: float) -> Floats:
    """The (terms,) weights of (trials, terms) `design`, whose first term is the bias.

    By iteratively reweighted least squares, with the other weights pulled towards 0.
    """
    pull = np.diag([1e-6, *[RIDGE] * (design.shape[1] - 1)])
    weights: Floats = np.zeros(design.shape[1])
    weights[0] = np.quantile(values, quantile)
    for _ in range(REWEIGHTINGS):
        errors = values - design @ weights
        shares = np.where(errors > 0, quantile, 1 - quantile) / np.maximum(np.abs(errors), 0.1)
        weights = np.linalg.solve(design.T * shares @ design + pull, design.T @ (shares * values))
    return weights


def _impostors(trials: Trials, backend: Backend, kind: TaskKind) -> Iterator[Trials]:
    """The impostors' trials of a task, scored anew, in a group for each kind of line."""
    chosen = ~trials.same_voice & (trials["task"] == kind)
    for lines in sorted(set(trials["lines"][chosen])):
        group = trials.where(chosen & (trials["lines"] == lines))
        scores = np.zeros(len(group)) + backend.fusions[kind](group.columns)[SPEAKER]
        yield Trials(group.columns | {SPEAKER: scores})


def _mark(groups: Sequence[Trials], level: float) -> float:
    """It aims under the ceiling over all the groups, and keeps to it in each large one."""

    def pairs(*some: Trials) -> int:
        return len({pair for g in some for pair in zip(g["owner"], g["caller"], strict=True)})

    pooled = np.concatenate([group[SPEAKER] for group in groups])
    large = [group for group in groups if pairs(group) * STANDARD >= LEAST_PASSING]
    each = [threshold_for(group[SPEAKER], level, pairs(group)) for group in large]
    return max([threshold_for(pooled, AIMS[level] * level, pairs(*groups)), *each])


def _shifted(fusion: Fusion, score: str, offsets: Weights) -> Fusion:
    old = fusion.sums[score]
    new = old | {term: old.get(term, 0.0) + offset for term, offset in offsets.items()}
    return replace(fusion, sums=fusion.sums | {score: new})
