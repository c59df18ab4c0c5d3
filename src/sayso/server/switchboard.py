"""Which streams become live calls, and how those calls are seen out when the server stops."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import TypeAlias

from sayso.server.live_call import LiveCall, ShuttingDown
from sayso.server.monitoring import log, note_call, note_error
from sayso.server.problems import Refusal, describe
from sayso.server.wire import Event, Greeting, Hangup, Parser
from sayso.store import StoreError
from sayso.store.calls import any_open, claim_call, waiting_call
from sayso.units import Seconds
from sayso.verifier import Verifier

GREETING_TIMEOUT: Seconds = 5.0
MIN_LOBBY = 64  # streams that have yet to send a token, so that a burst of real ones fits
PROMPT_TIME: Seconds = 15.0  # a stopping server waits this long for the stream of a new call
LINGER: Seconds = 2.0  # after the last call, for its outcome to be read
POLL: Seconds = 0.1

Receive: TypeAlias = Callable[[], Awaitable[str | bytes | None]]  # None: the line has closed


class Lobby:
    """Where streams wait until they send a token. A real one does so at once, so when the lobby is
    full, the one that has waited longest makes room.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._timers: dict[asyncio.Timeout, None] = {}  # oldest first

    async def token(self, events: AsyncIterator[Event]) -> str | None:
        if len(self._timers) >= self._size:
            oldest = next(iter(self._timers))
            del self._timers[oldest]
            if not oldest.expired():
                oldest.reschedule(0)
        first = None
        with suppress(TimeoutError):
            async with asyncio.timeout(GREETING_TIMEOUT) as timer:
                self._timers[timer] = None
                try:
                    first = await anext(events)
                finally:
                    self._timers.pop(timer, None)
        return first.token if isinstance(first, Greeting) else None


class Switchboard:
    def __init__(self, verifier: Verifier, max_calls: int) -> None:
        self.draining = False  # and so no call may be created here
        self._verifier, self._max_calls = verifier, max_calls
        self._lobby = Lobby(max(max_calls, MIN_LOBBY))
        self._live: set[LiveCall] = set()
        self._admitting = True
        self._busy_at = -LINGER  # when a call was last known to be open, by the loop's clock

    async def answer(self, parser: Parser, receive: Receive) -> str:
        """See one connection through, whatever it sends. Return its state, or why it has none."""
        ending: str
        try:
            ending = await self._attend(_events(parser, receive))
        except Exception as error:
            note_error(error)
            ending = describe(error).reason
        note_call(parser.adapter, ending)
        return ending

    async def drain(self) -> None:
        """Return once the calls that have been created are over, and their outcomes can have been
        read. The server must go on listening meanwhile.
        """
        self.draining = True
        log.info("draining %d live calls", len(self._live))
        store, clock = self._verifier.store, asyncio.get_running_loop().time
        began, last_chance = store.clock(), clock() + PROMPT_TIME
        with suppress(StoreError):  # No stream could spend its token, then.
            while clock() < last_chance and await asyncio.to_thread(
                any_open, store, store.clock() - PROMPT_TIME, began
            ):
                await asyncio.sleep(POLL)
                self._busy_at = clock()
        self._admitting = False
        await self._quiet()
        await asyncio.sleep(self._busy_at + LINGER - clock())

    async def close(self) -> None:
        """Cut off the calls that are still listening, and wait until that is on record."""
        self.draining, self._admitting = True, False
        for call in self._live:
            call.cut_off()
        await self._quiet()

    async def _quiet(self) -> None:
        while self._live:
            await asyncio.sleep(POLL)

    async def _attend(self, events: AsyncIterator[Event]) -> str:
        """A stream takes up room only once its token is known to be good."""
        store = self._verifier.store
        token = await self._lobby.token(events)
        if not token or not (record := await asyncio.to_thread(waiting_call, store, token)):
            raise _no_token()
        if not self._admitting:
            raise ShuttingDown
        if len(self._live) >= self._max_calls:
            raise Refusal("the server has no room for another call", "overloaded", 503)
        call = LiveCall(self._verifier, record)
        self._live.add(call)
        try:
            if not await asyncio.to_thread(claim_call, store, token):
                raise _no_token()
            return await call.run(events)
        finally:
            self._live.remove(call)
            self._busy_at = asyncio.get_running_loop().time()


def _no_token() -> Refusal:
    return Refusal("a stream must start with an unused token", "unauthorized", 401)


async def _events(parser: Parser, receive: Receive) -> AsyncIterator[Event]:
    while (message := await receive()) is not None:
        for event in parser.parse(message):
            yield event
    yield Hangup()
