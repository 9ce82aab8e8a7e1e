"""The page of a hierarchical fit."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from cuefit.report.labels import number
from cuefit.report.methods.data import described
from cuefit.report.methods.estimation import objective, responses
from cuefit.report.methods.sections import method_sections
from cuefit.report.page import Block, Location, Plot, Section, write_page
from cuefit.report.plots.bayes import plot_posterior, plot_predictive
from cuefit.report.style import panels
from cuefit.report.tables import Table, spaced
from cuefit.report.wording import counted, paragraph, series

if TYPE_CHECKING:
    from cuefit.bayes.posterior import Posterior

MOST_PANELS, MOST_NAMED = 24, 4


def _table(frame: pd.DataFrame, caption: str = "") -> Table:
    """R-hat needs its third decimal place, and a number of draws needs none."""
    frame = frame.drop(columns=["mean", "sd"], errors="ignore")
    rhats = {n: frame[n].map("{:.3f}".format, na_action="ignore") for n in frame if "rhat" in n}
    counts = {name: frame[name] // 1 for name in frame if "ess" in name.split("_")}
    return Table(spaced(frame.assign(**rhats, **counts)), caption)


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
            blocks.append(
                "Medians and 95% intervals of each person, and in colour the typical value."
            )
            for name in names:
                (ax,) = panels(1, size=(2.2, 1.9))
                blocks.append(Plot(plot_posterior(posterior, name, model, ax)))
    if len(effects):
        caption = "Differences between the conditions' typical values."
        blocks.append(_table(effects, caption))
    checks = posterior.predictive[posterior.predictive["model"] == model]
    pooled = checks[checks["participant"] == ""]
    shown = pooled[["measure", "condition"]].drop_duplicates()[:MOST_PANELS]
    # Replicates of a proportion often equal it, to within single precision.
    slack = 1e-6 * checks["observed"].abs()
    inside = checks["observed"].between(checks["low"] - slack, checks["high"] + slack)
    caption = (
        f"Posterior predictive check. The intervals hold {inside[pooled.index].mean():.0%} of "
        f"these means, and {inside.drop(pooled.index).mean():.0%} of single participants' means."
    )
    blocks.append(caption)
    for measure, condition in shown.itertuples(index=False):
        blocks.append(Plot(plot_predictive(posterior, model, measure, "", condition)))
    if len(group):
        blocks.append(Table(own(posterior.priors), "The priors, in the same units."))
    return Section(model, blocks)


def write_posterior(
    posterior: "Posterior", path: Location, *, figures: Location | None = None
) -> None:
    """Write the page of a hierarchical fit, which begins with what it shows, if it converged.

    Parameters
    ----------
    posterior
        What `cuefit.bayes.sample` returned.
    path
        The HTML file to write.
    figures
        A folder in which to save each figure as an SVG file too.
    """
    checks = posterior.diagnostics.drop(columns=["problems", "flags"])
    loo = posterior.loo.drop(columns=["n", "max_pareto_k"])
    scores = "Expected log predictive density (elpd) of left-out trials; higher is better."
    sections = [
        Section("Convergence", [_table(checks)]),
        Section("Prediction", [Table(spaced(loo), scores, digits=1), *posterior.notes()]),
        *(_model_section(posterior, model) for model in posterior.models),
        *method_sections(posterior.plan, _methods(posterior)),
    ]
    lead, alarm = _conclusion(posterior), not posterior.converged
    write_page(path, "Hierarchical fit", sections, lead, alarm, figures=figures)


def _methods(posterior: "Posterior") -> list[str]:
    plan = posterior.plan
    fitted = (
        f"We fitted {counted(len(posterior.models), 'model')} (see the table) to all participants "
        f"at once by hierarchical Bayes, with {objective(plan)}."
    )
    priors = "The priors are in each model's section, and the sampler's settings in settings.toml."
    return [paragraph(*described(plan)), paragraph(fitted, *responses(plan), priors)]


def _conclusion(posterior: "Posterior") -> str:
    """The headline says whether it converged, and which model predicts best."""
    if not posterior.converged or posterior.group.empty:
        return posterior.headline
    model = posterior.loo["model"].iloc[0]
    effects = posterior.effects[posterior.effects["model"] == model]
    typical = posterior.group.query("model == @model and statistic == 'typical'")
    if len(effects):
        clear = effects[(effects["low"] > 0) | (effects["high"] < 0)]
        parts = [
            f"{row.parameter} is {'higher' if row.median > 0 else 'lower'} in {row.condition} "
            f"than in {row.minus}, with a difference of {_estimate(row)}"
            for row in clear.itertuples()
        ]
        none = "no parameter clearly differs between conditions: every 95% interval includes 0"
        finding = f"In {model}, {_first(parts, 'differences exclude 0') or none}."
    else:
        parts = [f"{row.parameter} {_estimate(row)}" for row in typical.itertuples()]
        finding = f"In {model}, the typical person has {_first(parts, 'parameters are below')}."
    several = len(posterior.models) > 1
    return paragraph(*([posterior.headline, finding] if several else [finding, posterior.headline]))


def _estimate(row: Any) -> str:
    return f"{number(row.median)} (95% interval {number(row.low)} to {number(row.high)})"


def _first(parts: list[str], more: str) -> str:
    if len(parts) <= MOST_NAMED + 1:
        return series(parts)
    return f"{series(parts[:MOST_NAMED])}; {len(parts) - MOST_NAMED} more {more}"
