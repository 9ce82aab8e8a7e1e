"""The report on a fit: which sections it has, and what goes into each."""

from collections.abc import Sequence

import numpy as np

from cuefit.errors import InputError
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report import conclusion, fit_tables
from cuefit.report.estimates import spreads
from cuefit.report.evidence import Evidence, evidence
from cuefit.report.flags import exclusion_blocks, flag_blocks
from cuefit.report.measures import Measure, cells, measures
from cuefit.report.methods.data import file_names, is_example, pooled
from cuefit.report.methods.sections import method_sections, methods
from cuefit.report.page import Block, Location, Plot, Section, write_page
from cuefit.report.people import people_blocks
from cuefit.report.plots.comparison import (
    best_chart,
    scores_chart,
    strategies_chart,
    switches_chart,
    weights_chart,
)
from cuefit.report.plots.distributions import SHOWN, can_draw, distributions_chart
from cuefit.report.plots.parameters import parameters_chart
from cuefit.report.plots.predictions import (
    MOST_STIMULI,
    POOLS,
    is_binned,
    predictions_chart,
    shows_stimuli,
    stimuli_chart,
)
from cuefit.report.plots.space import has_space, space_caption, space_chart
from cuefit.report.wording import capital, counted, paragraph, series, some

MOST_MODELS = 6
"""Each plot takes time to read, so only the leading models get one."""
MOST_POOLED = 40
"""Distributions run each participant's models again, and more people would change them little."""
MOST_DOTS = 1500
"""More stimuli than this, of several fits, would hide each other in one plane."""


