"""Digits for a caller to say: unforeseeable, short-lived, good once, and not to be shopped for."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, replace

from sayso.units import Seconds
from sayso.words.password import DIGITS

LENGTH = 4
LIFETIME: Seconds = 120
TIME_TO_ANSWER: Seconds = 30  # a challenge with less left is given more when it is asked for again
LONGEST_LIFETIME: Seconds = 600  # that may be asked for; far more than this is a clock's mistake
FREE_REDRAWS = 3  # callers do hang up; after this many, only a judged attempt brings new digits

_COUNTING = (DIGITS + "0", "0" + DIGITS[::-1])  # anyone may have been recorded counting


@dataclass(frozen=True)
class Challenges:
    """A profile's outstanding challenge, if any, and how many have lapsed since it last passed."""

    digits: str = ""
    expires_at: float = 0.0
    lapsed: int = 0

    def outstanding(self, now: float) -> str | None:
        return (
            self.digits
            if self.digits and 0 < self.expires_at - now < 2 * LONGEST_LIFETIME
            else None
        )

    def issue(
        self, now: float, recorded: Collection[str], valid_for: Seconds = TIME_TO_ANSWER
    ) -> "Challenges":
        """Make sure that one is outstanding for `valid_for`, and void none that may be answered.

        `recorded` holds digits that the caller has said before.
        """
        if self.outstanding(now) and self.expires_at >= now + valid_for:
            return self
        expires_at = now + max(LIFETIME, valid_for)
        if self.outstanding(now) or (self.digits and self.lapsed >= FREE_REDRAWS):
            return replace(self, expires_at=expires_at)
        return Challenges(draw(recorded), expires_at, self.lapsed + bool(self.digits))

    def after_attempt(self, prompt: str, accepted: bool) -> "Challenges":
        """An attempt uses up the digits that it answers. A rejection is paid for in lockout."""
        remaining = Challenges(lapsed=self.lapsed) if prompt == self.digits else self
        return replace(remaining, lapsed=0) if accepted else remaining


def draw(recorded: Collection[str] = ()) -> str:
    """Different digits, so that more of the voice is heard, in no run that may be on tape."""
    while True:
        digits = "".join(secrets.SystemRandom().sample(DIGITS, LENGTH))
        if not any(digits in said for said in (*_COUNTING, *recorded)):
            return digits
