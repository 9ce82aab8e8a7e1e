"""Optima at which only the nearest exemplar or two count. All data are simulated."""

import numpy as np
import pandas as pd
from scipy.special import softmax

import cuefit


def test_rule_users_are_fitted_about_as_well_as_by_the_best_of_many_sharp_similarities():
    rng, people = np.random.default_rng(0), 128
    cues, slopes = rng.uniform(0, 10, (30, 3)).round(1), rng.uniform(1, 5, (people, 3))
    answers = (slopes @ cues.T + rng.normal(0, 4, (people, 30))).round()
    criterion = (3 * cues[:12].sum(1)).round()
    trials = pd.DataFrame(np.tile(cues, (people, 1)), columns=list("abc"))
    fits = cuefit.fit(
        trials.assign(participant=np.arange(people).repeat(30), response=answers.ravel()),
        "exemplar",
        features="a,b,c",
        response="response",
        participant="participant",
        exemplars=trials[:12].assign(feedback=criterion),
        metric="city-block",
        kernel="gaussian",
        real="all",
    )
    rates = rng.dirichlet(np.ones(3), 5000) * 10 ** rng.uniform(0, 1.5, (5000, 1))
    estimates = criterion @ softmax(-((abs(cues[:, None] - cues[:12]) @ rates.T) ** 2), 1)
    variance = ((answers[..., None] - estimates) ** 2).mean(1).min(1)
    on_the_grid = -15 * (np.log(2 * np.pi * variance) + 1)
    # This likelihood is so rough that a few fits fall short. From typical starts alone, a fifth do.
    short = on_the_grid - fits.table["log_likelihood"]
    assert (short > 0.01).sum() <= 7
    assert short.max() < 0.6


def test_the_table_keeps_logarithms_that_differ_only_in_their_last_digits():
    stimuli = pd.DataFrame({"x": [0, 1, 0, 1], "y": [0, 0, 1, 1], "response": [1, 2, 3, 4]})
    given = {"features": "x,y", "response": "response", "feedback": "criterion"}
    plan = cuefit.make_plan(stimuli.assign(criterion=[2, 1, 4, 3]), "exemplar", **given)
    candidate = plan.candidates[0]
    scales = candidate.scales(plan.problems(candidate)[0])
    zero = candidate.model.parameters["s"].log_zero(scales.spread).item()
    values = {"log_s": np.array([[zero, zero + 40]])}
    assert candidate.layout([{}]).underflows(values, scales) == {"log_s_y": zero + 40}
