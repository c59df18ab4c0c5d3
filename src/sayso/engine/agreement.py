"""Whether the takes of an enrolment are one person saying one thing."""

from collections.abc import Sequence
from math import log

from sayso.audio import Utterance
from sayso.audio.spectrum import FRAME_RATE
from sayso.backend.backend import SPEAKER, TEXT, Scores
from sayso.engine.judging import Task, judge
from sayso.engine.model import Model, Observation, Voiceprint
from sayso.policy.decision import shortfalls
from sayso.policy.enrolment import MIN_TAKES, RefusedEnrolment, missing_digits
from sayso.units import Seconds
from sayso.words.hmms import too_short
from sayso.words.password import Data, Password, Take

# Nats of text score forgiven for each factor of e in a take's digits. One digit that is hard to
# make out fails a whole string, and each further digit is another chance of that.
DIGIT_SLACK = 2.0
# Nats of speaker score forgiven for the whole range of brevity, from that of three words on.
BREVITY_SLACK, USUAL_BREVITY = 3.5, 0.3
# Nats of every score forgiven while some digit has been said only once, which makes a poor model.
# All the takes are checked again when the last one comes.
DRAFT_SLACK = 2.5
FASTEST_DIGIT: Seconds = 0.2


def check_pace(take: Utterance, digits: str) -> None:
    """Refuse a take that is too short for its digits, which needs no other take to tell."""
    if (take.span.stop - take.span.start) / FRAME_RATE < FASTEST_DIGIT * len(digits):
        raise too_short(digits)


def digit_slack(digits: str) -> float:
    return DIGIT_SLACK * log(len(digits) or 1)


def check_agreement(
    model: Model, password: Password, takes: Sequence[Take[Observation]], names: Sequence[str]
) -> None:
    """Refuse takes that may not be one person saying one thing."""
    odd = _odd_take(model, password, takes)
    if odd is None:
        return
    others = _without(takes, odd)
    if _odd_take(model, password, others) is not None:
        message = f"{', '.join(names)}: these takes are not one person saying one thing"
        raise RefusedEnrolment(message, "takes_disagree")
    reference = names[1 - odd] if len(others) == 1 else "the other takes"
    message = f"{names[odd]}: not the same voice and words as {reference}"
    raise RefusedEnrolment(message, "takes_disagree", odd)


def left_out_scores(
    model: Model, password: Password, takes: Sequence[Take[Observation]]
) -> dict[int, Scores]:
    """Each take's scores, with its slack, against the others, if they hold all its words."""
    scores = {}
    for index, take in enumerate(takes):
        if others := others_with_words(takes, index):
            scores[index] = _forgiven(model, model.enroll(password, others), take)
    return scores


def _forgiven(model: Model, voiceprint: Voiceprint, take: Take[Observation]) -> Scores:
    found = judge(model, voiceprint, take.data, Task.of(take.digits))
    brevity = max(found.measures.get("quality.brevity", 0.0) - USUAL_BREVITY, 0.0)
    slacks = {TEXT: digit_slack(take.digits), SPEAKER: BREVITY_SLACK * brevity}
    return {name: score + slacks.get(name, 0.0) for name, score in found.scores.items()}


def others_with_words(takes: Sequence[Take[Data]], index: int) -> list[Take[Data]]:
    """All the takes but one, if they hold its digits, or else none."""
    others = _without(takes, index)
    return others if set(takes[index].digits) <= set("".join(t.digits for t in others)) else []


def _odd_take(model: Model, password: Password, takes: Sequence[Take[Observation]]) -> int | None:
    """The take that falls furthest short of agreeing with the others, if any does."""
    thresholds = model.backend.thresholds.items()
    slack = DRAFT_SLACK if missing_digits(password, (take.digits for take in takes)) else 0.0
    floors = {name: each.agree - slack for name, each in thresholds if each.agree is not None}
    worst = {
        index: max(short.values())
        for index, scores in left_out_scores(model, password, takes).items()
        if (short := shortfalls(scores, floors))
    }
    if len(takes) == 2:  # one take makes a poor voiceprint, so each must disown the other
        return 1 if len(worst) == 2 else None
    if worst or len(takes) <= MIN_TAKES or password.kind == "digits":
        return max(worst, key=worst.__getitem__, default=None)
    # Two takes of a stranger vouch for each other, but not within the first few, or against them.
    first, later = takes[:MIN_TAKES], enumerate(takes[MIN_TAKES:], MIN_TAKES)
    voiceprint = model.enroll(password, first)
    odd = (n for n, take in later if shortfalls(_forgiven(model, voiceprint, take), floors))
    return next(odd, None) if (early := _odd_take(model, password, first)) is None else early


def _without(takes: Sequence[Take[Data]], index: int) -> list[Take[Data]]:
    return [*takes[:index], *takes[index + 1 :]]
