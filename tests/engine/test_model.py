"""The shipped models on the example calls, whatever their exact scores."""

import pickle
from dataclasses import astuple

import numpy as np
import pytest

from sayso import examples
from sayso.audio import Audio, Utterance
from sayso.backend.fusion import Fusion
from sayso.engine.catalog import SHIPPED, SHIPPED_FOLDER, load_model, save_model
from sayso.errors import InvalidInput
from sayso.scorers.phonetic import StateStatistics
from sayso.training.voices import is_held_out
from sayso.words.password import Take, parse_digits
from tests.scoring import enrol_ana, features, judged


@pytest.mark.parametrize("name", SHIPPED)
def test_who_spoke_and_what_was_said_are_separate_scores(name):
    model = load_model(name)
    calls = examples.phrase("ana", 4), examples.phrase("ben", 4), examples.wrong_phrase("ana")
    owner, stranger, wrong = (judged(model, enrol_ana(model), features(model, c)) for c in calls)
    assert owner.scores["speaker"] > owner.marks["speaker"] > stranger.scores["speaker"]
    assert owner.scores["text"] > owner.marks["text"] > wrong.scores["text"]
    assert wrong.scores["speaker"] > stranger.scores["speaker"]


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("length", [1, 400, 8000])
def test_anything_that_is_heard_gets_finite_failing_scores(name, length):
    model = load_model(name)
    for scale in (0, 3000):
        noise = (scale * np.random.default_rng(0).normal(size=length)).astype(np.int16)
        found = judged(model, enrol_ana(model), model.extract(Utterance(Audio(noise, 8000))))
        assert np.isfinite(list(found.scores.values())).all()
        assert found.scores["speaker"] < found.marks["speaker"]


def test_a_learned_call_draws_the_voiceprint_towards_it():
    model = load_model()
    enrolled, call = enrol_ana(model), features(model, examples.phrase("ben", 1))
    adapted = model.adapt(enrolled, Take(call))
    before, after = (model.measure(each, call) for each in (enrolled, adapted))
    for name in "network.cosine", "phonetic.llr", "phonetic.timbre":
        assert after[name] > before[name]
    assert model.measure(adapted.enrolled, call) == before


def test_state_statistics_keep_each_visit_and_leave_out_silence():
    frames = np.arange(7, dtype=np.float32)[:, None]
    states, counts, means = astuple(StateStatistics.of(frames, np.array([-1, 4, -1, 4, 5, 4, -1])))
    assert (states.tolist(), counts.tolist(), means[:, 0].tolist()) == (
        [4, 5, 4],
        [2, 1, 1],
        [2, 4, 5],
    )


def test_a_sum_may_use_earlier_sums_products_and_gates():
    sums = {"a": {"x": 2.0, "bias": -6.0}, "gate": {"a": 1.0}, "b": {"gate*x": 4.0, "a": 1.0}}
    assert Fusion(sums, gates=("gate",))({"x": 3.0}) == {"x": 3, "a": 0, "gate": 0.5, "b": 6}


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_is_small_and_records_whom_it_heard(name):
    assert (SHIPPED_FOLDER / f"{name}.safetensors").stat().st_size < 15e6
    heard = load_model(name).training_speakers
    assert len(heard) > 1000
    assert not any(map(is_held_out, heard))


@pytest.mark.parametrize("name", SHIPPED)
def test_no_shipped_model_has_heard_a_development_speaker(name, shared):
    tables = (shared / "speech").glob("dev-*/utt2spk")
    speakers = {row.split()[1] for table in tables for row in table.read_text().splitlines()}
    assert speakers
    assert speakers.isdisjoint(load_model(name).training_speakers)


def test_a_used_model_can_be_saved_and_sent_to_a_worker(tmp_path):
    model = load_model()
    call = examples.phrase("ana", 4)
    expected = judged(model, enrol_ana(model), features(model, call))
    save_model(model, tmp_path / "copy")
    for copy in (load_model(tmp_path / "copy"), pickle.loads(pickle.dumps(model))):
        assert [s.digest for s in copy.scorers.values()] == [
            s.digest for s in model.scorers.values()
        ]
        assert judged(copy, enrol_ana(copy), features(copy, call)) == expected


@pytest.mark.parametrize("content", [None, b"", b"\x80\x04pickle"])
def test_a_file_that_is_no_model_is_refused_by_name(tmp_path, content):
    if content is not None:
        (tmp_path / "mine").write_bytes(content)
    with pytest.raises(InvalidInput, match="mine"):
        load_model(tmp_path / "mine")


@pytest.mark.parametrize("text", ["0864", "0 8 6 4", "0, 8, 6, 4", "08-64", "٠٨٦٤"])
def test_digits_are_read_as_people_write_them(text):
    assert parse_digits(text) == "0864"
