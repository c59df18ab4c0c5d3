"""Setting thresholds, so that each level of security keeps its ceiling in every condition."""

from dataclasses import replace
from itertools import product

import numpy as np

from sayso.backend.backend import SPEAKER, Backend, TaskKind
from sayso.backend.thresholds import STANDARD
from sayso.policy.decision import passes
from sayso.training.trials import Trials
from sayso.units import Floats

AIM = 0.5  # of a ceiling: the rest is left for voices and lines that the fit has not met
LEAST_PASSING = 10  # independent trials over a threshold, for it to be read off and not inferred
# Nats of threshold that divide the false accepts by e. Far out, a calibrated ratio needs 1 or less.
TAIL_LENGTH = 1.4


def fit_thresholds(trials: Trials, backend: Backend, may_fall: bool = True) -> Backend:
    """Without trials of the right words, nothing is known of them, and no threshold is lowered.

    The text threshold stays: it is the point at which the right words become the likelier.
    """
    old, own, levels = backend.thresholds[SPEAKER], trials.same_voice, (STANDARD, STANDARD / 10)
    falls = may_fall and (trials["same_words"] & ~own).any()
    marks = [0.0 if falls else old.at(level) for level in levels]
    for task, clean in product(set(trials["task"]), (True, False)):
        group = trials.where(~own & (trials["task"] == task) & (trials["clean"] == clean))
        if pairs := len(set(zip(group["owner"], group["caller"], strict=True))):
            kind: TaskKind = task if task in backend.fusions else "phrase"
            scores = backend.fusions[kind](group.columns)
            others = [
                passes(scores[name], mark)
                for name, mark in backend.pass_marks(kind, STANDARD).items()
                if name != SPEAKER
            ]
            passing = np.where(np.all(others, axis=0), scores[SPEAKER], -np.inf)
            needed = [threshold_for(passing, AIM * level, pairs) for level in levels]
            marks = list(map(max, marks, needed))
    new = replace(old, standard=marks[0], per_decade=marks[1] - marks[0])
    return replace(backend, thresholds=backend.thresholds | {SPEAKER: new})


def threshold_for(scores: Floats, rate: float, independent: int) -> float:
    """The log-likelihood ratio that at most `rate` of these false trials reach.

    Where the trials are too few to tell, it extrapolates from the lowest rate that they can show.
    """
    seen = min(max(rate, LEAST_PASSING / independent), 0.5)
    return float(np.quantile(scores, 1 - seen, method="higher") + TAIL_LENGTH * np.log(seen / rate))
