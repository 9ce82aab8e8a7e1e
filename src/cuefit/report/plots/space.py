"""The plane of two features, with the responses and the fitted bounds."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from cuefit.errors import InputError
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.evidence import NO_VERDICT, evidence
from cuefit.report.measures import cells, choice, means, stimulus_codes
from cuefit.report.plots.bounds import bounds, is_exact
from cuefit.report.style import GREY, INK, MANY_DOTS, brief, canvas, colours, legend, plain

MARKERS = "o^sDvP<X>*"
SHADES = ("#444444", "#b9b9b9", "#DDAA33", "#BB5566", "#77AADD", "#99BB55", "#774411")
"""The first two labels are dark and light, which leaves colour to the models."""


def has_space(fits: Fits) -> bool:
    return bool(fits.about.labels) and len(fits.about.features) == 2


def _label_keys(fits: Fits) -> dict[str, Line2D]:
    return {
        f"response {label}": Line2D([], [], ls="", marker=marker, color=shade, mew=0, ms=5)
        for label, marker, shade in zip(fits.about.labels, cycle(MARKERS), cycle(SHADES))
    }


def plot_space(
    fits: Fits,
    participant: Any = None,
    level: Any = None,
    model: str | None = None,
    key: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each stimulus's commonest response, and the fitted bounds.

    A model without a bound of its own has a thin line where its likeliest response changes,
    interpolated between the stimuli.

    Parameters
    ----------
    fits
        Of choices with two features.
    participant, level
        One participant, or one level of `by`. By default, all.
    model
        Whose bounds to draw. By default, those of each participant's best model.
    key
        Whether to draw the legend.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not has_space(fits):
        raise InputError("The stimulus space is drawn for choices with two features.")
    known = evidence(fits)
    groups = known.select(participant, level)
    chosen = None if model is None else known.position(model)
    shown = cells(fits, chosen, groups)
    code, stimuli = stimulus_codes(fits, shown)
    shares = np.column_stack(means(code, shown.n, *shown.values(choice(fits).observed).T)[1:])
    with canvas(ax, (5.2, 3.5) if key else (3.0, 3.0)) as ax:
        handles = _label_keys(fits)
        _responses(ax, stimuli, shares, list(handles.values()))
        corners = _corners(stimuli)
        drawn = known.wins[groups].argmax(1) if chosen is None else np.full(len(groups), chosen)
        drawn[known.winner[groups] == NO_VERDICT] = -1
        for position in (i for i in known.ranked if i in drawn):
            if lines := bounds(fits, position, groups[drawn == position], corners):
                name = known.models[position]
                colour, crowding = colours(fits.models)[name], min(1, (6 / len(groups)) ** 0.25)
                width = (1.8 if is_exact(fits, name) else 1.0) * crowding
                look: dict[str, Any] = {"color": colour, "lw": width, "zorder": 3}
                many = len(lines) > MANY_DOTS
                ax.add_collection(LineCollection(lines, alpha=crowding, rasterized=many, **look))
                handles[name] = Line2D([], [], color=colour, lw=width / crowding)
        ax.set(xlim=corners[:, 0], ylim=corners[:, 1])
        for axis, feature in zip((ax.xaxis, ax.yaxis), fits.about.features, strict=True):
            axis.set_label_text(plain(brief(feature)))
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        if key:
            legend(ax, handles)
    return ax


def _responses(ax: Axes, stimuli: Array, shares: Array, keys: list[Line2D]) -> None:
    """Markers grow with the agreement among the responses. An even split is a cross."""
    top = shares.max(1, initial=0)
    commonest = np.where((shares >= top[:, None] - 1e-9).sum(1) > 1, -1, shares.argmax(1))
    agreement = (top - 1 / len(keys)) / (1 - 1 / len(keys))
    area = np.clip(300 / max(len(stimuli), 1) ** 0.62, 1.5, 70) * (0.2 + 0.8 * agreement)
    look: dict[str, Any] = {"rasterized": len(stimuli) > MANY_DOTS, "lw": 0}
    for i, marker in enumerate(keys):
        x, y = stimuli[commonest == i].T
        sizes = area[commonest == i]
        sizes = sizes[:1] if len(set(sizes)) == 1 else sizes  # one size draws much faster
        ax.scatter(x, y, sizes, color=marker.get_color(), marker=marker.get_marker(), **look)
    if (commonest < 0).any():
        ax.plot(*stimuli[commonest < 0].T, "x", color=GREY, mec=INK, ms=3, mew=0.5)


def _corners(stimuli: Array) -> Array:
    low, high = (stimuli.min(0), stimuli.max(0)) if len(stimuli) else np.zeros((2, 2))
    margin = 0.07 * np.where(high > low, high - low, np.maximum(abs(high), 1))
    return np.array([low - margin, high + margin])
