"""What one fit is made on. A fold, a resample and a simulated data set are problems too."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array
from cuefit.problems.arrays import pad, whole_counts

Level = Mapping[str, str]
"""One condition: the value of each column by which some parameter varies."""


class Answers(NamedTuple):
    """What was done on each of a problem's trials. `count` is 0 where there is no answer."""

    response: Array
    count: Array
    rt: Array | None = None
    rt_variance: Array | None = None
    timed_out: Array | None = None
    """How many trials passed the deadline."""
    asked: Array | None = None
    """With --ask: what each trial asks for, as in `Study.asked`."""


class Units(NamedTuple):
    """Models see each feature as `(value - origin) / unit`."""

    origin: Array = 0.0
    unit: Array = 1.0

    def rescaled(self, stimuli: Array) -> Array:
        return (stimuli - self.origin) / self.unit


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """One participant's scored trials, in an order that does not depend on the file's."""

    rows: Array
    """Each trial's position in the study."""
    probe: Array
    """Each trial's row of `inputs.probes`."""
    stimulus: Array
    """Each trial's stimulus, numbered from 0 in the order of the features."""
    level: Array
    """Each trial's position in `levels`."""
    levels: tuple[Level, ...]
    old: Array
    """Whether the trial's stimulus occurred in training."""
    answers: Answers
    fitted: Array
    tested: Array

    inputs: Inputs
    """The probes and exemplars of each memory, one memory after another, in equal lengths."""
    memories: int = 1
    responses: Array | None = None
    """With trials in order: the response to each probe, scored or not, and NaN for none."""
    units: Units = field(default_factory=Units)
    center: Array
    spread: Array

    held_out: Mapping[str, Array] = field(default_factory=dict)
    """Further sets of trials to score, by name."""
    fold: Mapping[str, int] = field(default_factory=dict)
    """In a cross-validation: the `repeat`, the `fold`, and the `row` of an item left out."""
    keep_outputs: bool = True
    """Whether the solution keeps its predictions, which many problems may be too large for."""
    intervals: bool = False
    """Whether its intervals will be reported, and so are worth further descents."""

    @property
    def in_order(self) -> bool:
        """Whether the probes are the trials in the order they were run."""
        return self.inputs.stores is not None

    @property
    def memory(self) -> Array:
        """Which of the memories each trial uses."""
        return self.probe // (len(self.inputs.probes) // self.memories)

    @property
    def first_guess(self) -> float:
        """The mean fitted response, or 0 if no trial is ever answered from an empty memory."""
        stored = self.inputs.strength.reshape(self.memories, -1).sum(1)
        if not self.in_order and (stored > 1).all():
            return 0.0
        weight = self.answers.count * self.fitted
        return weight @ self.answers.response / weight.sum() if weight.any() else 0.0

    @property
    def previous_responses(self) -> Array:
        """For each probe, the response on the trial before it. The `answers` count first."""
        responses = np.array(self.responses)
        responses[self.probe] = np.where(self.answers.count > 0, self.answers.response, np.nan)
        previous = np.roll(responses.reshape(self.memories, -1), 1, axis=1)
        previous[:, 0] = np.nan
        return previous.ravel()

    def single_trials(self) -> "Problem":
        """The problem with each counted row repeated, so that every row is one trial."""
        trials = self.answers.count + self.answers.timed_out
        rows = np.arange(len(trials))
        if not np.isin(trials, (0, 1)).all():
            rows = np.repeat(rows, whole_counts(trials))
        answers = Answers(*(None if each is None else each[rows] for each in self.answers))
        per_trial = ("rows", "probe", "stimulus", "level", "old", "fitted", "tested")
        return replace(
            self,
            answers=answers._replace(count=(trials[rows] > 0) * 1.0, timed_out=np.zeros(len(rows))),
            held_out={name: chosen[rows] for name, chosen in self.held_out.items()},
            **{name: getattr(self, name)[rows] for name in per_trial},
        )

    def probed_with(self, stimuli: Array, asked: int | None = None) -> "Problem":
        """Each memory, once it is complete, with these stimuli as its probes, and one question."""
        probes = np.tile(pad(self.units.rescaled(stimuli)), (self.memories, 1))
        inputs = self.inputs._replace(probes=probes, hides=np.full(len(probes), -1))
        if asked is not None:
            inputs = inputs._replace(asked=np.full(len(probes), asked))
        return replace(self, inputs=inputs)
