"""The exemplar family, the learners of estimates and the kinds of error, against plain loops."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cuefit
from cuefit.responses.densities import Densities, Normal

RNG = np.random.default_rng(0)
STORED = RNG.uniform(0, 4, (9, 2)).round(2)
CRITERION = (20 + 6 * STORED[:, 0] + 2 * STORED[:, 1] ** 2).round()
PROBES = RNG.uniform(-1, 5, (12, 2)).round(2)
MEMORY = pd.DataFrame(STORED, columns=["u", "v"]).assign(crit=CRITERION)
TRIALS = pd.DataFrame(PROBES, columns=["u", "v"]).assign(r=RNG.uniform(20, 70, 12).round())
READING = {"features": "u,v", "exemplars": MEMORY}
S = {"s_u": 0.4, "s_v": 0.7}
GAPS = abs(PROBES[:, None] - STORED)


def shares(similarity):
    return similarity / similarity.sum(1, keepdims=True)


RETRIEVED = shares(0.4 ** GAPS[..., 0] * 0.7 ** GAPS[..., 1])


def likelihood(model, **options):
    fits = cuefit.fit(TRIALS, model, response="r", **READING, **options)
    return fits.table["log_likelihood"][0]


def estimates(model, trials=TRIALS, reading=READING, **options):
    return cuefit.predict(trials, model, **reading, **options)["estimate"].to_numpy()


def mixed(values, density=stats.norm.pdf):
    return np.log((RETRIEVED * density(TRIALS[["r"]].to_numpy(), values, 5)).sum(1)).sum()


def test_competing_exemplars_are_a_mixture_with_the_blend_as_its_mean():
    assert likelihood("exemplar-competitive", fix=S | {"sigma": 5}) == pytest.approx(
        mixed(CRITERION)
    )
    assert estimates("exemplar-competitive", fix=S) == pytest.approx(RETRIEVED @ CRITERION)
    adjusted = CRITERION + (PROBES[:, None] - STORED) @ [3, -1]
    fix = S | {"sigma": 5, "b_u": 3, "b_v": -1}
    assert likelihood("cx-com", fix=fix) == pytest.approx(mixed(adjusted))


@pytest.mark.parametrize(
    ("model", "options", "fix", "distance"),
    [
        ("exemplar", {"metric": "euclidean"}, {"w_u": 0.8}, np.sqrt(GAPS**2 @ [0.8, 0.2])),
        ("exemplar+equal", {"kernel": "gaussian"}, {}, (GAPS**2).mean(-1)),
        ("exemplar-competitive+equal", {"metric": "city-block"}, {}, GAPS.mean(-1)),
    ],
)
def test_metric_kernel_and_equal_attention(model, options, fix, distance):
    found = estimates(model, fix={"c": 1.5, **fix}, **options)
    assert found == pytest.approx(shares(np.exp(-1.5 * distance)) @ CRITERION)


def test_rulex_j_takes_the_same_kernel():
    fix = {"alpha": 0.3, "intercept": 1, "b_u": 2, "b_v": 3, "c": 1.5, "w_u": 0.8}
    memory = shares(np.exp(-1.5 * np.sqrt(GAPS**2 @ [0.8, 0.2]))) @ CRITERION
    expected = 0.3 * (1 + PROBES @ [2, 3]) + 0.7 * memory
    assert estimates("rulex-j", fix=fix, metric="euclidean") == pytest.approx(expected)


@given(seed=st.integers(0, 999))
def test_exam_on_one_cue_has_the_slope_between_neighbours(seed):
    rng = np.random.default_rng(seed)
    x, y = np.cumsum(rng.uniform(0.5, 3, 6)), rng.uniform(0, 50, 6)
    below, above = np.r_[0, np.arange(5)], np.r_[np.arange(1, 6), 5]
    slopes, probes = (y[above] - y[below]) / (x[above] - x[below]), np.linspace(-3, 20, 9)
    offsets = probes[:, None] - x
    expected = (shares(0.5 ** abs(offsets)) * (y + slopes * offsets)).sum(1)
    reading = {"features": "x", "exemplars": pd.DataFrame({"x": x, "y": y})}
    found = estimates("exam", pd.DataFrame({"x": probes}), reading, fix={"s_x": 0.5})
    assert found == pytest.approx(expected, abs=1e-4)


def test_local_slopes_extrapolate_a_plane_exactly():
    reading = READING | {"exemplars": MEMORY.assign(crit=5 + STORED @ [2, -3])}
    assert estimates("exam", reading=reading, fix=S) == pytest.approx(5 + PROBES @ [2, -3])


def test_linear_experts_compete_where_exam_blends():
    reading = {"features": "x", "exemplars": pd.DataFrame({"x": [0, 1, 2], "y": [0, 10, 0]})}
    probes, fix = pd.DataFrame({"x": [3.0]}), {"s_x": 0.5, "sigma": 0.5}
    drawn = cuefit.simulate(probes, "linear-experts", times=3000, fix=fix, **reading).trials
    modes = (drawn["response"] / 10).round().value_counts(normalize=True)
    assert modes[[3, 1, -1]].tolist() == pytest.approx([1 / 7, 2 / 7, 4 / 7], abs=0.025)
    assert estimates("exam", probes, reading, fix={"s_x": 0.5}) == pytest.approx([10 / 7])


def test_slopes_are_learnt_from_earlier_trials_only():
    trials = pd.DataFrame({"x": [0, 4, 5, 2, 5], "y": [0, 8, None, 0, None]})
    reading = {"features": "x", "feedback": "y", "memory": "past", "train": "all"}
    found = estimates("exam", trials, reading, fix={"s_x": 0})
    assert found[[2, 4]] == pytest.approx([8 + 2, 8 + 4])


def test_prototypes_stand_for_ranges_of_the_criterion():
    low = (CRITERION.min() + CRITERION.max()) / 2 > CRITERION
    centres = np.array([STORED[own].mean(0) for own in (low, ~low)])
    similarity = ([0.4, 0.7] ** abs(PROBES[:, None] - centres)).prod(-1) * [low.sum(), (~low).sum()]
    expected = shares(similarity) @ [CRITERION[low].mean(), CRITERION[~low].mean()]
    assert estimates("prototype-estimation", fix=S, bins=2) == pytest.approx(expected)


LESSONS = pd.DataFrame({"x": RNG.uniform(30, 70, 40).round(), "z": RNG.normal(0, 3, 40)})
LESSONS["z"] = (2.2 * LESSONS["x"] + 30 + LESSONS["z"]).mask(LESSONS.index % 7 == 3)
LEARNING = {"features": "x", "feedback": "z", "task": "estimation", "train": "all"}


def test_alm_equals_the_network_with_a_grid_of_outputs():
    inputs = np.linspace(LESSONS["x"].min(), LESSONS["x"].max(), 51)
    outputs, weights, expected = np.arange(0, 300, 0.5), np.zeros((600, 51)), []
    for x, z in LESSONS.itertuples(index=False):
        a = np.exp(-0.02 * (x - inputs) ** 2)
        a /= a.sum()
        o = weights @ a
        expected.append(outputs @ o / o.sum() if o.any() else np.nan)
        if not np.isnan(z):
            weights += 0.8 * np.outer(np.exp(-0.02 * (z - outputs) ** 2) - o, a)
    found = estimates("alm", LESSONS, LEARNING, fix={"c": 0.02, "learning_rate": 0.8})
    assert found[1:] == pytest.approx(expected[1:])


@pytest.mark.parametrize("model", ["delta-rule", "delta-rule+intercept"])
def test_the_delta_rule_learns_estimates(model):
    weights, expected = np.zeros(2), []
    for x, z in LESSONS.itertuples(index=False):
        nodes = np.array([x, "intercept" in model])
        expected.append(weights @ nodes)
        weights += 1e-4 * np.nan_to_num(z - expected[-1]) * nodes
    assert estimates(model, LESSONS, LEARNING, fix={"learning_rate": 1e-4}) == pytest.approx(
        expected
    )


def test_the_delta_rule_needs_conjunctions_for_exclusive_or():
    xor = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1], "shown": list("ABBA")})
    options = {"features": "a,b", "feedback": "shown", "fix": {"learning_rate": 0.1, "phi": 5}}
    trials = pd.concat([xor] * 150)
    plain, configural = (
        cuefit.predict(trials, model, **options)["p_A"].to_numpy()[-3:]
        for model in ("delta-rule", "delta-rule+configural")
    )
    assert configural == pytest.approx([0.0067, 0.0067, 0.9933], abs=0.002)
    assert plain[-1] < 0.5


def test_mapping_with_unscaled_cues_finds_its_number_of_bins():
    rng = np.random.default_rng(1)
    cues = rng.uniform(0, 1, (100, 2)) * [2, 1]
    items = pd.DataFrame(cues, columns=["u", "v"]).assign(crit=(50 + cues @ [20, -20]).round())
    scores, criterion = cues @ [0.5, -0.5], items["crit"].to_numpy()[:40]
    bins = np.digitize(scores, np.linspace(scores[:40].min(), scores[:40].max(), 5)[1:-1])
    expected = np.array([np.median(criterion[bins[:40] == each]) for each in bins[40:]])
    trials = items[40:][["u", "v"]].assign(r=expected + rng.normal(0, 1, 60))
    reading = {"features": "u,v", "exemplars": items[:40], "response": "r"}
    for options in ({}, {"bounds": {"bins": (3, 9)}}, {"errors": "truncated", "scale": (0, 100)}):
        fits = cuefit.fit(trials, "mapping+unscaled", **reading, **options)
        assert fits.parameters["value"][0] == 4
        assert fits.table["n_parameters"][0] == 2
        assert fits.trials("mapping+unscaled")["estimate"].tolist() == pytest.approx(expected)


LINE = {"intercept": 30, "b_u": 8, "b_v": 1}
MEANS, ANSWERS = 30 + PROBES @ [8, 1], TRIALS["r"].to_numpy()


@pytest.mark.parametrize(
    ("errors", "sigma", "family"),
    [
        ("normal", 9, stats.norm(MEANS, 9)),
        ("lognormal", 0.3, stats.lognorm(0.3, scale=MEANS)),
        ("truncated", 9, stats.truncnorm((15 - MEANS) / 9, (72 - MEANS) / 9, MEANS, 9)),
    ],
)
def test_each_kind_of_error_has_its_density_mean_and_draws(errors, sigma, family):
    options = {"errors": errors, "scale": "15..72", "fix": LINE | {"sigma": sigma, "lapse": 0.2}}
    density = 0.8 * family.pdf(ANSWERS) + 0.2 / 57
    assert likelihood("regression+lapse", **options) == pytest.approx(np.log(density).sum())
    mean = 0.8 * family.mean() + 0.2 * 43.5
    assert estimates("regression+lapse", **options) == pytest.approx(mean)
    simulated = cuefit.simulate(TRIALS, "regression+lapse", times=1500, **READING, **options)
    drawn = simulated.trials["response"].to_numpy().reshape(1500, -1)
    below = 0.8 * family.cdf(50) + 0.2 * 35 / 57
    assert (drawn < 50).mean(0) == pytest.approx(below, abs=0.04)


def test_a_mixture_takes_other_errors_too():
    def lognormal(response, value, _):
        return stats.lognorm.pdf(response, 0.2, scale=value)

    found = likelihood("exemplar-competitive+lognormal", fix=S | {"sigma": 0.2})
    assert found == pytest.approx(mixed(CRITERION, lognormal))


def test_impossible_responses_are_named():
    trials = TRIALS.assign(r=TRIALS["r"].mask(TRIALS.index == 4, 0))
    with pytest.raises(cuefit.InputError, match="row 5: the response 0 has no logarithm"):
        cuefit.fit(trials, "regression+lognormal", response="r", **READING)
    with pytest.raises(
        cuefit.InputError, match=r"row 5: the response 0 lies outside --scale 1\.\."
    ):
        cuefit.fit(trials, "regression", response="r", scale="1..100", **READING)
    with pytest.raises(cuefit.InputError, match=r"--scale 0\.\.100"):
        cuefit.fit(trials, "regression+truncated", response="r", **READING)


def test_held_out_mixtures_are_judged_by_their_likelihood():
    options = {"response": "r", "folds": 2, **READING}
    assert cuefit.make_plan(TRIALS, "exemplar,cx-com", **options).criteria[0] == "cv_log_likelihood"
    assert cuefit.make_plan(TRIALS, "exemplar,exam", **options).criteria[0] == "cv_rmsd"


@pytest.mark.parametrize(
    ("model", "truth", "contained"),
    [
        ("exemplar-competitive", S, "exemplar-competitive+equal"),
        ("cx-com", S | {"b_u": 4, "b_v": 2}, "exemplar-competitive"),
        ("exam", S, "exam+equal"),
        ("linear-experts", S, "linear-experts+equal"),
        ("prototype-estimation", S, "prototype-estimation+equal"),
    ],
)
def test_each_model_recovers_its_parameters_and_beats_what_it_contains(model, truth, contained):
    truth = truth | {"sigma": 1.5}
    simulated = cuefit.simulate(TRIALS[["u", "v"]], model, times=100, fix=truth, **READING)
    fits = cuefit.fit(simulated.study, [model, contained])
    found = fits.parameters.query("model == @model").set_index("parameter")["value"]
    assert found[list(truth)].tolist() == pytest.approx([*truth.values()], rel=0.12)
    assert fits.table["log_likelihood"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("model", "truth"),
    [("alm", {"c": 0.02, "learning_rate": 3}), ("delta-rule", {"learning_rate": 5e-5})],
)
def test_each_learner_recovers_its_parameters(model, truth):
    simulated = cuefit.simulate(LESSONS, model, times=2, fix=truth | {"sigma": 0.3}, **LEARNING)
    # The first answer is a guess, which the fit can only take to be the mean response.
    trials = simulated.trials.assign(
        response=simulated.trials["response"].mask(lambda r: r.index == 0)
    )
    found = cuefit.fit(trials, model, **simulated.reading).parameters["value"]
    assert found[: len(truth)].tolist() == pytest.approx([*truth.values()], rel=0.1)


@pytest.mark.parametrize(("errors", "sigma"), [("lognormal", 0.1), ("truncated", 12)])
def test_errors_and_lapses_are_recovered_and_contain_the_model_without_lapses(errors, sigma):
    truth, options = LINE | {"sigma": sigma, "lapse": 0.2}, {"errors": errors, "scale": "0..120"}
    simulated = cuefit.simulate(
        TRIALS[["u", "v"]], "regression+lapse", times=300, fix=truth, **READING, **options
    )
    fits = cuefit.fit(simulated.study, "regression+lapse,regression", **options)
    found = fits.parameters.query("model == 'regression+lapse'").set_index("parameter")
    assert (abs(found["value"] - pd.Series(truth)) < 3.5 * found["se"]).all()
    assert fits.table["log_likelihood"].is_monotonic_decreasing


def test_a_lapse_cannot_explain_a_response_beyond_the_scale():
    kind = Densities(errors=Normal(), competes=False, guesses=(0, 10))
    response = np.array([5.0, 12.0])
    found = np.exp(
        kind.log_density(np.array([9.0, 9.0]), {"sigma": 2, "lapse": np.array(0.2)}, response)
    )
    assert found == pytest.approx(0.8 * stats.norm.pdf(response, 9, 2) + [0.02, 0], rel=1e-5)


def test_rulex_j_contains_its_parts_with_a_metric_and_other_errors():
    blend = likelihood("rulex-j+lognormal", metric="euclidean")
    assert blend >= likelihood("exemplar+lognormal", metric="euclidean") - 1e-6
    assert blend >= likelihood("regression+lognormal") - 1e-6
