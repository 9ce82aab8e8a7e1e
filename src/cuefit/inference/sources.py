"""What a recovery study simulates from: designs, and each model's generating parameters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.fitting.candidate import Candidate
from cuefit.fitting.constraints import matches
from cuefit.fitting.fits import Fits
from cuefit.fitting.forward import fitted_values, repeated
from cuefit.fitting.plan import Plan

Ranges = Mapping[str, tuple[float, float]]


class Source(NamedTuple):
    """One model as a generator of data."""

    candidate: Candidate
    """With the ranges as its bounds."""
    known: dict[int, dict[str, float]]
    """The groups whose designs it answers, each with the parameters that are not drawn."""


def answerable(plan: Plan) -> Plan:
    """The plan itself or, if nobody has answered yet, one in which every trial is to be."""
    if not np.isnan(plan.study.response).all():
        return plan
    return replace(plan, study=repeated(plan.study, 1))


def sound_estimates(fits: Fits) -> pd.DataFrame:
    """The parameters of the fits that have a finite score."""
    score = fits.table["log_likelihood"].fillna(fits.table["wssd"]).astype(float)
    return fits.parameters.merge(fits.table.loc[np.isfinite(score), [*fits.about.keys, "model"]])


def sources(plan: Plan, parameters: pd.DataFrame | None, ranges: Ranges) -> list[Source]:
    found, names = [], set()
    for candidate in plan.candidates:
        generator, known = _within(candidate, ranges), _known(plan, parameters, candidate)
        designs = plan.designs(candidate)
        for group, values in known.items():
            for slot in generator.layout(designs[group].levels).slots:  # type: ignore[union-attr]
                names |= {slot.name, slot.member}
                if any(matches(p, name) for p in ranges for name in (slot.name, slot.member)):
                    values.pop(slot.name, None)
        found.append(Source(generator, known))
    for pattern in ranges:
        if not any(matches(pattern, name) for name in names):
            raise unknown("parameter", pattern, sorted(names), "these models")
    return found


def _within(candidate: Candidate, ranges: Ranges) -> Candidate:
    def others(given: Mapping) -> dict:
        return {name: v for name, v in given.items() if not any(matches(p, name) for p in ranges)}

    settings = candidate.settings
    fix = others(settings.fix) | {name: a for name, (a, b) in ranges.items() if a == b}
    # A hair short, or a parameter's whole range would count as no bounds at all.
    drawn = {name: (a, np.nextafter(b, a)) for name, (a, b) in ranges.items() if a < b}
    bounds = others(settings.bounds) | drawn
    return replace(candidate, settings=replace(settings, fix=fix, bounds=bounds, start={}))


def _known(
    plan: Plan, parameters: pd.DataFrame | None, candidate: Candidate
) -> dict[int, dict[str, float]]:
    known: dict[int, dict[str, float]] = {
        group: {}
        for group, design in enumerate(plan.designs(candidate))
        if design and (design.answers.count * design.fitted).any()
    }
    if not known:
        raise InputError("This design has no trials to answer.")
    if parameters is None:
        return known
    needed = [*plan.study.groups.columns, "model", "parameter", "value"]
    if not set(needed) <= set(parameters.columns):
        raise InputError(f"The table of parameters needs the columns {', '.join(needed)}.")
    known = {
        group: simulator.named(values)
        for group, simulator, values in fitted_values(plan, parameters, candidate.name)
        if group in known
    }
    if not known:
        raise InputError(f"Model {candidate.name!r} has no fit to simulate from. Fit it first.")
    return known
