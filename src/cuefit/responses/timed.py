"""What the kinds of response that include a response time share."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np

from cuefit.models.first_passage import LognormalTime
from cuefit.models.model import Timed
from cuefit.models.parameters import Array, Values
from cuefit.models.star_walk import StarWalk
from cuefit.models.walk import Walk
from cuefit.problems.problem import Answers
from cuefit.responses.choices import Choices, drawn_labels, lapse
from cuefit.responses.sums import Arrays

RT_VARIATION = 0.25
"""Where no parameter gives it: the SD of the lognormal part of an RT, as a share of its mean."""


@dataclass(frozen=True, kw_only=True)
class TimedChoices(Choices):
    """A choice and its RT, from a `Walk` or from any other `Timed` prediction."""

    task: ClassVar[str] = "speeded"
    deadline: float = inf
    """In ms. A model of RTs gives no answer after it."""

    def expects(self, prediction: Any, n_probes: int, n_labels: int) -> str:
        return (
            ""
            if isinstance(prediction, Walk | StarWalk | Timed)
            else "a cuefit.Walk or a cuefit.Timed"
        )

    def summary(self, prediction: Any, p: Values) -> Arrays:
        return super().summary(prediction.log_p, p) | {"mean_rt": prediction.mean_rt}

    def simulate(
        self, prediction: Any, p: Values, probe: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        if isinstance(prediction, Walk | StarWalk):
            choice, rt = walked(prediction, probe, None, rng)
            n_labels = 2 if isinstance(prediction, Walk) else prediction.log_step.shape[-1]
        else:
            choice, mean = drawn_labels(prediction.log_p[probe], rng), prediction.mean_rt[probe]
            rt = LognormalTime.of(mean, RT_VARIATION * mean).draw(len(probe), rng)
            n_labels = prediction.log_p.shape[-1]
        if self.lapses:
            lapse(choice, n_labels, p["lapse"], rng)
        return choice, rt

    def recorded(self, asked: Answers, response: Array, rt: Array) -> Answers:
        shown, late = asked.count + asked.timed_out > 0, rt > self.deadline
        response, rt = np.where(late, 0, response), np.where(late, 0, rt)
        return Answers(response, (shown & ~late) * 1.0, rt, None, (shown & late) * 1.0)

    def signal(self, prediction: Any, p: Values) -> Array:
        log_rt = jnp.log(self.summary(prediction, p)["mean_rt"])
        return jnp.c_[super().signal(prediction, p), log_rt / RT_VARIATION]

    def columns(self, summary: Arrays, labels: Sequence[str], rt_unit: float) -> Arrays:
        return super().columns(summary, labels, rt_unit) | {"mean_rt": summary["mean_rt"] / rt_unit}


def walked(
    walk: Walk | StarWalk, probe: Array, residual_sd: Array | None, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A choice and an RT for each entry of `probe`: the steps, and a lognormal residual."""
    choice, stepping = walk.run(probe, rng)
    n_probes = len(walk.drift if isinstance(walk, Walk) else walk.log_step)
    mean = np.broadcast_to(walk.residual_time, n_probes)[probe]
    residual = LognormalTime.of(mean, RT_VARIATION * mean if residual_sd is None else residual_sd)
    return choice, stepping + residual.draw(len(probe), rng)
