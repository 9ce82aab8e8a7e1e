"""The associative-learning model (ALM) of function learning, on one cue."""

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.estimation.exemplars import DELOSH
from cuefit.models.inputs import Inputs
from cuefit.models.model import model
from cuefit.models.parameters import Array, Range, Values

NODES = 51
"""Input nodes, evenly spaced from the participant's lowest stimulus to the highest."""
_HUGE = 1e12
_UNLEARNT = 1e-100


def _lessons(x: Inputs) -> tuple[Array, Array, Array]:
    """Each trial's squared distance from each node, its feedback, and whether it had any."""
    nodes = np.linspace(x.probes.min(), x.probes.max(), NODES)
    return (x.probes - nodes) ** 2, x.criterion[x.stores], np.asarray(x.stores) >= 0


@model(
    task="estimation",
    parameters={
        "c": Range(
            0, typical=(1, 300), log=True, unit=lambda s, p: s.spread**-2, limits=(1e-3, 1e4)
        ),
        "learning_rate": Range(0, typical=(0.1, 2), log=True, limits=(1e-3, 50)),
    },
    memory="past",
    n_features=1,
    prepare=_lessons,
    strategy="exemplar",
    references=[DELOSH],
)
def alm(p: Values, x: Inputs) -> Array:
    """Links from nodes along the cue to nodes along the criterion are learnt from errors.

    The estimate is `sum_j y_j o_j / sum_j o_j`, and learning is linear in the feedback's bell
    curve over the output nodes. On a fine and wide grid of them, only two sums over those nodes
    matter: of the weights, and of the weights times `y_j`. The model keeps just these.
    """

    def trial(p: Values, sums: Array, lesson: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        squares, feedback, shown = lesson
        activation = jax.nn.softmax(-p["c"] * squares)
        output = sums @ activation
        error = shown * (jnp.array([1.0, feedback]) - output)
        # Too high a rate makes learning diverge. That must be a bad fit, not an overflow.
        return (sums + p["learning_rate"] * jnp.outer(error, activation)).clip(
            -_HUGE, _HUGE
        ), output

    total, weighted = x.learn(trial, p, jnp.zeros((2, NODES)), x.prepared)[1].T
    learnt = abs(total) > _UNLEARNT
    return jnp.where(learnt, weighted / jnp.where(learnt, total, 1), x.first_guess)
