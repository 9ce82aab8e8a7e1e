"""Gather the files of a study into one table."""

import glob
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits, patterns, values
from cuefit.data.files import copies, formats, frames, numerals, summaries
from cuefit.data.reading import SIDE_TABLES, Reading
from cuefit.data.table import InputTable, find
from cuefit.errors import InputError, unknown


def load(source: Any, reading: Reading) -> InputTable:
    """Read the rows of data, without titles, footers and summaries.

    Parameters
    ----------
    source
        A data frame, a file, a folder, a pattern, or a list of files, folders and patterns.
    reading
        The options. Those that name columns help to find the header and the sheet.

    Returns
    -------
    InputTable
        The rows of every file, with a count of those that were skipped.
    """
    reading = replace(reading, columns=patterns.counted_out(reading.columns))
    if frames.is_frame(source):
        return _tidied(frames.read_frame(source, "the data frame", reading), reading)
    return _with_name_parts(_tidied(_read_files(source, reading), reading), reading.file_names)


def load_beside(source: Any, option: str, reading: Reading, verbatim: bool = False) -> InputTable:
    """Read a table that goes with the trials, such as their stimuli.

    Parameters
    ----------
    source
        A data frame or a file. `FILE#NAME` picks a sheet or object.
    option
        The option that gave the source, for messages.
    reading
        The trials' options, of which those that describe only their own file are ignored.
    verbatim
        Keep each cell of a text file as it was typed, even `NA` or `1.50`, and skip no summary.

    Returns
    -------
    InputTable
        The table's rows.
    """
    own = Reading(
        features=reading.features,
        feedback=reading.feedback,
        stimulus=reading.stimulus,
        participant=reading.participant,
        encoding=reading.encoding,
        decimal=reading.decimal,
        summary_rows=reading.summary_rows,
        short_rows=reading.short_rows,
    )
    if frames.is_frame(source):
        table = frames.read_frame(source, f"the {option} frame", own)
    elif isinstance(source, str):
        file, _, sheet = (source, "", "") if Path(source).exists() else source.partition("#")
        table = _read_files(file, replace(own, sheet=sheet or None), verbatim)
    else:
        raise InputError(f"{option} takes a file or a data frame, not {type(source).__name__}.")
    table = table if verbatim else _tidied(table, own)
    return patterns.split(table, Reading(split=reading.split), required=False)


def _read_files(source: Any, reading: Reading, verbatim: bool = False) -> InputTable:
    beside = [getattr(reading, option) for option in SIDE_TABLES]
    tables, rows, cells = [], 0, 0
    for path in paths(source, [each for each in beside if isinstance(each, str)]):
        for table in formats.read_file(path, reading, verbatim):
            tables.append(table)
            rows, cells = rows + len(table), cells + table.frame.size
            limits.check("The study", rows=rows, cells=cells)
    return _joined(tables, reading)


def _tidied(table: InputTable, reading: Reading) -> InputTable:
    table = summaries.without_summaries(table, reading)
    table = numerals.settled(table, reading, convert=bool(table.sources))
    name = reading.participant
    return _without_missing_ids(table, name) if name and name in table else table


def _without_missing_ids(table: InputTable, participant: str) -> InputTable:
    """NA is someone's initials if it has about as many rows as another person, and else blank."""
    column = table[participant]
    if values.is_numeric(column):
        return table
    codes, names = values.levels(column, ids=True)
    if "NA" not in names or len(names) == 1:
        return table
    code, rows = names.index("NA"), np.bincount(codes[codes >= 0])
    others = np.delete(rows, code)
    # Twice as many rows would be two people without an id.
    if others.min() / 2 <= rows[code] < 2 * others.max():
        return table
    emptied = {table.name(participant): column.mask(codes == code)}
    return replace(table, frame=table.frame.assign(**emptied))


def each_of(source: Any) -> list[Any]:
    """List the files, folders or patterns that the user gave.

    Parameters
    ----------
    source
        One of them, or several.

    Returns
    -------
    list
        Each as it was given.
    """
    several = isinstance(source, Iterable) and not isinstance(source, str | bytes | dict)
    return list(source) if several else [source]


def paths(source: Any, beside: Iterable[str] = ()) -> list[Path]:
    """The files in the order given, except that day2 comes before day10."""
    skipped = {Path(each).resolve() for each in beside}
    found: dict[Path, Path] = {}
    for each in each_of(source):
        if not isinstance(each, str | os.PathLike):
            raise InputError(
                f"Cannot read a value of type {type(each).__name__}. "
                "Give a path, a pattern, a list of paths or one data frame."
            )
        for path in _expand(Path(each).expanduser(), skipped):
            found.setdefault(path.resolve(), path)
    if not found:
        raise InputError("No file was given. Name a file, a folder or a pattern.")
    limits.check("The study", files=len(found))
    series: dict[str, list[Path]] = {}
    for path in found.values():
        series.setdefault(re.sub(r"\d+", "0", str(path)), []).append(path)
    return [path for each in series.values() for path in _in_order(each)]


