"""Which models a run has, with which variants and options."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cuefit.data.study import Study
from cuefit.engine.settings import Constraints
from cuefit.errors import InputError, unknown
from cuefit.fitting.settings import ModelSettings, Settings
from cuefit.models import catalogue
from cuefit.models.model import Model

SLIPS = 0.005
"""The share of guesses that the standard classification models allow for. Without any, a single
slip of the finger would refute a sharp rule."""
EMBEDDING = 100
"""More features than this are the coordinates of one space, and mean nothing one by one."""


def named(settings: Settings, own: Sequence[Model], **defaults: Any) -> list[Model]:
    return [_find(name, settings, own, **defaults) for name in settings.models]


def required_task(settings: Settings, own: Sequence[Model], task: str | None) -> str | None:
    """That of the data, as far as the models and --task settle it."""
    models = [
        m for m in named(settings, own, task=task) if not catalogue.takes_either_task(m.parts, own)
    ]
    by_task = {model.task: model.name for model in models}
    if len(by_task) > 1:
        kinds = ", ".join(f"{name} ({task})" for task, name in by_task.items())
        raise InputError(
            f"These models predict different things and cannot be compared: {kinds}. "
            "Fit each kind in a run of its own."
        )
    if models and task not in (None, models[0].data_task):
        first = models[0]
        raise InputError(f"Model {first.name!r} is for {first.data_task}, but --task is {task}.")
    return models[0].data_task if models else task


def required_questions(settings: Settings, own: Sequence[Model]) -> tuple[str, ...]:
    """A model such as `recognition` says by its name what the trials ask."""
    asks = {model.asks for model in named(settings, own)} - {()}
    if len(asks) > 1:
        raise InputError(
            "These models answer different questions. To fit them with shared parameters, name "
            "gcm, and give each question its rows, as --ask recognition:phase=test."
        )
    return asks.pop() if asks else ()


def _find(text: str, settings: Settings, own: Sequence[Model], **defaults: Any) -> Model:
    name = catalogue.spelt(text, own)
    return catalogue.made(name, own, defaults | settings.for_model(name).given())


def _suiting(study: Study) -> dict[str, Any]:
    """The models' options whose defaults depend on the data."""
    return {
        "task": study.task,
        "n_labels": max(len(study.labels), 2),
        "equal": study.distances is not None,  # a matrix has no features to weight
        "prototypes": _usual_prototypes(study),
    }


def _usual_prototypes(study: Study) -> str:
    """On a binary feature, a centroid differs from the mode only as another weight would."""
    if study.prototypes is not None:
        return "given"
    trained, _ = study.remembered
    binary = [len(np.unique(feature)) <= 2 for feature in trained.T]
    if all(binary):
        return "modal"
    return "by-feature" if any(binary) else "centroid"


def chosen(
    study: Study, settings: Settings, own: Sequence[Model]
) -> tuple[list[Model], Settings, list[str]]:
    """The run's models; the settings with those filled in; and notes on the standard set."""
    defaults, notes = _suiting(study), []
    models = named(settings, own, **defaults)
    if not models:
        for name in catalogue.standard(study.task, len(study.labels)):
            model = _find(name, settings, (), **defaults)
            # BIC's penalty for hundreds of weights would call the best of learners a guesser.
            if _is_embedding(study) and "w" in model.parameters:
                model = _find(f"{name}+equal", settings, (), **defaults)
            if reason := _not_standard(study, model):
                notes.append(f"{model.name} was left out of the standard set: {reason}.")
            else:
                models.append(model)
        models += own
        choices = (each for each in models if each.task != "estimation")
        if (
            settings.lapse is None
            and study.asks != ("typicality",)
            and any(catalogue.allows(each, "lapse") for each in choices)
        ):
            settings = replace(settings, lapse=SLIPS)
    settings = replace(settings, models=settings.models or tuple(model.name for model in models))
    _check_matrix(study, settings, models)
    _check_prototypes(study, models)
    models = [catalogue.with_each(m, lambda e: catalogue.answering(e, study.asks)) for m in models]
    models = [each for model in models for each in catalogue.for_features(model, study.features)]
    if len({model.name for model in models}) < len(models):
        raise InputError("--models names one model twice.")
    for key, option in _idle_options(settings, models):
        typed = option.replace("_", "-")
        flag = f"--{typed}" if key is None else f"The option {option} of model {key!r}"
        concerned = ", ".join(model.name for model in concerning(key, models))
        raise InputError(f"{flag} would change none of these models: {concerned}. Leave it out.")
    return [_with_variants(model, settings) for model in models], settings, notes


