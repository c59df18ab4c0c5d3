"""Timbre: how one voice's spectrum departs from everybody's, state by state."""

from dataclasses import dataclass

import numpy as np

from sayso.backend.whitening import Whitener
from sayso.scorers.base import Measures
from sayso.scorers.embedding import unit
from sayso.units import Floats

STATE_VARIANCE = 0.5  # of a state's mean from one saying to the next, against that of one frame
RIDGE = 0.1  # under that of embeddings, since a member's states are each the mean of several
# A cohort knows a password when it has this many members, and they remove this share of the
# voiceprint, which further accounts of one voice hardly raise.
AMPLE_MEMBERS, AMPLE_SHARE = 16, 0.12
NARROWING = 2.0  # by about this much such a cohort lowers the highest cosines of strangers


@dataclass(frozen=True)
class TimbreSpace:
    metric: Floats  # (spectrum, size): stretches the directions in which voices differ most
    world: Floats  # (content, size): what anybody's spectrum is, given what is said

    def departures(self, spectra: Floats, content: Floats) -> Floats:
        """(..., states, size) spectra in the metric, less the world's for their `content`."""
        departures: Floats = spectra - content @ self.world
        return departures


def compare_timbre(sayings: Floats, weights: Floats) -> Measures:
    """The cosine of the first two sayings over all states, plain and whitened by the rest.

    `sayings` is (2 + members, states, size) departures, and `weights` (states,). A line adds the
    same to every state, so centring each saying removes it.
    """
    vectors = unit(weighted(sayings, weights).reshape(len(sayings), -1))
    own, call, members = *vectors[:2], vectors[2:]
    whitened, removed = Whitener.of(members, RIDGE).compare(own, call)
    known = min(len(members) / AMPLE_MEMBERS, removed / AMPLE_SHARE, 1.0)
    whitened *= 1 + (NARROWING - 1) * known  # so that one threshold serves with any cohort
    return {"timbre": float(own @ call), "whitened": whitened, "doubt": 1 - known}


def with_slopes(bands: Floats) -> Floats:
    """(frames, bands) -> (frames, spectrum): the bands, and how fast each is changing."""
    padded = np.concatenate([bands[:1], bands, bands[-1:]])
    return np.concatenate([bands, (padded[2:] - padded[:-2]) / 2], axis=1)


def state_weights(own_frames: Floats, call_frames: Floats | float = np.inf) -> Floats:
    """(states,): the precision of the difference between two means of so many frames."""
    weights: Floats = 1 / (1 / own_frames + 1 / call_frames + STATE_VARIANCE)
    return weights


def centred(states: Floats, weights: Floats) -> Floats:
    """(..., states, size), less the weighted mean of the states."""
    departures: Floats = states - (weights / weights.sum() @ states)[..., None, :]
    return departures


def weighted(states: Floats, weights: Floats) -> Floats:
    """Centred, and scaled so that plain products of them are weighted ones."""
    rows: Floats = centred(states, weights) * np.sqrt(weights)[:, None]
    return rows
