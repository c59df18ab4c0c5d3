"""Planning simulated trials: who takes part, with what words, and on what lines.

A plan is a small site: about twenty speakers of one corpus. Where they repeated words, those make a
pass-phrase, or a vocabulary that stands in for the digits. Otherwise every call has other words.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
from numpy.random import Generator

from sayso.audio.spectrum import RATE
from sayso.backend.backend import TaskKind
from sayso.training.speakers import Speaker
from sayso.units import Seconds
from sayso.words.password import DIGITS

SPEAKERS = 24
TAKES, PROMPT_LENGTH = 3, 4
LEAST_SAYINGS = 3  # two to enrol and one to test
LONGEST_PHRASE: Seconds = 3.5
LONGEST_WORD: Seconds = 1.2
ONE_SESSION_WEIGHT = 10  # for texts said often enough in one session to enrol, as callers do

# One clean line for all; a line of its own for each call; or one noisy line for all.
Lines = Literal["clean", "other", "shared"]
LINES: tuple[Lines, ...] = ("clean", "other", "other", "shared")


@dataclass(frozen=True)
class TrialPlan:
    task: TaskKind
    words: tuple[str, ...]
    speakers: tuple[Speaker, ...]
    lines: Lines
    seed: int


def plan_trials(
    speakers: Sequence[Speaker], tasks: Sequence[TaskKind], seed: int = 0
) -> list[TrialPlan]:
    """A plan for each of `tasks` that the speakers have words for.

    A corpus is drawn by the root of its speakers, and more often if they have several sessions.
    """
    rng = np.random.default_rng(seed)
    corpora = defaultdict(list)
    for speaker in speakers:
        corpora[speaker.corpus].append(speaker)
    leads: dict[TaskKind, dict[str, list[Speaker]]] = {task: defaultdict(list) for task in tasks}
    for task, speaker in product(leads, speakers):
        if _can_lead(speaker, task):
            leads[task][speaker.corpus].append(speaker)
    worths = {
        task: [sum(map(_worth, able)) ** 0.5 for able in leads[task].values()] for task in leads
    }
    plans = []
    for task in tasks:
        if groups := list(leads[task].values()):
            able = groups[rng.choice(len(groups), p=np.divide(worths[task], sum(worths[task])))]
            lead = able[rng.integers(len(able))]
            words = _choose_words(lead, task, rng)
            site = _choose_speakers(corpora[lead.corpus], words, rng)
            lines = LINES[rng.integers(len(LINES))]
            plans.append(TrialPlan(task, words, site, lines, int(rng.integers(2**32))))
    return [plan for plan in plans if len(plan.speakers) > 1]


def _worth(speaker: Speaker) -> float:
    return 8.0 if len({piece.session for piece in speaker.pieces}) > 1 else 1.0


def _repeated(speaker: Speaker, longest: Seconds = np.inf) -> list[str]:
    return [
        text
        for text, said in speaker.sayings.items()
        if text and len(said) >= LEAST_SAYINGS and len(said[0].samples) <= longest * RATE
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
    texts = _repeated(lead)
    most = [max(Counter(each.session for each in lead.sayings[text]).values()) for text in texts]
    weights = np.where(np.array(most) >= TAKES, ONE_SESSION_WEIGHT, 1)
    count = min(rng.choice([1, 2, 3, 3, 4]), len(texts))
    words = rng.choice(texts, count, replace=False, p=weights / weights.sum()).tolist()
    ends = np.cumsum([len(lead.sayings[word][0].samples) / RATE for word in words])
    return tuple(words[: max(1, int((ends <= LONGEST_PHRASE).sum()))])


def _choose_speakers(
    corpus: list[Speaker], words: Sequence[str], rng: Generator
) -> tuple[Speaker, ...]:
    """Speakers who can say `words`; first those who said them often enough to enrol."""
    shuffled = (corpus[at] for at in rng.permutation(len(corpus)))
    able = [speaker for speaker in shuffled if not words or speaker.count(words)]
    able.sort(key=lambda speaker: bool(words) and speaker.count(words) < LEAST_SAYINGS)
    return tuple(able[:SPEAKERS])
