import numpy as np
import pytest
import soundfile

from sayso import corpus
from sayso.corpus import Segment, by_recording, read_corpus, read_segments
from sayso.errors import InvalidInput
from tests.audio.sounds import CALL, OTHER_PARTY, saved, stereo

RAMP = np.arange(16000, dtype=np.int16)
FILES = {
    "wav.scp": "r1 first call.wav\nr2 second.wav\n",
    "segments": "u1 r1 0.25 0.5\nu2 r2 0 1\nu3 r1 1.5 -1\n",
    "utt2spk": "u1 ana\nu2 ben\nu3 ana\n",
    "text": "u1 open  sesame\nu2 007\nu3\n",
    "spk2gender": "ana f\nben M\n",
}


@pytest.fixture
def folder(tmp_path):
    for name in ("first call.wav", "second.wav"):
        soundfile.write(tmp_path / name, RAMP, 8000)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_reads_a_folder(folder):
    found, first = read_corpus(folder), folder / "first call.wav"
    assert found.segments == (
        Segment("u1", "ana", "open sesame", first, 0.25, 0.5),
        Segment("u2", "ben", "007", folder / "second.wav", 0, 1),
        Segment("u3", "ana", "", first, 1.5, None),
    )
    assert (found.speakers, found.gender) == (("ana", "ben"), {"ana": "f", "ben": "m"})
    assert found.lexicon is None
    assert [len(group) for group in by_recording(found.segments)] == [2, 1]


def test_only_recordings_and_speakers_are_needed(folder, monkeypatch):
    data = folder / "data"
    data.mkdir()
    monkeypatch.chdir(folder)
    (data / "wav.scp").write_text(f"a {folder}/second.wav\nb second.wav\nc ../second.wav\n")
    (data / "utt2spk").write_text("a ana\nb ana\nc ben\n")
    segments = read_corpus("data").segments
    assert [(segment.id, segment.text) for segment in segments] == [("a", ""), ("b", ""), ("c", "")]
    assert all(np.array_equal(audio.samples, RAMP) for audio in read_segments(segments))


def test_segments_are_cut_from_one_decode(folder, monkeypatch):
    decoded, read = [], corpus.read_recording
    monkeypatch.setattr(
        corpus, "read_recording", lambda path, *_: decoded.append(path) or read(path)
    )
    cuts = read_segments(read_corpus(folder).segments)
    spans = [(audio.samples[0], len(audio.samples)) for audio in cuts]
    assert spans == [(2000, 2000), (0, 8000), (12000, 4000)]
    assert len(decoded) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(folder, encoding):
    clean = read_corpus(folder)
    for name, text in FILES.items():
        rows = [row.replace(" ", "\t", 1) + " " for row in text.splitlines()]
        (folder / name).write_bytes("\r\n\r\n".join(rows).encode(encoding))
    assert read_corpus(folder) == clean


def test_a_command_is_never_run(folder):
    (folder / "wav.scp").write_text(f"r1 touch {folder}/ran |\n")
    with pytest.raises(InvalidInput, match=r"wav\.scp, row 1: commands are never run"):
        read_corpus(folder)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wav.scp", "r1 second.wav\n\nr2 gone.wav", "wav.scp, row 3: no such file: 'gone.wav'"),
        ("wav.scp", "r1,second.wav", "wav.scp, row 1: expected id, path, with a space"),
        ("wav.scp", "r1 second.wav", "segments, row 2: recording 'r2' is not in wav.scp"),
        ("utt2spk", "u1 ana\nu1 ben", "utt2spk, row 2: 'u1' is already in row 1"),
        ("utt2spk", "u1 ana", "segments, row 2: 'u2' is not in utt2spk"),
        ("utt2spk", "u1,ana", "utt2spk, row 1: expected id, speaker, with spaces"),
        ("text", "u1,hello", "text, row 1: 'u1,hello' is not in segments"),
        ("segments", "u1 r1 0 1 2\nu2 r1 0 1\nu3 r1 0 1", "row 1: the channel must be 0 or 1"),
        ("reco2file_and_channel", "r1 first C", "row 1: the channel must be A or B"),
        ("spk2gender", "ana 1", "spk2gender, row 1: gender must be m or f"),
        ("segments", "u1 r1 0,5 1\nu2 r1 0 1\nu3 r1 0 1", "segments, row 1: times must be"),
        ("segments", "u1 r1 0 1\nu2 r1 2 1\nu3 r1 0 1", "segments, row 2: a segment cannot"),
        ("segments", "u1 r1 0 1\nu2 r1 0 nan\nu3 r1 0 1", "segments, row 2: a segment cannot"),
        ("segments", "u1 r1 0 1\nu2 r1 0 1\nu3 r1 1 9", "2.00 s, before segment 'u3' does"),
    ],
)
def test_a_fault_is_named(folder, name, text, message):
    (folder / name).write_bytes(text.encode("latin-1"))
    with pytest.raises(InvalidInput, match=message):
        read_segments(read_corpus(folder).segments)


def test_another_kind_of_folder_is_named(tmp_path):
    with pytest.raises(InvalidInput, match="nor any audio"):
        read_corpus(tmp_path)


def test_the_folder_names_each_speakers_side(folder):
    (folder / "second.wav").write_bytes(saved(stereo(CALL, OTHER_PARTY)))
    (folder / "wav.scp").write_text("r1 second.wav\nr2 second.wav\n")
    (folder / "segments").write_text("u1 r1 0 1\nu2 r2 0 1\nu3 r1 0 1 1\n")
    with pytest.raises(InvalidInput, match=r"different voices.*reco2file_and_channel$"):
        read_segments(read_corpus(folder).segments)
    (folder / "reco2file_and_channel").write_text("r1 second A\nr2 second B\n")
    heard = [audio.samples for audio in read_segments(read_corpus(folder).segments)]
    assert np.array_equal(heard, [CALL[:8000], OTHER_PARTY[:8000], OTHER_PARTY[:8000]])
