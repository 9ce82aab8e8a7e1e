"""Formats other than delimited text. Each is read by one library, imported when it is needed.

Each function returns a file's tables by name: data frames, matrices, or a sheet's rows of cells.
"""

import io
import json
import math
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits
from cuefit.data.files.delimited import decode
from cuefit.data.reading import Reading
from cuefit.errors import InputError


def workbook(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    if zipfile.is_zipfile(io.BytesIO(data)):
        _check_extent(data, file)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in opened}
    return {name: rows for name, rows in sheets.items() if any(map(any, rows))}


def _check_extent(data: bytes, file: str) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away makes it huge."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_markup(file, sum(each.file_size for each in archive.infolist()))
        cells = 0
        for name in archive.namelist():
            if "worksheets/" in name:
                rows = columns = 0
                for letters, digits in _filled_cells(archive.read(name)):
                    rows = max(rows, int(digits))
                    columns = max(columns, _column_number(letters))
                cells += rows * columns
                limits.check(file, cells=cells)


def _filled_cells(sheet: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The lowest cell with content in each column."""
    found = re.finditer(rb'r="([A-Z]{1,3})(\d+)"[^<>/]*>', sheet)
    yield from {cell[1]: cell[2] for cell in found}.items()


def _column_number(letters: bytes) -> int:
    return sum(26**i * (letter - 64) for i, letter in enumerate(reversed(letters)))


def spss(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    """Codes stay numbers. Their value labels, such as train and test, go in `<column>_label`."""
    import pyreadstat

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "trials.sav")
        copy.write_bytes(data)
        about = pyreadstat.read_sav(str(copy), metadataonly=True)[1]
        limits.check_shape(file, about.number_rows or 0, about.number_columns or 0)
        frame, about = pyreadstat.read_sav(str(copy))
    labelled = about.variable_value_labels.items()
    labels = {f"{name}_label": frame[name].map(words) for name, words in labelled}
    return {"": pd.concat([frame, pd.DataFrame(labels, index=frame.index)], axis=1)}


def r_data(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    import rdata

    with warnings.catch_warnings():
        # rdata warns each time that it takes a tibble or data.table as a plain data frame.
        warnings.simplefilter("ignore", UserWarning)
        return dict(_tables(rdata.conversion.convert(rdata.parser.parse_data(data))))


def matlab(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    from scipy.io import matlab

    if matlab.matfile_version(io.BytesIO(data))[0] == 2:
        raise InputError(f"{file} is in MATLAB's -v7.3 format. Save it with -v7, or as CSV.")
    shapes = [shape for _, shape, _ in matlab.whosmat(io.BytesIO(data))]
    limits.check(file, rows=max(map(max, shapes), default=0), cells=sum(map(math.prod, shapes)))
    variables = matlab.loadmat(io.BytesIO(data), simplify_cells=True)
    return dict(_tables({name: each for name, each in variables.items() if name[:2] != "__"}))


def parquet(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    from pyarrow.parquet import ParquetFile

    opened = ParquetFile(io.BytesIO(data))
    about = opened.metadata
    limits.check_shape(file, about.num_rows, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    limits.check(file, bytes=sum(group.total_byte_size for group in groups))
    return {"": opened.read().to_pandas()}


def json_records(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    """A list of trials as jsPsych saves it, alone, under a key, or one list or trial a line."""
    limits.check_markup(file, len(data))
    limits.check(file, rows=data.count(b"{") - 1)
    text = decode(data, file, reading.encoding).strip()
    whole, end = json.JSONDecoder().raw_decode(text)
    if end < len(text):
        lines = [json.loads(line) for line in re.split("[\r\n]", text) if line.strip()]
        whole = [trial for line in lines for trial in (line if isinstance(line, list) else [line])]
    return dict(_tables(whole))


def _tables(found: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every table inside nested R lists, MATLAB structs or JSON objects."""
    if isinstance(found, pd.DataFrame):
        yield name, found
    elif hasattr(found, "to_pandas") and found.ndim == 2:  # An R matrix with names.
        yield name, found.to_pandas().rename_axis(index=None)
    elif isinstance(found, np.ndarray) and found.ndim == 2 and found.size:
        yield name, found.tolist() if found.dtype == object else found
    elif isinstance(found, list) and found and all(isinstance(each, dict) for each in found):
        columns = len({key for each in found for key in each})
        limits.check_shape(f"The list {name}".strip(), len(found), columns)
        yield name, pd.json_normalize(found)
    elif isinstance(found, Mapping):
        for key, each in found.items():
            yield from _tables(each, f"{name}.{key}" if name else str(key))
        vectors = {key: each for key, each in found.items() if _is_vector(each)}
        if len(vectors) > 1 and len(set(map(len, vectors.values()))) == 1:
            single = {key: each for key, each in found.items() if np.isscalar(each)}
            yield name, pd.DataFrame(single | vectors)


def _is_vector(found: Any) -> bool:
    flat = isinstance(found, list) or (isinstance(found, np.ndarray) and found.ndim == 1)
    return flat and len(found) > 1 and not isinstance(found[0], dict | list)
