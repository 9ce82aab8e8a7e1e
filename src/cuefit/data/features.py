"""The stimuli as numbers: from columns of numbers or words, or looked up in a second table."""

import re
from dataclasses import replace
from shlex import quote

import numpy as np
import pandas as pd

from cuefit.data import layouts, limits, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable, fill_or_drop, find
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError, unknown

Codings = dict[str, tuple[str, ...]]
_POSITIVE = {"yes", "y", "true", "present", "high", "large", "big", "long", "good", "+"}
# A file's name, a code such as 010B, or a name with two numbers in it.
_PACKED = re.compile(r"\.[a-z]{3,4}$|[01]{3}|\d[^\d.,]+\d", re.IGNORECASE)


def catalogue(table: InputTable, reading: Reading) -> InputTable:
    """A table of stimuli, one row each, whose first column names them."""
    if not reading.stimulus:
        raise InputError(
            "--stimuli needs --stimulus COLUMN, the trials' column that names them, or "
            "--stimuli-by row if each person's rows follow the order of the stimuli."
        )
    if not table.headed:
        table = _headed(table, reading.stimulus, reading.features)
    if reading.stimuli_by == "row":
        table = table.having({reading.stimulus: np.arange(1, len(table) + 1)})
    name = find(reading.stimulus, table.frame.columns) or table.frame.columns[0]
    if name in [find(each, table.frame.columns) for each in reading.features]:
        error = unknown("column", reading.stimulus, table.frame.columns, table.title)
        raise InputError(f"{error} If its first row is stimulus 1, give --stimuli-by row.")
    frame = table.frame[[name, *table.frame.columns.drop(name)]]
    table = replace(table, frame=frame).take(values.levels(frame[name], ids=True)[0] >= 0)
    others = [table.name(each) for each in reading.features] or frame.columns[1:]
    ids = values.levels(table[name], ids=True)[0]
    check_one_meaning(table, name, ids, [values.levels(table[each])[0] for each in others])
    return table


def _headed(table: InputTable, stimulus: str, features: tuple[str, ...]) -> InputTable:
    """Name the columns of bare coordinates. Without a column of names, rows count from 1."""
    width, numbers = table.frame.shape[1], np.arange(1, len(table) + 1)
    if not features:
        raise InputError(f"{table.title} has no header. Name its coordinates with --features.")
    if width - len(features) not in (0, 1):
        raise InputError(
            f"{table.title} has {width} columns and no header, but --features names "
            f"{len(features)}. Give one name a coordinate, or add a header."
        )
    frame = table.frame.set_axis([stimulus, *features][-width:], axis=1)
    table = replace(table, frame=frame, headed=True)
    if width > len(features):
        return table
    return table.having({stimulus: numbers}).noting(f"{table.title}: row 1 is stimulus 1")


def check_one_meaning(
    table: InputTable, column: str, ids: Codes, features: list[np.ndarray]
) -> None:
    """A stimulus must not have two sets of features."""
    _, firsts, inverse = np.unique(ids, return_index=True, return_inverse=True)
    first = firsts[inverse]
    for feature in features:
        differs = (feature != feature[first]) & (ids >= 0)
        if differs.any():
            other = table.place(first[differs.argmax()])
            problem = f"has other features in {other}. Correct one, or give them different names."
            table.refuse(differs, column, problem)


def positions(names: pd.Series, stimuli: InputTable) -> Codes:
    """Each name's row of the catalogue, or -1."""
    known = [values.spelling(cell, ids=True) for cell in stimuli.frame.iloc[:, 0].tolist()]
    exact = {name.casefold(): i for i, name in enumerate(known)}
    loose = {values.key(name): i for i, name in enumerate(known)}
    codes, asked = values.levels(names, ids=True)
    rows = [exact.get(name.casefold(), loose.get(values.key(name), -1)) for name in asked]
    return np.array([*rows, -1], dtype=np.intp)[codes]


def with_catalogue(trials: InputTable, stimuli: InputTable, reading: Reading) -> InputTable:
    """The trials with the catalogue's columns, so that these can select rows or give feedback."""
    rows = positions(trials[reading.stimulus or ""], stimuli)
    if reading.stimulus == layouts.ROW:
        times = np.bincount(trials[layouts.ROW])[1:]
        if len(times) != len(stimuli) or times[0] != times[-1]:
            raise InputError(
                f"--stimuli-by row needs {len(stimuli):,} rows from each person, as "
                f"{stimuli.title} has, but {trials.title} has another number for someone. "
                "Name a column of the stimuli's row numbers with --stimulus."
            )
    own = [name for name in stimuli.frame.columns[1:] if name not in trials]
    limits.check_shape(trials.title, len(trials), trials.frame.shape[1] + len(own))
    for name in reading.features:
        if name in trials:
            trials = trials.noting(f"{name} is taken from {stimuli.title}, not from the trials")
    return trials.having(dict(stimuli.frame[own].reindex(rows).reset_index(drop=True).items()))


def look_up(table: InputTable, column: str, stimuli: InputTable) -> InputTable:
    """The catalogue's row for each row of the table."""
    rows = positions(table[column], stimuli)
    known = values.listed(map(values.clean, stimuli.frame.iloc[:, 0].tolist()))
    problem = f"is not among the stimuli of {stimuli.title} ({known}). Add it, or use --where."
    table.refuse(rows < 0, column, problem)
    return stimuli.take(rows)


