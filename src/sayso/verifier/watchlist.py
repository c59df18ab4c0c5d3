"""The watchlist: voices that every call is compared with, kept as encrypted settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import nsmallest
from itertools import islice
from threading import Lock
from typing import TypeAlias

import msgspec
import numpy as np

from sayso.archive import pack, unpack
from sayso.audio import Audio, Utterance
from sayso.audio.reading import restore
from sayso.backend.cohort import ENOUGH, SENIORS, Cohort, Vectors
from sayso.engine.model import Model, Voiceprint
from sayso.engine.search import SPACE, Probe, VoiceIndex, best_match, sketch, sketch_of_call
from sayso.errors import SaysoError
from sayso.policy.conversation import KEPT_SPEECH
from sayso.store import Store, site
from sayso.units import Floats, Seconds
from sayso.verifier.answers import WatchedVoice, moment
from sayso.verifier.caller import cached_templates
from sayso.verifier.enrolling import Recording, check_speech
from sayso.words.password import Password, Take

# The names of settings: one whose version changes with the list, and two for each label.
WATCHLIST, TAKES, ENTRY = "watchlist", "watched takes/", "watched voice/"

LEAST_SPEECH: Seconds = 1.0  # in a call; on less, a hit would be mere chance
# Voiceprints that another model or release has outdated, and that one call waits for.
FIRST_REBUILT, LATER_REBUILT = 32, 1

Seeds: TypeAlias = dict[tuple[str, str], Vectors]


class UnknownLabel(SaysoError):
    """No voice on the watchlist has this label."""

    reason = "unknown_label"


@dataclass(frozen=True)
class Entry:
    """A stored format. All but the first two fields are a cache of what a model makes of takes."""

    added_at: datetime
    seconds: Seconds
    sketch: bytes
    templates: dict[str, bytes]  # by the digest of their scorer

    @staticmethod
    def of(model: Model, takes: Sequence[Utterance], added_at: datetime) -> "Entry":
        voiceprint = model.enroll(Password("free"), [Take(model.extract(take)) for take in takes])
        templates = {model.scorers[n].digest: pack(t) for n, t in voiceprint.templates.items()}
        seconds = sum(take.audio.seconds for take in takes)
        return Entry(added_at, seconds, sketch(model, voiceprint).tobytes(), templates)

    def suits(self, model: Model) -> bool:
        return all(scorer.digest in self.templates for scorer in model.scorers.values())


def watched_voices(store: Store) -> list[WatchedVoice]:
    entries = _read_entries(store, sorted(site.setting_group(store, ENTRY)))
    return [WatchedVoice(label, each.added_at, each.seconds) for label, each in entries.items()]


def watch(store: Store, model: Model, label: str, added: Sequence[Recording]) -> WatchedVoice:
    """Add takes to a voice, new or not. The oldest go once it has more than an enrolment keeps."""
    while True:
        version = site.setting_versions(store, [TAKES + label]).get(TAKES + label)
        earlier = _read_takes(store, label)
        check_speech(model, earlier, added)
        kept = [*earlier, *(each.utterance for each in added)]
        while len(kept) > len(added) and sum(each.audio.seconds for each in kept) > KEPT_SPEECH:
            del kept[0]
        entry = Entry.of(model, kept, moment(store.clock()))
        values = {
            TAKES + label: pack([take.widest for take in kept]),
            ENTRY + label: msgspec.msgpack.encode(entry),
            WATCHLIST: b"",
        }
        if site.write_settings(store, values, ("watch", label), {TAKES + label: version}):
            return WatchedVoice(label, entry.added_at, entry.seconds)


def unwatch(store: Store, label: str) -> None:
    if not site.setting_versions(store, [TAKES + label]):
        store.scrub()  # An earlier try may have stopped just short of this.
        raise UnknownLabel(f"no voice on the watchlist is labelled {label!r}")
    values = {TAKES + label: None, ENTRY + label: None, WATCHLIST: b""}
    site.write_settings(store, values, ("unwatch", label))


class Watchlist:
    """One process's copy of the list. Safe to share between threads.

    Each `model` has the scorers of free speech.
    """

    _version: str | None
    _versions: dict[str, str]  # of the entries' settings

    def __init__(self, store: Store) -> None:
        self._store = store
        self._refreshing = Lock()
        self._lock = Lock()  # never held while waiting for the store, as a search may hold that
        self._start(())

    def __len__(self) -> int:
        return len(self._entries)

    def refresh(self, model: Model, wholly: bool = False) -> None:
        """One short query, unless the list has changed. `wholly` leaves nothing outdated."""
        digests = tuple(scorer.digest for scorer in model.scorers.values())
        version = site.setting_versions(self._store, [WATCHLIST]).get(WATCHLIST)
        with self._refreshing:
            if is_new := digests != self._digests:
                self._start(digests)
            if version != self._version:
                versions = site.setting_group(self._store, ENTRY)
                changed = {label for label, _ in versions.items() ^ self._versions.items()}
                self._load(model, sorted(changed))
                self._version, self._versions = version, versions
            if self._outdated:
                self._rebuild(model, None if wholly else FIRST_REBUILT if is_new else LATER_REBUILT)

    def search(self, model: Model, cohort: Cohort, probe: Probe) -> str | None:
        """The label of the voice, if it is on the list. This does not touch the store."""
        if probe.speech < LEAST_SPEECH or not self:
            return None
        voice = sketch_of_call(model, probe.call)
        with self._lock:
            size = len(self)
            near = {label: self._entries[label] for label in self._index.nearest(voice)}
            if len(cohort[SPACE]) < ENOUGH:
                cohort = _joined(cohort, self._seeds)
        candidates = [(label, _voiceprint(model, e)) for label, e in near.items() if e.suits(model)]
        match = best_match(model, probe, candidates, size, lambda it: cohort.without((ENTRY, it)))
        return match.name if match and match.margin >= 0 else None

    def _start(self, digests: tuple[str, ...]) -> None:
        with self._lock:
            self._digests = digests
            self._version, self._versions = None, {}
            self._entries: dict[str, Entry] = {}
            self._outdated: set[str] = set()
            self._index = VoiceIndex()
            self._seeds: Seeds = {}  # that make up the cohort while the store has few callers

    def _load(self, model: Model, labels: list[str]) -> None:
        entries = _read_entries(self._store, labels)
        with self._lock:
            for label in labels:
                self._index.drop(label)
                self._entries.pop(label, None)
                self._outdated.discard(label)
                if (entry := entries.get(label)) and entry.suits(model):
                    self._index.put(label, np.frombuffer(entry.sketch, np.float32))
                    self._entries[label] = entry
                elif entry:
                    self._outdated.add(label)
            oldest = nsmallest(SENIORS, self._entries.items(), lambda item: item[1].added_at)
            self._seeds = {(ENTRY, key): model.vectors(_voiceprint(model, e)) for key, e in oldest}

    def _rebuild(self, model: Model, most: int | None) -> None:
        labels = list(islice(self._outdated, most))
        for label in labels:
            versions = site.setting_versions(self._store, [ENTRY + label])
            old = _read_entries(self._store, [label]).get(label)  # Another process may be ahead.
            if not versions or not old or old.suits(model):
                continue
            if takes := _read_takes(self._store, label):
                new = msgspec.msgpack.encode(Entry.of(model, takes, old.added_at))
                site.write_settings(self._store, {ENTRY + label: new}, expected=versions)
        self._load(model, labels)
        self._outdated.difference_update(labels)


def _joined(cohort: Cohort, seeds: Seeds) -> Cohort:
    members: dict[object, dict[str, Floats]] = {}
    for space, sample in cohort.samples.items():
        for key, vector in sample.members.items():
            members.setdefault(key, {})[space] = vector
    return Cohort.of({**members, **seeds})


def _voiceprint(model: Model, entry: Entry) -> Voiceprint:
    return Voiceprint(cached_templates(model, entry.templates))


def _read_entries(store: Store, labels: Sequence[str]) -> dict[str, Entry]:
    found = site.read_settings(store, [ENTRY + label for label in labels])
    decode = msgspec.msgpack.Decoder(Entry).decode
    return {label: decode(found[ENTRY + label]) for label in labels if ENTRY + label in found}


def _read_takes(store: Store, label: str) -> list[Utterance]:
    """Empty if they are damaged, which must stop no call, nor the adding of new ones."""
    data = site.read_settings(store, [TAKES + label]).get(TAKES + label)
    return list(map(restore, unpack(list[Audio], data))) if data else []
