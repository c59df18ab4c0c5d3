import numpy as np
import pytest
import soxr

from sayso import examples
from sayso.audio import Audio, Utterance
from sayso.audio.echo import without_echoes
from sayso.audio.reading import read_call
from sayso.audio.repair import repair
from sayso.audio.runs import runs
from sayso.audio.tones import find_tones
from sayso.training.lines import recode
from tests.audio.sounds import CALL, OTHER_PARTY, RATE

SPEECH = CALL / 32768


def heard(samples, rate=RATE):
    return read_call(Audio(samples, rate))


def tone(seconds, *pitches):
    time = np.arange(round(seconds * RATE)) / RATE
    return sum(0.3 * np.sin(2 * np.pi * pitch * time) for pitch in pitches)


def distance(one: Utterance, other: Utterance):
    """Between two calls' log energies, down to 40 dB under the second's peak."""
    ours, theirs = (each.power.sum(axis=1) for each in (one, other))
    return np.abs(np.log((ours + 1e-4 * theirs.max()) / (theirs + 1e-4 * theirs.max()))).mean()


def test_runs():
    flags = np.array([1, 1, 0, 1, 0, 0, 0, 1], bool)
    assert runs(flags).tolist() == [[0, 2], [3, 4], [7, 8]]
    assert runs(flags, bridge=1).tolist() == [[0, 4], [7, 8]]
    assert runs(flags & False, bridge=1).tolist() == []


def test_clean_calls_are_left_as_they_are():
    for path in examples.FOLDER.glob("*.wav"):
        call = read_call(path)
        assert repair(call) is call


@pytest.mark.parametrize("pitches", [(425,), (1000,), (1400,), (480, 620), (350, 440), (941, 1336)])
@pytest.mark.parametrize("codec", ["g711", "gsm"])
def test_a_tone_is_found_with_its_time_and_pitch(pitches, codec):
    (found,) = find_tones(heard(recode(np.r_[SPEECH[:800], tone(0.3, *pitches), SPEECH], codec)))
    assert (found.start, found.end) == pytest.approx((0.1, 0.4), abs=0.025)
    assert sorted(found.pitches) == pytest.approx(pitches, abs=3)


def test_a_voice_over_a_tone_is_kept():
    clean = np.pad(SPEECH, (2400, 0))
    noisy = heard(clean + np.pad(tone(0.7, 1000), (0, len(clean) - 5600)))
    over = [each.between(0.42, 0.66) for each in (repair(noisy), heard(clean))]
    assert np.corrcoef(*(each.samples for each in over))[0, 1] > 0.9


@pytest.mark.parametrize(("packet", "rate"), [(160, 8000), (240, 8000), (160, 16000)])
def test_lost_packets_are_bridged(packet, rate):
    lossy = SPEECH * (np.arange(len(SPEECH)) // packet % 8 != 3)
    call = heard(soxr.resample(lossy, RATE, rate) if rate != RATE else lossy, rate)
    assert distance(repair(call), heard(SPEECH)) < 0.7 * distance(call, heard(SPEECH))


def test_a_faint_first_word_is_an_echo_only_if_it_is_the_same_recording_in_two_takes():
    def takes(*firsts):
        found = [heard(np.r_[first[:9000] / 2**18, np.zeros(2400), SPEECH]) for first in firsts]
        return [cut is not take for cut, take in zip(without_echoes(found), found, strict=True)]

    assert takes(OTHER_PARTY, CALL, OTHER_PARTY) == [True, False, True]
