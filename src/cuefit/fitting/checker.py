"""A test that any model can be put through, built-in or not."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import jax
import numpy as np
import pandas as pd

from cuefit.engine.batch import Batch
from cuefit.engine.candidate import Case, Problem
from cuefit.engine.search import spread
from cuefit.engine.simulation import Simulator
from cuefit.engine.solve import solve
from cuefit.errors import InputError
from cuefit.execution.runtime import numerics
from cuefit.fitting.plan import make_plan
from cuefit.models.catalogue import find_model
from cuefit.models.model import Model
from cuefit.models.parameters import Values
from cuefit.responses.response import Arrays

_ADVICE = {
    jax.errors.TracerArrayConversionError: "Use jax.numpy in place of numpy, or do the work "
    "that needs no parameter in `prepare`.",
    jax.errors.TracerBoolConversionError: "Use jax.numpy.where in place of `if`, max and min.",
    jax.errors.NonConcreteBooleanIndexError: "Multiply by a mask instead of indexing with it.",
    jax.errors.ConcretizationTypeError: "Use jax.numpy in place of math, float and int.",
    KeyError: "Declare it in `parameters`. A group such as `w` is one array, under that name.",
}
_SHAPES = "If it is for two labels or a set number of features, declare `n_labels` or `n_features`."


def check_model(model: Model | str, seed: int = 0) -> None:
    """Raise an `InputError` that says what to change, unless the model behaves on simulated data.

    Its predictions must be finite, of the right kind, and blind to padding and to feedback not
    yet seen. Every parameter must matter and have a finite derivative. A fit to its own data must
    reach the generating values' score.
    """
    if not isinstance(model, Model | str):
        raise InputError("That is no model. Decorate the function with @cuefit.model(task=...).")
    declared = find_model(model) if isinstance(model, str) else model
    trials, rng = _trials(declared, seed), np.random.default_rng(seed)
    simulator = _simulator(model, trials)
    draws = [simulator.values({}, rng) for _ in range(10)]

    def faults() -> Iterator[str]:
        for values in draws:
            for fault in _prediction_faults(simulator, _outputs(simulator, values)):
                yield f"{fault} This happens at {simulator.named(values)}."
        yield from _padding_faults(simulator, draws[0])
        if declared.memory != "none":
            other = trials.assign(feedback=[*trials["feedback"][:-1], 1.0])
            yield from _leaks(simulator, _simulator(model, other), draws[0])
        yield from _idle_parameters(simulator, draws)
        yield from _fitting_faults(simulator, draws[0], rng)

    for fault in faults():
        raise InputError(f"Model {declared.name!r} {fault}")


def _trials(model: Model, seed: int) -> pd.DataFrame:
    """Twelve stimuli shown seven times, two of them without feedback; then one shown once."""
    rng, n_labels = np.random.default_rng(seed), model.n_labels or 3
    names = model.features or [f"x{i + 1}" for i in range(model.n_features or 3)]
    stimuli = pd.DataFrame(rng.normal(0, 1, (13, len(names))), columns=list(names))
    rank = stimuli[:10].sum(axis=1).rank().to_numpy()
    taught = rank if model.task == "estimation" else np.ceil(rank * n_labels / 10)
    stimuli["feedback"] = [*taught, np.nan, np.nan, taught.max()]
    return stimuli.iloc[[*rng.permutation(84) % 12, 12]].reset_index(drop=True)


def _simulator(model: Model | str, trials: pd.DataFrame) -> Simulator:
    plan = make_plan(trials, model, features=list(trials.columns[:-1]), feedback="feedback")
    (design,) = filter(None, plan.designs(plan.candidates[0]))
    return Simulator(plan.candidates[0], design)


def _outputs(simulator: Simulator, values: Values) -> Arrays:
    """One row per trial."""
    try:
        outputs = simulator.outputs(values)
    except InputError as error:
        cause = error.__cause__
        advice = next((text for kind, text in _ADVICE.items() if isinstance(cause, kind)), _SHAPES)
        raise InputError(f"{str(error).rstrip('.')}. {advice}") from cause
    design = simulator.design
    probes = design.probe[np.argsort(design.rows)]
    return {n: outputs[n][0, probes] for n in ("estimate", "log_p", "mean_rt") if n in outputs}


def _same(first: Arrays, second: Arrays, trials: slice = slice(None)) -> bool:
    return all(np.allclose(first[n][trials], second[n][trials], 1e-9, 1e-12) for n in first)


def _prediction_faults(simulator: Simulator, outputs: Arrays) -> Iterator[str]:
    if not all(np.isfinite(each).all() for each in outputs.values()):
        empty = 'With memory="none" there are no exemplars. '
        empty *= simulator.candidate.model.memory == "none"
        yield (
            f"predicts NaN or infinity. {empty}Look for 0/0 or log(0), as when memory is empty or "
            "similarities underflow: work with logarithms, and narrow the `typical` values."
        )
    if "log_p" in outputs:
        log_p, n_labels = outputs["log_p"], len(simulator.candidate.labels)
        if log_p.shape[-1] != n_labels:
            yield f"predicts {log_p.shape[-1]} labels where there are {n_labels}. {_SHAPES}"
        if (log_p >= 0).all() and np.allclose(log_p.sum(-1), 1):
            yield "returns probabilities. Return their logarithms."
        if not np.allclose(np.logaddexp.reduce(log_p, -1), 0, atol=1e-8):
            yield (
                "has probabilities that do not sum to 1 over the labels. "
                "Return jax.nn.log_softmax(scores, axis=-1)."
            )
    if np.any(outputs.get("mean_rt", 1) <= 0):
        yield "predicts an RT that is not positive. Give its time parameters a lower end."


def _padding_faults(simulator: Simulator, values: Values) -> Iterator[str]:
    design, x = simulator.design, simulator.design.inputs

    def changes(**arrays: np.ndarray) -> bool:
        other = Simulator(simulator.candidate, replace(design, inputs=x._replace(**arrays)))
        return not _same(_outputs(simulator, values), _outputs(other, values))

    source = np.where(x.strength > 0, np.arange(len(x.strength)), x.criterion.argmax())
    if changes(**{n: getattr(x, n)[source] for n in ("exemplars", "criterion", "category")}):
        yield "counts exemplars of strength 0, which are padding. Weight each by its strength."
    if changes(probes=x.probes[np.minimum(np.arange(len(x.probes)), design.probe.max())]):
        yield (
            "lets one probe's prediction depend on the probes after it, some of which are "
            "padding. Check the axis of each sum, mean and softmax."
        )


def _leaks(simulator: Simulator, other: Simulator, values: Values) -> Iterator[str]:
    """`other` differs in the last trial's feedback, whose stimulus occurs nowhere else."""
    unseen = slice(None if simulator.candidate.model.memory == "past" else -1, None)
    if not _same(_outputs(simulator, values), _outputs(other, values), unseen):
        yield (
            "uses feedback that the participant had not yet seen. Take each probe's memory from "
            "`x.recall`, not from `x.strength`, and predict each trial before learning from it."
        )


