"""`sayso train` and `sayso calibrate`, on a little real speech."""

from importlib.util import find_spec
from pathlib import Path

import calls
import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from sayso import Audio, Verifier, examples
from sayso.archive import pack
from sayso.cli import app
from sayso.corpus import read_corpus, read_segments
from sayso.engine.catalog import load_model
from sayso.parallel import workers
from sayso.training import calibration, trials
from sayso.training.calibration import Calibration, Rates
from sayso.training.trainer import Trainer
from sayso.training.voices import is_held_out
from tests.cluster import kill_a_worker, two_workers
from tests.command import sayso
from tests.encoders import write_encoder
from tests.needs import need
from tests.scoring import enrol_ana, features, judged
from tests.training.folders import keenest, write_folder
from tests.voices import model_with


@pytest.fixture(scope="module")
def commands(shared):
    return keenest(shared / "speech" / "train-commands", 200)


@pytest.fixture
def strangers(commands, tmp_path):
    """Twelve speakers, with no transcripts."""
    held_out = sorted({s.speaker for s in commands if is_held_out(s.speaker)})[:12]
    chosen = [s for s in commands if s.speaker in held_out]
    return write_folder(tmp_path / "site", chosen, text=False, prefix="site-")


@pytest.fixture
def small(commands, tmp_path):
    speakers = sorted({s.speaker for s in commands}, key=lambda name: (is_held_out(name), name))
    chosen = {*speakers[:10], *speakers[-7:]}
    return write_folder(tmp_path / "small", [s for s in commands if s.speaker in chosen])


def mark(model, level=0.01):
    return model.backend.thresholds["speaker"].at(level)


def speaker_scores(model, tmp_path):
    """Of Ana and of Ben, against Ana's pass-phrase."""
    with Verifier(tmp_path / "voices.db", model=model) as verifier:
        verifier.enroll("ana", [examples.phrase("ana", take) for take in (1, 2, 3)])
        calls = (verifier.verify("ana", examples.phrase(voice, 4)) for voice in ("ana", "ben"))
        return [call.speaker_score for call in calls]


def test_calibrate_needs_only_speaker_labels_and_lowers_no_threshold(strangers, tmp_path):
    done = sayso("calibrate", strangers, "-o", tmp_path / "site.model")
    assert done.returncode == 0, done.stderr
    assert "before" in done.stdout and "after" in done.stdout
    old, new = load_model(), load_model(tmp_path / "site.model")
    assert new.backend.fusions != old.backend.fusions
    assert all(mark(new, level) >= mark(old, level) - 1e-9 for level in (0.01, 0.001))
    ana, ben = speaker_scores(new, tmp_path)
    assert ana > mark(new) > ben


def test_calibrate_will_not_fit_on_speakers_whom_the_network_heard(commands, tmp_path):
    heard = write_folder(
        tmp_path / "heard", [s for s in commands if not is_held_out(s.speaker)][:500]
    )
    done = sayso("calibrate", heard, "-o", tmp_path / "model")
    assert done.returncode == 2
    assert "whom the model was not trained on, not 0" in done.stderr
    assert not (tmp_path / "model").exists()


def test_calibrate_puts_an_encoder_in_the_model_file(strangers, tmp_path):
    encoder = write_encoder(tmp_path / "encoder.onnx")
    done = sayso("calibrate", strangers, "-o", tmp_path / "model", "--encoder", encoder)
    assert done.returncode == 0, done.stderr
    Path(encoder).unlink()  # the model holds its own copy
    model = load_model(tmp_path / "model")
    assert "encoder" in model.for_task("phrase").scorers
    ana, ben = speaker_scores(model, tmp_path)
    assert ana > mark(model) > ben


def test_calibrate_reads_a_plain_folder_for_each_speaker(strangers, tmp_path):
    segments = read_corpus(strangers).segments
    for segment, audio in zip(segments, read_segments(segments), strict=True):
        (folder := tmp_path / "plain" / segment.speaker / "video").mkdir(
            parents=True, exist_ok=True
        )
        soundfile.write(folder / f"{segment.id}.flac", audio.samples, audio.rate)
    done = sayso("calibrate", tmp_path / "plain", "-o", tmp_path / "model")
    assert "fitted on 8 speakers. On 4 others" in done.stdout, done.stderr


