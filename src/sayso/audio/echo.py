"""The prompt's echo, where no words are known yet: faint speech before the caller's own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sayso.audio.fingerprint import fingerprint, is_replay
from sayso.audio.runs import runs
from sayso.audio.spectrum import FRAME_RATE
from sayso.audio.utterance import Utterance
from sayso.units import Seconds

# The power of an echo's loudest frame, against the caller's, and its least speech. A caller's first
# word is at times as faint and as long as the first pair of these, but hardly ever as the second.
FAINT, LEAST = 0.1, 0.6
SURELY_FAINT, SURELY_LONG = 0.04, 1.3
TURN: Seconds = 0.1  # the least pause between the echo and the caller
MARGIN: Seconds = 0.3  # kept before the caller


@dataclass(frozen=True)
class Echo:
    end: Seconds
    is_sure: bool


def without_echo(utterance: Utterance) -> Utterance:
    """Without whatever may be an echo, for uses that can spare a faint first word."""
    return _after(utterance, _suspected(utterance))


def without_echoes(takes: Sequence[Utterance]) -> list[Utterance]:
    """Without the echoes that are plain, or that two takes show to be one recording."""
    echoes = list(map(_suspected, takes))
    marks = {n: fingerprint(takes[n].between(0, echo.end)) for n, echo in enumerate(echoes) if echo}

    def is_echo(number: int, echo: Echo) -> bool:
        others = [mark for n, mark in marks.items() if n != number]
        return echo.is_sure or is_replay(marks[number], others)

    return [
        _after(take, echo) if echo and is_echo(number, echo) else take
        for number, (take, echo) in enumerate(zip(takes, echoes, strict=True))
    ]


def _suspected(utterance: Utterance) -> Echo | None:
    speech = utterance.speech
    turns = runs(speech, bridge=round(TURN * FRAME_RATE))
    if len(turns) < 2:
        return None
    peaks = np.maximum.reduceat(utterance.power.sum(axis=1) * speech, turns[:, 0])
    caller = int(np.argmax(peaks > FAINT * peaks.max()))
    start = int(turns[caller, 0])
    seconds = np.count_nonzero(speech[:start]) / FRAME_RATE
    if seconds < LEAST:
        return None
    end = max(int(turns[caller - 1, 1]) / FRAME_RATE, start / FRAME_RATE - MARGIN)
    level = float(peaks[:caller].max() / peaks.max())
    return Echo(end, bool(seconds > SURELY_LONG and level < SURELY_FAINT))


def _after(utterance: Utterance, echo: Echo | None) -> Utterance:
    return utterance.between(echo.end, utterance.audio.seconds) if echo else utterance
