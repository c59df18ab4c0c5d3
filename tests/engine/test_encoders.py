import huggingface_hub
import numpy as np
import pytest

from sayso import examples
from sayso.audio import Audio, Utterance, read_utterance
from sayso.engine.encoder_files import read_encoder
from sayso.errors import InvalidInput
from tests.encoders import write_encoder


def test_the_front_end_follows_the_files_metadata(tmp_path):
    plain = read_encoder(write_encoder(tmp_path / "a.onnx")).front_end
    named = write_encoder(tmp_path / "b.onnx", framework="wespeaker", sample_rate="8000")
    other = read_encoder(named).front_end
    assert (plain.rate, plain.window, other.rate, other.window) == (16000, "povey", 8000, "hamming")


def test_an_embedding_does_not_depend_on_the_gain(tmp_path):
    encoder, loud = (
        read_encoder(write_encoder(tmp_path / "a.onnx")),
        read_utterance(examples.phrase("ana", 1)),
    )
    quiet = Utterance(Audio(loud.audio.samples // 4, 8000))
    assert encoder.extract_embedding(loud) @ encoder.extract_embedding(quiet) > 0.99
    assert np.linalg.norm(encoder.extract_embedding(loud)) == pytest.approx(1)


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")
    for path in (write_encoder(tmp_path / "narrow.onnx", bands=40), tmp_path / "text.onnx"):
        with pytest.raises(InvalidInput, match=r"\.onnx: not an ONNX model that takes"):
            read_encoder(str(path))
    with pytest.raises(InvalidInput, match="no such file"):
        read_encoder("models/missing.onnx")


def test_a_hub_name_finds_the_one_onnx_file(tmp_path, monkeypatch):
    file = write_encoder(tmp_path / "a.onnx")
    listing = {"lab/one": ["README.md", "a.onnx"], "lab/two": ["a.onnx", "b.onnx"]}
    monkeypatch.setattr(huggingface_hub, "list_repo_files", listing.__getitem__)
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda _, name, revision: tmp_path / name
    )
    for name in ("lab/one", "lab/two/a.onnx"):
        assert np.array_equal(read_encoder(name).graph.onnx, read_encoder(file).graph.onnx)
    with pytest.raises(InvalidInput, match=r"name one, such as lab/two/a\.onnx"):
        read_encoder("lab/two")
