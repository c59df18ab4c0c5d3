import json
import subprocess
import sys

import pytest

from sayso import cli, examples
from tests.voices import DIGIT_TAKES, KEY, TAKES

CALL = examples.phrase("ana", 4)
IMPOSTOR = examples.phrase("ben", 1)


@pytest.fixture
def run(monkeypatch, capsys):
    """Run a command in this process. Give its status, and its output or its one line of error."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["sayso", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        out, error = capsys.readouterr()
        assert error.count("\n") <= 1
        return stop.value.code, out + error

    return command


@pytest.fixture
def enrolled(run):
    assert run("enroll", "ana", *TAKES) == (0, "Enrolled ana with 3 takes.\n")


@pytest.fixture
def silence(tmp_path):
    (path := tmp_path / "silence.sln").write_bytes(bytes(32000))
    return path


def verify(run, *arguments):
    status, output = run("verify", *arguments, "--json")
    return status, json.loads(output)


def test_each_decision_has_its_status_and_json(run, enrolled, silence):
    outcomes = [verify(run, "ana", call) for call in (CALL, IMPOSTOR, CALL, silence)]
    assert [(status, result["decision"], result["reason"]) for status, result in outcomes] == [
        (0, "accept", "match"),
        (1, "reject", "wrong_speaker"),
        (1, "reject", "replay"),
        (3, "retry", "no_speech"),
    ]
    assert outcomes[0][1]["speaker_score"] > outcomes[1][1]["speaker_score"]
    assert outcomes[3][1]["speaker_score"] is outcomes[3][1]["text_score"] is None


def test_bad_input_gets_one_line_that_names_it(run, enrolled, silence, tmp_path):
    for arguments, status, named in [
        (("verify", "nobody", CALL), 2, "nobody"),
        (("verify", "ana", tmp_path / "absent.wav"), 2, "absent.wav"),
        (("verify", "ana", CALL, "--security", "9%"), 2, "0.05%"),
        (("enroll", "ana", *TAKES), 2, "--replace"),
        (("enroll", "ben", IMPOSTOR, silence), 3, "silence.sln"),
        (("enroll", "ben", *TAKES, "--digits", "one"), 2, "digits"),
        (("undo", "ana", "--since", "lately"), 2, "lately"),
        (("expire", "90"), 2, "90d"),
        (("export", tmp_path / "backup"), 2, "SAYSO_PASSPHRASE"),
        (("show", "ana", "--store", tmp_path / "typo.db"), 2, "typo.db"),
        (("list", "--store", tmp_path), 2, tmp_path.name),
    ]:
        code, output = run(*arguments)
        assert (code, named in output, "unexpected" in output) == (status, True, False), output
    assert list(tmp_path.iterdir()) == [silence]


def test_digits_one_by_one_and_their_challenge(run):
    outputs = [
        run("enroll", "dee", take, "--digits", digits)[1]
        for take, digits in zip(DIGIT_TAKES, examples.ENROLMENT_DIGITS, strict=True)
    ]
    assert "2 more takes" in outputs[0]
    assert "Enrolled" in outputs[2]
    call = examples.digits("ana", "1864")
    assert run("verify", "dee", call)[0] == 2
    assert verify(run, "dee", call, "--prompt", "7302")[1]["reason"] == "wrong_text"
    assert run("verify", "dee", call, "--prompt", "1864")[0] == 0
    digits = run("challenge", "dee")[1].strip()
    assert verify(run, "dee", call)[1]["prompt"] == digits


def test_confirm_show_and_undo(run, enrolled):
    attempt = verify(run, "ana", CALL, "--no-learn")[1]["attempt"]
    assert attempt not in run("show", "ana")[1]
    assert run("confirm", "ana", attempt)[0] == 0
    assert f"{attempt}  confirmed" in run("show", "ana")[1]
    assert "Removed 0" in run("undo", "ana", "--since", "2999-01-01")[1]
    assert "Removed 1" in run("undo", "ana", "--since", "2020-01-01T10:00Z")[1]
    actions = [event["action"] for event in json.loads(run("audit", "ana", "--json")[1])]
    assert actions == ["enroll", "accept", "confirm", "undo"]


def test_lock_and_unlock(run, enrolled):
    assert [verify(run, "ana", IMPOSTOR)[0] for _ in range(5)] == [1] * 5
    assert verify(run, "ana", CALL)[1]["reason"] == "locked"
    assert "locked until" in run("list")[1]
    run("unlock", "ana")
    assert run("verify", "ana", CALL)[0] == 0


def test_a_name_is_printed_as_it_is_until_it_is_deleted(run):
    name = "[bold]Zoë[/] :smile: " + "x" * 150
    run("enroll", name, *TAKES, "--consent", "[link=form 7]")
    assert all(name in run(*command)[1] for command in (["list"], ["show", name], ["audit"]))
    assert "[link=form 7]" in run("show", name)[1]
    assert run("expire", "1h") == (0, "Deleted 0 profiles.\n")
    assert run("delete", name)[0] == 0
    assert run("list", "--json") == (0, "[]\n")


def test_rotate_then_move_to_another_store(run, enrolled, location, tmp_path, monkeypatch):
    assert run("master-key", "rotate")[0] == 0
    *_, current, old = run("master-key", "status")[1].splitlines()
    assert (current.split()[1:], old.split()[1:]) == (["1", "current"], ["0", "not", "needed"])
    assert run("master-key", "retire", old.split()[0])[0] == 0
    monkeypatch.setenv("SAYSO_PASSPHRASE", "correct horse battery")
    assert run("export", tmp_path / "backup")[0] == 0
    monkeypatch.setenv("SAYSO_KEY", KEY)
    assert "wrong master key" in run("list")[1]
    monkeypatch.setenv("SAYSO_STORE", location)
    assert run("import", tmp_path / "backup") == (0, "Imported 1 profile.\n")
    assert run("verify", "ana", CALL)[0] == 0


def test_verify_loads_no_heavy_library(enrolled):
    command = [sys.executable, "-X", "importtime", "-m", "sayso", "verify", "ana", CALL]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlalchemy" in loaded
    assert not loaded & {"alembic", "fastapi", "matplotlib", "psycopg", "rich", "scipy"}
