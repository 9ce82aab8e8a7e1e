"""The card that shows an item's cues: words for a binary cue, and a bar for any other."""

from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.files import InputTable, load_beside
from cuefit.data.reading import Reading
from cuefit.errors import InputError
from cuefit.experiments.items import Items
from cuefit.experiments.payoff import round_range

Line = dict[str, Any]
"""A `cue` and its `name`, with `words` for 0 and 1, or a bar's `lowest`, `highest` and `unit`."""

JOB_CUES = (
    ("Programming language", "C++", "Java"),
    ("Foreign language", "French", "Turkish"),
    ("Additional skill", "SAP", "Web design"),
    ("Work experience", "Software development", "System administration"),
    ("Previous employment", "Business", "Academia"),
    ("Operating system", "UNIX", "Windows"),
)
TEXT_COLUMNS = ("name", "first", "second", "unit")


def wording(items: Items, given: Any) -> list[Line]:
    """How each cue is shown, in the order of the features. `given` is the table of --cues."""
    binary = items.table[list(items.features)].isin([0, 1]).all().to_numpy()
    if given is not None:
        table = load_beside(given, "cues", Reading(), verbatim=True)
        _check_enough(len(table), items)
        return _own_wording(items, binary, table.take(np.arange(len(binary))))
    if items.binary:
        _check_enough(len(JOB_CUES), items)
        return [
            {"cue": cue, "name": name, "words": words}
            for cue, (name, *words) in zip(items.features, JOB_CUES, strict=False)
        ]
    return [
        {"cue": cue, "name": cue} | ({"words": ["no", "yes"]} if two else _bar(items, cue))
        for cue, two in zip(items.features, binary, strict=True)
    ]


def _check_enough(rows: int, items: Items) -> None:
    if rows < len(items.features):
        raise InputError(
            f"There is wording for {rows} of {len(items.features)} cues: give --cues a "
            "file with the columns name, first and second, and a row for each cue."
        )


def _own_wording(items: Items, binary: values.Mask, table: InputTable) -> list[Line]:
    needed = ["name", "first", "second"] if binary.any() else ["name"]
    name, first, second, unit = (
        _texts(table[each]) if each in table or each in needed else np.full(len(table), "")
        for each in TEXT_COLUMNS
    )
    table.refuse(name == "", "name", "needs words.")
    for column, cells in (("first", first), ("second", second)):
        table.refuse(binary & (cells == ""), column, "needs words.")
        problem = "words a cue that has other values than 0 and 1. Empty the cell to show a bar."
        table.refuse(~binary & (cells != ""), column, problem)
    table.refuse(binary & (first == second), "second", "should differ from the first.")
    ends = {end: table.numbers(end) for end in ("lowest", "highest") if end in table}

    lines = []
    for row, cue in enumerate(items.features):
        if binary[row]:
            look = {"words": [first[row], second[row]]}
        else:
            stated = {end: float(each[row]) for end, each in ends.items() if np.isfinite(each[row])}
            look = _bar(items, cue, unit=str(unit[row]), **stated)
        lines.append({"cue": cue, "name": name[row]} | look)
    return lines


def _texts(column: pd.Series) -> np.ndarray:
    return column.astype("string").fillna("").str.strip().to_numpy(object)


def _bar(items: Items, cue: str, **stated: Any) -> Line:
    column = items.table[cue]
    lowest, highest = round_range(column.min(), column.max())
    bar = {"lowest": lowest, "highest": highest, "unit": ""} | stated
    outside = ~column.between(bar["lowest"], bar["highest"]) | (bar["lowest"] == bar["highest"])
    items.refuse(outside, cue, "does not fit its bar. Widen `lowest` or `highest` in --cues.")
    return bar


def shuffled(lines: list[Line], rng: np.random.Generator) -> list[Line]:
    """One participant's card, from top to bottom.

    Where all cues are binary, each also gets a random name, and a random word for its 1. A bar's
    numbers belong to its name, so on a card with bars only the order is random.
    """
    order = [lines[place] for place in rng.permutation(len(lines))]
    if not all("words" in line for line in lines):
        return order
    names = [lines[place] for place in rng.permutation(len(lines))]
    return [
        {"cue": line["cue"], "name": named["name"], "words": named["words"][:: rng.choice([1, -1])]}
        for line, named in zip(order, names, strict=True)
    ]


def columns(items: Items, card: list[Line]) -> dict[str, Any]:
    """What each line of the card shows for each item. `line1_bar` is the share that is filled."""
    shown: dict[str, Any] = {}
    for place, line in enumerate(card, 1):
        cue = items.table[line["cue"]].to_numpy()
        shown |= {f"line{place}_cue": line["cue"], f"line{place}_name": line["name"]}
        if "words" in line:
            shown[f"line{place}_text"] = [line["words"][int(each)] for each in cue]
        else:
            texts = [f"{values.clean(each)} {line['unit']}".strip() for each in cue]
            share = (cue - line["lowest"]) / (line["highest"] - line["lowest"])
            shown |= {f"line{place}_text": texts, f"line{place}_bar": share.round(4)}
    return shown


def on_one_scale(lines: list[Line]) -> bool:
    """Whether a unit looks the same on every line: all have words, or all have the same bar."""
    scales = {(line.get("lowest"), line.get("highest"), line.get("unit")) for line in lines}
    return len(scales) == 1
