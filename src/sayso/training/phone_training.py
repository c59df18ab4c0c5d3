"""Viterbi training of the speaker-independent model, from a flat start."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np

from sayso.hmm.mixtures import Mixtures, fit_mixture
from sayso.hmm.viterbi import even_states, viterbi_training
from sayso.lexicon import Phones
from sayso.parallel import Pool
from sayso.units import Floats, Ints
from sayso.words.alignment import SILENCE, Track
from sayso.words.phone_models import PhoneModels, Topology, word_states

PLAIN_ROUNDS = 5  # with monophones of one Gaussian a state, before contexts and mixtures come in
ROUNDS = PLAIN_ROUNDS + 2
MAX_CONTEXTS = 260  # the commonest get models, which keeps a model file under 3 MB
FRAMES_A_GAUSSIAN = 25  # the fewest that a context needs, and a tenth of the most that are used
VARIANCE_FLOOR = 0.01  # of each feature's whole variance
BATCH = 200  # utterances or states in one item of work


@dataclass(frozen=True)
class Example:
    """A transcribed utterance."""

    track: Track
    words: tuple[Phones, ...]


def align_example(models: PhoneModels, example: Example) -> Ints:
    """(frames,): each frame's place among all the states of the example's words, or SILENCE.

    Its phone is the one at `place // models.topology.states`.
    """
    alignment, _ = models.align(example.track, [models.states(word) for word in example.words])
    return alignment.states if alignment else np.full(len(example.track.speech), SILENCE)


def train_phones(
    examples: Sequence[Example],
    topology: Topology,
    pool: Pool,
) -> PhoneModels:
    features = np.concatenate([example.track.features for example in examples])
    phones = sorted({phone for example in examples for word in example.words for phone in word})

    def estimate(places: Ints, in_context: bool) -> PhoneModels:
        names = phones + (_common_contexts(examples, places, topology) if in_context else [])
        units = {name: number for number, name in enumerate(names)}
        alone = _states(examples, places, topology, {phone: units[phone] for phone in phones})
        frames = _frames_of_states(alone, range(len(phones) * topology.states))
        if in_context:
            numbers = range(len(frames), len(names) * topology.states)
            frames += _frames_of_states(_states(examples, places, topology, units), numbers)
        mixtures = _fit_states(features, frames, topology.components if in_context else 1, pool)
        return PhoneModels(topology, units, mixtures)

    def realign(models: PhoneModels) -> Ints:
        return np.concatenate(list(pool.map(_align_batch, batches(examples), shared=models)))

    start = np.concatenate([_flat_start(example, topology) for example in examples])
    rounds = [partial(estimate, in_context=number >= PLAIN_ROUNDS) for number in range(ROUNDS)]
    return viterbi_training(start, rounds, realign)[0]


def train_ubm(tracks: Sequence[Track], components: int) -> Mixtures:
    """The universal background model: one mixture for all speech, whatever its words."""
    speech = np.concatenate([track.features[track.speech] for track in tracks])
    sample = _spread_over(speech, 20 * FRAMES_A_GAUSSIAN * components)
    return fit_mixture(sample, components, VARIANCE_FLOOR * sample.var(axis=0))


def batches(items: Sequence[object]) -> list[Sequence[object]]:
    return [items[start : start + BATCH] for start in range(0, len(items), BATCH)]


def _flat_start(example: Example, topology: Topology) -> Ints:
    speech, places = example.track.speech, np.full(len(example.track.speech), SILENCE)
    places[speech] = even_states(int(speech.sum()), sum(map(len, example.words)) * topology.states)
    return places


def _align_batch(models: PhoneModels, examples: Sequence[Example]) -> Ints:
    return np.concatenate([align_example(models, example) for example in examples])


def _states(
    examples: Sequence[Example], places: Ints, topology: Topology, units: dict[str, int]
) -> Ints:
    """The state, among those of `units`, of every frame of all the examples."""
    words = {word for example in examples for word in example.words}
    states = {word: word_states(topology, units, word) for word in words}
    chains = [np.concatenate([states[word] for word in example.words]) for example in examples]
    firsts = np.cumsum([0, *map(len, chains[:-1])])
    offsets = firsts.repeat([len(example.track.speech) for example in examples])
    return np.where(places == SILENCE, SILENCE, np.concatenate(chains)[places + offsets])


def _common_contexts(examples: Sequence[Example], places: Ints, topology: Topology) -> list[str]:
    """The contexts with enough frames in every state, commonest first."""
    words = chain.from_iterable(example.words for example in examples)
    seen = Counter(unit for word in words for unit in topology.units(word))
    units = {name: number for number, (name, _) in enumerate(seen.most_common())}
    states = _states(examples, places, topology, units)
    counts = np.bincount(states[states != SILENCE], minlength=len(units) * topology.states)
    enough = counts.reshape(len(units), -1).min(axis=1) >= FRAMES_A_GAUSSIAN
    return [name for name, number in units.items() if enough[number]][:MAX_CONTEXTS]


def _frames_of_states(states: Ints, numbers: range) -> list[Ints]:
    order = np.argsort(states.astype(np.int16), kind="stable")
    edges = np.searchsorted(states[order], np.arange(numbers.start, numbers.stop + 1))
    return [order[start:end] for start, end in pairwise(edges)]


def _fit_states(features: Floats, frames: list[Ints], components: int, pool: Pool) -> Mixtures:
    """A state with too few frames for its Gaussians borrows a sample of all frames."""
    anything = _spread_over(features, FRAMES_A_GAUSSIAN * components)
    most = 10 * FRAMES_A_GAUSSIAN * max(components, 8)
    samples = [
        features[_spread_over(own, most)] if len(own) > 2 * components else anything
        for own in frames
    ]
    settings = components, VARIANCE_FLOOR * _spread_over(features, 10_000).var(axis=0)
    return Mixtures.join(list(pool.map(_fit_batch, batches(samples), shared=settings)))


def _fit_batch(settings: tuple[int, Floats], samples: Sequence[Floats]) -> Mixtures:
    return Mixtures.join([fit_mixture(sample, *settings) for sample in samples])


def _spread_over(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[even_states(most, len(rows))] if len(rows) > most else rows
