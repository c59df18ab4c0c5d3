"""What a Verifier returns. Times are in UTC."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from sayso.audio.spectrum import RATE
from sayso.policy.decision import Decision
from sayso.units import Seconds
from sayso.words.password import PasswordKind

Origin = Literal["enrolled", "learned", "confirmed", "vouched"]


@dataclass(frozen=True)
class Word:
    """Where in a call a digit, or the pass-phrase, was heard."""

    text: str
    start: Seconds
    end: Seconds


@dataclass(frozen=True)
class Result:
    """The outcome of one attempt. It is true only if the caller was accepted."""

    decision: Decision
    reason: str
    message: str
    attempt: str  # its id, for `confirm` and `follows`
    speaker_score: float | None = None
    text_score: float | None = None
    speaker_threshold: float | None = None
    text_threshold: float | None = None
    prompt: str | None = None  # the digits that were expected
    learned: bool = False  # the call became a take
    borderline: bool = False  # rejected so narrowly that a second utterance may carry it
    retry_after: Seconds | None = None  # how long the profile is now locked for
    words: tuple[Word, ...] = ()
    watchlist: str | None = None  # the label of a watched voice that the call matches

    @property
    def accepted(self) -> bool:
        return self.decision is Decision.ACCEPT

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Challenge:
    digits: str
    expires_at: datetime

    def __str__(self) -> str:
        return self.digits


@dataclass(frozen=True)
class TakeInfo:
    """A stored recording. One that was a call has the id, and the score, of its attempt."""

    id: str
    origin: Origin
    added_at: datetime
    seconds: Seconds
    digits: str = ""
    speaker_score: float | None = None
    anchor_score: float | None = None  # if learned: its score against the enrolment takes alone
    rate: int = RATE  # samples a second; 16,000 if it has speech above the telephone band


@dataclass(frozen=True)
class Replacement:
    """An enrolment that takes the place of a caller's present one when it is whole."""

    kind: PasswordKind
    phrase: str | None
    language: str | None
    takes: tuple[TakeInfo, ...]
    expires_at: datetime  # when it is forgotten, if still unfinished


@dataclass(frozen=True)
class Duplicate:
    """Another profile, that had this voice when this one was enrolled."""

    name: str
    same_recording: bool


@dataclass(frozen=True)
class Profile:
    """A caller. While there is a `replacement`, the takes and digits needed are for that."""

    name: str
    kind: PasswordKind
    phrase: str | None
    language: str | None
    consent: str | None
    ready: bool  # to be verified
    takes_needed: int  # at least
    missing_digits: str  # not yet said often enough
    next_digits: str | None  # a good prompt for the next take
    takes: tuple[TakeInfo, ...]
    created_at: datetime
    used_at: datetime  # the last take or accepted call
    failures: int  # in a row
    locked_until: datetime | None
    drifting: bool  # learning has stopped, because the learned takes lead away from the enrolment
    replacement: Replacement | None = None
    next_group: str | None = None  # as `next_digits`, but few enough to repeat by ear
    speech_needed: Seconds = 0.0  # by an enrolment of free speech
    watchlist: str | None = None  # the label of a watched voice that the enrolment matched
    duplicate: Duplicate | None = None


@dataclass(frozen=True)
class EncoderInfo:
    """The pretrained encoder that a store uses."""

    source: str  # the name of its file, or its name on Hugging Face
    sha256: str
    bytes: int
    rate: int  # samples a second, that it was made for
    seeds: int  # speakers who stand in for the cohort while the store has under ten profiles
    added_at: datetime


@dataclass(frozen=True)
class WatchedVoice:
    label: str
    added_at: datetime  # of its latest recording
    seconds: Seconds  # of its speech that are kept


def moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
