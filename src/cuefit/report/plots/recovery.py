"""Plots of a recovery study, and its page."""

from os import PathLike

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from cuefit.errors import unknown
from cuefit.inference.recovery import Recovery
from cuefit.report.page import Block, Plot, Section, Table, write_page
from cuefit.report.style import GREY, INK, canvas, colours, legend, panels, plain

MOST_PANELS = 24
TRADE_OFF = 0.7


def plot_confusion(recovery: Recovery, inverse: bool = False, ax: Axes | None = None) -> Axes:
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
    table = recovery.inverse if inverse else recovery.confusion
    rows, columns, values = table.columns[:3]
    grid = table.pivot(index=rows, columns=columns, values=values)
    grid = grid.loc[table[rows].unique(), table[columns].unique()]
    side = 2.4 + 0.42 * len(grid.columns)
    with canvas(ax, (side, side - 0.4)) as ax:
        ax.imshow(grid, cmap="Blues", vmin=0, vmax=1)
        for (i, j), share in np.ndenumerate(grid.to_numpy()):
            if not np.isnan(share):
                colour = "white" if share > 0.6 else INK if share else GREY
                ax.text(j, i, f"{share:.2f}", ha="center", va="center", color=colour)
        ax.set_xticks(range(grid.shape[1]), map(plain, grid.columns), rotation=35, ha="right")
        ax.set_yticks(range(grid.shape[0]), map(plain, grid.index))
        ax.set(xlabel=f"{columns.capitalize()} model", ylabel=f"{rows.capitalize()} model")
        ax.set_title(f"P({columns} | {rows})")
        ax.spines[:].set_visible(False)
    return ax


def plot_parameter_recovery(recovery: Recovery, model: str) -> Figure:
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
    own = recovery.estimates[recovery.estimates["generating"] == model]
    if own.empty:
        raise unknown("model with parameters", model, recovery.estimates["generating"].unique())
    parameters = list(own.groupby("parameter", sort=False))[:MOST_PANELS]
    axes, colour = panels(len(parameters), 4, (2.0, 1.9)), colours(recovery.models)[model]
    for ax, (name, rows) in zip(axes, parameters, strict=True):
        with canvas(ax):
            _scatter(ax, rows["true"], rows["estimate"], colour)
            ax.set(title=plain(name), xlabel="Generating")
    for ax in axes[::4]:
        with canvas(ax):
            ax.set_ylabel("Estimate")
    return axes[0].figure.figure


def _scatter(ax: Axes, true: pd.Series, estimate: pd.Series, colour: str) -> None:
    """Wild estimates would squeeze the rest into a line, so they are triangles at the edge."""
    first, third = estimate.quantile([0.25, 0.75])
    margin = (true.max() - true.min()) / 4
    low = min(true.min() - margin, first - 3 * (third - first))
    high = max(true.max() + margin, third + 3 * (third - first))
    sides = {"o": estimate.between(low, high), "^": estimate > high, "v": estimate < low}
    for marker, chosen in sides.items():
        size, alpha = (3, 0.45) if marker == "o" else (5, 0.8)
        shown = estimate[chosen].clip(low, high)
        (dots,) = ax.plot(true[chosen], shown, marker, color=colour, ms=size, alpha=alpha, mew=0)
        dots.set_rasterized(len(true) > 300)
    ax.axline((true.mean(), true.mean()), slope=1, color=GREY, linewidth=0.7, zorder=0)
    ax.locator_params(nbins=4)


def plot_power(recovery: Recovery, by: str = "trials", ax: Axes | None = None) -> Axes:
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
    table = recovery.by_trials if by == "trials" else recovery.power.query("length == 1")
    handles = {}
    with canvas(ax, (3.9, 3.0)) as ax:
        for model, colour in colours(recovery.models).items():
            own = table[table["generating"] == model]
            if by == "trials":
                ax.fill_between(own[by], own["low"], own["high"], color=colour, alpha=0.1, lw=0)
                (handles[model],) = ax.plot(own[by], own["share"], "o-", color=colour)
            else:
                (handles[model],) = ax.plot(own[by], own["power"], color=colour)
        ax.axhline(recovery.settings.power, color=GREY, linewidth=0.7, linestyle=":")
        ax.set(xscale="log", ylim=(0, 1.03), xlabel=by.capitalize())
        ax.set_ylabel("Share of people recovered" if by == "trials" else "Power of the group")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
        legend(ax, handles, loc="upper center", bbox_to_anchor=(0.45, -0.2), ncols=2)
    return ax


def write_recovery(recovery: Recovery, path: str | PathLike[str]) -> None:
    """Write the page of a recovery study.

    Parameters
    ----------
    recovery
        What `cuefit.inference.recover` returned.
    path
        The HTML file to write.
    """
    summary = recovery.summary
    worst = summary.loc[summary["recovered"].idxmin()]
    lead = f"The generating model won on {summary['recovered'].mean():.1%} of simulated data sets."
    if summary["recovered"].nunique() > 1:
        lead += f" The hardest to find was {worst['model']}, at {worst['recovered']:.1%}."
    selection: list[Block] = [
        Plot(plot_confusion(recovery), "How often each model wins on each model's data."),
        Plot(
            plot_confusion(recovery, inverse=True),
            "How far to trust a winner, if all models are equally likely beforehand.",
        ),
    ]
    power: list[Block] = [
        Plot(plot_power(recovery), "One person's model, by trials. Bands are 95% intervals."),
        Plot(
            plot_power(recovery, "participants"),
            "The model is best for more people than each rival, by sign tests at 5%.",
        ),
    ]
    sections = [
        Section(
            "Summary",
            [f"{recovery.headline}.", Table(_spaced(summary), digits=2), *recovery.notes()],
        ),
        Section("Model recovery", selection),
    ]
    if len(recovery.models) > 1:
        sections.append(Section("Power", power))
    sections += [_parameters(recovery, model) for model in recovery.parameters["model"].unique()]
    write_page(path, "Recovery of simulated data", sections, lead)


def _spaced(table: pd.DataFrame) -> pd.DataFrame:
    """Headings that can wrap."""
    return table.rename(columns=lambda name: name.replace("_", " "))


def _parameters(recovery: Recovery, model: str) -> Section:
    table, pairs = (
        each[each["model"] == model].drop(columns="model")
        for each in (recovery.parameters, recovery.trade_offs)
    )
    # Two shares of one total are one parameter, and no finding.
    pairs = pairs[pairs["correlation"].abs().between(TRADE_OFF, 1 - 1e-9)]
    caption = "Triangles lie beyond the edge."
    if len(table) > MOST_PANELS:
        caption += f" The first {MOST_PANELS} parameters are shown."
    blocks: list[Block] = [
        Plot(plot_parameter_recovery(recovery, model), caption),
        Table(_spaced(table)),
    ]
    if len(pairs):
        blocks.append(
            Table(pairs, f"Trade-offs: errors with a rank correlation over {TRADE_OFF}", 2)
        )
    return Section(f"Parameters of {model}", blocks)
