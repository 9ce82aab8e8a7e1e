"""Classification by similarity to each category's prototype."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from cuefit.models.choice import luce
from cuefit.models.classification.exemplars import walk_parameters
from cuefit.models.guessing import BIAS
from cuefit.models.inputs import Inputs
from cuefit.models.model import Evidence, Model, model
from cuefit.models.papers import NOSOFSKY_STANTON
from cuefit.models.parameters import Array, Values
from cuefit.models.similarity import Space
from cuefit.models.star_walk import StarWalk, walk_on
from cuefit.models.walk import Walk

REED = (
    "Reed, S. K. (1972). Pattern recognition and categorization. Cognitive Psychology, 3, 382-407."
)


def from_centroids(x: Inputs) -> tuple[Array, Array]:
    """Each probe's offset from each strength-weighted centroid, and each category's strength."""
    middle = x.exemplars[0]  # sums are taken about a point among the data, to keep their precision
    strength = x.remembered_sum(x.category)
    sums = x.remembered_sum(x.category[:, :, None] * (x.exemplars - middle)[:, None, :])
    centroids = sums / np.where(strength > 0, strength, 1)[..., None]
    return (x.probes - middle)[:, None, :] - centroids, strength


def from_modes(x: Inputs) -> tuple[Array, Array]:
    """The same for prototypes that have each feature's commonest value in their category.

    A tie goes to the value that is rarest in the other categories, and else to the mean.
    """
    columns = zip(x.probes.T, x.exemplars.T, strict=True)
    offsets = [probes[:, None] - _modes(x, stored) for probes, stored in columns]
    return np.stack(offsets, axis=-1), x.remembered_sum(x.category)


def _modes(x: Inputs, stored: Array) -> Array:
    """`(probes, labels)`, for the one feature of which the exemplars have these values."""
    values = np.unique(stored)
    has = stored[:, None] == values
    counts = x.remembered_sum(x.category[:, :, None] * has[:, None, :]).round(9)
    commonest = counts == counts.max(-1, keepdims=True)
    overall = np.where(commonest, counts.sum(1, keepdims=True), np.inf).round(9)
    chosen = overall == overall.min(-1, keepdims=True)
    return chosen @ values / chosen.sum(-1)


def by_feature(x: Inputs) -> tuple[Array, Array]:
    """The same for prototypes that are modal on binary features, and centroids on the others."""
    offsets, strength = from_centroids(x)
    for k, stored in enumerate(x.exemplars.T):
        if len(np.unique(stored)) <= 2:
            offsets[..., k] = x.probes[:, k, None] - _modes(x, stored)
    return offsets, strength


def from_given(x: Inputs) -> tuple[Array, Array]:
    """The same for the prototypes of a table, which are known from the first trial on."""
    offsets = x.probes[:, None, :] - x.prototypes
    return offsets, np.ones(offsets.shape[:2])


_OFFSETS = {
    "centroid": from_centroids,
    "modal": from_modes,
    "by-feature": by_feature,
    "given": from_given,
}


def _by_angle(offsets_of: Callable[[Inputs], Any], space: Space, x: Inputs) -> tuple[Array, Array]:
    """The offsets once probes and prototypes are `placed`. The origin is at right angles to all."""
    offsets, strength = offsets_of(x)
    probes, prototypes = space.placed(x.probes)[:, None], x.probes[:, None] - offsets
    has_direction = (abs(prototypes) > 1e-12 * abs(offsets).max()).any(-1, keepdims=True)
    return np.where(has_direction, probes - space.placed(prototypes), probes * 2**0.5), strength


def _placed(prototypes: str, space: Space) -> dict[str, Any]:
    """The declarations that say where a model's prototypes come from."""
    offsets_of = _OFFSETS[prototypes]
    return {
        "prepare": partial(_by_angle, offsets_of, space) if space.cosine else offsets_of,
        "memory": "none" if prototypes == "given" else "all",
    }


def _log_similarity(space: Space, p: Values, x: Inputs) -> Array:
    offsets, strength = x.prepared
    return jnp.where(strength > 0, space.log_similarity(space.rates(p, x), offsets), -jnp.inf)


@cache
def prototype(
    metric: str = "euclidean",
    kernel: str = "exponential",
    prototypes: str = "centroid",
    equal: bool = False,
) -> Model:
    space = Space.named(metric, kernel, equal)

    def evidence(p: Values, x: Inputs) -> Array:
        return _log_similarity(space, p, x)

    @model(
        task="classification",
        parameters={**space.parameters, "bias": BIAS},
        evidence=Evidence(evidence, space.parameters, counts_exemplars=False),
        **_placed(prototypes, space),
        search="adaptive",
        strategy="prototype",
        references=[REED, NOSOFSKY_STANTON],
    )
    def prototype(p: Values, x: Inputs) -> Array:
        """Similarity to each category's prototype.

        This is Eq 8 with `gamma` at 1, since choices cannot tell it from `c`.
        """
        return luce(evidence(p, x), p["bias"])

    return prototype


@cache
def prototype_rw(
    metric: str = "euclidean",
    kernel: str = "exponential",
    prototypes: str = "centroid",
    equal: bool = False,
    n_labels: int = 2,
) -> Model:
    space = Space.named(metric, kernel, equal)

    @model(
        task="speeded",
        parameters=walk_parameters(space, n_labels),
        **_placed(prototypes, space),
        n_labels=n_labels,
        search="adaptive",
        strategy="prototype",
        references=[NOSOFSKY_STANTON],
    )
    def prototype_rw(p: Values, x: Inputs) -> Walk | StarWalk:
        """Racing prototypes drive a random walk.

        The steps' probabilities are Nosofsky and Stanton's (2005) Eq 7.
        """
        return walk_on(_log_similarity(space, p, x), p)

    return prototype_rw
