"""Comparing calls and enrolments with the watchlist, and enrolments with the other callers."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from sayso.backend.cohort import Cohort
from sayso.engine.call import Call
from sayso.engine.conversation import speech_in
from sayso.engine.encoder import ENCODER, takes_encoder
from sayso.engine.model import Model
from sayso.engine.search import Probe
from sayso.store import Store
from sayso.verifier.duplicates import Duplicates
from sayso.verifier.enrolling import Finished
from sayso.verifier.watchlist import Watchlist

Lookout: TypeAlias = Callable[[Call, Cohort], str | None]  # to the label of a watched voice


def is_screening(model: Model) -> bool:
    return ENCODER in model.scorers and takes_encoder(model)


class Screen:
    """Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self.watchlist = Watchlist(store)
        self._duplicates = Duplicates(store)

    def lookout(self, model: Model) -> Lookout:
        """Ask for it before a transaction, and use it within."""
        if not is_screening(model):
            return lambda call, cohort: None
        free = model.for_task("free")
        self.watchlist.refresh(free)

        def search(call: Call, cohort: Cohort) -> str | None:
            if not (self.watchlist and call.usable):
                return None
            probe = Probe(call.observe(free), speech_in(call.utterance))
            return self.watchlist.search(free, cohort, probe)

        return search

    def enrolment(self, model: Model, cohort: Cohort, name: str, finished: Finished) -> Finished:
        """With what it matches."""
        free, others = model.for_task("free"), cohort.without(name)
        takes = [each.utterance for each in finished.recordings]
        probe = Probe.of(free, finished.voiceprint, takes)
        self.watchlist.refresh(free)
        label = self.watchlist.search(free, others, probe)
        if set(finished.voiceprint.templates) != set(free.scorers):
            probe = replace(probe, speech=0.0)  # Others say this password too, so nothing is spare.
        duplicate = self._duplicates.search(free, others, name, probe, takes)
        return replace(finished, watchlist=label, duplicate=duplicate)
