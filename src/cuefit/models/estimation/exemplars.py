"""Estimation from stored exemplars.

An exemplar is retrieved with a probability that is proportional to its strength times its
similarity to the probe, and it suggests a value. The family's models differ in what it suggests,
and in whether the suggestions are blended or compete.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.estimation.rules import LINEAR, weighted_regression
from cuefit.models.estimation.slopes import extrapolations
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Mixture, Model, Nested
from cuefit.models.papers import HELVERSEN_2009
from cuefit.models.parameters import Array, Parameter, Similarity, Values
from cuefit.models.similarity import Space, weighted_criterion

ALBRECHT = (
    "Albrecht, R., Hoffmann, J. A., Pleskac, T. J., Rieskamp, J., & von Helversen, B. (2020). "
    "Competitive retrieval strategy causes multimodal response distributions in multiple-cue "
    "judgments. Journal of Experimental Psychology: Learning, Memory, and Cognition, 46, 1064-1090."
)
DELOSH = (
    "DeLosh, E. L., Busemeyer, J. R., & McDaniel, M. A. (1997). Extrapolation: The sine qua non "
    "for abstraction in function learning. Journal of Experimental Psychology: Learning, Memory, "
    "and Cognition, 23, 968-986."
)
_NEVER = -1e300
"""The log probability of an exemplar that is not in memory."""


@dataclass(frozen=True)
class Retrieval:
    """Similarity is `prod_j s_j ** abs(x_j - e_j)` or, in a `space`, that of classification."""

    space: Space | None
    equal: bool

    @classmethod
    def named(cls, metric: str | None, kernel: str | None, equal: bool) -> "Retrieval":
        if not (metric or kernel):
            return cls(None, equal)
        space = Space.named(metric or "euclidean", kernel or "exponential", equal)
        return cls(space, space.equal)

    @property
    def parameters(self) -> dict[str, Parameter]:
        if self.space:
            # As with a small `s`, a large `c` leaves only the nearest exemplar to be retrieved.
            declared: dict[str, Any] = self.space.parameters
            return declared | {"c": replace(declared["c"], saturates=True)}
        return {"s": _ONE_SIMILARITY if self.equal else _SIMILARITY_PER_CUE}

    def rates(self, p: Values, x: Inputs) -> Array:
        each = self.space.rates(p, x) if self.space else -p["log_s"]
        return each * jnp.ones(x.probes.shape[1])

    def mean_criterion(self, p: Values, x: Inputs) -> Array:
        """The blend of the exemplars' own criteria, which has a fast path."""
        return weighted_criterion(self.space or Space(), self.rates(p, x), x, p.get("decay", 0.0))

    def among(self, p: Values, x: Inputs, items: Array, strength: Array, values: Array) -> Mixture:
        """Each probe's chance to retrieve each item. From an empty memory comes the first guess."""
        space = self.space or Space()
        offsets = x._replace(exemplars=space.placed(items)).offsets(space.placed(x.probes))
        similarity = space.log_similarity(self.rates(p, x), offsets)
        known = strength > 0
        # Far probes have huge negative logarithms, in which a strength would be rounded away.
        nearest = jax.lax.stop_gradient(jnp.where(known, similarity, _NEVER).max(-1, keepdims=True))
        activation = similarity - nearest + jnp.log(jnp.where(known, strength, 1))
        log_p = jax.nn.log_softmax(jnp.where(known, activation, _NEVER))
        return Mixture(log_p, jnp.where(known, values, x.first_guess))

    def __call__(self, p: Values, x: Inputs, adjustment: Array = 0.0) -> Mixture:
        """Each exemplar suggests its criterion, plus its `adjustment` for that probe."""
        return self.among(p, x, x.exemplars, _strengths(p, x), x.criterion + adjustment)

    def sharpness(self, x: Inputs, rate: float) -> dict[str, Array]:
        """A start at which similarity falls by `exp(-rate)` across each cue's range."""
        span: Array = np.where(np.ptp(x.probes, axis=0) > 0, np.ptp(x.probes, axis=0), 1)
        span = span.mean() if self.equal else span
        if x.distances is not None:
            span = x.distances.max() or 1.0
        if not self.space:
            return {"s": np.exp(-rate / span)}
        if self.space.cosine:
            return {"c": np.float64(rate)}
        w = np.ones(x.probes.shape[1]) / span**self.space.r
        return {"c": rate * self.space.power(w.sum()), "w": w / w.sum()}


_SIMILARITY_PER_CUE = Similarity(per="feature", unit=lambda scales, p: scales.spread)
_ONE_SIMILARITY = Similarity(unit=lambda scales, p: scales.spread.mean(-1, keepdims=True))


def _strengths(p: Values, x: Inputs) -> Array:
    return x.recall(lambda probes, strength: strength, p.get("decay", 0.0))


def _attend_equally(p: Values, x: Inputs) -> Values:
    return {**p, "w": np.full(x.probes.shape[1], 1 / x.probes.shape[1])}


class Member:
    """Gives a model of the family its options. With free attention, it contains the equal form."""

    def __init__(self, declare: Callable[[Retrieval], Model]):
        self.declare, self.made = declare, dict[Retrieval, Model]()

    def __call__(
        self, metric: str | None = None, kernel: str | None = None, equal: bool = False
    ) -> Model:
        return self.of(Retrieval.named(metric, kernel, equal))

    def of(self, retrieval: Retrieval) -> Model:
        if retrieval not in self.made:
            model, space = self.declare(retrieval), retrieval.space
            nests = list(model.nests)
            if not retrieval.equal and not nests:
                equal = Retrieval(space and replace(space, equal=True), equal=True)
                nests.append(Nested(self.of(equal), _attend_equally))
            options = space.options if space else {}
            self.made[retrieval] = replace(
                model, nests=nests, options=options, unit_free=not retrieval.equal
            )
        return self.made[retrieval]


