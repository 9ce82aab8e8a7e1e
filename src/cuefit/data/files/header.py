"""Find the table among the titles, blank rows and footers of a sheet or text file."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile, zip_longest
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.files import comments
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, Skipped
from cuefit.errors import InputError

HEAD = 60
"""How many rows are searched for the header."""
Rows = Sequence[Sequence[str]]
_MOST_SETTINGS = 2
"""So many rows of numbers above a header may be the columns' means or limits, and not trials."""
_END = "end of file"
"""The last line of Gorilla's files."""
_SETTINGS = "extraInfo"
"""PsychoPy writes this under its trials, and then a row for each setting, with name and value."""


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def hits(row: Sequence[str], names: Collection[str]) -> int:
    return len(set(map(str.casefold, row)).intersection(names))


def wanted(reading: Reading) -> set[str]:
    """The names that mark the header."""
    split = [each.partition("=")[0] for each in reading.split]
    wide = (*reading.participant_columns, *reading.stimulus_columns)
    named = (*reading.named_columns(), *split, *wide)
    # A list or a range shows some of its names.
    parts = [part for name in named for part in re.split(r",|\.\.", name)]
    return {values.fold(name) for name in (*named, *parts, *reading.columns) if name}


def decimal_mark(sample: Rows, reading: Reading) -> str | None:
    cells = {cell for row in sample for cell in row}
    commas = any("," in cell for cell in cells) and values.decimal_marks(cells) == {","}
    return reading.decimal_mark or (values.COMMAS_SEEN if commas else None)


def read_sheet(rows: list[list[Any]], title: str, reading: Reading) -> InputTable:
    """The table in a sheet's rows of cells."""
    head = [[values.clean(cell) for cell in row] for row in rows[:HEAD]]
    start, names = locate(head, reading)
    cells = pd.DataFrame(rows[start:], columns=range(len(head[0])), dtype=object)
    frame = cells.where(cells.map(values.clean) != "")
    typed = [[values.clean(cell) for cell in row if isinstance(cell, str)] for row in rows[:HEAD]]
    table = InputTable.of(frame, title, start + 1, decimal=decimal_mark(typed[start:], reading))
    is_comment = comment_test(head[start:], len(head[0]))
    marked = [i for i, row in enumerate(rows[start:]) if str(row[0]).startswith("#")]
    remarks = [i for i in marked if is_comment(list(map(values.clean, rows[start + i])))]
    table = table.skipping(frame.index.isin(remarks), "comment")
    table = finish(table.noting(f"data from row {start + 1}"), head, start, names, reading)
    return replace(table, frame=table.frame.apply(_typed))


def comment_test(sample: Rows, width: int) -> Callable[[Sequence[str]], bool]:
    """Tells whether a row is a comment among trials like these."""
    trials = [row for row in sample if not comments.is_marked(row)]
    widths = {width, *(len(row) for row in trials if filled(row) > 1)}
    return partial(comments.is_comment, widths=widths, numeric=_numeric_columns(trials))


def _typed(column: pd.Series) -> pd.Series:
    numeric = pd.api.types.infer_dtype(column) in ("floating", "integer", "mixed-integer-float")
    return column.astype(float) if numeric else column


def locate(head: Rows, reading: Reading) -> tuple[int, list[str]]:
    """The position of the first row of data, and the names above it, if there are any."""
    names, given = wanted(reading), list(reading.columns)
    # A comment may have more cells than the header, and says nothing of the table's width.
    longest = max((len(row) for row in head if not comments.is_marked(row)), default=0)
    sizes = [filled(row) if len(row) <= longest or not longest else 0 for row in head]
    full = [i for i, size in enumerate(sizes) if size > max(sizes) / 2]
    if given:
        repeated = [i for i in full if _is_header(head[i], given)]
        return (repeated[0] + 1 if repeated else _first_trial(head)), given
    found = [hits(row, names) for row in head]
    if any(found):
        position = max(range(len(head)), key=lambda i: (found[i], i in full))
    else:
        words = {i: _words(head[i]) for i in full}
        wordy = [i for i in full if len(words[i]) >= filled(head[i]) / 2]
        if not wordy:
            return min(full, default=0), []
        position = max(wordy, key=lambda i: len(set(words[i])))
    return position + 1, _under_headings(head[position], head[:position])


