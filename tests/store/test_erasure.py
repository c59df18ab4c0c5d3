import random
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select

from sayso.store import Kind, Store, StoreError, database
from sayso.store.schema import profiles, records
from tests.voices import KEY

PIECE = 24  # bytes of ciphertext: too many to turn up by chance


def ciphertexts(store, name):
    theirs = profiles.c.name == name
    with store.read() as connection:
        row = connection.execute(select(profiles.c.wrapped_key, profiles.c.state).where(theirs))
        return [
            *row.one(),
            *connection.scalars(select(records.c.sealed).join(profiles).where(theirs)),
        ]


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if "-shm" not in path.name)


def pieces(blobs):
    return [blob[at : at + PIECE] for blob in blobs for at in range(0, len(blob) - PIECE, 400)]


def test_nothing_of_a_deleted_profile_is_left_in_the_file_or_its_journal(tmp_path):
    rng = random.Random(0)
    names = [f"caller {number}" for number in range(12)]
    with Store(tmp_path / "voices.db", KEY) as store, Store(tmp_path / "voices.db", KEY):
        ever = {name: set() for name in names}
        for name in rng.choices(names, k=80) + names:
            with store.edit(name, create=True) as transaction:
                transaction.save(bytes(rng.randrange(200, 2000)))
                transaction.put(Kind.TAKE, str(rng.randrange(3)), bytes(rng.randrange(100, 20_000)))
            ever[name].update(ciphertexts(store, name))
        for name in rng.sample(names, len(names)):
            before = on_disk(tmp_path)
            assert any(piece in before for piece in pieces(ever[name]))
            store.delete(name)
            after = on_disk(tmp_path)
            assert not any(piece in after for piece in pieces(ever[name]))


def test_a_delete_that_cannot_clear_the_journal_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT", 0.05)
    path = tmp_path / "voices.db"
    with Store(path, KEY) as store, closing(sqlite3.connect(path)) as reader:
        with store.edit("ana", create=True):
            pass
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM profiles").fetchall()
        with pytest.raises(StoreError, match="journal"):
            store.delete("ana")
