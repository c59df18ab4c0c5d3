"""Calls as people really make them, for manners.py: with fillers, echoes, tones and lost packets.

Each part of a call crosses the line by itself, so the password is the very same audio in every
manner as in the clean call.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from calls import RATE, Corpus, Line, recode, rms
from scipy import signal

PAD = round(0.3 * RATE)  # of line noise on each side of a part
BEEPS = [(440,), (700,), (850,), (1000,), (1400,), (2000,), (941, 1336)]
BUSY = [((425,), 0.5), ((425,), 0.25), ((400,), 0.375), ((450,), 0.35), ((480, 620), 0.5)]

Samples = np.ndarray


def spoken(words: Sequence[Samples], line: Line, rng: np.random.Generator) -> Samples:
    parts = [np.zeros(PAD)]
    for word in words:
        parts += [np.zeros(rng.integers(400)), word * signal.windows.tukey(len(word), 0.04)]
    return line(np.concatenate([*parts, np.zeros(PAD)]))


def gain(decibels: float) -> float:
    return 10 ** (decibels / 20)


@dataclass
class Scene:
    """One speaker on one line, who is to say `words`."""

    corpus: Corpus
    speaker: str
    words: Sequence[str]
    fillers: Sequence[Samples]  # words that are not in the password's vocabulary
    prompt: Sequence[Samples]  # what the application plays
    line: Line
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.clean = self.say(self.words)

    def say(self, words: Sequence[str], speaker: str | None = None) -> Samples:
        """In takes that the enrolment does not use."""
        takes = (self.corpus.takes[speaker or self.speaker, word][3:] for word in words)
        return spoken([self.pick(spare) for spare in takes], self.line, self.rng)

    def pick(self, choices: Sequence):
        return choices[self.rng.integers(len(choices))]

    def noise(self, seconds: float) -> Samples:
        quiet = self.clean[PAD // 8 : PAD]
        return np.resize(np.r_[quiet, quiet[::-1]], round(seconds * RATE))

    def join(self, first: Samples, gap: float, second: Samples) -> Samples:
        trim = max(PAD - round(gap * RATE / 2), 0)
        return np.r_[first[: len(first) - trim], self.noise(max(gap - 0.6, 0)), second[trim:]]

    def filler(self, count: int = 1) -> Samples:
        """Other words, or a drawn-out vowel, from 8 dB under the password to 4 dB over it."""
        words = [self.pick(self.fillers) for _ in range(count)]
        if self.rng.random() < 0.3:
            loudest = signal.fftconvolve(words[0] ** 2, np.ones(640), "valid").argmax()
            vowel = words[0][loudest:][:640]
            words[0] = np.resize(np.r_[vowel, vowel[::-1]], self.rng.integers(2400, 4800))
        return spoken(words, self.line, self.rng) * gain(self.rng.uniform(-8, 4))

    def tone(self, pitches: Sequence[int], seconds: float, level: float) -> Samples:
        time = np.arange(round(seconds * RATE)) / RATE
        tone = sum(np.sin(2 * np.pi * pitch * time) for pitch in pitches)
        tone *= min(gain(level) * rms(self.clean) / rms(tone), 0.9 / len(pitches))
        return recode(tone + self.noise(seconds), "WAV", self.pick(["ULAW", "ULAW", "GSM610"]))


def hello_and_a_pause(scene: Scene) -> Samples:
    return scene.join(scene.filler(), scene.rng.uniform(0.8, 2), scene.clean)


def filler_before(scene: Scene) -> Samples:
    return scene.join(scene.filler(scene.pick([1, 1, 2])), scene.rng.uniform(0, 0.5), scene.clean)


def word_after(scene: Scene) -> Samples:
    return scene.join(scene.clean, scene.rng.uniform(0, 0.5), scene.filler())


def said_twice(scene: Scene) -> Samples:
    return scene.join(scene.clean, scene.rng.uniform(0.1, 1), scene.say(scene.words))


def prompt_echo(scene: Scene) -> Samples:
    sound = spoken(scene.prompt, lambda x: x * rms(scene.clean) / rms(x), np.random.default_rng(0))
    echo = sound * gain(scene.rng.uniform(-24, -12)) + scene.noise(len(sound) / RATE)
    return scene.join(echo, scene.rng.uniform(0.2, 1.2), scene.clean)


def beep_first(scene: Scene) -> Samples:
    """A third of the callers start while it sounds."""
    beep = scene.tone(scene.pick(BEEPS), scene.rng.uniform(0.15, 0.8), scene.rng.uniform(-3, 20))
    overlap = min(round(scene.rng.uniform(0, 0.45) * RATE), len(beep))
    call = np.r_[np.zeros(len(beep) - overlap), scene.clean]
    call[: len(beep)] += beep
    return call


def busy_after(scene: Scene) -> Samples:
    pitches, on = scene.pick(BUSY)
    burst = np.r_[scene.tone(pitches, on, scene.rng.uniform(-3, 18)), scene.noise(on)]
    return np.r_[scene.clean[: -scene.rng.integers(1, PAD)], np.tile(burst, scene.pick([2, 4, 8]))]


def lost_packets(scene: Scene) -> Samples:
    kept = scene.rng.random(len(scene.clean) // 160 + 2) >= 0.1
    return scene.clean * kept.repeat(160)[scene.rng.integers(160) :][: len(scene.clean)]


def cut_off(scene: Scene) -> Samples:
    return scene.clean[: PAD + round((len(scene.clean) - 2 * PAD) * scene.rng.uniform(0.35, 0.65))]


MANNERS: dict[str, Callable[[Scene], Samples]] = {
    "hello, then a pause": hello_and_a_pause,
    "a filler before": filler_before,
    "a word after": word_after,
    "said twice": said_twice,
    "the prompt echoes": prompt_echo,
    "a beep first": beep_first,
    "busy tones after": busy_after,
    "10% of packets lost": lost_packets,
}
