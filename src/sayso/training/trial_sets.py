"""Enrolments, calls, and the trials between them, as audio that no model has met yet."""

from dataclasses import dataclass, field

from sayso.audio import Audio
from sayso.backend.backend import TaskKind
from sayso.words.password import Password, Take


@dataclass(frozen=True)
class Owner:
    name: str
    password: Password
    takes: list[Take[Audio]]
    learned: list[Take[Audio]] = field(default_factory=list)


@dataclass(frozen=True)
class Trial:
    task: TaskKind
    owner: int
    call: int
    caller: str
    prompt: str
    same_words: bool
    near_miss: bool = False  # one word of three or more is left out, or one digit is wrong


@dataclass(frozen=True)
class TrialSet:
    """One site. The owners are each other's cohort, or else the `neighbours` are."""

    corpus: str
    lines: str  # what kind they are
    owners: list[Owner] = field(default_factory=list)
    calls: list[Audio] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    neighbours: list[Owner] = field(default_factory=list)  # owners again, with other pass-phrases
