"""How the cohort's members who have the same password say each state of a caller's.

Strangers who say the same words share much that is not their voice, above all in a language that
the model has not met. Members with other words would take out little of that.
"""

from functools import lru_cache
from math import ceil

import numpy as np

from sayso.backend.cohort import SENIORS, Cohort
from sayso.scorers.embedding import unit
from sayso.units import Floats

OUTLINE, STATES = "outline", "states"  # the cohort's spaces
SLOTS, BLUR = 16, 0.7  # of an outline, and by how many of them two speakers' timing may differ
SAME_WORDS = 0.35  # a cosine of outlines, which is about 0.7 for one password and 0 for two
MOST_STATES = 96  # of one member, so that no long phrase slows everyone's calls
REACH = 0.4  # of the mean squared distance, in variances: further states count e times less


def as_member(sounds: Floats, frames: Floats, departures: Floats) -> dict[str, Floats]:
    """From each state's bottleneck features, the frames behind it, and its departure."""
    table = np.column_stack([sounds, np.log(frames), departures]).astype(np.float32)
    return {OUTLINE: outline(sounds), STATES: table[:: ceil(len(table) / MOST_STATES)]}


def outline(sounds: Floats) -> Floats:
    """A unit vector of how a password's sounds follow each other, whatever its length."""
    slots = _slots(len(sounds)) @ sounds
    return unit((slots - slots.mean(axis=0)).ravel())


def with_same_words(cohort: Cohort, sounds: Floats) -> list[Floats]:
    """The states of the oldest members whose password has these `sounds`."""
    names = cohort[OUTLINE].nearer_than(SAME_WORDS, outline(sounds))
    return [cohort[STATES].members[name] for name in names[:SENIORS]]


def as_said_by(members: list[Floats], sounds: Floats, variances: Floats) -> Floats:
    """(members, states, size): departures for `sounds`, from each member's nearest states."""
    width, (longest, columns) = sounds.shape[1], max(member.shape for member in members)
    table = np.zeros((longest, len(members), columns), np.float32)
    table[:, :, width] = -np.inf
    for number, member in enumerate(members):
        table[: len(member), number] = member
    theirs, log_frames, _ = np.split(table.reshape(-1, columns), [width, width + 1], axis=1)

    # The caller's own part of each squared distance is the same for all, and so is left out.
    precisions = 1 / (variances * width * REACH)
    nearness = theirs @ (2 * sounds * precisions).T
    nearness += log_frames - (theirs * theirs) @ precisions[:, None]
    nearness = nearness.reshape(longest, len(members), -1)
    shares = np.exp(nearness - nearness.max(axis=0))
    totals = shares.transpose(1, 2, 0) @ table[:, :, width + 1 :].transpose(1, 0, 2)
    said: Floats = totals / shares.sum(axis=0)[:, :, None]
    return said


@lru_cache(256)
def _slots(states: int) -> Floats:
    """(SLOTS, states): each slot's share of each state."""
    gaps = (np.arange(states) + 0.5) * SLOTS / states - (np.arange(SLOTS)[:, None] + 0.5)
    weights = np.exp(-((gaps / BLUR) ** 2) / 2)
    shares: Floats = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return shares
