"""`/healthz`: whether this worker can take a call."""

import asyncio
import time

from sayso.store import Store
from sayso.units import Seconds

SPACING: Seconds = 0.2  # between checks: each one writes, and needs no key


class Health:
    """Requests that arrive together share a check, and none gets the result of a finished one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._checking: asyncio.Task[None] | None = None
        self._due = 0.0

    async def check(self) -> None:
        """Raise StoreError unless the store can be read and written."""
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._ping())
        await asyncio.shield(self._checking)

    async def _ping(self) -> None:
        await asyncio.sleep(self._due - time.monotonic())
        try:
            await asyncio.to_thread(self._store.ping)
        finally:
            self._due = time.monotonic() + SPACING
