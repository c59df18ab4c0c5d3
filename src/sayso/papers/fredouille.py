"""One fold of Fredouille's experiments (sections 4 and 5)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from math import inf

import numpy as np

from sayso.engine.model import Model
from sayso.papers.bench import (
    Findings,
    Study,
    attempts,
    enrolled_again,
    to_frames,
    train_world,
    tuned_baseline,
)
from sayso.papers.design import Fold
from sayso.papers.guarded import Guarded, calibrated, scorer_of
from sayso.papers.trials import (
    Attempt,
    Client,
    Trials,
    Unguarded,
    judge,
    play,
)
from sayso.scorers.cepstral import CepstralScorer
from sayso.words.password import Password

INITIAL, BATCH = 2, 5  # training sessions
IMPOSTORS_A_CLIENT = 1.8  # attempts, as in the paper's 11,628 to 6,478
THRESHOLD_ROUNDS = 3  # in the search for the adaptation threshold
UPDATES = 5  # by the impostor, and then by the client, under P2
ATTACKS = "attacks"  # the impostors' own attempts under P2, where sayso guards the model
P2_TESTS = 5  # the most attempts by the client in each test phase


def run_fredouille(study: Study, fold: Fold, password: Password) -> Findings:
    world_takes = chain(
        *(word for number in fold.background for word in study.calls[number].commands)
    )
    world = train_world("picasso", password, world_takes)
    tuning, test = (_clients(study, group, world, password) for group in (fold.tuning, fold.test))
    scorer, tuning_trials = tuned_baseline(world, password, [_thinned(client) for client in tuning])
    test, model = enrolled_again(scorer, password, test), calibrated(scorer, tuning_trials)

    found = Findings(choices={"commands: smoothing": scorer.smoothing})
    parts = defaultdict(list)
    for client in test:
        for system, trials in _supervised(scorer, password, client):
            parts["supervised", system].append(trials)
        for system, trials in _unique_impostors(model, client):
            parts["p2", system].append(trials)
    found.trials = {name: Trials.join(trials) for name, trials in parts.items()}
    attacks = found.trials.pop(("p2", ATTACKS))
    found.choices["P2, guarded: impostor updates tried"] = len(attacks.learned)
    found.choices["P2, guarded: impostor updates admitted"] = int(attacks.learned.sum())
    _unsupervised(found, model, [_thinned(client) for client in test])
    return found


def _clients(
    study: Study, group: range, scorer: CepstralScorer, password: Password
) -> list[Client]:
    """A client for each word of each speaker, enrolled on the first two sessions."""
    clients = []
    for word in range(len(study.calls[0].commands)):
        sessions = {number: study.calls[number].commands[word] for number in group}
        said = {n: attempts(scorer, password, n, sessions[n][INITIAL:]) for n in group}
        for number in group:
            takes = to_frames(scorer, sessions[number][:INITIAL])
            impostors = [said[other] for other in study.design.impostors(number)]
            models = scorer.enroll(password, takes)
            clients.append(Client(number, takes, models, said[number], impostors))
    return clients


def _thinned(client: Client, after: int = 0, most: int | None = None) -> Client:
    """With only the attempts past the first `after`, and the paper's share of impostors."""
    own = client.own[after:][:most]
    each = round(IMPOSTORS_A_CLIENT * len(own) / max(len(client.impostors), 1)) or 1
    return replace(client, own=own, impostors=[said[after:][:each] for said in client.impostors])


def _supervised(
    scorer: CepstralScorer, password: Password, client: Client
) -> Iterator[tuple[str, Trials]]:
    """Figure 1."""
    later = client.own[: BATCH - INITIAL]
    batch = scorer.enroll(password, [*client.takes, *(attempt.take for attempt in later)])
    _, incremental = play(Unguarded.start(scorer, client.models, -inf), client, later)
    # Equation 3 moves only the means, so this shows how much of any gap is due to the variances.
    means_only = replace(batch.words.gaussians, variances=client.models.words.gaussians.variances)
    systems = {
        "12": client.models,
        "12345": batch,
        "12+3+4+5": incremental.models,
        "12345, means only": replace(batch, words=replace(batch.words, gaussians=means_only)),
    }
    tests = _thinned(client, after=len(later)).attempts
    for system, models in systems.items():
        yield system, judge(scorer, models, client, tests)


def _unsupervised(found: Findings, model: Model, clients: Sequence[Client]) -> None:
    """Figure 2 and Table 1. As in the paper, the threshold is set a posteriori, under P0."""
    rng = np.random.default_rng(0)
    mingled = [(client, shuffled(client, rng)) for client in clients]
    attacked = [(c, sorted(order, key=lambda a: a.voice == c.number)) for c, order in mingled]

    def run(orders: list[tuple[Client, list[Attempt]]], threshold: float) -> Trials:
        return Trials.join(
            play(Unguarded.start(scorer_of(model), client.models, threshold), client, order)[0]
            for client, order in orders
        )

    baseline = trials = run(mingled, inf)
    tried = {}
    for _ in range(THRESHOLD_ROUNDS):  # learning moves the scores, and so the best threshold
        threshold = trials.curve.min_hter_threshold
        tried[threshold] = trials = run(mingled, threshold)
    threshold = min(tried, key=lambda each: tried[each].adaptation_errors.hter)
    found.choices["adaptation threshold"] = threshold
    for name, orders, adapted in ("p0", mingled, tried[threshold]), ("p1", attacked, None):
        found.trials[name, "12"] = baseline
        found.trials[name, "adapt"] = adapted or run(orders, threshold)
        found.trials[name, "guarded"] = Trials.join(
            play(Guarded.start(model, client.models), client, order)[0] for client, order in orders
        )


def shuffled(client: Client, rng: np.random.Generator) -> list[Attempt]:
    """P0: all attempts in random order, but each speaker's in the order spoken."""
    queues = [client.own, *client.impostors]
    turns = rng.permutation(np.repeat(np.arange(len(queues)), [len(queue) for queue in queues]))
    waiting = [iter(queue) for queue in queues]
    return [next(waiting[turn]) for turn in turns]


def _unique_impostors(model: Model, client: Client) -> Iterator[tuple[str, Trials]]:
    """P2 and Figure 3: each impostor in turn attacks a fresh model.

    The paper counts the scores of the adaptation phases too, which are left out here so that all
    four configurations face the same trials.
    """
    scorer, updates = scorer_of(model), min(UPDATES, len(client.own) - 1)
    tests = _thinned(client, after=updates, most=P2_TESTS).attempts
    forced, guarded = (
        Unguarded.start(scorer, client.models, -inf),
        Guarded.start(model, client.models),
    )

    _, refreshed = play(forced, client, client.own[:updates])
    unattacked = {
        "IM": judge(scorer, client.models, client, tests),
        "IM+CA": judge(scorer, refreshed.models, client, tests),
    }
    for impostor in client.impostors:
        yield from unattacked.items()
        _, attacked = play(forced, client, impostor[:updates])
        _, repaired = play(attacked, client, client.own[:updates])
        admitted, resisted = play(guarded, client, impostor[:updates])
        yield "IM+IA", judge(scorer, attacked.models, client, tests)
        yield "IM+IA+CA", judge(scorer, repaired.models, client, tests)
        yield ATTACKS, admitted
        yield "IM+IA guarded", judge(scorer, resisted.models, client, tests)
