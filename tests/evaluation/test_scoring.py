import csv
import os
import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile

from sayso import Verifier, examples
from sayso.backend.thresholds import Threshold
from sayso.engine.catalog import load_model
from sayso.errors import InvalidInput
from sayso.evaluation import batches, scoring, worker
from sayso.evaluation.scoring import score
from sayso.evaluation.summary import evaluate
from sayso.evaluation.tables import write_table
from tests.cluster import kill_a_worker, two_workers
from tests.command import sayso
from tests.scoring import with_thresholds

HEADER = ["model", "audio", "text", "label"]
ENROLL = [
    *((voice, examples.phrase(voice, take), "") for voice in examples.VOICES for take in (1, 2, 3)),
    *(("=pin", examples.digits("ana", said), said) for said in examples.ENROLMENT_DIGITS),
]
TRIALS = [
    *(
        (model, examples.phrase(voice, take), "", "target" if model == voice else "impostor")
        for take in (4, 5, 6)
        for voice in examples.VOICES
        for model in examples.VOICES
    ),
    ("ana", examples.wrong_phrase("ana"), "", "wrong-text"),
    ("ben", examples.phrase("ana", 1), "", "impostor"),  # also one of Ana's takes
    ("=pin", examples.digits("ana", "1864"), "1864", "target"),
    ("=pin", examples.digits("ana", "1864"), "0732", "wrong-text"),
    ("=pin", examples.digits("ben", "1864"), "1864", "impostor"),
]


@pytest.fixture
def lists(tmp_path):
    def write(trials=TRIALS, enroll=ENROLL):
        write_table(tmp_path / "enroll.tsv", HEADER[:3], enroll)
        write_table(tmp_path / "trials.tsv", HEADER, trials)
        return tmp_path / "enroll.tsv", tmp_path / "trials.tsv", tmp_path / "scores.tsv"

    return write


@pytest.fixture
def small_batches(monkeypatch):
    """So that these few trials need many batches and rounds, as a million do."""
    for name, size in (("RECORDINGS", 3), ("MODELS", 1), ("RUN", 2)):
        monkeypatch.setattr(batches, name, size)


@pytest.fixture(scope="module")
def eager():
    """The default model, learning from any accepted call, so that tests of order can fail."""
    return with_thresholds(load_model(), learn_margin=0)


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def scored(files, **options):
    score(*files, **options)
    return rows(files[2])


def test_the_command_scores_and_evaluate_reads_the_result(lists):
    enroll, trials, output = lists()
    run = sayso("score", enroll, trials, "-o", output)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (0, "", 1), run.stderr
    written = rows(output)
    assert list(written[0]) == [*HEADER, "speaker_score", "text_score", "decision"]
    assert [{name: row[name] for name in HEADER} for row in written] == rows(trials)
    evaluation = evaluate(output)
    assert evaluation.speaker.eer < 0.2
    assert evaluation.text.eer < 0.2


@pytest.mark.parametrize("learn", [False, True])
def test_scores_and_decisions_are_those_of_verify(lists, tmp_path, eager, learn):
    with Verifier(tmp_path / "voices.db", model=eager, learn=learn) as verifier:
        for name in ("ana", "ben", "=pin"):
            takes, digits = zip(*(row[1:] for row in ENROLL if row[0] == name), strict=True)
            verifier.enroll(name, takes, digits=digits if digits[0] else None)
        trials = [trial for trial in TRIALS if trial[2] != "0732"]  # to `verify`, a replay
        results = [
            verifier.verify(name, call, prompt=text or None) for name, call, text, _ in trials
        ]
    assert any(result.learned for result in results) == learn
    written = scored(lists(trials), model=eager, learn=learn, jobs=1)
    for row, result in zip(written, results, strict=True):
        assert row["decision"] == result.decision
        assert float(row["speaker_score"]) == pytest.approx(result.speaker_score, abs=1e-3)
        assert float(row["text_score"]) == pytest.approx(result.text_score, abs=1e-3)


def test_labels_are_never_read(lists):
    labelled = scored(lists(), learn=True, jobs=1)
    blind = scored(lists([(*trial[:3], "?") for trial in TRIALS]), learn=True, jobs=1)
    assert blind == [row | {"label": "?"} for row in labelled]


def test_the_security_level_sets_the_threshold(lists):
    options = {"model": with_thresholds(load_model(), speaker=Threshold(-1e9, 2e9)), "jobs": 1}
    assert score(*lists(), **options).accepted > 0
    assert score(*lists(), security="0.1%", **options).accepted == 0


