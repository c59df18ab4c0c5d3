"""Refitting a model's back end on speakers whom it was not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar, cast

import numpy as np

from sayso.backend.backend import SPEAKER, TaskKind
from sayso.backend.thresholds import STANDARD
from sayso.corpus import Corpus
from sayso.engine.encoder import ENCODER, with_encoder, without_encoder
from sayso.engine.model import Model
from sayso.errors import InvalidInput
from sayso.metrics import cllr, eer
from sayso.parallel import Pool
from sayso.scorers.embedding import EmbeddingScorer
from sayso.training.fusion import LEAST_TRIALS, fit_fusions
from sayso.training.plans import TrialPlan, plan_trials
from sayso.training.site_trials import StoredCaller, site_trials
from sayso.training.speakers import Speaker, read_speakers
from sayso.training.thresholds import fit_thresholds, guard_households, level_impostors
from sayso.training.trial_sets import TrialSet
from sayso.training.trials import Trials, run_trials
from sayso.training.voices import labelled_segments
from sayso.training.wccn import fit_wccns
from sayso.units import Floats

TASKS: tuple[TaskKind, ...] = ("phrase", "free", "phrase", "digits", "phrase")  # one turn
QUICK_TURNS, THOROUGH_TURNS = 18, 50  # at most: for `calibrate`, and for `train`
SPEAKERS_A_TURN = 3
MOST_SPEAKERS = 600  # of those that the model was trained on, and again of the others
LEAST_SPEAKERS = 6
HELD_BACK_EVERY = 3

Sites: TypeAlias = Sequence[TrialPlan | TrialSet]
Member = TypeVar("Member")


@dataclass(frozen=True)
class Rates:
    """How a model does on one task at the default level of security. Rates are fractions."""

    eer: float
    cllr: float
    impostors_accepted: float
    owners_refused: float


@dataclass(frozen=True)
class Calibration:
    model: Model
    fitted: int  # speakers
    held_back: int
    before: dict[str, Rates]  # on the speakers held back, by task
    after: dict[str, Rates]

    @property
    def worse(self) -> list[str]:
        """The tasks on which the new model has a higher EER, or lets in too many impostors."""
        return [
            task
            for task, after in self.after.items()
            if (before := self.before.get(task))
            and (
                after.eer > before.eer
                or after.impostors_accepted > max(before.impostors_accepted, STANDARD)
                or (
                    after.owners_refused > before.owners_refused
                    and before.impostors_accepted <= STANDARD
                )
            )
        ]


def calibrate(
    model: Model,
    corpora: Sequence[Corpus],
    pool: Pool,
    *,
    encoder: EmbeddingScorer | None = None,
    noises: Sequence[Floats] = (),
) -> Calibration:
    """Refit `model` on simulated calls by the speakers of `corpora`."""
    seen, unseen = assemble(corpora, model.training_speakers, pool)
    fitted, held_back = _split(sorted(unseen, key=lambda each: (each.corpus, each.gender)))
    new = refit(without_encoder(model), seen, fitted, noises, pool)
    tests = plan_trials(held_back, TASKS * (_turns(fitted) // HELD_BACK_EVERY + 1))
    return _compare(model, new, encoder, (len(fitted), len(held_back)), tests, noises, pool)


def calibrate_on_site(
    model: Model,
    callers: Sequence[StoredCaller],
    pool: Pool,
    *,
    encoder: EmbeddingScorer | None = None,
) -> Calibration:
    """Refit `model` on the takes of a store, just as they were recorded.

    Callers seldom say each other's phrases or share a line, so no threshold falls.
    """
    if len(callers) < LEAST_SPEAKERS:
        raise InvalidInput(
            f"the store has {len(callers)} enrolled callers, and calibrating needs {LEAST_SPEAKERS}"
        )
    fitted, held_back = _split(callers)
    new = fit_backend(without_encoder(model), site_trials(fitted), (), pool, may_fall=False)
    counts = len(fitted), len(held_back)
    return _compare(model, new, encoder, counts, site_trials(held_back), (), pool)


def assemble(
    corpora: Sequence[Corpus], seen: Sequence[str], pool: Pool, pronounce: bool = False
) -> tuple[list[Speaker], list[Speaker]]:
    """The speakers of `corpora` whom a model has seen, and those whom it has not."""
    names, known = {segment.speaker for segment in labelled_segments(corpora)}, set(seen)
    shuffled = np.random.default_rng(0).permutation(sorted(names)).tolist()
    wanted = {
        name
        for side in (True, False)
        for name in [name for name in shuffled if (name in known) == side][:MOST_SPEAKERS]
    }
    speakers = read_speakers(corpora, wanted.__contains__, pool, pronounce)
    unseen = [speaker for speaker in speakers if speaker.name not in known]
    if len(unseen) < LEAST_SPEAKERS:
        raise InvalidInput(
            f"{', '.join(corpus.name for corpus in corpora)}: thresholds need at least "
            f"{LEAST_SPEAKERS} speakers whom the model was not trained on, not {len(unseen)}"
        )
    return [speaker for speaker in speakers if speaker.name in known], unseen


def refit(
    model: Model,
    seen: Sequence[Speaker],
    unseen: Sequence[Speaker],
    noises: Sequence[Floats],
    pool: Pool,
    most_turns: int = QUICK_TURNS,
) -> Model:
    """WCCN learns from everyone; the fusion and the thresholds from the unseen alone."""
    embedders = {n: each for n, each in model.scorers.items() if isinstance(each, EmbeddingScorer)}
    if embedders:
        whitened = fit_wccns(embedders, [*seen, *unseen], noises, pool)
        model = replace(model, scorers=model.scorers | whitened)
    plans = plan_trials(unseen, TASKS * _turns(unseen, most_turns))
    # Data that the model was trained on is no site's own: the real callers may speak any language.
    return fit_backend(model, plans, noises, pool, may_fall=not seen, at_home=bool(seen))


def fit_backend(
    model: Model,
    sites: Sites,
    noises: Sequence[Floats],
    pool: Pool,
    may_fall: bool,
    at_home: bool = False,
) -> Model:
    trials = run_trials(model, sites, noises, pool)
    if not trials or trials.same_voice.sum() < LEAST_TRIALS:
        raise InvalidInput(
            "too few calls to fit thresholds on: it takes several speakers of one gender, "
            "each with four utterances or ten seconds of clear speech"
        )
    fused = replace(
        model, backend=replace(model.backend, fusions=fit_fusions(trials, model, at_home))
    )
    backend = level_impostors(trials, fused, model.backend)
    backend = fit_thresholds(trials, backend, may_fall, at_home)
    return replace(model, backend=guard_households(backend, model))


def rates(trials: Trials) -> dict[str, Rates]:
    """By task."""
    found = {}
    for task in dict.fromkeys(TASKS) if trials else ():
        some = trials.where((trials["task"] == task) & (trials["same_words"] | (task == "free")))
        own = some.same_voice
        if own.any() and not own.all():
            speaker, accepted = some[SPEAKER], some["accepted"]
            scores = speaker[own], speaker[~own]
            errors = float(np.mean(accepted[~own])), float(np.mean(~accepted[own]))
            found[str(task)] = Rates(eer(*scores), cllr(*scores), *errors)
    return found


def _split(everyone: Sequence[Member]) -> tuple[list[Member], list[Member]]:
    """Those to fit on, and those to hold back."""
    fitted = [each for at, each in enumerate(everyone) if at % HELD_BACK_EVERY]
    return fitted, list(everyone[::HELD_BACK_EVERY])


def _compare(
    old: Model,
    new: Model,
    encoder: EmbeddingScorer | None,
    counts: tuple[int, int],
    tests: Sites,
    noises: Sequence[Floats],
    pool: Pool,
) -> Calibration:
    """The new model gets `encoder`, or else the one that the old model has."""
    if encoder := encoder or cast(EmbeddingScorer | None, old.scorers.get(ENCODER)):
        new = with_encoder(new, encoder)
    before, after = (rates(run_trials(each, tests, noises, pool)) for each in (old, new))
    return Calibration(new, *counts, before, after)


def _turns(speakers: Sequence[Speaker], most: int = QUICK_TURNS) -> int:
    return min(most, max(len(speakers) // SPEAKERS_A_TURN, HELD_BACK_EVERY))
