"""A descent among hundreds of coordinates, whose Jacobian would cost too much at every step."""

from collections.abc import Callable

import numpy as np

from cuefit.engine.descent.solver import Limits
from cuefit.models.parameters import Array

SMALL_STEPS = 10
"""A step without the curvature gains less, so there may be this many times more of them."""


def descend_by_gradient(
    evaluate: Callable[[Array], tuple[Array, Array]], start: Array, limits: Limits
) -> Array:
    """SciPy's L-BFGS-B. The result is a row as `run_jobs` gives them."""
    from scipy.optimize import Bounds, minimize  # slow to load, and seldom needed

    moving = len(limits.lower)

    def loss_and_gradient(at: Array) -> tuple[float, Array]:
        loss, gradient = evaluate(np.r_[at, start[moving:]])
        return float(loss), gradient[:moving]

    first, _ = loss_and_gradient(start[:moving])
    if limits.evaluations <= 1 or not np.isfinite(first):
        return np.r_[first, False, start[:moving]]
    most = SMALL_STEPS * int(limits.evaluations)
    least_gain = limits.tolerance / SMALL_STEPS / max(abs(first), 1)  # SciPy's is relative
    found = minimize(
        loss_and_gradient,
        start[:moving],
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(limits.lower, limits.upper),
        options={"maxfun": most, "maxiter": most, "ftol": least_gain, "gtol": 0},
    )
    return np.r_[found.fun, found.nfev < most, found.x]
