import os
import pickle
import select
import socket

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sayso.audio import Audio, AudioFile, UnreadableAudio, read_audio, read_utterance
from sayso.errors import InvalidInput, SaysoError, UnusableAudio
from tests.audio.sounds import CALL, OTHER_PARTY, RATE, encoded, likeness, saved, stereo

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

WAV = saved(CALL)
ULAW = saved(CALL, format="RAW", subtype="ULAW")
LOSSY = {
    "mp3": encoded("mp3", "libmp3lame"),
    "mp3 with cover art": encoded("mp3", "libmp3lame", picture=True),
    "m4a": encoded("ipod", "aac"),
    "aac": encoded("adts", "aac"),
    "wma": encoded("asf", "wmav2"),
    "webm": encoded("webm", "libopus"),
    "opus": saved(CALL, format="OGG", subtype="OPUS"),
    "vorbis": saved(CALL, format="OGG", subtype="VORBIS"),
    "gsm": saved(CALL, subtype="GSM610"),
    "adpcm": saved(CALL, subtype="IMA_ADPCM"),
    "8-bit": saved(CALL, subtype="PCM_U8"),
    "48 kHz": saved(soxr.resample(CALL, RATE, 48000), 48000),
}


def with_tag(wav, text):
    info = b"INFOINAM" + len(text).to_bytes(4, "little") + text
    chunks = wav[12:] + b"LIST" + len(info).to_bytes(4, "little") + info
    return b"RIFF" + (len(chunks) + 4).to_bytes(4, "little") + b"WAVE" + chunks


LOSSLESS = {
    **{kind: saved(CALL, format=kind) for kind in ("WAVEX", "RF64", "W64", "AIFF", "AU", "CAF")},
    **{kind: saved(CALL, format=kind) for kind in ("NIST", "FLAC")},
    **{kind: saved(CALL / 32768, subtype=kind) for kind in ("FLOAT", "DOUBLE")},
    "64-bit": encoded("wav", "pcm_s64le"),
    "24-bit": saved(CALL, subtype="PCM_24"),
    "sizes of zero": WAV[:4] + bytes(4) + WAV[8:40] + bytes(4) + WAV[44:],
    "sizes unknown": WAV[:4] + b"\xff" * 4 + WAV[8:40] + b"\xff" * 4 + WAV[44:],
    "Latin-1 tag": with_tag(WAV, "Señora".encode("latin-1")),
}


@pytest.mark.parametrize("form", LOSSLESS)
def test_lossless_files_give_the_very_samples(form):
    assert np.array_equal(read_audio(LOSSLESS[form]).samples, CALL)


@pytest.mark.parametrize("form", LOSSY)
def test_lossy_files_give_the_same_sound(form):
    audio = read_audio(LOSSY[form])
    assert (audio.rate, audio.samples.dtype) == (RATE, np.int16)
    assert likeness(audio.samples) > 0.9
    assert audio.samples.std() == pytest.approx(CALL.std(), rel=0.15)


