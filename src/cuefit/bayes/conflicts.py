"""Refuse a default prior that would overrule the data."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cuefit.bayes.frames import Priors
from cuefit.bayes.hierarchy import Hierarchy
from cuefit.engine.constraints import setting_for
from cuefit.engine.solve import Solution
from cuefit.errors import InputError

DRAWS = 4000
"""People drawn from the prior, of whom 20 lie beyond each end of its middle 99%."""


def check_priors(hierarchy: Hierarchy, fits: Sequence[Solution | None], priors: Priors) -> None:
    """Most people's own estimates must not lie a standard error beyond 99% of the prior's people.

    The posterior would not show it: it settles for a worse fit that the prior allows.
    """
    population, rng = hierarchy.population, np.random.default_rng(0)
    mean = rng.normal(population.prior_mean, population.prior_sd, (DRAWS, len(population.prior_sd)))
    sd = rng.normal(0, population.prior_spread, (DRAWS, len(population.prior_spread)))
    people = population.people(mean, sd, rng.normal(size=(DRAWS, 1, len(population.family))))
    values = hierarchy.coordinates.flat(hierarchy.by_part(people)[:, 0, 0])
    ends = dict(
        zip(hierarchy.layout.names, np.quantile(values.T, [0.005, 0.995], 1).T, strict=True)
    )
    found = defaultdict(list)
    for fit in filter(None, fits):
        for name, *estimate in zip(fit.names, fit.estimates, fit.standard_errors, strict=True):
            found[name].append(estimate)
    for slot in hierarchy.coordinates.intervals.slots:
        if found[slot.name] and not setting_for(priors, slot.name, slot.member):
            (value, se), (low, high) = np.transpose(found[slot.name]), ends[slot.name]
            if max((value + se < low).mean(), (value - se > high).mean()) > 0.5:
                raise InputError(
                    f"In model {hierarchy.candidate.name!r}, most participants' own estimates of "
                    f"{slot.name} (median {np.median(value):.3g}) lie outside its default prior, "
                    f"{low:.3g} to {high:.3g}. Give --prior {slot.member}=LOW..HIGH."
                )
