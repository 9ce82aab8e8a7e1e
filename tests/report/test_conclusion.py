"""The words are checked on scores that are written down here, so the right answer is plain."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuefit.report import conclusion as words
from cuefit.report.evidence import evidence
from cuefit.report.fit_tables import best_table, summary_table

STRATEGIES = {"a": "rule", "b": "rule", "c": "exemplar"}


@pytest.fixture(scope="module")
def scored(estimates):
    def make(bic, **columns):
        n, k = np.shape(bic)
        columns = {name: np.ravel(values) for name, values in {"bic": bic, **columns}.items()}
        table = pd.DataFrame(
            {"participant": np.repeat([f"p{i}" for i in range(n)], k), "model": list("abc")[:k] * n}
            | {"n": 50, "n_parameters": 1, "aic": columns["bic"], "wssd": np.nan}
            | {"rmsd": 2 + 0.01 * columns["bic"], "flags": "", **columns}
        )
        about = replace(
            estimates.about, strategies=dict(list(STRATEGIES.items())[:k]), criterion=""
        )
        return replace(estimates, table=table, about=about)

    return make


def test_one_participant(scored):
    fits = scored([[104, 100, 120]])
    assert words.conclusion(fits) == (  # the weight is 1 / (1 + exp(-2))
        "By BIC, participant p0 is best described by b. "
        "The evidence is moderate: it leads a by 4.00 and has 88% of the weight."
    )
    assert "rule strategy, with strong evidence" in words.strategies(fits)


def test_a_verdict_that_rests_on_one_trial_is_weak_whatever_its_lead(scored):
    flag = "rests on one trial: {} wins without the trial in a.csv, row 9".format
    flags = [[flag("b"), "", ""], [flag("c"), "", ""], ["", "", ""]]
    fits = scored([[0, 9, 9]] * 3, flags=flags)
    known = evidence(fits)
    assert best_table(fits).frame["evidence"].tolist() == ["weak", "weak", "strong"]
    assert known.strategy_grade.tolist() == ["strong", "weak", "strong"]  # b is a rule, as a is
    assert "strong for 1 and weak for 2. The verdict rests on one trial for 2" in (
        words.conclusion(fits)
    )
    assert words.verdict(known, 0).endswith("by 9.00, but only because of one trial.")
    alone = scored([[0, 9, 9]], flags=flags[:1])
    assert "The evidence is weak, although it leads b by 9.00" in words.conclusion(alone)


def test_a_majority_a_tie_and_a_failure(scored):
    bic = [[0, 9, 9]] * 2 + [[0, 3, 9], [0, 1, 9], [9, 9, 0], [0, 0, 9], [np.nan] * 3]
    assert words.conclusion(scored(bic)) == (
        "By BIC, a is the best model for most participants (4 of 7), then c for 1. "
        "Taken one by one, the evidence is strong for 3, moderate for 1 and weak for 1. "
        "The best models tie for 1 of 7 participants. "
        "No model could be fitted for 1 of 7 participants."
    )
    assert "rule for 5 of 7 participants and exemplar for 1" in words.strategies(scored(bic))


@pytest.mark.parametrize(
    ("bic", "expected"),
    [
        ([[0, 9], [9, 0]], "No model is best for a majority"),
        ([[0, 9], [0, 9]], "a is the best model for both participants"),
        ([[0, 0, 5]], "a and b tie"),
        ([[0, 0, 5], [1, 1, 5]], "no model is ever ahead alone: a and b share the lead"),
        ([[0, np.nan]], "No other model could be fitted"),
        ([[0, np.inf]], "Every other model finds some response impossible"),
        ([[np.nan, np.nan]], "No model could be fitted"),
        ([[3]], "Only a was run, so there is no comparison"),
    ],
)
def test_no_more_is_claimed_than_was_found(scored, bic, expected):
    assert expected in words.conclusion(scored(bic))


def test_a_rival_that_may_have_missed_its_optimum_is_a_caution(scored):
    assert "Caution" in words.conclusion(scored([[0, 9]], flags=["", "not converged"]))
    assert "Caution" not in words.conclusion(scored([[0, 9]], flags=["at a bound: c", ""]))


def test_the_lead_says_when_the_criteria_disagree(scored):
    fits = scored([[0, 9]], test_rmsd=[3.0, 2.0], test_n=[20, 20])
    assert "By held-out RMSD, participant p0 is best described by b." in words.conclusion(fits)
    assert "However, BIC and AIC favour another model." in words.conclusion(fits)
    assert words.agreement(fits) == "BIC picks a instead; AIC picks a instead."


def test_held_out_rmsd_is_graded_as_the_likelihood_ratio_of_normal_errors(scored):
    errors = np.random.default_rng(0).normal(size=(2, 20)) * [[1.0], [1.3]]
    rmsd = np.sqrt((errors**2).mean(1))
    log_likelihood = (-np.log(rmsd[:, None]) - (errors / rmsd[:, None]) ** 2 / 2).sum(1)
    by_rmsd = evidence(scored([[0, 0]], test_rmsd=rmsd, test_n=[20, 20]))
    by_likelihood = evidence(scored([[0, 0]], test_log_likelihood=log_likelihood))
    assert by_rmsd.deviance.max() == pytest.approx(2 * np.ptp(log_likelihood))
    assert by_likelihood.deviance == pytest.approx(by_rmsd.deviance)


def test_mean_scores_are_over_the_same_participants(scored):
    table = summary_table(scored([[10, 20], [1000, np.nan]]))
    assert table.frame["BIC"].tolist() == [10, 20]
    assert "that every model could be fitted to" in table.caption


SCORES = st.lists(st.sampled_from([0, 1, 4, 30, np.nan, np.inf]), min_size=3, max_size=3)


@given(st.lists(SCORES, min_size=1))
def test_winners_agree_with_the_fits_own(scored, bic):
    fits = scored(np.array(bic, float))
    expected = np.where(fits.best["tie"], "tie", fits.best["model"].replace("", "no verdict"))
    assert evidence(fits).winner.tolist() == expected.tolist()
    assert "nan" not in words.conclusion(fits)


def test_the_share_of_responses_predicted(fit_choices, categories):
    trials = categories.query("participant == 'p01'")
    commonest = trials["response"].value_counts(normalize=True).max()
    text = words.goodness(fit_choices("biased-guessing", trials))
    assert f"on {commonest:.0%} of trials; chance is 50%" in text
