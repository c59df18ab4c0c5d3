"""What a caller says: a pass-phrase, or digits that change from call to call."""

import unicodedata
from dataclasses import dataclass
from typing import Generic, Literal, TypeAlias, TypeVar

from sayso.errors import InvalidInput

DIGITS = "0123456789"
MAX_DIGITS = 40  # in one take or prompt

_SEPARATORS = dict.fromkeys(map(ord, "-\u2010\u2011\u2013,\u060c\u3001\uff0c"))  # dashes, commas

PasswordKind: TypeAlias = Literal["phrase", "digits", "free"]  # free speech has no set words

Data = TypeVar("Data")


@dataclass(frozen=True)
class Password:
    """A voiceprint's vocabulary: one word for a pass-phrase, and ten for digits.

    `phones` holds each word's pronunciation, looked up once at enrolment so that a voiceprint can
    be rebuilt without the user's lexicon. It is empty when states come from the takes themselves.
    """

    kind: PasswordKind = "phrase"
    phrase: str | None = None
    language: str | None = None
    phones: tuple[tuple[str, ...], ...] = ()

    @property
    def size(self) -> int:
        return len(DIGITS) if self.kind == "digits" else 1


@dataclass(frozen=True)
class Take(Generic[Data]):
    """One saying of a password: its audio or features, and its digits ("" for a pass-phrase)."""

    data: Data
    digits: str = ""


def word_sequence(digits: str) -> tuple[int, ...]:
    """The words of a take or prompt, as indices into its password's vocabulary."""
    return tuple(map(int, digits)) or (0,)


def parse_digits(text: str) -> str:
    """Digits as people write them ("18 64", "1-8-6-4", "1, 8, 6, 4", in any script) -> "1864"."""
    marks = "".join(text.split()).translate(_SEPARATORS)
    if not marks.isdecimal() or len(marks) > MAX_DIGITS:
        raise InvalidInput(f"expected 1 to {MAX_DIGITS} digits, such as 1864, not {text[:50]!r}")
    return "".join(str(unicodedata.decimal(mark)) for mark in marks)
