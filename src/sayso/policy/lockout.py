"""Failures in a row lock a profile, for longer each time."""

from dataclasses import dataclass

from sayso.units import Seconds

MAX_FAILURES = 5  # NIST SP 800-63B, revision 3, allows five before a growing delay
FIRST_WAIT: Seconds = 30
LONGEST_WAIT: Seconds = 3600
_DOUBLINGS = 7  # enough to reach the longest wait


@dataclass(frozen=True)
class Lockout:
    """Rejections since the last acceptance. Attempts made while locked are not among them."""

    failures: int = 0
    until: float = 0.0

    def wait(self, now: float) -> Seconds:
        """How long until the next attempt is judged; 0 if it would be now."""
        return max(0.0, self.as_of(now).until - now)

    def as_of(self, now: float) -> "Lockout":
        """A lock that begins in the future was set by a wrong clock, and begins now instead."""
        return Lockout(self.failures, min(self.until, now + _wait_after(self.failures)))

    def after_failure(self, now: float) -> "Lockout":
        failures = self.failures + 1
        wait = _wait_after(failures)
        return Lockout(failures, now + wait if wait else 0.0)


def _wait_after(failures: int) -> Seconds:
    if failures < MAX_FAILURES:
        return 0
    return min(FIRST_WAIT * (1 << min(failures - MAX_FAILURES, _DOUBLINGS)), LONGEST_WAIT)
