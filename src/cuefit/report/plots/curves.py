"""Plot a group's learning curves, and the models that were fitted to them."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cuefit.report.labels import brief
from cuefit.report.palette import colours
from cuefit.report.style import canvas, legend, panels, plain

if TYPE_CHECKING:
    from cuefit import Curves


def plot_curves(curves: "Curves") -> Figure:
    """Draw the observed error rates, and beside them each model's, with a colour for each curve.

    Parameters
    ----------
    curves
        What `cuefit.fit_curves` returned. The last of its `points` runs along the x axis.

    Returns
    -------
    matplotlib.figure.Figure
    """
    points, (*problem, block) = curves.points, curves.keys
    name = pd.Series([", ".join(map(str, row)) for row in points[problem].to_numpy(object)])
    numbered = points[block].dtype.kind in "iuf"
    codes, blocks = pd.factorize(points[block])
    points = pd.DataFrame({"x": points[block] if numbered else codes, "curve": name}).join(
        points[["model", "observed", "predicted"]]
    )
    by_model = dict(list(points.groupby("model", sort=False)))
    shown = [("Observed", next(iter(by_model.values())), "observed", "o-")]
    shown += [(model, rows, "predicted", "-") for model, rows in by_model.items()]
    colour, handles = colours(name), {}
    top = 1.05 * max(points[["observed", "predicted"]].to_numpy().max(), 0.1)
    axes = panels(len(shown))
    for ax, (title, rows, column, style) in zip(axes, shown, strict=True):
        with canvas(ax):
            for curve, line in rows.sort_values("x").groupby("curve"):
                (handles[str(curve)],) = ax.plot(
                    line["x"], line[column], style, color=colour[str(curve)], ms=2.5
                )
            ax.set(title=plain(brief(title)), xlabel=plain(block), ylabel="Error rate")
            ax.set_ylim(-0.02 * top, top)
            if numbered:
                ax.xaxis.set_major_locator(MaxNLocator(integer=True))
            else:
                ax.set_xticks(np.arange(len(blocks)), [plain(brief(each)) for each in blocks])
    if problem:
        with canvas(axes[0]) as ax:
            key = {curve: handles[curve] for curve in colour}
            legend(ax, key, title=plain(", ".join(problem)), loc="upper right", ncols=2)
    return axes[0].figure  # type: ignore[return-value]
