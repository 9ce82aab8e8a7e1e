"""What the columns mean, and which rows count."""

import re
from dataclasses import dataclass
from typing import Any

from cuefit.errors import InputError
from cuefit.options import (
    Options,
    one_of,
    option,
    positive,
    switch,
    table,
    text,
    texts,
    whole,
    words,
)

GAP = "FILL_IN"
"""Stands where `inspect` cannot tell an option's value. No option accepts it."""
_LONGEST_RANGE = 10_001
"""Enough for a scale from 0 to 10,000."""
TASKS = ("estimation", "classification")
ONE_COLUMN = (
    "response",
    "feedback",
    "accuracy",
    "participant",
    "rt",
    "stimulus",
    "count",
    "proportion",
    "rt_sd",
)
SEVERAL_COLUMNS = ("features", "by", "trim_by")
MATRICES = ("similarities", "distances")
SIDE_TABLES = ("exemplars", "stimuli", "key_table", "prototype_table", *MATRICES)
"""The options that name a table of their own."""


def _labels(value: Any) -> tuple[str, ...]:
    """Labels, of which `0..33` stands for each whole number in that range."""
    labels: list[str] = []
    for label in words(value):
        if ends := re.fullmatch(r"(-?\d+)\.\.(-?\d+)", label):
            numbers = range(int(ends[1]), int(ends[2]) + 1)
            if not 0 < numbers.stop - numbers.start <= _LONGEST_RANGE:
                raise InputError(f"a rising range of at most {_LONGEST_RANGE:,} whole numbers")
            labels += map(str, numbers)
        else:
            labels.append(label)
    return tuple(labels)


def _questions(value: Any) -> tuple[str, ...]:
    """Each is a question, and perhaps a colon and its rows or its column."""
    parts = [[part.strip() for part in each.split(":", 1)] for each in texts(value)]
    named = [one_of("recognition", "typicality", "classification")(name) for name, *_ in parts]
    if len(set(named)) < len(named):
        raise InputError("each question once")
    found = tuple(
        ":".join([name, *filter(None, where)])
        for name, (_, *where) in zip(named, parts, strict=True)
    )
    if any(each.startswith("classification:") for each in found):
        raise InputError("the rows of the other questions, since classification takes the rest")
    if sum(":" not in each for each in found) > 1:
        raise InputError("the rows of all questions but one, as recognition:phase=test")
    return found


