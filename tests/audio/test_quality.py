import numpy as np
import pytest

from sayso import examples
from sayso.audio import Audio, AudioFile, Utterance, read_audio, read_recording, read_utterance
from sayso.corpus import read_corpus, read_segments
from sayso.errors import UnusableAudio
from sayso.training.lines import CODECS, random_line, recode
from tests.audio.sounds import CALL, RATE, saved

SPEECH = CALL / 32768
TIME = np.arange(3 * RATE) / RATE
WHITE = np.random.default_rng(0).standard_normal(len(TIME))


def tones(*pitches, on=1.0, period=1.0):
    return sum(np.sin(2 * np.pi * pitch * TIME) for pitch in pitches) * (TIME % period < on)


NOT_SPEECH = {
    "white noise": WHITE,
    "brown noise": np.convolve(WHITE, 0.99 ** np.arange(500), "same"),
    "gusts": WHITE * (1 + np.sin(2 * np.pi * 3 * TIME)),
    "hum": sum(tones(50 * order) / order for order in range(1, 20)),
    "dial tone": tones(350, 440),
    "ring-back": tones(440, 480, on=2, period=6),
    "British ring-back": tones(400, 450, on=0.4, period=0.6),
    "busy": tones(480, 620, on=0.5),
    "European busy": tones(425, on=0.25, period=0.5),
    "beep": tones(1000, on=0.3, period=9),
    "one key": tones(697, 1209, on=0.15, period=9),
    "keypad": tones(770, 1336, on=0.1, period=0.4)
    + np.roll(tones(941, 1477, on=0.1, period=0.4), 1600),
    "clicks": (np.arange(len(TIME)) % 3000 == 100) * 1.0,
}


def reason(samples):
    try:
        read_utterance(Audio(samples, RATE))
    except UnusableAudio as error:
        return error.reason
    return "passed"


def with_noise(speech, snr):
    return speech + np.resize(WHITE, len(speech)) * speech.std() * 10 ** (-snr / 20)


@pytest.mark.parametrize("sound", NOT_SPEECH)
def test_noise_and_tones_are_not_speech(sound):
    samples = 0.3 * NOT_SPEECH[sound] / np.abs(NOT_SPEECH[sound]).max()
    forms = [samples, with_noise(samples, 25), *(recode(samples, codec) for codec in CODECS)]
    assert [reason(form) for form in forms] == ["no_speech"] * len(forms)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (np.zeros(RATE), "no_speech"),
        (np.full(RATE, 0.2), "no_speech"),
        (SPEECH[:1], "too_short"),
        (SPEECH[2000:3600], "too_short"),
        (with_noise(SPEECH, 0), "too_noisy"),
        (np.clip(SPEECH * 30, -1, 1), "clipped"),
        (np.clip(SPEECH * 30, -1, 1) / 10, "clipped"),
        (np.tile(SPEECH, 40), "too_long"),
        (with_noise(SPEECH, 10), "passed"),
        (np.clip(SPEECH * 6, -1, 1), "passed"),
        (SPEECH / 100, "passed"),
        (SPEECH[1200:4400], "passed"),
    ],
)
def test_only_what_cannot_be_judged_is_refused(samples, expected):
    assert reason(samples) == expected


def test_a_refusal_names_the_file():
    with pytest.raises(UnusableAudio, match=r"^take2\.wav: no speech"):
        read_utterance(AudioFile(saved(np.zeros(RATE)), "take2.wav"))


def test_ten_digits_said_slowly_pass():
    digits = read_audio(examples.digits("ana", "0123456789")).samples / 32768
    slow = np.concatenate([np.pad(part, (0, 16000)) for part in np.array_split(digits, 10)])
    assert len(slow) > 20 * RATE
    assert reason(with_noise(slow, 20)) == "passed"


@pytest.mark.parametrize(
    ("samples", "delay"),
    [
        (SPEECH / 18, 0),
        (SPEECH + 0.1, 0),
        (np.pad(SPEECH, 3 * RATE), 300),
        (np.pad(SPEECH + 0.1, (3 * RATE, 0)), 300),
        (with_noise(np.pad(SPEECH, 3 * RATE), 25), 300),
        (np.concatenate([0.2 * NOT_SPEECH["beep"], SPEECH]), 300),
    ],
)
def test_the_span_ignores_gain_offset_silence_noise_and_beeps(samples, delay):
    plain, changed = (read_utterance(Audio(x, RATE)).span for x in (SPEECH, samples))
    assert changed.start - delay == pytest.approx(plain.start, abs=6)
    assert changed.stop - delay == pytest.approx(plain.stop, abs=12)


def test_the_span_keeps_all_of_every_example():
    for path in examples.FOLDER.glob("*.wav"):
        utterance = read_utterance(path)
        energy = utterance.power.sum(axis=1)
        audible = np.flatnonzero(energy > energy.max() * 10 ** (-35 / 10))
        assert utterance.span.start <= audible[0] and audible[-1] < utterance.span.stop


@pytest.mark.parametrize("snr", [10, 20])
@pytest.mark.parametrize("pause", [0, RATE])
def test_the_snr_is_near_the_planted_one(snr, pause):
    call = np.pad(SPEECH, pause)
    call += np.resize(WHITE, len(call)) * SPEECH.std() * 10 ** (-snr / 20)
    assert read_utterance(Audio(call, RATE)).snr == pytest.approx(snr, abs=3)


def test_an_utterance_is_telephone_audio():
    with pytest.raises(ValueError, match="read_audio"):
        Utterance(Audio(CALL, 16000))


def test_real_words_pass_and_most_real_noise_does_not(shared):
    rng = np.random.default_rng(0)
    noises = [read_recording(p).samples for p in sorted(shared.glob("speech/noise-dev/*.opus"))]
    words = read_segments(read_corpus(shared / "speech/dev-en").segments[:400])
    calls = [random_line(rng, noises, (12, 35)).carry(np.pad(w.samples, 2000), rng) for w in words]
    assert np.mean([reason(call.samples) == "passed" for call in calls]) >= 0.99
    assert np.mean([reason(noise) == "passed" for noise in noises]) <= 0.2
