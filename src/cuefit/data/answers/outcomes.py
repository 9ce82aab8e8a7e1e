"""Responses and feedback: numbers for estimation, positions among the labels for classification."""

from dataclasses import dataclass
from functools import cached_property
from shlex import quote

import numpy as np
import pandas as pd

from cuefit.data import limits, values
from cuefit.data.answers import codes
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError

_FEW_CATEGORIES = 6
"""More whole numbers than this are taken for a scale."""
_LONGEST_LIST_OF_LABELS = 20
"""Without feedback, more numbers than this in --labels are the steps of a scale."""
_ENOUGH_TO_USE_EVERY_LABEL = 100


@dataclass(frozen=True, eq=False)
class AnswerColumn:
    """A column of responses or feedback, of which only the rows that matter are examined."""

    table: InputTable
    column: str
    matters: Mask
    cells: pd.Series
    """The column's cells, or the categories that its keys stand for."""

    @classmethod
    def of(
        cls, table: InputTable, column: str | None, matters: Mask | None = None
    ) -> "AnswerColumn":
        cells = table[column] if column else pd.Series(np.full(len(table), np.nan))
        return cls(
            table, column or "", np.full(len(table), True) if matters is None else matters, cells
        )

    @cached_property
    def _all_levels(self) -> tuple[Codes, tuple[str, ...]]:
        return values.levels(self.cells)

    def levels(self, reading: Reading) -> tuple[Codes, list[str]]:
        """Like `values.levels`, but the codes for no answer are blank too."""
        level, names = self._all_levels
        blank = {"none", *map(values.key, reading.missing)} - set(map(values.key, reading.labels))
        given = np.array([*(values.key(name) not in blank for name in names), False])
        return np.where(given[level], level, -1), list(names)

    def used(self, reading: Reading, everywhere: bool = False) -> list[str]:
        level, names = self.levels(reading)
        return [
            names[i] for i in np.flatnonzero(np.bincount(level[self.matters | everywhere] + 1)[1:])
        ]

    def numbers(self, reading: Reading) -> Floats:
        if not self.column:
            return np.full(len(self.table), np.nan)
        remedy = "If it means no answer, give --missing; if a category, --task classification."
        found, unclear = values.numbers(self.cells, self.table.decimal)
        found[unclear | values.among(self.cells, reading.missing)] = np.nan
        if (unclear & self.matters).any():
            self.table.take(self.matters).numbers(self.column, reading.missing, remedy)
        return found

    def coded(self, labels: tuple[str, ...], reading: Reading) -> tuple[Floats, Mask]:
        """Positions among the labels, and the rows that matter and hold something else."""
        level, names = self.levels(reading)
        position = {values.key(label): float(i) for i, label in enumerate(labels)}
        coded = np.array([*(position.get(values.key(name), np.nan) for name in names), np.nan])
        return coded[level], np.isnan(coded[level]) & (level >= 0) & self.matters


@dataclass(frozen=True, eq=False)
class Outcomes:
    labels: tuple[str, ...]
    response: Floats
    invalid: Mask
    """Responses that are not among the labels that the user gave."""
    feedback: list[Floats]
    """That of the trials, and then that of any exemplars and prototypes."""
    asked: Codes | None = None
    """As in `Study`."""

    def take(self, rows: Mask) -> "Outcomes":
        feedback = [self.feedback[0][rows], *self.feedback[1:]]
        asked = None if self.asked is None else self.asked[rows]
        return Outcomes(self.labels, self.response[rows], self.invalid[rows], feedback, asked)


def infer_task(response: AnswerColumn, feedback: list[AnswerColumn], reading: Reading) -> str:
    """Classification for words, for two whole numbers, or a few that the responses keep to."""
    if reading.summarised or reading.keys or reading.key_table is not None:
        return "classification"
    shown = {values.key(name) for each in feedback for name in _some(each, reading)}
    if reading.labels:
        most = max(_FEW_CATEGORIES, len(shown)) if shown else _LONGEST_LIST_OF_LABELS
        steps = len(reading.labels) > most and all(map(values.is_number, reading.labels))
        return "estimation" if steps else "classification"
    said = set(map(values.key, _some(response, reading)))
    scale = shown or said
    words = [name for name in scale if not values.readings(name) and name not in values.NO_NUMBER]
    if not words and any("." in name for name in scale):
        return "estimation"
    few = len(scale) <= _FEW_CATEGORIES and said <= scale
    two = len(scale) == 2 and len(said & scale) >= len(said) / 2
    mostly_words = len(words) >= len(scale) / 2
    return "classification" if scale and (mostly_words or few or two) else "estimation"


def _some(answers: AnswerColumn, reading: Reading) -> list[str]:
    """The values in use; of many numbers, enough to show that they are many."""
    if not values.is_numeric(answers.cells):
        return answers.used(reading)
    cells = pd.Series(answers.cells[answers.matters].unique()[: limits.LIMITS["categories"]])
    return AnswerColumn(answers.table, answers.column, np.full(len(cells), True), cells).used(
        reading
    )


