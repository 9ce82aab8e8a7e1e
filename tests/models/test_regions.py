"""Bounds among three and four labels, against percepts that are drawn and sorted one by one."""

import numpy as np
import pandas as pd
import pytest
from models.support import call, check_derivatives
from scipy.stats import norm

import cuefit
from cuefit.bayes import sampling
from cuefit.models.classification.unit_places import placed, searched
from cuefit.models.nearest_unit import nearest_unit
from cuefit.models.parameters import Scales

STIMULI = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (240, 2)), columns=["x", "y"])
THREE = np.array([[2, 2], [8, 3], [4, 9]])
FOUR = np.array([[5, 1], [9, 6], [4, 9], [1, 4]])


def places(*numbers):
    return {f"place_{label}": number for label, number in zip("ABCD", numbers, strict=False)}


def units(points):
    names = [f"unit_{label}_{feature}" for label in "ABCD" for feature in "xy"]
    return dict(zip(names, np.ravel(points).tolist(), strict=False))


def nearest(points):
    return lambda x, y: np.argmin([np.hypot(x - a, y - b) for a, b in points], axis=0)


CORNER = {"cutoff_x": 4, "cutoff_y": 6}
CASES = {
    "ordered": (
        "bound-ordered[y]",
        {"cutoff": 2, "width_2": 3, "width_3": 2} | places(2, 4, 1, 3),
        lambda x, y: np.array([2, 0, 3, 1])[np.digitize(y, [2, 5, 7])],
    ),
    "quadrants": (
        "bound-quadrants",
        CORNER | places(2, 4, 1, 3),
        lambda x, y: np.where(x < 4, np.where(y < 6, 2, 0), np.where(y < 6, 3, 1)),
    ),
    "stepwise": (
        "bound-stepwise",
        CORNER | {"first": -1, "side": 1} | places(3, 1, 2),
        lambda x, y: np.where(y > 6, 1, np.where(x < 4, 2, 0)),
    ),
    "three units": ("striatal", units(THREE), nearest(THREE)),
    "four units": ("striatal", units(FOUR), nearest(FOUR)),
}


def answers(sort, times, seed):
    noise = np.random.default_rng(seed).normal(0, 0.8, (2, times, len(STIMULI)))
    return sort(*(STIMULI.to_numpy().T[:, None] + noise))


@pytest.mark.parametrize("case", CASES)
def test_probabilities_are_those_of_noisy_percepts(case):
    name, fix, sort = CASES[case]
    drawn = answers(sort, 4000, 1)
    labels = list("ABCD"[: drawn.max() + 1])
    found = cuefit.predict(STIMULI, name, features="x,y", labels=labels, fix=fix | {"noise": 0.8})
    shares = np.transpose([(drawn == i).mean(0) for i in range(len(labels))])
    np.testing.assert_allclose(found.filter(like="p_"), shares, atol=0.035)


def test_units_around_a_corner_are_the_rule_of_quadrants():
    reading = {"features": "x,y", "labels": "A,B,C,D"}
    rule = cuefit.predict(
        STIMULI, "bound-quadrants", fix=CORNER | places(1, 2, 3, 4) | {"noise": 0.8}, **reading
    )
    around = units([[3, 4], [3, 8], [5, 4], [5, 8]]) | {"noise": 0.8}
    found = cuefit.predict(STIMULI, "striatal", fix=around, **reading)
    np.testing.assert_allclose(found.filter(like="p_"), rule.filter(like="p_"), atol=1e-8)


@pytest.mark.parametrize(
    ("cases", "counts"),
    [(["ordered", "quadrants", "four units"], [4, 3, 9]), (["stepwise", "three units"], [3, 6])],
)
def test_the_standard_set_names_each_strategy(cases, counts):
    trials = pd.concat(
        STIMULI.assign(who=i, said=np.array(list("ABCD"))[answers(CASES[case][2], 1, 2)[0]])
        for i, case in enumerate(cases)
    )
    reading = {"features": "x,y", "response": "said", "participant": "who"}
    fits = cuefit.fit(trials, task="classification", **reading)
    assert fits.best["model"].tolist() == [CASES[case][0] for case in cases]
    assert fits.table[fits.compare()["best"]]["n_parameters"].tolist() == counts
    assert not fits.table[fits.compare()["best"]]["flags"].any()
    first = fits.parameters.query("participant == '0'").set_index(["model", "parameter"])["value"]
    name, truth, _ = CASES[cases[0]]
    assert first[name][list(truth)].to_dict() == pytest.approx(truth, abs=0.45)
    scores = fits.table.pivot(index="participant", columns="model", values="log_likelihood")
    assert (scores["striatal"] > scores.filter(regex="^bound").max(axis=1) - 1e-4).all()


