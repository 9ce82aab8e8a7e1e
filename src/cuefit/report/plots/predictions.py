"""Plots of the observed beside the predicted."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows
from cuefit.report.charts.chart import (
    COLUMN,
    PAGE,
    SMALL,
    Axis,
    Chart,
    Curve,
    Dots,
    Lines,
    Mark,
    Note,
    columns,
    crowd,
    spanning,
    upright,
)
from cuefit.report.evidence import evidence
from cuefit.report.labels import brief, number
from cuefit.report.measures import (
    REPEATED,
    Cells,
    Measure,
    cells,
    lie_along_a_feature,
    means,
    measure_named,
    r_squared,
)
from cuefit.report.palette import GREY, INK, colours
from cuefit.report.wording import capital

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STIMULI, POOLS = 60, 20
"""More stimuli than the first are pooled into as many points as the second."""
BINS = 10
PER_NAME, LONGEST_NAME = 12, 16
"""The pixels that a stimulus's name needs along an axis, and the most letters worth printing."""
BESIDE_AXES = 50
"""About how many pixels of a chart's width its labels take."""
DASHES: tuple[tuple[float, ...], ...] = ((), (3.5, 1.5), (1, 1.5), (5, 1.5, 1, 1.5))


def is_binned(measure: Measure, shown: Cells) -> bool:
    """Whether stimuli are repeated too seldom to be plotted one by one."""
    return measure.is_choice and len(shown.n) > 0 and bool(np.median(shown.n) < REPEATED)


def shows_stimuli(fits: Fits, measure: Measure, shown: Cells) -> bool:
    """Whether the means by stimulus make a plot worth reading."""
    few = len(np.unique(shown.stimulus)) <= MOST_STIMULI
    return lie_along_a_feature(fits) or (few and not is_binned(measure, shown))


def plot_predictions(
    fits: Fits, model: str | None = None, measure: str | None = None, ax: "Axes | None" = None
) -> "Axes":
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
        "estimate", "choice", "rt", "recognition" or "typicality". By default, the first that the
        models predict.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    position, what = evidence(fits).position(model), measure_named(fits, measure)
    return predictions_chart(fits, position, what).on(ax)


def predictions_chart(
    fits: Fits, position: int, what: Measure, groups: Array | None = None, width: float = SMALL
) -> Chart:
    known = evidence(fits)
    name, shown = known.models[position], cells(fits, position, groups, what)
    observed, predicted = shown.values(what.observed), shown.values(what.predicted)
    usable, binned = np.isfinite(observed + predicted).all(1), is_binned(what, shown)
    axis = spanning("", [0, 1] if what.is_choice else [observed[usable], predicted[usable]])
    marks: list[Mark] = [Curve(axis.ends, axis.ends, GREY, 0.8)]
    # One participant's own dots keep the model's colour, even if it is only their runner-up.
    best = known.wins[shown.group, position] | (len(np.unique(shown.group)) == 1)
    for wins, colour in ((False, GREY), (True, colours(fits.models)[name])):
        for held_out, shape in ((False, "o"), (True, "^")):
            if not (rows := usable & (best == wins) & (shown.tested == held_out)).any():
                continue
            x, y = predicted[rows].ravel(), observed[rows].ravel()
            if binned:
                n = np.repeat(shown.n[rows], len(what.observed))
                n, x, y = means((x * BINS).astype(int).clip(max=BINS - 1), n, x, y)
                marks.append(Dots(x, y, colour, np.sqrt(10 + 260 * n / n.sum()), shape, 0.8))
            else:
                marks.append(crowd(x, y, colour, shape=shape, **{} if wins else {"opacity": 0.3}))
    explained, (low, high) = r_squared(observed[usable], predicted[usable]), axis.ends
    if np.isfinite(explained) and not binned:
        marks.append(Note(high, low + 0.07 * (high - low), f"R² = {number(explained, 2)}", "right"))
    across, up = (
        axis._replace(title=f"{kind} {brief(what.title, 20)}") for kind in ("Predicted", "Observed")
    )
    side = min(width - BESIDE_AXES, Chart.height)
    return Chart(across, up, marks, title=brief(name), width=side + BESIDE_AXES, height=side)


