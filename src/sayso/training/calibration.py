"""Refitting a model's back end, fusion and thresholds on speakers whom it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sayso.backend.backend import SPEAKER, TaskKind
from sayso.corpus import Corpus
from sayso.engine.model import Model
from sayso.errors import InvalidInput
from sayso.metrics import cllr, eer
from sayso.parallel import Pool
from sayso.scorers.embedding import EmbeddingScorer
from sayso.training.fusion import LEAST_TRIALS, fit_fusions
from sayso.training.plans import plan_trials
from sayso.training.speakers import Speaker, read_speakers
from sayso.training.thresholds import fit_thresholds
from sayso.training.trials import Trials, run_trials
from sayso.training.voices import labelled_segments
from sayso.training.wccn import fit_wccns
from sayso.units import Floats

TASKS: tuple[TaskKind, ...] = (
    "phrase",
    "free",
    "phrase",
    "digits",
    "free",
)  # one turn
QUICK_TURNS, THOROUGH_TURNS = 36, 120  # at most: for `calibrate`, and for `train`
SPEAKERS_A_TURN = 2
MOST_SPEAKERS = 600  # of those unseen, and again of those seen
LEAST_SPEAKERS = 6
HELD_BACK_EVERY = 3  # of the unseen
ENCODER_MARGIN = 1.0  # nats: an encoder lifts impostors further in languages that a fit has not met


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


def calibrate(
    model: Model,
    corpora: Sequence[Corpus],
    pool: Pool,
    *,
    encoder: EmbeddingScorer | None = None,
    noises: Sequence[Floats] = (),
) -> Calibration:
    """Refit `model`, with `encoder` added to it if one is given, and test both on others."""
    seen, unseen = assemble(corpora, model.training_speakers, pool)
    ordered = sorted(unseen, key=lambda speaker: speaker.kind)
    held_back = ordered[::HELD_BACK_EVERY]
    fitted = [speaker for at, speaker in enumerate(ordered) if at % HELD_BACK_EVERY]
    new = refit(_with_encoder(model, encoder) if encoder else model, seen, fitted, noises, pool)
    plans = plan_trials(held_back, TASKS * (_turns(fitted) // HELD_BACK_EVERY + 1))
    before, after = (rates(run_trials(each, plans, noises, pool)) for each in (model, new))
    return Calibration(new, len(fitted), len(held_back), before, after)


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
    """The back end learns from everyone; the fusion and the thresholds from the unseen alone."""
    embedders = {n: each for n, each in model.scorers.items() if isinstance(each, EmbeddingScorer)}
    if embedders:
        whitened = fit_wccns(embedders, [*seen, *unseen], noises, pool)
        model = replace(model, scorers=model.scorers | whitened)
    plans = plan_trials(unseen, TASKS * _turns(unseen, most_turns))
    trials = run_trials(model, plans, noises, pool)
    if not trials or (trials.same_voice & (trials["task"] == "free")).sum() < LEAST_TRIALS:
        raise InvalidInput(
            "too few calls to fit thresholds on: it takes several speakers of one gender, "
            "each with four utterances or ten seconds of clear speech"
        )
    backend = replace(model.backend, fusions=fit_fusions(trials, model))
    # Data that the model was trained on is no site's own: the real callers may speak any language.
    return replace(model, backend=fit_thresholds(trials, backend, may_fall=not seen))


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


def _with_encoder(model: Model, encoder: EmbeddingScorer) -> Model:
    marks = model.backend.thresholds
    raised = replace(marks[SPEAKER], standard=marks[SPEAKER].standard + ENCODER_MARGIN)
    backend = replace(model.backend, thresholds=marks | {SPEAKER: raised})
    return replace(model, scorers=model.scorers | {"encoder": encoder}, backend=backend)


def _turns(speakers: Sequence[Speaker], most: int = QUICK_TURNS) -> int:
    return min(most, max(len(speakers) // SPEAKERS_A_TURN, HELD_BACK_EVERY))
