"""A mixture's parameters and inputs, as one of its components sees them.

These are frozen dataclasses and not closures, so that equal mixtures share their compiled code.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Among, Array, Hook, Parameter, Scales, Values

_HOOKS = ("unit", "origin", "floor", "prior_unit", "basis")
_PREFIXES = ("", "log_", "size_")
"""What a layout puts before a declared name, for the further values that it derives."""


@dataclass(frozen=True)
class View:
    names: tuple[tuple[str, str], ...]
    """Each parameter's name in the component, and in the mixture."""
    features: tuple[str, ...] | None = None
    """Those that the component uses, if not all."""
    columns: tuple[int, ...] | None = None
    """Their positions among the mixture's."""

    def outer(self, name: str) -> str:
        """The mixture's name for one of the component's values."""
        names = dict(self.names)
        for prefix in _PREFIXES:
            if name.startswith(prefix) and name.removeprefix(prefix) in names:
                return prefix + names[name.removeprefix(prefix)]
        return name

    def values(self, p: Values) -> dict[str, Array]:
        """Those of the mixture's values that are the component's, under its names."""
        own = (prefix + name for name, _ in self.names for prefix in ("", "log_"))
        return {name: p[self.outer(name)] for name in own if self.outer(name) in p}

    def renamed(self, p: Values) -> dict[str, Array]:
        """The component's values under the mixture's names."""
        return {self.outer(name): value for name, value in p.items()}

    def narrowed(self, array: Array) -> Array:
        """With only the component's features along the last axis."""
        return array if self.columns is None else array[..., np.array(self.columns)]

    def scales(self, whole: Scales) -> Scales:
        return whole._replace(
            center=self.narrowed(whole.center), spread=self.narrowed(whole.spread)
        )

    def inputs(self, x: Inputs, prepared: Any = None) -> Inputs:
        return x.with_features(self.narrowed)._replace(
            prepared=prepared,
            schedule=x.schedule and self.values(x.schedule),
            constants=x.constants and self.values(x.constants),
        )

    def declared(self, parameter: Parameter) -> Parameter:
        """One of the component's declarations, as the mixture makes it."""
        hooks = {name: getattr(parameter, name, None) for name in _HOOKS}
        changes: dict[str, Any] = {n: _Viewed(hook, self) for n, hook in hooks.items() if hook}
        if settle := getattr(parameter, "settle", None):
            changes["settle"] = _Settled(settle, self)
        if parameter.per and self.features:
            changes["per"] = Among(parameter.per, self.features)
        return replace(parameter, **changes)


@dataclass(frozen=True)
class _Viewed:
    hook: Hook
    view: View

    def __call__(self, scales: Scales, p: Values) -> Array:
        return self.hook(self.view.scales(scales), _OnDemand(p, self.view))


@dataclass(frozen=True)
class _Settled:
    settle: Callable[[Array, Scales], Array]
    view: View

    def __call__(self, values: Array, scales: Scales) -> Array:
        return self.settle(values, self.view.scales(scales))


class _OnDemand(dict[str, Array]):
    """A unit's values are decoded only when it asks for them, so they cannot be copied ahead."""

    def __init__(self, p: Mapping[str, Array], view: View):
        self.p, self.view = p, view

    def __missing__(self, name: str) -> Array:
        return self.p[self.view.outer(name)]
