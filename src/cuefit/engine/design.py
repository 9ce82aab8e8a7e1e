"""Reduce each participant's trials to the distinct probes and the memory that a model sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cuefit.data.study import Study
from cuefit.engine.constraints import Level
from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array


class Answers(NamedTuple):
    """What was done on each of a design's trials. `count` is 0 where there is no answer."""

    response: Array
    count: Array
    rt: Array | None = None
    rt_variance: Array | None = None
    timed_out: Array | None = None
    """How many trials passed the deadline."""


@dataclass(frozen=True, eq=False)
class Design:
    """The trials of one fit, in an order that does not depend on that of the file's rows."""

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
    """Whether the trial's stimulus is in memory."""
    inputs: Inputs
    center: Array
    spread: Array
    answers: Answers
    fitted: Array
    tested: Array


def padded_size(size: int) -> int:
    """Sizes come in few steps, so that ragged data share their compiled code."""
    step = 1 << max(size.bit_length() - (3 if size > 512 else 2), 3)
    return max(-(-size // step) * step, 16)


def pad(array: Array, fill: float | None = None) -> Array:
    """Lengthen the first axis to a padded size, with `fill` or else copies of the first row."""
    padded = np.empty((padded_size(len(array)), *array.shape[1:]), array.dtype)
    padded[len(array) :] = array[0] if fill is None else fill
    padded[: len(array)] = array
    return padded


def number_rows(*columns: Array) -> tuple[Array, Array]:
    """Number the distinct rows in sorted order. Also give the position of one row of each kind."""
    order = np.lexsort(columns[::-1])
    new = np.zeros(len(order), bool)
    new[:1] = True
    for column in columns:
        ordered = column[order]
        new[1:] |= ordered[1:] != ordered[:-1]
    numbers = np.empty_like(order)
    numbers[order] = np.cumsum(new) - 1
    return numbers, order[new]


def _narrow(key: Array) -> Array:
    """Small whole numbers as 16-bit integers, which NumPy sorts several times as fast."""
    whole = abs(key).max() < 2**15 and (key == key.astype(np.int16)).all()
    return key.astype(np.int16) if whole else key


def _split(rows: Array, group: Array, n_groups: int) -> list[Array]:
    """The rows of each group, in the order given."""
    rows = rows[np.argsort(group[rows], kind="stable")]
    return np.split(rows, np.searchsorted(group[rows], np.arange(1, n_groups)))


class Designer:
    """Does the sorting once for the whole study, then builds each group's design."""

    def __init__(self, study: Study, vary: Sequence[str] = ()):
        self.study, n_groups = study, len(study.groups)
        usable = np.isfinite(study.stimuli).all(1)
        self.tested = (
            study.select(study.reading.test_on) & usable if study.reading.test_on else study.tested
        )
        self.scored = study.fitted | self.tested | study.timed_out
        self.stimulus, _ = number_rows(*map(_narrow, np.nan_to_num(study.stimuli).T))
        self.levels = {column: study.levels(column) for column in vary}
        conditions = [codes for codes, _ in self.levels.values()]
        keys = (study.rt, study.count, study.response, *conditions, self.tested, self.stimulus)
        varying = [_narrow(key) for key in keys if key is not None and (key != key[0]).any()]
        self.rows = [
            rows[np.lexsort([key[rows] for key in varying])] if varying else rows
            for rows in _split(np.flatnonzero(self.scored), study.group, n_groups)
        ]
        self.sequence = _split(np.flatnonzero(usable), study.group, n_groups)
        self.training = _split(np.flatnonzero(study.trains), study.group, n_groups)
        person = study.groups["participant"].factorize()[0]
        everything = _split(np.flatnonzero(study.trains), person[study.group], n_groups)
        # A level of --by without training of its own, such as a test block, has the person's.
        self.training = [
            own if len(own) else everything[p] for own, p in zip(self.training, person, strict=True)
        ]

    def design(self, group: int, memory: str, hide: bool = True) -> Design:
        """`hide=False` lets a trial remember its own feedback, as after the training has ended."""
        study, rows = self.study, self.rows[group]
        training = self.training[group][: 0 if memory == "none" else None]
        slot, exemplars, feedback, strength = self._memory(training, memory)
        stimulus = np.cumsum(np.r_[0, np.diff(self.stimulus[rows]) != 0])
        hides = stores = None
        if memory == "past":
            shown = np.union1d(self.sequence[group], training)
            probe, stores = np.searchsorted(shown, rows), np.full(len(shown), -1)
            stores[np.searchsorted(shown, training)] = slot
            stores = pad(stores, -1)
        else:
            own = self._only_trial(rows, training, slot) if hide else np.full(len(rows), -1)
            # WSSD pools by probe, so models without memory must set the same trials apart.
            taught = self.training[group][: None if hide else 0]
            lone = self._only_trial(rows, taught, np.zeros(len(taught), int))
            probe, first = number_rows(stimulus, lone)
            shown, hides = rows[first], pad(own[first], -1)
        answers, fitted = self._answers(rows), ~self.tested[rows]
        probes, weight = study.stimuli[shown], answers.count * fitted
        guess = weight @ answers.response / weight.sum() if weight.any() else 0.0
        if not len(exemplars):
            exemplars, feedback, strength = probes[:1], np.zeros(1), np.zeros(1)
        category = feedback[:, None] == np.arange(len(study.labels))
        inputs = Inputs(
            pad(probes),
            pad(exemplars),
            pad(feedback),
            pad(category * 1.0),
            pad(strength, 0),
            hides,
            stores,
            np.float64(guess),
        )
        level, levels = self._levels(rows)
        old = (
            np.isin(self.stimulus[rows], self.stimulus[self.training[group]])
            if not fitted.all()
            else fitted
        )
        if study.exemplars and not fitted.all():
            old = self._among(study.stimuli[rows], study.exemplars.stimuli)
        center, spread = _sizes(study.stimuli[rows[np.r_[True, np.diff(stimulus) > 0]]], exemplars)
        return Design(
            rows,
            probe,
            stimulus,
            level,
            levels,
            old,
            inputs,
            center,
            spread,
            answers,
            fitted,
            ~fitted,
        )

    @staticmethod
    def _among(stimuli: Array, known: Array) -> Array:
        numbers, _ = number_rows(*np.concatenate([stimuli, known]).T)
        return np.isin(numbers[: len(stimuli)], numbers[len(stimuli) :])

    def _memory(self, training: Array, memory: str) -> tuple[Array, Array, Array, Array]:
        """Each training trial's exemplar; and the exemplars' features, feedback and strength."""
        study, given = self.study, self.study.exemplars
        if given and memory != "none":
            slot, first = number_rows(*given.stimuli.T, given.feedback)
            return (
                slot[:0],
                given.stimuli[first],
                given.feedback[first],
                np.bincount(slot, given.strength),
            )
        slot, first = number_rows(self.stimulus[training], study.feedback[training])
        kept = training[first]
        return (
            slot,
            study.stimuli[kept],
            study.feedback[kept],
            np.bincount(slot, study.count[training]),
        )

    def _only_trial(self, rows: Array, training: Array, slot: Array) -> Array:
        """For a trial that is its stimulus's only training, its exemplar; -1 for the others."""
        if not len(slot):
            return np.full(len(rows), -1)
        _, kind = np.unique(self.stimulus[training], return_inverse=True)
        alone = np.bincount(kind, self.study.count[training])[kind] == 1
        order = np.argsort(training)
        found = order[np.searchsorted(training, rows, sorter=order).clip(max=len(order) - 1)]
        return np.where((training[found] == rows) & alone[found], slot[found], -1)

    def _answers(self, rows: Array) -> Answers:
        study = self.study
        answered = study.fitted[rows] | study.tested[rows]
        response, rt, variance = (
            None
            if column is None
            else np.where(answered & ~np.isnan(column[rows]), column[rows], 0)
            for column in (study.response, study.rt, study.rt_variance)
        )
        count = study.count[rows]
        return Answers(response, count * answered, rt, variance, count * study.timed_out[rows])

    def _levels(self, rows: Array) -> tuple[Array, tuple[Level, ...]]:
        if not self.levels:
            return np.zeros(len(rows), int), ({},)
        level, first = number_rows(*(codes[rows] for codes, _ in self.levels.values()))
        return level, tuple(
            {column: names[codes[row]] for column, (codes, names) in self.levels.items()}
            for row in rows[first]
        )


def _sizes(probes: Array, exemplars: Array) -> tuple[Array, Array]:
    """Each feature's centre and a typical difference, which is 1 for a balanced binary cue."""
    points = np.concatenate([probes, exemplars])
    center = points.mean(0)
    spread = 2 * abs(points - center).mean(0)
    varies = (points != points[0]).any(0)
    return center, np.where(varies, spread, spread[varies].mean() if varies.any() else 1.0)
