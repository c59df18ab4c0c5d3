"""Finding callers, reading their history, and the site's figures."""

import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import func, select

import sayso
from sayso import examples
from sayso.store import audit, schema
from sayso.store.reports import DAY
from sayso.verifier.answers import moment
from sayso.verifier.caller import UNJUDGED_LINES
from tests.voices import KEY, SILENCE, TAKES, stored

CALL = examples.phrase("ana", 4)
YEAR = 365 * DAY


def found(verifier, **wanted):
    return [profile.name for profile in verifier.profiles(**wanted)]


def actions(events):
    return [event.action for event in events]


def test_search_ignores_case_and_accents_and_has_no_wildcards(lenient):
    for name in ("Zoë Müller", "zoe", "Søren Groß", "ΟΔΥΣΣΕΎΣ", "100%", "a_b", "axb"):
        lenient.create(name)
    expected = {
        "ZOE": ["Zoë Müller", "zoe"],
        "é mul": ["Zoë Müller"],
        "soren gross": ["Søren Groß"],
        "σευς": ["ΟΔΥΣΣΕΎΣ"],
        "%": ["100%"],
        "_": ["a_b"],
        "nobody": [],
    }
    assert {text: found(lenient, search=text) for text in expected} == expected
    assert found(lenient, search="zoe", limit=1, after="Zoë Müller") == ["zoe"]
    for wrong in ({"search": "a\0"}, {"only": "sleeping"}):
        with pytest.raises(sayso.InvalidInput):
            lenient.profiles(**wrong)


def test_filters_follow_each_change_and_the_clock(lenient, strict, ana, clock):
    def standing():
        return [found(lenient, only=only) for only in ("locked", "failing", "unfinished")]

    lenient.create("new")
    assert standing() == [[], [], ["new"]]
    lenient.create(ana, replace=True)
    for _ in range(5):
        strict.verify(ana, CALL)
    assert standing() == [[ana], [ana], [ana, "new"]]
    clock.now += 2 * DAY
    assert standing() == [[], [ana], ["new"]]
    lenient.unlock(ana)
    assert standing() == [[], [], ["new"]]
    assert found(lenient, only="drifting") == []
    lenient._change(ana, lambda caller: setattr(caller.state, "drifting", True))
    assert found(lenient, only="drifting") == [ana]


def test_a_store_of_the_first_release_can_be_searched_and_knows_its_erasures(tmp_path):
    path = shutil.copy(Path(__file__).with_name("released") / "0001.db", tmp_path)
    with closing(sqlite3.connect(path)) as old, old:
        lines = [(-2, "ana", "enroll"), (-1, "ana", "delete")]
        old.executemany("INSERT INTO events (id, at, name, action) VALUES (?, 1, ?, ?)", lines)
    with sayso.Registry(path, key=KEY) as registry:
        assert found(registry, only="unfinished", search="HÁL") == ["half"]
        assert registry.stats().profiles.unfinished == 1
        assert actions(registry.history("ana")) == ["export", "learn", "accept", "enroll"]
        assert len(registry.history("ana", predecessors=True)) == 6


def test_a_profile_tells_of_its_replacement_until_that_is_given_up(lenient, ana):
    assert lenient.create("new").replacement is None
    lenient.create(ana, "digits", replace=True)
    profile = lenient.add_take(ana, examples.digits("ana", "0123456789"), digits="0123456789")
    assert (profile.kind, len(profile.takes), profile.ready) == ("phrase", 3, True)
    assert (profile.replacement.kind, len(profile.replacement.takes)) == ("digits", 1)
    profile = lenient.abandon(ana)
    assert (profile.replacement, profile.takes_needed, stored(lenient, ana)["draft"]) == (
        None,
        0,
        0,
    )
    assert lenient.abandon("new").takes_needed == 3


def test_history_pages_back_and_is_of_the_caller_who_has_the_name_now(lenient, ana, clock):
    lenient.delete(ana)
    lenient.create(ana)
    clock.now += 10
    for _ in range(3):
        lenient.unlock(ana)
    first = lenient.history(ana, limit=2)
    rest = lenient.history(ana, before=first[-1].id)
    assert actions(first + rest) == ["unlock"] * 3 + ["create"]
    assert actions(lenient.history(since=moment(clock.now))) == ["unlock"] * 3
    assert actions(lenient.history(ana, predecessors=True))[-2:] == ["delete", "enroll"]


