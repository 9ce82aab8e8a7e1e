"""The hierarchical job: trials in, a posterior for each model out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any, Unpack

import numpy as np
import pandas as pd

from cuefit.bayes.conflicts import check_priors
from cuefit.bayes.hierarchy import Hierarchy, problems_of
from cuefit.bayes.posterior import Posterior
from cuefit.bayes.settings import Sampling
from cuefit.data.reading import Reading
from cuefit.engine.candidate import Candidate
from cuefit.engine.constraints import matches
from cuefit.errors import InputError, unknown
from cuefit.execution.runtime import numerics
from cuefit.execution.workers import Progress, Workers
from cuefit.fitting.plan import Models, Plan, make_plan, plan_for
from cuefit.fitting.settings import Settings
from cuefit.fitting.solving import Fit, solved
from cuefit.keywords import SampleOptions
from cuefit.models.parameters import Order
from cuefit.options import takes
from cuefit.problems.problem import Problem
from cuefit.progress import or_default

EXTRA = ("numpyro", "arviz_stats", "xarray", "h5netcdf", "h5py")
MANY = 10
"""With more parameters, a person's very best fit is slow to find, and mostly fits their noise."""


@takes(Reading, Settings, Sampling)
def sample(
    source: Any,
    models: Models = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[SampleOptions],
) -> Posterior:
    """Fit each model to all participants at once, as members of one population.

    This needs the `bayes` extra.

    Parameters
    ----------
    source : Plan, Study, data frame, path or list of paths
        As for `cuefit.fit`. A `Plan`, such as `read_analysis` returns, has its own models, and
        takes only the options of `Sampling`.
    models : str, Model or list of them, optional
        As for `cuefit.fit`. Each needs a likelihood.
    progress : callable, optional
        Called with the number of steps made and the number planned. By default, a long run shows
        them at a terminal or in a notebook.
    **options
        Those of `cuefit.fit`, and the fields of `Sampling`, such as `prior`.

    Returns
    -------
    Posterior
        Check its `converged` before you use its tables.

    Examples
    --------
    >>> import cuefit
    >>> plan = cuefit.read_analysis(cuefit.example("judgments").with_suffix(".toml"), models="mean")
    >>> posterior = cuefit.bayes.sample(plan, prior={"sigma": (5, 50)})  # doctest: +SKIP
    >>> posterior.converged  # doctest: +SKIP
    True
    """
    missing = [name for name in EXTRA if find_spec(name) is None]
    if missing:
        raise InputError(
            f"Sampling needs the bayes extra, of which {', '.join(missing)} is missing. "
            'In your clone of cuefit, run: pip install ".[bayes]"'
        )
    from cuefit.bayes.loo import compare
    from cuefit.bayes.one_model import sample_model, stacked

    given: dict[str, Any] = dict(options)
    sampling = Sampling(**{name: given.pop(name) for name in Sampling.names() if name in given})
    plan = _plan(source, models, given)
    sampled, finished = {}, [0]

    def stepped(models_left: int, done: int, planned: int) -> None:
        finished[-1] = done
        later = models_left * (sampling.warmup + sampling.first_draws)
        update(sum(finished), sum(finished[:-1]) + planned + later)

    with numerics(), or_default(progress) as update:
        hierarchies = hierarchies_of(plan, sampling)
        for left, hierarchy in zip(reversed(range(len(hierarchies))), hierarchies, strict=True):
            rng = np.random.default_rng(plan.settings.seed)
            sampled[hierarchy.candidate.name] = sample_model(
                plan.study, hierarchy, sampling, rng, partial(stepped, left)
            )
            finished.append(0)
    tables = {
        field: stacked([_with_model(name, each.tables[field]) for name, each in sampled.items()])
        for field in next(iter(sampled.values())).tables
    }
    absent = set(plan.study.groups["participant"]) - set(hierarchies[0].people)
    return Posterior(
        **tables,
        loo=compare({name: each.tables["trials"] for name, each in sampled.items()}),
        draws={name: each.draws for name, each in sampled.items()},
        absent=tuple(sorted(absent)),
        plan=plan,
        sampling=sampling,
    )


def _plan(source: Any, models: Models, options: dict[str, Any]) -> Plan:
    """With the likelihood as its objective: WSSD is none."""
    if not isinstance(source, Plan):
        options["objective"] = "likelihood"
        source = make_plan(source, models, **options)
    elif models or options:
        raise InputError("A plan has its models and options. Give changes to read_analysis.")
    if not problems_of(source, source.candidates[0]):
        raise InputError("There are no responses to fit. Name their column with --response.")
    settings = replace(source.settings, objective="likelihood")
    ordering = [each for each in source.candidates if source.standard and _has_free_places(each)]
    left_out = list(dict.fromkeys(each.model.family for each in ordering))
    settings = replace(settings, models=[name for name in settings.models if name not in left_out])
    plan = plan_for(source.study, Reading(), settings, source.own)
    reason = "sampling cannot move labels between regions; give its places with --fix"
    notes = [f"{name} was left out of the standard set: {reason}." for name in left_out]
    return replace(plan, notes=tuple(dict.fromkeys([*source.notes, *notes, *plan.notes])))


def _has_free_places(candidate: Candidate) -> bool:
    layout = candidate.layout(({},))
    return any(slot.free and isinstance(layout.declared(slot), Order) for slot in layout.slots)


def hierarchies_of(plan: Plan, sampling: Sampling) -> list[Hierarchy]:
    """All of them, so that a mistake in any model's priors shows before the long wait."""
    problems = [list(problems_of(plan, candidate).values()) for candidate in plan.candidates]
    free = [
        slot
        for candidate, each in zip(plan.candidates, problems, strict=True)
        for problem in each
        for slot in candidate.layout(problem.levels).slots
        if slot.free
    ]
    members = [slot.member for slot in free]
    _check_names(sampling.prior, [*members, *(slot.name for slot in free)])
    _check_names(sampling.prior_spread, [slot.member for slot in free if slot.moves])
    rough = [_rough(*pair) for pair in zip(plan.candidates, problems, strict=True)]
    wanted = [
        Fit(0, candidate, replace(problem, keep_outputs=False))
        for candidate, each in zip(rough, problems, strict=True)
        for problem in each
    ]
    fits = (fit.solution for fit in solved(wanted, Workers()))
    hierarchies = []
    for candidate, each in zip(plan.candidates, problems, strict=True):
        own = [next(fits) for _ in each]
        hierarchies.append(Hierarchy(plan, candidate, own, sampling))
        check_priors(hierarchies[-1], own, sampling.prior)
    return hierarchies


def _rough(candidate: Candidate, problems: Sequence[Problem]) -> Candidate:
    """The fits are only starts, so they need not be sure to beat each nested model."""
    model = replace(candidate.model, nests=())
    if candidate.layout(problems[0].levels).n_parameters > MANY and model.search != "exact":
        model = replace(model, search="local", special_cases=())
    return replace(candidate, model=model)


def _check_names(patterns: Iterable[str], known: Sequence[str]) -> None:
    for pattern in patterns:
        if not any(matches(pattern, name) for name in known):
            raise unknown("free parameter", pattern, known, "these models")


def _with_model(name: str, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(model=name)[["model", *table]]
