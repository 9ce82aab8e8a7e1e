"""The similarity kernel that every exemplar and prototype model shares."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from cuefit.models.inputs import BLOCK, Inputs, Repeats
from cuefit.models.parameters import Array, Parameter, Range, Scales, Shares, Values, namespace

METRICS = {"euclidean": 2, "city-block": 1}
KERNELS = {"exponential": 1, "gaussian": 2}

FEW_FEATURES = 8
"""A sum over so many is written out, and then fuses with what follows it."""
MANY_PAIRS = 2**24
"""More distances than this are kept in 32 bits, which halves hundreds of megabytes."""

_FAR = 1e300
_SAFE = 300  # below this distance, no similarity comes near to underflow
_NEAR = 1e-6  # the slope of a square root is infinite at 0

_one_gradient = ContextVar("one_gradient", default=False)
_same_pairs = ContextVar("same_pairs", default=False)


@contextmanager
def _setting(flag: ContextVar[bool], value: bool) -> Iterator[None]:
    token = flag.set(value)
    try:
        yield
    finally:
        flag.reset(token)


def for_gradients() -> AbstractContextManager[None]:
    """Derivatives traced inside are ordered for `jax.grad`, not for a Jacobian. They are equal."""
    return _setting(_one_gradient, True)


def for_same_pairs(same: bool) -> AbstractContextManager[None]:
    """If a batch shares its probes and exemplars, one matrix product weights everyone's gaps."""
    return _setting(_same_pairs, same)


@dataclass(frozen=True)
class Space:
    """Similarity is `exp(-c * d**p)`, where `d = (sum_k w_k * |x_k - e_k|**r)**(1/r)`."""

    r: int = 1
    p: int = 1
    equal: bool = False
    """Whether every feature has the same weight, which is then no parameter."""
    cosine: bool = False
    """Whether `d` is instead 1 minus the cosine of the angle between two stimuli. That is the sum
    of their squared differences once they are `placed`."""

    @classmethod
    def named(cls, metric: str, kernel: str, equal: bool = False) -> "Space":
        if metric == "cosine":
            return cls(2, KERNELS[kernel], equal=True, cosine=True)
        return cls(METRICS[metric], KERNELS[kernel], equal)

    @property
    def options(self) -> dict[str, str]:
        """The arguments of `named`."""
        metric, kernel = ({v: name for name, v in each.items()} for each in (METRICS, KERNELS))
        return {"metric": "cosine" if self.cosine else metric[self.r], "kernel": kernel[self.p]}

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
        if self.cosine:  # a spread is two mean deviations, or about 1.6 SDs
            variance = ((scales.spread / 1.6) ** 2).sum(-1, keepdims=True)
            return variance / (variance + (scales.center**2).sum(-1, keepdims=True))
        w = 1 / scales.spread.shape[-1] if self.equal else p["w"]
        return (w * scales.spread**self.r).sum(-1, keepdims=True)

    @property
    def _exponent(self) -> float:
        return self.p if self.cosine else self.p / self.r

    def power(self, total: Array) -> Array:
        """`d**p` from the weighted sum of the gaps."""
        return _raised(total, self._exponent)

    def slope(self, total: Array) -> Array:
        if self._exponent == 1:
            return 1.0
        return 2 * total if self._exponent == 2 else 0.5 / jnp.maximum(self.power(total), _NEAR)

    def placed(self, stimuli: Array) -> Array:
        """For the cosine, each at the same distance from the origin. Otherwise as they are."""
        if not self.cosine:
            return stimuli
        xp, squared = namespace(stimuli), (stimuli**2).sum(-1, keepdims=True)
        return stimuli / xp.sqrt(2 * xp.where(squared > 0, squared, 1))

    def gaps(self, difference: Array) -> Array:
        return abs(difference) if self.r == 1 else difference**2

    def rates(self, p: Values, x: Inputs) -> Array:
        """Weights with `c` folded in, so that similarity is `exp(-power(gaps @ rates))`."""
        features = x.probes.shape[1]
        w = jnp.full(features, 1 if self.cosine else 1 / features) if self.equal else p["w"]
        return w * _raised(p["c"], 1 / self._exponent)

    def prepare(self, x: Inputs) -> "Totals | None":
        """With many features of equal weight, no parameter changes the dear part of a distance."""
        if not self.equal or x.probes.shape[1] <= FEW_FEATURES:
            return None
        probes, exemplars = self.placed(x.probes), self.placed(x.exemplars)
        many = len(probes) * len(exemplars) > MANY_PAIRS
        totals = np.empty((len(probes), len(exemplars)), np.float32 if many else float)
        for first in range(0, len(probes), 256):
            totals[first : first + 256] = self._total_gaps(probes[first : first + 256], exemplars)
        return Totals(totals)

    def _total_gaps(self, probes: Array, exemplars: Array) -> Array:
        if self.r == 2:
            return _Squares.between(probes, exemplars.T).total(np.ones(probes.shape[1]))
        from scipy.spatial.distance import cdist  # slow to load, and seldom needed

        return cdist(probes, exemplars, "cityblock")

    def log_similarity(self, rates: Array, difference: Array) -> Array:
        """Of single pairs, whose features differ by `difference` along the last axis."""
        return -_smooth_power(self, (rates * self.gaps(difference)).sum(-1))


