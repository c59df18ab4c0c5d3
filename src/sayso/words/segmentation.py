"""Cutting a take into a known number of words, with no model of them."""

import numpy as np

from sayso.units import Floats, Ints, Seconds
from sayso.words.alignment import Track

# Loudness is smoothed over two reaches: a gap dips at both, and a stop closure only at the first.
REACHES: tuple[Seconds, ...] = (0.04, 0.16)
DEPTH = 9.0  # in log energy, about 40 dB under the peak: below it, all is equally silent
LOUD = -6.0  # log energy above which detected speech is not a breath or a distant noise
BRIDGE: Seconds = 0.15  # quiet frames this near to loud speech count towards a word's length
# The log energy that a cut may cost, for a squared log error in a word's length or in its bulk.
LENGTH_WEIGHT, BULK_WEIGHT = 4.0, 1.5


def cut_into_words(track: Track, count: int) -> Ints:
    """(count + 1,) frames that part `count` words: quiet ones, with like amounts of speech between.

    Length and bulk (loudness summed over time) mislead on different words, so both count.
    """
    frames = len(track.speech)
    if count == 1:
        return np.array([0, frames])
    loudness = np.maximum(track.loudness, -DEPTH)
    level = np.mean([_smoothed(loudness, reach * track.rate) for reach in REACHES], axis=0)
    dips = np.flatnonzero((level[1:-1] <= level[:-2]) & (level[1:-1] < level[2:])) + 1
    cuts = np.union1d(dips, np.linspace(0, frames, count + 1).astype(int))
    spoken = _smoothed(1.0 * (track.speech & (loudness > LOUD)), BRIDGE * track.rate) > 0.02
    costs = (
        np.append(level, 0)[cuts]
        + LENGTH_WEIGHT * _unevenness(1.0 * spoken, cuts, count)
        + BULK_WEIGHT * _unevenness((level - level.min()) * track.speech, cuts, count)
    )
    costs[np.tril_indices(len(cuts))] = np.inf
    return cuts[_cheapest_route(costs, count)]


def _unevenness(amounts: Floats, cuts: Ints, count: int) -> Floats:
    """(from, to): the squared log of what lies between two cuts, over one word's fair share."""
    totals = np.append(0, np.cumsum(amounts + 1e-3))[cuts]
    shares = np.maximum(totals - totals[:, None], 1e-9) * count / totals[-1]
    squares: Floats = np.log(shares) ** 2
    return squares


def _cheapest_route(costs: Floats, steps: int) -> list[int]:
    """The places, from the first to the last in `steps` steps, that (from, to) `costs` favour."""
    totals = [costs[0]]
    for _ in range(steps - 2):
        totals.append((totals[-1][:, None] + costs).min(axis=0))
    route = [len(costs) - 1]
    for total in reversed(totals):
        route.append(int((total + costs[:, route[-1]]).argmin()))
    return [0, *reversed(route)]


def _smoothed(values: Floats, reach: float) -> Floats:
    width = round(reach)
    window = np.hanning(2 * width + 1)
    return np.convolve(np.pad(values, width, mode="edge"), window / window.sum(), "valid")
