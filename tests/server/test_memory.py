"""No outcome may leave its audio to the cycle collector, which a quiet server seldom runs."""

import gc
import tracemalloc

import pytest

from sayso import examples
from sayso.audio import read_audio
from tests.server.serving import TAKES

ROUNDS = 6
SECONDS = 12


def padded(path):
    """Long enough that one leaked copy stands out, as 16-bit PCM."""
    return read_audio(path).samples.tobytes().ljust(16_000 * SECONDS, b"\0")


SILENCE, STRANGER = bytes(16_000 * SECONDS), examples.phrase("ben", 1)
OUTCOMES = {  # how many takes the profile has, the action, and its audio
    "no_speech": (3, "verify", SILENCE),
    "replay": (3, "verify", padded(TAKES[0])),
    "not_enrolled": (0, "verify", padded(STRANGER)),
    "unknown_profile": (None, "verify", padded(STRANGER)),
    "unreadable_audio": (3, "verify", b"RIFF....WAVE" + SILENCE),
    "copied_take": (1, "takes", padded(TAKES[0])),
    "profile_exists": (3, "takes", padded(STRANGER)),
}


@pytest.mark.parametrize("reason", OUTCOMES)
def test_a_request_leaves_no_audio_behind(admin, reason):
    takes, action, audio = OUTCOMES[reason]
    name = "nobody" if takes is None else admin.enrol(takes=TAKES[:takes])
    options = {} if audio.startswith(b"RIFF") else {"encoding": "sln"}
    assert admin.send_audio(name, action, audio, **options).json()["reason"] == reason
    gc.disable()
    tracemalloc.start()
    try:
        for _ in range(ROUNDS):
            admin.send_audio(name, action, audio, **options)
        admin.get("/v1/profiles", params={"limit": 1})
        traces = tracemalloc.take_snapshot().traces
    finally:
        tracemalloc.stop()
        gc.enable()
    assert len([trace for trace in traces if trace.size >= len(audio) // 2]) < ROUNDS // 2
