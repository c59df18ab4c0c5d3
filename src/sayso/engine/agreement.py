"""Whether the takes of an enrolment are one person saying one thing."""

from collections.abc import Sequence

from sayso.backend.backend import TEXT, Scores
from sayso.engine.judging import Task, judge
from sayso.engine.model import Model, Observation
from sayso.policy.decision import shortfalls
from sayso.policy.enrolment import RefusedEnrolment
from sayso.words.password import Password, Take

# Nats of text score forgiven for each digit of a take after its first. One digit that is hard to
# make out fails a whole string, and each further digit is another chance of that.
DIGIT_SLACK = 0.8


def check_agreement(
    model: Model, password: Password, takes: Sequence[Take[Observation]], names: Sequence[str]
) -> None:
    """Refuse takes that are plainly not one person saying one thing."""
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
        others = _without(takes, index)
        if others and set(take.digits) <= set("".join(other.digits for other in others)):
            found = judge(model, model.enroll(password, others), take.data, Task.of(take.digits))
            slack = DIGIT_SLACK * len(take.digits[1:])
            scores[index] = found.scores | {TEXT: found.scores[TEXT] + slack}
    return scores


def _odd_take(model: Model, password: Password, takes: Sequence[Take[Observation]]) -> int | None:
    """The take that falls furthest short of agreeing with the others, if any does."""
    thresholds = model.backend.thresholds.items()
    floors = {name: each.agree for name, each in thresholds if each.agree is not None}
    worst = {
        index: max(short.values())
        for index, scores in left_out_scores(model, password, takes).items()
        if (short := shortfalls(scores, floors))
    }
    if len(takes) == 2:  # one take makes a poor voiceprint, so each must disown the other
        return 1 if len(worst) == 2 else None
    return max(worst, key=worst.__getitem__, default=None)


def _without(takes: Sequence[Take[Observation]], index: int) -> list[Take[Observation]]:
    return [*takes[:index], *takes[index + 1 :]]
