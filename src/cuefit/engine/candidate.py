"""A model made ready for one study: its response, its constraints, its features."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import numpy as np

from cuefit.data.study import Distances
from cuefit.engine.layout import Layout
from cuefit.engine.settings import Constraints
from cuefit.errors import InputError
from cuefit.execution.fingerprint import Fingerprints
from cuefit.execution.runtime import shapes
from cuefit.models.inputs import Inputs
from cuefit.models.model import Model, Nested
from cuefit.models.parameters import Range, Scales, Values, namespace
from cuefit.problems.problem import Level, Problem
from cuefit.responses.response import Response
from cuefit.responses.sums import Arrays

TYPICAL_RT = 600.0
"""In ms. It sizes the time parameters of a simulation, which has no RTs to go by."""


class Reduced(NamedTuple):
    """The arrays that compiled code gets of one problem, or of a batch of them."""

    inputs: Inputs
    """With several memories, each array has a first axis of memories."""
    scales: Scales
    observed: Arrays


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate:
    model: Model
    response: Response
    settings: Constraints
    memory: str
    """The kind of problem that it is fitted on: "none", "all", or "past" for trials in order."""
    units: str
    """How its features are rescaled."""
    features: tuple[str, ...]
    columns: tuple[int, ...]
    """The positions of `features` among the study's."""
    labels: tuple[str, ...]
    distances: Distances | None = None
    seed: int = 0
    starts: int | None = None
    _layouts: dict[Hashable, Layout] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def kind(self) -> tuple[str, str]:
        """Candidates of one kind are fitted on the same problems."""
        return self.memory, self.units

    @cached_property
    def code(self) -> Any:
        """Names the compiled program, which holds outer variables of the model and its units."""
        model = self.model
        written = (model.predict, model.parameters, self.response, model.learns)
        return model.predict, type(self.response), Fingerprints()(written)

    def layout(self, levels: Sequence[Level]) -> Layout:
        key = tuple(tuple(level.items()) for level in levels)
        if key not in self._layouts:
            parameters = {**self.model.parameters, **self.response.parameters}
            self._layouts[key] = Layout(
                parameters, self.features, self.labels, self.settings, levels
            )
        return self._layouts[key]

    def nested(self, nested: Nested) -> "Candidate":
        """A simpler model under the same fixes and bounds. Ties may name what it lacks."""
        used = nested.features or range(len(self.features))
        return replace(
            self,
            model=self.response.adapt(nested.model),
            settings=replace(self.settings, tie={}, start={}),
            features=tuple(self.features[i] for i in used),
            columns=tuple(self.columns[i] for i in used),
        )

    def reduced(self, problem: Problem, inputs: Inputs | None = None) -> Reduced:
        observed = self.response.observe(problem, problem.fitted)
        return Reduced(inputs or self.inputs(problem), self.scales(problem), observed)

    def inputs(self, problem: Problem) -> Inputs:
        """What the model sees, with its own features and with its `prepare` done."""
        x, columns = problem.inputs, list(self.columns)
        x = x.with_features(lambda stimuli: stimuli[:, columns])
        if self.model.sees_responses:
            x = x._replace(previous=problem.previous_responses)
        guess = np.float64(problem.first_guess)
        if problem.memories == 1:
            return self._prepared(x._replace(first_guess=guess))
        parted = jax.tree.map(
            lambda array: np.stack(np.split(array, problem.memories)), x._replace(first_guess=None)
        )
        each = [self._prepared(one._replace(first_guess=guess)) for one in _each_memory(parted)]
        if len(set(map(shapes, each))) > 1:
            raise InputError(
                f"With --memory-by, the `prepare` of model {self.name!r} must return arrays of "
                "the same shapes for every memory."
            )
        return jax.tree.map(lambda *arrays: np.array(arrays), *each)

    def _prepared(self, x: Inputs) -> Inputs:
        if self.distances:  # only padding can lack a distance
            among = np.nan_to_num(self.distances.among(x.probes, x.exemplars))
            x = x._replace(distances=among).with_features(_positions)
        if not self.model.prepare:
            return x
        return x._replace(prepared=self.model.prepare(x._replace(constants=self._constants)))

    @cached_property
    def _constants(self) -> Values:
        """The values of the parameters that can only be fixed."""
        parameters = self.model.parameters.items()
        names = [n for n, each in parameters if isinstance(each, Range) and not each.estimable]
        return {name: self.layout([{}]).blocks[name].slots[0][0].fixed for name in names}

    def scales(self, problem: Problem) -> Scales:
        answers, columns, x = problem.answers, list(self.columns), problem.inputs
        weight = answers.count * problem.fitted
        rt = TYPICAL_RT
        if answers.rt is not None:
            rt = max(weight / (weight.sum() or 1) @ answers.rt, 1.0)
        spread = np.array([self.distances.typical]) if self.distances else problem.spread
        return Scales(
            problem.center[None, columns],
            spread[None, columns],
            np.full((1, 1), x.strength.max() or 1.0),
            (x.strength @ x.category)[None],
            *np.reshape([*self.response.sizes(answers, weight), rt], (-1, 1, 1)),
        )

    def carried(self, layout: Layout) -> list[str]:
        """The parameters that vary, and whose effect outlasts the trial."""
        lasting = self.model.parameters if self.model.learns else ["decay"]
        return [name for name in layout.varied if name.removeprefix("log_") in lasting]

    def scheduled(self, layout: Layout, values: Values, inputs: Inputs) -> Inputs:
        """The inputs with each trial's own value of the `carried` parameters."""
        if inputs.condition is None:
            return inputs
        own = layout.for_model({name: values[name] for name in self.carried(layout)})
        return inputs._replace(schedule={n: value[inputs.condition] for n, value in own.items()})

    def predict(self, p: Values, inputs: Inputs) -> Any:
        """The model's prediction for the probes of every memory, one memory after another."""
        if inputs.probes.ndim == 2:
            return self._predict(p, inputs)
        if self.model.search == "exact" and inputs.xp is np:
            each = [self._predict(p, x) for x in _each_memory(inputs)]
            return _merged(jax.tree.map(lambda *arrays: np.array(arrays), *each))
        return _merged(jax.lax.map(lambda x: self._predict(p, x), inputs))

    def _predict(self, p: Values, x: Inputs) -> Any:
        try:
            prediction = self.model.predict(p, x)
        except InputError as error:
            raise InputError(f"Model {self.name!r} cannot be run here. {error}") from None
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).splitlines()[0] if str(error) else ''}"
            raise InputError(f"Model {self.name!r} failed with {cause}") from error
        if wanted := self.response.expects(prediction, len(x.probes), len(self.labels)):
            found = getattr(prediction, "shape", type(prediction).__name__)
            raise InputError(f"Model {self.name!r} must return {wanted}, not {found}.")
        return prediction

    def outputs(self, layout: Layout, values: Values, reduced: Reduced) -> Arrays:
        """The response's outputs, with a first axis of conditions. Runs under NumPy or JAX."""
        inputs = self.scheduled(layout, values, reduced.inputs)

        def one(p: Values, observed: Arrays) -> Arrays:
            return self.response.outputs(self.predict(p, inputs), p, observed)

        xp = namespace(inputs.probes)
        if layout.n_levels > 1 and xp is not np:
            return jax.vmap(one)(layout.for_model(values), reduced.observed)
        each = [
            one(layout.for_model(values, i), {n: a[i] for n, a in reduced.observed.items()})
            for i in range(layout.n_levels)
        ]
        return {name: xp.stack([outputs[name] for outputs in each]) for name in each[0]}


def _positions(stimuli: np.ndarray) -> np.ndarray:
    return np.arange(len(stimuli), dtype=float)[:, None]


def flat(inputs: Inputs) -> Inputs:
    """For a model's starts: its memories one after another, as the answers are."""
    return inputs if inputs.probes.ndim == 2 else _merged(inputs)


def _each_memory(inputs: Inputs) -> list[Inputs]:
    return [jax.tree.map(itemgetter(i), inputs) for i in range(len(inputs.probes))]


def _merged(stacked: Any) -> Any:
    """Join the memories' rows. A single number, such as a walk's criterion, is the same in all."""

    def merged(array: Any) -> Any:
        if array.ndim == 1:
            return array[0]
        return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:])

    return jax.tree.map(merged, stacked)
