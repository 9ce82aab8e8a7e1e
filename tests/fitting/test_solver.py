"""The descent against SciPy's, on random problems with and without active bounds."""

import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import least_squares

from cuefit.engine.solver import Limits, Quadratic, descend
from cuefit.execution.runtime import numerics


def residuals(theta, x, y, xp=np):
    return xp.tanh(x @ theta) + 0.5 * x @ theta - y


@jax.jit
def solve(x, y, start, lower, upper):
    def evaluate(theta):
        r, jacobian = residuals(theta, x, y, jnp), jax.jacfwd(residuals)(theta, x, y, jnp)
        return Quadratic(r @ r / 2, jacobian.T @ r, jacobian.T @ jacobian), ()

    return descend(evaluate, start, (), Limits(lower, upper, 500, 1e-12, jnp.inf))


def test_the_descent_agrees_with_scipy_and_ends_exactly_on_active_bounds():
    rng, active = np.random.default_rng(1), 0
    for _ in range(100):
        x = rng.normal(size=(30, 5)) * rng.lognormal(0, 1, 5)
        y = residuals(rng.normal(size=5), x, 0) + rng.normal(0, 0.3, 30)
        lower, upper = -rng.exponential(2, 5), rng.exponential(2, 5)
        start = np.where(rng.random(5) < 0.3, lower, rng.uniform(lower, upper))
        tight = {"xtol": 1e-14, "ftol": 1e-14, "gtol": 1e-14}
        theirs = least_squares(residuals, start, bounds=(lower, upper), args=(x, y), **tight)
        with numerics():
            ours = jax.device_get(solve(x, y, start, lower, upper))
        assert ours.converged
        assert ours.here.loss <= theirs.cost + 1e-9
        np.testing.assert_allclose(ours.point, theirs.x, atol=1e-4)
        assert (ours.point == np.where(theirs.active_mask < 0, lower, upper))[
            theirs.active_mask != 0
        ].all()
        active += theirs.active_mask.any()
    assert 20 < active < 100
