"""What was observed and what was predicted, read from the table of predictions."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cuefit.errors import unknown
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows
from cuefit.report.evidence import evidence

REPEATED = 4
"""With fewer trials of a stimulus than this, its choice proportion says too little to plot."""


class Measure(NamedTuple):
    """A pair of columns. Choices among more than two labels have one pair per label."""

    title: str
    observed: list[str]
    predicted: list[str]
    is_choice: bool = False


def measures(fits: Fits) -> dict[str, Measure]:
    """Those that the models predict: "estimate", or "choice" and perhaps "rt"."""
    labels = fits.about.labels
    if not labels:
        return {"estimate": Measure("estimate", ["observed"], ["estimate"])}
    found = {"choice": choice(fits, labels[0] if len(labels) == 2 else None)}
    if fits.about.task == "speeded":
        found["rt"] = Measure("mean RT", ["observed_rt"], ["mean_rt"])
    return found


def choice(fits: Fits, label: str | None = None) -> Measure:
    """The share of one label, or of each."""
    if label is not None and str(label) not in fits.about.labels:
        raise unknown("label", str(label), fits.about.labels, "these fits")
    labels = fits.about.labels if label is None else [label]
    title = "proportion" if label is None else f"P({label})"
    observed, predicted = ([f"{kind}_{label}" for label in labels] for kind in ("observed_p", "p"))
    return Measure(title, observed, predicted, True)


def measure_named(fits: Fits, name: str | None) -> Measure:
    known = measures(fits)
    if name is not None and name not in known:
        raise unknown("measure", name, known, "these fits")
    return known[name or next(iter(known))]


class Cells(NamedTuple):
    """Rows of the table of predictions that have answers, and the group of each."""

    frame: pd.DataFrame
    group: Array

    @property
    def n(self) -> Array:
        return self.frame["n"].to_numpy(float)

    def values(self, columns: list[str]) -> Array:
        return np.column_stack([self.frame[name].to_numpy(float) for name in columns])

    def take(self, rows: Array) -> "Cells":
        return Cells(self.frame[rows], self.group[rows])


def cells(fits: Fits, model: int | None = None, groups: Array | None = None) -> Cells:
    """Those of the model at this position, or else of each group's best (the first, in a tie)."""
    known, table = evidence(fits), fits.predictions
    if table.empty:
        columns = [name for m in measures(fits).values() for name in m.observed + m.predicted]
        columns += [*feature_columns(fits), "n", "set"]
        return Cells(pd.DataFrame(columns=columns, dtype=float), np.zeros(0, int))
    group, position = known.located(table)
    wanted = position == (known.wins.argmax(1)[group] if model is None else model)
    wanted &= table["n"].to_numpy() > 0
    if model is None:
        wanted &= known.wins.any(1)[group]
    if groups is not None:
        wanted &= np.isin(group, groups)
    return Cells(table[wanted], group[wanted])


def feature_columns(fits: Fits) -> list[str]:
    """A feature that has the name of another column of the table has gained an underscore."""
    features, columns = fits.about.features, fits.predictions.columns
    return [f"{f}_" if f"{f}_" in columns and f"{f}_" not in features else f for f in features]


def stimulus_codes(fits: Fits, shown: Cells) -> tuple[Array, Array]:
    """Each row's stimulus, and the features of each stimulus."""
    features = shown.values(feature_columns(fits))
    code, first = number_rows(*features.T)
    return code, features[first]


def means(code: Array, n: Array, *columns: Array) -> tuple[Array, ...]:
    """For each code that occurs, in order: its trials, and each column's mean over them."""
    _, code = np.unique(code, return_inverse=True)
    total = np.bincount(code, n)
    return total, *(np.bincount(code, n * column) / total for column in columns)


def r_squared(observed: Array, predicted: Array) -> float:
    """The share of the observed variance that the predictions explain as they stand."""
    total = ((observed - observed.mean()) ** 2).sum() if observed.size else 0.0
    return 1 - ((observed - predicted) ** 2).sum() / total if total > 0 else np.nan


def hit_rates(fits: Fits) -> Array:
    """For each group with a fit: the share of its responses that its best model finds likeliest."""
    best, every = cells(fits), choice(fits)
    p = best.values(every.predicted)
    likeliest = p >= p.max(1, keepdims=True) - 1e-9
    hits = (best.values(every.observed) * likeliest).sum(1) / likeliest.sum(1)
    return means(best.group, best.n, hits)[1]
