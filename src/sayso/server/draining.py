"""SIGTERM lets live calls end before the server stops. Ctrl-C stops it at once."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sayso.server.switchboard import Switchboard


@asynccontextmanager
async def seeing_calls_out(switchboard: Switchboard) -> AsyncIterator[None]:
    """Keep SIGTERM from uvicorn, which would close every socket, until the calls have drained.

    A second SIGTERM changes nothing: a worker gets one from its parent, and one from systemd.
    """
    loop, asked = asyncio.get_running_loop(), asyncio.Event()
    stop = signal.getsignal(signal.SIGTERM)

    async def drain() -> None:
        await asked.wait()
        try:
            await switchboard.drain()
        finally:
            if callable(stop):
                stop(signal.SIGTERM, None)

    if callable(stop) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(asked.set))
    draining = asyncio.create_task(drain())  # uvicorn puts back the handler that it found
    try:
        yield
    finally:
        draining.cancel()
        await switchboard.close()
