"""Tell the lines of comment under a header from trials that start with #, as colours do."""

import re
from collections.abc import Callable, Collection, Sequence

from cuefit.data import values

Row = Sequence[str]
_NAME = re.compile(r"#[^\s#]+")
# A colour or an item's number starts a trial even if nothing else was logged.
_CODE = re.compile(r"#[\da-f]+", re.IGNORECASE)
# A quoted cell may span lines, and is passed over whole.
_QUOTED_OR_MARKED = re.compile(rb'"[^"]*"|^#.*', re.MULTILINE)


def is_marked(row: Row) -> bool:
    return bool(row) and row[0].startswith("#")


def is_comment(row: Row, widths: Collection[int], numeric: Sequence[int]) -> bool:
    """Whether a row starts with # and is unlike trials of these widths and numeric columns."""
    if not is_marked(row):
        return False
    if not any(row[1:]):
        return max(widths) > 1 and not _CODE.fullmatch(row[0])
    if _NAME.fullmatch(row[0]) and 0 not in numeric:
        return False
    cells = (row[i] for i in numeric if 0 < i < len(row))
    return len(row) not in widths or any(
        values.spelling(cell) and not values.readings(cell) for cell in cells
    )


def emptied(body: bytes, judge: Callable[[str], bool]) -> tuple[bytes, int]:
    """The text with its comments as empty lines, and their number. Rows keep their numbers."""
    n = 0

    def kept(found: re.Match[bytes]) -> bytes:
        nonlocal n
        comment = found[0].startswith(b"#") and judge(found[0].decode())
        n += comment
        return b"" if comment else found[0]

    if body.startswith(b"#") or b"\n#" in body:
        body = _QUOTED_OR_MARKED.sub(kept, body)
    return body, n
