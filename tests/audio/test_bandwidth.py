import numpy as np
import pytest
import soxr

from sayso import examples
from sayso.audio import Audio, read_audio, read_utterance
from tests.voices import wideband

CALL = read_audio(examples.phrase("ana", 1)).samples.astype(np.float32)
HISS = np.random.default_rng(0).normal(0, 30, 2 * len(CALL))
WIDENED = {
    "resampled": soxr.resample(CALL, 8000, 16000),
    "samples doubled": CALL.repeat(2),
    "interpolated": np.interp(np.arange(2 * len(CALL)) / 2, np.arange(len(CALL)), CALL),
    "with hiss": soxr.resample(CALL, 8000, 16000) + HISS,
}


@pytest.mark.parametrize("how", WIDENED)
def test_a_telephone_call_in_a_wide_file_is_narrow(how):
    assert read_utterance(Audio(WIDENED[how].astype(np.int16), 16000)).wide is None


@pytest.mark.parametrize("rate", [16000, 44100])
def test_speech_above_the_telephone_band_is_kept(rate):
    samples = soxr.resample(wideband(examples.phrase("ana", 1)).samples, 16000, rate)
    stereo = np.column_stack([np.zeros_like(samples), samples])
    found = read_utterance(Audio(stereo, rate), channel="right")
    assert (found.audio.rate, found.wide.rate) == (8000, 16000)
    assert found.wide.seconds == pytest.approx(found.audio.seconds, abs=1e-3)
