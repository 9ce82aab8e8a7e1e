"""Spare the likelihood's gradient the work that is the same for everyone, or that is padding.

A fit pads its arrays so that many problems share compiled code. A hierarchy is compiled for its
own data alone, and is then evaluated a hundred thousand times.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from cuefit.engine.candidate import Candidate
from cuefit.models.inputs import BLOCK, Inputs
from cuefit.models.parameters import Array
from cuefit.problems.arrays import number_rows, pad
from cuefit.problems.problem import Problem

PLAIN = {"probes", "hides", "exemplars", "criterion", "category", "strength", "first_guess"}
"""The inputs of a model with a fixed memory. Others, such as a trial's order, are left alone."""


def on_one_design(candidate: Candidate, problems: Sequence[Problem]) -> Sequence[Problem]:
    """The problems with one set of probes and no padding, if they have one fixed memory.

    Someone who skipped a stimulus gets a probe for it, which none of their trials uses.
    """
    first = problems[0].inputs
    given = {name for name, value in first._asdict().items() if value is not None}
    if given != PLAIN or any(each.memories > 1 for each in problems):
        return problems
    if not all(_equal(_memory(each.inputs), _memory(first)) for each in problems):
        return problems
    # What a model prepares may depend on all of a person's probes, such as on their range.
    prepares = candidate.inputs(problems[0]).prepared is not None
    if prepares and not all(_equal(each.inputs, first) for each in problems):
        return problems
    probes = np.concatenate([each.inputs.probes[each.probe] for each in problems])
    hides = np.concatenate([np.asarray(each.inputs.hides)[each.probe] for each in problems])
    probe, distinct = number_rows(*probes.T, hides)
    if len(distinct) > max(len(each.inputs.probes) for each in problems):
        return problems  # people saw different stimuli
    inputs = _unpadded(first, probes[distinct], hides[distinct])
    ends = np.cumsum([len(each.probe) for each in problems])
    return [
        replace(problem, inputs=inputs, probe=own)
        for problem, own in zip(problems, np.split(probe, ends[:-1]), strict=True)
    ]


def _memory(x: Inputs) -> Inputs:
    return x._replace(probes=None, hides=None)


def _unpadded(x: Inputs, probes: Array, hides: Array) -> Inputs:
    kept = slice(np.flatnonzero(x.strength).max(initial=0) + 1)
    if len(probes) * x.exemplars[kept].size > BLOCK:  # only a padded size divides into blocks
        probes, hides = pad(probes), pad(hides, -1)
    return x._replace(
        probes=probes,
        hides=hides,
        exemplars=x.exemplars[kept],
        criterion=x.criterion[kept],
        category=x.category[kept],
        strength=x.strength[kept],
    )


def _equal(first: Any, second: Any) -> bool:
    return jax.tree.all(jax.tree.map(np.array_equal, first, second))


def batched(trees: Sequence[Any]) -> tuple[Any, Any]:
    """The trees as one, and its `in_axes` for `jax.vmap`.

    An array that all have in common is kept once. What follows from it alone, such as the gaps
    between probes and exemplars, is then computed once.
    """

    def common(*arrays: Array) -> bool:
        return all(np.array_equal(array, arrays[0]) for array in arrays)

    return (
        jax.tree.map(lambda *arrays: np.array(arrays[0] if common(*arrays) else arrays), *trees),
        jax.tree.map(lambda *arrays: None if common(*arrays) else 0, *trees),
    )