@pytest.mark.parametrize(
    "data", [WAV, LOSSLESS["FLAC"], LOSSY["mp3"], LOSSY["aac"], LOSSY["webm"]], ids=len
)
def test_a_file_cut_short_gives_what_is_there(data):
    samples = read_audio(data[: len(data) * 3 // 4 | 1]).samples
    assert len(CALL) / 2 < len(samples) < len(CALL)
    assert likeness(samples, CALL[: len(samples)]) > 0.9


def test_amr_pauses_keep_their_length():
    frames = b"\x44" + bytes(5) + b"\x7c" * 49  # one silence descriptor, then "no data"
    assert read_audio(b"#!AMR\n" + frames).seconds == 1


def test_a_headerless_file_is_known_by_its_extension_or_encoding(tmp_path):
    (tmp_path / "call.ULAW").write_bytes(ULAW)
    for audio in (
        read_audio(tmp_path / "call.ULAW"),
        read_audio(AudioFile(ULAW, "call.ul")),
        read_audio(AudioFile(ULAW, "call.alaw"), encoding="ulaw"),
        read_audio(ULAW, encoding="ulaw"),
    ):
        assert np.array_equal(audio.samples, CALL)


@pytest.mark.parametrize("name", ["call.pcm", "call.raw", "call.wav", "call", ""])
@pytest.mark.parametrize("data", [ULAW, CALL.tobytes()], ids=["ulaw", "sln"])
def test_an_ambiguous_headerless_file_asks_for_its_encoding(name, data):
    with pytest.raises(UnreadableAudio, match=f"^{name}.*`encoding`"):
        read_audio(AudioFile(data, name))


@pytest.mark.parametrize("name", ["call.ulaw", "call.pcm", "call.mp3"])
def test_a_header_outranks_the_name(name):
    assert np.array_equal(read_audio(AudioFile(WAV, name)).samples, CALL)


HISS = np.random.default_rng(0).normal(0, 30, len(CALL)).astype(np.int16)


@pytest.mark.parametrize("other", [CALL, CALL * 0, HISS, -CALL // 2, np.roll(CALL, 9) // 2 + HISS])
def test_stereo_with_one_talker_needs_no_option(other):
    for sides in (stereo(CALL, other), stereo(other, CALL)):
        assert np.array_equal(read_audio(saved(sides)).samples, CALL)


@pytest.mark.parametrize(
    "agent", [OTHER_PARTY, OTHER_PARTY // 40, np.pad(OTHER_PARTY, (len(CALL), 0))]
)
def test_two_parties_are_never_mixed(agent):
    data = saved(stereo(agent, CALL))
    with pytest.raises(UnreadableAudio, match="`channel`") as refusal:
        read_audio(data)
    assert refusal.value.reason == "ambiguous_channel"
    assert np.array_equal(read_audio(data, channel="right").samples[: len(CALL)], CALL)
    assert np.array_equal(read_audio(data, channel="left").samples[: len(agent)], agent)


@seeded
@given(arrays(np.int16, st.integers(12, 400)), st.sampled_from([8000, 16000, 44100]))
def test_arrays_of_any_type_give_the_same_audio(samples, rate):
    expected = read_audio(Audio(samples, rate)).samples
    for same in (samples / 32768, samples / np.float32(32768), samples[:, None]):
        assert np.array_equal(read_audio(Audio(same, rate)).samples, expected)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.array([0.0, np.nan]), RATE, "NaN"),
        (np.array([0.0, -np.inf]), RATE, "infinite"),
        (CALL.astype(float), RATE, "from -1 to 1"),
        (CALL.astype(np.int64), RATE, "int16, float32 or float64"),
        (np.zeros(0), RATE, "empty"),
        (np.zeros((2, 8000)), RATE, r"\(samples, channels\)"),
        (np.zeros((8000, 1, 1)), RATE, r"\(samples, channels\)"),
        (CALL, 0, "rate"),
        (CALL, float("nan"), "rate"),
        (CALL, "8000", "rate"),
    ],
)
def test_bad_arrays_are_refused(samples, rate, cause):
    with pytest.raises(SaysoError, match=cause):
        Audio(samples, rate)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (CALL, r"sayso.Audio\(samples, rate\)"),
        ("missing.wav", "^missing.wav: No such file"),
        (".", "directory"),
        ("a\0\nb", r"^'a\\x00\\nb': not a valid file name"),
        (AudioFile(b"hello", "a.txt"), "^a.txt: .*not audio"),
        (WAV[:30], "damaged"),
        (encoded("matroska", "flac", tracks=[CALL] * 3), "one sound track or two"),
    ],
    ids=range(7),
)
def test_bad_input_gets_one_line_with_the_cause(source, cause):
    with pytest.raises(UnreadableAudio, match=cause) as refusal:
        read_audio(source)
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (str(copy), copy.reason) == (str(refusal.value), "unreadable_audio")
    assert "\n" not in str(copy)


@pytest.mark.parametrize("option", ["channel", "encoding"])
def test_a_mistyped_option_is_not_blamed_on_the_audio(option):
    with pytest.raises(InvalidInput, match=option) as refusal:
        read_audio(WAV, **{option: "hls"})
    assert refusal.value.reason == "invalid_input"


@pytest.mark.parametrize("data", [b"", WAV[:44]], ids=len)
def test_an_empty_recording_asks_the_caller_again(data):
    with pytest.raises(UnusableAudio, match="empty"):
        read_audio(data)


def test_playlists_and_urls_open_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.wav").write_bytes(WAV)
    (tmp_path / "secret.mp3").write_bytes(LOSSY["mp3"])
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/call.mp3"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        playlists = {
            "list.wav": "ffconcat version 1.0\nfile secret.wav\n",
            "local.m3u8": hls.format("secret.mp3"),
            "remote.m3u8": hls.format(url),
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
        contents = [text.encode() for text in playlists.values()]
        for source in [*playlists, *contents, url, "file:secret.wav", "concat:secret.wav"]:
            with pytest.raises(UnreadableAudio):
                read_audio(source)
        assert not select.select([server], [], [], 0)[0]


def test_a_pipe_is_read_like_a_file():
    reading, writing = os.pipe()
    os.write(writing, WAV)
    os.close(writing)
    assert np.array_equal(read_audio(f"/dev/fd/{reading}").samples, CALL)
    os.close(reading)


FILES = [*LOSSLESS.values(), *LOSSY.values()]


@settings(seeded, max_examples=500)
@given(
    st.sampled_from(range(len(FILES))),
    st.dictionaries(st.integers(0, 120) | st.integers(0, 2000), st.integers(0, 255), max_size=8),
    st.none() | st.integers(0, 5000),
)
def test_a_damaged_file_is_heard_or_refused_in_words(index, damage, length):
    data = bytearray(FILES[index])
    for place, byte in damage.items():
        data[place] = byte
    try:
        utterance = read_utterance(bytes(data[:length]))
    except SaysoError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(utterance.power).all() and np.isfinite(utterance.snr)
