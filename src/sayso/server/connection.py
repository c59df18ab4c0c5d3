"""The limits that uvicorn lacks: on a request's head, and on connections that show no key."""

import asyncio
import sys
from collections import OrderedDict
from contextlib import suppress
from functools import cache
from weakref import WeakKeyDictionary

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from sayso.units import Seconds

HEAD_TIMEOUT: Seconds = 10.0
MAX_HEAD_BYTES = 64 * 2**10
MAX_KEYLESS = 2048  # connections
OPEN_FILES = 2**16

# For each server, its connections that have shown no key, the longest unused first.
_keyless: "WeakKeyDictionary[object, OrderedDict[BoundedConnection, None]]" = WeakKeyDictionary()


@cache
def open_file_limit() -> int:
    """Raise it as far as is allowed and useful: the usual 1,024 is soon filled by idle clients."""
    if sys.platform == "win32":
        return OPEN_FILES
    import resource

    soft, hard = (n if n >= 0 else OPEN_FILES for n in resource.getrlimit(resource.RLIMIT_NOFILE))
    with suppress(ValueError, OSError):
        wanted = max(soft, min(hard, OPEN_FILES))
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        return wanted
    return soft


class BoundedConnection(HttpToolsProtocol):
    """Drops a connection that stays open without a whole request line and headers.

    Of too many that have shown no key it drops the oldest, so that a newcomer always gets in.
    """

    _head_timer: asyncio.TimerHandle | None = None
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head()
        self._lobby = _keyless.setdefault(self.server_state, OrderedDict())
        self._lobby[self] = None
        if len(self._lobby) > min(MAX_KEYLESS, open_file_limit() // 4):
            oldest, _ = self._lobby.popitem(last=False)
            if not oldest._has_key:
                oldest.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        self._lobby.pop(self, None)
        super().connection_lost(exc)

    def handle_websocket_upgrade(self) -> None:
        self._lobby.pop(self, None)  # Streams have a lobby of their own.
        super().handle_websocket_upgrade()

    def data_received(self, data: bytes | memoryview) -> None:
        if self.cycle is None or self.cycle.response_complete:  # Nobody is reading a body.
            self._await_head()
        super().data_received(data)
        if self._head_timer and self._in_head:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self.send_400_response("The request's headers are too large.")

    def on_headers_complete(self) -> None:
        self._stop_timer()
        if self._has_key:
            self._lobby.pop(self, None)
        elif self in self._lobby:
            self._lobby.move_to_end(self)
        super().on_headers_complete()

    @property
    def _has_key(self) -> bool:
        """Whether the gate has admitted its latest request."""
        return self.cycle is not None and "auth" in self.cycle.scope

    @property
    def _in_head(self) -> bool:
        """Otherwise this is the rest of a refused body, which the client may need to send."""
        return self.cycle is None or self.cycle.scope is not self.scope

    def _await_head(self) -> None:
        if self._head_timer is None:
            self._head_timer = self.loop.call_later(HEAD_TIMEOUT, self.transport.abort)
            self._head_bytes = 0

    def _stop_timer(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None
