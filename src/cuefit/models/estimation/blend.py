"""RulEx-J: a rule and the exemplar model, blended."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cuefit.models.estimation.exemplars import Member, Retrieval, exemplar
from cuefit.models.estimation.rules import LINEAR, regression, weighted_regression
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Model, Nested, model
from cuefit.models.parameters import Array, Range, Values

BROEDER = (
    "Bröder, A., Gräf, M., & Kieslich, P. J. (2017). Measuring the relative contributions of "
    "rule-based and exemplar-based processes in judgment: Validation of a simple model. Judgment "
    "and Decision Making."
)

STEEPEST = 2
"""A blend's rule is no longer a strategy if it alone would vary this many times as much as the
responses do."""


def _steep_rule(p: Values, x: Inputs, seen: Seen, predicted: Values) -> Values:
    """Choose `alpha` as the rule's share of the variation, if the rule has grown absurdly steep.

    With broad similarities the exemplars give everything the same estimate. Only `alpha * b`
    then matters, and a pure rule user fits as well with `alpha` near 0 as with 1.
    """

    def spread(estimates: Array) -> float:
        return np.sqrt(np.cov(estimates, aweights=seen.n, ddof=0))

    rule = x.probes @ p["b"]
    if spread(rule) <= STEEPEST * spread(seen.mean):
        return {}
    by_rule = p["alpha"] * spread(rule)
    by_memory = spread(predicted["estimate"] - p["alpha"] * rule)
    return {"alpha": by_rule / (by_rule + by_memory)}


def _in_blend(declared: Any) -> Range:
    """A rule's weight acts through its product with alpha, and is searched on that scale.

    Its prior expects the rule's estimates to vary about as much as the responses do. A vaguer one
    has so much more room for steep rules that it drives alpha to 0.
    """
    unit = declared.unit
    return replace(
        declared,
        unit=lambda s, p: unit(s, p) / (p["alpha"] + 0.02),
        limits=(-30, 30),
        prior_unit=lambda s, p: unit(s, p) / (s.spread.shape[-1] ** 0.5 if declared.per else 1),
    )


@Member
def rulex_j(retrieval: Retrieval) -> Model:
    def starts(x: Inputs, seen: Seen) -> Sequence[Values]:
        """Mostly the rule or mostly memory, which is broad or all but the nearest exemplar."""
        intercept, b = weighted_regression(x.probes, seen.mean, seen.n)
        rule = {"intercept": intercept, "b": b, "alpha": 0.7}
        level = seen.n @ (seen.mean - x.probes @ b / 3) / seen.n.sum()
        weak = {"intercept": level, "b": b / 3, "alpha": 0.25}
        return [part | retrieval.sharpness(x, r) for part in (rule, weak) for r in (2, 10, 60)]

    @model(
        task="estimation",
        parameters={
            "alpha": Range(0, 1),
            **{name: _in_blend(each) for name, each in LINEAR.items()},
            **retrieval.parameters,
        },
        start=starts,
        runaway=_steep_rule,
        nests=[
            Nested(regression, lambda p, x: {**p, "alpha": np.array(1.0)}),
            Nested(exemplar.of(retrieval), lambda p, x: {**p, "alpha": np.array(0.0)}),
        ],
        strategy="blend",
        references=[BROEDER],
    )
    def rulex_j(p: Values, x: Inputs) -> Array:
        """A blend of regression, with weight alpha, and the exemplar model."""
        memory = retrieval.mean_criterion(p, x)
        return p["alpha"] * regression.predict(p, x) + (1 - p["alpha"]) * memory

    return rulex_j