def write_report(
    fits: Fits,
    path: Location,
    title: str | None = None,
    sections: Sequence[Section] = (),
    *,
    figures: Location | None = None,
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
    figures
        A folder in which to save each numbered figure as an SVG file too.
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
    made += [*sections, *method_sections(fits.plan, methods(fits))]
    made.append(Section("Participants", people_blocks(fits) if anything else []))
    shown = [section for section in made if section.blocks]
    write_page(path, title or _title(fits), shown, conclusion.conclusion(fits), figures=figures)


def _title(fits: Fits) -> str:
    task = {"speeded": "speeded classification"}.get(fits.about.task, fits.about.task)
    task = series(fits.about.asks) or task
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
        behind = Plot(scores_chart(fits), caption)
        return [text, behind, summary, fit_tables.scores_table(fits)]
    weights = f"Each {known.unit}'s model weights: a bar of one colour is a clear result."
    if known.criterion not in known.weights:
        weights += " They rest on the fitted trials alone."
    return [
        text,
        Plot(best_chart(fits), f"How often each model is best by {known.title}, and how clearly."),
        Plot(scores_chart(fits), f"A dot per {known.unit}, and a bar at the median."),
        Plot(weights_chart(fits), weights),
        summary,
        fit_tables.best_table(fits),
        fit_tables.scores_table(fits),
    ]


def _levels(fits: Fits) -> list[Block]:
    known = evidence(fits)
    if len(known.level.categories) < 2 or len(fits.models) == 1:
        return []
    blocks: list[Block] = [conclusion.change(fits)]
    if known.groups["participant"].nunique() > 1:
        blocks.append(
            Plot(strategies_chart(fits), "The strategy of each participant's best model.")
        )
    if known.unit == "fit":
        whose = "The pooled group's" if pooled(fits.plan.study) else "Each participant's"
        caption = f"{whose} course. Paler tiles have moderate or weak evidence."
        blocks.append(Plot(switches_chart(fits), caption))
    return blocks


def _leading(known: Evidence) -> list[int]:
    """One participant's page has only the best and the runner-up."""
    fitted = [i for i in known.ranked if np.isfinite(known.delta[:, i]).any()]
    return fitted[: 2 if len(known.groups) == 1 else MOST_MODELS]


def _predictions(fits: Fits) -> list[Block]:
    known = evidence(fits)
    blocks: list[Block] = []
    for measure in measures(fits).values():
        best = cells(fits, what=measure)
        blocks.append(_prediction_caption(fits, measure))
        blocks += [Plot(predictions_chart(fits, i, measure)) for i in _leading(known)]
        if shows_stimuli(fits, measure, best):
            chart = stimuli_chart(fits, _leading(known)[:3], measure)
            blocks.append(Plot(chart, _stimuli_caption(fits, measure)))
    return blocks


def _stimuli_caption(fits: Fits, measure: Measure) -> str:
    known, n = evidence(fits), len(np.unique(cells(fits, what=measure).stimulus))
    spread = f", with its standard error over {known.unit}s" if len(known.groups) > 1 else ""
    caption = f"The mean for each stimulus{spread}, and the models' predictions."
    if n > MOST_STIMULI:
        caption += f" The {n:,} stimuli are pooled with their neighbours into {POOLS} points."
    if fits.plan.builder.levels or fits.plan.study.reading.memory_columns:
        caption += " A stimulus's trials are pooled over the conditions."
    if measure.question == "typicality":
        caption += " If a stimulus was rated for several categories, those ratings are pooled."
    return caption


def _prediction_caption(fits: Fits, measure: Measure) -> str:
    known, best = evidence(fits), cells(fits, what=measure)
    several, shown = len(known.groups) > 1, len(_leading(known))
    dot = f"{known.unit} and stimulus" if several else "stimulus"
    if pooled(fits.plan.study):
        dot = "participant and stimulus"
    if len(measure.observed) > 1:
        dot += " and label"
    caption = (
        f"Observed against predicted {measure.title}, with a dot per {dot}. R² is the share of the "
        "dots' variance that the model explains."
    )
    if is_binned(measure, best):
        caption = (
            "Few stimuli are repeated, so trials are pooled in tenths of predicted probability; "
            "larger dots hold more trials. A good model has its dots on the diagonal, and the "
            "large ones near the corners."
        )
    if several and len(fits.models) > 1:
        caption += f" Grey dots are {known.unit}s that another model fits better."
    if best.tested.any():
        caption += " Triangles are stimuli that were only predicted."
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
        blocks.append(Plot(distributions_chart(fits, leading, some), caption))
    # Pooling blurs one person's modes, and makes modes of the differences between people.
    example = fitted[known.wins[fitted, leading[0]].argmax()]
    level = f", {known.by} {known.level[example]}" if known.by else ""
    caption = f"{capital(conclusion.whom(fits, example))}{level}."
    if len(fitted) > 1 and len(fits.models) > 1 and known.wins[example, leading[0]]:
        caption += f" This is the first for whom {known.models[leading[0]]} is best."
    return [*blocks, Plot(distributions_chart(fits, leading, np.array([example])), caption)]


def _evenly(n: int, most: int) -> Array:
    """At most this many of `n` positions, evenly spaced."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(int)


def _rt_distributions(fits: Fits) -> list[Block]:
    if not fits.plan.candidates[0].response.rt_curves:
        return []
    # Importing SciPy would slow every other report.
    from cuefit.report.plots.response_times import rt_quantiles_chart

    known = evidence(fits)
    winners = [i for i in known.ranked if known.wins[:, i].any()][:3]  # each must be compiled
    try:
        plots = [Plot(rt_quantiles_chart(fits, fits.models[i])) for i in winners]
    except InputError:
        return ["No stimulus has a correct answer, so errors cannot be shown apart."]
    mean = f", averaged over {known.unit}s" if len(known.groups) > 1 else ""
    return [f"RT quantiles of correct responses and of errors{mean}.", *plots]


def _space(fits: Fits) -> list[Block]:
    """Everyone in one plane, unless blocks or dots are so many that only their own plots read."""
    known = evidence(fits)
    if not has_space(fits):
        return []
    several = len(known.groups) > 1
    if several and (known.by or len(np.unique(cells(fits).stimulus)) > MOST_DOTS):
        return []
    together = "All participants together; each has their own plot below." if several else ""
    chart = space_chart(fits, np.arange(len(known.groups)))
    return [Plot(chart, paragraph(together, space_caption(fits)))]


def _parameters(fits: Fits) -> list[Block]:
    known = evidence(fits)
    if fits.parameters.empty:
        return []
    units = ["Time parameters are in ms."] if fits.about.task == "speeded" else []
    best = fit_tables.estimates_table(fits, winning=True)
    if len(known.groups) == 1:
        tables = [best, fit_tables.estimates_table(fits, winning=False)]
        return [*units, *(table for table in tables if len(table.frame))]
    having = [i for i in known.ranked if spreads(fits, i)]
    text = paragraph(
        f"A dot per {known.unit}, and a bar at the median. Each row runs between the values "
        "printed beside it; far outliers sit at its ends.",
        f"Grey dots are {known.unit}s that another model fits better."
        if len(fits.models) > 1
        else "",
        *units,
    )
    plots = [Plot(parameters_chart(fits, i), _unidentified(fits, i)) for i in having[:MOST_MODELS]]
    blocks: list[Block] = [text, *plots, fit_tables.spread_table(fits, having)] if having else []
    return [*blocks, best] if len(best.frame) else blocks


def _unidentified(fits: Fits, position: int) -> str:
    counts = {name: each.unidentified for name, each in spreads(fits, position).items()}
    listed = some(f"{name} ({n:,})" for name, n in counts.items() if n)
    return f"Estimates that are not identifiable are left out: {listed}." if listed else ""