def _check_matrix(study: Study, settings: Settings, models: Sequence[Model]) -> None:
    """Refuse what needs features, if a matrix takes their place."""
    if not study.distances:
        return
    given = study.distances.option
    for model in (part for each in models for part in each.components or [each]):
        if not model.takes_distances:
            raise InputError(
                f"Model {model.name!r} is defined on features, which {given} does not give. Choose "
                "an exemplar model, or find coordinates for the stimuli with `cuefit scale`."
            )
    for _, section in settings.sections:
        for option in sorted(section.given().keys() & {"metric", "feature_units"}):
            flag = "--" + option.replace("_", "-")
            raise InputError(f"{flag} is about features, and {given} has none. Leave it out.")


def _check_prototypes(study: Study, models: Sequence[Model]) -> None:
    users = [model.name for model in models if model.options.get("prototypes") == "given"]
    if users and study.prototypes is None:
        raise InputError("--prototypes given needs their table. Give --prototype-table FILE.")
    built_in = {*catalogue.list_models()["model"]} if study.prototypes is not None else set()
    parts = (name.family for model in models for name in model.parts.components)
    if built_in and not users and built_in.issuperset(parts):
        names = ", ".join(model.name for model in models)
        raise InputError(
            f"--prototype-table is used by none of these models: {names}. Leave it out."
        )


def _is_embedding(study: Study) -> bool:
    return study.task != "estimation" and len(study.features) > EMBEDDING


def _not_standard(study: Study, model: Model) -> str:
    """Why these data cannot support the model, if they cannot."""
    features, labels = len(study.features), len(study.labels)
    if reason := catalogue.cannot_answer(model, study.asks):
        return reason
    if study.distances and not model.takes_distances:
        return "it is defined on features, which a matrix does not give"
    if wanted := model.other_labels(labels):
        return f"it takes {wanted} categories, and there are {labels}"
    if _is_embedding(study) and model.bound is not None:
        return f"rules and bounds suit a few features, and there are {features}"
    if model.n_features not in (None, 1, features):
        pairs = "; name it in --models to fit each pair" if features > model.n_features else ""
        return f"it takes {model.n_features} features, not {features}{pairs}"
    if model.memory != "none" and not (study.exemplars or study.trains.any()):
        return "it needs training, from --feedback or --exemplars"
    return ""


def _with_variants(model: Model, settings: Settings) -> Model:
    """`--memory recency`, `--errors` and `--lapse` apply to each model that allows them."""
    own = settings.for_model(model.parts)
    if own.memory == "recency":
        model = catalogue.with_variant(model, "recency")
    if own.errors in catalogue.ERRORS:
        model = catalogue.with_variant(model, str(own.errors))
    return catalogue.with_variant(model, "lapse") if own.lapse else model


def concerning(key: str | None, models: Sequence[Model]) -> list[Model]:
    """The models that a section of the settings is about. None is the general section."""
    found = [model for model in models if key is None or key in model.parts.known_as]
    if not found:
        raise unknown("model", str(key), [model.name for model in models], "this analysis")
    return found


def _affects(option: str, value: object, model: Model) -> bool:
    if option == "memory" and value == "all":
        return model.memory == "all"
    if option == "errors" and value == "normal":
        return catalogue.allows(model, "truncated") and catalogue.allows(model, "lognormal")
    if option in ("memory", "errors"):
        return catalogue.allows(model, str(value))
    if option == "lapse":
        return not value or catalogue.allows(model, "lapse")
    if option == "scale":
        return model.task == "estimation"
    return option == "feature_units" or option in model.options


def _idle_options(settings: Settings, models: Sequence[Model]) -> Iterator[tuple[str | None, str]]:
    options = [name for name in ModelSettings.names() if name not in Constraints.names()]
    for key, section in settings.sections:
        for option in options:
            value = getattr(section, option)
            concerned = [  # but not those whose own section says otherwise
                model
                for model in concerning(key, models)
                if getattr(settings.for_model(model.parts), option) == value
            ]
            if value is not None and not any(_affects(option, value, m) for m in concerned):
                yield key, option


def without_idle_options(settings: Settings, own: Sequence[Model] = ()) -> Settings:
    """The settings less the options that affect none of their `models`, which must be listed."""
    models = named(settings, own)
    # A section may name one of the copies that a model of single features stands for.
    models += [_find(key, settings, own) for key in settings.per_model]
    for key, option in list(_idle_options(settings, models)):
        if key is None:
            settings = replace(settings, **{option: None})  # type: ignore[arg-type]
        else:
            section = replace(settings.per_model[key], **{option: None})  # type: ignore[arg-type]
            settings = replace(settings, per_model={**settings.per_model, key: section})
    return settings
