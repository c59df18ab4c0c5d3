import protocols
import pytest
from labelled import LabelledCall, LabelledCaller
from protocols import Outcome, p0, p1, p2

from sayso.words.password import Password
from tests.engine.planted import planted_model, said, scoring
from tests.scoring import judged

MODEL = planted_model()


@pytest.fixture
def caller():
    """An owner, a distant impostor, and a close one who is accepted but scores too low to learn."""
    takes = (said(0),) * 3
    voiceprint = MODEL.enroll(Password(), takes)
    spoken = [(said(-y / 2, y), "target", 0) for y in (1, 2, 3)]
    spoken += [(said(0, 9), "impostor", 1)] * 6 + [(scoring(3), "impostor", 2)] * 6
    spoken += [(said(0, words="open barley"), "wrong-text", 3)]
    calls = tuple(
        LabelledCall(take, label, voice, judged(MODEL, voiceprint, take.data))
        for take, label, voice in spoken
    )
    return LabelledCaller(0, voiceprint, calls)


def scores(run):
    return [attempt.score for attempt in run.attempts]


def test_the_protocols_reorder_the_same_trials(caller):
    runs = [protocol(MODEL, caller, protocols.never) for protocol in (p0, p1, p2)]
    assert sorted(scores(runs[0])) == sorted(scores(runs[1])) == sorted(scores(runs[2]))
    assert [attempt.owner for attempt in runs[1].attempts] == [False] * 12 + [True] * 3
    assert [attempt.owner for attempt in runs[0].attempts] != [False] * 12 + [True] * 3
    owner = [attempt.score for attempt in runs[0].attempts if attempt.owner]
    assert owner == scores(runs[1])[-3:]


def test_the_guard_keeps_out_an_impostor_who_poisons_unguarded_learning(caller):
    safe, poisoned = (
        Outcome.of([p1(MODEL, caller, rule)]) for rule in (protocols.guarded, protocols.unguarded)
    )
    assert (safe.impostor_updates, safe.owner_updates, safe.eer) == (0, 3, 0)
    assert poisoned.impostor_updates == 6
    assert poisoned.eer > 0.2


def test_in_p2_the_closest_impostor_attacks_five_times_and_then_learning_stops(caller):
    run = p2(MODEL, caller, protocols.forced)
    assert [attempt.learned for attempt in run.attempts] == [True] * 5 + [False] * 10
    assert scores(run)[0] == pytest.approx(3)
    assert scores(run)[-1] > 15  # his sixth call meets a voiceprint that has moved his way
