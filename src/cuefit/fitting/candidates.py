"""Give each model of a run its response, its memory, its units and its constraints."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from cuefit.data.study import Study
from cuefit.engine.candidate import Candidate
from cuefit.engine.constraints import setting_for
from cuefit.engine.ties import Tie
from cuefit.errors import InputError, unknown
from cuefit.fitting.settings import ModelSettings, Settings
from cuefit.models.catalogue import with_each
from cuefit.models.guard import guarded
from cuefit.models.model import Model
from cuefit.models.parameters import member_names
from cuefit.problems.builder import Builder
from cuefit.problems.units import study_units
from cuefit.responses.choices import Choices
from cuefit.responses.densities import Densities, Lognormal, Normal, Truncated
from cuefit.responses.estimates import Estimates
from cuefit.responses.joint import Joint
from cuefit.responses.questions import Questions
from cuefit.responses.response import Response
from cuefit.responses.wssd import TimedWssd, Wssd, WssdOfMeans

_MOST_FORMULAS = 24
"""An embedding has hundreds of features, whose formulas would fill pages."""


def varying(study: Study, settings: Settings) -> list[str]:
    """The columns by which some parameter varies, as the study spells them."""
    columns = (column for _, section in settings.sections for column in section.vary.values())
    return list(dict.fromkeys(str(study.column(column).name) for column in columns))


def made(
    builder: Builder,
    settings: Settings,
    models: Sequence[Model],
    own: Sequence[Model],
    trained: bool,
) -> tuple[tuple[Candidate, ...], dict[str, Any]]:
    """The candidates, and the settings that were chosen for them by default.

    If `trained`, the default memory is the one that is left once training has ended.
    """
    study, sections = builder.study, [settings.for_model(model.parts) for model in models]
    ordered = [m.name for m, each in zip(models, sections, strict=True) if _wants_order(m, each)]
    objective = _objective(study, models[0].task, settings.objective, ordered)
    usual = "past" if has_order(study) and objective != "wssd" and not trained else "all"
    candidates, defaults = [], {}
    for model, section in zip(models, sections, strict=True):
        chosen: dict[str, Any] = {"memory": usual} if model.memory == "all" else {}
        chosen |= {"feature_units": model.feature_units, **model.options}
        if study.distances:  # these were never chosen, and could not be given
            chosen |= {"feature_units": None, "metric": None}
        given = section.given()
        defaults[model.name] = {n: v for n, v in chosen.items() if n not in given and v is not None}
        section = section.updated(defaults[model.name])
        candidates.append(_candidate(builder, model, section, settings, objective, own))
    _check_scales(candidates)
    chosen = {} if settings.objective else {"objective": objective}
    return tuple(_with_own_ties(candidates, settings)), {"fit": chosen, "models": defaults}


def has_order(study: Study) -> bool:
    """Whether memory fills trial by trial, and not from a table of exemplars or of counts."""
    return not study.exemplars and not study.reading.summarised and bool((study.count == 1).all())


def _wants_order(model: Model, settings: ModelSettings) -> bool:
    asked = settings.memory in ("past", "recency") and model.memory != "none"
    return asked or model.memory == "past" or model.sees_responses


def _objective(study: Study, task: str, asked: str | None, ordered: list[str]) -> str:
    if asked == "wssd" and task == "estimation":
        raise InputError("WSSD is for choices. Leave --objective out to fit estimates.")
    if asked == "wssd" and study.asks:
        raise InputError("The questions of --ask are fitted by likelihood. Leave --objective out.")
    if task == "speeded" and study.rt is None and study.reading.response:
        raise InputError("These models predict response times. Name their column with --rt.")
    if asked == "wssd" and ordered:
        raise InputError(
            f"WSSD pools trials, which {ordered[0]!r} tells apart. Use --objective likelihood."
        )
    return asked or ("wssd" if task == "speeded" and not ordered else "likelihood")


def _response(study: Study, model: Model, own: ModelSettings, objective: str) -> Response:
    reading, lapses, slips = study.reading, "lapse" in model.variants, _has_slips(model, own)
    if model.response:
        if model.response.objective != objective:
            raise InputError(f"Model {model.name!r} needs --objective {model.response.objective}.")
        return model.response
    if model.asks:
        ratings = (
            Densities(errors=Normal(), competes=False, guesses=None)
            if model.components
            else Estimates()
        )
        choices = Choices(lapses=lapses, slips=slips)
        return Questions(tuple((q, ratings if q == "typicality" else choices) for q in model.asks))
    if model.task == "estimation":
        return _estimates(study, model, own.scale)
    if model.task == "classification":
        return (Wssd if objective == "wssd" else Choices)(lapses=lapses, slips=slips)
    deadline, counted = (reading.deadline or np.inf) * reading.ms_per_unit, (study.count > 1).any()
    if objective == "wssd":
        means_only = bool(reading.rt and not reading.rt_sd and counted)
        return (WssdOfMeans if means_only else TimedWssd)(
            lapses=lapses, slips=slips, deadline=deadline
        )
    if reading.summarised or reading.rt_sd or (study.rt is not None and counted):
        raise InputError(
            "The likelihood of choice and RT needs each trial's own RT, but these rows are "
            "summaries. Give one row per trial, or use --objective wssd."
        )
    trimmed = bool(reading.min_rt or reading.trim_sd)
    return Joint(lapses=lapses, deadline=deadline, trimmed=trimmed)


def _estimates(study: Study, model: Model, scale: tuple[float, float] | None) -> Response:
    for variant in sorted(model.variants & {"truncated", "lapse"}) if not scale else ():
        what = "truncated errors" if variant == "truncated" else "lapses"
        raise InputError(
            f"Model {model.name!r} needs the ends of the response scale for its {what}. "
            "Give them as --scale 0..100."
        )
    errors, guesses = Normal(), scale if "lapse" in model.variants else None
    if scale and "truncated" in model.variants:
        errors = Truncated(*scale)
    if "lognormal" in model.variants:
        if guesses and guesses[0] <= 0:
            guesses = 0.0, guesses[1]
        values = np.r_[
            study.response, study.feedback, study.exemplars.feedback if study.exemplars else 1
        ]
        errors = Lognormal(10 ** np.floor(np.log10(values[values > 0].min(initial=1)) - 2))
    if errors == Normal() and not (guesses or model.competes or model.components):
        return Estimates()
    return Densities(errors=errors, competes=model.competes, guesses=guesses)


def _candidate(
    builder: Builder,
    model: Model,
    own: ModelSettings,
    run: Settings,
    objective: str,
    users: Sequence[Model],
) -> Candidate:
    study = builder.study
    position = {feature.casefold(): i for i, feature in enumerate(study.features)}
    for feature in model.features or ():
        if feature.casefold() not in position:
            raise unknown("feature", feature, study.features, f"model {model.name!r}")
    columns = tuple(position[f.casefold()] for f in model.features or study.features)
    slips = _has_slips(model, own)
    response = _response(study, model, own, objective)
    for name in model.parameters.keys() & response.parameters.keys():
        raise InputError(f"cuefit adds {name!r} itself. Rename it in model {model.name!r}.")
    memory = _memory(builder, model, own)
    vary = {name: str(study.column(column).name) for name, column in own.vary.items()}
    return Candidate(
        model=response.adapt(_guarded(model, users) if memory == "past" else model),
        response=response,
        settings=replace(own, vary=vary, fix={"lapse": own.lapse, **own.fix} if slips else own.fix),  # type: ignore[dict-item]
        memory=memory,
        units=own.feature_units or model.feature_units,
        features=tuple(study.features[i] for i in columns),
        columns=columns,
        labels=study.labels,
        distances=study.distances,
        seed=run.seed,
        starts=run.starts,
    )


def _guarded(model: Model, users: Sequence[Model]) -> Model:
    """With a guard on whatever the user wrote: the model, or some components of a mixture."""
    families = {each.family for each in users}
    if families.isdisjoint(each.family for each in (model, *model.components)):
        return model
    return with_each(
        model, lambda each: guarded(each) if families & {each.family, model.family} else each
    )


def _has_slips(model: Model, own: ModelSettings) -> bool:
    """Whether `lapse` is a fixed rate, which no constraint or variant of the user's replaces."""
    constraints = (own.fix, own.bounds, own.tie, own.start, own.vary)
    replaced = any(setting_for(each, "lapse") is not None for each in constraints)
    replaced |= any("lapse" in name.variants for name in model.parts.components)
    return isinstance(own.lapse, float) and "lapse" in model.variants and not replaced


