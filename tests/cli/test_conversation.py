import csv
import json

from tests.cli.test_enrolment_list import listed, report  # noqa: F401
from tests.cli.test_profiles import run  # noqa: F401
from tests.encoders import write_encoder
from tests.talk import saved

# ruff: noqa: F811


def test_free_speech_from_a_list_and_from_files(run, listed, readers, tmp_path):
    files = [saved(audio, tmp_path / f"{n}.wav") for n, audio in enumerate(readers[1])]
    path = listed([("ben", "0.wav", "any words, 12"), ("ben", "1.wav"), ("brief", "2.wav")])
    status, output = run("enroll", "--free", "--list", path)
    assert status == 2 and "sayso encoder add" in output
    run("encoder", "add", write_encoder(tmp_path / "encoder.onnx"))
    status, found = report(run, path, "--free")
    assert (status, found["enrolled"], found["remarks"][0]["reason"]) == (1, 1, "too_little_speech")
    status, output = run("verify", "ben", files[2])
    assert status == 0 and "text score" not in output
    assert "more seconds of speech needed" in run("enroll", "brief", "--free", files[2])[1]


def test_the_watchlist(run, listed, readers, tmp_path):
    files = [saved(audio, tmp_path / f"{n}.wav") for n, audio in enumerate(readers[2])]
    status, output = run("watch", "add", "case 7", *files[:2])
    assert status == 2 and "sayso encoder add" in output
    run("encoder", "add", write_encoder(tmp_path / "encoder.onnx"))
    assert run("watch", "add", "case 7", *files[:2])[1].startswith("Watching for case 7, with 1")
    assert json.loads(run("watch", "list", "--json")[1])[0]["label"] == "case 7"
    assert "watchlist: the voice of 'case 7'" in run("enroll", "eve", "--free", *files[:2])[1]
    assert "watchlist: case 7" in run("verify", "eve", files[2])[1]
    assert "WATCHED VOICE" in run("stats")[1]
    assert run("watch", "rebuild")[0] == run("watch", "remove", "case 7")[0] == 0
    assert run("watch", "list") == (0, "")
    status, found = report(run, listed([("alias", "0.wav"), ("alias", "1.wav")]), "--free")
    assert (status, found["remarks"][0]["detail"]) == (0, "the recording of 'eve'")


def test_score_gives_what_verify_does(run, readers, tmp_path):
    files = [saved(audio, tmp_path / f"{n}.wav") for n, audio in enumerate(readers[1])]
    (tmp_path / "enroll.tsv").write_text("model\taudio\ttext\nben\t0.wav\t12\nben\t1.wav\thello\n")
    (tmp_path / "trials.tsv").write_text("model\taudio\ttext\nben\t2.wav\t99\n")
    encoder, scores = write_encoder(tmp_path / "encoder.onnx"), tmp_path / "scores.tsv"
    command = "score", tmp_path / "enroll.tsv", tmp_path / "trials.tsv", "-o", scores, "--free"
    assert run(*command) == (2, "sayso: free speech needs an encoder; give --encoder\n")
    assert run(*command, "--encoder", encoder, "--jobs", 1)[0] == 0
    (row,) = csv.DictReader(scores.read_text().splitlines(), delimiter="\t")
    run("encoder", "add", encoder)
    run("enroll", "ben", "--free", *files[:2])
    score = json.loads(run("verify", "ben", files[2], "--json")[1])["speaker_score"]
    assert (row["text"], row["text_score"], row["speaker_score"]) == ("99", "", f"{score:.6f}")
