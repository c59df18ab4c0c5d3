"""The public object: it joins the engine, the policy and the store in one transaction."""

from sayso.audio import Audio
from sayso.engine.conversation import NoEncoder
from sayso.policy.decision import Decision
from sayso.policy.enrolment import RefusedEnrolment
from sayso.store import Event, ProfileExists, StoreError, UnknownProfile, new_key
from sayso.verifier.answers import (
    Challenge,
    EncoderInfo,
    Profile,
    Replacement,
    Result,
    TakeInfo,
    Word,
)
from sayso.verifier.bulk import Enrolled, Enrollee
from sayso.verifier.conversation import Conversation
from sayso.verifier.errors import NoChallenge, NotEnrolled, RequestReused, UnknownAttempt
from sayso.verifier.registry import Registry
from sayso.verifier.stats import Stats
from sayso.verifier.stream import Stream
from sayso.verifier.verifier import Verifier

__all__ = [
    "Audio",
    "Challenge",
    "Conversation",
    "Decision",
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
    "UnknownProfile",
    "Verifier",
    "Word",
    "new_key",
]
