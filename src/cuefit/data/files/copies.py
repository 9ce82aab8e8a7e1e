"""Refuse a second copy of a session's file, which would double its trials or its person."""

import re
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import pandas as pd

from cuefit.data import patterns, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.errors import InputError

# What browsers, file managers and people add to the name of a copy.
_COPY_MARK = re.compile(
    r"^(copy of|kopie von) |\s*\(\d+\)$|[ _-]+(copy|kopie|copie|copia|backup|old)( ?\(?\d+\)?)?$",
    re.IGNORECASE,
)


def check(tables: list[InputTable], reading: Reading) -> None:
    """Stop if one of these files repeats another.

    Two people can give the same answers, so equal rows prove a copy only if the files' names, the
    participant or the response times agree as well.
    """
    if reading.copies == "keep":
        return
    namesakes: dict[tuple[Path, str], list[InputTable]] = defaultdict(list)
    lookalikes: dict[tuple[str, tuple[str, ...]], list[InputTable]] = defaultdict(list)
    for table in filter(len, tables):
        file = Path(table.title)
        namesakes[file.parent, _COPY_MARK.sub("", patterns.stem(file.name))].append(table)
        first = [float(c) if pd.api.types.is_number(c) else c for c in table.frame.iloc[0]]
        if reading.rt:
            lookalikes[str(first), ()].append(table)
        elif reading.participant or "{participant}" in (reading.file_names or ""):
            parts = patterns.parts(reading.file_names, table.title) if reading.file_names else ()
            # A name that does not match is refused later, for that reason.
            if parts or not reading.file_names:
                lookalikes[str(first), parts].append(table)
    for alike in (*lookalikes.values(), *namesakes.values()):
        for one, other in combinations(alike, 2):
            _check_rows(one, other)
    for (folder, name), alike in namesakes.items():
        # Any ending may mark a copy, as in `s1_final` or `s1 2`.
        for cut in re.finditer(r"(?<=\d)[ _-]", name):
            for original in namesakes.get((folder, name[: cut.start()]), ()):
                _check_rows(original, alike[0])
        # `data (1).csv`, `data (2).csv` and so on are how a browser names different sessions.
        if len(alike) == 2 and re.search(r"\d", name) and _share_a_person(*alike, reading=reading):
            raise InputError(
                f"{alike[0].title} and {alike[1].title} are named like two versions of one file. "
                "Leave one of them out, or give --copies keep if they are different sessions."
            )


def _check_rows(one: InputTable, other: InputTable) -> None:
    """A second download of a session, or one made before its end, begins as the whole does."""
    part, whole = sorted((other, one), key=len)
    rows = len(part)
    if part.frame.astype(object).equals(whole.frame[:rows].astype(object)):
        what = whole.title if len(whole) == rows else f"the first {rows:,} rows of {whole.title}"
        raise InputError(
            f"{part.title} is a copy of {what}. Leave one of them out, or give --copies keep if "
            "they agree by chance."
        )


def _share_a_person(*tables: InputTable, reading: Reading) -> bool:
    name = reading.participant
    if not name or any(name not in table for table in tables):
        return True
    people = [set(values.levels(table[name], ids=True)[1]) for table in tables]
    return bool(set.intersection(*people))
