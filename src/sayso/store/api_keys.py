"""API keys. Only a key's hash is kept, so a copy of the store opens no server."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, insert, select, update

from sayso.errors import InvalidInput
from sayso.store import Store, StoreError
from sayso.store.schema import api_keys

MAX_LABEL = 100  # characters
_FIRST_ID = "first"  # fixed, so that servers starting together cannot both make a first key
_BY_DIGEST = select(api_keys).where(
    api_keys.c.digest == bindparam("digest"), api_keys.c.revoked_at.is_(None)
)


class Role(StrEnum):
    ADMIN = "admin"
    VERIFY = "verify"  # challenges and verifies, and sees no scores
    ENROLL = "enroll"  # also enrols, but cannot read, replace or delete a profile


@dataclass(frozen=True)
class ApiKey:
    id: str  # not secret: it names the key in logs and in `sayso keys`
    label: str
    role: Role
    created_at: datetime
    revoked: bool


def secret_digest(secret: str) -> bytes:
    """Keys and tokens are long and random, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def create_key(store: Store, label: str, role: Role) -> str:
    """Return the secret, which cannot be read again."""
    if len(label) > MAX_LABEL or not label.isprintable():
        raise InvalidInput(f"a label is at most {MAX_LABEL} printable characters")
    with store.write() as connection:
        return _insert(connection, secrets.token_hex(4), label, role, store.clock())


def create_first_key(store: Store) -> str | None:
    """The secret of a new admin key, if the store has never had a key."""
    try:
        with store.write() as connection:
            if connection.scalar(select(api_keys.c.id).limit(1)):
                return None
            return _insert(connection, _FIRST_ID, "made on first start", Role.ADMIN, store.clock())
    except StoreError:
        if list_keys(store):  # Another server was quicker.
            return None
        raise


def find_key(store: Store, secret: str) -> ApiKey | None:
    with store.read() as connection:
        row = connection.execute(_BY_DIGEST, {"digest": secret_digest(secret)}).first()
    return _key(row) if row else None


def list_keys(store: Store) -> list[ApiKey]:
    with store.read() as connection:
        return [_key(row) for row in connection.execute(select(api_keys).order_by("created_at"))]


def revoke_key(store: Store, key_id: str) -> None:
    revoked_at = func.coalesce(api_keys.c.revoked_at, store.clock())
    change = update(api_keys).where(api_keys.c.id == key_id).values(revoked_at=revoked_at)
    with store.write() as connection:
        if not connection.execute(change).rowcount:
            raise InvalidInput("no key has that id: see `sayso keys list`", "unknown_key")


def _insert(connection: Connection, key_id: str, label: str, role: Role, now: float) -> str:
    secret = f"sayso_{key_id}_{secrets.token_hex(24)}"
    connection.execute(
        insert(api_keys).values(
            id=key_id, digest=secret_digest(secret), label=label, role=role, created_at=now
        )
    )
    return secret


def _key(row: Row[Any]) -> ApiKey:
    created_at = datetime.fromtimestamp(row.created_at, UTC)
    return ApiKey(row.id, row.label, Role(row.role), created_at, row.revoked_at is not None)
