"""What is reported of a hierarchy, in the model's own units."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats.qmc import Sobol

from cuefit.bayes.hierarchy import Hierarchy
from cuefit.bayes.people import Person
from cuefit.models.parameters import Array

PEOPLE = 128
"""Evenly spread members of the population, whose values give its spread."""
MOST_PAIRED = 6
"""With more conditions than this, each is compared with the first only."""


class Quantities(NamedTuple):
    about: pd.DataFrame
    """One row for each."""
    draws: Array
    """(draws, quantities), the chains one after another."""

    def where(self, chosen: Array) -> "Quantities":
        return Quantities(self.about[chosen].reset_index(drop=True), self.draws[:, chosen])


def _parameters(hierarchy: Hierarchy) -> tuple[pd.DataFrame, Array, Array]:
    """Each parameter at each level of --by; whether anyone has it; and whether it is a sign."""
    layout, signs = hierarchy.layout, hierarchy.coordinates.signs.slots
    had = {
        (u.part, n)
        for u, names in zip(hierarchy.units, hierarchy.names, strict=True)
        for n in names
    }
    rows, used, is_sign = [], [], []
    for part, by in enumerate(hierarchy.parts):
        for slot in (layout.slots[i] for i in layout.order):
            within = slot.name.removeprefix(slot.member)[1:-1]
            rows.append((slot.member, ",".join(filter(None, (within, *by)))))
            used.append((part, slot.name) in had)
            is_sign.append(slot in signs)
    about = pd.DataFrame(rows, columns=["parameter", "condition"], dtype=object)
    return about, np.array(used, bool), np.array(is_sign, bool)


def _flat(hierarchy: Hierarchy, at: Array, signs: Array | None = None) -> Array:
    flat = hierarchy.coordinates.flat(hierarchy.by_part(at), signs)
    return flat.reshape(*at.shape[:-1], flat.shape[-2] * flat.shape[-1])


def typical(hierarchy: Hierarchy, mean: Array) -> Quantities:
    """The values of a person with no effects of their own. For a sign, the share who have +1."""
    about, used, is_sign = _parameters(hierarchy)
    coordinates, draws = hierarchy.coordinates, _flat(hierarchy, mean)
    at = hierarchy.by_part(mean)[..., coordinates.sign_axes]
    shares, names = np.exp(coordinates.signs.log_probability(at, 1)), hierarchy.layout.names
    for i, slot in enumerate(coordinates.signs.slots):
        draws[:, names.index(slot.name) :: len(names)] = shares[..., i]
    about.loc[is_sign, "parameter"] = "P(" + about["parameter"][is_sign] + ">0)"
    return Quantities(about, draws).where(used)


def spread(hierarchy: Hierarchy, mean: Array, sd: Array) -> Quantities:
    """Half the range of the middle 68% of the population: the SD, were it normal."""
    about, used, is_sign = _parameters(hierarchy)
    population = hierarchy.population
    points = Sobol(len(population.family), seed=0).random(PEOPLE) if sd.size else np.zeros((1, 0))
    e, found = ndtri((points.argsort(0).argsort(0) + 0.5) / PEOPLE), []
    for first in range(0, len(mean), 100):
        some = slice(first, first + 100)
        values = _flat(hierarchy, population.people(mean[some], abs(sd[some]), e))
        low, high = np.quantile(values, ndtr([-1, 1]), axis=1, method="hazen")
        found.append((high - low) / 2)
    return Quantities(about, np.concatenate(found)).where(used & ~is_sign)


def effects(of: Quantities) -> Quantities:
    """The differences between a parameter's typical values in two conditions, if it is free."""
    rows, pairs = [], []
    for parameter, own in of.about.groupby("parameter", sort=False):
        for first, second in combinations(own.index, 2):
            if len(own) <= MOST_PAIRED or first == own.index[0]:
                rows.append((parameter, *of.about["condition"][[second, first]]))
                pairs.append((first, second))
    before, after = np.array(pairs, int).reshape(-1, 2).T
    about = pd.DataFrame(rows, columns=["parameter", "condition", "minus"], dtype=object)
    draws = of.draws[:, after] - of.draws[:, before]
    return Quantities(about, draws).where(
        abs(draws).max(0) > 1e-12 * abs(of.draws[:, after]).max(0)
    )


def individual(hierarchy: Hierarchy, people: Sequence[Person]) -> Quantities:
    """Each participant's parameters, in the conditions that they were in."""
    about, names = _parameters(hierarchy)[0], hierarchy.layout.names
    rows, draws = [], []
    for unit, own, person in zip(hierarchy.units, hierarchy.names, people, strict=True):
        had = np.flatnonzero(np.isin(names, own))
        rows.append(about.iloc[unit.part * len(names) + had].copy())
        rows[-1].insert(0, "participant", hierarchy.people[unit.person])
        draws.append(hierarchy.coordinates.flat(*person)[:, had])
    return Quantities(pd.concat(rows, ignore_index=True), np.concatenate(draws, axis=1))


def underlying(hierarchy: Hierarchy, mean: Array, sd: Array) -> Quantities:
    """The means and SDs on the unbounded scales, on which the sampler works."""
    members = [axis.member for axis in hierarchy.coordinates.axes] * len(hierarchy.parts)
    names = [f"the mean of {name}" for name in members]
    names += [f"the SD of {name}" for name in hierarchy.families]
    return Quantities(pd.DataFrame({"parameter": names, "condition": ""}), np.c_[mean, abs(sd)])


def labels(about: pd.DataFrame) -> list[str]:
    """Such as `c`, `c[hard]` or `c[hard - easy]`."""
    conditions = about["condition"] + (" - " + about["minus"] if "minus" in about else "")
    pairs = zip(about["parameter"], conditions, strict=True)
    return [f"{name}[{condition}]" if condition else name for name, condition in pairs]
