"""The trials that are kept, with one row for each answer."""

from dataclasses import dataclass, replace

import numpy as np

from cuefit.data import layouts, values
from cuefit.data.answers import asked, keys, outcomes
from cuefit.data.answers.asked import Replies
from cuefit.data.answers.outcomes import AnswerColumn, Outcomes
from cuefit.data.history import memory
from cuefit.data.inputs import Gathered
from cuefit.data.reading import Reading
from cuefit.data.study import CLASSIFY
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError


@dataclass(frozen=True, eq=False)
class Rows:
    """The trials that are kept, and what the selectors make of each."""

    table: InputTable
    source: Codes
    """Each row's position in the input."""
    selected: Mask
    """Rows of --fit-on or --test-on."""
    held_out: Mask
    may_train: Mask

    def take(self, rows: Mask | Codes) -> "Rows":
        masks = (self.selected[rows], self.held_out[rows], self.may_train[rows])
        return Rows(self.table.take(rows), self.source[rows], *masks)


def answers(rows: Rows, inputs: Gathered) -> tuple[Rows, Floats, str, Outcomes]:
    """A row for each response, how many trials it stands for, the task, and the coded answers."""
    return (_to_each_question if inputs.reading.asks else _to_the_task)(rows, inputs)


def _to_the_task(rows: Rows, inputs: Gathered) -> tuple[Rows, Floats, str, Outcomes]:
    reading, exemplars, prototypes = inputs.reading, inputs.exemplars, inputs.prototypes
    taught = []
    if exemplars is not None:
        taught.append(AnswerColumn.of(exemplars, memory.feedback_column(exemplars, reading)))
    if prototypes is not None:
        taught.append(AnswerColumn.of(prototypes, memory.category_column(prototypes, reading)))
    counted = [each.partition("=")[0] for each in reading.label_counts]
    asked.check_not_recognition(rows.table, [*counted, *reading.labels], reading)
    shown = reading.feedback if reading.feedback and reading.feedback in rows.table else None
    if reading.summarised:
        both = [AnswerColumn.of(rows.table, shown, rows.may_train), *taught]
        known = outcomes.categories(AnswerColumn.of(rows.table, None), both, reading)
        expanded, chosen, count = layouts.per_label(rows.table, reading, known)
        rows = rows.take(expanded)
        response = AnswerColumn(rows.table, reading.count or "", rows.selected, chosen)
    else:
        count = np.ones(len(rows.table))
        if reading.count:
            count = layouts.counts(rows.table, reading.count)
        response = AnswerColumn.of(rows.table, reading.response, rows.selected)
    feedback = AnswerColumn.of(rows.table, shown, rows.may_train)
    if inputs.keys is not None:
        response, feedback = keys.translate(response, feedback, inputs.keys, reading)
    task = reading.task or outcomes.infer_task(response, [feedback, *taught], reading)
    if task == "classification" and (reading.response or reading.summarised):
        asked.check_not_recognition(rows.table, response.used(reading), reading)
    coded = outcomes.interpret(task, response, [feedback, *taught], reading)
    for given, values_taught in zip(taught, coded.feedback[1:], strict=True):
        what = "prototype no category" if given.table is prototypes else "exemplar no feedback"
        problem = f"gives this {what}. Fill it in, or remove the row."
        given.table.refuse(np.isnan(values_taught), given.column, problem)
    return rows, count, task, coded


def _to_each_question(rows: Rows, inputs: Gathered) -> tuple[Rows, Floats, str, Outcomes]:
    """A row that holds several answers, or an answer and a lesson, becomes one row for each."""
    reading, table = inputs.reading, rows.table
    posed, free = asked.posed(table, reading)
    teaches = rows.may_train & free & _filled(table, reading.feedback, reading)
    answered = _filled(table, reading.response, reading) | reading.summarised
    only_other = np.zeros(len(table), bool)
    for question in reading.answer_columns:
        only_other |= posed[question] & ~answered
    # Such a row is part of a test, whose feedback column may name the category to be rated.
    teaches &= ~only_other | bool(reading.train_selectors)
    classifies = rows.selected & free & ~only_other
    takes_the_rest = "" in reading.asks.values()
    if takes_the_rest or (reading.has_answers and not (classifies & answered).any()):
        classifies[:] = False
    rest = classifies | teaches if takes_the_rest else (free & ~only_other) | teaches
    categories = replace(rows, selected=classifies, may_train=teaches)
    last, coded = _categories(categories, rest, inputs)

    parts = []
    for question, own_rows in sorted(posed.items()):
        own = asked.options_for(question, reading)
        if not reading.asks[question]:
            own_rows = own_rows & ((rows.selected & answered) | ~teaches)
        own_table, selected = table.take(own_rows), rows.selected[own_rows]
        if not selected.any():
            raise InputError(f"No row that is fitted or tested asks for {question}. Check --ask.")
        if question == "recognition":
            found = asked.recognition(
                own_table, selected, own, asked.keys_for(question, inputs.keys)
            )
        else:
            found = asked.typicality(own_table, selected, own, coded.labels)
        parts.append(found._replace(rows=np.flatnonzero(own_rows)[found.rows]))

    # Within a row, recognition comes before typicality, and the lesson after both.
    joined = Replies(*map(np.concatenate, zip(*parts, last, strict=True)))
    order = np.argsort(joined.rows, kind="stable")
    index, count, response, invalid, what = Replies._make(each[order] for each in joined)
    feedback = np.r_[np.full(len(order) - len(last.rows), np.nan), coded.feedback[0]][order]
    found_rows, other = rows.take(index), what != CLASSIFY
    found_rows = replace(
        found_rows,
        selected=np.where(other, found_rows.selected, classifies[index]),
        may_train=teaches[index] & ~other,
    )
    coded = Outcomes(coded.labels, response, invalid, [feedback, *coded.feedback[1:]], what)
    return found_rows, count, "classification", coded


def _filled(table: InputTable, column: str | None, reading: Reading) -> Mask:
    if not column or column not in table:
        return np.zeros(len(table), bool)
    return ~values.among(table[column], ["", "none", *reading.missing])


def _categories(rows: Rows, chosen: Mask, inputs: Gathered) -> tuple[Replies, Outcomes]:
    """What the chosen rows teach and, if any of them is selected, how they were classified."""
    reading, key = inputs.reading, asked.keys_for("classification", inputs.keys)
    if rows.selected.any():
        own = asked.options_for("classification", reading)
    else:
        silent = replace(reading, response=None, proportion=None, label_counts=())
        own = asked.options_for("classification", silent)
    numbered = replace(rows, source=np.arange(len(chosen))).take(chosen)
    found, count, _, coded = _to_the_task(numbered, replace(inputs, reading=own, keys=key))
    what = np.full(len(count), CLASSIFY)
    return Replies(found.source, count, coded.response, coded.invalid, what), coded
