"""What was observed and what was predicted, read from the table of predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuefit.errors import unknown
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows
from cuefit.report.evidence import evidence, once
from cuefit.report.labels import brief, distinct_numbers

REPEATED = 4
"""With fewer trials of a stimulus than this, its choice proportion says too little to plot."""
MOST_SPELT = 16
"""A stimulus with more features than this is not named by their values."""


class Measure(NamedTuple):
    """A pair of columns. Choices among more than two labels have one pair per label."""

    title: str
    observed: list[str]
    predicted: list[str]
    labels: tuple[str, ...] = ()
    """The possible responses, if it is a choice."""
    question: str = ""
    """With --ask, the one that it answers."""

    @property
    def is_choice(self) -> bool:
        return bool(self.labels)

    def share(self, label: str | None = None) -> "Measure":
        """Of a choice: the share of one label, or of each."""
        if label is not None and str(label) not in self.labels:
            raise unknown("label", str(label), self.labels, "these fits")
        labels = self.labels if label is None else [label]
        return self._replace(
            title="proportion" if label is None else f"P({label})",
            observed=[f"observed_p_{each}" for each in labels],
            predicted=[f"p_{each}" for each in labels],
        )


@once
def measures(fits: Fits) -> dict[str, Measure]:
    """Those that the models predict: "estimate", "choice", "rt", or a question of --ask."""
    found = {}
    for question, part in fits.by_question().items():
        labels, plain = part.about.labels, question in ("", "classification")
        what = Measure(question or "estimate", ["observed"], ["estimate"], labels, question)
        if labels:
            what = what.share(labels[0] if len(labels) == 2 else None)
        found[("choice" if labels else "estimate") if plain else question] = what
    if fits.about.task == "speeded":
        unit = fits.plan.study.reading.rt_unit
        found["rt"] = Measure(f"mean RT ({unit})", ["observed_rt"], ["mean_rt"])
    return found


def measure_named(fits: Fits, name: str | None = None) -> Measure:
    """By default the first, which is a choice if any is."""
    known = measures(fits)
    if name is not None and name not in known:
        raise unknown("measure", name, known, "these fits")
    return known[name or next(iter(known))]


class _Table:
    """The table of predictions as arrays, from which one fit's rows are quick to pick."""

    def __init__(self, fits: Fits):
        known, self.frame = evidence(fits), fits.predictions
        if self.frame.empty:
            names = [name for m in measures(fits).values() for name in m.observed + m.predicted]
            names += [*known.groups, "model", *feature_columns(fits), "n", "set"]
            self.frame = pd.DataFrame(columns=list(dict.fromkeys(names)), dtype=float)
        self._columns: dict[str, Array] = {}
        self.group, model = known.located(self.frame)
        self.tested = (self.frame["set"] == "tested").to_numpy()
        features = np.column_stack([self.column(name) for name in feature_columns(fits)])
        self.stimulus, first = number_rows(*features.T)
        self.features = features[first]
        self.names = self._names(fits, first)
        self.rows: dict[str, list[Array]] = {}
        """By question, those with answers: of each model in the first group, and so on."""
        for question in dict.fromkeys(each.question for each in measures(fits).values()):
            asked = self.frame["question"].to_numpy() == question if question else True
            answered = np.flatnonzero((self.column("n") > 0) & asked)
            fit = (self.group * len(known.models) + model)[answered]
            ends = np.bincount(fit, minlength=known.wins.size).cumsum()[:-1]
            self.rows[question] = np.split(answered[fit.argsort(kind="stable")], ends)

    def _names(self, fits: Fits, first: Array) -> Array | None:
        """Each stimulus's name in the column of --stimulus, if it has one, and one of its own."""
        column = self.frame.columns[len(fits.about.keys) + 1]  # it precedes any feature
        if not len(first) or column in feature_columns(fits):
            return None
        code, names = pd.factorize(self.frame[column], use_na_sentinel=False)
        if len(names) != len(first) or (code != code[first][self.stimulus]).any():
            return None
        return np.array(list(map(str, names)), object)[code[first]]

    def column(self, name: str) -> Array:
        if name not in self._columns:
            self._columns[name] = self.frame[name].to_numpy(float)
        return self._columns[name]


