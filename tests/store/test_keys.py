import stat

import pytest
from sqlalchemy import select, update

from sayso.errors import InvalidInput
from sayso.store import Kind, Store, StoreError, new_key, rotation, site
from sayso.store.schema import profiles, records
from tests.command import sayso
from tests.voices import KEY


@pytest.fixture
def key_file(private_home):
    return private_home / "config/sayso/master.key"


def add(store, *names):
    for name in names:
        with store.edit(name, create=True) as transaction:
            transaction.save(f"state of {name}".encode())
            transaction.add(Kind.TAKE, "1", f"first take of {name}".encode())
            transaction.add(Kind.TAKE, "2", f"second take of {name}".encode())


def take(store, name, label="1"):
    with store.edit(name) as transaction:
        return transaction.require(Kind.TAKE, label).decode()


def reason_for(function, *arguments):
    with pytest.raises(StoreError) as caught:
        function(*arguments)
    return caught.value.reason


def test_the_first_use_makes_an_owner_only_key_file(tmp_path, key_file):
    with Store(tmp_path / "voices.db") as store:
        add(store, "ana")
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert [each for each in key_file.parent.iterdir() if each.is_file()] == [key_file]
    with Store(tmp_path / "voices.db", key_file.read_text()) as store:
        assert take(store, "ana") == "first take of ana"


def test_a_lost_key_is_never_replaced(tmp_path, key_file):
    Store(tmp_path / "voices.db").close()
    key_file.unlink()
    assert reason_for(Store, tmp_path / "voices.db") == "missing_key"
    assert not key_file.exists()


@pytest.mark.parametrize("wrong", [new_key(), "short", ""], ids=["other", "short", "empty"])
def test_a_wrong_key_is_refused(location, wrong, monkeypatch):
    Store(location, KEY).close()
    monkeypatch.setenv("SAYSO_KEY", wrong)
    assert reason_for(Store, location) == "wrong_key"
    Store(location, KEY).close()


def test_a_server_needs_the_key_from_the_environment(postgres, key_file):
    assert reason_for(Store, postgres.new_database()) == "missing_key"
    assert not key_file.exists()


def test_values_are_bound_to_their_profile_and_place(location):
    with Store(location, KEY) as store:
        add(store, "ana", "ben", "eve")
        with store.write() as connection:
            anas = connection.scalar(select(records.c.sealed).order_by(records.c.id))
            connection.execute(update(records).values(sealed=anas))
            connection.execute(update(profiles).where(profiles.c.name == "eve").values(name="bob"))
        assert take(store, "ana") == "first take of ana"
        assert reason_for(take, store, "ana", "2") == "damaged_store"
        assert reason_for(take, store, "ben") == "damaged_store"
        assert reason_for(store.view, "bob") == "damaged_store"
        store.delete("bob")
        assert store.names() == ["ana", "ben"]


def test_rotation_needs_both_keys_and_leaves_only_the_new_one_needed(location, monkeypatch):
    monkeypatch.setattr(rotation, "BATCH", 2)
    new = new_key()
    with Store(location, KEY) as store:
        add(store, *"abcde")
        with pytest.raises(InvalidInput, match="new key"):
            rotation.rotate(store)
    with Store(location, f"{new},{KEY}") as store:
        assert list(rotation.key_use(store).values()) == [5, 0]
        current = rotation.rotate(store)
        assert rotation.key_use(store)[current] == 5
    with Store(location, new) as store:
        assert [take(store, name) for name in "ae"] == ["first take of a", "first take of e"]
    assert reason_for(Store, location, KEY) == "wrong_key"


def test_a_key_that_only_the_settings_are_under_is_shown_as_needed(location, monkeypatch):
    with Store(location, KEY) as store:
        add(store, "ana")
        site.write_settings(store, {"watched takes/case 1": b"speech"})
    monkeypatch.setenv("SAYSO_KEY", f"{new_key()},{KEY}")

    def old_key():
        return sayso("master-key", "status", "--store", location).stdout.splitlines()[-1].split()

    with Store(location) as store:
        with monkeypatch.context() as cut_short:
            cut_short.setattr(rotation, "WRAPPED", (profiles,))
            rotation.rotate(store)
        assert old_key()[1:] == ["0", "needed"]
        rotation.rotate(store)
        assert old_key()[1:] == ["0", "not", "needed"]


def test_a_running_process_and_other_stores_survive_a_rotation_of_the_key_file(tmp_path):
    with Store(tmp_path / "a.db") as running, Store(tmp_path / "b.db") as other:
        add(running, "ana")
        add(other, "ben")
        with Store(tmp_path / "a.db") as store:
            new = rotation.rotate(store)
        add(running, "eve")
        assert take(running, "ana") == "first take of ana"
        assert rotation.key_use(running)[new] == 2
    with Store(tmp_path / "b.db") as other:
        assert take(other, "ben") == "first take of ben"
        assert rotation.rotate(other) == new


def test_only_a_key_that_is_not_needed_can_be_retired(tmp_path, key_file):
    with Store(tmp_path / "voices.db") as store:
        add(store, "ana")
        (old,) = rotation.key_use(store)
        with pytest.raises(InvalidInput, match="still needs"):
            rotation.retire(store, old)
        new = rotation.rotate(store)
        (stray := key_file.with_name(".master.key.partial")).write_text(key_file.read_text())
        rotation.retire(store, old)
        assert not stray.exists()
        assert rotation.key_use(store) == {new: 1}
    assert len(key_file.read_text().split()) == 1


def test_a_key_that_another_store_needs_cannot_be_retired(tmp_path):
    other = tmp_path / "elsewhere/b.db"
    with Store(other) as store:
        add(store, "ben")
    with Store(tmp_path / "a.db") as store:
        (old,) = rotation.key_use(store)
        rotation.rotate(store)
        with pytest.raises(InvalidInput, match=r"b\.db still needs"):
            rotation.retire(store, old, forget_missing=True)
        moved = other.rename(tmp_path / "moved.db")
        with pytest.raises(InvalidInput, match="is gone"):
            rotation.retire(store, old)
        with Store(moved) as found:
            rotation.rotate(found)
        rotation.retire(store, old, forget_missing=True)
        assert old not in rotation.key_use(store)
    with Store(moved) as store:
        assert take(store, "ben") == "first take of ben"
