"""What a model measures in simulations, as one table with a row for each trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.audio import Audio, Utterance, check_quality
from sayso.engine.judging import Task, judge
from sayso.engine.model import Model, Observation, Voiceprint
from sayso.errors import UnusableAudio
from sayso.parallel import Pool
from sayso.progress import track
from sayso.training.plans import TrialPlan
from sayso.training.simulation import SimulatedEnrolment, Simulator
from sayso.units import Bools, Floats
from sayso.words.password import Password, Take

Row = dict[str, float | str | bool]


@dataclass(frozen=True)
class Trials:
    """Columns: the model's measures and scores, and `accepted`, `task`, `clean`, `owner`,
    `caller` and `same_words`.
    """

    columns: dict[str, NDArray[Any]]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self["task"]) if self.columns else 0

    @property
    def same_voice(self) -> Bools:
        same: Bools = self["owner"] == self["caller"]
        return same

    def where(self, chosen: Bools) -> "Trials":
        return Trials({name: column[chosen] for name, column in self.columns.items()})


def run_trials(
    model: Model,
    plans: Sequence[TrialPlan],
    noises: Sequence[Floats],
    pool: Pool,
) -> Trials:
    found = track(pool.map(_measure, plans, shared=(model, noises)), len(plans), "Running trials")
    rows = [row for some in found for row in some]
    return Trials({name: np.array([row[name] for row in rows]) for name in (rows or [{}])[0]})


def _extract(model: Model, audio: Audio) -> Observation | None:
    """None for a call that would be asked for again."""
    try:
        check_quality(utterance := Utterance(audio))
    except UnusableAudio:
        return None
    return model.extract(utterance)


def _enrol(model: Model, password: Password, enrolment: SimulatedEnrolment) -> Voiceprint | None:
    """None for takes that would be refused."""
    takes = [Take(call, t.digits) for t in enrolment.takes if (call := _extract(model, t.data))]
    try:
        return model.enroll(password, takes) if takes else None
    except UnusableAudio:
        return None


def _judged(model: Model, voiceprint: Voiceprint, call: Observation, task: Task) -> Row:
    found = judge(model, voiceprint, call, task)
    scores = {name: found.scores.get(name, np.nan) for name in model.backend.thresholds}
    return {**found.measures, **scores, "accepted": found.verdict.accepted}


def _measure(shared: tuple[Model, Sequence[Floats]], plan: TrialPlan) -> list[Row]:
    model, noises = shared
    simulation = Simulator(plan, noises).simulate()
    voiceprints = [_enrol(model, simulation.password, each) for each in simulation.enrolments]
    kind = plan.task if plan.task in model.backend.fusions else "phrase"
    calls = [_extract(model, call) for call in simulation.calls]
    return [
        {
            **_judged(model, voiceprint, call, Task(kind, trial.prompt)),
            "task": plan.task,
            "clean": plan.clean,
            "owner": simulation.enrolments[trial.enrolment].name,
            "caller": trial.caller,
            "same_words": trial.same_words,
        }
        for trial in simulation.trials
        if (voiceprint := voiceprints[trial.enrolment]) and (call := calls[trial.call])
    ]
