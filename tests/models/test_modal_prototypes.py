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


FIX = {"c": 4, "w_a": 0.1, "w_b": 0.3, "w_c": 0.3, "bias_A": 0.5}
ORDER = {"train": "all", "trial_order": "rows"}


def p_first(trials, first, second):
    from_first, from_second = (
        abs(trials[list("abcd")] - each) @ [0.1, 0.3, 0.3, 0.3] for each in (first, second)
    )
    return pytest.approx(expit(4 * (from_second - from_first)).tolist())


def test_a_graded_feature_has_its_centroid_and_leaves_the_others_modal():
    trials = FIVE_FOUR.assign(a=np.arange(9))
    found = cuefit.predict(trials, "prototype", fix=FIX, **ORDER, **OPTIONS)
    assert found["p_A"].tolist() == p_first(trials, [2, 1, 1, 1], [6.5, 0, 0, 0])


def test_given_prototypes_leave_the_training_to_the_exemplars(tmp_path):
    table = pd.DataFrame([["B", 0, 0, 1, 0], ["A", 1, 0.5, 1, 1]], columns=["kind", *"abcd"])
    trials = FIVE_FOUR.assign(said=FIVE_FOUR["shown"])
    options = OPTIONS | ORDER | {"response": "said", "fix": FIX | {"gamma": 1}}
    fits = cuefit.fit(trials, "gcm,prototype", prototype_table=table, **options)
    cuefit.save(fits, tmp_path / "out", report=False)
    found = cuefit.load(tmp_path / "out").trials("prototype")
    assert found["p_A"].tolist() == p_first(trials, [1, 0.5, 1, 1], [0, 0, 1, 0])
    alone = cuefit.fit(trials, "gcm", **options)
    assert fits.table["log_likelihood"][0] == pytest.approx(alone.table["log_likelihood"][0])
    for model, given, message in [
        ("gcm", table, "used by none"),
        ("prototype", table[:1], "0 rows for category 'A'"),
        ("prototype", pd.concat([table] * 2), "2 rows for category 'A'"),
    ]:
        with pytest.raises(cuefit.InputError, match=message):
            cuefit.make_plan(trials, model, prototype_table=given, **options)


def test_given_prototypes_follow_the_features_units_and_memories():
    table = pd.DataFrame({"a": [10, 0], "b": [7, 7], "shown": ["A", "B"]})
    trials = pd.DataFrame({"a": [0, 4, 10, 6], "b": [1, 2, 3, 4], "part": [1, 1, 2, 2]})
    options = {"features": "b,a", "prototype_table": table, "feature_units": "range"}
    fix = {"c": 2, "bias_A": 0.5}
    found = cuefit.predict(trials, "prototype[a]", fix=fix, memory_by="part", **options)
    assert found["p_A"].tolist() == pytest.approx(expit(2 * (trials["a"] / 5 - 1)).tolist())


def test_given_prototypes_are_simulated_and_kept_for_the_refit():
    table = pd.DataFrame({"a": [10, 0], "shown": ["A", "B"]})
    trials = pd.DataFrame({"a": [1, 9, 2, 8], "shown": list("ABAB")})
    options = {"features": "a", "feedback": "shown", "prototype_table": table, **ORDER}
    simulated = cuefit.simulate(trials, "prototype", fix={"c": 9, "bias_A": 0.5}, **options)
    assert simulated.trials["response"].tolist() == list("BABA")
    assert simulated.study.prototypes.tolist() == [[10], [0]]
