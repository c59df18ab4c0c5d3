"""A set of calls as callers, each with an enrolment and the labelled calls that claim it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from measure import rows_of
from open_set import phrase_of

from sayso.audio import read_utterance
from sayso.backend.cohort import NO_COHORT, Cohort
from sayso.engine.judging import Judgement, Task, judge
from sayso.engine.model import Model, Observation, Voiceprint
from sayso.errors import UnusableAudio
from sayso.words.password import Password, Take


@dataclass(frozen=True, eq=False)
class LabelledCall:
    take: Take[Observation]
    label: str  # "target" or "impostor"
    voice: object  # tells impostors apart
    first: Judgement  # against the enrolment takes alone
    cohort: Cohort = NO_COHORT  # without the owner and the caller


@dataclass(frozen=True)
class LabelledCaller:
    number: int
    voiceprint: Voiceprint  # as enrolled
    calls: tuple[LabelledCall, ...]  # in the order of the list

    def labelled(self, label: str) -> list[LabelledCall]:
        return [call for call in self.calls if call.label == label]

    def impostors(self) -> list[list[LabelledCall]]:
        """The calls of each impostor."""
        voices = defaultdict(list)
        for call in self.labelled("impostor"):
            voices[call.voice].append(call)
        return list(voices.values())


def read_callers(model: Model, folder: Path) -> Iterator[LabelledCaller]:
    """Without unusable audio. Those who share a phrase are each other's cohort."""

    @cache
    def extract(audio: str) -> Observation | None:
        try:
            return model.extract(read_utterance(folder / audio))
        except UnusableAudio:
            return None

    takes, trials, voices = defaultdict(list), defaultdict(list), {}
    for name, audio, digits, _ in rows_of(folder / "enroll.tsv"):
        takes[name].append(Take(extract(audio), digits))
    for name, audio, prompt, label in rows_of(folder / "trials.tsv"):
        if label != "wrong-text" and extract(audio):
            trials[name].append((audio, prompt, label))
        if label == "target":
            voices[audio] = name
    voiceprints = {
        name: model.enroll(Password("digits" if own[0].digits else "phrase"), own)
        for name, own in takes.items()
        if all(take.data for take in own)
    }
    sites = defaultdict(dict)
    for name, voiceprint in voiceprints.items():
        sites[phrase_of(name)][name] = model.vectors(voiceprint)

    for number, (name, voiceprint) in enumerate(voiceprints.items()):
        site, calls = Cohort.of(sites[phrase_of(name)]).without(name), []
        for audio, prompt, label in trials[name]:
            take, cohort = Take(extract(audio), prompt), site.without(voices[audio])
            first = judge(model, voiceprint, take.data, Task.of(prompt), cohort)
            calls.append(LabelledCall(take, label, voices[audio], first, cohort))
        yield LabelledCaller(number, voiceprint, tuple(calls))
