import json
import os

import pytest

import sayso
from sayso import examples
from tests.cli.test_profiles import run  # noqa: F401
from tests.command import sayso as command
from tests.voices import KEY, TAKES

BEN = [examples.phrase("ben", take) for take in (1, 2, 3)]
GOOD = [
    *(("ana", take, "", "form 7") for take in TAKES),
    *(("=ben", take) for take in BEN),
    *(("pin", examples.digits("ana", said), said) for said in examples.ENROLMENT_DIGITS),
]


@pytest.fixture
def listed(tmp_path):
    def write(rows):
        lines = [("model", "audio", "text", "consent"), *rows]
        (tmp_path / "list.tsv").write_text("".join("\t".join(map(str, r)) + "\n" for r in lines))
        return tmp_path / "list.tsv"

    return write


def report(run, *arguments):  # noqa: F811
    status, output = run("enroll", "--json", "--jobs", 1, "--list", *arguments)
    return status, json.loads(output)


def test_bad_rows_stop_nothing_and_are_each_explained(listed):
    bad = [
        ("quote", '"open.wav'),
        *(("lost", take) for take in (*TAKES[:2], "missing.wav")),
        *(("few", take) for take in TAKES[:2]),
        *(("copy", take) for take in (*TAKES[:2], TAKES[0])),
        *(("mixed", take, text) for take, text in zip(TAKES, ("12", "hello", "12"), strict=True)),
        *(("wide", take) for take in TAKES),
        ("wide", TAKES[0], "", "", "one cell too many"),
        ("", TAKES[0]),
    ]
    done = command("enroll", "--list", listed([*bad, *GOOD]), "--jobs", 2)
    assert done.returncode == 1 and "3 enrolled, 0 enrolled already, 7 refused" in done.stderr
    table = {line.split()[0]: line for line in done.stdout.splitlines()}
    for name, why in {
        "quote": "row 2: a quotation mark",
        "lost": "missing.wav",
        "few": "too_few_takes",
        "copy": "copied_take",
        "mixed": "row 12",
        "wide": "row 17: 5 cells",
    }.items():
        assert why in table[name]
    with sayso.Registry() as registry:
        found = [(each.name, each.kind, each.consent, each.ready) for each in registry.profiles()]
    assert found == [
        ("=ben", "phrase", None, True),
        ("ana", "phrase", "form 7", True),
        ("pin", "digits", None, True),
    ]


def test_a_run_resumes_even_when_it_replaces(run, listed):  # noqa: F811
    assert run("enroll", "=ben", BEN[0])[0] == 0  # unfinished, and so begun again
    assert run("enroll", "ana", *TAKES)[0] == 0
    path = listed(GOOD)
    for options, enrolled in [((), 2), ((), 0), (["--replace"], 1), (["--replace"], 0)]:
        totals = {"enrolled": enrolled, "skipped": 3 - enrolled, "refused": 0, "remarks": []}
        assert report(run, path, *options) == (0, totals)


def test_what_is_done_stays_when_a_run_is_cut_short(location):
    callers = [sayso.Enrollee("ana", TAKES), sayso.Enrollee("ben", BEN)]
    with sayso.Verifier(location, key=KEY) as verifier:
        assert next(verifier.enroll_many(callers, jobs=1)).profile.ready
        assert [each.outcome for each in verifier.enroll_many(callers, jobs=2)] == [
            "skipped",
            "enrolled",
        ]


@pytest.mark.parametrize("arguments", [(), ("ana",), ("ana", TAKES[0], "--list", os.devnull)])
def test_it_takes_a_name_and_files_or_else_a_list(run, arguments):  # noqa: F811
    assert run("enroll", *arguments) == (2, "sayso: give a name and its files, or else --list\n")
