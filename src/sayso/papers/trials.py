"""Attempts on a client's model, played in order, and the scores that they leave."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from math import inf
from typing import Protocol, Self, TypeVar

import numpy as np

from sayso.hmm.adaptation import ClientPosterior
from sayso.metrics import ErrorCurve, ErrorRates, eer_resamples, error_curve, error_rates
from sayso.scorers.cepstral import CallStatistics, CepstralScorer, WordModels
from sayso.scorers.world import Frames, WorldPath
from sayso.units import Bools, Floats, Ints
from sayso.words.password import Take


@dataclass(frozen=True)
class Attempt:
    voice: int  # the speaker's number
    take: Take[Frames]
    world: WorldPath


@dataclass(frozen=True)
class Trials:
    """Each array is (trials,)."""

    scores: Floats
    claims: Ints
    voices: Ints
    learned: Bools

    @staticmethod
    def join(parts: Iterable["Trials"]) -> "Trials":
        columns = ([getattr(part, field.name) for field in fields(Trials)] for part in parts)
        return Trials(*map(np.concatenate, zip(*columns, strict=True)))

    @property
    def genuine(self) -> Bools:
        genuine: Bools = self.claims == self.voices
        return genuine

    @property
    def sides(self) -> tuple[Floats, Floats]:
        return self.scores[self.genuine], self.scores[~self.genuine]

    @property
    def curve(self) -> ErrorCurve:
        return error_curve(*self.sides)

    @property
    def adaptation_errors(self) -> ErrorRates:
        """Fredouille's equations 4 and 5."""
        return error_rates(self.learned[self.genuine], self.learned[~self.genuine])

    @property
    def posterior(self) -> ClientPosterior:
        return ClientPosterior.fit(*self.sides)

    def resampled_eers(self) -> Floats | None:
        """Bootstrapped over speakers. All trials among the same speakers get the same draws."""
        impostors = ~self.genuine
        return eer_resamples(
            *self.sides, self.claims[self.genuine], self.claims[impostors], self.voices[impostors]
        )

    def standardised(self) -> "Trials":
        """On the scale of its impostors, so that folds, each with its own world model, can pool."""
        impostors = self.sides[1]
        return replace(self, scores=(self.scores - impostors.mean()) / (impostors.std() + 1e-9))


class System(Protocol):
    """A client's model, and a way of learning."""

    def meet(self, attempt: Attempt) -> tuple[float, Self]:
        """The attempt's score, and the system after it: the very same one if it did not learn."""


@dataclass(frozen=True)
class Unguarded:
    """The papers' way: learn from every attempt that scores `threshold` or more."""

    scorer: CepstralScorer
    enrolled: WordModels
    models: WordModels
    threshold: float
    learned: tuple[CallStatistics, ...] = ()

    @classmethod
    def start(cls, scorer: CepstralScorer, models: WordModels, threshold: float = inf) -> Self:
        return cls(scorer, models, models, threshold)

    def meet(self, attempt: Attempt) -> tuple[float, Self]:
        frames = attempt.take.data
        alignment = self.models.words.align(frames.track, attempt.take.digits)
        score = self.scorer.log_ratio(self.models, frames, alignment, attempt.world)
        if score < self.threshold:
            return score, self
        learned = (*self.learned, CallStatistics.of(self.models, frames, alignment, score))
        models = self.scorer.adapt(self.enrolled, learned)
        return score, replace(self, models=models, learned=learned)


@dataclass(frozen=True)
class Client:
    number: int
    takes: Sequence[Take[Frames]]  # of enrolment
    models: WordModels
    own: Sequence[Attempt]
    impostors: Sequence[Sequence[Attempt]]  # of each impostor

    @property
    def others(self) -> list[Attempt]:
        """The impostors' attempts, taking turns, and each in spoken order."""
        turns = range(max(map(len, self.impostors), default=0))
        return [own[turn] for turn in turns for own in self.impostors if turn < len(own)]

    @property
    def attempts(self) -> list[Attempt]:
        return [*self.own, *self.others]

    def trials(
        self, attempts: Sequence[Attempt], scores: list[float], learned: list[bool]
    ) -> Trials:
        voices = np.array([attempt.voice for attempt in attempts], int)
        claims = np.full(len(attempts), self.number)
        return Trials(np.array(scores), claims, voices, np.array(learned, bool))


AnySystem = TypeVar("AnySystem", bound=System)


def play(
    system: AnySystem, client: Client, attempts: Sequence[Attempt]
) -> tuple[Trials, AnySystem]:
    scores, learned = [], []
    for attempt in attempts:
        score, after = system.meet(attempt)
        scores.append(score)
        learned.append(after is not system)
        system = after
    return client.trials(attempts, scores, learned), system


def judge(
    scorer: CepstralScorer, models: WordModels, client: Client, attempts: Sequence[Attempt]
) -> Trials:
    """Attempts with no learning."""
    return play(Unguarded.start(scorer, models), client, attempts)[0]


def judge_all(scorers: Sequence[CepstralScorer], clients: Sequence[Client]) -> list[Trials]:
    """All clients' attempts with no learning, under scorers that differ only in their ISVC."""
    found: list[list[Trials]] = [[] for _ in scorers]
    for client in clients:
        attempts, models = client.attempts, client.models
        paths = [models.words.align(each.take.data.track, each.take.digits) for each in attempts]
        for scorer, trials in zip(scorers, found, strict=True):
            pairs = zip(attempts, paths, strict=True)
            scores = [scorer.log_ratio(models, a.take.data, path, a.world) for a, path in pairs]
            trials.append(client.trials(attempts, scores, [False] * len(attempts)))
    return [Trials.join(trials) for trials in found]
