"""Moving a store from one master key to the next, while it is in use.

Only the profiles' keys are wrapped again; their takes stay as they are. Each profile names its
master key, so the store is whole at every step, and a rotation that was cut short is run again.
"""

from pathlib import Path

from sqlalchemy import Connection, Table, func, inspect, select, update

from sayso.errors import InvalidInput, Remedy
from sayso.store import audit
from sayso.store.database import SqliteFile, default_store
from sayso.store.schema import master_key, profiles, settings
from sayso.store.store import BATCH, Store

WRAPPED = (profiles, settings)  # the tables in which each row has a key


def key_use(store: Store) -> dict[str, int]:
    """The number of profiles under each key that is at hand or in use, the current one first."""
    counts = select(profiles.c.master_key_id, func.count()).group_by(profiles.c.master_key_id)
    with store.read() as connection:
        known = [store.current_key(connection).id, *store.keyring.ids()]
        known += sorted(_needed(connection))
        return dict.fromkeys(known, 0) | dict(connection.execute(counts).all())


def needed_keys(store: Store) -> set[str]:
    """The ids of the keys that the store cannot do without. Its settings need some too."""
    with store.read() as connection:
        return _needed(connection)


def rotate(store: Store) -> str:
    """Put every profile under the next key, and return its id."""
    with store.write() as connection:
        old = connection.execute(select(master_key.c.id).with_for_update()).scalar_one()
        new = store.keyring.next_key(old).id
        if new == old and not _needed(connection) - {new}:
            raise InvalidInput(
                f"the store is under the first key in {store.keyring.source} already; "
                "put a new key, and a comma, before it"
            )
        connection.execute(update(master_key).values(id=new))
        connection.execute(*audit.entry(store.clock(), None, "rotate", detail=new))
    for table in WRAPPED:
        after: int | None = 0
        while after is not None:
            after = _rewrap(store, table, after)
    store.scrub()
    return new


def retire(store: Store, key_id: str, *, forget_missing: bool = False) -> None:
    """Remove from the key file a key that no store which has used that file still needs.

    A store that is no longer in its place may have been moved, so it counts unless forgotten.
    """
    keyring = store.keyring
    if key_id not in key_use(store):
        raise InvalidInput(f"{keyring.source} holds no key with the id {key_id!r}")
    if key_id in needed_keys(store):
        raise InvalidInput(f"{store.place} still needs the key {key_id}; rotate it first")
    noted = keyring.stores()
    for path in [*noted, default_store()] if noted else []:
        if path.exists() and key_id in _needed_by(path):
            raise InvalidInput(f"{path} still needs the key {key_id}; rotate that store first")
    missing = [path for path in noted if not path.exists()]
    if missing and not forget_missing:
        raise InvalidInput(
            f"{missing[0]} has used this key file, and is gone; if it was moved, rotate it first",
            remedy=Remedy("forget-missing", "then, or if it was deleted, use {}"),
        )
    keyring.retire(key_id)
    for path in missing:
        keyring.forget_store(path)


def _needed_by(path: Path) -> set[str]:
    """Of a store in any format, which is not migrated."""
    database = SqliteFile(path, create=False)
    try:
        with database.read() as connection:
            return _needed(connection)
    finally:
        database.engine.dispose()


def _needed(connection: Connection) -> set[str]:
    """The current key, and those that still wrap a row."""
    tables = inspect(connection).get_table_names()
    columns = [master_key.c.id, *(table.c.master_key_id for table in WRAPPED)]
    queries = (select(column).distinct() for column in columns if column.table.name in tables)
    return {key_id for query in queries for key_id in connection.scalars(query)}


def _rewrap(store: Store, table: Table, after: int) -> int | None:
    """Move a batch of the rows after an id to the current key. Return the last id, if any."""
    with store.write() as connection:
        master = store.current_key(connection)
        due = select(table.c.id, table.c.name, table.c.master_key_id, table.c.wrapped_key)
        due = due.where(table.c.id > after, table.c.master_key_id != master.id)
        batch = due.order_by(table.c.id).limit(BATCH).with_for_update(key_share=True)
        rows = connection.execute(batch).all()
        for row in rows:
            wrapped = master.cipher.seal(store.profile_key(row), row.name)
            theirs = update(table).where(table.c.id == row.id)
            connection.execute(theirs.values(master_key_id=master.id, wrapped_key=wrapped))
    return rows[-1].id if rows else None
