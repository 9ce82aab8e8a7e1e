"""Tests of two samples, from a long table with one row per participant and level."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from cuefit.analysis import samples
from cuefit.analysis.cells import Names
from cuefit.data.values import Floats
from cuefit.errors import InputError

Result = dict[str, float]
Levels = Sequence[Any] | None


def t_test(
    table: Any,
    value: str,
    factor: str,
    levels: Levels = None,
    *,
    paired: bool = True,
    equal_variance: bool = False,
    by: Names = (),
    participant: str = "participant",
) -> pd.DataFrame:
    """Compare the means of two levels with the t test.

    Parameters
    ----------
    table : data frame or path
        One row per participant and level, such as `Fits.table`. Rows are matched by participant.
    value : str
        The column to compare.
    factor : str
        The column of the levels.
    levels : list, optional
        Each pair of these is tested. By default they are all of the factor's.
    paired : bool
        Whether the same people are in both levels.
    equal_variance : bool
        For different people: Student's test in place of Welch's.
    by : str or list of str
        Columns for each of whose levels the test is repeated.
    participant : str
        The column of participants.

    Returns
    -------
    pandas.DataFrame
        A row per pair of levels, whose effects are `first` minus `second`. `p` is two-sided, and
        `p_holm` allows for the number of rows. `n_left_out` counts participants without a value.
        The test gives `t`, `df`, the difference's 95% interval `low` to `high`, and Cohen's `d`,
        which is in SDs of the differences if paired, and otherwise in pooled SDs.

    Examples
    --------
    >>> import cuefit, pandas as pd
    >>> rmsd = {"participant": [1, 2, 3] * 2, "model": list("aaabbb"), "rmsd": [5, 7, 9, 4, 5, 6]}
    >>> cuefit.analysis.t_test(pd.DataFrame(rmsd), "rmsd", "model")[["t", "df", "p"]].round(3)
           t  df      p
    0  3.464   2  0.074
    """

    def test(first: Floats, second: Floats) -> Result:
        if paired:
            sd = _differences(first, second).std(ddof=1)
        else:
            squares = len(first) * first.var() + len(second) * second.var()
            sd = np.sqrt(squares / (len(first) + len(second) - 2))
        names = ("t", "df", "low", "high", "d", "p")
        if sd <= _noise(first, second):
            return dict.fromkeys(names, np.nan)
        independent = partial(stats.ttest_ind, equal_var=equal_variance)
        found = (stats.ttest_rel if paired else independent)(first, second)
        d = (first.mean() - second.mean()) / sd
        numbers = (found.statistic, found.df, *found.confidence_interval(), d, found.pvalue)
        return dict(zip(names, numbers, strict=True))

    return _pairs(test, table, value, factor, levels, by, participant, paired)


def wilcoxon(
    table: Any,
    value: str,
    factor: str,
    levels: Levels = None,
    *,
    by: Names = (),
    participant: str = "participant",
) -> pd.DataFrame:
    """Compare two levels within participants with Wilcoxon's signed-rank test.

    Parameters
    ----------
    table : data frame or path
        One row per participant and level, such as `Fits.table`. Rows are matched by participant.
    value : str
        The column to compare.
    factor : str
        The column of the levels.
    levels : list, optional
        Each pair of these is tested. By default they are all of the factor's.
    by : str or list of str
        Columns for each of whose levels the test is repeated.
    participant : str
        The column of participants.

    Returns
    -------
    pandas.DataFrame
        A row per pair of levels, whose effects are `first` minus `second`. `p` is two-sided, and
        `p_holm` allows for the number of rows. `n_left_out` counts participants without a value.
        `w` sums the ranks of the positive differences, and `z` is its normal score, as papers
        print it, while `p` is exact in small samples. The `n_equal` differences of 0 have no rank.
        The effect size is `rank_biserial`.
    """

    def test(first: Floats, second: Floats) -> Result:
        differences = _differences(first, second)
        unequal = differences[differences != 0]
        ranks = np.sign(unequal) * stats.rankdata(abs(unequal))
        return {
            "n_equal": len(differences) - len(unequal),
            "w": ranks[ranks > 0].sum(),
            "z": ranks.sum() / (np.linalg.norm(ranks) or 1),
            "rank_biserial": ranks.sum() / (abs(ranks).sum() or 1),
            "p": stats.wilcoxon(unequal).pvalue if len(unequal) > 1 else 1.0,
        }

    return _pairs(test, table, value, factor, levels, by, participant, paired=True)


def mann_whitney(
    table: Any,
    value: str,
    factor: str,
    levels: Levels = None,
    *,
    by: Names = (),
    participant: str = "participant",
) -> pd.DataFrame:
    """Compare two groups of participants with the Mann-Whitney test.

    Parameters
    ----------
    table : data frame or path
        One row per participant and level, such as `Fits.table`. Rows are matched by participant.
    value : str
        The column to compare.
    factor : str
        The column of the levels.
    levels : list, optional
        Each pair of these is tested. By default they are all of the factor's.
    by : str or list of str
        Columns for each of whose levels the test is repeated.
    participant : str
        The column of participants.

    Returns
    -------
    pandas.DataFrame
        A row per pair of levels, whose effects are `first` minus `second`. `p` is two-sided, and
        `p_holm` allows for the number of rows. `n_left_out` counts participants without a value.
        `u` counts the pairs of participants in which `first` is the larger. The effect size is
        `rank_biserial`.
    """

    def test(first: Floats, second: Floats) -> Result:
        found = stats.mannwhitneyu(first, second)
        effect = 2 * found.statistic / (len(first) * len(second)) - 1
        varies = np.ptp(np.r_[first, second]) > 0
        return {"u": found.statistic, "rank_biserial": effect, "p": found.pvalue if varies else 1.0}

    return _pairs(test, table, value, factor, levels, by, participant, paired=False)


def chi_square(
    table: Any, first: str, second: str, *, by: Names = (), participant: str = "participant"
) -> pd.DataFrame:
    """Test whether two properties of participants are independent, with Pearson's chi-square.

    Parameters
    ----------
    table : data frame or path
        With a row for each participant, such as `Fits.best`.
    first, second : str
        The columns of the two properties.
    by : str or list of str
        Columns for each of whose levels the test is repeated.
    participant : str
        The column of participants.

    Returns
    -------
    pandas.DataFrame
        `chi_square` without continuity correction, `df`, `p` and `cramers_v`. Where
        `least_expected` is under 5, `p` is rough. A table of two by two also gets Fisher's exact
        `p_fisher`.
    """
    keys, rows = [], []
    for key, part in samples.strata(table, by):
        counts = pd.crosstab(*(samples.groups(part, participant, each) for each in (first, second)))
        if min(counts.shape) < 2:
            raise InputError(
                f"A test needs two levels each of {first!r} and {second!r}{samples.place(key)}."
            )
        found, n = stats.chi2_contingency(counts, correction=False), counts.to_numpy().sum()
        keys.append(key)
        rows.append(
            {
                "n": n,
                "chi_square": found.statistic,
                "df": found.dof,
                "cramers_v": stats.contingency.association(counts.to_numpy()),
                "least_expected": found.expected_freq.min(),
                "p": found.pvalue,
                "p_fisher": stats.fisher_exact(counts).pvalue if found.dof == 1 else np.nan,
            }
        )
    return samples.results(keys, rows)


def _noise(first: Floats, second: Floats) -> float:
    """A difference so small that it comes from floating point. Never 0, so it has a log."""
    return 1e-12 * abs(np.r_[first, second]).max() or 1e-300


def _differences(first: Floats, second: Floats) -> Floats:
    """Rounded, so that .3 - .2 and .2 - .1 share a rank."""
    return np.round(first - second, -int(np.ceil(np.log10(_noise(first, second)))))


def _pairs(
    test: Callable[[Floats, Floats], Result],
    table: Any,
    value: str,
    factor: str,
    levels: Levels,
    by: Names,
    participant: str,
    paired: bool,
) -> pd.DataFrame:
    keys, rows = [], []
    for key, part in samples.strata(table, by):
        wide = samples.by_participant(part, participant, factor, levels, value)
        group = None if paired else samples.groups(part, participant, factor)[wide.index]
        for pair in combinations(wide.columns, 2):
            both = wide[list(pair)] if group is None else wide.loc[group.isin(pair), list(pair)]
            kept = both.dropna(how="any" if paired else "all")
            first, second = (kept[name].dropna().to_numpy() for name in pair)
            if min(len(first), len(second)) < 2:
                message = (
                    f"Fewer than two participants have a {value!r} for {pair[0]!r} "
                    f"{'and' if paired else 'or'} {pair[1]!r}{samples.place(key)}."
                )
                if paired:
                    message += " If these are different people, use a test between participants."
                raise InputError(message)
            keys.append(key)
            rows.append(
                {"first": pair[0], "second": pair[1]}
                | ({"n": len(kept)} if paired else {"n_first": len(first), "n_second": len(second)})
                | {"n_left_out": len(both) - len(kept)}
                | {"mean_first": first.mean(), "mean_second": second.mean()}
                | test(first, second)
            )
    found = samples.results(keys, rows)
    p = found["p"].dropna().sort_values()
    tests_left = np.arange(len(p), 0, -1)
    return found.assign(p_holm=(p * tests_left).cummax().clip(upper=1))
