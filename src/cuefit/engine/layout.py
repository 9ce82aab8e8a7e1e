"""The map between the solver's vector of coordinates and a model's named values.

Values have the shape `(..., conditions, members)`. The same code runs under NumPy, for batches
on the host, and under JAX, inside the solver.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cuefit.engine.constraints import Slot, slots_of
from cuefit.engine.settings import Constraints
from cuefit.errors import InputError
from cuefit.models.parameters import (
    Array,
    Direction,
    Parameter,
    Range,
    Scales,
    Shares,
    Similarity,
    Values,
    member_names,
    namespace,
)
from cuefit.problems.problem import Level

ROOM = 7.0
"""The least width of a coordinate's search: a factor of a thousand, on a log scale."""
UNDERFLOW = -690
"""The logarithm below which a float loses its precision."""


class Span:
    """The slots of one declared parameter, as `(conditions, members)` arrays."""

    def __init__(self, declared: Parameter, slots: list[list[Slot]], position: Mapping[str, int]):
        def each(attribute: Callable[[Slot], Any]) -> Array:
            return np.array([[attribute(slot) for slot in row] for row in slots])

        self.declared, self.slots = declared, slots
        self.grouped = isinstance(declared, Shares | Direction)
        self.index = each(lambda slot: position[slot.name])
        self.low, self.high = each(lambda slot: slot.low), each(lambda slot: slot.high)
        self.bounded = each(lambda slot: slot.bounded)
        self.free = each(lambda slot: slot.free)
        self.literal = each(lambda s: s.fixed is not None or (s.bounded and self.grouped))
        """Slots whose entry in the vector is the value itself."""
        self.plain = (self.free & ~self.literal).all()
        varies_whole = len(np.unique(self.index)) == np.unique(self.index, axis=0).size
        unconstrained = self.plain and varies_whole and not self.bounded.any()
        self.placement = getattr(declared, "placement", None) if unconstrained else None
        last = {slot.name: level for level, row in enumerate(slots) for slot in row}
        self.level = each(lambda slot: last[slot.name])
        """The one condition whose units a slot takes, though other conditions share it."""
        ties = dict.fromkeys(slot.tie for row in slots for slot in row if slot.tie)
        self.ties = {tie: each(lambda slot, tie=tie: slot.tie == tie) for tie in ties}  # type: ignore[misc]


