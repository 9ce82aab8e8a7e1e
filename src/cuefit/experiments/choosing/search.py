"""An exchange search: swap one training item at a time, and give each set its best test."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cuefit.errors import InputError
from cuefit.experiments.choosing.objectives import Scores
from cuefit.experiments.choosing.predictor import BATCH
from cuefit.experiments.choosing.space import FORBIDDEN, DesignSpace
from cuefit.experiments.items import OLD
from cuefit.models.parameters import Array
from cuefit.progress import Progress

NEIGHBOURS = 512
"""The most swaps that one step considers, so that its time does not grow with the candidates."""


class ScoredDesign(NamedTuple):
    """A training set with its test."""

    training: Array
    test: list[Array]
    """For each of the test's quotas, the units taken."""
    penalty: float
    score: float

    @property
    def rank(self) -> tuple[bool, float, float]:
        """A complete test comes first, then a lower penalty, and then a higher score."""
        return bool(np.isfinite(self.score)), -self.penalty, self.score


class Search:
    """One run of the search. `objective` takes a batch of training sets and gives their scores."""

    def __init__(
        self, space: DesignSpace, objective: Callable[[Array], Scores], rng: np.random.Generator
    ):
        self.space, self.objective, self.rng = space, objective, rng
        self.tried: set[frozenset[int]] = set()
        self.choices = [q.units[:, 0] for q in space.training for _ in range(q.count)]
        """For each place in a training set, the stimuli that may take it."""

    def run(self, steps: int, progress: Progress | None = None) -> ScoredDesign:
        """Climb for `steps` batches. From each summit, start again at random."""
        best = here = self._best_of(self._random()[None])
        for step in range(steps):
            options = self._untried(self._neighbours(here.training), here.penalty)
            if len(options):
                here = max(here, self._best_of(options), key=lambda found: found.rank)
            elif len(options := self._untried(self._random()[None], np.inf)):
                here = self._best_of(options)
            best = max(best, here, key=lambda found: found.rank)
            if progress:
                progress(step + 1, steps)
        if not np.isfinite(best.score):
            raise InputError("Training leaves too few items for the test's quotas. Lower them.")
        if best.penalty >= FORBIDDEN:
            raise InputError(
                "No training set was found that has varied feedback and keeps the --correlation "
                "ranges. Widen them, or raise --training or --steps."
            )
        return self._polished(best)

    def _random(self) -> Array:
        quotas = self.space.training
        return np.concatenate([self.rng.permutation(q.units[:, 0])[: q.count] for q in quotas])

    def _neighbours(self, training: Array) -> Array:
        """The sets that differ in one item, or a sample of them, in random order."""
        places = np.repeat(np.arange(len(training)), [len(each) for each in self.choices])
        stimuli = np.concatenate(self.choices)
        swaps = self.rng.permutation(np.flatnonzero(~np.isin(stimuli, training)))[:NEIGHBOURS]
        sets = np.tile(training, (len(swaps), 1))
        sets[np.arange(len(swaps)), places[swaps]] = stimuli[swaps]
        return sets

    def _untried(self, sets: Array, worst: float) -> Array:
        """A batch of the least penalised."""
        sets = sets[[frozenset(each) not in self.tried for each in sets.tolist()]]
        penalty = self.space.penalty(sets)
        order = np.argsort(penalty, kind="stable")[:BATCH]
        return sets[order[penalty[order] <= worst]]

    def _free(self, trainings: Array) -> tuple[Array, Array]:
        """Which stimuli may be new test items, and which old ones."""
        old = np.zeros((len(trainings), len(self.space.stimuli)), bool)
        np.put_along_axis(old, trainings, True, axis=1)
        return ~old, old

    def _best_of(self, trainings: Array) -> ScoredDesign:
        """Give each training set the test items that are worth most, and return the best."""
        self.tried.update(map(frozenset, trainings.tolist()))
        scores, (new, old) = self.objective(trainings), self._free(trainings)
        test, filled = [], np.ones(len(trainings), bool)
        for quota in self.space.test:
            free = old if quota.label == OLD else new
            gains = scores.gains(quota, quota.units[None]).astype(np.float32)  # ties stay ties
            gains = np.where(free[:, quota.units].all(-1), gains, -np.inf)
            top = np.argsort(-gains, axis=1, kind="stable")[:, : quota.count]
            filled &= np.isfinite(np.take_along_axis(gains, top, 1)).all(1)
            test.append(quota.units[top])
            np.put_along_axis(free, test[-1].reshape(len(top), -1), False, axis=1)
        total = np.where(filled, scores.total(test).round(9), -np.inf)
        penalty = self.space.penalty(trainings)
        i = np.lexsort((total, -penalty, filled))[-1]
        return ScoredDesign(trainings[i], [units[i] for units in test], penalty[i], total[i])

    def _polished(self, found: ScoredDesign) -> ScoredDesign:
        """Swap test items too: taken one by one, they may be ones that a rival fits together."""
        scores, start = self.objective(found.training[None]), -np.inf
        while found.score > start:
            start = found.score
            for q, quota in enumerate(self.space.test):
                for place in range(quota.count):
                    new, old = self._free(found.training[None])
                    free = old[0] if quota.label == OLD else new[0]
                    free[np.concatenate([units.ravel() for units in found.test])] = False
                    options = quota.units[free[quota.units].all(-1)]
                    if not len(options):
                        break
                    gains = scores.gains(quota, options[None])[0]
                    options = options[np.argsort(-gains)[:BATCH]]
                    tests = [np.repeat(units[None], len(options), 0) for units in found.test]
                    tests[q][:, place] = options
                    total = scores.total(tests).round(9)
                    if total.max() > found.score:
                        test = [units[total.argmax()] for units in tests]
                        found = found._replace(test=test, score=total.max())
        return found
