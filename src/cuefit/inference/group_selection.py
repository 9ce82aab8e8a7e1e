"""How frequent each model is among participants, and whether that differs between conditions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from cuefit.data import values
from cuefit.display import as_html
from cuefit.errors import InputError
from cuefit.fitting import comparison
from cuefit.inference.frequencies import (
    frequency_quantiles,
    likeliest_attributions,
    likelihood_ratio_test,
    log_marginal,
    permutation_test,
    select,
)
from cuefit.inference.group_scores import Sources, scores_of
from cuefit.models.parameters import Array
from cuefit.tables import beside

SURE, ALPHA = 0.95, 0.05
"""The protected exceedance from which a model is called the most frequent, and the tests' level."""
MOST_TOLD = 4
"""The conclusion goes through this many conditions one by one, and counts any more."""


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """The models' frequencies among participants.

    Attributes
    ----------
    frequencies : pandas.DataFrame
        Per condition and model: `n` participants, the `frequency` with its 95% interval, and the
        `exceedance` and `protected_exceedance` probabilities of being the most frequent.
    attributions : pandas.DataFrame
        The `probability` that each participant uses each model, given the others' data.
    differences : pandas.DataFrame
        With `between`: the permutation test's `p` and, for separate groups, a Bayes factor.
    left_out : pandas.DataFrame
        Participants without a score for every model, or with too little data for a strategy.
    criterion : str
        The score that served as evidence.
    """

    frequencies: pd.DataFrame
    attributions: pd.DataFrame
    differences: pd.DataFrame
    left_out: pd.DataFrame
    criterion: str

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that has rows, by the name of its file."""
        names = ("frequencies", "attributions", "differences", "left_out")
        return {f"{name}.csv": table for name in names if len(table := getattr(self, name))}

    @property
    def evidence(self) -> str:
        """The criterion's name in words."""
        return comparison.CRITERIA[self.criterion].title

    @property
    def headline(self) -> str:
        return f"Random-effects model selection; evidence from {self.evidence}"

    def conditions(self) -> dict[str, pd.DataFrame]:
        """Split the frequencies by condition.

        Returns
        -------
        dict of pandas.DataFrame
            By a name such as "block 2", or "" if the participants were not split.
        """
        table = self.frequencies
        names = _names(table, before="model")
        return {name: table[names == name] for name in dict.fromkeys(names)}

    @property
    def conclusion(self) -> str:
        """Whether the conditions differ, which model is the most frequent, and how surely."""
        leaders = {
            name: table.loc[table["protected_exceedance"].idxmax()]
            for name, table in self.conditions().items()
        }
        if len(leaders) <= MOST_TOLD:
            found = [_leader(name, row) for name, row in leaders.items()]
        else:
            sure = [row["model"] for row in leaders.values() if row["protected_exceedance"] >= SURE]
            counts = ", ".join(f"{model} in {n}" for model, n in Counter(sure).most_common())
            found = [
                f"In {len(sure) or 'none'} of the {len(leaders)} conditions"
                f"{', one model is' if sure else ' is one model'} clearly the most frequent, with "
                f"a protected exceedance probability of at least {SURE}"
                + (f": {counts}." if sure else ".")
            ]
        return " ".join([*self._differing(), *found])

    def _differing(self) -> list[str]:
        tests = self.differences.dropna(subset="p") if len(self.differences) else self.differences
        if tests.empty:
            return []
        between, differs = tests["between"].iloc[0], (tests["p"] < ALPHA).to_numpy()
        if len(tests) == 1:
            verb = "differ" if differs[0] else "are not shown to differ"
            return [f"The frequencies {verb} by {between} (p = {tests['p'].iloc[0]:.2g})."]
        where = f": {'; '.join(_names(tests, before='between')[differs])}" if differs.any() else ""
        return [
            f"The frequencies differ by {between} at p < {ALPHA} in {differs.sum() or 'none'} of "
            f"{len(tests)} tests, with no correction for their number{where}."
        ]

    def notes(self) -> list[str]:
        """Who was left out, and what could not be tested."""
        names = [
            " ".join(str(v) if key == "participant" else f"({key} {v})" for key, v in row.items())
            for row in self.left_out.to_dict("records")
        ]
        notes = []
        if names:
            listed = values.listed(names)
            notes.append(f"Left out, as a model has no score or the data are too poor: {listed}.")
        if len(self.differences) and self.differences["p"].isna().any():
            notes.append("A blank p: only one condition has fits there, so nothing was compared.")
        return notes

    def __repr__(self) -> str:
        shown = (table for table in (self.frequencies, self.differences) if len(table))
        tables = [table.to_string(index=False, float_format="{:.3g}".format) for table in shown]
        return "\n".join([self.headline, *tables, self.conclusion, *self.notes()])

    def _repr_html_(self) -> str:
        return as_html(self.headline, self.frequencies, [self.conclusion, *self.notes()], "{:.3g}")


