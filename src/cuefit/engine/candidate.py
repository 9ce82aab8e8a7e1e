"""A model made ready for one study: its objective, its constraints, its features."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np

from cuefit.engine.constraints import Level
from cuefit.engine.design import Answers, Design
from cuefit.engine.layout import Layout
from cuefit.errors import InputError
from cuefit.execution.fingerprint import Fingerprints
from cuefit.fitting.settings import ModelSettings
from cuefit.models.inputs import Inputs
from cuefit.models.model import Model, Nested, Timed
from cuefit.models.parameters import Array, Scales, Values, namespace
from cuefit.models.walk import Walk
from cuefit.responses.response import Arrays, Objective


class Case(NamedTuple):
    """One fit to make. Folds, resamples and simulated data sets are all cases of a design."""

    design: Design
    answers: Answers
    fitted: Array
    """Which of the design's trials to fit."""
    held_out: dict[str, Array] | None = None
    """Further sets of trials to score, by name."""
    predict: bool = True
    """Whether the solution keeps its outputs, which many cases may be too large for."""
    intervals: bool = False
    """Whether its intervals will be reported, and so are worth further descents."""


class Problem(NamedTuple):
    """The arrays of one case, or of a batch of them."""

    inputs: Inputs
    scales: Scales
    observed: Arrays


@dataclass(frozen=True, eq=False)
class Candidate:
    model: Model
    objective: Objective
    settings: ModelSettings
    features: tuple[str, ...]
    columns: tuple[int, ...]
    """The positions of `features` among the study's."""
    labels: tuple[str, ...]
    seed: int = 0
    starts: int | None = None
    _layouts: dict[Hashable, Layout] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.model.name

    @cached_property
    def code(self) -> Hashable:
        """Names the compiled program, which holds outer variables of the model and its units."""
        model = self.model
        return model.predict, Fingerprints()((model.predict, model.parameters)), self.objective

    def layout(self, levels: Sequence[Level]) -> Layout:
        key = tuple(tuple(level.items()) for level in levels)
        if key not in self._layouts:
            parameters = {**self.model.parameters, **self.objective.parameters}
            self._layouts[key] = Layout(
                parameters, self.features, self.labels, self.settings, levels
            )
        return self._layouts[key]

    def nested(self, nested: Nested) -> "Candidate":
        """A simpler model under the same fixes and bounds. Ties may name what it lacks."""
        used = nested.features or range(len(self.features))
        return replace(
            self,
            model=nested.model,
            settings=replace(self.settings, tie={}, start={}),
            features=tuple(self.features[i] for i in used),
            columns=tuple(self.columns[i] for i in used),
        )

    def inputs(self, design: Design) -> Inputs:
        x, columns = design.inputs, list(self.columns)
        x = x._replace(probes=x.probes[:, columns], exemplars=x.exemplars[:, columns])
        return x._replace(prepared=self.model.prepare(x)) if self.model.prepare else x

    def scales(self, case: Case) -> Scales:
        design, answers, columns = case.design, case.answers, list(self.columns)
        weight = answers.count * case.fitted
        share = weight / (weight.sum() or 1)
        center = spread = step = 1.0
        if self.model.task == "estimation":
            center, step = share @ answers.response, _resolution(answers.response[weight > 0])
            spread = max(np.sqrt(share @ (answers.response - center) ** 2), step)
        rt = 600.0 if answers.rt is None else max(share @ answers.rt, 1.0)
        strength = design.inputs.strength
        return Scales(
            design.center[None, columns],
            design.spread[None, columns],
            np.full((1, 1), strength.max() or 1.0),
            (strength @ design.inputs.category)[None],
            *np.array([center, spread, step, rt]).reshape(-1, 1, 1),
        )

    def predict(self, p: Values, inputs: Inputs) -> Any:
        """The model's prediction, refused if it is not of the kind that its task calls for."""
        try:
            prediction, task = self.model.predict(p, inputs), self.model.task
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
            raise InputError(f"Model {self.name!r} failed with {cause}") from error
        shape = (len(inputs.probes), len(self.labels))[: 1 if task == "estimation" else 2]
        if task == "speeded" and not isinstance(prediction, Walk | Timed):
            raise InputError(f"Model {self.name!r} must return a cuefit.Walk or a cuefit.Timed.")
        if task != "speeded" and getattr(prediction, "shape", None) != shape:
            what = (
                "estimate per probe"
                if task == "estimation"
                else "log probability per probe and label"
            )
            raise InputError(
                f"Model {self.name!r} must return one {what}: an array of shape {shape}, "
                f"not {getattr(prediction, 'shape', type(prediction).__name__)}."
            )
        return prediction

    def outputs(self, layout: Layout, values: Values, problem: Problem) -> Arrays:
        """The objective's outputs, with a first axis of conditions. Runs under NumPy or JAX."""

        def one(p: Values, observed: Arrays) -> Arrays:
            return self.objective.outputs(self.predict(p, problem.inputs), p, observed)

        xp = namespace(problem.inputs.probes)
        if layout.n_levels > 1 and xp is not np:
            return jax.vmap(one)(layout.for_model(values), problem.observed)
        each = [
            one(layout.for_model(values, i), {n: a[i] for n, a in problem.observed.items()})
            for i in range(layout.n_levels)
        ]
        return {name: xp.stack([outputs[name] for outputs in each]) for name in each[0]}


def _resolution(responses: Array) -> float:
    """The largest power of ten, up to 1, of which every response is a multiple."""
    for digits in range(12):
        scaled = responses * 10.0**digits
        if (abs(scaled - scaled.round()) <= 1e-9 * abs(scaled)).all():
            break
    return 10.0**-digits
