import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import sayso
from sayso import examples
from sayso.audio import read_audio
from sayso.verifier import enrolling
from sayso.verifier.enrolling import REPLACEMENT_LIFETIME
from tests.voices import DIGIT_TAKES, KEY, SILENCE, TAKES, babble, stored

BEN = [examples.phrase("ben", number) for number in (1, 2, 3)]


def score(verifier, name):
    """The speaker score of one fixed call, which `verifier` must not accept."""
    verifier.unlock(name)
    return verifier.verify(name, examples.phrase("ana", 4)).speaker_score


def disagree(monkeypatch, blamed):
    def refuse(*_):
        raise sayso.RefusedEnrolment("they disagree", "takes_disagree", blamed)

    monkeypatch.setattr(enrolling, "check_agreement", refuse)


def test_the_shipped_model_tells_the_examples_apart(location):
    with sayso.Verifier(location, key=KEY) as verifier:
        verifier.enroll("ana", TAKES)
        calls = [examples.phrase("ana", 4), BEN[0], examples.wrong_phrase("ana"), TAKES[0], SILENCE]
        results = [verifier.verify("ana", call) for call in calls]
    reasons = ["match", "wrong_speaker", "wrong_text", "replay", "no_speech"]
    assert [result.reason for result in results] == reasons
    assert [bool(result) for result in results] == [True, False, False, False, False]


def test_the_shipped_model_refuses_a_strangers_take(tmp_path):
    verifier = sayso.Verifier(tmp_path / "voices.db")
    with verifier, pytest.raises(sayso.RefusedEnrolment, match=BEN[0].name):
        verifier.enroll("ana", [*TAKES[:2], BEN[0]])


def test_takes_one_by_one_give_the_same_voiceprint(lenient, strict, ana):
    assert lenient.enroll("one", TAKES[0]).takes_needed == 2
    with pytest.raises(sayso.NotEnrolled):
        score(strict, "one")
    assert lenient.enroll("one", [TAKES[1].read_bytes()]).takes_needed == 1
    assert lenient.add_take("one", read_audio(TAKES[2])).ready
    assert score(strict, "one") == score(strict, ana)
    assert stored(lenient, "one") == {
        "take": 3,
        "voiceprint": len(lenient.model.scorers),
        "fingerprints": 1,
    }


@pytest.mark.parametrize(
    ("takes", "options", "reason", "named"),
    [
        ([*TAKES[:2], SILENCE], {}, "no_speech", "take 3"),
        ([*TAKES[:2], TAKES[0]], {}, "copied_take", TAKES[0].name),
        ([*TAKES[:2], "absent.wav"], {}, "unreadable_audio", "absent.wav"),
        (TAKES, {"digits": "1864"}, "too_few_digits", "0, 2, 3"),
        (TAKES[:1], {"digits": "0123456789" * 4, "language": "en"}, "too_short", TAKES[0].name),
        (TAKES, {"digits": ["1", "2"]}, "invalid_input", "once"),
        ([], {}, "invalid_input", "takes"),
    ],
)
def test_a_refused_enrolment_stores_nothing(lenient, takes, options, reason, named):
    with pytest.raises(sayso.SaysoError, match=named) as caught:
        lenient.enroll("ana", takes, **options)
    assert pickle.loads(pickle.dumps(caught.value)).reason == reason
    assert (lenient.profiles(), lenient.history()) == ([], [])


def test_a_finished_profile_is_replaced_only_when_asked_and_once_whole(lenient, strict, ana):
    before = score(strict, ana)
    for takes in (BEN, BEN[0]):
        with pytest.raises(sayso.ProfileExists):
            lenient.enroll(ana, takes)
    with pytest.raises(sayso.UnusableAudio):
        lenient.enroll(ana, [*BEN[:2], SILENCE], replace=True)
    for take in BEN[:2]:
        assert lenient.enroll(ana, take, replace=True).ready
        assert score(strict, ana) == before
    assert lenient.add_take(ana, BEN[2]).takes_needed == 0
    assert score(strict, ana) < before
    assert stored(lenient, ana) == {
        "take": 3,
        "voiceprint": len(lenient.model.scorers),
        "fingerprints": 1,
    }
    assert lenient.verify(ana, TAKES[0]).reason == "replay"


def test_an_abandoned_replacement_is_forgotten(lenient, ana, clock):
    lenient.enroll(ana, BEN[:2], replace=True)
    clock.now += REPLACEMENT_LIFETIME + 1
    with pytest.raises(sayso.ProfileExists):
        lenient.add_take(ana, BEN[2])
    lenient.sweep()
    assert "draft" not in stored(lenient, ana)


def test_an_early_take_that_is_to_blame_is_dropped(lenient, monkeypatch):
    good = lenient.enroll("ana", [BEN[0], TAKES[0]]).takes[1]
    with monkeypatch.context() as patch:
        disagree(patch, blamed=0)
        with pytest.raises(sayso.RefusedEnrolment, match="dropped; takes needed: 2"):
            lenient.add_take("ana", TAKES[1])
    assert lenient.profile("ana").takes == (good,)
    assert lenient.enroll("ana", TAKES[1:]).ready


def test_early_takes_that_nothing_agrees_with_are_outvoted(lenient, monkeypatch):
    lenient.enroll("ana", BEN[0])
    disagree(monkeypatch, blamed=1)
    for takes_left in (1, 0):
        with pytest.raises(sayso.RefusedEnrolment):
            lenient.add_take("ana", TAKES[0])
        assert len(lenient.profile("ana").takes) == takes_left
    assert stored(lenient, "ana") == {}


def test_digits_are_asked_for_until_each_is_said_twice(lenient):
    profile = lenient.create("dee", "digits", language="en", consent="form 7")
    assert (profile.takes_needed, profile.next_digits) == (3, "0123456789")
    with pytest.raises(sayso.InvalidInput, match="began with digits"):
        lenient.add_take("dee", TAKES[0])
    for digits in ("1864", "7302", "0123456789"):
        profile = lenient.add_take("dee", examples.digits("ana", digits), digits=digits)
    assert (profile.ready, profile.takes_needed, profile.missing_digits) == (False, 1, "59")
    profile = lenient.add_take("dee", DIGIT_TAKES[1], digits=examples.ENROLMENT_DIGITS[1])
    assert (profile.ready, profile.language, profile.consent) == (True, "en", "form 7")


def test_a_take_needs_a_profile_and_a_profile_is_created_once(lenient):
    with pytest.raises(sayso.UnknownProfile):
        lenient.add_take("ana", TAKES[0])
    lenient.create("ana")
    with pytest.raises(sayso.ProfileExists):
        lenient.create("ana")


def test_of_takes_that_race_three_are_kept_and_the_rest_refused(lenient):
    def add(seed):
        try:
            return lenient.enroll("ana", babble(seed)).takes_needed
        except sayso.ProfileExists:
            return -1

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(add, range(6))) == [-1, -1, -1, 0, 1, 2]
    assert stored(lenient, "ana")["take"] == 3


def test_a_repeated_request_adds_no_second_take(lenient):
    answers = [lenient.enroll("ana", take, request_id=take.name) for take in TAKES]
    assert [lenient.enroll("ana", take, request_id=take.name) for take in TAKES] == answers
    with pytest.raises(sayso.RequestReused):
        lenient.enroll("ana", BEN[0], request_id=TAKES[0].name)
