"""A table with a row and a column for each stimulus: square, rectangular or triangular."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits, values
from cuefit.data.files import delimited, formats, frames, header, summaries
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, find
from cuefit.errors import InputError, unknown

Row = list[str]
NAMES = "(stimulus)"
"""The column that names each row's stimulus."""
_SHAPE = "Give a table with the stimuli's names in its first row and its first column."


def load_matrix(source: Any, option: str, reading: Reading) -> InputTable:
    """Read a matrix. Its stimuli count from 1 if it names none.

    Parameters
    ----------
    source
        A data frame, an array or a file. `FILE#NAME` picks a sheet or object.
    option
        The option that gave the source, for messages.
    reading
        For its `encoding` and `decimal`.

    Returns
    -------
    InputTable
        The column `NAMES`, and then a column of cells for each stimulus.
    """
    title, sources = f"the {option} frame", {}
    if isinstance(source, str):
        file, _, sheet = (source, "", "") if Path(source).exists() else source.partition("#")
        title, (source, sources[file]) = source, _opened(file, sheet, reading)
    spaced = False
    if isinstance(source, str):
        source, spaced = _split(source)
    elif frames.is_frame(source) or getattr(source, "ndim", 0) == 2:
        source = _cells_of(source, title)
    elif not (isinstance(source, list) and all(isinstance(row, list) for row in source)):
        raise InputError(f"{option} takes a file or a data frame that holds a matrix. {_SHAPE}")
    rows = _trimmed([[_as_text(cell, reading) for cell in row] for row in source])
    table = _labelled(rows, title, spaced)
    decimal = header.decimal_mark(table.frame.to_numpy()[:, 1:], reading)
    table = table.skipping(_summary_rows(table), "summary row")
    return replace(table, sources=sources, decimal=decimal)


def _summary_rows(table: InputTable) -> values.Mask:
    labels = table.frame[NAMES]
    return (labels.map(summaries.is_label) & ~labels.isin(table.frame.columns)).to_numpy(bool)


def _opened(file: str, sheet: str, reading: Reading) -> tuple[Any, str]:
    """The file's text, or its sheet or object; and its SHA-256."""
    _, data, digest, parts = formats.opened(Path(file).expanduser(), reading)
    if parts is None:
        return delimited.decode(data, file, reading.encoding), digest
    if sheet and not find(sheet, parts):
        raise unknown("sheet or object", sheet, parts, file)
    if not sheet and len(parts) != 1:
        raise InputError(f"{file} holds {values.listed(parts) or 'no table'}. Write FILE#NAME.")
    return parts[find(sheet, parts) or next(iter(parts))], digest


def _split(text: str) -> tuple[list[Row], bool]:
    """The cells, and whether spaces part them. A triangle's rows have no even length to go by."""
    lines = text.rstrip("\x1a\x00").replace("\N{NO-BREAK SPACE}", " ").splitlines()
    filled = sum(bool(line.strip()) for line in lines)
    usual = (mark for mark in delimited.SEPARATORS if sum(mark in n for n in lines) > filled / 2)
    separator = next(usual, " ")
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"The matrix cannot be split into cells ({error}). {_SHAPE}") from None
    return rows, separator == " "


def _cells_of(source: Any, title: str) -> list[list[Any]]:
    """A frame's rows as a file would have them. An index that merely counts is left out."""
    table = frames.read_frame(source, title, Reading())
    frame = source if isinstance(source, pd.DataFrame) else table.frame
    rows, names = frame.to_numpy(object).tolist(), list(frame.columns)
    if not frame.index.equals(pd.RangeIndex(len(frame))) or list(frame.index) == names:
        rows = [[name, *row] for name, row in zip(frame.index, rows, strict=True)]
        return [["", *names], *rows] if table.headed or list(frame.index) == names else rows
    return [names, *rows] if table.headed else rows


def _as_text(cell: Any, reading: Reading) -> str:
    text = values.clean(cell)
    return text if isinstance(cell, str) else text.replace(".", reading.decimal_mark or ".")


def _is_word(cell: str) -> bool:
    blank = not values.spelling(cell) or cell.casefold() in values.NO_NUMBER
    return not blank and not values.readings(cell)


def _trimmed(rows: list[Row]) -> dict[int, Row]:
    """The rows by their numbers, without empty ones, remarks and empty margins."""
    kept = {i: row for i, row in enumerate(rows, 1) if any(row) and not row[0].startswith("# ")}
    filled = {i: np.flatnonzero(list(map(bool, row))) for i, row in kept.items()}
    margin = min((each[0] for each in filled.values() if len(each) > 1), default=0)
    return {
        i: row[margin : filled[i][-1] + 1] for i, row in kept.items() if filled[i][-1] >= margin
    }


