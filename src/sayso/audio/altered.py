"""Spot a recording that is played faster, slower or higher, or that is spliced from pieces.

Such a change scrambles a fingerprint's codes, but only shifts its contour. So pieces of the call's
contour are looked for in the memory, and the codes there tell the shift that suits them all. That
is undone, and the restored call is compared piece by piece, each wherever it fits best.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sayso.audio.fingerprint import (
    ASIDE,
    BINS,
    BITS,
    CONTOUR_UNIT,
    LAGS,
    STEPS_PER_FRAME,
    Codes,
    Contour,
    fingerprint,
    is_replay,
    read_codes,
    read_contour,
)
from sayso.audio.sound import Audio, to_int16
from sayso.audio.spectrum import BIN_FREQUENCIES, FRAME_RATE, RATE
from sayso.audio.utterance import Utterance
from sayso.units import Floats, Ints

PIECE = 40  # steps: 0.2 s, which a change of tempo leaves in line, and less than a spliced digit
PIECES = 6  # of a call's contour, that are looked for
SLOPE = 6  # steps, over which a contour's slope is taken
SLOPE_ERROR = round(0.008 / CONTOUR_UNIT)  # a greater error counts no more
PLACES = 4  # for each piece, where the slopes fit best
RECORDINGS = 4  # at most, that a call is then compared with

SHIFTS = np.arange(-100, 101) * 1e-3  # in natural-log frequency
NUDGES = (-0.0015, 0.0015)  # for a shift that is a little out

# Fresh takes agree by chance, the more so the fewer steps they have. Identical steps score 1.
SUSPECT = 0.16  # for the pieces, at which the whole call is restored and compared
CHANCE, SHORT_CHANCE = 0.24, 1.1
NEARLY = 0.7  # of what is needed, from which the shift is nudged

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
_PHASORS = ((_BITS - 0.5) * math.sqrt(2)).astype(np.float32).view(np.complex64)  # of each byte


def was_heard(utterance: Utterance, mark: bytes, earlier: Sequence[bytes]) -> bool:
    """Whether a call, whose fingerprint is `mark`, is made of `earlier` ones, altered or not."""
    if is_replay(mark, earlier):
        return True
    suspicion = _suspect(mark, [each for each in earlier if len(read_contour(each))])
    if suspicion is None:
        return False
    shift, memory = suspicion
    found = _likeness(_restored(utterance, shift), memory)
    if NEARLY < found <= 1:
        return any(_likeness(_restored(utterance, shift + n), memory) > 1 for n in NUDGES)
    return found > 1


def _suspect(mark: bytes, earlier: list[bytes]) -> tuple[float, Codes] | None:
    """The likeliest shift and the recordings that show it, unless the call follows none of them."""
    contour, recordings = read_contour(mark), list(map(read_codes, earlier))
    if len(contour) < PIECE or not recordings:
        return None
    edge = np.zeros(PIECE, contour.dtype)
    contours = np.concatenate([edge, *map(read_contour, earlier), edge])
    codes = np.concatenate([edge.astype(np.uint64), *recordings, edge.astype(np.uint64)])
    steps = _pieces(contour)[:, None] + np.arange(PIECE)
    places = _places(contour[steps], contours)
    ours = read_codes(mark)[steps[:, ::2]]  # (pieces, steps)
    theirs = codes[places[..., None] + np.arange(0, PIECE, 2)]  # (pieces, places, steps)
    turns = np.einsum("psn,pqsn->pqn", _phasors(ours).conj(), _phasors(theirs)).conj()
    fits = (turns.reshape(-1, turns.shape[2]).view(np.float32) @ _undoing()).reshape(
        *places.shape, -1
    )
    totals = fits.max(axis=1).sum(axis=0)
    best = int(totals.argmax())
    if totals[best] <= SUSPECT * np.count_nonzero(ours) * turns.shape[2]:
        return None
    order = np.argsort(-fits[..., best].max(axis=1))
    middles = places[order, fits[order, :, best].argmax(axis=1)] - PIECE // 2
    numbers = np.searchsorted(np.cumsum(list(map(len, recordings)))[:-1], middles, side="right")
    chosen = list(dict.fromkeys(numbers.tolist()))[:RECORDINGS]
    return float(SHIFTS[best]), np.concatenate([recordings[number] for number in chosen])


def _phasors(codes: Codes) -> NDArray[np.complex64]:
    """(...) -> (..., lags x bands): each turn as a point on the unit circle, or 0 if quiet."""
    phasors = _PHASORS.take(np.ascontiguousarray(codes)[..., None].view(np.uint8), axis=0)
    phasors[codes == 0] = 0
    return phasors.reshape(*codes.shape, -1)


@cache
def _undoing() -> Floats:
    """(BITS, shifts): the real part of the turns, less what each shift adds to them."""
    bands = BIN_FREQUENCIES[BINS].reshape(-1, 2).mean(axis=1)
    cycles = np.outer(LAGS, bands).ravel() / (FRAME_RATE * STEPS_PER_FRAME)
    angles = 2 * np.pi * np.outer(cycles, SHIFTS)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(BITS, -1).astype(np.float32)


def _pieces(call: Contour) -> Ints:
    """(pieces,): the steps from which the contour runs most smoothly."""
    smooth = (call[1:] > 0) & (np.abs(np.diff(call)) < 2 * SLOPE_ERROR)
    counts, starts = np.convolve(smooth, np.ones(PIECE - 1), "valid"), list[int]()
    while not starts or (len(starts) < PIECES and counts.max() > PIECE / 4):
        starts.append(int(counts.argmax()))
        counts[max(starts[-1] - PIECE // 2 + 1, 0) : starts[-1] + PIECE // 2] = 0
    return np.array(starts)


def _places(pieces: Contour, memory: Contour) -> Ints:
    """(pieces, 3 PLACES): where in `memory` each may start. Every second step is searched."""
    slopes = memory[SLOPE::2] - memory[:-SLOPE:2]
    slopes[memory[SLOPE::2] == 0] = np.iinfo(slopes.dtype).max // 2
    own = pieces[:, SLOPE::2] - pieces[:, :-SLOPE:2]
    count = len(slopes) - own.shape[1]
    errors, error = np.zeros((2, len(pieces), count), np.int16)
    cap = np.full(count, SLOPE_ERROR, np.int16)  # an array is several times faster than a number
    for step, slope in enumerate(own.T):
        np.subtract(slopes[step : step + count], slope[:, None], out=error)
        errors += np.minimum(np.abs(error, out=error), cap, out=error)
    rows, places = np.arange(len(pieces)), []
    for _ in range(PLACES):
        best = errors.argmin(axis=1)
        errors[rows, best] = np.iinfo(errors.dtype).max
        places += [2 * best - 1, 2 * best, 2 * best + 1]
    found: Ints = np.column_stack(places).clip(0, len(memory) - PIECE)
    return found


def _restored(utterance: Utterance, shift: float) -> Codes:
    samples = utterance.audio.samples.astype(np.float32)
    slower = soxr.resample(samples, RATE, RATE * math.exp(shift), "QQ")
    return read_codes(fingerprint(Utterance(Audio(to_int16(slower), RATE))))


def _likeness(call: Codes, memory: Codes) -> float:
    """How far the pieces of a call agree with `memory`, as a share of what it takes to match."""
    windows = sliding_window_view(np.pad(memory, PIECE + ASIDE), len(memory) + PIECE + 2 * ASIDE)
    agreement, steps = 0.0, 0
    for start in range(0, len(call), PIECE):
        loud = np.flatnonzero(call[start : start + PIECE : 2]) * 2
        if len(loud) >= PIECE // 8:
            agreement += _best_agreement(call[start + loud], windows[loud])
            steps += len(loud)
    steps *= 2
    return 2 * agreement / (CHANCE * steps + SHORT_CHANCE * math.sqrt(steps) + 1)


def _best_agreement(codes: Codes, windows: Codes) -> float:
    """Of (steps,) codes with (steps, places), less what a steady hum would give."""
    errors = np.bitwise_count(windows ^ codes[:, None])
    errors[windows == 0] = BITS // 2
    sums: Floats = len(codes) - errors.sum(axis=0, dtype=np.int16) * (2 / BITS)
    place = ASIDE + int(sums[ASIDE:-ASIDE].argmax())
    return float(sums[place] - max((sums[place - ASIDE] + sums[place + ASIDE]) / 2, 0))