_table = once(_Table)


class Cells(NamedTuple):
    """Rows of the table of predictions that have answers."""

    table: _Table
    rows: Array

    @property
    def n(self) -> Array:
        return self.table.column("n")[self.rows]

    @property
    def group(self) -> Array:
        return self.table.group[self.rows]

    @property
    def tested(self) -> Array:
        return self.table.tested[self.rows]

    @property
    def stimulus(self) -> Array:
        """Numbers that hold for all fits."""
        return self.table.stimulus[self.rows]

    def values(self, columns: list[str]) -> Array:
        return np.column_stack([self.table.column(name)[self.rows] for name in columns])

    def stimuli(self) -> tuple[Array, Array]:
        """Each row's place among the stimuli that occur here, and the features of those."""
        occurring, code = np.unique(self.stimulus, return_inverse=True)
        return code, self.table.features[occurring]

    def names(self, features: Sequence[str]) -> tuple[Array, str]:
        """Of the same stimuli, with a title: the data's own, or else their features' values."""
        occurring = np.unique(self.stimulus)
        if self.table.names is not None:
            return self.table.names[occurring], "Stimulus"
        if len(features) > MOST_SPELT:
            return (occurring + 1).astype(str), "Stimulus, numbered in order of the features"
        spelt = np.array(stimulus_names(self.table.features[occurring]), object)
        return spelt, f"Stimulus ({brief(', '.join(features), 36)})"


def cells(
    fits: Fits, model: int | None = None, groups: Array | None = None, what: Measure | None = None
) -> Cells:
    """Those of the model at this position, or else of each group's best (the first, in a tie).

    With --ask, they are the answers to one question: that of `what`, or else the first.
    """
    known, table = evidence(fits), _table(fits)
    asked = table.rows[(what or measure_named(fits)).question]
    groups = np.arange(len(known.wins)) if groups is None else groups
    if model is None:
        groups = groups[known.wins[groups].any(1)]
    position = known.wins[groups].argmax(1) if model is None else model
    rows = [asked[fit] for fit in groups * len(known.models) + position]
    return Cells(table, np.concatenate([np.zeros(0, int), *rows]))


def feature_columns(fits: Fits) -> list[str]:
    """A feature that has the name of another column of the table has gained an underscore."""
    features, columns = fits.about.features, fits.predictions.columns
    return [f"{f}_" if f"{f}_" in columns and f"{f}_" not in features else f for f in features]


def lie_along_a_feature(fits: Fits) -> bool:
    """Whether there is only one. A matrix's one feature merely numbers its stimuli."""
    if len(fits.about.features) > 1:
        return False
    return _table(fits).names is None or not fits.plan.study.distances


def stimulus_names(features: Array) -> list[str]:
    """Their features' values, run together if each is one digit: "0110", or else "1.5, 20"."""
    digits = features.shape[1] > 2 and np.isin(features, range(10)).all()
    columns = [distinct_numbers(column) for column in features.T.tolist()]
    return [("" if digits else ", ").join(row) for row in zip(*columns, strict=True)]


def means(code: Array, n: Array, *columns: Array) -> tuple[Array, ...]:
    """For each code that occurs, in order: its trials, and each column's mean over them."""
    _, code = np.unique(code, return_inverse=True)
    total = np.bincount(code, n)
    return total, *(np.bincount(code, n * column) / total for column in columns)


def r_squared(observed: Array, predicted: Array) -> float:
    """The share of the observed variance that the predictions explain as they stand."""
    total = ((observed - observed.mean()) ** 2).sum() if observed.size else 0.0
    return 1 - ((observed - predicted) ** 2).sum() / total if total > 0 else np.nan


def hit_rates(fits: Fits, what: Measure) -> Array:
    """For each group with a fit: the share of its responses that its best model finds likeliest."""
    best, every = cells(fits, what=what), what.share()
    p = best.values(every.predicted)
    likeliest = p >= p.max(1, keepdims=True) - 1e-9
    hits = (best.values(every.observed) * likeliest).sum(1) / likeliest.sum(1)
    return means(best.group, best.n, hits)[1]
