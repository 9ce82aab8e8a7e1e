"""The walk among three or more labels, against its Markov chain and counters moved one by one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from models.support import call, check_derivatives

import cuefit
from cuefit.execution.runtime import numerics
from cuefit.models.star_walk import StarWalk

SHARES = np.array([[0.7, 0.2, 0.1], [1 / 3] * 3, [0.5, 0.499, 0.001], [0.02, 0.9, 0.08]])
CRITERIA = np.array([3.0, 1.0, 4.0])


def star(log_step, criteria):
    return StarWalk(log_step, criteria + 0 * log_step, 1.0, 0.0)


def formulas(shares, criteria):
    log_p, steps = call(lambda w: (w.log_p, w.steps), star(np.log(shares), criteria))
    return np.exp(log_p), steps


def stepped(counters, retrieved):
    """The manual's rule: a step first undoes another label's lead."""
    counters, leader = list(counters), int(np.argmax(counters))
    if counters[leader] and leader != retrieved:
        counters[leader] -= 1
    else:
        counters[retrieved] += 1
    return tuple(counters)


def chain(shares, criteria):
    own = np.eye(len(shares), dtype=int)
    states = sorted({tuple(n * own[k]) for k, far in enumerate(criteria) for n in range(int(far))})
    moves, ends = np.zeros((len(states), len(states))), np.zeros((len(states), len(shares)))
    for i, state in enumerate(states):
        for k, share in enumerate(shares):
            if (after := stepped(state, k)) in states:
                moves[i, states.index(after)] += share
            else:
                ends[i, k] += share
    visits = np.linalg.inv(np.eye(len(states)) - moves)[0]
    return visits @ ends, visits.sum()


@pytest.mark.parametrize("n_labels", [3, 5])
def test_the_formulas_solve_the_markov_chain(n_labels):
    rng = np.random.default_rng(n_labels)
    shares, criteria = SHARES, CRITERIA
    if n_labels > 3:
        shares, criteria = rng.dirichlet([0.5] * n_labels, 30), rng.integers(1, 6, (30, n_labels))
    p, steps = formulas(shares, criteria * 1.0)
    expected = list(map(chain, shares, np.broadcast_to(criteria, shares.shape)))
    np.testing.assert_allclose(p, [each[0] for each in expected], rtol=1e-8, atol=1e-15)
    np.testing.assert_allclose(steps, [each[1] for each in expected], rtol=1e-8)


def test_simulated_walks_agree_with_the_formulas():
    times, (p, steps) = 20_000, formulas(SHARES, CRITERIA)
    with numerics():
        probe = np.repeat(np.arange(len(SHARES)), times)
        drawn = star(np.log(SHARES), CRITERIA).run(probe, np.random.default_rng(0))
    choice, taken = (each.reshape(-1, times) for each in drawn)
    np.testing.assert_allclose(np.eye(3)[choice].mean(1), p, atol=0.012)
    np.testing.assert_allclose(taken.mean(1), steps, rtol=0.02)


def test_with_two_labels_it_is_the_ordinary_walk_at_any_real_criteria():
    first, criteria = np.array([1e-9, 0.2, 0.5, 0.5001, 0.9]), np.array([2.3, 5.7])
    p, steps = formulas(np.c_[first, 1 - first], criteria)
    walk = cuefit.Walk(np.log(first / (1 - first)), *criteria, 1.0, 0.0)
    log_p, expected = call(lambda w: (w.log_p, w.steps), walk)
    np.testing.assert_allclose(p, np.exp(log_p), rtol=1e-6)
    np.testing.assert_allclose(steps, expected, rtol=1e-8)


def test_derivatives_at_an_even_drift_and_a_criterion_of_one():
    def outputs(at):
        walk = star(at[None, :3], at[3:])
        return walk.log_p[0] + walk.steps

    check_derivatives(outputs, [*np.log([0.5, 0.3, 0.2]), *CRITERIA], rtol=1e-5)


def test_extreme_walks_stay_finite_and_endless_ones_are_not_simulated():
    p, steps = formulas(np.array([[1 / 3] * 3, [1, 1e-300, 1e-300]]), np.full(3, 1000.0))
    np.testing.assert_allclose(p, [[1 / 3] * 3, [1, 0, 0]], atol=1e-12)
    assert 1e20 < steps[0] < 1e40
    assert steps[1] == pytest.approx(1000)
    with numerics(), pytest.raises(cuefit.InputError, match="too many to simulate"):
        star(np.log(SHARES), np.full(3, 50.0)).run(np.arange(4), np.random.default_rng(0))


GRID = pd.DataFrame([(x, y) for x in range(5) for y in range(4)], columns=["x", "y"])
DESIGN = GRID.assign(shown=np.where(GRID["x"] < 2, "red", np.where(GRID["y"] < 2, "tan", "sky")))
READING = {"features": "x,y", "feedback": "shown"}


def test_a_fit_recovers_the_walk_that_was_simulated():
    criteria = {"criterion_red": 3, "criterion_sky": 2, "criterion_tan": 4}
    truth = {"c": 2, "w_x": 0.6, "step_time": 40, "residual_time": 350} | criteria
    simulated = cuefit.simulate(DESIGN, "exemplar-rw", times=1500, fix=truth, **READING)
    fits = cuefit.fit(simulated.study, "exemplar-rw")
    found = fits.parameters.set_index("parameter")["value"]
    assert found[list(truth)].to_dict() == pytest.approx(truth, rel=0.1)
    assert fits.table["wssd"].item() < 100  # of 80 cells


@pytest.mark.parametrize("name", ["exemplar-rw+retrieval", "prototype-rw", "bound-rw"])
def test_the_walks_pass_the_checker_with_three_labels(name):
    model = cuefit.find_model(name, n_labels=3)
    assert cuefit.check_model(replace(model, name=model.family)) is None


def test_the_likelihood_is_refused_with_the_reason():
    with pytest.raises(cuefit.InputError, match="not their distribution among 3 categories"):
        cuefit.make_plan(DESIGN, "exemplar-rw", objective="likelihood", memory="all", **READING)
