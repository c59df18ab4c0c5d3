"""Planning simulated trials: who takes part, with what words, and on what lines.

A plan has about a dozen speakers of one kind. Where they repeated words, those make a pass-phrase,
or a vocabulary that stands in for the digits. Otherwise every call has other words.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator

from sayso.audio.spectrum import RATE
from sayso.backend.backend import TaskKind
from sayso.training.speakers import Speaker
from sayso.units import Seconds
from sayso.words.password import DIGITS

SPEAKERS = 14
TAKES, PROMPT_LENGTH = 3, 4
LEAST_SAYINGS = 3  # two to enrol and one to test
CLEAN_SHARE = 0.35  # of plans have one clean line for all; in the rest each call has its own
LONGEST_PHRASE: Seconds = 3.5
LONGEST_WORD: Seconds = 1.2


@dataclass(frozen=True)
class TrialPlan:
    """Who takes part in a simulation, and with what words."""

    task: TaskKind
    words: tuple[str, ...]
    speakers: tuple[Speaker, ...]
    clean: bool
    seed: int


def plan_trials(
    speakers: Sequence[Speaker], tasks: Sequence[TaskKind], seed: int = 0
) -> list[TrialPlan]:
    """A plan for each of `tasks` that the speakers have words for, using all corpora alike."""
    rng = np.random.default_rng(seed)
    kinds = defaultdict(list)
    for speaker in speakers:
        kinds[speaker.kind].append(speaker)
    leads: dict[TaskKind, dict[str, list[Speaker]]] = {task: defaultdict(list) for task in tasks}
    for task, speaker in product(leads, speakers):
        if len(kinds[speaker.kind]) > 1 and _can_lead(speaker, task):
            leads[task][speaker.kind[0]].append(speaker)
    plans = []
    for task in tasks:
        if corpora := list(leads[task].values()):
            able = corpora[rng.integers(len(corpora))]
            lead = able[rng.integers(len(able))]
            words = _choose_words(lead, task, rng)
            speakers = _choose_speakers(kinds[lead.kind], words, rng)
            clean = bool(rng.random() < CLEAN_SHARE)
            plans.append(TrialPlan(task, words, speakers, clean, int(rng.integers(2**32))))
    return [plan for plan in plans if len(plan.speakers) > 1]


def _repeated(speaker: Speaker, longest: Seconds = np.inf) -> list[str]:
    return [
        text
        for text, said in speaker.sayings.items()
        if text and len(said) >= LEAST_SAYINGS and len(said[0]) <= longest * RATE
    ]


def _can_lead(speaker: Speaker, task: TaskKind) -> bool:
    if task == "digits":
        return len(_repeated(speaker, LONGEST_WORD)) > PROMPT_LENGTH
    return bool(_repeated(speaker)) if task == "phrase" else len(speaker.pieces) > TAKES


def _choose_words(lead: Speaker, task: TaskKind, rng: Generator) -> tuple[str, ...]:
    if task == "free":
        return ()
    if task == "digits":
        return tuple(rng.permutation(_repeated(lead, LONGEST_WORD))[: len(DIGITS)].tolist())
    words = rng.permutation(_repeated(lead))[: rng.choice([1, 2, 3, 3, 4])].tolist()
    ends = np.cumsum([len(lead.sayings[word][0]) / RATE for word in words])
    return tuple(words[: max(1, int((ends <= LONGEST_PHRASE).sum()))])


def _choose_speakers(
    kind: list[Speaker], words: Sequence[str], rng: Generator
) -> tuple[Speaker, ...]:
    """People who can say `words`; first those who said them often enough to enrol."""
    able = [kind[at] for at in rng.permutation(len(kind)) if not words or kind[at].count(words)]
    able.sort(key=lambda speaker: bool(words) and speaker.count(words) < LEAST_SAYINGS)
    return tuple(able[:SPEAKERS])
