"""sayso's own learning policy around a paper's scorer, to set beside the unguarded results."""

from dataclasses import dataclass, replace
from typing import Self, cast

from sayso.backend.backend import SPEAKER, Backend
from sayso.backend.fusion import BIAS, Fusion
from sayso.backend.thresholds import STANDARD, Threshold
from sayso.engine.judging import Task, judge
from sayso.engine.model import Model, Voiceprint
from sayso.papers.trials import Attempt, Trials
from sayso.scorers.base import Adapted
from sayso.scorers.cepstral import CepstralScorer, WordModels

NAME = CepstralScorer.kind
LLR = f"{NAME}.llr"


def calibrated(scorer: CepstralScorer, tuning: Trials) -> Model:
    """A model with thresholds from the tuning speakers. As in the papers, words are not checked."""
    posterior = tuning.posterior
    slope, bias = posterior.slope, -posterior.slope * posterior.midpoint
    curve = replace(tuning, scores=slope * tuning.scores + bias).curve
    accept, learn = curve.threshold_for(STANDARD), curve.threshold_for(STANDARD / 10)
    fusion = Fusion({SPEAKER: {LLR: slope, BIAS: bias}})
    backend = Backend({"digits": fusion}, {SPEAKER: Threshold(accept)}, learn - accept)
    return Model({NAME: scorer}, backend)


def scorer_of(model: Model) -> CepstralScorer:
    return cast(CepstralScorer, model.scorers[NAME])


@dataclass(frozen=True)
class Guarded:
    model: Model
    voiceprint: Voiceprint

    @classmethod
    def start(cls, model: Model, models: WordModels) -> Self:
        return cls(model, Voiceprint({NAME: Adapted(models)}))

    @property
    def models(self) -> WordModels:
        return cast(WordModels, self.voiceprint.templates[NAME].current)

    def meet(self, attempt: Attempt) -> tuple[float, Self]:
        task = Task.of(attempt.take.digits, learn=True)
        found = judge(self.model, self.voiceprint, {NAME: attempt.take.data}, task)
        after = replace(self, voiceprint=found.learned) if found.learned else self
        return found.measures[LLR], after
