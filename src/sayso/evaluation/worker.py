"""What a worker does for `score`: the steps of `verify`, on batches and without a store."""

import math
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np

from sayso.audio import UnreadableAudio, Utterance
from sayso.backend.backend import SPEAKER, TEXT
from sayso.backend.cohort import NO_COHORT, Cohort
from sayso.backend.thresholds import Security
from sayso.engine.call import Call
from sayso.engine.conversation import as_takes, read_free_call, read_speech, speech_in
from sayso.engine.judging import Judgement, Task
from sayso.engine.model import Model, Voiceprint
from sayso.engine.spotting import judge_spot, spot
from sayso.engine.trimming import trim_takes
from sayso.errors import InvalidInput, SaysoError, UnusableAudio
from sayso.policy.enrolment import MIN_TAKES, RefusedEnrolment, check_digits, check_noise
from sayso.units import Bools, Floats
from sayso.words.password import Password, Take

Packed: TypeAlias = bytes  # made and read by the workers of one run, and opaque to the rest
Recording: TypeAlias = str | Packed  # a path, or what `Worker.extract` made of it
Problem: TypeAlias = SaysoError  # why trials have no scores: returned, and not raised


@dataclass(frozen=True)
class Candidate:
    """A model to enrol. Its takes name recordings by number."""

    name: str
    password: Password
    takes: tuple[Take[int], ...]
    paired: bool = False  # one side of a pair of recordings, so one take is enough


@dataclass(frozen=True)
class Batch:
    """Trials as (model, recording, prompt), in order, with the models and recordings they name."""

    trials: list[tuple[int, int, str]]
    voiceprints: dict[int, Packed]
    recordings: dict[int, Recording]


@dataclass(frozen=True)
class Outcome:
    """`scores` is (trials, 2): speaker and text, or NaN for none. `accepted` is (trials,)."""

    scores: Floats
    accepted: Bools
    voiceprints: dict[int, Packed]  # those that learned
    problems: list[Problem]


@dataclass(frozen=True)
class Worker:
    """The model and the settings of a run: all that its workers share."""

    model: Model
    security: Security
    learn: bool
    channel: str | None
    encoding: str | None
    cohort: Cohort = NO_COHORT
    free: bool = False  # every model is free speech

    def extract(self, paths: Sequence[str]) -> list[Packed]:
        return [_pack(self._extract(path)) for path in paths]

    def enroll(self, batch: tuple[list[Candidate], dict[int, Recording]]) -> list[Packed | Problem]:
        candidates, recordings = batch
        calls = {number: self._extract(recording) for number, recording in recordings.items()}
        results: list[Packed | Problem] = []
        for candidate in candidates:
            try:
                results.append(pickle.dumps(self._enroll(candidate, calls)))
            except (RefusedEnrolment, UnusableAudio, UnreadableAudio) as error:
                message = f"model {candidate.name!r} is not enrolled: {error.args[0]}"
                results.append(Problem(message, remedy=error.remedy))
        return results

    def with_cohort(self, members: dict[int, Packed]) -> "Worker":
        vectors = {n: self.model.vectors(pickle.loads(packed)) for n, packed in members.items()}
        return replace(self, cohort=Cohort.of(vectors))

    def score(self, batch: Batch) -> Outcome:
        extract = cache(lambda number: self._extract(batch.recordings[number]))
        voiceprints = {model: pickle.loads(packed) for model, packed in batch.voiceprints.items()}
        scores = np.full((len(batch.trials), 2), np.nan)
        accepted = np.zeros(len(batch.trials), bool)
        learned, problems = set(), []
        for row, (model, recording, prompt) in enumerate(batch.trials):
            found = self._judge(
                voiceprints[model], extract(recording), prompt, self.cohort.without(model)
            )
            if isinstance(found, Problem):
                problems.append(found)
                continue
            scores[row] = found.scores[SPEAKER], found.scores.get(TEXT, np.nan)
            accepted[row] = found.verdict.accepted
            if found.learned:
                voiceprints[model] = found.learned
                learned.add(model)
        changed = {model: pickle.dumps(voiceprints[model]) for model in learned}
        return Outcome(scores, accepted, changed, problems)

    def _extract(self, recording: Recording) -> Call | Problem:
        if isinstance(recording, bytes):
            return self._unpack(recording)
        try:
            read = read_free_call if self.free else Call.read
            return read(self.model, recording, self.channel, self.encoding)
        except (UnusableAudio, UnreadableAudio) as error:
            if not Path(recording).is_file():  # it was there when the lists were read
                raise InvalidInput(f"{recording}: a worker cannot find this file") from error
            return error

    def _unpack(self, packed: Packed) -> Call | Problem:
        found = pickle.loads(packed)
        if isinstance(found, Problem):
            return found
        audio, wide, path, features, usable = found
        return Call(self.model, Utterance(audio, wide), 0.0, path, features, usable)

    def _enroll(self, candidate: Candidate, calls: dict[int, Call | Problem]) -> Voiceprint:
        if self.free:
            return self._enroll_speech(candidate, [calls[take.data] for take in candidate.takes])
        if len(candidate.takes) < MIN_TAKES and not candidate.paired:
            raise RefusedEnrolment(f"it has {len(candidate.takes)} of the {MIN_TAKES} takes needed")
        check_digits(candidate.password, (take.digits for take in candidate.takes))
        takes = []
        for take in candidate.takes:
            if isinstance(call := calls[take.data], Problem):
                raise call
            takes.append(Take(call, take.digits))
        trimmed = trim_takes(candidate.password, takes)
        for each in trimmed:
            each.data.check()
            check_noise(each.data.utterance)
        observed = [Take(take.data.observe(), take.digits) for take in trimmed]
        return self.model.enroll(candidate.password, observed)

    def _enroll_speech(self, candidate: Candidate, calls: list[Call | Problem]) -> Voiceprint:
        """From as much as there is, so that what less speech is worth can be measured."""
        excerpts = []
        for call in calls:
            if isinstance(call, Problem):
                raise call
            excerpts.append(read_speech(call.source, channel=self.channel, encoding=self.encoding))
        takes = chain.from_iterable(as_takes(excerpts))
        return self.model.enroll(candidate.password, [Take(self.model.extract(t)) for t in takes])

    def _judge(
        self, voiceprint: Voiceprint, call: Call | Problem, prompt: str, others: Cohort
    ) -> Judgement | Problem:
        if isinstance(call, Problem):
            return call
        task = Task.of(prompt, security=self.security, learn=self.learn)
        if self.free:
            task = replace(task, kind="free", speech=speech_in(call.utterance))
        try:
            found = judge_spot(voiceprint, spot(voiceprint, call, task), task, others)
        except UnusableAudio as error:
            return error
        if math.isfinite(sum(found.scores.values())):
            return found
        return Problem("the model gave a score that is not finite")


def _pack(call: Call | Problem) -> Packed:
    """With the audio, from which a trial may cut the password."""
    if isinstance(call, Problem):
        return pickle.dumps(call)
    heard = call.utterance
    return pickle.dumps((heard.audio, heard.wide, call.source, call.observe(), call.usable))
