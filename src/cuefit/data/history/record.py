"""Each participant's rows in sequence, and how a column behaves along them."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from shlex import quote
from typing import Self

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats, Mask

_MOST_LEVELS = 1000
"""A column with more values than this measures something, and does not name parts of a study."""
_YEAR_FIRST = re.compile(r"(19|20)\d\d([01]\d[0-3]\d+)?|1\d{9,12}")
"""A year, a date that begins with one, or the seconds or milliseconds since 1970."""


@dataclass(frozen=True, eq=False)
class Record:
    """Some rows of a table, with each person's together. Arrays have an entry for each of them."""

    table: InputTable
    reading: Reading
    rows: Codes
    """Positions in the table."""
    person: Codes
    item: Codes
    """The same number for rows with the same stimulus."""

    @classmethod
    def of(
        cls, table: InputTable, reading: Reading, person: Codes, item: Codes, rows: Mask
    ) -> Self:
        """These rows in the order of the files. The arrays have an entry per row of the table."""
        whole = cls(table, reading, np.arange(len(table)), person, item).take(rows)
        return whole.take(whole.sorting())

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, some: Mask | Codes) -> Self:
        return replace(self, rows=self.rows[some], person=self.person[some], item=self.item[some])

    def sorting(self, *keys: np.ndarray) -> Codes:
        """The positions that sort each person's rows by these keys. Ties keep their order."""
        return np.lexsort([*reversed(keys), self.person])

    def place(self, position: int | np.intp) -> str:
        return self.table.place(self.rows[position])

    @cached_property
    def follows(self) -> Mask:
        """The rows that are not their person's first."""
        return ~differs(self.person)

    @cached_property
    def people(self) -> int:
        return int((~self.follows).sum())

    @property
    def file(self) -> Codes:
        return self.table.file[self.rows]

    @cached_property
    def spare_columns(self) -> list[str]:
        """The columns that hold neither the person, the stimulus nor the outcome of a trial."""
        reading = replace(self.reading, by=(), trim_by=(), memory_by=())
        taken = set(map(values.fold, reading.named_columns()))
        return [name for name in self.table.frame.columns if values.fold(name) not in taken]

    def levels(self, column: str) -> tuple[Codes, tuple[str, ...]] | None:
        """As `values.levels`, for a column with few values of which some person has several."""
        cells = self.table[column].iloc[self.rows]
        codes, found = values.distinct(cells)
        if len(found) > _MOST_LEVELS or not self.switches(codes).any():
            return None
        return values.levels(cells)

    def numbers(self, column: str) -> Floats:
        """A column's numbers, with NaN for blanks and for words."""
        found = values.numbers(self.table[column].iloc[self.rows], self.table.decimal)[0]
        return np.where(np.isfinite(found), found, np.nan)

    def switches(self, codes: np.ndarray) -> Mask:
        """The rows that differ from their person's previous one."""
        return differs(codes) & self.follows

    def steps(self, numbers: np.ndarray) -> Floats:
        """Each row's rise over its person's previous one, and NaN for the first."""
        return np.where(self.follows, np.diff(numbers, prepend=numbers[:1]), np.nan)

    def cells(self, *columns: np.ndarray) -> Codes:
        """The same number for the rows of a person that agree in these columns."""
        return values.combinations([self.person, *columns])[0]

    def distinct(self, *columns: np.ndarray) -> int:
        """The number of different rows in these columns, summed over people."""
        return int(self.cells(*columns).max(initial=-1)) + 1

    def in_one_piece(self, *columns: np.ndarray) -> bool:
        """Whether a person's rows that agree in these columns always lie together."""
        cells = self.cells(*columns)
        return bool(differs(cells).sum() == cells.max() + 1)

    def switches_by_chance(self, codes: np.ndarray) -> Floats:
        """For each person, the mean number of switches if the rows were shuffled."""
        cells, first = values.combinations([self.person, codes])
        rows = np.bincount(self.person)
        alike = np.bincount(self.person[first], np.bincount(cells) ** 2.0)
        return rows - alike / np.maximum(rows, 1)

    def in_stretches(self, codes: np.ndarray) -> bool:
        """Whether a column keeps its value for long stretches, as one that names parts does."""
        switches = self.switches(codes).sum()
        chance = self.switches_by_chance(codes).sum()
        # By chance, the number of switches has a variance of about half its mean.
        return bool(0 < switches <= chance / 2 and chance - switches > 4 * np.sqrt(chance / 2))

    def some_people(self, most: int) -> list[Codes]:
        """The positions of each person's rows, for an even sample of the people."""
        everyone = np.split(np.arange(len(self)), np.flatnonzero(~self.follows)[1:])
        return everyone[:: math.ceil(len(everyone) / most)]

    def files_of(self, position: int | np.intp) -> list[str]:
        """The files of this row's person, in order."""
        own = pd.unique(self.file[self.person == self.person[position]])
        return [self.table.files[each] for each in own]


def differs(codes: np.ndarray) -> Mask:
    """The entries that differ from the one before, and the first."""
    found = np.ones(len(codes), dtype=bool)
    found[1:] = codes[1:] != codes[:-1]
    return found


def alike(names: list[str] | tuple[str, ...]) -> bool:
    """Whether names differ only in their numbers."""
    return len({re.sub(r"\d+", "0", name).casefold() for name in names}) == 1


def numbered(names: list[str] | tuple[str, ...]) -> bool:
    """Whether names differ only in numbers that put them in order, as day2 and day10 do."""
    if not alike(names):
        return False
    fields = list(zip(*(re.findall(r"\d+", name) for name in names), strict=True))
    varying = [i for i, field in enumerate(fields) if len(set(field)) > 1]
    if not varying or any(all(map(_YEAR_FIRST.fullmatch, f)) for f in fields[: varying[0] + 1]):
        return True
    # Two numbers with no word between them may be a day and a month, in either order.
    between = re.split(r"\d+", names[0])[varying[0] + 1 : varying[1] + 1] if varying[1:] else None
    if between and not any(map(str.isalpha, "".join(between))):
        return False
    # A count is small or has few gaps, unlike a random code or a date such as 300124.
    counts = [float(each) for each in fields[varying[0]]]
    return max(counts) < 100 or max(counts) - min(counts) < 10 * len(counts)


def file_column(files: list[str], reading: Reading) -> tuple[str, list[str]]:
    """The option that makes a column `part` of what tells these files apart, and its values."""
    pieces = [re.split(r"([-_. ])", PurePath(file).stem) for file in files]
    columns = list(zip(*pieces, strict=False))
    at = next((i for i in range(0, len(columns), 2) if len(set(columns[i])) > 1), None)
    if at is None:
        pattern, parts = "{part}/*", [PurePath(file).parent.name for file in files]
    else:
        before = "".join(f"*{each[0]}" for each in columns[1:at:2])
        after = "".join(f"{each[0]}*" for each in columns[at + 1 : at + 2])
        pattern, parts = f"{before}{{part}}{after}", list(columns[at])
    if reading.file_names:
        return "{part} added to --file-names,", parts
    return f"--file-names {quote(pattern)}", parts
