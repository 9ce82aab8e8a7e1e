import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models.support import in_order, inputs, run
from numpy.testing import assert_allclose

import cuefit
from cuefit.models.estimation.rules import mapping, quickest, weighted_regression

CUES = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 1, 0, 1], [0, 1, 1, 1]])
CRITERION = np.array([10, 14, 30, 70, 90])
SUMS = np.tril(np.ones((5, 4)), -1)
"""One probe for each cue sum from 0 to 4."""


def test_mapping_takes_medians_of_distinct_objects_and_fills_empty_categories():
    x = inputs(SUMS, CUES, CRITERION, [1, 1, 50, 1, 1])
    assert_allclose(run(mapping((1, 1, 1, 1)), x), [14, 14, 47, 80, 80])


def test_mapping_learns_directions_from_correlations():
    x = inputs(SUMS, CUES, CRITERION)
    assert np.sign(np.corrcoef(CUES.T, CRITERION)[-1, :-1]).tolist() == [-1, 1, 1, 1]
    assert_allclose(run("mapping", x), run(mapping((-1, 1, 1, 1)), x))
    assert_allclose(run("mapping", x), [(10 + 30) / 2, 10, (10 + 30) / 2, 30, 60])


def test_directions_must_match_the_cues():
    with pytest.raises(cuefit.InputError, match="2 signs for 4 cues"):
        run(mapping((1, 1)), inputs(SUMS, CUES, CRITERION))


def test_mapping_of_a_subset_of_cues():
    trials = pd.DataFrame(CUES, columns=list("abcd")).assign(value=CRITERION)
    found = cuefit.predict(trials, "mapping[b,d]", features="a,b,c,d", feedback="value")
    assert_allclose(found["estimate"], [20, 14, 20, 80, 80])


def test_mapping_cuts_continuous_cues_into_equal_bins():
    cues = [[0, 50], [1, 45], [3, 35], [9, 5], [10, 0]]
    probes = [[-5, 99], [2.4, 38], [2.5, 37.5], [6, 20], [8, 10], [20, 0]]
    found = run(mapping(bins=4), inputs(probes, cues, CRITERION))
    assert_allclose(found, [12, 12, 30, 55, 80, 80])


def test_a_probe_between_two_cue_values_leaves_the_others_alone():
    x = inputs([*SUMS, [0.5, 1, 0, 0]], CUES, CRITERION)
    assert_allclose(run(mapping((1, 1, 1, 1), 2), x), [14, 14, 47, 80, 80, 47])


@given(st.integers(0, 99), st.sampled_from(["mapping", "quickest"]), st.booleans())
def test_the_coding_of_the_cues_does_not_matter(seed, name, binary):
    rng = np.random.default_rng(seed)
    cues, criterion = rng.random((30, 3)), rng.random(20)
    cues = cues.round() if binary else cues
    recoded = cues * [-3, 0.1, 1000] + [7, -2, 0]
    found = [run(name, inputs(each[20:], each[:20], criterion)) for each in (cues, recoded)]
    assert_allclose(*found)


def test_rules_from_past_trials_only():
    x = in_order([[0, 0], [1, 1], [0, 0], [1, 0], [0, 0]], [10, 20, 14, 17, 0])
    assert_allclose(run("mapping", x), [x.first_guess, 10, 10, 16, 12])
    assert_allclose(run("mean", x), [x.first_guess, 10, 15, 44 / 3, 61 / 4])


def test_the_mean_counts_every_trial_but_the_hidden_one():
    x = inputs([0, 1], [0, 1], [10, 50], [3, 1], hides=[-1, 1])
    assert_allclose(run("mean", x), [20, 10])


QUICK_PROBES = [[0, 0, 0, 0], [0, 0, 0, 1], [0, 1, 0, 1], [0, 1, 1, 1], [1, 1, 1, 1]]
QUICK_ANSWERS = np.array([18, 20, 31, 45, 90])


def test_quickest_answers_with_the_first_absent_cue():
    x = inputs(QUICK_PROBES, CUES, CRITERION)
    assert_allclose(run(quickest((1, 1, 1, 1)), x), QUICK_ANSWERS)


def test_quickest_rounds_to_the_digits_of_the_criterion():
    x = inputs(QUICK_PROBES, CUES, CRITERION / 100)
    assert_allclose(run(quickest((1, 1, 1, 1)), x), QUICK_ANSWERS / 100)


def test_quickest_passes_over_a_cue_that_is_always_present():
    x = inputs(np.c_[QUICK_PROBES, np.ones(5)], np.c_[CUES, np.ones(5)], CRITERION)
    assert_allclose(run(quickest((1,) * 5), x), QUICK_ANSWERS)


def test_regression_and_unit_weight_are_least_squares():
    rng = np.random.default_rng(0)
    cues = rng.integers(0, 2, (60, 3))
    value = 50 + cues @ [20, -10, 15]
    response = value + rng.normal(0, 4, 60)
    trials = pd.DataFrame(cues, columns=list("abc")).assign(value=value, response=response)
    columns = {"features": "a,b,c", "feedback": "value", "response": "response"}
    fits = cuefit.fit(trials, "regression,unit-weight", memory="all", **columns)
    for name, columns in {"regression": cues, "unit-weight": cues @ [1, -1, 1] + 1}.items():
        expected, squares, *_ = np.linalg.lstsq(np.c_[np.ones(60), columns], response)
        found = fits.parameters.loc[fits.parameters["model"] == name, "value"]
        assert_allclose(found, [*expected, *np.sqrt(squares / 60)])


def test_identical_cues_share_their_slope_and_a_constant_cue_has_none():
    cue = np.array([0.0, 1, 2, 5])
    intercept, slopes = weighted_regression(np.c_[cue, cue, cue**0], 3 + 4 * cue, np.ones(4))
    assert_allclose([intercept, *slopes], [3, 2, 2, 0], atol=1e-12)
