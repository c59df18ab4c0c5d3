"""What clients send, and the replies that the verifier has no type for."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from sayso.server.problems import Problem
from sayso.store.calls import CallState
from sayso.verifier import Profile, Result
from sayso.verifier.stream import MAX_PAUSE, MIN_PAUSE

MAX_PAGE = 500

Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE)]


class Strict(BaseModel):
    """A misspelt option is refused, since ignoring `lern=false` would do harm."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class NewProfile(Strict):
    name: Text = Field(examples=["ana"])
    kind: Literal["phrase", "digits"] = "phrase"
    phrase: Text | None = None
    """The words of the pass-phrase, if they are known. Needs `language`."""
    language: Text | None = None
    consent: Text | None = None
    """Your reference to the caller's consent."""
    replace: bool = False
    """Enrol again. The old voiceprint serves until the new one is whole."""


class Paging(Strict):
    after: Text | None = None
    """The `next` of the page before."""
    limit: Limit = 100


class ProfilePage(BaseModel):
    profiles: list[Profile]
    next: str | None


class AudioOptions(Strict):
    channel: Text | None = None
    """The caller's side of a stereo call: left or right."""
    encoding: Text | None = None
    """The codec of audio without a header, such as ulaw or sln16."""


class TakeOptions(AudioOptions):
    digits: Text | None = None
    """The digits said in this take, on a digits profile."""


class DecisionOptions(Strict):
    learn: bool = True
    security: Text | None = None
    """A percentage, such as "0.1%". Used only if it is stricter than the server's."""
    follows: Text | None = None
    """An earlier `borderline` attempt, whose evidence is added to this one."""


class VerifyOptions(AudioOptions, DecisionOptions):
    prompt: Text | None = None
    """Insist that these digits are the outstanding challenge."""
    align: bool = False
    """Give the time of each word."""


class Confirmation(Strict):
    attempt: Text


class Undo(Strict):
    since: AwareDatetime | None = None
    everything: bool = False


class Undone(BaseModel):
    removed: int


class NewCall(DecisionOptions):
    profile: Text = Field(examples=["ana"])
    action: Literal["verify", "enroll"] = "verify"
    pause: float | None = Field(None, ge=MIN_PAUSE, le=MAX_PAUSE)
    """Seconds of silence that end the utterance."""


class CallPlan(NewCall):
    prompt: str | None


class EnrolmentOutcome(BaseModel):
    ready: bool
    takes_needed: int


class Outcome(BaseModel):
    """One of these is set once a call has ended."""

    result: Result | None = None
    enrolment: EnrolmentOutcome | None = None
    problem: Problem | None = None


class Call(Outcome):
    id: str
    profile: str
    action: Literal["verify", "enroll"]
    state: CallState
    prompt: str | None = Field(description="The digits to ask for, on a digits profile.")


class CreatedCall(Call):
    token: str = Field(description="For the stream to bring. It works once, and is shown once.")
