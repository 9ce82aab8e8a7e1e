"""Run a model forwards: its predictions for given parameters, and trial-level data."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Any

import jax
import numpy as np

from cuefit.engine.candidate import Candidate, Reduced
from cuefit.errors import InputError
from cuefit.execution.runtime import compiled, numerics
from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array, Parameter, Range, Similarity, Values
from cuefit.problems.problem import Answers, Problem
from cuefit.responses.sums import Arrays

FEW_PAIRS = 2**20
"""With fewer pairs of a probe and an exemplar, compiling takes longer than hundreds of runs."""


class Simulator:
    """One candidate on one problem. Values are arrays by name, as in a `Solution`."""

    def __init__(self, candidate: Candidate, problem: Problem):
        self.candidate, self.problem = candidate, problem
        self.layout = candidate.layout(problem.levels)
        with numerics():
            self.inputs, self.scales = candidate.inputs(problem), candidate.scales(problem)

    def values(self, named: Mapping[str, float], rng: np.random.Generator | None = None) -> Values:
        """From numbers by name, as in the table of parameters. The others are drawn."""
        size = len(self.layout.slots)
        point = self.point(rng.random(size) if rng else np.full(size, 0.5), named)
        with numerics():
            return self.layout.decode(point, self.scales)

    def point(self, share: Array, named: Mapping[str, float]) -> Array:
        """The one way in which parameters are drawn: each slot lies its `share` of the way between
        the user's bounds, or over its typical values, unless it is `named`, fixed or tied."""
        layout, slots = self.layout, self.layout.slots
        with numerics():
            search, typical = layout.boxes(self.scales)
            closed = np.array([s.bounded and np.isfinite(s.high - s.low) for s in slots], bool)
            for block in (block for block in layout.blocks.values() if not block.grouped):
                at = block.index[block.bounded]  # starts may spread up to the search's limit
                typical[:, at] = np.clip(np.c_[[*block.declared.starts]], *search[:, at])
            low, high = np.where(closed & np.isfinite(search).all(0), search, typical)
            # On a log scale, nearly all of a range from 0 lies next to 0, so it is drawn evenly.
            named = {
                slot.name: part * slot.high
                for slot, part, ends in zip(slots, share, closed, strict=True)
                if ends and slot.low == 0 and _on_log_scale(layout.declared(slot))
            } | dict(named)
            given = {
                log + name: np.array(
                    [[named.get(log + s.name, np.nan) for s in row] for row in block.slots]
                )
                for name, block in layout.blocks.items()
                for log in ("", "log_")
                if not log or isinstance(block.declared, Similarity)
            }
            point = layout.encode(given, low + share * (high - low), self.scales)
            return np.where(np.isinf(point), point.clip(*search), point)

    def named(self, values: Values) -> dict[str, float]:
        flat = self.layout.flatten(values) if values else []
        return dict(zip(self.layout.names, map(float, flat), strict=True))

    def outputs(self, values: Values) -> Arrays:
        """As a fit with these values gives them: `(conditions, probes, ...)` arrays."""
        with numerics():
            reduced = self.candidate.reduced(self.problem, self.inputs)

        def outputs(values: Values, reduced: Reduced) -> Arrays:
            return self.candidate.outputs(self.layout, values, reduced)

        return self._call(("outputs", self.layout.varied), outputs, values, reduced)

    def summary(self, values: Values) -> Arrays:
        """Those of the outputs that need no answers."""
        each = self.derived("summary", self.candidate.response.summary, values)
        return {name: np.array([one[name] for one in each]) for name in each[0]}

    def derived(
        self, name: str, derive: Callable[..., Any], values: Values, *more: Any
    ) -> list[Any]:
        """`derive(prediction, p, *more)` in each condition. Its `name` keys the compiled code."""
        inputs = self.candidate.scheduled(self.layout, values, self.inputs)

        def run(p: Values, inputs: Inputs, *more: Any) -> Any:
            return derive(self.candidate.predict(p, inputs), p, *more)

        levels = (self.layout.for_model(values, i) for i in range(self.layout.n_levels))
        return [self._call(name, run, p, inputs, *more) for p in levels]

    def _call(self, kind: Any, function: Any, *arguments: Any) -> Any:
        with numerics():
            if self.candidate.model.search != "exact":
                x = self.problem.inputs
                small = len(x.probes) * len(x.exemplars) < FEW_PAIRS
                function = compiled((kind, self.candidate.code), function, *arguments, small=small)
            return jax.device_get(function(*arguments))

    def draw(self, values: Values, rng: np.random.Generator) -> Answers:
        """An answer for each trial of the problem, whose rows must be single trials."""
        problem = self.problem
        if not self.candidate.model.sees_responses:
            return self._answers(values, rng)
        # Each answer shapes the next, so they are drawn one trial after another.
        answers = self._answers(values, rng)
        for probe in np.unique(problem.probe)[1:]:
            later = Simulator(self.candidate, replace(problem, answers=answers))._answers(
                values, rng
            )
            answers = jax.tree.map(
                lambda old, new, done=problem.probe < probe: np.where(done, old, new),
                answers,
                later,
            )
        return answers

    def draws(self, values: Values, rng: np.random.Generator) -> list[Answers]:
        """A `draw` for each row of `values`. They are predicted in one call, which costs less."""
        candidate, layout = self.candidate, self.layout
        each = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
        if candidate.model.sees_responses or candidate.model.search == "exact":
            return [self.draw(one, rng) for one in each]

        def predictions(values: Values, inputs: Inputs) -> list[Any]:
            def of(one: Values) -> list[Any]:
                x, levels = candidate.scheduled(layout, one, inputs), range(layout.n_levels)
                return [candidate.predict(layout.for_model(one, i), x) for i in levels]

            return jax.lax.map(of, values)

        found = self._call(("predictions", layout.varied), predictions, values, self.inputs)
        return [
            self._answers(one, rng, jax.tree.map(itemgetter(i), found))
            for i, one in enumerate(each)
        ]

    def recorded(self, values: Values, rng: np.random.Generator) -> Answers:
        """As an experiment records a `draw`: an estimate beyond the response scale is its end."""
        answers, scale = self.draw(values, rng), getattr(self.candidate.settings, "scale", None)
        if scale and self.candidate.response.task == "estimation":
            return answers._replace(response=answers.response.clip(*scale))
        return answers

    def _answers(
        self, values: Values, rng: np.random.Generator, predictions: list[Any] | None = None
    ) -> Answers:
        problem, kind = self.problem, self.candidate.response
        response, rt = np.empty((2, len(problem.rows)))
        predictions = predictions or self.derived("predict", lambda x, p: x, values)
        for level, prediction in enumerate(predictions):
            p, trials = self.layout.for_model(values, level), problem.level == level
            self._check(prediction, values, problem.probe[trials & problem.fitted])
            with numerics():
                response[trials], rt[trials] = kind.simulate(
                    prediction, p, problem.probe[trials], rng
                )
        return kind.recorded(problem.answers, response, rt)

    def _check(self, prediction: Any, values: Values, probe: Array) -> None:
        """Drawn from NaN, every choice would be the first label."""
        per_probe = self.problem.inputs.probes.shape[:1]
        for part in map(np.isnan, jax.tree.leaves(prediction)):
            if (part[probe] if part.shape[:1] == per_probe else part).any():
                named = ", ".join(f"{n} = {v:.3g}" for n, v in self.named(values).items())
                raise InputError(
                    f"Model {self.candidate.name!r} predicts NaN with {named or 'no parameters'}, "
                    "so it cannot be simulated. Narrow the ranges of its parameters."
                )

    def returns(self) -> type:
        """The type of the model's prediction, found without running it."""
        p = self.layout.for_model(self.values({}), 0)
        with numerics():
            return type(jax.eval_shape(self.candidate.predict, p, self.inputs))


def _on_log_scale(declared: Parameter) -> bool:
    return isinstance(declared, Similarity) or (isinstance(declared, Range) and declared.log)
