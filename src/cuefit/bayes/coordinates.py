"""One set of unbounded coordinates for everyone in a group."""

from collections.abc import Hashable, Sequence
from itertools import pairwise, product

import numpy as np
from scipy.special import ndtri

from cuefit.bayes.frames import Priors
from cuefit.bayes.links import Intervals, Link, Signs, Simplex, Sphere
from cuefit.engine.constraints import Slot, setting_for
from cuefit.engine.layout import Layout
from cuefit.errors import InputError
from cuefit.models.parameters import (
    Array,
    Direction,
    Order,
    Parameter,
    Scales,
    Shares,
    Sign,
    Values,
    namespace,
)

MOST_SIGNS = 6
"""The likelihood is summed over every combination of the signs."""


class Coordinates:
    """Maps coordinates `(..., axes)` to the layout's values. `fits` are people's estimates."""

    def __init__(self, layout: Layout, scales: Scales, fits: Sequence[Values]):
        self.layout, self.scales = layout, scales
        self._position = {slot: i for i, slot in enumerate(layout.slots)}
        box, typical = layout.boxes(scales)
        self._base = typical.mean(0)
        self._box = box
        fitted = np.array([self._encode(values, self._base) for values in fits])
        self.links = self._links(box, typical, fitted)
        self.axes = [axis for link in self.links for axis in link.axes]
        ends = np.cumsum([0, *(len(link.axes) for link in self.links)])
        self._parts = [slice(*pair) for pair in pairwise(ends)]
        self._source = np.arange(len(self._base))
        placed = [i for link in self.links for i in self._places(link.slots)]
        self._source[placed] = len(self._base) + np.arange(len(placed))
        # Shares are placed first, as the units of other parameters depend on them.
        # An estimate at a bound has an endless coordinate, for which a distant one will do.
        settled = self._vector(self._locate(fitted).clip(-30, 30))
        names = [name for name, block in layout.blocks.items() if not block.grouped]
        single = [{name: fit[name] for name in names if name in fit} for fit in fits]
        self.starts = self._locate(np.array(list(map(self._encode, single, settled))))
        """The coordinates of `fits`."""
        self.sign_axes = self._parts[-1]
        self.combinations = np.array(list(product((1.0, -1.0), repeat=len(self.signs.slots))))

    def _places(self, slots: Sequence[Slot]) -> list[int]:
        return [self._position[slot] for slot in slots]

    def _encode(self, values: Values, base: Array) -> Array:
        vector = self.layout.encode(values, base, self.scales)
        return np.clip(np.where(np.isnan(vector), base, vector), *self._box)

    def _links(self, box: Array, typical: Array, fitted: Array) -> list[Link]:
        links: list[Link] = []
        single: dict[Slot, Parameter] = {}
        signs: dict[Slot, None] = {}
        for name, block in self.layout.blocks.items():
            declared, rows = block.declared, list(dict.fromkeys(map(tuple, block.slots)))
            for row in rows:
                loose = [s for s in row if s.free and (not s.bounded or not block.grouped)]
                if isinstance(declared, Order) and loose:
                    raise InputError(
                        "Sampling cannot move labels between regions. Give "
                        f"{', '.join(slot.name for slot in loose)} with --fix."
                    )
                if isinstance(declared, Sign) or (
                    isinstance(declared, Direction) and len(loose) == 1
                ):
                    signs |= dict.fromkeys(loose)
                elif not block.grouped:
                    single |= dict.fromkeys(loose, declared)
                elif len(loose) > 1 and isinstance(declared, Shares):
                    links.append(Simplex(name, loose, declared))
                elif len(loose) > 1:
                    members = [row.index(slot) for slot in loose]
                    links.append(Sphere(name, loose, _pole(fitted[:, block.index[:, members]])))
                single |= {s: declared for s in row if s.free and s.bounded and block.grouped}
        if len(signs) > MOST_SIGNS:
            raise InputError(
                f"Sampling takes at most {MOST_SIGNS} free signs, not "
                f"{', '.join(slot.name for slot in signs)}. Give some of them with --fix."
            )
        places, self.signs = self._places(list(single)), Signs(list(signs))
        self.intervals = Intervals(
            list(single), list(single.values()), box[:, places], typical[:, places]
        )
        return [self.intervals, *links, self.signs]

    def _locate(self, vector: Array) -> Array:
        parts = [link.locate(vector[..., self._places(link.slots)]) for link in self.links]
        return np.concatenate(parts, axis=-1)

    def _vector(self, at: Array, signs: Array | None = None) -> Array:
        xp = namespace(at)
        parts = [link.place(at[..., p]) for link, p in zip(self.links, self._parts, strict=True)]
        parts[-1] = parts[-1] if signs is None else signs
        base = xp.broadcast_to(self._base, (*at.shape[:-1], len(self._base)))
        return xp.concatenate([base, *parts], axis=-1)[..., self._source]

    def values(self, at: Array, signs: Array | None = None) -> dict[str, Array]:
        """Under NumPy or JAX. Without `signs`, each is the more common one."""
        scales = Scales(*map(namespace(at).asarray, self.scales))
        return self.layout.decode(self._vector(at, signs), scales)

    @property
    def signature(self) -> Hashable:
        """Equal for two that compile to the same code."""
        poles = [link.pole for link in self.links if isinstance(link, Sphere)]
        return self.layout.signature, *(a.tobytes() for a in (*self.scales, self._box, *poles))

    def flat(self, at: Array, signs: Array | None = None) -> Array:
        """One value per entry of the layout's `names`."""
        values = self.values(at, signs)
        return self.layout.flatten(values) if values else at

    def prior(self, priors: Priors) -> tuple[Array, Array]:
        """The mean and SD of each axis's normal prior."""
        mean, sd = np.zeros(len(self.axes)), np.ones(len(self.axes))
        for i, slot in enumerate(self.intervals.slots):
            if ends := setting_for(priors, slot.name, slot.member):
                first, last = (self._coordinate(slot, end)[i] for end in ends)
                if not np.isfinite(last - first):
                    raise InputError(
                        f"The prior of {slot.name}, {ends[0]:g}..{ends[1]:g}, reaches a limit of "
                        f"that parameter. Give a range inside {self._limits(i)}."
                    )
                mean[i], sd[i] = (first + last) / 2, abs(last - first) / (2 * ndtri(0.975))
        return mean, sd

    def _limits(self, axis: int) -> str:
        far = np.outer([-1e3, 1e3], np.arange(len(self.axes)) == axis)
        ends = self.flat(far)[:, self.layout.names.index(self.axes[axis].slot)]
        return "{:.3g}..{:.3g}".format(*np.sort(ends))

    def _coordinate(self, slot: Slot, value: float) -> Array:
        name, _ = self.layout.where[slot.member]
        own = self.layout.blocks[name].index == self._position[slot]
        return self._locate(self._encode({name: np.where(own, value, np.nan)}, self._base))


def _pole(directions: Array) -> Array:
    """The mean of `(people, conditions, members)` directions."""
    unit = np.nan_to_num(directions / np.linalg.norm(directions, axis=-1, keepdims=True))
    total = unit.sum((0, 1))
    return total / np.linalg.norm(total) if total.any() else np.eye(len(total))[0]
