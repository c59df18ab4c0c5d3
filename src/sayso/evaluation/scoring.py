"""`sayso score`: an enrolment list and a trial list to a score file."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sayso.backend.cohort import choose
from sayso.backend.thresholds import parse_security
from sayso.engine.catalog import load_model
from sayso.engine.conversation import NoEncoder, free_model
from sayso.engine.encoder import ENCODER, with_encoder
from sayso.engine.encoder_files import read_encoder
from sayso.engine.model import Model
from sayso.errors import Remedy
from sayso.evaluation import batches
from sayso.evaluation.lists import Lists, read_lists
from sayso.evaluation.shelf import Shelf, empty_shelf
from sayso.evaluation.tables import Table, write_table
from sayso.evaluation.worker import Batch, Candidate, Problem, Recording, Worker
from sayso.files import check_output
from sayso.parallel import Pool, workers
from sayso.policy.decision import Decision
from sayso.policy.enrolment import MIN_TAKES
from sayso.progress import track
from sayso.units import Bools, Floats, Ints
from sayso.words.password import Take
from sayso.words.pronounce import make_password

ADDED = ("speaker_score", "text_score", "decision")

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Scored:
    """What a run came to. `errors` says why there were retries, with one for each cause."""

    trials: int
    accepted: int
    retries: int
    errors: tuple[Problem, ...]

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(map(str, self.errors))


def score(
    enroll: str | Path | None,
    trials: str | Path,
    output: str | Path,
    *,
    model: str | Path | Model | None = None,
    encoder: str | Path | None = None,
    cohort: bool = True,
    free: bool = False,
    security: str | float = "1%",
    learn: bool = False,
    language: str | None = None,
    lexicon: str | Path | None = None,
    channel: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Scored:
    """Write the trial rows, in order, with their scores and decisions added.

    The enrolment list stands for a store, so its models are the cohort; without `cohort`, each is
    alone in a new store. Each recording is decoded and analysed once. The result is the
    same for any `jobs` or `cluster`. With `free`, every model is free speech and no text is read.
    Trials that pair two recordings need no `enroll`.
    """
    lists = read_lists(Path(enroll) if enroll else None, Path(trials), free)
    others = [file for file in (enroll, model, lexicon, encoder) if isinstance(file, str | Path)]
    check_output(Path(output), chain([trials], others, lists.paths))
    loaded = load_model(model)
    if encoder:
        loaded = with_encoder(loaded, read_encoder(encoder))
    if free:
        if ENCODER not in loaded.scorers:
            raise NoEncoder("free speech needs an encoder", remedy=Remedy("encoder", "give {}"))
        loaded = free_model(loaded)
    listed = sum(not each.paired for each in lists.enrolments)  # these come first
    members = choose(range(listed)) if cohort and loaded.cohort_scorers else []
    worker = Worker(loaded, parse_security(security), learn, channel, encoding, free=free)
    candidates = _candidates(lists, members, language, Path(lexicon) if lexicon else None)
    with workers(jobs, cluster) as pool, empty_shelf() as features, empty_shelf() as voiceprints:
        run = _Run(lists, worker, pool, features, voiceprints, problems={})
        scores, accepted = run.complete(candidates, members)
    _write_scores(Path(output), lists.table, scores, accepted)
    retries = int(np.isnan(scores[:, 0]).sum())
    return Scored(len(scores), int(accepted.sum()), retries, tuple(run.problems.values()))


def _candidates(
    lists: Lists, members: list[int], language: str | None, lexicon: Path | None
) -> dict[int, Candidate]:
    """The models that have trials or are in the cohort, by number."""
    password = cache(make_password)
    candidates = {}
    for number in sorted({*lists.models.tolist(), *members}):
        model = lists.enrolments[number]
        candidates[number] = Candidate(
            model.name,
            password("digits" if model.digits[0] else "phrase", model.phrase, language, lexicon),
            tuple(map(Take, model.recordings, model.digits)),
            model.paired,
        )
    return candidates


@dataclass
class _Run:
    """Feeds the workers, and keeps what one batch leaves for another."""

    lists: Lists
    worker: Worker
    pool: Pool
    features: Shelf  # the observations of recordings that several batches need
    voiceprints: Shelf  # of the models that could be enrolled
    problems: dict[str, Problem]  # by message

    def complete(
        self, candidates: dict[int, Candidate], members: list[int]
    ) -> tuple[Floats, Bools]:
        """Every trial's scores (trials, 2), NaN for a retry, and whether it passed (trials,)."""
        models, recordings = self.lists.models, self.lists.recordings
        groups = _cut(list(candidates), batches.RECORDINGS // MIN_TAKES)
        if self.worker.learn:
            rounds = batches.ordered_rounds(models)
        else:
            rounds = [batches.independent_batches(models, recordings)]
        calls = (recordings[rows].tolist() for rows in chain.from_iterable(rounds))
        self._extract(batches.repeated(chain(map(self._takes, groups), calls)))
        self._enroll(groups, candidates)
        enrolled = {n: self.voiceprints[n] for n in members if n in self.voiceprints}
        self.worker = self.worker.with_cohort(enrolled)
        return self._score(rounds)

    def _extract(self, recordings: list[int]) -> None:
        groups = _cut(recordings, batches.RECORDINGS)
        paths = ([self.lists.paths[number] for number in group] for group in groups)
        results = track(self._map(Worker.extract, paths), len(groups), "Extracting features")
        for number, packed in zip(recordings, chain.from_iterable(results), strict=True):
            self.features[number] = packed

    def _enroll(self, groups: list[list[int]], candidates: dict[int, Candidate]) -> None:
        work = (
            ([candidates[model] for model in group], self._recordings(self._takes(group)))
            for group in groups
        )
        results = track(self._map(Worker.enroll, work), len(groups), "Enrolling")
        for model, result in zip(candidates, chain.from_iterable(results), strict=True):
            if isinstance(result, Problem):
                self.problems[str(result)] = result
            else:
                self.voiceprints[model] = result

    def _score(self, rounds: list[list[Ints]]) -> tuple[Floats, Bools]:
        models = self.lists.models
        scores, accepted = np.full((len(models), 2), np.nan), np.zeros(len(models), bool)
        enrolled = np.array([model in self.voiceprints for model in range(models.max() + 1)])
        rounds = [[rows[enrolled[models[rows]]] for rows in each] for each in rounds]
        planned = list(chain.from_iterable(rounds))
        outcomes = chain.from_iterable(
            self._map(Worker.score, map(self._batch, each)) for each in rounds
        )
        for rows, outcome in zip(planned, track(outcomes, len(planned), "Scoring"), strict=True):
            scores[rows], accepted[rows] = outcome.scores, outcome.accepted
            self.problems.update({str(problem): problem for problem in outcome.problems})
            for model, packed in outcome.voiceprints.items():
                self.voiceprints[model] = packed
        return scores, accepted

    def _batch(self, rows: Ints) -> Batch:
        models, recordings = self.lists.models[rows].tolist(), self.lists.recordings[rows].tolist()
        prompts = [self.lists.digits[code] for code in self.lists.prompts[rows]]
        return Batch(
            list(zip(models, recordings, prompts, strict=True)),
            {model: self.voiceprints[model] for model in set(models)},
            self._recordings(recordings),
        )

    def _takes(self, models: list[int]) -> list[int]:
        return [take for model in models for take in self.lists.enrolments[model].recordings]

    def _recordings(self, numbers: Iterable[int]) -> dict[int, Recording]:
        return {
            number: self.features[number] if number in self.features else self.lists.paths[number]
            for number in set(numbers)
        }

    def _map(self, step: Callable[..., Result], items: Iterable[Any]) -> Iterator[Result]:
        return self.pool.map(step, items, shared=self.worker)


def _cut(items: list[Item], size: int) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _write_scores(path: Path, trials: Table, scores: Floats, accepted: Bools) -> None:
    kept = [column for name, column in trials.columns.items() if name not in ADDED]
    rows = (
        (*cells, *_verdict(pair.tolist(), passed))
        for pair, passed, *cells in zip(scores, accepted, *kept, strict=True)
    )
    write_table(path, [*(column.title for column in kept), *ADDED], rows)


def _verdict(scores: Sequence[float], accepted: bool) -> tuple[str, str, Decision]:
    speaker, text = scores
    if math.isnan(speaker):
        return "", "", Decision.RETRY
    words = "" if math.isnan(text) else f"{text:.6f}"
    return f"{speaker:.6f}", words, Decision.ACCEPT if accepted else Decision.REJECT