def interpret(
    task: str, response: AnswerColumn, feedback: list[AnswerColumn], reading: Reading
) -> Outcomes:
    if task == "estimation":
        return _estimates(response, feedback, reading)
    labels = categories(response, feedback, reading)
    option = as_option(labels)
    coded, invalid = response.coded(labels, reading)
    if not reading.labels and invalid.any():
        response.table.refuse(
            invalid,
            response.column,
            f"matches no category. The responses are {values.listed(response.used(reading))}, and "
            f"the categories are {values.listed(labels)}. Give --keys KEY=LABEL,... to translate "
            f"the responses, or {option} to exclude the others. If the feedback says only right "
            "or wrong, name it with --accuracy instead.",
        )
    if not np.isfinite(coded[response.matters]).any() and invalid.any():
        problem = f"is not in {option}, nor is any other response. See --keys."
        response.table.refuse(invalid, response.column, problem)
    shown = []
    for each in feedback:
        category, stray = each.coded(labels, reading)
        problem = f"is not in {option}. Add it, or name it in --missing."
        each.table.refuse(stray, each.column, problem)
        shown.append(category)
    if not reading.labels and not reading.summarised:
        _check_strays(labels, response, coded, shown, reading)
        _check_all_chosen(labels, coded[response.matters], feedback[0], shown[0])
    return Outcomes(labels, coded, invalid, shown)


def _check_strays(
    labels: tuple[str, ...],
    response: AnswerColumn,
    coded: Floats,
    feedback: list[Floats],
    reading: Reading,
) -> None:
    """A timeout or a slip would otherwise become one more category."""
    if reading.all_real:
        return
    answers, chosen = coded[response.matters & ~np.isnan(coded)], None
    if not reading.count and all(np.isnan(each).all() for each in feedback):
        chosen = np.bincount(answers.astype(int), minlength=len(labels)).astype(float)
    real = set(map(values.key, reading.real))
    strays = [each for each in codes.stray_labels(labels, chosen) if values.key(each) not in real]
    others = tuple(label for label in labels if label not in strays)
    missing = quote(values.printable(",".join([*reading.missing, *strays])))
    response.table.refuse(
        response.matters & np.isin(coded, [labels.index(each) for each in strays]),
        response.column,
        f"would become a category beside {values.listed(others)}. If it is no answer, give "
        f"{as_option(others)} or --missing={missing}. If it is one, give {as_option(labels)}.",
    )


def as_option(labels: tuple[str, ...]) -> str:
    # The equals sign lets a label start with a minus.
    return "--labels=" + quote(values.printable(",".join(labels[:30])))


def _estimates(response: AnswerColumn, feedback: list[AnswerColumn], reading: Reading) -> Outcomes:
    if reading.proportion or reading.label_counts or reading.keys or reading.key_table is not None:
        raise InputError("Counts of labels and response keys need --task classification.")
    estimates = response.numbers(reading)
    valid = values.among(response.cells, reading.labels) | (not reading.labels)
    invalid = ~valid & ~np.isnan(estimates) & response.matters
    estimates[~valid] = np.nan
    criteria = [each.numbers(reading) for each in feedback]
    columns = list(zip((response, *feedback), (estimates, *criteria), strict=True))
    # --labels has named the valid responses already.
    for each, found in columns[1:] if reading.labels else columns:
        codes.check_numbers(each.table, each.column, np.where(each.matters, found, np.nan), reading)
    return Outcomes((), estimates, invalid, criteria)


def categories(
    response: AnswerColumn, feedback: list[AnswerColumn], reading: Reading
) -> tuple[str, ...]:
    """The labels given, or else those taught, or else those answered."""
    names = [values.spelling(label) for label in reading.labels]
    if "" in names:
        raise InputError(f"--labels {','.join(reading.labels)} holds a blank. Leave that one out.")
    limits.check("--labels", categories=len(names))
    if not names:
        for each in (response, *feedback):
            where = f"{each.table.title}, column {each.column!r} (read as classification)"
            limits.check(where, categories=len(values.distinct(each.cells)[1]))
        said = response.used(reading)
        names = [name for each in feedback for name in each.used(reading)]
        # Outside training, a code that nobody answers with stands for "no correct answer".
        others = [name for each in feedback for name in each.used(reading, everywhere=True)]
        answered = set(map(values.key, said))
        names += [name for name in others if values.key(name) in answered or not names]
        names = names or said
    one_each = {values.key(name): name for name in sorted(names, reverse=True)}
    if len(one_each) == 1 and (reading.response or reading.summarised or not reading.asks):
        raise InputError(
            f"{response.table.title} has only the category {names[0]!r}. "
            "Name all of them with --labels, as --labels A,B."
        )
    return tuple(sorted(one_each.values(), key=values.natural))


def _check_all_chosen(
    labels: tuple[str, ...], chosen: Floats, feedback: AnswerColumn, shown: Floats
) -> None:
    """A code for "no feedback" would otherwise become one more category."""
    chosen = chosen[~np.isnan(chosen)]
    used = np.unique(chosen)
    if len(chosen) >= _ENOUGH_TO_USE_EVERY_LABEL and len(used) > 1:
        feedback.table.refuse(
            feedback.matters & ~np.isnan(shown) & ~np.isin(shown, used),
            feedback.column,
            "is a category that nobody ever chose. If it means no feedback, name it in --missing; "
            f"otherwise confirm it with {as_option(labels)}.",
        )
