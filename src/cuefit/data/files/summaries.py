"""Tell the means, SDs and totals that people type among their trials from the trials.

A label alone proves nothing, as an item can be called "mean", and no list has every language. So
the row's numbers are checked against the rows that it would summarise.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd

from cuefit.data import patterns, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError
from cuefit.options import words

_Statistic = Callable[[Floats], float]
_LABEL = re.compile(
    r"(?<![^\s(])(means?|average|avg|totals?|totale|totaal|sum|summe|somme|suma|soma|gesamt\w*|"
    r"ergebnis|subtotal|"
    r"overall|sd|std|st\.?dev|sem|standard (deviation|error)|variance|mittelwert|durchschnitt|"
    r"standardabweichung|moyenne|écart.type|m[eé]dia|promedio|gemiddelde|среднее|итого|平均值?|合計)"
    r"(?![^\s.:()])"
)
# These name as many items and people as summaries, so alone they raise no doubt.
_WEAK_LABELS: dict[str, _Statistic] = {
    **dict.fromkeys(("m", "mw"), np.mean),
    **dict.fromkeys(("n", "count"), len),
    **dict.fromkeys(("mdn", "median"), np.median),
    **dict.fromkeys(("min", "minimum"), np.min),
    **dict.fromkeys(("max", "maximum"), np.max),
    "var": lambda column: column.var(ddof=1),
    "se": lambda column: column.std(ddof=1) / np.sqrt(len(column)),
}
_LONGEST_LABEL = 30
_NUMERAL = "0123456789.,:-+ "
# Every label has a word of letters alone.
_WORDED = re.compile(r"(.*[\s(])?[^\W\d_]+([\s.:()-]|$)")
# A file's summaries take no more rows than this, and a repeated one is judged by as many.
_FEW = 12
# A mean, an SD and a total.
_FEW_BLANKS = 3
# A number may be rounded, but not so coarsely that any trial would pass for the mean.
_ROUNDING_IN_SDS = 0.06


def is_label(cell: object) -> bool:
    """Whether a cell reads like the label of a summary."""
    short = isinstance(cell, str) and len(cell) <= _LONGEST_LABEL
    return short and bool(_LABEL.search(values.fold(cell)))


def without_summaries(table: InputTable, reading: Reading) -> InputTable:
    """Skip and count the summaries, and ask about rows that may be either."""
    if reading.summary_rows == "keep" or not len(table):
        return table
    rows = _Evidence(table, reading)
    sure, doubtful = rows.judged()
    if reading.summary_rows == "skip":
        sure |= doubtful
    elif doubtful.any() and (reading.features or reading.response or reading.summarised):
        first = doubtful.argmax()
        raise InputError(
            f"{table.place(first)} ({values.listed(map(values.clean, table.frame.iloc[first]))}) "
            "may be a summary of other rows. Give --summary-rows skip to leave such rows out, or "
            "--summary-rows keep if they are trials."
        )
    return table.skipping(sure, "summary row")


class _Evidence:
    def __init__(self, table: InputTable, reading: Reading) -> None:
        self.table, self.reading = table, reading
        texts = [name for name, kind in table.frame.dtypes.items() if kind.kind == "O"]
        self.texts = {name: values.distinct(table.frame[name]) for name in texts}
        self.converted: dict[str, Floats] = {}
        self.labelled = []
        """The column, the label and its rows, for each label that is never on two rows running."""
        self.marked = np.zeros(len(table), dtype=bool)
        for name, (codes, cells) in self.texts.items():
            in_margin = re.fullmatch(r"column\d+", name) and self._after_response(name)
            for code in () if in_margin else _labels_among(cells):
                rows = np.flatnonzero(codes == code)
                running = (np.diff(rows) == 1) & (np.diff(table.file[rows]) == 0)
                if not running.any() and not self._answered(name, rows[0]):
                    self.labelled.append((name, cells[code], rows))
                    self.marked[rows] = True

    def judged(self) -> tuple[Mask, Mask]:
        """The rows that are summaries, and those that may be."""
        sure, doubtful = np.zeros((2, len(self.table)), dtype=bool)
        for name, label, rows in self.labelled:
            if not is_label(label):
                median = values.fold(label).startswith(("median", "mdn"))
                # Among stimuli alone, an item called "max" may well have the largest values.
                named = self._has_answers() and self._is_what_it_says(label, rows)
                if (median or named) and self._at_ends(rows):
                    doubtful[rows] = True
                    sure[rows] |= named and self._among_numbers(name)
            elif self._is_summary(name, rows):
                sure[rows] = True
            elif self._at_ends(rows) and not self._like_an_item(name, label, rows[0]):
                doubtful[rows] = True
        for row in self._unlabelled():
            doubtful[row] = True
        # Summaries come together, so a doubtful row beside a certain one is one too.
        possible = self.marked | doubtful
        run = np.cumsum(~possible | (np.diff(self.table.file, prepend=0) != 0))
        sure |= possible & np.isin(run, run[sure])
        return sure, doubtful & ~sure

    def _is_summary(self, name: str, rows: Codes) -> bool:
        add_up = all(map(self._adds_up, rows[:_FEW]))
        # To the right of the response, "Mean" may be a note beside a trial.
        if self._after_response(name):
            return add_up and self._at_ends(rows)
        return add_up or self._among_numbers(name)

    def _is_what_it_says(self, label: str, rows: Codes) -> bool:
        """Whether the numbers of these rows are all the statistic that a weak label names."""
        return all(self._adds_up(row, _WEAK_LABELS[_bare(label)]) for row in rows[:_FEW])

    def _after_response(self, name: str) -> bool:
        columns, response = list(self.table.frame.columns), self.reading.response
        if not response or response not in self.table:
            return False
        return columns.index(name) > columns.index(self.table.name(response))

    def _numbers(self, name: str) -> Floats:
        if name not in self.converted:
            found = values.numbers(self.table.frame[name], self.table.decimal)[0]
            self.converted[name] = np.where(np.isfinite(found), found, np.nan)
        return self.converted[name]

    @cached_property
    def _person(self) -> Codes:
        name = self.reading.participant
        if not name or name not in self.table:
            return self.table.file
        return values.combinations([self.table.file, values.distinct(self.table[name])[0]])[0]

    def _answered(self, labels: str, row: int) -> bool:
        """A row whose response is a word, such as A, is a trial whatever its label."""
        response = self.reading.response
        if not response or response not in self.table:
            return False
        column = self.table[response]
        word = values.spelling(column.iloc[row])
        if not word or values.readings(word) or word.casefold() in values.NO_NUMBER:
            return False
        return column.name != labels or not self._among_numbers(labels)

    def _among_numbers(self, name: str) -> bool:
        """Whether the column holds only numbers or blanks, apart from the labels."""
        cells = (values.spelling(cell) for cell in self.texts[name][1])
        said = [cell for cell in cells if cell and not values.readings(cell)]
        numbered = len(said) < len(self.texts[name][1])
        return numbered and all(is_label(word) or _is_weak(word) for word in said)

    def _at_ends(self, rows: Codes) -> bool:
        """Whether each row comes before or after all the trials of its file or person."""
        trials = np.flatnonzero(~self.marked)
        person = np.concatenate([[-1], self._person[trials], [-2]])
        following = np.searchsorted(trials, rows) + 1
        return bool((person[following - 1] != person[following]).all())

    def _like_an_item(self, name: str, label: str, row: int) -> bool:
        """A lone, complete row, named as the others are, with no number that is a statistic."""
        others = [cell for cell in self.texts[name][1] if isinstance(cell, str) and cell != label]
        named_alike = len(others) > 1 and all(each.islower() == label.islower() for each in others)
        lone = self.marked[max(row - 1, 0) : row + 2].sum() == 1
        blank = self.table.frame.isna()
        complete = not (blank.iloc[row] & ~blank[~self.marked].any()).any()
        # A label such as "mean RT" or "Total:" is no item's name.
        if not (named_alike and lone and complete and label.isalpha()):
            return False
        return not any(any(self._matches(row, rows)) for rows in self._summarised(row))

    def _unlabelled(self) -> list[int]:
        """A file's last rows whose numbers add up, though their label is unknown or blank."""
        if not self._has_numeric_answers():
            # Among stimuli alone, the mean of the others is an ordinary prototype.
            return []
        found: list[int] = []
        ends = np.flatnonzero(np.diff(self.table.file, append=-1))
        # An empty line sets a row apart, as a label does.
        odd = np.diff(self.table.row, prepend=self.table.row[0]) > 1
        for codes, cells in self.texts.values():
            # A label is new in its file, or is one of very few blanks.
            own = self.table.file * (len(cells) + 1) + codes
            blanks = np.bincount(self.table.file, codes < 0)[self.table.file]
            odd |= ~pd.Series(own).duplicated().to_numpy() | ((codes < 0) & (blanks <= _FEW_BLANKS))
        starts = np.concatenate([[0], ends[:-1] + 1])
        for start, end in zip(starts, ends, strict=True):
            # The last rows may be several summaries, so those before them show what is usual.
            usual = np.arange(start, max(end + 1 - _FEW_BLANKS, start + 3))[-_FEW:]
            # With two trials, or cues of two values, a trial often equals the others' sum.
            for first in range(end, max(end - _FEW, start + 2), -1):
                unusual = any(self._is_unusual(name, first, usual) for name in self._bookkeeping)
                if not (odd[first] or unusual):
                    break
                matches = self._matches(first, np.arange(start, first), 2 if unusual else 3)
                if _how_many_if_all(matches) > 1:
                    found += range(first, end + 1)
                    break
        return found

    @cached_property
    def _bookkeeping(self) -> list[str]:
        """The columns in which a probe is like any trial: all but its features and feedback."""
        reading, columns = self.reading, list(self.table.frame.columns)
        design: set[str] = set()
        for each in filter(None, (*reading.features, reading.feedback)):
            # A name that is not here may come from --split or --stimuli.
            with suppress(InputError):
                design.update(patterns.matching(each, columns, self.table.title))
        return [name for name in columns if name not in design]

    def _is_unusual(self, name: str, row: int, usual: Codes) -> bool:
        """Whether a cell is blank, or has more decimals, or breaks a count, unlike the usual."""
        if name in self.texts:
            codes = self.texts[name][0]
            return bool(codes[row] < 0 <= codes[usual].min())
        number, others = self._numbers(name)[row], self._numbers(name)[usual]
        if np.isnan(others).any():
            return False
        counted_back = number <= others[-1] and (np.diff(others) == 1).all()
        finer = all(_decimals(number) > _decimals(each) for each in others)
        return bool(np.isnan(number) or counted_back or finer)

    def _has_answers(self) -> bool:
        return bool(self.reading.response) or self._has_numeric_answers()

    def _has_numeric_answers(self) -> bool:
        reading = self.reading
        if reading.summarised or reading.participant_columns or reading.stimulus_columns:
            return True
        named = [name for name in words(reading.response or ()) if name in self.table]
        return any(np.isfinite(self._numbers(self.table.name(name))).any() for name in named)

    def _summarised(self, row: int) -> list[Codes]:
        """The rows that a summary may be of: its file's, its person's, or those next to it."""
        own = np.flatnonzero((self.table.file == self.table.file[row]) & ~self.marked)
        stretches = np.split(own, np.flatnonzero(np.diff(own) > 1) + 1)
        before = [each for each in stretches if len(each) and each[0] < row][-1:]
        after = [each for each in stretches if len(each) and each[0] > row][:1]
        return [own, own[self._person[own] == self._person[row]], *before, *after]

    def _adds_up(self, row: int, only: _Statistic | None = None) -> bool:
        matches = (self._matches(row, rows, only=only) for rows in self._summarised(row))
        return any(map(_how_many_if_all, matches))

    def _matches(
        self, row: int, rows: Codes, least_values: int = 2, only: _Statistic | None = None
    ) -> Iterator[bool]:
        """For each number of the row, in a column that varies: is it a statistic of these rows?"""
        for name in self.table.frame.columns:
            if name in self.texts:
                codes, cells = self.texts[name]
                if codes[row] < 0 or not values.readings(values.clean(cells[codes[row]])):
                    continue
            number, column = self._numbers(name)[row], self._numbers(name)[rows]
            column = column[~np.isnan(column)]
            if np.isnan(number) or len(pd.unique(column)) < least_values:
                continue
            sd = column.std(ddof=1)
            statistics = [column.mean(), column.sum(), sd, column.std(), sd / np.sqrt(len(column))]
            statistics = [only(column)] if only else statistics
            tolerance = min(0.5 * 10.0 ** -_decimals(number), _ROUNDING_IN_SDS * sd)
            yield any(abs(each - number) <= tolerance + 1e-9 * abs(each) for each in statistics)


def _how_many_if_all(matches: Iterator[bool]) -> int:
    """The number of matches, or 0 at the first miss."""
    n = 0
    for match in matches:
        if not match:
            return 0
        n += 1
    return n


def _labels_among(cells: list[object]) -> list[int]:
    """The positions of possible labels. Times and numerals, of which there are many, go quickly."""
    texts = ((i, cell) for i, cell in enumerate(cells) if type(cell) is str)
    worded = (i for i, text in texts if text.strip(_NUMERAL) and _WORDED.match(text))
    return [i for i in worded if is_label(cells[i]) or _is_weak(str(cells[i]))]


def _is_weak(cell: str) -> bool:
    return len(cell) <= _LONGEST_LABEL and _bare(cell) in _WEAK_LABELS


def _bare(label: str) -> str:
    return values.fold(label).rstrip(".:")


def _decimals(number: float) -> int:
    return len(values.clean(number).partition(".")[2])
