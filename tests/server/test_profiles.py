import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from sayso import examples
from tests.needs import need
from tests.server.serving import TAKES, path, problem, serve_in_thread

CALL = examples.phrase("ana", 4)
SILENCE = b"\xff" * 16000  # in µ-law


def test_a_profile_from_creation_to_erasure(admin):
    name = admin.create(consent="form 12")
    assert problem(admin.send_audio(name, "verify", CALL)) == (409, "not_enrolled")
    needed = [admin.send_audio(name, "takes", take).json()["takes_needed"] for take in TAKES]
    assert needed == [2, 1, 0]
    assert problem(admin.post("/v1/profiles", json={"name": name})) == (409, "profile_exists")

    accepted = admin.verify(name, CALL, learn=False, align=True)
    assert accepted["decision"] == "accept"
    assert accepted["speaker_score"] >= accepted["speaker_threshold"]
    assert 0 <= accepted["words"][0]["start"] < accepted["words"][0]["end"]
    assert admin.verify(name, CALL)["reason"] == "replay"
    assert admin.verify(name, examples.phrase("ben", 1))["decision"] == "reject"

    confirmed = admin.post(path(name, "confirm"), json={"attempt": accepted["attempt"]}).json()
    assert [take["origin"] for take in confirmed["takes"]] == ["enrolled"] * 3 + ["confirmed"]
    assert admin.post(path(name, "undo")).json() == {"removed": 1}
    assert admin.get(path(name, "history")).json()[0]["action"] == "undo"
    assert admin.get(path(name)).json()["consent"] == "form 12"

    assert admin.delete(path(name)).status_code == 204
    assert problem(admin.get(path(name))) == (404, "unknown_profile")


def test_lockout_and_unlock(admin, ana):
    for take in range(1, 6):
        admin.verify(ana, examples.phrase("ben", take))
    locked = admin.verify(ana, CALL)
    assert (locked["reason"], locked["retry_after"] > 0) == ("locked", True)
    assert admin.post(path(ana, "unlock")).json()["locked_until"] is None
    assert admin.verify(ana, CALL)["decision"] == "accept"


def test_unusable_audio_is_an_answer_to_verify_and_an_error_as_a_take(admin, ana):
    retry = admin.verify(ana, SILENCE, encoding="ulaw")
    assert (retry["decision"], retry["reason"]) == ("retry", "no_speech")
    take = admin.send_audio(admin.create(), "takes", SILENCE, encoding="ulaw")
    assert problem(take) == (422, "no_speech")


@pytest.mark.parametrize(
    "name", ["a/b", "../x", "x/verify", "...", "<b>&amp;", "100%2F", "a?b#c", "+34 600", "李/أحمد"]
)
def test_any_name_can_be_addressed(admin, name):
    admin.create(name)
    assert admin.get(path(name)).json()["name"] == name
    assert admin.send_audio(name, "takes", TAKES[0]).json()["takes_needed"] == 2
    assert admin.delete(path(name)).status_code == 204


def test_pages_hold_each_profile_once(tmp_path):
    with serve_in_thread(tmp_path) as server:
        names = [server.admin.create(name) for name in ("a", "b&c", "d", "e")]
        first = server.admin.get("/v1/profiles", params={"limit": 2}).json()
        last = server.admin.get("/v1/profiles", params={"limit": 2, "after": first["next"]}).json()
    assert [each["name"] for each in first["profiles"] + last["profiles"]] == names
    assert last["next"] is None


def test_digits_are_checked_only_against_the_servers_challenge(admin):
    name, recording = admin.enrol_digits(), examples.digits("ana", "1864")
    assert problem(admin.send_audio(name, "verify", recording, prompt="1864"))[1] == "no_challenge"
    digits = admin.post(path(name, "challenge")).json()["digits"]
    other = digits[1:] + str((int(digits[0]) + 1) % 10)
    assert problem(admin.send_audio(name, "verify", recording, prompt=other))[1] == "no_challenge"
    assert admin.verify(name, recording)["prompt"] == digits
    assert problem(admin.send_audio(name, "verify", recording)) == (409, "no_challenge")


