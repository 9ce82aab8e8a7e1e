"""Rows that ask for something other than a category: old or new, or a rating of typicality."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cuefit.data import layouts, values
from cuefit.data.answers import keys, outcomes
from cuefit.data.answers.outcomes import AnswerColumn
from cuefit.data.reading import Reading
from cuefit.data.selectors import select
from cuefit.data.study import OLD_NEW, RECOGNISE, Study
from cuefit.data.table import InputTable, find
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError

STUDIED = "studied (no category)"
"""The one category, and its column, where what was studied for recognition had no categories."""
AS_TRAINED = np.iinfo(np.int16).max
"""In place of the category to rate, until it has been looked up in the training."""


class Replies(NamedTuple):
    """The answers to one question."""

    rows: Codes
    """A row of the table occurs once for each label that it counts."""
    trials: Floats
    response: Floats
    invalid: Mask
    asked: Codes


def with_studied(table: InputTable) -> InputTable:
    return table.having({STUDIED: np.full(len(table), "studied", object)})


def check_not_recognition(table: InputTable, answers: list[str], reading: Reading) -> None:
    """Old and new would otherwise pass for two categories that were learnt."""
    if "classification" in reading.ask or not set(OLD_NEW) <= set(map(values.key, answers)):
        return
    raise InputError(
        f"{table.title} has the answers old and new, which would be taken for categories. If they "
        "are recognition judgments, give --ask recognition, or --ask recognition:COLUMN=VALUE if "
        "only some rows are. If they are the names of categories, give --ask classification."
    )


def posed(table: InputTable, reading: Reading) -> tuple[dict[str, Mask], Mask]:
    """The rows that each question of --ask is put on, and those that no selector has claimed."""
    rows, free = {}, np.ones(len(table), bool)
    for question, where in reading.asks.items():
        if "=" in where:
            rows[question] = select(table, [where], f"--ask {question}:")
            if (rows[question] & ~free).any():
                raise InputError("--ask gives some rows two questions. Make its selectors differ.")
            free &= ~rows[question]
        elif where:
            rows[question] = ~values.among(table[where], [""])
    return {question: rows.get(question, free) for question in reading.asks}, free


def _is_old_or_new(label: str) -> bool:
    return values.key(label) in OLD_NEW


def options_for(question: str, reading: Reading) -> Reading:
    """Of the labels, keys and counts, recognition has those for old and new."""

    def concerns(label: str) -> bool:
        return question != "typicality" and _is_old_or_new(label) == (question == "recognition")

    own = replace(
        reading,
        task="estimation" if question == "typicality" else "classification",
        labels=tuple(filter(concerns, reading.labels)),
        keys=tuple(each for each in reading.keys if concerns(each.rpartition("=")[2])),
        label_counts=tuple(e for e in reading.label_counts if concerns(e.partition("=")[0])),
    )
    if question == "typicality":
        own = replace(own, key_table=None, proportion=None)
    if column := reading.answer_columns.get(question):
        # Beside counts of choices, such a column holds one answer, or one mean rating.
        count = None if reading.summarised else reading.count
        own = replace(own, response=column, proportion=None, label_counts=(), count=count)
    if (reading.response or reading.summarised) and not (own.response or own.summarised):
        raise InputError(
            f"No option says where the answers for {question} are. Count old in --label-counts, "
            f"or name a column of single answers, as --ask {question}:COLUMN."
            if question != "classification"
            else "--label-counts counts only old and new. Count the categories too, or give "
            "--ask recognition without a selector."
        )
    return own


def keys_for(question: str, table: InputTable | None) -> InputTable | None:
    """So that one key can mean a category on some rows, and old or new on others."""
    if table is None or question == "typicality":
        return None
    own = values.among(table["label"], OLD_NEW) == (question == "recognition")
    return table.take(own) if own.any() else None


def recognition(table: InputTable, selected: Mask, own: Reading, key: InputTable | None) -> Replies:
    rows = np.arange(len(table))
    if own.summarised:
        rows, chosen, count = layouts.per_label(table, replace(own, labels=OLD_NEW), OLD_NEW)
        answers = AnswerColumn(table.take(rows), own.count or "", selected[rows], chosen)
    else:
        count, answers = _counts(table, own), AnswerColumn.of(table, own.response, selected)
    if key is not None:
        answers, _ = keys.translate(answers, AnswerColumn.of(table, None), key, own)
    response, invalid = answers.coded(OLD_NEW, own)
    if not own.labels or np.isnan(response).all():
        answers.table.refuse(
            invalid,
            answers.column,
            "is neither old nor new, as recognition needs. If it stands for one of them, give "
            "--keys, as --keys 1=old,0=new. If the row asks for something else, say which rows "
            "are recognition, as --ask recognition:phase=test.",
        )
    return Replies(rows, count, response, invalid, np.full(len(rows), RECOGNISE))


def typicality(table: InputTable, selected: Mask, own: Reading, labels: tuple[str, ...]) -> Replies:
    answers = AnswerColumn.of(table, own.response, selected)
    said = set(map(values.key, answers.used(own)))
    if len(said) > 1 and said <= set(map(values.key, labels)) and not own.all_real:
        raise InputError(
            f"{table.title}: every rating in column {answers.column!r} is the name of a category, "
            "so these look like classifications. If they are ratings, give --real all."
        )
    ratings = outcomes.interpret("estimation", answers, [], own)
    column = find(own.feedback, table.frame.columns) if own.feedback else None
    category, stray = AnswerColumn.of(table, column, selected).coded(labels, own)
    problem = f"is none of the categories that were taught ({values.listed(labels)}). Correct it."
    table.refuse(stray, column or "", problem)
    asked = np.nan_to_num(category, nan=AS_TRAINED).astype(np.intp)
    rows = np.arange(len(table))
    return Replies(rows, _counts(table, own), ratings.response, ratings.invalid, asked)


def _counts(table: InputTable, reading: Reading) -> Floats:
    return layouts.counts(table, reading.count) if reading.count else np.ones(len(table))


def with_trained_categories(study: Study) -> Codes:
    """A rating whose row names no category is about the one that its stimulus was taught with."""
    asked, taught = np.asarray(study.asked), np.where(study.trains, study.feedback, np.nan)
    item = values.combinations([study.person, study.memory_level, *study.stimuli.T])[0]
    if given := study.exemplars:
        item = values.combinations(np.r_[study.stimuli, given.stimuli].T)[0]
        taught = np.r_[taught, given.feedback]
    least, most = np.full((2, item.max() + 1), np.nan)
    np.fmin.at(least, item, taught)
    np.fmax.at(most, item, taught)
    trained = np.where(least == most, least, np.nan)[item[: len(asked)]]
    unknown = (asked == AS_TRAINED) & np.isnan(trained) & (len(study.labels) > 1)
    for row in np.flatnonzero(unknown & (study.fitted | study.tested))[:1]:
        raise InputError(
            f"{study.place(row)} rates a stimulus that was not taught with one category. Write the "
            "category that the rating is about in the column of --feedback. It stays out of memory."
        )
    return np.where(asked == AS_TRAINED, np.nan_to_num(trained), asked).astype(np.intp)
