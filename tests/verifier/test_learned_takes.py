from datetime import UTC, datetime

import pytest

import sayso
from sayso import examples
from sayso.policy import learning
from sayso.verifier import caller
from sayso.verifier.caller import HOLD
from tests.voices import KEY, NONE, TAKES, babble, model_with, stored

CALL = examples.phrase("ana", 4)


@pytest.fixture
def scores(strict, ana):
    """A function for the scores of one fixed call, which changes no take."""

    def probe():
        strict.unlock(ana)
        result = strict.verify(ana, examples.phrase("ana", 6))
        return result.speaker_score, result.text_score

    return probe


def force(verifier, name, call):
    """Learn a call past the gates, as an application does when another factor has passed."""
    verifier.confirm(name, verifier.verify(name, call, learn=False).attempt)


def origins(verifier, name):
    return [take.origin for take in verifier.profile(name).takes[3:]]


def test_a_learned_call_becomes_a_take_and_moves_the_voiceprint(lenient, ana, scores):
    before = scores()
    result = lenient.verify(ana, CALL)
    take = lenient.profile(ana).takes[-1]
    assert (result.learned, take.origin, take.id) == (True, "learned", result.attempt)
    assert scores() != before


def test_learning_can_be_forbidden_for_a_call_or_a_verifier(lenient, ana, scores, location):
    before = scores()
    assert not lenient.verify(ana, CALL, learn=False).learned
    with sayso.Verifier(location, model=model_with(), key=KEY) as supervised:
        assert not supervised.verify(ana, babble(0)).learned
    assert (origins(lenient, ana), scores()) == ([], before)


def test_an_accepted_call_can_be_confirmed_for_ten_minutes(cautious, ana, clock):
    early, late = (cautious.verify(ana, babble(seed)).attempt for seed in range(2))
    for _ in range(2):
        cautious.confirm(ana, early)
    assert origins(cautious, ana) == ["confirmed"]
    clock.now += HOLD + 1
    cautious.unlock(ana)
    assert "held" not in stored(cautious, ana)
    with pytest.raises(sayso.UnknownAttempt):
        cautious.confirm(ana, late)


def test_no_other_attempt_can_be_confirmed(cautious, strict, ana):
    cautious.enroll("ben", TAKES)
    bens, rejected = cautious.verify("ben", CALL), strict.verify(ana, CALL)
    for attempt in (bens.attempt, rejected.attempt, "", "\0"):
        with pytest.raises(sayso.UnknownAttempt):
            cautious.confirm(ana, attempt)


def test_undo_restores_the_scores_exactly_after_five_impostor_takes(lenient, ana, scores, clock):
    enrolled = scores()
    lenient.verify(ana, CALL)
    trail = [scores()]
    clock.now += 60
    for number in range(1, 6):
        force(lenient, ana, examples.phrase("ben", number))
        trail.append(scores())
    assert len(set(trail)) == 6
    assert (lenient.undo(ana), scores()) == (1, trail[4])
    assert (lenient.undo(ana, since=datetime.fromtimestamp(clock.now, UTC)), scores()) == (
        4,
        trail[0],
    )
    assert (lenient.undo(ana, everything=True), scores()) == (1, enrolled)
    assert (lenient.undo(ana), stored(lenient, ana)["take"]) == (0, 3)
    assert lenient.verify(ana, examples.phrase("ben", 1)).reason == "replay"


def test_learned_takes_are_bounded_and_enrolment_takes_stay(lenient, ana, scores):
    enrolled = lenient.profile(ana).takes
    for seed in range(learning.MAX_STORED + 2):
        force(lenient, ana, babble(seed))
    before = scores()
    force(lenient, ana, CALL)
    assert lenient.profile(ana).takes[:3] == enrolled
    assert stored(lenient, ana)["take"] == 3 + learning.MAX_STORED
    lenient.undo(ana)
    assert scores() == before


def test_drift_is_shown_until_it_is_undone(lenient, ana, monkeypatch):
    monkeypatch.setattr(caller, "is_drifting", bool)
    lenient.verify(ana, CALL)
    assert lenient.profile(ana).drifting
    lenient.undo(ana)
    assert not lenient.profile(ana).drifting


def test_another_model_rebuilds_the_voiceprint_from_the_takes(
    lenient, open_verifier, ana, scores, tmp_path
):
    force(lenient, ana, CALL)
    before = scores()
    native = open_verifier(tmp_path / "native.db", name="picasso")
    native.enroll(ana, TAKES)
    force(native, ana, CALL)
    moved = open_verifier(name="picasso", speaker=NONE).verify(ana, babble(0))
    assert moved.speaker_score == native.verify(ana, babble(0)).speaker_score
    assert scores() == before
    assert stored(lenient, ana)["voiceprint"] == len(lenient.model.scorers)
