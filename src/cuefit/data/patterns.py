"""Patterns: many columns named at once, and columns cut out of a file's name or a cell."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from cuefit.data import limits, values
from cuefit.data.reading import SEVERAL_COLUMNS, Reading
from cuefit.data.selectors import column_of, select
from cuefit.data.table import InputTable, find
from cuefit.errors import InputError, unknown

_NUMBERED = re.compile(r"(.*?)(\d+)\.\.\1(\d+)", re.IGNORECASE)


@cache
def template(pattern: str) -> re.Pattern[str]:
    """A pattern in which * is any text, and {name} is text to keep."""
    start, *rest = re.split(r"(\*|\{[^{}]*\})", pattern)
    expression = re.escape(start)
    for i in range(0, len(rest), 2):
        wild = ".*?" if rest[i] == "*" else "(.+?)"
        end = "$" if i == len(rest) - 2 else ""
        # Each wildcard takes the text up to the next fixed part, and never goes back.
        expression += f"(?>{wild}{re.escape(rest[i + 1])}{end})"
    return re.compile(expression, re.IGNORECASE)


def stem(file: str) -> str:
    """A file's name without its extension. A sheet's name, after #, stays."""
    return re.sub(r"\.[a-z]\w*(\.gz|\.bz2|\.xz)?(?=#|$)", "", file, flags=re.IGNORECASE)


def parts(pattern: str, path: str) -> tuple[str, ...]:
    """What a pattern keeps of a name, or nothing. It may leave out folders and the extension."""
    whole = path.replace("\\", "/")
    tail = "/".join(whole.split("/")[-pattern.count("/") - 1 :])
    matches = filter(None, map(template(pattern).fullmatch, (stem(tail), tail)))
    return next((match.groups() for match in matches), ())


def new_columns(table: InputTable, pattern: str, option: str) -> list[str]:
    """The names in a pattern's braces, which the table must not have yet."""
    names = re.findall(r"\{([^{}]*)\}", pattern)
    if not names or not all(names) or len(set(names)) < len(names):
        raise InputError(
            f"{option} {pattern!r} needs a name for each part to keep, as 's{{first}}_{{second}}*'."
        )
    for name in names:
        if name in table:
            raise InputError(f"{table.title} has a column {name!r}. Rename it in {option}.")
    return names


def split(table: InputTable, reading: Reading, required: bool = True) -> InputTable:
    """Add the columns that --split cuts out of another. Unless `required`, that may be absent."""
    for each in reading.split:
        column, _, pattern = each.partition("=")
        if not pattern:
            raise InputError(f"--split cannot be {each!r}: write it as 'code={{a}}{{b}}'.")
        if not required and column not in table:
            continue
        names = new_columns(table, pattern, "--split")
        codes, cells = values.distinct(table[column])
        texts = [values.spelling(cell, ids=True) for cell in cells]
        found = [parts(pattern, text) if text else () for text in texts]
        found = [() if _overflows(pattern, kept) else kept for kept in found]
        stray = np.array([*(bool(t) and not f for t, f in zip(texts, found, strict=True)), False])
        where = [selector for selector in reading.where if column_of(selector) in table]
        problem = f"does not match --split {pattern!r}. Use * for any text, or see --where."
        table.refuse(stray[codes] & select(table, where, "--where"), column, problem)
        padded = [kept or (None,) * len(names) for kept in found]
        table = table.having(
            {name: values.named(codes, (row[i] for row in padded)) for i, name in enumerate(names)}
        )
    return table


def _overflows(pattern: str, kept: tuple[str, ...]) -> bool:
    """Whether a code with a digit for each of several names has left the last one more."""
    one_each = len(kept) > 2 and re.fullmatch(r"(\{[^{}]*\})+", pattern)
    return bool(one_each) and "".join(kept).isdecimal() and len(kept[-1]) > 1


def matching(pattern: str, columns: Sequence[str], where: str) -> dict[str, str]:
    """The columns that a name, range or pattern picks, each with the name that it gives.

    Parameters
    ----------
    pattern
        A column's name, a range such as `V1..V14`, or a pattern such as `e*` or `item_{}`.
    columns
        The table's columns, in their order.
    where
        The table's title, for messages.

    Returns
    -------
    dict
        For each column, the text that `{}` stands for, or else its own name.
    """
    if name := find(pattern, columns):
        return {name: name}
    if ".." in pattern:
        return {name: name for name in _between(pattern, columns, where)}
    matches = filter(None, map(template(pattern).fullmatch, columns))
    found = {match[0]: match[1 if match.groups() else 0] for match in matches}
    if not found:
        raise unknown("column", pattern, columns, where)
    return found


def _between(pattern: str, columns: Sequence[str], where: str) -> Sequence[str]:
    ends = []
    for end in pattern.split("..", 1):
        name = find(end, columns)
        if name is None:
            raise unknown("column", end, columns, where)
        ends.append(columns.index(name))
    between = columns[min(ends) : max(ends) + 1]
    if numbered := _NUMBERED.fullmatch(pattern):
        low, high = sorted(map(int, numbered.group(2, 3)))
        form = re.compile(re.escape(numbered[1]) + r"(\d+)", re.IGNORECASE)
        number = {name: int(match[1]) for name in columns if (match := form.match(name))}
        strangers = [name for name in between if not low <= number.get(name, -1) <= high]
        outside = [n for n in number if low <= number[n] <= high and form.fullmatch(n)]
        if differ := strangers + [name for name in outside if name not in between]:
            raise InputError(
                f"{pattern} could go by the columns' numbers or by their places in {where}, and "
                f"these differ in {values.listed(differ)}. Give a pattern with *, or a list."
            )
    return between


def counted_out(names: Iterable[str]) -> tuple[str, ...]:
    """Names for columns that have none yet, where `d1..d3` stands for d1, d2 and d3."""
    result: list[str] = []
    for name in names:
        if numbered := _NUMBERED.fullmatch(name):
            prefix, low, high = numbered.groups()
            limits.check(name, columns=int(high) - int(low))
            result += [f"{prefix}{i:0{len(low)}}" for i in range(int(low), int(high) + 1)]
        else:
            result.append(name)
    return tuple(result)


def is_pattern(name: str) -> bool:
    """Whether a name may stand for several columns."""
    return "*" in name or ".." in name


def expanded(reading: Reading, trials: InputTable, stimuli: InputTable | None) -> Reading:
    """The options, with each range or pattern replaced by the columns that it picks."""
    taken = set(map(values.fold, reading.named_columns()))
    changes: dict[str, Any] = {}
    for role in dict.fromkeys((*SEVERAL_COLUMNS, "memory_by", "trial_order")):
        table = stimuli if role == "features" and stimuli is not None else trials
        if table is stimuli and not table.headed:
            changes[role] = counted_out(reading.features)
            continue
        asked = getattr(reading, role)
        changes[role] = tuple(name for each in asked for name in _picked(each, table, taken))
    limits.check("--features", features=len(changes["features"]))
    return replace(reading, **changes)


def _picked(pattern: str, table: InputTable, taken: Collection[str]) -> list[str]:
    if not is_pattern(pattern) or pattern in table:
        return [pattern]
    found = matching(pattern, list(table.frame.columns), table.title)
    # 'e*' is not meant to take in the response `estimate`.
    free = [name for name in found if ".." in pattern or values.fold(name) not in taken]
    if not free:
        raise InputError(f"{pattern} picks only columns that other options name.")
    return free
