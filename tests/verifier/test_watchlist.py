from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
from sqlalchemy import update

import sayso
from sayso import Duplicate, Verifier, examples
from sayso.engine.encoder import ENCODER, with_encoder
from sayso.engine.search import SKETCH_SIZE, SLACK, SPREAD, VoiceIndex, list_mark
from sayso.scorers.embedding import unit
from sayso.store import rotation, site
from sayso.store.schema import settings
from sayso.training.lines import recode
from sayso.verifier import watchlist
from tests.scoring import with_thresholds
from tests.talk import RATE, cut, hearing_model
from tests.voices import ALL, KEY, TAKES, stored


@pytest.fixture
def watched(listener, readers):
    """Ana is a caller, and another woman is on the list."""
    listener.enroll("ana", readers[0][:2], free=True)
    return listener.watch("case 1/a", readers[2][:2]).label


def test_a_hit_is_for_the_application_and_not_the_caller(listener, readers, watched):
    assert listener.verify("ana", readers[0][2]).watchlist is None
    result = listener.verify("ana", readers[2][2], reference="ticket 7")
    assert (result.watchlist, result.reason) == (watched, "wrong_speaker")
    assert result.message == listener.verify("ana", readers[1][2]).message
    (line,) = (event for event in listener.history("ana") if event.action == "watchlist")
    assert (line.detail, line.attempt, line.reference) == (watched, result.attempt, "ticket 7")
    stats = listener.stats()
    assert stats.watched == 1
    assert [vars(each) for each in stats.watchlist_hits] == [
        {"label": watched, "hits": 1, "profiles": 1}
    ]


def test_a_hit_stops_all_learning_but_rejects_nobody(location, readers):
    model = with_thresholds(hearing_model(), ALL)
    with Verifier(location, model=model, key=KEY, learn=True) as verifier:
        verifier.enroll("ana", readers[0][:2], free=True)
        verifier.watch("herself", readers[0][:2])
        result = verifier.verify("ana", cut(readers[0][2], 0, 7))
        assert (result.accepted, result.watchlist, result.learned) == (True, "herself", False)
        assert not stored(verifier, "ana")["held"]
        with pytest.raises(sayso.RefusedEnrolment) as refusal:
            verifier.vouch("ana", readers[0][2])
        assert refusal.value.reason == "watchlist"


def test_passwords_and_locked_profiles_are_compared_too(listener):
    listener.enroll("ana", TAKES)
    listener.watch("ben", [examples.phrase("ben", take) for take in (1, 2, 3)])
    results = [listener.verify("ana", examples.phrase("ben", 4)) for _ in range(6)]
    assert [each.watchlist for each in results] == ["ben"] * 6
    assert results[-1].reason == "locked"


def test_a_damaged_voice_can_be_added_again(listener, readers, watched):
    with listener.store.write() as connection:
        connection.execute(update(settings).values(sealed=b"x" * 40))
    listener.watch(watched, readers[2][:2])
    assert listener.verify("ana", readers[2][2]).watchlist == watched


def test_too_little_speech_is_never_flagged(listener, readers, watched, monkeypatch):
    monkeypatch.setattr("sayso.engine.search.list_mark", lambda model, size: ALL)
    listener.enroll("bea", TAKES)
    brief, longer = (listener.verify("bea", cut(readers[2][2], 1, end)) for end in (1.9, 4))
    assert (brief.watchlist, longer.watchlist) == (None, watched)


def test_enrolments_are_flagged_and_still_made(listener, readers, watched):
    assert listener.enroll("eve", readers[2][1:], free=True).watchlist == watched
    honest = listener.enroll("ben", readers[1][:2], free=True)
    assert (honest.watchlist, honest.duplicate) == (None, None)
    again = [sayso.Audio(recode(each.samples / 40_000, "gsm"), RATE) for each in readers[1][:2]]
    assert listener.enroll("copy", again, free=True).duplicate == Duplicate("ben", True)
    thirds = [cut(readers[0][2], start, start + 3.3) for start in (0, 3.3, 6.6)]
    listener.enroll("ana", [*thirds, readers[0][1]], free=True, replace=True)
    assert listener.profile("ana").duplicate is None
    assert listener.history("copy")[0].reason == "same_recording"


