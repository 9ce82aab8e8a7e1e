"""Cross-validation. A fold is a mask on trials, so it costs one more case in the batch."""

from collections.abc import Iterator

import numpy as np

from cuefit.engine.design import Design
from cuefit.fitting.settings import Settings
from cuefit.models.parameters import Array


def held_out_folds(design: Design, settings: Settings) -> Iterator[tuple[int, int, Array]]:
    """The repeat, the fold, and the trials that it holds out. Each repeat holds out all once."""
    by_trial = settings.split_by == "trial" and settings.folds != "items"
    unit = np.arange(len(design.rows)) if by_trial else design.stimulus
    units = np.unique(unit[design.fitted & (design.answers.count + design.answers.timed_out > 0)])
    if len(units) < 2:
        return
    count = {"halves": 2, "items": len(units)}.get(settings.folds) or int(settings.folds)
    repeats = settings.repeats or (10 if settings.folds == "halves" else 1)
    rng = np.random.default_rng(settings.seed)
    for repeat in range(1 if settings.folds == "items" else repeats):
        order = units if settings.folds == "items" else rng.permutation(units)
        for fold in range(min(count, len(units))):
            yield repeat + 1, fold + 1, design.fitted & np.isin(unit, order[fold::count])
