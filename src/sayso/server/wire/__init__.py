"""The streaming protocols, as parsers that do no input or output: messages in, events out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias, TypeVar

import msgspec

from sayso.errors import InvalidInput

Shape = TypeVar("Shape")

KEYPAD = frozenset("0123456789*#ABCD")


class BrokenFrame(InvalidInput):
    """A message that its protocol does not allow. The text never quotes it."""

    reason = "broken_frame"


@dataclass(frozen=True)
class Greeting:
    token: str


@dataclass(frozen=True)
class Sound:
    pcm: bytes  # mono, 16-bit little-endian
    rate: int


@dataclass(frozen=True)
class Press:
    key: str  # of KEYPAD


@dataclass(frozen=True)
class Hangup:
    pass


Event: TypeAlias = Greeting | Sound | Press | Hangup


class Parser(Protocol):
    adapter: str

    def parse(self, message: str | bytes) -> Iterator[Event]: ...


def presses(key: str) -> Iterator[Press]:
    """What a DTMF frame tells: nothing, if it is of a hook flash or the like."""
    if key in KEYPAD:
        yield Press(key)


def decode_json(decoder: "msgspec.json.Decoder[Shape]", message: str | bytes) -> Shape:
    try:
        return decoder.decode(message)
    except (ValueError, RecursionError) as error:
        raise BrokenFrame("a frame is not the JSON that this protocol sends") from error
