"""A test that any model can be put through, built-in or not."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import jax
import numpy as np
import pandas as pd

from cuefit.engine.batch import Batch
from cuefit.engine.simulation import Simulator
from cuefit.engine.solve import solve
from cuefit.engine.starts import spread
from cuefit.errors import InputError
from cuefit.execution.runtime import numerics
from cuefit.fitting.foresight import UNSEEN
from cuefit.fitting.plan import make_plan
from cuefit.models.catalogue import find_model
from cuefit.models.model import Model
from cuefit.models.parameters import Array, Values
from cuefit.responses.sums import Arrays

_ADVICE = {
    jax.errors.TracerArrayConversionError: "Use jax.numpy in place of numpy, or do the work "
    "that needs no parameter in `prepare`.",
    jax.errors.TracerBoolConversionError: "Use jax.numpy.where in place of `if`, max and min.",
    jax.errors.NonConcreteBooleanIndexError: "Multiply by a mask instead of indexing with it.",
    jax.errors.ConcretizationTypeError: "Use jax.numpy in place of math, float and int.",
    KeyError: "Declare it in `parameters`. A group such as `w` is one array, under that name.",
}
_SHAPES = "If it is for two labels or a set number of features, declare `n_labels` or `n_features`."
_DRAWS = 10_000
"""Measures a density's total to about 1.5%."""


def check_model(model: Model | str, seed: int = 0) -> None:
    """Test a model on simulated data.

    Its predictions must be finite, of the right kind, and blind to padding and to feedback not
    yet seen. Every parameter must matter and have a finite derivative. A fit to its own data must
    reach the generating values' score. With a response of your own, `draw` and `log_density` must
    describe the same distribution.

    Parameters
    ----------
    model : Model or str
    seed : int
        Of the simulated trials and parameters.

    Raises
    ------
    InputError
        It says what to change.

    Examples
    --------
    >>> import cuefit
    >>> cuefit.check_model("regression")
    """
    if not isinstance(model, Model | str):
        raise InputError("That is no model. Decorate the function with @cuefit.model(task=...).")
    declared = find_model(model) if isinstance(model, str) else model
    trials, rng = _trials(declared, seed), np.random.default_rng(seed)
    # A model with a store of exemplars is fitted with all of it, or with the past trials only.
    memories = ["all", "past"] if declared.memory == "all" else [None]
    simulator = _simulator(model, trials, memories[0])
    if simulator.candidate.response.objective != "likelihood":  # which pools the trials
        memories = memories[:1]
    draws = [simulator.values({}, rng) for _ in range(10)]
    other = trials.assign(feedback=[*trials["feedback"][:-1], 1.0])

    def faults() -> Iterator[str]:
        for memory in memories:
            each = _simulator(model, trials, memory)
            for values in draws:
                for fault in _prediction_faults(each, _outputs(each, values)):
                    yield f"{fault} This happens at {each.named(values)}."
            yield from _padding_faults(each, draws[0])
            if declared.memory != "none" and not (declared.asks and memory == "all"):
                yield from _leaks(each, _simulator(model, other, memory), draws[0])
        if declared.sees_responses:
            yield from _foresight(simulator, draws[0])
        yield from _idle_parameters(simulator, draws)
        if declared.response and declared.task == "estimation":
            yield from _density_faults(simulator, draws[0], rng)
        yield from _fitting_faults(simulator, draws[0], rng)

    try:
        fault = next(faults(), None)
    except InputError as error:
        if (cause := error.__cause__) is None and "must return" not in str(error):
            raise
        advice = next((text for kind, text in _ADVICE.items() if isinstance(cause, kind)), _SHAPES)
        raise InputError(f"{str(error).rstrip('.')}. {advice}") from cause
    if fault:
        raise InputError(f"Model {declared.name!r} {fault}")