def _selectors(help: str) -> Any:
    return option(texts, "COLUMN=VALUES", help, (), many=True)


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """How to read the trials."""

    features: tuple[str, ...] = option(words, "A,B", "columns of the features or cues", ())
    response: str | None = option(text, "COLUMN", "the participant's answer; a,b if one a phase")
    feedback: str | None = option(text, "COLUMN", "the criterion value or category shown")
    accuracy: str | None = option(text, "COLUMN", "right or wrong, in place of the category")
    participant: str | None = option(text, "COLUMN", "who answered (default: one person a file)")
    rt: str | None = option(text, "COLUMN", "the response time")
    rt_unit: str = option(one_of("ms", "s"), "ms|s", "unit of the response times", "ms")
    task: str | None = option(
        one_of(*TASKS), "estimation|classification", "the task; alone, it fits its standard models"
    )

    ask: tuple[str, ...] = option(
        _questions,
        "QUESTION:ROWS",
        "answers that are no categories: recognition:phase=test, typicality:COLUMN",
        (),
        many=True,
    )

    where: tuple[str, ...] = _selectors("rows kept at all: phase=test, block=8..10, type=a,b")
    train: tuple[str, ...] = _selectors("rows whose feedback fills memory, or `all`")
    fit_on: tuple[str, ...] = _selectors("rows fitted (default: all kept)")
    test_on: tuple[str, ...] = _selectors("rows only predicted")
    by: tuple[str, ...] = option(words, "COLUMN", "a separate fit per level", (), many=True)

    pool: bool | None = option(switch, "", "one fit for everyone, each with their own memory")

    memory_by: tuple[str, ...] = option(
        words, "COLUMN", "a separate memory per level; `none` if it is one memory", (), many=True
    )
    trial_order: tuple[str, ...] = option(
        words, "A,B", "columns that count the trials; `rows` if the rows are in order", ()
    )

    block_size: int | None = option(
        whole(1), "N", "number each person's trials in a column `block`"
    )

    exemplars: Any = option(table, "FILE", "memory for everyone: features, feedback, strength")
    prototype_table: Any = option(table, "FILE", "the prototypes: features and category of each")
    stimuli: Any = option(table, "FILE", "a table in which to look the features up")
    similarities: Any = option(table, "FILE", "a matrix of similarities, in place of features")
    distances: Any = option(table, "FILE", "a matrix of distances, in place of features")
    stimulus: str | None = option(text, "COLUMN", "the column that names the stimulus")

    columns: tuple[str, ...] = option(words, "A,B", "names for a file with no header", ())
    count: str | None = option(text, "COLUMN", "a row stands for that many trials")
    missing: tuple[str, ...] = option(words, "CODES", "codes for no answer, as --missing=-1", ())
    real: tuple[str, ...] = option(words, "VALUES", "values that only look like codes", (), True)
    labels: tuple[str, ...] = option(
        _labels, "A,B", "the valid responses, as A,B or 0..33; others are excluded", ()
    )

    proportion: str | None = option(text, "COLUMN", "summary table: share of the first label")
    rt_sd: str | None = option(text, "COLUMN", "summary table: SD of the response times")
    deadline: float | None = option(positive, "TIME", "response deadline, in the RTs' unit")
    label_counts: tuple[str, ...] = option(
        words, "LABEL=COLUMN", "columns that count each label; --count gives the rest", (), True
    )

    exclude_if: tuple[str, ...] = option(
        texts, "RULE", "exclude people: 'accuracy<0.6', 'invalid>10% in phase=test'", (), True
    )
    min_rt: float | None = option(positive, "TIME", "exclude faster trials, in the RTs' unit")
    trim_sd: float | None = option(positive, "N", "exclude RTs beyond N SD of a person's mean")
    trim_by: tuple[str, ...] = option(words, "COLUMN", "trim within each level", (), many=True)

    keys: tuple[str, ...] = option(words, "KEY=LABEL", "what each key means: f=A,j=B", (), True)
    key_table: Any = option(table, "FILE", "counterbalanced keys: participant, key, label")
    positive_words: tuple[str, ...] = option(
        words, "WORDS", "the cue words that count as 1", (), True
    )
    order: tuple[str, ...] = option(texts, "CUE=A,B,C", "a cue's words, coded 0, 1, 2", (), True)

    participant_columns: tuple[str, ...] = option(
        words, "COLUMNS", "wide table, a column a person: p1..p20 or 'p*'", ()
    )
    stimulus_columns: tuple[str, ...] = option(
        words, "COLUMNS", "wide table, a column a stimulus: i1..i16 or 'item_{}'", ()
    )
    split: tuple[str, ...] = option(
        texts, "COLUMN=PATTERN", "columns from a code: 'image=s*_{size}-{angle}'", (), True
    )
    summary_rows: str | None = option(
        one_of("skip", "keep"), "skip|keep", "settles rows that may be means or totals"
    )
    short_rows: str | None = option(one_of("end"), "end", "short rows lack only their last cells")
    copies: str | None = option(one_of("keep"), "keep", "files that look like copies are not")
    stimuli_by: str | None = option(
        one_of("name", "row"), "name|row", "row: --stimuli is joined by position, and has no names"
    )
    file_names: str | None = option(text, "PATTERN", "columns from names: 's{participant}_{day}'")
    sheet: str | None = option(text, "NAME", "the sheet, R object or MATLAB variable to read")
    decimal: str | None = option(one_of("point", "comma"), "point|comma", "the decimal mark")
    encoding: str | None = option(text, "NAME", "a text encoding, such as cp1251")

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if GAP in map(str, value if isinstance(value, list | tuple) else [value]):
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} is still {GAP}. Put its value there, or leave it out.")
        super().__post_init__()

    @property
    def decimal_mark(self) -> str | None:
        return {"point": ".", "comma": ","}.get(self.decimal or "")

    @property
    def summarised(self) -> bool:
        """Whether a row holds the counts of several labels."""
        return bool(self.proportion or self.label_counts)

    @property
    def asks(self) -> dict[str, str]:
        """Recognition and typicality, each with its selector or column, or "" for all the rest."""
        parts = (each.partition(":") for each in self.ask)
        return {name: where for name, _, where in parts if name != "classification"}

    @property
    def answer_columns(self) -> dict[str, str]:
        """The questions whose answers have a column of their own."""
        return {name: where for name, where in self.asks.items() if where and "=" not in where}

    @property
    def has_answers(self) -> bool:
        return bool(self.response or self.summarised or self.answer_columns)

    @property
    def all_real(self) -> bool:
        """Whether the user has said that no value is an undeclared code for no answer."""
        return "all" in self.real

    @property
    def train_selectors(self) -> tuple[str, ...]:
        """The selectors of --train, of which `all` needs none."""
        return tuple(each for each in self.train if each.casefold() != "all")

    @property
    def memory_columns(self) -> tuple[str, ...]:
        """The columns of --memory-by that divide a participant's memory."""
        whole = ("none", (self.participant or "").casefold())
        return tuple(name for name in self.memory_by if name.casefold() not in whole)

    @property
    def rows_in_order(self) -> bool:
        """Whether the user vouches for the order of the rows and files."""
        return [each.casefold() for each in self.trial_order] == ["rows"]

    @property
    def ms_per_unit(self) -> float:
        """Milliseconds per unit of the response times as they were given."""
        return 1000.0 if self.rt_unit == "s" else 1.0

    def named_columns(self) -> list[str]:
        """The columns that the options name."""
        single = [getattr(self, role) for role in ONE_COLUMN]
        several = [name for role in SEVERAL_COLUMNS for name in getattr(self, role)]
        counted = [each.partition("=")[2] for each in self.label_counts]
        asking = [re.split("!?=", where)[0].strip() for where in self.asks.values()]
        return [name for name in (*single, *several, *counted, *asking) if name]
