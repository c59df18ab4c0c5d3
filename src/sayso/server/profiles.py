"""`/v1/profiles`."""

from asyncio import to_thread
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Header, Path, Query

from sayso.errors import InvalidInput
from sayso.server import shapes
from sayso.server.access import (
    Key,
    Voices,
    as_seen_by,
    progress_as_seen_by,
    require_admin,
    require_enroller,
    stricter,
)
from sayso.server.monitoring import note_decision
from sayso.server.problems import Refusal
from sayso.server.uploads import AUDIO_BODY, Upload
from sayso.store.api_keys import Role
from sayso.verifier import Challenge, Event, Profile, Result, UnknownProfile

router = APIRouter(prefix="/v1/profiles", tags=["profiles"])
ADMIN = [Depends(require_admin)]
ENROLLER = [Depends(require_enroller)]


async def _name(name: Annotated[str, Path(examples=["ana"])]) -> str:
    return unescaped(name)


def unescaped(name: str) -> str:
    try:
        return unquote(name, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput("a name in a path must be percent-encoded UTF-8") from None


async def _request_id(
    key: Key,
    idempotency_key: Annotated[
        str | None,
        Header(
            min_length=1,
            max_length=200,
            description="A fresh random value. A repeat of this request gets the first answer.",
        ),
    ] = None,
) -> str | None:
    return idempotency_key and f"{key.id}:{idempotency_key}"


Name = Annotated[str, Depends(_name)]
RequestId = Annotated[str | None, Depends(_request_id)]


@router.post("/{name}/verify", openapi_extra=AUDIO_BODY)
async def verify(
    name: Name,
    audio: Upload,
    options: Annotated[shapes.VerifyOptions, Query()],
    key: Key,
    verifier: Voices,
    request_id: RequestId,
) -> Result:
    """Judge a call. A rejection and a retry are answers too, with status 200."""
    result = await to_thread(
        verifier.verify,
        name,
        audio,
        challenge=options.prompt,
        security=stricter(verifier, options.security),
        request_id=request_id,
        **options.model_dump(exclude={"prompt", "security"}),
    )
    note_decision(result)
    return as_seen_by(key, result)


@router.post("/{name}/challenge")
async def challenge(
    name: Name, options: Annotated[shapes.ChallengeOptions, Query()], key: Key, verifier: Voices
) -> Challenge:
    """The digits for the caller to say. They stay the same until they are used or expire."""
    if options.desk:
        await require_admin(key)
    return await to_thread(verifier.challenge, name, desk=options.desk)


@router.post("", status_code=201, dependencies=ENROLLER)
async def create_profile(
    profile: shapes.NewProfile, key: Key, verifier: Voices, request_id: RequestId
) -> Profile:
    """Start an enrolment."""
    if profile.replace and key.role != Role.ADMIN:
        with suppress(UnknownProfile):
            if (await to_thread(verifier.profile, profile.name)).ready:
                raise Refusal("only an admin key may replace a finished profile", "forbidden", 403)
    created = await to_thread(verifier.create, **profile.model_dump(), request_id=request_id)
    return progress_as_seen_by(key, created)


@router.post("/{name}/takes", dependencies=ENROLLER, openapi_extra=AUDIO_BODY)
async def add_take(
    name: Name,
    audio: Upload,
    options: Annotated[shapes.TakeOptions, Query()],
    key: Key,
    verifier: Voices,
    request_id: RequestId,
) -> Profile:
    """Add one take to an enrolment. `takes_needed` says how many more it needs."""
    profile = await to_thread(
        verifier.add_take, name, audio, **options.model_dump(), request_id=request_id
    )
    return progress_as_seen_by(key, profile)


@router.post("/{name}/vouch", dependencies=ADMIN, openapi_extra=AUDIO_BODY)
async def vouch(
    name: Name,
    audio: Upload,
    options: Annotated[shapes.TakeOptions, Query()],
    verifier: Voices,
    request_id: RequestId,
) -> Profile:
    """Add a take to a finished profile, as for a changed phone. The voice is not checked."""
    return await to_thread(
        verifier.vouch, name, audio, **options.model_dump(), request_id=request_id
    )


@router.delete("/{name}/replacement", dependencies=ADMIN)
async def abandon(name: Name, verifier: Voices) -> Profile:
    """Give up enrolling a caller anew. The present voiceprint stays."""
    return await to_thread(verifier.abandon, name)


@router.get("", dependencies=ADMIN)
async def list_profiles(
    paging: Annotated[shapes.Paging, Query()], verifier: Voices
) -> shapes.ProfilePage:
    """Profiles in order of name."""
    wanted: dict[str, Any] = paging.model_dump() | {"limit": paging.limit + 1}
    found = await to_thread(verifier.profiles, **wanted)
    page = found[: paging.limit]
    return shapes.ProfilePage(profiles=page, next=page[-1].name if found != page else None)


@router.get("/{name}", dependencies=ADMIN)
async def show_profile(name: Name, verifier: Voices) -> Profile:
    return await to_thread(verifier.profile, name)


@router.get("/{name}/history", dependencies=ADMIN)
async def history(
    name: Name, verifier: Voices, paging: Annotated[shapes.HistoryPaging, Query()]
) -> list[Event]:
    """Attempts and changes, newest first."""
    return await to_thread(verifier.history, name, **paging.model_dump())


@router.post("/{name}/confirm", dependencies=ADMIN)
async def confirm(
    name: Name, confirmation: shapes.Confirmation, verifier: Voices, request_id: RequestId
) -> Profile:
    """Learn from an accepted attempt, after another factor has passed."""
    return await to_thread(verifier.confirm, name, confirmation.attempt, request_id=request_id)


@router.post("/{name}/undo", dependencies=ADMIN)
async def undo(
    name: Name, verifier: Voices, request_id: RequestId, which: shapes.Undo | None = None
) -> shapes.Undone:
    """Remove learned takes: the last, those since a time, or all."""
    options = which.model_dump() if which else {}
    removed = await to_thread(verifier.undo, name, **options, request_id=request_id)
    return shapes.Undone(removed=removed)


@router.post("/{name}/unlock", dependencies=ADMIN)
async def unlock(name: Name, verifier: Voices) -> Profile:
    return await to_thread(verifier.unlock, name)


@router.delete("/{name}", status_code=204, dependencies=ADMIN)
async def delete_profile(name: Name, verifier: Voices) -> None:
    """Erase a caller's takes, voiceprints and fingerprints."""
    await to_thread(verifier.delete, name)
