"""What call recorders save is decoded rightly and whole, or refused with the cause."""

import io

import numpy as np
import pytest
import soundfile

from sayso.audio import AudioFile, UnreadableAudio, headers, read_audio
from sayso.audio.excerpt import read_excerpt
from tests.audio.sounds import CALL, OTHER_PARTY, RATE, encoded, likeness, saved, stereo

LOSSLESS = ["WAV", "RF64", "W64", "AIFF", "AU", "CAF", "NIST", "FLAC"]
LOSSY = [("ipod", "aac"), ("asf", "wmav2"), ("mp3", "libmp3lame"), ("webm", "libopus")]


@pytest.mark.parametrize("kind", LOSSLESS)
def test_files_saved_end_to_end_are_one_recording(kind, monkeypatch):
    monkeypatch.setattr(headers, "SEARCHED", 7)  # so that headers straddle what is searched
    chunks = np.split(CALL, [160, 8000])
    data = b"".join(saved(chunk, format=kind) for chunk in chunks)
    assert np.array_equal(read_audio(data).samples, CALL)


@pytest.mark.parametrize(("kind", "codec"), LOSSY)
def test_lossy_files_end_to_end_are_heard_to_the_end(kind, codec):
    data = encoded(kind, codec)
    assert read_audio(data * 2).seconds == pytest.approx(2 * read_audio(data).seconds, rel=0.1)


def test_chunks_must_agree_and_be_few():
    with pytest.raises(UnreadableAudio, match="rate or channels change"):
        read_audio(saved(CALL) + saved(CALL, 16000))
    with pytest.raises(UnreadableAudio, match="files end to end"):
        read_audio(saved(CALL[:1]) * (headers.MAX_PARTS + 1))


@pytest.mark.parametrize(
    ("subtype", "endian", "cause"),
    [
        ("G721_32", "FILE", "G.721"),
        ("NMS_ADPCM_16", "FILE", "NMS ADPCM"),
        ("NMS_ADPCM_32", "FILE", "NMS ADPCM"),
        ("PCM_16", "BIG", "big-endian"),
        ("ULAW", "BIG", "big-endian"),
    ],
)
def test_what_ffmpeg_would_garble_is_refused_by_name(subtype, endian, cause):
    file = io.BytesIO()
    soundfile.write(file, CALL, RATE, subtype, endian, "WAV")
    with pytest.raises(UnreadableAudio, match=cause):
        read_audio(file.getvalue())


def test_g726_is_not_taken_for_g721():
    assert likeness(read_audio(encoded("wav", "g726")).samples) > 0.9


@pytest.mark.parametrize(
    "data",
    [
        *(saved(CALL, format=kind) for kind in [*LOSSLESS, "MP3", "OGG"]),
        *(encoded(*each) for each in LOSSY),
    ],
    ids=lambda data: data[:8].hex(),
)
def test_any_header_outranks_a_name_and_an_encoding(data):
    expected = read_audio(data).samples
    assert np.array_equal(read_audio(AudioFile(data, "call.raw")).samples, expected)
    assert np.array_equal(read_audio(data, encoding="ulaw").samples, expected)


@pytest.mark.parametrize(("encoding", "subtype"), [("sln", "PCM_16"), ("ulaw", "ULAW")])
@pytest.mark.parametrize("other", [OTHER_PARTY, CALL * 0, CALL], ids=["agent", "silent", "same"])
def test_a_channel_picks_a_side_of_headerless_stereo(encoding, subtype, other):
    for channel, sides in (("left", (CALL, other)), ("right", (other, CALL))):
        data = saved(stereo(*sides), format="RAW", subtype=subtype)
        heard = read_audio(data, encoding=encoding, channel=channel).samples
        assert np.array_equal(heard[: len(CALL)], CALL)


def test_headerless_mono_stays_mono_under_a_channel():
    assert np.array_equal(read_audio(CALL.tobytes(), encoding="sln", channel="right").samples, CALL)


def test_a_channel_picks_one_of_two_sound_tracks():
    data = encoded("matroska", "pcm_s16le", tracks=[OTHER_PARTY, CALL])
    assert np.array_equal(read_audio(data, channel="left").samples, OTHER_PARTY)
    assert np.array_equal(read_audio(data, channel="right").samples, CALL)
    pieces = [read_excerpt(each, 10, channel="right").pieces for each in (data, saved(CALL))]
    assert np.array_equal(pieces[0][0].samples, pieces[1][0].samples)
    with pytest.raises(UnreadableAudio, match=r"two sound tracks.*`channel`") as refusal:
        read_audio(data)
    assert refusal.value.reason == "ambiguous_channel"
