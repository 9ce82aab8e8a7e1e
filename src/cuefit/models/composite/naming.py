"""What a mixture calls its components and their parameters, and so which of these are shared."""

from collections.abc import Sequence

from cuefit.errors import unknown
from cuefit.models.model import Model
from cuefit.models.parameters import Range

OWN = "own"
"""The variant `+own` parts all of a component's parameters from the others', and `+own_c` one."""


def is_own(variant: str) -> bool:
    return variant.partition("_")[0] == OWN


def titles(components: Sequence[Model]) -> list[str]:
    """Each component's family; where two have the same, with its features, or else its place."""
    found = [each.family for each in components]
    for further in (lambda i: components[i].features or (), lambda i: [str(i + 1)]):
        found = [
            "_".join([title, *further(i)]) if found.count(title) > 1 else title
            for i, title in enumerate(found)
        ]
    return found


def _partable(model: Model) -> list[str]:
    """Its parameters, and the SD of any estimates, which the response would otherwise add."""
    return [*model.parameters, *(["sigma"] if model.estimates else [])]


def check_parted(model: Model) -> None:
    known = [name.casefold() for name in _partable(model)]
    for variant in filter(is_own, model.parts.variants):
        if variant != OWN and (name := variant.removeprefix(f"{OWN}_")) not in known:
            raise unknown("parameter", name, _partable(model), f"model {model.name!r}")


def _meaning(model: Model, name: str) -> object:
    """Two parameters of one name can be one only if this is equal."""
    if name not in model.parameters:
        return None
    declared = model.parameters[name]
    kind = (declared.whole, declared.preset) if isinstance(declared, Range) else type(declared)
    features = tuple(each.casefold() for each in model.features or ())
    return kind, declared.low, declared.high, declared.per, features


def parameter_names(components: Sequence[Model]) -> list[dict[str, str]]:
    """For each component, the mixture's name for each of its parameters."""

    def asked_apart(model: Model, name: str) -> bool:
        return not {OWN, f"{OWN}_{name.casefold()}"}.isdisjoint(model.parts.variants)

    def apart(model: Model, name: str) -> bool:
        rivals = [m for m in components if m is not model and name in _partable(m)]
        if name == "share" or (rivals and asked_apart(model, name)):
            return True
        sharing = (each for each in rivals if not asked_apart(each, name))
        return any(_meaning(each, name) != _meaning(model, name) for each in sharing)

    found = [
        {name: f"{title}_{name}" if apart(model, name) else name for name in _partable(model)}
        for model, title in zip(components, titles(components), strict=True)
    ]
    # The response always has a plain `sigma`, which must not be left without a use.
    if components[0].estimates and all(names["sigma"] != "sigma" for names in found):
        found[0]["sigma"] = "sigma"
    return found
