"""Quality measures: the conditions of a trial, by which the fusion weighs the other measures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, log, sqrt
from statistics import fmean
from typing import ClassVar

import numpy as np

from sayso.audio import Utterance
from sayso.audio.filterbank import without_pauses
from sayso.backend.cohort import NO_COHORT, Cohort
from sayso.scorers.base import Measures, Role, Scorer
from sayso.units import Decibels, Floats, Seconds
from sayso.words.password import Password, Take

USUAL_TAKES = 3
SPEECH_RANGE: tuple[Seconds, Seconds] = (0.25, 3.0)  # beyond these, duration counts no further
SNR_RANGE: tuple[Decibels, Decibels] = (8.0, 38.0)  # and likewise noise

BAND = slice(8, 112)  # bins: 250 to 3500 Hz
QUIET_SHARE = 0.2  # of a bin's frames hold only the line's noise
INAUDIBLE = 1e-4  # of the speech's mean power: all lines that are this quiet are alike
SMOOTHING = np.full(7, 1 / 7)  # over bins: what this takes out of a spectrum is its tones


@dataclass(frozen=True)
class CallQuality:
    brevity: float  # 0 for ample speech, 1 for the least
    noise: float  # 0 for a quiet line, 1 for the noisiest
    floor: Floats  # (2, bins): the log spectrum of the noise under the speech, and its tones alone


@dataclass(frozen=True)
class EnrolmentQuality:
    noise: float
    enrolled: int  # takes
    floors: Floats  # (lines, 2, bins): of the enrolment, and then of each learned take


@dataclass(frozen=True)
class QualityScorer(Scorer[CallQuality, EnrolmentQuality, Floats], kind="quality"):
    """Two recordings with the same noise seem alike whoever speaks, so that is measured too."""

    roles: ClassVar = {
        **dict.fromkeys(["brevity", "noise", "sparse"], Role.CONDITION),
        **dict.fromkeys(["same_line", "same_noise", "same_buzz", "learned"], Role.INFLATION),
    }

    def extract(self, utterance: Utterance) -> CallQuality:
        seconds = max(utterance.speech_seconds, SPEECH_RANGE[0])
        brevity = _shortfall(log(seconds), *map(log, SPEECH_RANGE))
        return CallQuality(brevity, _shortfall(utterance.snr, *SNR_RANGE), _floor(utterance))

    def enroll(self, password: Password, takes: Sequence[Take[CallQuality]]) -> EnrolmentQuality:
        floor = np.mean([take.data.floor for take in takes], axis=0)
        return EnrolmentQuality(fmean(take.data.noise for take in takes), len(takes), floor[None])

    def summarise(self, enrolled: EnrolmentQuality, take: Take[CallQuality]) -> Floats:
        return take.data.floor

    def adapt(self, enrolled: EnrolmentQuality, learned: Sequence[Floats]) -> EnrolmentQuality:
        return replace(enrolled, floors=np.stack([*enrolled.floors, *learned]))

    def compare(
        self,
        template: EnrolmentQuality,
        call: CallQuality,
        prompt: str = "",
        cohort: Cohort = NO_COHORT,
    ) -> Measures:
        noise, learned = (call.noise + template.noise) / 2, len(template.floors) - 1
        shares = np.array([template.enrolled] + [1] * learned) / (template.enrolled + learned)
        gaps = template.floors[:, 0] - call.floor[0]
        same_line = float(shares @ np.exp(-np.sqrt((gaps * gaps).mean(axis=1))))
        tones = float(shares @ template.floors[:, 1] @ call.floor[1]) / call.floor.shape[1]
        return {
            "brevity": call.brevity,
            "noise": noise,
            "sparse": max(1 - template.enrolled / USUAL_TAKES, 0.0),
            "digits": float(bool(prompt)),
            "same_line": same_line,
            "same_noise": same_line * noise,
            "same_buzz": sqrt(max(tones, 0.0)),
            "learned": learned / (learned + template.enrolled),
        }


def _floor(utterance: Utterance) -> Floats:
    """Only frames beside the speech count, so that silence added to a call hides no noise."""
    power = utterance.power[without_pauses(utterance.speech), BAND]
    quietest = np.sort(power.T.copy())[:, : ceil(QUIET_SHARE * len(power))].mean(axis=1)
    spectrum = np.log(quietest / (power.mean() + 1e-20) + INAUDIBLE)
    smooth = np.convolve(np.pad(spectrum, len(SMOOTHING) // 2, "edge"), SMOOTHING, "valid")
    return np.array([spectrum, spectrum - smooth], np.float32)


def _shortfall(value: float, worst: float, best: float) -> float:
    return min(max((best - value) / (best - worst), 0.0), 1.0)
