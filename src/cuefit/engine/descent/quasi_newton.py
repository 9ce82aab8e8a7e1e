"""A descent among hundreds of coordinates, whose Jacobian would cost too much at every step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cuefit.engine.descent.solver import FAR, SAME, Limits
from cuefit.models.parameters import Array

SMALL_STEPS = 10
"""So many steps without the curvature gain about as much as one with it."""


def natural_sizes(information: Array) -> Array:
    """For each coordinate, a change that alters the loss by about 1, or else a typical one.

    One weight among hundreds matters far less than a bias. In these sizes a descent takes a
    third of the steps.
    """
    curvature = np.nan_to_num(np.diag(information), posinf=0)
    typical = np.median(curvature) or 1.0
    return 1 / np.sqrt(curvature.clip(typical / 100))


def descend_by_gradient(
    evaluate: Callable[[Array], tuple[Array, Array]], sizes: Array, start: Array, limits: Limits
) -> Array:
    """SciPy's L-BFGS-B. The result is a row as `run_jobs` gives them."""
    from scipy.optimize import Bounds, minimize  # slow to load, and seldom needed

    moving = len(sizes)

    def loss_and_gradient(at: Array) -> tuple[float, Array]:
        loss, gradient = evaluate(np.r_[at * sizes, start[moving:]])
        return float(loss), gradient[:moving] * sizes

    def after_a_step(intermediate_result: Any) -> None:
        losses.append(intermediate_result.fun)
        if _has_arrived(losses, limits) or _is_hopeless(losses, limits):
            raise StopIteration

    losses = [float(evaluate(start)[0])]
    if limits.evaluations <= 1 or not np.isfinite(losses[0]):
        return np.r_[losses[0], False, start[:moving]]
    most, bounds = SMALL_STEPS * int(limits.evaluations), np.array(limits[:2]) / sizes
    found = minimize(
        loss_and_gradient,
        start[:moving] / sizes,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(*bounds),
        callback=after_a_step,
        options={"maxfun": most, "maxiter": most, "ftol": 0, "gtol": 0},
    )
    converged = found.nfev < most and not _is_hopeless(losses, limits)
    point = np.select(list(found.x == bounds), list(limits[:2]), found.x * sizes)
    return np.r_[found.fun, converged, point]


def _recent_gain(losses: list[float]) -> float:
    return losses[-SMALL_STEPS] - losses[-1] if len(losses) >= SMALL_STEPS else np.inf


def _has_arrived(losses: list[float], limits: Limits) -> bool:
    gain, excess = _recent_gain(losses), losses[-1] - limits.rival
    return gain < limits.tolerance or (excess >= 0 and excess + gain < 2 * SAME)


def _is_hopeless(losses: list[float], limits: Limits) -> bool:
    return losses[-1] - limits.rival > FAR + 20 * _recent_gain(losses)
