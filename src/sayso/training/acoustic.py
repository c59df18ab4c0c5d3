"""The papers' systems, `classic` and `picasso`, from Kaldi data folders."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from sayso import progress
from sayso.audio import Utterance
from sayso.audio.spectrum import RATE
from sayso.corpus import Corpus, Segment, by_recording, read_segments
from sayso.errors import InvalidInput
from sayso.hmm.adaptation import ClientPosterior
from sayso.hmm.mixtures import Mixtures
from sayso.lexicon import Lexicon, Phones, UnknownWord, lexicon_for, read_lexicon
from sayso.parallel import Pool
from sayso.scorers.cepstral import CepstralScorer, MapAdaptation
from sayso.scorers.world import FrontEnd, WorldModel, cepstral_track, remove_bias
from sayso.training.lines import clean_line, random_line
from sayso.training.phone_training import Example, batches, train_phones, train_ubm
from sayso.training.variability import Variability
from sayso.training.voices import is_held_out
from sayso.units import Seconds
from sayso.words.alignment import Track
from sayso.words.password import Password, Take
from sayso.words.phone_models import Topology

Kind = Literal["classic", "picasso"]

FRONT_ENDS: dict[Kind, FrontEnd] = {"classic": "mel", "picasso": "lpc"}
TOPOLOGIES = {"classic": Topology("triphone", 3, 8), "picasso": Topology("word", 2, 1)}
UBM_GAUSSIANS = 128
CORPUS_SECONDS: Seconds = 3600.0  # the most taken from a folder: models this small need no more
TYPICAL_SECONDS: Seconds = 5.0  # stands in for the length of an utterance that is a whole file
MARGIN = RATE // 5  # samples of silence on each side, since corpora are cut close to their speech
OTHER_LINES = 0.3  # the share of utterances that cross a noisy line; the rest cross a clean one

# The share of enrolment frames within R; the weight and window of equation 15. See docs/papers.md.
RADIUS_SHARE, TAU, WINDOW = 0.5, 0.1, 4
TAKES, ENROLMENTS = 3, 300  # that ISVC and the client posterior are fitted on


class _Extracted(NamedTuple):
    segment: Segment
    track: Track


def corpus_lexicon(corpus: Corpus) -> Lexicon | None:
    """The folder's own lexicon, before Spanish if its name ends in "-es", and else English."""
    built_in = lexicon_for("es" if corpus.name.endswith("-es") else "en")
    return read_lexicon(corpus.lexicon, base=built_in) if corpus.lexicon else built_in


def transcribe(lexicon: Lexicon | None, text: str) -> tuple[Phones, ...]:
    """The phones of each word; none at all if any word is unknown."""
    try:
        return tuple(map(lexicon.pronounce, text.split())) if lexicon else ()
    except UnknownWord:
        return ()


def train_cepstral_scorer(corpora: Sequence[Corpus], kind: Kind, pool: Pool) -> CepstralScorer:
    words: dict[Segment, tuple[Phones, ...]] = {}
    for corpus in corpora:
        lexicon = corpus_lexicon(corpus)
        words |= {segment: transcribe(lexicon, segment.text) for segment in _chosen(corpus)}
    if not any(words.values()):
        names = ", ".join(corpus.name for corpus in corpora)
        raise InvalidInput(f"{names}: training needs a `text` file, with words that a lexicon has")

    recordings = by_recording(words)
    found = pool.map(_extract, recordings, shared=FRONT_ENDS[kind])
    extracted = list(chain(*progress.track(found, len(recordings), "Extracting cepstra")))
    tracks = [item.track for item in extracted]
    if not any(each.speech.any() for each in tracks):
        raise InvalidInput(f"{corpora[0].name}: its recordings hold no speech")
    ubm = train_ubm(tracks, UBM_GAUSSIANS)
    if kind == "classic":
        tracks = list(chain(*pool.map(_remove_biases, batches(tracks), shared=ubm)))
        ubm = train_ubm(tracks, UBM_GAUSSIANS)

    said = (words[item.segment] for item in extracted)
    examples = [Example(track, own) for track, own in zip(tracks, said, strict=True) if own]
    phones = train_phones(examples, TOPOLOGIES[kind], pool)
    scorer = CepstralScorer(WorldModel(FRONT_ENDS[kind], phones, ubm, kind == "classic"))
    return _with_yomas_methods(scorer, extracted) if kind == "classic" else scorer


def _chosen(corpus: Corpus) -> list[Segment]:
    """Up to about CORPUS_SECONDS of the training speakers, in evenly spaced recordings."""
    segments = [segment for segment in corpus.segments if not is_held_out(segment.speaker)]
    segments = segments or list(corpus.segments)  # a folder of one or two speakers can spare none
    seconds = sum(TYPICAL_SECONDS if s.end is None else s.end - s.start for s in segments)
    return list(chain(*by_recording(segments)[:: ceil(seconds / CORPUS_SECONDS)]))


def _extract(front_end: FrontEnd, segments: Sequence[Segment]) -> list[_Extracted]:
    """One recording's utterances, as they would arrive by telephone."""
    rng = np.random.default_rng(zlib.crc32(segments[0].id.encode()))
    line = random_line(rng, snr=(20, 40)) if rng.random() < OTHER_LINES else clean_line(rng)
    calls = (line.carry(np.pad(audio.samples, MARGIN), rng) for audio in read_segments(segments))
    tracks = (cepstral_track(Utterance(call), front_end) for call in calls)
    return [_Extracted(*pair) for pair in zip(segments, tracks, strict=True)]


def _remove_biases(codebook: Mixtures, tracks: Sequence[Track]) -> list[Track]:
    return [remove_bias(track, codebook) for track in tracks]


def _with_yomas_methods(scorer: CepstralScorer, extracted: Sequence[_Extracted]) -> CepstralScorer:
    """Fit ISVC and the client posterior on the words that speakers repeated most."""
    repeats = defaultdict(list)
    for segment, track in extracted:
        if track.speech.sum() >= track.rate / 10:
            repeats[segment.text or segment.id, segment.speaker].append(track)
    most = sorted(repeats, key=lambda key: -min(len(repeats[key]), TAKES + 1))[:ENROLMENTS]
    groups = [
        [scorer.world.frames(track) for track in repeats[key][: TAKES + 1]] for key in sorted(most)
    ]
    takes = [[Take(frames) for frames in g[:TAKES]] for g in groups]
    models = [scorer.enroll(Password(), own) for own in takes]
    scorer = replace(
        scorer, isvc=Variability.of(zip(models, takes, strict=True)).isvc(RADIUS_SHARE)
    )

    # In this order a model's neighbour is most often another speaker of the same words.
    tests = [(model, g[TAKES]) for model, g in zip(models, groups, strict=True) if len(g) > TAKES]
    clients = [scorer.compare(model, call)["llr"] for model, call in tests]
    impostors = [scorer.compare(model, call)["llr"] for (model, _), (_, call) in pairwise(tests)]
    posterior = ClientPosterior(0.0, 0.0)  # even odds, if nobody repeated anything
    if len(impostors) > 1:
        posterior = ClientPosterior.fit(np.array(clients), np.array(impostors))
    return replace(scorer, adaptation=MapAdaptation(TAU, WINDOW, posterior))
