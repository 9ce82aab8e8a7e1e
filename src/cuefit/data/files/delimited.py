"""Text files whose cells are separated by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from itertools import count, islice, zip_longest
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from cuefit.data import limits, values
from cuefit.data.files import comments, header, numerals, short_rows
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, Skipped
from cuefit.errors import InputError

# When two fit equally well the earlier wins: a comma may be a decimal mark, a space part of a cell.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# The form of a file is judged by this many characters and lines. A quoted cell may span lines.
_SAMPLE = 2_000_000
_SAMPLE_LINES = 5 * header.HEAD
# pandas holds the text of this many cells at a time.
_CHUNK_CELLS = 2_000_000
# The evenness that a single column counts as. A separator must split more rows than that alike.
_ONE_COLUMN = 0.1


def decode(data: bytes, file: str, encoding: str | None) -> str:
    """A file's text: in the encoding that is given, or else in one of the usual three."""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\N{BYTE ORDER MARK}")
        except LookupError:
            raise InputError(
                f"--encoding {encoding!r} is unknown. Give one such as cp1251."
            ) from None
        except UnicodeError:
            raise InputError(f"{file} is not text in {encoding}. Correct --encoding.") from None
    # The library ranks by likeness to prose, which no table has. With a sample of one byte and no
    # limit on its oddness, it takes the first encoding that fits.
    match = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=10,
        cp_isolation=ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{file} is not text in UTF-8, UTF-16 or Windows-1252. Name its --encoding."
        )
    return str(match)


def read_delimited(data: bytes, file: str, reading: Reading, verbatim: bool) -> InputTable:
    """The table in a text file. If `verbatim`, every cell stays text."""
    text = decode(data, file, reading.encoding).replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    # DOS programs end a file with Ctrl-Z, and some pad it with zeros.
    text = text.rstrip("\x1a\x00")
    if "\x00" in text:
        raise InputError(f"{file} is not a text file. Give it the extension of its format.")
    lines = text[:_SAMPLE].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    separator = _separator(lines, reading)
    rows, ends = _split(lines, separator, header.HEAD)
    width = max(map(len, rows), default=0)
    limits.check_shape(file, text.count("\n") - header.HEAD, width)
    cleaned = {cell: values.clean(cell) for cell in set().union(*rows)}
    head = [[cleaned[cell] for cell in row] for row in rows]
    start, names = header.locate(head, reading)
    body, n_comments = text.split("\n", ends[start])[-1].encode(), 0
    del text
    if b"#" in body:
        is_comment = header.comment_test(head[start:], len(names) or width)
        body, n_comments = comments.emptied(
            body, lambda line: is_comment(_split([line], separator, 1)[0][0])
        )
        head[start:] = [[] if is_comment(row) else row for row in head[start:]]
    sample = [row for row in head[start:] if any(row)]
    if not reading.columns and _has_row_names(names, sample, lines[ends[start] :]):
        names = ["", *names]

    decimal = header.decimal_mark(sample, reading) if separator != "," else reading.decimal_mark
    body = body if sample else b"\n"
    parse = partial(_parse, body, file, start, separator, max(width, len(names)))
    if verbatim:
        frame = parse(range(width + 1), dtype=object)
    else:
        frame = _cells(parse, body, names, sample, decimal, reading)
    if b'"' in body and len(frame) <= body.rstrip().count(b"\n"):
        _check_quotes(body, file, start, separator)
    note = f"text separated by {SEPARATORS[separator]}, data from row {start + 1}"
    table = InputTable.of(frame, file, start + 1, decimal=decimal, notes=(note,))
    if n_comments:
        table = replace(table, skipped=(Skipped(file, "comment", n_comments),))
    unended = len(frame) + start if not body.endswith(b"\n") else None
    spaced = separator == " "
    table = header.finish(table, head, start, names, reading, spaced)
    if table.frame.size and not reading.short_rows and table[table.frame.columns[-1]].hasnans:
        cells = _cells_a_row(table, body, separator, start)
        # Tables without responses, such as lists of stimuli, are typed and not logged.
        logged = reading.response or reading.summarised or reading.stimulus_columns
        if logged and table.row[-1] == unended and short_rows.last_is_cut_off(table, cells):
            table, cells = table.skipping(table.row == unended, "cut-off line"), cells[:-1]
        short_rows.check(table, cells, spaced)
    return table


def _separator(lines: list[str], reading: Reading) -> str:
    top = "".join(lines[: header.HEAD])
    # The comma is always a candidate, as it leaves the cells of a single column whole.
    present = [each for each in SEPARATORS if each in top or each == ","]
    if len(present) == 1:
        return ","
    wanted = header.wanted(reading)
    return max(present, key=lambda each: _fit(lines, each, wanted, len(reading.columns)))