def shown(table: InputTable, columns: tuple[str, ...], reading: Reading) -> Mask:
    """The rows that have a stimulus. Instruction screens and pauses have none."""
    ordered = {values.key(word) for each in reading.order for word in re.split("[=,]", each)}
    blank = np.full(len(table), bool(columns))
    for name in sorted(columns, key=lambda name: not values.is_numeric(table[name])):
        if blank.any():
            # In a cue of two words, such as none and some, "none" is one of the two.
            others = set(map(values.key, values.distinct(table[name])[1][:20]))
            binary = len(others - values.NO_NUMBER - {""}) < 2
            codes = set() if binary else values.NO_NUMBER - ordered
            blank[blank] = values.among(table[name][blank], ["", *codes])
    if reading.missing and reading.stimuli is None:
        for name in columns:
            blank |= _declared_missing(table, name, reading)
    return ~blank


def _declared_missing(table: InputTable, name: str, reading: Reading) -> Mask:
    """The cells with a --missing code, unless it is a level too, as -1 is of a cue of -1 and 1."""
    real = set(map(values.key, reading.real))
    codes = [code for code in reading.missing if values.key(code) not in {"", *real}]
    coded = values.among(table[name], codes)
    if "all" in real or not coded.any():
        return np.zeros(len(table), dtype=bool)
    numbers = values.numbers(table[name], table.decimal)[0]
    levels = np.unique(numbers[~coded & np.isfinite(numbers)])
    if not len(levels):
        # Among words a code may be one of the cue's own, such as "none".
        return np.zeros(len(table), dtype=bool)
    # A level lies no further from the others than they do from each other. A lone level may be
    # paired with its opposite, or 0 with 1.
    step = np.diff(levels).max() if len(levels) > 1 else max(2 * abs(levels[0]), 1)
    on_scale = (numbers >= levels[0] - step) & (numbers <= levels[-1] + step)
    return coded & ~on_scale


def orders(reading: Reading) -> Codings:
    """The codings that --order gives."""
    ordered = {}
    for each in reading.order:
        name, _, words = each.partition("=")
        feature = find(name, reading.features)
        if feature is None:
            raise unknown("feature", name, reading.features, f"--order {each}")
        ordered[feature] = tuple(map(values.spelling, words.split(",")))
    return ordered


def coordinates(
    tables: list[InputTable], reading: Reading, ordered: Codings
) -> tuple[list[Floats], Codings]:
    """Each table's stimuli, with words coded alike in all of them."""
    limits.check_shape("The table of stimuli", sum(map(len, tables)), len(reading.features))
    stimuli = [np.empty((len(table), len(reading.features))) for table in tables]
    codings: Codings = {}
    for j, name in enumerate(reading.features):
        coding = ordered.get(name) or _coding(tables, name, reading.positive_words)
        if coding:
            codings[name] = coding
        for table, array in zip(tables, stimuli, strict=True):
            # Trials with a code have been left out, but other tables have no trials to lose.
            if table is not tables[0] or reading.stimuli is not None:
                problem = "is a code for no value. Give the stimulus its value, or use --real."
                table.refuse(_declared_missing(table, name, reading), name, problem)
            array[:, j] = _coded(table, name, coding) if coding else table.numbers(name)
            remedy = fill_or_drop(name) if table is tables[0] else "Fill it in."
            table.refuse(np.isnan(array[:, j]), name, f"leaves the stimulus incomplete. {remedy}")
    used = [word for coding in codings.values() for word in coding]
    for word in reading.positive_words:
        if find(word, values.merged(used)) is None:
            raise unknown("cue word", word, used, "the features (--positive-words)")
    return stimuli, codings


def _coding(tables: list[InputTable], name: str, positive: tuple[str, ...]) -> tuple[str, ...]:
    """The words for 0 and 1, or nothing for a column of numbers."""
    parsed = [values.numbers(table[name], table.decimal) for table in tables]
    if not any(unclear.any() for _, unclear in parsed):
        return ()
    words = values.merged(word for table in tables for word in values.levels(table[name])[1])
    if any(map(values.readings, words)) or any(values.is_numeric(each[name]) for each in tables):
        return ()
    words.sort(key=values.natural)
    order = "--order " + quote(f"{name}={','.join(words[:12])}")
    if len(words) > 2 and all(_PACKED.search(word) for word in words):
        raise InputError(
            f"{tables[0].title}, column {name!r} holds names such as {words[0]!r}, which are no "
            "single feature. Cut the features out with a pattern, as --split "
            f"{quote(name + '=*_{size}-{angle}')}, or look them up with --stimuli."
        )
    if len(words) > 2:
        raise InputError(
            f"{tables[0].title}, column {name!r} holds {len(words)} words: {values.listed(words)}. "
            f"Correct any slip, or give their order, as {order}."
        )
    chosen = set(map(values.fold, positive)).intersection(map(values.fold, words))
    if len(chosen) > 1:
        raise InputError(
            f"--positive-words names both words of {name!r}. Give the positive one last in {order}."
        )
    words.sort(key=lambda word: word.casefold() in (chosen or _POSITIVE))
    alone = len(words) == 1 and words[0].casefold() in (chosen or _POSITIVE)
    return ("", *words) if alone else tuple(words)


def _coded(table: InputTable, name: str, coding: tuple[str, ...]) -> Floats:
    codes, words = values.levels(table[name])
    rank = {word.casefold(): float(i) for i, word in enumerate(coding)}
    coded = np.array([*(rank.get(word.casefold(), np.inf) for word in words), np.nan])[codes]
    problem = f"is not one of this cue's words ({values.listed(coding)}). See --order."
    table.refuse(np.isinf(coded), name, problem)
    return coded
