"""Reading the audit log: its lines, and sums over them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import BigInteger, Row, cast, exists, func, literal_column, select

from sayso.store.audit import NOTE, TALLY_PERIOD, WATCHLIST_HIT, Event, Note
from sayso.store.cipher import Cipher
from sayso.store.errors import DamagedProfile
from sayso.store.schema import events, profiles, tallies
from sayso.store.store import Store

DAY = 86_400  # seconds
DECISIONS = ("accept", "reject", "retry")
NOTES_READ = 10_000  # each must be decrypted, so a report reads only the newest

_KEYS = profiles.c.master_key_id, profiles.c.wrapped_key
_OWNER = (profiles.c.name == events.c.name) & events.c.note.is_not(None)
_FAILED = (events.c.action == "reject") & ~events.c.erased


def history(
    store: Store,
    name: str | None,
    limit: int | None,
    before: int | None,
    since: float | None,
    predecessors: bool,
) -> list[Event]:
    """The events of one name, or of all, newest first. `Registry.history` has the details."""
    query = select(events, *_KEYS).outerjoin(profiles, _OWNER)
    if name is not None:
        query = query.where(events.c.name == name)
    if name is not None and not predecessors:
        is_taken = exists().where(profiles.alias().c.name == name)
        query = query.where(~(events.c.erased & is_taken))
    if before is not None:
        query = query.where(events.c.id < before)
    if since is not None:
        query = query.where(events.c.at >= since)
    with store.read() as connection:
        rows = connection.execute(query.order_by(events.c.id.desc()).limit(limit))
        return [_event(row, _note(store, row)) for row in rows]


def attempts_by_day(store: Store, since: float) -> Iterator[tuple[int, str, str, int]]:
    """Days since 1970, actions, reasons and counts: of logged attempts, then of tallied ones."""
    sources = (
        (events, func.count(), [events.c.at >= since, events.c.action.in_(DECISIONS)]),
        (tallies, func.sum(tallies.c.attempts), [tallies.c.at > since - TALLY_PERIOD]),
    )
    with store.read() as connection:
        for table, total, wanted in sources:
            days = table.c.at / DAY
            if connection.dialect.name != "sqlite":  # whose cast rounds down by itself
                days = func.floor(days)
            groups = cast(days, BigInteger).label("day"), table.c.action, table.c.reason
            query = select(*groups, total).where(*wanted)
            yield from connection.execute(query.group_by(literal_column("day"), *groups[1:]))


def failing_names(store: Store, since: float, limit: int) -> list[tuple[str, int]]:
    """The profiles with most rejections, and how many each has."""
    recent = select(events.c.name).where(events.c.at >= since, _FAILED).cte()
    recent = recent.prefix_with("MATERIALIZED")  # or SQLite walks the whole log by name
    query = select(recent.c.name, func.count()).group_by(recent.c.name)
    with store.read() as connection:
        rows = connection.execute(query.order_by(func.count().desc(), recent.c.name).limit(limit))
        return [(name, failures) for name, failures in rows]


def watchlist_hits(store: Store, since: float, limit: int) -> list[tuple[str, int, int]]:
    """The labels with most hits, with how many each has and on how many profiles."""
    query = select(events.c.detail, func.count(), func.count(events.c.name.distinct()))
    query = query.where(events.c.at >= since, events.c.action == WATCHLIST_HIT)
    query = query.group_by(events.c.detail).order_by(func.count().desc(), events.c.detail)
    with store.read() as connection:
        return [
            (label, hits, names) for label, hits, names in connection.execute(query.limit(limit))
        ]


def failing_caller_ids(store: Store, since: float) -> list[tuple[str, str]]:
    """The caller id and the name of each recent rejection that has a caller id."""
    query = select(events.c.name, events.c.note, *_KEYS).join(profiles, _OWNER)
    query = query.where(events.c.at >= since, _FAILED).order_by(events.c.at.desc())
    with store.read() as connection:
        rows = connection.execute(query.limit(NOTES_READ))
        return [(number, row.name) for row in rows if (number := _note(store, row).caller_id)]


def _note(store: Store, row: Any) -> Note:
    """Blank if it is damaged: the rest of the log must still be readable."""
    if row.wrapped_key is not None:
        with suppress(ValueError, DamagedProfile):
            data = Cipher(store.profile_key(row)).unseal(row.note, NOTE)
            return msgspec.msgpack.decode(data, type=Note)
    return Note()


def _event(row: Row[Any], note: Note) -> Event:
    return Event(
        datetime.fromtimestamp(row.at, UTC),
        row.name,
        row.action,
        row.reason,
        row.attempt,
        row.speaker_score,
        row.text_score,
        row.detail,
        row.key_id,
        note.reference,
        note.caller_id,
        row.id,
    )
