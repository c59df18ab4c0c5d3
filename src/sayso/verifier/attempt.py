"""One attempt: from a call to its result, and to what the profile keeps of it."""

import math
from dataclasses import dataclass, field, replace

from sayso.audio import Audio
from sayso.audio.altered import was_heard
from sayso.audio.echo import without_echo
from sayso.audio.fingerprint import fingerprint
from sayso.backend.backend import SPEAKER, TEXT
from sayso.backend.cohort import Cohort
from sayso.backend.thresholds import Security
from sayso.engine.call import Call
from sayso.engine.conversation import free_model, repeats, speech_in
from sayso.engine.judging import Judgement, Task
from sayso.engine.model import Model, Voiceprint
from sayso.engine.spotting import Spot, judge_spot, spot
from sayso.errors import InvalidInput, UnusableAudio
from sayso.policy import decision
from sayso.policy.conversation import Look
from sayso.policy.decision import Verdict
from sayso.policy.lockout import Lockout
from sayso.store.audit import WATCHLIST_HIT, Note
from sayso.units import Seconds
from sayso.verifier.answers import Result, TakeInfo, Word, moment
from sayso.verifier.caller import Caller, new_id, to_pcm
from sayso.verifier.enrolling import KINDS
from sayso.verifier.errors import NoChallenge, UnknownAttempt
from sayso.verifier.screening import Lookout
from sayso.verifier.state import NearMiss

SECOND_CHANCE: Seconds = 120  # for a second utterance to follow a borderline one


@dataclass(frozen=True)
class Heard:
    """The password in a call, and what the replay memory makes of it."""

    spot: Spot
    fingerprint: bytes  # to remember
    replayed: bool

    @staticmethod
    def of(voiceprint: Voiceprint, call: Call, prompt: str, earlier: list[bytes]) -> "Heard":
        """Later sayings are remembered too, but not an echo, which every call may hold."""
        found = spot(voiceprint, call, Task.of(prompt))
        answer, said = found.answer.utterance, without_echo(found.sayings.utterance)
        mark = fingerprint(answer)
        replayed = was_heard(answer, mark, earlier)
        found = replace(found, is_part=False) if replayed else found
        return Heard(found, mark if said is answer else fingerprint(said), replayed)

    @staticmethod
    def whole(call: Call, earlier: list[bytes]) -> "Heard":
        """Of free speech."""
        speech = call.utterance
        return Heard(Spot(call, call), fingerprint(speech), repeats(speech, earlier))

    @property
    def audio(self) -> Audio:
        return self.spot.answer.utterance.widest

    @property
    def pcm(self) -> bytes:
        return to_pcm(self.spot.answer.utterance)


@dataclass(frozen=True)
class Terms:
    """The options of `Verifier.verify`."""

    security: Security
    prompt: str | None
    challenge: str | None
    learn: bool
    follows: str | None
    align: bool
    note: Note
    look: Look | None = None  # if it is free speech


