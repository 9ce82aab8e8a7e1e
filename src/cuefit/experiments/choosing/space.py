"""The designs that a request allows: which stimuli may train or be tested, and at what penalty."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.experiments.choosing.request import Request
from cuefit.experiments.items import OLD, Items
from cuefit.models.parameters import Array

FORBIDDEN = 1e6
"""The least penalty for breaking a constraint. Smaller ones mark what is merely undesirable."""
USUAL_TRAINING, USUAL_NEW, USUAL_OLD = 16, 16, 8
"""The largest default numbers of training items, and of new and old test items: about a session."""


class Quota(NamedTuple):
    """Take `count` of these units: an array of stimuli, one a row, or two for opposite pairs."""

    label: str
    units: Array
    count: int  # type: ignore[assignment]
    cue_sum: int | None = None

    @property
    def n_stimuli(self) -> int:
        return self.count * self.units.shape[1]


@dataclass(frozen=True, eq=False)
class DesignSpace:
    """The candidate items, with the quotas and constraints that a request puts on them.

    Stimuli are numbered in the order in which the items first name them.
    """

    items: Items
    request: Request

    def __post_init__(self) -> None:
        source = self.items.source
        if self.items.outcome is None:
            raise InputError(f"{source} needs a column named criterion or category.")
        if len(self.items.conditions) > 1:
            raise InputError(f"{source} has several conditions: design one at a time.")

    @cached_property
    def stimulus(self) -> Array:
        """The number of the stimulus in each row of the items."""
        return self.items.table["stimulus"].factorize()[0]

    @cached_property
    def stimuli(self) -> Array:
        """The features of each stimulus."""
        return self.items.stimuli[np.unique(self.stimulus, return_index=True)[1]]

    @cached_property
    def feedback(self) -> Array:
        """Each stimulus's mean criterion, or its share of each category, in columns."""
        table = self.items.table
        coded = table[["criterion"]] if "criterion" in table else pd.get_dummies(table["category"])
        coded = coded[self.items.categories or ["criterion"]].mul(table["frequency"], axis=0)
        total = np.bincount(self.stimulus, table["frequency"])
        return coded.groupby(self.stimulus).sum().to_numpy(float) / total[:, None]

    def _any(self, rows: Array) -> Array:
        """A mask of the stimuli that have a row in this mask."""
        return np.bincount(self.stimulus, rows) > 0

    def _named(self, names: tuple[str, ...]) -> Array:
        """Stimuli go by their names, and binary ones by their digits too."""
        known = dict(zip(self.items.table["stimulus"], self.stimulus, strict=True))
        if self.items.binary:
            known |= {"".join(map(str, row)): i for i, row in enumerate(self.stimuli.astype(int))}
        for name in set(names) - known.keys():
            raise unknown("stimulus", name, known, self.items.source)
        return np.isin(np.arange(len(self.stimuli)), [known[name] for name in names])

    @cached_property
    def _usable(self) -> Array:
        return ~self._named(self.request.exclude)

    @cached_property
    def _sums(self) -> Array:
        if not self.items.binary:
            raise InputError("Quotas by cue sum and opposite pairs need cues of 0 or 1.")
        return self.stimuli.sum(1)

    @property
    def _divided(self) -> bool:
        """Whether the items already say which are for the test. Their counts are then defaults."""
        return not self.items.trained.all()

    def _by_sum(self, quotas: dict[int, int], among: Array, label: str) -> list[Quota]:
        return [
            Quota(f"{label} {total}", np.argwhere(among & (self._sums == total)), count, total)
            for total, count in sorted(quotas.items())
            if count
        ]

    @cached_property
    def training(self) -> list[Quota]:
        """The quotas that a training set must fill."""
        asked, among = self.request, self._usable & self._any(self.items.trained)
        if asked.training_from:
            among &= self._named(asked.training_from)
        by_sum, most = sum(asked.training_sums.values()), int(among.sum())
        half = ceil(self._usable.sum() / 2)
        usual = most if self._divided else min(half, USUAL_TRAINING, most)
        rest = (asked.training or by_sum or max(usual, 1)) - by_sum
        if rest < 0:
            raise InputError(f"--training-sums asks for {by_sum} items: raise --training to that.")
        quotas = self._by_sum(asked.training_sums, among, "training, cue sum")
        others = ~np.isin(self._sums, list(asked.training_sums)) if asked.training_sums else True
        return _possible([*quotas, Quota("training", np.argwhere(among & others), rest)])

    @property
    def n_training(self) -> int:
        return sum(quota.count for quota in self.training)

    @cached_property
    def test(self) -> list[Quota]:
        """The test's quotas, in the order in which they are filled: the most particular first."""
        asked, trained = self.request, self.n_training
        quotas = [self._pairs(asked.pairs)] if asked.pairs else []
        quotas += self._by_sum(asked.test_sums, self._usable, "Test")
        left = int(self._usable.sum()) - trained
        if self._divided:
            extras, old = left, int(self._any(self.items.table["label"] == OLD).sum())
        else:
            extras, old = min(left, USUAL_NEW), USUAL_OLD
        if asked.extras is not None:
            extras = asked.extras
        elif quotas:
            extras = 0
        old = min(old, trained) if asked.old is None else asked.old
        quotas.append(Quota("Test/extra", np.argwhere(self._usable), extras))
        new = sum(quota.n_stimuli for quota in quotas)
        if new > left or old > trained or not new + old:
            raise InputError(
                f"The test cannot have {new} new and {old} old items: there are {trained} training "
                f"items and {left} others. Change --training, --extras, --old or the quotas."
            )
        return _possible([*quotas, Quota(OLD, np.argwhere(self._usable), old)])

    def _pairs(self, count: int) -> Quota:
        """Opposite profiles whose cue sums are equal, or as nearly so as an odd number allows."""
        cues = self.stimuli.shape[1]
        middle = self._usable & (abs(2 * self._sums - cues) <= 1)
        opposite = (self.stimuli @ self.stimuli.T == 0) & (self._sums + self._sums[:, None] == cues)
        units = np.argwhere(np.triu(opposite & middle & middle[:, None]))
        return Quota(f"Test {cues // 2}", units, count)

    @cached_property
    def _ranges(self) -> Array:
        """The lowest and highest correlation of each cue, NaN where none was asked for."""
        given, features = self.request.correlation, self.items.features
        if given and self.items.task != "estimation":
            raise InputError("--correlation is with a criterion: leave it out for categories.")
        for name in given.keys() - {*features, "*"}:
            raise unknown("cue", name, features, self.items.source)
        return np.array([given.get(name, given.get("*", (np.nan,) * 2)) for name in features]).T

    def correlations(self, trainings: Array) -> Array:
        """Among the cues and, last, the feedback, for each training set. A constant's are 0."""
        columns = np.c_[self.stimuli, self.feedback[:, -1]][trainings]
        varies = np.ptp(columns, axis=1, keepdims=True) > 0
        centred = np.where(varies, columns - columns.mean(1, keepdims=True), 0)
        unit = centred / np.where(varies, np.linalg.norm(centred, axis=1, keepdims=True), 1)
        return unit.transpose(0, 2, 1) @ unit

    @cached_property
    def _directions(self) -> Array:
        """The sign of each cue's correlation with the criterion over all stimuli.

        It is 0 for categories, and for a cue whose correlation in training was asked for.
        """
        if self.items.task != "estimation":
            return np.zeros(self.stimuli.shape[1])
        everything = np.arange(len(self.stimuli))[None]
        signs = np.sign(self.correlations(everything)[0, :-1, -1].round(9))
        return np.where(np.isnan(self._ranges[0]), signs, 0)

    def confounds(self, r: Array) -> tuple[Array, Array, Array]:
        """From `correlations`: the constant cues, the pairs that go together, and the cues that
        hide the direction that they have in the environment."""
        cues, validity = r[:, :-1, :-1], r[:, :-1, -1]
        constant = cues.diagonal(0, 1, 2) == 0
        misleading = (self._directions != 0) & (validity * self._directions < 1e-9) & ~constant
        alike = np.triu(abs(cues) > 1 - 1e-9, 1)
        return constant, alike, misleading

    def penalty(self, trainings: Array) -> Array:
        """0 for a training set that keeps the constraints and has no confound to avoid."""
        r, (low, high) = self.correlations(trainings), self._ranges
        constant, alike, misleading = self.confounds(r)
        if self.items.task == "estimation":
            validity, one_criterion = r[:, :-1, -1], r[:, -1, -1] == 0
            # A constant cue has no correlation, so it breaks any range. No range gives NaN.
            beyond = np.maximum(low - validity, validity - high).clip(0) + constant
            broken = np.nansum(beyond, axis=1) + one_criterion
        else:
            untaught_categories = self.feedback[trainings].sum(1) == 0
            broken = untaught_categories.sum(1)
        penalty = np.where(broken > 0, FORBIDDEN * (1 + broken), 0)
        if self.request.confounds == "allow":
            return penalty
        return penalty + constant.sum(1) + alike.sum((1, 2)) + misleading.sum(1)

    def table(self, training: Array, test: list[Array]) -> tuple[pd.DataFrame, Array]:
        """One design's items, and their stimuli. `test` holds the units taken for each quota."""
        labels = dict.fromkeys(sorted(training, key=lambda i: self.feedback[i, -1]), "Training")
        taken: dict[Any, str] = {}
        for quota, units in zip(self.test, test, strict=True):
            for number, unit in enumerate(sorted(units.tolist())):
                letter = ascii_lowercase[number] if len(unit) == 2 else ""
                taken |= dict.fromkeys(unit, quota.label + letter)
        labels |= dict(sorted(taken.items(), key=lambda item: item[1]))
        rows = np.concatenate([np.flatnonzero(self.stimulus == i) for i in labels])
        chosen, stimulus = self.items.table.iloc[rows], self.stimulus[rows]
        chosen = chosen.assign(
            set=np.where(np.isin(stimulus, training), "training", "test"),
            label=[labels[i] for i in stimulus],
        )
        given = [name for name in ("frequency", "stimulus", "colour") if name in self.items.origin]
        columns = ["set", "label", *self.items.features, self.items.outcome, *given]
        return chosen[columns].reset_index(drop=True), stimulus


def _possible(quotas: list[Quota]) -> list[Quota]:
    for quota in quotas:
        if quota.count > len(quota.units):
            raise InputError(
                f"{quota.count} are wanted for {quota.label!r}, but only {len(quota.units)} can be "
                "used. Ask for fewer."
            )
    return [quota for quota in quotas if quota.count]
