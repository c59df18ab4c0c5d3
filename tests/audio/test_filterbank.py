import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import soxr

from sayso import examples
from sayso.audio import read_audio
from sayso.audio.filterbank import kaldi_log_mel


def reference(samples, rate, window):
    options = kaldi.FbankOptions()
    options.frame_opts.samp_freq, options.frame_opts.window_type = rate, window
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(rate, samples * 0.05 / samples.std())
    bank.input_finished()
    bands = np.array([bank.get_frame(frame) for frame in range(bank.num_frames_ready)])
    return bands - bands.mean(axis=0)


@pytest.mark.parametrize("window", ["povey", "hamming"])
@pytest.mark.parametrize("rate", [8000, 16000])
def test_the_encoders_filterbank_is_kaldis(rate, window):
    audio = read_audio(examples.phrase("ana", 1))
    expected = reference(soxr.resample(audio.samples.astype(np.float32), 8000, rate), rate, window)
    assert kaldi_log_mel(audio, rate, window, np.ones(len(expected), bool)) == pytest.approx(
        expected, abs=0.02
    )
