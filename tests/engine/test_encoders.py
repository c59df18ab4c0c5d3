import hashlib
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import huggingface_hub
import numpy as np
import pytest

from sayso import examples
from sayso.audio import Audio, Utterance, read_utterance
from sayso.engine import encoder_files
from sayso.engine.catalog import load_model
from sayso.engine.encoder import with_encoder, without_encoder
from sayso.engine.encoder_files import read_encoder
from sayso.errors import InvalidInput
from tests.command import sayso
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


@contextmanager
def hub_serving(data):
    """A server on this machine that answers as Hugging Face does, and the paths it was asked."""
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(200 if data else 403)
            self.send_header("X-Repo-Commit", encoder_files.PINS[encoder_files.USUAL][0])
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.mark.parametrize("served", ["right", "altered", "refused"])
def test_the_command_fetches_a_pinned_file_or_changes_nothing(tmp_path, served):
    """With the real client. The stand-in's checksum takes the place of the usual one."""
    data = Path(write_encoder(tmp_path / "a.onnx")).read_bytes()
    revision, digest = encoder_files.PINS[encoder_files.USUAL][0], hashlib.sha256(data).hexdigest()
    program = (
        "from sayso import cli; from sayso.engine.encoder_files import PINS, USUAL;"
        f"PINS[USUAL] = {(revision, digest)}; cli.main()"
    )
    with hub_serving({"right": data, "altered": data + b" ", "refused": b""}[served]) as (
        url,
        asked,
    ):
        settings = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hub"), "NO_PROXY": "127.0.0.1"}
        command = [sys.executable, "-c", program, "encoder", "add"]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert f"/csukuangfj/speaker-embedding-models/resolve/{revision}/3dspeaker" in " ".join(asked)
    shown = json.loads(sayso("encoder", "show", "--json").stdout)
    if served == "right":
        assert (done.returncode, shown["sha256"]) == (0, digest), done.stderr
        assert "no encoder" in sayso("encoder", "remove").stdout
    else:
        assert (done.returncode, shown) == (2, None)
        assert "give the file's path" in done.stderr


def test_an_encoder_comes_off_as_it_went_on(tmp_path):
    model, encoder = load_model(), read_encoder(write_encoder(tmp_path / "a.onnx"))
    twice = with_encoder(with_encoder(model, encoder), encoder)
    assert twice.backend == with_encoder(model, encoder).backend != model.backend
    bare = without_encoder(twice)
    assert (bare.backend, list(bare.scorers)) == (model.backend, list(model.scorers))
