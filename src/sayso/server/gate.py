"""What every HTTP request passes, in order: a key, room, then limits on its body."""

import asyncio
import time
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sayso.audio import MAX_BYTES
from sayso.server.admission import Admission
from sayso.server.monitoring import note_error, note_request
from sayso.server.problems import Refusal, describe
from sayso.store import Store, audit
from sayso.units import Seconds

MAX_JSON_BYTES = 16 * 2**10
MAX_UPLOAD_BYTES = MAX_BYTES + MAX_JSON_BYTES  # room for the multipart wrapping
BODY_TIMEOUT: Seconds = 30.0

_SAFETY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        b"require-trusted-types-for 'script'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class Gate:
    def __init__(self, app: ASGIApp, store: Store, max_requests: int) -> None:
        self._app, self._admission = app, Admission(store, max_requests)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # Routing sees the path still escaped, so that a name may hold a slash.
        scope["path"] = scope["raw_path"].decode("latin-1")
        started, status = time.perf_counter(), 0

        async def send_safely(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_SAFETY_HEADERS]
            await send(message)

        try:
            handle = self._guard if scope["path"].startswith("/v1") else self._app
            with suppress(ClientDisconnect):
                await handle(scope, receive, send_safely)
        except Exception as error:
            note_error(error)
            if not status:
                await describe(error).response()(scope, receive, send_safely)
        operation = getattr(scope.get("route"), "name", "other")
        key = scope.get("auth")
        note_request(operation, status, time.perf_counter() - started, key and key.id)
        return None

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        async with self._admission.admit(request.headers) as key:
            scope["auth"] = key
            is_upload = scope["path"].endswith(("/takes", "/verify", "/vouch"))
            body = await _read_body(request, MAX_UPLOAD_BYTES if is_upload else MAX_JSON_BYTES)

            async def receive_whole() -> Message:
                return {"type": "http.request", "body": body}

            with audit.acting(key.id):
                await self._app(scope, receive_whole, send)


async def _read_body(request: Request, limit: int) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)), limit)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body), limit)
    except TimeoutError:
        raise Refusal(f"the body took over {BODY_TIMEOUT:g} seconds", "timeout", 408) from None
    return bytes(body)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Refusal(f"the body is larger than {limit:,} bytes", "too_long", 413)
