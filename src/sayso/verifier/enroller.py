"""The half of a `Verifier` that takes voices in."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from sayso.audio import Source, Utterance
from sayso.engine.conversation import free_model
from sayso.engine.model import Model
from sayso.policy.enrolment import RefusedEnrolment
from sayso.progress import track
from sayso.store import UnknownProfile
from sayso.store.site import write_settings
from sayso.verifier import bulk, watchlist
from sayso.verifier.answers import Profile, WatchedVoice
from sayso.verifier.caller import Caller, renew_voiceprint, to_pcm
from sayso.verifier.duplicates import REBUILD
from sayso.verifier.enrolling import Finished, Order, Overtaken, Plan
from sayso.verifier.inputs import (
    Takes,
    consent_reference,
    kind_of,
    password_of,
    profile_name,
    read_free_takes,
    read_recordings,
)
from sayso.verifier.registry import Registry
from sayso.verifier.requests import Request
from sayso.verifier.screening import Screen, is_screening
from sayso.verifier.site import UNUSABLE, Site
from sayso.words.password import Password, PasswordKind


class Enroller(Registry):
    """The arguments are those of `Verifier`."""

    def __init__(
        self,
        store: str | os.PathLike[str] | None,
        model: Model,
        key: str | None,
        create: bool,
        clock: Callable[[], float],
    ) -> None:
        super().__init__(store, key=key, create=create, clock=clock)
        self.site = Site(self.store, model)
        self._screen = Screen(self.store)

    @property
    def model(self) -> Model:
        """With the store's encoder, if it has one."""
        return self.site.model

    def enroll(
        self,
        name: str,
        takes: Takes,
        *,
        free: bool = False,
        digits: str | Sequence[str] | None = None,
        phrase: str | None = None,
        language: str | None = None,
        lexicon: str | os.PathLike[str] | None = None,
        consent: str | None = None,
        replace: bool = False,
        channel: str | None = None,
        encoding: str | None = None,
        request_id: str | None = None,
    ) -> Profile:
        """Enrol three or more takes at once, or add one or two to an enrolment.

        `digits` is what all the takes say, or what each one does; without it they say a
        pass-phrase. With `replace`, the old voiceprint serves until the new one is whole.

        With `free` they are recordings of any talk, of up to an hour each, and about 20 seconds of
        it make an enrolment. That needs an encoder.
        """
        password = password_of(kind_of(digits, free), phrase, language, lexicon)
        recordings = read_recordings(self.model, password, takes, digits, channel, encoding)
        order = Order(password, recordings, consent_reference(consent), replace)
        return self._enroll(name, order, request_id, create=True)

    def create(
        self,
        name: str,
        kind: PasswordKind = "phrase",
        *,
        phrase: str | None = None,
        language: str | None = None,
        lexicon: str | os.PathLike[str] | None = None,
        consent: str | None = None,
        replace: bool = False,
        request_id: str | None = None,
    ) -> Profile:
        """Begin an enrolment, for `add_take` to fill."""
        password = password_of(kind, phrase, language, lexicon)
        order = Order(password, (), consent_reference(consent), replace)
        return self._enroll(name, order, request_id, create=True)

    def add_take(
        self,
        name: str,
        audio: Source | Utterance,
        *,
        digits: str | None = None,
        channel: str | None = None,
        encoding: str | None = None,
        request_id: str | None = None,
    ) -> Profile:
        """Add a take to an enrolment that has begun."""
        profile = self.profile(name)
        password = Password(kind_of(digits, (profile.replacement or profile).kind == "free"))
        recordings = read_recordings(self.model, password, [audio], digits, channel, encoding)
        return self._enroll(name, Order(password, recordings, adds=True), request_id, create=False)

    def enroll_many(
        self, callers: Iterable[bulk.Enrollee], *, replace: bool = False, jobs: int | None = None
    ) -> Iterator[bulk.Enrolled]:
        """Enrol each caller whole or not at all, on `jobs` processes, and yield what came of it.

        Those who are enrolled already are skipped, so a run that was cut short can be repeated.
        With `replace`, only those are whom such a run enrolled from the same files.
        """
        return bulk.enroll_many(self.store, self.model, self._commit, callers, replace, jobs)

    def watch(
        self, label: str, takes: Takes, *, channel: str | None = None, encoding: str | None = None
    ) -> WatchedVoice:
        """Put a voice on the watchlist from recordings of any talk, or add them to one."""
        label, model = profile_name(label, "a label"), free_model(self.model, "the watchlist")
        return watchlist.watch(self.store, model, label, read_free_takes(takes, channel, encoding))

    def rebuild(self) -> None:
        """Remake the voiceprints that an upgrade or a new encoder has outdated.

        Until then, searches miss those voices.
        """
        model = self.model
        self._screen.watchlist.refresh(free_model(model, "the watchlist"), wholly=True)
        for name in track(names := self.store.names(), len(names), "Rebuilding"):
            with suppress(*UNUSABLE):
                renew_voiceprint(self.store, name, model)
        write_settings(self.store, {}, log=(REBUILD, "voiceprints"))

    def _enroll(self, name: str, order: Order, request_id: str | None, create: bool) -> Profile:
        """Check the takes outside the lock, and start again if others were added meanwhile."""
        takes = [(to_pcm(each.utterance), each.digits) for each in order.recordings]
        content = (order.password, order.consent, order.replace, takes)
        request = Request(request_id, Profile, "enroll", *content)
        while True:
            try:
                with self.store.edit(profile_name(name)) as transaction:
                    if first := request.first_answer(transaction):
                        return first
                    plan = Plan.of(order, Caller(transaction))
            except UnknownProfile:
                if not create:
                    raise
                plan = Plan(order)
            with suppress(Overtaken):
                return self._carry_out(name, plan, request, create)

    def _carry_out(self, name: str, plan: Plan, request: Request[Profile], create: bool) -> Profile:
        model = self.model
        try:
            finished = plan.check(model)
        except RefusedEnrolment as error:
            if plan.earlier and error.reason == "takes_disagree":
                raise self._change(name, partial(plan.absorb, refusal=error)) from None
            raise
        return self._commit(name, plan, model, finished, request, create)

    def _commit(
        self,
        name: str,
        plan: Plan,
        model: Model,
        finished: Finished | None,
        request: Request[Profile] | None = None,
        create: bool = True,
    ) -> Profile:
        if finished and is_screening(model):
            name = profile_name(name)
            finished = self._screen.enrolment(model, self.site.current()[1], name, finished)
        profile = self._change(
            name, lambda caller: plan.commit(caller, model, finished), request, create=create
        )
        if finished:
            self._note_change(profile.name)
        return profile

    def _note_change(self, name: str | None = None) -> None:
        self.site.note_change(name)
