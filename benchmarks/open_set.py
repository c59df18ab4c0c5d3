"""Scoring a set of calls open-set, through the code of `sayso score`, with each file read once.

For each phrase, three quarters of the speakers are enrolled and form the cohort. Impostors come
only from the other quarter, and the quarters rotate.
"""

import pickle
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from measure import rows_of

from sayso.audio import read_utterance
from sayso.backend.cohort import choose
from sayso.backend.thresholds import STANDARD
from sayso.engine.model import Model
from sayso.errors import UnusableAudio
from sayso.evaluation.worker import Batch, Candidate, Worker
from sayso.words.password import Password, Take

FOLDS = 4

Members = dict[str, bytes]  # packed voiceprints by name, oldest first
CohortRule = Callable[[Members], Members]  # from the enrolled callers to the store's profiles


def everyone(enrolled: Members) -> Members:
    return enrolled


def nobody(enrolled: Members) -> Members:
    return {}


@dataclass(frozen=True)
class Scored:
    """Each array is (trials,). A retry has NaN for its scores."""

    rows: np.ndarray  # of the set's trial list; an owner's call is in three rotations
    labels: np.ndarray
    speaker: np.ndarray
    text: np.ndarray
    accepted: np.ndarray

    def without(self, rows: Collection[int]) -> "Scored":
        kept = ~np.isin(self.rows, list(rows))
        return Scored(*(column[kept] for column in astuple(self)))


class CallSet:
    """A model of the lists is named SPEAKER-PHRASE."""

    def __init__(self, folder: Path, model: Model, free: bool = False) -> None:
        self.free = free
        self._model, self._folder = model, folder
        self.trials, enrolment = rows_of(folder / "trials.tsv"), rows_of(folder / "enroll.tsv")
        worker = Worker(model, STANDARD, learn=False, channel=None, encoding=None, free=free)
        files = sorted({row[1] for row in enrolment + self.trials})
        packed = worker.extract([str(folder / file) for file in files])
        self.calls = dict(zip(files, packed, strict=True))
        takes = defaultdict(list)
        for name, audio, digits, _ in enrolment:
            takes[name].append(Take(audio, digits))
        candidates = [
            Candidate(name, Password("digits" if own[0].digits else "phrase"), tuple(own))
            for name, own in takes.items()
        ]
        made = zip(takes, worker.enroll((candidates, self.calls)), strict=True)
        self.voiceprints = {name: each for name, each in made if isinstance(each, bytes)}
        speakers = sorted({speaker_of(name) for name in takes})
        self._folds = {speaker: at % FOLDS for at, speaker in enumerate(speakers)}
        self._callers = {row[1]: speaker_of(row[0]) for row in self.trials if row[3] == "target"}

    def score(
        self,
        model: Model,
        rule: CohortRule = everyone,
        voiceprints: Mapping[str, bytes] | None = None,
        every: int = 1,
    ) -> Scored:
        """`model` may lack scorers that the files were read with. One impostor in `every` runs."""
        voiceprints, parts = voiceprints or self.voiceprints, []
        for enrolled, rows in self.rotations(every):
            stored = list(rule(enrolled).items())
            members = dict(stored[at] for at in choose(range(len(stored))))
            worker = Worker(model, STANDARD, False, None, None, free=self.free).with_cohort(members)
            scores, accepted = np.full((len(rows), 2), np.nan), np.zeros(len(rows), bool)
            known = [at for at, row in enumerate(rows) if self.trials[row][0] in voiceprints]
            trials = [self.trials[rows[at]][:3] for at in known]
            claimed = {trial[0]: voiceprints[trial[0]] for trial in trials}
            outcome = worker.score(Batch(trials, claimed, self.calls))
            scores[known], accepted[known] = outcome.scores, outcome.accepted
            parts.append((rows, [self.trials[row][3] for row in rows], *scores.T, accepted))
        return Scored(*map(np.concatenate, zip(*parts, strict=True)))

    def with_added_take(self) -> tuple[Members, list[int]]:
        """The voiceprints after each owner's first usable call is added, and those calls' rows."""
        voiceprints, rows = dict(self.voiceprints), {}
        for row, (name, audio, digits, label) in enumerate(self.trials):
            if label == "target" and name in voiceprints and name not in rows:
                with suppress(UnusableAudio):
                    take = Take(self._model.extract(read_utterance(self._folder / audio)), digits)
                    after = self._model.adapt(pickle.loads(voiceprints[name]), take)
                    voiceprints[name], rows[name] = pickle.dumps(after), row
        return voiceprints, list(rows.values())

    def rotations(self, every: int = 1) -> Iterator[tuple[Members, list[int]]]:
        """Those who are enrolled, and the rows of the trials that they meet."""
        rows = defaultdict(list)
        for row, (name, audio, _, label) in enumerate(self.trials):
            own, caller = self._folds[speaker_of(name)], self._folds[self._callers[audio]]
            if label == "target":
                folds = set(range(FOLDS)) - {own}
            elif label == "impostor":
                folds = {caller} - {own} if row % every == 0 else set()
            else:
                folds = {(own + 1) % FOLDS}
            for fold in folds:
                rows[phrase_of(name), fold].append(row)
        for (phrase, fold), chosen in sorted(rows.items()):
            enrolled = {
                name: each
                for name, each in self.voiceprints.items()
                if phrase_of(name) == phrase and self._folds[speaker_of(name)] != fold
            }
            yield enrolled, chosen


def speaker_of(name: str) -> str:
    return name.rpartition("-")[0]


def phrase_of(name: str) -> str:
    return name.rpartition("-")[2]
