"""Show how a file is read, and suggest the command that fits it."""

import re
import shlex
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import files, values
from cuefit.data.history.phases import named_phases
from cuefit.data.inputs import PEOPLE
from cuefit.data.read import read
from cuefit.data.reading import Reading
from cuefit.data.study import Study
from cuefit.data.table import InputTable
from cuefit.errors import InputError

# The names that labs commonly use, likeliest first. They only ever make a suggestion.
_USUAL_NAMES = {
    "participant": [PEOPLE.pattern, r"p?id"],
    "response": [r"resp(onse)?|choice|estimate|judge?ment|answer", r".*\.(keys|resp)"],
    "feedback": [
        r"(true_?)?(cat(egory)?|crit(erion)?)",
        r"corr(ect)?[_ ]?(ans(wer)?|resp(onse)?|cat(egory)?)|category_?correct|.*\.cresp|value",
    ],
}
_FEATURE = re.compile(r"(x|cue|dim(ension)?|feat(ure)?|f|d)[_. ]?\d+|(cue|feature)_\w+|[xyz]")
_SHOWN_COLUMNS = 80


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
    """A `cuefit fit` command, quoted for a POSIX shell."""

    def __repr__(self) -> str:
        table, study = self.table, self.study
        lines = [f"{table.title}: {len(table):,} rows, {table.frame.shape[1]:,} columns"]
        lines += [f"  {note}" for note in (study.notes if study else table.notes)]
        lines += ["", *_aligned(self.columns.head(_SHOWN_COLUMNS))]
        if len(self.columns) > _SHOWN_COLUMNS:
            lines.append(f"  and {len(self.columns) - _SHOWN_COLUMNS:,} more columns")
        if study:
            lines += ["", *repr(study).split("\n")]
            for name, words in study.codings.items():
                coded = ", ".join(f"{word} = {i}" for i, word in enumerate(words) if word)
                lines.append(f"  coding    {name}: {coded}")
        if self.problem:
            lines += ["", f"To settle first: {self.problem}"]
        check = f" (check the guesses: {', '.join(self.guessed)})" if self.guessed else ""
        lines += ["", f"Suggested command{check}:", f"  {self.command}"]
        return "\n".join(map(values.printable, lines))


def inspect(source: Any, **options: Any) -> Inspection:
    """Describe the columns of whatever `read` takes, and how these options would read them."""
    reading = Reading.of(options)
    table = files.load(source, reading)
    given = {name: value for name, value in reading.given().items() if name in options}
    guessed = _guess(table, reading)
    settled = Reading.of(given | guessed)
    blanks = {}
    if not settled.features and settled.stimuli is None:
        blanks["features"] = "COLUMNS"
    wide = settled.participant_columns or settled.stimulus_columns
    if not (settled.response or settled.summarised or wide):
        blanks["response"] = "COLUMN"

    study, task = None, {}
    if blanks:
        problem: str | None = f"name the {' and the '.join(blanks)}."
        problem = problem if table.headed else "the file has no header, so give --columns."
    else:
        try:
            study = read(source, **given, **guessed)
            problem, task = study.questions.get("train"), {"task": study.task}
        except InputError as error:
            problem = str(error)
    command = _command(source, given | guessed | blanks | task)
    columns = pd.DataFrame([_describe(str(name), table) for name in table.frame.columns])
    return Inspection(table, columns, given | guessed, tuple(guessed), study, problem, command)


def _guess(table: InputTable, reading: Reading) -> dict[str, Any]:
    taken = set(map(values.fold, reading.named_columns()))
    free = [name for name in table.frame.columns if name.casefold() not in taken]
    answered = reading.summarised or reading.participant_columns or reading.stimulus_columns
    settled = {
        "participant": reading.participant_columns or reading.file_names,
        "response": answered,
        "feedback": reading.exemplars is not None,
    }
    guessed: dict[str, Any] = {}
    features = tuple(name for name in free if _FEATURE.fullmatch(name.casefold()))
    if features and not reading.features and reading.stimuli is None:
        guessed["features"] = features
    for role, forms in _USUAL_NAMES.items():
        found = [name for form in forms for name in free if re.fullmatch(form, name.casefold())]
        if found and not getattr(reading, role) and not settled[role]:
            guessed[role] = found[0]
    if (reading.feedback or "feedback" in guessed) and not (reading.train or settled["feedback"]):
        for name, (training, _) in list(named_phases(table).items())[:1]:
            guessed["train"] = (f"{name}={','.join(training)}",)
    return guessed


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
        if name in ("where", "train", "fit_on", "test_on", "order"):
            texts = list(value)
        elif isinstance(value, tuple):
            texts = [",".join(value)]
        else:
            texts = ["FILE" if files.is_frame(value) else str(value)]
        flag = "--" + name.replace("_", "-")
        for text in texts:
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shlex.join([*words, "--out", "results"])
