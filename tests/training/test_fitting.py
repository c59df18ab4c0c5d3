"""Each fit recovers what was planted."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from sayso.backend.backend import Backend
from sayso.backend.fusion import Fusion
from sayso.backend.thresholds import Threshold
from sayso.engine.catalog import load_model
from sayso.metrics import eer
from sayso.scorers.base import Role
from sayso.scorers.phonetic import AlignedPair
from sayso.scorers.timbre import compare_timbre
from sayso.training.fusion import Fitter, fit_fusions, logistic_regression
from sayso.training.thresholds import (
    AIMS,
    ALLOWANCES,
    fit_thresholds,
    level_impostors,
    threshold_for,
)
from sayso.training.timbre import timbre_space
from sayso.training.trainer import BLANK
from sayso.training.trials import Trials
from sayso.training.wccn import REGULARISATION, wccn

MODEL = replace(load_model(), backend=BLANK)
MARKS = {"speaker": Threshold(6.0, 3.0), "text": Threshold(0.0)}


def backend_of(speaker):
    fusion = Fusion({"speaker": speaker, "text": {"phonetic.fit": 1.0}})
    return Backend({"phrase": fusion, "digits": fusion}, MARKS)


def planted_trials(task, count=20_000):
    """Owners' cosine is 3 deviations above impostors', so its true ratio is 3 x - 4.5."""
    rng = np.random.default_rng(0)
    own, owner = rng.random(count) < 0.2, rng.integers(200, size=count)
    return Trials(
        {name: np.zeros(count) for name in MODEL.measures_in(*Role)}
        | {
            "network.whitened": rng.normal(3.0 * own),
            "task": np.full(count, task),
            "lines": np.full(count, "clean"),
            "same_words": np.full(count, task != "free"),
            "near_miss": np.zeros(count, bool),
            "owner": owner,
            "caller": np.where(own, owner, rng.integers(200, 400, size=count)),
        }
    )


def test_regression_gives_the_likelihood_ratio_whatever_the_share_of_owners():
    trials = planted_trials("free")
    design = np.column_stack([trials["network.whitened"], np.ones(len(trials))])
    weights = logistic_regression(design, trials.same_voice, np.zeros(2), np.full(2, 1e-9))
    assert weights == pytest.approx([3, -4.5], abs=0.2)


def test_speaker_labels_alone_refit_only_what_they_bear_on():
    trials = planted_trials("free")
    old, new = MODEL.backend.fusions["phrase"].sums, fit_fusions(trials, MODEL)["phrase"].sums
    assert new["text_independent"]["network.whitened"] == pytest.approx(3, abs=0.3)
    assert new | {"text_independent": old["text_independent"]} == old
    assert fit_thresholds(trials, backend_of({"network.whitened": 1.0})).thresholds == MARKS


def test_a_likeness_never_counts_against_the_caller():
    trials = planted_trials("free")
    trials.columns["phonetic.llr"] = np.random.default_rng(1).normal(-1.0 * trials.same_voice)
    terms = ["bias", "network.whitened", "phonetic.llr"]
    assert list(Fitter(MODEL)(trials, terms, trials.same_voice, {})) == terms[:2]


@pytest.mark.parametrize("level", [0.01, 0.001])
def test_thresholds_aim_under_the_ceiling(level):
    true = backend_of({"network.whitened": 3.0, "bias": -4.5})
    mark = fit_thresholds(planted_trials("phrase"), true).thresholds["speaker"].at(level)
    assert 0.4 < norm.sf(mark, -4.5, 3) / (AIMS[level] * level) < 1.6


def test_impostors_on_a_shared_line_pass_no_more_often_than_others():
    trials = planted_trials("phrase")
    shared = np.arange(len(trials)) % 2 == 0
    trials.columns["quality.same_buzz"] = 1.0 * shared
    trials.columns["network.whitened"] += 1.5 * shared
    raw = backend_of({"network.whitened": 3.0, "bias": -4.5})
    backend = fit_thresholds(trials, level_impostors(trials, replace(MODEL, backend=raw), BLANK))
    scores = backend.fusions["phrase"](trials.columns)["speaker"]
    passed = scores >= backend.thresholds["speaker"].standard
    for side in shared, ~shared:
        assert 0.002 < passed[side & ~trials.same_voice].mean() < 0.008


def test_learning_costs_its_allowance_once_however_often_the_scores_are_levelled():
    trials, backend = planted_trials("phrase"), BLANK
    trials.columns["quality.learned"] = np.arange(len(trials)) % 2 * 1.0
    fused = replace(MODEL, backend=backend_of({"network.whitened": 3.0, "bias": -4.5}))
    for _ in range(3):
        backend = level_impostors(trials, fused, backend)
        cost = -backend.fusions["phrase"].sums["speaker"]["quality.learned"]
        assert cost == pytest.approx(ALLOWANCES["quality.learned"], abs=0.4)


def test_the_word_check_is_raised_until_one_wrong_digit_seldom_passes():
    trials = planted_trials("digits")
    trials.columns["near_miss"] = near = trials.same_voice
    trials.columns["phonetic.fit"] = np.random.default_rng(1).normal(-2, 2, len(trials))
    backend = fit_thresholds(trials, backend_of({"network.whitened": 3.0}))
    passed = backend.fusions["digits"](trials.columns)["text"][near] >= 0
    assert 0.004 < passed.mean() < 0.01


def test_thresholds_that_may_not_fall_do_not():
    falling, kept = (
        fit_thresholds(planted_trials("phrase"), backend_of({"network.whitened": 1.0}), may)
        for may in (True, False)
    )
    assert falling.thresholds["speaker"].standard < MARKS["speaker"].standard
    assert kept.thresholds == MARKS


def test_a_threshold_from_few_trials_errs_on_the_safe_side():
    rng = np.random.default_rng(0)
    found = [threshold_for(rng.normal(-4.5, 3, 200), 0.001, independent=200) for _ in range(50)]
    assert norm.sf(found, -4.5, 3).mean() < 0.001


def test_wccn_shrinks_the_direction_in_which_calls_vary():
    rng = np.random.default_rng(0)
    spread = np.array([10.0, *[0.3] * 15])
    calls = rng.normal(size=(200, 1, 16)) + rng.normal(size=(200, 6, 16)) * spread
    matrix = wccn(calls).matrix
    variances = spread**2 / np.mean(spread**2) + REGULARISATION
    assert np.diag(matrix) == pytest.approx(variances**-0.5, rel=0.02)
    refitted = wccn(calls[:2, :, ::-1], wccn(calls)).matrix
    assert refitted[0, 0] < refitted[-1, -1]  # two speakers do not outweigh two hundred


def test_timbre_tells_voices_apart_despite_the_words_and_the_line():
    rng = np.random.default_rng(0)
    world, wobble = 3 * rng.normal(size=(5, 12)), np.repeat([0.5, 4.0], 6)

    def pair(own):
        content, voice = rng.normal(size=(10, 5)), rng.normal(size=(10, 12))
        sayings = (
            content @ world + each + wobble * rng.normal(size=(10, 12)) + 9 * rng.normal(size=12)
            for each in (voice, voice if own else rng.normal(size=(10, 12)))
        )
        return AlignedPair(np.arange(10), *sayings, content, np.ones(10), np.zeros(10))

    space = timbre_space(*([pair(own) for _ in range(300)] for own in (True, False)))

    def likeness(met):
        sayings = space.departures(np.stack([met.own, met.call]) @ space.metric, met.content)
        return compare_timbre(sayings, met.weights)["timbre"]

    scores = ([likeness(pair(own)) for _ in range(100)] for own in (True, False))
    assert eer(*map(np.array, scores)) < 0.02
