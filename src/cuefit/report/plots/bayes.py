"""Plots of a hierarchical fit, and its page."""

from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from cuefit.errors import unknown
from cuefit.report.page import Block, Plot, Section, Table, write_page
from cuefit.report.style import FAINT, GREY, INK, canvas, colours, legend, panels, plain

if TYPE_CHECKING:
    from cuefit.bayes.posterior import Posterior

MOST_LABELS, MOST_PANELS = 32, 24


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
    with canvas(ax, size=(3.9, 3.0)) as ax:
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
        ax.set_ylabel(plain(first["measure"].replace("mean_rt", "mean RT")))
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


def _table(frame: pd.DataFrame, caption: str = "") -> Table:
    """R-hat needs its third decimal place, and a number of draws needs none."""
    frame = frame.drop(columns=["mean", "sd"], errors="ignore")
    rhats = {n: frame[n].map("{:.3f}".format, na_action="ignore") for n in frame if "rhat" in n}
    counts = {name: frame[name] // 1 for name in frame if "ess" in name.split("_")}
    return Table(frame.assign(**rhats, **counts), caption)


def _model_section(posterior: "Posterior", model: str) -> Section:
    def own(table: pd.DataFrame) -> pd.DataFrame:
        rows = table[table["model"] == model].drop(columns="model")
        return rows.drop(columns=[name for name in rows if rows[name].eq("").all()])

    group, effects, blocks = own(posterior.group), own(posterior.effects), list[Block]()
    if len(group):
        caption = "The typical person's values, and the spread between people (a robust SD)."
        blocks.append(_table(group, caption))
        moving = group[group["rhat"].notna() & (group["statistic"] == "spread")]
        if names := list(moving["parameter"].unique()[:MOST_PANELS]):
            axes = panels(len(names), size=(2.6, 1.9))
            for name, ax in zip(names, axes, strict=True):
                plot_posterior(posterior, name, model, ax)
            caption = "Medians and 95% intervals of each person, and in colour the typical value."
            blocks.append(Plot(axes[0], caption))
    if len(effects):
        caption = "Differences between the conditions' typical values."
        blocks.append(_table(effects, caption))
    checks = _rows(posterior.predictive, model=model)
    pooled = checks[checks["participant"] == ""]
    shown = pooled[["measure", "condition"]].drop_duplicates()[:MOST_PANELS]
    axes = panels(len(shown), 2, size=(3.9, 3.0))
    for (measure, condition), ax in zip(shown.itertuples(index=False), axes, strict=True):
        plot_predictive(posterior, model, measure, "", condition, ax)
    # Replicates of a proportion often equal it, to within single precision.
    slack = 1e-6 * checks["observed"].abs()
    inside = checks["observed"].between(checks["low"] - slack, checks["high"] + slack)
    caption = (
        f"Posterior predictive check. The intervals hold {inside[pooled.index].mean():.0%} of "
        f"these means, and {inside.drop(pooled.index).mean():.0%} of single participants' means."
    )
    blocks.append(Plot(axes[0], caption))
    if len(group):
        blocks.append(Table(own(posterior.priors), "The priors, in the same units."))
    return Section(model, blocks)


def write_posterior(posterior: "Posterior", path: str | PathLike[str]) -> None:
    """Write the page of a hierarchical fit, which begins with whether the chains converged.

    Parameters
    ----------
    posterior
        What `cuefit.bayes.sample` returned.
    path
        The HTML file to write.
    """
    checks = posterior.diagnostics.drop(columns=["problems", "flags"])
    loo = posterior.loo.drop(columns=["n", "max_pareto_k"])
    scores = "Expected log predictive density (elpd) of left-out trials; higher is better."
    sections = [
        Section("Convergence", [_table(checks)]),
        Section("Prediction", [Table(loo, scores, digits=1), *posterior.notes()]),
        *(_model_section(posterior, model) for model in posterior.models),
    ]
    write_page(
        path, "Hierarchical fit", sections, lead=posterior.headline, alarm=not posterior.converged
    )
