import os
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from tests.needs import need
from tests.postgres import location, postgres  # noqa: F401
from tests.talk import listener, readers  # noqa: F401

SHARED = Path(__file__).resolve().parents[2] / "shared"

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for the commands that tests start
threadpool_limits(1)


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and reference tools beside the checkout."""
    need((SHARED / "speech").is_dir(), "the speech corpora are not in ../shared")
    return SHARED


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own store, key and settings."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    for name in list(os.environ):
        if name.startswith("SAYSO_") and not name.startswith("SAYSO_TEST_"):
            monkeypatch.delenv(name)
    return home
