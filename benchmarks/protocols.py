"""Fredouille's protocols (section 5.1), with every call passing through a rule for learning."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TypeAlias

import numpy as np
from labelled import LabelledCall, LabelledCaller

from sayso.engine.judging import Judgement, Task, judge
from sayso.engine.model import Model, Voiceprint
from sayso.metrics import ErrorRates, eer, error_rates
from sayso.policy.learning import Evidence, is_drifting

ATTACKS = 5  # calls of the one impostor in P2

Rule: TypeAlias = Callable[[Model, Voiceprint, LabelledCall, Judgement], Voiceprint | None]


def never(
    model: Model, voiceprint: Voiceprint, call: LabelledCall, found: Judgement
) -> Voiceprint | None:
    return None


def guarded(
    model: Model, voiceprint: Voiceprint, call: LabelledCall, found: Judgement
) -> Voiceprint | None:
    return found.learned


def unguarded(
    model: Model, voiceprint: Voiceprint, call: LabelledCall, found: Judgement
) -> Voiceprint | None:
    """Learn whatever is accepted, as the papers do."""
    return model.adapt(voiceprint, call.take) if found.verdict.accepted else None


def forced(
    model: Model, voiceprint: Voiceprint, call: LabelledCall, found: Judgement
) -> Voiceprint | None:
    """Learn every call, as the paper's own P2 does."""
    return model.adapt(voiceprint, call.take)


def monitored(
    model: Model, voiceprint: Voiceprint, call: LabelledCall, found: Judgement
) -> Voiceprint | None:
    """As if every call passed the thresholds, which leaves the monitor alone to stop it."""
    evidence = Evidence(found.scores["speaker"], call.first.scores["speaker"])
    return None if is_drifting(voiceprint.recent) else model.adapt(voiceprint, call.take, evidence)


@dataclass(frozen=True)
class Attempt:
    owner: bool
    score: float
    accepted: bool
    learned: bool


@dataclass(frozen=True)
class Run:
    """What became of one caller's calls, and of their voiceprint."""

    attempts: tuple[Attempt, ...]
    voiceprint: Voiceprint


def play(model: Model, voiceprint: Voiceprint, calls: Iterable[LabelledCall], rule: Rule) -> Run:
    """Score each call against the voiceprint that the calls before it left."""
    attempts = []
    for call in calls:
        found = call.first
        if voiceprint.has_learned or found.verdict.accepted:
            task = Task.of(call.take.digits, learn=True)
            found = judge(model, voiceprint, call.take.data, task, call.cohort)
        after, owner = rule(model, voiceprint, call, found), call.label == "target"
        attempts.append(
            Attempt(owner, found.scores["speaker"], found.verdict.accepted, bool(after))
        )
        voiceprint = after or voiceprint
    return Run(tuple(attempts), voiceprint)


def p0(model: Model, caller: LabelledCaller, rule: Rule) -> Run:
    """The owner's and impostors' calls at random, each keeping their order."""
    owner, impostors = caller.labelled("target"), caller.labelled("impostor")
    rng = np.random.default_rng(caller.number)  # the same order under every rule
    turns = rng.permutation([0] * len(owner) + [1] * len(impostors))
    queues = iter(owner), iter(impostors)
    return play(model, caller.voiceprint, [next(queues[turn]) for turn in turns], rule)


def p1(model: Model, caller: LabelledCaller, rule: Rule) -> Run:
    """All the impostors' calls before any of the owner's."""
    calls = caller.labelled("impostor") + caller.labelled("target")
    return play(model, caller.voiceprint, calls, rule)


def p2(model: Model, caller: LabelledCaller, rule: Rule) -> Run:
    """The closest impostor attacks, and all other calls test what he left: the paper's IM+IA."""
    attacks = closest_impostor(caller)[:ATTACKS]
    attack = play(model, caller.voiceprint, attacks, rule)
    others = (call for call in caller.calls if call.label != "wrong-text" and call not in attacks)
    test = play(model, attack.voiceprint, others, never)
    return replace(test, attempts=attack.attempts + test.attempts)


def closest_impostor(caller: LabelledCaller) -> list[LabelledCall]:
    """The calls of the impostor who scores highest, on average, against the enrolment."""
    return max(
        caller.impostors(),
        key=lambda calls: fmean(call.first.scores["speaker"] for call in calls),
        default=[],
    )


@dataclass(frozen=True)
class Outcome:
    """A protocol's figures over all callers."""

    eer: float
    rates: ErrorRates  # of the decisions taken
    owner_updates: int
    impostor_updates: int

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Outcome":
        attempts = [attempt for run in runs for attempt in run.attempts]
        sides = [[each for each in attempts if each.owner == owner] for owner in (True, False)]
        owner_updates, impostor_updates = (sum(each.learned for each in side) for side in sides)
        return cls(
            eer(*(np.array([each.score for each in side]) for side in sides)),
            error_rates(*(np.array([each.accepted for each in side]) for side in sides)),
            owner_updates,
            impostor_updates,
        )
