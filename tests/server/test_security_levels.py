"""Any rate from 0.05% to 5% gives the same threshold through every interface."""

import json

import pytest
from typer.testing import CliRunner

from sayso import InvalidInput, Verifier, examples
from sayso.cli import app
from tests.server.serving import TAKES, problem, serve_in_thread

STRANGER = examples.phrase("ben", 1)
LEVELS = ("5%", "2.5%", "0.07%", "0.05%")


def test_python_the_command_line_and_http_agree(tmp_path):
    with Verifier() as verifier:
        verifier.enroll("ana", TAKES)
        marks = [verifier.verify("ana", STRANGER, security=s).speaker_threshold for s in LEVELS]
        assert marks == sorted(set(marks))
        for level, mark in zip(LEVELS, marks, strict=True):
            verifier.unlock("ana")
            command = ["verify", "ana", str(STRANGER), "--json", "--security", level]
            assert json.loads(CliRunner().invoke(app, command).stdout)["speaker_threshold"] == mark
    with serve_in_thread(tmp_path, security="5%") as server:
        admin, name = server.admin, server.admin.enrol()
        assert [
            admin.verify(name, STRANGER, security=s)["speaker_threshold"] for s in LEVELS
        ] == marks
        assert all(admin.call(name, security=level)["token"] for level in LEVELS)
        for level in ("0.04%", "6%"):
            assert problem(admin.send_audio(name, "verify", STRANGER, security=level))[0] == 422
            with pytest.raises(InvalidInput):
                Verifier(security=level)
