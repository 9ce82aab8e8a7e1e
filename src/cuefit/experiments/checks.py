"""Refuse items that the task would show wrongly, or that its data could not hold."""

import re

import numpy as np

from cuefit.data import values
from cuefit.errors import InputError
from cuefit.experiments.items import Items
from cuefit.experiments.payoff import answer_range
from cuefit.experiments.procedure import Procedure

OWN_COLUMNS = (
    r"participant(_number)?|session(_number)?|run|list_number|trial_number|phase|block"
    r"|show_feedback|directions|key|correct_key|response|rt|correct|points|bonus|resumed"
    r"|(line\d*|figure|higher)_.*"
)


def check_items(items: Items, how: Procedure) -> None:
    if items.table["stimulus"].nunique() < 2:
        raise InputError(f"{items.source} has one stimulus: it needs at least two.")
    if how.task == "similarity":
        return
    if how.task != items.task:
        column = "criterion" if how.task == "estimation" else "category"
        raise InputError(f"For {how.task}, {items.source} needs a column named {column}.")
    for name in items.features:
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or re.fullmatch(OWN_COLUMNS, name):
            raise InputError(
                f"{items.source}: rename the column {name!r}. PsychoPy needs a letter followed by "
                "letters, digits or underscores, and a name that the task does not use itself."
            )
    if how.task == "classification":
        blank = items.table["category"].str.casefold().isin(values.NO_NUMBER)
        items.refuse(blank, "category", "would be read as no answer. Rename it, or empty the cell.")
    for part in map(items.within, items.conditions):
        if not part.trained.any():
            raise InputError(
                f"{items.source} needs rows whose `set` is training in each condition."
            )
        if how.task == "estimation":
            _check_criterion(part, how)


def _check_criterion(items: Items, how: Procedure) -> None:
    if items.table["criterion"][items.trained].nunique() == 1:
        raise InputError(f"{items.source}: the training items must differ in their criterion.")
    answer_range(items, how)
    if how.directions == "hidden":
        return
    for name in items.features:
        if not _lowers_the_criterion(items, name):
            continue
        binary = items.table[name].isin([0, 1]).all()
        value, remedy = ("a 1", "Swap its 0 and 1") if binary else ("more", "Reverse it")
        raise InputError(
            f"{items.source}: {value} in {name!r} lowers the criterion, but would be marked as "
            f"favourable. {remedy}, or give --directions hidden."
        )


def _lowers_the_criterion(items: Items, cue: str) -> bool:
    """Judged by items that differ in this cue alone or, if there are none, by regression."""
    criterion = items.table["criterion"]
    others = [items.table[each] for each in items.features if each != cue]
    means = criterion.groupby([*others, items.table[cue]]).mean()
    gains = means.groupby(level=list(range(len(others)))).diff() if others else means.diff()
    if gains.notna().any():
        return bool((gains.dropna() < 0).all())
    if items.binary:
        return False  # a few profiles of a nonlinear rule can give any weight
    centred = items.stimuli - items.stimuli.mean(axis=0)
    weights = np.linalg.lstsq(centred, criterion - criterion.mean())[0]
    return bool(weights[items.features.index(cue)] < 0)
