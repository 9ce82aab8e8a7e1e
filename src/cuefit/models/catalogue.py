"""Models by name, with their variants: `gcm+recency`, `bound-1d[size]+lapse`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from inspect import signature
from itertools import combinations, product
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
from cuefit.models.composite import naming
from cuefit.models.composite.mixtures import feature_units, mixed, with_each
from cuefit.models.composite.questions import answering, cannot_answer
from cuefit.models.estimation import association, blend, exemplars, rules
from cuefit.models.model import Model
from cuefit.models.names import MIXED, Name
from cuefit.models.parameters import Range

__all__ = ["answering", "cannot_answer", "with_each"]  # beside its own names, for `fitting`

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
    categories.recognition,
    categories.typicality,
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


def counterparts(model: Model, n_labels: int) -> list[str]:
    """The built-in models of the same strategy that take this number of labels."""

    def kind(each: Model) -> tuple[str, ...]:
        return each.task, each.strategy, each.memory

    others = (find_model(name, n_labels=n_labels) for name in _entries(()))
    return [e.name for e in others if kind(e) == kind(model) and not e.other_labels(n_labels)]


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
        In any letter case, perhaps with features and variants: "gcm[size,angle]+recency". A
        mixture joins such names: "gcm~prototype".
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
    if len(name.components) > 1:
        return Name(MIXED.join(str(spelt(str(each), own)) for each in name.components))
    raise unknown("model", name.family, families)


def made(name: Name, own: Iterable[Model], options: dict[str, Any]) -> Model:
    if name.family not in _entries(own):
        return _mixture(name, own, options)
    entry = _entries(own)[name.family]
    takes = {} if isinstance(entry, Model) else signature(entry).parameters
    switches = [key for key, each in takes.items() if each.default is False]
    for variant in set(name.variants) - {*VARIANTS, *switches}:
        raise unknown("variant", variant, (*VARIANTS, *switches), repr(str(name)))
    if len(errors := [each for each in ERRORS if each in name.variants]) > 1:
        raise InputError(f"Model {str(name)!r} can have only one of +{' and +'.join(errors)}.")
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


def _mixture(name: Name, own: Iterable[Model], options: dict[str, Any]) -> Model:
    settled = [
        made(_shared(e), own, options) for e in name.components if not takes_either_task(e, own)
    ]
    options = options | ({"task": settled[0].data_task} if settled else {})
    components = [
        replace(made(_shared(each), own, options), name=str(each)) for each in name.components
    ]
    if len(feature_units(components)) > 1 and not options.get("feature_units"):
        kinds = ", ".join(f"{each.name} ({each.feature_units})" for each in components)
        raise InputError(
            f"These models rescale the features differently: {kinds}. Give --feature-units to "
            "choose one way for their mixture."
        )
    return mixed(components)


def _shared(name: Name) -> Name:
    """Without the variants that only a mixture knows."""
    return name._replace(variants=tuple(each for each in name.variants if not naming.is_own(each)))


def takes_either_task(name: Name, own: Iterable[Model]) -> bool:
    if name.family not in _entries(own):
        return all(takes_either_task(each, own) for each in name.components)
    entry = _entries(own)[name.family]
    return not isinstance(entry, Model) and "task" in signature(entry).parameters


def allows(model: Model, variant: str) -> bool:
    if model.components:  # they have one response between them, and a memory each
        enough = all if variant in ("lapse", *ERRORS) else any
        return enough(allows(each, variant) for each in model.components)
    if variant == "lapse":
        guesses = model.strategy == "guessing" and model.task != "estimation"
        return not guesses and not model.response and model.asks != ("typicality",)
    if variant in ERRORS:
        other = model.variants & {*ERRORS} - {variant}
        return model.task == "estimation" and not model.response and not other
    if variant == "past":
        return model.memory != "none"
    return model.memory != "none" and not model.learns and model.strategy in ("exemplar", "blend")


def with_variant(model: Model, variant: str) -> Model:
    """The model with lapses, other errors, or past-only memory, if it allows the variant."""
    if model.components and allows(model, variant):
        return with_each(model, lambda each: with_variant(each, variant))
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
    if model.components:
        return _mixtures_for(model, features)
    if model.features or model.n_features is None:
        return [model]
    names_its_feature = model.n_features == 1 and model.strategy == "rule"
    if model.n_features >= len(features) and not names_its_feature:
        return [model]
    return [
        replace(model, name=str(model.parts._replace(features=used)), features=used)
        for used in combinations(features, model.n_features)
    ]


def _mixtures_for(model: Model, features: Sequence[str]) -> list[Model]:
    """One for each set of its components' copies. `bound-1d~bound-1d` mixes two different rules."""
    found: dict[frozenset[str], Model] = {}
    for each in model.components:
        naming.check_parted(each)
    for copies in product(*(for_features(each, features) for each in model.components)):
        for each in copies:
            if each.n_features not in (None, count := len(each.features or features)):
                raise InputError(
                    f"Model {each.name!r} needs {each.n_features} features, but has {count}."
                )
        if len(names := frozenset(each.name for each in copies)) == len(copies):
            found.setdefault(names, mixed(copies, features))
    if not found:
        raise InputError(
            f"Model {model.name!r} mixes a model with itself. Part something: gcm~gcm+own_c."
        )
    return list(found.values())
