"""Spot a recording that is played faster, slower or higher, or that is spliced from pieces.

Such a change scrambles a fingerprint's codes, but only shifts its contour. So pieces of the call's
contour are looked for in the memory, and the shift that they agree on is undone. The codes of the
restored call are then compared piece by piece, each wherever it fits best.
"""

import math
from collections.abc import Sequence

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from sayso.audio.fingerprint import (
    ASIDE,
    BITS,
    CONTOUR_UNIT,
    Codes,
    Contour,
    fingerprint,
    is_replay,
    read_codes,
    read_contour,
)
from sayso.audio.sound import Audio, to_int16
from sayso.audio.spectrum import RATE
from sayso.audio.utterance import Utterance
from sayso.units import Floats, Ints

PIECE = 40  # steps: 0.2 s, which a change of tempo leaves in line, and less than a spliced digit
PIECES = 6  # of a call's contour, that are looked for
SLOPE = 6  # steps, over which a contour's slope is taken
PLACES = 4  # for each piece, where the slopes fit best
RECORDINGS = 4  # at most, that a call is then compared with

# In the contour's unit.
MAX_SHIFT = round(0.15 / CONTOUR_UNIT)
SLOPE_ERROR = round(0.008 / CONTOUR_UNIT)  # a greater error counts no more
SAME_PITCH = round(0.003 / CONTOUR_UNIT)
NUDGES = np.array([-3.6, -1.8, 1.8, 3.6]) * 1e-3 / CONTOUR_UNIT  # for a shift that is a little out

OUT_OF_STEP = 0.7  # steps, by which a steep contour may lead or lag
SUSPECT = 0.27  # of the pieces' steps must follow the memory at one shift
# Fresh takes agree by chance, the more so the fewer steps they have. Identical steps score 1.
CHANCE, SHORT_CHANCE = 0.24, 1.1
NEARLY = 0.55  # of what is needed, from which the shift is nudged


def was_heard(utterance: Utterance, mark: bytes, earlier: Sequence[bytes]) -> bool:
    """Whether a call, whose fingerprint is `mark`, is made of `earlier` ones, altered or not."""
    if is_replay(mark, earlier):
        return True
    suspicion = _suspect(read_contour(mark), list(map(read_contour, earlier)))
    if suspicion is None:
        return False
    shift, numbers = suspicion
    memory = np.concatenate([read_codes(earlier[number]) for number in numbers])
    found = _likeness(_restored(utterance, shift), memory)
    if NEARLY < found <= 1:
        return any(_likeness(_restored(utterance, shift + n), memory) > 1 for n in NUDGES)
    return found > 1


def _suspect(call: Contour, contours: list[Contour]) -> tuple[float, list[int]] | None:
    """The likeliest shift and the recordings that show it, unless the call follows none of them."""
    ends = np.cumsum([len(contour) for contour in contours])
    if len(call) < PIECE or not len(ends) or ends[-1] < PIECE:
        return None
    memory = np.pad(np.concatenate(contours), PIECE)
    pieces = _pieces(call)
    places = _places(pieces, memory)  # (pieces, places)
    theirs = sliding_window_view(memory, PIECE)[places]
    loud = pieces > 0
    gaps = np.where(loud[:, None] & (theirs > 0), pieces[:, None] - theirs, 2 * MAX_SHIFT)
    # The commonest gap of a place is the middle of the narrowest third of them.
    raw, gaps = gaps, np.sort(gaps, axis=2)
    third = PIECE // 3
    widths = gaps[..., third:] - gaps[..., :-third] + (gaps[..., third:] > MAX_SHIFT) * MAX_SHIFT
    shifts = np.take_along_axis(gaps, widths.argmin(axis=2)[..., None] + third // 2, axis=2)
    slack = np.abs(np.gradient(pieces, axis=1)).clip(max=SLOPE_ERROR)[:, None] * OUT_OF_STEP
    follow = (np.abs(raw - shifts) <= SAME_PITCH + slack).sum(axis=2) * (
        np.abs(shifts[..., 0]) < MAX_SHIFT
    )
    votes = (np.abs(shifts - shifts.ravel()) <= SAME_PITCH) * follow[..., None]
    votes = votes[..., votes.max(axis=1).sum(axis=0).argmax()]
    chosen, weights = (np.arange(len(pieces)), votes.argmax(axis=1)), votes.max(axis=1)
    if weights.sum() <= SUSPECT * loud.sum():
        return None
    shift = float(np.average(shifts[..., 0][chosen], weights=weights**4.0))
    numbers = np.searchsorted(ends[:-1], places[chosen] - PIECE // 2, side="right")
    return shift, list(dict.fromkeys(numbers[np.argsort(-weights)].tolist()))[:RECORDINGS]


def _pieces(call: Contour) -> Contour:
    """(pieces, PIECE): where the contour runs most smoothly. They overlap by half at most."""
    smooth = (call[1:] > 0) & (np.abs(np.diff(call)) < 2 * SLOPE_ERROR)
    counts, starts = np.convolve(smooth, np.ones(PIECE - 1), "valid"), list[int]()
    while not starts or (len(starts) < PIECES and counts.max() > PIECE / 4):
        starts.append(int(counts.argmax()))
        counts[max(starts[-1] - PIECE // 2 + 1, 0) : starts[-1] + PIECE // 2] = 0
    return sliding_window_view(call, PIECE)[starts]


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
    slower = soxr.resample(samples, RATE, RATE * math.exp(shift * CONTOUR_UNIT), "QQ")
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
