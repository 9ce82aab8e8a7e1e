"""Memory, held-out trials and folds, against calculations on the trials themselves."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import cuefit

CUES = [f"cue{i}" for i in range(1, 7)]
OPTIONS = {"features": CUES, "response": "response", "feedback": "criterion"}


@pytest.fixture(scope="module")
def trials():
    return pd.read_csv(cuefit.example("judgments")).query("participant == 'p10'")


def regression_errors(fitted, tested):
    weights = np.linalg.lstsq(np.c_[np.ones(len(fitted)), fitted[CUES]], fitted["response"])[0]
    return tested["response"] - np.c_[np.ones(len(tested)), tested[CUES]] @ weights


def rms(errors):
    return np.sqrt(np.mean(errors**2))


def test_the_generalization_test_scores_old_new_and_all_items(trials):
    fits = cuefit.fit(trials, "regression", fit_on="block=2..3", test_on="phase=test", **OPTIONS)
    fitted, tested = trials.query("block in (2, 3)"), trials.query("phase == 'test'")
    errors = regression_errors(fitted, tested)
    old = tested.set_index(CUES).index.isin(fitted.set_index(CUES).index)
    row = fits.table.iloc[0]
    assert list(row[["n", "test_n", "old_n", "new_n"]]) == [32, 48, 12, 36]
    expected = [rms(errors), rms(errors[old]), rms(errors[~old])]
    assert list(row[["test_rmsd", "old_rmsd", "new_rmsd"]]) == approx(expected)
    assert fits.criterion == "test_rmsd"


def test_leaving_one_item_out(trials):
    fits = cuefit.fit(trials, "regression", cross_validate=True, folds="items", **OPTIONS)
    errors = [regression_errors(trials.drop(item.index), item) for _, item in trials.groupby(CUES)]
    assert list(fits.folds["test_rmsd"]) == approx([rms(each) for each in errors])
    assert fits.table["cv_rmsd"].item() == approx(rms(pd.concat(errors)))


@pytest.mark.parametrize(
    ("options", "shape"), [({}, (10, 2)), ({"folds": 5, "split_by": "trial"}, (1, 5))]
)
def test_each_repeat_holds_out_every_trial_once_whatever_the_row_order(trials, options, shape):
    one, other = (
        cuefit.fit(
            rows, "mapping,regression", memory="all", cross_validate=True, **OPTIONS, **options
        ).folds
        for rows in (trials, trials[::-1])
    )
    pd.testing.assert_frame_equal(one, other)
    assert (one["repeat"].max(), one["fold"].max()) == shape
    assert (one.groupby(["model", "repeat"])["test_n"].sum() == len(trials)).all()
    assert (one["n"] + one["test_n"] == len(trials)).all()


def test_a_trial_is_never_predicted_from_its_own_feedback_alone():
    trials = pd.DataFrame({"x": [0, 1, 1, 5], "fb": [10, 20, 20, 60], "resp": [10, 20, 20, 60]})
    options = {"features": "x", "feedback": "fb", "response": "resp", "fix": "s=0"}
    fits = cuefit.fit(trials, "exemplar-simple,mean", memory="all", **options)
    assert list(fits.predictions["estimate"]) == approx([20, 20, 20, 100 / 3, 27.5, 50 / 3])


def test_rows_that_are_only_predicted_need_no_response_and_stay_out_of_memory():
    trials = pd.DataFrame(
        {"x": [0, 0, 1, 1, 9], "fb": [10, 10, 20, 20, 90], "resp": [9, 11, 19, 22, None]}
    )
    options = {"features": "x", "feedback": "fb", "response": "resp", "fix": "s=0"}
    fits = cuefit.fit(trials, "exemplar-simple", test_on="x=9", **options)
    assert list(fits.predictions.iloc[-1][["set", "n", "estimate"]]) == ["tested", 0, approx(20)]
    assert fits.predict("exemplar-simple", pd.DataFrame({"x": [-3]}))["estimate"].item() == approx(
        10
    )


def test_test_blocks_fitted_apart_remember_the_persons_training(trials):
    apart = cuefit.fit(trials, "mapping", by="block", fit_on="phase=test", **OPTIONS)
    alone = cuefit.fit(trials, "mapping", fit_on="block=5", **OPTIONS)
    assert list(apart.table["block"]) == ["4", "5"]
    assert apart.table["rmsd"][1] == alone.table["rmsd"][0]
