from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import sayso
from sayso import examples
from sayso.audio import read_audio
from sayso.backend.backend import Backend
from sayso.policy.challenge import LIFETIME
from sayso.verifier import caller
from sayso.verifier.attempt import SECOND_CHANCE
from tests.voices import NONE, SILENCE, TAKES, babble, stored

CALL = examples.phrase("ana", 4)


def in_parallel(attempt, count=12):
    def reason(number):
        try:
            return attempt(number).reason
        except sayso.SaysoError as error:
            return error.reason

    with ThreadPoolExecutor(count) as pool:
        return Counter(pool.map(reason, range(count)))


@pytest.fixture
def narrow(open_verifier, ana, monkeypatch):
    """A verifier for which every call falls just short, and any two together pass."""
    monkeypatch.setattr(Backend, "scores", lambda *_: {"speaker": 9.9, "text": -1.0})
    return open_verifier(speaker=10.0)


def test_five_failures_lock_until_the_wait_is_over_or_lifted(lenient, strict, ana, clock):
    assert [strict.verify(ana, CALL).retry_after for _ in range(5)] == [None] * 4 + [30]
    locked = lenient.verify(ana, CALL)
    assert (locked.decision, locked.reason, locked.speaker_score) == ("reject", "locked", None)
    clock.now += 30
    assert strict.verify(ana, CALL).retry_after == 60
    assert lenient.profile(ana).locked_until.timestamp() == clock.now + 60
    lenient.unlock(ana)
    assert lenient.verify(ana, CALL).accepted


def test_an_acceptance_ends_a_run_of_failures(lenient, strict, ana):
    for _ in range(4):
        strict.verify(ana, CALL)
    assert lenient.verify(ana, CALL).accepted
    assert lenient.profile(ana).failures == 0


def test_parallel_attempts_get_no_extra_tries(strict, ana):
    reasons = in_parallel(lambda _: strict.verify(ana, CALL))
    assert reasons == {"wrong_speaker": 5, "locked": 7}


@pytest.mark.parametrize("meanwhile", ["same call", "lockout", "delete"])
def test_what_happens_while_a_call_is_scored_is_not_missed(
    lenient, strict, ana, monkeypatch, meanwhile
):
    def interrupted(*arguments):
        monkeypatch.setattr(Backend, "scores", score)
        change()
        return score(*arguments)

    change, reason = {
        "same call": (lambda: lenient.verify(ana, CALL), "replay"),
        "lockout": (lambda: [strict.verify(ana, CALL) for _ in range(5)], "locked"),
        "delete": (lambda: lenient.delete(ana), "unknown_profile"),
    }[meanwhile]
    score = Backend.scores
    monkeypatch.setattr(Backend, "scores", interrupted)
    assert in_parallel(lambda _: lenient.verify(ana, CALL), 1) == {reason: 1}


def test_a_retry_costs_nothing_and_shows_nothing(strict, dee):
    challenge = strict.challenge(dee)
    for _ in range(6):
        result = strict.verify(dee, SILENCE)
        assert (result.decision, result.speaker_score, result.text_score) == ("retry", None, None)
    assert (strict.challenge(dee), strict.profile(dee).failures) == (challenge, 0)
    for _ in range(5):
        strict.verify(dee, CALL, prompt="1111")
    assert strict.verify(dee, SILENCE).reason == "no_speech"


def test_a_challenge_works_once_and_expires(lenient, dee, clock):
    with pytest.raises(sayso.NoChallenge):
        lenient.verify(dee, CALL)
    digits = lenient.challenge(dee).digits
    with pytest.raises(sayso.NoChallenge):
        lenient.verify(dee, CALL, challenge="0000")
    reasons = in_parallel(lambda seed: lenient.verify(dee, babble(seed), challenge=digits))
    assert reasons == {"match": 1, "no_challenge": 11}
    lenient.challenge(dee)
    clock.now += LIFETIME
    with pytest.raises(sayso.NoChallenge):
        lenient.verify(dee, CALL)


def test_the_desk_and_the_line_each_use_up_their_own_digits(lenient, dee):
    desk = lenient.challenge(dee, desk=True).digits
    with pytest.raises(sayso.NoChallenge):
        lenient.verify(dee, babble(0))
    line = lenient.challenge(dee).digits
    assert line != desk == lenient.challenge(dee, desk=True).digits
    for seed, digits in enumerate([desk, line]):
        assert lenient.verify(dee, babble(seed), challenge=digits).prompt == digits
        with pytest.raises(sayso.NoChallenge):
            lenient.verify(dee, CALL, challenge=digits)


