"""An example call, and ways to save it."""

import io

import av
import numpy as np
import soundfile

from sayso import examples
from sayso.audio import read_audio

RATE = 8000
CALL = read_audio(examples.phrase("ana", 4)).samples
OTHER_PARTY = read_audio(examples.phrase("ben", 4)).samples


def saved(samples, rate=RATE, format="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format)
    return file.getvalue()


def encoded(format, codec, *, tracks=(CALL,), picture=False, **options):
    """Sound tracks, written by FFmpeg's own muxers."""
    file = io.BytesIO()
    with av.open(file, "w", format, options=options) as container:
        sounds = [container.add_stream(codec, RATE, layout="mono", bit_rate=24000) for _ in tracks]
        if picture:
            cover = container.add_stream("png", width=16, height=16, pix_fmt="rgb24")
            cover.disposition = av.stream.Disposition.attached_pic.value
            container.mux(cover.encode(av.VideoFrame(16, 16, "rgb24")) + cover.encode())
        for sound, samples in zip(sounds, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux(sound.encode(frame) + sound.encode())
    return file.getvalue()


def stereo(left, right):
    length = max(len(left), len(right))
    return np.column_stack([np.pad(side, (0, length - len(side))) for side in (left, right)])


def likeness(samples, original=CALL):
    """The correlation of two waveforms at their best delay."""
    a, b = samples.astype(float), original.astype(float)
    size = len(a) + len(b)
    products = np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj())
    return products.max() / np.linalg.norm(a) / np.linalg.norm(b)
