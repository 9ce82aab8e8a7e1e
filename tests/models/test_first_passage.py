from math import comb, log

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cuefit.execution.runtime import numerics
from cuefit.models.first_passage import LognormalTime, log_paths, passage
from cuefit.models.walk import Walk

SIZE = 300
"""Not a multiple of the block size."""
CHOICE = np.arange(SIZE) % 2


@pytest.fixture(autouse=True, scope="module")
def _in_64_bits():
    with numerics():
        yield


def _at(cumulative, values, choice, rt):
    drift, a, b, step_time, mean, sd = values
    walk = Walk(drift[None], a, b, step_time, mean)
    return passage(walk, sd, np.zeros(SIZE, int), choice, rt, cumulative)


_compiled = jax.jit(_at, static_argnums=0)


def at(values, rt, choice=CHOICE, cumulative=False):
    found = _compiled(
        cumulative, np.array(values, float), np.resize(choice, SIZE), np.resize(rt, SIZE) * 1.0
    )
    return jax.device_get(found)


def by_recursion(drift, a, b, steps):
    """The probability of ending at each criterion on each step, by moving the counter's mass."""
    p, mass, ended = 1 / (1 + np.exp(-drift)), np.eye(a + b + 1)[b], np.zeros((steps + 1, 2))
    for step in range(1, steps + 1):
        mass = np.convolve(mass, [1 - p, 0, p], "same")
        ended[step], mass[[0, -1]] = mass[[-1, 0]], 0
    return ended


def by_brute_force(values, rt, kind):
    drift, a, b, step_time, mean, sd = values
    steps = min(int(rt.max() / step_time), 12_000)
    ended = sum(
        (1 - abs(a - i)) * (1 - abs(b - j)) * by_recursion(drift, i, j, steps)
        for i in {int(a), int(np.ceil(a))}
        for j in {int(b), int(np.ceil(b))}
    )
    spread = 1 + (sd / mean) ** 2
    residual = stats.lognorm(np.sqrt(np.log(spread)), scale=mean / np.sqrt(spread))
    assert (residual.mean(), residual.std()) == pytest.approx((mean, sd))
    waits = getattr(residual, kind)(rt[:, None] - step_time * np.arange(steps + 1))
    return (waits * ended.T[CHOICE]).sum(1)


WALKS = {
    "whole": (0.4, 3, 4, 25, 400, 80),
    "real": (-0.7, 2.3, 5.8, 25, 400, 80),
    "one step": (0.4, 1, 1, 100, 300, 60),
    "no drift": (0, 3, 2, 25, 400, 80),
    "strong drift": (12, 5, 5.5, 25, 400, 80),
    "narrow residual": (0.3, 3, 3, 60, 200, 10),
    "skewed residual": (0.1, 12, 9.5, 2, 200, 300),
    "short steps": (0.01, 60, 70, 0.25, 300, 40),
    "lopsided": (-0.05, 1, 60, 1, 300, 40),
    "instant steps": (0.1, 3, 4, 0.01, 400, 80),
}


@pytest.mark.parametrize("kind", ["pdf", "cdf"])
@pytest.mark.parametrize("name", WALKS)
def test_agrees_with_every_term_summed(name, kind):
    rt = np.geomspace(150, 2900, SIZE)
    found, error = at(WALKS[name], rt, cumulative=kind == "cdf")
    np.testing.assert_allclose(found, by_brute_force(WALKS[name], rt, kind), 1e-6, 1e-100)
    assert not error.any()


@pytest.mark.parametrize(
    ("p", "expected"),
    [(0.6, (0.639810, 5.995261, 6.582938, 4.951359))]
    + [(0.5 + tiny, (0.4, 6, 7, 5.333333)) for tiny in (0, 1e-9, 1e-12)],
)
def test_moments_of_the_density_are_the_closed_forms(p, expected):
    rt = np.arange(1, SIZE + 1) * 8.0
    values = (log(p / (1 - p)), 3, 2, 15, 400, 80)
    mass = np.array([at(values, rt, choice)[0] * 8 for choice in (0, 1)])
    steps = mass @ (rt - 400) / 15
    assert mass.sum() == pytest.approx(1, abs=1e-9)
    assert (mass[0].sum(), steps.sum(), *(steps / mass.sum(1))) == pytest.approx(expected, abs=1e-6)


