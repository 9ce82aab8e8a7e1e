"""A matrix of distances or of similarities between named stimuli, in place of features.

The study then has one feature, each stimulus's number in the matrix, by which models look it up.
"""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import pandas as pd

from cuefit.data import features, files, values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats
from cuefit.errors import InputError

NUMBER = "stimulus_number"
_ROUNDING = 1e-6
"""As a share of the largest value. A computed distance of 0 may be off by so much."""


@dataclass(frozen=True, eq=False)
class Distances:
    """How far apart any two stimuli are."""

    stimuli: InputTable
    """Each stimulus's name, and its `NUMBER`."""
    between: Floats
    """Symmetric, with NaN for a pair that has no value. Stimulus number 1 has row 0."""
    option: str
    """The one that gave the matrix: "--distances" or "--similarities"."""
    confirmed: bool
    """Whether the matrix's own diagonal shows that it is of the kind that the option says."""
    notes: tuple[str, ...]
    """What was made of the matrix, in sentences for a run's methods."""

    @property
    def typical(self) -> float:
        """The mean distance of two different stimuli."""
        return float(np.nanmean(self.between[~np.eye(len(self.between), dtype=bool)]))

    def among(self, first: Floats, second: Floats) -> Floats:
        """From each of the first stimuli to each of the second. They are rows of one feature."""
        return self.between[np.ix_(_rows(first), _rows(second))]

    def check_complete(self, shown: Floats, remembered: Floats) -> None:
        """Only the distances to the stimuli in memory are needed."""
        shown, remembered = np.unique(shown, axis=0), np.unique(remembered, axis=0)
        lacking = np.argwhere(np.isnan(self.among(shown, remembered)))
        pairs = {frozenset([*_rows(shown[[i]]), *_rows(remembered[[j]])]) for i, j in lacking}
        if pairs:
            names = self.stimuli.frame.iloc[:, 0]
            spelt = [" with ".join(names[sorted(pair)]) for pair in sorted(pairs, key=sorted)]
            raise InputError(
                f"{self.stimuli.title} has no value for {values.listed(spelt)}. The models need "
                "one for each stimulus that is shown with each that is in memory. Fill them in, "
                "or find coordinates from ratings with `cuefit scale`."
            )

    def with_direction_checked(
        self, remembered: Floats, feedback: Floats, task: str
    ) -> "Distances":
        """Nearer stimuli usually get more alike feedback. If not, the matrix may be upside down."""
        pairs = np.unique(np.c_[remembered, feedback], axis=0)[: 2 * len(self.between)]
        differs = abs(pairs[:, 1, None] - pairs[:, 1])
        others = pairs[:, 0, None] != pairs[:, 0]
        unlike = (differs > 0 if task == "classification" else differs)[others]
        distance = self.among(pairs, pairs)[others]
        if not len(distance) or (distance - distance.mean()) @ unlike >= -_ROUNDING * self.typical:
            return self
        doubt = (
            f"Read as {self.option}, the matrix puts training stimuli with unlike feedback nearer "
            "to each other than those with like feedback"
        )
        if not self.confirmed:
            raise InputError(
                f"{doubt}. If it holds the opposite, give it as {_OPPOSITE[self.option]}. If it is "
                "right, fill in its diagonal to confirm that."
            )
        return replace(self, notes=(*self.notes, f"{doubt}. Check that it is not the opposite."))


_OPPOSITE = {"--distances": "--similarities", "--similarities": "--distances"}


def _rows(stimuli: Floats) -> Codes:
    return stimuli[:, 0].astype(np.intp) - 1


def read_distances(reading: Reading) -> Distances | None:
    """The matrix of --distances or --similarities, if either is given."""
    option, source = "--distances", reading.distances
    if source is None:
        option, source = "--similarities", reading.similarities
    if source is None:
        return None
    if reading.features not in ((), (NUMBER,)):
        raise InputError(f"{option} takes the place of --features. Leave one out.")
    table = files.load_matrix(source, option, reading)
    stimuli, given = _square(table, reading)
    notes = [f"The stimuli were described by a matrix of {option[2:]}, and not by features."]
    both = np.stack([given, given.T])
    sides = np.count_nonzero(~np.isnan(both), axis=0)
    matrix = np.where(sides > 0, np.nansum(both, axis=0) / sides.clip(1), np.nan)
    apart = matrix[~np.eye(len(matrix), dtype=bool)]
    if not np.nan_to_num(apart).any():
        raise InputError(f"{table.title} has no value but 0 for any two stimuli. Check the file.")
    if (gap := np.nan_to_num(abs(given - given.T)).max()) > _ROUNDING * np.nanmax(abs(apart)):
        notes.append(
            f"The matrix was not symmetric: a pair's two values differed by up to {gap:.3g}, and "
            "their mean was used."
        )
    convert = _from_distances if option == "--distances" else _from_similarities
    between, more = convert(matrix, stimuli)
    confirmed = not np.isnan(np.diag(matrix)).all()
    return Distances(stimuli, between, option, confirmed, (*notes, *more))


