"""Plots of which model fits best."""

from collections.abc import Mapping
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from cuefit.errors import InputError, unknown
from cuefit.fitting.comparison import CRITERIA
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.evidence import GRADES, MODERATE, NO_VERDICT, STRONG, TIE, UNOPPOSED, evidence
from cuefit.report.style import (
    FAINT,
    GREY,
    INK,
    brief,
    canvas,
    colours,
    dots,
    jitter,
    legend,
    name_rows,
    number,
    plain,
)
from cuefit.report.wording import capital

OPACITY = dict(zip(GRADES, (1.0, 0.6, 0.28), strict=True)) | {UNOPPOSED: 1.0}
MOST_NAMES = 40
"""An axis with more participants or levels than this names only some."""
LETTERS_PER_INCH = 8.2
"""Of tick labels, per inch of a figure that also holds a legend."""


def _rows_high(n: int) -> float:
    return max(0.65 + 0.21 * n, 1.6)


def plot_best(fits: Fits, ax: Axes | None = None) -> Axes:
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
    known, colour = evidence(fits), colours(fits.models)
    names = [known.models[i] for i in known.ranked]
    names += [name for name in (TIE, NO_VERDICT) if name in known.winner]
    with canvas(ax, (4.15, _rows_high(len(names)))) as ax:
        for row, name in enumerate(names):
            grades, left = known.grade[known.winner == name], 0
            for grade in (*OPACITY, TIE, NO_VERDICT):
                if n := (grades == grade).sum():
                    fill = colour.get(name, GREY if name == TIE else FAINT)
                    ax.barh(row, n, 0.7, left, color=fill, alpha=OPACITY.get(grade), lw=0)
                    left += n
            ax.annotate(
                f"{left:,}", (left, row), (3, 0), textcoords="offset points", va="center", size=8
            )
        name_rows(ax, names)
        ax.margins(x=0.16)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.set_xlabel(f"{capital(known.unit)}s")
        if np.isin(known.grade, GRADES).any():
            shades = {grade: Patch(color=INK, alpha=OPACITY[grade], lw=0) for grade in GRADES}
            legend(ax, shades, title="Evidence", title_fontsize=8, handlelength=1, alignment="left")
    return ax


def plot_scores(fits: Fits, ax: Axes | None = None) -> Axes:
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
    known, colour = evidence(fits), colours(fits.models)
    alone = len(known.groups) == 1
    with canvas(ax, (5.2 if alone else 3.9, _rows_high(len(known.models)))) as ax:
        for row, i in enumerate(known.ranked):
            delta, fill = known.delta[np.isfinite(known.delta[:, i]), i], colour[known.models[i]]
            if not len(delta):
                ax.text(0, row, "no finite score", color=GREY, va="center", size=8)
            elif alone:
                ax.plot([0, delta[0]], [row, row], "-o", color=fill, markevery=[1], ms=6)
                text = "best" if known.wins[0, i] else number(delta[0])
                ax.annotate(
                    text, (delta[0], row), (6, 0), textcoords="offset points", va="center", size=8
                )
            else:
                dots(ax, delta, np.add(row, jitter(len(delta))), fill)
                ax.plot([np.median(delta)] * 2, [row - 0.36, row + 0.36], color=INK)
        if not known.criterion.endswith("rmsd"):
            unit = 0.5 if known.criterion.endswith("log_likelihood") else 1
            _compress(ax, known.delta, MODERATE * unit, STRONG * unit, 3 if alone else 1.4)
        else:
            ax.margins(x=0.12 if alone else 0.04)
        name_rows(ax, (known.models[i] for i in known.ranked))
        ax.set_xlabel(
            f"Behind the best, in {known.title}", loc="right" if len(known.title) > 16 else None
        )
    return ax


