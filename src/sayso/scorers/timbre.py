"""Timbre: how one voice's spectrum departs from everybody's, state by state."""

from dataclasses import dataclass

import numpy as np

from sayso.units import Floats

STATE_VARIANCE = 0.5  # of a state's mean from one saying to the next, against that of one frame


@dataclass(frozen=True)
class TimbreSpace:
    metric: Floats  # (spectrum, spectrum): stretches the directions in which voices differ most
    world: Floats  # (content, spectrum): what anybody's spectrum is, given what is said

    def likeness(self, own: Floats, call: Floats, content: Floats, weights: Floats) -> float:
        """The cosine between two sayings' departures from the world's spectra, over all states.

        `own` and `call` are (states, spectrum), already in the metric; `content` is (states,
        content), and `weights` (states,). A line adds the same to every state, so centring each
        saying removes it.
        """
        expected = content @ self.world
        own, call = (centred(saying - expected, weights) for saying in (own, call))
        both, first, second = (
            weights @ np.einsum("sn,sn->s", a, b)
            for a, b in ((own, call), (own, own), (call, call))
        )
        return float(both / np.sqrt(first * second + 1e-9))


def with_slopes(bands: Floats) -> Floats:
    """(frames, bands) -> (frames, spectrum): the bands, and how fast each is changing."""
    padded = np.concatenate([bands[:1], bands, bands[-1:]])
    return np.concatenate([bands, (padded[2:] - padded[:-2]) / 2], axis=1)


def state_weights(own_frames: Floats, call_frames: Floats) -> Floats:
    """(states,): the precision of the difference between two means of so many frames."""
    weights: Floats = 1 / (1 / own_frames + 1 / call_frames + STATE_VARIANCE)
    return weights


def centred(states: Floats, weights: Floats) -> Floats:
    departures: Floats = states - weights @ states / weights.sum()
    return departures
