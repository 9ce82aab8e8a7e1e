"""Refuse a plan that cannot be fitted, or whose result would depend on a guess."""

from collections.abc import Callable, Sequence

import numpy as np

from cuefit.data.study import Study
from cuefit.engine.candidate import Candidate
from cuefit.engine.constraints import matches
from cuefit.engine.layout import Layout
from cuefit.engine.settings import Constraints
from cuefit.engine.simulation import Simulator
from cuefit.errors import InputError, unknown
from cuefit.fitting.selection import EMBEDDING, concerning
from cuefit.fitting.settings import Settings
from cuefit.models.catalogue import counterparts
from cuefit.models.parameters import Shares, Similarity
from cuefit.problems.builder import UNFITTED, Builder
from cuefit.problems.problem import Level, Problem
from cuefit.problems.units import every_stimulus

MOST_CONDITIONS = 100
UNEQUAL = 3
"""Features whose spreads differ by more than this factor are unlikely to share a unit."""
DOMINANT = 10
"""A feature that spreads so many times as widely as the median one counts as a hundred of them."""


def check_settings(builder: Builder, settings: Settings, candidates: Sequence[Candidate]) -> None:
    study = builder.study
    if settings.cross_validate and settings.split_by == "trial" and (study.count > 1).any():
        raise InputError("--split-by trial needs one row per trial. Use --split-by stimulus.")
    _check_held_out(builder)
    for candidate in candidates:
        _check_counts(study, candidate)
    with np.errstate(all="ignore"):
        layouts = {each.name: each.layout(_conditions(builder)) for each in candidates}
    models = [candidate.model for candidate in candidates]
    for key, section in settings.sections:
        concerned = [layouts[model.name] for model in concerning(key, models)]
        _check_names(section, concerned, "these models" if key is None else f"model {key!r}")


def _check_counts(study: Study, candidate: Candidate) -> None:
    model, features = candidate.model, len(candidate.features)
    if model.n_features not in (None, features):
        raise InputError(
            f"Model {model.name!r} needs {model.n_features} features, but has {features}."
        )
    count = len(study.labels)
    if wanted := model.other_labels(count):
        instead = " or ".join(counterparts(model, count))
        raise InputError(
            f"Model {model.name!r} needs {wanted} categories, but there are {count}: "
            f"{', '.join(study.labels)}. Choose a model that takes {count}"
            + (f", such as {instead}." if instead else ".")
        )


def _check_held_out(builder: Builder) -> None:
    """Held-out trials are predicted from the estimates of their own fit, so it must have some."""
    study, fitted = builder.study, builder.study.fitted | builder.study.timed_out
    for column, (codes, known) in builder.levels.items():
        if len(known) > MOST_CONDITIONS:
            raise InputError(
                f"--vary takes at most {MOST_CONDITIONS} levels; {column!r} has {len(known)}."
            )
        for level in np.setdiff1d(codes[study.tested], codes[fitted]):
            raise InputError(
                f"Only --test-on rows have {column} {known[level]!r}, so --vary has no trials to "
                "estimate its value from. Fit some of them, or leave --vary out."
            )
    for column in study.reading.by if study.tested.any() else ():
        codes, known = study.levels(column)
        for level in np.setdiff1d(codes[study.tested], codes[fitted]):
            raise InputError(
                f"Only --test-on rows have {column} {known[level]!r}, so --by has nothing to fit "
                "there and no estimates to predict them from. Leave out --by or --test-on."
            )


def _conditions(builder: Builder) -> list[Level]:
    """Enough conditions for every level of every column to occur in one."""
    levels = {column: known for column, (_, known) in builder.levels.items()}
    return [
        {column: known[i % len(known)] for column, known in levels.items()}
        for i in range(max(map(len, levels.values()), default=1))
    ]


def _check_names(settings: Constraints, layouts: Sequence[Layout], where: str) -> None:
    """Every constraint must name a parameter of some model that it applies to."""
    known = sorted({name for layout in layouts for name in (*layout.names, *layout.where)})
    groups = [name for layout in layouts for name in layout.blocks]
    for kind in Constraints.names():
        allowed = known + groups if kind == "vary" else known
        for pattern in getattr(settings, kind):
            if not any(matches(pattern, name) for name in allowed):
                raise unknown("parameter", pattern, known, where)


