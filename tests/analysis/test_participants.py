import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuefit
from cuefit import InputError, analysis

COLUMNS = {"features": "x", "response": "said", "feedback": "shown", "participant": "who"}


def test_consistency_pairs_by_stimulus_and_leaves_training_out():
    trials = pd.DataFrame(
        {
            "who": 1,
            "x": [0, 1, 0, 1, 2, 3, 2, 0, 1, 0],
            "shown": [10, 20] + [None] * 8,
            "said": [90, 80, 11, 19, 33, 50, 28, 14, 25, 70],
        }
    )
    found = analysis.consistency(cuefit.read(trials, **COLUMNS, task="estimation")).iloc[0]
    assert found["r"] == pytest.approx(stats.pearsonr([11, 19, 33], [14, 25, 28]).statistic)
    assert (found["items"], found["items_answered_once"]) == (3, 1)


def test_choices_give_agreement_and_constant_estimates_no_correlation():
    trials = pd.DataFrame({"who": 1, "x": [0, 1, 2] * 2, "said": list("ABABBA"), "shown": "A"})
    study = cuefit.read(trials, **COLUMNS, labels="A,B")
    assert analysis.consistency(study, where="x=0..2")["agreement"].item() == 2 / 3
    with pytest.raises(InputError, match="Every trial here is training"):
        analysis.consistency(study)
    flat = cuefit.read(trials.assign(said=5, shown=None), **COLUMNS, task="estimation")
    assert np.isnan(analysis.consistency(flat)["r"].item())


def test_cue_correlations_weight_by_frequency():
    design = cuefit.papers.nosofsky_stanton_design().assign(flat=1)
    trials = design.loc[design.index.repeat(design["strength"])]
    expected = [stats.pearsonr(trials[cue], trials["category"] == "A").statistic for cue in "xy"]
    task = {"features": "x,y,flat", "feedback": "category"}
    for study in (
        cuefit.read(trials, train="all", **task),
        cuefit.read(design, count="strength", **task),
        cuefit.read(design[:3], exemplars=design, **task),
    ):
        np.testing.assert_allclose(analysis.cue_correlations(study)["r"], [*expected, np.nan])


@pytest.fixture(scope="module")
def fits():
    """By RMSD, the first two are best fitted by regression, and the third gives one response."""
    answers = {"07": [0, 10, 21], "8": [1, 9, 20], "9": [10, 10, 10]}
    rows = [
        (who, "b" if who == "07" else "a", x, 10 * x, said)
        for who, own in answers.items()
        for x, said in [*enumerate(own)] * 2
    ]
    trials = pd.DataFrame(rows, columns=["who", "group", "x", "shown", "said"])
    return cuefit.fit(trials, "regression,mean", **COLUMNS)


def test_best_counts_show_ties_and_models_that_never_win(fits):
    found = analysis.best_counts(fits, "group", criterion="rmsd").set_index(["group", "model"])
    assert found.loc["a", "n"].to_dict() == {"regression": 1, "mean": 0, "(no strategy)": 1}
    assert found.loc["b", "share"].tolist() == [1, 0, 0]
    twins = cuefit.fit(fits.plan.study, "regression,regression[x]")
    assert analysis.best_counts(twins).set_index("model")["n"]["(tie)"] == 2


def test_columns_are_joined_by_participant(fits):
    found = analysis.with_columns(fits.table[::-1], fits, "group")
    assert dict(zip(found["participant"], found["group"], strict=True)) == {
        "07": "b",
        "8": "a",
        "9": "a",
    }
    with pytest.raises(InputError, match="more than one value of x"):
        analysis.with_columns(fits.table, fits, "x")


def test_the_first_two_answers_are_the_first_in_time():
    said = [10, 20, 40, 11, 22, 44, 70, 5, 30]
    ran = pd.DataFrame({"who": 1, "trial": range(1, 10), "x": [0, 1, 2] * 3, "said": said})
    study = cuefit.read(ran[::-1].assign(shown=None), **COLUMNS, task="estimation")
    assert analysis.consistency(study)["r"].item() == pytest.approx(1)
