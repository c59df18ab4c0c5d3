"""What a process knows of its whole store: the encoder and the cohort, refreshed now and then."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from threading import Lock

from sayso.archive import pack, unpack
from sayso.audio import Audio, Utterance
from sayso.audio.reading import restore
from sayso.backend import cohort
from sayso.backend.backend import SPEAKER
from sayso.backend.cohort import Cohort, Vectors
from sayso.backend.thresholds import Security
from sayso.engine.encoder import takes_encoder, with_encoder
from sayso.engine.judging import Task, judge
from sayso.engine.model import Model, Observation, Voiceprint
from sayso.errors import UnusableAudio
from sayso.scorers.embedding import EmbeddingScorer
from sayso.store import Kind, ProfileTransaction, Store, UnknownProfile, site
from sayso.store.errors import DamagedProfile
from sayso.units import Floats, Seconds
from sayso.verifier.caller import Caller, cached_templates, renew_voiceprint
from sayso.verifier.errors import NotEnrolled
from sayso.words.password import Password, Take

REFRESH: Seconds = 60  # within which every process on a store sees the same encoder and cohort
MOST_CROSSED = 40  # members that the impostor rate is measured on: 1,560 trials
UNUSABLE = (UnknownProfile, DamagedProfile, NotEnrolled, UnusableAudio)  # leave a member out

# The names of the store's settings.
ENCODER, ENCODER_INFO = "encoder", "encoder info"
SEEDS, SEED_VECTORS = "seeds", "seed vectors"  # audio, and a cache of what a model makes of it


@dataclass(frozen=True)
class SeedVectors:
    made_from: tuple[str, ...]  # the version of the seeds, and the digests of the scorers
    vectors: list[dict[str, Floats]]


class Site:
    """Safe to share between threads."""

    def __init__(self, store: Store, model: Model) -> None:
        self._store = store
        self.base = model  # without the store's encoder
        self._lock = Lock()
        self._versions: dict[str, str] = {}
        self._model = model
        self._cohort: Cohort | None = None
        self._members: Sequence[str] = ()
        self._read_at = -math.inf
        self._crossed: tuple[Cohort | None, list[float]] = None, []

    @property
    def model(self) -> Model:
        """With the store's encoder, if it has one and the model can use it."""
        with self._lock:
            self._refresh()
            return self._model

    def current(self) -> tuple[Model, Cohort]:
        with self._lock:
            self._refresh()
            if self._cohort is None:
                self._cohort = self._read_cohort()
            return self._model, self._cohort

    def note_change(self, name: str | None = None) -> None:
        """This process has enrolled or erased a caller, or changed more than that."""
        with self._lock:
            if name is None or name in self._members or len(self._members) < cohort.SIZE:
                self._read_at = -math.inf

    def impostor_rate(self, security: Security) -> float | None:
        """The share of the cohort's takes whose voice would pass for another member's.

        Callers seldom share a phrase, so this judges the voice alone, whatever was said.
        """
        model, others = self.current()
        if "free" not in model.backend.fusions or len(self._members) <= cohort.ENOUGH:
            return None
        if self._crossed[0] is not others:
            self._crossed = others, self._cross(model.for_task("free"), others)
        mark = model.backend.thresholds[SPEAKER].at(security)
        return fmean(score >= mark for score in scores) if (scores := self._crossed[1]) else None

    def _cross(self, model: Model, others: Cohort) -> list[float]:
        """Each member's last take against the others' voiceprints, with both out of the cohort."""

        def read(transaction: ProfileTransaction) -> tuple[Voiceprint, Observation]:
            caller = Caller(transaction)
            voiceprint = caller.voiceprint(self._model)
            return voiceprint, model.extract(caller.utterance(caller.enrolment.takes[-1]))

        members = {}
        for name in self._members[-MOST_CROSSED:]:
            with suppress(*UNUSABLE):
                members[name] = self._store.edit_ahead(name, read)
        scores = []
        for name, (_, call) in members.items():
            rest = Cohort(others.samples).without(name)  # a copy, so that `others` keeps no more
            scores += [
                judge(model, voiceprint, call, Task("free"), rest.without(owner)).scores[SPEAKER]
                for owner, (voiceprint, _) in members.items()
                if owner != name
            ]
        return scores

    def _refresh(self) -> None:
        now = self._store.clock()
        if abs(now - self._read_at) < REFRESH:
            return
        versions = site.setting_versions(self._store, (ENCODER, SEEDS))
        if versions.get(ENCODER) != self._versions.get(ENCODER) and takes_encoder(self.base):
            data = site.read_setting(self._store, ENCODER)
            encoder = data and unpack(EmbeddingScorer, data)
            self._model = with_encoder(self.base, encoder) if encoder else self.base
        self._versions, self._cohort, self._read_at = versions, None, now

    def _read_cohort(self) -> Cohort:
        model = self._model.only(self._model.cohort_scorers)
        if not model.scorers:
            return cohort.NO_COHORT
        first = partial(site.first_enrolled, self._store, cohort.SIZE)
        names = first(lambda number: number) | first(cohort.scatter)
        self._members = [names[number] for number in cohort.choose(list(names))]
        digests = [scorer.digest for scorer in model.scorers.values()]
        cached = site.read_records(self._store, self._members, Kind.VOICEPRINT, digests)
        callers = {}
        for name, records in cached.items():
            voiceprint = Voiceprint(cached_templates(model, records))
            with suppress(*UNUSABLE):
                if seed_model(model).scorers.keys() - voiceprint.templates.keys():
                    voiceprint = renew_voiceprint(self._store, name, self._model)
                callers[name] = self._model.vectors(voiceprint)
        seeds = self._seeds() if SEEDS in self._versions and len(callers) <= cohort.ENOUGH else ()
        return Cohort.of(callers, seeds)

    def _seeds(self) -> Sequence[Vectors]:
        model = seed_model(self._model)
        made_from = (self._versions[SEEDS], *(each.digest for each in model.scorers.values()))
        data = site.read_setting(self._store, SEED_VECTORS)
        if data and (cached := unpack(SeedVectors, data)).made_from == made_from:
            return cached.vectors
        data = site.read_setting(self._store, SEEDS)
        speakers = unpack(list[list[Audio]], data) if data else []
        vectors = [seed_vectors(model, list(map(restore, takes))) for takes in speakers]
        site.write_settings(self._store, {SEED_VECTORS: pack(SeedVectors(made_from, vectors))})
        return vectors


def seed_model(model: Model) -> Model:
    """Seeds say any words, so they have embeddings alone."""
    return model.only([n for n, each in model.scorers.items() if isinstance(each, EmbeddingScorer)])


def seed_vectors(model: Model, takes: Sequence[Utterance]) -> dict[str, Floats]:
    voiceprint = model.enroll(Password(), [Take(model.extract(take)) for take in takes])
    return dict(model.vectors(voiceprint))