def test_probabilities_of_the_first_steps():
    by_then = at((log(1.5), 3, 2, 100, 50, 1), [300, 500, 700, 900], 0, cumulative=True)[0][:4]
    assert np.diff(by_then) == pytest.approx([0.216, 0.15552, 0.099533], abs=1e-6)


@given(
    drift=st.floats(-3, 3),
    a=st.floats(1, 30),
    b=st.floats(1, 30),
    step_time=st.floats(0.1, 100),
    sd=st.floats(10, 400),
)
def test_every_walk_ends(drift, a, b, step_time, sd):
    eventually = at((drift, a, b, step_time, 300, sd), 1e7, cumulative=True)[0][:2]
    shares, _ = jax.jit(Walk.mixed)(Walk(jnp.array([drift]), a, b, step_time, 300))
    assert eventually.sum() == pytest.approx(1, abs=1e-6)
    assert eventually == pytest.approx(np.array(shares[0]), rel=1e-6)


@pytest.mark.parametrize(("own", "other"), [(1, 1), (1, 2), (3, 2), (7, 20), (100, 100), (150, 3)])
def test_paths_are_counted_as_with_whole_numbers(own, other):
    m, width = np.unique(np.geomspace(1, 6000, 40).astype(int))[:30] - 1.0, own + other
    m = np.r_[m, width**2 // 8 + np.array([0, 1.0])]

    def exact(m):
        steps = own + 2 * m
        images = range(
            own % (2 * width) - 2 * width * (steps // (2 * width) + 1), steps + 1, 2 * width
        )
        return sum(x * comb(steps, (steps + x) // 2) for x in images if abs(x) <= steps) // steps

    counts = [exact(int(each)) for each in m]
    expected = [log(count) if count else -np.inf for count in counts] - m * log(4)
    found = jax.jit(log_paths)(m, np.full(1, float(own)), np.full(1, float(other)))
    np.testing.assert_allclose(found, expected, 0, 1e-9)


@pytest.mark.parametrize("name", ["real", "skewed residual"])
def test_agrees_with_walks_taken_a_step_at_a_time(name):
    drift, a, b, step_time, mean, sd = WALKS[name]
    rng, n = np.random.default_rng(1), 40_000
    a, b = (int(each) + (rng.random(n) < each % 1) for each in (a, b))
    counter, steps = np.zeros((2, n), int)
    while (going := (counter < a) & (counter > -b)).any():
        counter[going] += np.where(rng.random(going.sum()) < 1 / (1 + np.exp(-drift)), 1, -1)
        steps += going
    rt = steps * step_time + LognormalTime.of(np.float64(mean), sd).draw(n, rng)
    edges = np.quantile(rt, np.linspace(0, 1, 21)) * np.r_[0, np.ones(19), 1e3]
    seen = [np.histogram(rt[(counter < 0) == choice], edges)[0] for choice in (0, 1)]
    due = [np.diff(at(WALKS[name], edges, choice, True)[0][:21]) * n for choice in (0, 1)]
    assert stats.chisquare(np.ravel(seen), np.ravel(due), sum_check=False).pvalue > 0.01


def test_reverse_derivatives_match_differences():
    rt = np.linspace(330, 1500, SIZE)
    gradient = jax.jit(jax.grad(lambda v: jnp.log(_at(False, v, CHOICE, rt)[0]).sum()))
    for values in np.array([WALKS["real"], (1e-3, 30.5, 25.2, 0.5, 300, 40)]):
        nudges = 1e-6 * np.diag(np.maximum(abs(values), 0.01))
        up, down = (
            np.array([np.log(at(v, rt)[0]).sum() for v in values + each])
            for each in (nudges, -nudges)
        )
        np.testing.assert_allclose(gradient(values), (up - down) / (2 * nudges.sum(1)), 1e-5)


def test_knows_when_it_has_too_few_terms():
    values, rt = (0, 1, 400, 0.01, 300, 40), np.linspace(300, 900, SIZE)
    found, error = at(values, rt, 0)
    assert (error > 0.01 * found).any()


def test_no_density_before_the_fewest_steps_or_for_a_criterion_below_one():
    assert not at(WALKS["whole"], [0, 10, 75])[0].any()
    assert np.isnan(at((0.4, 0.5, 4, 25, 400, 80), 600)[0]).all()
