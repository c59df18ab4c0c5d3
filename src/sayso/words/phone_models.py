"""The speaker-independent HMMs of phones in their contexts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sayso.hmm.mixtures import Mixtures
from sayso.units import Floats, Ints
from sayso.words.alignment import Alignment, Track, force
from sayso.words.hmms import number_states

UNKNOWN = -1  # in place of a state, for a phone that training never met


@dataclass(frozen=True)
class Topology:
    """Yoma's is 3 states a triphone, of 8 Gaussians; Fredouille's 2 of 1, never shared by words."""

    context: Literal["triphone", "word"]
    states: int  # of each phone
    components: int  # of each state

    def units(self, word: Sequence[str]) -> list[str]:
        """The name of each phone of `word` in its context. No phone has a space in it."""
        if self.context == "word":
            return [f"{place} {' '.join(word)}" for place in range(len(word))]
        padded = ["#", *word, "#"]
        return [" ".join(padded[place : place + 3]) for place in range(len(word))]


@dataclass(frozen=True)
class PhoneModels:
    topology: Topology
    units: dict[str, int]  # monophones and phones in context, numbered in the order of the states
    mixtures: Mixtures

    def states(self, word: Sequence[str]) -> Ints:
        """The states of a word: of its phones in context, or else alone, or else UNKNOWN."""
        return word_states(self.topology, self.units, word)

    def align(
        self, track: Track, words: Sequence[Ints], unknown: Floats | None = None
    ) -> tuple[Alignment | None, Floats]:
        """Force words, each given by its `states`, on a track.

        The alignment numbers the states as they come, word after word, and so do the rows of the
        (states, frames) emissions returned with it. `unknown` is the row for UNKNOWN states.
        """
        states = np.concatenate(words)
        emissions = self.mixtures.emissions(track.features, states)
        if unknown is not None:
            emissions[states == UNKNOWN] = unknown
        return force(emissions, number_states([len(word) for word in words]), track), emissions


def word_states(topology: Topology, units: dict[str, int], word: Sequence[str]) -> Ints:
    named = zip(topology.units(word), word, strict=True)
    found = np.array([units.get(unit, units.get(phone, UNKNOWN)) for unit, phone in named])[:, None]
    states = found * topology.states + np.arange(topology.states)
    return np.where(found == UNKNOWN, UNKNOWN, states).ravel()
