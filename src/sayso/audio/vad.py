"""Voice activity detection (VAD): which frames hold speech, and whether anyone speaks at all.

Loudness cannot tell a word from a bark, a beep or a gust, so a network of 13,000 weights decides.
tools/fit_speech_detector.py fits it.
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from sayso.audio.spectrum import mel_filters
from sayso.units import Bools, Decibels, Floats

WEIGHTS = Path(__file__).with_name("vad.safetensors")
BANDS = 40
STRIDE = 2  # frames to a step of the network
DILATIONS = (1, 2, 4, 8)  # of its layers, each three steps wide: it hears 0.3 s to either side
REACH = sum(DILATIONS)
DEPTH = 1e-6  # bands weaker than this share of the loudest step all look alike
DIGITAL_SILENCE = 1e-11  # a frame's power, when few of its samples reach the last bit

# The log odds of a voice that a recording must reach somewhere, by how many of its steps are loud.
# One curt word is much like a bark and gets the benefit of the doubt; a longer sound does not.
LOUD = 0.03  # of the loudest step
LOUD_STEPS, MIN_VOICE_ODDS = (15, 30, 60), (-4.5, -2.0, 0.5)
SURE_ODDS = 3.0  # where no step is as surely speech as this, the bar comes down by the shortfall

MARGIN = 10  # frames kept on each side of the speech, for onsets and fricatives lost in noise
MIN_PAUSE = 10  # frames without speech that it takes to measure the noise
DOUBTFUL_NOISE = 0.15  # of the speech's level
DIP_DEPTH = 2.0  # steady noise is about this much stronger than its weakest tenth
MIN_SNR, MAX_SNR = 0.01, 1e6  # -20 and 60 dB

_SMOOTHING = np.full(3, 1 / 3)  # so that a click does not stretch the span
_ALL_BANDS = np.ones(BANDS, np.float32)  # a product with this is several times faster than sum()


@dataclass(frozen=True)
class Activity:
    speech: Bools  # (frames,), all False if nobody speaks
    snr: Decibels

    @property
    def span(self) -> slice:
        frames, count = np.flatnonzero(self.speech), len(self.speech)
        if not frames.size:
            return slice(0, count)
        return slice(max(int(frames[0]) - MARGIN, 0), min(int(frames[-1]) + 1 + MARGIN, count))


def detect_speech(power: Floats) -> Activity:
    """`power` is (frames, bins)."""
    bands = band_power(power)
    energy = bands @ _ALL_BANDS
    live = energy > DIGITAL_SILENCE
    speech_odds, voice_odds = _network(detector_input(bands)).T
    speech_odds = np.convolve(speech_odds, _SMOOTHING)[1:-1]
    loud_steps = np.count_nonzero(energy > LOUD * energy.max()) / STRIDE
    speech_steps = speech_odds > min(speech_odds.max() - SURE_ODDS, 0)
    speech = speech_steps.repeat(STRIDE)[: len(live)] & live
    if voice_odds.max() < np.interp(loud_steps, LOUD_STEPS, MIN_VOICE_ODDS) or not speech.any():
        return Activity(np.zeros_like(live), 0.0)
    return Activity(speech, _snr(bands, energy, speech, live & ~speech))


def _snr(bands: Floats, energy: Floats, speech: Bools, pause: Bools) -> Decibels:
    level, pauses = float(energy[speech].mean()), np.sort(energy[pause])
    noise = float(pauses[len(pauses) // 2]) if len(pauses) >= MIN_PAUSE else math.inf
    if noise > DOUBTFUL_NOISE * level:
        # The pauses may have been trimmed off, or hold a beep: look in each band's dips as well.
        dips = np.sort(bands[speech], axis=0)[np.count_nonzero(speech) // 10]
        noise = min(noise, DIP_DEPTH * float(dips.sum()))
    ratio = level / max(noise, DIGITAL_SILENCE) - 1
    return 10 * math.log10(min(max(ratio, MIN_SNR), MAX_SNR))


def band_power(power: Floats) -> Floats:
    """(frames, bins) -> (frames, BANDS), over the telephone band."""
    return power @ mel_filters(BANDS, 150, 3700)


def detector_input(bands: Floats) -> Floats:
    """(frames, BANDS) -> (steps + 2 REACH, BANDS): log levels, whatever the gain; 0 is silence."""
    steps = np.zeros((-(-len(bands) // STRIDE) + 2 * REACH, BANDS), np.float32)
    for first in range(STRIDE):
        steps[REACH : REACH + len(bands[first::STRIDE])] += bands[first::STRIDE]
    loudest = max((steps @ _ALL_BANDS).max(), DIGITAL_SILENCE)
    levels: Floats = np.log(steps * (1 / (DEPTH * loudest)) + 1)
    return levels


def _network(levels: Floats) -> Floats:
    """-> (steps, 2): the log odds that a step is speech, and that a voice is in earshot."""
    weights, x = _weights(), levels
    for layer, d in enumerate(DILATIONS):
        y = np.concatenate([x[: -2 * d], x[d:-d], x[2 * d :]], axis=1) @ weights[f"weight{layer}"]
        y += weights[f"bias{layer}"]
        np.maximum(y, 0, out=y)
        x = y + x[d:-d] if layer else y
    return x @ weights["weight"] + weights["bias"]


@cache
def _weights() -> dict[str, Floats]:
    return load_file(WEIGHTS)
