"""Quality measures: the conditions of a trial, by which the fusion weighs the other measures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log
from statistics import fmean
from typing import ClassVar

from sayso.audio import Utterance
from sayso.scorers.base import Measures, Role, Scorer
from sayso.units import Decibels, Seconds
from sayso.words.password import Password, Take

USUAL_TAKES = 3
SPEECH_RANGE: tuple[Seconds, Seconds] = (0.25, 3.0)  # beyond these, duration counts no further
SNR_RANGE: tuple[Decibels, Decibels] = (8.0, 38.0)  # and likewise noise


@dataclass(frozen=True)
class CallQuality:
    brevity: float  # 0 for ample speech, 1 for the least
    noise: float  # 0 for a quiet line, 1 for the noisiest


@dataclass(frozen=True)
class EnrolmentQuality:
    noise: float
    enrolled: int  # takes
    learned: int = 0


@dataclass(frozen=True)
class QualityScorer(Scorer[CallQuality, EnrolmentQuality, None], kind="quality"):
    roles: ClassVar = dict.fromkeys(["brevity", "noise", "sparse", "digits"], Role.CONDITION)

    def extract(self, utterance: Utterance) -> CallQuality:
        seconds = max(utterance.speech_seconds, SPEECH_RANGE[0])
        brevity = _shortfall(log(seconds), *map(log, SPEECH_RANGE))
        return CallQuality(brevity, _shortfall(utterance.snr, *SNR_RANGE))

    def enroll(self, password: Password, takes: Sequence[Take[CallQuality]]) -> EnrolmentQuality:
        return EnrolmentQuality(fmean(take.data.noise for take in takes), len(takes))

    def summarise(self, enrolled: EnrolmentQuality, take: Take[CallQuality]) -> None:
        return None

    def adapt(self, enrolled: EnrolmentQuality, learned: Sequence[None]) -> EnrolmentQuality:
        return replace(enrolled, learned=len(learned))

    def compare(self, template: EnrolmentQuality, call: CallQuality, prompt: str = "") -> Measures:
        return {
            "brevity": call.brevity,
            "noise": (call.noise + template.noise) / 2,
            "sparse": max(1 - template.enrolled / USUAL_TAKES, 0.0),
            "digits": float(bool(prompt)),
            "learned": template.learned / (template.learned + template.enrolled),
        }


def _shortfall(value: float, worst: float, best: float) -> float:
    return min(max((best - value) / (best - worst), 0.0), 1.0)
