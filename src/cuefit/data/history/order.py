"""Put each participant's trials in the order in which they happened."""

from dataclasses import dataclass, replace
from shlex import quote

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.history import counters, names, sorting
from cuefit.data.history.counters import Counter, Division
from cuefit.data.history.record import Record, file_column, numbered
from cuefit.data.values import Codes, Mask
from cuefit.errors import InputError

NAME_IT = (
    "Name the columns that count the trials, as --trial-order block,trial, or give "
    "--trial-order rows if the rows are in the order shown."
)


@dataclass(frozen=True, eq=False)
class Order:
    """The best reading of the order, and what speaks against it."""

    rows: Codes
    """Positions in the table, person by person and from first to last."""
    doubt: str | None = None
    stated: bool = False
    """Whether the user or a column says which part of the study came first."""
    counter: str | None = None
    """The column that gives this order all by itself, if one does."""


def arrange(record: Record, teaches: Mask) -> Order:
    """Follow --trial-order, or else a counter, or else the rows.

    Parameters
    ----------
    record : Record
        The trials in the order of the files.
    teaches : array of bool
        The rows of the table whose feedback may fill memory.

    Returns
    -------
    Order
    """
    if record.reading.rows_in_order or not len(record):
        return Order(record.rows, stated=True)
    own = teaches[record.rows]
    if record.reading.trial_order:
        keys = [_named_key(record, each, own) for each in record.reading.trial_order]
        return Order(record.rows[record.sorting(*keys)], stated=True)
    parts, counter = counters.parts(record, own), counters.find(record, own)
    if counter is None:
        order = _by_parts(record, parts)
        return replace(order, doubt=order.doubt or _sorted(record, own) or _unnamed(record, order))
    if np.isnan(counter.number).any():
        return _with_uncounted(record, teaches, counter)
    counters.check_not_doubled(record, counter, parts)
    order = _by_counter(record, counter, parts)
    repeats_of_one = not (record.switches(record.item) & (record.steps(counter.number) > 0)).any()
    if order.doubt or not (counter.like_items or (repeats_of_one and counter.steady)):
        return order
    if counter.steady:
        return replace(order, doubt=_sorted(record, own))
    doubt = f"Column {counter.column!r} of {record.table.title} may count trials or name stimuli."
    return replace(order, doubt=f"{doubt} {_follow_or_not(counter.column)}")


def _unnamed(record: Record, order: Order) -> str | None:
    position = np.empty(len(record.table), np.intp)
    position[record.rows] = np.arange(len(record))
    name = counters.unnamed(record.take(position[order.rows]))
    if name is None:
        return None
    return f"Column {name!r} of {record.table.title} may count the trials. {_follow_or_not(name)}"


def _with_uncounted(record: Record, teaches: Mask, counter: Counter) -> Order:
    """Rows that the counter lacks, such as practice, have a place only if no other has to move."""
    counted = ~np.isnan(counter.number)
    order = arrange(record.take(counted), teaches)
    if np.array_equal(order.rows, record.rows[counted]):
        return Order(record.rows, order.doubt, order.stated)
    cause = f"{record.place(counted.argmin())} has no {counter.column!r}, and the rows"
    return Order(record.rows, f"{cause} do not follow that column. {NAME_IT}")


def _follow_or_not(column: str) -> str:
    return (
        f"Give --trial-order {quote(column)} to follow it, or --trial-order rows if the rows are "
        "in the order shown."
    )


def _by_counter(record: Record, counter: Counter, parts: list[Division]) -> Order:
    needed = counters.needed(record, counter, parts)
    if needed == []:
        alone = None if counter.loop.rank.any() else counter.column
        return Order(record.rows[record.sorting(counter.number)], stated=True, counter=alone)
    unclear = (
        f"The rows of {record.table.title} do not follow column {counter.column!r}, which starts "
        f"again, and the order of its runs is not clear. {NAME_IT}"
    )
    if needed is None:
        # Such a column may count rounds of the stimuli, unless the rows were sorted by it.
        rising = not (record.steps(counter.number) < 0).any()
        rounds = rising and _each_once(record, counter.number)
        return _by_parts(record, parts) if counter.steady or rounds else Order(record.rows, unclear)
    ranks = [part.rank for part in needed]
    positions = record.sorting(*ranks, counter.number)
    phases = [part.rank for part in needed if part.kind in ("phase", "feedback")]
    sessions_mixed = needed[0].kind == "session" and not record.in_one_piece(ranks[0])
    if (positions == record.sorting(*ranks)).all() and not sessions_mixed:
        # Each part has its own trials in order, and phases may truly have alternated.
        if counter.steady or record.in_one_piece(*ranks):
            return _by_parts(record, parts)
        if phases:
            return Order(record.rows, unclear)
    blocks = [part.rank for part in needed if part.kind == "block"]
    # With the same blocks in every phase, either could lie within the other.
    crossed = bool(phases and blocks) and (
        record.distinct(*phases, *blocks) * record.people
        == record.distinct(*phases) * record.distinct(*blocks)
    )
    doubt = unclear if crossed or not all(part.certain for part in needed) else None
    if any(part.kind == "file" for part in needed):
        doubt = doubt or _guessed_files(record)
    return Order(record.rows[positions], doubt)


