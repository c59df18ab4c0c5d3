"""Trials between the callers of a store, from their takes as they were recorded."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from sayso.audio import Audio
from sayso.backend.backend import TaskKind
from sayso.backend.cohort import scatter
from sayso.store import ProfileTransaction, Store
from sayso.store.site import first_enrolled
from sayso.training.plans import SPEAKERS
from sayso.training.trial_sets import Owner, Trial, TrialSet
from sayso.verifier.caller import Caller
from sayso.verifier.site import UNUSABLE
from sayso.words.password import Password, Take

MOST_CALLS = 6  # of each caller: the latest
CANDIDATES = 10  # profiles for each place in the sample, since many may be of free speech


@dataclass(frozen=True)
class StoredCaller:
    name: str
    password: Password
    enrolled: list[Take[Audio]]
    later: list[Take[Audio]]  # learned or confirmed, and so from other days


def read_callers(store: Store, most: int) -> list[StoredCaller]:
    """A lasting sample of the callers with passwords: the fusion is fitted on short calls."""

    def read(transaction: ProfileTransaction) -> StoredCaller | None:
        caller = Caller(transaction)
        if caller.enrolment.password.kind == "free":
            return None
        takes = caller.enrolment.takes
        enrolled, later = (
            [Take(caller.utterance(take).widest, take.digits) for take in some]
            for some in (
                [take for take in takes if take.origin == "enrolled"],
                caller.enrolment.learned[-MOST_CALLS:],
            )
        )
        return StoredCaller(transaction.name, caller.enrolment.password, enrolled, later)

    callers: list[StoredCaller] = []
    for name in first_enrolled(store, CANDIDATES * most, scatter).values():
        with suppress(*UNUSABLE):
            if len(callers) < most and (caller := store.edit_ahead(name, read)):
                callers.append(caller)
    return callers


def site_trials(callers: Sequence[StoredCaller]) -> list[TrialSet]:
    """Those with one password stay together, since only they can be each other's impostors."""
    ordered = sorted(callers, key=lambda each: (each.password.kind, each.password.phrase or ""))
    groups = max(1, round(len(ordered) / SPEAKERS))
    edges = [len(ordered) * n // groups for n in range(groups + 1)]
    return [_trial_set(ordered[start:end]) for start, end in pairwise(edges)]


def _trial_set(callers: Sequence[StoredCaller]) -> TrialSet:
    """A caller with no later takes calls with the last take of the enrolment."""
    site = TrialSet("store", "real")
    for caller in callers:
        takes = caller.enrolled if caller.later else caller.enrolled[:-1]
        site.owners.append(Owner(caller.name, caller.password, takes))
    for caller in callers:
        for take in caller.later or caller.enrolled[-1:]:
            site.calls.append(take.data)
            for number, owner in enumerate(site.owners):
                same = owner.name == caller.name or _same_words(owner, caller, take.digits)
                task: TaskKind = caller.password.kind if same else "free"
                prompt = take.digits if same else ""
                site.trials.append(
                    Trial(task, number, len(site.calls) - 1, caller.name, prompt, same)
                )
    return site


def _same_words(owner: Owner, caller: StoredCaller, digits: str) -> bool:
    """Pass-phrases whose text was not given may or may not be the same."""
    if digits:
        return set(digits) <= set("".join(take.digits for take in owner.takes))
    phrases = [(each.password.phrase or "").casefold() for each in (owner, caller)]
    return bool(phrases[0]) and phrases[0] == phrases[1]