def _model(name: str, predict: Any, retrieval: Retrieval, **declared: Any) -> Model:
    usual: dict[str, Any] = {
        "search": "adaptive",
        "strategy": "exemplar",
        "parameters": retrieval.parameters,
    }
    if retrieval.space:  # a sharp `s` lies on a plateau, which no descent would leave
        # A person who uses no exemplars is often fitted best by the nearest one or two alone.
        usual["start"] = lambda x, seen: [{}, *(retrieval.sharpness(x, r) for r in (30, 300))]
    return Model(name, predict, task="estimation", **usual | declared)


@Member
def exemplar(retrieval: Retrieval) -> Model:
    attention = "all cues weighted alike" if retrieval.equal else "with attention to each cue"
    return _model(
        "exemplar",
        retrieval.mean_criterion,
        retrieval,
        about=f"The mean criterion of similar exemplars, {attention}.",
        takes_distances=True,
        prepare=(retrieval.space or Space(equal=retrieval.equal)).prepare,
        references=[HELVERSEN_2009],
    )


def exemplar_simple(metric: str | None = None, kernel: str | None = None) -> Model:
    # A matrix has no cues to weight, so there `exemplar` is this model already.
    model = exemplar(metric, kernel, equal=True)
    return replace(model, name="exemplar-simple", takes_distances=False)


@Member
def exemplar_competitive(retrieval: Retrieval) -> Model:
    return _model(
        "exemplar-competitive",
        retrieval,
        retrieval,
        about="The criterion of one exemplar, which is retrieved by its similarity.",
        competes=True,
        takes_distances=True,
        start=lambda x, seen: [retrieval.sharpness(x, rate) for rate in (1, 5)],
        references=[ALBRECHT],
    )


@Member
def cx_com(retrieval: Retrieval) -> Model:
    def adjusted(p: Values, x: Inputs) -> Mixture:
        return retrieval(p, x, (x.probes @ p["b"])[:, None] - x.exemplars @ p["b"])

    def starts(x: Inputs, seen: Seen) -> Sequence[Values]:
        """The responses' own slopes or half of them, with broad or with narrow retrieval."""
        _, b = weighted_regression(x.probes, seen.mean, seen.n)
        return [{"b": b * part, **retrieval.sharpness(x, r)} for part in (1, 0.5) for r in (1, 5)]

    unadjusted = exemplar_competitive.of(retrieval)
    return _model(
        "cx-com",
        adjusted,
        retrieval,
        about="One retrieved exemplar's criterion, adjusted by a rule for the cues that differ.",
        parameters={**retrieval.parameters, "b": LINEAR["b"]},
        competes=True,
        start=starts,
        search="global",
        nests=[Nested(unadjusted, lambda p, x: {**p, "b": np.zeros(x.probes.shape[1])})],
        strategy="blend",
        references=[ALBRECHT],
    )


@Member
def exam(retrieval: Retrieval) -> Model:
    return _model(
        "exam",
        lambda p, x: retrieval(p, x, x.prepared).mean,
        retrieval,
        about="Similar exemplars each extrapolate along their local slope, and are blended. "
        "The slopes on several cues are cuefit's extension.",
        prepare=extrapolations,
        strategy="blend",
        references=[DELOSH],
    )


@Member
def linear_experts(retrieval: Retrieval) -> Model:
    return _model(
        "linear-experts",
        lambda p, x: retrieval(p, x, x.prepared),
        retrieval,
        about="One retrieved exemplar extrapolates along its local slope. This is cuefit's own "
        "model of an idea in its source, and is not POLE.",
        prepare=extrapolations,
        competes=True,
        start=lambda x, seen: [retrieval.sharpness(x, rate) for rate in (1, 5)],
        strategy="blend",
        references=[HELVERSEN_2009],
    )


def _criterion_ranges(x: Inputs, bins: int) -> Array:
    """`(probes, exemplars)`: into which of the equal ranges of its memory each exemplar falls."""
    ranges = np.zeros((len(x.probes), len(x.exemplars)), int)
    for rows, known in x.memories():
        if known.any():
            low, high = x.criterion[known].min(), x.criterion[known].max()
            edges = np.linspace(low, high, bins + 1)[1:-1] - 1e-9 * (high - low)
            ranges[rows] = np.digitize(x.criterion, edges)
    return ranges


def _prototypes(retrieval: Retrieval, bins: int) -> Model:
    def blended(p: Values, x: Inputs) -> Array:
        members = _strengths(p, x)[:, None] * (x.prepared[:, None] == jnp.arange(bins)[:, None])
        strength = members.sum(-1)
        share = members / jnp.where(strength > 0, strength, 1)[..., None]
        return retrieval.among(p, x, share @ x.exemplars, strength, share @ x.criterion).mean

    return _model(
        "prototype-estimation",
        blended,
        retrieval,
        about="The mean criterion of similar prototypes, one for each range of the criterion. "
        "This is cuefit's own model of an idea in its source.",
        prepare=partial(_criterion_ranges, bins=bins),
        strategy="prototype",
        references=[HELVERSEN_2009],
    )


@cache
def prototype_estimation(
    metric: str | None = None, kernel: str | None = None, bins: int = 3, equal: bool = False
) -> Model:
    return Member(partial(_prototypes, bins=bins))(metric, kernel, equal)