def _in_order(found: Iterable[Path]) -> list[Path]:
    return sorted(found, key=lambda path: values.natural(str(path)))


def _expand(path: Path, skipped: set[Path]) -> list[Path]:
    if path.is_dir():
        found = [each for each in path.iterdir() if formats.suffix(each) in formats.SUFFIXES]
    elif path.exists():
        return [path]
    else:
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    # Excel's lock files start with ~$, and macOS's shadow files with a dot.
    found = [each for each in found if each.is_file() and not each.name.startswith((".", "~$"))]
    found = [each for each in found if each.resolve() not in skipped]
    if found:
        return _in_order(found)
    if path.is_dir():
        raise InputError(f"{path} holds no data file. For subfolders, give '{path}/*/*.csv'.")
    near = sorted(each.name for each in path.parent.iterdir()) if path.parent.is_dir() else []
    raise unknown("file", path.name, near, str(path.parent.absolute()))


def _joined(tables: list[InputTable], reading: Reading) -> InputTable:
    if len(tables) == 1:
        return tables[0]
    known: dict[str, None] = {}
    frames = []
    for table in tables:
        own = table.frame.columns.tolist()
        new = [name for name in own if name not in known]
        same = {name: each for name in new if (each := find(name, known)) and each not in own}
        frames.append(table.frame.rename(columns=same) if same else table.frame)
        known |= dict.fromkeys(same.get(name, name) for name in new)
    _check_columns(tables, reading, known)
    copies.check(tables, reading)
    limits.check_shape("The study", sum(map(len, tables)), len(known))
    return InputTable(
        pd.concat(_alike([each for each in frames if len(each)] or frames), ignore_index=True),
        tuple(table.title for table in tables),
        np.repeat(np.arange(len(tables)), list(map(len, tables))),
        np.concatenate([table.row for table in tables]),
        decimal=next((table.decimal for table in tables if table.decimal), None),
        headed=all(table.headed for table in tables),
        notes=(
            *dict.fromkeys(note for table in tables for note in table.notes),
            *(f"{table.title} has no rows" for table in tables if not len(table)),
        ),
        sources={name: digest for table in tables for name, digest in table.sources.items()},
        skipped=tuple(each for table in tables for each in table.skipped),
    )


def _alike(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Make a column plain objects where it holds numbers in one file and words in another."""
    kinds = {(name, kind.kind in "iuf") for frame in frames for name, kind in frame.dtypes.items()}
    mixed = {name for name, numeric in kinds if numeric and (name, False) in kinds}
    if not mixed:
        return frames
    return [frame.astype(dict.fromkeys(mixed & set(frame.columns), object)) for frame in frames]


def _check_columns(tables: list[InputTable], reading: Reading, known: Collection[str]) -> None:
    """A file without a column that the others have would lose its trials."""
    essential = (*reading.features, reading.response, reading.participant, reading.stimulus)
    needed = [name for name in (*essential, reading.count) if name and find(name, known)]
    for table in filter(len, tables):
        own = table.frame.columns.tolist()
        for name in needed:
            if not find(name, own):
                raise InputError(
                    f"{unknown('column', name, table.frame.columns, table.title)} Other files have "
                    "it. If it holds no trials, give a pattern without it, as 'data/sub*.csv'."
                )


def _with_name_parts(table: InputTable, pattern: str | None) -> InputTable:
    if not pattern:
        return table
    names = patterns.new_columns(table, pattern, "--file-names")
    parts = [patterns.parts(pattern, Path(file).absolute().as_posix()) for file in table.files]
    if not all(parts):
        file = table.files[parts.index(())]
        raise InputError(f"{file} does not match --file-names {pattern!r}. Use * for any text.")
    kept = zip(names, zip(*parts, strict=True), strict=True)
    return table.having({name: values.named(table.file, texts) for name, texts in kept})


def people(table: InputTable) -> pd.Series:
    """Name one person after each file. Folders are named too where the files' names repeat.

    Parameters
    ----------
    table
        The trials. Those of a data frame belong to one person, called 1.

    Returns
    -------
    pandas.Series
        Each row's participant.
    """
    if not table.sources:
        return values.named(table.file, ["1"])
    full = [Path(file).absolute().as_posix() for file in table.files]
    root = os.path.commonpath([Path(file).parent for file in full])
    inside = [Path(file).relative_to(root).as_posix() for file in full]
    stems = [patterns.stem(file) for file in inside]
    for names in ([Path(stem).name for stem in stems], stems, inside):
        if len(values.merged(values.spelling(name, ids=True) for name in names)) == len(names):
            return values.named(table.file, names)
    raise InputError(f"The names of {table.title} differ only in letter case. Rename the files.")
