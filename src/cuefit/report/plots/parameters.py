"""The spread of a model's estimates over participants."""

import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.evidence import evidence
from cuefit.report.style import (
    FAINT,
    GREY,
    INK,
    brief,
    canvas,
    colours,
    dots,
    jitter,
    name_rows,
    number,
    plain,
)


def estimates(fits: Fits, position: int) -> dict[str, tuple[Array, Array]]:
    """For each of a model's parameters: its finite values, and whether the model is best there."""
    known, table = evidence(fits), fits.parameters
    group, model = known.located(table)
    values = table["value"].to_numpy(float)
    rows = np.flatnonzero((model == position) & np.isfinite(values))
    code, names = pd.factorize(table["parameter"].iloc[rows])
    best = known.wins[group[rows], position]
    return {name: (values[rows][code == i], best[code == i]) for i, name in enumerate(names)}


def _family(name: str, fits: Fits) -> str:
    """`w` for `w_size[easy]`. Members of a family are comparable, so they share a scale."""
    members = "|".join(map(re.escape, (*fits.about.features, *fits.about.labels)))
    return re.sub(rf"(_({members}))?(\[[^\[]*\])?$", "", name, count=1)


def _scaled(values: Array, family: list[Array]) -> tuple[Array, str, str]:
    """Positions from 0 to 1, and what to print at either end."""
    least, most = min(map(np.min, family)), max(map(np.max, family))
    logarithmic = 0 < 100 * least < most and most > 1
    scale = np.log if logarithmic else np.asarray
    # One cutoff far outside the stimuli would otherwise squeeze all the others into a point.
    kept = np.concatenate([each[_within_fences(scale(each))] for each in family])
    low, high = kept.min(), kept.max()
    x = np.full(len(values), 0.5)
    if high > low:
        x = (scale(values.clip(low, high)) - scale(low)) / (scale(high) - scale(low))
    left = f"≤{number(low)}" if low > least else number(low)
    right = f"≥{number(high)}" if high < most else number(high)
    return x, left, f"{right} (log)" if logarithmic else right


def _within_fences(values: Array) -> Array:
    """Within three interquartile ranges of the quartiles, if there are enough values to tell."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    reach = 3 * (upper - lower) if len(values) >= 12 and upper > lower else np.inf
    return (values >= lower - reach) & (values <= upper + reach)


def plot_parameters(fits: Fits, model: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a row per parameter, with a dot per participant and a bar at the median.

    Each row runs between the two values printed beside it, on a log scale where it says so.
    Far outliers sit at the ends, marked ≤ or ≥. Participants whom another model fits better
    are grey.

    Parameters
    ----------
    fits
        What `cuefit.fit` returned.
    model
        By default, the one that is most often best.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    known = evidence(fits)
    position = known.position(model)
    name, rows = known.models[position], estimates(fits, position)
    families: dict[str, list[Array]] = {}
    for parameter, (values, _) in rows.items():
        families.setdefault(_family(parameter, fits), []).append(values)
    with canvas(ax, (4.0, 0.45 + 0.25 * max(len(rows), 1))) as ax:
        for row, (parameter, (values, best)) in enumerate(rows.items()):
            x, left, right = _scaled(values, families[_family(parameter, fits)])
            y = np.add(row, jitter(len(x)))
            ax.plot([0, 1], [row, row], color=FAINT, lw=0.8, zorder=0)
            dots(ax, x[~best], y[~best], GREY, alpha=0.35)
            dots(ax, x[best], y[best], colours(fits.models)[name])
            ax.plot([np.median(x)] * 2, [row - 0.33, row + 0.33], color=INK)
            ax.text(-0.04, row, left, ha="right", va="center", size=7)
            ax.text(1.04, row, right, va="center", size=7)
        if not rows:
            ax.text(0.5, 0, "no estimates", color=GREY, ha="center", va="center")
        name_rows(ax, rows)
        ax.set(xlim=(-0.38, 1.5), xticks=[])
        ax.spines["bottom"].set_visible(False)
        ax.set_title(plain(brief(name)))
    return ax
