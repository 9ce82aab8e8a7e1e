"""The models of judgment and their kinds of error. All data are simulated."""

import jax
import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.bayes import hierarchy as module
from cuefit.bayes.hierarchy import Hierarchy

RNG = np.random.default_rng(0)
STORED = RNG.uniform(0, 4, (6, 2)).round(2)
MEMORY = pd.DataFrame(STORED, columns=["u", "v"]).assign(crit=(20 + STORED @ [9, 4]).round())
ITEMS = pd.DataFrame(RNG.uniform(0, 4, (20, 2)).round(2), columns=["u", "v"])
READING = {"features": "u,v", "exemplars": MEMORY}


def built(trials, model, prior=None, **options):
    plan = cuefit.make_plan(trials, model, response="r", participant="who", **READING, **options)
    return Hierarchy(plan, plan.candidates[0], [None] * 3, cuefit.bayes.Sampling(prior=prior))


def answers():
    trials = pd.concat([ITEMS.assign(who=who) for who in "abc"], ignore_index=True)
    return trials.assign(r=np.random.default_rng(1).uniform(10, 90, len(trials)))


@pytest.mark.parametrize("metric", [None, "euclidean"])
def test_one_design_for_all_leaves_each_likelihood_as_it_is(hierarchy_of, monkeypatch, metric):
    ragged = answers().drop([0, 25, 26])
    options = {"errors": "truncated", "scale": "0..100", "metric": metric}
    shared = built(ragged, "exemplar", **options)
    monkeypatch.setattr(module, "on_one_design", lambda candidate, problems: problems)
    apart = built(ragged, "exemplar", **options)
    assert shared.data[0][-1].inputs.probes.shape == (20, 2)
    assert apart.data[0][-1].inputs.probes.shape == (3, 24, 2)
    at = np.random.default_rng(2).normal(0, 0.5, shared.seen.shape)
    found = [jax.jit(each.log_likelihoods)(at, each.data) for each in (shared, apart)]
    np.testing.assert_allclose(*found, rtol=1e-12)


def test_sensitivity_turns_linear_unless_the_user_says_how_far_it_goes(hierarchy_of):
    def c_at(coordinates, **options):
        hierarchy = built(answers(), "exemplar+equal", metric="euclidean", **options)
        return hierarchy.coordinates.flat(np.outer(coordinates, [1, 0]))[:, 0]

    low, high = c_at([-4, -3, -2]), c_at([5, 6, 7])
    assert low[2] / low[1] == pytest.approx(low[1] / low[0], rel=0.01)
    assert high[2] - high[1] == pytest.approx(high[1] - high[0], rel=0.01)
    given = c_at([3, 4, 5], prior="c=10..1000")
    assert given[2] / given[1] == pytest.approx(given[1] / given[0], rel=0.05)


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("cx-com+lognormal+lapse", {"b_u": 6, "b_v": 3, "sigma": 0.08, "lapse": 0.15}),
        ("exam+lapse", {"sigma": 3, "lapse": 0.15}),
    ],
)
def test_other_errors_and_lapses_are_sampled(model, truth):
    options, similar = {"scale": "1..120"}, {"s_u": 0.3, "s_v": 0.5}
    simulated = cuefit.simulate(
        ITEMS, model, participants=5, times=2, fix=truth | similar, **READING, **options
    )
    heard = []
    posterior = cuefit.bayes.sample(
        simulated.study,
        model,
        fix=similar,
        chains=2,
        warmup=60,
        draws=100,
        progress=lambda done, total: heard.append(done),
        **options,
    )
    found = posterior.summary.set_index("parameter")
    for name, value in truth.items():
        assert found.loc[name, "low"] < value < found.loc[name, "high"]
        assert found.loc[name, "typical"] == pytest.approx(value, rel=0.5)
    assert np.isfinite(posterior.loo["elpd"]).all()
    means = posterior.predictive
    assert means["observed"].between(means["low"], means["high"]).mean() > 0.85
    assert heard[:2] == [0, 1]
    assert heard == sorted(heard)
