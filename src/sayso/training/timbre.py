"""Fitting the space of timbre, on pairs of sayings that the phonetic scorer has aligned."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sayso.audio import Utterance
from sayso.errors import UnusableAudio
from sayso.parallel import Pool
from sayso.progress import track
from sayso.scorers.phonetic import AlignedPair, PhoneticScorer
from sayso.scorers.timbre import TimbreSpace, weighted
from sayso.training.plans import TrialPlan, plan_trials
from sayso.training.simulation import simulate
from sayso.training.speakers import Speaker
from sayso.units import Floats
from sayso.words.alignment import SILENCE
from sayso.words.password import Take

MOST_SIMULATIONS = 60
IMPOSTOR_SHARE = 0.4  # of their many trials is plenty
SIZE = 48  # directions are kept, of most worth
REGULARISATION = 0.1  # of an owner's mean variance, added in every direction


def fit_timbre(
    scorer: PhoneticScorer, speakers: Sequence[Speaker], noises: Sequence[Floats], pool: Pool
) -> PhoneticScorer:
    """If nobody repeated any words, there is nothing to fit, and timbre is not measured."""
    plans = plan_trials(speakers, ["phrase"] * min(len(speakers), MOST_SIMULATIONS))
    scorer = replace(scorer, timbre=None)
    found = track(pool.map(_align, plans, shared=(scorer, noises)), len(plans), "Fitting timbre")
    pairs = [pair for some in found for pair in some]
    owners, impostors = ([m for m, own in pairs if own == side] for side in (True, False))
    if not (owners and impostors):
        return scorer
    return replace(scorer, timbre=timbre_space(owners, impostors))


def timbre_space(owners: Sequence[AlignedPair], impostors: Sequence[AlignedPair]) -> TimbreSpace:
    """The metric is that of the log-likelihood ratio between two Gaussians of differences."""
    within, between = _spread(owners), _spread(impostors)
    ridge = REGULARISATION * np.trace(within) / len(within) * np.eye(len(within))
    worths, axes = np.linalg.eigh(np.linalg.inv(within + ridge) - np.linalg.inv(between + ridge))
    metric = (axes * np.sqrt(np.maximum(worths, 0)))[:, -SIZE:]

    everyone = [*owners, *impostors]
    content = np.concatenate([weighted(m.content, m.weights) for m in everyone])
    spectra = np.concatenate([weighted((m.own + m.call) / 2, m.weights) for m in everyone])
    gram = (content.T @ content).astype(float) + np.eye(content.shape[1])
    world = np.linalg.solve(gram, content.T @ spectra) @ metric
    return TimbreSpace(metric.astype(np.float32), world.astype(np.float32))


def _spread(pairs: Sequence[AlignedPair]) -> Floats:
    differences = np.concatenate([weighted(m.call - m.own, m.weights) for m in pairs])
    spread: Floats = differences.T @ differences / sum(float(m.weights.sum()) for m in pairs)
    return spread.astype(float)


def _align(
    shared: tuple[PhoneticScorer, Sequence[Floats]], plan: TrialPlan
) -> list[tuple[AlignedPair, bool]]:
    """Trials of the right words, each with whether its caller was the owner."""
    scorer, noises = shared
    simulation, rng = simulate(plan, noises), np.random.default_rng(plan.seed)
    calls, pairs = [scorer.extract(Utterance(call)) for call in simulation.calls], []
    for number, enrolment in enumerate(simulation.owners):
        takes = [Take(scorer.extract(Utterance(take.data))) for take in enrolment.takes]
        try:
            template = scorer.enroll(enrolment.password, takes)
        except UnusableAudio:
            continue
        for trial in (t for t in simulation.trials if t.owner == number and t.same_words):
            call, own = calls[trial.call], trial.caller == enrolment.name
            alignment = (own or rng.random() < IMPOSTOR_SHARE) and template.words.align(
                call.track, ""
            )
            if alignment and (alignment.states != SILENCE).any():
                pairs.append((scorer.pair(template, call, alignment), own))
    return pairs
