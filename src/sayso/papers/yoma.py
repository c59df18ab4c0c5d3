"""One fold of Yoma's experiments (sections 5.4 to 5.6)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from math import inf

from sayso.papers.bench import (
    Findings,
    Study,
    attempts,
    best,
    enrolled_again,
    to_frames,
    train_world,
    tuned_baseline,
)
from sayso.papers.calls import ENROLMENT_TAKES
from sayso.papers.design import Fold
from sayso.papers.guarded import Guarded, calibrated
from sayso.papers.trials import Attempt, Client, Trials, Unguarded, judge_all, play
from sayso.scorers.cepstral import CepstralScorer, MapAdaptation
from sayso.training.variability import Variability
from sayso.words.password import Password

SHARES = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)  # of enrolment frames within R; 0 is the baseline
TAUS = (0.01, 0.05, 0.25)
WINDOWS = (1, 2, 4, 8)
SCENARIOS = (1, 2)


def radius_name(share: float) -> str:
    return f"R at {share:.0%}"


def sweep_name(tau: float | None, window: int) -> str:
    """With no τ, the name of ISVC combined with the best τ."""
    return f"{f'tau {tau}' if tau else 'isvc+adapt'}, window {window}"


def scenario(number: int, client: Client) -> Sequence[Attempt]:
    """1: the client's attempts, then the impostors'. 2: one client's to two impostors', in turn."""
    if number == 1:
        return client.attempts
    others = client.others
    return list(chain(*([own, *others[2 * n : 2 * n + 2]] for n, own in enumerate(client.own))))


@dataclass(frozen=True)
class _Task:
    """Clients, and scorers that were tuned without the test speakers."""

    tuning: list[Client]
    test: list[Client]
    radii: list[CepstralScorer]  # for each of SHARES
    tuning_trials: list[Trials]  # under each of those
    variability: Variability

    @property
    def chosen(self) -> int:
        return 1 + best(self.tuning_trials[1:])

    @property
    def scorers(self) -> dict[str, CepstralScorer]:
        return {"baseline": self.radii[0], "isvc": self.radii[self.chosen]}

    def adapting(self, isvc: bool, tau: float, window: int) -> CepstralScorer:
        place = self.chosen if isvc else 0
        rule = MapAdaptation(tau, window, self.tuning_trials[place].posterior)
        return replace(self.radii[place], adaptation=rule)


def run_yoma(study: Study, fold: Fold, password: Password) -> Findings:
    found = Findings()
    world_takes = [study.calls[n].enrolment + study.calls[n].matched for n in fold.background]
    plain, unbiased = (
        train_world("classic", password, chain(*world_takes), on) for on in (False, True)
    )

    def task(name: str, clients: Callable[..., Iterator[Client]], *worlds: CepstralScorer) -> _Task:
        tuned = _tuned(worlds, password, partial(clients, study, password), fold)
        _sweep_radius(found, name, tuned)
        return tuned

    digits = task("digits", _digit_clients, plain, unbiased)
    task("names", _name_clients, plain, unbiased)
    task("mixed-with-bias", partial(_digit_clients, mixed=True), plain)
    mixed = task("mixed", partial(_digit_clients, mixed=True), unbiased)
    found.distances = digits.variability.distances
    _sweep_takes(found, study, password, digits)
    tau, window = _sweep_adaptation(found, digits)
    found.choices |= {"τ": tau, "window": window}
    for number in SCENARIOS:
        _run_scenario(found, f"scenario{number}", number, digits, tau, window)
        _run_scenario(found, f"scenario{number}-mixed", number, mixed, tau, window)
    return found


def _digit_clients(
    study: Study, password: Password, scorer: CepstralScorer, group: range, mixed: bool = False
) -> Iterator[Client]:
    tests = {n: study.calls[n].mixed if mixed else study.calls[n].matched for n in group}
    said = {n: attempts(scorer, password, n, tests[n]) for n in group}
    for number in group:
        takes = to_frames(scorer, study.calls[number].enrolment[:ENROLMENT_TAKES])
        impostors = [said[other] for other in study.design.impostors(number)]
        yield Client(number, takes, scorer.enroll(password, takes), said[number], impostors)


def _name_clients(
    study: Study, password: Password, scorer: CepstralScorer, group: range
) -> Iterator[Client]:
    for number in group:
        own = study.calls[number].names[number]
        takes = to_frames(scorer, own[:ENROLMENT_TAKES])
        tests = attempts(scorer, password, number, own[ENROLMENT_TAKES:])
        impostors = [
            attempts(scorer, password, other, study.calls[other].names[number])
            for other in study.design.impostors(number)
        ]
        yield Client(number, takes, scorer.enroll(password, takes), tests, impostors)


def _tuned(
    worlds: Sequence[CepstralScorer],
    password: Password,
    clients: Callable[[CepstralScorer, range], Iterator[Client]],
    fold: Fold,
) -> _Task:
    """First the best baseline that any of `worlds` gives, and then ISVC on top of it."""
    found = [tuned_baseline(world, password, list(clients(world, fold.tuning))) for world in worlds]
    baseline, _ = found[best([trials for _, trials in found])]
    tuning, test = (list(clients(baseline, group)) for group in (fold.tuning, fold.test))
    variability = Variability.of((client.models, client.takes) for client in tuning)
    radii = [replace(baseline, isvc=variability.isvc(share)) for share in SHARES]
    return _Task(tuning, test, radii, judge_all(radii, tuning), variability)


def _sweep_radius(found: Findings, name: str, task: _Task) -> None:
    """Tables 1 and 2, and Figures 4 to 7."""
    results = judge_all(task.radii, task.test)
    for share, scorer, trials in zip(SHARES, task.radii, results, strict=True):
        found.trials[f"{name}-radius", radius_name(share)] = trials
        found.choices[f"{name}: {radius_name(share)}"] = scorer.isvc.radius if scorer.isvc else 0
    found.trials[name, "baseline"], found.trials[name, "isvc"] = results[0], results[task.chosen]
    found.choices[f"{name}: share within R"] = SHARES[task.chosen]
    found.choices[f"{name}: smoothing"] = task.radii[0].smoothing
    found.choices[f"{name}: bias removal"] = task.radii[0].world.bias_removal


def _sweep_takes(found: Findings, study: Study, password: Password, task: _Task) -> None:
    """Figure 8."""
    scorer = task.radii[0]
    for count in range(ENROLMENT_TAKES, min(len(calls.enrolment) for calls in study.calls) + 1):
        clients = [
            replace(client, takes=to_frames(scorer, study.calls[client.number].enrolment[:count]))
            for client in task.test
        ]
        results = judge_all(list(task.scorers.values()), enrolled_again(scorer, password, clients))
        for system, trials in zip(task.scorers, results, strict=True):
            found.trials[f"takes{count}", system] = trials


def _sweep_adaptation(found: Findings, task: _Task) -> tuple[float, int]:
    """Figures 9 and 10, on the tuning speakers. Returns the best τ and window over both."""

    def sweep(tau: float, window: int, isvc: bool = False) -> float:
        scorer, area = task.adapting(isvc, tau, window), 0.0
        for number in SCENARIOS:
            trials = _adapted(scorer, task.tuning, number)
            found.trials[f"tuning{number}", sweep_name(None if isvc else tau, window)] = trials
            area += trials.curve.roc_area
        return area

    tau, window = min(product(TAUS, WINDOWS), key=lambda setting: sweep(*setting))
    for each in WINDOWS:
        sweep(tau, each, isvc=True)
    for number, (system, scorer) in product(SCENARIOS, task.scorers.items()):
        found.trials[f"tuning{number}", system] = _adapted(scorer, task.tuning, number, inf)
    return tau, window


def _run_scenario(
    found: Findings, name: str, number: int, task: _Task, tau: float, window: int
) -> None:
    """Tables 3 and 4, and Figures 11 to 14."""
    for system, scorer in task.scorers.items():
        found.trials[name, system] = _adapted(scorer, task.test, number, inf)
    for system, isvc in (("adapt", False), ("isvc+adapt", True)):
        found.trials[name, system] = _adapted(task.adapting(isvc, tau, window), task.test, number)
    model = calibrated(task.adapting(False, tau, window), task.tuning_trials[0])
    found.trials[name, "guarded"] = Trials.join(
        play(Guarded.start(model, client.models), client, scenario(number, client))[0]
        for client in task.test
    )


def _adapted(
    scorer: CepstralScorer, clients: list[Client], number: int, threshold: float = -inf
) -> Trials:
    """A scenario in which every attempt is learnt, as far as its posterior allows."""
    return Trials.join(
        play(Unguarded.start(scorer, client.models, threshold), client, scenario(number, client))[0]
        for client in clients
    )
