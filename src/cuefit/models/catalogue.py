"""Models by name, with their variants: `gcm+recency`, `bound-1d[size]+lapse`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from inspect import signature
from itertools import combinations
from typing import Any

import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.models import guessing, learning
from cuefit.models.classification import (
    cutoff_bounds,
    linear_bounds,
    noisy_exemplars,
    prototypes,
    quadratic_bounds,
    regions,
    striatal,
)
from cuefit.models.classification import exemplars as categories
from cuefit.models.estimation import association, blend, exemplars, rules
from cuefit.models.model import Model
from cuefit.models.names import Name
from cuefit.models.parameters import Range

Maker = Model | Callable[..., Model]
"""A model, or a function that makes one from options such as `metric`."""

BUILT_IN: Sequence[Maker] = (
    rules.mapping,
    exemplars.exemplar,
    exemplars.exemplar_simple,
    rules.regression,
    rules.unit_weight,
    rules.mean,
    guessing.constant,
    blend.rulex_j,
    rules.quickest,
    exemplars.exemplar_competitive,
    exemplars.cx_com,
    exemplars.exam,
    exemplars.linear_experts,
    exemplars.prototype_estimation,
    association.alm,
    categories.gcm,
    noisy_exemplars.gcm_noise,
    prototypes.prototype,
    *learning.MODELS,
    cutoff_bounds.bound_1d,
    cutoff_bounds.bound_interval,
    cutoff_bounds.bound_conjunctive,
    linear_bounds.bound_linear,
    quadratic_bounds.bound_quadratic,
    quadratic_bounds.bound_optimal,
    regions.bound_ordered,
    regions.bound_stepwise,
    regions.bound_quadrants,
    striatal.striatal,
    guessing.guessing,
    guessing.biased_guessing,
    categories.exemplar_rw,
    prototypes.prototype_rw,
    linear_bounds.bound_distance,
    striatal.bound_rw,
)

STANDARD = {
    "estimation": "mapping exemplar exemplar-simple regression unit-weight mean constant",
    "classification": "gcm prototype bound-1d bound-conjunctive bound-linear bound-quadratic "
    "bound-optimal guessing biased-guessing",
    "speeded": "exemplar-rw prototype-rw bound-distance bound-rw",
}
_MANY_LABELS = "gcm prototype bound-ordered {} striatal guessing biased-guessing"

_OF_DATA = ("task", "n_labels")
"""Arguments of a `Maker` that the data settle, and that are no options of a run."""

DECAY = Range(0, typical=(0, 0.2), limits=(0, 5))
ERRORS = ("lognormal", "truncated")
VARIANTS = ("recency", "past", "lapse", *ERRORS)


def standard(task: str, n_labels: int) -> list[str]:
    """The names of a task's standard set. With more than two labels, the bounds are others."""
    if n_labels > 2:
        return _MANY_LABELS.format("bound-stepwise" if n_labels == 3 else "bound-quadrants").split()
    return STANDARD[task].split()


def _default(entry: Maker) -> Model:
    return entry if isinstance(entry, Model) else entry()


def list_models(own: Iterable[Model] = ()) -> pd.DataFrame:
    """List the models.

    Parameters
    ----------
    own : iterable of Model
        Models of your own, to list after the built-in ones.

    Returns
    -------
    pandas.DataFrame
        One row per model: its task, strategy and parameters, what it says, and its source.
    """

    def row(model: Model) -> tuple[str, ...]:
        names = [
            name + (f"_<{'term' if callable(each.per) else each.per}>" if each.per else "")
            for name, each in model.parameters.items()
        ]
        return model.name, model.task, model.strategy, ", ".join(names), model.about, model.source

    columns = ["model", "task", "strategy", "parameters", "about", "source"]
    return pd.DataFrame([row(_default(each)) for each in _entries(own).values()], columns=columns)


def _entries(own: Iterable[Model]) -> dict[str, Maker]:
    return {_default(entry).name: entry for entry in (*BUILT_IN, *own)}


