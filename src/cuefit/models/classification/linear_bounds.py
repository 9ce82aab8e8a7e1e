"""A straight decision bound with normal perceptual noise, and the RT models built on it."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from cuefit.models.choice import probit
from cuefit.models.estimation.rules import weighted_regression
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Timed, model
from cuefit.models.papers import NOSOFSKY_STANTON
from cuefit.models.parameters import Array, Direction, Parameter, Range, Scales, Values, namespace
from cuefit.models.walk import RESIDUAL_TIME, WALK, Walk

BOUND: dict[str, Any] = {"memory": "none", "n_labels": 2, "references": [NOSOFSKY_STANTON]}
INTEGRATION = "information integration"


def rough_probit(columns: Array, seen: Seen) -> tuple[Array, Array]:
    """Intercept and slopes near those of a probit regression, by discriminant analysis."""
    share = seen.mean[:, 0]
    intercept, slopes = weighted_regression(columns, share, seen.n)
    fitted, base = intercept + columns @ slopes, seen.n @ share / seen.n.sum()
    error = seen.n @ (share * (1 - fitted) ** 2 + (1 - share) * fitted**2) / seen.n.sum()
    logit_to_probit = 0.55
    gain = logit_to_probit / max(error, 0.02)
    prior = logit_to_probit * np.log((base + 0.01) / (1.01 - base))
    return gain * (intercept - base) + prior, gain * slopes


def _spread_across(scales: Scales, p: Values) -> Array:
    """The stimuli's spread at right angles to the bound."""
    return ((p["direction"] * scales.spread) ** 2).sum(-1, keepdims=True) ** 0.5


def _standardising(scales: Scales, p: Values) -> Array:
    return namespace(scales.spread).eye(scales.spread.shape[-1]) / scales.spread[..., None]


LINE: dict[str, Parameter] = {
    "direction": Direction(per="feature", basis=_standardising),
    "offset": Range(
        typical=(-0.4, 0.4),
        origin=lambda scales, p: (p["direction"] * scales.center).sum(-1, keepdims=True),
        # Growing with the noise, this unit keeps biased guessing within the search's reach.
        unit=lambda scales, p: _spread_across(scales, p) + p["noise"],
        prior_unit=lambda scales, p: 0.6 * _spread_across(scales, p),  # among the stimuli
    ),
    "noise": Range(0, typical=(0.1, 2), log=True, unit=_spread_across, limits=(1e-4, 1e5)),
}


def line_starts(x: Inputs, seen: Seen) -> Sequence[Values]:
    intercept, slopes = rough_probit(x.probes, seen)
    length = np.linalg.norm(slopes) or np.nan  # NaN leaves a parameter at its typical value
    smooth = {"direction": slopes / length, "offset": -intercept / length, "noise": 1 / length}
    return [smooth, *_sharp_lines(x, seen, smooth["direction"])] if seen.lapses else [smooth]


def _sharp_lines(x: Inputs, seen: Seen, rough: Array) -> Sequence[Values]:
    """The line that misplaces the fewest responses, with little noise and with more."""
    probes, excess = x.probes[seen.n > 0], (seen.n * (2 * seen.mean[:, 0] - 1))[seen.n > 0]
    directions = np.array([rough, -rough])
    if len(rough) == 2:
        angles = np.linspace(0, 2 * np.pi, 720, endpoint=False)
        sizes = np.where(np.ptp(probes, 0) > 0, probes.std(0), 1)
        directions = np.c_[np.cos(angles), np.sin(angles)] / sizes
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    along = directions @ probes.T
    order = np.argsort(along, axis=1)
    along = np.take_along_axis(along, order, axis=1)
    gaps = np.diff(along, axis=1, append=along[:, -1:])
    spread = along.std(1, keepdims=True) + 1e-300
    # Among lines with as few errors, the one in the widest gap.
    errors = np.where(gaps > 0, excess[order].cumsum(1) - 1e-3 * gaps / spread, np.inf)
    line, cut = np.unravel_index(errors.argmin(), errors.shape)
    sharp = {"direction": directions[line], "offset": along[line, cut] + gaps[line, cut] / 2}
    misplaced = errors[line, cut] + seen.n @ seen.mean[:, 1]
    return near_steps(sharp, misplaced / seen.n.sum(), gaps[line, cut], spread[line, 0])


