import numpy as np
import pandas as pd
import pytest
from models.support import call, first, peer, run, taught
from numpy.testing import assert_allclose
from scipy import stats
from scipy.interpolate import CubicSpline

import cuefit
from cuefit.models.learning import covis, covis_runs, diva

COLUMNS = {"features": "a,b,c", "feedback": "shown", "train": "all", "memory_by": "none"}


def table(case):
    trials = pd.DataFrame(case["stimuli"], columns=list("abc")).assign(shown=case["category"])
    return trials.replace({"shown": {-1: np.nan}})


@pytest.mark.parametrize("case", peer("exit"))
def test_exit_matches_catlearn(case):
    assert_allclose(np.exp(run("exit", taught(case), **case["values"])), case["prob"], 1e-10)


def test_exit_gives_probabilities_at_extreme_values_and_without_any_cue():
    case = peer("exit")[2]
    wild = {"learning_rate": 1, "shift_rate": 20, "attention_rate": 20, "c": 0, "context": 0}
    for capacity in (1, 50):
        assert np.isfinite(run("exit", taught(case), **wild, phi=50, capacity=capacity)).all()


@pytest.mark.parametrize("case", peer("diva"))
def test_one_network_of_diva_matches_catlearn(case):
    x = taught({**case, "stimuli": (np.array(case["stimuli"]) + 1) / 2})
    x = x._replace(prepared=cuefit.find_model("diva").prepare(x))
    weights = (np.array(case[layer])[..., None] for layer in ("encoder", "decoders"))
    found = call(diva.each_run, case["values"], x, *weights)
    assert_allclose(np.exp(found[..., 0]), case["prob"], atol=1e-11)


@pytest.mark.parametrize("case", peer("diva_means"))
def test_the_mean_of_diva_is_catlearns_within_monte_carlo_error(case):
    found = np.exp(run("diva+wide" if case["wide"] else "diva", taught(case), **case["values"]))
    z = (found - case["prob"]) / case["sd"] / np.sqrt(1 / diva.RUNS + 1 / case["runs"])
    assert abs(z).max() < 4
    assert np.sqrt((z**2).mean()) < 1.3


@pytest.mark.parametrize("case", peer("covis"))
def test_the_mean_of_covis_is_catlearns_within_monte_carlo_error(case):
    found = cuefit.predict(table(case), "covis+oriented", fix=case["values"], **COLUMNS)["p_0"]
    expected = np.array(case["first"])
    middle = (found + expected) / 2
    z = (found - expected) / np.sqrt(middle * (1 - middle))
    z /= np.sqrt(1 / covis_runs.RUNS + 1 / case["runs"])
    assert abs(z).max() < 4
    assert np.sqrt((z**2).mean()) < 1.3
    towards_right = (found - expected) * np.where(np.array(case["category"]) == 1, -1, 1)
    assert abs(towards_right.mean()) < 0.01


def test_covis_finds_a_rule_whichever_way_round_it_is_coded():
    case = peer("covis")[0]
    values = {name: case["values"][name] for name in covis.AXES}
    reverse = {**case, "category": 1 - np.array(case["category"])}
    as_coded, reversed_ = (first("covis", taught(each), **values) for each in (case, reverse))
    assert abs(as_coded - (1 - reversed_)).mean() < 0.03
    assert abs(as_coded - case["category"])[-24:].mean() > 0.9


def test_a_rule_of_covis_sees_fractions():
    """On the first trial only the rule answers, and it is a normal distribution function."""
    x = taught({"stimuli": [[0.7], [0], [1]], "category": [0, 0, 1]})
    found = first("covis+oriented", x, rule_noise=0.3, perseveration=1, striatal_noise=0.01)
    assert found[0] == pytest.approx(stats.norm.cdf(-0.2 / 0.3), abs=0.005)


@pytest.mark.parametrize("axis", covis.AXES.values())
def test_the_grid_is_joined_by_a_natural_spline(axis):
    heights, value = np.random.default_rng(0).random(axis.points), 0.3 * axis.high
    spline = CubicSpline(np.arcsinh(axis.values / axis.small), heights, bc_type="natural")
    assert_allclose(axis.values[[0, -1]], [0, axis.high])
    assert call(axis.weights, value) @ heights == pytest.approx(
        spline(np.arcsinh(value / axis.small))
    )


def test_many_stimuli_share_a_few_sensory_units_that_cover_them():
    stimuli = np.random.default_rng(0).random((400, 2))
    units = covis.sensory_units(stimuli)
    assert len(units) == covis.MOST_UNITS
    assert np.linalg.norm(stimuli[:, None] - units, axis=-1).min(1).max() < 0.2


@pytest.mark.parametrize(
    ("options", "free"),
    [
        ({}, "phi learning_rate shift_rate"),
        ({"fix": {"c": 1, "phi": 2}}, "learning_rate shift_rate"),
        (
            {"bounds": {"c": "0..9"}, "start": {"context": 1}},
            "phi learning_rate shift_rate c context",
        ),
    ],
)
def test_a_preset_is_fixed_until_a_constraint_frees_it(options, free):
    plan = cuefit.make_plan(table(peer("covis")[0]), "exit", **COLUMNS, **options)
    slots = plan.candidates[0].layout([{}]).slots
    assert [slot.name for slot in slots if slot.free] == free.split()
    assert {slot.name: slot.fixed for slot in slots}["capacity"] == 2.48


@pytest.mark.parametrize(
    ("model", "columns", "options", "message"),
    [
        ("exit", {"a": lambda t: 2 * t["a"] - 1}, {}, "present.*'a' as -1"),
        ("exit", {}, {"feature_units": "sd"}, "give --feature-units range"),
        ("covis", {"shown": np.arange(96) % 3}, {}, "needs 2 categories"),
        ("covis", {}, {"bounds": {"width": "0..1"}}, "cannot be estimated"),
        (
            "covis",
            {"half": np.arange(96) // 48},
            {"vary": "rule_noise:half"},
            "hold from the first",
        ),
    ],
)
def test_refusals(model, columns, options, message):
    trials = table(peer("covis")[0]).assign(**columns)
    with pytest.raises(cuefit.InputError, match=message):
        cuefit.simulate(trials, model, **COLUMNS, **options)
