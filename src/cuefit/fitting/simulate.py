"""Let a model answer a study's trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from cuefit.data import limits
from cuefit.data.read import read
from cuefit.data.reading import MATRICES, Reading
from cuefit.data.study import CLASSIFY, OLD_NEW, Study, asking
from cuefit.engine.candidate import Candidate
from cuefit.engine.simulation import Simulator
from cuefit.errors import InputError
from cuefit.fitting.candidates import has_order
from cuefit.fitting.plan import Models, Plan, parsed, plan_for
from cuefit.fitting.settings import Settings
from cuefit.fitting.tabulate import question_columns
from cuefit.keywords import FitOptions
from cuefit.models.model import Model
from cuefit.models.parameters import Array
from cuefit.options import Options, option, takes, whole
from cuefit.problems.arrays import whole_counts


@dataclass(frozen=True, eq=False)
class Simulated:
    """Simulated trials, and what generated them.

    Attributes
    ----------
    trials : pandas.DataFrame
        One row per trial, with the simulated response.
    parameters : pandas.DataFrame
        The values that generated each participant's trials.
    study : Study
        The trials, read and ready for `fit`.
    reading : dict
        The options with which `trials` are read.
    settings : Settings
        Those that fit the generating model with its parameters free.
    """

    trials: pd.DataFrame
    parameters: pd.DataFrame
    reading: dict[str, Any]
    settings: Settings
    own_models: list[str]
    of_people: bool = False
    """Whether the trials came with responses, so that their other columns describe real people."""

    def __repr__(self) -> str:
        people = self.trials[self.reading["participant"]].nunique()
        models = ", ".join(self.settings.models)
        return f"Simulated from {models}: {len(self.trials):,} trials; participants: {people:,}"

    @property
    def study(self) -> Study:
        return read(self.trials, **self.reading)


@dataclass(frozen=True, kw_only=True)
class _Size(Options):
    participants: int | None = option(whole(1), "N", "")
    times: int = option(whole(1), "N", "", 1)


@takes(Reading, Settings, without="models")
def simulate(
    source: Any,
    model: Models,
    *,
    participants: int | None = None,
    times: int = 1,
    own: Sequence[Model] = (),
    **options: Unpack[FitOptions],
) -> Simulated:
    """Let a model answer a list of trials.

    Parameters
    ----------
    source : Study, data frame, path or list of paths
        The trials, which need no responses.
    model : str or Model
    participants : int, optional
        The source's participants are used in turn until there are so many.
    times : int
        How often each goes through their list.
    own : sequence of Model
        Models of your own, which `model` may name.
    **options
        As for `fit`. Parameters that `fix` does not give are drawn for each participant: within
        `bounds`, or over their typical values.

    Returns
    -------
    Simulated

    Examples
    --------
    >>> import cuefit, pandas as pd
    >>> items = pd.DataFrame({"size": [1, 2, 3, 4]})
    >>> cuefit.simulate(items, "regression", features="size", participants=3, times=5)
    Simulated from regression: 60 trials; participants: 3
    """
    plan = plan_for(source, *parsed(model, options, own), job="simulate")
    people = plan.study.groups["participant"].unique()
    if participants and plan.study.reading.pool:
        raise InputError("--pool simulates the group as it is. Leave out --pool or --participants.")
    size = _Size(participants=participants, times=times)
    count, times = size.participants or len(people), size.times
    limits.check("The simulation", rows=round(plan.study.count.sum() * times * count / len(people)))
    of_people = not np.isnan(plan.study.response).all()
    plan = answerable(plan, times)
    study, candidate = plan.study, plan.only_candidate()
    problems = plan.problems(candidate)
    simulators = [problem and Simulator(candidate, problem.single_trials()) for problem in problems]
    person = study.group_person
    rows, answers, parameters = [], [], []
    for i, seed in enumerate(np.random.SeedSequence(plan.settings.seed).spawn(count)):
        rng, name = np.random.default_rng(seed), str(i + 1) if participants else people[i]
        theirs = np.flatnonzero(study.person == i % len(people))
        answer = np.full((len(theirs), 3), np.nan, object)
        for group in np.flatnonzero(person == i % len(people)):
            if simulator := simulators[group]:
                values = simulator.values({}, rng)
                drawn = simulator.recorded(values, rng)
                at = np.searchsorted(theirs, simulator.problem.rows)
                answer[at, 1], answer[at, 2] = drawn.response, drawn.rt
                answer[np.extract(np.asarray(drawn.timed_out), at), 1:] = np.nan
                keys = {**study.groups.iloc[group], "participant": name, "model": candidate.name}
                parameters += [
                    {**keys, "parameter": n, "value": v} for n, v in simulator.named(values).items()
                ]
        answer[:, 0] = name
        rows.append(theirs)
        answers.append(answer)
    trials, reading = _as_table(study, np.concatenate(rows), np.concatenate(answers), candidate)
    columns = ["participant", "model", *study.reading.by, "parameter", "value"]
    return Simulated(
        trials,
        pd.DataFrame(parameters, columns=columns),
        reading,
        plan.settings.freed(),
        [m.name for m in plan.own],
        of_people,
    )


def answerable(plan: Plan, times: int = 1) -> Plan:
    """The plan with one row per trial, the whole list `times` times, and all to be answered."""
    settings = plan.settings
    # Counts have no order, and spelling them out must not invent one.
    counted = not has_order(plan.study) and not plan.study.exemplars
    if counted and any(each.memory == "all" for each in plan.candidates):
        settings = replace(settings, memory="all")
    study = _repeated(plan.study, times)
    return plan_for(study, Reading(), settings, plan.own, job="simulate")


def _repeated(study: Study, times: int) -> Study:
    # Each participant's trials take the order in which they ran, in the places that they had.
    person = study.person
    order = np.empty(len(person), int)
    order[np.argsort(person, kind="stable")] = np.lexsort([study.turn, person])
    rows = np.tile(np.repeat(order, whole_counts(study.count[order])), times)
    reading = study.reading
    tested = study.select(reading.test_on) & bool(reading.test_on)
    put = np.ones(len(person), bool)
    if study.asked is not None and "classification" not in study.asks:
        put = study.asked != CLASSIFY
    asked = replace(study, fitted=study.select(reading.fit_on) & ~tested & put, tested=tested & put)
    arrays: dict[str, Any] = {name: a[rows] for name, a in asked.per_trial.items()}
    arrays |= {"count": np.ones(len(rows)), "timed_out": np.zeros(len(rows), bool)}
    arrays["turn"] = np.arange(len(rows))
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
    reading = {
        name: getattr(given, name)
        for name in (*kept, "positive_words", "order", "ask", "pool", "prototype_table")
    }
    reading |= {"task": study.task, "labels": study.labels, "trial_order": "rows"}
    reading["real"] = "all"  # a simulated -1 is no code
    if given.feedback and given.exemplars is None and candidate.model.memory != "none":
        # The model has learnt from exactly these rows, so a refit need not ask which they are.
        reading |= {"train": given.train or "all", "memory_by": given.memory_by or "none"}
    reading |= {role: getattr(given, role) or role for role in ("participant", "response")}
    stale = [given.count, given.proportion, given.rt, given.rt_sd, reading["participant"]]
    stale += [each.partition("=")[2] for each in given.label_counts]
    stale += given.answer_columns.values()
    trials = study.trials.iloc[rows].drop(columns=stale, errors="ignore").reset_index(drop=True)
    who = study.trials[study.member_column].to_numpy()[rows] if given.pool else answers[:, 0]
    trials.insert(0, reading["participant"], who)
    tables = given.exemplars is not None or given.prototype_table is not None
    named = given.stimuli is not None and tables  # those tables may lack the features
    reading |= {"stimuli": given.stimuli, "stimulus": given.stimulus} if named else {}
    if study.distances:
        reading |= {name: getattr(given, name) for name in (*MATRICES, "stimulus")}
    for name, column in zip(study.features, study.stimuli[rows].T, strict=True):
        if name not in trials and not named:
            trials[name] = column
    if given.feedback in trials:
        trials[given.feedback] = decoded(study.feedback[rows])
    if study.asked is None:
        trials[reading["response"]] = decoded(answers[:, 1].astype(float))
    else:
        _write_replies(study, study.asked[rows], answers[:, 1].astype(float), trials, reading)
    if candidate.response.task == "speeded":
        reading |= {"rt": given.rt or "rt", "deadline": given.deadline}
        trials[reading["rt"]] = answers[:, 2].astype(float) / given.ms_per_unit
    return trials, reading


def _write_replies(
    study: Study, asked: Array, response: Array, trials: pd.DataFrame, reading: dict[str, Any]
) -> None:
    """Put all the answers in one column, and the question that each answers in another."""
    described, cells, column = question_columns(study, asked), response.astype(object), "question"
    for question, labels in {"classification": study.labels, "recognition": OLD_NEW}.items():
        chosen = asking(asked, question) & ~np.isnan(response)
        cells[chosen] = np.array(labels, object)[response[chosen].astype(int)]
    while column in map(str.casefold, map(str, trials.columns)):
        column += "_"
    trials[reading["response"]], trials[column] = cells, described["question"]
    if "rated_as" in described and reading["feedback"] in trials:
        rated = asking(asked, "typicality")
        trials.loc[rated, reading["feedback"]] = described["rated_as"][rated]
    reading["ask"] = [f"{each}:{column}={each}" for each in study.asks if each != "classification"]
