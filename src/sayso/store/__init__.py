"""Profiles, takes and attempts in SQLite or PostgreSQL, encrypted under a key per profile."""

from sayso.store.audit import Event
from sayso.store.errors import NoStore, ProfileExists, StoreError, UnknownProfile
from sayso.store.keys import new_key
from sayso.store.store import Store
from sayso.store.transaction import Bundle, Kind, ProfileTransaction

__all__ = [
    "Bundle",
    "Event",
    "Kind",
    "NoStore",
    "ProfileExists",
    "ProfileTransaction",
    "Store",
    "StoreError",
    "UnknownProfile",
    "new_key",
]
