"""Simulate from each model on the user's own design, and refit them all."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from cuefit.data import limits
from cuefit.engine.candidate import Candidate, Case
from cuefit.engine.design import Answers, Design
from cuefit.engine.simulation import Simulator, single_trials
from cuefit.engine.solve import chunks, solve
from cuefit.errors import InputError, unknown
from cuefit.execution.checkpoints import Folder
from cuefit.execution.workers import Progress, Workers
from cuefit.fitting import comparison
from cuefit.fitting.fit import cases_of, entry_of
from cuefit.fitting.fits import Fits
from cuefit.fitting.plan import Plan
from cuefit.fitting.settings import Settings
from cuefit.fitting.tabulate import Entry, fit_row, parameter_rows
from cuefit.inference.recovery import Recovery
from cuefit.inference.settings import RecoverySettings
from cuefit.inference.sources import Source, answerable, sound_estimates, sources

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
    designs: dict[str, Design]
    """By the kind of memory. They have the same trials in the same order."""
    known: dict[str, float]
    numbers: list[int]


class _Task(NamedTuple):
    generating: int
    length: float
    people: list[_Person]


def recover(
    source: Fits | Plan,
    *,
    parameters: pd.DataFrame | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
    **options: Any,
) -> Recovery:
    """How often each model wins on data from each, and how well its parameters come back.

    The participants' designs take turns. From `Fits`, a data set has that participant's
    estimates as its parameters. From a `Plan`, which needs no responses, they are drawn over
    their typical values. A table like `Fits.parameters` can give them instead, and `ranges`
    overrides all of these. `options` are those of `RecoverySettings`; the rest is as for `run`.
    """
    if not isinstance(source, Fits | Plan):
        raise InputError("recover takes the result of fit, load, make_plan or read_analysis.")
    settings = RecoverySettings.of(options)
    if parameters is None and isinstance(source, Fits):
        parameters = sound_estimates(source)
    plan = source.plan if isinstance(source, Fits) else answerable(source)
    seed = plan.settings.seed if settings.seed is None else settings.seed
    if settings.criterion and settings.criterion not in _criteria(plan):
        raise unknown("criterion", settings.criterion, _criteria(plan), "these fits")
    _check_size(plan, settings)
    generators = sources(plan, parameters, settings.ranges)
    common = _Common(plan.candidates, [g.candidate for g in generators], plan.settings, seed)
    tasks = list(_tasks(plan, generators, settings, seed))
    sizes = [sum(len(person.numbers) for person in task.people) for task in tasks]
    results = Workers(executor, progress, checkpoint).map(_run, common, tasks, sizes)
    table, estimates = (
        _joined([row for result in results for row in result[kind]], plan) for kind in (0, 1)
    )
    names = tuple(candidate.name for candidate in plan.candidates)
    return Recovery(table, estimates, names, replace(settings, seed=seed), parameters is not None)


def _criteria(plan: Plan) -> list[str]:
    """Those that the refits will have, so that a wrong one is refused before any is waited for."""
    candidate = plan.candidates[0]
    scores = ["log_likelihood", "bic", "aic"] + ["rmsd"] * (candidate.model.task == "estimation")
    scores = ["wssd", "penalised_wssd"] if candidate.objective.name == "wssd" else scores
    designs = list(filter(None, plan.designs(candidate)))
    sets = {
        "": True,
        "cv_": plan.settings.cross_validate,
        "test_": any(design.tested.any() for design in designs),
        "new_": any((design.tested & ~design.old).any() for design in designs),
    }
    names = {prefix + score for prefix in sets if sets[prefix] for score in scores}
    return [name for name in comparison.CRITERIA if name in names]


def _count(settings: RecoverySettings, length: float) -> int:
    return min(settings.simulations, settings.length_simulations if length != 1 else MOST_FITS)


def _check_size(plan: Plan, settings: RecoverySettings) -> None:
    datasets = settings.simulations + sum(_count(settings, x) for x in settings.lengths if x != 1)
    if datasets * len(plan.candidates) ** 2 > MOST_FITS:
        raise InputError(
            f"That is more than {MOST_FITS:,} fits, which is the limit. Ask for fewer "
            "--simulations or models, or run it in parts with different seeds."
        )
    longest = np.bincount(plan.study.group, plan.study.count).max() * max(settings.lengths)
    limits.check("The longest simulated data set", rows=longest)


def _tasks(
    plan: Plan, generators: Sequence[Source], settings: RecoverySettings, seed: int
) -> Iterator[_Task]:
    designs: dict[str, Any] = {c.model.memory: plan.designs(c) for c in plan.candidates}
    largest = designs[next(kind for kind in ("past", "all", "none") if kind in designs)]
    for length in settings.lengths:
        for position, source in enumerate(generators):
            # Shuffled, so that fewer data sets than participants are a fair sample of them.
            turns = np.random.default_rng(seed).permutation(list(source.known))
            group = np.resize(turns, _count(settings, length))
            numbers = np.argsort(group, kind="stable")  # a task then carries few designs
            cases = [Case(d := largest[g], d.answers, d.fitted) for g in group[numbers]]
            for chunk in chunks(cases):
                own = defaultdict(list)
                for number in numbers[chunk].tolist():
                    own[int(group[number])].append(number + 1)
                people = [
                    _Person(g, {kind: d[g] for kind, d in designs.items()}, source.known[g], each)
                    for g, each in own.items()
                ]
                yield _Task(position, length, people)


class _Dataset(NamedTuple):
    keys: dict[str, Any]
    designs: dict[str, Design]
    answers: Answers
    true: dict[str, float]


def _lengthened(design: Design, length: float, group: int, timed: bool) -> Design:
    """With `length` times the answers, in the same proportions. The training stays as it is."""
    # A model of RTs decides for itself which trials pass the deadline.
    count = length * (design.answers.count + (design.answers.timed_out if timed else 0))
    # Rounding runs over the stimuli in random order. In their own order, every second stimulus of
    # a factorial design would have the same value of the last cue.
    turn = np.random.default_rng(group).permutation(design.stimulus.max() + 1)
    order = np.argsort(turn[design.stimulus], kind="stable")
    count[order] = np.diff(np.r_[0, count[order].cumsum().round()])
    answers = design.answers._replace(count=count, timed_out=np.zeros_like(count))
    return single_trials(replace(design, answers=answers))


def _simulated(common: _Common, task: _Task) -> Iterator[_Dataset]:
    generator = common.generators[task.generating]
    timed = generator.model.task == "speeded"
    for person in task.people:
        designs = {
            kind: _lengthened(d, task.length, person.group, timed)
            for kind, d in person.designs.items()
        }
        design = designs[generator.model.memory]
        simulator = Simulator(generator, design)
        trials = int(design.answers.count.sum())
        keys = {"generating": generator.name, "length": task.length, "trials": trials}
        draws = any(slot.free and slot.name not in person.known for slot in simulator.layout.slots)
        given = None if draws else simulator.values(person.known)
        for number in person.numbers:
            # Each data set has its own seed, whatever task it falls in and whatever its rivals.
            rng = np.random.default_rng([common.seed, crc32(generator.name.encode()), number])
            values = simulator.values(person.known, rng) if given is None else given
            own = keys | {"dataset": number, "group": person.group}
            yield _Dataset(own, designs, simulator.draw(values, rng), simulator.named(values))


def _refitted(
    candidate: Candidate, datasets: Sequence[_Dataset], settings: Settings, intervals: bool
) -> list[Entry]:
    designs = [each.designs[candidate.model.memory] for each in datasets]
    cases = [
        cases_of(design, each.answers, settings, predict=False, intervals=intervals)
        for design, each in zip(designs, datasets, strict=True)
    ]
    solutions = iter(solve(candidate, [case for own in cases for case in own.values()]))
    return [
        entry_of(0, candidate, design, {part: next(solutions) for part in own})
        for design, own in zip(designs, cases, strict=True)
    ]


def _run(common: _Common, task: _Task) -> tuple[Rows, Rows]:
    """Rows of the tables of fits and of estimates. The trials never leave the worker."""
    datasets, fits, estimates = list(_simulated(common, task)), [], []
    # The generating model comes first, so that workers compile different models side by side.
    for position in np.roll(np.arange(len(common.candidates)), -task.generating).tolist():
        candidate = common.candidates[position]
        own = position == task.generating and task.length == 1
        refitted = _refitted(candidate, datasets, common.settings, intervals=own)
        for each, entry in zip(datasets, refitted, strict=True):
            fits.append(each.keys | {"model": candidate.name} | _BLANK | fit_row(entry))
            if own:
                estimates += _estimates(each, entry)
    return fits, estimates


_BLANK = dict.fromkeys(
    ("n", "n_parameters", "log_likelihood", "aic", "bic", "rmsd", "wssd"), np.nan
)


def _estimates(dataset: _Dataset, entry: Entry) -> Rows:
    layout = entry.candidate.layout(entry.design.levels if entry.design else ())
    free = {slot.name for slot in layout.slots if slot.fixed is None}
    keys = {name: dataset.keys[name] for name in ("generating", "dataset", "group")}
    return [
        keys | {"parameter": name, "true": dataset.true[name], "estimate": row.pop("value")} | row
        for row in parameter_rows(entry)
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
    for i, (name, column) in enumerate(plan.study.groups.items(), place):
        table.insert(i, f"{name}{'_' * (name in table)}", column.to_numpy()[group])
    return table
