"""Find the columns that count trials, and those that tell the parts of a study apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.history import names
from cuefit.data.history.record import Record, numbered
from cuefit.data.selectors import column_of
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError

_STEADY_SHARE = 2 / 3
"""Sorting by one of two categories leaves up to half of a counter's steps as they were."""
_LEAST_TO_TELL = 12
"""In fewer rows, any column of small numbers may happen to hold each of them once."""


@dataclass(frozen=True, eq=False)
class Division:
    """Something that divides a person's trials: sessions, files, phases or blocks."""

    kind: str
    column: str | None
    rank: np.ndarray
    """Each row's level, numbered in the likeliest order."""
    certain: bool = True


@dataclass(frozen=True, eq=False)
class Counter:
    column: str
    number: Floats
    """NaN for the rows that it does not count."""
    loop: Division
    """Which column counts each row, where each phase has its own."""
    steady: bool
    """Whether the rows mostly follow it as they are."""
    like_items: bool
    """Whether it could just as well number the stimuli."""


def find(record: Record, teaches: Mask) -> Counter | None:
    """The trial counter, put together from several columns if each counts some of the rows."""
    found = [
        counter
        for name in record.spare_columns
        if names.is_a(names.COUNTER, name) and not names.is_a(names.BLOCK, name)
        if (counter := _candidate(record, name))
    ]
    if not found:
        return None
    found.sort(key=lambda each: each[0], reverse=True)
    number, loop = np.full(len(record), np.nan), np.full(len(record), -1)
    for i, (_, _, own, _) in enumerate(found):
        free = np.isnan(number) & ~np.isnan(own)
        number[free], loop[free] = own[free], i
    if (loop < 0).mean() > 0.5:
        return None
    loops = phase(None, loop, tuple(name for _, name, _, _ in found), teaches)
    _, column, _, like_items = found[0]
    return Counter(column, number, loops, _steady(record, number, loop), like_items)


def _candidate(record: Record, name: str) -> tuple[tuple[float, int], str, Floats, bool] | None:
    """A column's merit as a counter, its name, its numbers, and whether they are like items'."""
    number = record.numbers(name)
    is_id = names.words(name).endswith("id") or bool(np.isnan(number).all())
    if np.isnan(number).all() and (text := record.levels(name)) and numbered(text[1]):
        number = np.where(text[0] < 0, np.nan, text[0])
    filled = ~np.isnan(number)
    own, counted = record.take(filled), number[filled]
    if (counted % 1 != 0).any() or len(pd.unique(counted)) < 3:
        return None
    items = int(np.count_nonzero(np.bincount(own.item)))
    recur = len(own) >= 1.5 * items > 1.5
    one_each = len(values.combinations([own.item, counted])[1]) == items
    names_items = recur and one_each and (is_id or own.distinct(own.item) < len(own))
    if names_items and not _steady(own, counted, np.zeros(len(own))):
        return None
    like_items = one_each and (recur or is_id)
    return (own.distinct(counted) / len(own), len(own)), name, number, bool(like_items)


def unnamed(record: Record) -> str | None:
    """A clock, or a column that numbers each person's rows, that has another order than theirs."""
    rows = np.bincount(record.person)[record.person]
    if rows.max() < _LEAST_TO_TELL:
        return None
    for name in record.spare_columns:
        if names.is_a(names.STAMP, name) and _keeps_going_back(record, name):
            return name
        if not values.is_numeric(record.table[name]) or names.is_a(names.ITEM, name):
            continue
        number = record.numbers(name)
        rank = number - number.min()
        if not ((rank < rows) & (rank % 1 == 0)).all() or record.distinct(number) < len(record):
            continue
        # A shuffled list of items has one stimulus to a number, whoever sees it.
        items_vary = len(values.combinations([number, record.item])[1]) > rows.max()
        if (items_vary or record.people == 1) and (record.steps(number) < 0).any():
            return name
    return None


def _keeps_going_back(record: Record, clock: str) -> bool:
    """A clock may start again with a session, but not every few trials."""
    time = record.numbers(clock)
    if np.isnan(time).all():
        codes = values.levels(record.table[clock].iloc[record.rows])[0]
        time = np.where(codes < 0, np.nan, codes)
    return bool((record.steps(time) < 0).sum() > len(record) / 8)


