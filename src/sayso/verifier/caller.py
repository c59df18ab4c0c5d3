"""A profile that is open for change: its takes, and the voiceprint and memory that follow them."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import msgspec
import numpy as np

from sayso.archive import pack, unpack
from sayso.audio import Audio, Utterance
from sayso.audio.fingerprint import fingerprint, read_contour
from sayso.audio.reading import restore
from sayso.engine.model import Model, Observation, Voiceprint
from sayso.policy.learning import MAX_LEARNED, MAX_STORED, is_drifting
from sayso.scorers.aligner import Aligner
from sayso.scorers.base import Adapted
from sayso.store import Kind, ProfileTransaction, Store
from sayso.store.audit import Note
from sayso.store.reports import DAY
from sayso.units import Seconds
from sayso.verifier.answers import Profile, TakeInfo, moment
from sayso.verifier.errors import NotEnrolled, UnknownAttempt
from sayso.verifier.state import Enrolment, State
from sayso.words.password import Take

HOLD: Seconds = 600  # for the application to confirm an accepted call
REMEMBERED_CALLS = 50  # the newest accepted ones, beside all the takes
UNJUDGED_LINES = 20  # in a row, in a day: such calls cost their sender nothing
PCM = np.dtype("<i2")


def new_id() -> str:
    """The id of an attempt or a take."""
    return secrets.token_hex(12)


def to_pcm(utterance: Utterance) -> bytes:
    return utterance.widest.samples.astype(PCM, copy=False).tobytes()


def from_pcm(pcm: bytes, rate: int) -> Utterance:
    return restore(Audio(np.frombuffer(pcm, PCM).astype(np.int16), rate))


def merge_fingerprints(older: bytes | None, newer: bytes) -> bytes:
    """Two records of a profile's replay memory as one."""
    return msgspec.msgpack.encode(_decode_fingerprints(older) | _decode_fingerprints(newer))


def _decode_fingerprints(data: bytes | None) -> dict[str, bytes]:
    return msgspec.msgpack.decode(data, type=dict[str, bytes]) if data else {}


def cached_templates(model: Model, records: Mapping[str, bytes]) -> dict[str, Adapted[Any, Any]]:
    """Those that the scorers of `model` made, of a profile's voiceprint records."""
    return {
        name: unpack(scorer.stored_type, records[scorer.digest])
        for name, scorer in model.scorers.items()
        if scorer.digest in records
    }


