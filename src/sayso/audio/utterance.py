"""One call's sound, with the analyses that everything after it shares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sayso.audio.sound import FULL_SCALE, Audio
from sayso.audio.spectrum import FRAME_RATE, HOP, RATE, WINDOW, power_spectrum
from sayso.audio.vad import Activity, detect_speech
from sayso.units import Bools, Decibels, Floats, Seconds


@dataclass(frozen=True, eq=False)
class Utterance:
    """Audio as `read_audio` gives it. Each analysis is made once, when it is first asked for."""

    audio: Audio
    wide: Audio | None = None  # the same at 16 kHz, if it has speech above the telephone band

    def __post_init__(self) -> None:
        samples = self.audio.samples
        if self.audio.rate != RATE or samples.dtype != np.int16 or samples.ndim != 1:
            raise ValueError("an utterance is 8 kHz mono int16: pass the audio through read_audio")

    @property
    def widest(self) -> Audio:
        """All that there is to store."""
        return self.wide or self.audio

    def between(self, start: Seconds, end: Seconds) -> "Utterance":
        """A stretch of this one, in both bands."""

        def cut(audio: Audio) -> Audio:
            first, stop = (round(time * RATE) * audio.rate // RATE for time in (start, end))
            return Audio(audio.samples[first:stop], audio.rate)

        return Utterance(cut(self.audio), self.wide and cut(self.wide))

    @cached_property
    def samples(self) -> Floats:
        """(samples,) float32 from -1 to 1, without DC, and at least one frame long."""
        samples = self.audio.samples * np.float32(1 / FULL_SCALE)
        samples -= samples.mean()
        return samples if len(samples) >= WINDOW else np.pad(samples, (0, WINDOW - len(samples)))

    @cached_property
    def power(self) -> Floats:
        """(frames, bins)"""
        return power_spectrum(self.samples)

    @cached_property
    def activity(self) -> Activity:
        return detect_speech(self.power)

    @property
    def speech(self) -> Bools:
        """(frames,)"""
        return self.activity.speech

    @property
    def span(self) -> slice:
        """The frames from the first speech to the last, with a margin; all, if there is none."""
        return self.activity.span

    @property
    def sample_span(self) -> slice:
        """The samples that the frames of `span` cover."""
        span = self.span
        return slice(span.start * HOP, span.stop * HOP + WINDOW)

    @property
    def speech_seconds(self) -> Seconds:
        return int(np.count_nonzero(self.speech)) / FRAME_RATE

    @property
    def snr(self) -> Decibels:
        return self.activity.snr
