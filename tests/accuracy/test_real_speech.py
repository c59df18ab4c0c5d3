"""Error rates on one phrase of the benchmark's Arabic speakers, each call on its own line."""

from dataclasses import replace

import calls
import numpy as np
import pytest
from cohort import taken_from
from open_set import CallSet

from sayso import Audio
from sayso.engine.call import Call
from sayso.engine.catalog import load_model
from sayso.engine.trimming import trim_takes
from sayso.evaluation.scoring import score
from sayso.evaluation.summary import evaluate
from sayso.words.password import DIGITS, Password, Take


@pytest.fixture(scope="module")
def lists(shared, tmp_path_factory):
    speech, task = shared / "speech", calls.TASKS["phrase-ar"]
    folder = tmp_path_factory.mktemp("calls") / "slice"
    lines = calls.other_lines(calls.read_noises(speech))
    corpus = calls.read_corpus(speech / task.corpus)
    calls.render(corpus, replace(task, phrases=task.phrases[:1]), lines, folder)
    return folder / "enroll.tsv", folder / "trials.tsv", folder / "scores.tsv"


@pytest.mark.parametrize(
    ("model", "eer", "refused"),
    [("default", 0.036, 0.13), ("classic", 0.062, 0.56), ("picasso", 0.075, 0.75)],
)
def test_errors_stay_within_their_bounds(lists, model, eer, refused):
    score(*lists, model=model, jobs=1)
    found = evaluate(lists[2])
    assert found.speaker.eer < eer
    assert found.decisions.impostors_accepted < 0.01
    assert found.decisions.owners_not_accepted < refused


def site_of(shared, folder, phrases, dial):
    task = calls.TASKS["phrase-ar"]
    corpus = calls.read_corpus(shared / "speech" / task.corpus)
    calls.render(corpus, replace(task, phrases=task.phrases[phrases]), dial, folder)
    return CallSet(folder, load_model())


@pytest.mark.parametrize("unlike", ["phrases", "lines"])
def test_a_cohort_that_lacks_what_impostors_share_lets_no_more_in(shared, lists, tmp_path, unlike):
    """They say the owner's phrase on the owner's line, and the other callers do only one."""
    if unlike == "phrases":
        site = others = site_of(shared, tmp_path / "a", slice(1, 3), calls.same_line)
    else:
        site = site_of(shared, tmp_path / "a", slice(1), calls.same_line)
        others = CallSet(lists[0].parent, load_model())
    found = site.score(load_model(), taken_from(others, unlike == "phrases"), every=3)
    assert found.accepted[found.labels == "impostor"].mean() < 0.02
    assert found.accepted[found.labels == "target"].mean() > 0.95


def test_takes_of_other_words_are_seldom_cut_down_to_a_syllable_that_they_share(shared):
    corpus, model = calls.read_corpus(shared / "speech" / "dev-sessions"), load_model()
    rng, cut = np.random.default_rng(0), 0
    for said in corpus.takes.values():
        takes = [Take(Call.read(model, Audio(calls.utterance([s], rng), 8000))) for s in said[:3]]
        cut += any(
            take.data.utterance.speech_seconds < 0.8 for take in trim_takes(Password(), takes)
        )
    assert cut <= 1


def test_clean_takes_of_digits_keep_a_faint_first_digit(shared):
    corpus, model = calls.read_corpus(shared / "speech" / "dev-ar"), load_model()
    rng = np.random.default_rng(0)
    line = calls.same_line(rng, True, ("", 0))
    for speaker in sorted(corpus.gender):
        said = list(zip(*(corpus.takes[speaker, digit] for digit in DIGITS), strict=False))[:3]
        heard = (Audio(line(calls.utterance(words, rng)), 8000) for words in said)
        takes = [Take(Call.read(model, audio), DIGITS) for audio in heard]
        assert max(take.data.start for take in trim_takes(Password("digits"), takes)) < 0.6, speaker
