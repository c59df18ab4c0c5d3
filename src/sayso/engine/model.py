"""A model: named scorers, which make and compare voiceprints, and a back end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from sayso.audio import Utterance
from sayso.backend.backend import Backend, TaskKind
from sayso.backend.cohort import NO_COHORT, Cohort, Vectors
from sayso.policy.learning import DRIFT_RUN, MAX_LEARNED, Evidence
from sayso.scorers.base import Adapted, AnyScorer, Measures, Role, Scorer, Spans
from sayso.words.password import Password, Take

Observation: TypeAlias = dict[str, Any]  # one recording's features, by the name of the scorer


@dataclass(frozen=True)
class Voiceprint:
    """One template for each scorer: a pure function of that scorer and the takes, in order."""

    templates: dict[str, Adapted[Any, Any]]
    recent: tuple[Evidence, ...] = ()  # of the last learned takes since one was confirmed

    @property
    def has_learned(self) -> bool:
        return any(template.learned for template in self.templates.values())

    @property
    def enrolled(self) -> "Voiceprint":
        """Of the enrolment takes alone."""
        return Voiceprint({name: Adapted(each.enrolled) for name, each in self.templates.items()})


@dataclass(frozen=True)
class Model:
    """Immutable, and safe to share between threads."""

    scorers: dict[str, AnyScorer]
    backend: Backend
    training_speakers: tuple[str, ...] = ()

    def extract(self, utterance: Utterance) -> Observation:
        return {name: scorer.extract(utterance) for name, scorer in self.scorers.items()}

    def enroll(self, password: Password, takes: Sequence[Take[Observation]]) -> Voiceprint:
        return Voiceprint(
            {
                name: Adapted(scorer.enroll(password, [_part(take, name) for take in takes]))
                for name, scorer in self.scorers.items()
            }
        )

    def adapt(
        self, voiceprint: Voiceprint, take: Take[Observation], evidence: Evidence | None = None
    ) -> Voiceprint:
        """Add a take. One with no `evidence` is confirmed, so the drift monitor starts afresh."""
        templates = {}
        for name, scorer in self.scorers.items():
            old = voiceprint.templates[name]
            summary = scorer.summarise(old.enrolled, _part(take, name))
            learned = (*old.learned, summary)[-MAX_LEARNED:]
            templates[name] = Adapted(old.enrolled, learned, scorer.adapt(old.enrolled, learned))
        recent = (*voiceprint.recent, evidence)[-DRIFT_RUN:] if evidence else ()
        return Voiceprint(templates, recent)

    def measure(
        self,
        voiceprint: Voiceprint,
        call: Observation,
        prompt: str = "",
        cohort: Cohort = NO_COHORT,
    ) -> Measures:
        """Every scorer's measures, each named as in "network.cosine"."""
        measures: Measures = {}
        for name, scorer in self.scorers.items():
            template, features = voiceprint.templates[name].current, call[name]
            found = scorer.compare(template, features, prompt, cohort.of_scorer(name))
            measures |= {f"{name}.{measure}": value for measure, value in found.items()}
        return measures

    def vectors(self, voiceprint: Voiceprint) -> Vectors:
        """What a caller gives to the cohort. It is of the enrolment, so no call can move it."""
        return {
            f"{name}.{space}": vector
            for name in self.cohort_scorers
            if name in voiceprint.templates  # free speech has none of words
            for space, vector in self.scorers[name]
            .vectors(voiceprint.templates[name].enrolled)
            .items()
        }

    @property
    def cohort_scorers(self) -> list[str]:
        """Those that give `vectors`."""
        return [n for n, each in self.scorers.items() if type(each).vectors is not Scorer.vectors]

    def align(self, voiceprint: Voiceprint, call: Observation, prompt: str = "") -> Spans:
        """When each word starts and ends; nothing if the call cannot hold them."""
        found = (
            scorer.spans(voiceprint.templates[name].current, call[name], prompt)
            for name, scorer in self.scorers.items()
        )
        return next(filter(None, found), ())

    def measures_in(self, *roles: Role) -> list[str]:
        return [
            f"{name}.{measure}"
            for name, scorer in self.scorers.items()
            for measure, role in scorer.roles.items()
            if role in roles
        ]

    def for_task(self, kind: TaskKind) -> "Model":
        """With the scorers that the task's fusion uses, and no others."""
        used = self.backend.fusions[kind].scorers
        return self.only([name for name in self.scorers if name in used])

    def only(self, names: Sequence[str]) -> "Model":
        """With some of the scorers, as for building their templates alone."""
        return replace(self, scorers={name: self.scorers[name] for name in names})


def _part(take: Take[Observation], name: str) -> Take[Any]:
    return Take(take.data[name], take.digits)
