"""`/v1/calls`: the application's side of a live call.

`/v1/dialplan/calls` is the same in flat form fields, for switches that read JSON badly.
"""

from asyncio import to_thread
from collections.abc import Awaitable, Iterator
from contextlib import nullcontext, suppress
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Form, Path, Request, Response
from pydantic import BaseModel

from sayso.engine.conversation import free_model
from sayso.errors import InvalidInput, SaysoError
from sayso.policy.challenge import draw
from sayso.policy.conversation import LOOKS, VOUCHED_SPEECH
from sayso.server.access import Key, Voices, as_seen_by, require_admin, require_enroller, stricter
from sayso.server.call_shapes import Action, Call, CallPlan, CreatedCall, NewCall, Outcome
from sayso.server.live_call import ShuttingDown
from sayso.server.monitoring import note_error
from sayso.server.problems import Refusal, describe
from sayso.store import ProfileExists, calls
from sayso.store.api_keys import ApiKey, Role
from sayso.units import Seconds
from sayso.verifier import Profile, Verifier

router = APIRouter(prefix="/v1", tags=["calls"])

# These go last in a form: at a stray bracket or quote, Asterisk loses the fields that follow.
_PROSE = ("profile", "problem_detail", "result_message")

CallId = Annotated[str, Path(max_length=64)]


class FormResponse(Response):
    media_type = "application/x-www-form-urlencoded"


@router.post("/calls", status_code=201)
async def create_call(wanted: NewCall, key: Key, verifier: Voices, request: Request) -> CreatedCall:
    """Get a token with which a stream can verify a caller, or add one take, once."""
    if wanted.action == "enroll":
        await require_enroller(key)
    elif wanted.action == "vouch":
        await require_admin(key)
    if request.app.state.switchboard.draining:
        raise ShuttingDown
    return await to_thread(_create, verifier, key, wanted)


@router.get("/calls/{id}")
async def show_call(id: CallId, key: Key, verifier: Voices) -> Call:
    """The outcome is here by the time that the server closes the stream."""
    call = await to_thread(calls.find_call, verifier.store, id)
    if call is None or (key.role != Role.ADMIN and key.id != call.key_id):
        raise Refusal("there is no such call, or it is too old", "unknown_call", 404)
    return _view(call, key)


@router.post("/dialplan/calls", response_class=FormResponse)
async def create_call_by_form(
    wanted: Annotated[NewCall, Form()], key: Key, verifier: Voices, request: Request
) -> Response:
    """As `POST /v1/calls`. Nested fields are named like `problem_reason`, nulls are left out, and
    a call that is refused is answered with its `problem`, and status 200.
    """
    return await _as_form(create_call(wanted, key, verifier, request))


@router.get("/dialplan/calls/{id}", response_class=FormResponse)
async def show_call_as_form(id: CallId, key: Key, verifier: Voices) -> Response:
    """As `GET /v1/calls/{id}`, with fields named like `result_decision`."""
    return await _as_form(show_call(id, key, verifier))


def _create(verifier: Verifier, key: ApiKey, wanted: NewCall) -> CreatedCall:
    profile = _profile(verifier, wanted)
    if wanted.action == "enroll" and not profile.takes_needed:
        raise Refusal("that profile needs no more takes", "profile_exists", 409)
    if wanted.action != "enroll" and not profile.ready:
        raise Refusal("that profile is not fully enrolled", "not_enrolled", 409)
    settled = {
        "security": stricter(verifier, wanted.security),
        "prompt": _prompt(verifier, profile, wanted.action),
        "speech_needed": _speech_needed(verifier, profile, wanted.action),
    }
    plan = CallPlan.model_validate(wanted.model_dump() | settled)
    call, token = calls.create_call(verifier.store, key.id, profile.name, plan.model_dump_json())
    wait = None
    if wanted.action == "verify" and profile.locked_until:
        wait = max(0.0, profile.locked_until.timestamp() - verifier.store.clock())
    view = dict(_view(call, key))
    return CreatedCall(**view, token=token, locked=wait is not None, retry_after=wait)


def _profile(verifier: Verifier, wanted: NewCall) -> Profile:
    if (wanted.kind and wanted.action != "enroll") or (wanted.consent and not wanted.kind):
        raise InvalidInput('`consent` goes with `kind`, and `kind` with the action "enroll"')
    if wanted.kind:
        with suppress(ProfileExists):
            return verifier.create(wanted.profile, wanted.kind, consent=wanted.consent)
    with verifier.counting_unknown() if wanted.action == "verify" else nullcontext():
        return verifier.profile(wanted.profile)


def _prompt(verifier: Verifier, profile: Profile, action: Action) -> str | None:
    if action == "enroll":
        return profile.next_group
    if profile.kind != "digits":
        return None
    if action == "vouch":
        return draw()
    whole_call = calls.TOKEN_LIFE + calls.LONGEST_CALL + calls.GRACE
    return verifier.challenge(profile.name, valid_for=whole_call).digits


def _speech_needed(verifier: Verifier, profile: Profile, action: Action) -> Seconds | None:
    is_enrolment = action == "enroll"
    if ((is_enrolment and profile.replacement) or profile).kind != "free":
        return None
    free_model(verifier.model)  # so that no caller speaks in vain
    if is_enrolment:
        return profile.speech_needed
    return LOOKS[0][0] if action == "verify" else VOUCHED_SPEECH


def _view(call: calls.CallRecord, key: ApiKey) -> Call:
    plan = CallPlan.model_validate_json(call.request)
    outcome = Outcome.model_validate_json(call.outcome or "{}")
    outcome.result = None if outcome.result is None else as_seen_by(key, outcome.result)
    return Call(
        id=call.id,
        profile=plan.profile,
        action=plan.action,
        state=call.state,
        prompt=plan.prompt,
        speech_needed=plan.speech_needed,
        **dict(outcome),
    )


async def _as_form(answer: Awaitable[BaseModel]) -> Response:
    try:
        reply = await answer
    except SaysoError as error:
        note_error(error)
        reply = Outcome(problem=describe(error))
    fields = sorted(_fields(reply.model_dump(mode="json")), key=lambda field: field[0] in _PROSE)
    return FormResponse(urlencode(fields, quote_via=quote))


def _fields(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}_")
        elif value not in (None, "", []):
            yield prefix + name, int(value) if isinstance(value, bool) else value