def test_only_an_admin_draws_digits_for_the_desk(admin, door):
    route, desk = path(admin.enrol_digits(), "challenge"), {"desk": True}
    assert problem(door.post(route, params=desk)) == (403, "forbidden")
    assert admin.post(route, params=desk).json()["digits"] != door.post(route).json()["digits"]


def test_a_request_cannot_lower_the_servers_security(tmp_path):
    with serve_in_thread(tmp_path, security="0.1%") as server:
        result = server.admin.verify(server.admin.enrol(), CALL, security="1%")
        assert result["speaker_threshold"] == server.verifier.model.backend.thresholds[
            "speaker"
        ].at(0.001)


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"content": b"not audio"}, "unreadable_audio"),
        ({"content": CALL.read_bytes(), "params": {"lern": "false"}}, "invalid_input"),
        ({"files": {"audio": CALL.read_bytes()}, "data": {"learn": "false"}}, "invalid_input"),
        ({"files": {"a": CALL.read_bytes(), "b": CALL.read_bytes()}}, "invalid_input"),
        ({"content": b"x", "headers": {"content-type": "multipart/form-data"}}, "invalid_input"),
    ],
)
def test_a_request_that_is_not_understood_is_refused(admin, ana, request_, expected):
    assert problem(admin.post(path(ana, "verify"), **request_)) == (422, expected)


def test_a_message_names_the_option_as_http_spells_it(admin, ana):
    assert "with `encoding`" in admin.send_audio(ana, "verify", bytes(range(99))).json()["detail"]


def test_the_frameworks_own_errors_are_problems_too(admin):
    assert problem(admin.get("/v1/nothing")) == (404, "not_found")
    assert problem(admin.put("/v1/profiles")) == (405, "method_not_allowed")
    assert problem(admin.get("/v1/profiles/%FF")) == (422, "invalid_input")
    assert problem(admin.post("/v1/profiles", json={"name": 1})) == (422, "invalid_input")


class TestRepeats:
    def test_a_take_is_added_once(self, admin):
        name = admin.create()
        first, again = (admin.send_audio(name, "takes", TAKES[0], "t").json() for _ in range(2))
        assert first == again
        assert admin.get(path(name)).json()["takes_needed"] == 2

    @pytest.mark.parametrize("action", ["takes", "verify"])
    def test_repeats_that_overlap_all_get_the_first_answer(self, admin, action):
        name = admin.enrol(takes=TAKES[:2] if action == "takes" else TAKES)
        with ThreadPoolExecutor(6) as pool:
            replies = list(pool.map(lambda _: admin.send_audio(name, action, CALL, "r"), range(6)))
        assert [reply.status_code for reply in replies] == [200] * 6
        assert len({reply.text for reply in replies}) == 1
        assert "replay" not in replies[0].text

    def test_a_recording_is_still_a_replay_in_any_other_request(self, admin, door, ana):
        assert admin.verify(ana, CALL, request_id="one")["decision"] == "accept"
        assert admin.verify(ana, CALL, request_id="two")["reason"] == "replay"
        assert door.verify(ana, CALL, request_id="one")["reason"] == "replay"

    def test_an_id_cannot_fetch_an_acceptance_for_other_audio(self, admin, ana):
        admin.verify(ana, CALL, request_id="one")
        reply = admin.send_audio(ana, "verify", examples.phrase("ben", 1), "one")
        assert problem(reply) == (422, "request_reused")


def test_every_form_of_a_call_verifies_raw_and_as_multipart(server, admin, shared, tmp_path):
    need(shutil.which("ffmpeg") and shutil.which("sox"), "ffmpeg or sox is not installed")
    forms = runpy.run_path(shared / "tools/forms.py")["write_forms"](CALL, tmp_path)
    assert len(forms) == 34
    reasons = {}
    for form in forms:
        codec = {"encoding": form.suffix[1:]} if form.name.startswith("headerless") else {}
        upload = {"audio": (form.name, form.read_bytes())}
        name = server.verifier.enroll("forms", TAKES, replace=True).name
        raw = admin.verify(name, form, learn=False, **codec)
        multipart = admin.post(path(name, "verify"), files=upload).json()
        assert multipart["speaker_score"] == raw["speaker_score"], form.name
        reasons[form.name] = raw["reason"]
        server.verifier.delete(name)  # or the next form would be a replay of this one
    assert reasons == dict.fromkeys(reasons, "match")
