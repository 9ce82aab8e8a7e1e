"""The fits' tables, arranged for a reader."""

import numpy as np
import pandas as pd

from cuefit.fitting.comparison import CRITERIA, flag_kinds, with_penalised_wssd
from cuefit.fitting.fits import Fits
from cuefit.report.estimates import marks, spreads
from cuefit.report.evidence import evidence
from cuefit.report.plots.comparison import weight_title
from cuefit.report.tables import Table

_SCORES = {name: each.title for name, each in CRITERIA.items()} | {
    "log_likelihood": "log-likelihood"
}


_WEIGHT_DIGITS = {weight_title(name): 2 for name in ("aic", "bic", "penalised_wssd")}


def _frame(*columns: tuple[str, object]) -> pd.DataFrame:
    """A user's --by column may have the same heading as one of ours."""
    frame = pd.DataFrame({i: values for i, (_, values) in enumerate(columns)})
    return frame.set_axis([name for name, _ in columns], axis=1)


def summary_table(fits: Fits) -> Table:
    known = evidence(fits)
    several, rivals = len(known.groups) > 1, len(known.models) > 1
    table = with_penalised_wssd(fits.table)
    # Means over different participants could not be compared.
    has_score = ~np.isnan(known.delta)
    complete = has_score[:, has_score.any(0)].all(1) & has_score.any(1)
    rows = known.rows[complete]

    def mean(cells: np.ndarray) -> np.ndarray:
        return pd.DataFrame(cells, dtype=float).mean().to_numpy()

    columns: list[tuple[str, object]] = [
        ("model", known.models),
        ("strategy", known.strategies),
        ("free parameters", table["n_parameters"].to_numpy()[known.rows].max(0)),
    ]
    tied = known.wins.sum(1) > 1
    if several and rivals:
        columns.append(("best for", known.verdicts[~tied].sum(0)))
        if tied.any():
            columns.append(("tied for", known.verdicts[tied].sum(0)))
    plain = fits.plan.candidates[0].response.score_names[-1]
    held_out = f"test_{plain}"
    for name in dict.fromkeys([known.criterion, plain, held_out]):
        if name in table:
            columns.append((_SCORES[name], mean(table[name].to_numpy()[rows])))
    if rivals:
        columns += [(weight_title(name), mean(w[complete])) for name, w in known.weights.items()]
    caption = ""
    if several and complete.all():
        caption = f"Scores and weights are means over the {known.unit}s."
    elif several:
        caption = (
            f"Scores and weights are means over the {complete.sum():,} {known.unit}s that every "
            "model could be fitted to."
        )
    return Table(_frame(*columns).iloc[known.ranked], caption, _WEIGHT_DIGITS)


def best_table(fits: Fits) -> Table:
    known, best = evidence(fits), fits.best
    first = known.wins.argmax(1)
    rows = known.rows[np.arange(len(first)), first]
    margin, runner_up = best["margin"], best["runner_up"]
    columns = [
        *known.groups.items(),
        ("trials", fits.table["n"].to_numpy()[rows].round().astype(int)),
    ]
    columns += [("best model", best["model"]), ("evidence", known.grade)]
    columns += [("runner-up", runner_up), ("lead", margin)]
    for name, weights in known.weights.items():
        columns.append((weight_title(name), weights[np.arange(len(first)), first]))
    if (best["flags"] != "").any():
        columns.append(("flags", ["; ".join(flag_kinds(each)) for each in best["flags"]]))
    caption = f"The best model for each {known.unit}, and its lead in {known.title}"
    return Table(_frame(*columns), caption, _WEIGHT_DIGITS)


def scores_table(fits: Fits) -> Table:
    table = fits.table.drop(columns="flags").dropna(axis=1, how="all")
    names = {name: _SCORES.get(name, name.replace("_", " ")) for name in table}
    names |= {"n": "trials", "n_parameters": "free parameters"}
    names |= {key: key for key in fits.about.keys}
    return Table(table.rename(columns=names), "Every score of every model", folded=True)


def spread_table(fits: Fits, positions: list[int]) -> Table:
    known, rows = evidence(fits), []
    for position in positions:
        for name, (values, best, unidentified) in spreads(fits, position).items():
            own = np.median(values[best]) if best.any() else np.nan
            quartiles = np.quantile(values, [0.5, 0.25, 0.75]) if len(values) else [np.nan] * 3
            rows.append((known.models[position], name, *quartiles, own, len(values), unidentified))
    names = ["model", "parameter", "median", "lower quartile", "upper quartile"]
    table = pd.DataFrame(rows, columns=[*names, "median where best", "used", "not identifiable"])
    caption = f"Medians and quartiles over all {known.unit}s"
    if table["not identifiable"].any():
        caption += ", without the estimates that are not identifiable"
    else:
        table = table.drop(columns=["used", "not identifiable"])
    return Table(table, caption, folded=True)


def estimates_table(fits: Fits, winning: bool) -> Table:
    """The estimates of each group's best model, or those of the other models."""
    known = evidence(fits)
    chosen = known.wins[known.located(fits.parameters)] == winning
    table = fits.parameters[chosen]
    if any(flags := marks(fits)[chosen]):
        table = _frame(*table.items(), ("flag", flags)).reset_index(drop=True)
    alone = len(known.groups) == 1
    table = table.drop(columns=list(fits.about.keys) if alone else []).dropna(axis=1, how="all")
    names = {"value": "estimate", "se": "standard error", "low": "95% interval from", "high": "to"}
    whose = "the best model" if alone else f"each {known.unit}'s best model"
    caption = f"Estimates of {whose if winning else 'the other models'}"
    return Table(table.rename(columns=names), caption, folded=not (alone and winning))