def _steady(record: Record, number: Floats, loop: np.ndarray) -> bool:
    step = record.steps(np.unique(number, return_inverse=True)[1])
    starts = ~record.follows | record.switches(loop) | record.switches(record.file)
    regular = starts | (step == 1) | ((step < 0) & (number <= max(number.min(), 1)))
    rows = np.bincount(record.person)
    return bool((np.bincount(record.person, regular) >= _STEADY_SHARE * rows).all())


def phase(column: str | None, codes: Codes, levels: tuple[str, ...], teaches: Mask) -> Division:
    """Levels that have no order of their own. Of training and a test, the training is first."""
    present, codes = np.unique(codes, return_inverse=True)
    called_test = [i >= 0 and bool(names.TESTING.search(levels[i])) for i in present]
    untaught = np.bincount(codes, teaches) < np.bincount(codes) / 2
    late = untaught if untaught.any() else np.array(called_test)
    rank = np.argsort(np.argsort(late, kind="stable"))
    return Division("phase", column, rank[codes], len(present) == 2 and late.sum() == 1)


def parts(record: Record, teaches: Mask) -> list[Division]:
    """All that could make a counter start again, from the coarsest to the finest."""
    reading, found = record.reading, []
    chosen = {*map(column_of, (*reading.train, *reading.fit_on, *reading.test_on))}
    chosen |= set(map(values.fold, (*reading.by, *reading.memory_by)))
    for name in record.spare_columns:
        from_file_name = f"{{{name}}}" in (reading.file_names or "")
        divides = names.is_a(names.PHASE, name) or values.fold(name) in chosen or from_file_name
        nominated = names.counts_parts(name) or (divides and not names.is_a(names.COUNTER, name))
        if nominated and (levels := record.levels(name)):
            found.append(_part(name, *levels, teaches))
    if record.switches(record.file).any():
        found.append(Division("file", None, record.file))
    if record.switches(teaches).any():
        found.append(Division("feedback", None, ~teaches))
    kinds = ["session", "file", "phase", "feedback", "block", "repeat"]
    return sorted(found, key=lambda part: kinds.index(part.kind))


def _part(name: str, codes: Codes, levels: tuple[str, ...], teaches: Mask) -> Division:
    if numbered(levels):
        kinds = {"session": names.SESSION, "block": names.BLOCK, "repeat": names.REPEAT}
        for kind, pattern in kinds.items():
            if names.is_a(pattern, name):
                return Division(kind, name, codes, certain=bool((codes >= 0).all()))
        if names.words(name) in ("phase", "fase", "part", "stage") and codes.min() >= 0:
            return Division("phase", name, codes)
    return phase(name, codes, levels, teaches)


def needed(record: Record, counter: Counter, every: list[Division]) -> list[Division] | None:
    """The fewest parts within which no trial number occurs twice, or None if all are too few."""

    def suffice(some: list[Division]) -> bool:
        return record.distinct(counter.number, *(part.rank for part in some)) == len(record)

    if suffice([]):
        return []
    kept = list(every)
    if record.switches(counter.loop.rank).any():
        kept.insert(sum(part.kind in ("session", "file") for part in kept), counter.loop)
    if not suffice(kept):
        return None
    least_telling = ["feedback", "phase", "file", "repeat", "block", "session"]
    for part in sorted(kept, key=lambda part: (part.certain, least_telling.index(part.kind))):
        if suffice(rest := [each for each in kept if each is not part]):
            kept = rest
    return kept


def check_not_doubled(record: Record, counter: Counter, every: list[Division]) -> None:
    """Two files with the same trials of one person are likely to be of two people."""
    if not any(part.kind == "file" for part in every):
        return
    within = [part.rank for part in every if part.kind != "file"]
    trial, first = values.combinations([record.person, counter.loop.rank, counter.number, *within])
    doubled = record.file != record.file[first][trial]
    affected = len(np.unique(record.person[doubled]))
    # Without a column of sessions, or if most people have such files, each may be a session.
    sessions = any(names.is_a(names.SESSION, name) for name in record.spare_columns)
    exception = affected <= record.people / 2
    if affected and (exception or (sessions and affected == 1)):
        again, table = doubled.argmax(), record.table
        who = values.clean(
            table[record.reading.participant or "participant"].iloc[record.rows[again]]
        )
        raise InputError(
            f"{record.place(first[trial[again]])} and {record.place(again)} both hold "
            f"{counter.column} {counter.number[again]:g} of participant {who!r}, in the same "
            "session. If these are two people, correct the id, and if one file is a false start, "
            "leave it out. If one person did both in this order, give --trial-order rows."
        )
