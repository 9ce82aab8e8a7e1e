"""The report on a fit: which sections it has, and what goes into each."""

from collections.abc import Callable, Sequence
from os import PathLike

import numpy as np
from matplotlib.axes import Axes

from cuefit.errors import InputError
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report import conclusion, fit_tables
from cuefit.report.evidence import Evidence, evidence
from cuefit.report.flags import exclusion_blocks, flag_blocks
from cuefit.report.measures import Measure, cells, measures, stimulus_codes
from cuefit.report.methods import file_names, is_example, methods
from cuefit.report.page import Block, Plot, Section, Table, write_page
from cuefit.report.plots.bounds import is_exact
from cuefit.report.plots.comparison import (
    plot_best,
    plot_scores,
    plot_strategies,
    plot_switches,
    plot_weights,
)
from cuefit.report.plots.distributions import SHOWN, can_draw, draw_distributions
from cuefit.report.plots.parameters import plot_parameters
from cuefit.report.plots.predictions import MOST_STIMULI, is_binned, plot_predictions, plot_stimuli
from cuefit.report.plots.space import has_space, plot_space
from cuefit.report.references import cited
from cuefit.report.specification import models_table, options_table
from cuefit.report.style import brief, canvas, panels, plain
from cuefit.report.wording import counted, paragraph

MOST_MODELS, MOST_PANELS = 6, 9
"""Each panel takes time to draw and to read, so only the leading models get one."""
MOST_POOLED = 40
"""Distributions run each participant's models again, and more people would change them little."""


def write_report(
    fits: Fits,
    path: str | PathLike[str],
    title: str | None = None,
    sections: Sequence[Section] = (),
) -> None:
    """Write one self-contained page on these fits.

    Parameters
    ----------
    fits
        What `cuefit.fit` returned.
    path
        The HTML file to write.
    title
        By default, the task and the data files.
    sections
        Sections of your own, which go before the methods.
    """
    results = {
        "Best model" if len(fits.models) > 1 else "Fit": _comparison,
        f"Strategy by {evidence(fits).by}": _levels,
        "Observed and predicted": _predictions,
        "Distributions of estimates": _distributions,
        "RT distributions": _rt_distributions,
        "Stimulus space": _space,
        "Parameters": _parameters,
    }
    anything = evidence(fits).wins.any()
    made = [Section(name, blocks(fits)) for name, blocks in results.items() if anything]
    made.append(Section("Flags and exclusions", [*flag_blocks(fits), *exclusion_blocks(fits)]))
    made += [*sections, *_methods(fits)]
    shown = [section for section in made if section.blocks]
    write_page(path, title or _title(fits), shown, conclusion.conclusion(fits))


def _title(fits: Fits) -> str:
    task = {"speeded": "speeded classification"}.get(fits.about.task, fits.about.task)
    files = file_names(fits.plan.study)
    title = f"Models of {task}: {files}" if files else f"Models of {task}"
    return f"{title} (simulated)" if is_example(fits.plan.study) else title


def _comparison(fits: Fits) -> list[Block]:
    known, summary = evidence(fits), fit_tables.summary_table(fits)
    if len(fits.models) == 1:
        return [summary, fit_tables.scores_table(fits)]
    text = paragraph(
        conclusion.strategies(fits), conclusion.agreement(fits), conclusion.goodness(fits)
    )
    if len(known.groups) == 1:
        caption = "Each model's distance from the best one."
        if not known.criterion.endswith("rmsd"):
            caption += " The upright lines mark moderate and strong evidence."
        behind = Plot(plot_scores(fits), caption)
        return [text, behind, summary, fit_tables.scores_table(fits)]
    weights = f"Each {known.unit}'s model weights: a bar of one colour is a clear result."
    if known.criterion not in known.weights:
        weights += " They rest on the fitted trials alone."
    return [
        text,
        Plot(plot_best(fits), f"How often each model is best by {known.title}, and how clearly."),
        Plot(plot_scores(fits), f"A dot per {known.unit}, and a bar at the median."),
        summary,
        Plot(plot_weights(fits), weights),
        fit_tables.best_table(fits),
        fit_tables.scores_table(fits),
    ]


