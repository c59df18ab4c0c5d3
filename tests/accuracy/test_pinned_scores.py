"""The shipped models, and model files that earlier releases wrote, give the scores they gave."""

import subprocess
from pathlib import Path

import pytest

from sayso.engine.catalog import SHIPPED
from tests.accuracy.pins import TOLERANCE, pinned, scores
from tests.needs import need

HERE = Path(__file__).parent
FIRST_RELEASE = "db718fc"


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model(name):
    assert scores(name) == pytest.approx(pinned(name), abs=TOLERANCE)


def test_a_model_that_calibrate_wrote_in_0_1_0():
    """It is picasso, with the stand-in of tests/encoders.py as its encoder.

    Encoders now skip pauses, which moves these scores by up to 0.12.
    """
    found = scores(HERE / "calibrated-0.1.0.model")
    assert found == pytest.approx(pinned("calibrated 0.1.0"), abs=0.15)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_copy_of_a_model_of_0_1_0(name, tmp_path):
    show = ["git", "show", f"{FIRST_RELEASE}:src/sayso/models/{name}.safetensors"]
    done = subprocess.run(show, cwd=HERE, capture_output=True, check=False)
    need(done.returncode == 0, "the project's history is not here")
    (tmp_path / "model").write_bytes(done.stdout)
    assert scores(tmp_path / "model") == pytest.approx(pinned(f"{name} 0.1.0"), abs=TOLERANCE)
