"""What every scorer does, and the template that it keeps for a caller."""

import hashlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar, get_args

from sayso.archive import pack
from sayso.audio import Utterance, vad
from sayso.backend.cohort import NO_COHORT, Cohort
from sayso.units import Floats, Seconds
from sayso.words.password import Password, Take

Features = TypeVar("Features")  # of one recording
Template = TypeVar("Template")  # of one caller
Summary = TypeVar("Summary")  # what one call can teach a template: far smaller than its features

Measures: TypeAlias = dict[str, float]
Spans: TypeAlias = tuple[tuple[Seconds, Seconds], ...]

SHARED_CODE = ("audio", "hmm", "words", "scorers")  # the packages that shape any template


class Role(Enum):
    """What a measure tells, and so which score `train` and `calibrate` fit it into."""

    TEXT_INDEPENDENT = auto()  # how alike the voices are, whatever was said
    TEXT_DEPENDENT = auto()  # the same, if the words are right
    WORDS = auto()  # how alike the words are
    WORD_FAULT = auto()  # how unlike they are
    CONDITION = auto()  # nothing by itself, but how far the others can be trusted
    INFLATION = auto()  # how far something besides the voice makes any caller seem alike
    WORD_INFLATION = auto()  # the same, for the text-dependent measures alone


@dataclass(frozen=True)
class Adapted(Generic[Template, Summary]):
    """A template as enrolled, and as the learned takes have moved it."""

    enrolled: Template
    learned: tuple[Summary, ...] = ()  # oldest first
    moved: Template | None = None

    @property
    def current(self) -> Template:
        return self.enrolled if self.moved is None else self.moved


class Scorer(ABC, Generic[Features, Template, Summary]):
    """A subclass is a frozen dataclass of its weights, and names its `kind` for model files."""

    kinds: ClassVar[dict[str, type["AnyScorer"]]] = {}
    kind: ClassVar[str]
    roles: ClassVar[dict[str, Role]] = {}  # of the measures that a fit may use
    stored_type: ClassVar[Any]  # `Adapted`, of this scorer's types

    def __init_subclass__(cls, kind: str) -> None:
        _, template, summary = get_args(cls.__orig_bases__[0])  # type: ignore[attr-defined]
        cls.kind, cls.kinds[kind] = kind, cls
        cls.stored_type = Adapted[template, summary]  # type: ignore[valid-type]

    @abstractmethod
    def extract(self, utterance: Utterance) -> Features:
        """All that this scorer needs of a recording, whichever template it meets."""

    @abstractmethod
    def enroll(self, password: Password, takes: Sequence[Take[Features]]) -> Template: ...

    @abstractmethod
    def summarise(self, enrolled: Template, take: Take[Features]) -> Summary: ...

    @abstractmethod
    def adapt(self, enrolled: Template, learned: Sequence[Summary]) -> Template:
        """The template that `enroll` gave, moved towards the learned takes, oldest first."""

    @abstractmethod
    def compare(
        self, template: Template, call: Features, prompt: str = "", cohort: Cohort = NO_COHORT
    ) -> Measures:
        """Measure a call that should hold the digits of `prompt`, or else the pass-phrase.

        `cohort` holds what other callers gave as this scorer's `vectors`.
        """

    def spans(self, template: Template, call: Features, prompt: str = "") -> Spans:
        """When each word starts and ends; nothing if this scorer cannot tell."""
        return ()

    def vectors(self, template: Template) -> dict[str, Floats]:
        """What a caller gives to the cohort, by the name of its space."""
        return {}

    @cached_property
    def digest(self) -> str:
        """Names this scorer's weights and code, and so the templates that are still good."""
        return hashlib.sha256(_code_version(type(self)) + pack(self)).hexdigest()


AnyScorer: TypeAlias = Scorer[Any, Any, Any]


@cache
def _code_version(scorer: type) -> bytes:
    """Any edit counts, so that nobody has to remember to raise a number."""
    root = Path(__file__).parents[1]
    files = [file for name in SHARED_CODE for file in sorted((root / name).glob("*.py"))]
    source = (file.read_bytes() for file in [*files, vad.WEIGHTS, Path(inspect.getfile(scorer))])
    return hashlib.sha256(b"".join(source)).digest()
