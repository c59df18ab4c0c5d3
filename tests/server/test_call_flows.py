"""What a call flow needs of a live call: keys, locks, enrolment by ear, and flat fields."""

from collections import Counter
from urllib.parse import parse_qsl
from uuid import uuid4

import numpy as np
import pytest

from sayso import examples
from tests.server.frames import FRAMES, PRESS, dial, spoken
from tests.server.serving import path, problem
from tests.server.speakers import Speaker

CALL = spoken(examples.phrase("ana", 4))
each_adapter = pytest.mark.parametrize("adapter", FRAMES)


def speak(server, call, samples, adapter="pcm", keys=""):
    messages = FRAMES[adapter](call["token"], samples)
    messages[5:5] = map(PRESS[adapter], keys)
    dial(server, adapter, messages)
    return server.admin.outcome(call)


def last_event(admin, name):
    return next(e for e in admin.get(path(name, "history")).json() if e["action"] != "learn")


@each_adapter
def test_keys_are_reported_and_only_the_chosen_ones_stop_a_call(server, admin, ana, adapter):
    stopped = speak(server, admin.call(ana, stop_keys="0#"), CALL, adapter, keys="1#2")
    assert (stopped["state"], stopped["keypad"], stopped["result"]) == ("interrupted", "1#", None)
    event = last_event(admin, ana)
    assert (event["action"], event["reason"]) == ("call", "keypad")

    judged = speak(server, admin.call(ana), CALL, adapter, keys="0" * 70 + "#")
    assert (judged["result"]["decision"], judged["keypad"]) == ("accept", "0" * 63 + "#")


def test_a_new_call_tells_of_a_lock(server, admin, door, ana):
    call = door.call(ana)
    assert (call["locked"], call["retry_after"]) == (False, None)
    for take in range(1, 6):
        admin.verify(ana, examples.phrase("ben", take))
    call = door.call(ana)
    assert call["locked"] and 0 < call["retry_after"] <= 30
    assert speak(server, call, CALL)["result"]["reason"] == "locked"


def test_an_attempt_carries_its_key_reference_and_caller_id(server, admin, door, ana):
    for keys, action in [("", "accept"), ("0", "call")]:
        call = door.call(ana, reference="CA17", caller_id="+15550100", stop_keys="0")
        speak(server, call, CALL, keys=keys)
        event = last_event(admin, ana)
        facts = [event[name] for name in ("action", "key", "reference", "caller_id")]
        assert facts == [action, door.key.split("_")[1], "CA17", "+15550100"]


def test_digits_are_enrolled_in_groups_of_five(server, admin, shared):
    name, owner = uuid4().hex, Speaker(shared / "speech/dev-digits-en", 0)
    asked, needed = [], True
    while needed:
        call = admin.call(name, action="enroll", kind="digits", consent="form 7")
        asked.append(call["prompt"])
        outcome = speak(server, call, np.pad(owner.say(call["prompt"]), (0, 24000)))
        needed = outcome["enrolment"]["takes_needed"]
    assert [len(set(group)) for group in asked] == [5] * 6
    assert min(Counter("".join(asked)).values()) >= 2
    assert admin.get(path(name)).json()["consent"] == "form 7"
    call = admin.call(name)
    outcome = speak(server, call, np.pad(owner.say(call["prompt"]), (0, 24000)))
    assert outcome["result"]["decision"] == "accept"


def test_a_call_never_replaces_a_profile_and_needs_the_right_to_make_one(admin, door, ana):
    def refusal(client, **fields):
        return problem(client.post("/v1/calls", json=fields))

    assert refusal(admin, profile=ana, action="enroll", kind="digits") == (409, "profile_exists")
    assert refusal(door, profile="new", action="enroll", kind="digits") == (403, "forbidden")
    assert refusal(door, profile="new", kind="digits") == (422, "invalid_input")
    assert refusal(door, profile=ana, action="vouch") == (403, "forbidden")
    assert problem(admin.get(path("new"))) == (404, "unknown_profile")


def test_an_admin_adds_a_take_by_a_live_call_and_can_undo_it(server, admin, ana):
    outcome = speak(server, admin.call(ana, action="vouch"), CALL)
    assert outcome["enrolment"] == {"ready": True, "takes_needed": 0}
    assert len(admin.get(path(ana)).json()["takes"]) == 4
    assert admin.post(path(ana, "undo")).json() == {"removed": 1}


def test_a_dialplan_sends_and_gets_flat_fields(server, admin, door):
    def fields(reply):
        assert reply.headers["content-type"] == "application/x-www-form-urlencoded"
        assert "+" not in reply.text  # Asterisk would not read it as a space.
        return dict(parse_qsl(reply.text, keep_blank_values=True))

    name = admin.enrol(f"+1 (555 &id={uuid4().hex}")
    call = fields(door.post("/v1/dialplan/calls", data={"profile": name, "follows": ""}))
    assert list(call) == ["id", "action", "state", "token", "locked", "profile"]
    assert (call["profile"], call["locked"]) == (name, "0")
    speak(server, call, CALL)
    seen = fields(door.get(f"/v1/dialplan/calls/{call['id']}"))
    assert (seen["result_decision"], seen["result_borderline"]) == ("accept", "0")
    assert "result_speaker_score" not in seen

    refused = fields(door.post("/v1/dialplan/calls", data={"profile": "nobody"}))
    assert (refused["problem_status"], refused["problem_reason"]) == ("404", "unknown_profile")
