"""A labelled trial list as callers, each with an enrolment and the calls that claim it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sayso.audio import read_utterance
from sayso.engine.judging import Judgement, Task, judge
from sayso.engine.model import Model, Observation, Voiceprint
from sayso.errors import UnusableAudio
from sayso.evaluation.lists import read_lists
from sayso.words.password import Password, Take


@dataclass(frozen=True, eq=False)
class LabelledCall:
    path: str
    take: Take[Observation]
    label: str  # "target", "impostor" or "wrong-text"
    voice: int | None  # the model that this recording is a target of, which tells impostors apart
    first: Judgement  # against the enrolment takes alone


@dataclass(frozen=True)
class LabelledCaller:
    number: int  # of the model, in the enrolment list
    password: Password
    paths: tuple[str, ...]  # of the enrolment takes
    takes: tuple[Take[Observation], ...]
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


def read_callers(
    model: Model, enroll: Path, trials: Path, step: int = 1
) -> Iterator[LabelledCaller]:
    """Every `step`th model, without unusable audio. Each recording is analysed once."""
    lists = read_lists(enroll, trials)
    rows, voices = defaultdict(list), {}
    for number, recording, prompt, label in zip(
        lists.models.tolist(),
        lists.recordings.tolist(),
        lists.prompts,
        lists.table["label"],
        strict=True,
    ):
        rows[number].append((recording, lists.digits[prompt], label))
        if label == "target":
            voices[recording] = number

    def take_of(recording: int, digits: str) -> Take[Observation] | None:
        call = extract(recording)
        return Take(call, digits) if call else None

    @cache
    def extract(recording: int) -> Observation | None:
        try:
            return model.extract(read_utterance(lists.paths[recording]))
        except UnusableAudio:
            return None

    for number in sorted(rows)[::step]:
        listed = lists.enrolments[number]
        takes = tuple(filter(None, map(take_of, listed.recordings, listed.digits)))
        if len(takes) < len(listed.recordings):
            continue
        password = Password("digits" if listed.digits[0] else "phrase")
        voiceprint = model.enroll(password, takes)
        calls = []
        for recording, digits, label in rows[number]:
            if take := take_of(recording, digits):
                first = judge(model, voiceprint, take.data, Task.of(digits))
                voice = voices.get(recording)
                calls.append(LabelledCall(lists.paths[recording], take, label, voice, first))
        paths = tuple(lists.paths[recording] for recording in listed.recordings)
        yield LabelledCaller(number, password, paths, takes, voiceprint, tuple(calls))
