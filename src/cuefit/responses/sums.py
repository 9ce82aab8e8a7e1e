"""Add trials up into the arrays that a loss is computed from."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cuefit.models.parameters import Array, namespace
from cuefit.problems.arrays import padded_size
from cuefit.problems.problem import Problem

Arrays = dict[str, Array]


class Terms(NamedTuple):
    """A loss, with its slope and Gauss-Newton curvature in each output that it depends on."""

    loss: Array
    derivatives: Mapping[str, tuple[Array, Array]]


def sums(problem: Problem, weight: Array, label: Array = 0, n_labels: int = 1) -> Array:
    """Add trials up by condition, probe and label."""
    shape = (len(problem.levels), len(problem.inputs.probes), n_labels)
    cell = (problem.level * shape[1] + problem.probe) * n_labels + label
    return np.bincount(cell, weight, shape[0] * shape[1] * n_labels).reshape(shape)


def moments(problem: Problem, weight: Array, value: Array, variance: Array = 0.0) -> list[Array]:
    """The number of trials, their mean, and the sum of squares about it."""
    n = sums(problem, weight)[..., 0]
    mean = sums(problem, weight * value)[..., 0] / np.where(n > 0, n, 1)
    squares = (value - mean[problem.level, problem.probe]) ** 2 + variance
    return [n, mean, sums(problem, weight * squares)[..., 0]]


def squared_errors(outputs: Arrays, observed: Arrays) -> Array:
    """The sum over each condition's trials."""
    errors = observed["n"] * (outputs["estimate"] - observed["mean"]) ** 2
    return (observed["squares"] + errors).sum(-1, keepdims=True)


def by_condition(
    level: Array, place: Array, columns: Arrays, weight: Array, fill: Array | None = None
) -> Arrays:
    """`(conditions, places)` arrays of the trials' columns. Padding has a `weight` of 0."""
    shape = (level.max() + 1, padded_size(int(place.max()) + 1))
    arrays = {"weight": np.zeros(shape)}
    np.add.at(arrays["weight"], (level, place), weight)
    for name, column in columns.items():
        arrays[name] = np.full(shape, column[0] if fill is None else fill, column.dtype)
        arrays[name][level, place] = column
    return arrays


def summed_scores(outputs: Arrays, weights: Arrays) -> Terms:
    """The loss of outputs that are log likelihoods, each of so many trials.

    The curvature is the sum of the trials' squared scores (Berndt et al., 1974).
    """
    xp = namespace(outputs["log_density"])
    loss = -sum((n * xp.where(n > 0, outputs[name], 0)).sum() for name, n in weights.items())
    return Terms(loss, {name: (-n, n) for name, n in weights.items()})
