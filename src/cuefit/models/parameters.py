"""The kinds of parameter that a model can declare.

The solver works on coordinates of order 1. A declaration says how a coordinate becomes a value,
through a `unit` and an `origin` taken from the data, so that a change of the data's units moves
neither the starts nor the search limits.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from math import inf, isfinite, log, log1p
from typing import Any, ClassVar, NamedTuple

from cuefit.errors import InputError

Array = Any
"""A NumPy or a JAX array. Code that takes both gets its functions from `namespace`."""

Values = Mapping[str, Array]


def namespace(array: Array) -> Any:
    """`numpy` or `jax.numpy`, whichever the array belongs to."""
    return array.__array_namespace__()


class Scales(NamedTuple):
    """The sizes of one participant's data. The last axis runs over features or labels, if any."""

    center: Array
    spread: Array
    strength: Array
    """Of the strongest exemplar."""
    category_strength: Array
    response_center: Array
    response_spread: Array
    resolution: Array
    rt: Array


Hook = Callable[[Scales, Values], Array]
"""Computes a unit or an origin. It sees batches, so it reduces with `sum(-1, keepdims=True)`."""


class Among(NamedTuple):
    """A `per` that counts only these features, as a mixture's component may."""

    per: "Per"
    features: tuple[str, ...]


Per = str | Callable[[Sequence[str]], Sequence[str]] | Among | None
"""One value (None), one per name made from the features, or one per member of a kind that
`member_names` knows, such as "feature" or "label"."""


class Placement(NamedTuple):
    """A map from `origin + unit * x` to all the values of one parameter, and the way back.

    Both take `(values, scales)`. The map may pick one set of values among those that predict
    alike, which makes the estimates unique.
    """

    placed: Callable[[Array, Scales], Array]
    searched: Callable[[Array, Scales], Array]


@dataclass(frozen=True)
class Range:
    """A parameter that is a number from `low` to `high`. Its value is `origin + unit * x`.

    Parameters
    ----------
    low, high : float
        The ends of its range.
    typical : (float, float), optional
        The values of x over which starts are spread. An open range needs them.
    log : bool
        Whether x is searched on a log scale.
    per : {"feature", "label"}, optional
        One value for each of these, in place of a single one.
    unit, origin : callable, optional
        Functions of the data's `scales` and the other parameters `p`. They keep the search
        independent of the data's units.
    limits : (float, float), optional
        Where the search stops in x if the range is open. On a log scale the default is a
        thousand times beyond the typical values.
    floor : callable, optional
        A lower limit that depends on the data, written like `unit`.
    prior_unit : callable, optional
        What sampling scales its priors by, in place of `unit`.
    saturates : bool
        Whether values above the typical ones only make the model's steps steeper. Sampling then
        takes its log scale to turn linear there, so that few people lie on such cliffs.
    steps : bool
        Whether it counts the steps of a walk, which are whole numbers.
    whole : bool
        Whether it takes only the whole numbers of its range, each of which the search tries.
        Sampling takes it as continuous, so the model should interpolate between them.
    spare : callable, optional
        From the number of its values, how many of them no data could determine. Those are not
        counted as parameters.
    placement : Placement, optional
        For values that are best searched together. It applies unless some are constrained.
    """

    low: float = -inf
    high: float = inf
    _: KW_ONLY
    typical: tuple[float, float] | None = None
    log: bool = False
    per: Per = None
    unit: Hook | None = None
    origin: Hook | None = None
    limits: tuple[float, float] | None = None
    floor: Hook | None = None
    prior_unit: Hook | None = None
    saturates: bool = False
    steps: bool = False
    whole: bool = False
    spare: Callable[[int], int] | None = None
    preset: float | None = None
    estimable: bool = True
    placement: Placement | None = None

    def __post_init__(self) -> None:
        low, high = self.typical or (self.low, self.high)
        if not (self.low < self.high and low <= high):
            raise InputError("A Range runs from its lower to its higher end.")
        if self.whole and not isfinite(self.high - self.low):
            raise InputError("A Range of whole numbers needs a lower and a higher end.")
        if self.preset is None and not self.estimable:
            raise InputError("A Range that is not estimable needs a preset value.")
        if not isfinite(high - low) or (self.log and low <= 0):
            raise InputError("An open Range needs finite typical=(a, b), above 0 on a log scale.")
        if self.saturates and not self.log:
            raise InputError("A Range that saturates needs log=True.")

    @property
    def _width(self) -> float:
        low, high = self.typical or (self.low, self.high)
        return (high - low) or 1.0

    @property
    def starts(self) -> tuple[float, float]:
        low, high = self.typical or (self.low, self.high)
        return (log(low), log(high)) if self.log else (low / self._width, high / self._width)

    @property
    def search(self) -> tuple[float, float]:
        if not self.log:
            low, high = self.limits or (-inf, inf)
            return low / self._width, high / self._width
        if self.limits:
            return log(self.limits[0]), log(self.limits[1])
        return self.starts[0] - log(1e3), self.starts[1] + log(1e3)

    def frame(self, scales: Scales, p: Values) -> Any:
        origin = self.origin(scales, p) if self.origin else 0.0
        return origin, self.unit(scales, p) if self.unit else 1.0

    def value(self, at: Array, frame: Any) -> Array:
        value = frame[0] + frame[1] * (namespace(at).exp(at) if self.log else at * self._width)
        return value.round() if self.whole else value

    def coordinate(self, value: Array, frame: Any) -> Array:
        x = (value - frame[0]) / frame[1]
        return namespace(x).log(x.clip(0)) if self.log else x / self._width


