"""The largest input that is read. Each limit is far above real use."""

from typing import IO

from cuefit.errors import InputError

LIMITS = {
    "rows": 10_000_000,
    "columns": 20_000,
    "cells": 200_000_000,
    "bytes": 1_000_000_000,
    "bytes of JSON or workbook XML": 400_000_000,
    "bytes in a row": 8_000_000,
    "files": 100_000,
    "exemplars": 100_000,
    "features": 1_000,
    "stimuli in a matrix": 2_000,
    "categories": 1_000,
}
_BLOCK = 2**20
_TITLES = 100
"""Lines that are not counted as rows until the header has been found."""


def check(where: str, **sizes: int) -> None:
    """Stop if one of these sizes, named as in `LIMITS`, is over its limit."""
    for kind, size in sizes.items():
        if size > LIMITS[kind]:
            raise InputError(
                f"{where} has more than {LIMITS[kind]:,} {kind}, which is the limit. "
                "Check that this is the right input, or fit it in parts."
            )


def check_markup(where: str, size: int) -> None:
    """These formats take several times their size in memory."""
    check(where, **{"bytes of JSON or workbook XML": size})


def check_stream(where: str, stream: IO[bytes], text: bool) -> None:
    """Measure a file block by block, so that a huge one is never held."""
    size = lines = cells = unbroken = 0
    while block := stream.read(_BLOCK):
        size += len(block)
        if text:
            ends = block.count(b"\n") or block.count(b"\r")
            lines += ends
            unbroken = 0 if ends else unbroken + len(block)
            cells += max(block.count(separator) for separator in (b",", b";", b"\t"))
        check(where, bytes=size, rows=lines - _TITLES, cells=cells, **{"bytes in a row": unbroken})


def check_shape(where: str, rows: int, columns: int) -> None:
    check(where, rows=rows, columns=columns, cells=rows * columns)
