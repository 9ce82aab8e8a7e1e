"""The rules that exclude whole participants, and those that exclude single trials."""

import operator
import re

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.answers import times
from cuefit.data.answers.derived import RIGHT, WRONG
from cuefit.data.answers.outcomes import Outcomes
from cuefit.data.exclusions import Ledger
from cuefit.data.selectors import select
from cuefit.data.study import LATE
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats, Mask
from cuefit.errors import InputError, unknown

_RULE = re.compile(r"([^<>]+?)\s*([<>]=?)\s*([+-]?\d*\.?\d+)\s*(%?)(?:\s+in\s+(.+))?")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MEASURES = ("accuracy", "error", "invalid", "trials")


def people_meeting(
    rule: str, trials: InputTable, coded: Outcomes, person: Codes, count: Floats, selected: Mask
) -> Mask:
    """The rows of the participants who meet a rule of --exclude-if.

    Parameters
    ----------
    rule : str
        Such as "accuracy<0.6" or "invalid>10% in phase=test".
    trials : InputTable
    coded : Outcomes
    person, count, selected : array
        For each row: whose it is, how many trials it stands for, and whether it is to be scored.

    Returns
    -------
    array of bool
    """
    parts = _RULE.fullmatch(rule)
    if not parts:
        raise InputError(
            f"--exclude-if {rule!r} is not understood. Write MEASURE<NUMBER or MEASURE>NUMBER in "
            "quotes, as 'accuracy<0.6', 'invalid>10%' or 'accuracy<0.6 in block=8..10'."
        )
    measure, comparison, number, percent, scope = parts.groups()
    limit = float(number) / 100 if percent else float(number)
    if measure in ("accuracy", "invalid") and not 0 <= limit <= 1:
        raise InputError(f"--exclude-if {rule!r}: {measure} is a share. Write it as 0.6 or 60%.")
    rows = select(trials, scope.split(" and ") if scope else (), "--exclude-if")
    if measure in ("invalid", "trials") and not scope:
        rows = selected
    each = _measured(measure, trials, coded)
    weight = np.where(rows & ~np.isnan(each), count, 0)
    if not weight.any():
        raise InputError(f"--exclude-if {rule!r}: no row has what {measure} is worked out from.")
    score = np.bincount(person, weight * np.nan_to_num(each))
    if measure != "trials":
        score = (pd.Series(score) / np.bincount(person, weight)).to_numpy()
    # Rounding keeps 6 right of 10 from falling under 0.6.
    return np.asarray(_COMPARISONS[comparison](score.round(12), limit))[person]


def _measured(measure: str, trials: InputTable, coded: Outcomes) -> Floats:
    """What each row adds to a measure, or NaN."""
    answered, miss = ~np.isnan(coded.response), coded.response - coded.feedback[0]
    if measure == "invalid":
        return np.where(answered, 0.0, 1.0)
    if measure == "trials":
        return np.where(answered, 1.0, 0.0)
    if measure not in trials and measure not in _MEASURES:
        raise unknown("measure", measure, [*_MEASURES, *trials.frame.columns], "--exclude-if")
    if measure in _MEASURES and not (measure in trials and np.isnan(miss).all()):
        if measure == "error" and not coded.labels:
            return np.abs(miss)
        return np.where(np.isnan(miss), np.nan, (miss == 0) == (measure == "accuracy"))
    column = trials[measure]
    if not values.is_numeric(column):
        right, wrong = values.among(column, RIGHT), values.among(column, WRONG)
        if (right | wrong | values.among(column, [""])).all():
            return np.where(right | wrong, right, np.nan)
    return trials.numbers(measure)


def screen(
    trials: InputTable,
    coded: Outcomes,
    selected: Mask,
    person: Codes,
    count: Floats,
    ledger: Ledger,
) -> tuple[Mask, Mask, Floats | None]:
    """Exclude the trials that cannot be scored, and count them in the ledger.

    Returns
    -------
    usable, timed_out : array of bool
        The selected trials that are left, and those that missed the deadline.
    rt : array of float or None
        In milliseconds.
    """
    reading, usable = ledger.reading, selected.copy()

    def exclude(rows: Mask, reason: str) -> Mask:
        rows = rows & usable
        ledger.record(trials, rows, reason, count)
        usable[rows] = False
        return rows

    exclude(coded.invalid, "response not in --labels")
    silent = np.isnan(coded.response) & reading.has_answers
    rt = np.full(len(trials), np.nan)
    if reading.rt:
        rt = times.milliseconds(trials, reading, person, usable & ~silent)
    timed_out = np.zeros(len(trials), dtype=bool)
    if reading.deadline:
        late = rt > reading.deadline * reading.ms_per_unit
        timed_out = exclude(silent | late, LATE)
    exclude(silent, "no response")
    if not reading.rt:
        return usable, timed_out, None
    exclude(np.isnan(rt), "no usable RT")
    if reading.min_rt:
        fast = rt < reading.min_rt * reading.ms_per_unit
        exclude(fast, f"RT under {reading.min_rt:g} {reading.rt_unit}")
    if reading.trim_sd:
        kinds = [values.levels(trials[name])[0] for name in reading.trim_by]
        cell = values.combinations([person, *kinds])[0]
        far = times.outliers(rt, count, cell, usable, reading.trim_sd)
        exclude(far, f"RT beyond {reading.trim_sd:g} SD")
    return usable, timed_out, rt
