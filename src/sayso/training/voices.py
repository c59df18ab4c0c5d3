"""Which speakers a network may hear, and their speech."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sayso.audio import Utterance, read_recording
from sayso.audio.filterbank import without_pauses
from sayso.audio.sound import FULL_SCALE
from sayso.audio.spectrum import HOP, RATE, WINDOW
from sayso.corpus import AUDIO_SUFFIXES, Corpus, Segment, by_recording, read_segments
from sayso.errors import InvalidInput
from sayso.parallel import Pool
from sayso.training.lines import SPEECH_LEVEL, unit_power
from sayso.units import Floats, Ints

HELD_OUT_SHARE = 0.15
LEAST_SPEECH = RATE  # samples: a speaker with less teaches nothing
SESSIONS_WEIGHT = 2.5


@dataclass(frozen=True)
class Voice:
    """One speaker's speech, end to end, at one level and without long pauses."""

    samples: Ints
    sessions: int  # the recordings that it came from

    @property
    def weight(self) -> float:
        """How often to draw it. Only several sessions can teach what lasts of a voice."""
        return float(len(self.samples) ** 0.6 * (SESSIONS_WEIGHT if self.sessions > 1 else 1))


def is_held_out(speaker: str) -> bool:
    """Whether a speaker is kept from the networks. It depends on the name alone."""
    return zlib.crc32(speaker.encode()) < HELD_OUT_SHARE * 2**32


def labelled_segments(corpora: Iterable[Corpus]) -> list[Segment]:
    """Segments whose speaker is known. A folder with one label for everything has none."""
    return [each for corpus in corpora if len(corpus.speakers) > 1 for each in corpus.segments]


def gather_voices(segments: Iterable[Segment], pool: Pool) -> list[Voice]:
    """The voices that have enough speech, in order of name."""
    pieces, sessions = defaultdict(list), Counter[str]()
    for spoken in pool.map(_read_speech, by_recording(segments)):
        sessions.update({speaker for speaker, _ in spoken})
        for speaker, samples in spoken:
            pieces[speaker].append(samples)
    voices = (Voice(np.concatenate(pieces[name]), sessions[name]) for name in sorted(pieces))
    return [voice for voice in voices if len(voice.samples) >= LEAST_SPEECH]


def read_noises(folder: Path | None) -> list[Floats]:
    """The clips in a folder of noise recordings."""
    if folder is None:
        return []
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() in AUDIO_SUFFIXES)
    if not files:
        raise InvalidInput(f"{folder}: it holds no noise recordings")
    return [read_recording(file).samples.astype(np.float32) for file in files]


def levelled(samples: Floats | Ints) -> Ints:
    """16-bit samples at the usual level of speech."""
    scaled = np.clip(SPEECH_LEVEL * unit_power(samples.astype(np.float32)), -1, 1)
    return np.asarray(scaled * (FULL_SCALE - 1), np.int16)


def _read_speech(segments: Sequence[Segment]) -> list[tuple[str, Ints]]:
    spoken = []
    for segment, audio in zip(segments, read_segments(segments), strict=True):
        utterance = Utterance(audio)
        kept = np.repeat(without_pauses(utterance.speech), HOP)
        samples = utterance.samples[(WINDOW - HOP) // 2 :][: len(kept)][kept]
        spoken.append((segment.speaker, levelled(samples)))
    return spoken
