"""Classification by summed similarity to stored exemplars."""

from dataclasses import replace
from functools import cache
from typing import Any

import jax.numpy as jnp

from cuefit.models.choice import luce, safe_log
from cuefit.models.composite.questions import answering
from cuefit.models.guessing import BIAS
from cuefit.models.inputs import Inputs
from cuefit.models.model import Evidence, Model, model
from cuefit.models.papers import NOSOFSKY_STANTON
from cuefit.models.parameters import Array, Parameter, Range, Scales, Values, namespace
from cuefit.models.similarity import Space, log_summed_similarity
from cuefit.models.star_walk import StarWalk, parameters_of_walk, walk_on
from cuefit.models.walk import Walk, criteria_product

NOSOFSKY_1986 = (
    "Nosofsky, R. M. (1986). Attention, similarity, and the identification-categorization "
    "relationship. Journal of Experimental Psychology: General, 115, 39-57."
)
NOSOFSKY_PALMERI = (
    "Nosofsky, R. M., & Palmeri, T. J. (1997). An exemplar-based random walk model of speeded "
    "classification. Psychological Review, 104, 266-300."
)

GAMMA = Range(0, typical=(0.05, 20), log=True, limits=(1e-3, 100))


def walk_parameters(space: Space, n_labels: int) -> dict[str, Parameter]:
    """Choices mostly fix the product of `c` and the criteria: search that."""
    c: Any = space.parameters["c"]

    def unit(scales: Scales, p: Values) -> Array:
        return c.unit(scales, p) * 3 / namespace(scales.spread).sqrt(criteria_product(p))

    return {**space.parameters, "c": replace(c, unit=unit), **parameters_of_walk(n_labels)}


def _gcm_parameters(space: Space) -> dict[str, Parameter]:
    """Choices mostly fix `c * gamma`, and the bias net of the categories' sizes: search those."""
    c: Any = space.parameters["c"]

    def bias_unit(scales: Scales, p: Values) -> Array:
        xp, blur = namespace(p["c"]), 1 / (1 + p["c"] * space.typical_distance(scales, p))
        size = xp.log(xp.where(scales.category_strength > 0, scales.category_strength, 1))
        return xp.exp(-p["gamma"] * blur * (size - size.min(-1, keepdims=True)))

    return {
        **space.parameters,
        "c": replace(c, typical=(1, 30), unit=lambda s, p: c.unit(s, p) / (p["gamma"] + 1e-9)),
        "gamma": GAMMA,
        "bias": replace(BIAS, unit=bias_unit),
    }


@cache
def gcm(metric: str = "euclidean", kernel: str = "exponential", equal: bool = False) -> Model:
    space = Space.named(metric, kernel, equal)

    def evidence(p: Values, x: Inputs) -> Array:
        return log_summed_similarity(space, space.rates(p, x), x, p.get("decay", 0.0))

    @model(
        task="classification",
        parameters=_gcm_parameters(space),
        evidence=Evidence(evidence, space.parameters),
        # The optimum may lie near either limit: a nearest-neighbour rule, or mean distances.
        start=lambda x, seen: [{"gamma": 1.5}, {"gamma": 0.02}, {"gamma": 20.0}],
        special_cases=[{"gamma": 1.0}],
        search="adaptive",
        takes_distances=True,
        prepare=space.prepare,
        strategy="exemplar",
        references=[NOSOFSKY_1986, NOSOFSKY_STANTON],
    )
    def gcm(p: Values, x: Inputs) -> Array:
        """The generalized context model: summed similarity to each category's exemplars.

        `P(K)` is proportional to `bias_K * S_K**gamma` (Eq 6 and Appendix B).
        """
        return luce(evidence(p, x), p["bias"], p["gamma"])

    return gcm


def _only(question: str, exemplars: Model) -> Model:
    plain = replace(exemplars, name=question, about="", references=[NOSOFSKY_1986])
    return answering(plain, (question,))


@cache
def recognition(
    metric: str = "euclidean", kernel: str = "exponential", equal: bool = False
) -> Model:
    return _only("recognition", gcm(metric, kernel, equal))


@cache
def typicality(
    metric: str = "euclidean", kernel: str = "exponential", equal: bool = False
) -> Model:
    return _only("typicality", gcm(metric, kernel, equal))


@cache
def exemplar_rw(
    metric: str = "euclidean",
    kernel: str = "exponential",
    retrieval: bool = False,
    background: bool = False,
    equal: bool = False,
    n_labels: int = 2,
) -> Model:
    space = Space.named(metric, kernel, equal)
    extras: dict[str, Parameter] = {}
    if retrieval:
        extras["retrieval_time"] = Range(0, typical=(0, 2), unit=lambda s, p: s.strength)
    if background:
        extras["background"] = Range(0, typical=(0, 0.5), unit=lambda s, p: s.strength)

    @model(
        task="speeded",
        parameters={**walk_parameters(space, n_labels), **extras},
        special_cases=[dict.fromkeys(extras, 0.0)] if extras else [],
        n_labels=n_labels,
        search="adaptive",
        takes_distances=True,
        prepare=space.prepare,
        strategy="exemplar",
        references=[NOSOFSKY_PALMERI, NOSOFSKY_STANTON],
    )
    def exemplar_rw(p: Values, x: Inputs) -> Walk | StarWalk:
        """Retrieved exemplars drive a random walk.

        A step goes towards A with probability `S_A / (S_A + S_B)` (Eq 5). Footnote 1 adds
        `background` to both sums, and lets a step last `alpha + 1 / (S_A + S_B)`; here that is
        `step_time * (1 + retrieval_time / (S_A + S_B))`, so `alpha` is 1 / `retrieval_time`.
        """
        evidence = log_summed_similarity(space, space.rates(p, x), x, p.get("decay", 0.0))
        if background:
            evidence = _with_background(evidence, p["background"])
        walk = walk_on(evidence, p)
        if retrieval:
            total = jnp.exp(evidence).sum(-1)
            wait = jnp.where(total > 0, 1 / jnp.maximum(total, 1e-100), 0)
            walk = walk._replace(step_time=p["step_time"] * (1 + p["retrieval_time"] * wait))
        return walk

    return exemplar_rw


def _with_background(log_evidence: Array, background: Array) -> Array:
    return jnp.logaddexp(jnp.maximum(log_evidence, -1e300), safe_log(background))