@dataclass(frozen=True, kw_only=True)
class Similarity:
    """The similarity `s` in [0, 1] of a mismatch of one unit.

    The model also gets `log_<name>`, which stays exact where `s` underflows and finite at
    `s = 0`.

    Parameters
    ----------
    unit : callable
        The size of a typical mismatch, written like the `unit` of a `Range`.
    per : {"feature", "label"}, optional
        One value for each of these, in place of a single one.
    """

    unit: Hook
    per: Per = None
    low: ClassVar[float] = 0.0
    high: ClassVar[float] = 1.0
    steepest: ClassVar[float] = 1e8
    starts: ClassVar[tuple[float, float]] = (0.0, log1p(15.0))
    search: ClassVar[tuple[float, float]] = (0.0, log1p(steepest))

    def frame(self, scales: Scales, p: Values) -> Any:
        return self.unit(scales, p)

    def log_value(self, at: Array, frame: Any) -> Array:
        return -namespace(at).expm1(at) / frame

    def value(self, at: Array, frame: Any) -> Array:
        return namespace(at).exp(self.log_value(at, frame))

    def log_zero(self, frame: Any) -> Array:
        """One number for all the features, so that `s = 0` picks the nearest exemplars."""
        return -self.steepest / frame.mean(-1, keepdims=True)

    def coordinate(self, value: Array, frame: Any) -> Array:
        return self.coordinate_of_log(namespace(value).log(value.clip(0, 1)), frame)

    def coordinate_of_log(self, log_value: Array, frame: Any) -> Array:
        xp = namespace(log_value)
        return xp.log1p(-xp.maximum(log_value, self.log_zero(frame)) * frame)


@dataclass(frozen=True, kw_only=True)
class Shares:
    """Numbers that are at least 0 and sum to 1, such as attention weights.

    Parameters
    ----------
    per : {"feature", "label"}
        What each share belongs to.
    unit : callable, optional
        Their natural proportions, written like the `unit` of a `Range`.
    log : bool
        Whether they act through their ratios, as response biases do.
    """

    per: Per
    unit: Hook | None = None
    log: bool = False
    power: ClassVar[int] = 1
    low: ClassVar[float] = 0.0
    high: ClassVar[float] = 1.0

    @property
    def starts(self) -> tuple[float, float]:
        return (-1.0, 0.0) if self.log else (0.02, 1.0)

    @property
    def search(self) -> tuple[float, float]:
        return -750.0 if self.log else 0.0, inf  # exp(-750) is exactly 0

    def frame(self, scales: Scales, p: Values) -> Any:
        return self.unit(scales, p) if self.unit else 1.0

    def value(self, at: Array, frame: Any) -> Array:
        return (namespace(at).exp(at) if self.log else at) * frame

    def coordinate(self, value: Array, frame: Any) -> Array:
        at = value / frame / (value / frame).max(-1, keepdims=True)
        return namespace(at).log(at) if self.log else at


@dataclass(frozen=True, kw_only=True)
class Direction:
    """A vector of length 1, such as the normal of a linear bound.

    Parameters
    ----------
    per : "feature" or callable
        What each entry belongs to. A function makes the entries' names from the features'.
    basis : callable
        A matrix whose columns are directions of natural size, written like a `Range`'s `unit`.
    """

    per: Per
    basis: Hook
    power: ClassVar[int] = 2
    low: ClassVar[float] = -1.0
    high: ClassVar[float] = 1.0
    starts: ClassVar[tuple[float, float]] = (-0.99, 1.0)
    search: ClassVar[tuple[float, float]] = (-inf, inf)

    def frame(self, scales: Scales, p: Values) -> Any:
        return self.basis(scales, p)

    def value(self, at: Array, frame: Any) -> Array:
        return (frame * at[..., None, :]).sum(-1)

    def coordinate(self, value: Array, frame: Any) -> Array:
        at = namespace(value).linalg.solve(frame, value[..., None])[..., 0]
        return at / abs(at).max(-1, keepdims=True)


@dataclass(frozen=True, kw_only=True)
class Sign:
    """+1 or -1, such as the side of a cutoff. Starts try both; it counts as no parameter.

    Parameters
    ----------
    per : {"feature", "label"}, optional
        One sign for each of these, in place of a single one.
    """

    per: Per = None
    low: ClassVar[float] = -1.0
    high: ClassVar[float] = 1.0
    starts: ClassVar[tuple[float, float]] = (-1.0, 1.0)
    search: ClassVar[tuple[float, float]] = (-inf, inf)

    def frame(self, scales: Scales, p: Values) -> Any:
        return None

    def value(self, at: Array, frame: Any) -> Array:
        return namespace(at).where(at < 0, -1.0, 1.0)

    def coordinate(self, value: Array, frame: Any) -> Array:
        return value


@dataclass(frozen=True, kw_only=True)
class Order(Sign):
    """A place from 1 upwards for each label, no two alike. Like a sign, it is not counted."""

    per: Per = "label"
    low: ClassVar[float] = 1.0
    high: ClassVar[float] = inf

    def value(self, at: Array, frame: Any) -> Array:
        return at.argsort(-1).argsort(-1) + 1.0


Parameter = Range | Similarity | Shares | Direction | Sign


def member_names(name: str, per: Per, features: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The names that users see, such as `w_size` and `w_angle` for `w`."""
    if per is None:
        return [name]
    if isinstance(per, Among):
        return member_names(name, per.per, per.features, labels)
    kinds: dict[str, Sequence[Any]] = {
        "feature": features,
        "label": labels,
        "label_feature": [f"{label}_{feature}" for label in labels for feature in features],
        "inner": range(2, len(labels)),  # the places of an `Order` but the first and the last
    }
    if not callable(per) and per not in kinds:
        raise InputError(f"Parameter {name!r} has per={per!r}: give 'feature' or 'label'.")
    members = per(features) if callable(per) else kinds[per]
    return [f"{name}_{member}" for member in members]
