"""What two takes have in common, with no model of the words: local alignment of their frames."""

from itertools import combinations

import numpy as np

from sayso.units import Floats, Seconds
from sayso.words.alignment import Track
from sayso.words.hmms import STATE_LENGTH
from sayso.words.search import LEAST_WORD, stretch

FILLER = 0.58  # of the states' best cosines, as in search.py; two sayings match less than a model
LEAST_SHARE = 0.2  # of each take's speech


def common_stretches(tracks: list[Track], all_shown: bool) -> dict[int, tuple[Seconds, Seconds]]:
    """The two tracks that share most, each with when that starts and ends.

    Nothing if they share little, or if these are all the takes and none holds any other speech.
    """
    if not all(track.speech.any() for track in tracks):
        return {}
    frames = np.concatenate([track.features[track.speech] for track in tracks])
    centre, scale = frames.mean(axis=0), frames.std(axis=0) + 1e-6
    spoken = [(track.features[track.speech] - centre) / scale for track in tracks]
    pooled = max(round(STATE_LENGTH * tracks[0].rate), 1)
    matches = {
        (one, other): _match(spoken[one], spoken[other], pooled)
        for one, other in combinations(range(len(tracks)), 2)
    }
    best = max(matches, key=lambda pair: matches[pair][0])
    found, spare = {}, []
    for pair, (_, *spans) in matches.items():
        for index, (first, stop) in zip(pair, spans, strict=True):
            track = tracks[index]
            spare.append(max(first, len(spoken[index]) - stop) / track.rate)
            if pair == best and stop - first >= LEAST_SHARE * len(spoken[index]):
                start, last = np.flatnonzero(track.speech)[[first, stop - 1]].tolist()
                found[index] = stretch(track, start, last + 1) or (0.0, np.inf)
    is_clean = all_shown and max(spare) < LEAST_WORD
    return found if len(found) == 2 and not is_clean else {}


def _match(
    one: Floats, other: Floats, pooled: int
) -> tuple[float, tuple[int, int], tuple[int, int]]:
    """The gain of the best local alignment, and the frames of each that it spans."""
    states = np.add.reduceat(one, np.arange(0, len(one), pooled))
    cosines = _unit(states) @ _unit(other).T
    gains = cosines / (FILLER * max(float(cosines.max(axis=1).mean()), 0.1)) - 1
    gain, states_in, frames_in = _best_end(gains)
    _, states_back, frames_back = _best_end(gains[:states_in, :frames_in][::-1, ::-1])
    own = (states_in - states_back) * pooled, min(states_in * pooled, len(one))
    return gain, own, (frames_in - frames_back, frames_in)


def _best_end(gains: Floats) -> tuple[float, int, int]:
    """The best path through (states, frames) that may start and end anywhere: its gain, and how
    many states and frames lie up to its end.
    """
    totals = np.zeros((len(gains), gains.shape[1] + 1), gains.dtype)
    np.cumsum(gains, axis=1, out=totals[:, 1:])
    table = np.zeros((len(gains) + 1, totals.shape[1]), gains.dtype)
    for before, after, total in zip(table, table[1:], totals, strict=False):
        np.maximum(np.maximum.accumulate(before - total)[:-1] + total[1:], 0, out=after[1:])
    states, frames = divmod(int(table.argmax()), table.shape[1])
    return float(table[states, frames]), max(states, 1), max(frames, 1)


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    return scaled
