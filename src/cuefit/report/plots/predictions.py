"""Plots of the observed beside the predicted."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows
from cuefit.report.evidence import evidence
from cuefit.report.measures import (
    REPEATED,
    Cells,
    Measure,
    cells,
    choice,
    feature_columns,
    means,
    measure_named,
    r_squared,
    stimulus_codes,
)
from cuefit.report.style import GREY, INK, brief, canvas, colours, dots, legend, number, plain
from cuefit.report.wording import capital

MOST_STIMULI = 60
BINS = 10


def is_binned(measure: Measure, shown: Cells) -> bool:
    """Whether stimuli are repeated too seldom to be plotted one by one."""
    return measure.is_choice and len(shown.n) > 0 and bool(np.median(shown.n) < REPEATED)


def plot_predictions(
    fits: Fits, model: str | None = None, measure: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw observed against predicted: a dot per participant and stimulus.

    Participants whom another model fits better are grey, and stimuli that were only predicted are
    triangles. Choices of stimuli that are seldom repeated are pooled in tenths of predicted
    probability.

    Parameters
    ----------
    fits
        What `cuefit.fit` returned.
    model
        By default, the one that is most often best.
    measure
        "estimate", "choice" or "rt". By default, the first that the models predict.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    known, what = evidence(fits), measure_named(fits, measure)
    position = known.position(model)
    name, shown = known.models[position], cells(fits, position)
    observed, predicted = shown.values(what.observed), shown.values(what.predicted)
    usable = np.isfinite(observed + predicted).all(1)
    best, tested = known.wins[shown.group, position], (shown.frame["set"] == "tested").to_numpy()
    with canvas(ax, (2.7, 2.7)) as ax:
        for wins, colour in ((False, GREY), (True, colours(fits.models)[name])):
            for held_out, marker in ((False, "o"), (True, "^")):
                if not (rows := usable & (best == wins) & (tested == held_out)).any():
                    continue
                x, y = predicted[rows].ravel(), observed[rows].ravel()
                if is_binned(what, shown):
                    n = np.repeat(shown.n[rows], len(what.observed))
                    n, x, y = means((x * BINS).astype(int).clip(max=BINS - 1), n, x, y)
                    area = 6 + 150 * n / n.sum()
                    ax.scatter(x, y, area, color=colour, marker=marker, lw=0, alpha=0.8, zorder=2)
                else:
                    dots(ax, x, y, colour, marker=marker, **{} if wins else {"alpha": 0.3})
        explained = r_squared(observed[usable], predicted[usable])
        if np.isfinite(explained) and not is_binned(what, shown):
            text = f"R² = {number(explained, 2)}"
            ax.text(0.98, 0.03, text, transform=ax.transAxes, ha="right", size=8)
        _square(ax, what, np.r_[observed[usable].ravel(), predicted[usable].ravel()])
        ax.set_title(plain(brief(name)))
    return ax


def _square(ax: Axes, measure: Measure, values: Array) -> None:
    low, high = (0, 1) if measure.is_choice or not len(values) else (values.min(), values.max())
    margin = 0.05 * ((high - low) or abs(high) or 1)
    ends = (low - margin, high + margin)
    ax.plot(ends, ends, color=GREY, lw=0.6, zorder=1)
    ax.set(xlim=ends, ylim=ends)
    for axis, kind in ((ax.xaxis, "Predicted"), (ax.yaxis, "Observed")):
        axis.set_major_locator(MaxNLocator(3 if measure.is_choice else 4, steps=[1, 2, 5, 10]))
        axis.set_label_text(plain(f"{kind} {brief(measure.title, 20)}"))


def plot_stimuli(
    fits: Fits,
    models: Sequence[str] | None = None,
    measure: str | None = None,
    participant: Any = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean response to each stimulus, beside the models' predictions.

    With one feature, that is the x axis; otherwise stimuli are sorted by the observed mean. Many
    stimuli are pooled with their neighbours.

    Parameters
    ----------
    fits
        What `cuefit.fit` returned.
    models
        By default, the three that are most often best.
    measure
        "estimate", "choice" or "rt". By default, the first that the models predict.
    participant
        By default, everyone is pooled.
    label
        For choices, the one whose share is shown. By default, the first.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    known, what = evidence(fits), measure_named(fits, measure)
    if what.is_choice:
        what = choice(fits, label or fits.about.labels[0])
    groups = known.select(participant)
    positions = [known.position(name) for name in models] if models else known.ranked[:3]
    shown = cells(fits, None, groups)
    code, stimuli = stimulus_codes(fits, shown)
    observed = shown.values(what.observed)[:, 0]
    along = stimuli.shape[1] == 1
    key = stimuli[:, 0] if along else means(code, shown.n, observed)[1]
    rank = key.argsort(kind="stable").argsort()
    place = rank if len(rank) <= MOST_STIMULI else rank * 2 * BINS // len(rank)
    x = means(place[code], shown.n, key[code] if along else place[code])[1]
    # A model that failed for someone has fewer rows, so each finds its stimuli by their features.
    index = pd.MultiIndex.from_arrays(stimuli.T)
    size = (min(max(3.2 + 0.16 * len(x), 5.5), 8.2), 2.9)
    with canvas(ax, size) as ax:
        error = _standard_errors(place[code], shown, observed)
        y = means(place[code], shown.n, observed)[1]
        handles: dict[str, Any] = {
            "observed": ax.errorbar(x, y, error, fmt="o", color=INK, ms=3.5, lw=0.7, zorder=3)
        }
        for position, dashes in zip(positions, cycle(("-", "--", "-.", ":"))):
            name, own = known.models[position], cells(fits, position, np.unique(shown.group))
            features = pd.MultiIndex.from_arrays(own.values(feature_columns(fits)).T)
            at = place[index.get_indexer(features)]
            y = means(at, own.n, own.values(what.predicted)[:, 0])[1]
            colour = colours(fits.models)[name]
            (handles[name],) = ax.plot(x[np.unique(at)], y, dashes, color=colour)
        if along:
            ax.set_xlabel(plain(brief(fits.about.features[0], 50)))
        else:
            _name_stimuli(ax, fits, stimuli[rank.argsort()])
        ax.set_ylabel(plain(capital(brief(what.title, 20))))
        legend(ax, handles)
    return ax


def _standard_errors(place: Array, shown: Cells, observed: Array) -> Array:
    """Of the mean over groups, at each place. NaN where there is only one group."""
    pair, first = number_rows(place, shown.group)
    each = pd.Series(means(pair, shown.n, observed)[1])
    return each.groupby(place[first]).sem().to_numpy()


def _name_stimuli(ax: Axes, fits: Fits, stimuli: Array) -> None:
    digits = np.isin(stimuli, range(10)).all() and stimuli.shape[1] > 2
    names = [
        ("" if digits else ", ").join(f"{v:.3g}" for v in row) for row in stimuli[:MOST_STIMULI]
    ]
    if len(stimuli) > MOST_STIMULI or max(map(len, names), default=0) > 14:
        ax.set(xticks=[], xlabel="Stimuli, sorted by the observed mean")
    else:
        ax.set_xticks(range(len(names)), names, rotation=90, size=7)
        ax.set_xlabel(plain(f"Stimulus ({brief(', '.join(fits.about.features), 44)})"))