def _memory(builder: Builder, model: Model, own: ModelSettings) -> str:
    """Where all of the training came first, past-only memory is all of it, which is faster."""
    study, name, memory = builder.study, f"Model {model.name!r}", model.memory
    if _wants_order(model, own):
        if not has_order(study):
            raise InputError(
                f"{name} learns trial by trial: it needs one row per trial, with --feedback."
            )
        if model.sees_responses or builder.order_matters:
            memory = "past"
    needed = {"train", "memory_by", "labels"} if model.memory != "none" else set()
    needed |= {"where"} if _wants_order(model, own) else set()
    needed |= {"trial_order"} if memory == "past" else set()
    if questions := [text for option, text in study.questions.items() if option in needed]:
        raise InputError("\n\n".join(questions))
    if model.memory != "none" and not (study.exemplars or study.trains.any()):
        raise InputError(
            f"{name} needs training. Name the column with --feedback, or give --exemplars."
        )
    return memory


def _check_scales(candidates: Sequence[Candidate]) -> None:
    scales = {candidate.response.scale: candidate.name for candidate in candidates}
    if len(scales) > 1:
        kinds = ", ".join(f"{name} ({scale})" for scale, name in scales.items())
        raise InputError(
            f"These models' responses are on different scales and cannot be compared: {kinds}."
        )


