"""On binary features the literature's prototypes are modal, and centroids distort the weights."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cuefit

PROFILES = pd.DataFrame(np.indices([2] * 4).reshape(4, -1).T, columns=list("abcd"))
FIVE_FOUR = PROFILES.iloc[[14, 10, 11, 13, 7, 12, 6, 1, 0]].assign(shown=list("AAAAABBBB"))
OPTIONS = {"features": "a,b,c,d", "feedback": "shown", "metric": "city-block"}


@pytest.mark.parametrize("coded", [lambda x: x, lambda x: 1 - x, lambda x: x + 7])
def test_the_five_four_task_gives_back_equal_weights(coded):
    p = expit(4 * (PROFILES.mean(axis=1) - (1 - PROFILES).mean(axis=1)))  # from 1111 and 0000
    counts = coded(PROFILES).assign(k=(1e6 * p).round(), n=1e6)
    memory = coded(FIVE_FOUR[list("abcd")]).assign(feedback=FIVE_FOUR["shown"])
    reading = {"features": "a,b,c,d", "exemplars": memory, "label_counts": "A=k", "count": "n"}
    reading["metric"] = "city-block"
    modal = cuefit.fit(counts, "prototype", **reading)
    assert modal.parameters["value"][:5].tolist() == pytest.approx([4, *[0.25] * 4], rel=1e-3)
    centroid = cuefit.fit(counts, "prototype", prototypes="centroid", **reading)
    assert np.ptp(centroid.parameters["value"][1:5]) > 0.4


def test_a_mode_is_of_earlier_trials_only():
    trials = pd.DataFrame({"a": [0, 1, 1, 1, 0], "shown": list("BAABB")})
    fix = {"c": 1, "bias_A": 0.5}
    reading = {"features": "a", "feedback": "shown", "train": "all", "trial_order": "rows"}
    found = cuefit.predict(trials, "prototype+past", fix=fix, **reading)
    # Before the last trial B has had each value once, and 0 is the one that A has not had.
    assert found["p_A"].tolist() == pytest.approx([0.5, 0.5, expit(1), expit(1), expit(-1)])


def test_other_features_keep_their_centroids():
    trials = FIVE_FOUR.assign(a=np.arange(9))
    plan = cuefit.make_plan(trials, "prototype", train="all", trial_order="rows", **OPTIONS)
    assert plan.candidates[0].model.options["prototypes"] == "centroid"
