"""What support staff and phone menus do over HTTP, beside verifying."""

import pytest

from sayso import examples
from sayso.store.api_keys import Role, create_key
from tests.server.serving import TAKES, Client, path, problem, serve_in_thread
from tests.server.test_gate import OPEN_TO_VERIFY_KEYS, operations

CALL, STRANGER = examples.phrase("ana", 4), examples.phrase("ben", 1)


@pytest.fixture
def menu(server):
    with Client(server.settings.port, create_key(server.verifier.store, "", Role.ENROLL)) as client:
        yield client


def test_an_enrolling_key_enrols_and_verifies_but_cannot_read_replace_or_delete(admin, menu):
    def allowed(client):
        asked = operations(admin)
        return {name for name, *request in asked if client.request(*request).status_code != 403}

    assert allowed(menu) - OPEN_TO_VERIFY_KEYS == {"create_profile", "add_take"}
    name = menu.create(phrase=examples.PHRASE, consent="form 7")
    menu.create(name, replace=True, phrase=examples.PHRASE, consent="form 7")  # a fresh start
    replies = [menu.send_audio(name, "takes", take) for take in TAKES]
    assert [reply.json()["takes_needed"] for reply in replies] == [2, 1, 0]
    assert not any(examples.PHRASE in each.text or "form 7" in each.text for each in replies)
    assert admin.get(path(name)).json()["consent"] == "form 7"
    result = menu.verify(name, CALL)
    assert (result["decision"], result["speaker_score"]) == ("accept", None)
    takeover = menu.post("/v1/profiles", json={"name": name, "replace": True})
    assert problem(takeover) == (403, "forbidden")


def test_a_key_may_come_as_a_basic_password(admin):
    assert admin.get("/v1/profiles", auth=("anyone", admin.key)).is_success
    assert problem(admin.get("/v1/profiles", auth=(admin.key, ""))) == (401, "unauthorized")


def test_a_changed_phone_is_vouched_for_and_undone(admin, ana):
    takes = admin.send_audio(ana, "vouch", STRANGER, "r").json()["takes"]
    assert takes[-1]["origin"] == "vouched"
    line = admin.get(path(ana, "history")).json()[0]
    assert (line["action"], line["key"]) == ("vouch", admin.key.split("_")[1])
    assert admin.post(path(ana, "undo")).json() == {"removed": 1}


def test_a_replacement_is_shown_and_can_be_given_up(admin, ana):
    admin.create(ana, kind="digits", replace=True)
    assert admin.get(path(ana)).json()["replacement"]["kind"] == "digits"
    assert admin.delete(path(ana, "replacement")).json()["replacement"] is None


def test_a_failure_can_be_found_in_the_list_the_history_and_the_stats(tmp_path):
    with serve_in_thread(tmp_path, security="5%") as server:
        admin, door = server.admin, server.door
        admin.enrol("Zoë"), admin.create("zoe 2")
        door.verify("Zoë", STRANGER, reference="ticket 7", caller_id="+34600")
        assert problem(door.post(path("nobody", "challenge"))) == (404, "unknown_profile")

        page = admin.get("/v1/profiles", params={"search": "ZOE", "only": "failing"}).json()
        assert [each["name"] for each in page["profiles"]] == ["Zoë"]
        (line,) = admin.get(path("Zoë", "history"), params={"limit": 1}).json()
        assert (line["reference"], line["caller_id"]) == ("ticket 7", "+34600")
        assert line["key"] == door.key.split("_")[1]
        earlier = admin.get(path("Zoë", "history"), params={"before": line["id"]}).json()
        assert earlier[0]["action"] == "enroll"

        stats = admin.get("/v1/stats", params={"since": "2020-01-01"}).json()
        assert stats["decisions"] == {"accept": 0, "reject": 1, "retry": 0}
        assert stats["failing_caller_ids"] == [
            {"caller_id": "+34600", "failures": 1, "profiles": 1}
        ]
        assert (stats["unknown_names"], stats["security"], stats["encoder"]) == (1, 0.05, None)
        assert admin.get("/v1/stats", params={"since": "9999-12-31"}).json()["days"] == []