def _idle_parameters(simulator: Simulator, draws: list[Values]) -> Iterator[str]:
    for name in simulator.candidate.model.parameters:
        own = {name, f"log_{name}"} & draws[0].keys()
        swaps = [
            (values, {**values, **{each: other[each] for each in own}})
            for values, other in pairwise(draws)
            if not np.allclose(values[name], other[name], atol=0)
        ]
        if swaps and all(_same(_outputs(simulator, a), _outputs(simulator, b)) for a, b in swaps):
            yield f"does not depend on {name!r}, which BIC would count. Use it or remove it."


def _fitting_faults(
    simulator: Simulator, values: Values, rng: np.random.Generator
) -> Iterator[str]:
    candidate, design = simulator.candidate, simulator.design
    objective, case = candidate.objective, Case(design, simulator.draw(values, rng), design.fitted)
    with numerics():
        observed = objective.observe(design, case.answers, case.fitted)
    if candidate.model.search != "exact":
        problem = Problem(simulator.inputs, candidate.scales(case), observed)
        yield from _derivative_faults(simulator, case, problem)

    def reaches_generating_score(search: str) -> bool:
        (fit,) = solve(replace(candidate, model=replace(candidate.model, search=search)), [case])
        with numerics():
            generating = objective.terms(simulator.outputs(values, case.answers), observed).loss
            return bool(fit and objective.terms(fit.outputs, observed).loss <= generating + 1e-6)

    search = candidate.model.search
    quickest_first = ("local", search) if search in ("global", "adaptive") else (search,)
    if not any(map(reaches_generating_score, quickest_first)):
        yield (
            f"fits its own data worse than the generating values do, {simulator.named(values)}. "
            'Leave `search` at "global", or give better values in `start`.'
        )


def _derivative_faults(simulator: Simulator, case: Case, problem: Problem) -> Iterator[str]:
    layout, information = simulator.layout, []
    with numerics():
        batch = Batch(simulator.candidate, [case], [problem])
        for point in spread(batch, 8)[0]:
            batch.evaluate(np.zeros(1, int), point[None])
            information.append(np.diag(batch.information[0]))
    if not np.isfinite(information).all():
        yield (
            "has a derivative that is NaN or infinite, as a square root or a power has at a "
            "distance of 0. Add 1e-12 under the root."
        )
    flat = np.flatnonzero(~np.any(information, axis=0))
    for name, block in layout.blocks.items():
        if np.isin(block.index, flat).all():
            yield (
                f"changes with {name!r} only in steps, so the solver cannot move it. Replace "
                "rounding, argmax or a comparison by a smooth function, such as jax.nn.sigmoid."
            )
