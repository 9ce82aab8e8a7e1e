"""What a recovery study simulates from: designs, and each model's generating parameters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuefit.engine.candidate import Candidate
from cuefit.engine.constraints import Slot, matches, setting_for
from cuefit.errors import InputError, unknown
from cuefit.fitting.fits import Fits
from cuefit.fitting.forward import by_group
from cuefit.fitting.plan import Plan

Ranges = Mapping[str, tuple[float, float]]


class Source(NamedTuple):
    """One model as a generator of data."""

    candidate: Candidate
    """With the ranges as its bounds."""
    known: dict[int, dict[str, float]]
    """The groups whose designs it answers, each with the parameters that are not drawn."""


def sound_estimates(fits: Fits) -> pd.DataFrame:
    """The parameters of the fits that have a finite score."""
    score = fits.table["log_likelihood"].fillna(fits.table["wssd"]).astype(float)
    return fits.parameters.merge(fits.table.loc[np.isfinite(score), [*fits.about.keys, "model"]])


def sources(plan: Plan, parameters: pd.DataFrame | None, ranges: Ranges) -> list[Source]:
    """Each model of the plan, with these `parameters` where no range says to draw one."""
    found, names = [], set()
    for candidate in plan.candidates:
        layouts = {candidate.layout(d.levels) for d in plan.problems(candidate) if d}
        slots = {slot for layout in layouts for slot in layout.slots}
        names |= {name for slot in slots for name in (slot.name, slot.member)}
        generator = _within(candidate, slots, ranges)
        found.append(Source(generator, _known(plan, parameters, candidate, ranges)))
    for pattern in ranges:
        if not any(matches(pattern, name) for name in names):
            raise unknown("parameter", pattern, sorted(names), "these models")
    return found


def _within(candidate: Candidate, slots: set[Slot], ranges: Ranges) -> Candidate:
    """Slot by slot, since a range and a setting may name the same one in different ways."""
    settings = candidate.settings
    fix: dict[str, float] = {}
    bounds: dict[str, tuple[float, float]] = {}
    for slot in sorted(slots, key=lambda slot: slot.name):
        value, ends = _given(settings.fix, slot), _given(settings.bounds, slot)
        if wanted := _given(ranges, slot):
            low, high = wanted
            _check(candidate, slot, low, high)
            # A hair short, or a parameter's whole range would count as no bounds at all.
            whole = getattr(candidate.layout([{}]).declared(slot), "whole", False)
            short = high if whole else np.nextafter(high, low)
            value, ends = (low, None) if low == high else (None, (low, short))
        if value is not None:
            fix[slot.name] = value
        if ends is not None:
            bounds[slot.name] = ends
    return replace(candidate, settings=replace(settings, fix=fix, bounds=bounds, start={}))


def _given(settings: Mapping[str, Any], slot: Slot) -> Any:
    return setting_for(settings, slot.name, slot.member)


def _check(candidate: Candidate, slot: Slot, *values: float) -> None:
    declared = candidate.layout([{}]).declared(slot)
    for value in values:
        if not declared.low - 1e-9 <= value <= declared.high + 1e-9:
            raise InputError(
                f"Model {candidate.name!r} cannot be simulated with {slot.name} = {value:g}, which "
                f"is outside its range, {declared.low:g} to {declared.high:g}."
            )


def _known(
    plan: Plan, parameters: pd.DataFrame | None, candidate: Candidate, ranges: Ranges
) -> dict[int, dict[str, float]]:
    layouts = {
        group: candidate.layout(problem.levels)
        for group, problem in enumerate(plan.problems(candidate))
        if problem and (problem.answers.count * problem.fitted).any()
    }
    if not layouts:
        raise InputError("This design has no trials to answer.")
    if parameters is None:
        return {group: {} for group in layouts}
    keys = list(plan.study.groups.columns)
    needed = [*keys, "model", "parameter", "value"]
    if not set(needed) <= set(parameters.columns):
        raise InputError(f"The table of parameters needs the columns {', '.join(needed)}.")
    named = by_group(plan, parameters, candidate.name)
    known = {
        group: _kept(candidate, layout.slots, named.get(group, {}), ranges)
        for group, layout in layouts.items()
        if group in named or not any(slot.free for slot in layout.slots)
    }
    if not known:
        raise InputError(f"Model {candidate.name!r} has no fit to simulate from. Fit it first.")
    return known


def _kept(
    candidate: Candidate, slots: list[Slot], given: dict[str, float], ranges: Ranges
) -> dict[str, float]:
    """One group's values without those that have a range, and with the logs of tiny ones."""
    kept: dict[str, float] = {}
    for slot in (slot for slot in slots if slot.free and not _given(ranges, slot)):
        if slot.name not in given:
            raise InputError(
                f"The parameters of {candidate.name!r} have no value of {slot.name}. Add it, give "
                "it a range or, if the analysis has changed, fit again."
            )
        _check(candidate, slot, given[slot.name])
        kept |= {name: given[name] for name in (slot.name, f"log_{slot.name}") if name in given}
    return kept
