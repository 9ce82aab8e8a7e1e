import numpy as np
import pandas as pd
import pytest
from models.support import first, in_order, inputs, named_spaces, run, space
from numpy.testing import assert_allclose

import cuefit

TOY = {"c": 2, "w": [0.5, 0.5], "gamma": 1, "bias": [0.5, 0.5]}
CITY_BLOCK = cuefit.find_model("gcm", metric="city-block")
WALK = {"criterion_a": 3, "criterion_b": 4, "step_time": 25, "residual_time": 400}


def toy(*probes):
    return inputs(probes, [[0, 0], [1, 1]])


@pytest.mark.parametrize("case", named_spaces("gcm_catlearn"))
def test_gcm_matches_catlearn(case):
    x = inputs(case["probes"], case["exemplars"], case["category"], case["strength"])
    gcm = cuefit.find_model("gcm", **space(case["r"], case["p"]))
    assert_allclose(np.exp(run(gcm, x, **{name: case[name] for name in TOY})), case["prob"], 1e-10)


@pytest.mark.parametrize("case", named_spaces("gcm_cognitivemodels"))
def test_gcm_matches_cognitivemodels_once_both_categories_are_known(case):
    gcm, category = cuefit.find_model("gcm", **space(case["r"], case["p"])), case["category"]

    def second(x):
        p = 1 - first(gcm, x, c=case["c"], w=case["w"], bias=case["bias"], gamma=1)
        return 1 / (1 + np.exp((1 - 2 * p) / case["tau"])) if case["tau"] else p

    assert_allclose(second(inputs(case["probes"], case["exemplars"], category)), case["prob1"])
    known = max(category.index(0), category.index(1)) + 1
    in_turn = second(in_order(case["exemplars"], category))
    assert_allclose(in_turn[known:], case["prob1_sequential"][known:])
    assert_allclose(in_turn[:known], 0.5)


def test_distant_probes_and_huge_sensitivity():
    assert_allclose(first(CITY_BLOCK, toy([0, 0], [-500, -500]), **TOY), 0.880797, atol=1e-6)
    assert run(CITY_BLOCK, toy([0, 0]), **{**TOY, "c": 1000})[0, 1] == pytest.approx(-1000)


def test_a_trial_does_not_remember_its_own_feedback():
    trials = pd.DataFrame({"x": [0, 0, 3, 3, 1], "shown": list("AABBB"), "said": "A"})
    fix = {"c": 1, "gamma": 1, "bias_A": 0.5}
    options = {"features": "x", "feedback": "shown", "response": "said", "fix": fix}
    found = cuefit.fit(trials, "gcm", memory="all", **options).trials("gcm")["p_A"]
    e = np.exp
    assert found[4] == pytest.approx(1 / (1 + e(-1)))
    assert found[0] == pytest.approx(2 / (2 + 2 * e(-3) + e(-1)))


def test_recency_weighs_each_trace_by_its_age():
    trials = pd.DataFrame({"x": [0, 1, 0, 0, 1], "shown": ["A", "B", None, "B", "A"]})
    fix = {"c": 1, "gamma": 1, "bias_A": 0.5, "decay": 0.4}
    found = cuefit.predict(trials, "gcm+recency", features="x", feedback="shown", fix=fix)["p_A"]
    a = np.exp([-0.4, -0.8, -1.2 - 1])
    b = [np.exp(-1), np.exp(-0.4 - 1), np.exp(-0.8) + np.exp(-1)]
    assert_allclose(found, [0.5, 0.5, *a / (a + b)])


def test_exemplar_walk_on_the_design_of_nosofsky_and_stanton():
    design = cuefit.papers.nosofsky_stanton_design("4/8")
    probes = design.drop_duplicates("colour").set_index("colour").loc[[4, 5, 8], ["x", "y"]]
    fix = {"c": 1.5, "w_x": 0.6, **WALK}
    found = cuefit.predict(
        probes, "exemplar-rw", features="x,y", feedback="category", exemplars=design, fix=fix
    )
    assert_allclose(found["p_A"], [0.954313, 0.987072, 0.130591], atol=1e-6)
    assert_allclose(found["mean_rt"], [588.233, 547.868, 643.253], atol=1e-3)


def test_background_noise_and_retrieval_time():
    model = cuefit.find_model("exemplar-rw+retrieval+background", metric="city-block")
    walk = run(model, toy([0, 0], [-900, 0]), **TOY, **WALK, background=0.3, retrieval_time=2)
    a, b = np.array([1.3, 0.3]), np.array([np.exp(-2) + 0.3, 0.3])
    assert_allclose(walk.drift, np.log(a / b), atol=1e-12)
    assert_allclose(walk.step_time, 25 * (1 + 2 / (a + b)))
