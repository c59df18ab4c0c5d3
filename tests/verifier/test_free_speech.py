from itertools import pairwise

import numpy as np
import pytest

import sayso
from sayso import Conversation, InvalidInput, NoEncoder, RefusedEnrolment, Verifier, examples
from sayso.backend.thresholds import Threshold
from sayso.engine.catalog import load_model
from sayso.policy.conversation import LOOKS, Look
from sayso.training.lines import recode
from sayso.training.site_trials import read_callers
from tests.encoders import write_encoder
from tests.scoring import with_thresholds
from tests.talk import RATE, cut, hearing_model, joined, silence
from tests.voices import KEY, TAKES


@pytest.fixture
def location(tmp_path):
    """Nothing here depends on the kind of database."""
    return tmp_path / "voices.db"


@pytest.fixture
def ana(listener, readers):
    return listener.enroll("ana", readers[0][:2], free=True).name


def reopened(verifier, location, speaker):
    """The same store, where the owner's voice must reach this score."""
    model = with_thresholds(hearing_model(), speaker=Threshold(speaker, 1.0))
    return Verifier(location, model=model, key=KEY, clock=verifier.store.clock)


def talk(conversation, audio):
    """Feed it as a line does, and return the seconds that it took."""
    for start in range(0, len(audio.samples), 160):
        if conversation.feed(audio.samples[start : start + 160]) and conversation.look():
            break
    return start / RATE


def test_any_words_pass_in_the_owners_voice_alone(listener, readers, ana):
    owner, other = (listener.verify(ana, readers[voice][2]) for voice in (0, 2))
    assert (owner.reason, other.reason) == ("match", "wrong_speaker")
    assert owner.text_score is owner.text_threshold is None
    assert listener.verify(ana, cut(readers[0][2], 0, 1)).reason == "too_short"
    with pytest.raises(InvalidInput, match="free speech, so there is no prompt"):
        listener.verify(ana, readers[0][2], prompt="1864")


def test_speech_gathers_until_there_is_enough(listener, readers):
    assert listener.create("ana", "free").speech_needed == 15
    begun = listener.add_take("ana", readers[0][0])
    assert (begun.ready, begun.takes_needed) == (False, 1)
    assert begun.speech_needed == pytest.approx(15 - sum(t.seconds for t in begun.takes), abs=0.1)
    done = listener.add_take("ana", readers[0][1])
    assert (done.kind, done.ready, done.takes_needed, done.speech_needed) == ("free", True, 0, 0)


def test_one_ample_recording_finishes_a_replacement(listener, readers):
    listener.enroll("ana", TAKES)
    call = joined(*readers[0])
    with pytest.raises(sayso.ProfileExists):
        listener.add_take("ana", examples.phrase("ana", 4))
    listener.create("ana", "free", replace=True)
    done = listener.add_take("ana", call)
    assert (done.kind, done.replacement, done.takes_needed) == ("free", None, 0)
    with pytest.raises(sayso.ProfileExists):
        listener.add_take("ana", call)


def test_only_what_is_needed_is_kept_of_a_long_call(listener, readers):
    call = joined(*[each for _ in range(4) for each in (*readers[0], silence(8))])
    takes = listener.enroll("ana", call, free=True).takes
    assert 35 < sum(take.seconds for take in takes) < 45
    assert listener.verify("ana", call).reason == "replay"


def test_two_voices_and_copies_are_refused(listener, readers):
    turns = [
        each
        for start, end in pairwise(range(0, 21, 4))
        for voice in (0, 1)
        for each in (cut(joined(*readers[voice]), start, end), silence(0.5))
    ]
    for recordings, reason in [
        (joined(*turns), "two_voices"),
        ([readers[0][0], readers[1][0], readers[0][1]], "takes_disagree"),
        ([readers[0][0], readers[0][0]], "copied_take"),
    ]:
        with pytest.raises(RefusedEnrolment) as refusal:
            listener.enroll("ana", recordings, free=True)
        assert refusal.value.reason == reason
        assert reason == "two_voices" or str(refusal.value).startswith("recording 2")
    assert listener.profiles() == []


def test_a_part_of_the_enrolment_played_down_another_line_is_a_replay(listener, readers, ana):
    played = recode(cut(readers[0][1], 2.37, 8).samples / 40_000, "gsm")
    assert listener.verify(ana, joined(silence(1), sayso.Audio(played, RATE))).reason == "replay"


