import numpy as np
import pytest
import soxr

from sayso import examples
from sayso.audio import MAX_SECONDS, read_audio
from sayso.errors import InvalidInput, UnusableAudio
from sayso.verifier import Verifier, new_key
from sayso.verifier.stream import HESITATION, PATIENCE, PHRASE_PAUSE, PHRASE_SAID, Stream

RATE = 8000
CALL = read_audio(examples.phrase("ana", 4)).samples
OTHER_WORDS = read_audio(examples.wrong_phrase("ana")).samples
STRANGER = read_audio(examples.phrase("ben", 4)).samples


@pytest.fixture
def verifier(tmp_path):
    with Verifier(tmp_path / "voices.db", key=new_key()) as opened:
        opened.enroll("ana", [examples.phrase("ana", take) for take in (1, 2, 3)])
        yield opened


def hiss(seconds, level=10):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE))


def tones(seconds, *frequencies):
    time = np.arange(round(seconds * RATE)) / RATE
    return hiss(seconds) + sum(3000 * np.sin(2 * np.pi * f * time) for f in frequencies)


def line(*parts):
    return np.concatenate(parts).astype("<i2")


def play(stream, samples, chunk=320):
    """Feed the stream, and return the seconds that it took to end, or None."""
    pcm = samples.tobytes()
    for start in range(0, len(pcm), chunk):
        if stream.feed(pcm[start : start + chunk]):
            return (start + chunk) / 2 / stream.rate
    return None


DISTRACTIONS = {
    "clicks": np.tile(np.r_[np.full(4, 20000), hiss(0.2)], 12),
    "cough": np.r_[hiss(0.4, 6000) * np.exp(-np.arange(3200) / 1200), hiss(2)],
    "ringing": np.r_[tones(2, 440, 480), hiss(1.5)],
    "keypad": np.tile(np.r_[tones(0.15, 770, 1336), hiss(0.1)], 10),
    "static": np.r_[hiss(3, 800), hiss(0.5)],
}


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 48000])
def test_a_call_verifies_at_any_rate(verifier, rate):
    samples = soxr.resample(line(hiss(2), CALL, hiss(3)), RATE, rate)
    stream = Stream(verifier, "ana", rate)
    assert play(stream, samples) == pytest.approx(2 + len(CALL) / RATE + PHRASE_SAID, abs=0.3)
    assert stream.verify().accepted


def test_the_size_of_chunks_changes_nothing(verifier):
    scores = set()
    for chunk in (3, 320, 4097, 10**6):
        stream = Stream(verifier, "ana", RATE)
        assert play(stream, line(hiss(1), CALL, hiss(2), CALL), chunk)
        scores.add(stream.verify().speaker_score)
    assert len(scores) == 1 and None not in scores


@pytest.mark.parametrize("sound", DISTRACTIONS)
def test_a_sound_before_the_caller_does_not_end_the_call(verifier, sound):
    stream = Stream(verifier, "ana", RATE)
    assert play(stream, line(hiss(0.5), DISTRACTIONS[sound], hiss(1))) is None
    assert play(stream, line(CALL, hiss(2)))
    assert stream.verify().accepted


@pytest.mark.parametrize("sound", DISTRACTIONS)
def test_a_sound_after_the_caller_does_not_hold_the_call(verifier, sound):
    ended = play(Stream(verifier, "ana", RATE), line(CALL, DISTRACTIONS[sound]))
    assert ended <= len(CALL) / RATE + PHRASE_PAUSE + 0.2


def test_digits_may_have_long_pauses_between_them(verifier):
    digits = read_audio(examples.digits("ana", "1864")).samples
    halting = line(digits, hiss(0.8), digits, hiss(3))
    assert play(Stream(verifier, "ana", RATE, prompt="18641864"), halting) > 2 * len(digits) / RATE
    assert play(Stream(verifier, "ana", RATE, pause=0.9), halting) < 2 * len(digits) / RATE


