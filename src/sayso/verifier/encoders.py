"""Putting a pretrained encoder in a store, with speakers to seed its cohort."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec

from sayso.archive import pack
from sayso.audio import Audio, Utterance
from sayso.audio.reading import restore
from sayso.backend.cohort import ENOUGH, SENIORS
from sayso.corpus import Segment, read_corpus, read_segments
from sayso.engine.encoder import check_takes_encoder
from sayso.engine.encoder_files import USUAL, read_encoder
from sayso.engine.model import Model
from sayso.errors import InvalidInput
from sayso.policy.enrolment import MIN_TAKES
from sayso.store import Store
from sayso.store.site import write_settings
from sayso.units import Seconds
from sayso.verifier import site
from sayso.verifier.answers import EncoderInfo, moment

SEED_TAKE: Seconds = 3.0  # about as long as a password
LEAST_SPEECH: Seconds = 0.3  # in one
SEGMENTS_TRIED = 12  # of each speaker


def add_encoder(
    store: Store, model: Model, source: str | Path | None, seed_folder: Path | None
) -> EncoderInfo:
    """The store changes only once everything has been read."""
    check_takes_encoder(model)
    seeds = read_seeds(seed_folder) if seed_folder else []
    source = source or USUAL
    encoder = read_encoder(source)
    info = EncoderInfo(
        source=Path(source).name if Path(source).is_file() else str(source),
        sha256=hashlib.sha256(encoder.graph.onnx.data).hexdigest(),
        bytes=len(encoder.graph.onnx),
        rate=encoder.front_end.rate if encoder.front_end else 0,
        seeds=len(seeds),
        added_at=moment(store.clock()),
    )
    values = {
        site.ENCODER: pack(encoder),
        site.ENCODER_INFO: msgspec.json.encode(info),
        site.SEEDS: pack(seeds) if seeds else None,
        site.SEED_VECTORS: None,
    }
    write_settings(store, values, log=("encoder", info.source))
    return info


def read_seeds(folder: Path) -> list[list[Audio]]:
    """A few short takes of each of some speakers, from all over the folder."""
    segments = defaultdict(list)
    for segment in read_corpus(folder).segments:
        segments[segment.speaker].append(segment)
    spread = sorted(segments, key=lambda name: hashlib.sha256(name.encode()).digest())
    takes = (list(islice(_takes(segments[name][:SEGMENTS_TRIED]), MIN_TAKES)) for name in spread)
    seeds = list(islice(filter(None, takes), SENIORS))
    if len(seeds) < ENOUGH:
        raise InvalidInput(
            f"{folder}: a cohort needs the speech of {ENOUGH} speakers or more, not {len(seeds)}"
        )
    return seeds


def _takes(segments: list[Segment]) -> Iterator[Audio]:
    for segment in segments:
        (whole,) = read_segments([segment], wide=True)
        size = round(SEED_TAKE * whole.rate)
        for start in range(0, len(whole.samples), size):
            piece: Utterance = restore(Audio(whole.samples[start : start + size], whole.rate))
            if piece.speech_seconds >= LEAST_SPEECH:
                yield piece.widest
