import math
import pickle

import pytest

from sayso import examples
from sayso.audio import Audio, read_utterance
from sayso.engine.agreement import check_agreement
from sayso.policy.enrolment import (
    RefusedEnrolment,
    check_copies,
    check_digits,
    is_complete,
    missing_digits,
)
from sayso.words.password import Password
from tests.engine.planted import planted_model, said

PHRASE, DIGITS = Password(), Password("digits")
NAMES = ["a.wav", "b.wav", "c.wav", "d.wav"]


def refusal(takes, password=PHRASE):
    try:
        check_agreement(planted_model(), password, takes, NAMES[: len(takes)])
    except RefusedEnrolment as error:
        return error
    return None


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_one_voice_saying_one_thing_passes(count):
    assert refusal([said(x) for x in range(count)]) is None


@pytest.mark.parametrize("odd", [said(12), said(0, words="open barley")])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_the_odd_take_is_named(odd, place):
    takes = [said(0), said(1)]
    takes.insert(place, odd)
    error = refusal(takes)
    assert (error.reason, error.take) == ("takes_disagree", place)
    assert str(error).startswith(f"{NAMES[place]}: ")


def test_of_two_takes_the_newer_is_blamed_and_both_are_named():
    error = refusal([said(0), said(9)])
    assert error.take == 1
    assert str(error) == "b.wav: not the same voice and words as a.wav"


def test_with_no_odd_one_out_all_are_named():
    error = refusal([said(0), said(9), said(0, 9)])
    assert error.take is None
    assert str(error).startswith("a.wav, b.wav, c.wav: ")


@pytest.mark.parametrize("voices", [(0, 0, 6, 6), (0, 6, 0, 6), (0, 0, 0, 6, 6)])
def test_two_takes_of_a_stranger_do_not_vouch_for_each_other(voices):
    with pytest.raises(RefusedEnrolment):
        check_agreement(planted_model(), PHRASE, list(map(said, voices)), list("abcde"))


def test_a_score_that_is_not_finite_is_no_agreement():
    assert refusal([said(0), said(0), said(math.nan)]) is not None


@pytest.mark.parametrize(("digits", "refused"), [("18", True), ("0123456789" * 3, False)])
def test_a_long_string_of_digits_is_forgiven_more(digits, refused):
    takes = [said(0, words=words, digits=digits) for words in ("clear", "clear", "mumbled")]
    assert (refusal(takes, DIGITS) is not None) == refused


def test_digit_takes_are_compared_once_they_share_their_digits():
    takes = [said(0, digits="01234"), said(9, digits="56789")]
    assert refusal(takes, DIGITS) is None
    assert refusal([*takes, said(0, digits="9876543210")], DIGITS).take == 1


@pytest.mark.parametrize(
    ("takes", "missing", "complete"),
    [
        (["0123456789"] * 3, "", True),
        (["0123456789"] * 2, "", False),
        (["01234", "56789", "9876543210"], "", True),
        (["01234", "56789", "0011234567"], "89", False),
    ],
)
def test_each_digit_is_needed_twice(takes, missing, complete):
    assert missing_digits(DIGITS, takes) == missing
    assert is_complete(DIGITS, takes) == complete


def test_missing_digits_are_named():
    with pytest.raises(RefusedEnrolment, match="add 8, 9") as caught:
        check_digits(DIGITS, ["0123456789", "01234567"])
    assert caught.value.reason == "too_few_digits"


def test_a_phrase_needs_three_takes_and_no_digits():
    assert [is_complete(PHRASE, [""] * count) for count in (2, 3)] == [False, True]


def test_a_quieter_copy_is_refused_and_fresh_takes_are_not():
    takes = [read_utterance(examples.phrase("ana", number)) for number in (1, 2, 3)]
    check_copies(takes, NAMES)
    copy = read_utterance(Audio(takes[1].audio.samples // 2, 8000))
    with pytest.raises(RefusedEnrolment, match=r"d\.wav: a copy of b\.wav") as caught:
        check_copies([*takes, copy], NAMES)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.reason, error.take, str(error)) == ("copied_take", 3, str(caught.value))
