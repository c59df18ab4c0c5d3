"""Beeps, busy tones and keys: find them, and put the line's own noise in their place.

A voice that talks over a tone is kept.
"""

from dataclasses import dataclass

import numpy as np

from sayso.audio.runs import runs
from sayso.audio.sound import Audio, to_int16
from sayso.audio.spectrum import HOP, RATE, WINDOW
from sayso.audio.utterance import Utterance
from sayso.units import Floats, Hertz, Seconds

LAG = 5  # frames between two spectra that must be the same: two beats of ring-back's 440 and 480 Hz
LEAST_STEADY = 2  # such pairs in a row, which a tone of 0.1 s has
LOWEST: Hertz = 330
ONSET = 4  # frames, within which a tone comes or goes
# Ratios of power.
AUDIBLE = 0.003  # of the loudest frame
MAX_FLUX = 0.1  # between the two spectra
PURITY = 0.97  # in one or two spectral lines: a held vowel has more of them, and they waver
SECOND_LINE = 0.1  # of the first, for two tones at once
HALF_ON, OFF = 0.25, 0.02  # of the steady tone
VOICE_OVER = 5.0  # of what a codec leaves behind when the tone is taken out

BLOCK: Seconds = 0.02  # in which a tone is fitted and subtracted
CLICK: Seconds = 0.012  # on each side of a tone's ends
NOISE_FRAMES = 8  # of the quietest sound, which fill the gaps


@dataclass(frozen=True)
class Tone:
    start: Seconds
    end: Seconds
    pitches: tuple[Hertz, ...]


def find_tones(utterance: Utterance) -> list[Tone]:
    power = utterance.power
    energy = power.sum(axis=1)
    flux = np.abs(power[LAG:] - power[:-LAG]).sum(axis=1)
    steady = (flux < MAX_FLUX * 2 * energy[LAG:]) & (energy[LAG:] > AUDIBLE * energy.max())
    tones: list[Tone] = []
    for first, stop in runs(steady).tolist():
        if stop - first < LEAST_STEADY or (tones and _time(first) < tones[-1].end):
            continue
        pitches = _pitches(utterance.samples[first * HOP : (stop + LAG - 1) * HOP + WINDOW])
        if pitches and (tone := _whole_tone(power, slice(first, stop + LAG), pitches)):
            tones.append(tone)
    return tones


def remove_tones(utterance: Utterance, tones: list[Tone]) -> Audio:
    """The utterance's `widest` audio without them."""
    rate, samples = utterance.widest.rate, utterance.widest.samples.astype(np.float32)
    size, click = round(BLOCK * rate), round(CLICK * rate)
    noise = _line_noise(utterance, tones)
    for tone in tones:
        start, end = round(tone.start * rate), round(tone.end * rate)
        count = (min(end, len(samples)) - start - 2 * click) // size
        inner = slice(start + click, start + click + count * size)
        rest = _without(samples[inner].reshape(count, size), tone.pitches, rate)
        power = (rest * rest).mean(axis=1)
        voiced = (power > VOICE_OVER * np.quantile(power, 0.2))[:, None]
        whole = samples[max(start - click, 0) : end + click]
        whole[:] = np.resize(np.roll(noise, start), len(whole))
        samples[inner] = np.where(voiced, rest, samples[inner].reshape(count, size)).ravel()
    return Audio(to_int16(samples), rate)


def _time(frame: float) -> Seconds:
    """Of a frame's centre."""
    return (frame * HOP + WINDOW / 2) / RATE


def _pitches(samples: Floats) -> tuple[Hertz, ...]:
    """Those of the one or two sinusoids that make up nearly all of a sound, or else none."""
    samples, reach = samples[: 4 * WINDOW], 8  # the main lobe, in bins of the padded transform
    size = 4 * len(samples)
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), size)) ** 2
    total, lines = spectrum.sum(), []
    for _ in range(2):
        peak = int(spectrum.argmax())
        lobe = spectrum[max(peak - reach, 0) : peak + reach + 1]
        lines.append((peak * RATE / size, lobe.sum()))
        lobe[:] = 0
    lines = [line for line in lines if line[1] >= SECOND_LINE * lines[0][1]]
    pitches, powers = zip(*lines, strict=True)
    low, high = min(pitches), max(pitches)
    harmonics = any(abs(high * n - low * (n + 1)) < 0.005 * low * n for n in range(1, 4))
    return pitches if sum(powers) > PURITY * total and low > LOWEST and not harmonics else ()


def _whole_tone(power: Floats, steady: slice, pitches: tuple[Hertz, ...]) -> Tone | None:
    """From where it is switched on to where it is switched off. None if it swells like a voice."""
    level = power[:, [round(pitch * WINDOW / RATE) for pitch in pitches]].sum(axis=1)
    level /= np.median(level[steady])
    spans = runs(level > HALF_ON)
    first, stop = spans[np.searchsorted(spans[:, 1], steady.start + LAG // 2)].tolist()
    padded = np.pad(level, ONSET)
    abrupt = min(padded[first], padded[stop + 2 * ONSET - 1]) < OFF
    if not abrupt or stop - first < LAG + LEAST_STEADY or np.median(level[first:stop]) > 1.5:
        return None
    start = _time(first - 0.5) if first else 0.0
    return Tone(start, _time(stop - 0.5 if stop < len(level) else stop + 2), pitches)


def _without(blocks: Floats, pitches: tuple[Hertz, ...], rate: int) -> Floats:
    """(blocks, samples) less their best fit by sinusoids, which may drift within a block."""
    time = (np.arange(blocks.shape[1]) - blocks.shape[1] / 2) / rate
    waves = [wave(2 * np.pi * pitch * time) for pitch in pitches for wave in (np.cos, np.sin)]
    basis = np.linalg.qr(np.column_stack([*waves, *(wave * time for wave in waves)]))[0]
    rest: Floats = blocks - blocks @ basis @ basis.T
    return rest


def _line_noise(utterance: Utterance, tones: list[Tone]) -> Floats:
    """A second of noise like the quietest moment outside the tones; silence if there is none."""
    energy = utterance.power.sum(axis=1)
    times = _time(0) + np.arange(len(energy)) * HOP / RATE
    for tone in tones:
        energy[(times > tone.start - 2 * CLICK) & (times < tone.end + 2 * CLICK)] = np.inf
    totals = np.convolve(energy, np.ones(NOISE_FRAMES), "valid")
    if not np.isfinite(totals.min()):
        return np.zeros(1, np.float32)
    audio = utterance.widest
    start = round(times[totals.argmin()] * audio.rate)
    quiet = audio.samples[start:][: NOISE_FRAMES * HOP * audio.rate // RATE].astype(np.float32)
    spectrum = np.abs(np.fft.rfft(quiet * np.hanning(len(quiet)), audio.rate))
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(spectrum)))
    noise = np.fft.irfft(spectrum * phases)
    scaled: Floats = noise * quiet.std() / (noise.std() + 1e-9)
    return scaled
