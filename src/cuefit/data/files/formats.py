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

from cuefit.data import limits, values
from cuefit.data.files import choice, containers, matlab, r_data
from cuefit.data.files.delimited import read_delimited
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.errors import InputError

Opener = Callable[[bytes, str, Reading], dict[str, Any]]
_FORMATS: dict[str, tuple[str, Opener]] = {
    suffix: (kind, opener)
    for suffixes, kind, opener in [
        (".xlsx .xlsm .xls .ods", "a workbook", containers.workbook),
        (".sav .zsav", "SPSS data", containers.spss),
        (".rds .rda .rdata", "R data", r_data.read),
        (".mat", "MATLAB data", matlab.read),
        (".parquet", "Parquet", containers.parquet),
        (".json .jsonl .ndjson", "JSON", containers.json_records),
    ]
    for suffix in suffixes.split()
}
SUFFIXES = {".csv", ".tsv", ".txt", ".dat", *_FORMATS}
_PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
# jsPsych's records, as JATOS saves them in .txt files.
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*".*[\]}]\s*', re.DOTALL)


def suffix(path: Path) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.casefold())).suffix


def read_file(path: Path, reading: Reading, verbatim: bool) -> list[InputTable]:
    """A file's table, or all of its tables for `--sheet '*'`."""
    kind, data, digest, parts = opened(path, reading)
    if parts is None:
        tables = [read_delimited(data, str(path), reading, verbatim)]
    else:
        tables = choice.chosen(parts, str(path), kind, reading)
    return [replace(table, sources={str(path): digest}) for table in tables]


def opened(path: Path, reading: Reading) -> tuple[str, bytes, str, dict[str, Any] | None]:
    """A file's kind, bytes and SHA-256, and its sheets or objects unless it is delimited text."""
    file = str(path)
    kind, opener = _FORMATS.get(suffix(path), ("text", None))
    try:
        data, digest = _contents(path, text=opener is None)
        if opener is None and _JSON.fullmatch(data):
            kind, opener = _FORMATS[".json"]
        parts = opener(data, file, reading) if opener else None
    except ImportError as error:
        raise InputError(
            f"{file} is {kind}, which needs {error.name}. Run: pip install 'cuefit[formats]'"
        ) from None
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        reason = values.clean(error)[:200] or type(error).__name__
        raise InputError(
            f"{file} cannot be read as {kind} ({reason}). If the program that wrote it can open "
            "it, save the trials there on their own, or as CSV."
        ) from None
    return kind, data, digest, parts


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
