"""What is stored of a profile beside its audio.

These classes are the stored format, so a new field needs a default and none may be renamed.
"""

import math
from dataclasses import dataclass, field
from itertools import takewhile

import msgspec

from sayso.backend.backend import Scores
from sayso.policy.challenge import Challenges
from sayso.policy.conversation import speech_needed
from sayso.policy.enrolment import MIN_TAKES, missing_digits
from sayso.policy.learning import DRIFT_RUN, Evidence
from sayso.policy.lockout import Lockout
from sayso.store.listing import Standing
from sayso.units import Seconds
from sayso.verifier.answers import Duplicate, Profile, Replacement, TakeInfo, moment
from sayso.words.password import Password

# Each digit gets other neighbours in each take, as it will in prompts.
ENROLMENT_PROMPTS = ("0123456789", "5820473916", "9371605284")
# As much speech, in groups that can be repeated by ear. "Six", which has the least voice, comes a
# second time only in the last group, so that the enrolment is not whole before that.
ENROLMENT_GROUPS = ("58204", "73916", "93715", "40827", "19053", "36842")

MISDATED: Seconds = 3600  # a near miss with so long left was dated by a wrong clock


@dataclass(frozen=True)
class Enrolment:
    """A password and its takes, oldest first."""

    password: Password
    consent: str | None = None
    takes: tuple[TakeInfo, ...] = ()
    refusals: int = 0  # while a draft: takes in a row that did not agree with these
    expires_at: float | None = None  # while a draft that is to replace another
    listed: str | None = None  # if it came from a list: a digest of its rows and files
    watchlist: str | None = None  # these two are as in `Profile`
    duplicate: Duplicate | None = None

    @property
    def digits(self) -> list[str]:
        return [take.digits for take in self.takes]

    @property
    def learned(self) -> list[TakeInfo]:
        return [take for take in self.takes if take.origin != "enrolled"]

    @property
    def recent(self) -> tuple[Evidence, ...]:
        """Of the last learned takes since one was confirmed."""
        run = takewhile(lambda take: take.origin == "learned", self.takes[: -DRIFT_RUN - 1 : -1])
        scores = [(take.speaker_score or 0.0, take.anchor_score) for take in run][::-1]
        return tuple(Evidence(own, own if anchor is None else anchor) for own, anchor in scores)

    @property
    def missing_digits(self) -> str:
        return missing_digits(self.password, self.digits)

    @property
    def next_group(self) -> str | None:
        if self.password.kind != "digits":
            return None
        return min(ENROLMENT_GROUPS, key=self.digits.count)

    @property
    def speech_needed(self) -> Seconds:
        is_free = self.password.kind == "free"
        return speech_needed(take.seconds for take in self.takes) if is_free else 0.0

    @property
    def takes_needed(self) -> int:
        if self.password.kind == "free":
            return int(self.speech_needed > 0)
        return max(MIN_TAKES - len(self.takes), 1 if self.missing_digits else 0)


@dataclass(frozen=True)
class NearMiss:
    """The last attempt, if it was borderline."""

    attempt: str
    scores: Scores
    fingerprint: bytes
    expires_at: float


@dataclass
class State:
    created_at: float
    active: Enrolment | None = None  # that calls are verified against
    draft: Enrolment | None = None  # that takes are added to
    lockout: Lockout = field(default_factory=Lockout)
    challenges: Challenges = field(default_factory=Challenges)
    near_miss: NearMiss | None = None
    drifting: bool = False
    unjudged: int = 0  # lines logged, since a call was last judged, for calls that were not
    unjudged_day: int = 0  # on which they were, since 1970
    desk_challenges: Challenges = field(default_factory=Challenges)  # an admin's, not the line's

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @staticmethod
    def from_bytes(data: bytes, now: float) -> "State":
        """The state as it stands at `now`: without what has expired, and blank if `data` is."""
        state = msgspec.msgpack.decode(data, type=State) if data else State(now)
        if state.draft and state.draft.expires_at and state.draft.expires_at <= now:
            state.draft = None
        if state.near_miss and not 0 < state.near_miss.expires_at - now < MISDATED:
            state.near_miss = None
        return state

    @property
    def standing(self) -> Standing:
        unfinished_until = math.inf
        if self.active:
            unfinished_until = (self.draft and self.draft.expires_at) or 0.0
        return Standing(self.lockout.failures, self.lockout.until, self.drifting, unfinished_until)

    @property
    def replacement(self) -> Replacement | None:
        if not (self.active and self.draft and self.draft.expires_at):
            return None
        said, expires_at = self.draft.password, moment(self.draft.expires_at)
        return Replacement(said.kind, said.phrase, said.language, self.draft.takes, expires_at)

    def describe(self, name: str, used_at: float, now: float) -> Profile:
        shown = self.active or self.draft or Enrolment(Password())
        pending = self.draft or shown
        prompt = ENROLMENT_PROMPTS[len(pending.takes) % len(ENROLMENT_PROMPTS)]
        wait = self.lockout.wait(now)
        return Profile(
            name=name,
            kind=shown.password.kind,
            phrase=shown.password.phrase,
            language=shown.password.language,
            consent=shown.consent,
            ready=self.active is not None,
            takes_needed=pending.takes_needed,
            missing_digits=pending.missing_digits,
            next_digits=prompt if self.draft and self.draft.password.kind == "digits" else None,
            takes=shown.takes,
            created_at=moment(self.created_at),
            used_at=moment(used_at),
            failures=self.lockout.failures,
            locked_until=moment(now + wait) if wait else None,
            drifting=self.drifting,
            replacement=self.replacement,
            speech_needed=pending.speech_needed,
            watchlist=shown.watchlist,
            duplicate=shown.duplicate,
            next_group=self.draft.next_group if self.draft else None,
        )
