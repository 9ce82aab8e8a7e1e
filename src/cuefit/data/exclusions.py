"""Count every trial that is left out, once, under the first reason that applies."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cuefit.data import layouts, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Floats, Mask
from cuefit.errors import InputError

OUTSIDE_WHERE = "outside --where"


@dataclass
class Ledger:
    reading: Reading
    participant: str
    """The column that says whose trial a row is."""
    entries: list[tuple[str, str, float]] = field(default_factory=list)

    def record(self, table: InputTable, rows: Mask, reason: str, count: Floats) -> None:
        if rows.any():
            codes, names = values.levels(table[self.participant], ids=True)
            totals = np.bincount(codes[rows] + 1, count[rows], len(names) + 1)
            pairs = zip(("", *names), totals.tolist(), strict=True)
            self.entries += [(name, reason, n) for name, n in pairs if n]

    def keep(self, table: InputTable, rows: Mask, reason: str) -> InputTable:
        """These rows of the table. The others are counted."""
        self.drop(table, ~rows, reason)
        return table.take(rows)

    def drop(self, table: InputTable, rows: Mask, reason: str) -> None:
        """Count these rows, each as the trials that it stands for."""
        if rows.any():
            self.record(table, rows, reason, layouts.weights(table, self.reading))

    def nothing_left(self, table: InputTable) -> InputError:
        """The error for a study of which every trial was left out."""
        reasons = values.listed(dict.fromkeys(reason for _, reason, _ in self.entries))
        return InputError(
            f"No trial of {table.title} is left to fit: {reasons or 'every count is 0'}. "
            "Check the columns and options with cuefit inspect."
        )

    def frame(self) -> pd.DataFrame:
        entries = sorted(self.entries, key=lambda entry: values.natural(entry[0]))
        frame = pd.DataFrame(entries, columns=["participant", "reason", "n"])
        n = frame["n"].to_numpy(dtype=float)
        return frame.assign(n=n.round().astype(int) if np.allclose(n, n.round(), 0, 1e-6) else n)
