"""Free speech: from recordings of any talk to takes of one voice, or to a call to be judged."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil
from typing import TypeAlias

import numpy as np

from sayso.audio import Source, Utterance, check_quality
from sayso.audio.altered import was_heard
from sayso.audio.excerpt import LONGEST_PIECE, Excerpt, read_excerpt
from sayso.audio.filterbank import without_pauses
from sayso.audio.fingerprint import fingerprint
from sayso.audio.reading import naming
from sayso.audio.repair import repair
from sayso.audio.runs import runs
from sayso.audio.spectrum import FRAME_RATE
from sayso.engine.call import Call
from sayso.engine.encoder import ENCODER, NETWORK, check_takes_encoder
from sayso.engine.model import Model
from sayso.errors import SaysoError, UnusableAudio
from sayso.policy.conversation import JUDGED_SPEECH, KEPT_SPEECH, LEAST_SPEECH, TAKE_SPEECH
from sayso.policy.enrolment import RefusedEnrolment
from sayso.scorers.embedding import EmbeddingScorer
from sayso.units import Bools, Floats, Seconds

# The mean distance between two groups of pieces, over that within them: a ratio that needs no
# scale, and so suits any encoder. One voice gives about 1.2, and two of one gender about 1.9.
TWO_VOICES = 1.6  # in one recording
OTHER_VOICE = 1.65  # between recordings, whose lines differ too
SUSPECT = 1.25  # under this by the built-in network, the encoder is not asked
TURN: Seconds = 0.22  # a pause at which another may start; an excerpt keeps 0.3 s of any
LEAST_PIECE: Seconds = 1.3
ONSET: Seconds = 0.05

REPLAYED_PART: Seconds = 3.0

Speech: TypeAlias = Source | Utterance | Excerpt


class NoEncoder(SaysoError):
    """Free speech or the watchlist, in a store that has no encoder."""

    reason = "no_encoder"


def free_model(model: Model, need: str = "free speech") -> Model:
    """With only the scorers that hear any words."""
    check_takes_encoder(model)
    if ENCODER not in model.scorers:
        raise NoEncoder(f"{need} needs a pretrained encoder; add one with: sayso encoder add")
    return model.for_task("free")


def read_speech(
    source: Speech,
    most: Seconds = KEPT_SPEECH,
    channel: str | None = None,
    encoding: str | None = None,
) -> Excerpt:
    """Up to about `most` seconds of the caller's speech, from all over a recording."""
    source = source.widest if isinstance(source, Utterance) else source
    if isinstance(source, Excerpt):
        excerpt, source = source.thinned(most), ""
    else:
        excerpt = read_excerpt(source, most, channel=channel, encoding=encoding)
    with naming(source):
        if excerpt.seconds < LEAST_SPEECH:
            raise UnusableAudio("too little speech was heard; please say more", "too_short")
        check_quality(excerpt.joined())
    return excerpt


def read_free_call(
    model: Model, source: Speech, channel: str | None = None, encoding: str | None = None
) -> Call:
    """`model` is that of free speech."""
    excerpt = read_speech(source, JUDGED_SPEECH, channel, encoding)
    path = source if isinstance(source, str) else ""
    return Call(model, repair(excerpt.joined()), source=path, passed=True)


def speech_in(utterance: Utterance) -> Seconds:
    """As much as the embeddings hear."""
    return int(without_pauses(utterance.speech).sum()) / FRAME_RATE


def as_takes(excerpts: Sequence[Excerpt]) -> list[list[Utterance]]:
    """Each recording's takes. Together they hold no more speech than an enrolment keeps."""
    share = KEPT_SPEECH / sum(each.seconds for each in excerpts)
    kept = (each.thinned(share * each.seconds) for each in excerpts)
    return [[repair(part.joined()) for part in each.split(TAKE_SPEECH)] for each in kept]


