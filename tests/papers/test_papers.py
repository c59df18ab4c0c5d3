import csv
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from sayso.corpus import Corpus, Segment
from sayso.errors import InvalidInput
from sayso.papers.calls import strings_to_test
from sayso.papers.claims import Claim
from sayso.papers.design import design_experiments
from sayso.papers.fredouille import shuffled
from sayso.papers.reproduction import reproduce
from sayso.papers.results import Estimate
from sayso.papers.trials import Attempt, Client
from sayso.papers.yoma import scenario
from tests.command import sayso
from tests.talkers import write_talkers


def corpus(speakers=12, words="0123456789", takes=6):
    segments = tuple(
        Segment(f"{speaker}-{word}-{take}", f"s{speaker}", word, Path("x"))
        for speaker in range(speakers)
        for word in words
        for take in range(takes)
    )
    return Corpus("site", segments, {f"s{n}": "mf"[n % 2] for n in range(speakers)}, None)


def test_the_command_runs_every_experiment_with_the_same_result_each_time(tmp_path):
    data = write_talkers(tmp_path / "talkers", genders=False)
    done = sayso("reproduce", data, "-o", data / "out", "--jobs", 2)
    assert done.returncode == 0, done.stderr

    with (data / "out/results.tsv").open() as file:
        rows = {
            (row["experiment"], row["models"], row["system"]): float(row["eer"])
            for row in csv.DictReader(file, delimiter="\t")
            if 0 <= float(row["roc_area"]) <= 10_000
        }
    yoma = {
        (f"scenario{scenario}", models, system)
        for scenario in ("1", "2", "1-mixed", "2-mixed")
        for models in ("triphone", "word")
        for system in ("baseline", "isvc", "adapt", "isvc+adapt", "guarded")
    }
    fredouille = {
        *(("supervised", "word", system) for system in ("12", "12345", "12+3+4+5")),
        *((name, "word", system) for name in ("p0", "p1") for system in ("adapt", "guarded")),
        *(("p2", "word", system) for system in ("IM", "IM+IA", "IM+IA+CA", "IM+CA")),
    }
    assert rows.keys() >= yoma | fredouille
    assert rows["scenario1", "triphone", "baseline"] < 25
    assert rows["p2", "word", "IM+IA"] > rows["p2", "word", "IM"]

    page = (data / "out/report.html").read_text()
    assert page.count("<figure>") == 2 * 15 + 3
    assert "of any gender" in page
    assert "&lt;aye&gt;" in page

    reproduce(data, tmp_path, jobs=1)
    for name in "results.tsv", "report.html":
        assert (tmp_path / name).read_bytes() == (data / "out" / name).read_bytes()


def test_roles_are_disjoint_and_impostors_share_a_gender():
    design = design_experiments(corpus())
    for fold in design.folds:
        assert sorted(chain(fold.background, fold.tuning, fold.test)) == list(range(12))
        for client in fold.test:
            (impostor,) = design.impostors(client)
            assert impostor in fold.test
            assert design.speakers[impostor].gender == design.speakers[client].gender != ""
    assert sorted(chain(*(fold.test for fold in design.folds))) == list(range(12))


def test_genders_too_few_to_pair_are_ignored():
    assert {speaker.gender for speaker in design_experiments(corpus(speakers=7)).speakers} == {""}


def test_a_speaker_who_lacks_takes_is_left_out():
    whole = corpus(words=["stop", "go", "yes"])
    design = design_experiments(replace(whole, segments=whole.segments[1:]))
    assert (design.words, len(design.speakers), design.left_out) == (("go", "stop", "yes"), 11, 1)


@pytest.mark.parametrize("lack", [{"speakers": 5}, {"takes": 5}, {"words": "1"}, {"words": [""]}])
def test_a_folder_that_cannot_serve_is_told_why(lack):
    with pytest.raises(InvalidInput, match=r"site: .* 6 speakers .* 2 or more words.* 6 times"):
        design_experiments(corpus(**lack))


@pytest.mark.parametrize(("digits", "spare"), [("0123456789", 4), ("012", 3), ("01234", 14)])
def test_no_take_is_tested_twice_or_was_enrolled(digits, spare):
    strings = strings_to_test(digits, 20, spare)
    used = [pair for words, takes in strings for pair in zip(words, takes, strict=True)]
    assert len(set(used)) == len(used) > 0
    assert {take for _, take in used} <= set(range(20 - spare, 20))


def test_the_orders_of_attempts():
    own, *impostors = ([Attempt(voice, take, None) for take in range(3)] for voice in range(4))
    client = Client(0, [], None, own, impostors)
    assert [a.voice for a in scenario(1, client)] == [0, 0, 0] + [1, 2, 3] * 3
    assert [a.voice for a in scenario(2, client)] == [0, 1, 2, 0, 3, 1, 0, 2, 3]
    mixed = shuffled(client, np.random.default_rng(0))
    assert mixed != client.attempts
    assert sorted(mixed, key=lambda attempt: attempt.voice) == [*own, *chain(*impostors)]


@pytest.mark.parametrize(
    ("ratio", "verdict"),
    [
        (Estimate(0.5, (0.4, 0.7)), "clearly held"),
        (Estimate(0.7, (0.4, 1.1)), "held"),
        (Estimate(0.7, None), "held"),
        (Estimate(0.9, (0.7, 1.1)), "not held"),
        (Estimate(1.0, (0.9, 1.1)), "clearly not held"),
    ],
)
def test_verdicts(ratio, verdict):
    assert Claim("", "", ("", ""), ("", ""), high=0.8).verdict(ratio) == verdict
