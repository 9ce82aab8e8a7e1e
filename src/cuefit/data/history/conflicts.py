"""Notice feedback that is fixed within parts of a study, and contradicts itself between them."""

from collections.abc import Iterator
from itertools import islice
from shlex import quote

import numpy as np

from cuefit.data import values
from cuefit.data.history.record import Record, differs, file_column
from cuefit.data.study import Study
from cuefit.data.values import Codes, Floats

_SLIPS = 0.02
"""The share of repeats that may differ in feedback that still counts as fixed."""
_SURPRISE = 8.0
"""As -log p: probabilistic feedback repeats itself so well less than once in 3,000 columns."""
_PEOPLE_EXAMINED, _LEAST_TRIALS, _MOST_TRIALS = 12, 16, 300
"""Neighbours are compared in parts that are long enough to tell, and in enough of them."""

Divisions = dict[str | None, Codes]
"""Each row's level in each column that might divide the study. None stands for the files."""
Conflict = tuple[str | None, np.intp, str]
"""The column, a row that shows the conflict, and the conflict in words."""


def question(taught: Record, study: Study, outcome: Codes) -> str | None:
    """Ask whether the levels of some column are separate problems.

    Parameters
    ----------
    taught : Record
        The study's rows that fill memory, from first to last.
    study : Study
    outcome : array of int
        For each of those rows, a number for its pair of response and feedback.

    Returns
    -------
    str or None
    """
    if not (found := _conflict(taught, study, outcome)):
        return None
    name, at, cause = found
    if name is None:
        where = "each file"
        option = f"{file_column(taught.files_of(at), taught.reading)[0]} --memory-by part"
    else:
        where, option = f"each level of column {name!r}", f"--memory-by {quote(name)}"
    return (
        f"{cause}, although feedback is consistent within {where}. If these are separate problems, "
        f"give {option}. If it is one memory, as in a reversal study, give --memory-by none."
    )


def untrained_level(taught: Record, study: Study, outcome: Codes) -> str | None:
    """Ask if a level of --memory-by has no training, and would remember conflicting problems.

    Parameters
    ----------
    taught, study, outcome
        As for `question`, with each participant's memories together.

    Returns
    -------
    str or None
    """
    memory = values.combinations([study.person, study.memory_level])[0]
    untrained = (study.fitted | study.tested) & ~np.isin(memory, memory[study.trains])
    if not untrained.any() or not _conflict(taught, study, outcome):
        return None
    return (
        f"{study.place(int(untrained.argmax()))} is in a level of --memory-by that has no "
        "training, so it would remember problems that contradict each other. Give --memory-by a "
        "column that has one value in a problem's training and its test, or give --memory-by none."
    )


def _conflict(taught: Record, study: Study, outcome: Codes) -> Conflict | None:
    divisions = dict(_divisions(taught, study))
    found = _same_stimulus(taught, study, outcome, divisions)
    if not found and study.features and (study.count == 1).all():
        return _like_stimuli(taught, study, divisions)
    return found


def _same_stimulus(
    taught: Record, study: Study, outcome: Codes, divisions: Divisions
) -> Conflict | None:
    feedback, count = study.feedback[taught.rows], study.count[taught.rows]
    item, first = values.combinations([taught.person, taught.item])
    contradicts = feedback != feedback[first][item]
    if not contradicts.any():
        return None
    torn = np.isin(item, item[contradicts])
    doubtful, merit = taught.take(torn), {}
    for name, codes in divisions.items():
        if _fixed_within(doubtful, codes[torn], feedback[torn], count[torn]):
            in_stretches = taught.in_stretches(codes) or taught.in_one_piece(codes)
            if in_stretches or _is_context(taught, codes, outcome):
                merit[name] = (in_stretches, -taught.distinct(codes))
    if not merit:
        return None
    at = contradicts.argmax()
    cause = (
        f"{taught.place(at)} gives a stimulus other feedback than {taught.place(first[item[at]])}"
    )
    return max(merit, key=lambda name: merit[name]), at, cause