@pytest.mark.parametrize(
    "sound",
    [np.zeros(12 * RATE), hiss(12, 2000), np.r_[hiss(1), tones(11, *range(120, 1000, 120)) / 9]],
    ids=["silence", "noise", "hum"],
)
def test_a_line_without_a_voice_is_a_retry(verifier, sound):
    stream = Stream(verifier, "ana", RATE)
    assert play(stream, line(sound)) == pytest.approx(PATIENCE, abs=0.2)
    assert stream.verify().reason == "no_speech"
    assert verifier.profile("ana").failures == 0


def test_a_caller_who_never_stops_is_a_retry(verifier):
    stream, babble = Stream(verifier, "ana", RATE, pause=2), OTHER_WORDS[::-1]
    assert play(stream, np.resize(babble, 2 * MAX_SECONDS * RATE)) < MAX_SECONDS + 3
    assert stream.verify().reason == "too_long"


@pytest.mark.parametrize("first", [OTHER_WORDS[:4000], CALL[:6000], STRANGER / 8])
def test_a_hello_a_false_start_or_an_echo_and_then_a_pause_do_not_end_the_call(verifier, first):
    stream = Stream(verifier, "ana", RATE)
    assert play(stream, line(hiss(0.5), first, hiss(1.8))) is None
    assert play(stream, line(CALL, hiss(2))) < len(CALL) / RATE + PHRASE_PAUSE - 0.2
    assert stream.verify().accepted


def test_a_stranger_cannot_tell_from_the_wait_that_the_phrase_was_right(verifier):
    messages = set()
    for call in STRANGER, read_audio(examples.wrong_phrase("ben")).samples:
        stream = Stream(verifier, "ana", RATE)
        wait = play(stream, line(call, hiss(4))) - len(call) / RATE
        assert wait == pytest.approx(HESITATION, abs=0.4)
        messages.add(stream.verify().message)
    assert len(messages) == 1


def test_a_louder_second_try_in_a_stream_does_not_count(verifier):
    stream = Stream(verifier, "ana", RATE)
    assert play(stream, line(STRANGER * 0.7, hiss(1), CALL * 3, hiss(4)))
    assert stream.verify().reason == "wrong_speaker"


def test_half_a_phrase_and_a_hang_up_is_asked_for_again(verifier):
    stream = Stream(verifier, "ana", RATE)
    assert not stream.feed(CALL[: len(CALL) // 2])
    assert stream.verify().reason == "incomplete"


def test_a_take_may_begin_with_a_hello_and_a_pause(verifier):
    verifier.create("ben")
    hello = read_audio(examples.wrong_phrase("ben")).samples[:4000]
    for number in 1, 2, 3:
        stream, take = Stream(verifier, "ben", RATE), read_audio(examples.phrase("ben", number))
        first = [hello, hiss(1.5)] if number == 1 else []
        assert play(stream, line(*first, take.samples, hiss(2)))
        profile = stream.enroll()
    assert profile.ready and max(take.seconds for take in profile.takes) < 3
    assert verifier.verify("ben", examples.phrase("ben", 4)).accepted


def test_a_hang_up_is_judged_on_what_was_heard(verifier):
    stream = Stream(verifier, "ana", RATE)
    assert not stream.feed(CALL)
    assert stream.verify().accepted


def test_enrolment_by_stream_refuses_a_take_that_was_cut_off(verifier):
    verifier.create("ben")
    take = read_audio(examples.phrase("ben", 1)).samples
    cut, whole = Stream(verifier, "ben", RATE), Stream(verifier, "ben", RATE)
    cut.feed(line(hiss(1), tones(0.5, *range(120, 3000, 120)) / 25))  # a vowel that never ends
    with pytest.raises(UnusableAudio, match="cut off"):
        cut.enroll()
    assert play(whole, line(take, hiss(2)))
    assert whole.enroll().takes_needed == 2


@pytest.mark.parametrize("chunk", [np.zeros(160, np.float32), np.zeros((160, 2), np.int16)])
def test_samples_of_another_kind_are_not_misread(verifier, chunk):
    with pytest.raises(InvalidInput, match="mono 16-bit"):
        Stream(verifier, "ana", RATE).feed(chunk)
