"""A section for each participant: their data, their best model's predictions, estimates and flags.

It works on arrays, since picking rows from data frames would take seconds for 200 people's blocks.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.charts.chart import COLUMN, Chart
from cuefit.report.conclusion import verdict, whom
from cuefit.report.estimates import foremost, marks
from cuefit.report.evidence import NO_VERDICT, evidence
from cuefit.report.flags import doubtful, shortened
from cuefit.report.labels import number
from cuefit.report.measures import cells, measures
from cuefit.report.methods.phrases import reason
from cuefit.report.page import Block, Card, People, Person, Plot
from cuefit.report.plots.bounds import bounds
from cuefit.report.plots.predictions import predictions_chart, shows_stimuli, stimuli_chart
from cuefit.report.plots.space import has_space, space_caption, space_chart
from cuefit.report.tables import Column, Grid, cell
from cuefit.report.wording import capital, counted, paragraph

CARD = 214
"""The width of a chart at one level of --by, as the page's style prints it."""


def people_blocks(fits: Fits) -> list[Block]:
    """With a single fit, the whole page is that participant's section."""
    known = evidence(fits)
    if len(known.groups) == 1:
        return []
    if has_space(fits):  # a model's bounds are quicker to work out all at once
        for position in np.unique(known.wins.argmax(1)):
            bounds(fits, position, np.flatnonzero(known.wins[:, position]))
    writer, groups = _Writer(fits), defaultdict(list)
    names = known.groups["participant"].tolist()
    for group in known.level.codes.argsort(kind="stable"):
        groups[names[group]].append(group)
    each = [writer.person(name, groups[name]) for name in dict.fromkeys(names)]
    apart = f", for each {known.by}" if known.by else ""
    text = (
        f"Each participant's responses beside their best model's predictions{apart}, with its "
        "estimates and flags."
    )
    return [paragraph(text, space_caption(fits) if has_space(fits) else ""), People(each)]


