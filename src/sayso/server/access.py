"""What the holder of a key may do and see."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Request

from sayso.backend.thresholds import parse_security
from sayso.server.problems import Refusal
from sayso.store.api_keys import ApiKey, Role
from sayso.verifier import Profile, Result, Verifier


async def _key(request: Request) -> ApiKey:
    key: ApiKey = request.auth  # from the gate
    return key


async def _verifier(request: Request) -> Verifier:
    verifier: Verifier = request.app.state.verifier
    return verifier


Key = Annotated[ApiKey, Depends(_key)]
Voices = Annotated[Verifier, Depends(_verifier)]


async def require_admin(key: Key) -> None:
    if key.role != Role.ADMIN:
        raise Refusal("this needs an admin key", "forbidden", 403)


async def require_enroller(key: Key) -> None:
    if key.role not in (Role.ADMIN, Role.ENROLL):
        raise Refusal("this key may only challenge and verify", "forbidden", 403)


def stricter(verifier: Verifier, asked: str | None) -> str:
    """A request may raise the server's level of security, but not lower it."""
    return f"{100 * min(verifier.security, parse_security(asked) if asked else 1):g}%"


def as_seen_by(key: ApiKey, result: Result) -> Result:
    """Scores let an impostor climb towards the threshold, so only an admin key sees them."""
    if key.role == Role.ADMIN:
        return result
    return Result(
        result.decision,
        result.reason,
        result.message,
        attempt=result.attempt,
        prompt=result.prompt,
        borderline=result.borderline,
        retry_after=result.retry_after,
        watchlist=result.watchlist,
    )


def progress_as_seen_by(key: ApiKey, profile: Profile) -> Profile:
    """A key that only enrols learns what to ask for next, and no secret or other caller's name."""
    if key.role == Role.ADMIN:
        return profile
    replacement = profile.replacement and replace(profile.replacement, phrase=None, takes=())
    duplicate = profile.duplicate and replace(profile.duplicate, name="")
    return replace(
        profile, phrase=None, consent=None, takes=(), replacement=replacement, duplicate=duplicate
    )
