"""The descent against SciPy's, on random problems with and without active bounds."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.optimize import least_squares

from cuefit.engine.descent.lanes import Jobs, run_jobs
from cuefit.engine.descent.quasi_newton import descend_by_gradient
from cuefit.engine.descent.solver import Limits, Quadratic
from cuefit.execution.runtime import numerics


def residuals(theta, x, y, xp=np):
    return xp.tanh(x @ theta) + 0.5 * x @ theta - y


@pytest.fixture(scope="module")
def problems():
    rng, made = np.random.default_rng(1), []
    for _ in range(100):
        x = rng.normal(size=(30, 5)) * rng.lognormal(0, 1, 5)
        y = residuals(rng.normal(size=5), x, 0) + rng.normal(0, 0.3, 30)
        lower, upper = -rng.exponential(2, 5), rng.exponential(2, 5)
        start = np.where(rng.random(5) < 0.3, lower, rng.uniform(lower, upper))
        tight = {"xtol": 1e-14, "ftol": 1e-14, "gtol": 1e-14}
        theirs = least_squares(residuals, start, bounds=(lower, upper), args=(x, y), **tight)
        made.append((x, y, start, lower, upper, theirs.cost, theirs.x, theirs.active_mask))
    return [np.array(each) for each in zip(*made, strict=True)]


def agree(ends, problems):
    *_, lower, upper, cost, best, active = problems
    assert ends[:, 1].all()
    assert (ends[:, 0] <= cost + 1e-9).all()
    np.testing.assert_allclose(ends[:, 2:], best, atol=1e-4)
    assert (ends[:, 2:] == np.where(active < 0, lower, upper))[active != 0].all()
    assert 20 < active.any(1).sum() < 100


@pytest.mark.parametrize("width", [1, 8])
def test_the_descent_agrees_with_scipy_and_ends_exactly_on_active_bounds(problems, width):
    x, y, start, lower, upper, *_ = problems

    def evaluate(i, theta):
        own = jnp.asarray(x)[i], jnp.asarray(y)[i], jnp
        r, jacobian = residuals(theta, *own), jax.jacfwd(residuals)(theta, *own)
        return Quadratic(r @ r / 2, jacobian.T @ r, jacobian.T @ jacobian), ()

    stops = (np.full(100, each) for each in (500, 1e-12, np.inf))
    jobs = Jobs(np.arange(100), start, Limits(lower, upper, *stops))
    with numerics():
        agree(np.asarray(jax.jit(lambda j: run_jobs(evaluate, width, j, 100)[0])(jobs)), problems)


def test_so_does_the_descent_by_the_gradient_alone(problems):
    def end(x, y, start, lower, upper):
        def evaluate(theta):
            r = residuals(theta, x, y)
            return r @ r / 2, (r * (1.5 - np.tanh(x @ theta) ** 2)) @ x

        sizes, limits = np.linspace(0.5, 2, len(start)), Limits(lower, upper, 500, 1e-12, np.inf)
        return descend_by_gradient(evaluate, sizes, start, limits)

    agree(np.array(list(map(end, *problems[:5]))), problems)
