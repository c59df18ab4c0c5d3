from dataclasses import replace

import numpy as np
import pytest

from sayso import examples
from sayso.audio import read_utterance
from sayso.training.lines import CODECS, clean_line, random_line

RATE = 8000


def tone(frequency):
    return np.sin(2 * np.pi * frequency * np.arange(RATE) / RATE)


def test_a_clean_line_passes_only_the_telephone_band():
    rng = np.random.default_rng(0)
    heard = clean_line(rng).carry(tone(100) + tone(1000) + tone(3900), rng)
    levels = 20 * np.log10(np.abs(np.fft.rfft(heard.samples))[[100, 1000, 3900]])
    assert levels[1] - max(levels[0], levels[2]) > 30


@pytest.mark.parametrize("codec", CODECS)
def test_speech_arrives_undelayed_through_every_codec(codec):
    rng, speech = np.random.default_rng(0), read_utterance(examples.phrase("ana", 1)).samples
    heard = replace(clean_line(rng), codec=codec).carry(speech, rng)
    assert np.corrcoef(speech, heard.samples)[0, 1] > 0.7


def test_noise_has_the_level_that_the_line_names():
    rng = np.random.default_rng(1)
    line = random_line(rng, snr=(20, 20))
    assert 10 * np.log10(np.mean(line.background(4 * RATE, rng) ** 2)) == pytest.approx(
        -20, abs=0.1
    )
