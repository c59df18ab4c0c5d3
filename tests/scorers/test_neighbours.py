"""Planted sayings: each is what the words bring, the voice's own, and the noise of one call."""

import numpy as np
import pytest

from sayso.backend.cohort import SENIORS, Cohort
from sayso.metrics import eer
from sayso.scorers.neighbours import MOST_STATES, STATES, as_member, as_said_by, with_same_words
from sayso.scorers.timbre import AMPLE_MEMBERS, compare_timbre

RNG = np.random.default_rng(0)
PHONES, WIDTH, SIZE = 12, 32, 8
SOUNDS, OTHER_SOUNDS = 3 * RNG.normal(size=(2, PHONES, WIDTH))
ACCENTS = RNG.normal(size=(4, PHONES, SIZE))  # which the site's callers have in differing measures


def voice():
    return np.tensordot(RNG.normal(0.4, 0.5, 4), ACCENTS, 1) + 0.5 * RNG.normal(size=(PHONES, SIZE))


def member(departures, sounds=SOUNDS, most=4):
    """At a pace of its own."""
    states = np.repeat(np.arange(PHONES), RNG.integers(most // 2, most + 1, PHONES))
    heard = sounds[states] + RNG.normal(size=(len(states), WIDTH))
    return as_member(heard, np.full(len(states), 5.0), departures[states])


def found(members):
    return with_same_words(Cohort.of(dict(enumerate(members))), SOUNDS)


def measures(own, caller, members):
    sayings = np.stack([own, caller]) + 0.7 * RNG.normal(size=(2, PHONES, SIZE))
    if chosen := found(members):
        sayings = np.concatenate([sayings, as_said_by(chosen, SOUNDS, np.ones(WIDTH))])
    return compare_timbre(sayings, np.ones(PHONES))


def test_each_state_borrows_from_those_that_sound_like_it():
    voices = [voice(), voice()]
    said = as_said_by(found([member(voices[0]), member(voices[1], most=2)]), SOUNDS, np.ones(WIDTH))
    assert said == pytest.approx(np.array(voices), abs=1e-3)


def test_only_the_oldest_members_with_the_same_words_count():
    others = [member(voice(), OTHER_SOUNDS), member(voice(), SOUNDS[::-1])]
    alike = [member(voice()) for _ in range(SENIORS + 5)]
    pairs = zip(found([*others, *alike]), alike[:SENIORS], strict=True)
    assert all(states is each[STATES] for states, each in pairs)


def test_a_long_phrase_takes_no_more_room_than_the_limit():
    assert len(member(voice(), most=100)[STATES]) <= MOST_STATES


def test_whitening_takes_out_what_the_sites_callers_share():
    members, owners = [member(voice()) for _ in range(24)], [voice() for _ in range(150)]
    own, strangers = (
        [measures(each, each if same else voice(), members) for each in owners]
        for same in (True, False)
    )
    plain, whitened = (
        eer(*(np.array([each[name] for each in side]) for side in (own, strangers)))
        for name in ("timbre", "whitened")
    )
    assert whitened < 0.7 * plain


def test_the_doubt_falls_only_with_many_members_who_say_the_same_words():
    own, members = voice(), [member(voice()) for _ in range(AMPLE_MEMBERS)]
    doubts = [measures(own, own, members[:count])["doubt"] for count in (0, 4, AMPLE_MEMBERS)]
    assert doubts == [1, 0.75, 0]
    unlike = RNG.normal(size=(PHONES, SIZE))
    assert measures(own, own, [member(unlike) for _ in range(60)])["doubt"] > 0.7
    apart = measures(own, own, [member(voice(), OTHER_SOUNDS) for _ in range(60)])
    assert (apart["doubt"], apart["whitened"]) == (1, pytest.approx(apart["timbre"]))
