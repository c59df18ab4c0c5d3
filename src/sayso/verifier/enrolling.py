"""Enrolment: takes gather in a draft, which takes the profile's place once it is whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from sayso.audio import Utterance
from sayso.audio.echo import without_echo
from sayso.audio.fingerprint import fingerprint
from sayso.audio.reading import naming
from sayso.engine.agreement import check_agreement, check_pace
from sayso.engine.call import Call
from sayso.engine.conversation import check_recordings, free_model
from sayso.engine.model import Model, Voiceprint
from sayso.engine.trimming import trim_takes
from sayso.errors import InvalidInput, Remedy
from sayso.policy import enrolment as rules
from sayso.policy.conversation import speech_needed
from sayso.policy.enrolment import MIN_TAKES, RefusedEnrolment
from sayso.store import Kind, ProfileExists
from sayso.store.audit import WATCHLIST_HIT
from sayso.units import Seconds
from sayso.verifier.answers import Duplicate, Profile, TakeInfo, moment
from sayso.verifier.caller import Caller, new_id, to_pcm
from sayso.verifier.state import Enrolment, State
from sayso.words.password import Password, Take

MAX_TAKES = 30  # room for each digit three times, one to a take
REPLACEMENT_LIFETIME: Seconds = 24 * 3600  # after which an unfinished one is forgotten
ENROL_ANEW = Remedy("replace", "use {} to enrol anew")
KINDS = {"phrase": "a pass-phrase", "digits": "digits", "free": "free speech"}


class Overtaken(Exception):
    """The draft changed while takes were being checked against it."""


@dataclass(frozen=True)
class Recording:
    """A take that is being enrolled, and what messages call it."""

    utterance: Utterance
    digits: str
    label: str = ""
    source: int = 0  # the place of the recording that it was cut from, if it is free speech

    def as_take(self, now: float) -> TakeInfo:
        audio = self.utterance.widest
        return TakeInfo(
            new_id(), "enrolled", moment(now), audio.seconds, self.digits, rate=audio.rate
        )


@dataclass(frozen=True)
class Order:
    """What the application asked for. With no recordings, it only opens a draft."""

    password: Password
    recordings: Sequence[Recording] = ()
    consent: str | None = None
    replace: bool = False
    listed: str | None = None  # as in `Enrolment`
    adds: bool = False  # to an enrolment that has begun, however much the recordings hold

    @property
    def stands_alone(self) -> bool:
        """Whether this starts an enrolment, where fewer takes would go on with one."""
        if self.adds:
            return False
        if self.password.kind == "free":
            return not self.recordings or not _speech_needed(self.recordings)
        return not 0 < len(self.recordings) < MIN_TAKES

    def fits(self, draft: Enrolment) -> bool:
        """Later takes need not repeat the phrase and language, but must not change them."""
        asked, begun = self.password, draft.password
        return (
            asked.kind == begun.kind
            and asked.phrase in (None, begun.phrase)
            and asked.language in (None, begun.language)
        )

    def continues(self, state: State, name: str) -> Enrolment | None:
        """The draft that these takes join, or None if they begin one."""
        if self.replace:
            joins = state.draft and not self.stands_alone and self.fits(state.draft)
            return state.draft if joins else None
        if state.active and (self.stands_alone or not state.draft):
            raise ProfileExists(f"{name!r} is enrolled already", remedy=ENROL_ANEW)
        if state.draft and not self.recordings:
            raise ProfileExists(f"{name!r} is being enrolled", remedy=ENROL_ANEW)
        if state.draft and not self.fits(state.draft):
            begun = KINDS[state.draft.password.kind]
            raise InvalidInput(
                f"the enrolment of {name!r} began with {begun}, and this take is described "
                "differently; describe it in the same way",
                remedy=ENROL_ANEW,
            )
        return state.draft


@dataclass(frozen=True)
class Finished:
    """A whole enrolment, with its takes cut to the password."""

    voiceprint: Voiceprint
    recordings: list[Recording]
    watchlist: str | None = None  # these two are as in `Profile`
    duplicate: Duplicate | None = None


@dataclass(frozen=True)
class Plan:
    """An order, and the draft that it met. It is checked with no lock held."""

    order: Order
    draft: Enrolment | None = None
    earlier: Sequence[Recording] = ()

    @staticmethod
    def of(order: Order, caller: Caller) -> "Plan":
        draft = order.continues(caller.state, caller.transaction.name)
        earlier = [
            Recording(caller.utterance(take, Kind.DRAFT), take.digits)
            for take in (draft.takes if draft else ())
        ]
        return Plan(order, draft, earlier)

    @property
    def recordings(self) -> list[Recording]:
        return [*self.earlier, *self.order.recordings]

    def is_current(self, caller: Caller) -> bool:
        return self.order.continues(caller.state, caller.transaction.name) == self.draft

    def check(self, model: Model) -> Finished | None:
        """Refuse bad takes, and return the enrolment if it is whole."""
        password, recordings = (self.draft or self.order).password, self.recordings
        digits = [recording.digits for recording in recordings]
        if password.kind == "free":
            return self._check_speech(free_model(model), password)
        if len(recordings) > MAX_TAKES:
            raise InvalidInput(f"an enrolment has at most {MAX_TAKES} takes; begin a new one")
        if len(self.order.recordings) >= MIN_TAKES:
            rules.check_digits(password, digits)
        if not recordings:
            return None
        labels = [each.label or f"take {n}" for n, each in enumerate(recordings, 1)]
        rules.check_copies([without_echo(each.utterance) for each in recordings], labels)
        calls = trim_takes(password, [Take(Call(model, r.utterance), r.digits) for r in recordings])
        takes = [Take(call.data.observe(), call.digits) for call in calls]
        for call, take, label in zip(calls, takes, labels, strict=True):
            with naming(label):  # one too short for its words, if stored, would fail all the rest
                rules.check_noise(call.data.utterance)
                check_pace(call.data.utterance, take.digits)
                model.enroll(password, [take])
        check_agreement(model, password, takes, labels)
        if not rules.is_complete(password, digits):
            return None
        trimmed = [Recording(call.data.utterance, call.digits) for call in calls]
        return Finished(model.enroll(password, takes), trimmed)

    def commit(self, caller: Caller, model: Model, finished: Finished | None) -> Profile:
        """Store the takes that `check` passed, with what it gave. A draft keeps them uncut."""
        if not self.is_current(caller):
            raise Overtaken
        draft = self.draft or self._begin(caller)
        added = tuple(each.as_take(caller.now) for each in self.order.recordings)
        consent = self.order.consent or draft.consent
        draft = replace(
            draft, takes=draft.takes + added, consent=consent, refusals=0, listed=self.order.listed
        )
        if finished:
            draft = replace(draft, watchlist=finished.watchlist, duplicate=finished.duplicate)
            self._finish(caller, draft, finished.recordings)
            caller.cache(model, finished.voiceprint)
        else:
            caller.state.draft = draft
            for take, each in zip(added, self.order.recordings, strict=True):
                caller.transaction.add(
                    Kind.DRAFT, take.id, to_pcm(each.utterance), draft.expires_at
                )
        caller.mark_used()
        caller.transaction.log("enroll" if finished else "take" if added else "create")
        if finished and finished.watchlist:
            caller.transaction.log(WATCHLIST_HIT, detail=finished.watchlist)
        if finished and (twin := finished.duplicate):
            reason = "same_recording" if twin.same_recording else "same_voice"
            caller.transaction.log("duplicate", reason=reason, detail=twin.name)
        return caller.describe()

    def absorb(self, caller: Caller, refusal: RefusedEnrolment) -> RefusedEnrolment:
        """Drop earlier takes that are to blame, or outvoted, so that they cannot block for ever."""
        if not self.draft or not self.is_current(caller):
            return refusal
        takes, refusals = self.draft.takes, self.draft.refusals + 1
        if refusal.take is not None and refusal.take < len(takes):
            dropped, outcome = takes[refusal.take : refusal.take + 1], "it was dropped"
        elif refusals > len(takes):
            dropped, outcome = takes, "the earlier takes were dropped"
        else:
            caller.state.draft = replace(self.draft, refusals=refusals)
            return refusal
        for take in dropped:
            caller.transaction.drop(Kind.DRAFT, take.id)
        kept = tuple(take for take in takes if take not in dropped)
        caller.state.draft = replace(self.draft, takes=kept, refusals=0)
        caller.transaction.log("drop", detail=" ".join(take.id for take in dropped))
        message = f"{refusal}; {outcome}; takes needed: {caller.state.draft.takes_needed}"
        return RefusedEnrolment(message, refusal.reason, refusal.take)

    def _check_speech(self, model: Model, password: Password) -> Finished | None:
        check_speech(model, [each.utterance for each in self.earlier], self.order.recordings)
        if _speech_needed(self.recordings):
            return None
        takes = [Take(model.extract(each.utterance)) for each in self.recordings]
        return Finished(model.enroll(password, takes), self.recordings)

    def _begin(self, caller: Caller) -> Enrolment:
        caller.transaction.clear(Kind.DRAFT)
        if not (old := caller.state.active):
            return Enrolment(self.order.password)
        expires_at = caller.now + REPLACEMENT_LIFETIME
        return Enrolment(self.order.password, old.consent, expires_at=expires_at)

    def _finish(self, caller: Caller, draft: Enrolment, trimmed: list[Recording]) -> None:
        """Of an old enrolment only the fingerprints stay, since its recordings may still match."""
        for kind in (Kind.DRAFT, Kind.TAKE, Kind.HELD):
            caller.transaction.clear(kind)
        takes, marks = [], {}
        for take, whole, each in zip(draft.takes, self.recordings, trimmed, strict=True):
            takes.append(replace(take, seconds=each.utterance.widest.seconds))
            marks[take.id] = fingerprint(without_echo(whole.utterance))
            caller.transaction.add(Kind.TAKE, take.id, to_pcm(each.utterance))
        active, old = replace(draft, takes=tuple(takes), expires_at=None), caller.state
        caller.state = State(old.created_at, active, challenges=old.challenges)
        caller.remember(marks)


def check_speech(model: Model, earlier: Sequence[Utterance], added: Sequence[Recording]) -> None:
    """Of free speech. The earlier takes count as one recording, since they agree already."""
    sources, names = ([list(earlier)], ["the earlier speech"]) if earlier else ([], [])
    for place, group in groupby(added, lambda take: take.source):
        takes = list(group)
        sources.append([take.utterance for take in takes])
        names.append(takes[0].label or f"recording {place + 1}")
    if added:
        check_recordings(model, sources, names, checked=bool(earlier))


def _speech_needed(recordings: Sequence[Recording]) -> Seconds:
    return speech_needed(each.utterance.widest.seconds for each in recordings)
