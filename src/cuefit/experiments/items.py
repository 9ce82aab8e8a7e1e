"""The table of items that environments, designs and experiments have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuefit.data import values
from cuefit.data.files import InputTable, load_beside
from cuefit.data.reading import Reading
from cuefit.errors import InputError
from cuefit.options import table as path_or_frame

DESCRIPTIVE = ("set", "label", "condition", "stimulus", "colour", "frequency")
OUTCOMES = {"criterion": "estimation", "category": "classification"}
OLD = "Test/training"
"""The label of a training item that the test phase shows too."""
MOST_ITEMS = 20_000


@dataclass(frozen=True, eq=False)
class Items:
    """Checked items, one row per stimulus and feedback.

    Besides the features, `table` has `set` (training or test), `label`, `stimulus` (a name),
    `frequency`, and perhaps `criterion` or `category`, `condition` and `colour`. A stimulus with
    probabilistic feedback has one row for each category, and the rows share out its frequency.
    """

    table: pd.DataFrame
    features: tuple[str, ...]
    origin: InputTable
    """The rows as they were given, for messages."""

    @property
    def source(self) -> str:
        return self.origin.title

    @property
    def outcome(self) -> str | None:
        return next((name for name in OUTCOMES if name in self.table), None)

    @property
    def task(self) -> str:
        return OUTCOMES[self.outcome] if self.outcome else "similarity"

    @cached_property
    def stimuli(self) -> NDArray[np.float64]:
        return self.table[list(self.features)].to_numpy(float)

    @cached_property
    def binary(self) -> bool:
        return bool(np.isin(self.stimuli, (0, 1)).all())

    @property
    def categories(self) -> list[str]:
        return sorted(set(self.table.get("category", ())) - {""}, key=values.natural)

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(self.table.get("condition", [""])))

    @cached_property
    def trained(self) -> NDArray[np.bool_]:
        return (self.table["set"] == "training").to_numpy()

    @cached_property
    def tested(self) -> NDArray[np.bool_]:
        return ~self.trained | (self.table["label"] == OLD).to_numpy()

    def within(self, condition: str) -> "Items":
        if "condition" not in self.table:
            return self
        kept = (self.table["condition"] == condition).to_numpy()
        return Items(self.table[kept], self.features, self.origin.take(kept))

    def refuse(self, wrong: Any, column: str, problem: str) -> None:
        self.origin.refuse(np.asarray(wrong), column, problem)


def read_items(given: Any, features: Sequence[str] = ()) -> Items:
    """Check a table of items. By default, every column with no other meaning is a feature."""
    origin = load_beside(path_or_frame(given), "items", Reading())
    if not 2 <= len(origin) <= MOST_ITEMS:
        raise InputError(f"{origin.title} has {len(origin):,} items: give 2 to {MOST_ITEMS:,}.")
    reserved = [name for name in (*DESCRIPTIVE, *OUTCOMES) if name in origin]
    others = origin.frame.columns.drop([origin.name(name) for name in reserved])
    features = tuple(dict.fromkeys(map(origin.name, features or others)))
    for name in set(features) - set(others):
        raise InputError(f"{name!r} has a meaning of its own: leave it out of --features.")
    outcomes = OUTCOMES.keys() & reserved
    if not features and (outcomes or "colour" not in reserved):
        raise InputError(f"{origin.title} has no features: add a column of numbers for each.")
    if len(outcomes) > 1:
        raise InputError(f"{origin.title} has both `criterion` and `category`: keep one of them.")

    columns: dict[str, Any] = {"set": "training", "label": "", "frequency": 1}
    for name in [*reserved, *features]:
        if name in (*features, "criterion", "frequency"):
            remedy = "Correct it"
            if name in features:
                remedy += ", or name the features with --features"
            numbers = origin.numbers(name, remedy=f"{remedy}.")
            origin.refuse(np.isnan(numbers), name, "needs a number.")
            whole = (numbers == numbers.round()).all() and abs(numbers).max() < 2**53
            columns[name] = numbers.astype(int) if whole else numbers
        else:
            codes, names = values.levels(origin[name], ids=True)
            columns[name] = np.array([*names, ""])[codes]
    table = pd.DataFrame(columns, index=pd.RangeIndex(len(origin)))
    items = Items(table, features, origin)
    items.refuse(~table["set"].isin(["training", "test"]), "set", "should be training or test.")
    items.refuse(table["frequency"] <= 0, "frequency", "should be above 0.")
    if "category" in table:
        problem = "needs a category. Words for a blank, such as NA, cannot name one."
        items.refuse(items.trained & (table["category"] == ""), "category", problem)
    _name_stimuli(items)
    return items


def _name_stimuli(items: Items) -> None:
    """Number the stimuli unless they have names, and check that a name means one thing."""
    table = items.table
    looks = table.groupby([*items.features, *table.columns.intersection(["colour"])], sort=False)
    number = looks.ngroup() + 1
    table["stimulus"] = table.get("stimulus", number.astype(str))
    items.refuse(table["stimulus"] == "", "stimulus", "needs a name.")
    first = number.groupby(table["stimulus"]).transform("first")
    items.refuse(number != first, "stimulus", "names another stimulus in an earlier row.")
