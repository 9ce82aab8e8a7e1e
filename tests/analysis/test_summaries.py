import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuefit
from cuefit import InputError, analysis

COLUMNS = {"features": "x", "response": "said", "feedback": "shown", "participant": "who"}


def choices(**more):
    """Stimulus 0 is mostly A, stimulus 1 is always B, and stimulus 2 is a toss-up."""
    trials = pd.DataFrame(
        {
            "who": "ann",
            "x": [0, 0, 0, 0, 1, 1, 2, 2],
            "type": ["prob"] * 4 + ["det"] * 2 + ["even"] * 2,
            "shown": list("AAABBBAB"),
            "said": list("AABABAAA"),
            "rt": [0.4, 0.5, 0.6, 0.7, 0.3, 0.5, 0.8, 1.0],
        }
    )
    return trials.assign(**more)


def test_accuracy_by_feedback_and_by_the_ideal_answer():
    study = cuefit.read(choices(), **COLUMNS, rt="rt", rt_unit="s")
    found = analysis.summarise(study, "type").set_index("type")
    assert found.loc["prob", ["accuracy", "ideal_accuracy", "p_A"]].tolist() == [0.5, 0.75, 0.75]
    assert found["mean_rt"].to_dict() == pytest.approx({"det": 0.4, "even": 0.9, "prob": 0.55})
    assert np.isnan(found.loc["even", "ideal_accuracy"])
    assert found.loc["even", ["n", "n_with_feedback", "n_with_ideal"]].tolist() == [2, 2, 0]


def test_the_ideal_answer_from_a_column_or_from_exemplars():
    trials = choices(best=["b"] * 6 + [None] * 2)
    found = analysis.summarise(cuefit.read(trials, **COLUMNS), ideal="best")
    assert found[["ideal_accuracy", "n_with_ideal"]].iloc[0].tolist() == [2 / 6, 6]
    memory = pd.DataFrame({"x": [0, 0, 1, 2], "shown": list("ABAA"), "strength": [1, 3, 1, 1]})
    study = cuefit.read(trials.drop(columns="shown"), **COLUMNS, exemplars=memory)
    assert analysis.summarise(study)["ideal_accuracy"].item() == 4 / 8


def test_a_reversal_has_its_own_ideal_answer_under_by():
    trials = pd.DataFrame(
        {"who": 1, "x": 0, "part": [1, 1, 2, 2, 2], "shown": list("AABBB"), "said": list("AABBB")}
    )
    found = analysis.summarise(cuefit.read(trials, **COLUMNS, by="part"))
    assert found["ideal_accuracy"].tolist() == [1, 1]


@given(st.integers(0, 10**6))
def test_counts_and_shuffled_trials_give_the_same_summary(seed):
    trials = choices().sample(40, replace=True, random_state=seed)
    trials = pd.concat([trials, choices()])
    counted = trials.groupby(["who", "x", "type", "shown", "said"], as_index=False).size()
    pd.testing.assert_frame_equal(
        analysis.summarise(cuefit.read(trials, **COLUMNS), "type"),
        analysis.summarise(cuefit.read(counted, **COLUMNS, count="size"), "type"),
    )


def test_each_model_stands_beside_the_observed():
    fits = cuefit.fit(choices(), "guessing,biased-guessing", **COLUMNS)
    found = analysis.summarise(fits, where="type=prob").set_index("source")["ideal_accuracy"]
    expected = {"observed": 0.75, "guessing": 0.5, "biased-guessing": 6 / 8}
    assert found.to_dict() == pytest.approx(expected)


def test_a_column_with_the_name_of_a_result_is_kept_apart():
    fits = cuefit.fit(choices(source="lab", mean_rt=9), "guessing", **COLUMNS, rt="rt", rt_unit="s")
    found = analysis.summarise(fits, "source")
    assert found["source_"].tolist() == ["lab", "lab"]
    assert found["mean_rt"].tolist() == pytest.approx([0.6, np.nan], nan_ok=True)


def test_learning_curves_keep_a_missed_trial_in_its_block():
    trials = pd.DataFrame(
        {"who": 1, "x": [0, 1] * 3, "shown": [10, 20] * 3, "said": [13, 24, None, 22, 10, 20]}
    )
    trials["day"] = np.repeat(["d1", "d2", "d10"], 2)
    study = cuefit.read(trials, **COLUMNS, task="estimation")
    for block, names in (2, [1, 2, 3]), ("day", ["d1", "d2", "d10"]):
        curve = analysis.learning_curve(study, block)
        assert curve["block"].tolist() == names
        assert curve["rmsd"].tolist() == pytest.approx([12.5**0.5, 2, 0])
        assert curve["n"].tolist() == [2, 1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: analysis.summarise(study.trials), "result of cuefit.read"),
        (lambda study: analysis.summarise(study, "tipe"), "Did you mean 'type'"),
        (lambda study: analysis.summarise(study, ideal="type"), "'prob', which is not one of"),
        (lambda study: analysis.summarise(study, where="type=even"), "without --fit-on"),
        (lambda study: analysis.learning_curve(study, 0), "cannot hold 0 trials"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call(cuefit.read(choices(), **COLUMNS, fit_on="type=prob,det"))


def test_blocks_are_counted_off_in_the_order_that_the_trials_ran():
    ran = pd.DataFrame({"who": 1, "trial": range(1, 9), "x": [0, 1, 1, 0, 1, 0, 0, 1]})
    ran = ran.assign(shown=10 + 10 * ran["x"], said=10 + 10 * ran["x"] + np.repeat([4, 1], 4))
    by_stimulus = cuefit.read(ran.sort_values("x"), **COLUMNS, task="estimation")
    assert analysis.learning_curve(by_stimulus, 4)["rmsd"].tolist() == [4, 1]
    uncounted = pd.DataFrame({"who": 1, "x": np.repeat(range(8), 5), "shown": 10, "said": 12})
    with pytest.raises(InputError, match="--trial-order"):
        analysis.learning_curve(cuefit.read(uncounted, **COLUMNS, task="estimation"), 4)


def test_each_problem_has_its_own_ideal_answers():
    first = pd.DataFrame({"who": 1, "problem": 1, "x": [0, 1, 1, 0] * 2, "shown": list("ABBA") * 2})
    second = first[:4].assign(problem=2, shown=list("BAAB"))
    trials = pd.concat([first, second]).assign(said=lambda rows: rows["shown"])
    study = cuefit.read(trials, **COLUMNS, memory_by="problem")
    assert analysis.summarise(study, "problem")["ideal_accuracy"].tolist() == [1, 1]
