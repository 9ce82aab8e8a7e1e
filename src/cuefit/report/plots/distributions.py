"""Whether a model has the shape of the estimates' distributions right, and not only their means.

The predictions are responses drawn from the fits. That holds for every kind of response, whether
it is a density or takes only some values.
"""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cuefit.errors import InputError
from cuefit.execution.runtime import numerics
from cuefit.fitting.fits import Fits
from cuefit.fitting.forward import fitted_values
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows
from cuefit.report.evidence import evidence
from cuefit.report.measures import cells, feature_columns, means
from cuefit.report.style import GREY, brief, canvas, colours, legend, name_rows, number, plain
from cuefit.responses.response import Response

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
    ax: Axes | None = None,
) -> Axes:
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
    return draw_distributions(fits, positions, groups, ax)


def draw_distributions(
    fits: Fits, positions: Sequence[int], groups: Array, ax: Axes | None = None
) -> Axes:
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
    row, labels = _rows(fits, positions[0], groups, trials)
    edges = _edges(study.response[trials])
    bins = [np.arange(len(labels) + 1), edges]
    n = np.bincount(row[trials], minlength=len(labels)).clip(1)[:, None]
    observed = np.histogram2d(row[trials], study.response[trials], bins)[0] / n
    times, predicted = ceil(DRAWS * len(labels) / trials.sum()), {}
    for name in names:
        draws = _draws(fits, name, groups, trials, times)
        counts = sum(np.histogram2d(row[trial], drawn, bins)[0] for trial, drawn in draws)
        predicted[name] = counts / (n * times)
    with canvas(ax, (5.6, 0.9 + 0.36 * max(len(labels), 4))) as ax:
        _ridges(ax, edges, observed, predicted, colours(fits.models))
        name_rows(ax, labels)
        ax.set(xlim=edges[[0, -1]], xlabel="Estimate")
        ax.set_ylabel(plain(_row_title(fits, row[trials], study.stimuli[trials])))
    return ax


def _rows(fits: Fits, position: int, groups: Array, trials: Array) -> tuple[Array, list[str]]:
    """Each trial's row, and the rows' labels.

    Rows that were sorted by the responses themselves would look narrower than any model's.
    """
    shown, stimuli = cells(fits, position, groups), fits.plan.study.stimuli
    features = np.r_[shown.values(feature_columns(fits)), stimuli[trials]]
    code, first = number_rows(*features.T)
    of_cells, of_trials = np.split(code, [len(shown.n)])
    mean = means(of_cells, shown.n, shown.values(["estimate"])[:, 0])[1]
    n_rows = max(min(len(mean), MOST_ROWS, trials.sum() // FEWEST), 1)
    place = mean.argsort(kind="stable").argsort() * n_rows // len(mean)
    row = np.full(len(trials), -1)
    row[trials] = place[of_trials]
    if n_rows == len(mean):
        return row, [
            ", ".join(f"{v:.3g}" for v in each) for each in features[first[place.argsort()]]
        ]
    pooled = (mean[place == i] for i in range(n_rows))
    return row, [f"{number(each.min())} to {number(each.max())}" for each in pooled]


def _row_title(fits: Fits, row: Array, stimuli: Array) -> str:
    if len(number_rows(*stimuli.T)[1]) > row.max() + 1:
        return "Stimuli, by mean prediction"
    return f"Stimulus ({brief(', '.join(fits.about.features))})"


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
    ax: Axes, edges: Array, observed: Array, predicted: dict[str, Array], colour: dict[str, str]
) -> None:
    """The rows run downwards, so each histogram rises from its row's lower edge."""
    peak = np.max([observed, *predicted.values()], axis=(0, 2)).clip(1e-9)
    middles = (edges[1:] + edges[:-1]) / 2
    for row, scale in enumerate(0.88 / peak):
        floor = row + 0.4
        ax.axhline(floor, color=GREY, lw=0.4)
        ax.stairs(floor - scale * observed[row], edges, baseline=floor, fill=True, color=BARS)
        for name, shares in predicted.items():
            ax.plot(middles, floor - scale * shares[row], color=colour[name], lw=1)
    lines = {name: Line2D([], [], color=colour[name]) for name in predicted}
    legend(ax, {"observed": Patch(color=BARS), **lines}, handlelength=1.2)
