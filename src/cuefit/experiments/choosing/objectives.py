"""How well a design tells models apart.

An objective looks at a batch of training sets. It then says what each stimulus would add to the
test, and scores whole tests: for each quota, `(designs, count, 1 or 2)` stimuli.
"""

from collections.abc import Sequence
from itertools import permutations
from typing import Protocol

import numpy as np

from cuefit.experiments.choosing.predictor import Predictor
from cuefit.experiments.choosing.space import Quota
from cuefit.models.parameters import Array

CLEAR = 10
"""The d'^2 from which a model is usually named: about BIC's penalty for two parameters."""


class Scores(Protocol):
    """An objective's view of one batch of training sets."""

    def gains(self, quota: Quota, units: Array) -> Array:
        """`(designs, units)`: the worth of each of `(designs or 1, units, 1 or 2)` stimuli."""

    def total(self, test: Sequence[Array]) -> Array:
        """Each design's score, given the units that its test takes for each quota."""


def _at(values: Array, stimuli: Array) -> Array:
    """Each design's `(designs, ..., stimuli)` values at its own `(designs, units)` stimuli."""
    middle_axes = tuple(range(1, values.ndim - 1))
    return np.take_along_axis(values, np.expand_dims(stimuli, middle_axes), axis=-1)


class Contrasts:
    """The qualitative test of von Helversen and Rieskamp (2009), first model against the others.

    Each model has a difference D between its mean estimates for the highest and the lowest cue
    sum, and a mean absolute difference P within opposite pairs. The score is
    `D(first) - D(other) + P(other) - P(first)`, averaged over parameters and other models.
    """

    def __init__(self, models: Sequence[Predictor], quotas: Sequence[Quota], trainings: Array):
        self.estimates, self.quotas = [model(trainings)[..., 0] for model in models], quotas
        sums = [quota.cue_sum for quota in quotas if quota.cue_sum is not None]
        self.signs = {min(sums): -1, max(sums): 1} if len(sums) > 1 else {}

    def gains(self, quota: Quota, units: Array) -> Array:
        if units.shape[-1] == 2:
            gaps = [abs(_at(e, units[..., 1]) - _at(e, units[..., 0])) for e in self.estimates]
            first, *others = (gap.mean(1) for gap in gaps)
            return np.mean(others, axis=0) - first
        first, *others = (_at(each, units[..., 0]).mean(1) for each in self.estimates)
        if quota.cue_sum in self.signs:
            return self.signs[quota.cue_sum] * (first - np.mean(others, axis=0))
        return np.mean(np.abs(first - np.array(others)), axis=0)

    def total(self, test: Sequence[Array]) -> Array:
        return sum(
            self.gains(quota, units).mean(1)
            for quota, units in zip(self.quotas, test, strict=True)
            if quota.cue_sum in self.signs or units.shape[-1] == 2
        )


class Discriminability:
    """How far one model's data lie from the best that another can do: T-optimality.

    For each draw of a generating model, the rival starts from its own nearest draw and takes one
    ridge-damped Gauss-Newton step. What remains, in units of noise and summed over the test's
    trials, is d'^2. The score is a harmonic mean over draws and ordered pairs of models: the d'
    that has their mean `1 / (CLEAR + d'^2)`. Close contests thus count most, and neither clear nor
    hopeless ones sway it.
    """

    def __init__(
        self,
        models: Sequence[Predictor],
        rivals: Sequence[Predictor],
        quotas: Sequence[Quota],
        showings: int,
        trainings: Array,
    ):
        data = [model(trainings) for model in models]
        lines = [rival(trainings, slopes=True) for rival in rivals]
        self.pairs = []
        for source, rival in permutations(range(len(models)), 2):
            made, line = data[source], lines[rival]
            precision = showings / models[source].candidate.response.signal_noise(made) ** 2
            nearest = _nearest(made, line[..., 0], precision)
            line = line[np.arange(len(line))[:, None], nearest]
            line[..., 0] -= made
            # (designs, draws, stimuli, channels, the residual and then the slopes)
            self.pairs.append(line * np.sqrt(precision)[..., None, None])
        self.size = data[0].shape[2]
        everything = np.ones((1, self.size))
        tested_share = sum(quota.n_stimuli for quota in quotas) / self.size
        self.worth = np.zeros((len(trainings), self.size))
        """The score's slope by each stimulus's showings, at a test of average stimuli."""
        for pair in self.pairs:
            step, _ = _step(pair, everything)
            misfit = (np.einsum("bgncp,bgp->bgnc", pair, step) ** 2).sum(-1)
            average_test = tested_share * misfit.sum(-1, keepdims=True)
            self.worth += (misfit / (CLEAR + average_test) ** 2).mean(1)

    def gains(self, quota: Quota, units: Array) -> Array:
        return sum(_at(self.worth, units[..., i]) for i in range(units.shape[-1]))

    def total(self, test: Sequence[Array]) -> Array:
        stimuli = np.concatenate([units.reshape(len(units), -1) for units in test], axis=1)
        shown = np.zeros((len(stimuli), self.size))
        np.put_along_axis(shown, stimuli, 1, axis=1)
        nearness = [(1 / (CLEAR + _step(pair, shown)[1])).mean(1) for pair in self.pairs]
        return np.sqrt((1 / np.mean(nearness, axis=0) - CLEAR).clip(0))


def _nearest(made: Array, rival: Array, precision: Array) -> Array:
    """`(designs, draws)`: for each draw of the generating model, the rival's closest draw.

    The squared distance is expanded, and the term that is the same for every rival is left out.
    """
    squares = np.einsum("bgn,brn->bgr", precision, (rival**2).sum(-1))
    products = np.einsum("bgnc,brnc->bgr", made * precision[..., None], rival)
    return (squares - 2 * products).argmin(-1)


def _step(pair: Array, shown: Array) -> tuple[Array, Array]:
    """Minimise `|residual + slopes @ step|^2 + |step|^2` over the stimuli shown.

    Returns 1 followed by the step, and the minimum.
    """
    rows = pair.reshape(*pair.shape[:2], -1, pair.shape[-1])
    weights = np.repeat(shown, pair.shape[3], axis=1)[:, None, :, None]
    gram = (rows * weights).swapaxes(-1, -2) @ rows
    damped = gram[..., 1:, 1:] + np.eye(gram.shape[-1] - 1)
    step = -np.linalg.solve(damped, gram[..., 1:, :1])[..., 0]
    whole = np.concatenate([np.ones((*step.shape[:-1], 1)), step], axis=-1)
    return whole, (gram[..., 0, :] * whole).sum(-1).clip(0)
