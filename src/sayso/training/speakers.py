"""The speakers of some corpora, with what each said and when, ready to be made into calls."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sayso.audio import Utterance
from sayso.audio.spectrum import RATE
from sayso.corpus import Corpus, Segment, by_recording, read_segments
from sayso.lexicon import Lexicon, Phones
from sayso.parallel import Pool
from sayso.training.acoustic import corpus_lexicon, transcribe
from sayso.training.voices import labelled_segments, levelled
from sayso.units import Ints, Seconds

LONGEST_SAYING: Seconds = 5.0  # a longer utterance is cut into pieces, whose words are unknown
PIECE: Seconds = 2.5
LEAST_SPEECH: Seconds = 0.15
MOST_SEGMENTS = 200  # of one speaker


class Saying(NamedTuple):
    samples: Ints
    session: str


@dataclass(frozen=True)
class Speaker:
    name: str
    corpus: str
    gender: str  # only speakers of one corpus and gender are each other's impostors
    sayings: dict[str, list[Saying]]  # each text's recordings, in order; "" for unknown words
    phones: dict[str, Phones]  # of those texts that a lexicon has, if one is to be trusted

    @property
    def pieces(self) -> list[Saying]:
        return [piece for pieces in self.sayings.values() for piece in pieces]

    def count(self, words: Sequence[str]) -> int:
        """How often all of `words` can be said without using a recording twice."""
        return min(len(self.sayings.get(word, ())) for word in words)


def read_speakers(
    corpora: Sequence[Corpus], wanted: Callable[[str], bool], pool: Pool, pronounce: bool = False
) -> list[Speaker]:
    """The speakers whose names are `wanted`; with `pronounce`, the phones of what they said too."""
    kinds: dict[str, tuple[str, str]] = {}
    segments = defaultdict(list)
    for corpus in corpora:
        for segment in labelled_segments([corpus]):
            if wanted(segment.speaker):
                kinds[segment.speaker] = corpus.name, corpus.gender.get(segment.speaker, "")
                segments[segment.speaker].append(segment)
    chosen = [segment for own in segments.values() for segment in own[:MOST_SEGMENTS]]
    sayings: dict[str, dict[str, list[Saying]]] = {}
    for found in pool.map(_read_sayings, by_recording(chosen)):
        for name, text, saying in found:
            sayings.setdefault(name, {}).setdefault(text, []).append(saying)
    lexicons = {corpus.name: corpus_lexicon(corpus) for corpus in corpora if pronounce}
    return [
        Speaker(name, *kinds[name], said, _phones(said, lexicons.get(kinds[name][0])))
        for name, said in sorted(sayings.items())
    ]


def _phones(texts: Iterable[str], lexicon: Lexicon | None) -> dict[str, Phones]:
    return {text: sum(words, ()) for text in texts if (words := transcribe(lexicon, text))}


def _read_sayings(segments: Sequence[Segment]) -> list[tuple[str, str, Saying]]:
    found = []
    for segment, audio in zip(segments, read_segments(segments), strict=True):
        utterance = Utterance(audio)
        if utterance.speech_seconds < LEAST_SPEECH:
            continue
        samples = levelled(audio.samples[utterance.sample_span])
        if len(samples) <= LONGEST_SAYING * RATE:
            found.append(
                (segment.speaker, segment.text.casefold(), Saying(samples, segment.session))
            )
        else:
            pieces = np.array_split(samples, round(len(samples) / RATE / PIECE))
            found += [(segment.speaker, "", Saying(piece, segment.session)) for piece in pieces]
    return found