def _raised(value: Array, exponent: float) -> Array:
    """To the power of 1, 2 or a half, each of which is cheaper than a general power."""
    if exponent == 1:
        return value
    return value**2 if exponent == 2 else namespace(value).sqrt(value)


class Totals(NamedTuple):
    gaps: Array
    """`(probes, exemplars)`, summed over the features."""


class _Squares(NamedTuple):
    """The squared gaps of all pairs, left implicit so that a matrix product can sum them."""

    probes: Array
    exemplars: Array

    @classmethod
    def between(cls, probes: Array, exemplars: Array) -> "_Squares":
        origin = exemplars[:, 0]  # one among the data keeps the precision
        return cls(probes - origin, exemplars - origin[:, None])

    def lengths(self, rates: Array) -> Array:
        return (self.probes**2 @ rates)[:, None] + rates @ self.exemplars**2

    def weighted(self, rates: Array) -> Array:
        return self.lengths(rates) - 2 * (self.probes * rates) @ self.exemplars

    def total(self, rates: Array) -> Array:
        """The same, but exactly 0 for equal stimuli, between which rounding leaves a trace."""
        total = self.weighted(rates)
        return namespace(total).where(total > 1e-14 * self.lengths(rates), total, 0)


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
    """None if there is one gap for each pair, and these are the rows of `probes`."""
    groups: Array
    """Which exemplars share a shift."""
    terms: Array
    """What to sum, weighted by similarity."""
    repeats: Repeats | None
    """If given, `probes` holds only its examples, and the sums are for all of its probes."""


def _recalled(
    space: Space, rates: Array, x: Inputs, decay: Array, groups: Array, terms: Array
) -> tuple[Array, Array]:
    x, summed = x.with_features(space.placed), isinstance(x.prepared, Totals)
    exemplars, repeats = x.exemplars.T, x.unfading(decay)

    def respond(probes: Array, strength: Array) -> Any:
        pairs = _Pairs(probes, exemplars, groups, terms, repeats)
        if summed:
            pairs = pairs._replace(probes=probes.astype(float), exemplars=None)
        elif x.distances is not None:
            pairs = pairs._replace(probes=space.gaps(x.offsets(probes)[..., 0]), exemplars=None)
        return _pool(space, rates[:1] if summed else rates, strength, pairs)

    if summed:
        x = x._replace(probes=x.prepared.gaps)
    if repeats:
        known = repeats.strength[repeats.examples].clip(max=1)
        shift, sums = respond(x.probes[repeats.examples], known)
        return shift[repeats.kind], sums
    if summed or _by_product(space, rates):  # a block then holds one number for each pair
        x = x._replace(exemplars=x.exemplars[:, :1])
    return x.recall(respond, decay)


def _by_product(space: Space, rates: Array) -> bool:
    return space.r == 2 and len(rates) > FEW_FEATURES and _one_gradient.get()


def _gaps(space: Space, rates: Array, pairs: _Pairs) -> Any:
    """Those of each feature: a list, an array with the features first, or `_Squares`."""
    if pairs.exemplars is None:
        return [pairs.probes]
    if len(rates) <= FEW_FEATURES and not _same_pairs.get():
        return [space.gaps(pairs.probes[:, k, None] - e) for k, e in enumerate(pairs.exemplars)]
    if _by_product(space, rates):
        return _Squares.between(pairs.probes, pairs.exemplars)
    return space.gaps(pairs.probes.T[:, :, None] - pairs.exemplars[:, None, :])


def _activate(space: Space, rates: Array, strength: Array, pairs: _Pairs) -> tuple[Array, ...]:
    """Similarities relative to the nearest exemplar of the same group, which cannot underflow."""
    gaps = _gaps(space, rates, pairs)
    total = gaps.total(rates) if isinstance(gaps, _Squares) else _weighted(rates, gaps)
    distance, known = space.power(total), strength > 0

    def by_group() -> tuple[Array, Array]:
        apart = jnp.where(known, distance, _FAR)
        shift = [jnp.where(group > 0, apart, _FAR).min(-1, keepdims=True) for group in pairs.groups]
        relative = sum(map(jnp.multiply, shift, pairs.groups)) - apart
        return jnp.concatenate(shift, axis=-1), jnp.exp(jnp.minimum(relative, 0))

    def unshifted() -> tuple[Array, Array]:
        return jnp.zeros((len(distance), len(pairs.groups))), jnp.exp(-distance)

    if len(pairs.groups) <= 2 or distance.size < BLOCK // 4:  # the test would save nothing
        return gaps, total, *by_group()
    return gaps, total, *jax.lax.cond(distance.max() < _SAFE, unshifted, by_group)


def _weighted(rates: Array, gaps: Any) -> Array:
    if isinstance(gaps, _Squares):
        return gaps.weighted(rates)
    if isinstance(gaps, list):
        return sum(map(jnp.multiply, rates, gaps))
    return jnp.tensordot(rates, gaps, 1)


def _summed(weights: Array, pairs: _Pairs) -> Array:
    if pairs.repeats:
        weights = weights[..., pairs.repeats.kind, :] * pairs.repeats.strength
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
