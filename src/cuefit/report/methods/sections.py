"""The methods and the references of a page."""

from collections.abc import Sequence

from cuefit.fitting.fits import Fits
from cuefit.fitting.plan import Plan
from cuefit.report.methods.data import data
from cuefit.report.methods.estimation import comparison, estimation
from cuefit.report.methods.references import cited
from cuefit.report.methods.specification import models_table, options_table
from cuefit.report.page import Section
from cuefit.report.tables import Table


def methods(fits: Fits) -> list[str]:
    """Paragraphs on the data, the estimation and the comparison."""
    return list(filter(None, [data(fits), estimation(fits), comparison(fits)]))


def method_sections(plan: Plan, text: Sequence[str]) -> list[Section]:
    """These paragraphs with the plan's models and options, and the works that they all cite."""
    timed = ". Times are in ms." if plan.candidates[0].model.task == "speeded" else ""
    tables = [
        Table(models_table(plan), f"The models{timed}"),
        Table(options_table(plan), "Options, as typed on the command line", folded=True),
    ]
    references = cited(text, (work for each in plan.candidates for work in each.model.references))
    methods = Section("Methods", [*text, *tables])
    return [methods, Section("References", references)] if references else [methods]
