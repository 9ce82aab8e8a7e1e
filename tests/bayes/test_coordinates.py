import numpy as np
import pandas as pd
import pytest

import cuefit


def drawn(hierarchy, n=500):
    """Values at draws from the prior of the group's mean."""
    population = hierarchy.population
    at = np.random.default_rng(1).normal(
        population.prior_mean, population.prior_sd, (n, len(population.prior_sd))
    )
    return pd.DataFrame(hierarchy.coordinates.flat(at), columns=hierarchy.layout.names)


OF_TWO = [m for m in cuefit.list_models()["model"] if not cuefit.find_model(m).other_labels(2)]


def test_labels_are_not_moved_between_regions(hierarchy_of):
    options = {"features": "x", "response": "three", "feedback": None}
    with pytest.raises(cuefit.InputError, match="Give place_0, place_1, place_2 with --fix"):
        hierarchy_of("bound-ordered", **options)
    fix = {"place_0": 2, "place_1": 1, "place_2": 3}
    assert (drawn(hierarchy_of("bound-ordered", fix=fix, **options))["width_2"] > 0).all()


@pytest.mark.parametrize("model", OF_TWO)
def test_every_model_stays_in_its_ranges_and_has_one_axis_per_freedom(hierarchy_of, model):
    timed = {"rt": "rt"} if cuefit.find_model(model).task == "speeded" else {}
    hierarchy = hierarchy_of(model, features="x,y", **timed)
    values, layout = drawn(hierarchy), hierarchy.layout
    for slot in layout.slots:
        assert values[slot.name].between(slot.low, slot.high).all(), slot.name
    continuous = [axis for axis in hierarchy.coordinates.axes if axis.family]
    # Two striatal units have four coordinates, of which their bound determines only two.
    assert len(continuous) == layout.n_parameters + (2 if model == "striatal" else 0)


def test_fixed_bounded_and_tied_parameters_are_respected(hierarchy_of):
    settings = {"fix": "alpha=0.3", "bounds": ["b_x=0..", "s_y=0.2..0.6"], "tie": "s_x=exp(-b_x)"}
    values = drawn(hierarchy_of("rulex-j", **settings))
    assert (values["alpha"] == 0.3).all()
    assert values["b_x"].min() > 0
    assert 0.2 < values["s_y"].min() < 0.25 < 0.55 < values["s_y"].max() < 0.6
    np.testing.assert_allclose(values["s_x"], np.exp(-values["b_x"]))


@pytest.mark.parametrize("settings", [{}, {"fix": "w_x=0.4"}, {"bounds": "w_y=0.1..0.3"}])
def test_shares_sum_to_one(hierarchy_of, settings):
    values = drawn(hierarchy_of("gcm", **settings))
    np.testing.assert_allclose(values.filter(like="w_").sum(axis=1), 1)
    np.testing.assert_allclose(values.filter(like="bias_").sum(axis=1), 1)
    assert values["w_z"].std() > 0.05


def test_directions_have_length_one_and_go_all_the_way_round(hierarchy_of):
    x, y = drawn(hierarchy_of("bound-linear", features="x,y")).filter(like="direction").T.values
    np.testing.assert_allclose(np.hypot(x, y), 1)
    assert len(set(zip(x > 0, y > 0, strict=True))) == 4


def test_a_direction_on_one_feature_is_a_sign(hierarchy_of):
    coordinates = hierarchy_of("bound-linear", features="x").coordinates
    assert [slot.name for slot in coordinates.signs.slots] == ["direction_x"]


@pytest.mark.parametrize("model", ["gcm", "bound-linear", "rulex-j"])
def test_estimates_are_located_where_they_were_placed(hierarchy_of, model):
    coordinates = hierarchy_of(model).coordinates
    at = np.random.default_rng(2).uniform(-0.8, 0.8, len(coordinates.axes))
    values = coordinates.values(at)
    again = type(coordinates)(coordinates.layout, coordinates.scales, [values])
    np.testing.assert_allclose(again.flat(again.starts[0]), coordinates.flat(at), atol=1e-8)