def _like_stimuli(taught: Record, study: Study, divisions: Divisions) -> Conflict | None:
    """Where no stimulus is repeated, its nearest neighbour stands in for a repeat."""
    people = taught.some_people(_PEOPLE_EXAMINED)
    # A problem that spans several blocks must not be cut at each of them.
    for name, codes in sorted(divisions.items(), key=lambda each: taught.switches(each[1]).sum()):
        found = []
        for own in people:
            stretches = np.split(own, np.flatnonzero(differs(codes[own]))[1:])
            if len(own) < _LEAST_TRIALS * len(stretches):
                continue
            rows = [taught.rows[each[:_MOST_TRIALS]] for each in stretches]
            changes = (i for i in range(1, len(rows)) if _rule_changes(study, rows[i - 1], rows[i]))
            found += [stretches[i][0] for i in islice(changes, 1)]
        if len(found) >= len(people) / 3:
            cause = f"From {taught.place(found[0])} on, like stimuli get other feedback than before"
            return name, found[0], cause
    return None


def _rule_changes(study: Study, before: Codes, after: Codes) -> bool:
    """Whether neighbours tell a stimulus's feedback in its own part, and not in the one before."""
    if min(len(before), len(after)) < _LEAST_TRIALS:
        return False
    spread = study.stimuli[np.r_[before, after]].std(axis=0)
    old, new = (study.stimuli[rows] / np.where(spread > 0, spread, 1) for rows in (before, after))
    inside, across = _distances(new, new), _distances(new, old)
    np.fill_diagonal(inside, np.inf)
    if np.median(across.min(axis=1)) > 2 * np.median(inside.min(axis=1)):
        return False

    def mismatch(other: Floats) -> float:
        gap = np.abs(study.feedback[after, None] - other)
        return float(np.mean(gap > 0 if study.labels else gap))

    within = mismatch(study.feedback[after[inside.argmin(axis=1)], None])
    between = mismatch(study.feedback[before[across.argmin(axis=1)], None])
    chance = mismatch(study.feedback[after])
    # As shares of the mismatch by chance, each has a standard error of about 1 / sqrt(n).
    clear = between - within > chance * max(0.5, 4 / np.sqrt(len(after)))
    return bool(within < 0.4 * chance and clear)


def _distances(points: Floats, others: Floats) -> Floats:
    """Euclidean. SciPy's would slow the start of every command by its imports."""
    return np.sqrt(sum((a[:, None] - b) ** 2 for a, b in zip(points.T, others.T, strict=True)))


def _divisions(taught: Record, study: Study) -> Iterator[tuple[str | None, Codes]]:
    """Of columns that divide the training alike, the first gives each test its training's level."""
    found = {name: each[0] for name in taught.spare_columns if (each := taught.levels(name))}
    for name in sorted(found, key=lambda name: study.column(name).nunique(dropna=False)):
        yield name, found[name]
    if taught.switches(taught.file).any():
        yield None, taught.file


def _fixed_within(torn: Record, codes: Codes, feedback: Floats, count: Floats) -> bool:
    """Whether stimuli with several answers keep to one in each level, and not by chance."""
    cell, first = values.combinations([torn.person, torn.item, codes])
    repeats = np.maximum(np.bincount(cell, count) - 1, 0)
    if repeats.sum() < count.sum() / 4:
        return False
    # In a table of counts, any column that tells two rows apart would otherwise do.
    if (count != 1).any() and len(first) < 2 * torn.distinct(codes):
        return False
    if count[feedback != feedback[first][cell]].sum() > _SLIPS * repeats.sum():
        return False
    item, answer = torn.cells(torn.item), torn.cells(torn.item, feedback)
    share = np.bincount(answer, count)[answer] / np.bincount(item, count)[item]
    return bool(-repeats @ np.log(share[first]) > _SURPRISE)


def _is_context(taught: Record, codes: Codes, outcome: Codes) -> bool:
    """Whether a column that changes from trial to trial could cue one of several problems.

    Accuracy and a category's other name follow from the outcome. A mark on the trials with
    misleading feedback does not, but it is far rarer than its opposite.
    """
    if taught.distinct(outcome, codes) == taught.distinct(outcome):
        return False
    sizes = np.unique(codes, return_counts=True)[1]
    return bool(sizes.min() > 0.6 * sizes.max())
