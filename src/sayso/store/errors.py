"""What can go wrong with a store."""

from sayso.errors import SaysoError


class StoreError(SaysoError):
    """The database or its key cannot be used. The request itself may be sound."""

    reason = "store_unavailable"


class Stalled(StoreError):
    """A wait for the store ran out."""

    reason = "store_busy"


class Unscrubbed(Stalled):
    """Rows are deleted, but a reader keeps their old copies in the journal."""


class NoStore(StoreError):
    """There is no store at this place, and none was to be made."""

    reason = "no_store"


class DamagedProfile(StoreError):
    """Part of a profile is missing, or fails its integrity check."""

    reason = "damaged_store"


class UnknownProfile(SaysoError):
    """Nobody has this name."""

    reason = "unknown_profile"


class ProfileExists(SaysoError):
    """Somebody has this name, and replacing them was not asked for."""

    reason = "profile_exists"
