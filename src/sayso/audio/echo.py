"""The prompt's echo, where no words are known yet: faint speech before the caller's own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sayso.audio.runs import runs
from sayso.audio.spectrum import FRAME_RATE, RATE
from sayso.audio.utterance import Utterance
from sayso.units import Floats, Seconds

# The power of an echo's loudest frame, against the caller's, and its least speech. A caller's first
# word is at times as faint and as long as the first pair of these, but hardly ever as the second.
FAINT, LEAST = 0.1, 0.1
SURELY_FAINT, SURELY_LONG = 0.04, 1.3
SAME = 0.4  # the likeness of one recording to itself in noise, which no two sayings reach
TURN: Seconds = 0.1  # the least pause between the echo and the caller
REACTION: Seconds = 0.25  # few callers answer sooner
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
    leads = {n: takes[n].samples[: round(e.end * RATE)] for n, e in enumerate(echoes) if e}

    def is_echo(number: int, echo: Echo) -> bool:
        others = (lead for n, lead in leads.items() if n != number)
        return echo.is_sure or any(_likeness(leads[number], lead) > SAME for lead in others)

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
    pauses = (turns[1:, 0] - turns[:-1, 1]) / FRAME_RATE
    if caller > 1 and pauses[caller - 1] < min(REACTION, pauses[caller - 2]):
        caller -= 1  # a faint first word
    start = int(turns[caller, 0])
    seconds = np.count_nonzero(speech[:start]) / FRAME_RATE
    if seconds < LEAST:
        return None
    end = max(int(turns[caller - 1, 1]) / FRAME_RATE, start / FRAME_RATE - MARGIN)
    level = float(peaks[:caller].max() / peaks.max())
    return Echo(end, bool(seconds > SURELY_LONG and level < SURELY_FAINT))


def _after(utterance: Utterance, echo: Echo | None) -> Utterance:
    return utterance.between(echo.end, utterance.audio.seconds) if echo else utterance


def _likeness(one: Floats, other: Floats) -> float:
    """The correlation of two waveforms at their best delay, with the high frequencies raised."""
    one, other = np.diff(one), np.diff(other)
    size = 1 << (len(one) + len(other)).bit_length()
    products = np.fft.irfft(np.fft.rfft(one, size) * np.fft.rfft(other, size).conj())
    return float(np.abs(products).max() / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-12))
