"""Spot a recording that has been heard before, whatever gain, delay or codec it comes through.

A fingerprint notes how far the phase of each low harmonic turns in 30 ms and in 100 ms. That
follows the finest wobble of the pitch, which nobody can repeat. A filter adds the same phase at
both ends, and speech codecs keep these harmonics best. No levels and no spectral envelope are
kept, so a fingerprint shows the rhythm and the pitch of a call, but not its sounds.

It also notes the strongest harmonic's frequency, by which altered.py undoes a change of speed.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sayso.audio import Utterance
from sayso.audio.spectrum import HOP, WINDOW
from sayso.units import Ints

STEPS_PER_FRAME = 2  # a step of 5 ms leaves a replay at most 2.5 ms out of line
LAGS = (6, 20)  # steps
BINS = slice(8, 40)  # 250 to 1250 Hz, pooled in pairs: 16 bands x 2 lags x 2 bits = 64
BITS = 64
CONTOUR_UNIT = 1e-4  # in natural-log frequency
QUIET = 0.01  # a step with less than this share of the speech's mean power is left out

PROBES = 16  # steps of a call that are searched for in the whole memory
CANDIDATES = 6  # best places, which are then compared in full
MIN_OVERLAP = 0.7  # of the shorter recording; a match on less is marked down in proportion
# Fresh takes agree by chance, the more so the fewer steps they have. Identical steps score 1.
CHANCE, SHORT_CHANCE = 0.15, 1.5
ASIDE = 20  # steps out of line, where a line's hum still agrees with itself and speech does not

Codes: TypeAlias = NDArray[np.uint64]  # (steps,), with 0 for a quiet step
Contour: TypeAlias = NDArray[np.int16]  # (steps,) the strongest harmonic's log frequency, likewise

_WITH_CONTOUR = b"\1"  # the last byte, which makes the length odd
_PITCH = np.dtype("<i2")
_CODE = np.dtype("<u8")
_TAPER = np.hanning(WINDOW // 2 + 1)[:-1].astype(np.float32)
_LOW_PASS = np.array([1, 3, 3, 1], np.float32)


def fingerprint(utterance: Utterance) -> bytes:
    """Ten bytes for every 5 ms from the first speech to the last."""
    spectrum = _low_spectrum(utterance)
    steps = len(spectrum) - max(LAGS)
    if steps < 1:
        return b""
    signs = []
    for lag in LAGS:
        first = (max(LAGS) - lag) // 2  # both turns are centred on the same step
        turns = spectrum[first + lag :][:steps] * spectrum[first:][:steps].conj()
        signs.append((turns[:, ::2] + turns[:, 1::2]).view(np.float32) > 0)
    codes = np.packbits(np.concatenate(signs, axis=1)).view(_CODE)
    centres = slice(max(LAGS) // 2, max(LAGS) // 2 + steps)
    powers = spectrum[centres].real ** 2 + spectrum[centres].imag ** 2
    power = powers @ np.ones(powers.shape[1], np.float32)
    speech = utterance.speech[utterance.span].repeat(STEPS_PER_FRAME)[centres]
    if not speech.any():
        return b""
    loud, contour = speech & (power > QUIET * power[speech].mean()), np.zeros(steps, _PITCH)
    codes[~loud] = 0
    places = centres.start + np.flatnonzero(loud)
    contour[loud] = _contour(spectrum, places, powers[loud].argmax(axis=1))
    return codes.tobytes() + contour.tobytes() + _WITH_CONTOUR


def read_codes(fingerprint: bytes) -> Codes:
    return np.frombuffer(fingerprint, _CODE, _steps(fingerprint))


def read_contour(fingerprint: bytes) -> Contour:
    """Empty for a fingerprint of release 0.1.0, which has only codes."""
    return np.frombuffer(fingerprint[_steps(fingerprint) * _CODE.itemsize : -1], _PITCH)


def is_replay(fingerprint: bytes, earlier: Sequence[bytes]) -> bool:
    """Whether a call is, for the most part, one of the `earlier` recordings or a part of one."""
    call, recordings = read_codes(fingerprint), list(map(read_codes, earlier))
    starts = np.cumsum([0, *map(len, recordings)])
    if not (call.any() and starts[-1]):
        return False
    memory = np.concatenate(recordings)
    for place in _likely_places(call, memory):
        # The call may reach over the ends of the recording that it matches, into its neighbours.
        first, last = np.searchsorted(starts[1:-1], [place, place + len(call) - 1], side="right")
        for start, stop in zip(starts[first : last + 1], starts[first + 1 :], strict=False):
            if _matches(call, memory[start:stop], place - start):
                return True
    return False


def _steps(fingerprint: bytes) -> int:
    return len(fingerprint) // (_CODE.itemsize + len(fingerprint) % 2 * _PITCH.itemsize)


def _contour(spectrum: NDArray[np.complex64], steps: Ints, bins: Ints) -> Contour:
    """The frequency in one bin at each step, from how much further its phase turns than is due."""
    near = spectrum[steps + np.arange(-2, 3)[:, None], bins]
    due = 2 * np.pi * (bins + BINS.start) * HOP / STEPS_PER_FRAME / WINDOW
    turn = np.angle((near[1:] * near[:-1].conj()).sum(axis=0))
    turn += 2 * np.pi * np.rint((due - turn) / (2 * np.pi))
    contour: Contour = np.rint(np.log(turn / np.pi) / CONTOUR_UNIT).astype(_PITCH)
    return contour


def _low_spectrum(utterance: Utterance) -> NDArray[np.complex64]:
    """(steps, bins) over the utterance's span. Half the samples are enough for these bins."""
    span = utterance.span
    length = (span.stop - span.start) * HOP + WINDOW - HOP
    halved = np.convolve(utterance.samples[span.start * HOP :][:length], _LOW_PASS, "same")[::2]
    frames = sliding_window_view(halved, WINDOW // 2)[:: HOP // 2 // STEPS_PER_FRAME]
    return np.ascontiguousarray(np.fft.rfft(frames * _TAPER, norm="forward")[:, BINS])


def _likely_places(call: Codes, memory: Codes) -> Ints:
    """Where in `memory` the call may start, judged by a few of its steps."""
    loud = np.flatnonzero(call)
    padded = np.pad(memory, len(call))
    errors = np.zeros(len(memory) + len(call), np.uint16)
    for step in loud[(np.arange(PROBES) * 2 + 1) * len(loud) // (2 * PROBES)]:
        errors += np.bitwise_count(padded[step : step + len(errors)] ^ call[step])
    places = []
    for _ in range(CANDIDATES):
        places.append(errors.argmin())
        errors[places[-1]] = PROBES * BITS
    return np.array(places) - len(call)


def _matches(call: Codes, recording: Codes, place: int) -> bool:
    """Whether `call`, laid over `recording` from step `place`, agrees with it beyond chance."""
    agreement, overlap = _compare(call, recording, place)
    shorter = min(np.count_nonzero(call), np.count_nonzero(recording))
    steps = max(overlap, MIN_OVERLAP * int(shorter), 1)
    needed = CHANCE * steps + SHORT_CHANCE * math.sqrt(steps)
    if agreement <= needed:
        return False
    steady = sum(_compare(call, recording, place + shift)[0] for shift in (-ASIDE, ASIDE)) / 2
    return agreement - steady > needed


def _compare(call: Codes, recording: Codes, place: int) -> tuple[float, int]:
    """The summed agreement of the steps that are loud in both, from -1 to 1 each; their count."""
    ours, theirs = call[max(-place, 0) :], recording[max(place, 0) :]
    ours, theirs = ours[: len(theirs)], theirs[: len(ours)]
    errors = np.bitwise_count(ours ^ theirs)[np.logical_and(ours, theirs)]
    return len(errors) - 2 * int(errors.sum()) / BITS, len(errors)
