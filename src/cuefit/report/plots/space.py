"""The plane of two features, with the responses and the fitted bounds."""

from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from cuefit.errors import InputError
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.charts.chart import COLUMN, Axis, Chart, Curve, Dots, Lines, Mark
from cuefit.report.evidence import NO_VERDICT, evidence
from cuefit.report.labels import distinct
from cuefit.report.measures import cells, means, measure_named
from cuefit.report.palette import INK, colours
from cuefit.report.plots.bounds import bounds, corners, is_exact

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHAPES = "o^sDv<>"
SHADES = ("#444444", "#b0b0b0", "#DDAA33", "#BB5566", "#77AADD", "#99BB55")
"""The first two labels are dark and light, which leaves colour to the models. There is one shade
fewer than shapes, so that 42 labels differ."""


def has_space(fits: Fits) -> bool:
    return measure_named(fits).is_choice and len(fits.about.features) == 2


def plot_space(
    fits: Fits,
    participant: Any = None,
    level: Any = None,
    model: str | None = None,
    key: bool = True,
    ax: "Axes | None" = None,
) -> "Axes":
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
    chosen = None if model is None else known.position(model)
    chart = space_chart(fits, known.select(participant, level), chosen)
    return (chart if key else replace(chart, key={})).on(ax)


def space_chart(
    fits: Fits, groups: Array, model: int | None = None, width: float = COLUMN
) -> Chart:
    """All have the same axes, so that participants and blocks can be compared."""
    known, shown = evidence(fits), cells(fits, model, groups)
    code, stimuli = shown.stimuli()
    every = measure_named(fits).share()
    shares = np.column_stack(means(code, shown.n, *shown.values(every.observed).T)[1:])
    looks = zip(every.labels, cycle(SHAPES), cycle(SHADES))
    labels = {f"response {name}": Dots([], [], shade, 6, shape) for name, shape, shade in looks}
    marks = _responses(stimuli, shares, list(labels.values()), width / COLUMN)
    key: dict[str, Mark] = {**labels}
    drawn = known.wins[groups].argmax(1) if model is None else np.full(len(groups), model)
    drawn[known.winner[groups] == NO_VERDICT] = -1
    room = min(1, (6 / len(groups)) ** 0.25)  # many bounds are thinner and fainter
    for position in (i for i in known.ranked if i in drawn):
        if lines := bounds(fits, position, groups[drawn == position]):
            name = known.models[position]
            colour, thickness = colours(fits.models)[name], 2.2 if is_exact(fits, name) else 1.3
            marks.append(Lines(lines, colour, thickness * room, room))
            key[name] = Curve([], [], colour, thickness)
    titles = distinct(fits.about.features, 24)
    x, y = (Axis(title, tuple(ends)) for title, ends in zip(titles, corners(fits).T, strict=True))
    return Chart(x, y, marks, key, width=width, height=0.75 * width)


def space_caption(fits: Fits) -> str:
    known = evidence(fits)
    whose = f"each {known.unit}'s best model" if len(known.groups) > 1 else "the best model"
    winners = [fits.models[i] for i in set(known.wins[known.wins.any(1)].argmax(1))]
    rough = [m for m in winners if not is_exact(fits, m) and fits.about.strategies[m] != "guessing"]
    caption = (
        "The plane of the two features shows each stimulus's commonest response, larger where "
        f"responses agree more (a cross if they are split evenly), and the bound of {whose}."
    )
    if rough:
        caption += (
            " A thin line shows where a model's likeliest response changes, interpolated between "
            "the stimuli."
        )
    walks = [fits.plan.candidate(m).model for m in winners if is_exact(fits, m)]
    if any(getattr(p, "steps", False) for each in walks for p in each.parameters.values()):
        caption += (
            " Unequal criteria shift a walk's responses away from its bound, which may even lie "
            "outside the plane."
        )
    if fits.plan.builder.levels:
        caption += " A bound that varies has a line per condition."
    return caption


def _responses(stimuli: Array, shares: Array, looks: list[Dots], scale: float) -> list[Mark]:
    """Markers grow with the agreement among the responses. An even split is a cross."""
    top = shares.max(1, initial=0)
    commonest = np.where((shares >= top[:, None] - 1e-9).sum(1) > 1, -1, shares.argmax(1))
    agreement = (top - 1 / len(looks)) / (1 - 1 / len(looks))
    # A dozen stimuli get 10 pixels each, a hundred get 5, and thousands get 2.
    largest = np.clip(23 * scale**0.5 / max(len(stimuli), 1) ** 0.31, 2, 11)
    size = largest * np.sqrt(0.2 + 0.8 * agreement)
    marks: list[Mark] = []
    for i, look in enumerate(looks):
        x, y = stimuli[commonest == i].T
        marks.append(look._replace(x=x, y=y, size=size[commonest == i]))
    x, y = stimuli[commonest < 0].T
    return [*marks, Dots(x, y, INK, min(4, largest), "x")]
