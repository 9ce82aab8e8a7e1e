"""Plots of a recovery study."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cuefit.errors import unknown
from cuefit.inference.recovery import Recovery
from cuefit.report.charts.chart import (
    COLUMN,
    SMALL,
    Axis,
    Boxes,
    Chart,
    Curve,
    Dots,
    Lines,
    Mark,
    Note,
    columns,
    crowd,
    rows,
    spanning,
    upright,
)
from cuefit.report.labels import distinct
from cuefit.report.palette import GREY, INK, colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 24
CELL, BESIDE_CELLS = 26, 150
"""In pixels: the least side of a cell that holds a share, and the room for the models' names."""


def plot_confusion(recovery: Recovery, inverse: bool = False, ax: "Axes | None" = None) -> "Axes":
    """Draw how often each model wins on each model's data.

    Parameters
    ----------
    recovery
        What `cuefit.inference.recover` returned.
    inverse
        Draw instead how likely each model is, given the winner.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return confusion_chart(recovery, inverse).on(ax)


def confusion_chart(recovery: Recovery, inverse: bool = False) -> Chart:
    """It is grey, since colours stand for models."""
    table = recovery.inverse if inverse else recovery.confusion
    down, across, values = table.columns[:3]
    grid = table.pivot(index=down, columns=across, values=values)
    grid = grid.loc[table[down].unique(), table[across].unique()]
    marks: list[Mark] = []
    for (i, j), share in np.ndenumerate(grid.to_numpy()):
        if not np.isnan(share):
            colour = "#ffffff" if share > 0.55 else INK if share else GREY
            marks.append(Boxes(j - 0.48, j + 0.48, i - 0.48, i + 0.48, INK, 0.04 + 0.86 * share))
            marks.append(Note(j, i, f"{share:.2f}", "center", colour))
    x = columns(grid.columns, f"{across.capitalize()} model", 22)
    y = rows(grid.index, f"{down.capitalize()} model", 22)
    width, height = max(BESIDE_CELLS + CELL * grid.shape[1], COLUMN), max(CELL * len(grid), 90)
    return Chart(x, y, marks, title=f"P({across} | {down})", width=width, height=height)


def plot_parameter_recovery(recovery: Recovery, model: str) -> "Figure":
    """Draw estimates against generating values, in a panel for each of up to 24 parameters.

    Parameters
    ----------
    recovery
        What `cuefit.inference.recover` returned.
    model
        The generating model.

    Returns
    -------
    matplotlib.figure.Figure
    """
    from cuefit.report.style import panels  # a page has no need of matplotlib

    charts = parameter_charts(recovery, model)
    axes = panels(len(charts), 4, (2.0, 1.9))
    for chart, ax in zip(charts, axes, strict=True):
        chart.on(ax)
    return axes[0].figure.figure


def parameter_charts(recovery: Recovery, model: str) -> list[Chart]:
    own = recovery.estimates[recovery.estimates["generating"] == model]
    if own.empty:
        raise unknown("model with parameters", model, recovery.estimates["generating"].unique())
    names, colour = own["parameter"].unique()[:MOST_PANELS], colours(recovery.models)[model]
    return [
        _scatter(own[own["parameter"] == name], title, colour)
        for name, title in zip(names, distinct(names), strict=True)
    ]


def _scatter(own: pd.DataFrame, title: str, colour: str) -> Chart:
    """Wild estimates would squeeze the rest into a line, so they are triangles at the edge."""
    true, estimate = own["true"], own["estimate"]
    first, third = estimate.quantile([0.25, 0.75])
    margin = (true.max() - true.min()) / 4
    low = min(true.min() - margin, first - 3 * (third - first))
    high = max(true.max() + margin, third + 3 * (third - first))
    x, y, ends = true.to_numpy(), estimate.clip(low, high).to_numpy(), [true.min(), true.max()]
    marks: list[Mark] = [Curve(ends, ends, GREY, 0.9)]
    sides = {"o": estimate.between(low, high), "^": estimate > high, "v": estimate < low}
    for shape, chosen in sides.items():
        marks.append(crowd(x[chosen], y[chosen], colour, shape=shape))
    across, up = spanning("Generating", x), spanning("Estimate", x, y)
    return Chart(across, up, marks, title=title, width=SMALL, height=120)


def plot_power(recovery: Recovery, by: str = "trials", ax: "Axes | None" = None) -> "Axes":
    """Draw the chance of finding each model.

    Parameters
    ----------
    recovery
        What `cuefit.inference.recover` returned.
    by
        "trials" for one person's model, or "participants" for the group's.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if by not in ("trials", "participants"):
        raise unknown("size", by, ("trials", "participants"))
    return power_chart(recovery, by).on(ax)


def power_chart(recovery: Recovery, by: str) -> Chart:
    table = recovery.by_trials if by == "trials" else recovery.power.query("length == 1")
    sizes = table[by].to_numpy(float) if len(table) else np.ones(1)
    ends = sizes.min() / 1.3, sizes.max() * 1.3
    marks: list[Mark] = [Curve(ends, [recovery.settings.power] * 2, GREY, 1, (1, 2))]
    key = {}
    for i, (model, colour) in enumerate(colours(recovery.models).items()):
        own = table[table["generating"] == model]
        x, y = own[by].to_numpy(float), own["share" if by == "trials" else "power"].to_numpy(float)
        if by == "trials":
            x = x * 1.015 ** (i - (len(recovery.models) - 1) / 2)  # so that the bars stand apart
            marks += [
                Lines(upright(x, own["low"], own["high"]), colour, 1, 0.5),
                Dots(x, y, colour),
            ]
        key[model] = Curve(x, y, colour)
    steps = (1, 2, 5) if ends[1] < 300 * ends[0] else (1,)
    round_sizes = [step * 10**power for power in range(8) for step in steps]
    inside = [size for size in round_sizes if ends[0] <= size <= ends[1]] or [round(sizes[0])]
    across = Axis(by.capitalize(), ends, {size: f"{size:,}" for size in inside}, linear_until=0.1)
    up = Axis("Share of people recovered" if by == "trials" else "Power of the group", (0, 1.03))
    return Chart(across, up, [*marks, *key.values()], key)
