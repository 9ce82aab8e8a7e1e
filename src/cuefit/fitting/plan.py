"""Match models and settings to a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from cuefit.data.read import for_task, read_with
from cuefit.data.reading import Reading
from cuefit.data.study import Study
from cuefit.engine.candidate import Candidate
from cuefit.errors import InputError, unknown
from cuefit.fitting import candidates, checks, comparison, selection
from cuefit.fitting.foresight import check_blind
from cuefit.fitting.settings import Settings
from cuefit.keywords import FitOptions
from cuefit.models.model import Model
from cuefit.options import takes
from cuefit.problems.builder import Builder
from cuefit.problems.problem import Problem

Models = str | Model | Sequence[str | Model] | None


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """Everything that a fit needs, checked. `make_plan` and `read_analysis` make one.

    Attributes
    ----------
    study : Study
    settings : Settings
        What was asked for, with the models filled in.
    candidates : tuple
        Each model as it will be fitted, with its `name`, `model` and `response`.
    own : tuple of Model
        The user's own models.
    defaults : dict
        The settings that cuefit chose: under "fit" for the run, and under "models" for each.
    notes : tuple of str
        What a reader must know of the choices, such as the standard models that were left out.
    file : pathlib.Path or None
        The analysis file that it was read from.
    standard : bool
        Whether its models are the task's standard set, and were not named.
    """

    study: Study
    settings: Settings
    candidates: tuple[Candidate, ...]
    own: tuple[Model, ...] = ()
    defaults: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    file: Path | None = None
    standard: bool = False
    _problems: dict[Any, list[Problem | None]] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        names = ", ".join(candidate.name for candidate in self.candidates)
        return "\n".join([f"Plan to fit {names}", repr(self.study), *self.notes])

    @cached_property
    def builder(self) -> Builder:
        return Builder(self.study, candidates.varying(self.study, self.settings))

    @property
    def memory(self) -> str:
        """What the models remember, in words, or "" if none of them uses feedback."""
        using = [each for each in self.candidates if each.model.memory != "none"]
        past = [each.name for each in using if each.memory == "past"]
        if not using:
            return ""
        if len(past) == len(using):
            return f"{self.study.memory}; on each trial, only those that came before it"
        if past:
            return f"{self.study.memory}; for {', '.join(past)}, only those before each trial"
        later = ", later ones included" if self.builder.order_matters else ""
        return self.study.memory + later

    def candidate(self, name: str) -> Candidate:
        named = {candidate.name: candidate for candidate in self.candidates}
        if name not in named:
            raise unknown("model", name, named, "this analysis")
        return named[name]

    @cached_property
    def criteria(self) -> list[str]:
        """Those that its fits will have. The first picks the best model."""
        responses, tested = [each.response for each in self.candidates], self.builder.tested.any()
        scores = [
            name
            for name in responses[0].score_names
            if all(name in r.score_names for r in responses)
        ]
        scores += [name for score in scores for name in comparison.PENALISED.get(score, ())]
        sets = {"": True, "cv_": self.settings.cross_validate, "test_": tested}
        sets["new_"] = tested and any(
            (p.tested & ~p.old).any() for p in self.problems(self.candidates[0]) if p
        )
        names = {prefix + score for prefix in sets if sets[prefix] for score in scores}
        found = [name for name in comparison.CRITERIA if name in names]
        # RMSD judges only the mean, and so cannot tell one kind of error or mixture from another.
        if not all(response.least_squares for response in responses):
            found.sort(key=lambda name: name.endswith("rmsd"))
        return found

    def only_candidate(self) -> Candidate:
        if len(self.candidates) != 1:
            raise InputError(f"Name one model, not {', '.join(c.name for c in self.candidates)}.")
        return self.candidates[0]

    def problems(self, candidate: Candidate, trained: bool = False) -> list[Problem | None]:
        """One per row of `study.groups`, or None for a group without trials.

        If `trained`, memory is as it is once training has ended, unless the model needs the order.
        """
        memory, model = candidate.memory, candidate.model
        if trained and model.memory != "past" and not model.sees_responses:
            memory = "none" if model.memory == "none" else "complete"
        key = memory, candidate.units
        if key not in self._problems:
            self._problems[key] = [
                self.builder.problem(group, *key) if len(rows) else None
                for group, rows in enumerate(self.builder.rows)
            ]
        return self._problems[key]


@takes(Reading, Settings)
def make_plan(
    source: Any, models: Models = None, own: Sequence[Model] = (), **options: Unpack[FitOptions]
) -> Plan:
    """Read and check all that `fit` is given, without fitting.

    Parameters
    ----------
    source, models
        As for `fit`.
    own : sequence of Model
        Further models of your own, which names may refer to.
    **options
        As for `fit`.

    Returns
    -------
    Plan
        For `run`, `inference.recover` or `bayes.sample`.
    """
    return plan_for(source, *parsed(models, options, own))


def parsed(
    models: Models, options: Mapping[str, Any], own: Sequence[Model] = ()
) -> tuple[Reading, Settings, list[Model]]:
    """The arguments of `fit` as those of `plan_for`."""
    for name in options.keys() - {*Reading.names(), *Settings.names()}:
        raise unknown("option", name, [*Reading.names(), *Settings.names()])
    asked = [models] if isinstance(models, Model) else models or ()
    own = [*own, *(each for each in asked if isinstance(each, Model))]
    names = asked if isinstance(asked, str) else [getattr(m, "name", m) for m in asked]
    reading = {name: options[name] for name in options.keys() & Reading.names()}
    settings = {name: options[name] for name in options.keys() & Settings.names()}
    return Reading(**reading), Settings.of({"models": names, **settings}), own


def plan_for(
    source: Any, reading: Reading, settings: Settings, own: Sequence[Model] = (), job: str = "fit"
) -> Plan:
    """The `job` is "fit", "simulate" or "predict". Only a fit has to ask about the units."""
    study = study_for(source, reading, settings, own)
    if not settings.models and not reading.task:  # a task would add its set to the own models
        settings = replace(settings, models=tuple(model.name for model in own))
    if not study.features:
        raise InputError("Name the columns that describe the stimuli with --features.")
    standard = not settings.models
    models, settings, notes = selection.chosen(study, settings, own)
    builder = Builder(study, candidates.varying(study, settings))
    made, defaults = candidates.made(builder, settings, models, own, trained=job == "predict")
    notes += study.distances.notes if study.distances else ()
    notes += candidates.unit_notes(study, made)
    if study.member is not None:
        people = len(set(study.member[study.fitted]))
        notes.append(
            f"The trials of {people:,} participants were pooled under the name 'all', with one set "
            "of parameters. Nobody's memory held another's trials."
        )
    notes += dict.fromkeys(note for each in made for note in each.response.assumptions)
    plan = Plan(study, settings, made, tuple(own), defaults, tuple(notes), standard=standard)
    vars(plan)["builder"] = builder  # it has sorted the trials already
    checks.check_settings(builder, settings, made)
    for candidate in made:
        checks.check_trials(candidate, builder, lambda each=candidate: plan.problems(each))  # type: ignore[misc]
        if job == "fit" and not settings.for_model(candidate.model.parts).feature_units:
            checks.check_units(study, candidate)
        families = {
            name.family for name in (candidate.model.parts, *candidate.model.parts.components)
        }
        if candidate.memory == "past" and any(model.family in families for model in own):
            for problem in islice(filter(None, plan.problems(candidate)), 1):
                check_blind(candidate, problem)
    return plan


def study_for(source: Any, reading: Reading, settings: Settings, own: Sequence[Model]) -> Study:
    """The source, read for the task of the models."""
    named = settings.models or tuple(model.name for model in own if not reading.task)
    task = selection.required_task(replace(settings, models=named), own, reading.task)
    if not isinstance(source, Study):
        if not reading.ask:
            asks = selection.required_questions(replace(settings, models=named), own)
            reading = replace(reading, ask=asks)
        task = task or ("classification" if reading.asks else None)
        if task is None and not named:
            raise InputError("Name the models with --models, or give --task for a standard set.")
        return read_with(source, replace(reading, task=task))
    if replace(reading, task=None).given() != Reading().given():
        raise InputError(
            "This study has been read already. Give the options for reading to read()."
        )
    return for_task(source, task or source.task)