def test_a_voice_enrolled_by_another_process_is_found_until_it_is_erased(listener, location):
    later = [examples.phrase("ana", take) for take in (4, 5, 6)]
    listener.enroll("ben", [examples.phrase("ben", take) for take in (1, 2, 3)])
    with Verifier(location, model=hearing_model(), key=KEY, clock=listener.store.clock) as other:
        other.enroll("ana", TAKES)
        assert listener.enroll("alias", later).duplicate == Duplicate("ana", False)
        other.delete("ana")
    assert listener.enroll("alias", later, replace=True).duplicate is None


def test_other_processes_see_changes_at_once(listener, location, readers, watched):
    with sayso.Registry(location, key=KEY) as registry:
        assert [voice.label for voice in registry.watchlist()] == [watched]
        assert listener.verify("ana", readers[2][2]).watchlist == watched
        registry.unwatch(watched)
        assert listener.verify("ana", readers[2][2]).watchlist is None
        assert registry.watchlist() == []
        with pytest.raises(sayso.UnknownLabel):
            registry.unwatch(watched)


def test_a_voice_is_encrypted_and_leaves_no_trace(tmp_path, readers):
    def on_disk():
        return b"".join(file.read_bytes() for file in tmp_path.glob("voices.db*"))

    with Verifier(tmp_path / "voices.db", model=hearing_model(), key=KEY) as verifier:
        verifier.watch("x", readers[2][0])
        assert readers[2][0].samples[20_000:20_050].tobytes() not in on_disk()
        with verifier.store.read() as connection:
            rows = connection.execute(site.settings.select()).all()
        secrets = [
            part for row in rows if "/" in row.name for part in (row.wrapped_key, row.sealed[:32])
        ]
        assert len(secrets) == 4 and any(part in on_disk() for part in secrets)
        verifier.unwatch("x")
        assert not any(part in on_disk() for part in secrets)


def test_a_voice_outlives_its_model_and_its_master_key(
    listener, location, readers, watched, monkeypatch
):
    encoder = hearing_model().scorers[ENCODER]
    wccn = replace(encoder.wccn, matrix=encoder.wccn.matrix * 2)
    model = with_encoder(hearing_model(), replace(encoder, wccn=wccn))
    monkeypatch.setattr(watchlist, "FIRST_REBUILT", 0)
    monkeypatch.setattr(watchlist, "LATER_REBUILT", 0)
    with Verifier(location, model=model, key=f"{sayso.new_key()},{KEY}") as verifier:
        rotation.rotate(verifier.store)
        assert verifier.verify("ana", readers[2][2]).watchlist is None
        verifier.rebuild()
        assert verifier.verify("ana", readers[2][2]).watchlist == watched


def test_a_label_holds_one_voice_and_a_bounded_amount_of_it(
    listener, readers, watched, monkeypatch
):
    with pytest.raises(sayso.RefusedEnrolment, match="not the same voice as the earlier speech"):
        listener.watch(watched, readers[1][0])
    monkeypatch.setattr(watchlist, "KEPT_SPEECH", 20)
    assert 14 < listener.watch(watched, readers[2][2]).seconds <= 20


def test_the_mark_rises_with_the_list():
    model = hearing_model()
    threshold = model.backend.thresholds["speaker"]
    assert list_mark(model, 1) == threshold.standard
    strangers = NormalDist(threshold.standard - SLACK - 2.326 * SPREAD, SPREAD)
    for size in 20, 10_000:
        assert 1 - strangers.cdf(list_mark(model, size)) ** (size / 2) == pytest.approx(0.005, 0.01)


def test_the_index_finds_a_voice_among_many_as_they_come_and_go():
    rng, index = np.random.default_rng(0), VoiceIndex()
    voices = unit(rng.normal(size=(500, SKETCH_SIZE)) + 2 * rng.normal(size=SKETCH_SIZE))
    for number, voice in enumerate(voices):
        index.put(str(number), voice)
    for number in range(0, 500, 2):
        index.drop(str(number))
    heard = unit(voices + rng.normal(0, 0.03, voices.shape))
    assert len(index) == 250
    assert [str(n) in index.nearest(voice) for n, voice in enumerate(heard)] == [False, True] * 250