@pytest.mark.parametrize(
    ("model", "moved", "others"),
    [
        ("rulex-j", "alpha", ["intercept", "b_x"]),
        ("gcm", "gamma", ["c", "bias_A"]),
        ("bound-1d[x]", "noise", ["cutoff"]),
    ],
)
def test_a_population_is_of_each_value_and_not_of_a_product(hierarchy_of, model, moved, others):
    hierarchy = hierarchy_of(model)
    own = [axis.member == moved for axis in hierarchy.coordinates.axes]
    flat = hierarchy.coordinates.flat(0.4 + np.outer([-1, 1], own))
    values = pd.DataFrame(flat, columns=hierarchy.layout.names)
    assert values[moved][1] > 2 * values[moved][0]
    np.testing.assert_allclose(*values[others].to_numpy())


def test_a_blends_rule_is_expected_to_vary_as_the_responses_do(hierarchy_of):
    hierarchy = hierarchy_of("rulex-j")
    cues = np.concatenate([u.problem.inputs.probes[u.problem.probe] for u in hierarchy.units])
    answers = np.concatenate([u.problem.answers.response for u in hierarchy.units])
    estimates = drawn(hierarchy).filter(like="b_").to_numpy() @ cues.T
    assert np.sqrt(estimates.var(1).mean()) == pytest.approx(answers.std(), rel=0.2)


@pytest.mark.parametrize(
    ("model", "name"), [("regression", "intercept"), ("bound-linear", "offset")]
)
def test_loose_bounds_leave_an_intercept_its_wide_prior(hierarchy_of, model, name):
    free, bounded = (
        drawn(hierarchy_of(model, shift=200, **settings))[name]
        for settings in ({}, {"bounds": {name: (-1e5, 1e5)}})
    )
    assert (
        bounded.quantile(0.025) < free.quantile(0.1) < free.quantile(0.9) < bounded.quantile(0.975)
    )


def test_a_prior_on_an_upper_cutoff_may_reach_below_the_mean_stimulus(hierarchy_of):
    values = drawn(hierarchy_of("bound-interval[x]", prior="upper=0.5..3"), 5000)["upper"]
    assert list(values.quantile([0.025, 0.975])) == pytest.approx([0.5, 3], abs=0.1)


def test_bounds_on_a_similarity_hold_however_steep_they_are(hierarchy_of):
    values = drawn(hierarchy_of("exemplar", scale=1000, bounds="s_x=0..0.1"))["s_x"]
    assert 0.09 < values.min() < values.max() < 0.1


def test_default_priors_follow_the_units_of_the_data(hierarchy_of):
    small, large = (drawn(hierarchy_of("gcm", scale)) for scale in (1, 1000))
    np.testing.assert_allclose(large["c"] * 1000, small["c"])
    np.testing.assert_allclose(large["w_x"], small["w_x"])


@pytest.mark.parametrize(
    ("model", "name", "low", "high"),
    [
        ("gcm", "c", 0.5, 4),
        ("gcm", "w_y", 0.1, 0.3),
        ("rulex-j", "intercept", -3, 10),
        ("rulex-j", "s_x", 0.1, 0.5),
        ("rulex-j", "alpha", 0.6, 0.9),
    ],
)
def test_a_users_prior_holds_95_percent_in_the_models_units(hierarchy_of, model, name, low, high):
    values = drawn(hierarchy_of(model, prior={name: (low, high)}), 20_000)[name]
    assert [(values < low).mean(), (values > high).mean()] == pytest.approx([0.025] * 2, abs=0.004)


@pytest.mark.parametrize(
    ("model", "prior", "message"),
    [
        ("rulex-j", "alpha=0..0.5", "reaches a limit.*inside 0..1"),
        ("gcm", "c=-1..2", "reaches a limit"),
        ("gcm", "w_*=0.2..0.4", "one of them only"),
        ("bound-linear", "direction_x=0..0.5", "takes no --prior"),
        ("gcm", "c=3..1", "the lower first"),
    ],
)
def test_an_impossible_prior_is_refused(hierarchy_of, model, prior, message):
    with pytest.raises(cuefit.InputError, match=message):
        hierarchy_of(model, prior=prior)