def _cells_a_row(table: InputTable, body: bytes, separator: str, start: int) -> values.Codes:
    width = table.frame.shape[1]
    if separator == " ":
        return table.frame.notna().to_numpy().sum(axis=1)
    plain = b'"' not in body and body.endswith(b"\n")
    if plain and body.count(separator.encode()) >= len(table) * (width - 1):
        return np.full(len(table), width)
    rows = _split(body.decode().split("\n"), separator, table.row[-1] - start)[0]
    return np.array([*map(len, rows), width])[np.minimum(table.row - start - 1, len(rows))]


def _split(lines: list[str], separator: str, most: int) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each starts. A quoted cell may span lines."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    # Cutting long cells short keeps them under the csv module's limit; pandas reads them whole.
    most_characters = csv.field_size_limit() - 1
    reader = csv.reader(
        (line[:most_characters] for line in lines), delimiter=separator, skipinitialspace=True
    )
    rows, starts = [], [0]
    try:
        for row in islice(reader, most):
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error:  # An unclosed quote: the rows so far will do, and pandas reports it.
        pass
    return rows, starts


def _fit(
    lines: list[str], separator: str, wanted: Collection[str], columns: int
) -> tuple[int, float]:
    """How well a separator explains the lines: the names that it finds, then even rows."""
    rows = [row for row in _split(lines, separator, header.HEAD)[0] if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, _ONE_COLUMN
    times = widths.most_common(1)[0][1]
    named = max(header.hits([cell.strip() for cell in row], wanted) for row in rows)
    # Some rows may be short, so --columns need not match the commonest width.
    matches_columns = widths[columns] > 1 or widths[columns] == times
    return named + int(matches_columns), times / len(rows)


def _has_row_names(names: list[str], sample: header.Rows, lines: list[str]) -> bool:
    """R's write.table starts each row with its name in quotes, and gives that column no header."""
    longer = all(len(row) == len(names) + 1 and row[-1] for row in sample)
    distinct = 1 < len(sample) == len({row[0] for row in sample})
    return bool(names) and longer and distinct and lines[0].startswith('"')


def _check_quotes(body: bytes, file: str, start: int, separator: str) -> None:
    """A stray quote swallows every row up to the next quote, and pandas does not object."""
    lines = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for row in count(start + 1):
        first = reader.line_num + 1
        try:
            if next(reader, None) is None:
                return
        except csv.Error as error:
            if reader.line_num > first and "expected after" in str(error):
                raise InputError(
                    f"{file}, row {row} has an unclosed quote, which hides the next "
                    f"{reader.line_num - first:,} rows. Remove it."
                ) from None


def _cells(
    parse: Callable[..., pd.DataFrame],
    body: bytes,
    names: list[str],
    sample: header.Rows,
    decimal: str | None,
    reading: Reading,
) -> pd.DataFrame:
    """The cells as numbers, except in columns whose spelling matters."""
    folded = [name.casefold() for name in names]
    ids = {values.fold(name) for name in (reading.participant, reading.stimulus) if name}
    as_text = {i for i, name in enumerate(folded) if name in ids}
    columns = enumerate(map(set, zip_longest(*sample, fillvalue="")))
    as_text |= {i for i, cells in columns if any(map(values.is_id, cells))}
    people = [i for i, name in enumerate(folded) if name == values.fold(reading.participant or "?")]
    mark = "," if decimal in (",", values.COMMAS_SEEN) else "."
    frame = parse(people, dtype=dict.fromkeys(as_text, object), decimal=mark)
    if suspects := numerals.suspects(frame, body):
        written = parse(people, dtype=dict.fromkeys(suspects, object), decimal=mark)
        for i in suspects:
            if numerals.says_more_than_numbers([c.strip() for c in written[i].dropna().unique()]):
                frame[i] = written[i]
    return frame


def _parse(
    body: bytes,
    file: str,
    start: int,
    separator: str,
    width: int,
    named: Collection[int],
    **options: Any,
) -> pd.DataFrame:
    """The cells of the body. In the `named` columns, NA is text and not a blank."""
    # Between spaces, a written NA is all that tells a blank from a short row.
    blanks = [""] if separator == " " else ["", "NA", "NaN"]
    by_column = {i: [""] if i in named else blanks for i in range(width + 1)}
    # pandas is slower with a list for each column, so it gets one only where that matters.
    differ = named and (b"NA" in body or b"NaN" in body)
    try:
        with pd.read_csv(
            io.BytesIO(body),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            # The spare column catches a row that is too long.
            names=range(width + 1),
            keep_default_na=False,
            na_values=by_column if differ else blanks,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=_CHUNK_CELLS // (width + 1),
            **options,
        ) as chunks:
            parts = list(chunks)
        return parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)
    except pd.errors.ParserError as error:
        reason = str(error).split("C error: ")[-1].strip()
        raise InputError(
            f"{file} cannot be split into cells. Counting from row {start + 1}: {reason}. "
            "Look there for an unclosed quote, or a separator inside a cell."
        ) from None