class Layout:
    """The vector holds the coordinates that move, then signs, fixed values and unused places."""

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        features: Sequence[str],
        labels: Sequence[str],
        settings: Constraints,
        levels: Sequence[Level] = ({},),
    ):
        members = {n: member_names(n, d.per, features, labels) for n, d in parameters.items()}
        rows = {
            name: [slots_of(name, declared, members, settings, level) for level in levels]
            for name, declared in parameters.items()
        }
        distinct = {slot.name: slot for each in rows.values() for row in each for slot in row}
        self.slots = sorted(distinct.values(), key=lambda slot: not slot.moves)
        position = {slot.name: i for i, slot in enumerate(self.slots)}
        self.blocks = {name: Span(parameters[name], rows[name], position) for name in parameters}
        self.where = {m: (name, i) for name in members for i, m in enumerate(members[name])}
        if len({member.casefold() for member in self.where}) < sum(map(len, members.values())):
            raise InputError(
                f"Two parameters have the same name, in any letter case: {', '.join(self.where)}."
            )
        self.followed = {
            self.where[other][0]
            for name, block in self.blocks.items()
            for tie in block.ties
            for other in tie.names
            if self.where[other][0] != name
        }
        self.n_levels, self.n_moving = len(levels), sum(slot.moves for slot in self.slots)
        self.names = list(distinct)
        """Every slot, in the order declared."""
        plain = settings.fix or settings.bounds or settings.tie
        self._plain = Layout(parameters, features, labels, Constraints(), levels) if plain else self

    @cached_property
    def n_parameters(self) -> int:
        """Free parameters. A group's total takes one degree of freedom from those that move."""
        groups = {tuple(row) for b in self.blocks.values() if b.grouped for row in b.slots}
        totals = sum(any(s.moves and not s.bounded for s in row) for row in groups)
        spare = sum(
            max(count(len(row)) - sum(not slot.moves for slot in row), 0)
            for block in self.blocks.values()
            if (count := getattr(block.declared, "spare", None))
            for row in set(map(tuple, block.slots))
        )
        return self.n_moving - totals - spare + len(self.whole)

    @cached_property
    def whole(self) -> list[int]:
        """The free slots that take whole numbers. The solver holds them, and the search counts."""
        return [
            i
            for i, slot in enumerate(self.slots)
            if slot.free and getattr(self.declared(slot), "whole", False)
        ]

    @cached_property
    def signature(self) -> Any:
        """Equal for two layouts that compile to the same code."""
        ties = [(tie, tied.tobytes()) for b in self.blocks.values() for tie, tied in b.ties.items()]
        masks = [
            (name, b.declared, *(a.tobytes() for a in (b.index, b.literal, b.free, b.bounded)))
            for name, b in self.blocks.items()
        ]
        return self.n_moving, *masks, *ties, *(self.where[n] for tie, _ in ties for n in tie.names)

    def decode(self, vector: Array, scales: Scales) -> dict[str, Array]:
        """Scales have the shape `(..., 1, features or 1)`, and the vector `(..., slots)`."""
        values = _Decoder(self, vector, scales)
        for name in self.blocks:
            values[name]
        return dict(values)

    def reference(self, scales: Scales) -> Values:
        """Typical values, which stand in for the others in the unit of a bounded parameter."""
        middle = np.zeros(len(self._plain.slots))
        for block in self._plain.blocks.values():
            middle[block.index] = np.mean(block.declared.starts)
        return _Decoder(self._plain, namespace(scales.spread).asarray(middle), scales)

    def encode(self, given: Values, vector: Array, scales: Scales) -> Array:
        """The vector with the given values put in. NaN leaves a slot as it is."""
        vector = vector.copy()
        for name in self.decode(vector, scales):  # in the order that their units need
            if name not in given or name not in self.blocks:
                continue
            block, value = self.blocks[name], given[name]
            decoder = _Decoder(self, vector, scales)
            whole = np.where(np.isnan(value), decoder[name], value)
            if block.placement:
                whole = block.placement.searched(whole, scales)
            at = np.where(
                block.literal, whole, block.declared.coordinate(whole, decoder.frame(name))
            )
            if isinstance(block.declared, Similarity) and f"log_{name}" in given:
                exact = block.declared.coordinate_of_log(given[f"log_{name}"], decoder.frame(name))
                at = np.where(np.isnan(exact), at, exact)
            named = ~np.isnan(value)
            named = named.any(-1, keepdims=True) if block.grouped else named
            at = np.where(named & block.free, at, vector[..., block.index])
            vector[..., block.index] = at
        return vector

    def boxes(self, scales: Scales) -> tuple[Array, Array]:
        """Lower and upper ends, `(2, ..., slots)`: of the search, and of the spread of starts."""
        shape = (2, *scales.spread.shape[:-2], len(self.slots))
        search, starts, reference = np.zeros(shape), np.zeros(shape), self.reference(scales)
        for block in self.blocks.values():
            declared, zeros = block.declared, np.zeros((*shape[1:-1], *block.index.shape))
            low, high = (zeros + end for end in declared.search)
            if isinstance(declared, Range | Similarity):
                low, high = _narrowed(block, low, high, scales, reference)
            low = np.where(block.literal, block.low, low)
            high = np.where(block.literal, block.high, high)
            typical = np.clip(np.array([zeros + end for end in declared.starts]), low, high)
            # Bounds that leave out all of the typical values take their place.
            whole = block.bounded & (block.literal | (typical[0] == typical[1]))
            typical = np.where(whole & np.isfinite(high - low), [low, high], typical)
            search[..., block.index], starts[..., block.index] = [low, high], typical
        for i, slot in enumerate(self.slots):
            if slot.fixed is not None:
                search[..., i] = starts[..., i] = slot.fixed
        return search, starts

    def flatten(self, values: Values) -> Array:
        """One value per entry of `names`. A value within rounding of its bound is put on it."""
        lead = np.broadcast_shapes(*(value.shape[:-2] for value in values.values()))
        flat = np.zeros((*lead, len(self.slots)))
        for name, block in self.blocks.items():
            value = values[name]
            for end in (block.low, block.high):
                value = np.where(abs(value - end) < 1e-13 * abs(end), end, value)
            flat[..., block.index] = value
        return flat[..., self.order]

    def block_of(self, name: str) -> Span | None:
        """Of a decoded name: a declared one, or the `log_<name>` of a similarity."""
        return self.blocks.get(name) or self.blocks.get(name.removeprefix("log_"))

    def underflows(self, values: Values, scales: Scales) -> dict[str, float]:
        """The `log_<name>` of each similarity that is too small for a float, and yet not 0."""
        found = {}
        for name, block in self.blocks.items():
            if isinstance(declared := block.declared, Similarity):
                logs, zero = (
                    values[f"log_{name}"],
                    declared.log_zero(declared.frame(scales, values)),
                )
                # Even the last digits of a huge logarithm can decide which exemplar is nearest.
                is_zero = np.isclose(logs, zero, rtol=1e-14, atol=0)
                for level, member in np.argwhere(block.free & (logs < UNDERFLOW) & ~is_zero):
                    found[f"log_{block.slots[level][member].name}"] = float(logs[level, member])
        return found

    @cached_property
    def order(self) -> list[int]:
        """The place in the vector of each of `names`."""
        position = {slot.name: i for i, slot in enumerate(self.slots)}
        return [position[name] for name in self.names]

    @cached_property
    def ranges(self) -> Array:
        """`(2, names)`: the lower and the upper end of each of `names`."""
        return np.reshape([(self.slots[i].low, self.slots[i].high) for i in self.order], (-1, 2)).T

    @cached_property
    def varied(self) -> tuple[str, ...]:
        """The decoded names whose values differ between conditions."""
        names = [n for n, block in self.blocks.items() if (block.index != block.index[0]).any()]
        logs = [f"log_{n}" for n in names if isinstance(self.blocks[n].declared, Similarity)]
        return (*names, *logs)

    def declared(self, slot: Slot) -> Parameter:
        return self.blocks[self.where[slot.member][0]].declared

    def for_model(self, values: Values, level: Any = slice(None)) -> dict[str, Array]:
        """One fit's values as a model takes them: a single number has no axis of members."""

        def single(name: str) -> bool:
            return not ((block := self.block_of(name)) and block.declared.per)

        return {n: value[level, 0] if single(n) else value[level] for n, value in values.items()}


