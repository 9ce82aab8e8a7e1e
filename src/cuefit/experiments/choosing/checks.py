"""What a chosen design cannot do."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuefit.experiments.choosing.predictor import Predictor, plan_of
from cuefit.experiments.choosing.request import Request
from cuefit.experiments.choosing.space import DesignSpace
from cuefit.experiments.items import Items
from cuefit.experiments.procedure import DEFAULTS
from cuefit.experiments.schedule import training_and_test, training_trials
from cuefit.inference.recovery import Recovery
from cuefit.inference.simulations import recover
from cuefit.models.model import Model
from cuefit.models.parameters import Array

ENOUGH = 0.8
"""The share of a model's data sets that it should win."""


def unidentified(
    space: DesignSpace, rivals: Sequence[Predictor], training: Array, tested: Array
) -> list[str]:
    """Warnings of confounded cues, and of parameters that the `tested` stimuli leave open."""
    names, r = np.array(space.items.features), space.correlations(training[None])
    constant, alike, misleading = (each[0] for each in space.confounds(r))
    warnings = [
        f"{name} never varies in training, so it cannot be learnt." for name in names[constant]
    ]
    warnings += [
        f"{names[i]} and {names[j]} are {'identical' if r[0, i, j] > 0 else 'opposite'} in "
        "training, so their effects cannot be told apart."
        for i, j in np.argwhere(alike)
    ]
    cues = space.stimuli[training] - space.stimuli[training].mean(0)
    if not warnings and (rank := np.linalg.matrix_rank(cues)) < len(names):
        warnings.append(f"The training items determine only {rank} of {len(names)} linear weights.")
    warnings += [
        f"Training misleads about the direction of {name}: show participants the directions."
        for name in names[misleading]
    ]
    for rival in (rival for rival in rivals if rival.n_parameters):
        rank = rival.determined(training, np.unique(tested))
        if rank < rival.n_parameters:
            warnings.append(
                f"The test items determine only {rank} of the {rival.n_parameters} parameters "
                f"of {rival.model.name}."
            )
    return warnings


def recovered(
    items: Items,
    request: Request,
    own: Sequence[Model],
    people: pd.DataFrame,
    rng: np.random.Generator,
) -> Recovery:
    """Simulate these people in the experiment, and fit its test phase with every model."""
    blocks = DEFAULTS[items.task]["blocks"]
    count = training_trials(items, blocks)
    order = training_and_test(items, count, blocks, request.test_blocks or 1, rng)
    trials = items.table.iloc[order["item"]].assign(set=order["phase"].to_numpy())
    trials = people[["participant"]].drop_duplicates().merge(trials, how="cross")
    reading = {"participant": "participant", "fit_on": "set=test"}
    plan = plan_of(trials, items, request.free, own, **reading)
    return recover(plan, parameters=people, simulations=request.simulations, lengths="1")


def confused(recovery: Recovery) -> list[str]:
    """A warning for each model that wins too few of its own data sets."""
    return [
        f"{model} wins only {share:.0%} of the data sets that it generated."
        for model, share in recovery.summary[["model", "recovered"]].itertuples(index=False)
        if share < ENOUGH
    ]
