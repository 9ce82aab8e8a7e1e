"""Estimation from stored exemplars, alone or blended with a rule."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Nested, model
from cuefit.models.papers import HELVERSEN_2009
from cuefit.models.parameters import Array, Range, Similarity, Values
from cuefit.models.rules import LINEAR, regression, weighted_regression
from cuefit.models.similarity import weighted_criterion

BROEDER = (
    "Bröder, A., Gräf, M., & Kieslich, P. J. (2017). Measuring the relative contributions of "
    "rule-based and exemplar-based processes in judgment: Validation of a simple model. Judgment "
    "and Decision Making."
)

STEEPEST = 2
"""A blend's rule is no longer a strategy if it alone would vary this many times as much as the
responses do."""

_PER_CUE = Similarity(per="feature", unit=lambda scales, p: scales.spread)


def _estimate(p: Values, x: Inputs) -> Array:
    """The similarity-weighted mean criterion; similarity is `prod_j s_j**|x_j - e_j|` (Eqs 1-2)."""
    rates = -p["log_s"] * x.xp.ones(x.probes.shape[1])
    return weighted_criterion(rates, x, p.get("decay", 0.0))


exemplar_simple = model(
    "exemplar-simple",
    about="The mean criterion of similar exemplars, all cues weighted alike.",
    task="estimation",
    parameters={"s": Similarity(unit=lambda scales, p: scales.spread.mean(-1, keepdims=True))},
    search="adaptive",
    strategy="exemplar",
    references=[HELVERSEN_2009],
)(_estimate)

exemplar = model(
    "exemplar",
    about="The mean criterion of similar exemplars, with attention to each cue.",
    task="estimation",
    parameters={"s": _PER_CUE},
    nests=[Nested(exemplar_simple, lambda p, x: p)],
    search="adaptive",
    strategy="exemplar",
    references=[HELVERSEN_2009],
)(_estimate)


def _rule_only(p: Values, x: Inputs) -> Values:
    return {**p, "alpha": np.array(1.0)}


def _exemplars_only(p: Values, x: Inputs) -> Values:
    return {**p, "alpha": np.array(0.0)}


def _blends(x: Inputs, seen: Seen) -> Sequence[Values]:
    """Mostly the rule or mostly memory, which is broad or all but the nearest exemplar alone."""
    intercept, b = weighted_regression(x.probes, seen.mean, seen.n)
    rule = {"intercept": intercept, "b": b, "alpha": 0.7}
    weak = {
        "intercept": seen.n @ (seen.mean - x.probes @ b / 3) / seen.n.sum(),
        "b": b / 3,
        "alpha": 0.25,
    }
    spread = np.ptp(x.probes, axis=0) + (np.ptp(x.probes, axis=0) == 0)
    return [{**part, "s": np.exp(-rate / spread)} for part in (rule, weak) for rate in (2, 10, 60)]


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


@model(
    "rulex-j",
    task="estimation",
    parameters={
        "alpha": Range(0, 1),
        **{name: _in_blend(each) for name, each in LINEAR.items()},
        "s": _PER_CUE,
    },
    start=_blends,
    runaway=_steep_rule,
    nests=[Nested(regression, _rule_only), Nested(exemplar, _exemplars_only)],
    strategy="blend",
    references=[BROEDER],
)
def rulex_j(p: Values, x: Inputs) -> Array:
    """A blend of regression, with weight alpha, and the exemplar model."""
    return p["alpha"] * regression.predict(p, x) + (1 - p["alpha"]) * _estimate(p, x)
