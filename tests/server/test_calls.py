import base64
import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
import soundfile
from twilio.request_validator import RequestValidator
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from sayso import examples
from sayso.corpus import read_corpus, read_segments
from sayso.server import switchboard
from sayso.server.sockets import MAX_MESSAGE_BYTES
from sayso.store import calls, schema
from sayso.verifier.stream import PATIENCE
from tests.server.frames import FRAMES, PRESS, dial, spoken
from tests.server.serving import TAKES, path, problem, serve_in_thread, wait_until

CALL = spoken(examples.phrase("ana", 4))
each_adapter = pytest.mark.parametrize("adapter", FRAMES)


def speak(server, adapter, call, samples, **options):
    return dial(server, adapter, FRAMES[adapter](call["token"], samples), **options)


@each_adapter
def test_enrol_and_verify(server, admin, door, adapter):
    name = admin.create()
    for needed, take in zip((2, 1, 0), TAKES, strict=True):
        call = admin.call(name, action="enroll")
        speak(server, adapter, call, spoken(take))
        assert admin.outcome(call)["enrolment"] == {"ready": not needed, "takes_needed": needed}

    call = door.call(name)
    speak(server, adapter, call, CALL)
    seen = door.get(f"/v1/calls/{call['id']}").json()  # at once: no polling
    assert (seen["state"], seen["result"]["decision"]) == ("done", "accept")
    assert not any(isinstance(value, float) for value in seen["result"].values())
    assert admin.outcome(call)["result"]["speaker_score"] > 0


def test_digits_calls_carry_the_servers_prompts(server, admin):
    name = admin.enrol_digits()
    call = admin.call(name)
    assert call["prompt"] == admin.post(path(name, "challenge")).json()["digits"]
    speak(server, "pcm", call, spoken(examples.digits("ben", "1864")))
    result = admin.outcome(call)["result"]
    assert (result["decision"], result["prompt"]) == ("reject", call["prompt"])


def test_a_token_works_once(server, admin, ana):
    call = admin.call(ana)
    with ThreadPoolExecutor(3) as pool:
        endings = pool.map(lambda _: speak(server, "pcm", call, CALL), range(3))
    assert sorted(endings) == ["done", "unauthorized", "unauthorized"]
    assert admin.outcome(call)["result"]["decision"] == "accept"


def test_a_wrong_late_or_missing_token_is_turned_away(server, admin, ana, monkeypatch):
    monkeypatch.setattr(calls, "TOKEN_LIFE", -1)
    monkeypatch.setattr(switchboard, "GREETING_TIMEOUT", 0.2)
    late = admin.call(ana)
    assert speak(server, "twilio", late, CALL) == "unauthorized"
    assert admin.outcome(late)["state"] == "expired"
    assert speak(server, "twilio", {"token": str(uuid4())}, CALL) == "unauthorized"
    assert dial(server, "twilio", []) == "unauthorized"


def test_a_call_is_seen_only_by_its_key_and_goes_with_its_profile(admin, door, ana):
    url = f"/v1/calls/{admin.call(ana)['id']}"
    assert problem(door.get(url)) == (404, "unknown_call")
    assert "token" not in admin.get(url).json()
    admin.delete(path(ana))
    assert problem(admin.get(url)) == (404, "unknown_call")


@each_adapter
def test_a_hang_up_or_silence_is_a_retry(server, admin, ana, adapter):
    for seconds, hang_up in [(1, True), (11, False)]:
        call = admin.call(ana)
        speak(server, adapter, call, np.zeros(8000 * seconds, np.int16), hang_up=hang_up)
        assert admin.outcome(call)["result"]["reason"] == "no_speech"


def test_a_line_that_sends_nothing_in_silence_still_ends(server, admin, ana):
    call, started = admin.call(ana), time.monotonic()
    assert speak(server, "pcm", call, spoken(examples.phrase("ana", 4), silence=0)) == "done"
    assert time.monotonic() - started < PATIENCE
    assert admin.outcome(call)["result"]["decision"] == "accept"


@pytest.mark.parametrize(("adapter", "junk"), [("twilio", "{"), ("audiosocket", b"\x77\0\0")])
def test_a_broken_frame_ends_its_own_call_and_no_other(server, admin, ana, adapter, junk):
    broken, sound = admin.call(ana), admin.call(ana)
    opening, *rest = FRAMES["pcm"](sound["token"], CALL)
    with connect(server.url("pcm"), proxy=None) as line:
        line.send(opening)
        dial(server, adapter, [*FRAMES[adapter](broken["token"], CALL[:8000]), junk])
        line.send(b"".join(rest))
    failed = admin.outcome(broken)
    assert (failed["state"], failed["problem"]["reason"]) == ("failed", "broken_frame")
    assert admin.outcome(sound)["result"]["decision"] == "accept"


def test_a_message_that_is_too_large_is_not_taken_for_a_hang_up(server, admin, ana):
    call = admin.call(ana)
    with connect(server.url("pcm"), proxy=None) as line, suppress(ConnectionClosed):
        line.send(FRAMES["pcm"](call["token"], CALL)[0])
        wait_until(lambda: "listening" in admin.get(f"/v1/calls/{call['id']}").text)
        line.send(bytes(MAX_MESSAGE_BYTES + 2))
    assert admin.outcome(call)["problem"]["reason"] == "broken_frame"