def _names(table: pd.DataFrame, before: str) -> Array:
    """Each row's condition in words, from the columns that come before this one."""
    keys = table.iloc[:, : table.columns.get_loc(before)]
    rows = (zip(keys.columns, row, strict=True) for row in keys.to_numpy())
    return np.array([", ".join(f"{name} {value}" for name, value in row) for row in rows], object)


def _leader(condition: str, row: pd.Series) -> str:
    where = f"In {condition}" if condition else "In the population"
    exceedance = row["protected_exceedance"]
    sureness = "over 0.99" if exceedance > 0.99 else f"{exceedance:.2f}"
    figures = (
        f"a share of {row['frequency']:.0%} (95% interval {row['low']:.0%} to {row['high']:.0%}, "
        f"n = {row['n']:,}) and a protected exceedance probability of {sureness}"
    )
    if exceedance >= SURE:
        return f"{where}, {row['model']} is the most frequent model, with {figures}."
    return f"{where}, no model is clearly the most frequent; {row['model']} leads with {figures}."


def groups(
    fits: Sources,
    between: str | None = None,
    *,
    criterion: str | None = None,
    participants: str | None = None,
) -> Groups:
    """Estimate the models' frequencies, and test whether they differ between conditions.

    Parameters
    ----------
    fits
        `Fits`, or a table of scores as a data frame or a file, with the columns `participant`,
        `model` and a criterion such as `bic`. Give several in a list, or by name in a dict, for
        conditions that were fitted apart. All must have the same models.
    between
        The column of conditions. It may be one of the fit's `by`, with participants in several of
        its levels, or any that is constant within a participant's fit. Each level of the other
        `by` columns is analysed by itself. Without it, several fits are each a condition.
    criterion
        The evidence. By default it is a held-out score, or else BIC or penalised WSSD.
    participants
        Whether a name that occurs in several fits, or in several conditions of a table, stands for
        the "same" person or for "different" ones. It is needed only if there is such a name.

    Returns
    -------
    Groups
    """
    people, models, evidence, sound, criterion, between = scores_of(
        fits, between, criterion, participants
    )
    if not sound.any():
        raise InputError("No participant has a score for every model. See the flags of the fits.")
    strata = [key for key in people.columns[1:] if key != between]
    kept, evidence = people[sound].reset_index(drop=True), evidence[sound]
    frequencies, attributions = [], []
    for key, rows in _split(kept, [*strata, *filter(None, [between])]):
        table, probability = _frequencies(evidence[rows])
        frequencies.append(_beside(key, {"model": models, **table}))
        each = kept.loc[np.repeat(rows, len(models))].reset_index(drop=True)
        attributions.append(
            _beside(each, {"model": models * len(rows), "probability": probability.ravel()})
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
    design = "between participants"
    if repeated.any():
        design = "within participants" if repeated.all() else "mixed"
    chi_square = p = log_factor = np.nan
    if several := len(np.unique(condition)) > 1:
        block = np.where(repeated, person, -1)  # those in one condition swap with each other
        pooled = likeliest_attributions(evidence)
        chi_square, p = permutation_test(pooled, condition, block)
    if several and not repeated.any():  # separate frequencies presume separate people
        # Shuffling presumes equally telling designs, which the likelihood ratio does not.
        p = max(p, likelihood_ratio_test(evidence, condition, pooled))
        apart = sum(log_marginal(evidence[condition == each]) for each in np.unique(condition))
        log_factor = apart - log_marginal(evidence)
    return {
        "between": [between],
        "design": design,
        "n": person.max() + 1,
        "chi_square": chi_square,
        "p": p,
        "log_bayes_factor": log_factor,
        "probability_different": expit(log_factor),
    }
