import numpy as np
import pandas as pd
import pytest
import toy
from pytest import approx
from scipy.stats import norm

import cuefit

JUDGMENTS = {
    "features": "cue1,cue2,cue3",
    "response": "response",
    "feedback": "criterion",
    "where": "participant=p06",
}
CATEGORIES = {"features": "length,angle", "response": "response", "where": "participant=p03"}


def judged(model, **options):
    return cuefit.fit(cuefit.example("judgments"), model, **JUDGMENTS | options)


def test_tied_weights_equal_a_regression_on_their_sum():
    fits = judged("regression", tie="b_cue2=2 * b_cue1")
    trials = fits.plan.study.trials
    design = np.c_[np.ones(len(trials)), trials["cue1"] + 2 * trials["cue2"], trials["cue3"]]
    a, b, c = np.linalg.lstsq(design, trials["response"].astype(float))[0]
    assert list(toy.estimates(fits)[:4]) == approx([a, b, 2 * b, c], rel=1e-6)
    assert fits.table["n_parameters"].item() == 4


def test_tying_every_similarity_gives_the_simple_model():
    tied = judged("exemplar", tie={"s_cue2": "s_cue1", "s_cue3": "s_cue1"}).table
    simple = judged("exemplar-simple").table
    assert tied["bic"].item() == approx(simple["bic"].item(), abs=1e-6)


def test_a_parameter_that_does_not_vary_has_one_value_in_every_condition():
    fits = cuefit.fit(
        cuefit.example("categories"), "bound-linear", vary="noise:block", **CATEGORIES
    )
    p, trials = toy.estimates(fits), fits.trials("bound-linear")
    distance = trials[["length", "angle"]] @ p[["direction_length", "direction_angle"]].values
    z = (distance - p["offset"]) / np.where(trials["block"] == 1, p["noise[1]"], p["noise[2]"])

    expected = norm.logcdf(np.where(trials["response"] == "A", z, -z)).sum()
    assert fits.table["log_likelihood"].item() == approx(expected)
    assert fits.table["n_parameters"].item() == 4


def test_a_condition_that_a_participant_lacks_costs_no_parameter():
    trials = pd.concat([toy.answers(8, 2, who=1, cond="a"), toy.answers(6, 4, who=2, cond="b")])
    fits = toy.fit(trials, vary="c:cond", participant="who")
    assert list(fits.table["n_parameters"]) == [1, 1]
    assert toy.estimates(fits)["c[b]"] == approx(0.405465, abs=1e-6)


def test_a_bounded_share_stops_exactly_at_its_bound():
    fix = {"c": 2, "gamma": 1, "bias_A": 0.5}
    fits = toy.fit(toy.answers(8, 2, x=0, y=1), fix=fix, bounds={"w_x": (0.1, 0.3)})
    assert list(toy.estimates(fits)[["w_x", "w_y"]]) == [0.3, approx(0.7)]
    assert (fits.table["n_parameters"].item(), fits.table["flags"].item()) == (1, "at a bound: w_x")


def test_settings_for_one_model_override_the_general_ones():
    fits = judged(
        "regression,unit-weight",
        fix="intercept=5",
        per_model={"unit-weight": {"fix": {"intercept": 0}}},
    )
    assert list(toy.estimates(fits)["intercept"]) == [5, 0]


def test_identical_cues_share_their_weight_and_are_flagged():
    trials = pd.read_csv(cuefit.example("judgments"))
    fits = cuefit.fit(trials.assign(cue2=trials["cue1"], cue3=1), "regression", **JUDGMENTS)
    p = toy.estimates(fits)
    assert (p["b_cue1"], p["b_cue3"]) == (approx(p["b_cue2"]), 0)
    assert fits.table["flags"].item() == "not identifiable: intercept, b_cue1, b_cue2, b_cue3"


def test_a_feature_that_never_varies_is_flagged():
    trials = pd.read_csv(cuefit.example("judgments")).assign(cue3=1)
    assert (
        "not identifiable: s_cue3"
        in cuefit.fit(trials, "exemplar", **JUDGMENTS).table["flags"].item()
    )