@dataclass(frozen=True)
class Attempt:
    caller: Caller
    model: Model
    cohort: Cohort
    terms: Terms
    lookout: Lookout
    id: str = field(default_factory=new_id)

    def run(self, call: Call | Verdict) -> Result:
        """Judge the call and log the result. A request that makes no sense raises instead.

        Audio that could not be analysed comes as its verdict.
        """
        result = self._judge(call, self._prompt(), self._first())
        if result.reason == decision.MORE_SPEECH.reason:
            return result
        if result.speaker_threshold is None:
            action, note = result.decision.value, self.terms.note
            if self.caller.log_unjudged(action, result.reason, note, self.id):
                self._log_hit(result)
            return result
        self.caller.state.unjudged = 0
        self.caller.transaction.log(
            result.decision.value,
            self.terms.note,
            reason=result.reason,
            attempt=self.id,
            speaker_score=result.speaker_score,
            text_score=result.text_score,
            detail=self.terms.follows and f"follows {self.terms.follows}",
        )
        if result.learned:
            self.caller.transaction.log("learn", attempt=self.id)
        self._log_hit(result)
        return result

    def _log_hit(self, result: Result) -> None:
        if label := result.watchlist:
            self.caller.transaction.log(
                WATCHLIST_HIT, self.terms.note, attempt=self.id, detail=label
            )

    def _prompt(self) -> str:
        name, terms = self.caller.transaction.name, self.terms
        kind = self.caller.enrolment.password.kind
        check_hearing(self.caller, self.model, is_free=terms.look is not None)
        if kind != "digits":
            if terms.prompt or terms.challenge:
                raise InvalidInput(f"{name!r} has {KINDS[kind]}, so there is no prompt to give")
            return ""
        if terms.prompt:
            return terms.prompt
        state, now = self.caller.state, self.caller.now
        if terms.challenge and terms.challenge == state.desk_challenges.outstanding(now):
            return terms.challenge
        digits = state.challenges.outstanding(now)
        if digits is None or terms.challenge not in (None, digits):
            raise NoChallenge(f"{name!r} has no such challenge outstanding; ask for a new one")
        return digits

    def _first(self) -> NearMiss | None:
        """The borderline attempt that this one follows."""
        if self.terms.follows is None:
            return None
        first = self.caller.state.near_miss
        if first is None or first.attempt != self.terms.follows:
            raise UnknownAttempt(
                f"{self.terms.follows!r} cannot be followed: only the caller's last attempt can, "
                f"if it was borderline and is under {SECOND_CHANCE:g} seconds old"
            )
        return first

    def _judge(self, call: Call | Verdict, prompt: str, first: NearMiss | None) -> Result:
        """Unusable audio and a locked profile change nothing, and give no scores away."""
        if isinstance(call, Verdict):
            return self._result(call, prompt)
        others = self.cohort.without(self.caller.transaction.name)
        if (wait := self.caller.state.lockout.wait(self.caller.now)) and not self._has_failed:
            return self._result(decision.locked(wait), prompt, self.lookout(call, others))
        state, voiceprint = self.caller.state, self.caller.voiceprint(self.model)
        earlier = [*self.caller.fingerprints.values(), *([first.fingerprint] if first else [])]
        look = self.terms.look
        heard = Heard.whole(call, earlier) if look else Heard.of(voiceprint, call, prompt, earlier)
        replayed, hit = heard.replayed, self.lookout(heard.spot.answer, others)
        task = Task.of(
            prompt,
            security=self.terms.security,
            learn=self.terms.learn and not (replayed or state.drifting or hit),
            first=first and first.scores,
        )
        if look:
            security, speech = task.security * look.share, speech_in(call.utterance)
            task = replace(task, kind="free", security=security, speech=speech)
        try:
            found = judge_spot(voiceprint, heard.spot, task, others)
        except UnusableAudio as error:
            return self._result(decision.retry(error), prompt, hit)
        verdict = decision.REPLAY if replayed else found.verdict
        shortfall = found.marks[SPEAKER] - found.scores[SPEAKER]
        if look and verdict == decision.WRONG_SPEAKER and not look.settles(shortfall):
            self._fail()
            return self._result(decision.MORE_SPEECH, prompt)

        state.challenges = state.challenges.after_attempt(prompt, verdict.accepted)
        state.desk_challenges = state.desk_challenges.after_attempt(prompt, verdict.accepted)
        state.near_miss = None
        if verdict.accepted:
            self._accept(heard, prompt, found, first, may_learn=not hit)
        else:
            self._reject(heard, found, may_follow=not (first or replayed))
        return replace(
            self._result(verdict, prompt, hit),
            speaker_score=finite(found.scores[SPEAKER]),
            text_score=finite(found.scores.get(TEXT, math.nan)),
            speaker_threshold=found.marks[SPEAKER],
            text_threshold=found.marks.get(TEXT),
            learned=found.learned is not None,
            borderline=state.near_miss is not None,
            words=self._words(voiceprint, heard.spot.answer, prompt) if self.terms.align else (),
        )

    def _accept(
        self, call: Heard, prompt: str, found: Judgement, first: NearMiss | None, may_learn: bool
    ) -> None:
        """Store the call as a take if it was learnt, and else hold it for confirmation."""
        caller, score = self.caller, found.scores[SPEAKER]
        caller.state.lockout = Lockout()
        caller.mark_used()
        seconds, rate = call.audio.seconds, call.audio.rate
        take = TakeInfo(self.id, "learned", moment(caller.now), seconds, prompt, score, rate=rate)
        if found.learned:
            take = replace(take, anchor_score=found.learned.recent[-1].anchor)
            caller.learn(self.model, found.learned, take, call.pcm)
        elif may_learn:
            caller.hold(take, call.pcm)
        followed = {first.attempt: first.fingerprint} if first else {}
        caller.remember(followed | {self.id: call.fingerprint})

    def _reject(self, call: Heard, found: Judgement, may_follow: bool) -> None:
        state, now = self.caller.state, self.caller.now
        self._fail()
        if found.borderline and may_follow and not state.lockout.wait(now):
            state.near_miss = NearMiss(self.id, found.scores, call.fingerprint, now + SECOND_CHANCE)

    @property
    def _has_failed(self) -> bool:
        """An earlier look at this call was its failure, and must not lock the rest of it out."""
        return self.terms.look is not None and not self.terms.look.is_first

    def _fail(self) -> None:
        if not self._has_failed:
            self.caller.state.lockout = self.caller.state.lockout.after_failure(self.caller.now)

    def _result(self, verdict: Verdict, prompt: str, hit: str | None = None) -> Result:
        wait = self.caller.state.lockout.wait(self.caller.now)
        return Result(
            verdict.decision,
            verdict.reason,
            verdict.message,
            self.id,
            prompt=prompt or None,
            retry_after=wait or None,
            watchlist=hit,
        )

    def _words(self, voiceprint: Voiceprint, call: Call, prompt: str) -> tuple[Word, ...]:
        texts = list(prompt) or ["pass-phrase"]  # the phrase itself is a secret
        spans = zip(texts, self.model.align(voiceprint, call.observe(), prompt), strict=False)
        return tuple(Word(text, call.start + on, call.start + off) for text, (on, off) in spans)


def check_hearing(caller: Caller, model: Model, is_free: bool) -> None:
    """A call is read as free speech, or not, before its profile is opened."""
    if (caller.enrolment.password.kind == "free") == is_free:
        return
    if not is_free:
        free_model(model)  # The likely cause is that the encoder has been removed.
    raise InvalidInput(f"{caller.transaction.name!r} has another kind of profile; try again")


def finite(score: float) -> float | None:
    return score if math.isfinite(score) else None
