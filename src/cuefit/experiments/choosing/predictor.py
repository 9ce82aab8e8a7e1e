"""A model's predictions for every stimulus, after each of many training sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from cuefit.engine.candidate import Candidate
from cuefit.engine.simulation import Simulator
from cuefit.errors import InputError
from cuefit.execution.runtime import compiled, numerics
from cuefit.experiments.choosing.request import Request
from cuefit.experiments.choosing.space import DesignSpace
from cuefit.experiments.items import Items
from cuefit.fitting.plan import Plan, make_plan
from cuefit.fitting.settings import ModelSettings
from cuefit.fitting.simulate import answerable
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Model
from cuefit.models.parameters import Array, Scales
from cuefit.problems.arrays import pad, padded_size

DRAWS = 16
"""The sets of parameters that stand for a model. The search's time and memory follow it."""
BATCH = 32
"""The training sets that are scored at once. A fixed number needs only one compiled program."""
MOST_PEOPLE = 100
"""The sets of parameters for the recovery check. Further data sets use them again."""
SIGMA = "sigma"
"""What the responses of estimation call the size of their errors."""
ROUNDS = 10
"""How often a model that learns trial by trial has seen each item."""


def plan_of(
    trials: pd.DataFrame, items: Items, request: Request, own: Sequence[Model], **reading: str
) -> Plan:
    """The request's models, made ready for trials of these items."""
    settings = {name: getattr(request, name) for name in ModelSettings.names()}
    given: dict[str, Any] = reading | {
        "train": "set=training",
        "memory_by": "none",
        "trial_order": "rows",
        "feedback": str(items.outcome),
        "task": items.task,
    }
    names = ",".join(request.models)
    plan = make_plan(
        trials, names, own, features=items.features, seed=request.seed, **given, **settings
    )
    return answerable(plan)


