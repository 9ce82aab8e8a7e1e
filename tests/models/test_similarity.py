import jax.numpy as jnp
import numpy as np
import pytest
from models.support import call, check_derivatives, in_order, inputs, named_spaces
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from cuefit.models.similarity import Space, log_summed_similarity, weighted_criterion

SPACES = [Space(r, p) for r in (1, 2) for p in (1, 2)]


def scattered(n_features):
    """The first three probes coincide with exemplars, and one exemplar is padding."""
    rng = np.random.default_rng(0)
    exemplars = rng.normal(size=(7, n_features))
    probes = np.r_[exemplars[:3], rng.normal(size=(2, n_features))]
    return inputs(probes, exemplars, np.arange(7) % 3, [1, 2, 0.5, 1, 3, 1, 0])


@pytest.mark.parametrize("n_features", [2, 11])
@pytest.mark.parametrize("space", SPACES, ids=str)
def test_summed_similarity_follows_its_definition_at_any_sensitivity(space, n_features):
    x, c = scattered(n_features), np.array([1e-6, 1.3, 1e6])
    w = np.random.default_rng(1).dirichlet(np.ones(n_features))
    distance = (abs(x.probes[:, None] - x.exemplars) ** space.r @ w) ** (1 / space.r)
    exponent = -c[:, None, None, None] * distance[:, None] ** space.p
    expected = logsumexp(exponent, -1, b=x.strength * x.category.T)

    def summed(c, x):
        return [log_summed_similarity(space, space.rates({"c": v, "w": w}, x), x) for v in c]

    assert_allclose(call(summed, c, x), expected, 1e-12, 1e-12)


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_derivatives_of_summed_similarity(space):
    x = scattered(2)
    check_derivatives(lambda rates: log_summed_similarity(space, rates, x), [0.7, 2.0])


def test_derivatives_of_single_pairs_are_finite_at_a_distance_of_zero():
    differences = np.array([[0, 0], [1, -2.0]])
    check_derivatives(lambda rates: Space(2, 1).log_similarity(rates, differences), [0.7, 2.0])


def test_derivatives_with_decaying_memory():
    x = in_order(np.random.default_rng(0).normal(size=(6, 2)), [0, 0, 1, 0, 1, 1])

    def both(at):
        summed = log_summed_similarity(Space(2, 1), at[:2], x, at[2])
        return jnp.c_[jnp.exp(summed), weighted_criterion(Space(), at[:2], x, at[2])]

    check_derivatives(both, [0.7, 2.0, 0.3])


@pytest.mark.parametrize("case", named_spaces("ebm_j_predict"))
def test_similarity_weighted_means_match_cognitivemodels(case):
    space = Space(case["r"], case["p"])

    def estimates(x):
        rates = space.rates({"c": case["c"], "w": np.array(case["w"])}, x)

        def respond(probes, strength):
            weight = strength * jnp.exp(space.log_similarity(rates, probes[:, None] - x.exemplars))
            return weight @ x.criterion / weight.sum(1)

        return x.recall(respond)

    memory = (case["exemplars"], case["criterion"])
    assert_allclose(call(estimates, inputs(case["probes"], *memory)), case["pred"])
    assert_allclose(call(estimates, in_order(*memory))[1:], case["pred_sequential"][1:])
