"""Plots of the tables of `cuefit.analysis`. Means and SDs are over participants."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cuefit.analysis.measures import OBSERVED
from cuefit.analysis.scaling import Scaling
from cuefit.errors import InputError, unknown
from cuefit.report.palette import FAINT, INK, PALETTE, colours
from cuefit.report.style import canvas, legend, plain

_BELOW: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.45, -0.24), "ncols": 2}
"""A key beside a plot of one column's width would leave the plot no room."""
_TITLES = {
    "rmsd": "RMSD from the criterion",
    "accuracy": "Accuracy",
    "ideal_accuracy": "Accuracy by the ideal answer",
    "estimate": "Mean estimate",
    "mean_rt": "Mean RT",
}


def _source_colours(sources: Iterable[str], models: Iterable[str]) -> dict[str, str]:
    return {OBSERVED: INK, **colours(name for name in (*models, *sources) if name != OBSERVED)}


def _unit(table: pd.DataFrame) -> str:
    """That of its RTs, unless the table has lost it by a merge or in a file."""
    return f" ({table.attrs['rt_unit']})" if "rt_unit" in table.attrs else ""


def _spread(table: pd.DataFrame, keys: list[str], value: str) -> pd.DataFrame:
    """The mean and SD for each combination of keys, which must occur once per participant."""
    twice = table.loc[table.duplicated(["participant", *keys]), "participant"]
    if len(twice):
        raise InputError(
            f"Participant {twice.iloc[0]!r} has several rows per {' and '.join(keys)}. "
            "Plot one level of `by` at a time."
        )
    return table.groupby(keys, sort=False)[value].agg(["mean", "std"]).fillna({"std": 0})


def plot_contrasts(
    contrasts: pd.DataFrame, ax: Axes | None = None, *, models: Iterable[str] = ()
) -> Axes:
    """Draw each contrast, observed and predicted, with bars of one SD.

    Parameters
    ----------
    contrasts
        What `cuefit.analysis.contrast` returned.
    ax
        The axes to draw on. By default, those of a new figure.
    models
        Pass `fits.models`, and each model keeps its colour even if the table lacks others.

    Returns
    -------
    matplotlib.axes.Axes
    """
    spread = _spread(contrasts, ["source", "contrast"], "difference")
    names, sources = contrasts["contrast"].unique(), contrasts["source"].unique()
    colour, handles = _source_colours(sources, models), {}
    with canvas(ax, (3.4, 3.0)) as ax:
        ax.axhline(0, color=FAINT, zorder=0)
        for i, source in enumerate(sources):
            own = spread.loc[source].reindex(names)
            x = np.arange(len(names)) + 0.6 * ((i + 0.5) / len(sources) - 0.5)
            marker = "o" if source == OBSERVED else "s"
            handles[source] = ax.errorbar(x, own["mean"], own["std"], fmt=marker, c=colour[source])
        ax.set_xticks(range(len(names)), [plain(name) for name in names])
        ax.set(xlim=(-0.5, len(names) - 0.5), ylabel=f"Difference{_unit(contrasts)}")
        legend(ax, handles, **_BELOW)
    return ax


def plot_sweep(
    swept: pd.DataFrame, ax: Axes | None = None, *, rival: pd.DataFrame | None = None
) -> Axes:
    """Draw each contrast over a parameter's values.

    Parameters
    ----------
    swept
        What `cuefit.analysis.sweep` returned.
    ax
        The axes to draw on. By default, those of a new figure.
    rival
        A table of contrasts, whose means are drawn as dashed lines.

    Returns
    -------
    matplotlib.axes.Axes
    """
    means = _spread(swept, ["contrast", "value"], "difference")["mean"]
    colour, handles = colours(swept["contrast"]), {}
    with canvas(ax, (3.4, 3.0)) as ax:
        for name in colour:
            line = means.loc[name].sort_index()
            (handles[name],) = ax.plot(line.index, line.to_numpy(), "o-", color=colour[name])
        if rival is not None:
            levels = _spread(rival, ["source", "contrast"], "difference")["mean"].dropna()
            for (source, name), level in levels.items():
                handles[f"{name},\n{source}"] = ax.axhline(level, ls="--", c=colour.get(name, INK))
        title = f"{swept['parameter'].iloc[0]} of {swept['source'].iloc[0]}"
        ax.set(xlabel=plain(title), ylabel="Predicted difference")
        legend(ax, handles, **_BELOW)
    return ax


