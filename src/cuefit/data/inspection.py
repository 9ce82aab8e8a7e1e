"""Show how a file is read, and suggest the command that fits it."""

import shlex
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from cuefit.data import files, values
from cuefit.data.guesses import guess
from cuefit.data.read import read_with
from cuefit.data.reading import GAP, Reading
from cuefit.data.study import Study
from cuefit.data.table import InputTable
from cuefit.errors import InputError
from cuefit.keywords import ReadOptions
from cuefit.options import takes

_SHOWN_COLUMNS = 80
_NEEDED_TO_READ = {"features", "response", "participant_columns", "stimulus_columns"}


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """What `inspect` found. Printing it gives the whole account."""

    table: InputTable
    columns: pd.DataFrame
    """One row a column: `column`, `holds`, `distinct`, `blank`, `values`."""
    options: dict[str, Any]
    """The options given, and those guessed from the columns' names."""
    guessed: tuple[str, ...]
    study: Study | None
    problem: str | None
    """Why there is no study yet, or why its memory cannot be used."""
    command: str
    """A `cuefit fit` command, quoted for a POSIX shell. It fails while it has a gap."""
    gaps: dict[str, str]
    """The options that stand as FILL_IN in the command, each with what to give."""
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        table, study = self.table, self.study
        lines = [f"{table.title}: {len(table):,} rows, {table.frame.shape[1]:,} columns"]
        lines += [f"  {note}" for note in self.notes]
        lines += ["", *_aligned(self.columns.head(_SHOWN_COLUMNS))]
        if len(self.columns) > _SHOWN_COLUMNS:
            lines.append(f"  and {len(self.columns) - _SHOWN_COLUMNS:,} more columns")
        if study:
            lines += ["", *repr(study).split("\n")]
            for name, words in study.codings.items():
                coded = ", ".join(f"{word} = {i}" for i, word in enumerate(words) if word)
                lines.append(f"  coding    {name}: {coded}")
        if self.problem:
            lines += ["", *f"To settle first: {self.problem}".split("\n")]
        check = f" (check the guesses: {', '.join(self.guessed)})" if self.guessed else ""
        lines += ["", f"Suggested command{check}:", f"  {self.command}"]
        if self.gaps:
            lines += ["", f"Replace each {GAP}, or leave its option out if it does not apply:"]
            lines += [f"  --{name.replace('_', '-')}: {why}" for name, why in self.gaps.items()]
        return "\n".join(map(values.printable, lines))


@takes(Reading)
def inspect(source: Any, **options: Unpack[ReadOptions]) -> Inspection:
    """Describe a file's columns, say how it would be read, and suggest a command that fits it.

    Parameters
    ----------
    source : path, list of paths or data frame
        Whatever `read` takes.
    **options
        The fields of `Reading`. Those left out are guessed, where the data bear a guess out.

    Returns
    -------
    Inspection
        Print it for the whole account.
    """
    reading = Reading.of(options)
    table = files.load(source, reading)
    given = {name: value for name, value in reading.given().items() if name in options}
    found = guess(table, reading)
    study, problem, task = None, None, {}
    if not table.headed:
        problem = "the file has no header, so give --columns."
    elif not found.gaps.keys() & _NEEDED_TO_READ:
        try:
            study = read_with(source, Reading.of(given | found.options))
        except InputError as error:
            problem = str(error)
    if study:
        problem, task = "\n".join(study.questions.values()) or None, {"task": study.task}
        # A fit asks about the order by itself, if its models and trials need one.
        for option in sorted(study.questions.keys() - {"trial_order", "where"}):
            found.gaps[option] = "see above"
        if not reading.task and _could_be_ratings(study):
            found.gaps["task"] = "estimation for ratings, and classification for categories"
    known = given | found.options
    command = _command(source, known | task | dict.fromkeys(found.gaps, GAP))
    columns = pd.DataFrame([_describe(str(name), table) for name in table.frame.columns])
    notes = (*(study.notes if study else table.notes), *found.notes)
    guessed = tuple(found.options)
    return Inspection(table, columns, known, guessed, study, problem, command, found.gaps, notes)


def _could_be_ratings(study: Study) -> bool:
    """Whether the categories are several numbers that only the responses name."""
    taught = study.exemplars or study.trains.any() or study.reading.summarised
    return not taught and len(study.labels) > 2 and all(map(values.is_number, study.labels))


def _describe(name: str, table: InputTable) -> dict[str, Any]:
    column = values.tidy(table[name], table.decimal)
    given = column.dropna()
    if values.is_numeric(column):
        found = np.unique(given)
        many = len(found) > 6
        shown = (
            f"{found[0]:g} to {found[-1]:g}" if many else values.listed(map(values.clean, found))
        )
    else:
        found = np.array(values.levels(given)[1], dtype=object)
        shown = values.listed((word[:24] for word in found[:7]), 6)
    holds = "nothing" if given.empty else "numbers" if values.is_numeric(column) else "text"
    blank = len(column) - len(given)
    return {"column": name, "holds": holds, "distinct": len(found), "blank": blank, "values": shown}


def _aligned(frame: pd.DataFrame) -> list[str]:
    rows = [list(frame.columns), *frame.astype(str).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _command(source: Any, options: dict[str, Any]) -> str:
    named = ["FILE"] if files.is_frame(source) else map(str, files.each_of(source))
    words = ["cuefit", "fit", *(f"./{each}" if each.startswith("-") else each for each in named)]
    for name, value in options.items():
        if name in ("where", "train", "fit_on", "test_on", "order", "exclude_if") and value != GAP:
            texts = list(value)
        elif isinstance(value, tuple):
            texts = [",".join(value)]
        else:
            texts = ["FILE" if files.is_frame(value) else str(value)]
        flag = "--" + name.replace("_", "-")
        for text in texts:
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shlex.join([*words, "--out", "results"])
