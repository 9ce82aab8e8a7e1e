"""The spread of a model's estimates over participants."""

from typing import TYPE_CHECKING

import numpy as np

from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.charts.chart import ROW, Axis, Chart, Curve, Mark, Note, crowd, jitter, rows
from cuefit.report.estimates import families, foremost, spreads
from cuefit.report.evidence import evidence
from cuefit.report.labels import brief, number
from cuefit.report.palette import FAINT, GREY, INK, colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _scaled(values: Array, family: list[Array]) -> tuple[Array, str]:
    """Positions from 0 to 1, and the values at the ends in words."""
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
    ends = left if left == right else f"{left} to {right}"
    return x, f"{ends} (log)" if logarithmic else ends


def _within_fences(values: Array) -> Array:
    """Within three interquartile ranges of the quartiles, if there are enough values to tell."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    reach = 3 * (upper - lower) if len(values) >= 12 and upper > lower else np.inf
    return (values >= lower - reach) & (values <= upper + reach)


def plot_parameters(fits: Fits, model: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw a row per parameter, with a dot per participant and a bar at the median.

    Each row runs between the two values printed beside it, on a log scale where it says so.
    Far outliers sit at the ends, marked ≤ or ≥. Participants whom another model fits better
    are grey. Fixed values, and estimates that are flagged as not identifiable, are left out. Of a
    parameter with more than 24 values, such as an embedding's weights, the ten largest are drawn.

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
    return parameters_chart(fits, evidence(fits).position(model)).on(ax)


def parameters_chart(fits: Fits, position: int) -> Chart:
    name, every = fits.models[position], spreads(fits, position)
    sizes = {key: abs(each.values).sum() / max(len(each.values), 1) for key, each in every.items()}
    shown, left_out = foremost(fits, sizes)
    found = {parameter: every[parameter] for parameter in shown}
    scales: dict[str, list[Array]] = {}  # the members of a family share one
    for parameter, spread in found.items():
        if len(spread.values):
            scales.setdefault(families(fits)[parameter], []).append(spread.values)
    marks: list[Mark] = [] if found else [Note(0.5, 0, "no estimates", "center", GREY)]
    ranges = []
    for row, (parameter, (values, best, _)) in enumerate(found.items()):
        if not len(values):
            ranges.append("not identifiable")
            continue
        x, ends = _scaled(values, scales[families(fits)[parameter]])
        y = row + jitter(len(x))
        ranges.append(ends)
        marks += [
            Curve([0, 1], [row, row], FAINT, 1),
            crowd(x[~best], y[~best], GREY, opacity=0.35),
            crowd(x[best], y[best], colours(fits.models)[name]),
            Curve([np.median(x)] * 2, [row - 0.33, row + 0.33], INK),
        ]
    across, height = Axis(left_out, (-0.04, 1.04), {}, named=True), ROW * max(len(found), 1)
    up = rows(found, most=18)
    return Chart(across, up, marks, title=brief(name, 44), height=height, beside=ranges)