def plot_learning_curve(
    curve: pd.DataFrame,
    ax: Axes | None = None,
    *,
    measure: str | None = None,
    models: Iterable[str] = (),
) -> Axes:
    """Draw a measure per block. The band is one SD of the observed.

    Parameters
    ----------
    curve
        What `cuefit.analysis.learning_curve` returned.
    ax
        The axes to draw on. By default, those of a new figure.
    measure
        One of its columns. By default, RMSD or accuracy.
    models
        Pass `fits.models`, and each model keeps its colour even if the table lacks others.

    Returns
    -------
    matplotlib.axes.Axes
    """
    known = [name for name in curve.select_dtypes("number") if name != "block"]
    measure = measure or next(name for name in (*_TITLES, *known) if name in known)
    if measure not in known:
        raise unknown("measure", measure, known)
    curve = curve.dropna(subset=["block", measure])
    spread = _spread(curve, ["source", "block"], measure)
    numbered = curve["block"].dtype.kind in "iuf"
    blocks = np.unique(curve["block"]) if numbered else curve["block"].unique()
    x = blocks if numbered else np.arange(len(blocks))
    colour, handles = _source_colours(curve["source"].unique(), models), {}
    with canvas(ax, (3.4, 3.0)) as ax:
        for source in curve["source"].unique():
            mean, sd = spread.loc[source].reindex(blocks).to_numpy().T
            style = "o-" if source == OBSERVED else "-"
            (handles[source],) = ax.plot(x, mean, style, color=colour[source])
            if source == OBSERVED:
                ax.fill_between(x, mean - sd, mean + sd, color=FAINT, linewidth=0, zorder=0)
        if numbered:
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        else:
            ax.set_xticks(x, [plain(block) for block in blocks])
        unit = _unit(curve) if measure == "mean_rt" else ""
        ax.set(xlabel="Block", ylabel=plain(_TITLES.get(measure, measure) + unit))
        if len(handles) > 1:
            legend(ax, handles, **_BELOW)
    return ax


def plot_scaling(scaling: Scaling, ax: Axes | None = None) -> Axes:
    """Draw the stimuli on the first two dimensions, to one scale.

    Parameters
    ----------
    scaling
        What `cuefit.analysis.scale` returned.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    points = scaling.stimuli.reindex(columns=["stimulus", "dim1", "dim2"], fill_value=0.0)
    with canvas(ax, (3.4, 3.1)) as ax:
        ax.plot(points["dim1"], points["dim2"], "o", color=PALETTE[0])
        for name, x, y in points.itertuples(index=False):
            ax.annotate(plain(name), (x, y), (3, 3), textcoords="offset points", fontsize=8)
        ax.set_aspect("equal", adjustable="datalim")
        ax.margins(0.12)
        ax.set(xlabel="Dimension 1", ylabel="Dimension 2")
        ax.yaxis.set_visible("dim2" in scaling.stimuli)
    return ax


def plot_shepard(scaling: Scaling, ax: Axes | None = None) -> Axes:
    """Draw each pair's distance against its mean rating, with the disparities as a line.

    Parameters
    ----------
    scaling
        What `cuefit.analysis.scale` returned.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    pairs = scaling.pairs.sort_values("rating")
    with canvas(ax, (3.4, 3.1)) as ax:
        many = len(pairs) > 2000
        ax.plot(pairs["rating"], pairs["distance"], ".", color=PALETTE[0], rasterized=many)
        ax.plot(pairs["rating"], pairs["disparity"], color=INK)
        ax.set(xlabel="Mean rating", ylabel="Distance")
    return ax
