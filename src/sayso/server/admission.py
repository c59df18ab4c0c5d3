"""Whose request is served: one with a key, for which there is room."""

import asyncio
import base64
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress

from starlette.datastructures import Headers

from sayso.server.problems import Refusal
from sayso.store import Store
from sayso.store.api_keys import ApiKey, find_key, secret_digest

RESERVED_SHARE = 1 / 8  # of the places, that each key may use however many others have taken
MAX_STRANGERS = 1000  # waiting for a secret that this worker has not met to be looked up


class Room:
    """Places for requests, which no one holder can keep another out of."""

    def __init__(self, places: int) -> None:
        self._places, self._reserved = places, max(1, int(RESERVED_SHARE * places))
        self._taken: Counter[bytes] = Counter()

    @contextmanager
    def place(self, holder: bytes = b"") -> Iterator[None]:
        if self._taken.total() >= self._places and self._taken[holder] >= self._reserved:
            raise Refusal("the server is busy; try again shortly", "overloaded", 503)
        self._taken[holder] += 1
        try:
            yield
        finally:
            self._taken[holder] -= 1


class Admission:
    """Secrets that have not worked before queue apart, and so take no place or thread of a key."""

    def __init__(self, store: Store, max_requests: int) -> None:
        self._store = store
        self._room, self._porch = Room(max_requests), Room(MAX_STRANGERS)
        self._porter = ThreadPoolExecutor(1)
        self._known: set[bytes] = set()

    @asynccontextmanager
    async def admit(self, headers: Headers) -> AsyncIterator[ApiKey]:
        secret = _secret(headers)
        digest, key = secret_digest(secret), None
        if digest not in self._known:
            with self._porch.place():
                key = await self._find(secret, digest, self._porter)
        with self._room.place(digest):
            yield key or await self._find(secret, digest, None)

    async def _find(self, secret: str, digest: bytes, threads: ThreadPoolExecutor | None) -> ApiKey:
        """In the store every time, so that revoking a key takes effect at once."""
        loop = asyncio.get_running_loop()
        if key := await loop.run_in_executor(threads, find_key, self._store, secret):
            self._known.add(digest)
            return key
        self._known.discard(digest)
        raise Refusal("that API key is unknown or revoked", "unauthorized", 401)


def _secret(headers: Headers) -> str:
    """A bearer token, or the password of basic authentication, which suits Asterisk better."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).decode().partition(":")[2]
    raise Refusal("send an API key as `Authorization: Bearer KEY`", "unauthorized", 401)
