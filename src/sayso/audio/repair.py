"""Undo what the telephone system adds to a call: lost packets, tones, and the prompt's echo."""

import numpy as np

from sayso.audio.loss import conceal_loss
from sayso.audio.reading import restore
from sayso.audio.runs import runs
from sayso.audio.spectrum import FRAME_RATE
from sayso.audio.tones import AUDIBLE, find_tones, remove_tones
from sayso.audio.utterance import Utterance
from sayso.units import Decibels, Seconds

# The speech that a call must show without its tones, if it showed none with them.
LEAST_UNMASKED: Seconds = 0.5
CLEARLY: Decibels = 10.0

ECHO = 0.1  # of the power of the caller's loudest frame: an echo's stay under this
LEAST_ECHO: Seconds = 0.6  # of speech: a caller's first word may be as faint, but is shorter
TURN: Seconds = 0.1  # the least pause between the echo and the caller
MARGIN: Seconds = 0.3


def repair(utterance: Utterance) -> Utterance:
    """With lost packets bridged and tones taken out. A call with neither is returned as it is."""
    if (concealed := conceal_loss(utterance.widest)) is not utterance.widest:
        utterance = restore(concealed)
    if not (tones := find_tones(utterance)):
        return utterance
    rest = restore(remove_tones(utterance, tones))
    # What a codec leaves of a tone can seem like a curt word, once it is the loudest sound.
    is_voice = (
        rest.speech_seconds > LEAST_UNMASKED
        and rest.snr > CLEARLY
        and rest.power.max() > AUDIBLE * utterance.power.max()
    )
    return rest if utterance.speech_seconds or is_voice else utterance


def without_echo(utterance: Utterance) -> Utterance:
    """Without the faint speech that comes before the caller's: for when no words are known."""
    speech, energy = utterance.speech, utterance.power.sum(axis=1)
    turns = runs(speech, bridge=round(TURN * FRAME_RATE))
    if len(turns) < 2:
        return utterance
    peaks = np.maximum.reduceat(energy * speech, turns[:, 0])
    caller = int(np.argmax(peaks > ECHO * peaks.max()))
    start = int(turns[caller, 0])
    if np.count_nonzero(speech[:start]) < LEAST_ECHO * FRAME_RATE:
        return utterance
    echo_ends = turns[caller - 1, 1] / FRAME_RATE
    return utterance.between(max(echo_ends, start / FRAME_RATE - MARGIN), utterance.audio.seconds)