def test_digits_cannot_be_redrawn_while_locked(strict, dee):
    for _ in range(5):
        strict.challenge(dee)
        strict.verify(dee, CALL)
    challenge = strict.challenge(dee)
    assert strict.verify(dee, CALL).reason == "locked"
    assert strict.challenge(dee) == challenge


def test_a_pass_phrase_takes_no_digits(lenient, ana):
    with pytest.raises(sayso.InvalidInput):
        lenient.challenge(ana)
    with pytest.raises(sayso.InvalidInput):
        lenient.verify(ana, CALL, prompt="1864")


def test_the_words_of_a_call_are_placed_in_order(lenient, dee):
    result = lenient.verify(dee, examples.digits("ana", "1864"), prompt="18 64", align=True)
    assert "".join(word.text for word in result.words) == result.prompt == "1864"
    times = [time for word in result.words for time in (word.start, word.end)]
    assert times == sorted(times)


def test_a_call_is_accepted_once_however_it_comes_again(cautious, ana):
    assert in_parallel(lambda _: cautious.verify(ana, CALL), 4) == {"match": 1, "replay": 3}
    quieter = sayso.Audio(read_audio(CALL).samples[123:] // 2, 8000)
    assert cautious.verify(ana, quieter).reason == "replay"
    assert cautious.profile(ana).failures == 4


def test_the_replay_memory_is_bounded_and_failures_cannot_flush_it(
    cautious, strict, ana, monkeypatch
):
    monkeypatch.setattr(caller, "REMEMBERED_CALLS", 2)
    for seed in range(3):
        assert cautious.verify(ana, babble(seed)).accepted
    for seed in range(3, 6):
        strict.verify(ana, babble(seed))
    cautious.unlock(ana)
    reasons = [cautious.verify(ana, call).reason for call in (TAKES[0], babble(1), babble(0))]
    assert reasons == ["replay", "replay", "match"]


def test_a_rejected_call_leaves_no_audio(strict, ana):
    before = stored(strict, ana)
    strict.verify(ana, CALL)
    assert stored(strict, ana) == before


def test_scores_that_are_not_finite_are_neither_accepted_nor_stored(lenient, ana, monkeypatch):
    monkeypatch.setattr(
        Backend, "scores", lambda *_: {"speaker": float("inf"), "text": float("nan")}
    )
    result, event = lenient.verify(ana, CALL), lenient.history(ana)[0]
    assert not result.accepted
    assert {result.speaker_score, result.text_score, event.speaker_score} == {None}


def test_a_repeated_request_gets_the_first_answer_for_ten_minutes(lenient, ana, clock):
    with ThreadPoolExecutor(4) as pool:
        answers = set(pool.map(lambda _: lenient.verify(ana, CALL, request_id="r"), range(4)))
    assert [answer.reason for answer in answers] == ["match"]
    with pytest.raises(sayso.RequestReused):
        lenient.verify(ana, babble(0), request_id="r")
    clock.now += 601
    assert lenient.verify(ana, CALL, request_id="r").reason == "replay"


def test_a_second_utterance_carries_a_borderline_one_once(narrow, ana):
    first = narrow.verify(ana, babble(0))
    assert (first.accepted, first.borderline) == (False, True)
    assert narrow.verify(ana, SILENCE, follows=first.attempt).decision == "retry"
    second = narrow.verify(ana, babble(1), follows=first.attempt)
    assert (second.accepted, second.learned) == (True, False)
    with pytest.raises(sayso.UnknownAttempt):
        narrow.verify(ana, babble(2), follows=first.attempt)
    assert narrow.verify(ana, babble(0)).reason == "replay"


def test_the_first_utterance_cannot_follow_itself(narrow, ana):
    first = narrow.verify(ana, babble(0))
    again = narrow.verify(ana, babble(0), follows=first.attempt)
    assert (again.reason, again.borderline, narrow.profile(ana).failures) == ("replay", False, 2)


def test_evidence_keeps_for_a_short_time_and_one_profile(narrow, open_verifier, ana, clock):
    open_verifier().enroll("ben", TAKES)
    assert not open_verifier(speaker=NONE).verify(ana, babble(0)).borderline
    first = narrow.verify(ana, babble(0))
    with pytest.raises(sayso.UnknownAttempt):
        narrow.verify("ben", babble(1), follows=first.attempt)
    clock.now += SECOND_CHANCE
    with pytest.raises(sayso.UnknownAttempt):
        narrow.verify(ana, babble(1), follows=first.attempt)
