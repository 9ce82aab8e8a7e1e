"""Predictions and simulated data as tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits
from cuefit.data.read import read, read_stimuli
from cuefit.data.study import Study
from cuefit.engine.candidate import Candidate
from cuefit.engine.design import pad
from cuefit.engine.simulation import Simulator, single_trials
from cuefit.errors import InputError
from cuefit.fitting.plan import Models, Plan, make_plan
from cuefit.fitting.settings import Settings
from cuefit.fitting.tabulate import predicted_columns, rt_unit
from cuefit.models.parameters import Array, Sign, Values
from cuefit.options import Options, option, whole


def _only(plan: Plan) -> Candidate:
    if len(plan.candidates) != 1:
        raise InputError(f"Name one model, not {', '.join(c.name for c in plan.candidates)}.")
    return plan.candidates[0]


def _blank_columns(study: Study, parts: list[tuple[Array, dict[str, Array]]]) -> pd.DataFrame:
    """The study's trials with the predictions of some of them; the others' are blank."""
    columns: dict[str, Array] = {}
    for rows, predicted in parts:
        for name, values in predicted.items():
            columns.setdefault(name, np.full(len(study.trials), np.nan))[rows] = values
    return study.trials.assign(**columns)


def predict(source: Any, model: Models, **options: Any) -> pd.DataFrame:
    """The rows of `source`, with what a model predicts for each once its training has ended.

    Every parameter of the model needs a value in `fix`. The other options are those of `fit`;
    responses are not needed.
    """
    plan = make_plan(source, model, **options)
    candidate, parts = _only(plan), []
    for design in filter(None, plan.designs(candidate, hide=False)):
        simulator = Simulator(candidate, design)
        layout = simulator.layout
        own = {
            name for name, (block, _) in layout.where.items() if block in candidate.model.parameters
        }
        unset = [slot.name for slot in layout.slots if slot.moves and slot.member in own]
        signs = [b for b in layout.blocks.values() if isinstance(b.declared, Sign)]
        unset += dict.fromkeys(s.name for b in signs for row in b.slots for s in row if s.free)
        if unset:
            raise InputError(
                f"To predict, {candidate.name!r} needs values in `fix` for {', '.join(unset)}."
            )
        no_lapses = {slot.name: 0.0 for slot in layout.slots if slot.member == "lapse"}
        outputs = simulator.outputs(simulator.values(no_lapses))
        parts.append(
            (design.rows, predicted_columns(plan.study, outputs, design.level, design.probe))
        )
    return _blank_columns(plan.study, parts)


def fitted_values(
    plan: Plan, parameters: pd.DataFrame, model: str
) -> Iterator[tuple[int, Simulator, Values]]:
    """Each group that has a fit of this model, with its estimates from a table of parameters."""
    candidate, keys = plan.candidate(model), list(plan.study.groups.columns)
    named: dict[tuple[str, ...], dict[str, float]] = {}
    rows = parameters.loc[parameters["model"] == candidate.name, [*keys, "parameter", "value"]]
    for *key, name, value in rows.itertuples(index=False):
        named.setdefault(tuple(key), {})[name] = value
    groups = plan.study.groups.itertuples(index=False, name=None)
    for group, (key, design) in enumerate(zip(groups, plan.designs(candidate), strict=True)):
        if design and (key in named or not candidate.layout(design.levels).slots):
            simulator = Simulator(candidate, design)
            yield group, simulator, simulator.values(named.get(key, {}))


def predict_trials(plan: Plan, parameters: pd.DataFrame, model: str) -> pd.DataFrame:
    parts = [
        (
            s.design.rows,
            predicted_columns(plan.study, s.outputs(values), s.design.level, s.design.probe),
        )
        for _, s, values in fitted_values(plan, parameters, model)
    ]
    return _blank_columns(plan.study, parts)


def predict_stimuli(plan: Plan, parameters: pd.DataFrame, model: str, stimuli: Any) -> pd.DataFrame:
    study, parts = plan.study, []
    points = read_stimuli(stimuli, study)
    nothing = np.full(len(pad(points)), -1)
    for group, simulator, values in fitted_values(plan, parameters, model):
        design, probe = simulator.design, np.arange(len(points))
        if design.inputs.stores is not None:
            raise InputError(f"Model {model!r} predicts trials in their order, not single stimuli.")
        inputs = design.inputs._replace(probes=pad(points), hides=nothing)
        simulator.inputs = simulator.candidate.inputs(replace(design, inputs=inputs))
        outputs = simulator.outputs(values)
        for i, level in enumerate(design.levels):
            keys: Mapping[str, Any] = {**study.groups.iloc[group], **level}
            features = dict(zip(study.features, points.T, strict=True))
            parts.append(
                pd.DataFrame({**keys, **features, **predicted_columns(study, outputs, i, probe)})
            )
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


@dataclass(frozen=True, eq=False)
class Simulated:
    trials: pd.DataFrame
    parameters: pd.DataFrame
    """The values that generated each participant's trials."""
    reading: dict[str, Any]
    """The options with which to read `trials`."""
    settings: Settings
    """Those that fit the generating model with its parameters free."""
    own_models: list[str]

    @property
    def study(self) -> Study:
        return read(self.trials, **self.reading)


