"""Looking after profiles. Nothing here hears audio, so nothing here needs a model."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self, get_args

import msgspec

from sayso.errors import InvalidInput
from sayso.policy.challenge import LONGEST_LIFETIME, TIME_TO_ANSWER, Challenges
from sayso.policy.lockout import Lockout
from sayso.store import (
    Bundle,
    Event,
    Kind,
    ProfileTransaction,
    Store,
    UnknownProfile,
    audit,
    reports,
)
from sayso.store.listing import Filter
from sayso.store.site import read_setting, write_settings
from sayso.units import Seconds
from sayso.verifier import site, stats, watchlist
from sayso.verifier.answers import Challenge, EncoderInfo, Profile, WatchedVoice, moment
from sayso.verifier.caller import Caller, merge_fingerprints
from sayso.verifier.inputs import MAX_NAME_LENGTH, checked_note, line_of_text, profile_name
from sayso.verifier.requests import Answer, Request
from sayso.verifier.state import State

SWEEP_INTERVAL: Seconds = 60
EXPORTED = (Kind.TAKE, Kind.DRAFT, Kind.FINGERPRINTS)  # voiceprints are rebuilt from the takes


class Registry:
    """The profiles of one store. Safe to share between threads; each process opens its own.

    `store` is a file or a PostgreSQL URL, by default SAYSO_STORE or a file in the user's data
    folder. `key` is the master key, by default SAYSO_KEY or a file in the user's config folder.
    Without `create`, a store that is not there is an error.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        key: str | None = None,
        create: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.store = Store(store, key, create, clock)
        self._swept_at = -math.inf
        try:
            self._complete_listing()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def profile(self, name: str) -> Profile:
        name = profile_name(name)
        data, used_at = self.store.view(name)
        now = self.store.clock()
        state = State.from_bytes(data, now)
        if state.lockout != state.lockout.as_of(now):  # A wrong clock set it; start its wait.
            return self._change(name, Caller.describe)
        return state.describe(name, used_at, now)

    def profiles(
        self,
        *,
        after: str | None = None,
        limit: int | None = None,
        search: str | None = None,
        only: Filter | None = None,
    ) -> list[Profile]:
        """Profiles in order of name. For the next page, give the last name as `after`.

        `search` is part of a name, in any case and with or without accents.
        """
        if only not in (None, *get_args(Filter)):
            raise InvalidInput(f"the filters are {', '.join(get_args(Filter))}; not {only!r}")
        search = (
            line_of_text(search, "a search", MAX_NAME_LENGTH) if search and search.strip() else ""
        )
        rows = self.store.page(profile_name(after) if after else "", limit, search, only)
        now = self.store.clock()
        return [State.from_bytes(data, now).describe(name, used, now) for name, data, used in rows]

    def history(
        self,
        name: str | None = None,
        *,
        limit: int | None = 100,
        before: int | None = None,
        since: datetime | None = None,
        predecessors: bool = False,
    ) -> list[Event]:
        """The audit log of one name, or of the whole store, newest first.

        For the next page, give the last event's id as `before`. Once a name is made anew, the lines
        of the erased callers who had it are left out, unless `predecessors` are asked for.
        """
        name = None if name is None else profile_name(name)
        start = since.timestamp() if since else None
        return reports.history(self.store, name, limit, before, start, predecessors)

    def stats(self, since: datetime | None = None) -> stats.Stats:
        """Decisions by day and reason, and who fails most: by default, over the last 30 days."""
        if since and since.tzinfo is None:
            since = since.astimezone(UTC)
        return stats.gather(self.store, since, self.encoder())

    @contextmanager
    def counting_unknown(self) -> Iterator[None]:
        """If the block fails because nobody has a name, count an attempt on an unknown name."""
        try:
            yield
        except UnknownProfile:
            with self.store.write() as connection:
                connection.execute(*audit.tally(self.store.clock(), *stats.UNKNOWN_NAME))
            raise

    def note_call(
        self, name: str, reason: str, *, reference: str | None = None, caller_id: str | None = None
    ) -> None:
        """Log a live call that ended before it could be judged."""
        note = checked_note(reference, caller_id)
        with suppress(UnknownProfile):  # erased during the call
            self._change(name, lambda caller: caller.log_unjudged("call", reason, note))

    def challenge(
        self, name: str, *, valid_for: Seconds = TIME_TO_ANSWER, desk: bool = False
    ) -> Challenge:
        """Digits for the caller to say, good for `valid_for` at least.

        They stay the same until they are used or expire, so asking again voids nothing. Those for
        the `desk` are kept apart from any that a caller on the line has, and `verify` checks them
        only if it is given them as `challenge`.
        """
        if not 0 < valid_for <= LONGEST_LIFETIME:
            raise InvalidInput(f"a challenge can be valid for up to {LONGEST_LIFETIME:g} seconds")

        def issue(caller: Caller) -> Challenge:
            if caller.enrolment.password.kind != "digits":
                raise InvalidInput(f"{name!r} was not enrolled with digits, so needs no challenge")
            state = caller.state
            old = state.desk_challenges if desk else state.challenges
            taken = state.challenges.digits, state.desk_challenges.digits
            issued = old.issue(caller.now, [*caller.enrolment.digits, *taken], valid_for)
            if desk:
                state.desk_challenges = issued
            else:
                state.challenges = issued
            if issued.digits != old.digits:
                caller.transaction.log("challenge")
            return Challenge(issued.digits, moment(issued.expires_at))

        with self.counting_unknown():
            return self._change(name, issue)

    def abandon(self, name: str) -> Profile:
        """Forget the unfinished enrolment, if any, that was to replace the caller's present one."""

        def drop(caller: Caller) -> Profile:
            if caller.state.replacement:
                caller.state.draft = None
                caller.transaction.clear(Kind.DRAFT)
                caller.transaction.log("abandon")
            return caller.describe()

        return self._change(name, drop)

    def unlock(self, name: str) -> Profile:
        """Forget the caller's failures."""

        def clear(caller: Caller) -> Profile:
            state = caller.state
            state.lockout = Lockout()
            state.challenges = replace(state.challenges, lapsed=0)
            state.desk_challenges = replace(state.desk_challenges, lapsed=0)
            caller.transaction.log("unlock")
            return caller.describe()

        return self._change(name, clear)

    def delete(self, name: str) -> None:
        """Erase the caller. Only the audit log's lines stay, without scores or notes."""
        name = profile_name(name)
        try:
            self.store.delete(name)
        finally:
            self._note_change(name)

    def expire(self, unused_for: timedelta, *, dry_run: bool = False) -> list[str]:
        """Erase, and name, the callers with no take or accepted call for so long.

        Lines of the audit log that are as old go too.
        """
        if unused_for <= timedelta(0):
            raise InvalidInput("the time unused must be more than zero")
        before = self.store.clock() - unused_for.total_seconds()
        if dry_run:
            return self.store.names(unused_since=before)
        self.sweep()
        erased = self.store.expire(before)
        self._note_change()
        return erased

    def sweep(self) -> None:
        """Remove held calls and replies whose time is up. Changes also do this, once a minute."""
        self._swept_at = self.store.clock()
        self.store.sweep()

    def export_profiles(
        self, path: str | os.PathLike[str], passphrase: str, names: Iterable[str] | None = None
    ) -> int:
        """Write the named profiles, or all, to a new encrypted file, and count them."""
        from sayso.store.export import write_export

        if names is None:
            bundles = self._all_bundles()
        else:
            bundles = map(self._bundle, dict.fromkeys(map(profile_name, names)))
        return write_export(Path(path), passphrase, bundles)

    def import_profiles(
        self, path: str | os.PathLike[str], passphrase: str, *, replace: bool = False
    ) -> int:
        """Add every profile of an export, or none, and count them."""
        from sayso.store.export import read_export

        bundles = read_export(Path(path), passphrase)
        count = self.store.restore(bundles, replace=replace, inherit=_with_calls_seen)
        self._complete_listing()
        self._note_change()
        return count

    def encoder(self) -> EncoderInfo | None:
        """The store's pretrained encoder, if it has one."""
        data = read_setting(self.store, site.ENCODER_INFO)
        return msgspec.json.decode(data, type=EncoderInfo) if data else None

    def remove_encoder(self) -> None:
        """Go back to the model alone, and erase the cohort's seeds."""
        names = site.ENCODER, site.ENCODER_INFO, site.SEEDS, site.SEED_VECTORS
        write_settings(self.store, dict.fromkeys(names), log=("encoder", "removed"))
        self._note_change()

    def watchlist(self) -> list[WatchedVoice]:
        """The watched voices, in order of label."""
        return watchlist.watched_voices(self.store)

    def unwatch(self, label: str) -> None:
        """Erase a watched voice. The audit log's lines stay."""
        watchlist.unwatch(self.store, profile_name(label, "a label"))

    def _note_change(self, name: str | None = None) -> None:
        """A caller has come or gone, or more has changed, which may alter the cohort."""

    def _all_bundles(self) -> Iterator[Bundle]:
        for name in self.store.names():
            with suppress(UnknownProfile):  # deleted meanwhile
                yield self._bundle(name)

    def _bundle(self, name: str) -> Bundle:
        """Without what works only once, which would otherwise work once in each store."""
        with self.store.edit(name) as transaction:
            state = Caller(transaction).state
            state.challenges = state.desk_challenges = Challenges()
            state.near_miss = None
            if state.active:
                state.draft = None
            transaction.log("export")
            return replace(transaction.bundle(EXPORTED), state=state.to_bytes())

    def _complete_listing(self) -> None:
        now = self.store.clock()
        self.store.complete_listing(lambda data: State.from_bytes(data, now).standing)

    def _change(
        self,
        name: str,
        operation: Callable[[Caller], Answer],
        request: Request[Answer] | None = None,
        *,
        create: bool = False,
        ahead: bool = False,
    ) -> Answer:
        """Run an operation on a profile, in one transaction with the record of its answer.

        `create` is as in `Store.edit`, and `ahead` chooses `Store.edit_ahead`.
        """

        def run(transaction: ProfileTransaction) -> Answer:
            if request and (first := request.first_answer(transaction)) is not None:
                return first
            caller = Caller(transaction)
            answer = operation(caller)
            caller.save()
            if request:
                request.remember(transaction, answer)
            return answer

        if abs(self.store.clock() - self._swept_at) >= SWEEP_INTERVAL:
            self.sweep()
        if ahead:
            return self.store.edit_ahead(profile_name(name), run)
        with self.store.edit(profile_name(name), create=create) as transaction:
            return run(transaction)


def _with_calls_seen(present: ProfileTransaction, backup: Bundle) -> Bundle:
    """An older backup must not make the calls since then good for a replay."""
    if not (seen := present.get(Kind.FINGERPRINTS)):
        return backup
    older = next((data for kind, _, data in backup.records if kind == Kind.FINGERPRINTS), None)
    others = [record for record in backup.records if record[0] != Kind.FINGERPRINTS]
    merged = Kind.FINGERPRINTS, "", merge_fingerprints(older, seen)
    return replace(backup, records=[*others, merged])