def near_steps(bound: Values, errors: float, gap: float, spread: float) -> Sequence[Values]:
    """Starts that put a bound's errors down to lapses: a step within the gap, or blurred."""
    blurs = (gap / 12, spread / 30, spread / 8)
    return [{**bound, "lapse": 2 * errors, "noise": noise} for noise in blurs]


def _slope_and_intercept(p: Values) -> Mapping[str, Array]:
    """The bound as second feature = slope * first + intercept. A vertical one has neither."""
    if len(p["direction"]) != 2 or p["direction"][1] == 0:
        return {}
    across, up = p["direction"]
    return {"slope": -across / up, "intercept": p["offset"] / up}


def _signed_distance(p: Values, x: Inputs) -> Array:
    """From the bound; positive on the first label's side."""
    return (x.probes * p["direction"]).sum(-1) - p["offset"]


_LINEAR = {
    **BOUND,
    "start": line_starts,
    "derive": _slope_and_intercept,
    "bound": _signed_distance,
    "strategy": INTEGRATION,
}
_TIMED = {**_LINEAR, "strategy": "decision bound", "search": "adaptive"}


@model(task="classification", parameters=LINE, search="local", **_LINEAR)
def bound_linear(p: Values, x: Inputs) -> Array:
    """A straight bound at any angle (the general linear classifier).

    The first label has probability `Phi(signed distance / noise)`.
    """
    return probit(_signed_distance(p, x) / p["noise"])


@model(task="speeded", parameters={**LINE, **WALK}, **_TIMED)
def bound_rw(p: Values, x: Inputs) -> Walk:
    """Noisy percepts on either side of a straight bound drive a random walk.

    It is the model of Nosofsky and Stanton's (2005) Appendix A.
    """
    first, second = bound_linear.predict(p, x).T
    return Walk.of(first - second, p)


def _decision_time(scales: Scales, p: Values) -> Array:
    """About what the residual time leaves of the mean RT."""
    return ((scales.rt - p["residual_time"]) ** 2 + (0.05 * scales.rt) ** 2) ** 0.5


def _beta_unit(scales: Scales, p: Values) -> Array:
    """The data fix the slope of RT over distance, which is `beta` times the decision time."""
    return scales.rt / _decision_time(scales, p) / _spread_across(scales, p)


def _distance_starts(x: Inputs, seen: Seen) -> Sequence[Values]:
    """RT may fall gently, or so steeply that only the stimuli nearest the bound are slow."""
    line, *_ = lines = line_starts(x, seen)
    distance = abs(_signed_distance(line, x))[seen.n > 0]
    near = np.quantile(distance, 0.3)
    return [*lines, {**line, "beta": 8 / near, "k": 100 * np.exp(8)}]


@model(
    task="speeded",
    parameters={
        **LINE,
        "k": Range(0, typical=(1, 5), log=True, unit=_decision_time, limits=(1e-6, 1e14)),
        "beta": Range(0, typical=(0.1, 2), log=True, unit=_beta_unit),
        "residual_time": RESIDUAL_TIME,
    },
    **{**_TIMED, "start": _distance_starts},
)
def bound_distance(p: Values, x: Inputs) -> Timed:
    """A straight bound, with RT falling as the stimulus lies farther from it.

    Mean RT is `residual_time + k * exp(-beta * distance)` (Eq 9).
    """
    decision_time = p["k"] * jnp.exp(-p["beta"] * abs(_signed_distance(p, x)))
    return Timed(bound_linear.predict(p, x), p["residual_time"] + decision_time)