def _square(table: InputTable, reading: Reading) -> tuple[InputTable, Floats]:
    """All the stimuli of the rows and the columns, and the values in a square of that order."""
    heading, *columns = table.frame.columns
    numbers = np.column_stack([table.numbers(name, remedy="Correct it.") for name in columns])
    # 1 and 001 name one stimulus, as they do in the trials.
    place = features.positions(pd.Series(columns, dtype=object), table)
    further = count(len(table))
    names = [*table[heading], *(name for name, i in zip(columns, place, strict=True) if i < 0)]
    square = np.full((len(names), len(names)), np.nan)
    square[: len(table), [i if i >= 0 else next(further) for i in place]] = numbers
    frame = pd.DataFrame({reading.stimulus: names, NUMBER: np.arange(1, len(names) + 1)})
    return InputTable.of(frame, table.title, sources=table.sources, notes=table.notes), square


def _refuse(faulty: values.Mask, matrix: Floats, stimuli: InputTable, problem: str) -> None:
    for i, j in np.argwhere(faulty)[:1]:
        first, second = stimuli.frame.iloc[[i, j], 0]
        other = "itself" if i == j else repr(second)
        raise InputError(
            f"{stimuli.title} has {matrix[i, j]:g} for {first!r} with {other}{problem}"
        )


def _from_distances(matrix: Floats, stimuli: InputTable) -> tuple[Floats, list[str]]:
    own, slack = np.eye(len(matrix), dtype=bool), _ROUNDING * np.nanmax(abs(matrix))
    problem = (
        ", but that distance is 0. If larger values mean more alike, give the matrix as "
        "--similarities. If not, put 0 on its diagonal."
    )
    _refuse(own & (abs(matrix) > slack), matrix, stimuli, problem)
    problem = ", but no distance is negative. Empty the cell if it has no value."
    _refuse(matrix < -slack, matrix, stimuli, problem)
    return np.where(own, 0, matrix.clip(0)), []


def _from_similarities(matrix: Floats, stimuli: InputTable) -> tuple[Floats, list[str]]:
    """`exp(-c * distance)` is then the given similarity to the power c."""
    own, largest, notes = np.eye(len(matrix), dtype=bool), np.nanmax(matrix), []
    problem = (
        ", but a similarity cannot be negative. Empty the cell if it has no value. Give cosines or "
        "correlations r as --distances, of 1 - r."
    )
    _refuse(matrix < 0, matrix, stimuli, problem)
    # Confusion counts may put one neighbour above a stimulus itself, but never most of them.
    exceeded = (matrix > np.diag(matrix)[:, None]).sum(1) > (~np.isnan(matrix) & ~own).sum(1) / 2
    problem = (
        ", which is less than with most others. If larger values mean less alike, give the matrix "
        "as --distances. If not, put the top of the scale on its diagonal."
    )
    _refuse(own & (exceeded | (np.diag(matrix) == 0))[:, None], matrix, stimuli, problem)
    if np.isnan(np.diag(matrix)).any():
        if np.isnan(np.diag(matrix)).all() and largest > 1:
            raise InputError(
                f"{stimuli.title} does not say how similar a stimulus is to itself. Put the top of "
                "the scale on its diagonal or, if larger values mean less alike, give --distances."
            )
        largest = np.maximum(largest, 1) if np.isnan(np.diag(matrix)).all() else largest
        matrix = np.where(own & np.isnan(matrix), largest, matrix)
        notes.append(f"Where the diagonal was empty, it was taken to be {largest:g}.")
    if (matrix == 0).any():
        least = matrix[matrix > 0].min() / 2
        matrix = np.where(matrix == 0, least, matrix)
        notes.append(
            f"Similarities of 0 would rule responses out, so they were raised to {least:.3g}, half "
            "of the smallest other one."
        )
    scaled = "s" if largest == 1 else f"s / {largest:g}"
    return -np.log(matrix / largest), [
        f"A similarity s became the distance -log({scaled}).",
        *notes,
    ]
