"""The store: profiles by name, each behind its lock and its key."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Table,
    bindparam,
    delete,
    false,
    insert,
    select,
)

from sayso.errors import Remedy
from sayso.store import audit, listing, versions
from sayso.store.cipher import KEY_BYTES, Cipher
from sayso.store.database import SqliteFile, connect
from sayso.store.errors import DamagedProfile, NoStore, ProfileExists, StoreError, UnknownProfile
from sayso.store.keys import Keyring, MasterKey, open_keyring
from sayso.store.schema import (
    REVISION,
    calls,
    events,
    master_key,
    profiles,
    records,
    settings,
    tallies,
)
from sayso.store.transaction import STATE, Bundle, Kind, ProfileTransaction, damaged
from sayso.units import Seconds

BATCH = 100  # rows a transaction in work on the whole store, so that calls go on meanwhile
PING_BYTES = 2**15  # two seconds of a call
FAR_AHEAD: Seconds = 24 * 3600  # no call or reply lasts so long, unless a wrong clock dated it

PROFILES = select(*(column for column in profiles.c if column is not profiles.c.filler))
_FIND = PROFILES.where(profiles.c.name == bindparam("name"))
_LOCK = _FIND.with_for_update(key_share=True)  # rows that merely refer to it may still be added
_LOCK_STATE = _LOCK.with_only_columns(profiles.c.state)

T = TypeVar("T")


class Store:
    """Safe to share between threads. Each process opens its own."""

    def __init__(
        self,
        location: str | os.PathLike[str] | None = None,
        key: str | None = None,
        create: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.clock = clock
        self._database = connect(location, create)
        self.place = self._database.place
        self.read = self._database.read
        self.write = self._database.write
        self.lock = self._database.lock
        self.scrub = self._database.scrub
        self.limit_waits = self._database.limit_waits
        try:
            self._prepare(key, create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.engine.dispose()

    def ping(self) -> None:
        """Raise StoreError unless the store can be written, and its current key is at hand."""
        with self.write() as connection:
            self.current_key(connection)
            for table in (profiles, records, events, calls):  # any may be locked, or forbidden
                connection.execute(delete(table).where(false()))
            name = f"ping {os.urandom(8).hex()}"  # a row that is never seen, but needs the disk
            row = {"name": name, "master_key_id": "", "version": "", "wrapped_key": b""}
            connection.execute(insert(settings), row | {"sealed": bytes(PING_BYTES)})
            connection.execute(delete(settings).where(settings.c.name == name))

    @contextmanager
    def edit(self, name: str, *, create: bool = False) -> Iterator[ProfileTransaction]:
        """One transaction on one profile. Others that edit it wait their turn."""
        with self.write() as connection:
            if create:
                self._database.lock(connection, name)
            if row := connection.execute(_LOCK, {"name": name}).first():
                yield self._open(connection, row)
            elif create:
                yield self._create(connection, name)
            else:
                raise _unknown(name)

    def edit_ahead(self, name: str, operation: Callable[[ProfileTransaction], T]) -> T:
        """As `edit`, but the lock is taken only to write, so that slow operations run side by side.

        If the profile changes meanwhile, `operation` is run again under the lock. It must not read
        a record that it has written.
        """
        with suppress(DamagedProfile):  # or so it may seem, while another writer is at work
            with self.read() as connection:
                transaction = self._find(connection, name)
                seen, transaction.deferred = transaction.sealed_state, []
                answer = operation(transaction)
            with self.write() as connection:
                if connection.scalar(_LOCK_STATE, {"name": name}) == seen:
                    for statement, values in transaction.deferred:
                        connection.execute(statement, values)
                    return answer
        with self.edit(name) as transaction:
            return operation(transaction)

    def view(self, name: str) -> tuple[bytes, float]:
        """A profile's state and time of last use, without waiting for writers."""
        with self.read() as connection:
            transaction = self._find(connection, name)
        return transaction.state, transaction.used_at

    def page(
        self, after: str, limit: int | None, search: str = "", only: listing.Filter | None = None
    ) -> list[tuple[str, bytes, float]]:
        """The names that follow `after`, and match, each with what `view` gives."""
        query = _listed(limit, *listing.matching(after, search, only, self.clock()))
        with self.read() as connection:
            rows = connection.execute(query)
            return [(row.name, self._open(connection, row).state, row.used_at) for row in rows]

    def complete_listing(self, standing_of: Callable[[bytes], listing.Standing]) -> None:
        """List how the profiles stand that a migration or an import has brought."""
        while True:
            found = []
            with self.read() as connection:
                for row in connection.execute(_listed(10 * BATCH, listing.UNKNOWN)):
                    standing = listing.Standing()
                    with suppress(DamagedProfile):
                        standing = standing_of(self._open(connection, row).state)
                    found.append(listing.values(row.name, standing))
            if not found:
                return
            with self.write() as connection:  # A change since then has listed the profile itself.
                connection.execute(listing.RECORD.where(listing.UNKNOWN), found)

    def names(self, unused_since: float | None = None) -> list[str]:
        query = select(profiles.c.name).order_by(profiles.c.name)
        if unused_since is not None:
            query = query.where(profiles.c.used_at < unused_since)
        with self.read() as connection:
            return list(connection.scalars(query))

    def delete(self, name: str) -> None:
        """Erase a profile, even a damaged one."""
        with self.write() as connection:
            erased = self._erase(connection, name, "delete")
        self.scrub()  # in any case: an earlier try may have stopped just short of this
        if not erased:
            raise _unknown(name)

    def expire(self, before: float) -> list[str]:
        """Erase the profiles last used, and the events logged, before a time."""
        erased = []
        for name in self.names(unused_since=before):
            with self.write() as connection:
                if self._erase(connection, name, "expire", profiles.c.used_at < before):
                    erased.append(name)
        self._purge(events, events.c.at < before)
        with self.write() as connection:
            connection.execute(delete(tallies).where(tallies.c.at < before))
        self.scrub()
        return erased

    def sweep(self) -> None:
        """Remove held calls, replies and the like whose time is up."""
        now = self.clock()
        far = now + FAR_AHEAD
        misdated = (records.c.expires_at > far) & (records.c.kind != Kind.DRAFT)
        self._purge(records, (records.c.expires_at < now) | misdated)
        self._purge(calls, (calls.c.expires_at < now) | (calls.c.expires_at > far))
        self._database.finish_scrubbing()

    def restore(
        self,
        bundles: Iterable[Bundle],
        *,
        replace: bool,
        inherit: Callable[[ProfileTransaction, Bundle], Bundle] | None = None,
    ) -> int:
        """Add all the profiles or none, and count them.

        `inherit` adds to a bundle what must outlive the profile that it replaces.
        """
        count = 0
        with self.write() as connection:
            for bundle in bundles:
                if replace and inherit:
                    with suppress(UnknownProfile, DamagedProfile):  # which a backup mends
                        bundle = inherit(self._find(connection, bundle.name), bundle)
                if self._erase(connection, bundle.name, "delete") and not replace:
                    raise ProfileExists(
                        f"{bundle.name!r} is in the store already, so nothing was imported",
                        remedy=Remedy("replace", "use {} to overwrite"),
                    )
                transaction = self._create(connection, bundle.name)
                transaction.used_at = bundle.used_at
                transaction.save(bundle.state)
                for kind, label, data in bundle.records:
                    transaction.add(kind, label, data)
                transaction.log("import")
                count += 1
        if replace:
            self.scrub()
        return count

    def current_key(self, connection: Connection) -> MasterKey:
        """The key for new profiles. No rotation begins until this transaction ends."""
        query = select(master_key.c.id).with_for_update(read=True)
        return self._key(connection.execute(query).scalar_one())

    def profile_key(self, row: Any) -> bytes:
        """Unwrap the key of a row that has a `name`, a `master_key_id` and a `wrapped_key`."""
        try:
            return self._key(row.master_key_id).cipher.unseal(row.wrapped_key, row.name)
        except ValueError as error:
            raise damaged(row.name, str(error)) from error

    def _prepare(self, key: str | None, create: bool) -> None:
        """Check whose database this is, and the key, before changing anything."""
        with self.read() as connection:
            revision = versions.stored_revision(connection, self.place)
            if revision is None and not create:
                raise NoStore(f"{self.place}: the store is empty; enrolling a caller starts it")
            is_file = isinstance(self._database, SqliteFile)
            self.keyring: Keyring = open_keyring(key, may_use_file=is_file, create=not revision)
            if revision:
                self.current_key(connection)
        self._database.claim()
        if isinstance(self._database, SqliteFile):
            self.keyring.note_store(self._database.path)
        if revision != REVISION:
            with self.write() as connection:
                self._database.lock(connection, "\0schema")
                versions.upgrade(connection)
                if not connection.scalar(select(master_key.c.id)):
                    connection.execute(insert(master_key).values(id=self.keyring.ids()[0]))
                self.current_key(connection)

    def _key(self, key_id: str) -> MasterKey:
        if key := self.keyring.find(key_id):
            return key
        raise StoreError(
            f"{self.place}: wrong master key: the store needs the key with the id {key_id}, "
            f"which is not in {self.keyring.source}",
            "wrong_key",
        )

    def _find(self, connection: Connection, name: str) -> ProfileTransaction:
        if not (row := connection.execute(_FIND, {"name": name}).first()):
            raise _unknown(name)
        return self._open(connection, row)

    def _open(self, connection: Connection, row: Row[Any]) -> ProfileTransaction:
        cipher = Cipher(self.profile_key(row))
        return ProfileTransaction(
            connection, cipher, row.id, row.name, self.clock(), row.used_at, row.state
        )

    def _create(self, connection: Connection, name: str) -> ProfileTransaction:
        master, key = self.current_key(connection), os.urandom(KEY_BYTES)
        row = {
            "name": name,
            "used_at": self.clock(),
            "master_key_id": master.id,
            "wrapped_key": master.cipher.seal(key, name),
            "state": Cipher(key).seal(b"", STATE),
        }
        connection.execute(insert(profiles), row)
        connection.execute(*listing.entry(name))
        return self._find(connection, name)

    def _erase(self, connection: Connection, name: str, action: str, *only_if: Any) -> bool:
        statement = delete(profiles).where(profiles.c.name == name, *only_if)
        if not connection.execute(statement).rowcount:
            return False
        connection.execute(*audit.entry(self.clock(), name, action))
        audit.forget(connection, name)
        return True

    def _purge(self, table: Table, is_due: ColumnElement[bool]) -> None:
        due = select(table.c.id).where(is_due).limit(BATCH)
        statement = delete(table).where(table.c.id.in_(due.with_for_update(skip_locked=True)))
        while True:
            with self.write() as connection:
                if connection.execute(statement).rowcount < BATCH:
                    return


def _listed(limit: int | None, *conditions: ColumnElement[bool]) -> Any:
    names = listing.names(limit, *conditions)
    return PROFILES.where(profiles.c.name.in_(names)).order_by(profiles.c.name)


def _unknown(name: str) -> UnknownProfile:
    return UnknownProfile(f"no profile is named {name!r}")
