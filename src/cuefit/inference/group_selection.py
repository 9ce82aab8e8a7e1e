"""How frequent each model is among participants, and whether that differs between conditions."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from cuefit.analysis.participants import with_columns
from cuefit.data import values
from cuefit.errors import InputError, unknown
from cuefit.fitting import comparison
from cuefit.fitting.fits import Fits
from cuefit.inference.frequencies import frequency_quantiles, log_marginal, permutation_test, select
from cuefit.models.parameters import Array
from cuefit.tables import beside

EVIDENCE = {
    "cv_log_likelihood": 1.0,
    "cv_wssd": -0.5,
    "test_log_likelihood": 1.0,
    "test_wssd": -0.5,
    "bic": -0.5,
    "penalised_wssd": -0.5,
    "aic": -0.5,
}
"""The criteria that stand for a log evidence, each with its factor, in order of preference."""


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    frequencies: pd.DataFrame
    """Per condition and model: `n` participants, the `frequency` with its 95% interval, and the
    `exceedance` and `protected_exceedance` probabilities of being the most frequent."""
    attributions: pd.DataFrame
    """The `probability` that each participant uses each model, given the others' data."""
    differences: pd.DataFrame
    """With `between`: the permutation test's `p` and, for separate groups, a Bayes factor."""
    left_out: pd.DataFrame
    """Participants without a score for every model, or with too little data for a strategy."""
    criterion: str

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that has rows, by the name of its file."""
        names = ("frequencies", "attributions", "differences", "left_out")
        return {f"{name}.csv": table for name in names if len(table := getattr(self, name))}

    @property
    def headline(self) -> str:
        title = comparison.CRITERIA[self.criterion].title
        return f"Random-effects model selection; evidence from {title}"

    def notes(self) -> list[str]:
        names = [" ".join(map(str, row)) for row in self.left_out.to_numpy()]
        notes = [
            f"Left out, as a model has no score or the data are too poor: {values.listed(names)}."
        ] * bool(names)
        if len(self.differences) and self.differences["p"].isna().any():
            notes.append("A blank p: only one condition has fits there, so nothing was compared.")
        return notes

    def __repr__(self) -> str:
        shown = (table for table in (self.frequencies, self.differences) if len(table))
        tables = [table.to_string(index=False, float_format="{:.3g}".format) for table in shown]
        return "\n".join([self.headline, *tables, *self.notes()])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def groups(fits: Fits, between: str | None = None, *, criterion: str | None = None) -> Groups:
    """Estimate the models' frequencies, and test whether they differ `between` a column's levels.

    The column may be one of the fit's `by`, with participants in several of its levels, or any
    that is constant within a fit. Each level of the other `by` columns is analysed by itself.
    """
    if len(fits.models) < 2:
        raise InputError("Model frequencies need fits of two or more models.")
    available = [name for name in EVIDENCE if name in comparison.criteria(fits.table)]
    criterion = criterion or next(iter(available), "bic")
    if criterion not in available:
        raise unknown("log evidence", criterion, available, "these fits")
    compared, keys = fits.compare(criterion), list(fits.about.keys)
    people = compared[keys].drop_duplicates(ignore_index=True)
    scores = (people.merge(compared[compared["model"] == m], how="left") for m in fits.models)
    evidence = EVIDENCE[criterion] * np.column_stack([s["score"].astype(float) for s in scores])
    people, between = _with_condition(fits, people, between)
    sound = ~np.isnan(evidence).any(1) & np.isfinite(evidence).any(1)
    sound &= (fits.best["strategy"] != "").to_numpy()  # too few trials, or one response only
    if not sound.any():
        raise InputError("No participant has a score for every model. See the flags of the fits.")
    strata = [key for key in keys[1:] if key != between]
    kept, evidence = people[sound].reset_index(drop=True), evidence[sound]
    frequencies, attributions = [], []
    for key, rows in _split(kept, [*strata, *filter(None, [between])]):
        table, probability = _frequencies(evidence[rows])
        frequencies.append(_beside(key, {"model": fits.models, **table}))
        each = kept.loc[np.repeat(rows, len(fits.models))].reset_index(drop=True)
        attributions.append(
            _beside(each, {"model": fits.models * len(rows), "probability": probability.ravel()})
        )
    differences = [
        _beside(key, _difference(kept.loc[rows], evidence[rows], between))
        for key, rows in _split(kept, strata)
        if between
    ]
    return Groups(
        pd.concat(frequencies, ignore_index=True),
        pd.concat(attributions, ignore_index=True),
        pd.concat(differences, ignore_index=True) if between else pd.DataFrame(),
        people[~sound],
        criterion,
    )


def _with_condition(
    fits: Fits, people: pd.DataFrame, between: str | None
) -> tuple[pd.DataFrame, str | None]:
    """With the column, if it is not there yet; and its name as the table spells it."""
    if between is None:
        return people, None
    keys = {name.casefold(): name for name in people}
    name = keys.get(between.casefold()) or str(fits.plan.study.column(between).name)
    if name == "participant" or (
        name not in people and name == fits.plan.study.reading.participant
    ):
        raise InputError("--between needs a column of conditions, not that of the participants.")
    if name not in people:
        joined = with_columns(people, fits, [name])
        people, name = joined, joined.columns[-1]
    blank = people.loc[people[name].isna() | (people[name] == "NA"), "participant"]
    if len(blank):
        raise InputError(
            f"Participant {blank.iloc[0]!r} has no value of {name!r}. Fill it in, or leave those "
            "rows out of the fit with --where."
        )
    if people[name].nunique() < 2:
        raise InputError(f"--between needs two or more conditions, and {name!r} has one.")
    return people, name


def _split(table: pd.DataFrame, columns: list[str]) -> Iterator[tuple[dict[str, Any], Array]]:
    """Each combination of these columns' values, in natural order, with its rows."""
    codes = [values.levels(table[name])[0] for name in columns]
    level, first = values.combinations([np.zeros(len(table)), *codes])
    for i, row in enumerate(first):
        yield {name: table[name][row] for name in columns}, np.flatnonzero(level == i)


def _beside(users: Any, ours: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(beside(dict(users.items()), ours))


def _frequencies(evidence: Array) -> tuple[dict[str, Any], Array]:
    found = select(evidence)
    low, high = frequency_quantiles(evidence, (0.025, 0.975))
    table = {
        "n": len(evidence),
        "frequency": found.alpha / found.alpha.sum(),
        "low": low,
        "high": high,
        "exceedance": found.exceedance,
        "protected_exceedance": found.protected_exceedance,
        "omnibus_risk": found.omnibus_risk,
    }
    return table, found.attributions


def _difference(people: pd.DataFrame, evidence: Array, between: str) -> dict[str, Any]:
    condition, person = values.levels(people[between])[0], people["participant"].factorize()[0]
    repeated = np.bincount(person)[person] > 1
    design = "within participants" if repeated.all() else "mixed"
    chi_square = p = log_factor = np.nan
    if several := len(np.unique(condition)) > 1:
        block = (person + 1) * repeated  # those who were in one condition swap with each other
        chi_square, p = permutation_test(select(evidence).attributions, condition, block)
    if several and not repeated.any():  # separate frequencies presume separate people
        apart = sum(log_marginal(evidence[condition == each]) for each in np.unique(condition))
        log_factor = apart - log_marginal(evidence)
    return {
        "between": [between],
        "design": design if repeated.any() else "between participants",
        "n": person.max() + 1,
        "chi_square": chi_square,
        "p": p,
        "log_bayes_factor": log_factor,
        "probability_different": expit(log_factor),
    }
