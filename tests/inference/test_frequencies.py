"""Random-effects model selection, against enumeration, quadrature and sampling."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import digamma, gammaln, logsumexp, softmax

from cuefit.inference.frequencies import frequency_quantiles, log_marginal, permutation_test, select


def decisive(counts):
    return np.where(np.repeat(np.eye(len(counts), dtype=bool), counts, axis=0), 0, -np.inf)


def enumerated(evidence):
    """The sum over every assignment of participants to models."""
    n, k = evidence.shape
    return logsumexp(
        [
            evidence[range(n), models].sum() + gammaln(1 + np.bincount(models)).sum()
            for models in product(range(k), repeat=n)
        ]
    ) + (gammaln(k) - gammaln(n + k))


def test_decisive_evidence_gives_the_beta_binomial_answers():
    found = select(decisive([14, 6]))
    np.testing.assert_allclose(found.alpha, [15, 7])
    exceedance = stats.beta.sf(0.5, 15, 7)
    equal, free = stats.binom.pmf(14, 20, 0.5), 1 / 21
    risk = equal / (equal + free)
    assert found.exceedance == pytest.approx([exceedance, 1 - exceedance])
    assert found.omnibus_risk == pytest.approx(risk)
    assert found.protected_exceedance[0] == pytest.approx(exceedance * (1 - risk) + risk / 2)


def test_soft_evidence_meets_the_published_equations():
    rng = np.random.default_rng(0)
    evidence = rng.normal([1, 0, -1], 2, (12, 3)) - 500
    alpha, attributions, exceedance, risk = select(evidence)
    expected_log = digamma(alpha) - digamma(alpha.sum())
    np.testing.assert_allclose(attributions, softmax(evidence + expected_log, axis=1), atol=1e-8)
    joint = (attributions * (evidence + expected_log)).sum() + np.log(2)
    entropy = stats.entropy(attributions, axis=1).sum() + stats.dirichlet.entropy(alpha)
    equal = logsumexp(evidence, axis=1, b=1 / 3).sum()
    assert risk == pytest.approx(1 / (1 + np.exp(joint + entropy - equal)))
    drawn = np.bincount(rng.dirichlet(alpha, 200_000).argmax(1)) / 200_000
    assert exceedance == pytest.approx(drawn, abs=0.004)


def test_one_extreme_participant_does_not_outvote_the_rest():
    evidence = np.array([[0, -5.0]] * 15 + [[-1e4, 0]])
    assert select(evidence).protected_exceedance[0] > 0.99


@given(st.integers(0, 999), st.integers(1, 300), st.integers(2, 9), st.sampled_from([0, 1, 50]))
def test_probabilities_sum_to_one_and_follow_the_models(seed, n, k, size):
    evidence = np.random.default_rng(seed).normal(0, size, (n, k))
    found, mirrored = select(evidence), select(evidence[::-1, ::-1])
    assert found.protected_exceedance.sum() == pytest.approx(1)
    assert found.alpha.sum() == pytest.approx(n + k)
    assert found.exceedance == pytest.approx(mirrored.exceedance[::-1], abs=1e-5)


@pytest.mark.parametrize("size", [0, 0.5, 3, 100])
def test_marginal_likelihood_matches_enumeration(size):
    evidence = np.random.default_rng(1).normal(0, size, (7, 3))
    assert log_marginal(evidence) == pytest.approx(enumerated(evidence), abs=0.003)


def test_marginal_likelihood_of_a_large_group_matches_quadrature():
    evidence = np.random.default_rng(2).normal([0.5, 0], 1.5, (200, 2))
    share = np.linspace(0, 1, 4001)
    logs = np.log(np.exp(evidence) @ [share, 1 - share]).sum(0)
    exact = logs.max() + np.log(integrate.simpson(np.exp(logs - logs.max()), x=share))
    assert log_marginal(evidence) == pytest.approx(exact, abs=0.05)


def test_permutation_between_groups_is_fishers_exact_test():
    attributions = np.exp(np.r_[decisive([9, 3]), decisive([4, 8])])
    statistic, p = permutation_test(attributions, np.repeat([0, 1], 12), np.zeros(24, int))
    table = [[9, 3], [4, 8]]
    assert statistic == pytest.approx(stats.chi2_contingency(table, correction=False)[0])
    assert p == pytest.approx(stats.fisher_exact(table)[1], abs=0.01)


def test_permutation_within_participants_is_mcnemars_exact_test():
    first, second = decisive([14, 6]), np.r_[decisive([6, 8]), decisive([2, 4])]
    condition, person = np.repeat([0, 1], 20), np.tile(np.arange(20), 2)
    _, p = permutation_test(np.exp(np.r_[first, second]), condition, person)
    assert p == pytest.approx(stats.binomtest(8, 10).pvalue, abs=0.01)


@pytest.mark.parametrize("size", [0, 1, 50])
def test_the_interval_of_a_frequency_matches_quadrature(size):
    evidence = np.random.default_rng(0).normal(size=(30, 2)) * size
    grid = np.linspace(0, 1, 4001)
    density = (np.exp(evidence - evidence.max(1, keepdims=True)) @ [grid, 1 - grid]).prod(0)
    exact = np.interp([0.025, 0.975], density.cumsum() / density.sum(), grid)
    found = frequency_quantiles(evidence, (0.025, 0.975))
    np.testing.assert_allclose(found, np.c_[exact, 1 - exact[::-1]], atol=0.01)