def test_an_impossible_rate_fails_the_call(server, admin, ana):
    call = admin.call(ana)
    dial(server, "pcm", [json.dumps({"token": call["token"], "sampleRate": 10**9}), b"ab"])
    assert "rate" in admin.outcome(call)["problem"]["detail"]


def test_jambonz_gets_its_subprotocol(server):
    with connect(server.url("pcm"), subprotocols=["audio.jambonz.org"], proxy=None) as line:
        assert line.subprotocol == "audio.jambonz.org"


def test_a_full_switchboard_leaves_the_token_unspent(tmp_path):
    with serve_in_thread(tmp_path, max_calls=1) as server:
        name = server.admin.enrol()
        first, second = server.admin.call(name), server.admin.call(name)
        with connect(server.url("pcm"), proxy=None) as line:
            line.send(FRAMES["pcm"](first["token"], CALL)[0])
            wait_until(lambda: "listening" in server.admin.get(f"/v1/calls/{first['id']}").text)
            assert speak(server, "pcm", second, CALL) == "overloaded"
        wait_until(lambda: speak(server, "pcm", second, CALL) == "done")


def test_streams_without_a_token_take_no_room_from_calls(tmp_path, monkeypatch):
    monkeypatch.setattr(switchboard, "GREETING_TIMEOUT", 120)
    monkeypatch.setattr(switchboard, "MIN_LOBBY", 4, raising=False)
    with serve_in_thread(tmp_path, max_calls=2) as server, ExitStack() as stack:
        call = server.admin.call(server.admin.enrol())
        idle = [stack.enter_context(connect(server.url("pcm"), proxy=None)) for _ in range(9)]
        assert speak(server, "pcm", call, CALL) == "done"
        wait_until(lambda: [line.close_reason for line in idle].count("unauthorized") == 6)
        assert idle[-1].close_reason is None


def test_a_call_leaves_nothing_readable_in_the_database(server, admin):
    call = admin.call(admin.enrol_digits())
    opening, *_ = FRAMES["pcm"](call["token"], CALL)
    dial(server, "pcm", [opening, *map(PRESS["pcm"], "*4242#")], hang_up=True)
    assert admin.outcome(call)["result"]["prompt"] == call["prompt"]
    with server.verifier.store.read() as connection:
        table = schema.calls
        row = connection.execute(table.select().where(table.c.id == call["id"])).one()
    for stored in (row.request, row.outcome):
        assert f'"{call["prompt"]}"' not in stored
        assert b"prompt" not in base64.b64decode(stored)


@pytest.mark.parametrize("public_url", [None, "https://voice.example.com/"])
def test_twilios_signatures_pass_and_altered_ones_fail(tmp_path, public_url):
    def sign(url, token="auth-token"):
        return RequestValidator(token).compute_signature(url, {})

    def admits(signature):
        headers = {"X-Twilio-Signature": signature} if signature else {}
        with suppress(InvalidStatus), connect(own, additional_headers=headers, proxy=None):
            return True
        return False

    with serve_in_thread(tmp_path, twilio_token="auth-token", public_url=public_url) as server:
        own = server.url("twilio")
        url = "wss://voice.example.com/streams/twilio" if public_url else own.replace("ws", "wss")
        assert admits(sign(url)) and admits(sign(url + "/"))
        altered = [sign(url).swapcase(), sign(url, "other"), sign(url + "2"), None]
        assert not any(map(admits, altered))


@pytest.mark.parametrize("host", ["voice.example.com", "voice.example.com:443"])
def test_a_signature_passes_whether_or_not_a_proxy_names_the_port(tmp_path, host):
    def admits(url):
        headers = {"X-Twilio-Signature": RequestValidator("auth-token").compute_signature(url, {})}
        line = socket.create_connection(("127.0.0.1", server.settings.port))
        proxied = f"ws://{host}/streams/twilio"  # which gives only the Host header
        with line, suppress(InvalidStatus), connect(proxied, sock=line, additional_headers=headers):
            return True
        return False

    with serve_in_thread(tmp_path, twilio_token="auth-token") as server:
        assert admits("wss://voice.example.com/streams/twilio")
        assert admits("wss://voice.example.com:443/streams/twilio")
        assert not admits("wss://voice.example.com:8443/streams/twilio")
        assert not admits("wss://voice.example.org/streams/twilio")


def test_streamdouble_enrols_and_verifies_real_speech(server, admin, shared, tmp_path):
    segments = read_corpus(shared / "speech/dev-ar").segments
    owner, stranger = sorted({segment.speaker for segment in segments})[:2]

    def phone(speaker, take, action):
        takes = [
            [each for each in segments if (each.speaker, each.text) == (speaker, word)][take]
            for word in ("forward", "cancel", "open")
        ]
        words = [audio.samples for audio in read_segments(takes)]
        soundfile.write(tmp_path / "call.wav", np.concatenate([*words, CALL[-4000:]]), 8000)
        call = admin.call(name, action=action)
        command = [Path(sys.executable).with_name("streamdouble"), "call", server.url("twilio")]
        options = ["--audio", tmp_path / "call.wav", "--param", f"token={call['token']}", "--fork"]
        subprocess.run([*command, *options], check=True, timeout=60)
        return admin.outcome(call)

    name = admin.create()
    assert [phone(owner, n, "enroll")["enrolment"]["takes_needed"] for n in range(3)] == [2, 1, 0]
    assert phone(owner, 3, "verify")["result"]["decision"] == "accept"
    assert phone(stranger, 3, "verify")["result"]["decision"] == "reject"
