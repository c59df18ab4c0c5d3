import tracemalloc

import numpy as np
import pytest
import soundfile

from sayso import Audio, UnusableAudio
from sayso.audio import UnreadableAudio, excerpt
from sayso.audio.excerpt import read_excerpt
from tests.talk import RATE, joined, saved, silence, stereo


def quieter(audio, gain):
    return Audio((audio.samples * gain).astype(np.int16), RATE)


def comes_from(piece, audio):
    return piece.samples[2000:2200].tobytes() in audio.samples.tobytes()


def test_a_long_call_is_sampled_from_end_to_end_in_bounded_memory(readers, tmp_path):
    early, late = readers[0][0], readers[0][1]
    with soundfile.SoundFile(tmp_path / "call.wav", "w", RATE, 1) as file:
        for turn in [early] * 30 + [late] * 30:
            file.write(joined(turn, silence(5)).samples)
    tracemalloc.start()
    kept = read_excerpt(tmp_path / "call.wav", 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 17 < kept.seconds < 24
    assert comes_from(kept.pieces[0], early) and comes_from(kept.pieces[-1], late)
    assert peak < 4 * 900 * RATE  # the call's samples alone, as floats


def test_past_the_limit_a_recording_is_refused(readers, tmp_path, monkeypatch):
    monkeypatch.setattr(excerpt, "LONGEST", 8)
    for source in readers[0][0], saved(readers[0][0], tmp_path / "call.wav"):
        with pytest.raises(UnusableAudio, match="longer than 8 seconds"):
            read_excerpt(source, 20)


def test_the_agent_is_never_mixed_in_however_long_his_turn(readers):
    caller, agent = readers[0][0], joined(*readers[1], readers[1][0])
    wait = silence(caller.seconds)
    call = stereo(
        joined(agent, silence(25), wait), joined(quieter(agent, 0.2), silence(25), caller)
    )
    with pytest.raises(UnreadableAudio) as refusal:
        read_excerpt(call, 40)
    assert refusal.value.reason == "ambiguous_channel"
    kept = read_excerpt(call, 40, channel="right")  # on which the agent echoes
    assert kept.seconds > 7
    assert all(comes_from(piece, caller) for piece in kept.pieces)


def test_a_greeting_on_both_channels_does_not_override_the_named_one(readers):
    greeting, agent, caller = readers[3][0], readers[1][0], readers[0][0]
    opening = joined(greeting, silence(excerpt.WINDOW))
    call = stereo(
        joined(opening, agent, silence(caller.seconds)),
        joined(opening, silence(agent.seconds), caller),
    )
    pieces = read_excerpt(call, 40, channel="right").pieces
    assert any(comes_from(piece, caller) for piece in pieces)
    assert not any(comes_from(piece, agent) for piece in pieces)


def test_a_faint_voice_on_the_callers_channel_is_left_out(readers):
    caller = readers[0][0]
    kept = read_excerpt(joined(quieter(readers[1][0], 0.04), silence(30), caller), 40)
    assert all(comes_from(piece, caller) for piece in kept.pieces)


@pytest.mark.parametrize(
    ("source", "reason"),
    [(silence(40), "no_speech"), (b"", "no_speech"), ("missing.wav", "unreadable_audio")],
)
def test_what_holds_no_speech_says_so(source, reason):
    with pytest.raises((UnusableAudio, UnreadableAudio)) as refusal:
        read_excerpt(source, 20)
    assert refusal.value.reason == reason