def test_with_no_data_calibrate_learns_from_the_stores_later_takes(shared, tmp_path):
    corpus = calls.read_corpus(shared / "speech" / "dev-ar")  # as a site's callers; nothing is kept
    rng = np.random.default_rng(0)
    with Verifier(model=model_with(), learn=True) as verifier:
        for name in sorted(corpus.gender)[:12]:
            said = zip(*(corpus.takes[name, word] for word in "186"), strict=False)
            takes = [Audio(calls.utterance(words, rng), 8000) for words in said]
            verifier.enroll(name, takes[:3], phrase="wahid thamaniya sitta")
            assert sum(verifier.verify(name, take).learned for take in takes[3:8]) >= 3
            if len(verifier.profiles()) == 5:
                assert "has 5 enrolled callers" in sayso("calibrate", "-o", tmp_path / "m").stderr
    done = sayso("calibrate", "-o", tmp_path / "model")
    assert "fitted on 8 speakers. On 4 others" in done.stdout, done.stderr
    old, new = load_model(), load_model(tmp_path / "model")
    fitted, shipped = (each.backend.fusions["phrase"].sums for each in (new, old))
    assert fitted["text_dependent"] != shipped["text_dependent"]
    assert fitted["words"] == shipped["words"]
    assert mark(new) >= mark(old)


@pytest.mark.parametrize(
    ("after", "worse"),
    [
        (Rates(0.04, 0.2, 0.008, 0.08), False),
        (Rates(0.06, 0.2, 0.005, 0.10), True),
        (Rates(0.04, 0.2, 0.020, 0.05), True),
        (Rates(0.04, 0.2, 0.001, 0.30), True),
    ],
)
def test_calibrate_says_when_the_new_model_did_worse(after, worse, tmp_path, monkeypatch):
    before = {"phrase": Rates(0.05, 0.2, 0.005, 0.10)}
    done = Calibration(load_model("picasso"), 8, 4, before, {"phrase": after})
    monkeypatch.setattr(calibration, "calibrate", lambda *_, **__: done)
    arguments = ["calibrate", str(examples.FOLDER), "-o", str(tmp_path / "model")]
    output = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    assert ("did worse than the old one (pass-phrase)" in output) == worse


@pytest.mark.parametrize("kind", ["classic", "default"])
def test_train_builds_a_model_that_tells_voices_apart(kind, small, tmp_path):
    need(kind == "classic" or find_spec("torch"), "training the networks needs PyTorch")
    done = sayso("train", small, "-o", tmp_path / "model", "--kind", kind, "--jobs", 1)
    assert done.returncode == 0, done.stderr
    model = load_model(tmp_path / "model")
    assert len(model.training_speakers) == 10
    assert not any(map(is_held_out, model.training_speakers))
    assert not (tmp_path / "model.training").exists()
    ana, ben = (
        judged(model, enrol_ana(model), features(model, examples.phrase(voice, 4))).scores[
            "speaker"
        ]
        for voice in ("ana", "ben")
    )
    assert ana > ben


def test_a_cluster_that_loses_a_worker_fits_the_same_model(small, tmp_path, monkeypatch):
    """Through the statistics passes of `train`, and the simulated trials of `calibrate` too."""
    killed = []

    def kill_once(results, total, description):
        for result in results:
            yield result
            if not killed:
                killed.append(kill_a_worker(address))

    def build(name, **where):
        with workers(**where) as pool:
            return pack(Trainer([read_corpus(small)], tmp_path / name, pool).build("classic"))

    expected = build("alone", jobs=1)
    monkeypatch.setattr(trials, "track", kill_once)
    with two_workers() as address:
        assert build("together", cluster=address) == expected
    assert killed


def test_an_output_that_is_a_folder_is_refused_before_any_work(tmp_path):
    done = sayso("train", tmp_path, "-o", tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "folder" in done.stderr
