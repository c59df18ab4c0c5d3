"""Planted voices: each is the site's common sound, its own, and the noise of one call."""

import numpy as np
import pytest

from sayso.backend.cohort import ENOUGH, SENIORS, SIZE, Cohort, Sample, choose
from sayso.scorers.embedding import unit

RNG = np.random.default_rng(0)


def site(count, common=1.0):
    return unit(common * unit(RNG.normal(size=192)) + unit(RNG.normal(size=(count, 192))))


def impostors(members, voices):
    """The mean whitened cosine between strangers, and the mean doubt."""
    sample = Sample(dict(enumerate(members)))
    return np.mean(
        [sample.compare(a, b) for a, b in zip(voices[::2], voices[1::2], strict=True)], 0
    )


def test_it_is_the_cosine_after_whitening_by_the_members_scatter():
    *members, first, second = site(12, 0.7)
    gram = np.array(members) @ np.array(members).T
    variance = 1 - gram[~np.eye(10, dtype=bool)].mean()
    values, axes = np.linalg.eigh(np.eye(192) + np.array(members).T @ members / variance)
    whitened = unit(np.array([first, second]) @ axes / np.sqrt(values))
    found, _ = Sample(dict(enumerate(members))).compare(first, second)
    assert found == pytest.approx(whitened[0] @ whitened[1])


@pytest.mark.parametrize("common", [0.7, 1.5, 4.0])
def test_strangers_come_to_one_level_however_alike_they_were(common):
    voices = site(224, common)
    assert impostors([], voices[24:])[0] > 0.3
    assert abs(impostors(voices[:24], voices[24:])[0]) < 0.1


def test_a_new_store_is_in_doubt_and_learns_from_its_own_callers_alone():
    voices, strangers = site(224, 0.6), site(SIZE, 0.6)
    doubts = [impostors(voices[:count], voices[24:])[1] for count in (0, 3, 9, 24)]
    assert doubts[0] == 1
    assert doubts == sorted(doubts, reverse=True)
    assert doubts[-1] < 0.3 < 0.8 < impostors(strangers, voices[24:])[1]


@pytest.mark.parametrize("flood", [site(54), site(1).repeat(54, axis=0)], ids=["many", "one"])
def test_a_flood_of_accounts_hardly_raises_an_impostors_score(flood):
    voices = site(410)
    before, after = (impostors([*voices[:10], *more], voices[10:]) for more in ([], flood))
    assert after[0] < before[0] + 0.04


def test_a_callers_other_profiles_do_not_count_against_them():
    *others, voice = site(31)
    voiceprint, call, *twins = unit(voice + 0.4 * unit(RNG.normal(size=(5, 192))))
    alone, crowded = (
        Sample(dict(enumerate(members))).compare(voiceprint, call)
        for members in (others, [*twins, *others])
    )
    assert crowded == pytest.approx(alone)


def test_seeds_serve_only_until_there_are_enough_callers():
    vectors = [{"voice": each} for each in site(30)]
    sizes = [
        len(Cohort.of(dict(enumerate(vectors[:count])), vectors[-12:])["voice"])
        for count in (0, ENOUGH, ENOUGH + 1)
    ]
    assert sizes == [12, 12 + ENOUGH, ENOUGH + 1]


def test_a_caller_is_not_in_their_own_cohort():
    cohort = Cohort.of({name: {"voice": each} for name, each in zip("abc", site(3), strict=True)})
    assert list(cohort.without("b")["voice"].members) == ["a", "c"]
    assert cohort.without("z") is cohort


def test_the_oldest_stay_and_the_rest_seldom_change():
    before, after = choose(range(1000)), choose(range(1010))
    assert len(before) == SIZE
    assert before[:SENIORS] == choose(range(10**5))[:SENIORS] == list(range(SENIORS))
    assert len(set(before) - set(after)) <= 2
    assert max(before) > 900
