"""How long a server waits for a store that has stalled: a circuit breaker."""

import time
from threading import Lock

from sayso.units import Seconds

PROBE: Seconds = 1.0  # the wait of the one operation that looks whether a stall is over
REST: Seconds = 0.25  # between probes


class Patience:
    """Once one wait has run out, the operations queued behind it must not each wait in turn."""

    def __init__(self, limit: Seconds) -> None:
        self.limit = limit
        self.stalled = False
        self._next_probe = 0.0
        self._lock = Lock()

    def grant(self) -> Seconds:
        """How long the next operation may wait."""
        with self._lock:
            if not self.stalled:
                return self.limit
            if (now := time.monotonic()) < self._next_probe:
                return 0.0
            self._next_probe = now + PROBE + REST
            return min(PROBE, self.limit)

    def note(self, granted: Seconds, ran_out: bool) -> None:
        with self._lock:
            self.stalled = ran_out
            if ran_out and granted:
                self._next_probe = time.monotonic() + REST
