"""The table of parameters, with what each fit's flags say about each estimate."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.evidence import evidence, once
from cuefit.report.methods.specification import layouts
from cuefit.report.wording import paragraph

AT_BOUND, UNIDENTIFIED, FIXED = "at a bound", "not identifiable", "fixed"
DERIVED = "may not be identifiable"
"""Marks a quantity that is computed from a fit's estimates, some of which are not identifiable."""
MOST_MEMBERS, LARGEST = 24, 10
"""A family of more parameters than the first is shown by as many of them as the second."""


class Spread(NamedTuple):
    """One parameter over the groups."""

    values: Array
    """Those that are finite and may be interpreted."""
    best: Array
    """For each of them, whether the model is its group's best."""
    unidentified: int
    """How many were left out as not identifiable."""


@once
def marks(fits: Fits) -> Array:
    """For each row of `fits.parameters`: the flag that names its parameter, FIXED, or ""."""
    known, table = evidence(fits), fits.parameters
    flags = fits.table["flags"].to_numpy()[known.rows[known.located(table)]].tolist()
    named, declared = {each: _named(each) for each in set(flags)}, _declared(fits)

    def mark(flags: str, model: str, parameter: str) -> str:
        if parameter in declared[model]:
            return declared[model][parameter] or named[flags].get(parameter, "")
        return DERIVED if UNIDENTIFIED in flags else ""

    names = table["model"].tolist(), table["parameter"].tolist()
    return np.array(list(map(mark, flags, *names)), object)


def _named(flags: str) -> dict[str, str]:
    """The parameters that one fit's flags name, each with the graver flag."""
    details = dict(flag.partition(": ")[::2] for flag in flags.split("; "))
    found: dict[str, str] = {}
    for kind in details.keys() & {AT_BOUND, UNIDENTIFIED}:
        pieces = details[kind].split(", ")
        # A name may itself hold a comma, as that of a feature or a label can.
        for start, length in product(range(len(pieces)), range(1, 5)):
            name = ", ".join(pieces[start : start + length])
            found[name] = UNIDENTIFIED if found.get(name) == UNIDENTIFIED else kind
    return found


def _declared(fits: Fits) -> dict[str, dict[str, str]]:
    """Each model's parameters, with FIXED or "". The table's other rows are computed from these."""
    return {
        each.name: {
            slot.name: "" if slot.fixed is None else FIXED
            for layout in layouts(fits.plan, each)
            for slot in layout.slots
        }
        for each in fits.plan.candidates
    }


def spreads(fits: Fits, position: int) -> dict[str, Spread]:
    """Of each parameter that was estimated for the model at this position."""
    return _spreads(fits)[position]


@once
def _spreads(fits: Fits) -> list[dict[str, Spread]]:
    known, table = evidence(fits), fits.parameters
    group, model = known.located(table)
    values, best, marked = table["value"].to_numpy(float), known.wins[group, model], marks(fits)
    sound = (marked != UNIDENTIFIED) & (marked != DERIVED)
    names, rows = table["parameter"].tolist(), defaultdict(list)
    for row in np.flatnonzero(np.isfinite(values) & (marked != FIXED)).tolist():
        rows[model[row], names[row]].append(row)
    found: list[dict[str, Spread]] = [{} for _ in known.models]
    for (position, name), own in rows.items():
        kept = np.array(own)[sound[own]]
        found[position][name] = Spread(values[kept], best[kept], len(own) - len(kept))
    return found


@once
def families(fits: Fits) -> dict[str, str]:
    """`w` for `w_size[easy]`. The members of a family are comparable."""
    members = "|".join(map(re.escape, (*fits.about.features, *fits.about.labels)))
    ending = re.compile(rf"(_({members}))?(\[[^\[]*\])?$")
    return {name: ending.sub("", name, count=1) for name in set(fits.parameters["parameter"])}


def foremost(fits: Fits, sizes: Mapping[str, float]) -> tuple[list[str], str]:
    """The parameters to show, given the size of each, and a sentence on those that are left out.

    An embedding has a weight for each of hundreds of features, and only the largest are shown.
    """
    if len(sizes) <= MOST_MEMBERS:
        return list(sizes), ""
    members, hidden, said = defaultdict(list), set(), []
    for name in sizes:
        members[families(fits)[name]].append(name)
    for family, names in members.items():
        if len(names) > MOST_MEMBERS:
            hidden |= set(sorted(names, key=lambda name: -abs(sizes[name]))[LARGEST:])
            said.append(
                f"Of the {len(names):,} values of {family}, the {LARGEST} largest are shown."
            )
    return [name for name in sizes if name not in hidden], paragraph(*said)