def _levels(fits: Fits) -> list[Block]:
    known = evidence(fits)
    if len(known.level.categories) < 2 or len(fits.models) == 1:
        return []
    blocks: list[Block] = [conclusion.change(fits)]
    if known.groups["participant"].nunique() > 1:
        blocks.append(Plot(plot_strategies(fits), "The strategy of each participant's best model."))
    if known.unit == "fit":
        caption = "Each participant's course. Paler tiles have moderate or weak evidence."
        blocks.append(Plot(plot_switches(fits), caption))
    return blocks


def _leading(known: Evidence) -> list[int]:
    """One participant's page must be quick, so it has only the best and the runner-up."""
    fitted = [i for i in known.ranked if np.isfinite(known.delta[:, i]).any()]
    return fitted[: 2 if len(known.groups) == 1 else MOST_MODELS]


def _grid(draw: Callable[[Axes, int], object], items: Sequence[int]) -> Axes:
    """Panels in full rows where that can be, with axis titles only at the edges."""
    across = 4 if len(items) in (4, 7, 8) else 3
    axes = panels(len(items), across, (8.2 / across, 0.3 + 6.6 / across))
    for i, (ax, item) in enumerate(zip(axes, items, strict=True)):
        draw(ax, item)
        ax.yaxis.label.set_visible(i % across == 0)
        ax.xaxis.label.set_visible(i + across >= len(items))
    return axes[0]


def _predictions(fits: Fits) -> list[Block]:
    known, best = evidence(fits), cells(fits)
    several, leading = len(known.groups) > 1, _leading(known)
    n_stimuli = len(stimulus_codes(fits, best)[1])
    blocks: list[Block] = []
    for name, measure in measures(fits).items():
        binned, caption = is_binned(measure, best), _prediction_caption(fits, measure)
        grid = _grid(lambda ax, i, n=name: plot_predictions(fits, fits.models[i], n, ax), leading)  # type: ignore[misc]
        blocks.append(Plot(grid, caption))
        if len(fits.about.features) == 1 or (n_stimuli <= MOST_STIMULI and not binned):
            pooled = ", pooled with its neighbours" if n_stimuli > MOST_STIMULI else ""
            spread = f", with its standard error over {known.unit}s" if several else ""
            caption = f"The mean for each stimulus{pooled}{spread}, and the models' predictions."
            blocks.append(Plot(plot_stimuli(fits, measure=name), caption))
    return blocks


def _prediction_caption(fits: Fits, measure: Measure) -> str:
    known, best = evidence(fits), cells(fits)
    several, shown = len(known.groups) > 1, len(_leading(known))
    dot = f"{known.unit} and stimulus" if several else "stimulus"
    if len(measure.observed) > 1:
        dot += " and label"
    caption = f"A dot per {dot}. R² is the share of the dots' variance that the model explains."
    if is_binned(measure, best):
        caption = (
            "Few stimuli are repeated, so trials are pooled in tenths of predicted probability; "
            "larger dots hold more trials. A good model has its dots on the diagonal, and the "
            "large ones near the corners."
        )
    if several and len(fits.models) > 1:
        caption += f" Grey: {known.unit}s that another model fits better."
    if (best.frame["set"] == "tested").any():
        caption += " Triangles: stimuli that were only predicted."
    if shown < len(fits.models):
        caption += f" The {shown} leading models are shown."
    return caption


def _distributions(fits: Fits) -> list[Block]:
    known = evidence(fits)
    leading = [i for i in _leading(known) if can_draw(fits, known.models[i])][:2]
    fitted = np.flatnonzero(np.isfinite(known.delta[:, leading]).all(1))
    if not leading or not len(fitted):
        return []
    blocks: list[Block] = [
        "Models that predict the same means may differ in how the estimates scatter around them. "
        "The bars are the estimates, and the lines are responses simulated from the fits. Each "
        f"row is scaled to its own peak, and the axis spans the middle {SHOWN:.0%} of estimates."
    ]
    if len(fitted) > 1:
        some = fitted[_evenly(len(fitted), MOST_POOLED)]
        caption = f"Pooled over {counted(len(some), known.unit)}, each with their own parameters."
        if len(some) < len(fitted):
            caption += f" They are evenly spaced among the {len(fitted):,}."
        blocks.append(Plot(draw_distributions(fits, leading, some), caption))
    # Pooling blurs one person's modes, and makes modes of the differences between people.
    example = fitted[known.wins[fitted, leading[0]].argmax()]
    caption = f"Participant {', '.join(known.groups.iloc[example])}."
    if len(fitted) > 1 and len(fits.models) > 1 and known.wins[example, leading[0]]:
        caption += f" This is the first for whom {known.models[leading[0]]} is best."
    return [*blocks, Plot(draw_distributions(fits, leading, np.array([example])), caption)]