def test_refusals():
    with pytest.raises(cuefit.InputError, match="needs 3 to 12 categories, but there are 2"):
        cuefit.make_plan(STIMULI, "bound-ordered", features="x,y", labels="A,B")
    with pytest.raises(cuefit.InputError, match="fix each at a different one"):
        cuefit.make_plan(STIMULI, "bound-ordered", features="x", labels="A,B,C", fix="place_A=2")


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("bound-linear", "4, such as striatal."),
        ("bound-1d", "4, such as bound-ordered or bound-quadrants."),
        ("bound-distance", "4, such as bound-rw."),
        ("covis", "4."),
    ],
)
def test_a_refusal_offers_other_models_and_never_fewer_labels(model, advice):
    trials = STIMULI.assign(shown=list("ABCD") * 60)
    with pytest.raises(cuefit.InputError) as refusal:
        cuefit.make_plan(trials, model, features="x,y", feedback="shown", trial_order="rows")
    assert str(refusal.value).endswith(f"A, B, C, D. Choose a model that takes {advice}")


def test_probabilities_keep_their_precision_far_from_a_region():
    """With a floor, one slip would cost `striatal` less than the rule that it imitates."""
    points = np.r_[np.random.default_rng(1).uniform(-20, 20, (200, 2)), [[0, 0], [0, 3], [2, 2]]]
    corners = np.array([[-1, -2], [-1, 2], [1, -2], [1, 2]])
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    expected = norm.cdf(np.sign(corners) * points[:, None]).prod(-1)
    for each in (np.eye(2), turn):
        found = call(nearest_unit, corners @ each, points @ each)
        np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_derivatives_of_the_regions():
    points = STIMULI.to_numpy()[:12]
    check_derivatives(lambda at: nearest_unit(at.reshape(4, 2), points), FOUR.ravel() + 0.0)


def settled(points):
    scales = Scales(np.array([[5.0, 4]]), np.array([[3.0, 5]]), *[None] * 6)
    return placed(searched(np.reshape(points, (1, -1)) * 1.0, scales), scales).reshape(-1, 2)


def test_no_points_have_no_units():
    """The search for an interval's ends may have nothing to record in a step."""
    scales = Scales(np.zeros((0, 1, 2)), np.ones((0, 1, 2)), *[None] * 6)
    assert placed(np.zeros((0, 1, 8)), scales).shape == (0, 1, 8)


def test_the_search_can_reach_any_four_units_even_if_they_touch():
    rng = np.random.default_rng(0)
    for size in (3, 0.3, 0.01):
        points = rng.normal(5, size, (4, 2))
        np.testing.assert_allclose(settled(points), points, atol=1e-9)
    points = np.array([[0, 0], [9, 9], [5, 5], [5 + 1e-6, 5 - 2e-6]])
    np.testing.assert_allclose(np.diff(settled(points), axis=0), np.diff(points, axis=0), 1e-6)


@pytest.mark.parametrize("points", [THREE, THREE[:2], [[1, 1], [3, 2], [9, 5]], THREE / 100 + 5])
def test_all_units_with_the_same_bounds_settle_in_one_place(points):
    found = settled(points)
    assert (nearest(found)(*STIMULI.T.to_numpy()) == nearest(points)(*STIMULI.T.to_numpy())).all()
    np.testing.assert_allclose(settled(found), found)
    assert abs(found - 5).max() < 10


def test_with_two_labels_it_is_the_linear_bound_and_more_units_solve_a_chequerboard():
    sorts = [lambda x, y: x > 0.5 * y + 2, lambda x, y: (x > 4) == (y > 6)]
    trials = pd.concat(
        STIMULI.assign(who=i, said=np.where(answers(sort, 1, 3)[0], "A", "B"))
        for i, sort in enumerate(sorts)
    )
    reading = {"features": "x,y", "response": "said", "participant": "who"}
    fits = cuefit.fit(trials, "bound-linear,striatal,striatal+double", **reading)
    line, single, double = (rows for _, rows in fits.table.groupby("model"))
    np.testing.assert_allclose(single["log_likelihood"], line["log_likelihood"], atol=1e-6)
    assert single["n_parameters"].tolist() == line["n_parameters"].tolist() == [3, 3]
    assert not single["flags"].iloc[0]
    gain = double["log_likelihood"].to_numpy() - single["log_likelihood"].to_numpy()
    assert -1e-4 < gain[0] < 8
    assert gain[1] > 70


def test_sampling_leaves_the_rules_out_of_the_standard_set():
    trials = STIMULI.assign(said=np.array(list("ABC"))[answers(nearest(THREE), 1, 2)[0]])
    reading = {"features": "x,y", "response": "said", "task": "classification"}
    plan = sampling._plan(trials, None, reading)
    assert [each.name for each in plan.candidates] == ["striatal", "guessing", "biased-guessing"]
    assert "bound-ordered was left out of the standard set: sampling cannot" in str(plan)
    assert "gcm was left out" in str(plan)
    fixed = sampling._plan(trials, None, reading | {"fix": places(1, 2, 3)})
    assert len(fixed.candidates) == 6
