"""Self-hosted voice passwords for telephone calls.

with sayso.Verifier("voices.db") as verifier:
    verifier.enroll("ana", ["take1.wav", "take2.wav", "take3.wav"])
    print(verifier.verify("ana", "call.wav").accepted)
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from sayso.errors import InvalidInput, SaysoError, UnusableAudio

# ONNX Runtime reports its use to its makers unless it finds this set when it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [  # noqa: F405
    "Audio",
    "Challenge",
    "Conversation",
    "Decision",
    "Duplicate",
    "EncoderInfo",
    "Enrolled",
    "Enrollee",
    "Event",
    "InvalidInput",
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
    "SaysoError",
    "Stats",
    "StoreError",
    "Stream",
    "TakeInfo",
    "UnknownAttempt",
    "UnknownLabel",
    "UnknownProfile",
    "UnusableAudio",
    "Verifier",
    "WatchedVoice",
    "new_key",
]

if TYPE_CHECKING:
    from sayso.verifier import *  # noqa: F403
else:

    def __getattr__(name):
        """Load NumPy and the database on first use, so that `sayso --help` waits for neither."""
        if name in __all__:
            return getattr(
                import_module("sayso.audio" if name == "Audio" else "sayso.verifier"), name
            )
        raise AttributeError(f"module 'sayso' has no attribute {name!r}")

    def __dir__():
        return __all__