def _is_header(row: Sequence[str], names: Sequence[str]) -> bool:
    return hits(row, set(map(values.fold, names))) == len(names)


def _first_trial(head: Rows) -> int:
    """Where a file without a header ends its titles and settings, and begins its trials."""
    rows = [row for row in head if any(row)]
    if not rows:
        return 0
    # The later rows show what a trial is like, apart from the last, which may be a footer.
    trials = rows[len(rows) // 2 : -1] or rows[-1:]
    usual = Counter(map(len, trials)).most_common(1)[0][0]
    numeric = _numeric_columns([row for row in trials if len(row) == usual])
    widest = max(map(filled, trials))
    for i, row in enumerate(head):
        cells = [row[j] for j in numeric if j < len(row)]
        numbers, words = sum(bool(values.readings(cell)) for cell in cells), len(_words(cells))
        starts_with_number = bool(values.readings(next(filter(None, row), "")))
        nearly_whole = filled(row) > widest / 2 and numbers >= len(numeric) / 2
        # A first trial may have many blanks, or a word such as "timeout" for a number.
        if numbers >= words and (starts_with_number or nearly_whole):
            return i
    return 0


def _words(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if values.spelling(cell) and not values.readings(cell)]


def _under_headings(names: Sequence[str], above: Rows) -> list[str]:
    """Tell repeated names apart by the headings that span them: `SIZE Cat-1`, `ANGLE Cat-1`."""
    times = Counter(filter(None, names))
    headings = next((row for row in reversed(above) if any(row)), ())
    if filled(headings) < 2:
        return list(names)
    result, heading = [], ""
    for i, name in enumerate(names):
        heading = (headings[i] if i < len(headings) else "") or heading
        result.append(f"{heading} {name}".strip() if times[name] > 1 else name)
    return result


def unique(names: Sequence[str]) -> list[str]:
    """Number repeated names, so that neither is picked by chance, and name the nameless."""
    times, seen = Counter(names), Counter[str]()
    result = []
    for i, name in enumerate(names, 1):
        seen[name] += 1
        numbered = f"{name} ({seen[name]})" if times[name] > 1 else name
        result.append(numbered if name else f"column{i}")
    return result


def finish(
    body: InputTable,
    head: Rows,
    start: int,
    names: Sequence[str],
    reading: Reading,
    spaced: bool = False,
) -> InputTable:
    """Name the columns of a body of cells, and take out the rows that are not data.

    The body begins at row `start` of the `head`, which is the first rows of the file.
    Where cells are `spaced` apart, each word of a footer has become a cell.
    """
    given = bool(reading.columns)
    if given and (above := sum(any(row) and not _is_header(row, names) for row in head[:start])):
        # Only a header shows for certain that the rows above it are no trials.
        body = replace(body, skipped=(*body.skipped, Skipped(body.title, "preamble", above)))
    if names and not given and (rows := _trials_above(head, start)):
        raise InputError(
            f"{body.title} has rows like trials above its header in row {start}: "
            f"{values.listed(rows)}. If they are trials, put that header above them too. If not, "
            f"leave them out with --columns {quote(','.join(unique(names)))}."
        )
    present = body.frame.notna().to_numpy()
    table = body.take(present.any(axis=1))
    # A row of words leaves no column of whole numbers.
    named = (kind for name, kind in zip(names, table.frame.dtypes, strict=False) if name)
    if names and not any(kind.kind in "iu" for kind in named):
        table = table.skipping(_repeated_headers(table, names), "repeated header")
        table = table.skipping(_descriptions(table), "second header")
    present = present[np.searchsorted(body.row, table.row)]
    footers = _footers(table, present, spaced) | _settings(table, present)
    table, present = table.skipping(footers, "footer"), present[~footers]
    used = present.any(axis=0)
    width = max([*map(len, head[start:]), *np.flatnonzero(used) + 1], default=0)
    if given and 0 < width < len(names):
        raise InputError(f"{body.title} has {width} columns, but --columns names {len(names)}.")
    if names:
        _check_width(table, present, len(names), given)
    padded = [*names, *[""] * (len(used) - len(names))]
    kept = [i for i, name in enumerate(padded[: len(used)]) if name or used[i]]
    # A slice is several times as fast as a list, which counts in a study of many files.
    first_ones = kept == list(range(len(kept)))
    frame = table.frame.iloc[:, slice(len(kept)) if first_ones else kept]
    frame.columns = pd.Index(np.array(unique(padded))[kept].tolist())
    return replace(table, frame=frame, headed=bool(names))


def _trials_above(head: Rows, start: int) -> list[int]:
    """The rows above a header that are as long as the trials, and have their numbers."""
    if start <= _MOST_SETTINGS + 1:
        return []
    trials = [row for row in head[start:] if any(row)]
    numeric, lengths = _numeric_columns(trials), set(map(len, trials))
    alike = [
        i
        for i, row in enumerate(head[: start - 1], 1)
        if len(row) in lengths and all(j < len(row) and values.readings(row[j]) for j in numeric)
    ]
    return alike if len(numeric) > 1 and len(alike) > _MOST_SETTINGS else []


def _repeated_headers(table: InputTable, names: Sequence[str]) -> values.Mask:
    """Files pasted end to end repeat their header."""
    headers = {i: name for i, name in enumerate(names) if name}
    kinds = [kind.kind for kind in table.frame.dtypes]
    if not headers or any(kinds[i] != "O" for i in headers):
        return np.zeros(len(table), dtype=bool)
    return np.all([values.among(table.frame[i], [name]) for i, name in headers.items()], axis=0)


def _descriptions(table: InputTable) -> values.Mask:
    """Rows of words under the header, such as units, or Qualtrics' questions and import ids."""
    described = np.zeros(len(table), dtype=bool)
    head = [list(map(values.clean, row)) for row in table.frame[:HEAD].to_numpy()]
    wordy = list(takewhile(lambda row: not any(map(values.readings, row)), head))
    imports = [i for i, row in enumerate(wordy) if any('{"ImportId":' in cell for cell in row)]
    if imports:
        described[: imports[0] + 1] = True
    elif len(wordy) == 1:
        # An instruction screen has blanks, or one code, where the trials have their numbers.
        above = [wordy[0][i] for i in _numeric_columns(head[1:])]
        described[0] = len(set(above)) > 1 and _words(above) == above
    return described


def _numeric_columns(rows: Rows) -> list[int]:
    """The columns that hold numbers and no words."""
    columns = enumerate(zip_longest(*rows, fillvalue=""))
    return [i for i, cells in columns if any(map(values.readings, cells)) and not _words(cells)]


def _footers(table: InputTable, present: values.Mask, spaced: bool) -> values.Mask:
    """Remarks under the table: words alone, in fewer cells than a trial has."""
    widest = present.sum(axis=1).max(initial=0)
    footer = np.zeros(len(table), dtype=bool)
    for last in range(len(table) - 1, max(len(table) - 1 - HEAD, 0), -1):
        # Only a line of a few words is worth looking at.
        n = present[last].sum()
        if n > len(_END.split()) and not (spaced and n < widest):
            break
        said = [values.fold(cell) for cell in table.frame.iloc[last][present[last]]]
        remark = n < widest and (spaced or n == 1) and _words(said) == said
        column = table.frame[present[last].argmax()]
        if not (remark or " ".join(said) == _END) or column.eq(column.iloc[last]).sum() > 1:
            break
        footer[last] = True
    return footer


def _settings(table: InputTable, present: values.Mask) -> values.Mask:
    """PsychoPy's settings. They end at an empty row, as another session may be appended."""
    found = np.zeros(len(table), dtype=bool)
    for first in np.flatnonzero(present[:, :1].any(axis=1) & ~present[:, 1:].any(axis=1)):
        if values.clean(table.frame.iloc[first, 0]) == _SETTINGS:
            unbroken = np.diff(table.row[first:], prepend=table.row[first]) <= 1
            found[first:] |= np.logical_and.accumulate(unbroken & ~present[first:, 2:].any(axis=1))
    return found


def _check_width(table: InputTable, present: values.Mask, named: int, given: bool) -> None:
    beyond = present[:, named:].any(axis=1)
    if beyond.any():
        first = beyond.argmax()
        n = np.flatnonzero(present[first])[-1] + 1
        remedy = "Name every column" + ("." if given else ", and quote a cell with a separator.")
        if not given and beyond.all() and n == named + 1:
            remedy += " If R put row names first, give --columns row,... with the other names."
        source = "--columns" if given else "the header"
        raise InputError(f"{table.place(first)} has {n} cells, but {source} has {named}. {remedy}")