def _trials(model: Model, seed: int) -> pd.DataFrame:
    """Twelve stimuli shown seven times, two of them without feedback; then one shown once."""
    rng = np.random.default_rng(seed)
    n_labels = model.n_labels[0] if isinstance(model.n_labels, range) else model.n_labels or 3
    presence = any(each.presence for each in model.components or [model])
    usual = 4 if presence else 3  # thirteen patterns need four cues
    names = model.features or [f"x{i + 1}" for i in range(model.n_features or usual)]
    stimuli = pd.DataFrame(rng.normal(0, 1, (13, len(names))), columns=list(names))
    if presence:
        stimuli[:] = rng.permutation(16)[:13, None] // 2 ** (np.arange(len(names)) % usual) % 2
    rank = stimuli[:10].sum(axis=1).rank(method="first").to_numpy()
    taught = rank if model.task == "estimation" else np.ceil(rank * n_labels / 10)
    stimuli["feedback"] = [*taught, np.nan, np.nan, taught.max()]
    return stimuli.iloc[[*rng.permutation(84) % 12, 12]].reset_index(drop=True)


def _simulator(model: Model | str, trials: pd.DataFrame, memory: str | None) -> Simulator:
    settled: dict[str, Any] = {
        "memory": memory,
        "train": "all",
        "trial_order": "rows",
        "memory_by": "none",
        "feature_units": "given",
    }
    features = list(trials.columns[:-1])
    if asks := (find_model(model) if isinstance(model, str) else model).asks:
        # Each stimulus with feedback is asked about, just before the last trial.
        asked = trials.dropna().assign(phase="test")
        trials = pd.concat([trials[:-1], asked[:-1], trials[-1:]], ignore_index=True)
        settled |= {"ask": f"{asks[0]}:phase=test", "fit_on": "phase=test"}
    plan = make_plan(trials, model, features=features, feedback="feedback", **settled)
    candidate = plan.candidates[0]
    (problem,) = filter(None, plan.problems(candidate))
    return Simulator(candidate, problem)


def _outputs(simulator: Simulator, values: Values) -> Arrays:
    """One row per trial."""
    outputs, problem = simulator.summary(values), simulator.problem
    probes = problem.probe[np.argsort(problem.rows)]
    return {name: output[0, probes] for name, output in outputs.items()}


def _same(first: Arrays, second: Arrays, trials: slice = slice(None)) -> bool:
    return all(np.allclose(first[n][trials], second[n][trials], 1e-9, 1e-12) for n in first)


def _prediction_faults(simulator: Simulator, outputs: Arrays) -> Iterator[str]:
    if not all(np.isfinite(each).all() for each in outputs.values()):
        forgetful = simulator.candidate.model.memory == "none"
        empty = 'With memory="none" there are no exemplars. ' if forgetful else ""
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
    problem, x = simulator.problem, simulator.problem.inputs

    def changes(**arrays: Any) -> bool:
        other = Simulator(simulator.candidate, replace(problem, inputs=x._replace(**arrays)))
        return not _same(_outputs(simulator, values), _outputs(other, values))

    source = np.where(x.strength > 0, np.arange(len(x.strength)), x.criterion.argmax())
    if changes(**{n: getattr(x, n)[source] for n in ("exemplars", "criterion", "category")}):
        yield "counts exemplars of strength 0, which are padding. Weight each by its strength."
    if changes(probes=x.probes[np.minimum(np.arange(len(x.probes)), problem.probe.max())]):
        yield (
            "lets one probe's prediction depend on the probes after it, some of which are "
            "padding. Check the axis of each sum, mean and softmax."
        )


def _leaks(simulator: Simulator, other: Simulator, values: Values) -> Iterator[str]:
    """`other` differs in the last trial's feedback, whose stimulus occurs nowhere else."""
    unseen = slice(None if simulator.candidate.memory == "past" else -1, None)
    if not _same(_outputs(simulator, values), _outputs(other, values), unseen):
        yield UNSEEN


def _foresight(simulator: Simulator, values: Values) -> Iterator[str]:
    """A response may change the predictions of later trials only."""
    problem, turn = simulator.problem, len(simulator.problem.rows) // 2
    response = problem.answers.response + (problem.rows == turn)
    changed = replace(problem, answers=problem.answers._replace(response=response))
    other = _outputs(Simulator(simulator.candidate, changed), values)
    if not _same(_outputs(simulator, values), other, slice(turn + 1)):
        yield "uses a response before it was given. A trial may read only its own `x.previous`."


