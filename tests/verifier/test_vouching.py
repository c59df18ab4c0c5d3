import pytest

import sayso
from sayso import examples
from tests.voices import DIGIT_TAKES, SILENCE, TAKES

# To the model, a changed phone is a voice that does not match.
NEW_PHONE, LATER = examples.phrase("ben", 1), examples.phrase("ben", 2)


@pytest.fixture
def verifier(tmp_path):
    with sayso.Verifier(tmp_path / "voices.db") as opened:
        opened.enroll("ana", TAKES)
        yield opened


def test_a_vouched_take_moves_the_voiceprint_until_it_is_undone(verifier):
    before = verifier.verify("ana", LATER).speaker_score
    profile = verifier.vouch("ana", NEW_PHONE, request_id="r")
    assert [take.origin for take in profile.takes] == ["enrolled"] * 3 + ["vouched"]
    assert verifier.vouch("ana", NEW_PHONE, request_id="r") == profile
    assert verifier.history("ana")[0].action == "vouch"
    assert verifier.verify("ana", NEW_PHONE).reason == "replay"
    assert verifier.verify("ana", LATER).speaker_score > before + 1
    assert verifier.verify("ana", examples.phrase("ana", 4)).accepted
    assert verifier.undo("ana") == 1
    assert verifier.verify("ana", LATER).speaker_score == pytest.approx(before)


def test_a_take_that_would_spoil_the_profile_is_refused(verifier):
    verifier.create("new")
    refused = {
        "no_speech": ("ana", SILENCE, None),
        "copied_take": ("ana", TAKES[0], None),
        "wrong_text": ("ana", examples.digits("ana", "1864"), None),
        "invalid_input": ("ana", NEW_PHONE, "1864"),
        "not_enrolled": ("new", NEW_PHONE, None),
    }
    for reason, (name, audio, digits) in refused.items():
        with pytest.raises(sayso.SaysoError) as caught:
            verifier.vouch(name, audio, digits=digits)
        assert caught.value.reason == reason
    assert len(verifier.profile("ana").takes) == 3


def test_a_take_of_digits_must_say_which(verifier):
    verifier.enroll("dee", DIGIT_TAKES, digits=examples.ENROLMENT_DIGITS)
    take = examples.digits("ana", "1864")
    with pytest.raises(sayso.InvalidInput, match="`digits`"):
        verifier.vouch("dee", take)
    assert verifier.vouch("dee", take, digits="1864").takes[-1].digits == "1864"
