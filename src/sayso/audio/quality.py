"""Refuse what cannot be judged, and let through what is merely hard."""

import numpy as np

from sayso.audio.sound import check_duration
from sayso.audio.spectrum import HOP, WINDOW
from sayso.audio.utterance import Utterance
from sayso.errors import UnusableAudio
from sayso.units import Decibels, Seconds

MIN_RECORDING: Seconds = 0.33  # less than this is a fragment, even if it is all speech
MIN_SPEECH: Seconds = 0.12  # a curt "up" lasts 0.14 s
MIN_SNR: Decibels = 5.0
MAX_CLIPPED = 0.08  # of the speech's samples; unclipped speech has under 1% near its peak
NEAR_PEAK = 0.9  # resampling and codecs leave a flat top uneven


def check_quality(utterance: Utterance) -> None:
    """Raise `UnusableAudio`, with the reason and what to do about it, or return."""
    check_speech(utterance)
    if _clipped_share(utterance) > MAX_CLIPPED:
        raise UnusableAudio("the speech is distorted; please speak more softly", "clipped")
    if utterance.snr < MIN_SNR:
        raise UnusableAudio("there is too much noise; please try somewhere quieter", "too_noisy")
    if utterance.speech_seconds < MIN_SPEECH:
        raise UnusableAudio("too little speech was heard; please say it again", "too_short")


def check_speech(utterance: Utterance) -> None:
    """The part of `check_quality` that no stretch of a recording can pass if the whole fails."""
    check_duration(utterance.audio.seconds)
    if utterance.audio.seconds < MIN_RECORDING:
        raise UnusableAudio("the recording is too short; please say it again", "too_short")
    if not utterance.speech_seconds:
        raise UnusableAudio("no speech was heard; please say it again", "no_speech")


def _clipped_share(utterance: Utterance) -> float:
    """Against the speech's own peaks, since a line may clip and then turn the level down."""
    frames = utterance.samples[WINDOW // 2 - HOP // 2 :][: len(utterance.speech) * HOP]
    samples = frames.reshape(-1, HOP)[utterance.speech]
    high = np.count_nonzero(samples > NEAR_PEAK * samples.max())
    low = np.count_nonzero(samples < NEAR_PEAK * samples.min())
    return float(high + low) / samples.size
