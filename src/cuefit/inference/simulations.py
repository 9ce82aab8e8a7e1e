"""Simulate from each model on the user's own design, and refit them all."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, NamedTuple, Unpack
from zlib import crc32

import numpy as np
import pandas as pd

from cuefit.data import limits
from cuefit.engine.candidate import Candidate
from cuefit.engine.simulation import Simulator
from cuefit.engine.solve import chunks
from cuefit.errors import InputError, unknown
from cuefit.execution.checkpoints import Folder
from cuefit.execution.workers import Workers
from cuefit.fitting.fits import Fits
from cuefit.fitting.plan import Plan
from cuefit.fitting.settings import Settings
from cuefit.fitting.simulate import answerable
from cuefit.fitting.solving import Fit, solved, with_folds
from cuefit.fitting.tabulate import COLUMNS, fit_row, parameter_rows
from cuefit.inference.recovery import Recovery
from cuefit.inference.settings import RecoverySettings
from cuefit.inference.sources import Source, sound_estimates, sources
from cuefit.keywords import RecoverOptions
from cuefit.options import takes
from cuefit.problems.arrays import whole_counts
from cuefit.problems.problem import Answers, Problem
from cuefit.progress import Progress
from cuefit.tables import beside

MOST_FITS = 5_000_000
Rows = list[dict[str, Any]]


class _Common(NamedTuple):
    candidates: Sequence[Candidate]
    generators: Sequence[Candidate]
    settings: Settings
    seed: int


class _Person(NamedTuple):
    """One group's design, and the data sets to simulate on it."""

    group: int
    problems: dict[Any, Problem]
    """By the candidates' `kind`. They have the same trials in the same order."""
    known: dict[str, float]
    numbers: list[int]


class _Assignment(NamedTuple):
    generating: int
    length: float
    people: list[_Person]


@takes(RecoverySettings)
def recover(
    source: Fits | Plan,
    *,
    parameters: pd.DataFrame | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
    **options: Unpack[RecoverOptions],
) -> Recovery:
    """Find how often each model wins on data from each, and how well its parameters come back.

    Every model answers the participants' own trials, whose designs take turns, and all models are
    refitted to each data set.

    Parameters
    ----------
    source : Fits or Plan
        From `Fits`, a data set has that participant's estimates as its parameters. From a `Plan`,
        which needs no responses, they are drawn over their typical values.
    parameters : pandas.DataFrame, optional
        A table like `Fits.parameters`, to give the generating parameters instead.
    executor, progress, checkpoint : optional
        As for `cuefit.run`.
    **options
        The fields of `RecoverySettings`, such as `simulations`. Its `ranges` override any other
        generating parameters.

    Returns
    -------
    Recovery

    Examples
    --------
    >>> import cuefit, pandas as pd
    >>> items = pd.DataFrame({"size": range(40)})
    >>> plan = cuefit.make_plan(items, "regression,constant", features="size")
    >>> truth = {"b_size": 2, "sigma": 5}
    >>> recovery = cuefit.inference.recover(plan, ranges=truth, simulations=10, lengths="1")
    >>> recovery.summary.set_index("model")["recovered"].to_dict()["regression"]
    1.0
    """
    if not isinstance(source, Fits | Plan):
        raise InputError("recover takes the result of fit, load, make_plan or read_analysis.")
    settings = RecoverySettings.of(options)
    if parameters is None and isinstance(source, Fits):
        parameters = sound_estimates(source)
    plan = source.plan if isinstance(source, Fits) else source
    if np.isnan(plan.study.response).all():
        plan = answerable(plan)
    seed = plan.settings.seed if settings.seed is None else settings.seed
    if settings.criterion and settings.criterion not in plan.criteria:
        raise unknown("criterion", settings.criterion, plan.criteria, "these fits")
    _check_size(plan, settings)
    generators = sources(plan, parameters, settings.ranges)
    common = _Common(plan.candidates, [g.candidate for g in generators], plan.settings, seed)
    tasks = list(_tasks(plan, generators, settings, seed))
    sizes = [sum(len(person.numbers) for person in task.people) for task in tasks]
    results = Workers(executor, progress, checkpoint).map(_run, common, tasks, sizes)
    table = _joined([row for fits, _ in results for row in fits], plan)
    estimates = _joined([row for _, estimates in results for row in estimates], plan)
    settings = replace(settings, seed=seed, criterion=settings.criterion or plan.criteria[0])
    names = tuple(candidate.name for candidate in plan.candidates)
    return Recovery(table, estimates, names, settings, parameters is not None)


def _count(settings: RecoverySettings, length: float) -> int:
    """The data sets from each model at this length."""
    if length == 1:
        return settings.simulations
    return min(settings.simulations, settings.length_simulations)


def _check_size(plan: Plan, settings: RecoverySettings) -> None:
    datasets = sum(_count(settings, length) for length in settings.lengths)
    if datasets * len(plan.candidates) ** 2 > MOST_FITS:
        raise InputError(
            f"That is more than {MOST_FITS:,} fits, which is the limit. Ask for fewer "
            "--simulations or models, or run it in parts with different seeds."
        )
    longest = np.bincount(plan.study.group, plan.study.count).max() * max(settings.lengths)
    limits.check("The longest simulated data set", rows=longest)


