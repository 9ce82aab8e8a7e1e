"""Measure hierarchical sampling. All data are simulated.

python scripts/bayes_study.py speed [SEED]
python scripts/bayes_study.py calibration [MODEL [DATA SETS]]
"""

import sys
import time
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import kstest

import cuefit
from cuefit.bayes.hierarchy import Hierarchy
from cuefit.bayes.one_model import converge
from cuefit.bayes.quantities import underlying
from cuefit.bayes.sampler.chains import Sampler
from cuefit.bayes.sampling import hierarchies_of
from cuefit.engine.simulation import Simulator
from cuefit.execution.runtime import numerics


def speed(seed: str = "0") -> None:
    """RulEx-J for 40 people, 30 items, 6 cues and 16 exemplars, with every default."""
    rng, cues = np.random.default_rng(int(seed)), [f"cue{i}" for i in range(1, 7)]
    weights = np.array([25, 20, 15, 12, 10, 8])
    profiles = rng.permutation(np.indices([2] * 6).reshape(6, -1).T)
    stored, probes, people = profiles[:16], profiles[8:38], []
    criterion = 10 + stored @ weights
    for person in range(40):
        alpha, b = expit(rng.normal()), rng.normal(weights, 3)
        similarity = np.exp(-abs(probes[:, None] - stored) @ rng.lognormal(0.2, 0.5, 6))
        rule, recalled = rng.normal(10, 3) + probes @ b, similarity @ criterion / similarity.sum(1)
        answers = rng.normal(alpha * rule + (1 - alpha) * recalled, 5 * rng.lognormal(0, 0.3))
        people.append(pd.DataFrame(probes, columns=cues).assign(person=person, answer=answers))
    began = time.perf_counter()
    posterior = cuefit.bayes.sample(
        pd.concat(people),
        "rulex-j",
        features=cues,
        response="answer",
        participant="person",
        feedback="criterion",
        exemplars=pd.DataFrame(stored, columns=cues).assign(criterion=criterion),
    )
    print(posterior, posterior.diagnostics.iloc[0], sep="\n")
    print(f"{time.perf_counter() - began:.0f} s; {time.process_time():.0f} s of CPU time in all")


def _template(model: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Twelve people see 32 random stimuli twice, after learning eight of them."""
    person, (x, y) = np.arange(12).repeat(64), np.tile(np.random.default_rng(0).random((2, 32)), 24)
    trials = pd.DataFrame({"person": person, "x": x, "y": y, "answer": 10 + 50 * x + 20 * y})
    if cuefit.find_model(model).task != "estimation":
        trials["answer"] = np.where(x + y > 1, "A", "B")
    stored = trials[:8].rename(columns={"answer": "truth"})
    reading = {"features": "x,y", "response": "answer", "participant": "person"}
    return trials, reading | {"feedback": "truth", "exemplars": stored[["x", "y", "truth"]]}


def _from_prior(source: Hierarchy, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A population's means and SDs, and the answers of people drawn from it."""
    population, coordinates = source.population, source.coordinates
    mean = rng.normal(population.prior_mean, population.prior_sd)
    sd = abs(rng.normal(0, population.prior_spread))
    people = population.people(
        mean, sd, rng.normal(size=(len(source.people), len(population.family)))
    )
    share = np.exp(coordinates.signs.log_probability(mean[coordinates.sign_axes], 1))
    answers = np.empty(sum(len(unit.problem.rows) for unit in source.units))
    for unit, at in zip(source.units, people, strict=True):
        values = coordinates.values(at, np.where(rng.random(len(share)) < share, 1.0, -1.0))
        answers[unit.problem.rows] = (
            Simulator(source.candidate, unit.problem).draw(values, rng).response
        )
    labels = source.candidate.labels
    return np.r_[mean, sd], np.array(labels)[answers.astype(int)] if labels else answers


def calibration(model: str = "bound-1d[x]", count: str = "100") -> None:
    """Where the truth falls among the draws, for populations drawn from the default priors.

    This is simulation-based calibration (Talts et al., 2018), with the sampler's defaults.
    """
    (trials, reading), options, rows = _template(model), cuefit.bayes.Sampling(), []
    (source,) = hierarchies_of(cuefit.make_plan(trials, model, **reading), options)
    labels = {"labels": source.candidate.labels} if source.candidate.labels else {}
    for seed in range(int(count)):
        rng = np.random.default_rng(seed)
        truth, answers = _from_prior(source, rng)
        plan = cuefit.make_plan(trials.assign(answer=answers), model, **reading, **labels)
        # Some priors follow the responses' spread, but here they must stay those drawn from.
        with patch("cuefit.bayes.hierarchy.pooled", return_value=source.coordinates.scales):
            (hierarchy,) = hierarchies_of(plan, options)
        began = time.process_time()
        found = converge(Sampler(hierarchy, options, rng, lambda *_: None), rng)
        took = f"{found.verdict['draws']} draws in {time.process_time() - began:.0f} CPU s"
        about, draws = underlying(hierarchy, *map(np.concatenate, found.draws.state[:2]))
        rows.append(
            about.assign(rank=(draws < truth).mean(0), converged=found.verdict["converged"])
        )
        print(seed, took, found.verdict["problems"], file=sys.stderr, flush=True)
    table = pd.concat(rows)
    for level in (0.5, 0.95):
        table[f"in {level:.0%}"] = abs(table["rank"] - 0.5) < level / 2
    print(f"{model}: {table['converged'].mean():.0%} of {count} runs converged")
    print(table.groupby("converged")[["in 50%", "in 95%"]].mean().round(3))
    print(f"All runs: {table['in 50%'].mean():.3f} {table['in 95%'].mean():.3f}")
    uniform = table.groupby("parameter", sort=False)["rank"].agg(
        lambda r: kstest(r, "uniform").pvalue
    )
    print("p of uniform ranks", uniform.round(3), sep="\n")


if __name__ == "__main__":
    with numerics():
        {"speed": speed, "calibration": calibration}[sys.argv[1]](*sys.argv[2:])