@dataclass(frozen=True, kw_only=True)
class _Size(Options):
    participants: int | None = option(whole(1), "N", "")
    times: int = option(whole(1), "N", "", 1)


def simulate(
    source: Any, model: Models, *, participants: int | None = None, times: int = 1, **options: Any
) -> Simulated:
    """Let a model answer the trials of `source`, each of them `times` times.

    The source's participants are used in turn until there are `participants`. Parameters that
    `fix` does not give are drawn for each: within `bounds`, or over their typical values. The
    other options are those of `fit`; responses are not needed.
    """
    plan = make_plan(source, model, **options)
    candidate, people = _only(plan), plan.study.groups["participant"].unique()
    size = _Size(participants=participants, times=times)
    count, times = size.participants or len(people), size.times
    limits.check("The simulation", rows=round(plan.study.count.sum() * times * count / len(people)))
    plan = replace(plan, study=repeated(plan.study, times))
    study, designs = plan.study, plan.designs(candidate)
    simulators = [design and Simulator(candidate, single_trials(design)) for design in designs]
    person = study.groups["participant"].factorize()[0]
    rows, answers, parameters = [], [], []
    for i, seed in enumerate(np.random.SeedSequence(plan.settings.seed).spawn(count)):
        rng, name = np.random.default_rng(seed), str(i + 1) if participants else people[i]
        own = np.flatnonzero(person[study.group] == i % len(people))
        answer = np.full((len(own), 3), np.nan, object)
        for group in np.flatnonzero(person == i % len(people)):
            if simulator := simulators[group]:
                values = simulator.values({}, rng)
                drawn, at = simulator.draw(values, rng), np.searchsorted(own, simulator.design.rows)
                answer[at, 1], answer[at, 2] = drawn.response, drawn.rt
                answer[np.extract(np.asarray(drawn.timed_out), at), 1:] = np.nan
                keys = {**study.groups.iloc[group], "participant": name, "model": candidate.name}
                parameters += [
                    {**keys, "parameter": n, "value": v} for n, v in simulator.named(values).items()
                ]
        answer[:, 0] = name
        rows.append(own)
        answers.append(answer)
    trials, reading = _as_table(study, np.concatenate(rows), np.concatenate(answers), candidate)
    columns = ["participant", "model", *study.reading.by, "parameter", "value"]
    settings = replace(plan.settings, fix={}, bounds={})
    return Simulated(
        trials,
        pd.DataFrame(parameters, columns=columns),
        reading,
        settings,
        [m.name for m in plan.own],
    )


def repeated(study: Study, times: int) -> Study:
    """One row per trial, the whole sequence `times` times, every stimulus to be answered."""
    counts = np.diff(np.r_[0, study.count.cumsum().round()]).astype(int)
    rows = np.tile(np.repeat(np.arange(len(counts)), counts), times)
    reading = study.reading
    tested = study.select(reading.test_on) & bool(reading.test_on)
    asked = replace(study, fitted=study.select(reading.fit_on) & ~tested, tested=tested)
    arrays: dict[str, Any] = {
        name: a[rows] for name, a in vars(asked).items() if isinstance(a, np.ndarray)
    }
    arrays |= {"count": np.ones(len(rows)), "timed_out": np.zeros(len(rows), bool)}
    criteria = study.exemplars.feedback if study.exemplars else study.feedback[study.trains]
    if study.task == "estimation" and len(criteria) and np.isnan(study.response).all():
        # Typical parameters are sized by the responses, which will be on the criterion's scale.
        arrays["response"] = np.resize(criteria, len(rows))
    return replace(study, trials=study.trials.iloc[rows].reset_index(drop=True), **arrays)


def _as_table(
    study: Study, rows: Array, answers: Array, candidate: Candidate
) -> tuple[pd.DataFrame, dict[str, Any]]:
    given, labels = study.reading, np.array([*study.labels, None], object)

    def decoded(coded: Array) -> Array:
        return labels[np.nan_to_num(coded, nan=-1).astype(int)] if study.labels else coded

    kept = ("features", "feedback", "train", "fit_on", "test_on", "by", "exemplars", "rt_unit")
    reading = {name: getattr(given, name) for name in (*kept, "positive_words", "order")}
    reading |= {"task": study.task, "labels": study.labels}
    reading |= {role: getattr(given, role) or role for role in ("participant", "response")}
    stale = [given.count, given.proportion, given.rt, given.rt_sd, reading["participant"]]
    stale += [each.partition("=")[2] for each in given.label_counts]
    trials = study.trials.iloc[rows].drop(columns=stale, errors="ignore").reset_index(drop=True)
    trials.insert(0, reading["participant"], answers[:, 0])
    named = given.stimuli is not None and given.exemplars is not None  # these may lack features
    reading |= {"stimuli": given.stimuli, "stimulus": given.stimulus} if named else {}
    for name, column in zip(study.features, study.stimuli[rows].T, strict=True):
        if name not in trials and not named:
            trials[name] = column
    if given.feedback in trials:
        trials[given.feedback] = decoded(study.feedback[rows])
    trials[reading["response"]] = decoded(answers[:, 1].astype(float))
    if candidate.model.task == "speeded":
        reading |= {"rt": given.rt or "rt", "deadline": given.deadline}
        trials[reading["rt"]] = answers[:, 2].astype(float) / rt_unit(study)
    return trials, reading
