"""Writing the audit log: what happened, to whom and when. It holds no audio, phrase or digits."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from typing import TypeAlias

from sqlalchemy import Connection, Executable, insert, text, update

from sayso.store.schema import events

NOTE = "note"  # the place that a sealed `Note` is bound to
WATCHLIST_HIT = "watchlist"  # the action of a line whose detail is the label
TALLY_PERIOD = 900  # seconds; midnight falls between two of these in every time zone

Write: TypeAlias = tuple[Executable, dict[str, object]]

_INSERT = insert(events)
_TALLY = text(
    "INSERT INTO tallies (at, action, reason, attempts) VALUES (:at, :action, :reason, 1) "
    "ON CONFLICT (at, action, reason) DO UPDATE SET attempts = tallies.attempts + 1"
)
_key_id: ContextVar[str | None] = ContextVar("key_id", default=None)


@dataclass(frozen=True)
class Event:
    """An attempt, whose `action` is its decision, or a change. The store's own have no name."""

    at: datetime
    name: str | None
    action: str
    reason: str | None = None
    attempt: str | None = None
    speaker_score: float | None = None
    text_score: float | None = None
    detail: str | None = None
    key: str | None = None  # the id of the API key that asked for it
    reference: str | None = None
    caller_id: str | None = None
    id: int = 0  # greater for each later event


@dataclass(frozen=True)
class Note:
    """What the application says of an attempt. It is stored under the profile's key."""

    reference: str | None = None
    caller_id: str | None = None

    def __bool__(self) -> bool:
        return bool(self.reference or self.caller_id)


@contextmanager
def acting(key_id: str) -> Iterator[None]:
    """Put an API key's id on the events of this block, and of threads that copy its context."""
    token = _key_id.set(key_id)
    try:
        yield
    finally:
        _key_id.reset(token)


def entry(at: float, name: str | None, action: str, **facts: object) -> Write:
    """The statement and values that log an event. `facts` are other columns of `events`."""
    return _INSERT, {"at": at, "name": name, "action": action, "key_id": _key_id.get(), **facts}


def tally(at: float, action: str, reason: str) -> Write:
    """The statement and values that count an attempt which gets no line in the log."""
    return _TALLY, {"at": at - at % TALLY_PERIOD, "action": action, "reason": reason}


def forget(connection: Connection, name: str) -> None:
    """Scores are measures of a voice, and notes may identify it, so both go with their owner."""
    theirs = update(events).where(events.c.name == name, ~events.c.erased)
    connection.execute(theirs.values(speaker_score=None, text_score=None, note=None, erased=True))
