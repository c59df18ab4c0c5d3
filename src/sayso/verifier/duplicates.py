"""Whether a new enrolment is a voice, or a recording, that another name has already."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from threading import Lock

from sayso.audio import Utterance
from sayso.backend.cohort import Cohort
from sayso.engine.conversation import repeats
from sayso.engine.encoder import ENCODER
from sayso.engine.model import Model, Voiceprint
from sayso.engine.search import SHORTLIST, Probe, VoiceIndex, best_match, sketch, sketch_of_call
from sayso.store import Kind, Store, site
from sayso.units import Seconds
from sayso.verifier.answers import Duplicate
from sayso.verifier.caller import Caller, cached_templates
from sayso.verifier.site import UNUSABLE

REBUILD = "rebuild"  # in the audit log: any caller may have a new voiceprint
CHANGES = ("enroll", "import", "delete", "expire", REBUILD)
LATENESS: Seconds = 60  # by which a change may be dated before others can see it
BATCH = 500


class Duplicates:
    """A sketch of each caller, read at this process's first enrolment and kept up to date from the
    audit log. Safe to share between threads.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, Lock()
        self._digest = ""
        self._index = VoiceIndex()
        self._read_at = -math.inf
        self._seen: set[tuple[int, float]] = set()  # the events since then, less LATENESS

    def search(
        self, model: Model, cohort: Cohort, name: str, probe: Probe, takes: Sequence[Utterance]
    ) -> Duplicate | None:
        """`model` is that of free speech, and `cohort` does not hold `name`."""
        voice = sketch_of_call(model, probe.call)
        with self._lock:
            self._update(model.only([ENCODER]))
            size, near = len(self._index), self._index.nearest(voice, SHORTLIST + 1)
        digests = [scorer.digest for scorer in model.scorers.values()]
        records = site.read_records(self._store, set(near) - {name}, Kind.VOICEPRINT, digests)
        candidates = [
            (other, Voiceprint(templates))
            for other, cached in records.items()
            if len(templates := cached_templates(model, cached)) == len(model.scorers)
        ]
        match = best_match(model, probe, candidates, size, Cohort(cohort.samples).without)
        if match is None:
            return None
        with suppress(*UNUSABLE):
            heard = self._store.edit_ahead(match.name, lambda it: Caller(it).fingerprints)
            is_copy = any(repeats(take, list(heard.values())) for take in takes)
            return Duplicate(match.name, is_copy) if is_copy or match.margin >= 0 else None
        return None

    def _update(self, encoder: Model) -> None:
        digest, now = encoder.scorers[ENCODER].digest, self._store.clock()
        is_new = digest != self._digest or now < self._read_at
        since = (now if is_new else self._read_at) - LATENESS
        events = site.events_since(self._store, since, CHANGES)
        names = {name for key, name in events.items() if key not in self._seen}
        if is_new or None in names:
            self._index = VoiceIndex()
            self._load(encoder, self._store.names())
        else:
            self._load(encoder, filter(None, names))
        self._digest, self._read_at, self._seen = digest, now, set(events)

    def _load(self, encoder: Model, names: Iterable[str]) -> None:
        names, labels = list(names), [encoder.scorers[ENCODER].digest]
        for start in range(0, len(names), BATCH):
            found = site.read_records(
                self._store, names[start : start + BATCH], Kind.VOICEPRINT, labels
            )
            for name, records in found.items():
                self._index.drop(name)
                if templates := cached_templates(encoder, records):
                    self._index.put(name, sketch(encoder, Voiceprint(templates)))