class Predictor:
    """Predictions are `(training sets, draws, stimuli, channels)` arrays.

    The channels are those of the response's `signal`. A rival is given the `sigma` of the people
    who are expected, because a fit would find it and one linear step from far away does not.
    """

    def __init__(
        self,
        space: DesignSpace,
        plan: Plan,
        candidate: Candidate,
        rng: np.random.Generator,
        sigma: float | None = None,
    ):
        self.space, self.candidate, self.model = space, candidate, candidate.model
        (self._problem,) = filter(None, plan.problems(candidate, trained=True))
        self._simulator = simulator = Simulator(candidate, self._problem)
        self._layout, self._scales = simulator.layout, simulator.scales
        self._feedback, self._labels = plan.study.feedback, np.arange(len(plan.study.labels))
        self._frequency = space.items.table["frequency"].to_numpy(float)
        self._trained = space.items.trained
        # A stimulus has a row for each feedback, and memory needs room for those with the most.
        most_rows = np.sort(np.bincount(space.stimulus))[-space.n_training :].sum()
        self._size = padded_size(int(most_rows))

        slots = self._layout.slots
        has_sigma = SIGMA in candidate.response.parameters
        noise = [slot for slot in slots if has_sigma and slot.member == SIGMA]
        uncounted = sum(slot.moves for slot in noise) + len(self._layout.whole)
        self.n_parameters = self._layout.n_parameters - uncounted
        """How many are estimated, apart from `sigma` and whole numbers, which have no slope."""
        self._is_sigma = np.array([slot in noise for slot in slots[: self._layout.n_moving]], bool)
        self._given = {} if sigma is None else {SIGMA: sigma}
        varies = any(slot.free for slot in slots if slot not in noise)
        with numerics():
            self._points = self._draw(DRAWS if varies else 1, rng)
            values = self._layout.decode(self._points, self._batched(1))
        self.sigma = float(np.mean(values[SIGMA])) if has_sigma else None
        """Its mean over the draws, if the response has one."""

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        """As `simulate` draws parameters, but evenly: a Latin hypercube."""
        in_order = np.tile(np.arange(count), (len(self._layout.slots), 1))
        strata = rng.permuted(in_order, axis=1).T
        shares = (strata + rng.random(strata.shape)) / count
        return np.array([self._simulator.point(share, self._given) for share in shares])

    def _batched(self, axes: int) -> Scales:
        """The scales with so many more leading axes."""
        return Scales(*(each[(None,) * axes] for each in self._scales))

    def _inputs(self, training: Array) -> Inputs:
        """What the model sees when it is asked about every stimulus after this training."""
        space = self.space
        rows = np.flatnonzero(np.isin(space.stimulus, training) & self._trained)
        kept, strength = np.resize(rows, self._size), np.zeros(self._size)
        strength[: len(rows)] = self._frequency[rows] * ROUNDS
        probes, feedback = pad(space.stimuli), self._feedback[kept]
        hides, stores = np.full(len(probes), -1), None
        if self.model.memory == "past":
            lessons = self._sequence(strength)
            stores = np.r_[lessons, hides]
            probes = np.r_[space.items.stimuli[kept[lessons]], probes]
        inputs = Inputs(
            self._problem.units.rescaled(probes),
            self._problem.units.rescaled(space.items.stimuli[kept]),
            feedback,
            (feedback[:, None] == self._labels).astype(float),
            strength,
            hides if stores is None else None,
            stores,
            self._problem.inputs.first_guess,
        )
        return self.candidate.inputs(replace(self._problem, inputs=inputs))

    def _sequence(self, strength: Array) -> Array:
        """Training trials in proportion to strength, in an order that is the same every time."""
        trials = ROUNDS * self.space.n_training
        places = np.random.default_rng(0).permutation(trials) + 0.5
        return np.searchsorted(strength.cumsum() / strength.sum() * trials, places)

    def _learnt(self, draws: Array, trainings: Array, inputs: list[Inputs]) -> Array:
        """The draws, with a rule's weights or bound taken from the training feedback.

        Random weights would describe nobody who has learnt the task.
        """
        points = np.repeat(draws[None], len(trainings), axis=0)
        rule = self.model.memory == "none" or self.model.search == "exact"
        if not (rule and self.model.start and self.model.memory != "past"):
            return points
        feedback = pad(self.space.feedback)
        feedback = feedback[:, 0] if self.model.task == "estimation" else feedback
        blocks = self._layout.blocks
        given = {
            name: np.full((*points.shape[:2], *block.index.shape), np.nan)
            for name, block in blocks.items()
        }
        for i, (training, x) in enumerate(zip(trainings, inputs, strict=True)):
            seen = Seen(np.bincount(training, minlength=len(feedback)).astype(float), feedback)
            starts = self.model.start(x, seen)
            # The draws take the starts in turn. A parameter with bounds keeps its drawn value.
            for j, start in enumerate(starts[: points.shape[1]]):
                for name in start.keys() & given.keys():
                    drawn = blocks[name].bounded
                    given[name][i, j :: len(starts)] = np.where(drawn, np.nan, start[name])
        learnt = self._layout.encode(given, points, self._batched(2))
        return np.where(np.isfinite(learnt), learnt, points)

    def _channels(self, point: Array, inputs: Inputs, scales: Scales) -> Array:
        p = self._layout.for_model(self._layout.decode(point, scales), 0)
        return self.candidate.response.signal(self.candidate.predict(p, inputs), p)

    def __call__(self, trainings: Array, slopes: bool = False) -> Array:
        """For up to `BATCH` training sets. With `slopes`, a last axis holds each prediction and
        then its derivatives by the solver's coordinates."""
        moving, stimuli = self._layout.n_moving, len(self.space.stimuli)

        def one(point: Array, inputs: Inputs, scales: Scales) -> Array:
            def channels(at: Array) -> Array:
                whole = self._channels(jnp.r_[at, point[moving:]], inputs, scales)
                after_training = whole[-padded_size(stimuli) :]
                return after_training[:stimuli]

            here = channels(point[:moving])
            if not slopes:
                return here
            return jnp.concatenate([here[..., None], jax.jacfwd(channels)(point[:moving])], -1)

        def batch(points: Array, inputs: Inputs, scales: Scales) -> Array:
            draws = jax.vmap(one, (0, None, None))
            return jax.lax.map(lambda each: draws(each[0], each[1], scales), (points, inputs))

        with numerics():
            inputs = [self._inputs(training) for training in trainings]
            filled = np.arange(BATCH) % len(trainings)
            stacked: Any = jax.tree.map(lambda *arrays: np.array(arrays)[filled], *inputs)
            arguments = self._learnt(self._points, trainings, inputs)[filled], stacked, self._scales
            key = ("design", self.candidate.code, self._layout.signature, slopes, stimuli)
            found = np.asarray(compiled(key, batch, *arguments)(*arguments))[: len(trainings)]
        if not np.isfinite(found).all():
            raise InputError(f"Model {self.model.name!r} gives NaN or infinity on these items.")
        return found

    def determined(self, training: Array, tested: Array) -> int:
        """How many of the `n_parameters` the answers to the `tested` stimuli can determine."""
        slopes = self(training[None], slopes=True)[0, :, :, :, 1:]
        slopes = slopes[:, tested][..., ~self._is_sigma]
        by_draw = slopes.reshape(len(slopes), -1, slopes.shape[-1])
        return int(np.linalg.matrix_rank(by_draw, tol=1e-8).max())

    def mean(self, training: Array) -> dict[str, Array]:
        """Named columns of each stimulus's estimate or choice probabilities, over the draws."""
        found, name = self(training[None])[0], self.model.name
        if self.model.task == "estimation":
            return {name: found[..., 0].mean(0)}
        p = ((found / 2) ** 2).mean(0)  # the signal of a choice is 2 * sqrt(p)
        return {f"{name}: p_{label}": p[:, i] for i, label in enumerate(self.candidate.labels)}

    def people(self, training: Array, count: int, rng: np.random.Generator) -> pd.DataFrame:
        """Freshly drawn parameters, in the form of `Fits.parameters`."""
        count, layout = min(count, MOST_PEOPLE), self._layout
        with numerics():
            draws, inputs = self._draw(count, rng), self._inputs(training)
            points = self._learnt(draws, training[None], [inputs])[0]
            values = layout.decode(points, self._batched(1))
        people = pd.RangeIndex(1, count + 1, name="participant").astype(str)
        flat = layout.flatten(values) if values else None
        table = pd.DataFrame(flat, people, pd.Index(layout.names, name="parameter"))
        return table.melt(ignore_index=False).reset_index().assign(model=self.model.name)
