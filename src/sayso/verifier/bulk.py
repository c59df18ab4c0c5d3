"""Enrolling many callers: workers hear and check the recordings, and one process stores them."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from sayso.engine.conversation import free_model
from sayso.engine.model import Model
from sayso.errors import InvalidInput, SaysoError
from sayso.parallel import workers
from sayso.policy.conversation import ENROLMENT_SPEECH
from sayso.policy.enrolment import MIN_TAKES, RefusedEnrolment
from sayso.store import ProfileExists, Store, UnknownProfile
from sayso.store.errors import DamagedProfile
from sayso.verifier.answers import Profile
from sayso.verifier.enrolling import Finished, Order, Overtaken, Plan
from sayso.verifier.inputs import (
    consent_reference,
    kind_of,
    password_of,
    profile_name,
    read_recordings,
)
from sayso.verifier.state import State

Commit = Callable[[str, Plan, Model, Finished], Profile]


@dataclass(frozen=True)
class Enrollee:
    """One caller of a list. The fields are the arguments of `Verifier.enroll`."""

    name: str
    takes: Sequence[str | os.PathLike[str]]
    free: bool = False
    digits: str | Sequence[str] | None = None
    phrase: str | None = None
    language: str | None = None
    lexicon: str | os.PathLike[str] | None = None
    consent: str | None = None
    channel: str | None = None
    encoding: str | None = None

    @property
    def digest(self) -> str:
        """Differs if any field does, or the size or date of a file."""
        files = []
        for path in self.takes:
            with suppress(OSError, ValueError):
                found = os.stat(path)  # noqa: PTH116
                files.append((os.path.abspath(path), found.st_size, found.st_mtime_ns))  # noqa: PTH100
        return hashlib.sha256(ascii((replace(self, takes=()), files)).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Enrolled:
    """What came of one caller of a list."""

    name: str
    outcome: Literal["enrolled", "skipped", "refused"]  # skipped: enrolled already
    profile: Profile | None = None  # if enrolled
    error: SaysoError | None = None  # if refused


@dataclass(frozen=True)
class _Job:
    caller: Enrollee
    replace: bool
    digest: str


def enroll_many(
    store: Store,
    model: Model,
    commit: Commit,
    callers: Iterable[Enrollee],
    anew: bool,
    jobs: int | None,
) -> Iterator[Enrolled]:
    with workers(jobs) as pool:
        for checked in pool.map(_check, map(partial(_job, store, model, anew), callers), model):
            yield checked if isinstance(checked, Enrolled) else _store(commit, model, *checked)


def _job(store: Store, model: Model, anew: bool, caller: Enrollee) -> _Job | Enrolled:
    """An enrolment remembers what it was made from, so even a run that replaces can resume."""
    if caller.free:
        free_model(model)  # no fault of one caller's, so it stops the run
    digest = caller.digest
    try:
        data, _ = store.view(profile_name(caller.name))
    except UnknownProfile:
        return _Job(caller, anew, digest)
    except (InvalidInput, DamagedProfile) as error:
        return _refused(caller.name, error)
    active = State.from_bytes(data, store.clock()).active
    if active and (not anew or active.listed == digest):
        return Enrolled(caller.name, "skipped")
    return _Job(caller, True, digest)


def _check(model: Model, job: _Job | Enrolled) -> tuple[str, Order, Finished] | Enrolled:
    if isinstance(job, Enrolled):
        return job
    it = job.caller
    try:
        password = password_of(kind_of(it.digits, it.free), it.phrase, it.language, it.lexicon)
        takes = read_recordings(model, password, it.takes, it.digits, it.channel, it.encoding)
        order = Order(password, takes, consent_reference(it.consent), job.replace, job.digest)
        if order.stands_alone and (finished := Plan(order).check(model)):
            return it.name, order, finished
    except SaysoError as error:
        return _refused(it.name, error)
    if it.free:
        seconds = sum(take.utterance.audio.seconds for take in takes)
        message = f"{seconds:.1f} s of speech was heard, and {ENROLMENT_SPEECH:g} s is needed"
        return _refused(it.name, RefusedEnrolment(message, "too_little_speech"))
    message = f"it has {len(takes)} of the {MIN_TAKES} takes needed"
    return _refused(it.name, RefusedEnrolment(message, "too_few_takes"))


def _store(commit: Commit, model: Model, name: str, order: Order, finished: Finished) -> Enrolled:
    try:
        return Enrolled(name, "enrolled", commit(name, Plan(order), model, finished))
    except (Overtaken, ProfileExists):
        return _refused(name, ProfileExists(f"{name!r} was enrolled by another request meanwhile"))


def _refused(name: str, error: SaysoError) -> Enrolled:
    """A bare copy, since the error's traceback holds the audio."""
    bare = SaysoError(error.args[0], error.reason, remedy=error.remedy)
    return Enrolled(name, "refused", error=bare)
