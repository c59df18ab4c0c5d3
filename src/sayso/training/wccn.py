"""Fitting WCCN: the spread of one speaker's embeddings over sessions, lines and words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sayso.audio import Utterance
from sayso.audio.spectrum import RATE
from sayso.parallel import Pool
from sayso.progress import track
from sayso.scorers.embedding import EmbeddingScorer, Wccn
from sayso.training.lines import clean_line, faded, random_line
from sayso.training.speakers import Speaker
from sayso.units import Floats

CALLS = 2400  # in all, and no more than MOST_CALLS of one speaker
LEAST_CALLS, MOST_CALLS = 4, 40
CALL_LENGTHS = (1.0, 2.5)  # seconds
CLEAN_SHARE = 0.2
REGULARISATION = 2.0  # of the mean variance, added in every direction
PRIOR_SPEAKERS = 30  # the weight of an earlier fit against the speakers seen now


def fit_wccns(
    embedders: dict[str, EmbeddingScorer],
    speakers: Sequence[Speaker],
    noises: Sequence[Floats],
    pool: Pool,
) -> dict[str, EmbeddingScorer]:
    speakers = [speaker for speaker in speakers if len(speaker.pieces) > 1]
    speakers = speakers[:: max(1, len(speakers) * LEAST_CALLS // CALLS)]
    if not speakers:
        return embedders
    calls = int(np.clip(CALLS // len(speakers), LEAST_CALLS, MOST_CALLS))
    found = pool.map(_embed, enumerate(speakers), shared=(embedders, noises, calls))
    each = list(track(found, len(speakers), "Fitting WCCN"))
    return {
        name: replace(old, wccn=wccn(np.stack([e[name] for e in each]), old.wccn))
        for name, old in embedders.items()
    }


def wccn(embeddings: Floats, earlier: Wccn | None = None) -> Wccn:
    """From (speakers, calls, size) embeddings."""
    speakers, _, size = embeddings.shape
    deviations = (embeddings - embeddings.mean(axis=1, keepdims=True)).reshape(-1, size)
    within = deviations.T.astype(float) @ deviations
    within = within * size / np.trace(within) + REGULARISATION * np.eye(size)
    centre = embeddings.mean(axis=(0, 1))
    if earlier:
        share = PRIOR_SPEAKERS / (PRIOR_SPEAKERS + speakers)
        within += share * (np.linalg.inv(earlier.matrix @ earlier.matrix) - within)
        centre += share * (earlier.centre - centre)
    variances, axes = np.linalg.eigh(within)
    return Wccn(centre, (axes / np.sqrt(variances) @ axes.T).astype(np.float32))


def _embed(
    shared: tuple[dict[str, EmbeddingScorer], Sequence[Floats], int], numbered: tuple[int, Speaker]
) -> dict[str, Floats]:
    (embedders, noises, count), (seed, speaker) = shared, numbered
    rng, pieces, calls = np.random.default_rng(seed), speaker.pieces, []
    for _ in range(count):
        drawn = [pieces[at] for at in rng.permutation(len(pieces))]
        sitting = [piece.samples for piece in drawn if piece.session == drawn[0].session]
        speech = np.concatenate(list(map(faded, sitting[:4])))
        speech = np.pad(speech[: int(rng.uniform(*CALL_LENGTHS) * RATE)], RATE // 4)
        line = clean_line(rng) if rng.random() < CLEAN_SHARE else random_line(rng, noises)
        calls.append(Utterance(line.carry(speech, rng)))
    return {name: np.stack(list(map(e.extract_embedding, calls))) for name, e in embedders.items()}
