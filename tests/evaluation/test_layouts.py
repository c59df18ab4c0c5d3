"""Researchers' own lists work as they are."""

import shutil

import pytest

from sayso import examples
from sayso.errors import InvalidInput
from sayso.evaluation.lists import read_callers, read_lists
from sayso.evaluation.results import read_results
from sayso.evaluation.scoring import score
from sayso.evaluation.summary import evaluate
from tests.command import sayso

ENROLL = "model,audio\nana,ana-1.wav\nana,ana-2.wav\nana,ana-3.wav\n"


@pytest.fixture
def save(tmp_path):
    for voice, take in [("ana", 1), ("ana", 2), ("ana", 3), ("ana", 4), ("ben", 4)]:
        shutil.copy(examples.phrase(voice, take), tmp_path / f"{voice}-{take}.wav")

    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_kaldi_lists_score_as_ours_do(save, tmp_path):
    ours = "model,audio,label\nana,ana-4.wav,target\nana,ben-4.wav,impostor\n"
    save("wav.scp", "".join(f"{file.stem} {file.name}\n" for file in tmp_path.glob("*.wav")))
    pairs = [
        (save("enroll.csv", ENROLL), save("trials.csv", ours)),
        (
            save("spk2utt", "ana ana-1 ana-2 ana-3\n"),
            save("trials", "ana ana-4 target\nana ben-4 nontarget\n"),
        ),
    ]
    scores = []
    for enroll, trials in pairs:
        score(enroll, trials, tmp_path / "scores.tsv", jobs=1)
        assert evaluate(tmp_path / "scores.tsv").speaker.eer == 0
        scores.append(read_results(tmp_path / "scores.tsv").speaker_scores.tolist())
    assert scores[0] == scores[1]


def test_voxceleb_pairs_need_no_enrolment_list(save, tmp_path):
    trials = save("pairs.txt", "1 ana-1.wav ana-4.wav\n0 ana-1.wav ben-4.wav\n")
    run = sayso("score", trials, "-o", tmp_path / "scores.tsv", "--jobs", 1)
    assert run.returncode == 0, run.stderr
    found = evaluate(tmp_path / "scores.tsv")
    assert (found.speaker.eer, found.retry_rate) == (0, 0)


@pytest.mark.parametrize(
    "row", ["1 ana-4.wav target", "1\tana-4.wav\t0", "# May\n\n1  ana-4.wav", "1,ana-4.wav,true"]
)
def test_a_model_called_1_is_not_taken_for_a_label(save, row):
    lists = read_lists(save("enroll", "1 ana-1.wav\n"), save("trials", row))
    assert (list(lists.table["model"]), list(lists.table["audio"])) == (["1"], ["ana-4.wav"])


def test_both_unicode_spellings_of_a_name_are_one_model(save):
    enroll = save("enroll.csv", "model,audio\nJos\xe9,ana-1.wav\nJose\u0301,ana-2.wav\n")
    lists = read_lists(enroll, save("trials.csv", "model,audio\nJose\u0301,ana-4.wav\n"))
    assert [(each.name, each.recordings) for each in lists.enrolments] == [("Jos\xe9", (0, 1))]


def test_a_pass_phrase_may_hold_a_numeral(save):
    enroll = save("enroll.csv", "model,audio,text\nana,ana-1.wav,42 Elm Street\n")
    lists = read_lists(enroll, save("trials", "ana ana-4.wav"))
    assert lists.enrolments[0].phrase == read_callers(enroll, False)[0][0].phrase == "42 elm street"


@pytest.mark.parametrize(
    "text",
    [
        "speaker_score label\n0.95 1\n-0.12 0\n",
        "0.95 target\n-0.12 nontarget\n",
        "1\t0.95\n0\t-1.2e-1\n",
        "a u1 0.95 target\na u2 -0.12 nontarget\n",
        "a u1  0,95\ttarget \na u2 -0,12\tnontarget\n",
        "1 7 target 0.95\n1 8 nontarget -0.12\n",
        "1 a.wav b.wav 0.95\n0 a.wav c.wav -0.12\n",
        "0,95;target\n-0,12;nontarget\n",
    ],
)
def test_other_systems_scores_are_read(save, text):
    results = read_results(save("scores", text))
    assert results.speaker_scores.tolist() == [0.95, -0.12]
    assert results.labelled["target"].tolist() == [True, False]


@pytest.mark.parametrize("text", ["0.9 0.3 target\n", "a u1 0.95\n", "1 0\n0 1\n"])
def test_columns_in_doubt_need_a_header(save, text):
    with pytest.raises(InvalidInput, match="add a header row that names speaker_score and label"):
        read_results(save("scores", text))


def test_a_headerless_file_keeps_its_models_and_names_a_bad_cell(save):
    assert read_results(save("scores", "a,u,0.9,target,\nb,u,0.1,nontarget,\n")).claims is not None
    with pytest.raises(InvalidInput, match="row 2: speaker_score: expected a number"):
        read_results(save("scores", "a u 0.9 target\nb u inf nontarget\n"))
