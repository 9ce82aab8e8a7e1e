"""Whether a model has the shape of the estimates' distributions right, and not only their means.

The predictions are responses drawn from the fits. That holds for every kind of response, whether
it is a density or takes only some values.
"""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from cuefit.errors import InputError
from cuefit.execution.runtime import numerics
from cuefit.fitting.fits import Fits
from cuefit.fitting.forward import fitted_values
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows
from cuefit.report.charts.chart import Axis, Boxes, Chart, Curve, Mark, rows, swatch
from cuefit.report.evidence import evidence
from cuefit.report.labels import distinct_numbers
from cuefit.report.measures import cells, means
from cuefit.report.palette import GREY, colours
from cuefit.responses.response import Response

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS, MOST_BINS = 16, 40
"""More would be too small to read."""
FEWEST = 10
"""The responses that a row needs on average, if it is to have a shape."""
DRAWS = 4000
"""For each row. A bin that holds a tenth of them is then right to about 5%."""
AT_ONCE = 10_000
"""Draws in one step, as each may hold a value for every exemplar."""
SHOWN = 0.99
"""The axis spans this share of the responses, so that a slip does not squeeze the rest."""
ROW_HEIGHT = 26
BARS = "#c8c8c8"


def can_draw(fits: Fits, name: str) -> bool:
    """Whether the fits are of single estimates, and this model's response has a `draw`."""
    study, response = fits.plan.study, fits.plan.candidate(name).response
    single = not study.reading.summarised and bool((study.count <= 1).all())
    return fits.about.task == "estimation" and single and type(response).draw is not Response.draw


