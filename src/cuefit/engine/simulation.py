"""Run a model forwards: its predictions for given parameters, and trial-level data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from cuefit.engine.candidate import Candidate, Case, Problem
from cuefit.engine.constraints import Slot
from cuefit.engine.design import Answers, Design, pad
from cuefit.engine.layout import Layout
from cuefit.errors import InputError
from cuefit.execution.runtime import compiled, numerics
from cuefit.models.first_passage import Lognormal
from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array, Range, Similarity, Values
from cuefit.models.walk import Walk
from cuefit.responses.joint import LAPSE_TIME, Joint, on_grid
from cuefit.responses.response import Arrays

RT_VARIATION = 0.25
"""Where no parameter gives it: the SD of the lognormal part of an RT, as a share of its mean."""


class Simulator:
    """One candidate on one design. Values are arrays by name, as in a `Solution`."""

    def __init__(self, candidate: Candidate, design: Design):
        self.candidate, self.design = candidate, design
        self.layout = candidate.layout(design.levels)
        with numerics():
            self.inputs = candidate.inputs(design)
            self.scales = candidate.scales(Case(design, design.answers, design.fitted))

    def values(self, named: Mapping[str, float], rng: np.random.Generator | None = None) -> Values:
        """From numbers by name, as in the table of parameters.

        The other parameters are as the settings fix or tie them, or else drawn: between the
        user's bounds, or over their typical values.
        """
        slots, blocks = self.layout.slots, self.layout.blocks
        with numerics():
            search, typical = self.layout.boxes(self.scales)
            closed = np.array([s.bounded and np.isfinite(s.high - s.low) for s in slots], bool)
            for block in (block for block in blocks.values() if not block.grouped):
                at = block.index[block.bounded]  # starts may spread up to the search's limit
                typical[:, at] = np.clip(np.c_[[*block.declared.starts]], *search[:, at])
            low, high = np.where(closed & np.isfinite(search).all(0), search, typical)
            share = rng.random(len(slots)) if rng else np.full(len(slots), 0.5)
            vector = low + share * (high - low)
            # On a log scale, nearly all of a range from 0 lies next to 0, so it is drawn evenly.
            named = {
                slot.name: part * slot.high
                for slot, part, ends in zip(slots, share, closed, strict=True)
                if ends and slot.low == 0 and _on_log_scale(self.layout, slot)
            } | dict(named)
            given = {
                log + name: np.array(
                    [[named.get(log + s.name, np.nan) for s in row] for row in block.slots]
                )
                for name, block in blocks.items()
                for log in ("", "log_")
                if not log or isinstance(block.declared, Similarity)
            }
            vector = self.layout.encode(given, vector, self.scales)
            return self.layout.decode(
                np.where(np.isinf(vector), vector.clip(*search), vector), self.scales
            )

    def named(self, values: Values) -> dict[str, float]:
        flat = self.layout.flatten(values) if values else []
        return dict(zip(self.layout.names, map(float, flat), strict=True))

    def outputs(self, values: Values, answers: Answers | None = None) -> Arrays:
        """As a fit with these values gives them: `(conditions, probes, ...)` arrays.

        The density of an RT depends on the `answers`, which by default are the design's.
        """
        candidate, design = self.candidate, self.design
        with numerics():
            observed = candidate.objective.observe(design, answers or design.answers, design.fitted)

        def outputs(values: Values, problem: Problem) -> Arrays:
            return candidate.outputs(self.layout, values, problem)

        return self._call("outputs", outputs, values, Problem(self.inputs, self.scales, observed))

    def _call(self, kind: str, function: Any, *arguments: Any) -> Any:
        model = self.candidate.model
        with numerics():
            if model.search != "exact":
                function = compiled((kind, self.candidate.code), function, *arguments)
            return jax.device_get(function(*arguments))

    def prediction(self, values: Values, level: int = 0) -> Any:
        """What the model itself returns in one condition."""
        return self._call(
            "predict", self._predict, self.layout.for_model(values, level), self.inputs
        )

    def is_walk(self) -> bool:
        p = self.layout.for_model(self.values({}), 0)
        with numerics():
            return isinstance(jax.eval_shape(self._predict, p, self.inputs), Walk)

    def rt_distribution(self, values: Values, times: Array, cumulative: bool) -> Array:
        """The joint density or its integral: `(conditions, probes, labels, times)`."""

        def curves(p: Values, inputs: Inputs, times: Array) -> Array:
            return on_grid(self._predict(p, inputs), p, times, cumulative)

        levels = (self.layout.for_model(values, i) for i in range(self.layout.n_levels))
        kind, padded = "cumulative" if cumulative else "density", pad(times, 0)
        found = np.array([self._call(kind, curves, p, self.inputs, padded) for p in levels])
        return found[..., : len(times)]

    def draw(self, values: Values, rng: np.random.Generator) -> Answers:
        """An answer for each trial of the design, whose rows must be single trials."""
        design, objective = self.design, self.candidate.objective
        response, rt = np.empty((2, len(design.rows)))
        for level in range(len(design.levels)):
            p, trials = self.layout.for_model(values, level), design.level == level
            prediction = self.prediction(values, level)
            self._check(prediction, values, design.probe[trials & design.fitted])
            response[trials], rt[trials] = _respond(prediction, p, design.probe[trials], rng)
            if "lapse" in p:
                lapsed = trials & (rng.random(len(trials)) < p["lapse"])
                response[lapsed] = rng.integers(len(self.candidate.labels), size=lapsed.sum())
                if isinstance(objective, Joint):
                    rt[lapsed] = LAPSE_TIME.draw(lapsed.sum(), rng)
        if self.candidate.model.task != "speeded":
            count = (design.answers.count > 0) * 1.0
            return Answers(response, count, None, None, np.zeros_like(count))
        asked, late = design.answers.count + design.answers.timed_out > 0, rt > objective.deadline
        response[late] = rt[late] = 0
        return Answers(response, (asked & ~late) * 1.0, rt, None, (asked & late) * 1.0)

    def _check(self, prediction: Any, values: Values, probe: Array) -> None:
        """Drawn from NaN, every choice would be the first label."""
        for part in map(np.isnan, jax.tree.leaves(prediction)):
            if (part[probe] if part.shape[:1] == self.inputs.probes.shape[:1] else part).any():
                named = ", ".join(f"{n} = {v:.3g}" for n, v in self.named(values).items())
                raise InputError(
                    f"Model {self.candidate.name!r} predicts NaN with {named or 'no parameters'}, "
                    "so it cannot be simulated. Narrow the ranges of its parameters."
                )

    def _predict(self, p: Values, inputs: Inputs) -> Any:
        return self.candidate.predict(p, inputs)


def _on_log_scale(layout: Layout, slot: Slot) -> bool:
    declared = layout.blocks[layout.where[slot.member][0]].declared
    return isinstance(declared, Similarity) or (isinstance(declared, Range) and declared.log)


def single_trials(design: Design) -> Design:
    """The design with each counted row repeated, so that every row is one trial."""
    trials = design.answers.count + design.answers.timed_out
    if (trials <= 1).all() and (trials == trials.round()).all():
        rows = np.arange(len(trials))
    else:
        # Rounding the running total keeps each stimulus's n when a summary splits it in fractions.
        rows = np.repeat(
            np.arange(len(trials)), np.diff(np.r_[0, trials.cumsum().round()]).astype(int)
        )
    answers = Answers(*(None if each is None else each[rows] for each in design.answers))
    per_trial = ("rows", "probe", "stimulus", "level", "old", "fitted", "tested")
    return replace(
        design,
        answers=answers._replace(count=(trials[rows] > 0) * 1.0, timed_out=np.zeros(len(rows))),
        **{name: getattr(design, name)[rows] for name in per_trial},
    )


def _respond(
    prediction: Any, p: Values, probe: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    if isinstance(prediction, Walk):
        choice, stepping = prediction.run(probe, rng)
        mean = np.broadcast_to(prediction.residual_time, prediction.drift.shape)[probe]
        residual = Lognormal.of(mean, p.get("residual_sd", RT_VARIATION * mean))
        return choice, stepping + residual.draw(len(probe), rng)
    if "sigma" in p and prediction.ndim == 1:
        return rng.normal(prediction[probe], p["sigma"]), np.nan
    edges = np.exp(getattr(prediction, "log_p", prediction)).cumsum(-1)[probe, :-1]
    choice = (rng.random((len(probe), 1)) >= edges).sum(-1)
    if not hasattr(prediction, "mean_rt"):
        return choice, np.nan
    mean = prediction.mean_rt[probe]
    return choice, Lognormal.of(mean, RT_VARIATION * mean).draw(len(probe), rng)