class _Writer:
    def __init__(self, fits: Fits):
        self.fits, self.known = fits, evidence(fits)
        rows, table = self.known.rows, fits.parameters
        self.flags = np.array(list(map(shortened, fits.table["flags"])), object)[rows]
        self.doubtful = doubtful(fits.table["flags"])[rows]
        self.n = fits.table["n"].to_numpy()[rows].max(1)
        self.scores = fits.compare()["score"].to_numpy(float)[rows]
        self.levels = [
            ", ".join(f"{name} {value}" for name, value in row.items() if name != "participant")
            for row in self.known.groups.to_dict("records")
        ]
        self.estimates: dict[tuple[int, int], list[tuple]] = defaultdict(list)
        numbers = table[["value", "low", "high"]].to_numpy(float).tolist()
        located = zip(*self.known.located(table), strict=True)
        for fit, *row in zip(located, table["parameter"], numbers, marks(fits), strict=True):
            self.estimates[fit].append(tuple(row))
        self.left_out: dict[str, list[str]] = defaultdict(list)
        for name, why, n in fits.left_out[["participant", "reason", "n"]].to_numpy():
            self.left_out[name].append(f"{counted(n, 'trial')} ({reason(why, fits.plan)})")

    def person(self, name: str, groups: list[int]) -> Person:
        left_out = f"Left out: {'; '.join(self.left_out[name])}." if self.left_out[name] else ""
        title = capital(whom(self.fits, groups[0]))
        if self.known.by:
            cards = [Card(self.levels[group], self._card(group)) for group in groups]
            return Person(name, title, [paragraph(self._course(groups), left_out), *cards])
        (group,) = groups
        plots = [Plot(chart) for chart in self._charts(group, COLUMN)]
        text = paragraph(self._verdict(group), left_out)
        return Person(name, title, [text, *plots, *self._estimates(group), *self._models(group)])

    def _verdict(self, group: int) -> str:
        return paragraph(
            verdict(self.known, group), f"Fitted to {counted(self.n[group], 'trial')}."
        )

    def _card(self, group: int) -> list[Block]:
        plots = [Plot(replace(chart, title="")) for chart in self._charts(group, CARD)]
        # A rival's flag matters here only if it could change the winner.
        flagged = np.flatnonzero(self.known.wins[group] | self.doubtful[group])
        flags = [
            f"Flags of {self.known.models[i]}: {self.flags[group, i]}."
            for i in flagged
            if self.flags[group, i]
        ]
        return [*plots, self._verdict(group), *self._estimates(group), *flags]

    def _course(self, groups: list[int]) -> str:
        """Runs of levels with one winner."""
        known, runs = self.known, []
        if len(groups) < 2 or len(known.models) < 2:
            return ""
        for winner, run in groupby(groups, lambda group: known.winner[group]):
            first, *rest = (known.level[group] for group in run)
            runs.append(f"{first}{f' to {rest[-1]}' if rest else ''}: {winner}")
        return f"Best model by {known.by}. {'; '.join(runs)}."

    def _ranked(self, group: int) -> Array:
        """The models that have a fit: the winners in their own order, then the nearest first."""
        behind = np.where(self.known.wins[group], 0, self.known.delta[group])
        return behind.argsort(kind="stable")[: np.isfinite(behind).sum()]

    def _charts(self, group: int, width: float) -> list[Chart]:
        """A card has room for one picture of each measure, and a whole section for two."""
        fits, own = self.fits, np.array([group])
        if not self.known.wins[group].any():
            return []
        ranked, charts = self._ranked(group), []
        for i, what in enumerate(measures(fits).values()):
            views, shown = [], cells(fits, None, own, what)
            if not len(shown.rows):  # a question that was not put here
                continue
            if i == 0 and has_space(fits):
                views.append(space_chart(fits, own, width=width))
            elif shows_stimuli(fits, what, shown):
                views.append(stimuli_chart(fits, ranked[:2], what, own, widest=width))
            if not views or width == COLUMN:
                views.append(predictions_chart(fits, ranked[0], what, own, width))
            charts += views
        return charts

    def _estimates(self, group: int) -> list[Grid]:
        known, grids = self.known, []
        winners = np.flatnonzero(known.wins[group]).tolist()
        for position in (i for i in winners if self.estimates[group, i]):
            every = {row[0]: row for row in self.estimates[group, position]}
            shown, left_out = foremost(self.fits, {n: row[1][0] for n, row in every.items()})
            names, numbers, marked = zip(*map(every.__getitem__, shown), strict=True)
            intervals = [
                _interval(low, high, mark)
                for (_, low, high), mark in zip(numbers, marked, strict=True)
            ]
            columns = [
                Column("parameter", names),
                Column("estimate", [_estimate(value) for value, _, _ in numbers], numeric=True),
                Column("95% interval", intervals),
            ]
            named = len(winners) > 1 or not known.by or known.winner[group] == NO_VERDICT
            title = f"Estimates of {known.models[position]}." if named else ""
            grids.append(Grid(columns, paragraph(title, left_out)))
        return grids

    def _models(self, group: int) -> list[Grid]:
        known = self.known
        order = known.delta[group].argsort(kind="stable")
        columns = [
            Column("model", [known.models[i] for i in order]),
            Column(known.title, [cell(each) for each in self.scores[group, order]], True),
            Column("behind the best", [cell(each) for each in known.delta[group, order]], True),
        ]
        if any(self.flags[group]):
            columns.append(Column("flags", self.flags[group, order].tolist()))
        return [Grid(columns, "Every model")]


def _estimate(value: float) -> str:
    """A sign or a place is a whole number."""
    return cell(value, 0 if value.is_integer() else None)


def _interval(low: float, high: float, mark: str) -> str:
    if pd.isna(low) or pd.isna(high):
        return mark
    ends = f"{number(low)} to {number(high)}"
    return f"{ends} ({mark})" if mark else ends
