from functools import partial
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import kstest, norm

from cuefit.bayes import Sampling
from cuefit.bayes.hierarchy import Population
from cuefit.bayes.sampler.chains import GLIDING, JUMPING, Sampler
from cuefit.bayes.sampler.geometry import State
from cuefit.bayes.sampler.jumps import Jumps, jump, regrouped
from cuefit.bayes.sampler.transition import Draws


def jumped(log_likelihoods, e, rounds, near):
    """Of people from a standard normal population."""
    population = Population(np.eye(2), np.arange(2), *np.ones((3, 2)))
    one_round = jax.jit(partial(jump, SimpleNamespace(log_likelihoods=log_likelihoods)))
    rng, state = np.random.default_rng(0), State(np.zeros(2), np.ones(2), e)
    for _ in range(rounds):
        e, _ = one_round(state, Jumps.drawn(e.shape, rng, near), population, None)
        state = state._replace(e=np.asarray(e))
    return state


def test_jumps_share_people_between_two_modes_as_the_posterior_does(hierarchy_of):
    modes, width = np.array([-0.5, 1.5]), 0.1

    def log_likelihoods(at, data):
        return jnp.logaddexp(*(-(((at[:, 0] - mode) / width) ** 2) / 2 for mode in modes))

    state = jumped(log_likelihoods, np.full((4000, 2), modes[1]), 15, near=False)
    weights = norm.pdf(modes, 0, np.hypot(1, width))
    assert (state.e[:, 0] < 0.5).mean() == pytest.approx(weights[0] / weights.sum(), abs=0.025)
    assert state.e[state.e[:, 0] < 0.5, 0].std() == pytest.approx(width, rel=0.05)
    assert state.e[:, 1].std() == pytest.approx(1, rel=0.05)


def test_near_jumps_cross_a_cliff_as_the_posterior_does(hierarchy_of):
    def log_likelihoods(at, data):
        return jnp.where(at[:, 0] > 0.5, 2.0, 0.0)

    e = jumped(log_likelihoods, np.full((4000, 2), -2.0), 10, near=True).e
    above = np.exp(2) * norm.sf(0.5)
    assert (e[:, 0] > 0.5).mean() == pytest.approx(above / (above + norm.cdf(0.5)), abs=0.025)
    assert (e[:, 1].mean(), e[:, 1].std()) == pytest.approx((0, 1), abs=0.05)


def test_regrouping_keeps_the_people_and_the_prior():
    # One parameter in two conditions: an effect in each, with one SD, and one that they share.
    effects, family = np.array([[1.0, 0, 1], [0, 1, 1]]), np.array([0, 0, 1])
    center, width, spread = np.array([[1.0, -2], [0.5, 2], [0.3, 3]])
    population, rng = Population(effects, family, center, width, spread), np.random.default_rng(0)
    before, after = [], []
    for _ in range(3000):
        state = State(rng.normal(center, width), rng.normal(0, spread), rng.normal(size=(3, 3)))
        before.append(state)
        after.append(regrouped(regrouped(state, population, rng), population, rng))
    old, new = (State(*map(np.array, zip(*each, strict=True))) for each in (before, after))
    np.testing.assert_allclose(population.people(*new), population.people(*old), atol=1e-9)
    assert (new.mean != old.mean).all()
    assert (new.sd != old.sd).mean() > 0.7
    standard = np.c_[(new.mean - center) / width, new.sd / spread, new.e[:, 0]]
    assert min(kstest(each, "norm").pvalue for each in standard.T) > 0.002


@pytest.mark.parametrize(
    ("step_size", "moves", "gait"), [(0.2, 50, GLIDING), (0.02, 0, GLIDING), (0.02, 50, JUMPING)]
)
def test_jumps_take_over_only_where_nuts_stalls_and_they_do_not(step_size, moves, gait):
    sampler = Sampler(SimpleNamespace(population=None), Sampling(), None, None)
    sampler.done = 50
    chain = SimpleNamespace(step_size=step_size, moves=np.tile([100, moves], (12, 1)))
    assert sampler._gait([chain] * 4) == gait


def first_draws(diverging_at, **options):
    """The length and divergences of a run whose first chain diverges at these steps; its step."""
    sampler = Sampler(SimpleNamespace(population=None), Sampling(**options), None, None)

    def run(chains, geometry, count, tune):
        diverging = np.zeros((4, count), bool)
        diverging[0] = np.isin(sampler.done + np.arange(count), diverging_at)
        sampler.done += count
        return [Draws(State(*np.zeros((3, 4, count))), {"diverging": diverging})]

    sampler._run, chains = run, [SimpleNamespace(step_size=1.0) for _ in range(4)]
    diverging = next(sampler._kept(chains, None)).stats["diverging"]
    return diverging.shape[1], diverging.sum(), chains[0].step_size


def test_divergences_shorten_the_step_and_are_never_hidden():
    assert first_draws([10]) == (300, 1, 1)
    assert first_draws([10, 20]) == (300, 0, 0.5)
    assert first_draws([10, 280]) == (500, 2, 0.7)
    assert first_draws([10, 280], draws=300) == (300, 0, 0.7)
    assert first_draws(range(10_000)) == (300, 300, 0.5**4)
