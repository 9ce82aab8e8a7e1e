"""Past-only memory of repeated stimuli takes a short cut, which must change nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

import cuefit

COLUMNS = {"features": "x,y", "feedback": "category", "response": "response"}


def lessons():
    """Two tasks of six stimuli each. Category B first occurs late, and some feedback is noisy."""
    rng = np.random.default_rng(0)
    stimulus = np.r_[[0, 1, 0], rng.integers(6, size=93), rng.integers(6, 12, size=96)]
    trials = pd.DataFrame(rng.normal(size=(12, 2))[stimulus], columns=["x", "y"])
    second = (stimulus % 6 > 2) ^ (np.arange(192) == 50)
    answers = {"category": np.where(second, "B", "A"), "response": rng.choice(["A", "B"], 192)}
    return trials.assign(task=stimulus // 6, trial=np.arange(192), **answers)


def by_definition(trials, c):
    points, category = trials[["x", "y"]].to_numpy(), trials["category"].to_numpy()
    for i, probe in enumerate(points):
        distance = c * np.sqrt((points[:i] - probe) ** 2 @ [0.3, 0.7])
        past = [distance[category[:i] == label] for label in "AB"]
        yield softmax([2 / c * logsumexp(-d) for d in past])[0] if all(map(len, past)) else 0.5


@pytest.mark.parametrize("c", [1.5, 2000])
def test_each_trial_remembers_just_those_before_it(c):
    trials, fix = lessons(), {"c": c, "w_x": 0.3, "gamma": 2 / c, "bias_A": 0.5}
    plan = cuefit.make_plan(trials, "gcm", memory_by="task", fix=fix, **COLUMNS)
    assert plan.problems(plan.candidates[0])[0].inputs.repeats is not None
    p = np.concatenate([[*by_definition(own, c)] for _, own in trials.groupby("task")])
    expected = np.log(np.where(trials["response"] == "A", p, 1 - p)).sum()
    assert_allclose(cuefit.run(plan).table["log_likelihood"], expected, 1e-9)