def _idle_parameters(simulator: Simulator, draws: list[Values]) -> Iterator[str]:
    if simulator.candidate.model.response:
        return  # a parameter may shape only the scatter, which the derivatives' check covers
    model = simulator.candidate.model
    for name in (each for each in model.parameters if each not in model.sigmas):
        own = {name, f"log_{name}"} & draws[0].keys()
        swaps = [
            (values, {**values, **{each: other[each] for each in own}})
            for values, other in pairwise(draws)
            if not np.allclose(values[name], other[name], atol=0)
        ]
        if swaps and all(_same(_outputs(simulator, a), _outputs(simulator, b)) for a, b in swaps):
            yield f"does not depend on {name!r}, which BIC would count. Use it or remove it."


def _density_faults(
    simulator: Simulator, values: Values, rng: np.random.Generator
) -> Iterator[str]:
    """A density that lacks a constant has the same optimum, but wins or loses every comparison."""
    response, p = simulator.candidate.response, simulator.layout.for_model(values, 0)
    (prediction,) = simulator.derived("predict", lambda prediction, p: prediction, values)

    def log_density(prediction: Any, p: Values, answers: Array) -> Array:
        observed = {"probe": np.zeros(_DRAWS, int), "response": answers}
        return response.outputs(prediction, p, observed)["log_density"]

    with numerics():
        drawn = np.sort(response.simulate(prediction, p, np.zeros(_DRAWS, int), rng)[0]) * 1.0
    (logs,) = simulator.derived("log density", log_density, values, drawn)
    answers, first, counts = np.unique(drawn, return_index=True, return_counts=True)
    expected = _DRAWS * np.exp(logs[first])
    # A whole number that is drawn often has a probability. Five standard errors are allowed.
    frequent = (counts >= 100) & (answers % 1 == 0)
    agrees = (abs(expected - counts) < 5 * np.sqrt(counts))[frequent].all()
    single = (counts[:-1] == 1) & (counts[1:] == 1)
    if single.sum() > _DRAWS / 2:
        # Between neighbouring draws, a density's mass is exponential, with a median of log 2.
        masses = (expected[:-1] * np.diff(answers))[single]
        agrees &= abs(np.median(masses) / np.log(2) - 1) < 0.1
    if not agrees:
        yield (
            f"has a `log_density` that does not describe what `draw` gives, at "
            f"{simulator.named(values)}. Check both, and keep every constant of the density: "
            "without one, its fit cannot be compared with other models'."
        )


def _fitting_faults(
    simulator: Simulator, values: Values, rng: np.random.Generator
) -> Iterator[str]:
    candidate, response = simulator.candidate, simulator.candidate.response
    problem = replace(simulator.problem, answers=simulator.draw(values, rng))
    answered = Simulator(candidate, problem)
    with numerics():
        observed = response.observe(problem, problem.fitted)
        generating = response.terms(answered.outputs(values), observed).loss
    if not np.isfinite(generating):
        yield "gives its own simulated responses no finite likelihood. Compare `draw` with it."
    if candidate.model.search != "exact":
        yield from _derivative_faults(answered)

    def reaches_generating_score(search: str) -> bool:
        model = replace(candidate.model, search=search)
        (fit,) = solve(replace(candidate, model=model), [problem])
        with numerics():
            return bool(fit and response.terms(fit.outputs, observed).loss <= generating + 1e-6)

    search = candidate.model.search
    quickest_first = ("local", search) if search in ("global", "adaptive") else (search,)
    if not any(map(reaches_generating_score, quickest_first)):
        yield (
            f"fits its own data worse than the generating values do, {simulator.named(values)}. "
            'Leave `search` at "global", or give better values in `start`.'
        )


def _derivative_faults(simulator: Simulator) -> Iterator[str]:
    layout, candidate, problem = simulator.layout, simulator.candidate, simulator.problem
    with numerics():
        batch = Batch(candidate, [problem], [candidate.reduced(problem)])
        information = [np.diag(batch.at(at[None]).information[0]) for at in spread(batch, 8)[0]]
    if not np.isfinite(information).all():
        yield (
            "has a derivative that is NaN or infinite, as a square root or a power has at a "
            "distance of 0. Add 1e-12 under the root."
        )
    flat = np.flatnonzero(~np.any(information, axis=0))
    for name, block in layout.blocks.items():
        if block.free.any() and np.isin(block.index, flat).all():
            yield (
                f"changes with {name!r} only in steps, so the solver cannot move it. Replace "
                "rounding, argmax or a comparison by a smooth function, such as jax.nn.sigmoid."
            )