def check_trials(
    candidate: Candidate, builder: Builder, problems: Callable[[], list[Problem | None]]
) -> None:
    """`problems` builds the candidate's, which only some of these checks need."""
    study, name, response = builder.study, f"Model {candidate.name!r}", candidate.response
    _refuse_responses(study, *response.refuses(study.response))
    if scale := getattr(candidate.settings, "scale", None):
        outside = (study.response < scale[0]) | (study.response > scale[1])
        reason = (
            f"lies outside --scale {scale[0]:g}..{scale[1]:g}. Correct it, or name it in --missing."
        )
        _refuse_responses(study, outside, reason)
    for model in candidate.model.components or [candidate.model]:
        if model.presence:
            _check_presence(study, model.name, model.features or candidate.features, problems())
    if getattr(candidate.settings, "metric", None) == "cosine":
        _check_directions(candidate, problems())
    first = next(filter(None, problems()), None) if response.needs else None
    if (
        first
        and response.needs
        and not issubclass(Simulator(candidate, first).returns(), response.needs)
    ):
        among, others = "", "Name the others with --models. "
        if len(study.labels) > 2:
            among, others = f" among {len(study.labels)} categories", ""
        raise InputError(
            f"{name} predicts mean RTs but not their distribution{among}, so it has no "
            f"likelihood to sample or to maximise. {others}A fit can instead use "
            "--objective wssd, with models that remember all of their training."
        )
    if candidate.memory == "past" and candidate.carried(candidate.layout(_conditions(builder))):
        conditions = (each.inputs.condition for each in filter(None, problems()))
        if any(each is not None and (each == UNFITTED).any() for each in conditions):
            raise InputError(
                f"{name} learns on trials at a level of --vary that is not fitted with them, so "
                "it has no value there. Fit those trials too, or leave --vary out."
            )


def _check_presence(
    study: Study, name: str, features: Sequence[str], problems: Sequence[Problem | None]
) -> None:
    used = {feature.casefold() for feature in features}
    for problem in filter(None, problems):
        for feature, values in zip(study.features, problem.inputs.probes.T, strict=True):
            others = values[(values != 0) & (values != 1)]
            if len(others) and feature.casefold() in used:
                raise InputError(
                    f"Model {name!r} takes cues that are present (1) or absent (0), but it would "
                    f"see {feature!r} as {others[0]:g}. Give each value of a feature a cue of its "
                    "own or, if the higher of two values means present, give --feature-units range."
                )


def _check_directions(candidate: Candidate, problems: Sequence[Problem | None]) -> None:
    for x in (problem.inputs for problem in problems if problem):
        if not all(each[:, candidate.columns].any(1).all() for each in (x.probes, x.exemplars)):
            raise InputError(
                "A stimulus has 0 on every feature, so it has no direction for --metric cosine. "
                "Check the features, or choose another metric."
            )


def _refuse_responses(study: Study, faulty: np.ndarray, reason: str) -> None:
    for row in np.flatnonzero(faulty & (study.fitted | study.tested))[:1]:
        raise InputError(f"{study.place(row)}: the response {study.response[row]:g} {reason}")


def check_units(study: Study, candidate: Candidate) -> None:
    """Ask for the units if they would decide how well the model fits."""
    if candidate.units != "given" or not _weighs_features_alike(candidate):
        return
    # Over distinct values, a binary cue has the same spread however rare one of them is.
    points = every_stimulus(study)[:, list(candidate.columns)]
    spreads = {
        name: np.unique(x).std() for name, x in zip(candidate.features, points.T, strict=True)
    }
    ranked = sorted((spread, name) for name, spread in spreads.items() if spread > 0)
    factor = UNEQUAL
    if len(ranked) > EMBEDDING:  # among the coordinates of one space, some always spread less
        ranked, factor = ranked[len(ranked) // 2 :], DOMINANT
    if ranked and ranked[-1][0] > factor * ranked[0][0]:
        (least, narrow), (most, wide) = ranked[0], ranked[-1]
        raise InputError(
            f"Feature {wide!r} spreads {most / least:.3g} times as widely as {narrow!r}, and model "
            f"{candidate.name!r} treats a unit of each alike, so the units would decide how well "
            "it fits. Give --feature-units range or --feature-units sd to put the features on one "
            "scale, or --feature-units given if they are on one already."
        )


def _weighs_features_alike(candidate: Candidate) -> bool:
    layout, model = candidate.layout([{}]), candidate.model
    blocks = [layout.blocks[name] for name in model.parameters]
    if (
        blocks
        and not any(slot.moves for block in blocks for slot in block.slots[0])
        and not layout.whole
    ):
        return False  # the values given are in the units given
    for block in blocks:
        if block.declared.per == "feature" and isinstance(block.declared, Shares | Similarity):
            fixed, members = {s.fixed for s in block.slots[0]}, {s.member for s in block.slots[0]}
            if len(fixed) == 1 and None not in fixed:
                return True
            if any(members.issuperset(tie.names) for tie in block.ties):
                return True
    return model.depends_on_units