def test_an_attempts_note_is_encrypted_and_erased_with_the_profile(strict, ana):
    def rows():
        with strict.store.read() as connection:
            return connection.execute(select(schema.events)).all()

    with audit.acting("k1"):
        for call in (CALL, SILENCE):
            strict.verify(ana, call, reference="ticket seven", caller_id="+34 600 123")
    strict.verify(ana, CALL, caller_id="")
    told = [(each.key, each.reference, each.caller_id) for each in strict.history(ana)[:3]]
    assert told == [(None, None, None)] + [("k1", "ticket seven", "+34 600 123")] * 2
    assert not any(b"ticket" in row.note or b"600 123" in row.note for row in rows() if row.note)
    strict.delete(ana)
    assert {row.note for row in rows()} == {None}
    with pytest.raises(sayso.InvalidInput):
        strict.verify(ana, CALL, reference="two\nlines")


def test_calls_that_cost_nothing_are_counted_but_cannot_fill_the_log(strict, ana):
    for _ in range(UNJUDGED_LINES + 10):
        strict.verify(ana, SILENCE)
        strict.note_call(ana, "keypad")
        with pytest.raises(sayso.UnknownProfile):
            strict.verify("nobody", SILENCE)
    assert len(strict.history()) == 1 + UNJUDGED_LINES
    assert "only counted" in strict.history()[0].detail
    with strict.store.read() as connection:
        assert connection.scalar(select(func.count()).select_from(schema.tallies)) == 3
    stats = strict.stats()
    assert (stats.reasons, stats.unknown_names) == ({"no_speech": 30}, 30)
    strict.verify(ana, CALL)
    strict.verify(ana, SILENCE)
    assert actions(strict.history(limit=2)) == ["retry", "reject"]


def test_stats_sum_by_day_reason_profile_and_caller_id(lenient, strict, ana, clock):
    assert lenient.stats().days == ()
    lenient.enroll("ben", TAKES)
    clock.now += DAY - clock.now % DAY - 0.25  # the last moment of a day
    first_day = moment(clock.now).date()
    for name, number in [(ana, "1"), (ana, "1"), ("ben", "1"), (ana, "2"), (ana, None)]:
        strict.verify(name, CALL, caller_id=number)
    clock.now += 2 * DAY
    lenient.verify(ana, CALL, caller_id="3")

    stats = lenient.stats()
    assert stats.decisions == {"accept": 1, "reject": 5, "retry": 0}
    assert [((each.day - first_day).days, each.reasons) for each in stats.days] == [
        (0, {"wrong_speaker": 5}),
        (1, {}),
        (2, {"match": 1}),
    ]
    assert [(each.name, each.failures) for each in stats.failing_profiles] == [(ana, 4), ("ben", 1)]
    assert [tuple(vars(each).values()) for each in stats.failing_caller_ids] == [
        ("1", 3, 2),
        ("2", 1, 1),
    ]
    assert (stats.profiles.total, stats.profiles.failing, stats.security) == (2, 1, 0.01)
    lately = lenient.stats(moment(clock.now) - timedelta(days=1))
    assert (lately.reasons, lately.failing_profiles) == ({"match": 1}, ())

    lenient.delete(ana)
    stats = lenient.stats()
    assert [each.name for each in stats.failing_profiles] == ["ben"]
    assert [each.failures for each in stats.failing_caller_ids] == [1]


@pytest.mark.parametrize("next_step", ["look", "call"])
def test_a_clock_that_jumps_forward_and_back_leaves_only_the_usual_wait(
    lenient, strict, ana, clock, next_step
):
    clock.now += YEAR
    for _ in range(5):
        strict.verify(ana, CALL)
    clock.now -= YEAR
    if next_step == "look":
        assert lenient.profile(ana).locked_until.timestamp() == clock.now + 30
    else:
        assert lenient.verify(ana, CALL).retry_after == 30
    clock.now += 30
    assert found(lenient, only="locked") == []
    assert lenient.verify(ana, CALL).accepted


def test_a_clock_that_jumps_forward_and_back_keeps_no_audio_for_a_year(cautious, ana, clock):
    clock.now += YEAR
    cautious.verify(ana, CALL)
    assert stored(cautious, ana)["held"] == 1
    clock.now -= YEAR
    cautious.unlock(ana)
    assert stored(cautious, ana)["held"] == 0
