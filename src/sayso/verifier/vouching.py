"""A take that an admin vouches for, as when a caller's phone has changed."""

from sayso.backend.backend import SPEAKER
from sayso.backend.cohort import Cohort
from sayso.engine.call import Call
from sayso.engine.conversation import speech_in
from sayso.engine.judging import Task
from sayso.engine.model import Model
from sayso.engine.spotting import judge_spot
from sayso.errors import InvalidInput, Remedy
from sayso.policy import decision
from sayso.policy.enrolment import RefusedEnrolment
from sayso.verifier.answers import Profile, TakeInfo, moment
from sayso.verifier.attempt import Heard, check_hearing, finite
from sayso.verifier.caller import Caller, new_id
from sayso.words.password import Take


def vouch(
    caller: Caller, model: Model, cohort: Cohort, call: Call, digits: str, is_free: bool
) -> Profile:
    """Learn the call whatever its voice scores, but not a recording, nor other words."""
    name = caller.transaction.name
    check_hearing(caller, model, is_free)
    if (caller.enrolment.password.kind == "digits") != bool(digits):
        if digits:
            raise InvalidInput(f"{name!r} was not enrolled with digits, so there are none to give")
        remedy = Remedy("digits", "give those said with {}")
        raise InvalidInput(f"{name!r} was enrolled with digits", remedy=remedy)
    voiceprint = caller.voiceprint(model)
    earlier = list(caller.fingerprints.values())
    heard = Heard.whole(call, earlier) if is_free else Heard.of(voiceprint, call, digits, earlier)
    if heard.replayed:
        raise RefusedEnrolment("a copy of an earlier take or call; record it afresh", "copied_take")
    task = Task("free", speech=speech_in(call.utterance)) if is_free else Task.of(digits)
    found = judge_spot(voiceprint, heard.spot, task, cohort.without(name))
    if found.verdict == decision.WRONG_TEXT:
        raise RefusedEnrolment("this take does not say the caller's password", "wrong_text")

    seconds, rate, score = heard.audio.seconds, heard.audio.rate, finite(found.scores[SPEAKER])
    take = TakeInfo(new_id(), "vouched", moment(caller.now), seconds, digits, score, rate=rate)
    learned = model.adapt(voiceprint, Take(heard.spot.answer.observe(), digits))
    caller.learn(model, learned, take, heard.pcm)
    caller.remember({take.id: heard.fingerprint})
    caller.mark_used()
    caller.transaction.log("vouch", attempt=take.id, speaker_score=score)
    return caller.describe()
