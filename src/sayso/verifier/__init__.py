"""The public object: it joins the engine, the policy and the store in one transaction."""

from sayso.audio import Audio
from sayso.engine.conversation import NoEncoder
from sayso.policy.decision import Decision
from sayso.policy.enrolment import RefusedEnrolment
from sayso.store import Event, ProfileExists, StoreError, UnknownProfile, new_key
from sayso.verifier.answers import (
    Challenge,
    Duplicate,
    EncoderInfo,
    Profile,
    Replacement,
    Result,
    TakeInfo,
    WatchedVoice,
    Word,
)
from sayso.verifier.bulk import Enrolled, Enrollee
from sayso.verifier.conversation import Conversation
from sayso.verifier.errors import NoChallenge, NotEnrolled, RequestReused, UnknownAttempt
from sayso.verifier.registry import Registry
from sayso.verifier.stats import Stats
from sayso.verifier.stream import Stream
from sayso.verifier.verifier import Verifier
from sayso.verifier.watchlist import UnknownLabel

__all__ = [
    "Audio",
    "Challenge",
    "Conversation",
    "Decision",
    "Duplicate",
    "EncoderInfo",
    "Enrolled",
    "Enrollee",
    "Event",
    "NoChallenge",
    "NoEncoder",
    "NotEnrolled",
    "Profile",
    "ProfileExists",
    "RefusedEnrolment",
    "Registry",
    "Replacement",
    "RequestReused",
    "Result",
    "Stats",
    "StoreError",
    "Stream",
    "TakeInfo",
    "UnknownAttempt",
    "UnknownLabel",
    "UnknownProfile",
    "Verifier",
    "WatchedVoice",
    "Word",
    "new_key",
]
