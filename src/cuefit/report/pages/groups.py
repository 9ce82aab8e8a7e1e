"""The page of a random-effects model selection."""

import numpy as np
import pandas as pd

from cuefit.inference.group_selection import Groups
from cuefit.report.charts.chart import ROW, Axis, Chart, Curve, Dots, Mark, rows
from cuefit.report.labels import distinct
from cuefit.report.methods.references import cited
from cuefit.report.page import Block, Location, Plot, Section, write_page
from cuefit.report.palette import FAINT, colours
from cuefit.report.tables import Table, spaced
from cuefit.report.wording import paragraph


def write_groups(groups: Groups, path: Location, *, figures: Location | None = None) -> None:
    """Write the page of a group analysis, which begins with which model is the most frequent.

    Parameters
    ----------
    groups
        What `cuefit.inference.groups` returned.
    path
        The HTML file to write.
    figures
        A folder in which to save each figure as an SVG file too.
    """
    conditions = groups.conditions()
    titles = distinct(conditions, 44)
    frequencies: list[Block] = [
        "Each model's estimated share of the population, with its 95% interval. The upright line "
        "marks equal shares. The protected exceedance is the probability that a model is the most "
        "frequent, allowing for the risk that all are equally frequent (the omnibus risk).",
        *(Plot(_chart(*each)) for each in zip(titles, conditions.values(), strict=True)),
        Table(spaced(groups.frequencies), "The frequencies", digits=3),
    ]
    sections = [Section("Frequencies", [*frequencies, *groups.notes()])]
    if len(groups.differences):
        tests = groups.differences.dropna(axis=1, how="all")
        table = Table(spaced(tests), "Whether the frequencies differ")
        sections.append(Section("Differences between conditions", [table]))
    text = _methods(groups)
    sections += [
        Section("Participants", [_likeliest(groups.attributions)]),
        Section("Methods", [text]),
        Section("References", cited([text], ())),
    ]
    write_page(path, "Models in the group", sections, groups.conclusion, figures=figures)


def _chart(title: str, table: pd.DataFrame) -> Chart:
    y = rows(table["model"])
    marks: list[Mark] = [Curve([1 / len(table)] * 2, y.ends, FAINT, 1)]
    estimates = table[["frequency", "low", "high"]].to_numpy()
    for row, colour in enumerate(colours(table["model"]).values()):
        frequency, *interval = estimates[row]
        marks += [Curve(interval, [row, row], colour), Dots(frequency, row, colour, 7)]
    return Chart(
        Axis("Share of the population", (0, 1)), y, marks, title=title, height=ROW * len(table)
    )


def _likeliest(attributions: pd.DataFrame) -> Table:
    """Each participant has a row for every model, in the same order."""
    models = attributions["model"].nunique()
    probability = attributions["probability"].to_numpy().reshape(-1, models)
    top = attributions.iloc[models * np.arange(len(probability)) + probability.argmax(1)]
    return Table(top, "Each participant's likeliest model, given the others' data", digits=2)


def _methods(groups: Groups) -> str:
    sentences = [
        "We estimated how frequent each model is in the population by random-effects model "
        "selection (Stephan et al., 2009), from a uniform prior, with protected exceedance "
        f"probabilities (Rigoux et al., 2014). Each participant's evidence came from "
        f"{groups.evidence}. The intervals come from sampling the posterior."
    ]
    if len(groups.differences):
        sentences.append(
            "We tested whether the frequencies differ by shuffling the conditions, within each "
            "participant who was in several, with the chi-square of conditions by attributed "
            "models as the statistic."
        )
        if groups.differences["log_bayes_factor"].notna().any():
            sentences.append(
                "For separate groups, p is the larger of that test's and a likelihood-ratio "
                "test's, and the Bayes factor compares separate frequencies with shared ones."
            )
    return paragraph(*sentences, *groups.notes())
