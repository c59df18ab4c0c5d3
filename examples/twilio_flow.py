"""Twilio call flows that enrol callers under their number, and check their voices.

    pip install twilio httpx
    export SAYSO_API_KEY=sayso_...    # from `sayso keys create --enroll-only`
    export TWILIO_AUTH_TOKEN=... AGENT_NUMBER=+15550199
    export SAYSO_PUBLIC_URL=https://voice.example.com FLOW_URL=https://flow.example.com
    uvicorn --app-dir examples twilio_flow:app --port 8001

Set the number's voice webhook to FLOW_URL/voice. To enrol a caller, redirect their call to
FLOW_URL/enrol?kind=digits (or phrase), but first check them in some other way: anyone can fake a
number. The flow keeps its place in the webhooks' URLs, which Twilio signs, so it needs no storage.
"""

import logging
import os
import time
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

import httpx
from fastapi import Depends, FastAPI, Form, HTTPException, Request, Response
from twilio.request_validator import RequestValidator
from twilio.twiml.voice_response import VoiceResponse

TRIES = 3  # answers that may go wrong
TIME_LIMIT = 180  # seconds, after which no more questions are asked
PATIENCE = 5  # seconds for a server that is down: long enough for a restart
STREAM_URL = os.environ["SAYSO_PUBLIC_URL"].replace("http", "ws", 1) + "/streams/twilio"

log = logging.getLogger("twilio_flow")
sayso = httpx.Client(
    base_url=os.environ.get("SAYSO_URL", "http://127.0.0.1:8000"),
    headers={"Authorization": f"Bearer {os.environ['SAYSO_API_KEY']}"},
    timeout=PATIENCE,
)


class NeedsAgent(Exception):
    """The flow can go no further. The argument says why."""


@dataclass(frozen=True)
class Place:
    """How far a caller has come."""

    until: int
    kind: str = ""  # of the password, while enrolling
    tries: int = TRIES
    follows: str = ""  # a narrow miss, whose evidence is added to the next answer
    call: str = ""

    def url(self, path: str) -> str:
        return f"{path}?{urlencode({name: v for name, v in asdict(self).items() if v != ''})}"


Here = Annotated[Place, Depends()]


async def from_twilio(request: Request) -> None:
    url = f"{os.environ['FLOW_URL']}{request.url.path}?{request.url.query}".rstrip("?")
    validator = RequestValidator(os.environ["TWILIO_AUTH_TOKEN"])
    if not validator.validate(
        url, await request.form(), request.headers.get("x-twilio-signature", "")
    ):
        raise HTTPException(403)


app = FastAPI(dependencies=[Depends(from_twilio)])


@app.post("/voice")
def verify() -> Response:
    return begin("We will check your voice.")


@app.post("/enrol")
def enrol(kind: Literal["phrase", "digits"] = "digits") -> Response:
    words = "some digits" if kind == "digits" else "a pass-phrase of your choice"
    return begin(f"To learn your voice, we will ask you a few times for {words}.", kind)


def begin(greeting: str, kind: str = "") -> Response:
    flow = VoiceResponse()
    keys = flow.gather(action="/keypad", num_digits=1, finish_on_key="", timeout=1)
    keys.say(f"{greeting} For an agent, press any key.")
    flow.redirect(Place(int(time.time()) + TIME_LIMIT, kind).url("/ask"))
    return twiml(flow)


@app.post("/ask")
def ask(
    place: Here,
    number: Annotated[str, Form(alias="From")] = "",
    sid: Annotated[str, Form(alias="CallSid")] = "",
) -> Response:
    wanted = {"profile": number, "caller_id": number, "reference": sid, "follows": place.follows}
    if place.kind:
        wanted |= {"action": "enroll", "kind": place.kind, "consent": f"call {sid}"}
    wanted = {name: value for name, value in wanted.items() if value}
    call = request("POST", "/v1/calls", wanted | {"stop_keys": "0123456789*#"})
    if call["locked"]:
        raise NeedsAgent("locked")
    flow = VoiceResponse()
    if call["prompt"]:
        flow.say(f"Say these digits, one at a time: {', '.join(call['prompt'])}.")
    else:
        flow.say("Say your pass-phrase.")
    # The flow waits here until sayso has stored the outcome and closed the stream.
    flow.connect().stream(url=STREAM_URL).parameter(name="token", value=call["token"])
    flow.redirect(replace(place, call=call["id"]).url("/result"))
    return twiml(flow)


@app.post("/result")
def result(place: Here) -> Response:
    call = request("GET", f"/v1/calls/{place.call}")
    if call["state"] not in ("done", "failed"):
        raise NeedsAgent("keypad" if call["state"] == "interrupted" else "unavailable")
    outcome = call["result"] or call["problem"] or {}
    if outcome.get("decision") == "accept":
        return succeed("Thank you. Your voice matches.")
    if outcome.get("retry_after"):
        raise NeedsAgent("locked")
    if call["enrolment"]:
        if not call["enrolment"]["takes_needed"]:
            return succeed("Thank you. We will know your voice next time.")
        return again("Thank you.", place)
    if outcome.get("borderline"):
        return again("Once more, please.", replace(place, follows=outcome["attempt"]))
    follows = place.follows if outcome.get("decision") == "retry" else ""
    place = replace(place, tries=place.tries - 1, follows=follows)
    if outcome["reason"] == "incomplete":
        return again("I heard only part of that. Please say all of it.", place)
    if outcome.get("decision") == "reject":
        return again("Once more, please.", place)
    return again("Sorry, I did not hear that well.", place)


def again(remark: str, place: Place) -> Response:
    if place.tries <= 0:
        raise NeedsAgent("too_many_tries")
    if time.time() >= place.until:
        raise NeedsAgent("timeout")
    flow = VoiceResponse()
    flow.say(remark)
    flow.redirect(replace(place, call="").url("/ask"))
    return twiml(flow)


def succeed(thanks: str) -> Response:
    flow = VoiceResponse()
    flow.say(thanks)  # Your own menu goes on from here.
    return twiml(flow)


@app.post("/keypad")
def keypad() -> Response:
    raise NeedsAgent("keypad")


@app.exception_handler(NeedsAgent)
def agent(_: Request, reason: NeedsAgent) -> Response:
    """The caller is not told why."""
    log.warning("to an agent: %s", reason)
    flow = VoiceResponse()
    flow.say("Please hold for an agent.")
    if number := os.environ.get("AGENT_NUMBER"):
        flow.dial(number)
    return twiml(flow)


def request(method: str, path: str, body: dict[str, str] | None = None) -> dict[str, Any]:
    give_up = time.monotonic() + PATIENCE
    while True:
        try:
            reply = sayso.request(method, path, json=body)
            if reply.is_success:
                return reply.json()
            if reply.is_client_error:
                raise NeedsAgent(reply.json()["reason"])
        except (httpx.HTTPError, ValueError, KeyError):  # It is down, or a proxy answered.
            pass
        if time.monotonic() >= give_up:
            raise NeedsAgent("unavailable")
        time.sleep(0.5)


def twiml(flow: VoiceResponse) -> Response:
    return Response(str(flow), media_type="text/xml")