def test_sigma_stops_at_the_rounding_error_of_the_responses():
    trials = pd.DataFrame({"x": range(9), "resp": np.arange(9) * 3})
    fits = cuefit.fit(trials, "regression", features="x", response="resp")
    assert toy.estimates(fits)["sigma"] == approx(12**-0.5)
    assert fits.table["flags"].item() == "at a bound: sigma"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fix": "gama=1"}, "Did you mean 'gamma'"),
        ({"fix": "c=-1"}, "c cannot be fixed at -1"),
        ({"fix": "c=nan"}, "a finite number"),
        ({"fix": "c"}, "NAME=VALUE"),
        ({"fix": ["c=1", "c=2"]}, "one value for 'c'"),
        ({"bounds": "c=3..1"}, "lower bound first"),
        ({"bounds": "w_x=2..3"}, "outside its range"),
        ({"bounds": ["w_x=0..0.6", "w_y=0..0.6"]}, "Leave one unbounded"),
        ({"tie": "c=__import__('os').getcwd()"}, "no parameter '__import__'"),
        ({"tie": "c=gamma.real"}, "not arithmetic"),
        ({"tie": ["c=gamma", "gamma=c"]}, "itself tied"),
        ({"tie": "w_x=w_y + 0.1"}, "multiple of a free other"),
        ({"vary": "c:condition"}, "no column 'condition'"),
        ({"models": "gmc"}, "Did you mean 'gcm'"),
        ({"models": "gcm,regression"}, "cannot be compared"),
        ({"models": "gcm,exemplar-rw"}, "cannot be compared"),
        ({"models": "exemplar-rw"}, "--rt"),
        ({"sede": 1}, "Did you mean 'seed'"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(options, message):
    with pytest.raises(cuefit.InputError, match=message):
        toy.fit(toy.answers(8, 2), **{"fix": {}, **options})


def test_similarities_of_zero_pick_the_nearest_exemplars_whatever_the_cues_spread():
    cues = ["a", "b", "c"]
    memory = pd.DataFrame(
        [[1, 0, 0, 10], [0, 1, 0, 20], [1, 1, 1, 60], [1, 1, 0, 40]], columns=[*cues, "value"]
    )
    probe = pd.DataFrame([[0, 1, 1]], columns=cues)
    found = cuefit.predict(probe, "exemplar", features=cues, exemplars=memory, fix="s_*=0")
    assert found["estimate"].item() == approx(40)


def test_a_similarity_too_small_for_a_float_is_reported_as_its_logarithm():
    x = np.arange(9) / 1e4
    memory = pd.DataFrame({"x": x[::4], "value": [10, 50, 20]})
    similarity = np.exp(-5000 * abs(x[:, None] - x[::4]))
    trials = pd.DataFrame(
        {"x": x, "resp": (similarity @ [10, 50, 20] / similarity.sum(1)).round(3)}
    )
    fits = cuefit.fit(trials, "exemplar", features="x", response="resp", exemplars=memory)
    assert list(toy.estimates(fits)[["s_x", "log_s_x"]]) == [0, approx(-5000, rel=1e-3)]
    assert list(fits.trials("exemplar")["estimate"]) == approx(list(trials["resp"]), abs=1e-3)


def corners():
    counts = {(0, 0): (9, 1), (1, 1): (2, 8), (0, 1): (7, 3), (1, 0): (4, 6)}
    return pd.concat([toy.answers(*n, *at) for at, n in counts.items()], ignore_index=True)


def test_a_tie_holds_though_the_other_parameters_unit_depends_on_it():
    p = toy.estimates(toy.fit(corners(), fix={"bias_A": 0.5}, tie="gamma=c"))
    assert p["gamma"] == p["c"] == approx(1.31704, abs=1e-4)


def test_a_sign_that_varies_finds_a_reversal():
    usual = corners().assign(cond="usual")
    trials = pd.concat([usual, usual.assign(cond="reversed", x=1 - usual["x"])])
    p = toy.estimates(toy.fit(trials, "bound-1d[x]", fix={}, vary="side:cond"))
    assert (p["side[usual]"], p["side[reversed]"]) == (-1, 1)


def test_a_bounded_share_may_take_everything():
    trials = pd.concat([toy.answers(9, 1), toy.answers(10, 0, 0, 1), toy.answers(0, 10, 1, 0)])
    fits = toy.fit(trials, fix={"gamma": 1, "bias_A": 0.5}, bounds="w_x=0.5..1")
    assert toy.estimates(fits)["w_x"] == 1
    assert list(fits.trials("gcm")["p_A"][[0, 20]]) == approx([29 / 30, 1 / 30], abs=1e-6)


def test_an_own_model_follows_the_variables_that_it_reads_and_cannot_shadow_sigma():
    def flat(p, x):
        return level[0] + x.probes[:, 0]

    model, level = cuefit.model(task="estimation", memory="none")(flat), [0]
    for level[0] in (1, 5):
        assert cuefit.predict(toy.MEMORY, model, features="x")["estimate"][0] == level[0]
    shadow = cuefit.model(
        task="estimation", memory="none", parameters={"sigma": cuefit.Range(0, 1)}
    )
    with pytest.raises(cuefit.InputError, match="adds 'sigma' itself"):
        cuefit.predict(toy.MEMORY, shadow(flat), features="x")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": "trials", "split_by": "trial"}, "one row per trial"),
        ({"vary": "c:cond", "test_on": "cond=1"}, "Only --test-on rows have cond '1'"),
        ({"folds": "items", "where": ["x=0", "y=0"]}, "One stimulus"),
        ({"features": None, "exemplars": None, "models": "guessing"}, "--features"),
    ],
)
def test_what_the_trials_cannot_support_is_refused(options, message):
    trials = corners().assign(trials=3, rt=500, cond=lambda table: table["x"])
    with pytest.raises(cuefit.InputError, match=message):
        toy.fit(trials, fix={}, **options)
