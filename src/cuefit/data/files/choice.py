"""Choose among the sheets, objects or variables of one file."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits, patterns, values
from cuefit.data.files import frames, header, nested
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, find
from cuefit.errors import InputError, unknown
from cuefit.options import words


def chosen(parts: dict[str, Any], file: str, kind: str, reading: Reading) -> list[InputTable]:
    """The parts that --sheet names, or else the only one that has the columns asked for."""
    if reading.sheet and list(parts) != [""]:
        return _named(parts, file, kind, reading)
    found, faults, unread = {}, [], []
    for name, part in parts.items():
        if isinstance(part, nested.Unreadable):
            unread.append(f"{file}: {name!r} was not read ({part.reason}).")
            continue
        try:
            found[name] = _tables(part, name, file, kind, reading)
        except InputError as error:
            faults.append(error)
    if faults and not found:
        raise faults[0]
    if not found:
        raise InputError(" ".join(unread) or f"{file} holds no table. Save a row for each trial.")
    fitting = _outermost([name for name, tables in found.items() if _fits(tables[0], reading)])
    candidates = fitting or _outermost(list(found))
    # A sheet that could not be read may well be trials too, so then nothing is picked.
    if len(candidates) > 1 or (faults and not reading.columns):
        names = values.listed(fitting if len(fitting) > 1 else parts)
        problem = (
            f"{file} holds several tables: {names}. Pick one with --sheet NAME, or stack several "
            "with --sheet '*' or 'NAME.*'. For stimuli, exemplars or keys, write FILE#NAME."
        )
        raise InputError(" ".join([problem, *unread]))
    if unread and not fitting and (reading.response or reading.features):
        raise InputError(" ".join(["No table that was read has the columns named.", *unread]))
    return [replace(table, notes=(*table.notes, *unread)) for table in found[candidates[0]]]


def _named(parts: dict[str, Any], file: str, kind: str, reading: Reading) -> list[InputTable]:
    sheet = reading.sheet or ""
    if name := find(sheet, parts):
        return _tables(parts[name], name, file, kind, reading)
    names = list(filter(patterns.template(sheet).fullmatch, parts))
    if not names:
        raise unknown("sheet or object", sheet, parts, file)
    found = {name: _tables(parts[name], name, f"{file}#{name}", kind, reading) for name in names}
    # An array of structs is listed whole and entry by entry, and must be stacked only once.
    fitting = _outermost([name for name in names if _fits(found[name][0], reading)])
    wrappers = {outer for name in fitting for outer in _lists_around(name)}
    kept = _outermost([name for name in names if name not in wrappers])
    return [table for name in kept for table in found[name]]


def _lists_around(name: str) -> set[str]:
    """The lists that an entry is in: `people` for `people.3.trials`."""
    steps = name.split(".")
    return {".".join(steps[:i]) for i, step in enumerate(steps) if step.isdecimal()}


def _outermost(names: list[str]) -> list[str]:
    """A list of trials is the table, whatever its trials hold in turn."""
    known = set(names)
    return [name for name in names if not _lists_around(name) & known]


def _fits(table: InputTable, reading: Reading) -> bool:
    """Whether a table has the response, or failing that a feature, with one value a row."""
    wanted = words(reading.response or ()) or reading.features
    columns = [table[name] for name in wanted if name in table]
    if not wanted:
        return bool(reading.columns)
    return any(not all(_is_array(cell) for cell in column) for column in columns)


def _is_array(cell: Any) -> bool:
    return isinstance(cell, list | np.ndarray | pd.DataFrame) and len(cell) > 1


def _tables(part: Any, name: str, title: str, kind: str, reading: Reading) -> list[InputTable]:
    """One table, or one for each page of a three-dimensional array."""
    if isinstance(part, nested.Unreadable):
        raise InputError(f"{title}: {name!r} cannot be read ({part.reason}).")
    if isinstance(part, list):
        tables = [header.read_sheet(part, title, reading)]
    elif isinstance(part, np.ndarray) and part.ndim == 3:
        limits.check(title, files=part.shape[2])
        pages = enumerate(np.moveaxis(part, 2, 0), 1)
        tables = [frames.read_frame(page, f"{title}#{i}", reading) for i, page in pages]
    else:
        tables = [frames.read_frame(part, title, reading)]
    return [table.noting(f"{kind}, {name!r}" if name else kind) for table in tables]
