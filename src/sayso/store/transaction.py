"""One profile inside one transaction: its state and records, encrypted under its own key."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

import msgspec
from sqlalchemy import Connection, Executable, bindparam, delete, insert, or_, select, update

from sayso.store import audit, listing
from sayso.store.cipher import Cipher
from sayso.store.errors import DamagedProfile
from sayso.store.schema import profiles, records

STATE = "state"  # the place that a profile's state is bound to


class Kind(StrEnum):
    """What a record holds, and so what its label is."""

    TAKE = "take"  # audio, by take id
    DRAFT = "draft"  # audio of an enrolment that is not whole yet, by take id
    HELD = "held"  # an accepted call that may yet be confirmed, by attempt id
    VOICEPRINT = "voiceprint"  # a cache of templates, each by the digest of its scorer
    FINGERPRINTS = "fingerprints"  # the replay memory, with no label
    REPLY = "reply"  # the answer to a request that may be repeated, by the digest of its id


@dataclass(frozen=True)
class Bundle:
    """All that lasts of a profile, decrypted, on its way between stores."""

    name: str
    used_at: float
    state: bytes
    records: list[tuple[Kind, str, bytes]]


# Built once: building a statement costs more than running it.
_OF_KIND = (records.c.profile_id == bindparam("owner")) & (records.c.kind == bindparam("of_kind"))
_ONE = _OF_KIND & (records.c.label == bindparam("labelled"))
_LIVE = or_(records.c.expires_at.is_(None), records.c.expires_at > bindparam("now"))
_GET = select(records.c.sealed).where(_ONE, _LIVE)
_GET_ALL = select(records.c.label, records.c.sealed).where(_OF_KIND, _LIVE)
_ADD = insert(records)
_DROP = delete(records).where(_ONE)
_CLEAR = delete(records).where(_OF_KIND)
_SAVE = update(profiles).where(profiles.c.id == bindparam("owner"))


@dataclass
class ProfileTransaction:
    """Reads and writes one profile's records as bytes, which the verifier gives a meaning."""

    connection: Connection
    cipher: Cipher
    id: int
    name: str
    now: float  # when the profile was read
    used_at: float
    sealed_state: bytes  # differs after every change, even to the same state
    deferred: list[tuple[Executable, dict[str, object]]] | None = None  # writes, if they must wait

    @property
    def state(self) -> bytes:
        """Empty for a profile that this transaction made."""
        return self._unseal(self.sealed_state, STATE)

    def save(self, state: bytes) -> None:
        """Write `state`, and `used_at` as it stands."""
        self.sealed_state = self.cipher.seal(state, STATE)
        values = {"owner": self.id, "state": self.sealed_state, "used_at": self.used_at}
        self._write(_SAVE, values)

    def list_as(self, standing: listing.Standing) -> None:
        self._write(listing.RECORD, listing.values(self.name, standing))

    def get(self, kind: Kind, label: str = "") -> bytes | None:
        where = self._where(kind, label) | {"now": self.now}
        sealed = self.connection.execute(_GET, where).scalar()
        return None if sealed is None else self._unseal(sealed, f"{kind}/{label}")

    def get_all(self, kind: Kind) -> dict[str, bytes]:
        """Every record of a kind, by label."""
        rows = self.connection.execute(_GET_ALL, self._where(kind, "") | {"now": self.now})
        return {label: self._unseal(sealed, f"{kind}/{label}") for label, sealed in rows}

    def require(self, kind: Kind, label: str = "") -> bytes:
        if (data := self.get(kind, label)) is None:
            raise damaged(self.name, f"a {kind} record is missing")
        return data

    def add(self, kind: Kind, label: str, data: bytes, expires_at: float | None = None) -> None:
        row = {"profile_id": self.id, "kind": kind.value, "label": label, "expires_at": expires_at}
        self._write(_ADD, row | {"sealed": self.cipher.seal(data, f"{kind}/{label}")})

    def put(self, kind: Kind, label: str, data: bytes, expires_at: float | None = None) -> None:
        """Add a record that may be there already."""
        self.drop(kind, label)
        self.add(kind, label, data, expires_at)

    def drop(self, kind: Kind, label: str) -> None:
        self._write(_DROP, self._where(kind, label))

    def clear(self, kind: Kind) -> None:
        self._write(_CLEAR, {"owner": self.id, "of_kind": kind.value})

    def log(self, action: str, note: audit.Note | None = None, **facts: object) -> None:
        if note:
            facts["note"] = self.cipher.seal(msgspec.msgpack.encode(note), audit.NOTE)
        self._write(*audit.entry(self.now, self.name, action, **facts))

    def tally(self, action: str, reason: str) -> None:
        self._write(*audit.tally(self.now, action, reason))

    def bundle(self, kinds: Collection[Kind]) -> Bundle:
        """The state, and the records of `kinds` that never expire."""
        query = select(records.c.kind, records.c.label, records.c.sealed).where(
            records.c.profile_id == self.id,
            records.c.kind.in_([kind.value for kind in kinds]),
            records.c.expires_at.is_(None),
        )
        opened = [
            (Kind(kind), label, self._unseal(sealed, f"{kind}/{label}"))
            for kind, label, sealed in self.connection.execute(query)
        ]
        return Bundle(self.name, self.used_at, self.state, opened)

    def _write(self, statement: Executable, values: dict[str, object]) -> None:
        if self.deferred is None:
            self.connection.execute(statement, values)
        else:
            self.deferred.append((statement, values))

    def _where(self, kind: Kind, label: str) -> dict[str, object]:
        return {"owner": self.id, "of_kind": kind.value, "labelled": label}

    def _unseal(self, sealed: bytes, place: str) -> bytes:
        try:
            return self.cipher.unseal(sealed, place)
        except ValueError as error:
            raise damaged(self.name, str(error)) from error


def damaged(name: str, cause: str) -> DamagedProfile:
    return DamagedProfile(
        f"the profile {name!r} is damaged ({cause}); restore it from a backup, or delete it"
    )
