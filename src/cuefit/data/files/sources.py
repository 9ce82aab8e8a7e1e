"""Gather the files of a study into one table."""

import glob
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits, values
from cuefit.data.files import formats
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, find
from cuefit.errors import InputError, unknown


def load(source: Any, reading: Reading) -> InputTable:
    """The rows of a frame, a file, a folder, a pattern or a list of these."""
    if formats.is_frame(source):
        return formats.read_frame(source, "the data frame", reading)
    beside = (reading.exemplars, reading.stimuli, reading.key_table)
    tables, rows, cells = [], 0, 0
    for path in paths(source, [each for each in beside if isinstance(each, str)]):
        for table in formats.read_file(path, reading):
            tables.append(table)
            rows, cells = rows + len(table), cells + table.frame.size
            limits.check("The study", rows=rows, cells=cells)
    return _with_name_parts(_joined(tables, reading), reading.file_names)


def load_beside(source: Any, option: str, reading: Reading) -> InputTable:
    """A table that goes with the trials, such as their stimuli."""
    if formats.is_frame(source):
        return formats.read_frame(source, f"the {option} frame", Reading(decimal=reading.decimal))
    if not isinstance(source, str):
        raise InputError(f"{option} takes a file or a data frame, not {type(source).__name__}.")
    file, _, sheet = (source, "", "") if Path(source).exists() else source.partition("#")
    own = Reading(
        features=reading.features,
        feedback=reading.feedback,
        stimulus=reading.stimulus,
        participant=reading.participant,
        encoding=reading.encoding,
        decimal=reading.decimal,
        sheet=sheet or None,
    )
    return load(file, own)


def each_of(source: Any) -> list[Any]:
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


def _stem(file: str) -> str:
    """The name without its extension. A sheet's name, after #, stays."""
    return re.sub(r"\.[a-z]\w*(\.gz|\.bz2|\.xz)?(?=#|$)", "", file, flags=re.IGNORECASE)


def _joined(tables: list[InputTable], reading: Reading) -> InputTable:
    if len(tables) == 1:
        return tables[0]
    known: dict[str, None] = {}
    frames = []
    for table in tables:
        own = table.frame.columns
        new = [name for name in own if name not in known]
        same = {name: each for name in new if (each := find(name, known)) and each not in own}
        frames.append(table.frame.rename(columns=same) if same else table.frame)
        known |= dict.fromkeys(frames[-1].columns)
    _check_alike(tables, reading, known)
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


def _check_alike(tables: list[InputTable], reading: Reading, known: Collection[str]) -> None:
    """A file without a column would lose its trials, and a copied file would double them."""
    essential = (*reading.features, reading.response, reading.participant, reading.stimulus)
    needed = [name for name in (*essential, reading.count) if name and find(name, known)]
    seen: dict[str, list[InputTable]] = {}
    for table in filter(len, tables):
        for name in needed:
            if name not in table:
                raise InputError(
                    f"{unknown('column', name, table.frame.columns, table.title)} Other files have "
                    "it. If it holds no trials, give a pattern without it, as 'data/sub*.csv'."
                )
        if reading.participant and not reading.file_names:
            first = [float(c) if pd.api.types.is_number(c) else c for c in table.frame.iloc[0]]
            alike = seen.setdefault(str(first), [])
            for other in alike:
                _check_not_repeated(table, other)
            alike.append(table)


def _check_not_repeated(table: InputTable, other: InputTable) -> None:
    """A second download of a session, or one made before its end, begins as the whole does."""
    rows = min(len(table), len(other))
    if table.frame[:rows].astype(object).equals(other.frame[:rows].astype(object)):
        part, whole = (table, other) if len(table) == rows else (other, table)
        what = whole.title if len(whole) == rows else f"the first {rows:,} rows of {whole.title}"
        raise InputError(f"{part.title} is a copy of {what}. Leave one of them out.")


def template(pattern: str) -> re.Pattern[str]:
    """A pattern in which * is any text, and {name} is text to keep."""
    parts = re.split(r"(\*|\{[^{}]*\})", pattern)
    # Each wildcard takes the text up to the next fixed part, and never goes back.
    expression = re.escape(parts[0])
    for i in range(1, len(parts), 2):
        wild = ".*?" if parts[i] == "*" else "(.+?)"
        end = "$" if i == len(parts) - 2 else ""
        expression += f"(?>{wild}{re.escape(parts[i + 1])}{end})"
    return re.compile(expression, re.IGNORECASE)


def _with_name_parts(table: InputTable, pattern: str | None) -> InputTable:
    if not pattern:
        return table
    names = re.findall(r"\{([^{}]*)\}", pattern)
    if not names or not all(names):
        raise InputError(
            f"--file-names {pattern!r} needs a part to keep, as 'sub{{participant}}_*'."
        )
    for name in names:
        if name in table:
            raise InputError(f"{table.title} has a column {name!r}. Rename it in --file-names.")
    form, parts = template(pattern), []
    for file in table.files:
        tail = "/".join(Path(file).absolute().parts[-pattern.count("/") - 1 :])
        match = form.fullmatch(_stem(tail)) or form.fullmatch(tail)
        if not match:
            raise InputError(f"{file} does not match --file-names {pattern!r}. Use * for any text.")
        parts.append(match.groups())
    kept = zip(names, zip(*parts, strict=True), strict=True)
    return table.having({name: values.named(table.file, texts) for name, texts in kept})


def people(table: InputTable) -> pd.Series:
    """One person a file, named after it. Folders are named too where the names repeat."""
    if not table.sources:
        return values.named(table.file, ["1"])
    full = [Path(file).absolute().as_posix() for file in table.files]
    root = os.path.commonpath([Path(file).parent for file in full])
    inside = [Path(file).relative_to(root).as_posix() for file in full]
    for names in ([Path(_stem(file)).name for file in full], list(map(_stem, inside)), inside):
        if len(values.merged(values.spelling(name, ids=True) for name in names)) == len(names):
            return values.named(table.file, names)
    raise InputError(f"The names of {table.title} differ only in letter case. Rename the files.")
