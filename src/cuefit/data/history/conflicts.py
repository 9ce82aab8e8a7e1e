"""Notice feedback that is fixed within parts of a study, and contradicts itself between them."""

from collections.abc import Iterator
from shlex import quote

import numpy as np

from cuefit.data import values
from cuefit.data.history.record import Record, file_column
from cuefit.data.values import Codes, Floats

_SLIPS = 0.02
"""The share of repeats that may differ in feedback that still counts as fixed."""
_SURPRISE = 8.0
"""As -log p: probabilistic feedback repeats itself so well less than once in 3,000 columns."""


def question(taught: Record, feedback: Floats, outcome: Codes, count: Floats) -> str | None:
    """Ask whether the levels of some column are separate problems.

    Parameters
    ----------
    taught : Record
        The rows that fill memory, from first to last.
    feedback, outcome, count : array
        For each of them: its feedback, a number for its pair of response and feedback, and how
        many trials it stands for.

    Returns
    -------
    str or None
    """
    item, first = values.combinations([taught.person, taught.item])
    contradicts = feedback != feedback[first][item]
    if not contradicts.any():
        return None
    torn = np.isin(item, item[contradicts])
    found = []
    for name, codes in _divisions(taught):
        if _fixed_within(taught.take(torn), codes[torn], feedback[torn], count[torn]):
            in_stretches = taught.in_stretches(codes) or taught.in_one_piece(codes)
            if in_stretches or _is_context(taught, codes, outcome):
                found.append((not in_stretches, taught.distinct(codes), len(found), name))
    if not found:
        return None
    name, at = min(found)[-1], contradicts.argmax()
    if name is None:
        where = "each file"
        option = f"{file_column(taught.files_of(at), taught.reading)[0]} --memory-by part"
    else:
        where, option = f"each level of column {name!r}", f"--memory-by {quote(name)}"
    return (
        f"{taught.place(at)} gives a stimulus other feedback than {taught.place(first[item[at]])}, "
        f"although feedback is fixed within {where}. If these are separate problems, give "
        f"{option}. If it is one memory, as in a reversal study, give --memory-by none."
    )


def _divisions(taught: Record) -> Iterator[tuple[str | None, Codes]]:
    for name in taught.spare_columns:
        if levels := taught.levels(name):
            yield name, levels[0]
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
