"""Plots of which model fits best."""

from collections.abc import Mapping
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.fitting.comparison import CRITERIA
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.charts.chart import (
    ROW,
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
    jitter,
    round_ticks,
    rows,
    swatch,
    upright,
)
from cuefit.report.evidence import GRADES, MODERATE, NO_VERDICT, STRONG, TIE, UNOPPOSED, evidence
from cuefit.report.labels import brief, number
from cuefit.report.palette import FAINT, GREY, INK, colours
from cuefit.report.wording import capital

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OPACITY = dict(zip(GRADES, (1.0, 0.6, 0.28), strict=True)) | {UNOPPOSED: 1.0}
MOST_ROWS, MOST_COLUMNS = 40, 14
"""More participants than that get no names, and of more levels only some do."""
THIN_ROW = 13
"""The height of a participant's row, which just holds a line of text."""
VISIBLE = 0.05
"""A model that never has this much weight is shown among the other models."""


def plot_best(fits: Fits, ax: "Axes | None" = None) -> "Axes":
    """Draw how often each model is best, by the strength of the evidence. Ties count apart.

    Parameters
    ----------
    fits
        What `cuefit.fit` returned.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return best_chart(fits).on(ax)


def best_chart(fits: Fits) -> Chart:
    known, colour = evidence(fits), colours(fits.models) | {TIE: GREY, NO_VERDICT: FAINT}
    names = [known.models[i] for i in known.ranked]
    names += [name for name in (TIE, NO_VERDICT) if name in known.winner]
    marks: list[Mark] = []
    most = 1
    for row, name in enumerate(names):
        grades, left = known.grade[known.winner == name], 0
        for grade in (*OPACITY, TIE, NO_VERDICT):
            if n := (grades == grade).sum():
                look = colour[name], OPACITY.get(grade, 1.0)
                marks.append(Boxes(left, left + n, row - 0.35, row + 0.35, *look))
                left += n
        marks.append(Note(left, row, f"{left:,}"))
        most = max(most, left)
    ends = (0, 1.22 * most)  # with room for the count
    x = Axis(f"{capital(known.unit)}s", ends, round_ticks(ends, 5, least_step=1))
    key = {f"{grade} evidence": swatch(INK, OPACITY[grade]) for grade in GRADES}
    graded = np.isin(known.grade, GRADES).any()
    return Chart(x, rows(names), marks, key if graded else {}, height=ROW * len(names))


def plot_scores(fits: Fits, ax: "Axes | None" = None) -> "Axes":
    """Draw how far each model is behind the best one: a dot per participant, and their median.

    Parameters
    ----------
    fits
        What `cuefit.fit` returned.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return scores_chart(fits).on(ax)


def scores_chart(fits: Fits) -> Chart:
    known, colour = evidence(fits), colours(fits.models)
    alone, y = len(known.groups) == 1, rows(known.models[i] for i in known.ranked)
    title = f"Behind the best, in {known.title}"
    farthest = known.delta[np.isfinite(known.delta)].max(initial=0)
    marks: list[Mark] = []
    if known.criterion.endswith("rmsd"):
        end = (farthest or 1) * (1.3 if alone else 1.04)  # one fit's distances are written out
        x = Axis(title, (-0.04 * end, end))
    else:
        unit = 0.5 if known.criterion.endswith("log_likelihood") else 1
        x = _compressed(title, farthest, MODERATE * unit, STRONG * unit, alone)
        marks.append(Lines(upright([MODERATE * unit, STRONG * unit], *y.ends), FAINT))
    for row, i in enumerate(known.ranked):
        delta, fill = known.delta[np.isfinite(known.delta[:, i]), i], colour[known.models[i]]
        if not len(delta):
            marks.append(Note(0, row, "no finite score", colour=GREY))
        elif alone:
            marks += [Curve([0, delta[0]], [row, row], fill), Dots(delta[0], row, fill, 7)]
            marks.append(Note(delta[0], row, "best" if known.wins[0, i] else number(delta[0])))
        else:
            marks.append(crowd(delta, row + jitter(len(delta)), fill))
            marks.append(Curve([np.median(delta)] * 2, [row - 0.36, row + 0.36], INK))
    return Chart(x, y, marks, height=ROW * len(known.models))


