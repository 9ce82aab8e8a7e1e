"""Match models and settings to a study, and refuse what cannot be fitted or compared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cuefit.data.read import for_task, read
from cuefit.data.reading import Reading
from cuefit.data.study import Study
from cuefit.engine.candidate import Candidate
from cuefit.engine.constraints import matches
from cuefit.engine.design import Design, Designer
from cuefit.engine.simulation import Simulator
from cuefit.errors import InputError, unknown
from cuefit.fitting.settings import Settings, family
from cuefit.models import catalogue
from cuefit.models.model import Model
from cuefit.responses.joint import Joint
from cuefit.responses.response import Choices, Estimates, Objective, Wssd

Models = str | Model | Sequence[str | Model] | None

MOST_CONDITIONS = 100


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that a fit needs, checked."""

    study: Study
    settings: Settings
    candidates: tuple[Candidate, ...]
    own: tuple[Model, ...] = ()
    """The user's own models."""
    _designs: dict[Any, list[Design | None]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def designer(self) -> Designer:
        columns = [column for c in self.candidates for column in c.settings.vary.values()]
        return Designer(self.study, list(dict.fromkeys(columns)))

    def candidate(self, name: str) -> Candidate:
        named = {candidate.name: candidate for candidate in self.candidates}
        if name not in named:
            raise unknown("model", name, named, "this analysis")
        return named[name]

    def designs(self, candidate: Candidate, hide: bool = True) -> list[Design | None]:
        """One per row of `study.groups`, or None for a group without trials."""
        key = (candidate.model.memory, hide)
        if key not in self._designs:
            self._designs[key] = [
                self.designer.design(group, *key) if len(rows) else None
                for group, rows in enumerate(self.designer.rows)
            ]
        return self._designs[key]


def make_plan(
    source: Any, models: Models = None, own: Sequence[Model] = (), **options: Any
) -> Plan:
    """Read and check all that `fit` is given. `own` are further models that names may refer to."""
    for name in options.keys() - {*Reading.names(), *Settings.names()}:
        raise unknown("option", name, [*Reading.names(), *Settings.names()])
    asked = [models] if isinstance(models, Model) else models or ()
    own = [*own, *(each for each in asked if isinstance(each, Model))]
    names = asked if isinstance(asked, str) else [getattr(m, "name", m) for m in asked]
    reading = {name: options.pop(name) for name in Reading.names() if name in options}
    return plan_for(source, Reading(**reading), Settings.of({"models": names, **options}), own)


def plan_for(source: Any, reading: Reading, settings: Settings, own: Sequence[Model] = ()) -> Plan:
    names = settings.models or [model.name for model in own if not reading.task]
    named = [_find(name, settings, own) for name in names]
    study = _study(source, reading, named)
    if not study.features:
        raise InputError("Name the columns that describe the stimuli with --features.")
    models = named or [*_standard(study, settings), *own]
    settings = replace(settings, models=settings.models or tuple(model.name for model in models))
    models = [
        _with_variants(each, settings)
        for m in models
        for each in catalogue.for_features(m, study.features)
    ]
    if len({model.name for model in models}) < len(models):
        raise InputError("--models names one model twice.")
    if settings.cross_validate and settings.split_by == "trial" and (study.count > 1).any():
        raise InputError("--split-by trial needs one row per trial. Use --split-by stimulus.")
    objective = _objective(study, models, settings.objective)
    candidates = tuple(_candidate(study, objective.adapt(m), objective, settings) for m in models)
    plan = Plan(study, settings, candidates, tuple(own))
    _check_names(plan)
    if isinstance(objective, Joint):
        _check_walks(plan)
    return plan


def _find(name: str, settings: Settings, own: Sequence[Model]) -> Model:
    name = catalogue.find_model(name, own).name  # as the per-model settings spell it
    return catalogue.find_model(name, own, **settings.for_model(name).given())


def _with_variants(model: Model, settings: Settings) -> Model:
    """`--memory` and `--lapse` apply to each model that allows them."""
    own = settings.for_model(model.name)
    wanted = {
        "recency": own.memory == "recency",
        "past": own.memory in ("past", "recency"),
        "lapse": own.lapse,
    }
    for variant in (variant for variant, on in wanted.items() if on):
        model = catalogue.vary(model, variant)
    return model


def _study(source: Any, reading: Reading, models: Sequence[Model]) -> Study:
    by_task = {model.task: model.name for model in models}
    if len(by_task) > 1:
        kinds = ", ".join(f"{name} ({task})" for task, name in by_task.items())
        raise InputError(
            f"These models predict different things and cannot be compared: {kinds}. "
            "Fit each kind in a run of its own."
        )
    task = models[0].data_task if models else reading.task
    if reading.task not in (None, task):
        raise InputError(f"Model {models[0].name!r} is for {task}, but --task is {reading.task}.")
    if not isinstance(source, Study):
        if task is None:
            raise InputError("Name the models with --models, or give --task for a standard set.")
        return read(source, **replace(reading, task=task).given())
    if replace(reading, task=None).given() != Reading().given():
        raise InputError(
            "This study has been read already. Give the options for reading to read()."
        )
    return for_task(source, task or source.task)


def _standard(study: Study, settings: Settings) -> list[Model]:
    """The task's standard models, less those that these data cannot support."""
    models = [_find(name, settings, ()) for name in catalogue.STANDARD[study.task].split()]
    return [
        model
        for model in models
        if model.n_labels in (None, len(study.labels))
        and (model.n_features in (None, len(study.features)) or model.n_features == 1)
        and (model.memory == "none" or study.exemplars or study.trains.any())
    ]


def _objective(study: Study, models: Sequence[Model], name: str | None) -> Objective:
    task, past = models[0].task, [model.name for model in models if model.memory == "past"]
    if task == "estimation":
        if name == "wssd":
            raise InputError("WSSD is for choices. Leave --objective out to fit estimates.")
        return Estimates()
    if task == "speeded" and study.rt is None and study.reading.response:
        raise InputError(
            f"Model {models[0].name!r} predicts response times. Name their column with --rt."
        )
    if name == "wssd" and past:
        raise InputError(
            f"WSSD pools trials, which {past[0]!r} tells apart. Use --objective likelihood."
        )
    if task != "speeded":
        return Wssd(timed=False) if name == "wssd" else Choices()
    reading = study.reading
    deadline = (reading.deadline or np.inf) * reading.ms_per_unit
    if name != "likelihood" and not past:
        if reading.rt and not reading.rt_sd and (study.count > 1).any():
            raise InputError("WSSD weighs mean RTs by their standard errors. Give --rt-sd too.")
        return Wssd(deadline=deadline)
    if reading.summarised or reading.rt_sd or (study.rt is not None and (study.count > 1).any()):
        raise InputError(
            "The likelihood of choice and RT needs each trial's own RT, but these rows are "
            "summaries. Give one row per trial, or use --objective wssd."
        )
    return Joint(deadline=deadline, trimmed=bool(reading.min_rt or reading.trim_sd))


def _candidate(study: Study, model: Model, objective: Objective, settings: Settings) -> Candidate:
    position = {feature.casefold(): i for i, feature in enumerate(study.features)}
    for feature in model.features or ():
        if feature.casefold() not in position:
            raise unknown("feature", feature, study.features, f"model {model.name!r}")
    columns = tuple(position[f.casefold()] for f in model.features or study.features)
    _check_needs(study, model, len(columns))
    for name in model.parameters.keys() & {*objective.parameters, "lapse"}:
        if model.parameters[name] is not catalogue.LAPSE:
            raise InputError(f"cuefit adds {name!r} itself. Rename it in model {model.name!r}.")
    own = settings.for_model(model.name)
    own = replace(
        own, vary={name: str(study.column(column).name) for name, column in own.vary.items()}
    )
    features = tuple(study.features[i] for i in columns)
    return Candidate(
        model, objective, own, features, columns, study.labels, settings.seed, settings.starts
    )


def _check_needs(study: Study, model: Model, n_features: int) -> None:
    name = f"Model {model.name!r}"
    if model.n_features not in (None, n_features):
        raise InputError(f"{name} needs {model.n_features} features, but has {n_features}.")
    if model.n_labels not in (None, len(study.labels)):
        raise InputError(
            f"{name} needs {model.n_labels} categories, but there are {len(study.labels)}: "
            f"{', '.join(study.labels)}. Name the valid ones with --labels."
        )
    if model.memory == "none":
        return
    for option in study.questions.keys() & {"train", "memory_by"}:
        raise InputError(study.questions[option])
    if not (study.exemplars or study.trains.any()):
        raise InputError(
            f"{name} needs training. Name the column with --feedback, or give --exemplars."
        )
    if model.memory == "past" and (study.exemplars or (study.count != 1).any()):
        raise InputError(
            f"{name} learns trial by trial: it needs one row per trial, with --feedback."
        )


def _check_walks(plan: Plan) -> None:
    for candidate in plan.candidates:
        design = next(filter(None, plan.designs(candidate)), None)
        if design and not Simulator(candidate, design).is_walk():
            raise InputError(
                f"Model {candidate.name!r} predicts mean RTs but not their distribution, so it has "
                "no likelihood to sample or to maximise. Name the others with --models. A fit can "
                "instead use --objective wssd, with models that remember all of their training."
            )


def _check_names(plan: Plan) -> None:
    """Every setting must name a parameter of some model that it applies to."""
    names: dict[str, set[str]] = {}
    levels = {column: known for column, (_, known) in plan.designer.levels.items()}
    for column, known in levels.items():
        if len(known) > MOST_CONDITIONS:
            raise InputError(
                f"--vary takes at most {MOST_CONDITIONS} levels; {column!r} has {len(known)}."
            )
        codes, fitted = plan.designer.levels[column][0], plan.study.fitted | plan.study.timed_out
        for level in np.setdiff1d(codes[plan.study.tested], codes[fitted]):
            raise InputError(
                f"Only --test-on rows have {column} {known[level]!r}, so --vary has no trials to "
                "estimate its value from. Fit some of them, or leave --vary out."
            )
    conditions = [
        {column: known[i % len(known)] for column, known in levels.items()}
        for i in range(max(map(len, levels.values()), default=1))
    ]
    for candidate in plan.candidates:
        with np.errstate(all="ignore"):
            layout = candidate.layout(conditions)
        names[candidate.name] = {*layout.names, *layout.where}
    _check_settings(plan.settings, plan.candidates, names, "these models")
    for key, own in plan.settings.per_model.items():
        concerned = [c for c in plan.candidates if key in (c.name, family(c.name))]
        if not concerned:
            raise unknown("model", key, names, "this analysis")
        _check_settings(own, concerned, names, f"model {key!r}")


def _check_settings(
    settings: Any, candidates: Iterable[Candidate], names: dict[str, set[str]], where: str
) -> None:
    candidates = list(candidates)
    known = sorted({name for candidate in candidates for name in names[candidate.name]})
    families = [name for candidate in candidates for name in candidate.model.parameters]
    for kind in ("fix", "bounds", "tie", "start", "vary"):
        for pattern in getattr(settings, kind):
            if not any(matches(pattern, name) for name in known + families * (kind == "vary")):
                raise unknown("parameter", pattern, known, where)