def test_what_cannot_be_judged_is_a_retry_and_the_run_goes_on(lists, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(16000), 8000)
    (tmp_path / "broken.wav").write_text("This is not audio. " * 100)
    call = examples.phrase("ana", 4)
    enroll = [
        *ENROLL,
        *(("mute", take, "") for take in (call, call, "silence.wav")),
        *(("few", call, ""),) * 2,
        *(("short", examples.digits("ana", "1864"), "1864"),) * 3,
        *(
            ("mixed", take, "")
            for take in (call, examples.phrase("ben", 4), examples.phrase("ben", 5))
        ),
    ]
    trials = [("ana", "silence.wav"), ("ana", "broken.wav"), ("mute", call), ("few", call)]
    files = lists([*trials, ("short", call, "1864"), ("mixed", call), ("ana", call)], enroll)
    done = score(*files, jobs=1)
    added = [list(row.values())[-3:] for row in rows(files[2])]
    assert added[:5] == [["", "", "retry"]] * 5
    assert all(map(all, added[5:]))
    causes = ["'mute'", "'few'", "'short'", "silence.wav: ", "broken.wav: "]
    assert all(cause in line for cause, line in zip(causes, done.problems, strict=True))


def test_a_list_whose_models_all_fail_is_all_retries(lists):
    assert score(*lists(TRIALS[:1], ENROLL[:2]), jobs=1).retries == 1


def test_a_stereo_call_is_scored_on_the_chosen_side(lists, tmp_path):
    sides = [
        soundfile.read(examples.phrase(voice, 4), dtype="int16")[0] for voice in ("ben", "ana")
    ]
    stereo = np.stack([np.resize(sides[0], len(sides[1])), sides[1]], axis=1)
    soundfile.write(tmp_path / "both.wav", stereo, 8000)
    files = lists([("ana", "both.wav"), ("ana", examples.phrase("ana", 4))])
    assert "`channel`" in score(*files, jobs=1).problems[0]
    chosen, mono = scored(files, channel="right", jobs=1)
    assert chosen["speaker_score"] == mono["speaker_score"]


@pytest.mark.parametrize("option", [{"channel": "middle"}, {"encoding": "x"}, {"security": "9%"}])
def test_a_bad_option_is_an_error_and_writes_nothing(lists, option):
    files = lists()
    with pytest.raises(InvalidInput):
        score(*files, jobs=1, **option)
    assert sorted(files[2].parent.iterdir()) == list(files[:2])


@pytest.mark.parametrize("name", ["enroll.tsv", "trials.tsv", "link.tsv", "call.wav"])
def test_an_input_is_never_overwritten(lists, tmp_path, name):
    shutil.copy(examples.phrase("ana", 4), tmp_path / "call.wav")
    enroll, trials, _ = lists([("ana", "call.wav")])
    (tmp_path / "link.tsv").symlink_to(trials)
    before = (tmp_path / name).read_bytes()
    with pytest.raises(InvalidInput, match="one of the inputs"):
        score(enroll, trials, tmp_path / name, jobs=1)
    assert (tmp_path / name).read_bytes() == before


def test_a_score_file_can_be_scored_again(lists, tmp_path):
    enroll, _, first = files = lists()
    assert scored(files, jobs=1) == scored((enroll, first, tmp_path / "again.tsv"), jobs=1)


@pytest.mark.parametrize("learn", [False, True])
def test_each_recording_is_heard_once_however_trials_are_cut(
    lists, eager, learn, monkeypatch, request
):
    whole = scored(lists(), model=eager, learn=learn, jobs=1)
    request.getfixturevalue("small_batches")
    heard, read = Counter(), worker.Call.read
    monkeypatch.setattr(
        worker.Call,
        "read",
        lambda model, path, *options: heard.update([path]) or read(model, path, *options),
    )
    assert scored(lists(), model=eager, learn=learn, jobs=1) == whole
    assert heard == Counter({str(row[1]) for row in ENROLL + TRIALS})


@pytest.mark.parametrize("learn", [False, True])
def test_cores_and_a_cluster_that_loses_a_worker_agree(
    lists, eager, learn, small_batches, monkeypatch
):
    def run(**where):
        return scored(lists(), model=eager, learn=learn, **where)

    def kill_midway(results, total, description):
        for number, result in enumerate(results):
            if (description, number) == ("Scoring", 1):
                killed.append(kill_a_worker(address))
            yield result

    expected, killed = run(jobs=1), []
    assert run(jobs=2) == expected
    with two_workers() as address:
        assert run(cluster=address) == expected
        monkeypatch.setattr(scoring, "track", kill_midway)
        assert run(cluster=address) == expected
    assert len(killed) == 1


def test_the_command_loads_no_heavy_library(lists):
    enroll, trials, output = lists()
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    run = sayso("score", enroll, trials, "-o", output, "--jobs", 1, env=environment)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "sayso.evaluation.worker" in loaded
    assert not loaded & {"rich", "scipy", "sqlalchemy", "matplotlib", "distributed"}