def find_model(name: str, own: Iterable[Model] = (), **options: Any) -> Model:
    """Look a model up by its name.

    Parameters
    ----------
    name : str
        In any letter case, perhaps with features and variants: "gcm[size,angle]+recency".
    own : iterable of Model
        Models of your own, which the name may refer to.
    **options
        Such as `metric`. Those that this model does not take are passed over.

    Returns
    -------
    Model

    Examples
    --------
    >>> import cuefit
    >>> cuefit.find_model("gcm+recency")
    Model('gcm+recency', classification, parameters: c, w, gamma, bias, decay)
    """
    return made(spelt(name, own), own, options)


def spelt(text: str, own: Iterable[Model]) -> Name:
    """The parts of a name, with its family in the catalogue's own letter case."""
    name, families = Name.parse(text), list(_entries(own))
    for family in reversed(families):
        if family.casefold() == name.family.casefold():
            return name._replace(family=family)
    raise unknown("model", name.family, families)


def made(name: Name, own: Iterable[Model], options: dict[str, Any]) -> Model:
    entry = _entries(own)[name.family]
    takes = {} if isinstance(entry, Model) else signature(entry).parameters
    switches = [key for key, each in takes.items() if each.default is False]
    for variant in set(name.variants) - {*VARIANTS, *switches}:
        raise unknown("variant", variant, (*VARIANTS, *switches), repr(str(name)))
    options = options | dict.fromkeys(name.variants, True)
    values = {key: options.get(key) or each.default for key, each in takes.items()}
    found = entry
    if not isinstance(found, Model):
        taken = {key: value for key, value in values.items() if key not in (*switches, *_OF_DATA)}
        found = found(**values)
        found = replace(found, options={**taken, **found.options})
        if values.get("equal"):  # no weight is left to make up for a feature's unit
            found = replace(found, unit_free=False)
    for variant in (variant for variant in VARIANTS if variant in name.variants):
        if not allows(found, variant):
            raise InputError(f"Model {found.name!r} has no variant +{variant}.")
        found = with_variant(found, variant)
    return replace(found, name=str(name), features=name.features or found.features)


def takes_either_task(name: Name, own: Iterable[Model]) -> bool:
    entry = _entries(own)[name.family]
    return not isinstance(entry, Model) and "task" in signature(entry).parameters


def allows(model: Model, variant: str) -> bool:
    if variant == "lapse":
        guesses = model.strategy == "guessing" and model.task != "estimation"
        return not guesses and not model.response
    if variant in ERRORS:
        other = model.variants & {*ERRORS} - {variant}
        return model.task == "estimation" and not model.response and not other
    if variant == "past":
        return model.memory != "none"
    return model.memory != "none" and not model.learns and model.strategy in ("exemplar", "blend")


def with_variant(model: Model, variant: str) -> Model:
    """The model with lapses, other errors, or past-only memory, if it allows the variant."""
    if not allows(model, variant) or variant in model.variants:
        return model
    nests = [nested._replace(model=with_variant(nested.model, variant)) for nested in model.nests]
    if variant in ("lapse", *ERRORS):  # these change only its response
        return replace(model, variants=model.variants | {variant}, nests=nests)
    if model.learns:
        return model
    model = replace(model, variants=model.variants | {variant, "past"}, nests=nests, memory="past")
    if variant == "past":
        return model
    if "decay" in model.parameters:
        raise InputError(f"+recency adds the parameter 'decay'. Rename it in model {model.name!r}.")
    return replace(
        model,
        parameters={**model.parameters, "decay": DECAY},
        special_cases=[*model.special_cases, {"decay": 0.0}],
        search="global",
    )


def for_features(model: Model, features: Sequence[str]) -> list[Model]:
    """A model of one or two features stands for one copy per feature or pair."""
    if model.features or model.n_features is None:
        return [model]
    names_its_feature = model.n_features == 1 and model.strategy == "rule"
    if model.n_features >= len(features) and not names_its_feature:
        return [model]
    return [
        replace(model, name=str(model.parts._replace(features=used)), features=used)
        for used in combinations(features, model.n_features)
    ]