def _tasks(
    plan: Plan, generators: Sequence[Source], settings: RecoverySettings, seed: int
) -> Iterator[_Assignment]:
    problems: dict[Any, Any] = {each.kind: plan.problems(each) for each in plan.candidates}
    costliest = max(plan.candidates, key=lambda each: ("none", "all", "past").index(each.memory))
    largest = problems[costliest.kind]
    for length in settings.lengths:
        for position, source in enumerate(generators):
            # Shuffled, so that fewer data sets than participants are a fair sample of them.
            turns = np.random.default_rng(seed).permutation(list(source.known))
            group = np.resize(turns, _count(settings, length))
            numbers = np.argsort(group, kind="stable")  # a task then carries few designs
            for chunk in chunks([largest[g] for g in group[numbers]]):
                own = defaultdict(list)
                for number in numbers[chunk].tolist():
                    own[int(group[number])].append(number + 1)
                people = [
                    _Person(g, {kind: d[g] for kind, d in problems.items()}, source.known[g], each)
                    for g, each in own.items()
                ]
                yield _Assignment(position, length, people)


class _Dataset(NamedTuple):
    keys: dict[str, Any]
    problems: dict[Any, Problem]
    answers: Answers
    true: dict[str, float]


def _lengthened(problem: Problem, length: float, group: int, timed: bool) -> Problem:
    """With `length` times the answers, in the same proportions. The training stays as it is."""
    # A model of RTs decides for itself which trials pass the deadline.
    count = length * (problem.answers.count + (problem.answers.timed_out if timed else 0))
    # Rounding runs over the stimuli in random order. In their own order, every second stimulus of
    # a factorial design would have the same value of the last cue.
    turn = np.random.default_rng(group).permutation(problem.stimulus.max() + 1)
    order = np.argsort(turn[problem.stimulus], kind="stable")
    count[order] = whole_counts(count[order])
    answers = problem.answers._replace(count=count, timed_out=np.zeros_like(count))
    return replace(problem, answers=answers).single_trials()


def _simulated(common: _Common, task: _Assignment) -> Iterator[_Dataset]:
    generator = common.generators[task.generating]
    timed = generator.model.task == "speeded"
    for person in task.people:
        problems = {
            kind: _lengthened(d, task.length, person.group, timed)
            for kind, d in person.problems.items()
        }
        problem = problems[generator.kind]
        simulator = Simulator(generator, problem)
        trials = int(problem.answers.count.sum())
        keys = {"generating": generator.name, "length": task.length, "trials": trials}
        draws = any(slot.free and slot.name not in person.known for slot in simulator.layout.slots)
        given = None if draws else simulator.values(person.known)
        for number in person.numbers:
            # Each data set has its own seed, whatever task it falls in and whatever its rivals.
            rng = np.random.default_rng([common.seed, crc32(generator.name.encode()), number])
            values = simulator.values(person.known, rng) if given is None else given
            own = keys | {"dataset": number, "group": person.group}
            yield _Dataset(own, problems, simulator.recorded(values, rng), simulator.named(values))


def _refitted(
    candidate: Candidate, datasets: Sequence[_Dataset], settings: Settings, intervals: bool
) -> list[Fit]:
    wanted: dict[str, Any] = {"keep_outputs": False, "intervals": intervals}
    problems = (
        replace(each.problems[candidate.kind], answers=each.answers, **wanted) for each in datasets
    )
    return solved([with_folds(Fit(0, candidate, problem), settings) for problem in problems])


def _run(common: _Common, task: _Assignment) -> tuple[Rows, Rows]:
    """Rows of the tables of fits and of estimates. The trials never leave the worker."""
    datasets, fits, estimates = list(_simulated(common, task)), [], []
    # The generating model comes first, so that workers compile different models side by side.
    for position in np.roll(np.arange(len(common.candidates)), -task.generating).tolist():
        candidate = common.candidates[position]
        own = position == task.generating and task.length == 1
        refitted = _refitted(candidate, datasets, common.settings, intervals=own)
        for each, fit in zip(datasets, refitted, strict=True):
            fits.append(
                each.keys
                | {"model": candidate.name}
                | dict.fromkeys(COLUMNS, np.nan)
                | fit_row(fit)
            )
            if own:
                estimates += _estimates(each, fit)
    return fits, estimates


def _estimates(dataset: _Dataset, fit: Fit) -> Rows:
    layout = fit.candidate.layout(fit.problem.levels if fit.problem else ())
    free = {slot.name for slot in layout.slots if slot.fixed is None}
    keys = {name: dataset.keys[name] for name in ("generating", "dataset", "group")}
    return [
        keys | {"parameter": name, "true": dataset.true[name], "estimate": row.pop("value")} | row
        for row in parameter_rows(fit)
        if (name := row["parameter"]) in free
    ]


def _joined(rows: Rows, plan: Plan) -> pd.DataFrame:
    """In the order of the models and data sets, with the keys of the design that each used."""
    if not rows:
        columns = "generating dataset participant parameter true estimate se low high"
        return pd.DataFrame(columns=columns.split())
    rank = {candidate.name: i for i, candidate in enumerate(plan.candidates)}
    rows.sort(
        key=lambda r: (
            rank[r["generating"]],
            r.get("length"),
            r["dataset"],
            rank.get(r.get("model", ""), 0),
        )
    )
    table = pd.DataFrame(rows)
    place, group = list(table).index("group"), table.pop("group")
    keys = {name: column.to_numpy()[group] for name, column in plan.study.groups.items()}
    for i, (name, column) in enumerate(beside(keys, {}, table.columns).items(), place):
        table.insert(i, name, column)
    return table