def repeats(speech: Utterance, earlier: Sequence[bytes]) -> bool:
    """Whether any part of it has one of these fingerprints.

    Part by part, since on another line its pauses are cut out a little differently.
    """
    seconds = speech.audio.seconds
    edges = np.linspace(0, seconds, max(round(seconds / REPLAYED_PART), 1) + 1)
    parts = (speech.between(start, end) for start, end in pairwise(edges))
    return bool(earlier) and any(was_heard(part, fingerprint(part), earlier) for part in parts)


def check_recordings(
    model: Model, recordings: Sequence[Sequence[Utterance]], names: Sequence[str], checked: int = 0
) -> None:
    """Refuse recordings, each given by its takes, that are copies or plainly not one voice.

    The first `checked` of them have passed this before.
    """
    earlier: list[bytes] = []
    for takes, name in zip(recordings, names, strict=True):
        if any(repeats(take, earlier) for take in takes):
            raise RefusedEnrolment(f"{name}: a copy of speech given already", "copied_take")
        earlier += map(fingerprint, takes)
    _check_one_voice(model, recordings, names, checked)


def _check_one_voice(
    model: Model, recordings: Sequence[Sequence[Utterance]], names: Sequence[str], checked: int
) -> None:
    pieces = [list(_pieces(takes)) for takes in recordings]
    owners = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
    distances, asked = np.zeros((len(owners),) * 2), 0
    for name in NETWORK, ENCODER:
        scorer = model.scorers[name]
        if not isinstance(scorer, EmbeddingScorer) or len(owners) < 4:
            continue
        vectors = np.array([scorer.extract(each).narrow for some in pieces for each in some])
        distances, asked = distances + 1 - vectors @ vectors.T, asked + 1
        own = [owners == number for number in range(len(pieces))]
        inside = [_best_parting(distances[np.ix_(each, each)]) for each in own[checked:]]
        between = [_parting(distances, each) for each in own]
        if max(inside + between) < SUSPECT:
            return
    if asked and max(inside, default=0) > TWO_VOICES:
        name = names[checked + int(np.argmax(inside))]
        message = f"{name}: this holds two voices; give a recording or channel of the caller alone"
        raise RefusedEnrolment(message, "two_voices")
    if asked and max(between) > OTHER_VOICE:
        odd = 1 if len(names) == 2 else int(np.argmax(between))
        others = names[0] if len(names) == 2 else "the other recordings"
        raise RefusedEnrolment(f"{names[odd]}: not the same voice as {others}", "takes_disagree")


def _pieces(takes: Sequence[Utterance]) -> Iterator[Utterance]:
    """Unbroken speech, which is seldom shared by two people, in the telephone band."""
    for take in takes:
        for start, end in runs(take.speech, round(TURN * FRAME_RATE)) / FRAME_RATE:
            if end - start >= LEAST_PIECE:
                edges = np.linspace(start, end, ceil((end - start) / LONGEST_PIECE) + 1)
                for first, last in pairwise(edges):
                    yield Utterance(take.between(max(first - ONSET, 0), last + ONSET).audio)


def _best_parting(distances: Floats) -> float:
    """Of the cuts along the direction in which the pieces differ most."""
    count = len(distances)
    if count < 4:
        return 0.0
    centred = distances - distances.mean(axis=0) - distances.mean(axis=1, keepdims=True)
    direction = np.linalg.eigh(centred + distances.mean())[1][:, 0]
    ranks, least = direction.argsort().argsort(), max(2, count // 6)
    return max(_parting(distances, ranks < size) for size in range(least, count - least + 1))


def _parting(distances: Floats, group: Bools) -> float:
    """0 unless there are two pieces on each side."""
    if min(group.sum(), (~group).sum()) < 2:
        return 0.0
    same = group[:, None] == group
    within = distances[same & ~np.eye(len(group), dtype=bool)].mean()
    return float(distances[~same].mean() / max(within, 1e-6))