def _narrowed(
    block: Span, low: Array, high: Array, scales: Scales, reference: Values
) -> tuple[Array, Array]:
    """The search limits, replaced by the range's own ends where those have a finite coordinate."""
    declared, least = block.declared, block.low + np.zeros_like(low)
    if isinstance(declared, Range) and declared.floor:
        least = np.where(least > declared.low, least, declared.floor(scales, reference))
        least = np.minimum(least, block.high)
    frame = declared.frame(scales, reference)
    ends = [declared.coordinate(end, frame) for end in np.broadcast_arrays(least, block.high)]
    first, last = np.minimum(*ends), np.maximum(*ends)
    # A bound beyond the search's own limit takes that limit along with it.
    low, high = np.minimum(low, last - ROOM), np.where(first >= high, first + ROOM, high)
    return np.where(np.isfinite(first), first, low), np.where(np.isfinite(last), last, high)


class _Decoder(dict[str, Array]):
    """Decodes each parameter when it is first asked for, so units and ties may use any other."""

    def __init__(self, layout: Layout, vector: Array, scales: Scales):
        self.layout, self.vector, self.scales = layout, vector, scales

    def frame(self, name: str) -> Any:
        block = self.layout.blocks[name]
        steady = block.bounded.any() and not block.grouped  # so that its box does not move
        steady |= name in self.layout.followed  # its unit may depend on what is tied to it
        return block.declared.frame(
            self.scales, self.layout.reference(self.scales) if steady else self
        )

    def _member(self, member: str) -> Array:
        name, i = self.layout.where[member]
        return self[name][..., i : i + 1]

    def _size(self, block: Span) -> Array:
        """For units: `size_<name>`, the mean coordinate of shares, which their values ignore."""
        entries = self.vector[..., block.index]
        return entries.mean(-1, keepdims=True) if block.plain and len(block.level) == 1 else 1.0

    def __missing__(self, name: str) -> Array:
        if name not in self.layout.blocks:
            return self._size(self.layout.blocks[name.removeprefix("size_")])
        block, xp = self.layout.blocks[name], namespace(self.vector)
        declared, entries, frame = block.declared, self.vector[..., block.index], self.frame(name)
        plain = block.plain
        at = entries if plain else xp.where(block.free & ~block.literal, entries, 0)
        value = declared.value(at, frame)
        if len(block.level) > 1:
            value = value[..., block.level, np.arange(block.level.shape[1])]
        if block.placement:
            value = block.placement.placed(value, self.scales)
        self[name] = value = value if plain else xp.where(block.literal, entries, value)
        for tie, tied in block.ties.items():
            value = xp.where(tied, tie.value(xp, self._member), value)
        if isinstance(declared, Shares | Direction):
            value = _normalised(value, block.literal, declared.power)
        if isinstance(declared, Similarity):
            exact = declared.log_value(at, frame)
            if not plain:
                safe = xp.log(xp.where(value > 0, value, 1))
                given = xp.where(value > 0, safe, declared.log_zero(frame))
                exact = xp.where(block.free, exact, given)
                for tie, tied in block.ties.items():  # an equal one must not underflow either
                    other, i = self.layout.where[tie.names[0]] if tie.names else ("", 0)
                    if tie.formula == "_0" and other == name:
                        exact = xp.where(tied, exact[..., i : i + 1], exact)
            self[f"log_{name}"] = exact
        self[name] = value
        return value


def _normalised(value: Array, held: Array, power: int) -> Array:
    xp, size = namespace(value), value**power
    if not held.any():
        return value / size.sum(-1, keepdims=True) ** (1 / power)
    rest = xp.maximum(1 - xp.where(held, size, 0).sum(-1, keepdims=True), 0)
    total = xp.where(held, 0, size).sum(-1, keepdims=True)
    full = held.all(-1, keepdims=True) | ((rest == 0) & (total == 0))
    return xp.where(held, value, value * ((rest + full) / (total + full)) ** (1 / power))
