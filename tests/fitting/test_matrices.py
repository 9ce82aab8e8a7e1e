"""Fits to a matrix of distances or similarities, in place of features."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import cuefit

POINTS = np.random.default_rng(0).normal(0, 1, (12, 2))
NAMES = [f"s{i}" for i in range(12)]
ITEMS = pd.DataFrame({"item": NAMES, "x": POINTS[:, 0], "y": POINTS[:, 1]})
ITEMS["kind"] = np.where(ITEMS["x"] > 0, "A", "B")
ITEMS["size"] = (50 + 10 * ITEMS["x"]).round()
# Each of two features has the weight 1/2. The order is not that of the trials.
MATRIX = pd.DataFrame(cdist(POINTS, POINTS) / np.sqrt(2), NAMES, NAMES).iloc[::-1, ::-1]
TRIALS = pd.concat(ITEMS.sample(frac=1, random_state=i) for i in range(8)).reset_index(drop=True)
ORDER = {"trial_order": "rows", "train": "all", "memory_by": "none"}
BY_NAME = {"stimulus": "item", "distances": MATRIX, **ORDER}
WALK = {"criterion_a": 2, "criterion_b": 3, "step_time": 40, "residual_time": 300}


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("exemplar-rw", {"feedback": "kind", "kernel": "gaussian", "fix": {"c": 2, **WALK}}),
        ("exemplar", {"feedback": "size", "kernel": "exponential", "fix": {"c": 2}}),
        (
            "exemplar-competitive+recency",
            {"feedback": "size", "kernel": "exponential", "fix": {"c": 2, "decay": 0.1}},
        ),
    ],
)
def test_predictions_equal_those_from_coordinates_with_equal_weights(model, options):
    found = cuefit.predict(TRIALS, model, **BY_NAME, **options)
    expected = cuefit.predict(TRIALS, f"{model}+equal", features="x,y", **ORDER, **options)
    columns = found.columns.intersection(["estimate", "p_A", "mean_rt"])
    assert len(columns)
    np.testing.assert_allclose(found[columns], expected[columns])


def test_a_fit_equals_that_to_coordinates_and_survives_saving(tmp_path):
    truth = {"c": 2, "gamma": 1, "bias_A": 0.5}
    simulated = cuefit.simulate(TRIALS, "gcm", feedback="kind", fix=truth, times=2, **BY_NAME)
    fits = cuefit.fit(simulated.study, "gcm")
    reading = {"feedback": "kind", "response": "response", **ORDER}
    expected = cuefit.fit(simulated.trials, "gcm+equal", features="x,y", **reading)
    assert fits.table["bic"].item() == pytest.approx(expected.table["bic"].item(), abs=1e-5)
    np.testing.assert_allclose(fits.parameters["value"], expected.parameters["value"], rtol=1e-2)
    assert "a matrix of distances" in str(fits)

    cuefit.save(fits, tmp_path / "results")
    loaded = cuefit.load(tmp_path / "results")
    np.testing.assert_array_equal(loaded.plan.study.distances.between, MATRIX)
    found, same = (each.predict(each.models[0], ITEMS[:3])["p_A"] for each in (loaded, expected))
    np.testing.assert_allclose(found, same, atol=1e-4)


def test_similarities_are_used_as_they_are_with_c_at_one():
    alike, fix = 9 * np.exp(-MATRIX), {"c": 1, "gamma": 1, "bias_A": 0.5}
    memory = ITEMS[["item", "kind"]][:8]
    reading = {"stimulus": "item", "similarities": alike, "exemplars": memory, "feedback": "kind"}
    found = cuefit.predict(ITEMS[["item"]], "gcm", fix=fix, **reading)
    summed = alike.loc[NAMES, memory["item"]].T.groupby(memory["kind"].to_numpy()).sum().T
    np.testing.assert_allclose(found["p_A"], summed["A"] / summed.sum(axis=1))


@pytest.mark.parametrize(
    ("task", "feedback", "kept"),
    [
        ("classification", "kind", "gcm guessing biased-guessing"),
        ("estimation", "size", "exemplar mean constant"),
    ],
)
def test_the_standard_set_leaves_out_what_needs_coordinates(task, feedback, kept):
    plan = cuefit.make_plan(TRIALS, task=task, feedback=feedback, **BY_NAME)
    assert [each.name for each in plan.candidates] == kept.split()
    assert "left out of the standard set: it is defined on features" in plan.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "prototype"}, "'prototype' is defined on features"),
        ({"models": "gcm~bound-1d"}, "'bound-1d.*' is defined on features"),
        ({"models": "alcove"}, "'alcove' is defined on features"),
        ({"metric": "city-block"}, "--metric is about features"),
        ({"feature_units": "sd"}, "--feature-units is about features"),
        ({"features": "x,y"}, "takes the place of --features"),
        ({"similarities": MATRIX}, "cannot go with"),
        ({"stimulus": None}, "needs --stimulus"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cuefit.InputError, match=message):
        cuefit.make_plan(TRIALS, **{"models": "gcm", "feedback": "kind", **BY_NAME, **options})
