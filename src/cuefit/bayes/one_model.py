"""Sample one model until it has converged, and turn its draws into tables."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from cuefit.bayes import quantities
from cuefit.bayes.diagnostics import EFFECTIVE, mixing, summary, unmixed, verdict
from cuefit.bayes.hierarchy import Hierarchy
from cuefit.bayes.loo import score_trials
from cuefit.bayes.people import Person, people_of
from cuefit.bayes.predictive import predictive
from cuefit.bayes.quantities import Quantities, labels
from cuefit.bayes.sampler.chains import MOST, Sampler
from cuefit.bayes.sampler.transition import Draws
from cuefit.bayes.settings import Sampling
from cuefit.data.study import Study
from cuefit.models.parameters import Array
from cuefit.problems.arrays import whole_counts

PRIOR_DRAWS = 1001  # odd, so that the median is exact


class Sampled(NamedTuple):
    tables: dict[str, pd.DataFrame]
    """By the names of a `Posterior`'s fields."""
    draws: xr.DataTree


class _Assessment:
    """The reported quantities for the draws so far, and the verdict on them."""

    def __init__(self, hierarchy: Hierarchy, draws: Draws, rng: np.random.Generator):
        mean, sd = (np.concatenate(each) for each in draws.state[:2])
        self.draws, chains = draws, len(draws.state.mean)
        self.people: Sequence[Person] = people_of(hierarchy, draws.state, rng)
        typical = quantities.typical(hierarchy, mean)
        self.found = {
            "typical": typical,
            "spread": quantities.spread(hierarchy, mean, sd),
            "effect": quantities.effects(typical),
            "value": quantities.individual(hierarchy, self.people),
        }
        self.tables = {
            name: summary(each).join(mixing(each, chains, tail=name != "value"))
            for name, each in self.found.items()
        }
        spread, effect = self.tables["spread"], self.tables["effect"]
        spread = spread.assign(parameter="the spread of " + spread["parameter"])
        effect = effect.assign(parameter=labels(effect), condition="").drop(columns="minus")
        group = stacked([self.tables["typical"], spread, effect, _underlying(hierarchy, draws)])
        self.mixed = not unmixed(group, self.tables["value"])
        self.verdict = verdict(
            group, self.tables["value"], draws.stats["diverging"], hierarchy.mirrored()
        )


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Without the empty ones, which would spoil the columns' types."""
    return pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)


def _underlying(hierarchy: Hierarchy, draws: Draws) -> pd.DataFrame:
    found = quantities.underlying(hierarchy, *map(np.concatenate, draws.state[:2]))
    return found.about.join(mixing(found, len(draws.state.mean)))


def converge(sampler: Sampler, rng: np.random.Generator) -> _Assessment:
    hierarchy, assessment = sampler.hierarchy, None
    for draws in sampler.draws():
        quick = _underlying(hierarchy, draws)
        if quick["ess_bulk"].min() * MOST / draws.state.mean.shape[1] < EFFECTIVE / 4:
            break  # the longest run would not come close
        if not unmixed(quick):
            assessment = _Assessment(hierarchy, draws, rng)
            if assessment.mixed:
                break
    if assessment is None or assessment.draws is not draws:
        return _Assessment(hierarchy, draws, rng)
    return assessment


def _group(typical: pd.DataFrame, spread: pd.DataFrame) -> pd.DataFrame:
    table = stacked([typical.assign(statistic="typical"), spread.assign(statistic="spread")])
    table.insert(2, "statistic", table.pop("statistic"))
    return table


def _priors(hierarchy: Hierarchy, rng: np.random.Generator) -> pd.DataFrame:
    """What the priors imply for the group's parameters, in their own units."""
    population = hierarchy.population
    mean = population.prior_mean + population.prior_sd * _normal(len(population.prior_sd), rng)
    sd = population.prior_spread * _normal(len(population.prior_spread), rng)
    implied = quantities.typical(hierarchy, mean), quantities.spread(hierarchy, mean, sd)
    return _group(*map(summary, implied)).drop(columns=["mean", "sd"])


def _normal(size: int, rng: np.random.Generator) -> Array:
    """Draws with exactly a normal's quantiles in each column."""
    evenly = ndtri((np.arange(PRIOR_DRAWS) + 0.5) / PRIOR_DRAWS)
    return rng.permuted(np.tile(evenly[:, None], size), axis=0)


def _tree(
    assessment: _Assessment, trials: pd.DataFrame, log_likelihood: Array | None
) -> xr.DataTree:
    """In ArviZ's layout. A row that stands for several trials is repeated."""
    shape = assessment.draws.stats["diverging"].shape
    coords = {"chain": np.arange(shape[0]), "draw": np.arange(shape[1])}

    def variable(draws: Array, dim: str, names: Any) -> xr.DataArray:
        return xr.DataArray(draws.reshape(*shape, len(names)), coords | {dim: names})

    def named(name: str, each: Quantities) -> xr.DataArray:
        names = labels(each.about)
        if "participant" in each.about:
            names = [f"{who}: {n}" for who, n in zip(each.about["participant"], names, strict=True)]
        return variable(each.draws, "parameter" if name == "typical" else f"{name}_of", names)

    posterior = {
        name: named(name, each) for name, each in assessment.found.items() if len(each.about)
    }
    about = {"inference_library": "numpyro", "inference_library_version": version("numpyro")}
    groups = {
        "posterior": xr.Dataset(posterior, coords, about),
        "sample_stats": xr.Dataset(
            {name: (tuple(coords), each) for name, each in assessment.draws.stats.items()}, coords
        ),
    }
    if log_likelihood is not None:
        times = whole_counts(trials["n"].to_numpy())
        repeated = np.repeat(log_likelihood, times, axis=1)
        own = trials.loc[trials.index.repeat(times)]
        labelled = variable(repeated, "observation", np.arange(len(own))).assign_coords(
            trial=("observation", own["trial"].to_numpy()),
            participant=("observation", own["participant"].to_numpy(str)),
        )
        groups["log_likelihood"] = labelled.to_dataset(name="response")
    return xr.DataTree.from_dict(groups)


def sample_model(
    study: Study,
    hierarchy: Hierarchy,
    options: Sampling,
    rng: np.random.Generator,
    stepped: Callable[[int, int], None],
) -> Sampled:
    found = converge(Sampler(hierarchy, options, rng, stepped), rng)
    trials, log_likelihood = score_trials(hierarchy, found.people)
    effects = found.tables["effect"]
    p_positive = (found.found["effect"].draws > 0).mean(0)
    effects.insert(list(effects).index("high") + 1, "p_positive", p_positive)
    tables = {
        "diagnostics": pd.DataFrame([found.verdict | {"flags": _flags(hierarchy, found)}]),
        "group": _group(found.tables["typical"], found.tables["spread"]),
        "effects": effects,
        "participants": found.tables["value"],
        "priors": _priors(hierarchy, rng),
        "trials": trials,
        "predictive": predictive(study, hierarchy, found.people, rng),
    }
    return Sampled(tables, _tree(found, trials, log_likelihood))


def _flags(hierarchy: Hierarchy, found: _Assessment) -> str:
    """A tie's formula is followed even where it leaves the parameter's range."""
    about, draws = found.found["value"]
    outside = []
    for member, slot in {s.member: s for s in hierarchy.layout.slots if s.tie}.items():
        own = draws[:, (about["parameter"] == member).to_numpy()]
        if share := ((own < slot.low - 1e-9) | (own > slot.high + 1e-9)).mean():
            outside.append(f"{member} in {100 * share:.2g}% of draws")
    return f"tied outside its range: {', '.join(outside)}" if outside else ""
