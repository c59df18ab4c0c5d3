"""Whether a call holds the words that it should, judged against the caller's own takes."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from sayso.audio.spectrum import FRAME_RATE
from sayso.units import Floats, Seconds
from sayso.words.alignment import SILENCE, Alignment, Track, pause_scores
from sayso.words.hmms import Words
from sayso.words.password import word_sequence

STRETCH = 8  # states: a short word
FULL_STATE: Seconds = 0.03  # a state that the call spends less time in was partly skipped
PARTS = 6  # that each word is reduced to, in the search for other digits
SEARCH_STEP: Seconds = 0.04  # between the frames of that search, or less in fast speech
WORD_COST = 3.5  # for each feature: what a digit must gain over silence to count as said
MAX_RIVAL = 100.0


@dataclass(frozen=True)
class WordCheck:
    fit: float  # -1 to 1: how alike the call's states and the caller's are, in shape
    worst: float  # -1 to 1: the same for the least alike stretch, with skipped states at 0
    rival: float  # 0 or more: by how much some other digits beat the prompt

    @property
    def measures(self) -> dict[str, float]:
        return {"fit": self.fit, "worst": self.worst, "rival": sqrt(self.rival)}


NO_MATCH = WordCheck(fit=-1.0, worst=-1.0, rival=0.0)


def check_words(
    words: Words, track: Track, prompt: str = "", emissions: Floats | None = None
) -> tuple[WordCheck, Alignment | None]:
    """Align a call to its prompt, or else to the pass-phrase, and judge how well that went."""
    if emissions is None:
        emissions = words.gaussians.emissions(track.features)
    alignment = words.align(track, prompt, emissions)
    if alignment is None:
        return NO_MATCH, None
    likeness, presence = _likeness(words, track, alignment)
    worst = worst_stretch(likeness * presence, STRETCH)
    rival = _rival(words, track, word_sequence(prompt), emissions) if prompt else 0.0
    return WordCheck(float(likeness.mean()), worst, rival), alignment


def worst_stretch(scores: Floats, length: int) -> float:
    """The lowest mean of `length` scores in a row, or of them all if there are fewer."""
    length = min(length, len(scores))
    return float(np.convolve(scores, np.ones(length), "valid").min() / length)


def _likeness(words: Words, track: Track, alignment: Alignment) -> tuple[Floats, Floats]:
    """For each state passed: how like its mean the call's frames are, and how fully it was said.

    Likeness is a cosine, once both sides have lost their mean over the states, which is mostly the
    line and the voice.
    """
    path = alignment.path
    entered = np.append(True, path[1:] != path[:-1])
    firsts = np.flatnonzero(entered)
    # Pauses inside a state hardly count, unless there is nothing else in it.
    weights = np.where(alignment.states == SILENCE, np.float32(1e-3), np.float32(1))
    sums = np.add.reduceat(track.features * weights[:, None], firsts)
    counts = np.add.reduceat(weights, firsts)
    means = sums / counts[:, None]
    spoken = path[firsts] != SILENCE
    pair = np.stack([means[spoken], words.gaussians.means[path[firsts][spoken]]])
    pair -= pair.mean(axis=1, keepdims=True)
    pair /= np.sqrt((pair * pair).mean(axis=1, keepdims=True)) + 1e-9
    lengths = np.sqrt((pair * pair).sum(axis=2)) + 1e-9
    cosines = (pair[0] * pair[1]).sum(axis=1) / (lengths[0] * lengths[1])
    return cosines, np.minimum(counts[spoken] / max(int(FULL_STATE * track.rate), 1), 1)


def _rival(words: Words, track: Track, prompt: tuple[int, ...], emissions: Floats) -> float:
    """How far the prompt is beaten by the best string of the caller's digits, up to one longer.

    Both use the caller's own models, so the voice and the line mostly cancel.
    """
    part_frames = np.count_nonzero(track.speech) / (PARTS * len(prompt))
    step = max(int(min(part_frames / 2, SEARCH_STEP * track.rate)), 1)
    parts = words.parts(emissions[:, ::step], PARTS)
    gains = np.maximum(parts, pause_scores(track)[::step]) - track.silence[::step]
    if gains.shape[2] < PARTS * len(prompt):
        return MAX_RIVAL
    gains *= step * FRAME_RATE / track.rate / track.features.shape[1]
    moves = _moves(gains)
    free = forced = np.zeros(gains.shape[2] + 1, gains.dtype)
    for word in prompt:
        forced = _after_word(forced, moves[:, words.known.index(word), None])
    for _ in range(len(prompt) + 1):
        free = np.maximum(free, _after_word(free, moves))
    return min(float(free[-1] - forced[-1]), MAX_RIVAL)


def _moves(gains: Floats) -> Floats:
    """(words, PARTS, frames) -> (PARTS + 1, words, starts): each move's worth, as in `viterbi`.

    Move n enters part n, or at last leaves the word, n frames after the start of its column.
    """
    words, _, frames = gains.shape
    totals = np.zeros((words, PARTS + 2, frames + 1), gains.dtype)
    np.cumsum(gains, axis=2, out=totals[:, 1:-1, 1:])
    worth = totals[:, :-1] - totals[:, 1:]
    return np.stack([worth[:, n, n : n + frames + 1 - PARTS] for n in range(PARTS + 1)])


def _after_word(before: Floats, moves: Floats) -> Floats:
    """(frames + 1,): the best gain over silence by each frame, after one more of these words."""
    best = before[:-PARTS] + moves[0]
    for move in moves[1:]:
        best = np.fmax.accumulate(best, axis=1) + move
    after = np.full_like(before, -np.inf)
    after[PARTS:] = np.fmax.accumulate(best.max(axis=0)) - WORD_COST
    return after
