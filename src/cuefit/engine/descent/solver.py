"""A damped Gauss-Newton descent within bounds, written as single steps for a compiled loop."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from cuefit.models.parameters import Array, namespace
from cuefit.responses.sums import Terms


class Quadratic(NamedTuple):
    """The loss near a point."""

    loss: Array
    gradient: Array
    information: Array


def quadratic(terms: Terms, outputs: Any, jacobians: Any) -> Quadratic:
    """Chain the loss's derivatives with those of the outputs, whose first axis is the parameter."""
    gradient = information = 0.0
    for name, (slope, curvature) in terms.derivatives.items():
        jacobian = jacobians[name]
        if name == "log_p" and slope.shape[-1] == 2:
            jacobian, slope, curvature = _by_log_odds(outputs[name], jacobian, slope, curvature)
        xp, slope, curvature = namespace(slope), slope.ravel(), curvature.ravel()
        # One weighted Jacobian serves both products, so the compiler works it out only once. An
        # output that no trial depends on may have any derivative, even an infinite one.
        root, used = xp.sqrt(curvature + 1e-200), (slope != 0) | (curvature != 0)
        weighted = xp.where(used, jacobian.reshape(len(jacobian), slope.size) * root, 0)
        gradient = gradient + weighted @ (slope / root)
        information = information + weighted @ weighted.T
    return Quadratic(terms.loss, gradient, information)


def _by_log_odds(log_p: Array, jacobian: Array, slope: Array, curvature: Array) -> Any:
    """Two probabilities that sum to 1 depend on one number, which halves the work."""
    p = namespace(log_p).exp(log_p[..., 0])
    q = 1 - p
    return (
        jacobian[..., 0] - jacobian[..., 1],
        slope[..., 0] * q - slope[..., 1] * p,
        curvature[..., 0] * q * q + curvature[..., 1] * p * p,
    )


class Limits(NamedTuple):
    """Where a descent may go, and when it stops. Equal bounds hold a coordinate still."""

    lower: Array
    upper: Array
    evaluations: Array
    tolerance: Array
    """It has converged when an undamped step promises less than this."""
    rival: Array
    """The best loss so far. It stops on finding that again, or if too slow to come near it."""


class Descent(NamedTuple):
    point: Array
    here: Quadratic
    converged: Array
    hopeless: Array
    evaluations: Array
    trial: Array
    correction: Array
    """What the steps so far have shown the information to lack of the true curvature."""
    promised: Array
    damping: Array


SAME = 0.005
"""Two descents that end within this many log-likelihood units found the same optimum."""
FAR = 6.0
"""An optimum this many log-likelihood units worse than the best is of no interest."""
SLOW = 0.3
"""While each step gains more than this, the information alone is the better curvature."""


def unstarted(start: Array) -> Descent:
    size, one, no = len(start), jnp.ones(()), jnp.zeros((), bool)
    nowhere = Quadratic(jnp.full((), jnp.inf), jnp.zeros(size), jnp.zeros((size, size)))
    return Descent(start, nowhere, no, no, jnp.zeros((), int), start, nowhere.information, one, one)


def advance(state: Descent, there: Quadratic, limits: Limits) -> Descent:
    """One Levenberg-Marquardt step, given the loss at the `trial` point of the last."""
    sound = jnp.isfinite(there.gradient.sum() + there.information.sum())
    gain, first = state.here.loss - there.loss, state.evaluations == 0
    better = first | (sound & (gain > 0))
    point, here = jax.tree.map(
        lambda new, old: jnp.where(better, new, old),
        (state.trial, there),
        (state.point, state.here),
    )
    correction = _correction(state, there, better & (gain < SLOW))
    curvature = here.information + correction
    damping = _damping(state, gain, better, limits.tolerance)
    damping = jnp.where(first, 0.1 + 0.1 * jnp.linalg.norm(here.gradient), damping)
    step, trial = _step(point, here.gradient, curvature, damping, limits)
    promised = -step @ (here.gradient + curvature @ step / 2)
    promised = jnp.where(promised < 0, jnp.inf, promised)  # a bound has spoilt the step
    undamped = (damping * (step @ step) <= 0.1 * promised) | (damping < 1e-6)
    # Next to a kink or to rounding noise, no step is better however short.
    stuck = ~better & (state.promised < limits.tolerance)
    arrived = (here.loss >= limits.rival) & (here.loss - limits.rival + promised < SAME)
    converged = stuck | (undamped & (promised < limits.tolerance)) | arrived
    slow = here.loss - limits.rival > FAR + 20 * jnp.maximum(gain, promised)
    hopeless = better & slow & (state.evaluations >= 3)
    progress = (converged, hopeless, state.evaluations + 1)
    return Descent(point, here, *progress, trial, correction, promised, damping)


