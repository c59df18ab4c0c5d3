import json

import pytest
from typer.testing import CliRunner

from sayso import InvalidInput, Verifier, examples
from sayso.cli import app
from tests.voices import TAKES

STRANGER = examples.phrase("ben", 1)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def ana():
    with Verifier() as verifier:
        verifier.enroll("Aña", TAKES)


def test_a_failure_shows_in_the_list_the_audit_and_the_stats():
    run("verify", "Aña", STRANGER, "--caller-id", "+34600", "--reference", "ticket 7")
    assert "Aña" in run("list", "--search", "ANA", "--only", "failing")
    assert not run("list", "--only", "locked")
    assert "+34600     ticket 7" in run("audit", "--since", "2020-01-01")
    assert json.loads(run("audit", "--since", "2999-01-01", "--json")) == []
    report = run("stats", "--security", "0.05%")
    assert all(part in report for part in ("1 reject", "+34600", "Aña", "is 0.05%"))
    assert json.loads(run("stats", "--json"))["reasons"] == {"wrong_speaker": 1}
    assert json.loads(run("stats", "--json", "--since", "2999-01-01"))["days"] == []
    with pytest.raises(InvalidInput):
        run("stats", "--since", "yesterday")


def test_a_take_is_vouched_for_and_undone():
    assert "Added a take" in run("vouch", "Aña", STRANGER)
    assert "vouched" in run("show", "Aña")
    assert "Removed 1" in run("undo", "Aña")


def test_a_key_can_be_for_enrolling():
    run("keys", "create", "menu", "--enroll-only")
    assert " enroll " in run("keys", "list")
