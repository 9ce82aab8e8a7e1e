"""What the networks that learn categories from their errors have in common."""

from typing import Any, NamedTuple

import numpy as np

from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array, Range, Scales, Values

LEARNER: dict[str, Any] = {"task": "classification", "memory": "past"}


class Lessons(NamedTuple):
    """The trials in order, and the stimuli that they teach."""

    stimuli: Array
    """(trials, features)"""
    feedback: Array
    """(trials, labels): 1 for the category shown. All 0 on a trial without feedback."""
    nodes: Array
    """(features, nodes): the distinct training stimuli, and padding."""
    real: Array
    """(nodes,): 0 for padding."""


def lessons(x: Inputs) -> Lessons:
    distinct, slots = np.unique(x.exemplars, axis=0), np.arange(len(x.exemplars))
    return Lessons(
        x.probes,
        x.category[x.stores] * (np.asarray(x.stores) >= 0)[:, None],
        distinct[slots % len(distinct)].T,
        (slots < len(distinct)) * 1.0,
    )


def per_step(rate: str, low: float, high: float) -> Range:
    """Weights grow with their learning rate, so what multiplies them is measured against it."""

    def unit(scales: Scales, p: Values) -> Array:
        return 1 / p[rate].mean(-2, keepdims=True)  # over the conditions

    return Range(0, typical=(low, high), log=True, unit=unit)
