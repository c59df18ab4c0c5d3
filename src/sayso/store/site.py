"""What the store holds of the whole site: its settings, and samples of its profiles."""

import os
import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import bindparam, delete, exists, insert, select

from sayso.store import audit
from sayso.store.cipher import KEY_BYTES, Cipher
from sayso.store.errors import DamagedProfile, StoreError
from sayso.store.schema import events, profiles, records, settings
from sayso.store.store import BATCH, Store
from sayso.store.transaction import Kind

SPARE = 8  # candidates for each place in a sample, since some have not finished enrolling

_NAMED = settings.c.name.in_(bindparam("names", expanding=True))
_VERSIONS = select(settings.c.name, settings.c.version).where(_NAMED)
_SEALED = select(*(column for column in settings.c if column is not settings.c.filler)).where(
    _NAMED
)


def setting_versions(store: Store, names: Collection[str]) -> dict[str, str]:
    """A cheap way to see which of these settings there are, and whether one has changed."""
    with store.read() as connection:
        return dict(connection.execute(_VERSIONS, {"names": list(names)}).all())


def setting_group(store: Store, prefix: str) -> dict[str, str]:
    """The versions of the settings whose names have a prefix, by the rest of the name."""
    after = prefix[:-1] + chr(ord(prefix[-1]) + 1)
    query = select(settings.c.name, settings.c.version)
    with store.read() as connection:
        rows = connection.execute(query.where(settings.c.name >= prefix, settings.c.name < after))
        return {name.removeprefix(prefix): version for name, version in rows}


def read_settings(store: Store, names: Sequence[str]) -> dict[str, bytes]:
    """Many at once. Damaged ones are left out."""
    found = {}
    with store.read() as connection:
        for start in range(0, len(names), 5 * BATCH):
            for row in connection.execute(_SEALED, {"names": names[start : start + 5 * BATCH]}):
                with suppress(ValueError, DamagedProfile):
                    found[row.name] = Cipher(store.profile_key(row)).unseal(row.sealed, row.name)
    return found


def read_setting(store: Store, name: str) -> bytes | None:
    with store.read() as connection:
        row = connection.execute(select(settings).where(settings.c.name == name)).first()
    try:
        return Cipher(store.profile_key(row)).unseal(row.sealed, name) if row else None
    except (ValueError, DamagedProfile) as error:
        raise StoreError(f"the store's {name} is damaged; add it again", "damaged_store") from error


def write_settings(
    store: Store,
    values: Mapping[str, bytes | None],
    log: tuple[str, str] | None = None,
    expected: Mapping[str, str | None] | None = None,
) -> bool:
    """Set them all or none; None erases one. `log` is an action and a detail for the audit log.

    Do nothing, and return False, unless the `expected` settings have those versions.
    """
    with store.write() as connection:
        master = store.current_key(connection)
        store.lock(connection, "\0settings")
        if expected:
            versions = dict(connection.execute(_VERSIONS, {"names": list(expected)}).all())
            if any(versions.get(name) != version for name, version in expected.items()):
                return False
        connection.execute(delete(settings).where(settings.c.name.in_(values)))
        for name, value in values.items():
            if value is not None:
                key = os.urandom(KEY_BYTES)
                row = {
                    "name": name,
                    "master_key_id": master.id,
                    "version": secrets.token_hex(8),
                    "wrapped_key": master.cipher.seal(key, name),
                    "sealed": Cipher(key).seal(value, name),
                }
                connection.execute(insert(settings), row)
        if log:
            connection.execute(*audit.entry(store.clock(), None, log[0], detail=log[1]))
    if None in values.values():
        store.scrub()
    return True


def events_since(
    store: Store, since: float, actions: Collection[str]
) -> dict[tuple[int, float], str | None]:
    """The name on each such event, by its id and time."""
    query = select(events.c.id, events.c.at, events.c.name)
    with store.read() as connection:
        rows = connection.execute(query.where(events.c.at >= since, events.c.action.in_(actions)))
        return {(row.id, row.at): row.name for row in rows}


def first_enrolled(store: Store, count: int, order: Callable[[Any], Any]) -> dict[int, str]:
    """The names of up to `count` enrolled profiles by number, the first by `order` of number."""
    candidates = select(profiles.c.id).order_by(order(profiles.c.id)).limit(SPARE * count)
    has_takes = exists().where(records.c.profile_id == profiles.c.id, records.c.kind == Kind.TAKE)
    query = select(profiles.c.id, profiles.c.name).where(profiles.c.id.in_(candidates), has_takes)
    with store.read() as connection:
        return dict(connection.execute(query.order_by(order(profiles.c.id)).limit(count)).all())


def read_records(
    store: Store, names: Collection[str], kind: Kind, labels: Collection[str]
) -> dict[str, dict[str, bytes]]:
    """Some records of many profiles at once, by name and label. Damaged ones are left out."""
    keys = profiles.c.name, profiles.c.master_key_id, profiles.c.wrapped_key
    query = (
        select(*keys, records.c.label, records.c.sealed)
        .join(records)
        .where(profiles.c.name.in_(names), records.c.kind == kind, records.c.label.in_(labels))
    )
    found: dict[str, dict[str, bytes]] = {name: {} for name in names}
    with store.read() as connection:
        for row in connection.execute(query):
            with suppress(ValueError, DamagedProfile):
                cipher = Cipher(store.profile_key(row))
                found[row.name][row.label] = cipher.unseal(row.sealed, f"{kind}/{row.label}")
    return found