def _compressed(title: str, farthest: float, moderate: float, strong: float, notes: bool) -> Axis:
    """Small differences matter most, so the axis is linear near 0 and then logarithmic."""
    end = max(farthest, strong)
    end = 2 * end**1.3 if notes else 1.4 * end  # a note takes about a quarter of the axis
    decades = 10 ** np.arange(2, np.log10(end), 1 + np.log10(end) // 3.3)
    near = [moderate, strong, 20] if end < 1e4 else [strong] if end < 1e8 else []
    ticks = {tick: f"{tick:g}" for tick in (0, *near, *decades) if tick < end}
    return Axis(title, (-0.2 * moderate, end), ticks, linear_until=moderate / 2)


def _stacked(shares: Mapping[str, Array], colour: Mapping[str, str], width: float) -> list[Boxes]:
    """Upright bars at 0, 1, ..., with a layer for each name."""
    layers, bottom = [], 0.0
    for name, share in shares.items():
        top, at = bottom + share, np.flatnonzero(share > 1e-4)
        layers.append(
            Boxes(at - width / 2, at + width / 2, (top - share)[at], top[at], colour[name])
        )
        bottom = top
    return layers


def _people(names: list[str], unit: str) -> tuple[Axis, float]:
    """A row for each, named if they are few, and the height of them all."""
    if len(names) <= MOST_ROWS:
        return rows(names, capital(unit), most=20), max(THIN_ROW * len(names), 3 * ROW)
    title = f"{len(names):,} {unit}s"
    return Axis(title, (len(names) - 0.5, -0.5), {}, named=True), THIN_ROW * MOST_ROWS / 2


def _levels(fits: Fits) -> Axis:
    known = evidence(fits)
    axis = columns(known.level.categories, brief(known.by, 44))
    ticks = list((axis.ticks or {}).items())
    return axis._replace(ticks=dict(ticks[:: ceil(len(ticks) / MOST_COLUMNS)]))


def plot_weights(fits: Fits, criterion: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw each participant's model weights as a stacked bar.

    Parameters
    ----------
    fits
        What `cuefit.fit` returned.
    criterion
        "bic" (the default), "aic" or, for fits by WSSD, "penalised_wssd".
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return weights_chart(fits, criterion).on(ax)


def weights_chart(fits: Fits, criterion: str | None = None) -> Chart:
    known, colour = evidence(fits), {"other models": FAINT} | colours(fits.models)
    criterion = criterion or next(reversed(known.weights), "bic")
    if criterion not in known.weights:
        raise unknown("criterion", criterion, known.weights, "these fits' weights")
    weights = np.nan_to_num(known.weights[criterion][:, known.ranked])
    order = np.lexsort((-weights.max(1).round(2), weights.argmax(1), ~weights.any(1)))
    weights, seen = weights[order], weights.max(0) >= VISIBLE
    layers = {known.models[known.ranked[i]]: weights[:, i] for i in np.flatnonzero(seen)}
    if weights[:, ~seen].sum(1).max() > 0.01:
        layers["other models"] = weights[:, ~seen].sum(1)
    names = [", ".join(key) for key in known.groups.iloc[order].itertuples(index=False)]
    y, height = _people(names, known.unit)
    standing = _stacked(layers, colour, 0.85 if y.ticks else 1)
    lying = [Boxes(b.bottom, b.top, b.left, b.right, b.colour) for b in standing]
    key = {name: swatch(colour[name]) for name in layers}
    return Chart(Axis(capital(weight_title(criterion)), (0, 1)), y, lying, key, height=height)


def weight_title(criterion: str) -> str:
    return "weight" if criterion == "penalised_wssd" else f"{CRITERIA[criterion].title} weight"


def _strategy_colours(fits: Fits) -> dict[str, str]:
    """Those that occur. A strategy has a model's colour only if it stands for that model alone."""
    known = evidence(fits)
    if not known.by:
        raise InputError("This plot needs fits made with --by, such as --by block.")
    winners: dict[str, list[str]] = {}
    for i in (i for i in known.ranked if known.verdicts[:, i].any()):
        winners.setdefault(known.strategies[i], []).append(known.models[i])
    shared = [f"{name} strategy" for name, models in winners.items() if len(models) > 1]
    colour = colours([*fits.models, *shared])
    own = {name: colour.get(f"{name} strategy", colour[each[0]]) for name, each in winners.items()}
    own |= {TIE: GREY, NO_VERDICT: FAINT}
    return {name: each for name, each in own.items() if name in known.strategy}


def plot_strategies(fits: Fits, ax: "Axes | None" = None) -> "Axes":
    """Draw the share of participants with each strategy, at each level of `by`.

    Parameters
    ----------
    fits
        Made with `by`.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return strategies_chart(fits).on(ax)


def strategies_chart(fits: Fits) -> Chart:
    known, colour = evidence(fits), _strategy_colours(fits)
    code = known.level.codes
    shares = {
        name: np.bincount(code, known.strategy == name) / np.bincount(code) for name in colour
    }
    key = {name: swatch(each) for name, each in colour.items()}
    y = Axis("Share of participants", (0, 1))
    return Chart(_levels(fits), y, _stacked(shares, colour, 0.85), key)


def plot_switches(fits: Fits, ax: "Axes | None" = None) -> "Axes":
    """Draw each participant's strategy at each level of `by`, paler where evidence is weaker.

    Parameters
    ----------
    fits
        Made with `by`.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return switches_chart(fits).on(ax)


def switches_chart(fits: Fits) -> Chart:
    known, colour = evidence(fits), _strategy_colours(fits)
    person, people = pd.factorize(known.groups["participant"])
    y, height = _people(list(people), "participant")
    half, tiles = 0.43 if y.ticks else 0.5, []
    for name, grade in dict.fromkeys(zip(known.strategy, known.strategy_grade, strict=True)):
        alike = (known.strategy == name) & (known.strategy_grade == grade)
        x, row = known.level.codes[alike], person[alike]
        look = colour[name], OPACITY.get(grade, 1.0)
        tiles.append(Boxes(x - 0.46, x + 0.46, row - half, row + half, *look))
    key = {name: swatch(each) for name, each in colour.items()}
    return Chart(_levels(fits), y, tiles, key, height=height)
