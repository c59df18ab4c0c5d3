import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from sayso.errors import InvalidInput
from sayso.store import NoStore, Store, StoreError, database, schema, versions
from tests.voices import KEY


def refusal(location, key=KEY):
    with pytest.raises(StoreError) as caught:
        Store(location, key)
    assert "\n" not in str(caught.value)
    return caught.value


def test_the_migrations_build_the_schema_that_the_code_uses(location):
    with Store(location, KEY) as store, store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    assert versions.known_revisions()[0] == schema.REVISION


def test_many_may_open_a_new_store_at_once(location):
    def open_and_add(number):
        with Store(location, KEY) as store, store.edit(str(number), create=True):
            pass

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(open_and_add, range(6)))
    with Store(location, KEY) as store:
        assert store.names() == list("012345")


def test_a_newer_store_is_refused_untouched(location, tmp_path):
    with Store(location, KEY) as store, store.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0999'")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for _ in range(2):
        assert "format 0999" in str(error := refusal(location))
    assert error.reason == "newer_store"
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_another_programs_database_is_refused_untouched(location, tmp_path):
    foreign = database.connect(location, create=True)
    with foreign.write() as connection:
        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num TEXT)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert refusal(location).reason == "not_a_store"
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert inspect(foreign.engine).get_table_names() == ["alembic_version"]
    foreign.engine.dispose()


@pytest.mark.parametrize("content", [b"x", b"RIFF" + bytes(5000), b"notes\n"])
def test_a_file_that_is_no_database_is_refused_untouched(tmp_path, content):
    (path := tmp_path / "take.wav").write_bytes(content)
    assert refusal(path).reason == "not_a_store"
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, content)]


def test_looking_for_a_store_makes_none(location, tmp_path, private_home):
    with pytest.raises(NoStore):
        Store(location, KEY, create=False)
    assert not [*tmp_path.iterdir(), *private_home.iterdir()]


@pytest.mark.parametrize("touched", [False, True])
def test_the_store_and_its_journal_are_owner_only(tmp_path, touched):
    path = tmp_path / "what? 100% #1.db"
    if touched:
        path.touch(0o644)
    with Store(path, KEY):
        assert [stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()] == [0o600] * 3


def test_the_default_store_is_in_the_data_folder_unless_the_environment_says(
    private_home, tmp_path, monkeypatch
):
    Store().close()
    assert (private_home / "data/sayso/voices.db").is_file()
    monkeypatch.setenv("SAYSO_STORE", f"sqlite:///{tmp_path}/other.db")
    Store().close()
    assert (tmp_path / "other.db").is_file()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ana:hunter2@/voices?host={folder}",
        "postgres://ana@/voices?host={folder}&password=hunter2",
        "postgresql://ana:one@hunter2@/voices?host={folder}",
        "postgresql://ana:hunter2/voices?host={folder}",
        "mysql://ana:hunter2@/voices",
    ],
)
def test_no_message_shows_a_password(url, tmp_path, postgres):
    with pytest.raises((StoreError, InvalidInput)) as caught:
        Store(url.format(folder=tmp_path), KEY)
    assert "hunter2" not in str(caught.value)


def test_a_store_outlives_a_crash_of_its_server(postgres):
    with Store(postgres.new_database(), KEY) as store:
        with store.edit("ana", create=True) as transaction:
            transaction.save(b"acknowledged")
        postgres.stop()
        try:
            with pytest.raises(StoreError) as caught:
                store.ping()
        finally:
            postgres.start()
        assert caught.value.reason == "store_unavailable"
        assert store.view("ana")[0] == b"acknowledged"


def test_a_writer_that_never_ends_makes_the_store_busy(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT", 0.05)
    path = tmp_path / "voices.db"
    with Store(path, KEY) as store, closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError) as caught, store.edit("ana", create=True):
            pass
        assert caught.value.reason == "store_busy"
        assert store.names() == []
