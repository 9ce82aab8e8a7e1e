"""The random walk among three or more labels."""

from dataclasses import replace
from math import log
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.errors import InputError
from cuefit.models.choice import log_odds, luce
from cuefit.models.parameters import Array, Parameter, Values
from cuefit.models.walk import CRITERION, WALK, Walk, log_reaching_first, steps_to_either_end

MOST_STEPS = 50_000
"""A simulation goes step by step, and has taken seconds by the time that a walk is this long."""
_ENDLESS = log(1e30)
"""More steps than this are not told apart, so that a squared error stays finite."""


class StarWalk(NamedTuple):
    """Each label has a counter, and the first to reach its criterion is the answer.

    While all counters are at 0, a step raises that of the label retrieved. That label then leads:
    its counter rises when it is retrieved again, and falls when any other is. So the walk moves on
    a star with an arm for each label, and with two labels it is `Walk`.

    Each attempt along an arm is a walk between 0 and the criterion that starts at 1. Attempts are
    independent, and the first success ends the trial, which gives the formulas.

    Attributes
    ----------
    log_step : array of shape (probes, labels)
        The log probability that a step retrieves each label.
    criterion : array of shape (probes, labels)
    step_time, residual_time
        As in `Walk`.
    """

    log_step: Array
    criterion: Array
    step_time: Array
    residual_time: Array

    @property
    def _drift(self) -> Array:
        """Along each arm: the log odds of its label against all of the others."""
        own = np.eye(self.log_step.shape[-1], dtype=bool)
        others = jnp.where(own, -jnp.inf, self.log_step[:, None, :])
        return self.log_step - jax.nn.logsumexp(others, -1)

    @property
    def _log_success(self) -> Array:
        """That an attempt, once begun, reaches the criterion."""
        return log_reaching_first(self._drift, self.criterion - 1, 1.0)

    @property
    def log_p(self) -> Array:
        return jax.nn.log_softmax(self.log_step + self._log_success)

    @property
    def steps(self) -> Array:
        """The mean length of an attempt, times the mean number of attempts."""
        success = jnp.exp(self._log_success)
        if_won, if_lost = steps_to_either_end(self._drift, self.criterion - 1, 1.0)
        length = 1 + (jnp.exp(self.log_step) * (success * if_won + (1 - success) * if_lost)).sum(-1)
        log_attempts = -jax.nn.logsumexp(self.log_step + self._log_success, -1)
        return length * jnp.exp(jnp.minimum(log_attempts, _ENDLESS))

    @property
    def mean_rt(self) -> Array:
        return self.residual_time + self.step_time * self.steps

    def run(self, probe: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Simulate one walk per entry of `probe`: the label chosen, and the time spent stepping.

        A real criterion is one of its whole neighbours, the nearer the more often.
        """
        edges = np.exp(np.asarray(self.log_step)).cumsum(-1)[probe, :-1]
        real = np.asarray(self.criterion)[probe]
        criterion = np.floor(real + rng.random(real.shape))
        leader, counter, steps = np.zeros((3, len(probe)), int)
        going = np.arange(len(probe))
        while len(going):
            if steps[going[0]] == MOST_STEPS:
                raise InputError(
                    f"With these parameters some walks take more than {MOST_STEPS:,} steps, which "
                    "is too many to simulate. Give smaller criteria."
                )
            retrieved = (rng.random((len(going), 1)) >= edges[going]).sum(-1)
            leader[going] = np.where(counter[going] == 0, retrieved, leader[going])
            counter[going] += np.where(retrieved == leader[going], 1, -1)
            steps[going] += 1
            going = going[counter[going] < criterion[going, leader[going]]]
        return leader, steps * np.broadcast_to(self.step_time, len(self.log_step))[probe]


def parameters_of_walk(n_labels: int) -> dict[str, Parameter]:
    """`WALK` for two labels. With more, each has a `criterion_<label>`."""
    if n_labels == 2:
        return WALK
    # No label need have a majority of the steps, and a far criterion then takes very long.
    criterion = replace(CRITERION, per="label", typical=(1.2, 4))
    return {"criterion": criterion, **{name: WALK[name] for name in ("step_time", "residual_time")}}


def walk_on(log_evidence: Array, p: Values) -> Walk | StarWalk:
    """The walk that retrieves each label in proportion to its evidence, `(probes, labels)`."""
    if "criterion" not in p:
        return Walk.of(log_odds(log_evidence), p)
    log_step = luce(log_evidence, bias=jnp.ones(log_evidence.shape[-1]))
    criterion = jnp.broadcast_to(p["criterion"], log_step.shape)
    return StarWalk(log_step, criterion, p["step_time"], p["residual_time"])
