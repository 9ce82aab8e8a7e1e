"""Trial lists that PsychoPy's `importConditions` loads as they were written.

The loader guesses what each cell is. It takes `None` and `NA` for missing, turns a word that looks
like a number into a float, and evaluates a cell in square brackets. Only that last rule gives back
any text exactly, so a text that the others would change is written as `['text'][0]`.
"""

import re
from collections.abc import Iterator

import pandas as pd

from cuefit.experiments.schedule import Block

# What pandas, which the loader uses, reads as missing or as a truth value, in any letter case.
_NOT_TEXT = re.compile(
    r"n/?a|<na>|#n/?a( n/a)?|null|none|1\.#ind|1\.#qnan|true|false", re.IGNORECASE
)
# A spreadsheet runs a cell that starts with one of =+-@, and the loader rewrites backslashes.
_NOT_PLAIN = re.compile(r"^[\[=+\-@]|[\\\n\r]")
_WHOLE_NUMBER = re.compile(r"0|[1-9]\d{0,14}", re.ASCII)
_ESCAPES = {ord(sign): f"\\x{ord(sign):02x}" for sign in "\\'\n\r\0"}


def _looks_like_a_number(text: str) -> bool:
    try:
        float(text.replace(",", "."))
    except ValueError:
        return False
    return True


def _cell(text: str) -> str:
    if _NOT_TEXT.fullmatch(text) or _NOT_PLAIN.search(text) or _looks_like_a_number(text):
        return f"['{text.translate(_ESCAPES)}'][0]"
    return text


def _column(cells: list) -> list:
    """Whole numbers load as integers, which print as they were, unless anything else joins them."""
    if not isinstance(cells[0], str) or all(map(_WHOLE_NUMBER.fullmatch, cells)):
        return cells
    return [_cell(text) for text in cells]


class Lists:
    """The conditions files of participants who are shown rows of `displays`."""

    def __init__(self, displays: pd.DataFrame) -> None:
        safe = pd.DataFrame({name: _column(cells.tolist()) for name, cells in displays.items()})
        self.header, *self.rows = safe.to_csv(index=False, lineterminator="\n").split("\n")

    def file(self, participant: int, session: int, blocks: list[Block]) -> bytes:
        return "".join(self._lines(participant, session, blocks)).encode()

    def _lines(self, participant: int, session: int, blocks: list[Block]) -> Iterator[str]:
        # Builder overwrites a column named `session` with the one from its opening dialog.
        counters = ["list_number", "session_number", "trial_number"]
        yield ",".join([*counters, *blocks[0].columns, self.header]) + "\n"
        trial = 0
        for block in blocks:
            shared = ",".join(map(str, block.columns.values()))
            for row in block.shown.tolist():
                trial += 1
                yield f"{participant},{session},{trial},{shared},{self.rows[row]}\n"
