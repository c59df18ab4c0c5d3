"""The errors that every door reports: one line for people, and a stable code for programs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Remedy(NamedTuple):
    """An option that would put an error right. `advice` has {} in the place of its name."""

    option: str
    advice: str


class SaysoError(Exception):
    """Something that the user can put right. `str(error)` is one line, fit to show."""

    reason = "error"

    def __init__(
        self, message: str, reason: str | None = None, *, remedy: Remedy | None = None
    ) -> None:
        super().__init__(message)
        self.remedy = remedy
        if reason is not None:
            self.reason = reason

    def __str__(self) -> str:
        return self.describe("`{}`".format)

    def describe(self, spell: Callable[[str], str | None]) -> str:
        """The message for an interface that spells each option so, or gives None if it lacks it."""
        if self.remedy and (option := spell(self.remedy.option)):
            return f"{self.args[0]}; {self.remedy.advice.format(option)}"
        return str(self.args[0])


class InvalidInput(SaysoError):
    """An argument, list or file that does not say what it should."""

    reason = "invalid_input"


class UnusableAudio(SaysoError):
    """Audio that was read but cannot be judged, so the caller should be asked again."""

    reason = "unusable_audio"


class MissingExtra(SaysoError):
    """A feature whose optional libraries are not installed."""

    reason = "missing_extra"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"this needs {error.name}: run pip install '.[{extra}]' in sayso's source folder"
        ) from error
