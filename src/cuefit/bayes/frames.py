"""The units and origins in which each parameter has a population, and so its default prior.

The search may move a product, such as `alpha * b`, but it is `b` that people are alike in.
"""

from collections import ChainMap
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cuefit.engine.candidate import Candidate
from cuefit.engine.constraints import Slot, setting_for
from cuefit.engine.layout import Layout, Span
from cuefit.errors import InputError
from cuefit.models.parameters import Array, Direction, Hook, Range, Scales, Shares, Sign, Values
from cuefit.problems.problem import Level

Priors = Mapping[str, tuple[float, float]]


def pooled(each: Sequence[Scales]) -> Scales:
    """The sizes of the whole group's data, so that a coordinate means the same for everyone."""
    stacked = Scales(*map(np.stack, zip(*each, strict=True)))
    return Scales(*(sizes.mean(0) for sizes in stacked))._replace(
        # A feature's spread is twice its SD, so the variance between people counts four times.
        spread=np.sqrt((stacked.spread**2).mean(0) + 4 * stacked.center.var(0)),
        response_spread=np.sqrt(
            (stacked.response_spread**2).mean(0) + stacked.response_center.var(0)
        ),
        resolution=stacked.resolution.min(0),
    )


@dataclass(frozen=True)
class _Steady:
    """A hook that sees `held` at typical values. Equal ones share compiled code."""

    hook: Hook
    held: tuple[str, ...]
    signature: Hashable
    layout: Layout = field(compare=False)

    def __call__(self, scales: Scales, p: Any) -> Array:
        reference = self.layout.reference(scales)
        return self.hook(scales, ChainMap({name: reference[name] for name in self.held}, p))


@dataclass(frozen=True)
class _Constant:
    members: tuple[float, ...]

    def __call__(self, scales: Scales, p: Values) -> Array:
        return np.array([self.members])


def layout_for(
    candidate: Candidate, levels: Sequence[Level], scales: Scales, priors: Priors
) -> Layout:
    """The fit's layout, with each number in a unit that depends on no other number.

    A parameter with a user's prior or bounds depends on nothing: they hold in its own units.
    """
    usual, settings = candidate.layout(levels), candidate.settings
    # Shares and directions say which features' scales count, so units go on following them.
    numbers = tuple(name for name, block in usual.blocks.items() if not block.grouped)
    parameters = {name: _steady(block, numbers, usual) for name, block in usual.blocks.items()}
    linked = Layout(parameters, candidate.features, candidate.labels, settings, levels)
    everything = (*usual.blocks, *(f"size_{name}" for name in usual.blocks))
    for name, block in usual.blocks.items():
        slots = (slot for row in block.slots for slot in row if slot.free)
        named = [slot for slot in slots if setting_for(priors, slot.name, slot.member)]
        if named and isinstance(block.declared, Direction | Sign):
            raise InputError(f"{named[0].name} takes no --prior. Use --fix or --bounds for it.")
        if named and isinstance(block.declared, Shares):
            settings = replace(settings, bounds=settings.bounds | _own_shares(name, block, named))
        elif getattr(block.declared, "origin", None):
            if named or block.bounded.any() or name in usual.followed:
                parameters[name] = _unanchored(linked.blocks[name], linked, scales)
        elif named:
            parameters[name] = _steady(block, everything, usual)
            if getattr(block.declared, "saturates", False):  # the user says how far it goes
                parameters[name] = replace(parameters[name], saturates=False)
    return Layout(parameters, candidate.features, candidate.labels, settings, levels)


def _steady(block: Span, held: tuple[str, ...], layout: Layout) -> Any:
    declared: Any = block.declared
    if getattr(declared, "whole", False):  # the sampler needs a slope, so the model interpolates
        declared = replace(declared, whole=False)
    unit = getattr(declared, "prior_unit", None) or getattr(declared, "unit", None)
    return (
        replace(declared, unit=_Steady(unit, held, layout.signature, layout)) if unit else declared
    )


def _own_shares(name: str, block: Span, named: list[Slot]) -> dict[str, tuple[float, float]]:
    """Bounds, which make a share a number of its own and leave the rest to the others."""
    if sum(slot.high for slot in {slot.member: slot for slot in named}.values()) > 1:
        raise InputError(
            f"The shares {name}_* sum to 1: give --prior for one of them only, "
            "or add --bounds whose upper ends sum to at most 1."
        )
    left = 1 - sum(slot.fixed or 0 for slot in block.slots[0]) - 1e-12
    return {slot.member: (0.0, left) for slot in named if not slot.bounded}


def _unanchored(block: Span, layout: Layout, scales: Scales) -> Range:
    """With a constant origin, and a unit that also spans all that the origin did.

    An intercept is known well at the mean stimulus. At 0 it may be anything that the slopes allow.
    """
    declared: Any = block.declared
    low, high = layout.boxes(scales)[1]
    typical = np.random.default_rng(0).uniform(low, high, (1000, len(low)))
    origins = declared.origin(scales, layout.decode(typical, scales))
    origins = np.broadcast_to(origins, (len(typical), *block.index.shape))
    unit = np.ravel(declared.frame(scales, layout.reference(scales))[1])
    width = np.ptp(declared.typical or (declared.low, declared.high)) or 1
    moved = np.sqrt(12) * origins.std((0, 1))  # the width of a uniform range with this SD
    unit = np.hypot(unit, moved / width)
    origin = _Constant(tuple(origins.mean((0, 1))))
    return replace(declared, origin=origin, unit=_Constant(tuple(unit)), limits=None)
