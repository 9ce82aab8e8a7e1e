"""Sort a study's trials once, and then build each participant's problem from them."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from cuefit.data.study import Study
from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array
from cuefit.problems import memories
from cuefit.problems.arrays import number_rows
from cuefit.problems.memories import Memory, Store
from cuefit.problems.problem import Answers, Level, Problem, Units
from cuefit.problems.units import sizes, study_units, trained_units

UNFITTED = -1
"""In `Inputs.condition`: a level of --vary that none of the problem's scored trials has."""


def _narrow(key: Array) -> Array:
    """Small whole numbers as 16-bit integers, which NumPy sorts several times as fast."""
    whole = abs(key).max() < 2**15 and (key == key.astype(np.int16)).all()
    return key.astype(np.int16) if whole else key


def _split(rows: Array, owner: Array, n_owners: int) -> list[Array]:
    """The rows of each owner, in the order given."""
    rows = rows[np.argsort(owner[rows], kind="stable")]
    return np.split(rows, np.searchsorted(owner[rows], np.arange(1, n_owners)))


class Builder:
    """A group is one participant at one level of --by. Memory belongs to the participant."""

    def __init__(self, study: Study, vary: Sequence[str] = ()):
        self.study, test_on = study, study.reading.test_on
        usable = np.isfinite(study.stimuli).all(1)
        self.tested = study.select(test_on) & usable if test_on else study.tested
        scored = np.flatnonzero(study.fitted | self.tested | study.timed_out)
        self.stimulus, _ = number_rows(*map(_narrow, np.nan_to_num(study.stimuli).T))
        self.levels = {column: study.levels(column) for column in vary}
        conditions = [codes for codes, _ in self.levels.values()]
        keys = (study.rt, study.count, study.response, study.asked, study.memory_level, *conditions)
        varying = [
            _narrow(key)
            for key in (*keys, self.tested, self.stimulus)
            if key is not None and (key != key[0]).any()
        ]
        self.rows = [
            rows[np.lexsort([key[rows] for key in varying])] if varying else rows
            for rows in _split(scored, study.group, len(study.groups))
        ]
        """The scored rows of each group."""
        self._person = study.group_person
        person, people = study.person, self._person.max() + 1
        self._shown = _split(np.flatnonzero(usable), person, people)
        self._training = _split(np.flatnonzero(study.trains), person, people)
        self._given = memories.given_store(study)
        self._units: dict[str, Units] = {"given": Units()}

    def by_memory(self, group: int) -> Iterator[tuple[Array, Array, Array]]:
        """For each memory that the group's scored rows use: a mask of those that use it, every
        row shown while it was in use, and the rows that train it."""
        level, rows, person = self.study.memory_level, self.rows[group], self._person[group]
        shown, training = self._shown[person], self._training[person]
        for each in np.flatnonzero(np.bincount(level[rows])):
            own = training[level[training] == each]
            # A level without training of its own, such as a test block, has the participant's.
            if not len(own):
                own = self._of_member(training, rows[level[rows] == each][0])
            yield level[rows] == each, shown[level[shown] == each], own

    def _of_member(self, rows: Array, row: int) -> Array:
        """With --pool, those of the rows that are of the same participant as this one."""
        member = self.study.member
        return rows if member is None else rows[member[rows] == member[row]]

    def training(self, group: int) -> Array:
        """The rows that train any of the group's memories."""
        each = [training for *_, training in self.by_memory(group)]
        return np.unique(np.concatenate(each)) if each else self._training[self._person[group]]

    @cached_property
    def order_matters(self) -> bool:
        """Whether any scored trial came before its memory was complete."""
        turn = self.study.turn
        return any(
            len(training) and turn[rows[used]].min() <= turn[training].max()
            for group, rows in enumerate(self.rows if self.study.trains.any() else ())
            for used, _, training in self.by_memory(group)
        )

    def problem(self, group: int, memory: str, units: str = "given") -> Problem:
        """`memory` is "none"; "past" for the trials in order; "all" for all of the training but
        a trial's own feedback; or "complete" for all of it, as after the training has ended."""
        study, rows = self.study, self.rows[group]
        probe, parts = np.empty(len(rows), int), list(self.by_memory(group))
        found = [
            self._memory(rows[used], shown, training, memory) for used, shown, training in parts
        ]
        inputs = memories.as_inputs(study, found, ordered=memory == "past")
        for i, ((used, *_), each) in enumerate(zip(parts, found, strict=True)):
            probe[used] = each.probe + i * (len(inputs.probes) // len(found))
        level, levels = self._levels(rows)
        responses = None
        if memory == "past":
            responses = memories.joined([study.response[each.shown] for each in found], np.nan)
            inputs = inputs._replace(condition=self._conditions(rows, level, found))

        new = np.r_[True, np.diff(self.stimulus[rows]) != 0]
        stores = [each.store.stimuli for each in found if len(each.store.stimuli)]
        points = np.concatenate([study.stimuli[rows[new]], *(stores or [inputs.probes[:1]])])
        scale = self._scale(units, inputs)
        if units != "given":
            points = scale.rescaled(points)
            inputs = inputs.with_features(scale.rescaled)
        center, spread = sizes(points)
        tested = self.tested[rows]
        old = self._in_training(group) if tested.any() else ~tested
        held_out = {"test": tested, "old": tested & old, "new": tested & ~old}
        return Problem(
            rows=rows,
            probe=probe,
            stimulus=np.cumsum(new) - 1,
            level=level,
            levels=levels,
            old=old,
            answers=self._answers(rows),
            fitted=~tested,
            tested=tested,
            inputs=inputs,
            memories=len(found),
            responses=responses,
            units=scale,
            center=center,
            spread=spread,
            held_out=held_out if tested.any() else {},
        )

    def _memory(self, rows: Array, shown: Array, training: Array, kind: str) -> Memory:
        study, remembered = self.study, training[:0] if kind == "none" else training
        store: Store | None = None if kind == "none" else self._given
        store = store or memories.stored(study, self.stimulus, remembered)
        if kind == "past":
            return memories.in_order(study, rows, shown, training, store)
        # WSSD pools by probe, so models without memory must set the same trials apart.
        hidden = training[:0] if kind == "complete" else training
        lone = memories.lone_trials(study, self.stimulus, rows, hidden)
        return memories.pooled(study, rows, self.stimulus, lone, store)

    def _scale(self, kind: str, inputs: Inputs) -> Units:
        if kind == "trained":
            return trained_units(inputs)
        if kind not in self._units:
            self._units[kind] = study_units(self.study, kind)
        return self._units[kind]

    def _in_training(self, group: int) -> Array:
        study, rows = self.study, self.rows[group]
        if study.exemplars:
            numbers, _ = number_rows(*np.r_[study.stimuli[rows], study.exemplars.stimuli].T)
            return np.isin(numbers[: len(rows)], numbers[len(rows) :])
        old = np.zeros(len(rows), bool)
        for used, _, training in self.by_memory(group):
            old[used] = np.isin(self.stimulus[rows[used]], self.stimulus[training])
        return old

    def _answers(self, rows: Array) -> Answers:
        study = self.study
        answered = study.fitted[rows] | study.tested[rows]

        def given(column: Array | None) -> Array | None:
            if column is None:
                return None
            return np.where(answered & ~np.isnan(column[rows]), column[rows], 0)

        count = study.count[rows]
        return Answers(
            response=given(study.response),
            count=count * answered,
            rt=given(study.rt),
            rt_variance=given(study.rt_variance),
            timed_out=count * study.timed_out[rows],
            asked=None if study.asked is None else study.asked[rows],
        )

    def _levels(self, rows: Array) -> tuple[Array, tuple[Level, ...]]:
        if not self.levels:
            return np.zeros(len(rows), int), ({},)
        level, first = number_rows(*(codes[rows] for codes, _ in self.levels.values()))
        return level, tuple(
            {column: names[codes[row]] for column, (codes, names) in self.levels.items()}
            for row in rows[first]
        )

    @cached_property
    def _condition(self) -> Array:
        return number_rows(*(codes for codes, _ in self.levels.values()))[0]

    def _conditions(self, rows: Array, level: Array, found: Sequence[Memory]) -> Array | None:
        """Each probe's position among the levels, unless every memory stays within one."""
        if not self.levels:
            return None
        position = np.full(self._condition.max() + 1, UNFITTED)
        position[self._condition[rows]] = level
        each = [position[self._condition[one.shown[: one.probe.max() + 1]]] for one in found]
        if not any(np.ptp(own) for own in each):
            return None
        # What comes after the last scored trial changes nothing.
        whole = [np.resize(own, len(one.shown)) for own, one in zip(each, found, strict=True)]
        return memories.joined(whole)
