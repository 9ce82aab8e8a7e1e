"""ALCOVE: exemplar nodes with learnt attention."""

from functools import cache
from typing import Any

import jax
import jax.numpy as jnp

from cuefit.errors import InputError
from cuefit.models.inputs import Inputs
from cuefit.models.learning.lessons import (
    LEARNER,
    final_prototypes,
    lessons,
    per_step,
    running_prototypes,
)
from cuefit.models.model import Model, model
from cuefit.models.parameters import Array, Range, Scales, Values
from cuefit.models.similarity import Space

KRUSCHKE = (
    "Kruschke, J. K. (1992). ALCOVE: An exemplar-based connectionist model of category learning. "
    "Psychological Review, 99, 22-44."
)

_HUGE = 1e6


@cache
def alcove(
    metric: str = "city-block",
    kernel: str = "exponential",
    strict: bool = False,
    prototype: bool = False,
    hindsight: bool = False,
) -> Model:
    if hindsight and not prototype:
        raise InputError("+hindsight places the prototypes. Write alcove+prototype+hindsight.")
    if metric == "cosine":
        raise InputError("ALCOVE learns a weight for each feature, and a cosine has no weights.")
    space, moving = Space.named(metric, kernel), prototype and not hindsight
    on_prototypes = final_prototypes if hindsight else running_prototypes

    def sensitivity(scales: Scales, p: Values) -> Array:
        return scales.spread.mean(-1, keepdims=True) ** -space.p

    @model(
        parameters={
            "c": Range(0, typical=(0.7, 30), log=True, limits=(0.01, 1000), unit=sensitivity),
            "phi": per_step("learning_rate", 0.05, 1),
            "attention_rate": per_step("learning_rate", 0.0005, 0.5),
            "learning_rate": Range(0, typical=(0.005, 0.5), log=True, limits=(1e-5, 2)),
        },
        prepare=on_prototypes if prototype else lessons,
        strategy="prototype" if prototype else "exemplar",
        references=[KRUSCHKE],
        **LEARNER,
    )
    def alcove(p: Values, x: Inputs) -> Array:
        """Exemplar nodes whose attention and links to the categories are learnt from errors.

        Node j has activation `h_j = exp(-c * distance**p)`, the outputs are `o = W h`, and choice
        is `softmax(phi * o)`. The teacher is +1 for the category shown and -1 for the others;
        unless it is `strict`, an output beyond its target is no error. The nodes are the training
        stimuli or, with `prototype`, the categories' centroids.
        """
        taught = x.prepared if moving else x.prepared[:2]

        def trial(p: Values, state: Any, lesson: tuple[Array, ...]) -> tuple[Any, Array]:
            (attention, weights), (stimulus, shown) = state, lesson[:2]
            nodes, real = (lesson if moving else x.prepared)[2:]
            gaps = abs(nodes - stimulus[:, None])
            distance = -space.log_similarity(attention, gaps.T)
            hidden = real * jnp.exp(-p["c"] * distance)
            output = (weights * hidden).sum(-1)
            sign = 2 * shown - 1
            shortfall = 1 - sign * output
            error = shown.sum() * sign * (shortfall if strict else jnp.maximum(shortfall, 0))
            blame = (gaps * hidden * (error[:, None] * weights).sum(0)).sum(-1)
            attention = attention - p["attention_rate"] * p["c"] * blame
            weights = weights + p["learning_rate"] * error[:, None] * hidden
            # Too high a rate makes learning diverge. That must be a bad fit, not an overflow.
            return (attention.clip(0, _HUGE), weights.clip(-_HUGE, _HUGE)), output

        n_features, n_nodes = x.prepared.nodes.shape[-2:]
        naive = (jnp.full(n_features, 1 / n_features), jnp.zeros((x.category.shape[1], n_nodes)))
        return jax.nn.log_softmax(p["phi"] * x.learn(trial, p, naive, taught)[1])

    return alcove
