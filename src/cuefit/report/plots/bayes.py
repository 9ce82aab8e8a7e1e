"""Plots of a hierarchical fit."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from cuefit.errors import unknown
from cuefit.report.palette import FAINT, GREY, INK, colours
from cuefit.report.style import canvas, legend, plain

if TYPE_CHECKING:
    from cuefit.bayes.posterior import Posterior

MOST_LABELS = 28


def _rows(table: pd.DataFrame, **wanted: str | None) -> pd.DataFrame:
    """Those with these values. None stands for a column's first."""
    for column, value in wanted.items():
        value = table[column].iloc[0] if value is None else str(value)
        if value not in set(table[column]):
            raise unknown(column, value, table[column].unique(), "this posterior")
        table = table[table[column] == value]
    return table


def plot_predictive(
    posterior: "Posterior",
    model: str | None = None,
    measure: str | None = None,
    participant: str = "",
    condition: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each stimulus's observed mean, against the range of 95% of its replicates.

    Parameters
    ----------
    posterior
        What `cuefit.bayes.sample` returned.
    model
        By default, the first.
    measure
        "estimate", "p_<label>" or "mean_rt". By default, the first that the model predicts.
    participant
        By default, everyone's trials are pooled.
    condition
        By default, the first.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    wanted = {
        "model": model,
        "measure": measure,
        "participant": participant,
        "condition": condition,
    }
    rows = _rows(posterior.predictive, **wanted).sort_values("predicted")
    x, first = np.arange(len(rows)), rows.iloc[0]
    colour, tested = colours(posterior.models)[first["model"]], rows["set"] == "tested"
    with canvas(ax, size=(3.4, 2.8)) as ax:
        width = min(6, 100 / len(rows))
        band = ax.vlines(x, rows["low"], rows["high"], colour, linewidth=width, alpha=0.45)
        handles: dict[str, Artist] = {"95% of replicates": band}
        for name, chosen, fill in (("observed", ~tested, INK), ("held out", tested, "white")):
            if chosen.any():
                (handles[name],) = ax.plot(
                    x[chosen], rows["observed"][chosen], "o", color=INK, mfc=fill, ms=3, mew=0.7
                )
        named = len(rows) <= MOST_LABELS
        ticks = [plain(name) for name in rows["stimulus"]] if named else []
        ax.set_xticks(x[: len(ticks)], ticks, rotation=90, fontsize=7)
        binned = first["stimulus"].startswith("bin ")
        ax.set_xlabel(f"{'Trials, binned' if binned else 'Stimuli,'} in order of prediction")
        unit = posterior.plan.study.reading.rt_unit
        ax.set_ylabel(plain(first["measure"].replace("mean_rt", f"mean RT ({unit})")))
        ax.set_title(plain(", ".join(filter(None, first[["model", "participant", "condition"]]))))
        bottom, top = ax.get_ylim()
        ax.set_ylim(top=top + 0.12 * len(handles) * (top - bottom))  # room for the legend
        ax.set_yticks([tick for tick in ax.get_yticks() if bottom <= tick <= top])
        legend(ax, handles, loc="upper left")
    return ax


def plot_posterior(
    posterior: "Posterior", parameter: str, model: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each participant's median and 95% interval, before the typical value's, by condition.

    Parameters
    ----------
    posterior
        What `cuefit.bayes.sample` returned.
    parameter
        As it is named in `posterior.participants`.
    model
        By default, the first.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    people = _rows(posterior.participants, model=model, parameter=parameter)
    model = people["model"].iloc[0]
    typical = _rows(posterior.group, model=model, parameter=parameter, statistic="typical")
    colour, start, middles = colours(posterior.models)[model], 0.0, []
    with canvas(ax, size=(3.0, 2.4)) as ax:
        for group in typical.itertuples():
            own = people[people["condition"] == group.condition].sort_values("median")
            x, ends = start + (np.arange(len(own)) + 0.5) / len(own), [start, start + 1]
            ax.fill_between(ends, group.low, group.high, color=colour, alpha=0.25, linewidth=0)
            ax.plot(ends, [group.median] * 2, color=colour)
            ax.vlines(x, own["low"], own["high"], GREY if len(own) < 80 else FAINT, linewidth=0.6)
            ax.plot(x, own["median"], "o", color=INK, ms=2)
            middles.append(start + 0.5)
            start += 1.15
        names = [plain(name) or "participants" for name in typical["condition"]]
        crowded = len(names) * max(map(len, names)) > 24
        ax.set_xticks(middles, names, rotation=30 if crowded else 0)
        ax.set_title(plain(parameter))
        if people["high"].max() > 100 * people["low"].min() > 0 and people["high"].max() > 1:
            ax.set_yscale("log")
    return ax
