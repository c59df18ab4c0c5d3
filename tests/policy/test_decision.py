import math
from statistics import NormalDist

import numpy as np
import pytest

from sayso.backend.thresholds import Threshold, parse_security
from sayso.errors import InvalidInput, UnusableAudio
from sayso.policy.decision import add_evidence, decide, is_borderline, locked, retry

NOT_FINITE = [math.nan, math.inf, -math.inf]


def pair(speaker, text):
    return {"speaker": speaker, "text": text}


MARKS = pair(2, 0)


@pytest.mark.parametrize(
    ("speaker", "text", "decision", "reason"),
    [
        (2, 0, "accept", "match"),
        (1.99, 9, "reject", "wrong_speaker"),
        (9, -0.01, "reject", "wrong_text"),
        (-1, -9, "reject", "wrong_text"),
        (-9, -1, "reject", "wrong_speaker"),
    ],
)
def test_both_scores_must_pass(speaker, text, decision, reason):
    verdict = decide(pair(speaker, text), MARKS)
    assert (verdict.decision, verdict.reason) == (decision, reason)
    assert verdict.accepted == (decision == "accept")


def test_a_task_that_names_no_speaker_score_accepts_nobody():
    assert not decide(pair(9, 9), {"text": 0}).accepted


@pytest.mark.parametrize(
    ("level", "mark"), [("1%", 2), (0.001, 5), (" 0.1% ", 5), ("0.05%", 5.9), ("5%", -0.1)]
)
def test_a_higher_level_of_security_asks_more(level, mark):
    assert Threshold(2, per_decade=3).at(parse_security(level)) == pytest.approx(mark, abs=0.01)


@pytest.mark.parametrize("level", ["0.1", "1", "0.05", "6%", "0.01%", "nan%", "high", "", 0])
def test_a_level_of_security_is_never_guessed(level):
    with pytest.raises(InvalidInput, match=r"0\.05% to 5%"):
        parse_security(level)


@pytest.mark.parametrize("fault", NOT_FINITE)
def test_scores_that_are_not_finite_never_pass(fault):
    good = pair(9, 9)
    for bad in (pair(fault, 9), pair(9, fault), pair(1, fault)):
        assert not is_borderline(bad, MARKS)
        for scores in (bad, add_evidence(bad, good), add_evidence(good, bad)):
            assert not decide(scores, MARKS).accepted


@pytest.mark.parametrize(
    ("speaker", "text", "near"), [(1.9, 1, True), (2, 1, False), (-5, 1, False), (1.9, -1, False)]
)
def test_near_means_right_words_and_a_voice_just_short(speaker, text, near):
    assert is_borderline(pair(speaker, text), MARKS) == near


def test_a_second_utterance_helps_only_with_the_right_words():
    first = pair(1, 5)
    assert decide(add_evidence(first, pair(5, 5)), MARKS).accepted
    assert decide(add_evidence(first, pair(5, -1)), MARKS).reason == "wrong_text"
    assert not decide(add_evidence(first, first), MARKS).accepted


@pytest.mark.parametrize("security", [0.01, 0.001])
@pytest.mark.parametrize("correlation", [0.3, 0.6, 0.9, 1.0])
@pytest.mark.parametrize("spread", [3.0, 4.5])  # of calibrated scores with an EER of 6.7% and 1.2%
def test_second_utterances_keep_the_ceiling(security, correlation, spread):
    impostors = NormalDist(-(spread**2) / 2, spread)
    threshold = impostors.inv_cdf(1 - security / 2)  # levels aim at half their ceiling
    marks = pair(threshold, 0)
    rng = np.random.default_rng(0)
    shared, own = rng.normal(size=400_000), rng.normal(size=(2, 400_000))
    pairs = impostors.mean + spread * (correlation**0.5 * shared + (1 - correlation) ** 0.5 * own)

    def gets_in(first, second):
        scores = add_evidence(first, second) if is_borderline(first, marks) else first
        return decide(scores, marks).accepted

    hopefuls = pairs[:, pairs[0] > threshold - 5].T
    accepted = sum(gets_in(pair(first, 1), pair(second, 1)) for first, second in hopefuls)
    assert security / 3 < accepted / len(shared) < security


@pytest.mark.parametrize(
    ("wait", "words"), [(0.2, "1 second."), (30, "30 seconds."), (3599, "60 minutes.")]
)
def test_a_lock_says_how_long_it_lasts(wait, words):
    assert locked(wait).reason == "locked"
    assert locked(wait).message.endswith(words)


def test_a_retry_keeps_its_cause():
    verdict = retry(UnusableAudio("a.wav: too noisy", "too_noisy"))
    assert (verdict.decision, verdict.reason, verdict.accepted) == ("retry", "too_noisy", False)
