"""Training speech with the phone state of every frame, as the phone models align it."""

from collections.abc import Sequence

import numpy as np

from sayso.audio import Utterance
from sayso.audio.spectrum import HOP, WINDOW
from sayso.corpus import Corpus, Segment, by_recording, read_segments
from sayso.lexicon import PHONES, Phones
from sayso.parallel import Pool
from sayso.scorers.world import WorldModel
from sayso.training.acoustic import MARGIN, corpus_lexicon, transcribe
from sayso.training.lines import clean_line
from sayso.training.phone_training import Example, align_example
from sayso.training.voices import is_held_out, levelled
from sayso.units import Ints
from sayso.words.alignment import SILENCE

STATES = 3  # of a phone
PAUSE = STATES * len(PHONES)
CLASSES = PAUSE + 1

Transcribed = list[tuple[Segment, tuple[Phones, ...]]]


def label_speech(corpora: Sequence[Corpus], world: WorldModel, pool: Pool) -> tuple[Ints, Ints]:
    """All transcribed speech that a network may hear, end to end, and a class every HOP samples."""
    recordings: list[Transcribed] = []
    for corpus in corpora:
        lexicon = corpus_lexicon(corpus)
        for group in by_recording(s for s in corpus.segments if not is_held_out(s.speaker)):
            said = [(segment, transcribe(lexicon, segment.text)) for segment in group]
            recordings.append([(s, words) for s, words in said if words and _known(words)])
    parts = [part for found in pool.map(_label, recordings, shared=world) for part in found]
    samples, labels = zip(*parts, strict=True)
    return np.concatenate(samples), np.concatenate(labels)


def _known(words: Sequence[Phones]) -> bool:
    return all(phone in PHONES for word in words for phone in word)


def _label(world: WorldModel, said: Transcribed) -> list[tuple[Ints, Ints]]:
    rng = np.random.default_rng(0)
    line = clean_line(rng)
    labelled: list[tuple[Ints, Ints]] = []
    for (_, words), audio in zip(said, read_segments([s for s, _ in said]), strict=True):
        padded = np.pad(audio.samples, MARGIN)
        track = world.extract(Utterance(line.carry(padded, rng))).track
        places = align_example(world.phones, Example(track, words))
        phones = np.array([PHONES.index(phone) for word in words for phone in word])
        labels = STATES * phones[places // STATES] + places % STATES
        start = round(track.start * track.rate) * HOP + (WINDOW - HOP) // 2
        if (places != SILENCE).any():
            samples = levelled(padded[start:][: len(places) * HOP])
            labelled.append((samples, np.where(places == SILENCE, PAUSE, labels).astype(np.uint8)))
    return labelled
