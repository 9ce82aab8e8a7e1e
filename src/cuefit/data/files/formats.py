"""One file, or one data frame, as tables."""

import bz2
import gzip
import hashlib
import lzma
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits, values
from cuefit.data.files import containers, header
from cuefit.data.files.delimited import read_delimited
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, find
from cuefit.errors import InputError, unknown

Opener = Callable[[bytes, str, Reading], dict[str, Any]]
_FORMATS: dict[str, tuple[str, Opener]] = {
    suffix: (kind, opener)
    for suffixes, kind, opener in [
        (".xlsx .xlsm .xls .ods", "a workbook", containers.workbook),
        (".sav .zsav", "SPSS data", containers.spss),
        (".rds .rda .rdata", "R data", containers.r_data),
        (".mat", "MATLAB data", containers.matlab),
        (".parquet", "Parquet", containers.parquet),
        (".json .jsonl .ndjson", "JSON", containers.json_records),
    ]
    for suffix in suffixes.split()
}
SUFFIXES = {".csv", ".tsv", ".txt", ".dat", *_FORMATS}
_PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


def suffix(path: Path) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.casefold())).suffix


def is_frame(source: Any) -> bool:
    """A pandas frame, or a Polars one: asking this way spares importing Polars."""
    return isinstance(source, pd.DataFrame) or hasattr(type(source), "get_columns")


def read_frame(source: Any, title: str, reading: Reading) -> InputTable:
    """A pandas or Polars frame, or a matrix. The caller's own is never changed."""
    limits.check_shape(title, *source.shape)
    headed = is_frame(source) and not isinstance(source.columns, pd.RangeIndex)
    if isinstance(source, np.ndarray):
        source = pd.DataFrame(source)
    elif not isinstance(source, pd.DataFrame):
        source = pd.DataFrame(
            {
                each.name: each.to_numpy() if each.dtype.is_numeric() else each.to_list()
                for each in source.get_columns()
            }
        )
    names = [values.clean(name) if headed else "" for name in source.columns]
    if reading.columns and len(reading.columns) != len(names):
        raise InputError(
            f"{title} has {len(names)} columns, but --columns names {len(reading.columns)}."
        )
    frame = source.set_axis(header.unique(reading.columns or names), axis=1)
    indexed = [name for name in frame.index.names if isinstance(name, str) and name not in frame]
    frame = frame.reset_index(indexed) if indexed else frame
    headed = headed or bool(reading.columns)
    return InputTable.of(frame, title, decimal=reading.decimal_mark, headed=headed)


def read_file(path: Path, reading: Reading, verbatim: bool) -> list[InputTable]:
    """A file's table, or all of its tables for `--sheet '*'`."""
    file = str(path)
    kind, opener = _FORMATS.get(suffix(path), ("text", None))
    try:
        data, digest = _contents(path, text=opener is None)
        parts = opener(data, file, reading) if opener else {}
    except ImportError as error:
        raise InputError(
            f"{file} is {kind}, which needs {error.name}. Run: pip install 'cuefit[formats]'"
        ) from None
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        reason = values.clean(error)[:200] or type(error).__name__
        raise InputError(
            f"{file} cannot be read as {kind} ({reason}). Check that it is whole and "
            "that its extension is right, or save it as CSV."
        ) from None
    tables = (
        _chosen(parts, file, kind, reading)
        if opener
        else [read_delimited(data, file, reading, verbatim)]
    )
    return [replace(table, sources={file: digest}) for table in tables]


def _contents(path: Path, text: bool) -> tuple[bytes, str]:
    """The unpacked bytes and the file's SHA-256. The size is measured before any is kept."""
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save the trials to a file first.")
    limits.check(str(path), bytes=path.stat().st_size)
    with path.open("rb") as raw:
        start = raw.read(6)
        unpack = next((each for magic, each in _PACKED.items() if start.startswith(magic)), open)
        with unpack(path, "rb") as stream:
            limits.check_stream(str(path), stream, text)
            raw.seek(0)
            stream.seek(0)
            return stream.read(), hashlib.file_digest(raw, "sha256").hexdigest()


def _chosen(parts: dict[str, Any], file: str, kind: str, reading: Reading) -> list[InputTable]:
    """The part that is named, or the only one that has the columns asked for."""
    if not parts:
        raise InputError(f"{file} holds no table. Save the trials with one row for each.")
    every = reading.sheet == "*"
    if reading.sheet and not every and list(parts) != [""]:
        name = find(reading.sheet, parts)
        if name is None:
            raise unknown("sheet or object", reading.sheet, parts, file)
        parts = {name: parts[name]}
    tables, faults = [], []
    for name, part in parts.items():
        title = f"{file}#{name}" if every else file
        try:
            read = header.read_sheet if isinstance(part, list) else read_frame
            tables.append(read(part, title, reading).noting(f"{kind}, {name!r}" if name else kind))
        except InputError as error:
            faults.append(error)
    if faults and (every or not tables):
        raise faults[0]
    if every or len(parts) == 1:
        return tables
    # A sheet that could not be read may well be trials too, so then nothing is picked.
    wanted = [name for name in (reading.response, *reading.features) if name]
    fitting = [table for table in tables if any(name in table for name in wanted)]
    if reading.response:
        fitting = [table for table in fitting if reading.response in table]
    if len(fitting) != 1 or (faults and not reading.columns):
        raise InputError(
            f"{file} holds several tables: {values.listed(parts)}. Pick one with --sheet NAME, or "
            "all with --sheet '*'. For stimuli, exemplars or keys, write FILE#NAME."
        )
    return fitting
