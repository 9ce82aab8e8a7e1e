"""Rows that remember where they came from, so that a message can point at a cell."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from shlex import quote
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError, unknown


def find(name: str, columns: Collection[str]) -> str | None:
    """The column of this name. Letter case counts only where it tells two columns apart."""
    if name in columns:
        return name
    folded = values.fold(name)
    matches = [each for each in columns if values.fold(each) == folded]
    if len(matches) > 1:
        raise InputError(f"{name!r} could be {values.listed(matches)}. Give its exact letter case.")
    return next(iter(matches), None)


def not_saved(column: str) -> InputError:
    """The error for a column that was left out when a data frame was saved with its fits."""
    return InputError(
        f"Column {column!r} was not stored with these results, as their analysis did not use it. "
        f"Fit the data frame again, and save it with cuefit.save(..., columns={column!r})."
    )


def fill_or_drop(column: str) -> str:
    """The remedy for an empty cell."""
    return f"Fill it in, or leave such rows out with --where {quote(column + '!=NA')}."


class Skipped(NamedTuple):
    """Rows of a file that are not data, such as a footer."""

    file: str
    reason: str
    n: int


@dataclass(frozen=True, eq=False)
class InputTable:
    """The rows of one or more files, or of a data frame, under their columns' names."""

    frame: pd.DataFrame
    files: tuple[str, ...]
    file: Codes
    """Each row's position in `files`."""
    row: Codes
    """Each row's number in its file, as a spreadsheet shows it."""
    decimal: str | None = None
    headed: bool = True
    notes: tuple[str, ...] = ()
    sources: dict[str, str] = field(default_factory=dict)
    """Each file that was read, with its SHA-256."""
    skipped: tuple[Skipped, ...] = ()
    unsaved: tuple[str, ...] = ()
    """As in `Study`."""

    @classmethod
    def of(cls, frame: pd.DataFrame, file: str, first_row: int = 1, **rest: Any) -> Self:
        rows = np.arange(len(frame))
        return cls(
            frame.reset_index(drop=True), (file,), np.zeros_like(rows), rows + first_row, **rest
        )

    def __len__(self) -> int:
        return len(self.row)

    def __contains__(self, name: str) -> bool:
        return find(name, self.frame.columns) is not None

    def __getitem__(self, name: str) -> pd.Series:
        return self.frame[self.name(name)]

    @property
    def title(self) -> str:
        more = len(self.files) - 1
        return self.files[0] + (f" and {more} more" if more else "")

    def name(self, asked: str) -> str:
        found = find(asked, self.frame.columns)
        if found is None and find(asked, self.unsaved):
            raise not_saved(asked)
        if found is None:
            error = unknown("column", asked, self.frame.columns, self.title)
            hint = "" if self.headed else " The file has no header: name them with --columns."
            raise InputError(f"{error}{hint}")
        return found

    def take(self, rows: Mask | Codes) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        frame = self.frame.iloc[rows].reset_index(drop=True)
        return replace(self, frame=frame, file=self.file[rows], row=self.row[rows])

    def having(self, columns: dict[str, Any]) -> Self:
        """The table with these columns added or replaced."""
        added = pd.DataFrame(columns, index=self.frame.index)
        kept = self.frame.drop(columns=list(columns), errors="ignore")
        return replace(self, frame=pd.concat([kept, added], axis=1))

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def skipping(self, rows: Mask, reason: str) -> Self:
        """The table without these rows, which are counted and noted."""
        if not rows.any():
            return self
        table = self.take(~rows)
        for i in np.unique(self.file[rows]):
            numbers = self.row[rows & (self.file == i)]
            note = f"{self.files[i]}: skipped row {values.listed(numbers)} ({reason})"
            skipped = (*table.skipped, Skipped(self.files[i], reason, len(numbers)))
            table = replace(table.noting(note), skipped=skipped)
        return table

    def skipped_by(self, participant: str) -> list[tuple[str, str, float]]:
        """Participant, reason and number of skipped rows. Nobody is named in a file of several."""
        if not self.skipped:
            return []
        codes, names = values.levels(self[participant], ids=True)
        people = pd.Series(codes[codes >= 0]).groupby(self.file[codes >= 0]).unique()
        owner = {self.files[i]: names[found[0]] for i, found in people.items() if len(found) == 1}
        totals = Counter[tuple[str, str]]()
        for file, reason, n in self.skipped:
            totals[owner.get(file, ""), reason] += n
        return [(name, reason, n) for (name, reason), n in totals.items()]

    def place(self, position: int | np.intp) -> str:
        return f"{self.files[self.file[position]]}, row {self.row[position]}"

    def refuse(self, faulty: Mask, column: str, problem: str) -> None:
        """Stop at the first faulty cell, if there is one."""
        if faulty.any():
            first, n = faulty.argmax(), faulty.sum()
            cell = values.clean(self[column].iloc[first])[:80]
            more = f" ({n:,} rows are like this.)" if n > 1 else ""
            shown = repr(cell) if cell else "an empty cell"
            place = f"{self.place(first)}, column {self.name(column)!r}"
            raise InputError(f"{place}: {shown} {problem}{more}")

    def numbers(
        self, column: str, missing: Iterable[str] = (), remedy: str = "Correct it or empty it."
    ) -> Floats:
        found, unclear = values.numbers(self[column], self.decimal)
        coded = values.among(self[column], missing)
        found[coded], unclear[coded] = np.nan, False
        self.check_decimal_mark(column, unclear)
        self.refuse(unclear, column, f"is not a number. {remedy}")
        return found

    def check_decimal_mark(self, column: str, unclear: Mask) -> None:
        """Stop if one of the `unclear` cells is a number under some decimal mark."""
        if unclear.any():
            codes, cells = values.distinct(self[column])
            numeral = np.array([*(bool(values.readings(values.clean(c))) for c in cells), False])
            problem = "could be two numbers. Give --decimal comma or --decimal point."
            self.refuse(unclear & numeral[codes], column, problem)
