"""What clients send, and the replies that the verifier has no type for."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from sayso.store.listing import Filter
from sayso.verifier import Profile
from sayso.verifier.inputs import MAX_NOTE_LENGTH
from sayso.words.password import PasswordKind

MAX_PAGE = 500

Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE)]
NoteText = Annotated[str, Field(max_length=MAX_NOTE_LENGTH, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
Moment = Annotated[datetime, AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or UTC))]


class Strict(BaseModel):
    """A misspelt option is refused, since ignoring `lern=false` would do harm."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class NewProfile(Strict):
    name: Text = Field(examples=["ana"])
    kind: PasswordKind = "phrase"
    """`free` is any speech, and needs an encoder."""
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
    search: Text | None = None
    """Part of a name, in any case and with or without accents."""
    only: Filter | None = None
    """`failing` profiles have failures that still count; `unfinished` ones need takes."""


class Period(Strict):
    since: Moment | None = None
    """A date or a time; in UTC, unless it says otherwise."""


class HistoryPaging(Period):
    before: int | None = Field(None, ge=0, lt=2**53)
    """The `id` of the last event of the page before."""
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
    reference: NoteText | None = None
    """Your own, such as a ticket or the switch's call id, for the audit log."""
    caller_id: NoteText | None = None
    """The number that is calling, for the audit log."""


class VerifyOptions(AudioOptions, DecisionOptions):
    prompt: Text | None = None
    """Insist that these digits are the outstanding challenge."""
    align: bool = False
    """Give the time of each word."""


class ChallengeOptions(Strict):
    desk: bool = False
    """With an admin key: digits apart from those of a caller on the line. Send them as `prompt`."""


class Confirmation(Strict):
    attempt: Text


class Undo(Strict):
    since: AwareDatetime | None = None
    everything: bool = False


class Undone(BaseModel):
    removed: int
