"""examples/twilio_flow.py, with its TwiML carried out as Twilio's documents describe."""

import re
import runpy
from pathlib import Path
from uuid import uuid4
from xml.etree import ElementTree

import numpy as np
import pytest
from fastapi.testclient import TestClient
from twilio.request_validator import RequestValidator

from sayso import examples
from sayso.store.api_keys import Role, create_key
from tests.server.frames import PRESS, dial, spoken, twilio
from tests.server.serving import free_port
from tests.server.speakers import Speaker, one_narrow_miss

FLOW = Path(__file__).parents[2] / "examples/twilio_flow.py"
AGENT = "+15550199"
SILENCE = np.zeros(8000 * 11, np.int16)
WRONG = spoken(examples.wrong_phrase("ben"))


def says(*takes):
    return [spoken(examples.phrase("ana", take)) for take in takes]


class Phone:
    def __init__(self, server, flow):
        self.server, self.settings = server, flow["ask"].__globals__
        self.webhooks, self.number = TestClient(flow["app"]), f"+{uuid4().int % 10**11}"

    def ring(self, *answers, path="/voice", press_at_once=False):
        """An answer is samples, a key, or a function of the digits. Give all that was heard."""
        heard, answers, verbs = [], list(answers), self._fetch(path)
        while verbs:
            verb = verbs.pop(0)
            heard += [each.text for tag in ("Say", "Dial") for each in verb.iter(tag)]
            if verb.tag == "Redirect" or (verb.tag == "Gather" and press_at_once):
                verbs = self._fetch(verb.get("action") or verb.text)
            elif verb.tag == "Connect":
                assert verb.find("Stream").get("url") == self.server.url("twilio")
                self._answer(verb.find("Stream/Parameter").get("value"), answers.pop(0), heard[-1])
        assert not answers
        return heard

    def _answer(self, token, answer, question):
        if callable(answer):
            answer = np.pad(answer("".join(re.findall(r"\d", question))), (0, 24000))
        if isinstance(answer, str):
            dial(self.server, "twilio", [*twilio(token, SILENCE[:800]), PRESS["twilio"](answer)])
        else:
            dial(self.server, "twilio", twilio(token, answer))

    def _fetch(self, path):
        form = {"From": self.number, "CallSid": "CA17"}
        signature = RequestValidator("auth").compute_signature(f"https://flow.test{path}", form)
        reply = self.webhooks.post(path, data=form, headers={"X-Twilio-Signature": signature})
        return list(ElementTree.fromstring(reply.raise_for_status().text))


@pytest.fixture
def phone(server, monkeypatch):
    for name, value in {
        "SAYSO_URL": str(server.door.base_url),
        "SAYSO_PUBLIC_URL": str(server.door.base_url),
        "SAYSO_API_KEY": create_key(server.verifier.store, "", Role.ENROLL),
        "FLOW_URL": "https://flow.test",
        "TWILIO_AUTH_TOKEN": "auth",
        "AGENT_NUMBER": AGENT,
    }.items():
        monkeypatch.setenv(name, value)
    flow = runpy.run_path(FLOW)
    with flow["sayso"]:
        yield Phone(server, flow)


@pytest.fixture
def enrolled(phone, admin):
    admin.enrol(phone.number)
    return phone


def test_only_twilio_may_call_the_webhooks(phone):
    assert phone.webhooks.post("/voice", data={"From": phone.number}).status_code == 403


def test_a_phrase_is_enrolled_and_verified_and_bad_answers_are_asked_again(phone, server):
    heard = phone.ring(SILENCE, *says(1, 2, 3), path="/enrol?kind=phrase")
    assert "did not hear" in heard[2] and "next time" in heard[-1]
    assert "matches" in phone.ring(WRONG, SILENCE, *says(4))[-1]
    accepted = next(e for e in server.verifier.history(phone.number) if e.action == "accept")
    assert (accepted.reference, accepted.caller_id) == ("CA17", phone.number)


def test_digits_are_enrolled_and_verified(phone, shared):
    owner = Speaker(shared / "speech/dev-digits-en", 0)
    heard = phone.ring(*[owner.say] * 6, path="/enrol")
    assert "one at a time" in heard[1] and "next time" in heard[-1]
    heard = phone.ring(owner.say_half, owner.say)
    assert "only part" in heard[2] and "matches" in heard[-1]


def test_a_narrow_miss_earns_a_second_utterance_even_after_a_retry(enrolled, server):
    with one_narrow_miss():
        assert "matches" in enrolled.ring(*says(4), SILENCE, *says(5))[-1]
    assert server.verifier.history(enrolled.number)[0].detail.startswith("follows")


def test_the_ways_out_to_an_agent(phone, admin, caplog):
    def reason(*answers, **options):
        assert phone.ring(*answers, **options)[-1] == AGENT
        return [r.message for r in caplog.records if r.name == "twilio_flow"][-1].split()[-1]

    assert reason() == "unknown_profile"
    admin.enrol(phone.number)
    assert reason(path="/enrol") == "profile_exists"
    assert reason("0") == reason(press_at_once=True) == "keypad"
    phone.settings["TIME_LIMIT"] = 0
    assert reason(SILENCE) == "timeout"
    phone.settings["TIME_LIMIT"] = 180
    assert reason(*[WRONG] * 3) == "too_many_tries"
    assert reason(*[WRONG] * 2) == reason() == "locked"
    phone.settings["PATIENCE"], phone.settings["sayso"].base_url = (
        0.1,
        f"http://127.0.0.1:{free_port()}",
    )
    assert reason() == "unavailable"