def _compress(ax: Axes, delta: Array, moderate: float, strong: float, room: float) -> None:
    """Small differences matter most, so the axis is linear near 0 and then logarithmic."""
    top = max(delta[np.isfinite(delta)].max(initial=0), strong) * room
    decades = 10 ** np.arange(2, np.log10(top), 1 + np.log10(top) // 5)
    near = [moderate, strong, 20] if top < 1e4 else [strong] if top < 1e8 else []
    ticks = [tick for tick in (0, *near, *decades) if tick < top]
    ax.set_xscale("symlog", linthresh=moderate, linscale=0.6)
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.set_xticks([], minor=True)
    ax.set_xlim(-0.2 * moderate, top)
    for cutoff in (moderate, strong):
        ax.axvline(cutoff, color=FAINT, lw=0.8, zorder=0)


def _stack(ax: Axes, heights: Mapping[str, Array], colour: Mapping[str, str], width: float) -> None:
    """Stacked bars at 0, 1, ..., as one artist per layer: `bar` is slow for hundreds."""
    handles, bottom = {}, 0.0
    for name, height in heights.items():
        x = np.arange(len(height))[:, None] + np.array([-1, 1, 1, -1]) * width / 2
        y = np.column_stack([bottom + height * top for top in (0, 0, 1, 1)])
        bars = np.dstack([x, y])[height > 1e-4]
        ax.add_collection(PolyCollection(list(bars), facecolor=colour[name], lw=0, snap=False))
        handles[name], bottom = Patch(color=colour[name], lw=0), bottom + height
    ax.set_ylim(0, 1)
    legend(ax, dict(reversed(handles.items())), handlelength=1, ncols=2 if len(handles) > 11 else 1)


def _name_columns(ax: Axes, names: list[str], title: str) -> None:
    step = ceil(len(names) / MOST_NAMES)
    labels = [brief(name, 16) for name in names[::step]]
    inches = ax.figure.bbox.width / ax.figure.dpi
    upright = len(labels) * (1 + max(map(len, labels))) > LETTERS_PER_INCH * inches
    ax.set_xticks(range(0, len(names), step), map(plain, labels), rotation=90 if upright else 0)
    ax.set_xlim(-0.6, len(names) - 0.4)
    ax.tick_params(axis="x", length=0)
    ax.set_xlabel(plain(brief(title, 50)))


def plot_weights(fits: Fits, criterion: str | None = None, ax: Axes | None = None) -> Axes:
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
    known = evidence(fits)
    criterion = criterion or next(reversed(known.weights), "bic")
    if criterion not in known.weights:
        raise unknown("criterion", criterion, known.weights, "these fits' weights")
    weights = np.nan_to_num(known.weights[criterion][:, known.ranked])
    order = np.lexsort((-weights.max(1).round(2), weights.argmax(1), ~weights.any(1)))
    weights, seen = weights[order], weights.max(0) >= 0.05
    layers = {known.models[known.ranked[i]]: weights[:, i] for i in np.flatnonzero(seen)}
    if weights[:, ~seen].sum(1).max() > 0.01:
        layers["other models"] = weights[:, ~seen].sum(1)
    few = len(order) <= MOST_NAMES
    with canvas(ax, (min(3.4 + 0.4 * len(order), 8.2), 2.4)) as ax:
        _stack(ax, layers, {"other models": FAINT} | colours(fits.models), 0.85 if few else 1)
        groups = known.groups.iloc[order].itertuples(index=False)
        if few:
            _name_columns(ax, [", ".join(key) for key in groups], capital(known.unit))
        else:
            ax.set(xticks=[], xlim=(-0.5, len(order) - 0.5))
            ax.set_xlabel(f"{len(order):,} {known.unit}s, sorted by their heaviest model")
        ax.set_ylabel(weight_title(criterion))
    return ax


def weight_title(criterion: str) -> str:
    return "weight" if criterion == "penalised_wssd" else f"{CRITERIA[criterion].title} weight"


def _strategy_colours(fits: Fits) -> dict[str, str]:
    """Those that occur. Each has the colour of its model that is most often best."""
    known, colour = evidence(fits), colours(fits.models)
    if not known.by:
        raise InputError("This plot needs fits made with --by, such as --by block.")
    own: dict[str, str] = {}
    for i in known.ranked:
        own.setdefault(known.strategies[i], colour[known.models[i]])
    return {
        name: c
        for name, c in (own | {TIE: GREY, NO_VERDICT: FAINT}).items()
        if name in known.strategy
    }


def plot_strategies(fits: Fits, ax: Axes | None = None) -> Axes:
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
    known, colour = evidence(fits), _strategy_colours(fits)
    code, levels = known.level.codes, list(known.level.categories)
    shares = {
        name: np.bincount(code, known.strategy == name) / np.bincount(code) for name in colour
    }
    with canvas(ax, (min(3.2 + 0.4 * len(levels), 8.2), 2.4)) as ax:
        _stack(ax, shares, colour, 0.85)
        _name_columns(ax, levels, known.by)
        ax.set_ylabel("Share of participants")
    return ax


def plot_switches(fits: Fits, ax: Axes | None = None) -> Axes:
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
    known, colour = evidence(fits), _strategy_colours(fits)
    person, people = pd.factorize(known.groups["participant"])
    levels = list(known.level.categories)
    fills = to_rgba_array([colour[name] for name in known.strategy])
    fills[:, 3] = [OPACITY.get(grade, 1.0) for grade in known.strategy_grade]
    few = len(people) <= MOST_NAMES
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [0.46, 0.43 if few else 0.5]
    tiles = np.c_[known.level.codes, person][:, None] + corners
    size = (min(3.2 + 0.4 * len(levels), 8.2), max(min(0.6 + 0.16 * len(people), 7), 1.5))
    with canvas(ax, size) as ax:
        ax.add_collection(
            PolyCollection(list(tiles), facecolors=fills, lw=0, rasterized=len(tiles) > 2000)
        )
        name_rows(ax, [brief(name, 12) for name in people] if few else [])
        ax.set_ylim(len(people) - 0.4, -0.6)
        ax.set_ylabel("Participant" if few else f"{len(people):,} participants")
        _name_columns(ax, levels, known.by)
        handles = {name: Patch(color=c, lw=0) for name, c in reversed(colour.items())}
        legend(ax, handles, handlelength=1)
    return ax
