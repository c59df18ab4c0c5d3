"""Word building, alignment and the word check, on planted features."""

import numpy as np
import pytest

from sayso.errors import UnusableAudio
from sayso.words.alignment import SILENCE, make_track
from sayso.words.check import NO_MATCH, check_words
from sayso.words.faults import confusion, word_faults
from sayso.words.hmms import Guide, build_words
from sayso.words.password import DIGITS, Take
from sayso.words.segmentation import cut_into_words

SOUNDS = np.random.default_rng(0).normal(0, 2, (10, 5, 16))  # five sounds for each of ten words
LEAD = 30  # frames of silence at each end


def say(words, seed, gap=6, step=1):
    """A track, and the seconds at which its words truly start and end."""
    rng = np.random.default_rng(seed)
    parts, spans = [np.zeros((LEAD, 16))], []
    for word in words:
        start = sum(map(len, parts))
        parts += [SOUNDS[int(word)].repeat(rng.integers(5, 10, 5), axis=0), np.zeros((gap, 16))]
        spans.append((start / 100, (start + len(parts[-2])) / 100))
    clean = np.concatenate([*parts, np.zeros((LEAD, 16))])[::step]
    speech = clean.any(axis=1)
    features = rng.normal(clean, 0.7).astype(np.float32)
    return make_track(features, rng.normal(8.0 * speech, 0.3), speech, 100 / step), np.array(spans)


@pytest.fixture(scope="module")
def digits():
    orders = DIGITS, "5820473916", "9371605284"
    return build_words([Take(say(o, seed)[0], o) for seed, o in enumerate(orders)], 10)[0]


@pytest.fixture(scope="module")
def phrase():
    return build_words([Take(say("186", seed)[0]) for seed in range(3)], 1)[0]


def text(words, said, prompt="", **how):
    check, _ = check_words(words, say(said, 9, **how)[0], prompt)
    return (check.fit + check.worst) / 2 - 0.08 * check.rival


@pytest.mark.parametrize("gap", [3, 40])
def test_cuts_fall_between_words(gap):
    track, spans = say(DIGITS, 0, gap)
    cuts = track.start + cut_into_words(track, 10)[1:-1] / track.rate
    assert (spans[:-1, 1] - 0.02 <= cuts).all()
    assert (cuts <= spans[1:, 0] + 0.02).all()


@pytest.mark.parametrize("gap", [0, 6, 50])
def test_a_fresh_prompt_is_aligned_with_or_without_pauses(digits, gap):
    track, spans = say("1881", 9, gap)
    assert np.array(digits.align(track, "1881").spans(track)) == pytest.approx(spans, abs=0.03)


@pytest.mark.parametrize("said", ["1865", "1846", "186", "864", "18643", "18664", "7302"])
def test_other_digits_than_the_prompt_score_far_lower(digits, said):
    assert text(digits, said, "1864") < text(digits, "1864", "1864") - 0.3


@pytest.mark.parametrize("said", ["18", "86", "16", "187", "681", "402"])
def test_a_part_of_the_phrase_or_another_scores_far_lower(phrase, said):
    assert text(phrase, said) < text(phrase, "186") - 0.3


def aligned(words, said, prompt=""):
    track = say(said, 9)[0]
    emissions = words.gaussians.emissions(track.features)
    return words, emissions / SOUNDS.shape[2], words.align(track, prompt, emissions)


@pytest.mark.parametrize("said", ["18", "86", "16"])
def test_a_missing_word_shows_as_a_fault(phrase, said):
    whole, part = word_faults(*aligned(phrase, "186")), word_faults(*aligned(phrase, said))
    assert whole["missing"] < 0.4 < 0.7 < part["missing"]
    assert whole["haste"] < 0.15 < part["haste"]
    assert whole["mismatch"] < part["mismatch"]


@pytest.mark.parametrize("said", ["2864", "1834", "1865"])
def test_one_wrong_digit_is_a_confusion(digits, said):
    assert confusion(*aligned(digits, "1864", "1864"), "1864") < -0.5
    assert confusion(*aligned(digits, said, "1864"), "1864") > 0.5


def test_a_long_pause_inside_a_phrase_does_no_harm(phrase):
    assert text(phrase, "186", gap=80) == pytest.approx(text(phrase, "186"), abs=0.05)


def test_a_prompt_that_cannot_be_aligned_is_no_match(digits, phrase):
    track = say("12", 9)[0]
    partial = build_words([Take(track, "12")], 10)[0]
    for words, prompt in (digits, "1" * 40), (partial, "13"), (phrase, "12"):
        assert check_words(words, track, prompt) == (NO_MATCH, None)


def test_a_take_too_short_for_its_digits_is_refused():
    with pytest.raises(UnusableAudio, match="too short to hold the digits"):
        build_words([Take(say("1", 0)[0], DIGITS * 2)], 10)


def test_a_guide_carries_over_to_another_frame_rate():
    fine = [say("12", seed, gap=0)[0] for seed in range(3)]
    states = [
        np.where(
            track.speech,
            ((track.features[:, None] - SOUNDS[1:3].reshape(10, 16)) ** 2).sum(2).argmin(1),
            SILENCE,
        )
        for track in fine
    ]
    takes = [Take(say("12", seed, gap=0, step=2)[0], "12") for seed in range(3)]

    words, _ = build_words(takes, 10, Guide((0, 5, 5, *[0] * 7), fine, states))

    assert words.sizes[:3] == (0, 4, 4)
    track, spans = say("21", 9, gap=0, step=2)
    assert np.array(words.align(track, "21").spans(track)) == pytest.approx(spans, abs=0.03)