def _labelled(rows: dict[int, Row], title: str, spaced: bool) -> InputTable:
    names, body = _header_and_body(rows, title)
    firsts, width = [row[0] for row in body.values()], max(map(len, body.values()))
    if names and width <= len(names) and _has_corner(names, firsts):
        names, has_labels = names[1:], True
    else:
        has_labels = any(map(_is_word, firsts)) or 0 < len(names) < width or firsts == names
    cells = [row[1:] if has_labels else row for row in body.values()]
    labels = firsts if has_labels else names or [str(i + 1) for i in range(len(cells))]
    names = names or labels
    limits.check(title, **{"stimuli in a matrix": max(len(names), len(labels))})
    for number, row in zip(body, cells, strict=True):
        if len(row) > len(names) or len(labels) != len(cells):
            raise InputError(
                f"{title} has {len(cells)} rows for {len(names)} stimuli, and {len(row)} values "
                f"in row {number}. {_SHAPE}"
            )
    _check_names(labels, title)
    _check_names(names, title)
    frame = pd.DataFrame(_aligned(cells, len(names), title, spaced), columns=names, dtype=object)
    frame.insert(0, NAMES, labels)
    return replace(InputTable.of(frame, title), row=np.array(list(body)))


def _header_and_body(rows: dict[int, Row], title: str) -> tuple[Row, dict[int, Row]]:
    """The columns' names, if there are any, and the rows of values without titles and footers."""
    valued = [i for i, row in rows.items() if any(map(values.readings, row))]
    plain = [i for i in valued if not any(map(_is_word, rows[i][1:]))]
    if valued and not plain:
        word = next(filter(_is_word, rows[valued[-1]][1:]))
        raise InputError(
            f"{title} has {word!r} among the values of row {valued[-1]}. {_SHAPE} Leave out any "
            "other column of text."
        )
    if not plain:
        raise InputError(f"{title} holds no matrix of numbers. {_SHAPE}")
    widest = max(header.filled(rows[i]) for i in valued)
    # The names of a triangle without its diagonal are one fewer than the cells of its longest row.
    worded = [
        i
        for i, row in rows.items()
        if i < plain[-1]
        and header.filled(row) >= max(widest - 1, 2)
        and sum(map(_is_word, row[1:])) >= len(row[1:]) / 2
    ]
    if worded:
        return rows[worded[-1]], {i: row for i, row in rows.items() if worded[-1] < i <= valued[-1]}
    start = plain[0]
    body = {i: row for i, row in rows.items() if start <= i <= valued[-1]}
    first = rows[start]
    firsts = [row[0] for i, row in body.items() if i > start and not summaries.is_label(row[0])]
    if firsts and all(map(values.readings, firsts)):  # the stimuli may be named by numbers
        if not values.readings(first[0]) or len(first) == len(firsts) > 1:
            return body.pop(start), body
        if first[1:] == firsts == [str(i + 1) for i in range(len(firsts))]:
            raise InputError(
                f"The first row of {title} could be names or values. If it names the stimuli, "
                "empty its first cell. If not, add a row and a column that name them."
            )
    return [], body


def _has_corner(names: Row, firsts: Row) -> bool:
    """Whether the header starts with a cell above the rows' names, blank or with a title."""
    if not values.spelling(names[0]):
        return True
    rows_are_named = any(map(_is_word, firsts)) or not any(map(_is_word, names[1:]))
    is_a_row = values.key(names[0]) in map(values.key, firsts)
    return _is_word(names[0]) and rows_are_named and not is_a_row


def _check_names(names: Row, title: str) -> None:
    spelt = pd.Series([values.spelling(name, ids=True).casefold() for name in names])
    if (faulty := spelt.duplicated() | (spelt == "")).any():
        name = names[faulty.argmax()]
        problem = f"names stimulus {name!r} twice" if name else "has a nameless row or column"
        raise InputError(f"{title} {problem}. {_SHAPE}")


def _aligned(cells: list[Row], width: int, title: str, spaced: bool) -> list[Row]:
    """Rows that grow ever shorter are an upper triangle without the blanks on its left."""
    steps = set(np.diff(list(map(len, cells))))
    if spaced and steps not in ({0}, {1}, {-1}, set()):
        raise InputError(f"{title} has rows of uneven length. Write NA for each missing value.")
    if steps == {-1} and len(cells) > 2:
        return [[""] * (width - len(row)) + row for row in cells]
    return [row + [""] * (width - len(row)) for row in cells]