def has_ended(state: Descent, limits: Limits) -> Array:
    spent = state.evaluations >= limits.evaluations
    return state.converged | state.hopeless | jnp.isnan(state.promised) | spent


def _damping(state: Descent, gain: Array, better: Array, tolerance: Array) -> Array:
    """Less after a step that kept its promise; after a failed one, enough to halve it."""
    ratio, step = gain / state.promised, state.trial - state.point
    factor = jnp.where(ratio > 0.7, 0.1, jnp.where(ratio > 0.25, 0.7, 2.0))
    factor = jnp.where(state.promised < tolerance, 1e-3, factor)
    halving = -(step @ state.here.gradient) / (step @ step + 1e-300)
    return jnp.where(better, state.damping * factor, jnp.maximum(4 * state.damping, halving))


def _correction(state: Descent, there: Quadratic, wanted: Array) -> Array:
    """The secant update of Dennis, Gay and Welsch (1981), or zeros where it is not `wanted`.

    A model that misses the data has a curvature that Gauss-Newton ignores, and would creep.
    """
    step, change = state.trial - state.point, there.gradient - state.here.gradient
    unexplained = change - (state.here.information + there.information) @ step / 2
    foreseen, rise = state.correction @ step, change @ step
    shrinkage = jnp.minimum(1, abs(unexplained @ step) / (abs(foreseen @ step) + 1e-300))
    miss, along = unexplained - shrinkage * foreseen, change / rise
    half = jnp.outer(miss - along * (miss @ step) / 2, along)
    return jnp.where(wanted & (rise > 0), shrinkage * state.correction + half + half.T, 0)


def _step(
    point: Array, gradient: Array, curvature: Array, damping: Array, limits: Limits
) -> tuple[Array, Array]:
    """The damped Newton step and its end. What runs into a bound stops there; the rest adapt."""
    if not len(point):  # every parameter is fixed
        return point, point
    down, up = limits.lower - point, limits.upper - point
    identity = jnp.eye(len(gradient))
    matrix = curvature + identity * (damping + 1e-11 * (1e-3 + abs(curvature)))

    def solve_again(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        held, step, passes = state
        step = _solve(jnp.where(held[:, None], identity, matrix), jnp.where(held, step, -gradient))
        step = jnp.where(held, step, step * jnp.minimum(1, ((2 + abs(point)) / abs(step)).min()))
        blocked = (step < down) | (step > up)
        return held | blocked, jnp.clip(step, down, up), jnp.where(blocked.any(), passes - 1, 0)

    pressed = ((down >= 0) & (gradient >= 0)) | ((up <= 0) & (gradient <= 0))
    first = (pressed, jnp.zeros_like(point), jnp.array(2))
    step = jax.lax.while_loop(lambda state: state[2] > 0, solve_again, first)[1]
    end = jnp.where(step >= up, limits.upper, point + step)
    return step, jnp.where(step <= down, limits.lower, end)


def _solve(matrix: Array, vector: Array) -> Array:
    """Gauss-Jordan elimination. For so few unknowns a call into LAPACK costs more than it saves."""
    rows = jnp.arange(len(vector))[:, None]

    def eliminate(i: int, system: Array) -> Array:
        pivot = system[i] / system[i, i]
        return jnp.where(rows == i, pivot, system - system[:, i, None] * pivot)

    system = jnp.concatenate([matrix, vector[:, None]], axis=1)
    return jax.lax.fori_loop(0, len(vector), eliminate, system)[:, -1]
