"""Analysis of variance with one factor within participants and one between them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, stats

from cuefit.analysis import samples
from cuefit.analysis.cells import Names, ratio
from cuefit.data.values import Codes, Floats
from cuefit.errors import InputError


def mixed_anova(
    table: Any,
    value: str,
    within: str,
    between: str,
    levels: Names | None = None,
    *,
    by: Names = (),
    participant: str = "participant",
) -> pd.DataFrame:
    """Analyse the variance by one factor within participants and one between them.

    Parameters
    ----------
    table : data frame or path
        One row per participant and level, such as `Fits.table`. Rows are matched by participant.
    value : str
        The column to compare.
    within, between : str
        The columns of the two factors.
    levels : list, optional
        Those of `within` to use. Participants who lack one are counted in `n_left_out`.
    by : str or list of str
        Columns for each of whose levels the test is repeated.
    participant : str
        The column of participants.

    Returns
    -------
    pandas.DataFrame
        A row per `effect`, for the two factors and their interaction, with `f`, `df`, `df_error`,
        `mse` and `partial_eta_squared`. Sums of squares are Type III, so unequal groups count
        alike. `p` has the Greenhouse-Geisser correction `epsilon`, which is 1 for two levels; `df`
        and `p_uncorrected` do not.
    """
    keys, rows = [], []
    for key, part in samples.strata(table, by):
        wide = samples.by_participant(part, participant, within, levels, value)
        kept = wide.dropna()
        group, names = pd.factorize(samples.groups(part, participant, between)[kept.index])
        if not 2 <= len(names) < len(kept):
            raise InputError(
                f"The ANOVA needs two levels of {between!r}, and more participants than levels; "
                f"{len(kept)} have every level of {within!r}{samples.place(key)}."
            )
        # Orthonormal contrasts split each person's scores into a mean and the pattern about it.
        scores = kept.to_numpy() @ linalg.helmert(kept.shape[1], full=True).T
        _, of_groups = _effects(scores[:, :1], group)
        of_levels, interaction = _effects(scores[:, 1:], group)
        effects = {between: of_groups, within: of_levels, f"{between} x {within}": interaction}
        counts = {"n": len(kept), "n_left_out": len(wide) - len(kept)}
        keys += [key] * len(effects)
        rows += [{"effect": name, **counts, **found} for name, found in effects.items()]
    return samples.results(keys, rows)


def _effects(scores: Floats, group: Codes) -> list[dict[str, float]]:
    """Tests that the groups' unweighted mean is 0, and that the groups' means are equal."""
    sizes, width = np.bincount(group), scores.shape[1]
    means = pd.DataFrame(scores).groupby(group).mean().to_numpy()
    residuals = scores - means[group]
    error = residuals.T @ residuals
    df_error = (len(scores) - len(sizes)) * width
    mse = error.trace() / df_error
    epsilon = 1.0 if width == 1 else ratio(error.trace() ** 2, width * (error**2).sum())

    def effect(squares: float, df: int) -> dict[str, float]:
        f = ratio(squares / df, mse)
        return {
            "f": f,
            "df": df,
            "df_error": df_error,
            "mse": mse,
            "partial_eta_squared": ratio(squares, squares + error.trace()),
            "epsilon": epsilon,
            "p": stats.f.sf(f, df * epsilon, df_error * epsilon),
            "p_uncorrected": stats.f.sf(f, df, df_error),
        }

    return [
        effect((means.sum(0) ** 2).sum() / (1 / sizes).sum(), width),
        effect((sizes @ (means - scores.mean(0)) ** 2).sum(), (len(sizes) - 1) * width),
    ]
