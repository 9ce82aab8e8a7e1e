"""Mixtures, against the weighted sums of what their components predict alone."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuefit

RNG = np.random.default_rng(3)
POINTS = pd.DataFrame(RNG.uniform(0, 4, (12, 2)).round(1), columns=["x", "y"])
POINTS["shown"] = np.where((POINTS["x"] > 2) ^ (POINTS["y"] > 3), "A", "B")
POINTS["value"] = 10 + 5 * POINTS["x"] * POINTS["y"]
CATEGORIES = {"features": "x,y", "feedback": "shown", "train": "all", "trial_order": "rows"}
ESTIMATES = CATEGORIES | {"feedback": "value"}
SIMILARITY = {"c": 1.5, "w_x": 0.7}


def names(model, **options):
    plan = cuefit.make_plan(POINTS, model, **options or CATEGORIES)
    layouts = {each.name: each.layout([{}]) for each in plan.candidates}
    return {name: (layout.names, layout.n_parameters) for name, layout in layouts.items()}


def p_a(model, **fix):
    return cuefit.predict(POINTS, model, fix=fix, **CATEGORIES)["p_A"].to_numpy()


def test_parameters_of_one_name_are_shared_unless_parted():
    counts = {"gcm~prototype": 5, "gcm~prototype+own_c": 6, "gcm~prototype+own": 8}
    counts |= {"gcm~guessing": 5, "gcm~prototype~guessing": 6, "gcm~gcm+own_w": 6}
    found = names(list(counts))
    assert {name: count for name, (_, count) in found.items()} == counts
    assert found["gcm~prototype"][0][:3] == ["share_gcm", "share_prototype", "c"]
    assert {"c", "prototype_c"} < {*found["gcm~prototype+own_c"][0]}
    assert {"share_gcm_1", "gcm_2_w_x"} < {*found["gcm~gcm+own_w"][0]}


def test_components_of_few_features_stand_for_copies_and_share_nothing_across_features():
    assert list(names("GCM ~ bound-1d")) == ["gcm~bound-1d[x]", "gcm~bound-1d[y]"]
    ((name, (found, count)),) = names("bound-1d~bound-1d").items()
    assert (name, count) == ("bound-1d[x]~bound-1d[y]", 5)
    assert {"share_bound-1d_x", "bound-1d_x_cutoff", "bound-1d_y_cutoff"} < {*found}


def test_choices_are_the_weighted_sum_of_the_components():
    shared, rule = SIMILARITY | {"bias_A": 0.4}, {"cutoff": 2, "side": 1, "noise": 0.5}
    parts = [
        p_a("gcm+recency", **shared, gamma=2, decay=0.1),
        p_a("prototype+past", **shared | {"c": 4}),
        p_a("bound-1d[y]", **rule),
    ]
    own = {"gamma": 2, "decay": 0.1, "prototype_c": 4, "share_gcm": 0.5, "share_prototype": 0.3}
    found = p_a("gcm+recency~prototype+own_c~bound-1d[y]", **shared, **rule, **own)
    assert found == pytest.approx(np.array([0.5, 0.3, 0.2]) @ parts)


def test_a_users_own_model_is_kept_to_the_past_within_a_mixture():
    @cuefit.model(task="classification")
    def peeking(p, x):
        return jax.nn.log_softmax(0 * x.probes[:, :1] + x.strength @ x.category)

    @cuefit.model(task="classification")
    def base_rates(p, x):
        return x.recall(
            lambda _, strength: jax.nn.log_softmax(jax.numpy.log(strength @ x.category))
        )

    def first_trials(model):
        fix = {"share_guessing": 0.5}
        mixture = cuefit.find_model(f"{model.name}+past~guessing", own=[model])
        return cuefit.predict(POINTS, mixture, fix=fix, **CATEGORIES)["p_A"]

    before = (POINTS["shown"] == "A").expanding().mean().shift().fillna(0.5)
    expected = before.where(~before.isin([0, 1]), 0.5) / 2 + 0.25
    assert first_trials(base_rates).tolist() == pytest.approx(expected.tolist())
    with pytest.raises(cuefit.InputError, match="later trials"):
        first_trials(peeking)


def test_estimates_have_a_mixture_of_densities_each_with_its_sigma():
    rule = {"intercept": 2, "b_x": 8, "b_y": 9, "sigma": 3}
    fix = rule | {"level": 30, "constant_sigma": 20, "share_constant": 0.25}
    model, options = "regression~constant+own_sigma", {"features": "x,y", "fix": fix}
    trials = cuefit.simulate(POINTS, model, times=300, **options).trials
    line, answers = 2 + 8 * trials["x"] + 9 * trials["y"], trials["response"]

    def mixed(function):
        return 0.75 * function(answers, line, 3) + 0.25 * function(answers, 30, 20)

    assert stats.kstest(mixed(stats.norm.cdf), "uniform").pvalue > 0.01
    fits = cuefit.fit(trials[:60], model, response="response", real="all", **options)
    assert fits.table["log_likelihood"][0] == pytest.approx(
        np.log(mixed(stats.norm.pdf))[:60].sum()
    )
    assert fits.trials(model)["estimate"].tolist() == pytest.approx(0.75 * line[:60] + 7.5)


def test_mean_rts_are_mixed_and_their_likelihood_is_refused():
    fix = SIMILARITY | {"criterion_a": 3, "criterion_b": 2, "step_time": 40, "residual_time": 300}
    first, second, both = (
        cuefit.predict(POINTS, model, fix=fix | more, **CATEGORIES)[["p_A", "mean_rt"]].to_numpy()
        for model, more in {
            "exemplar-rw": {},
            "prototype-rw": {},
            "exemplar-rw~prototype-rw": {"share_exemplar-rw": 0.3},
        }.items()
    )
    assert both == pytest.approx(0.3 * first + 0.7 * second)
    timed = POINTS.assign(said="A", rt=600)
    options = CATEGORIES | {"response": "said", "rt": "rt", "objective": "likelihood"}
    with pytest.raises(cuefit.InputError, match="mean RTs but not their distribution"):
        cuefit.make_plan(timed, "exemplar-rw~prototype-rw", **options)


def test_a_fit_recovers_the_share_is_never_worse_than_a_part_and_is_saved(tmp_path):
    options = {"features": "x,y", "exemplars": POINTS[["x", "y", "shown"]], "feedback": "shown"}
    truth = {"c": 4, "w_x": 0.6, "gamma": 1, "bias_A": 0.5}
    people = [
        cuefit.simulate(
            POINTS, "gcm~prototype", times=400, fix=truth | {"share_gcm": share}, **options
        ).trials.assign(participant=f"share {share}")
        for share in (0, 0.6, 1)
    ]
    options |= {"response": "response", "participant": "participant", "fix": "gamma=1"}
    fits = cuefit.fit(pd.concat(people), "gcm,prototype,gcm~prototype", **options)
    scores = fits.table.pivot(index="participant", columns="model", values="log_likelihood")
    assert (scores["gcm~prototype"] > scores.max(axis=1) - 1e-6).all()
    assert fits.best["strategy"].tolist() == ["prototype", "mixture", "exemplar"]
    shares = fits.parameters.query("parameter == 'share_gcm'")["value"]
    assert shares.tolist() == pytest.approx([0, 0.6, 1], abs=0.05)
    cuefit.save(fits, tmp_path / "out", report=False)
    again = cuefit.load(tmp_path / "out").trials("gcm~prototype")["p_A"]
    assert again.tolist() == pytest.approx(fits.trials("gcm~prototype")["p_A"].tolist())


@pytest.mark.parametrize("name", ["diva~guessing", "biased-guessing~covis"])
def test_guessing_leaves_the_features_units_to_the_other_component(name):
    assert cuefit.find_model(name).feature_units == "trained"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("gcm~regression", "cannot be mixed"),
        ("gcm~gcm", "with itself"),
        ("gcm~prototpe", "Did you mean 'prototype'"),
        ("gcm~prototype+own_gamma", "no parameter 'gamma'"),
        ("gcm~bound-1d[z]", "no feature 'z'"),
        ("gcm~sustain", "--feature-units"),
        ("gcm+own", "no variant 'own'"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(cuefit.InputError, match=message):
        names(model)
