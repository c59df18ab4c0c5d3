"""A scorer from outside the package takes part in everything, with its own threshold."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import sayso
from sayso import examples
from sayso.audio import read_audio
from sayso.backend.thresholds import Threshold
from sayso.engine.catalog import load_model, save_model
from sayso.scorers import base
from sayso.scorers.base import Scorer
from sayso.scorers.embedding import EmbeddingScorer
from tests.voices import KEY, TAKES


@dataclass(frozen=True)
class LevelScorer(Scorer[float, float, float], kind="level"):
    """How far a call is from the loudness of the takes."""

    unit: float

    def extract(self, utterance):
        return float(20 * np.log10(utterance.samples.std()))

    def enroll(self, password, takes):
        return float(np.mean([take.data for take in takes]))

    def summarise(self, enrolled, take):
        return take.data

    def adapt(self, enrolled, learned):
        return float(np.mean([enrolled, *learned]))

    def compare(self, template, call, prompt="", cohort=None):
        return {"gap": abs(call - template) / self.unit}


@pytest.fixture
def model(tmp_path):
    old = load_model()
    fusions = {
        kind: replace(fusion, sums=fusion.sums | {"level": {"meter.gap": -1.0}})
        for kind, fusion in old.backend.fusions.items()
    }
    thresholds = old.backend.thresholds | {"level": Threshold(-1.0)}
    backend = replace(old.backend, fusions=fusions, thresholds=thresholds)
    new = replace(old, scorers=old.scorers | {"meter": LevelScorer(6.0)}, backend=backend)
    save_model(new, tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def store(tmp_path):
    with sayso.Verifier(tmp_path / "voices.db", key=KEY) as verifier:
        verifier.enroll("ana", TAKES)
    return tmp_path / "voices.db"


def forbid(*_):
    pytest.fail("a template was rebuilt")


def test_its_score_must_pass_too_and_no_other_template_is_rebuilt(store, model, monkeypatch):
    monkeypatch.setattr(EmbeddingScorer, "enroll", forbid)
    quiet = sayso.Audio(read_audio(examples.phrase("ana", 4)).samples // 8, 8000)
    with sayso.Verifier(store, model=model, key=KEY, learn=True) as verifier:
        assert verifier.verify("ana", quiet).reason == "wrong_level"
        monkeypatch.setattr(LevelScorer, "enroll", forbid)
        result = verifier.verify("ana", examples.phrase("ana", 5))
        assert (result.accepted, result.learned) == (True, True)


def test_a_template_is_named_by_its_scorers_weights_and_code(tmp_path, monkeypatch):
    before = LevelScorer(6.0).digest
    assert LevelScorer(6.0).digest == before != LevelScorer(7.0).digest
    (tmp_path / "hmms.py").write_text("ROUNDS = 4\n")
    monkeypatch.setattr(base, "SHARED_CODE", (*base.SHARED_CODE, tmp_path))
    monkeypatch.setattr(base, "_code_version", base._code_version.__wrapped__)
    edited = LevelScorer(6.0).digest
    (tmp_path / "hmms.py").write_text("ROUNDS = 5\n")
    assert len({before, edited, LevelScorer(6.0).digest}) == 3
