"""Rank the models within each participant."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuefit.engine.solve import TOO_FEW
from cuefit.errors import InputError, unknown
from cuefit.responses.response import ONE_RESPONSE

TIE = 1e-6
ONE_TRIAL = "rests on one trial"
NO_VERDICT = {ONE_RESPONSE, TOO_FEW}
"""A winner with one of these flags says nothing of the participant's strategy."""


class Criterion(NamedTuple):
    title: str
    sign: int
    """-1 where larger is better."""


CRITERIA = {
    "cv_rmsd": Criterion("cross-validated RMSD", 1),
    "cv_log_likelihood": Criterion("cross-validated log-likelihood", -1),
    "cv_wssd": Criterion("cross-validated WSSD", 1),
    "test_rmsd": Criterion("held-out RMSD", 1),
    "test_log_likelihood": Criterion("held-out log-likelihood", -1),
    "test_wssd": Criterion("held-out WSSD", 1),
    "bic": Criterion("BIC", 1),
    "penalised_wssd": Criterion("WSSD + 2 per parameter", 1),
    "aic": Criterion("AIC", 1),
    "new_rmsd": Criterion("RMSD on new items", 1),
    "new_log_likelihood": Criterion("log-likelihood of new items", -1),
    "new_wssd": Criterion("WSSD on new items", 1),
    "wssd": Criterion("WSSD", 1),
    "rmsd": Criterion("RMSD", 1),
}
"""In order of preference: the first that a table has is its default."""

PENALISED = {"log_likelihood": ("aic", "bic"), "wssd": ("penalised_wssd",)}
"""The criteria that are made from each score."""


def with_penalised_wssd(table: pd.DataFrame) -> pd.DataFrame:
    # WSSD is a deviance of normal summaries, so this is its AIC.
    return table.assign(penalised_wssd=table["wssd"] + 2 * table["n_parameters"])


def criteria(table: pd.DataFrame) -> list[str]:
    """Those that this table of fits has values for, the default first."""
    scored = with_penalised_wssd(table)
    return [name for name in CRITERIA if name in scored and scored[name].notna().any()]


def usable(table: pd.DataFrame, wanted: str) -> str:
    """The criterion `wanted` or, if the table has no value of it, the first that it has."""
    available = criteria(table)
    return wanted if wanted in available else next(iter(available), "bic")


def flag_kinds(flags: str) -> list[str]:
    """A fit's flags without their details."""
    return [flag.partition(":")[0] for flag in flags.split("; ") if flag]


def compare(table: pd.DataFrame, keys: Sequence[str], by: str | None = None) -> pd.DataFrame:
    """Each fit's `score`, its distance `delta` from the group's best, and AIC and BIC weights."""
    available = criteria(table) or ["bic"]
    by = by or available[0]
    if by not in available:
        raise unknown("criterion", by, available, "these fits")
    scored = with_penalised_wssd(table)
    group = scored.groupby(list(keys), sort=False).ngroup()
    if (scored["n"].where(scored["n"] > 0).groupby(group).nunique() > 1).any():
        raise InputError("These fits are of different trials, so they cannot be compared.")

    def delta(name: str) -> pd.Series:
        badness = CRITERIA[name].sign * scored[name].astype(float)
        return badness - badness.groupby(group).transform("min")

    result = scored[[*keys, "model"]].assign(score=scored[by], delta=delta(by))
    for name in ("aic", "bic", "penalised_wssd"):
        if name in available:
            odds = np.exp(-delta(name) / 2)
            result[f"{name}_weight"] = odds / odds.groupby(group).transform("sum")
    return result.assign(best=result["delta"] <= TIE)


def log_ratios(table: pd.DataFrame, keys: Sequence[str], by: str) -> np.ndarray:
    """Each fit's distance from its group's best, as a log likelihood ratio."""
    compared = compare(table, keys, by)
    delta = compared["delta"].to_numpy()
    if not by.endswith("rmsd"):
        return delta if by.endswith("log_likelihood") else delta / 2
    # With normal errors, the log likelihood of n trials is -n log(RMSD) plus a constant.
    n = table.get(by.replace("rmsd", "n"), table["n"]).to_numpy(float)
    least = (compared["score"].to_numpy() - delta).clip(1e-300)
    return n * np.log1p(delta / least)


def undecided(compared: pd.DataFrame, keys: Sequence[str], flags: pd.Series) -> pd.Series:
    """For each fit: whether its group's data are too poor to name a strategy."""
    poor = flags.map(lambda each: not NO_VERDICT.isdisjoint(flag_kinds(each))).astype(bool)
    return (poor & compared["best"]).groupby([compared[key] for key in keys]).transform("any")


def best(
    compared: pd.DataFrame, keys: Sequence[str], strategies: Mapping[str, str], flags: pd.Series
) -> pd.DataFrame:
    """One row per group. Models that tie are all named, joined by " = "."""
    groups: dict[tuple[str, ...], list[tuple[float, str, str, bool]]] = {}
    columns = compared["delta"], compared["model"], flags, undecided(compared, keys, flags)
    for key, *fit in zip(compared[list(keys)].itertuples(index=False), *columns, strict=True):
        own = groups.setdefault(tuple(key), [])
        if np.isfinite(fit[0]):
            own.append(tuple(fit))
    records = []
    for key, fits in groups.items():
        winners = [fit for fit in fits if fit[0] <= TIE]
        margin, runner_up, *_ = min((fit for fit in fits if fit[0] > TIE), default=(np.nan, ""))
        models = " = ".join(model for _, model, _, _ in winners)
        named = dict.fromkeys(strategies[model] for _, model, _, poor in winners if not poor)
        raised = dict.fromkeys(f for _, _, each, _ in winners for f in each.split("; ") if f)
        tie = len(winners) > 1
        records.append((*key, models, " = ".join(named), tie, runner_up, margin, "; ".join(raised)))
    names = ["model", "strategy", "tie", "runner_up", "margin", "flags"]
    return pd.DataFrame(records, columns=[*keys, *names])
