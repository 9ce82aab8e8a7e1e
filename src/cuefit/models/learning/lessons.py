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


def feedback(x: Inputs) -> Array:
    """(trials, labels): 1 for the category shown. All 0 on a trial without feedback."""
    return x.category[x.stores] * (np.asarray(x.stores) >= 0)[:, None]


def lessons(x: Inputs) -> Lessons:
    distinct, slots = np.unique(x.exemplars, axis=0), np.arange(len(x.exemplars))
    return Lessons(
        x.probes,
        feedback(x),
        distinct[slots % len(distinct)].T,
        (slots < len(distinct)) * 1.0,
    )


def running_prototypes(x: Inputs) -> Lessons:
    """A node at the centroid of each category's earlier trials, once there has been one.

    The nodes move, so `nodes` and `real` have a first axis of trials.
    """
    counts = x.remembered_sum(x.category)
    sums = x.remembered_sum(x.exemplars[:, :, None] * x.category[:, None, :])
    return Lessons(x.probes, feedback(x), sums / counts.clip(1)[:, None], (counts > 0) * 1.0)


def final_prototypes(x: Inputs) -> Lessons:
    """A node at the centroid of all of each category's trials, later ones included."""
    members = x.strength[:, None] * x.category
    counts = members.sum(0)
    centroids = x.exemplars.T @ members / counts.clip(1)
    return Lessons(x.probes, feedback(x), centroids, (counts > 0) * 1.0)


def per_step(rate: str, low: float, high: float) -> Range:
    """Weights grow with their learning rate, so what multiplies them is measured against it."""

    def unit(scales: Scales, p: Values) -> Array:
        return 1 / p[rate].mean(-2, keepdims=True)  # over the conditions

    return Range(0, typical=(low, high), log=True, unit=unit)