def _evenly(n: int, most: int) -> Array:
    """At most this many of `n` positions, evenly spaced."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(int)


def _rt_distributions(fits: Fits) -> list[Block]:
    if not fits.plan.candidates[0].response.rt_curves:
        return []
    from cuefit.report.plots.response_times import (
        plot_rt_quantiles,  # SciPy would slow every other report
    )

    known = evidence(fits)
    winners = [i for i in known.ranked if known.wins[:, i].any()][:3]  # each must be compiled
    try:
        grid = _grid(lambda ax, i: plot_rt_quantiles(fits, fits.models[i], ax), winners)
    except InputError:
        return ["No stimulus has a correct answer, so errors cannot be shown apart."]
    mean = f", averaged over {known.unit}s" if len(known.groups) > 1 else ""
    return [Plot(grid, f"RT quantiles of correct responses and of errors{mean}.")]


def _space(fits: Fits) -> list[Block]:
    if not has_space(fits):
        return []
    known = evidence(fits)
    whose = f"each {known.unit}'s best model" if len(known.groups) > 1 else "the best model"
    winners = [fits.models[i] for i in set(known.wins[known.wins.any(1)].argmax(1))]
    rough = [m for m in winners if not is_exact(fits, m) and fits.about.strategies[m] != "guessing"]
    caption = (
        "Each stimulus's commonest response, larger where responses agree more (a cross if they "
        f"are split evenly), and the bound of {whose}."
    )
    if rough:
        caption += (
            " A thin line shows where a model's likeliest response changes, interpolated between "
            "the stimuli."
        )
    if fits.plan.builder.levels:
        caption += " A bound that varies has a line per condition."
    return [Plot(plot_space(fits), caption), *_space_panels(fits)]


def _space_panels(fits: Fits) -> list[Block]:
    """One per level of --by, or else one per participant."""
    known = evidence(fits)
    fitted = np.flatnonzero(known.wins.any(1))
    if len(known.level.categories) > 1:
        noun, names = "level", list(known.level[fitted].remove_unused_categories().categories)
        titles = [brief(f"{known.by} {name}") for name in names]
    else:
        noun, names = "participant", list(known.groups["participant"].iloc[fitted])
        pairs = zip(names, known.winner[fitted], strict=True)
        titles = [f"{brief(name, 10)}: {brief(winner, 18)}" for name, winner in pairs]
    if len(names) < 2:
        return []

    def draw(ax: Axes, i: int) -> None:
        with canvas(plot_space(fits, **{noun: names[i]}, key=False, ax=ax)):
            ax.set_title(plain(titles[i]))

    some = _evenly(len(names), MOST_PANELS)
    sample = f"{len(some)} of the {counted(len(names), noun)}, evenly spaced in order"
    which = f"each {noun}" if len(some) == len(names) else sample
    return [Plot(_grid(draw, some.tolist()), f"The same for {which}.")]


def _parameters(fits: Fits) -> list[Block]:
    known = evidence(fits)
    if fits.parameters.empty:
        return []
    units = ["Time parameters are in ms."] if fits.about.task == "speeded" else []
    best = fit_tables.estimates_table(fits, winning=True)
    if len(known.groups) == 1:
        tables = [best, fit_tables.estimates_table(fits, winning=False)]
        return [*units, *(table for table in tables if len(table.frame))]
    having = [i for i in known.ranked if fits.models[i] in set(fits.parameters["model"])]
    text = paragraph(
        f"A dot per {known.unit}, and a bar at the median. Each row runs between the values "
        "printed beside it; far outliers sit at its ends.",
        f"Grey dots are {known.unit}s that another model fits better."
        if len(fits.models) > 1
        else "",
        *units,
    )
    plots = [Plot(plot_parameters(fits, fits.models[i])) for i in having[:MOST_MODELS]]
    blocks: list[Block] = [text, *plots, fit_tables.spread_table(fits, having)]
    return [*blocks, best] if len(best.frame) else blocks


def _methods(fits: Fits) -> list[Section]:
    text, models = methods(fits), models_table(fits.plan)
    tables = [Table(models, "The models"), Table(options_table(fits.plan), "Options", folded=True)]
    references = cited(text, (work for c in fits.plan.candidates for work in c.model.references))
    return [Section("Methods", [*text, *tables]), Section("References", references)]
