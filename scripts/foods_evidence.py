"""Each person's marginal likelihoods in Izydorczyk and Bröder's foods, under their own priors.

python scripts/foods_evidence.py FOLDER

FOLDER holds their data_analysis_food.csv, design_data_food.csv and best_mods.csv. They approximate
these numbers with a neural network. Here they are integrated directly, without cuefit.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import brentq
from scipy.special import logsumexp, ndtr, softmax, xlogy

Array = np.ndarray
RNG = np.random.default_rng(0)
DRAWS, ROUNDS, SCORED = 2500, 25, 2
"""Of importance sampling: draws a round, the most rounds, and the last rounds, which count."""
MEAN_SIGMA, MEAN_C, CUES = 4, 10, 14
"""The means of their exponential priors, and the number of cues."""

folder = Path(sys.argv[1])
design = pd.read_csv(folder / "design_data_food.csv", sep=";", decimal=",")
cues, trained = design.filter(like="V"), design["training"] == 1
probes, stored = cues[~trained].to_numpy(), cues[trained].to_numpy()
criterion = design["crit"][trained].to_numpy(float)
squares = ((probes[:, None] - stored) ** 2).reshape(-1, CUES).T


def exponential(z: Array, mean: float) -> Array:
    """Every parameter is drawn as a standard normal `z`, and mapped to its prior."""
    return -mean * np.log(ndtr(-z))


def rule(z: Array) -> Array:
    return 21.7 + 20 * z[:, :1] + 25 * z[:, 1:] @ probes.T


def exemplars(z: Array) -> Array:
    weights = exponential(z[:, 1:], 1)
    distances = np.sqrt(CUES * weights / weights.sum(1, keepdims=True) @ squares)
    similarity = np.exp(-exponential(z[:, :1], MEAN_C) * distances).reshape(-1, len(stored))
    return (similarity @ criterion / (similarity @ np.ones(len(stored)))).reshape(len(z), -1)


def blend(z: Array) -> Array:
    alpha, (of_rule, of_exemplars) = ndtr(z[:, :1]), np.split(z[:, 1:], 2, axis=1)
    return alpha * rule(of_rule) + (1 - alpha) * exemplars(of_exemplars)


def log_likelihood(estimates: Array, sigma: Array | float, answers: Array) -> Array:
    """Of normal errors that are truncated to the scale from 0 to 100."""
    estimates, answers = estimates[:, ~np.isnan(answers)], answers[~np.isnan(answers)]
    away = abs(estimates - 50)
    area = np.maximum(ndtr((50 - away) / sigma) - ndtr((-50 - away) / sigma), 1e-300)
    return (
        -(((answers - estimates) / sigma) ** 2) / 2 - np.log(sigma * area * np.sqrt(2 * np.pi))
    ).sum(1)


def tempering(log_weights: Array) -> float:
    """The power of the weights, up to 1, at which a sixth of the draws are still effective."""

    def spare(power: float) -> float:
        tempered = power * log_weights
        return 2 * logsumexp(tempered) - logsumexp(2 * tempered) - np.log(DRAWS / 6)

    return 1.0 if spare(1) > 0 else brentq(spare, 0, 1)


def sampled(predict: Callable[[Array], Array], size: int, answers: Array) -> float:
    """By importance sampling from a t distribution, which is moved towards the posterior."""
    mean, shape, settled = np.zeros(size + 1), np.eye(size + 1), []
    mean[0], shape[0, 0] = 2.4, 0.2  # sigma comes first, and is near 20
    for left in range(ROUNDS, 0, -1):
        proposal = stats.multivariate_t(mean, shape, df=30)
        z = proposal.rvs(DRAWS, RNG)
        fit = log_likelihood(predict(z[:, 1:]), exponential(z[:, :1], MEAN_SIGMA), answers)
        log_weights = np.nan_to_num(
            fit + stats.norm.logpdf(z).sum(1) - proposal.logpdf(z), nan=-1e9
        )
        power = tempering(log_weights)
        if power > 0.55 or left <= SCORED + 1:
            settled.append(log_weights)
        if len(settled) > SCORED:
            break
        weights = softmax(power * log_weights)
        mean = weights @ z
        shape = 0.85 * np.cov(z.T, aweights=weights) + 0.15 * shape  # smoothed, or it collapses
    return logsumexp(settled[1:]) - np.log(SCORED * DRAWS)


def mapped(bins: int) -> list[float]:
    signs = np.sign(cues.corrwith(design["crit"]).to_numpy())
    edges = np.histogram_bin_edges(stored @ signs, bins)[1:-1]
    medians = pd.Series(criterion).groupby(np.digitize(stored @ signs, edges)).median()
    every = medians.reindex(range(bins))
    return list(((every.ffill() + every.bfill()) / 2)[np.digitize(probes @ signs, edges)])


BINS, STEP = np.arange(2, 13), 0.5
MAPPED = np.array([mapped(bins) for bins in BINS])


def mapping(answers: Array) -> float:
    """Summed over the number of bins, and over a grid of sigma."""
    prior = np.log(stats.poisson.pmf(BINS, 5) / stats.poisson.pmf(BINS, 5).sum() * STEP)
    return logsumexp(
        [
            log_likelihood(MAPPED, sigma, answers)
            + prior
            + stats.expon.logpdf(sigma, 0, MEAN_SIGMA)
            for sigma in np.arange(STEP, 70, STEP)
        ]
    )


def guessing(answers: Array, draws: int = 200_000) -> float:
    """Uniform between two ends that are misremembered, and then clipped to the scale."""
    answers, blur = answers[~np.isnan(answers)], RNG.exponential(MEAN_SIGMA, draws)
    low = RNG.normal(criterion.min(), blur)
    high = low + RNG.normal(np.ptp(criterion), blur)
    possible = (low < answers.min() + 0.5) & (high > answers.max() - 0.5)
    low, high = low[possible], high[possible]
    at_ends = xlogy((answers == 0).sum(), 0.5 - low) + xlogy((answers == 100).sum(), high - 99.5)
    return logsumexp(at_ends - len(answers) * np.log(high - low)) - np.log(draws)


MODELS: dict[str, Callable[[Array], float]] = {
    "CAM": lambda answers: sampled(rule, CUES + 1, answers),
    "GCM": lambda answers: sampled(exemplars, CUES + 1, answers),
    "RULEXJ": lambda answers: sampled(blend, 2 * CUES + 3, answers),
    "MAPP": mapping,
    "RGUESS": guessing,
}

theirs = pd.read_csv(folder / "best_mods.csv", sep=";").query("domain == 'Food'").set_index("ID")
people = pd.read_csv(folder / "data_analysis_food.csv")[~trained][theirs.index]
evidence = pd.DataFrame({name: people.apply(model, raw=True) for name, model in MODELS.items()})
table = evidence.round(1).assign(best=evidence.idxmax(axis=1), theirs=theirs["best_mod"])
print(table.to_csv(), f"The same winner for {(table['best'] == table['theirs']).sum()}.", sep="")
