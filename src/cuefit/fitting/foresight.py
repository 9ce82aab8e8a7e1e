"""Refuse a user's model that reaches later feedback, by whatever route."""

from dataclasses import replace

import numpy as np

from cuefit.engine.candidate import Candidate
from cuefit.engine.simulation import Simulator
from cuefit.errors import InputError
from cuefit.models.parameters import Array
from cuefit.problems.problem import Problem

UNSEEN = (
    "uses feedback that the participant had not yet seen. Take each probe's memory from the "
    "strengths that `x.recall` gives, and predict each trial before learning from it."
)


def check_blind(candidate: Candidate, problem: Problem) -> None:
    """Change the feedback that is new from some trial on. No prediction up to it may follow.

    Parameters
    ----------
    candidate : Candidate
        One with past-only memory.
    problem : Problem
        A participant's trials in order. Only the first of several memories is examined.
    """
    x = problem.inputs
    stores = np.asarray(x.stores)[: len(x.probes) // problem.memories]
    slots, first = np.unique(stores, return_index=True)
    slots, first = slots[slots >= 0], first[slots >= 0]
    if not len(slots):
        return
    try:
        simulator = Simulator(candidate, problem)
        values = simulator.values({})
        before = simulator.summary(values)
    except InputError:
        return  # A model that cannot be run is reported by whatever runs it next.
    # Two trials, since by chance a change may leave the predictions up to one of them alone.
    for trial in np.unique(np.quantile(first, [0.5, 1], method="lower")):
        changed = _with_other_feedback(problem, slots[first >= trial])
        after = Simulator(candidate, changed).summary(values)
        for name, output in before.items():
            known = np.s_[:, : trial + 1]
            if not np.allclose(output[known], after[name][known], 1e-9, 1e-12, equal_nan=True):
                raise InputError(f"Model {candidate.name!r} {UNSEEN}")


def _with_other_feedback(problem: Problem, slots: Array) -> Problem:
    x = problem.inputs
    criterion, category, labels = x.criterion.copy(), x.category.copy(), x.category.shape[1]
    criterion[slots] = (criterion[slots] + 1) % labels if labels else criterion[slots] + 1
    category[slots] = np.roll(category[slots], 1, axis=1)
    return replace(problem, inputs=x._replace(criterion=criterion, category=category))
