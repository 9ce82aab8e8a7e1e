"""Trials that have been read and checked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuefit.data import selectors as selection
from cuefit.data import values
from cuefit.data.distances import Distances as Distances
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes
from cuefit.data.values import Floats as Floats
from cuefit.data.values import Mask as Mask
from cuefit.options import texts

LATE = "no response by the deadline"
"""The reason in `Study.exclusions` for the trials that timed out."""
QUESTIONS = ("classification", "recognition", "typicality")
OLD_NEW = ("old", "new")
"""The answers of recognition, which are coded as their positions here."""
CLASSIFY, RECOGNISE = -1, -2
"""In `Study.asked`. A rating of typicality has the position of the category that it is about."""


def asking(asked: Any, question: str) -> Any:
    """A mask of the entries of `Study.asked`, or of an array like it, that put this question."""
    if question == "typicality":
        return asked >= 0
    return asked == {"classification": CLASSIFY, "recognition": RECOGNISE}[question]


def _freeze(holder: object) -> None:
    """Hold read-only views, which leaves the caller's own arrays writable."""
    for name, value in vars(holder).items():
        if isinstance(value, np.ndarray):
            view = value.view()
            view.flags.writeable = False
            object.__setattr__(holder, name, view)


@dataclass(frozen=True)
class Exemplars:
    """Memory given for everyone. `feedback` is coded as in `Study`."""

    stimuli: Floats
    feedback: Floats
    strength: Floats

    def __post_init__(self) -> None:
        _freeze(self)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """A study's trials, in the order of the files. Its arrays have one entry per trial.

    Categories are coded as positions in `labels`. NaN stands for none.

    Attributes
    ----------
    trials : pandas.DataFrame
        The rows kept, with all of the user's columns.
    task : {"estimation", "classification"}
    features, labels : tuple of str
    exclusions : pandas.DataFrame
        The trials left out, by participant and reason.
    memory : str
        Which rows fill memory, in words.
    questions : dict
        What must be settled before a model with memory is fitted, by the option that settles it.
    stimuli, response, feedback, rt : array
    trains, fitted, tested : array of bool
        The trials that fill memory, that are fitted, and that are only predicted.
    """

    reading: Reading
    task: str
    sources: dict[str, str]
    """Each file that was read, with its SHA-256. Empty for a data frame."""
    origin: tuple[Any, ...]
    """The files of trials, or the data frame as it was given."""
    trials: pd.DataFrame
    """The rows kept, with all of the user's columns."""
    features: tuple[str, ...]
    labels: tuple[str, ...]
    """The categories in sorted order. Empty for estimation."""
    groups: pd.DataFrame
    """One row per separate fit: `participant` and the `by` columns, as text, in natural order."""
    group: NDArray[np.intp]
    """Each trial's row of `groups`."""
    training_only: frozenset[int]
    """The groups with no row to fit or predict, which only fill their participant's memory."""
    stimuli: Floats
    response: Floats
    feedback: Floats
    count: Floats
    rt: Floats | None
    """In milliseconds, whatever the input's unit."""
    rt_variance: Floats | None
    """For a summary table: the mean squared deviation of the RTs that a row stands for."""
    trains: Mask
    """Trials whose feedback fills memory."""
    fitted: Mask
    """Trials to fit. Each has a response, and an RT if the study has RTs."""
    tested: Mask
    """Trials that are only predicted and scored. They too have a response."""
    selected: Mask
    """Trials that --fit-on or --test-on pick, whether or not they could be used."""
    timed_out: Mask
    """Trials that would be fitted or tested, had an answer come before the deadline."""
    exemplars: Exemplars | None
    prototypes: Floats | None = None
    """From --prototype-table: the features of each label's prototype."""
    asked: Codes | None = None
    """With --ask: what each trial asks for, and so what its `response` means. See `asking`."""
    exclusions: pd.DataFrame
    """Trials left out: `participant`, `reason`, `n`."""
    memory: str
    """Which rows fill memory, in words."""
    place: Callable[[int], str]
    """The file and row of a trial, for a message."""
    turn: Codes
    """Each trial's place in time among its participant's, from 0."""
    memory_level: Codes
    """Each trial's level of --memory-by, numbered from 0. A level has a memory of its own."""
    member: Codes | None = None
    """With --pool, which makes everyone one `person`: each trial's own participant, from 0."""
    member_column: str = ""
    """The column of `trials` that names them."""
    questions: dict[str, str] = field(default_factory=dict)
    """What the file leaves open, by the option that settles it: `memory_by`, `train`, `where`,
    `trial_order` or `labels`. Each is the message with which a model that needs it stops."""
    chosen: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Options that were not given, with the values that would have had the same effect."""
    codings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each feature given in words: the words for 0, 1, ..."""
    notes: tuple[str, ...] = ()
    """What was found out about the files' form."""
    distances: Distances | None = None
    """A matrix that takes the place of features. The one feature numbers its stimuli."""
    unsaved: tuple[str, ...] = ()
    """For the stored trials of a data frame: the frame's columns that were left out."""
    restated: dict[str, Any] = field(default_factory=dict)
    """For those too: the options of `reading` that storing changed, as the user gave them."""

    def __post_init__(self) -> None:
        _freeze(self)

    @property
    def reading_as_given(self) -> Reading:
        """The options in the user's own terms, to describe the study and not to read it."""
        return replace(self.reading, **self.restated)

    @property
    def per_trial(self) -> dict[str, NDArray[Any]]:
        """The arrays that have one entry for each trial, by name."""
        arrays = {name: a for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        return {name: a for name, a in arrays.items() if name != "prototypes"}

    @property
    def asks(self) -> tuple[str, ...]:
        """With --ask, the questions that the scored trials put. Otherwise there are none."""
        if self.asked is None:
            return ()
        scored = self.asked[self.fitted | self.tested | self.timed_out]
        return tuple(each for each in QUESTIONS if asking(scored, each).any())

    @property
    def memory_columns(self) -> tuple[str, ...]:
        """The columns that tell the memories within one fit apart."""
        if not self.memory_level.any():
            return ()
        named = (self.member_column, *self.reading.memory_columns)
        return tuple(name for name in named if name and name not in self.reading.by)

    @property
    def remembered(self) -> tuple[Floats, Floats]:
        """The stimuli and the feedback of all that is in anyone's memory."""
        if self.exemplars:
            return self.exemplars.stimuli, self.exemplars.feedback
        return self.stimuli[self.trains], self.feedback[self.trains]

    @property
    def group_person(self) -> Codes:
        """Each group's participant, numbered from 0 in the order of `groups`."""
        return pd.factorize(self.groups["participant"])[0]

    @property
    def person(self) -> Codes:
        """Each trial's participant, numbered likewise."""
        return self.group_person[self.group]

    def _table(self) -> InputTable:
        decimal = self.reading.decimal_mark
        return InputTable.of(self.trials, "the trials", decimal=decimal, unsaved=self.unsaved)

    def column(self, name: str) -> pd.Series:
        """A column of `trials` in any letter case: numbers, or names spelt one way.

        Parameters
        ----------
        name : str

        Returns
        -------
        pandas.Series
        """
        table = self._table()
        if table.name(name) == self.reading.participant:
            return values.named(*self.levels(name)).rename(self.reading.participant)
        return values.tidy(table[name], table.decimal)

    def select(self, selectors: str | Iterable[str]) -> Mask:
        """The trials that meet every selector, such as "block=8..10".

        Parameters
        ----------
        selectors : str or list of str

        Returns
        -------
        array of bool
        """
        return selection.select(self._table(), texts(selectors))

    def levels(self, name: str) -> tuple[Codes, tuple[str, ...]]:
        """Each trial's position among a column's names, and the names in natural order.

        Blank cells form a last level, "NA".

        Parameters
        ----------
        name : str

        Returns
        -------
        codes : array of int
        names : tuple of str
        """
        column = self._table()[name]
        codes, names = values.levels(column, ids=column.name == self.reading.participant)
        if (codes < 0).any():
            return np.where(codes < 0, len(names), codes), (*names, "NA")
        return codes, names

    def __repr__(self) -> str:
        def trials(rows: Mask) -> str:
            return f"{self.count[rows].sum():,.0f}"

        people = self.groups["participant"].nunique()
        fits = f" in {len(self.groups):,} separate fits" if len(self.groups) > people else ""
        excluded = self.exclusions.groupby("reason", sort=False)["n"].sum()
        lines = {
            "trials": f"{trials(self.fitted)} fitted, {trials(self.tested)} only predicted",
            "features": values.listed(self.features),
            "asks for": values.listed(self.asks),
            "labels": values.listed(self.labels),
            "memory": self.memory,
            "excluded": ", ".join(f"{n:,.0f} ({reason})" for reason, n in excluded.items()),
        }
        noun = "participant" if people == 1 else "participants"
        title = f"Study of {self.task}: {people:,} {noun}{fits}"
        return "\n".join([title, *(f"  {name:9} {text}" for name, text in lines.items() if text)])
