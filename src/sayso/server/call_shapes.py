"""What a live call is asked to do, and what is told of it."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from sayso.server.problems import Problem
from sayso.server.shapes import DecisionOptions, Text
from sayso.store.calls import CallState
from sayso.verifier import Result
from sayso.verifier.stream import MAX_PAUSE, MIN_PAUSE
from sayso.words.password import PasswordKind

Action = Literal["verify", "enroll", "vouch"]


class NewCall(DecisionOptions):
    profile: Text = Field(examples=["ana"])
    action: Action = "verify"
    """`enroll` adds a take to an enrolment, and `vouch` to a finished profile, unchecked."""
    kind: PasswordKind | None = None
    """To enrol: create the profile, with this kind of password, if there is none."""
    consent: Text | None = None
    """With `kind`: your reference to the caller's consent."""
    pause: float | None = Field(None, ge=MIN_PAUSE, le=MAX_PAUSE)
    """Seconds of silence that end the utterance."""
    stop_keys: Annotated[str, Field(pattern=r"^[0-9*#A-D]{0,16}$")] = ""
    """Keys of the keypad that end the call at once, without judging it."""


class CallPlan(NewCall):
    prompt: str | None
    speech_needed: float | None = None  # if it is free speech; kept up to date during the call


class EnrolmentOutcome(BaseModel):
    ready: bool
    takes_needed: int


class Outcome(BaseModel):
    """A call that is done has a `result` or an `enrolment`, and one that failed has a `problem`."""

    result: Result | None = None
    enrolment: EnrolmentOutcome | None = None
    problem: Problem | None = None
    keypad: str = Field(default="", description="The keys pressed, once the call has ended.")


class Call(Outcome):
    id: str
    profile: str
    action: Action
    state: CallState
    prompt: str | None = Field(description="The digits to ask for, on a digits profile.")
    speech_needed: float | None = Field(
        description="Seconds of free speech wanted for the next decision, or to finish enrolling."
    )


class CreatedCall(Call):
    token: str = Field(description="For the stream to bring. It works once, and is shown once.")
    locked: bool = Field(description="The caller would be rejected unheard, so do not ask.")
    retry_after: float | None = Field(description="Seconds until that lock ends.")
