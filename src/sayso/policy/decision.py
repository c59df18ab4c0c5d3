"""From scores to a decision, its reason, and a message fit to show to the caller."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from sayso.backend.backend import SPEAKER, TEXT, Scores
from sayso.errors import UnusableAudio
from sayso.units import Floats, Seconds

# The words are held against the caller's own takes, so another voice lowers the text score too: by
# about this much for each nat that it fails by. Only a greater shortfall is the fault of the words.
TEXT_DRAG = 0.25

# A voice this far under the threshold, in nats, is one that a second utterance can still carry.
NEAR = 3.0

# Of two speaker scores from one call, which share a voice, a line and a voiceprint. At this value
# a level keeps its ceiling even against an impostor whose two scores are the same.
CORRELATION = 0.85


class Decision(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    RETRY = "retry"


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    reason: str
    message: str  # holds no scores: they would guide an impostor

    @property
    def accepted(self) -> bool:
        return self.decision is Decision.ACCEPT


MATCH = Verdict(Decision.ACCEPT, "match", "The voice and the words match.")
VOICE_MATCH = Verdict(Decision.ACCEPT, "match", "The voice matches.")
# One message, so that a stranger does not learn that he has guessed the pass-phrase.
NO_MATCH = "The voice or the words do not match."
WRONG_SPEAKER = Verdict(Decision.REJECT, "wrong_speaker", NO_MATCH)
WRONG_TEXT = Verdict(Decision.REJECT, "wrong_text", NO_MATCH)
REPLAY = Verdict(Decision.REJECT, "replay", "This is a recording of an earlier call.")
MORE_SPEECH = Verdict(Decision.RETRY, "more_speech", "Please go on.")  # between a live call's looks


def locked(wait: Seconds) -> Verdict:
    count, unit = (math.ceil(wait), "second") if wait < 90 else (math.ceil(wait / 60), "minute")
    message = f"Too many failed tries. Try again in {count} {unit}{'s' * (count != 1)}."
    return Verdict(Decision.REJECT, "locked", message)


def retry(error: UnusableAudio) -> Verdict:
    return Verdict(Decision.RETRY, error.reason, str(error))


def decide(scores: Scores, marks: Scores) -> Verdict:
    """Accept a call only if every score that has a pass mark reaches it."""
    short = shortfalls(scores, marks)
    if SPEAKER in short and TEXT in short:
        return WRONG_TEXT if short[TEXT] > TEXT_DRAG * short[SPEAKER] else WRONG_SPEAKER
    if SPEAKER in short or SPEAKER not in marks:
        return WRONG_SPEAKER
    if TEXT in short:
        return WRONG_TEXT
    if short:
        return Verdict(Decision.REJECT, f"wrong_{min(short)}", NO_MATCH)
    return MATCH if TEXT in marks else VOICE_MATCH


def is_borderline(scores: Scores, marks: Scores) -> bool:
    """Whether only the voice falls short, and so narrowly that more speech may help."""
    short = shortfalls(scores, marks)
    return short.keys() == {SPEAKER} and 0 < short[SPEAKER] <= NEAR


def add_evidence(first: Scores, second: Scores) -> Scores:
    """The scores of two utterances together. All but the speaker score must pass in both.

    For Gaussian scores with correlation ρ, the joint log-likelihood ratio is the sum over 1 + ρ.
    The plain sum would count twice whatever makes an impostor resemble the caller.
    """
    both = {name: (first.get(name, -math.inf), score) for name, score in second.items()}
    worse = {
        name: min(pair) if math.isfinite(sum(pair)) else -math.inf for name, pair in both.items()
    }
    return worse | {SPEAKER: sum(both[SPEAKER]) / (1 + CORRELATION)}


def shortfalls(scores: Scores, marks: Mapping[str, float]) -> Scores:
    """By how much each score that fails is under its mark."""
    return {
        name: mark - scores[name] for name, mark in marks.items() if not passes(scores[name], mark)
    }


def passes(score: float | Floats, mark: float) -> Any:
    """Of one trial or of many. A score that is not finite comes from a fault, and never passes."""
    return (score >= mark) & (score < np.inf) & (score > -np.inf)
