"""The similarity kernel that every exemplar and prototype model shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero

from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array, Parameter, Range, Scales, Shares, Values, namespace

METRICS = {"euclidean": 2, "city-block": 1}
KERNELS = {"exponential": 1, "gaussian": 2}

_FAR = 1e300
_NEAR = 1e-6  # the slope of a square root is infinite at 0

_one_gradient = ContextVar("one_gradient", default=False)


@contextmanager
def for_gradients() -> Iterator[None]:
    """Derivatives traced inside are ordered for `jax.grad`, not for a Jacobian. They are equal."""
    token = _one_gradient.set(True)
    try:
        yield
    finally:
        _one_gradient.reset(token)


@dataclass(frozen=True)
class Space:
    """Similarity is `exp(-c * d**p)`, where `d = (sum_k w_k * |x_k - e_k|**r)**(1/r)`."""

    r: int = 1
    p: int = 1
    equal: bool = False
    """Whether every feature has the same weight, which is then no parameter."""

    @classmethod
    def named(cls, metric: str, kernel: str, equal: bool = False) -> "Space":
        return cls(METRICS[metric], KERNELS[kernel], equal)

    @property
    def options(self) -> dict[str, str]:
        """The arguments of `named`."""
        metric, kernel = ({v: name for name, v in each.items()} for each in (METRICS, KERNELS))
        return {"metric": metric[self.r], "kernel": kernel[self.p]}

    @property
    def parameters(self) -> dict[str, Parameter]:
        c = Range(0, typical=(0.3, 20), log=True, limits=(1e-6, 1e5), unit=self._sensitivity_unit)
        w = Shares(per="feature", unit=self._weight_unit)
        return {"c": c} if self.equal else {"c": c, "w": w}

    def _weight_unit(self, scales: Scales, p: Values) -> Array:
        return scales.spread**-self.r

    def _sensitivity_unit(self, scales: Scales, p: Values) -> Array:
        # With the size of w's coordinates in this unit, each of them moves one product c * w_k
        # alone, and the ridges of the likelihood run along the axes.
        return self.power((1.0 if self.equal else p["size_w"]) / self._typical_total(scales, p))

    def typical_distance(self, scales: Scales, p: Values) -> Array:
        """`d**p` between two typical stimuli."""
        return self.power(self._typical_total(scales, p))

    def _typical_total(self, scales: Scales, p: Values) -> Array:
        w = 1 / scales.spread.shape[-1] if self.equal else p["w"]
        return (w * scales.spread**self.r).sum(-1, keepdims=True)

    def power(self, total: Array) -> Array:
        """`d**p` from the weighted sum `d**r`."""
        if self.p == self.r:
            return total
        return total**2 if self.p > self.r else namespace(total).sqrt(total)

    def slope(self, total: Array) -> Array:
        if self.p == self.r:
            return 1.0
        return 2 * total if self.p > self.r else 0.5 / jnp.maximum(self.power(total), _NEAR)

    def gaps(self, difference: Array) -> Array:
        return abs(difference) if self.r == 1 else difference**2

    def rates(self, p: Values, x: Inputs) -> Array:
        """Weights with `c` folded in, so that similarity is `exp(-power(gaps @ rates))`."""
        w = jnp.full(x.probes.shape[1], 1 / x.probes.shape[1]) if self.equal else p["w"]
        return w * Space(self.p, self.r).power(p["c"])

    def log_similarity(self, rates: Array, difference: Array) -> Array:
        """Of single pairs, whose features differ by `difference` along the last axis."""
        return -_smooth_power(self, (rates * self.gaps(difference)).sum(-1))


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _smooth_power(space: Space, total: Array) -> Array:
    return space.power(total)


@_smooth_power.defjvp
def _smooth_power_jvp(space: Space, primals: Any, tangents: Any) -> tuple[Array, Array]:
    return space.power(*primals), tangents[0] * space.slope(*primals)


def log_summed_similarity(space: Space, rates: Array, x: Inputs, decay: Array = 0.0) -> Array:
    """`log S_K`, `(probes, labels)`. It is -inf for a category that is not in memory."""
    shift, sums = _recalled(space, rates, x, decay, x.category.T, x.category.T)
    return jnp.where(sums > 0, jnp.log(jnp.where(sums > 0, sums, 1)) - shift, -jnp.inf)


def weighted_criterion(space: Space, rates: Array, x: Inputs, decay: Array = 0.0) -> Array:
    """The mean criterion, each exemplar weighted by its strength times its similarity."""
    ones = jnp.ones_like(x.criterion)
    terms = jnp.stack([ones, x.criterion])
    total, weighted = _recalled(space, rates, x, decay, ones[None], terms)[1].T
    return jnp.where(total > 0, weighted / jnp.where(total > 0, total, 1), x.first_guess)


class _Pairs(NamedTuple):
    """Exemplars run along the last axis of each array but the probes, for the sake of speed."""

    probes: Array
    exemplars: Array | None
    """None if a matrix gives the distances, which are then the rows of `probes`."""
    groups: Array
    """Which exemplars share a shift."""
    terms: Array
    """What to sum, weighted by similarity."""


def _recalled(
    space: Space, rates: Array, x: Inputs, decay: Array, groups: Array, terms: Array
) -> tuple[Array, Array]:
    exemplars = x.exemplars.T

    def respond(probes: Array, strength: Array) -> Any:
        pairs = _Pairs(probes, exemplars, groups, terms)
        if x.distances is not None:
            pairs = pairs._replace(probes=x.offsets(probes)[..., 0], exemplars=None)
        return _pool(space, rates, strength, pairs)

    return x.recall(respond, decay)


def _activate(space: Space, rates: Array, strength: Array, pairs: _Pairs) -> tuple[Array, ...]:
    """Similarities relative to the nearest exemplar of the same group, which cannot underflow."""
    if pairs.exemplars is None:
        gaps = [space.gaps(pairs.probes)]
    elif len(rates) <= 8:  # written out, a short sum fuses with what follows it
        gaps = [space.gaps(pairs.probes[:, k, None] - e) for k, e in enumerate(pairs.exemplars)]
    else:
        gaps = space.gaps(pairs.probes.T[:, :, None] - pairs.exemplars[:, None, :])
    total = _weighted(rates, gaps)
    distance = jnp.where(strength > 0, space.power(total), _FAR)
    shift = [jnp.where(group > 0, distance, _FAR).min(-1, keepdims=True) for group in pairs.groups]
    similarity = jnp.exp(jnp.minimum(sum(map(jnp.multiply, shift, pairs.groups)) - distance, 0))
    return gaps, total, jnp.concatenate(shift, axis=-1), similarity


def _weighted(rates: Array, gaps: Array) -> Array:
    if isinstance(gaps, list):
        return sum(map(jnp.multiply, rates, gaps))
    return jnp.tensordot(rates, gaps, 1)


def _summed(weights: Array, pairs: _Pairs) -> Array:
    return jnp.einsum("...e,te->...t", weights, pairs.terms)


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _pool(space: Space, rates: Array, strength: Array, pairs: _Pairs) -> tuple[Array, Array]:
    *_, shift, similarity = _activate(space, rates, strength, pairs)
    return shift, _summed(strength * similarity, pairs)


@partial(_pool.defjvp, symbolic_zeros=True)
def _pool_jvp(space: Space, primals: Any, tangents: Any) -> Any:
    # Summing over exemplars before multiplying by the tangents makes the cost of a Jacobian
    # independent of the number of parameters. The shift cancels in every use: it is a constant.
    (rates, strength, pairs), (d_rates, d_strength, _) = primals, tangents
    gaps, total, shift, similarity = _activate(space, rates, strength, pairs)
    activation = strength * similarity
    sums = _summed(activation, pairs)
    d_sums = jnp.zeros_like(sums)
    if not isinstance(d_rates, SymbolicZero):
        falling = activation * space.slope(total)
        if _one_gradient.get():
            d_sums -= _summed(_weighted(d_rates, gaps) * falling, pairs)
        else:
            by_rate = jnp.asarray(jax.tree.map(lambda gap: _summed(gap * falling, pairs), gaps))
            d_sums -= jnp.tensordot(d_rates, by_rate, 1)
    if not isinstance(d_strength, SymbolicZero):
        d_sums += _summed(d_strength * similarity, pairs)
    return (shift, sums), (jnp.zeros_like(shift), d_sums)
