from functools import reduce

import numpy as np
import pytest

from sayso.engine.model import Voiceprint
from sayso.policy.learning import DRIFT_RUN, MAX_LEARNED, MAX_STORED, is_drifting
from sayso.words.password import Password
from tests.engine.planted import planted_model, said, scoring
from tests.scoring import judged

MODEL = planted_model()
FRESH = MODEL.enroll(Password(), [said(0)] * 3)


def offer(voiceprint, take, security=0.01, model=MODEL):
    return judged(model, voiceprint, take.data, security=security, learn=True).learned


def confirmed(takes, voiceprint=FRESH):
    return reduce(MODEL.adapt, takes, voiceprint)


def offered_until_refused(take):
    voiceprint, admitted = FRESH, 0
    while (after := offer(voiceprint, take)) and admitted < 20:
        voiceprint, admitted = after, admitted + 1
    return voiceprint, admitted


def test_a_clear_call_moves_the_voiceprint_but_not_the_enrolment():
    after = offer(FRESH, said(2))
    assert after.templates["planted"].current.voice == (0.5, 0)
    assert after.enrolled == FRESH


@pytest.mark.parametrize("margin", [2, -100])
@pytest.mark.parametrize(("security", "mark"), [(0.01, 2), (0.001, 5)])
def test_learning_is_stricter_than_acceptance_at_every_level(security, mark, margin):
    model, barely = planted_model(margin), scoring(mark + 0.1)
    assert judged(model, FRESH, barely.data, security=security).verdict.accepted
    assert offer(FRESH, barely, security, model) is None
    assert offer(FRESH, scoring(10), security, model) is not None


def test_the_model_may_ask_for_more_still():
    assert offer(FRESH, scoring(10), model=planted_model(learn_margin=9)) is None


def test_wrong_words_faulty_scores_and_second_utterances_are_never_learnt():
    assert offer(FRESH, said(0, words="open barley")) is None
    assert offer(FRESH, said(np.nan)) is None
    second = judged(MODEL, FRESH, said(0).data, learn=True, first={"speaker": 1, "text": 9})
    assert (second.verdict.accepted, second.learned) == (True, None)


def test_a_call_must_also_match_the_enrolment_alone():
    moved, stranger = confirmed([said(3)] * 3), said(4.5)
    assert judged(MODEL, moved, stranger.data).scores["speaker"] > 10
    assert offer(moved, stranger) is None


def test_only_the_newest_takes_count_so_a_profile_never_stops_adapting():
    newest = [said(0, 1)] * MAX_LEARNED
    assert confirmed([said(1)] * 20 + newest) == confirmed(newest) != confirmed(newest[1:])


def test_the_monitor_stops_an_impostor_who_passes_every_threshold():
    voiceprint, admitted = offered_until_refused(scoring(4.5))
    assert is_drifting(voiceprint.recent)
    assert admitted <= DRIFT_RUN + 1
    assert offer(voiceprint, said(0)) is None


def test_a_confirmed_take_is_learnt_while_flagged_and_lowers_the_flag():
    flagged, admitted = offered_until_refused(scoring(4.5))
    after = MODEL.adapt(flagged, said(0))
    assert not is_drifting(after.recent)
    assert len(after.templates["planted"].learned) == admitted + 1


def test_an_owner_who_varies_every_way_is_not_flagged():
    voiceprint, learnt = FRESH, 0
    for x, y in np.random.default_rng(0).normal(0, 1.8, (500, 2)):
        if after := offer(voiceprint, said(x, y)):
            voiceprint, learnt = after, learnt + 1
    assert learnt > 400
    assert not is_drifting(voiceprint.recent)


def test_the_stored_takes_rebuild_the_same_templates_after_older_ones_are_dropped():
    voiceprint, stored = FRESH, []
    for x, y in np.random.default_rng(1).normal(0, 1.5, (3 * MAX_STORED, 2)):
        if after := offer(voiceprint, take := said(x, y)):
            voiceprint, stored = after, [*stored, take][-MAX_STORED:]
        assert confirmed(stored) == Voiceprint(voiceprint.templates)
    assert len(stored) == MAX_STORED
