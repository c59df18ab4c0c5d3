from itertools import permutations

import numpy as np
import pytest
import soxr

from sayso import examples
from sayso.audio import Audio, Utterance, read_audio
from sayso.audio.altered import was_heard
from sayso.audio.fingerprint import fingerprint, is_replay, read_codes
from sayso.training.lines import CODECS, random_line, recode

RATE = 8000
CALLS = {path.stem: read_audio(path).samples / 32768 for path in examples.FOLDER.glob("*.wav")}


def mark(samples, rate=RATE):
    return fingerprint(Utterance(read_audio(Audio(samples, rate))))


MEMORY = {name: mark(samples) for name, samples in sorted(CALLS.items())}


def on_another_line(samples):
    rng = np.random.default_rng(0)
    return mark(random_line(rng, snr=(20, 20)).carry(samples, rng).samples)


CHANGES = {
    "none": mark,
    "gain and polarity": lambda x: mark(x / -20),
    "leading silence": lambda x: mark(np.pad(x, (3 * RATE + 20, 0))),
    "trimmed ends": lambda x: mark(x[2021:-2000]),
    "rate": lambda x: mark(soxr.resample(x, RATE, 44100), 44100),
    "another line": on_another_line,
    **{codec: lambda x, codec=codec: mark(recode(x[59:], codec)) for codec in CODECS},
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_recording_played_again_is_caught(change):
    missed = [n for n, x in CALLS.items() if not is_replay(CHANGES[change](x), [*MEMORY.values()])]
    assert not missed


def test_fresh_takes_are_not_replays():
    assert not [(a, b) for a, b in permutations(MEMORY, 2) if is_replay(MEMORY[a], [MEMORY[b]])]


def test_digits_cut_out_of_an_enrolment_take_are_caught():
    part = CALLS["ana-digits-5820473916"][11111:26000]
    assert is_replay(mark(recode(part, "gsm")), [*MEMORY.values()])


def test_other_speech_around_a_recording_does_not_hide_it():
    padded = np.concatenate([CALLS["ben-1"], CALLS["ana-1"], CALLS["ben-2"]])
    assert is_replay(mark(padded), [MEMORY["ana-2"], MEMORY["ana-1"], MEMORY["ana-3"]])


def test_a_steady_hum_does_not_make_takes_alike():
    def with_hum(x):
        time = np.arange(len(x)) / RATE
        return x + sum(0.003 * np.sin(2 * np.pi * 50 * k * time + k * k) for k in range(5, 25))

    marks = [mark(with_hum(CALLS[f"ana-{take}"])) for take in range(1, 7)]
    assert all(marks)
    assert not any(is_replay(marks[n], marks[:n]) for n in range(6))


@pytest.mark.parametrize("length", [1, 300, RATE])
def test_silence_matches_nothing(length):
    silence = mark(np.zeros(length))
    assert not is_replay(silence, [silence, MEMORY["ana-1"]])
    assert not is_replay(MEMORY["ana-1"], [silence])


def test_a_recording_is_caught_however_late_in_a_call_it_comes():
    noise = np.random.default_rng(0).normal(0, 0.002, 25 * RATE)
    assert is_replay(mark(np.r_[CALLS["ben-1"], noise, CALLS["ana-1"]]), [MEMORY["ana-1"]])


def test_a_fingerprint_of_0_1_0_still_matches():
    old = read_codes(MEMORY["ana-1"]).tobytes()
    assert is_replay(MEMORY["ana-1"], [MEMORY["ana-2"], old, MEMORY["ana-3"]])
    assert not heard(CALLS["ana-4"], [old])


def heard(samples, memory):
    call = Utterance(read_audio(Audio(samples, RATE)))
    return was_heard(call, fingerprint(call), memory)


def faster(samples, ratio):
    return soxr.resample(samples, RATE * ratio, RATE)


@pytest.mark.parametrize("ratio", [0.95, 0.98, 0.995, 1.005, 1.017, 1.05])
def test_a_recording_at_another_speed_is_caught(ratio):
    assert not [n for n, x in CALLS.items() if not heard(faster(x, ratio), [*MEMORY.values()])]


@pytest.mark.parametrize("ratio", [0.983, 1.017])
def test_a_recording_at_another_pitch_is_caught(ratio):
    """The length is restored by WSOLA: every 0.1 s, a jump to where the wave looks the same."""
    for name in "ana-4", "ben-4", "ana-digits-1864":
        changed, starts = faster(np.pad(CALLS[name], (60, 1600)), ratio), [0]
        for due in (np.arange(800, len(CALLS[name]), 800) / ratio).astype(int):
            fits = np.correlate(changed[due:][:240], changed[starts[-1] + 800 :][:120])
            starts.append(due + fits.argmax())
        assert heard(np.concatenate([changed[at:][:800] for at in starts]), [*MEMORY.values()])


def test_digits_spliced_from_a_take_and_sped_up_are_caught():
    digits = np.array_split(CALLS["ana-digits-0123456789"], 10)
    spliced = np.concatenate([digits[n] for n in (7, 1, 9, 4)])
    assert heard(faster(spliced, 1.03), [*MEMORY.values()])


def test_fresh_takes_are_not_altered_replays():
    for name, samples in CALLS.items():
        assert not heard(samples, [mark for other, mark in MEMORY.items() if other != name]), name
