"""Formats other than delimited text. Each is read by one library, imported when it is needed.

Each function returns a file's tables by name: data frames, matrices, or a sheet's rows of cells.
"""

import io
import json
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from cuefit.data import limits
from cuefit.data.files import nested
from cuefit.data.files.delimited import decode
from cuefit.data.reading import Reading

_VISIBLE = re.compile(r"\S")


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
    """A is 1, Z is 26 and AA is 27."""
    return sum(26**i * (letter - ord("A") + 1) for i, letter in enumerate(reversed(letters)))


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


def parquet(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    from pyarrow.parquet import ParquetFile

    opened = ParquetFile(io.BytesIO(data))
    about = opened.metadata
    limits.check_shape(file, about.num_rows, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    limits.check(file, bytes=sum(group.total_byte_size for group in groups))
    return {"": opened.read().to_pandas()}


def json_records(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    """A list of trials as jsPsych saves it, alone, under a key, or one after another."""
    limits.check_markup(file, len(data))
    limits.check(file, rows=data.count(b"{") - 1)
    text = decode(data, file, reading.encoding)
    found, end = [], 0
    while more := _VISIBLE.search(text, end):
        value, end = json.JSONDecoder().raw_decode(text, more.start())
        found.append(value)
    trials = [trial for each in found for trial in (each if isinstance(each, list) else [each])]
    whole = found[0] if len(found) == 1 else trials
    return dict(nested.tables(whole))