def test_calls_are_confirmed_vouched_for_and_undone(listener, readers, ana):
    enrolled, call = listener.profile(ana).takes, readers[0][2]
    result = listener.verify(ana, cut(call, 0, 6), learn=False)
    listener.confirm(ana, result.attempt)
    takes = listener.vouch(ana, cut(call, 6.2, 10)).takes
    assert [take.origin for take in takes[len(enrolled) :]] == ["confirmed", "vouched"]
    assert listener.undo(ana, everything=True) == 2
    assert listener.profile(ana).takes == enrolled


def test_without_an_encoder_the_error_gives_the_command(location, readers, tmp_path):
    with Verifier(location, key=KEY) as verifier:
        with pytest.raises(NoEncoder, match="sayso encoder add"):
            verifier.enroll("ana", readers[0], free=True)
        with pytest.raises(NoEncoder):
            verifier.create("ana", "free")
        verifier.add_encoder(write_encoder(tmp_path / "encoder.onnx"))
        verifier.enroll("ana", readers[0][:2], free=True)
        verifier.remove_encoder()
        with pytest.raises(NoEncoder):
            verifier.verify("ana", readers[0][2])


def test_free_profiles_join_the_cohort_of_any_model(listener, location, ana, monkeypatch):
    listener.enroll("bea", TAKES)
    monkeypatch.setattr("sayso.verifier.site.renew_voiceprint", lambda *_: pytest.fail("rebuilt"))
    with Verifier(location, model=load_model(), key=KEY) as plain:
        for verifier in listener, plain:
            assert set(verifier.site.current()[1]["network.narrow"].members) == {ana, "bea"}
            assert set(verifier.site.current()[1]["phonetic.states"].members) == {"bea"}
    assert [caller.name for caller in read_callers(listener.store, 10)] == ["bea"]


@pytest.mark.parametrize("seed", range(5))
def test_the_looks_of_a_call_share_one_level_of_security(seed):
    looks = [Look(0, 0)]
    for speech in np.sort(np.random.default_rng(seed).uniform(0, LOOKS[-1][0], seed)):
        looks += filter(None, [looks[-1].next(speech)])
    assert sum(look.share for look in [*looks, Look(looks[-1].stop)]) == pytest.approx(1)


def test_a_live_call_decides_as_soon_as_it_can(listener, location, readers, ana):
    with reopened(listener, location, speaker=-5.0) as verifier:
        call = Conversation(verifier, ana, RATE, reference="ticket 7")
        assert call.speech_needed == 3
        assert 3 <= talk(call, readers[0][2]) < 6
        result = call.verify()
    assert result.accepted and result.speaker_threshold == pytest.approx(-4)  # a tenth of 1%
    assert call.speech_needed == 0 and call.verify() is result
    assert listener.history(ana)[0].reference == "ticket 7"


def test_a_doubtful_call_goes_on_and_is_one_failure_even_if_abandoned(
    listener, location, readers, ana
):
    speech = joined(*readers[2])
    near = listener.verify(ana, speech).speaker_score + 2.5
    for _ in range(3):
        listener.verify(ana, readers[1][0])
    with reopened(listener, location, near) as verifier:
        call = Conversation(verifier, ana, RATE)
        talk(call, cut(speech, 0, 5))
        assert not call.ended and 0 < call.speech_needed <= 3
        assert listener.profile(ana).failures == 5 and listener.profile(ana).locked_until
        talk(call, cut(speech, 5, 30))
    assert call.ended and call.speech_heard >= 20
    assert (call.verify().reason, listener.profile(ana).failures) == ("wrong_speaker", 5)
    assert [event.action for event in listener.history(ana)].count("reject") == 5


def test_a_plain_stranger_is_not_heard_out(listener, location, readers, ana):
    with reopened(listener, location, speaker=20.0) as verifier:
        call = Conversation(verifier, ana, RATE)
        assert 6 <= talk(call, joined(*readers[1])) < 10
        assert call.verify().reason == "wrong_speaker"


def test_silence_ends_a_call_and_costs_no_try(listener, ana):
    call = Conversation(listener, ana, RATE)
    assert talk(call, silence(30)) == pytest.approx(15, abs=0.2)
    assert (call.verify().reason, listener.profile(ana).failures) == ("no_speech", 0)