def _with_own_ties(candidates: Sequence[Candidate], settings: Settings) -> list[Candidate]:
    """A general tie applies to the models that have all of its parameters, if any has."""
    candidates = list(candidates)
    for name, formula in settings.tie.items():
        able = [_can_tie(candidate, name, formula) for candidate in candidates]
        for i, candidate in enumerate(candidates if any(able) else ()):
            ties = candidate.settings.tie
            if not able[i] and ties.get(name) == formula:
                others = {key: each for key, each in ties.items() if key != name}
                candidates[i] = replace(candidate, settings=replace(candidate.settings, tie=others))
    return candidates


def _can_tie(candidate: Candidate, name: str, formula: str) -> bool:
    declared = {**candidate.model.parameters, **candidate.response.parameters}
    members = [
        member
        for key, each in declared.items()
        for member in member_names(key, each.per, candidate.features, candidate.labels)
    ]
    with suppress(InputError):
        Tie.parse(formula, members)
        return setting_for({name: True}, *members) is not None
    return False


def unit_notes(study: Study, candidates: Sequence[Candidate]) -> list[str]:
    """Estimates are in the rescaled units, so a reader needs to know what those are."""
    notes = []
    for kind in dict.fromkeys(each.units for each in candidates if each.units != "given"):
        names = ", ".join(each.name for each in candidates if each.units == kind)
        how = "to run from 0 to 1 over each participant's training stimuli"
        if kind != "trained":
            scales = zip(study.features, *study_units(study, kind), strict=True)
            formulas = [f"({name} - {origin:.6g}) / {unit:.6g}" for name, origin, unit in scales]
            if len(formulas) > _MOST_FORMULAS:
                formulas[2:] = ["and so on"]
            how = f"by their {'range' if kind == 'range' else 'SD'} in the whole study"
            how += f", as {', '.join(formulas)}"
        notes.append(
            f"For {names}, the features were rescaled {how}; estimates are in these units."
        )
    return notes
