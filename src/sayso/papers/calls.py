"""The calls of both papers, joined from a speaker's single words and sent down simulated lines."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, cycle, islice

import numpy as np

from sayso.audio import Utterance
from sayso.audio.spectrum import RATE
from sayso.corpus import read_segments
from sayso.papers.design import Design
from sayso.scorers.world import FrontEnd, cepstral_track
from sayso.training.lines import Line, clean_line, random_line
from sayso.units import Floats, Seconds
from sayso.words.alignment import Track
from sayso.words.password import DIGITS, Take

ENROLMENT_TAKES, MOST_ENROLMENT_TAKES = 3, 6
TESTS, TEST_DIGITS = 9, 4
TEST_ORDER = "1864520973"  # Yoma's 1864, 4520 and 9573, with each digit once so no take is reused
NAME_TESTS, NAME_IMPOSTURES = 5, 3
COMMANDS, SESSIONS = 5, 15  # the most words, and takes of each, in Fredouille's experiments
OTHER_SNR = (15.0, 35.0)  # decibels
WAIT, GAP = RATE // 4, RATE // 20  # samples around a call's words, and at most between them
FADE = RATE // 100  # samples at each end of a word, which would otherwise click


@dataclass(frozen=True)
class Calls:
    """All that one speaker says. A take's digits are the numbers of its words."""

    lengths: list[Seconds]  # of the speech in each word
    enrolment: list[Take[Track]]  # every word in order, on the laboratory's line
    matched: list[Take[Track]]  # short strings, on the same line
    mixed: list[Take[Track]]  # the same strings, with every other one on the speaker's own line
    names: dict[int, list[Take[Track]]]  # by whose name it is: the speaker's, or a victim's
    commands: list[list[Take[Track]]]  # by word and session; every third is away from home


def make_calls(design: Design, number: int) -> Calls:
    speaker = design.speakers[number]
    rng = np.random.default_rng(zlib.crc32(speaker.name.encode()))
    audio = iter(read_segments(list(chain(*speaker.takes))))
    takes = [list(islice(audio, len(own))) for own in speaker.takes]
    count, digits = min(map(len, takes)), DIGITS[: len(takes)]
    laboratory = clean_line(rng)
    home, away = (random_line(rng, snr=OTHER_SNR) for _ in range(2))

    def call(
        words: str, which: Sequence[int], line: Line = laboratory, front_end: FrontEnd = "mel"
    ) -> Take[Track]:
        said = [takes[int(word)][take].samples for word, take in zip(words, which, strict=True)]
        speech = _joined([samples.astype(np.float32) for samples in said], rng)
        return Take(cepstral_track(Utterance(line.carry(speech, rng)), front_end), words)

    def names(client: int, which: range) -> list[Take[Track]]:
        return [call(design.name(client), [take, take]) for take in which]

    enrolled = min(MOST_ENROLMENT_TAKES, count - ENROLMENT_TAKES)
    tests = strings_to_test(digits, count, spare=count - enrolled)
    matched = [call(*test) for test in tests]
    own_name = names(number, range(min(count, ENROLMENT_TAKES + NAME_TESTS)))
    impostures = range(ENROLMENT_TAKES, ENROLMENT_TAKES + NAME_IMPOSTURES)
    sessions = list(islice(cycle([home, home, away]), min(count, SESSIONS)))
    return Calls(
        lengths=[Utterance(own[0]).speech_seconds for own in takes],
        enrolment=[call(digits, [take] * len(digits)) for take in range(enrolled)],
        matched=matched,
        mixed=[call(*test, home) if n % 2 else matched[n] for n, test in enumerate(tests)],
        names={number: own_name} | {c: names(c, impostures) for c in design.impostors(number)},
        commands=[
            [call(word, [take], line, "lpc") for take, line in enumerate(sessions)]
            for word in digits[:COMMANDS]
        ],
    )


def strings_to_test(digits: str, count: int, spare: int) -> list[tuple[str, list[int]]]:
    """Up to TESTS strings and the take of each word in them, from the last `spare` takes."""
    order = cycle(digit for digit in TEST_ORDER if digit in digits)
    size = min(TEST_DIGITS, len(digits))
    starts = range(0, size * min(TESTS, spare * len(digits) // size), size)
    return [
        ("".join(islice(order, size)), [count - 1 - (at + n) // len(digits) for n in range(size)])
        for at in starts
    ]


def _joined(words: Sequence[Floats], rng: np.random.Generator) -> Floats:
    parts: list[Floats] = [np.zeros(WAIT)]
    for word in words:
        edges = np.minimum(np.arange(len(word)), np.arange(len(word))[::-1])
        parts += [word * np.minimum(edges / FADE, 1), np.zeros(rng.integers(GAP))]
    return np.concatenate([*parts, np.zeros(WAIT)])