def _each_once(record: Record, number: np.ndarray) -> bool:
    """Whether the stimuli recur, but never under one number."""
    return record.distinct(record.item) < len(record) == record.distinct(number, record.item)


def _by_parts(record: Record, parts: list[Division]) -> Order:
    """Keep the rows of each session or block as they are, and put these in order."""
    for part in parts:
        counts = part.kind in ("session", "block") and part.certain
        if not counts or not record.in_one_piece(part.rank):
            continue
        rows, back = record.rows[record.sorting(part.rank)], record.steps(part.rank) < 0
        within_file = back & ~record.switches(record.file)
        if part.kind == "block" and within_file.any():
            # Counterbalanced blocks are often numbered by their content.
            doubt = f"{record.place(within_file.argmax())}: column {part.column!r} goes back."
            return Order(rows, f"{doubt} {_follow_or_not(part.column or '')}")
        if record.distinct(part.rank, record.file) == record.distinct(part.rank):
            return Order(rows, stated=True)
        return Order(rows, _guessed_files(record))
    return Order(record.rows, _guessed_files(record))


def _guessed_files(record: Record) -> str | None:
    """The doubt about a person's files that only the alphabet has put in order."""
    changes = np.flatnonzero(record.switches(record.file))
    files = pd.Series(record.file[changes]).groupby(record.person[changes]).agg(list)
    starts = np.searchsorted(record.person, files.index)
    for start, later in zip(starts, files, strict=True):
        own = [record.table.files[i] for i in dict.fromkeys([record.file[start], *later])]
        alphabets = (sorted(own), sorted(own, key=values.natural))
        if own in alphabets and not numbered(own):
            option, parts = file_column(own, record.reading)
            return (
                f"{values.listed(own, 4)} are of one participant, and only the alphabet puts them "
                "in this order. If it is right, give --trial-order rows. Otherwise list the files "
                f"from first to last, or give {option} --trial-order "
                f"{quote('part=' + '/'.join(reversed(parts)))} with the parts in their true order."
            )
    return None


def _sorted(record: Record, teaches: Mask) -> str | None:
    reading = record.reading
    if reading.participant_columns or reading.stimulus_columns:
        return f"{record.table.title} is a wide table, which need not be in order. {NAME_IT}"
    # What follows a person's last training trial can be in any order.
    position = np.arange(len(record))
    last = pd.Series(np.where(teaches, position, -1)).groupby(record.person).transform("max")
    early = record.take(position <= last.to_numpy()) if teaches.any() else record
    cause = sorting.sorted_by(early)
    return cause and f"{cause}, and no column counts the trials. {NAME_IT}"


def _named_key(record: Record, asked: str, teaches: Mask) -> np.ndarray:
    """The sort key for `trial`, for `phase`, or for `phase=study/test`."""
    table = record.table
    name, _, listed = (asked, "", "") if asked in table else asked.partition("=")
    cells = table[name].iloc[record.rows]
    numbers, unclear = values.numbers(cells, table.decimal)
    if not listed and not unclear.any():
        return _blanks_last(record, name, numbers)
    codes, levels = values.levels(cells)
    if listed:
        wanted = [values.key(each) for each in listed.split("/")]
        rank = [wanted.index(key) if key in wanted else -1 for key in map(values.key, levels)]
        ranks = np.array([*rank, -1])[codes]
        table.take(record.rows).refuse(ranks < 0, name, f"is not in --trial-order {asked}.")
        return ranks
    if numbered(levels):
        return _blanks_last(record, name, np.where(codes < 0, np.nan, codes))
    phases = counters.phase(name, codes, levels, teaches)
    if phases.certain:
        return phases.rank
    if record.in_one_piece(codes) and not names.is_a(names.CLOCK, name):
        return record.switches(codes).cumsum()
    raise InputError(
        f"The values of column {name!r} have no order of their own. List them from first to "
        f"last, as --trial-order {quote(name + '=' + '/'.join(levels[:12]))}."
    )


def _blanks_last(record: Record, name: str, numbers: np.ndarray) -> np.ndarray:
    """A blank sorts last, so that `train.thisN,test.thisN` puts the first loop first."""
    if len(record.reading.trial_order) == 1:
        problem = "gives this trial no place in --trial-order. Name a column that counts it too."
        record.table.take(record.rows).refuse(np.isnan(numbers), name, problem)
    return np.nan_to_num(numbers, nan=np.inf)


def tests_first(record: Record, trains: Mask, scored: Mask) -> str | None:
    """The doubt about a person whose test seems to have come before any training.

    Parameters
    ----------
    record : Record
        The trials from first to last.
    trains, scored : array of bool
        For each of them, whether it fills memory, and whether it is fitted or predicted.

    Returns
    -------
    str or None
    """
    trained = pd.Series(trains).groupby(record.person).cummax().to_numpy()
    early, late, training, scored_training = (
        np.bincount(record.person, rows)
        for rows in (scored & ~trained, scored & trained & ~trains, trains, scored & trains)
    )
    # A few rows before training that is itself fitted are practice.
    odd = (early > scored_training / 5) & (late == 0) & (training > 0)
    if not odd.any():
        return None
    first = np.searchsorted(record.person, odd.argmax())
    return (
        f"From {record.place(first)} on, every test row comes before all of the training, and no "
        "column counts the trials across both. Give their order, as --trial-order "
        "phase=training/test, or --trial-order rows if the test did come first."
    )