def plot_stimuli(
    fits: Fits,
    models: Sequence[str] | None = None,
    measure: str | None = None,
    participant: Any = None,
    label: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the mean response to each stimulus, beside the models' predictions.

    With one feature, that is the x axis; otherwise stimuli are sorted by the observed mean. More
    than 60 stimuli are pooled with their neighbours, and the axis then says so.

    Parameters
    ----------
    fits
        What `cuefit.fit` returned.
    models
        By default, the three that are most often best.
    measure
        "estimate", "choice", "rt", "recognition" or "typicality". By default, the first that the
        models predict.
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
    positions = [known.position(name) for name in models] if models else known.ranked[:3]
    return stimuli_chart(fits, positions, what, known.select(participant), label).on(ax)


def stimuli_chart(
    fits: Fits,
    positions: Sequence[int],
    what: Measure,
    groups: Array | None = None,
    label: str | None = None,
    widest: float = PAGE,
) -> Chart:
    """It is one column wide, or up to `widest` if the stimuli's names need that."""
    if what.is_choice:
        what = what.share(label or what.labels[0])
    shown = cells(fits, None, groups, what)
    code, stimuli = shown.stimuli()
    observed = shown.values(what.observed)[:, 0]
    along = lie_along_a_feature(fits)
    key = stimuli[:, 0] if along else means(code, shown.n, observed)[1]
    rank = key.argsort(kind="stable").argsort()
    place = rank if len(rank) <= MOST_STIMULI else rank * POOLS // len(rank)
    _, x, y = means(place[code], shown.n, key[code] if along else place[code], observed)
    error = _standard_errors(place[code], shown, observed)
    marks: dict[str, Dots | Curve] = {}
    for position, dashes in zip(positions, cycle(DASHES)):
        name, own = fits.models[position], cells(fits, position, np.unique(shown.group), what)
        # A model that failed for someone has fewer rows, so each finds its stimuli by number.
        at = place[np.unique(shown.stimulus).searchsorted(own.stimulus)]
        predicted = means(at, own.n, own.values(what.predicted)[:, 0])[1]
        marks[name] = Curve(x[np.unique(at)], predicted, colours(fits.models)[name], dashes=dashes)
    dots, spread = Dots(x, y, INK, 4.5), np.isfinite(error)
    bars = Lines(upright(x[spread], (y - error)[spread], (y + error)[spread]), INK, 0.9)
    heights = [y, y - error, y + error, *(mark.y for mark in marks.values())]
    up = spanning(capital(brief(what.title, 20)), *heights, [0, 1] if what.is_choice else [])
    across, width = _stimulus_axis(fits, shown, rank.argsort(), x, widest)
    drawn = [*reversed(marks.values()), bars, dots]
    height = min(Chart.height, width - BESIDE_AXES)
    return Chart(across, up, drawn, {"observed": dots, **marks}, width=width, height=height)


def _standard_errors(place: Array, shown: Cells, observed: Array) -> Array:
    """Of the mean over groups, at each place. NaN where there is only one group."""
    if len(np.unique(shown.group)) < 2:
        return np.full(len(np.unique(place)), np.nan)
    pair, first = number_rows(place, shown.group)
    each = pd.Series(means(pair, shown.n, observed)[1])
    return each.groupby(place[first]).sem().to_numpy()


def _stimulus_axis(
    fits: Fits, shown: Cells, order: Array, x: Array, widest: float
) -> tuple[Axis, float]:
    """And the chart's width. The axis names the stimuli if there is room, and tells of pooling."""
    features, usual = fits.about.features, min(COLUMN, widest)
    pooled = f"{len(order):,} stimuli pooled into {len(x)} points" if len(x) < len(order) else ""
    if lie_along_a_feature(fits):
        name = brief(features[0], 30)
        return spanning(f"{name} ({pooled})" if pooled else name, x), usual
    needed = BESIDE_AXES + PER_NAME * len(order)
    if not pooled and needed <= widest:
        names, title = shown.names(features)
        if max(map(len, names), default=0) <= LONGEST_NAME:
            return columns(names[order], title)._replace(named=False), max(usual, needed)
    title = f"{pooled or 'Stimuli'}, in order of the observed mean"
    return Axis(title, (-0.6, max(len(x), 1) - 0.4), {}), usual