def plot_distributions(
    fits: Fits,
    models: Sequence[str] | None = None,
    participant: Any = None,
    level: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a histogram of the estimates for each stimulus, under the models' own.

    Stimuli are sorted by their mean prediction. If they are many, or seldom repeated, neighbours
    share a row. Each row is scaled to its own peak.

    Parameters
    ----------
    fits
        Of estimation models, with any kind of response.
    models
        By default, the two that are most often best.
    participant, level
        One participant, or one level of `by`. By default all who have a fit of these models are
        pooled, each with their own parameters.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    known = evidence(fits)
    groups = known.select(participant, level)
    asked = [models] if isinstance(models, str) else models
    positions = [known.position(name) for name in asked] if asked else known.ranked[:2]
    return distributions_chart(fits, positions, groups).on(ax)


def distributions_chart(fits: Fits, positions: Sequence[int], groups: Array) -> Chart:
    """The same for the models at these positions, and these groups of the `Evidence`."""
    known, study = evidence(fits), fits.plan.study
    names = [known.models[position] for position in positions]
    if not all(can_draw(fits, name) for name in names):
        raise InputError(
            "Distributions are drawn for estimates with one row per trial. A response of your own "
            "needs its `draw`."
        )
    groups = groups[np.isfinite(known.delta[groups][:, positions]).all(1)]
    if not len(groups):
        raise InputError(f"Nobody here has a fit of {' and '.join(names)}.")
    trials = np.isin(known.group_of(study.groups)[study.group], groups)
    trials &= (study.fitted | study.tested) & (study.count > 0) & np.isfinite(study.response)
    row, labels, title = _rows(fits, positions[0], groups, trials)
    edges = _edges(study.response[trials])
    bins = [np.arange(len(labels) + 1), edges]
    n = np.bincount(row[trials], minlength=len(labels)).clip(1)[:, None]
    observed = np.histogram2d(row[trials], study.response[trials], bins)[0] / n
    times, predicted = ceil(DRAWS * len(labels) / trials.sum()), {}
    for name in names:
        draws = _draws(fits, name, groups, trials, times)
        counts = sum(np.histogram2d(row[trial], drawn, bins)[0] for trial, drawn in draws)
        predicted[name] = counts / (n * times)
    colour = colours(fits.models)
    key: dict[str, Mark] = {"observed": swatch(BARS)}
    key |= {name: Curve([], [], colour[name]) for name in names}
    x, y = Axis("Estimate", (edges[0], edges[-1])), rows(labels, title)
    marks = _ridges(edges, observed, predicted, colour)
    return Chart(x, y, marks, key, height=ROW_HEIGHT * max(len(labels), 4))


def _rows(fits: Fits, position: int, groups: Array, trials: Array) -> tuple[Array, list[str], str]:
    """Each trial's row, the rows' labels, and their title.

    Rows that were sorted by the responses themselves would look narrower than any model's.
    """
    shown = cells(fits, position, groups)
    of_cells, stimuli = shown.stimuli()
    # Both are numbered in sorted order, and every trial's stimulus is among the cells'.
    of_trials = number_rows(*np.r_[stimuli, fits.plan.study.stimuli[trials]].T)[0][len(stimuli) :]
    mean = means(of_cells, shown.n, shown.values(["estimate"])[:, 0])[1]
    n_rows = max(min(len(mean), MOST_ROWS, trials.sum() // FEWEST), 1)
    if n_rows == len(mean):
        order = mean.argsort(kind="stable")
        names, title = shown.names(fits.about.features)
        place, labels = order.argsort(), names[order].tolist()
    else:
        place, labels = _pooled(mean, n_rows)
        title = "Stimuli, by mean prediction"
    row = np.full(len(trials), -1)
    row[trials] = place[of_trials]
    return row, labels, title


def _pooled(mean: Array, most: int) -> tuple[Array, list[str]]:
    """Each stimulus's row, and each row's range. Equal predictions always share a row."""
    mean = np.array([float(f"{each:.6g}") for each in mean])  # equal but for rounding
    lower = np.sort(mean).searchsorted(mean)
    place = np.unique(lower * most // len(mean), return_inverse=True)[1]
    ends = [end(mean[place == i]) for i in range(place.max() + 1) for end in (min, max)]
    texts = distinct_numbers(ends)
    pairs = zip(texts[::2], texts[1::2], strict=True)
    return place, [low if low == high else f"{low} to {high}" for low, high in pairs]


def _edges(responses: Array) -> Array:
    """Of bins that each hold equally many of the scale's steps, with a margin at both ends."""
    low, high = np.quantile(responses, [(1 - SHOWN) / 2, (1 + SHOWN) / 2], method="nearest")
    gaps = np.diff(np.unique(responses))
    step = gaps.min() if len(gaps) else 1.0
    width = step * max(ceil((high - low) / step / MOST_BINS), 1)
    return low - step / 2 + width * np.arange(-2, (high - low) // width + 4)


def _draws(
    fits: Fits, name: str, groups: Array, trials: Array, times: int
) -> Iterator[tuple[Array, Array]]:
    """Positions in the study, with a simulated response for each: every trial this many times."""
    known, rng = evidence(fits), np.random.default_rng(0)
    parameters = fits.parameters[np.isin(known.located(fits.parameters)[0], groups)]
    for _, simulator, values in fitted_values(fits.plan, parameters, name):
        problem, response = simulator.problem, simulator.candidate.response
        for level, prediction in enumerate(simulator.derived("predict", lambda x, p: x, values)):
            p = simulator.layout.for_model(values, level)
            asked = np.repeat(
                np.flatnonzero(trials[problem.rows] & (problem.level == level)), times
            )
            for start in range(0, len(asked), AT_ONCE):
                some = asked[start : start + AT_ONCE]
                with numerics():
                    drawn, _ = response.simulate(prediction, p, problem.probe[some], rng)
                yield problem.rows[some], drawn


def _ridges(
    edges: Array, observed: Array, predicted: dict[str, Array], colour: dict[str, str]
) -> list[Mark]:
    """The rows run downwards, so each histogram rises from its row's lower edge."""
    peak = np.max([observed, *predicted.values()], axis=(0, 2)).clip(1e-9)
    middles = (edges[1:] + edges[:-1]) / 2
    marks: list[Mark] = []
    for row, scale in enumerate(0.88 / peak):
        floor = row + 0.4
        marks.append(Curve(edges[[0, -1]], [floor, floor], GREY, 0.5))
        marks.append(Boxes(edges[:-1], edges[1:], floor, floor - scale * observed[row], BARS))
        for name, shares in predicted.items():
            marks.append(Curve(middles, floor - scale * shares[row], colour[name], 1.3))
    return marks
