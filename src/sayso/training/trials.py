"""What a model makes of sets of trials, as one table with a row for each trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.audio import Audio, check_quality
from sayso.audio.reading import restore
from sayso.backend.cohort import NO_COHORT, Cohort
from sayso.backend.fusion import term
from sayso.engine.judging import Task, judge
from sayso.engine.model import Model, Observation, Voiceprint
from sayso.errors import UnusableAudio
from sayso.parallel import Pool
from sayso.progress import track
from sayso.training.plans import TrialPlan
from sayso.training.simulation import simulate
from sayso.training.trial_sets import Owner, TrialSet
from sayso.units import Bools, Floats
from sayso.words.password import Take

ALONE_SHARE = 0.3  # of the trials are judged as in a new store, with no cohort

Row = dict[str, float | str | bool]


@dataclass(frozen=True)
class Trials:
    """Columns: the model's measures and scores, and those that `_measure` names."""

    columns: dict[str, NDArray[Any]]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self["task"]) if self.columns else 0

    @property
    def same_voice(self) -> Bools:
        same: Bools = self["owner"] == self["caller"]
        return same

    def design(self, terms: Sequence[str]) -> Floats:
        """(trials, terms)."""
        return np.column_stack([np.ones(len(self)) * term(name, self.columns) for name in terms])

    def where(self, chosen: Bools) -> "Trials":
        return Trials({name: column[chosen] for name, column in self.columns.items()})


def run_trials(
    model: Model, sites: Sequence[TrialPlan | TrialSet], noises: Sequence[Floats], pool: Pool
) -> Trials:
    found = track(pool.map(_measure, sites, shared=(model, noises)), len(sites), "Running trials")
    rows = [row for some in found for row in some]
    return Trials({name: np.array([row[name] for row in rows]) for name in (rows or [{}])[0]})


def _extract(model: Model, audio: Audio) -> Observation | None:
    """None for a call that would be asked for again."""
    try:
        check_quality(utterance := restore(audio))
    except UnusableAudio:
        return None
    return model.extract(utterance)


def _enrol(model: Model, owner: Owner) -> Voiceprint | None:
    """None for takes that would be refused."""
    takes, learned = (
        [Take(call, take.digits) for take in some if (call := _extract(model, take.data))]
        for some in (owner.takes, owner.learned)
    )
    try:
        return reduce(model.adapt, learned, model.enroll(owner.password, takes)) if takes else None
    except UnusableAudio:
        return None


def _measure(shared: tuple[Model, Sequence[Floats]], site: TrialPlan | TrialSet) -> list[Row]:
    """Open-set: neither the owner nor the caller is in a trial's cohort."""
    model, noises = shared
    if isinstance(site, TrialPlan):
        site = simulate(site, noises)
    voiceprints, neighbours = (
        {owner.name: made for owner in some if (made := _enrol(model, owner))}
        for some in (site.owners, site.neighbours)
    )
    members = neighbours or voiceprints
    cohort = Cohort.of({name: model.vectors(each) for name, each in members.items()})
    calls = [_extract(model, call) for call in site.calls]
    rng, rows = np.random.default_rng(len(site.trials)), []
    for trial in site.trials:
        owner, alone = site.owners[trial.owner].name, rng.random() < ALONE_SHARE
        if owner not in voiceprints or not (call := calls[trial.call]):
            continue
        others = NO_COHORT if alone else cohort.without(owner).without(trial.caller)
        kind = trial.task if trial.task in model.backend.fusions else "phrase"
        found = judge(model, voiceprints[owner], call, Task(kind, trial.prompt), others)
        row: Row = {
            **found.measures,
            **{name: found.scores.get(name, np.nan) for name in model.backend.thresholds},
            "accepted": found.verdict.accepted,
            "task": trial.task,
            "corpus": site.corpus,
            "lines": site.lines,
            "alone": alone,
            "owner": owner,
            "caller": trial.caller,
            "same_words": trial.same_words,
            "near_miss": trial.near_miss,
        }
        rows.append(row)
    return rows
