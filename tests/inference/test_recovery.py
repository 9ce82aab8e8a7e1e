"""The tables of a recovery study, from fits whose winners are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuefit.inference import Recovery, RecoverySettings
from cuefit.inference.power import GROUP_SIZES, group_power, share_interval

A, B, TIE, BROKEN, HOPELESS = (1, 2), (2, 1), (1, 1), (1, np.nan), (1, np.inf)


def recovery(outcomes, estimates=(), **options):
    """`outcomes[generating, length]` lists each data set's BICs of models a and b."""
    rows = [
        (generating, length, 100 * length, dataset, model, bic)
        for (generating, length), each in outcomes.items()
        for dataset, scores in enumerate(each)
        for model, bic in zip("ab", scores, strict=True)
    ]
    fits = pd.DataFrame(rows, columns=["generating", "length", "trials", "dataset", "model", "bic"])
    fits = fits.assign(n=100, n_parameters=1, wssd=np.nan, flags="")
    lengths = [length for _, length in outcomes]
    settings = RecoverySettings(simulations=len(outcomes["a", 1]), lengths=lengths, **options)
    columns = ["generating", "dataset", "parameter", "true", "estimate", "low", "high"]
    return Recovery(fits, pd.DataFrame(estimates, columns=columns), ("a", "b"), settings, False)


def test_ties_are_split_and_a_rivals_failure_is_no_win():
    found = recovery({("a", 1): [A, HOPELESS, TIE, BROKEN], ("b", 1): [B, B, B, A]})
    table = found.confusion.set_index(["generating", "selected"])
    assert table["share"].tolist() == [0.625, 0.125, 0.25, 0.25, 0.75, 0]
    assert table["tied"].tolist() == [0.125, 0.125, 0, 0, 0, 0]
    assert "1 data sets were ties" in repr(found)
    assert "1 data sets failed" in repr(found)


def test_inverse_table_is_bayes_rule():
    found = recovery({("a", 1): [A, A, A, A], ("b", 1): [B, B, B, A]})
    assert list(found.confusion["selected"].unique()) == ["a", "b"]
    inverse = found.inverse.set_index(["selected", "generating"])["probability"]
    assert inverse.to_dict() == {("a", "a"): 0.8, ("a", "b"): 0.2, ("b", "a"): 0, ("b", "b"): 1}


def test_a_model_that_never_wins_has_a_blank_inverse_and_no_power():
    found = recovery({("a", 1): [A] * 5, ("b", 1): [A] * 5})
    assert found.inverse.query("selected == 'b'")["probability"].isna().all()
    assert found.summary.iloc[1, 2:].isna().all()


def test_trials_needed_passes_over_a_lucky_short_design():
    shares = {0.25: 9, 0.5: 6, 1: 8, 2: 10}
    outcomes = {("a", x): [A] * k + [B] * (10 - k) for x, k in shares.items()}
    found = recovery(outcomes | {("b", x): [B] * 10 for x in shares})
    assert found.summary["trials_needed"].tolist() == [100, 25]


def test_six_participants_suffice_only_after_many_wins_without_a_loss():
    def needed(wins):
        found = recovery({("a", 1): [A] * wins, ("b", 1): [B] * wins})
        return found.summary["participants_needed"][1]

    assert needed(3) > needed(50) == 6
    six = group_power(np.array([[3, 0, 0], [0, 3, 0]]), 0, 1, 0)[0]
    assert six == pytest.approx(stats.betabinom.pmf(6, 6, 3.5, 0.5), abs=0.03)


def test_parameter_statistics_match_direct_calculation():
    rng = np.random.default_rng(0)
    true, error = rng.normal(size=(2, 30, 2))
    error[:, 1] -= 2 * error[:, 0]
    rows = [
        ("a", i, name, true[i, j], (value := true[i, j] + error[i, j]), value - 1, value + 1)
        for i in range(30)
        for j, name in enumerate("xy")
    ]
    found = recovery({("a", 1): [A], ("b", 1): [B]}, rows)
    x = found.parameters.iloc[0]
    assert x["bias"] == pytest.approx(error[:, 0].mean())
    assert x["rmse"] == pytest.approx(np.linalg.norm(error[:, 0]) / np.sqrt(30))
    assert x["correlation"] == pytest.approx(stats.pearsonr(true[:, 0], (true + error)[:, 0])[0])
    assert found.trade_offs["correlation"].item() == pytest.approx(stats.spearmanr(error)[0])


@pytest.mark.parametrize(("prevalence", "rate"), [(1, 0.8), (0.75, 0.75 * 0.8 + 0.25 * 0.1)])
def test_group_power_is_that_of_the_sign_test(prevalence, rate):
    power = group_power(np.array([[0.8, 0.2, 0], [0.1, 0.9, 0]]) * 1e8, 0, prevalence, 0)
    for n in (6, 12, 30, 100):
        wins = [k for k in range(n // 2, n + 1) if stats.binomtest(k, n).pvalue < 0.05]
        exact = stats.binom.pmf(wins, n, rate).sum()
        assert power[GROUP_SIZES.index(n)] == pytest.approx(exact, abs=0.035)


def test_luck_in_a_small_simulation_is_not_power():
    assert group_power(np.array([[12, 8, 0], [8, 12, 0]]), 0, 1, 0).max() < 0.8


def test_share_interval_is_jeffreys():
    assert share_interval(7, 20) == pytest.approx(stats.beta.ppf([0.025, 0.975], 7.5, 13.5))
    assert share_interval(0, 20)[0] == 0
    assert share_interval(20, 20)[1] == 1
