"""Simulated telephone lines: a room, a handset, the telephone band, noise and a codec."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import soundfile
from numpy.random import Generator
from scipy import fft

from sayso.audio import Audio
from sayso.audio.spectrum import RATE
from sayso.units import Decibels, Floats, Hertz, Ints

RESPONSE_LENGTH = RATE // 2  # samples: the echo of a small room has died by then
DELAY = 64  # samples of a response before its peak, for the filters to ring in
NOISE_LENGTH = 4 * RATE
SPEECH_LEVEL = 0.04  # root mean square: -28 dB of full scale
BUZZ_SHARE = 0.15  # of the lines
RECORDED_SHARE = 0.7  # of the others; the rest have coloured hiss

CODECS: dict[str, dict[str, Any]] = {
    "g711": {"format": "WAV", "subtype": "ULAW"},
    "g726": {"format": "WAV", "subtype": "G721_32"},
    "gsm": {"format": "WAV", "subtype": "GSM610"},
    "opus": {"format": "OGG", "subtype": "OPUS", "compression_level": 0.985},
}
_CODEC_SHARES = (0.5, 0.1, 0.3, 0.1)

_FREQUENCIES = fft.rfftfreq(RESPONSE_LENGTH, 1 / RATE)
_FADE = np.linspace(0, 1, RATE // 100, dtype=np.float32)


@dataclass(frozen=True)
class Line:
    """Everything between a caller's mouth and the recording."""

    response: Floats  # (RESPONSE_LENGTH,) of the room, the handset and the band together
    noise: Floats  # (NOISE_LENGTH,) with unit power
    snr: Decibels
    codec: str

    def carry(self, speech: Floats, rng: Generator) -> Audio:
        """What arrives when `speech`, at 8 kHz and on any scale, is said on this line."""
        size = fft.next_fast_len(len(speech) + RESPONSE_LENGTH, real=True)
        spectrum = fft.rfft(speech.astype(np.float32), size) * fft.rfft(self.response, size)
        heard = fft.irfft(spectrum, size)[DELAY : DELAY + len(speech)]
        mixed = unit_power(heard) + self.background(len(speech), rng)
        return Audio(recode(SPEECH_LEVEL * mixed, self.codec), RATE)

    def background(self, length: int, rng: Generator) -> Floats:
        """A stretch of the line's noise, at its level against speech of unit power."""
        stretch = np.resize(np.roll(self.noise, rng.integers(NOISE_LENGTH)), length)
        scaled: Floats = stretch * 10 ** (-self.snr / 20)
        return scaled


def clean_line(rng: Generator) -> Line:
    """A quiet landline with a flat handset."""
    noise = unit_power(rng.standard_normal(NOISE_LENGTH, np.float32))
    return Line(_impulse_response(_band(300, 3400, 4)), noise, snr=50.0, codec="g711")


def random_line(
    rng: Generator,
    noises: Sequence[Floats] = (),
    snr: tuple[Decibels, Decibels] = (10, 35),
    buzz_share: float = BUZZ_SHARE,
) -> Line:
    """Any caller's line. Its noise is one of the 8 kHz clips in `noises`, or is made up."""
    band = _band(rng.uniform(100, 380), rng.uniform(3100, 3950), rng.integers(2, 8))
    gains = band * _handset(rng) * (_room(rng) if rng.random() < 0.4 else 1)
    if rng.random() < buzz_share:
        noise, tilt = _buzz(rng), 4
    elif len(noises) > 0 and rng.random() < RECORDED_SHARE:
        noise, tilt = noises[int(rng.integers(len(noises)))], 4
    else:
        noise, tilt = rng.standard_normal(NOISE_LENGTH), 10
    colour = fft.rfft(_impulse_response(band * _handset(rng, tilt)), NOISE_LENGTH)
    noise = fft.irfft(fft.rfft(np.resize(noise, NOISE_LENGTH).astype(np.float32)) * colour)
    codec = str(rng.choice(list(CODECS), p=_CODEC_SHARES))
    return Line(_impulse_response(gains), unit_power(noise), rng.uniform(*snr), codec)


def recode(samples: Floats, codec: str) -> np.typing.NDArray[np.int16]:
    """Samples between -1 and 1, after a trip through one of CODECS."""
    file = io.BytesIO()
    soundfile.write(file, np.clip(samples, -1, 1), RATE, **CODECS[codec])
    file.seek(0)
    decoded: np.typing.NDArray[np.int16] = soundfile.read(file, len(samples), dtype="int16")[0]
    return decoded


def unit_power(samples: Floats) -> Floats:
    """(..., samples), each row scaled to a mean square of one. Silence stays silent."""
    scaled: Floats = samples / np.sqrt(np.mean(samples**2, axis=-1, keepdims=True) + 1e-12)
    return scaled


def faded(samples: Floats | Ints) -> Floats:
    """A piece of speech that can be joined to another without a click."""
    piece = samples.astype(np.float32)
    piece[: len(_FADE)] *= _FADE
    piece[-len(_FADE) :] *= _FADE[::-1]
    return piece


def _band(low: Hertz, high: Hertz, order: int | np.integer[Any]) -> Floats:
    """The gains of a Butterworth band-pass filter."""
    warped = np.tan(np.pi * np.clip([low, high, *_FREQUENCIES], 1, RATE / 2 - 1) / RATE)
    lower, upper, at = warped[0], warped[1], warped[2:]
    gains: Floats = (1 + ((at**2 - lower * upper) / (at * (upper - lower))) ** (2 * order)) ** -0.5
    return gains


def _handset(rng: Generator, tilt: Decibels = 4) -> Floats:
    """The gains of a microphone: a tilt, with bumps that are sometimes broad, sometimes narrow."""
    knots = np.linspace(-1, 1, rng.integers(5, 20))
    levels = rng.normal(0, rng.uniform(1, 5), len(knots)) + rng.normal(0, tilt) * knots
    gains: Floats = 10 ** (np.interp(np.linspace(-1, 1, len(_FREQUENCIES)), knots, levels) / 20)
    return gains


def _buzz(rng: Generator) -> Floats:
    """The harmonics of the mains, of a mobile's radio bursts or of a motor."""
    pitch = rng.choice([50, 60, 100, 120, 217, int(rng.integers(70, 400))])
    spectrum = np.zeros(NOISE_LENGTH // 2 + 1, complex)
    bins = np.arange(0, len(spectrum), pitch * NOISE_LENGTH // RATE)[1:]
    levels = np.arange(1, len(bins) + 1) ** -rng.uniform(0, 1.5) * rng.lognormal(0, 0.4, len(bins))
    spectrum[bins] = levels * np.exp(2j * np.pi * rng.random(len(bins)))
    buzz: Floats = fft.irfft(spectrum)
    return buzz


def _room(rng: Generator) -> Floats:
    """The complex gains of a room: the direct sound, a few early echoes and a decaying tail."""
    decay_time, direct_to_tail = rng.uniform(0.1, 0.6), rng.uniform(2, 18)
    tail = rng.standard_normal(RESPONSE_LENGTH)
    tail[: rng.integers(8, 80)] = 0
    tail[rng.integers(8, 200, 4)] += rng.normal(0, 6, 4)
    tail *= 10 ** (-3 * np.arange(RESPONSE_LENGTH) / RATE / decay_time)
    gains: Floats = 1 + fft.rfft(tail) / np.linalg.norm(tail) * 10 ** (-direct_to_tail / 20)
    return gains


def _impulse_response(gains: Floats) -> Floats:
    response: Floats = np.roll(fft.irfft(gains), DELAY).astype(np.float32)
    return response