class Caller:
    """Lives for one transaction. Records are written at once, and the state by `save`."""

    def __init__(self, transaction: ProfileTransaction) -> None:
        self.transaction = transaction
        self.now = transaction.now
        self.state = State.from_bytes(transaction.state, transaction.now)
        self.state.lockout = self.state.lockout.as_of(self.now)

    def save(self) -> None:
        self.transaction.save(self.state.to_bytes())
        self.transaction.list_as(self.state.standing)

    def log_unjudged(
        self, action: str, reason: str, note: Note, attempt: str | None = None
    ) -> bool:
        """Log a call that was not judged; or, after too many, only count it and return False."""
        state, today = self.state, int(self.now // DAY)
        if state.unjudged_day != today:
            state.unjudged, state.unjudged_day = 0, today
        if state.unjudged >= UNJUDGED_LINES:
            self.transaction.tally(action, reason)
            return False
        state.unjudged += 1
        detail = "more like this are only counted" if state.unjudged == UNJUDGED_LINES else None
        self.transaction.log(action, note, reason=reason, attempt=attempt, detail=detail)
        return True

    def mark_used(self) -> None:
        self.transaction.used_at = self.now

    def describe(self) -> Profile:
        return self.state.describe(self.transaction.name, self.transaction.used_at, self.now)

    @property
    def enrolment(self) -> Enrolment:
        if self.state.active is None:
            needed = self.describe().takes_needed
            raise NotEnrolled(
                f"{self.transaction.name!r} is not enrolled yet; takes needed: {needed}"
            )
        return self.state.active

    def utterance(self, take: TakeInfo, kind: Kind = Kind.TAKE) -> Utterance:
        return from_pcm(self.transaction.require(kind, take.id), take.rate)

    def voiceprint(self, model: Model) -> Voiceprint:
        """Each scorer's cached template, or else one rebuilt from the takes."""
        model = self._suited(model)
        templates = cached_templates(model, self.transaction.get_all(Kind.VOICEPRINT))
        if missing := [name for name in model.scorers if name not in templates]:
            templates |= self._rebuild(model.only(missing)).templates
            self.cache(model, Voiceprint(templates))
        return Voiceprint(templates, self.enrolment.recent)

    def cache(self, model: Model, voiceprint: Voiceprint) -> None:
        """Keep this voiceprint, and no other scorer's template, which the takes may now outdate."""
        self.transaction.clear(Kind.VOICEPRINT)
        templates = {model.scorers[name].digest: t for name, t in voiceprint.templates.items()}
        for digest, template in templates.items():
            self.transaction.add(Kind.VOICEPRINT, digest, pack(template))

    def learn(self, model: Model, voiceprint: Voiceprint, take: TakeInfo, pcm: bytes) -> None:
        """Store a call as a take, with the voiceprint that has learnt it."""
        self.transaction.add(Kind.TAKE, take.id, pcm)
        self.state.active = replace(self.enrolment, takes=(*self.enrolment.takes, take))
        self._drop(self.enrolment.learned[:-MAX_STORED])
        self.cache(model, voiceprint)

    def hold(self, take: TakeInfo, pcm: bytes) -> None:
        self.transaction.add(
            Kind.HELD, take.id, msgspec.msgpack.encode((take, pcm)), self.now + HOLD
        )

    def confirm(self, model: Model, attempt: str) -> None:
        """Learn a held call, past the gates. One that is a take already stays as it is."""
        if any(take.id == attempt for take in self.enrolment.learned):
            return
        if not attempt.isalnum() or not (held := self.transaction.get(Kind.HELD, attempt)):
            raise UnknownAttempt(
                f"{attempt!r} is not a call that {self.transaction.name!r} was accepted on in the "
                f"last {HOLD // 60:g} minutes"
            )
        take, pcm = msgspec.msgpack.decode(held, type=tuple[TakeInfo, bytes])
        model = self._suited(model)
        call = Take(model.extract(from_pcm(pcm, take.rate)), take.digits)
        confirmed = replace(take, origin="confirmed", added_at=moment(self.now))
        self.transaction.drop(Kind.HELD, attempt)
        self.learn(model, model.adapt(self.voiceprint(model), call), confirmed, pcm)
        self.transaction.log("confirm", attempt=attempt)

    def unlearn(self, model: Model, takes: Sequence[TakeInfo]) -> None:
        if takes:
            self._drop(takes)
            self.cache(model, self._rebuild(self._suited(model)))
            self.transaction.log("undo", detail=" ".join(take.id for take in takes))

    @cached_property
    def fingerprints(self) -> dict[str, bytes]:
        """Of the takes and the accepted calls, by id, oldest first.

        Those of release 0.1.0 have no contour, which only a take's audio can supply.
        """
        marks = _decode_fingerprints(self.transaction.get(Kind.FINGERPRINTS))
        for take in self.enrolment.takes:
            if marks.get(take.id) and not len(read_contour(marks[take.id])):
                marks[take.id] = fingerprint(self.utterance(take))
        return marks

    def remember(self, fingerprints: dict[str, bytes]) -> None:
        known = self.fingerprints | fingerprints
        takes = {take.id for take in self.enrolment.takes}
        forgotten = set([key for key in known if key not in takes][:-REMEMBERED_CALLS])
        self.fingerprints = {key: mark for key, mark in known.items() if key not in forgotten}
        self.transaction.put(Kind.FINGERPRINTS, "", msgspec.msgpack.encode(self.fingerprints))

    def _suited(self, model: Model) -> Model:
        """Free speech has no templates of words."""
        if self.enrolment.password.kind != "free":
            return model
        return model.only([n for n, each in model.scorers.items() if not isinstance(each, Aligner)])

    def _rebuild(self, model: Model) -> Voiceprint:
        def extract(take: TakeInfo) -> Take[Observation]:
            return Take(model.extract(self.utterance(take)), take.digits)

        enrolled = [extract(take) for take in self.enrolment.takes if take.origin == "enrolled"]
        learned = map(extract, self.enrolment.learned[-MAX_LEARNED:])
        return reduce(model.adapt, learned, model.enroll(self.enrolment.password, enrolled))

    def _drop(self, takes: Sequence[TakeInfo]) -> None:
        for take in takes:
            self.transaction.drop(Kind.TAKE, take.id)
        kept = tuple(take for take in self.enrolment.takes if take not in takes)
        self.state.active = replace(self.enrolment, takes=kept)
        self.state.drifting = is_drifting(self.enrolment.recent)


def renew_voiceprint(store: Store, name: str, model: Model) -> Voiceprint:
    """A caller's voiceprint, with any template that was out of date rebuilt and stored."""

    def renew(transaction: ProfileTransaction) -> Voiceprint:
        caller = Caller(transaction)
        voiceprint = caller.voiceprint(model)
        caller.save()
        return voiceprint

    return store.edit_ahead(name, renew)
