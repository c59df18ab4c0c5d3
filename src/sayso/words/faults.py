"""Signs that one word of a password is missing or wrong, which a mean over all of it would hide.

`emissions` is (states, frames), divided by the number of features.
"""

from collections.abc import Mapping
from math import log, sqrt, tanh

import numpy as np

from sayso.units import Floats
from sayso.words.alignment import SILENCE, Alignment
from sayso.words.check import STRETCH, worst_stretch
from sayso.words.hmms import MIN_STATES, Words
from sayso.words.password import word_sequence

WORST_FAULTS = {"missing": 1.0, "mismatch": 2.0, "haste": 2.0}
LACKING = {"missing": 0.93, "haste": 0.2}
HEARD_WITHIN = 0.3  # of the best state's log-likelihood: a frame this far under it counts 1 / e
MISSING_SHARE = 4  # `missing` looks at a quarter of the password
PARTS, SAMPLES = 10, 30  # that a digit's states and a digit's frames are brought to
CONFUSION_SCALE = 0.7  # a margin beyond this adds little certainty


def word_faults(words: Words, emissions: Floats, alignment: Alignment) -> dict[str, float]:
    """Forced alignment must pass through every state, so it squeezes a word that was not said into
    few frames, which other states would suit better.

    `missing` is the share of its usual length that the least heard quarter of the password lacks.
    `mismatch` is how far the worst stretch falls under the best states for its frames.
    `haste` is the log of how much shorter the whole is than the takes.
    """
    path = alignment.path
    firsts = np.flatnonzero(np.append(True, path[1:] != path[:-1]))
    spoken, said = path[firsts] != SILENCE, alignment.states != SILENCE
    usual = words.durations[path[firsts][spoken]]
    regret = emissions.max(axis=0) - emissions[path, np.arange(len(path))]
    heard = np.add.reduceat(said * np.exp(-regret / HEARD_WITHIN), firsts)[spoken]
    regrets = (np.add.reduceat(regret, firsts) / np.diff(firsts, append=len(path)))[spoken]
    window = np.ones(min(max(len(usual) // MISSING_SHARE, MIN_STATES), len(usual)))
    shares = np.convolve(heard, window, "valid") / np.convolve(usual, window, "valid")
    faults = {
        "missing": 1 - min(float(shares.min()), 1),
        "mismatch": sqrt(-worst_stretch(-regrets, STRETCH)),
        "haste": max(log(usual.sum() / (said.sum() + 1)), 0.0),
    }
    return {name: min(fault, WORST_FAULTS[name]) for name, fault in faults.items()}


def lacks_a_word(faults: Mapping[str, float]) -> bool:
    """Whether the faults are beyond doubt, however well the rest of the password fits."""
    return all(faults.get(name, 0.0) > least for name, least in LACKING.items())


def confusion(words: Words, emissions: Floats, alignment: Alignment, prompt: str) -> float:
    """-1 to 1: by how much another digit beats the one asked for, on the most doubtful of them."""
    places = []
    for start, end in alignment.bounds:
        frames = start + np.flatnonzero(alignment.states[start:end] != SILENCE)
        if not len(frames):
            return 1.0
        places.append(frames[np.arange(SAMPLES) * len(frames) // SAMPLES])
    parts = words.parts(emissions[:, np.concatenate(places)], PARTS)
    totals = parts.reshape(len(parts), PARTS, len(prompt), SAMPLES).cumsum(axis=3)
    best = totals[:, 0]  # (words, prompt, samples): Viterbi, as one running maximum a part
    for part in range(1, PARTS):
        entered = best[..., :-1] - totals[:, part, :, part - 1 : -1]
        best = np.maximum.accumulate(entered, axis=2) + totals[:, part, :, part:]
    fits = best[..., -1] / SAMPLES
    asked = [words.known.index(word) for word in word_sequence(prompt)], range(len(prompt))
    margins = fits - fits[asked]
    margins[asked] = -np.inf
    return tanh(float(margins.max()) / CONFUSION_SCALE)
