"""Apply the user's fixes, bounds, ties and conditions to a model's declared parameters."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, isclose
from typing import Any

import numpy as np

from cuefit.engine.settings import Constraints
from cuefit.engine.ties import Tie
from cuefit.errors import InputError
from cuefit.models.parameters import Direction, Order, Parameter, Range, Shares, Sign
from cuefit.problems.problem import Level


@dataclass(frozen=True)
class Slot:
    """One number of a fit, such as `w_size` or `c[easy]`."""

    name: str
    member: str
    """The name without its condition."""
    low: float
    high: float
    bounded: bool = False
    """Whether the user narrowed the range."""
    fixed: float | None = None
    tie: Tie | None = None
    start: float | None = None
    moves: bool = True
    """Whether the solver adjusts it."""

    @property
    def free(self) -> bool:
        return self.fixed is None and self.tie is None


def matches(pattern: str, name: str) -> bool:
    """A name, in any letter case, or its beginning and a `*`."""
    pattern, name = pattern.casefold(), name.casefold()
    return name.startswith(pattern[:-1]) if pattern.endswith("*") else pattern == name


def setting_for(given: Mapping[str, Any], *names: str) -> Any:
    """The most specific setting for a slot."""
    patterns = sorted(given, key=lambda pattern: (pattern.endswith("*"), -len(pattern)))
    return next((given[p] for p in patterns if any(matches(p, name) for name in names)), None)


def slots_of(
    name: str,
    declared: Parameter,
    members: Mapping[str, Sequence[str]],
    settings: Constraints,
    level: Level,
) -> list[Slot]:
    """The slots of one declared parameter in one condition. `members` names all of the model's."""
    # The members of a group can only vary together.
    together = members[name] if isinstance(declared, Shares | Direction | Order) else []
    declared_as = {member: family for family, each in members.items() for member in each}
    shared = {setting_for(settings.vary, each) for each in together}
    slots = []
    for member in members[name]:
        formula = setting_for(settings.tie, member)
        follows = [member, *(Tie.parse(formula, declared_as).names if formula else ())]
        columns = {setting_for(settings.vary, declared_as[each], each) for each in follows} | shared
        condition = ",".join(value for column, value in level.items() if column in columns)
        title = f"{member}[{condition}]" if condition else member
        slots.append(_slot(title, member, declared, settings, declared_as))
    if isinstance(declared, Order):
        _check_order(slots)
    return _checked_group(declared, slots) if isinstance(declared, Shares | Direction) else slots


def _slot(
    name: str, member: str, declared: Parameter, settings: Constraints, known: Iterable[str]
) -> Slot:
    fixed, bounds, formula, start = (
        setting_for(given, name, member)
        for given in (settings.fix, settings.bounds, settings.tie, settings.start)
    )
    if isinstance(declared, Range) and declared.preset is not None:
        freed = bool(bounds or formula) or start is not None or name != member
        if freed and not declared.estimable:
            raise InputError(
                f"{member} changes the predictions only in steps, so it cannot be estimated, tied "
                f"or varied. It is {declared.preset:g} unless --fix gives another value."
            )
        fixed = declared.preset if fixed is None and not freed else fixed
    low, high = bounds or (-inf, inf)
    low, high = max(low, declared.low), min(high, declared.high)
    if not low < high:
        raise InputError(
            f"The bounds of {name} lie outside its range, {declared.low:g} to {declared.high:g}."
        )
    for kind, value in (("fixed at", fixed), ("started at", start)):
        if value is not None and not low <= value <= high:
            unit = " (times are in ms)" if member.endswith("_time") else ""
            raise InputError(
                f"{name} cannot be {kind} {value:g}: it runs from {low:g} to {high:g}{unit}."
            )
    if type(declared) is Sign and (bounds or formula or fixed not in (None, 1, -1)):
        raise InputError(f"{name} is +1 or -1. It can only be free, or fixed at one of them.")
    if formula and (fixed is not None or bounds):
        raise InputError(f"{name} is tied, so it cannot also be fixed or bounded.")
    tie = Tie.parse(formula, known) if formula else None
    for other in tie.names if tie else ():
        if setting_for(settings.tie, other):
            raise InputError(f"{name} is tied to {other}, which is itself tied. Tie it directly.")
    whole = isinstance(declared, Range) and declared.whole
    if whole and any(value is not None and value % 1 for value in (fixed, low, high)):
        raise InputError(f"{name} is a whole number. Fix or bound it at whole numbers.")
    moves = fixed is None and tie is None and not isinstance(declared, Sign) and not whole
    bounded = fixed is None and (low, high) != (declared.low, declared.high)
    return Slot(name, member, low, high, bounded, fixed, tie, start, moves)


def _check_order(slots: list[Slot]) -> None:
    untouched = all(slot.free and not slot.bounded for slot in slots)
    if not untouched and {slot.fixed for slot in slots} != set(range(1, len(slots) + 1)):
        raise InputError(
            f"{', '.join(slot.name for slot in slots)} are the places from 1 to {len(slots)}. "
            "Leave them all free, or fix each at a different one."
        )


def _checked_group(declared: Shares | Direction, slots: list[Slot]) -> list[Slot]:
    """Members that are neither fixed nor bounded share what the others leave of the total, 1."""
    names = ", ".join(slot.name for slot in slots)
    rule = f"{names} must sum to 1" if declared.power == 1 else f"{names} must have length 1"
    used = sum(abs(slot.fixed) ** declared.power for slot in slots if slot.fixed is not None)
    loose = [slot for slot in slots if slot.free and not slot.bounded]
    spent = isclose(used, 1, abs_tol=1e-6)
    if not spent and (used > 1 or all(slot.fixed is not None for slot in slots)):
        raise InputError(f"{rule}, but the fixed values give {used:g}. Leave one of them free.")
    if spent:
        return [s if s.fixed is not None else replace(s, fixed=0.0, moves=False) for s in slots]
    most = sum(max(abs(s.low), abs(s.high)) ** declared.power for s in slots if s.bounded)
    if not loose or used + most > 1 + 1e-9:
        raise InputError(
            f"{rule}. Leave one unbounded, and keep the others' upper bounds within 1."
        )
    for tie in (slot.tie for slot in slots if slot.tie):
        once, twice = (tie.value(np, lambda _, x=x: np.float64(x)) for x in (0.3, 0.6))  # type: ignore[misc]
        if not (
            set(tie.names) <= {s.member for s in loose} and isclose(2 * once, twice) and once > 0
        ):
            raise InputError(f"{rule}, so one can only be tied to a multiple of a free other.")
    return [replace(s, moves=False) if [s] == loose else s for s in slots]
