import numpy as np
import pytest

from sayso.audio.spectrum import BIN_FREQUENCIES, RATE, power_spectrum
from sayso.training.networks.crops import shift_pitch


def vowel(pitch, formant=900):
    harmonics = np.arange(pitch, RATE / 2, pitch)[:, None]
    levels = 0.1 + np.exp(-(((harmonics - formant) / 350) ** 2))
    return (levels * np.sin(2 * np.pi * harmonics * np.arange(RATE) / RATE)).sum(axis=0)


@pytest.mark.parametrize("semitones", [-3, 3.5])
def test_a_pitch_shift_moves_the_harmonics_and_keeps_the_formant(semitones):
    power = shift_pitch(power_spectrum(vowel(160).astype(np.float32)), semitones).mean(axis=0)
    period = 25 + np.fft.irfft(np.log(power))[25:75].argmax()
    assert RATE / period == pytest.approx(160 * 2 ** (semitones / 12), rel=0.03)
    assert BIN_FREQUENCIES @ power / power.sum() == pytest.approx(950, abs=120)
