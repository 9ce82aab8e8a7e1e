"""EXIT: attention that shifts among the cues of a stimulus, and is remembered with it."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.inputs import Inputs
from cuefit.models.learning.lessons import LEARNER, feedback
from cuefit.models.model import model
from cuefit.models.parameters import Array, Range, Values

KRUSCHKE = (
    "Kruschke, J. K. (2001). The inverse base-rate effect is not explained by eliminative "
    "inference. Journal of Experimental Psychology: Learning, Memory, and Cognition, 27, 1385-1400."
)
SHIFTS = 10
"""The steps that attention takes after each feedback, by the literature's convention."""
_TINY = 1e-50
"""Stands for a gain of 0, so that logarithms and their slopes stay finite."""
_MOST_LOG_GAIN = 30.0
"""Too high a rate makes the gains diverge. That must be a bad fit, not an overflow."""

_PRESETS = {"attention_rate": 1.13, "c": 2.87, "capacity": 2.48, "context": 0.401}
"""Kruschke's (2001) fit to the inverse base-rate effect."""
_PARAMETERS = {
    "phi": Range(0, typical=(2, 8), log=True),
    "learning_rate": Range(0, 1, typical=(0.02, 0.3), log=True, limits=(1e-4, 1)),
    # Beyond this limit, probabilistic feedback makes the shifts chaotic, and some narrow spike of
    # the likelihood then fits even a guesser.
    "shift_rate": Range(0, typical=(0.1, 1), log=True, limits=(1e-3, 1)),
    "attention_rate": Range(
        0, typical=(0.05, 2), log=True, limits=(1e-4, 20), preset=_PRESETS["attention_rate"]
    ),
    "c": Range(0, typical=(0.5, 5), log=True, preset=_PRESETS["c"]),
    "capacity": Range(1, typical=(1.5, 6), log=True, limits=(1, 50), preset=_PRESETS["capacity"]),
    "context": Range(0, typical=(0.05, 1), log=True, limits=(1e-3, 10), preset=_PRESETS["context"]),
}


def _with_context(stimuli: Array) -> Array:
    return np.column_stack([stimuli, np.ones(len(stimuli))])


def _lessons(x: Inputs) -> tuple[Array, Array, Array]:
    """Each trial's cues and feedback, and the exemplars. Those without any cue are padding."""
    distinct = _with_context(np.unique(x.exemplars, axis=0))
    padding = np.zeros((len(x.exemplars) - len(distinct), distinct.shape[1]))
    return _with_context(x.probes), feedback(x), np.concatenate([distinct, padding])


@model(
    "exit",
    parameters=_PARAMETERS,
    prepare=_lessons,
    search="adaptive",
    special_cases=[_PRESETS],
    strategy="attention",
    unit_free=True,
    presence=True,
    references=[KRUSCHKE],
    **LEARNER,
)
def exit_model(p: Values, x: Inputs) -> Array:
    """Attention shifts away from the cues that cause errors, and exemplars learn those shifts.

    The gains `g` of the cues present are normalised to `attention = g / |g|`, by the norm of
    order `capacity`. The outputs are `o = W attention`, and choice is `softmax(phi * o)`.
    """
    stimuli, taught, exemplars = x.prepared
    is_context = jnp.arange(stimuli.shape[1]) == stimuli.shape[1] - 1

    def trial(p: Values, state: Any, lesson: tuple[Array, Array]) -> tuple[Any, Array]:
        (weights, to_gains), (cues, shown) = state, lesson
        salience = cues * jnp.where(is_context, p["context"], 1)
        similarity = jnp.exp(-p["c"] * abs(exemplars - cues).sum(-1))
        recalled = (similarity[:, None] * to_gains).sum(0)
        gains = salience * jnp.exp(recalled.clip(-_MOST_LOG_GAIN, _MOST_LOG_GAIN))

        def attend(gains: Array) -> tuple[Array, Array, Array]:
            """The gains' norm, its slope for each of them, and the outputs."""
            scaled = gains / (gains.max() + _TINY) + _TINY  # so that no power overflows
            powers = jnp.exp(p["capacity"] * jnp.log(scaled))
            relative = jnp.exp(jnp.log(powers.sum() + _TINY) / p["capacity"])
            norm = (gains.max() + _TINY) * relative
            slope = powers / scaled * relative / (powers.sum() + _TINY)
            return norm, slope, (weights * gains).sum(-1) / norm

        def shift(_: int, gains: Array) -> Array:
            """One step down the gradient of the squared error."""
            norm, slope, output = attend(gains)
            error = shown - output
            pull = (error[:, None] * weights).sum(0) - (error * output).sum() * slope
            return jnp.where(salience > 0, jnp.maximum(gains + p["shift_rate"] * pull / norm, 0), 0)

        before, shifted = attend(gains)[2], jax.lax.fori_loop(0, SHIFTS, shift, gains)
        norm, _, after = attend(shifted)
        learns = shown.sum()
        weights += learns * p["learning_rate"] * jnp.outer(shown - after, shifted / norm)
        # As in catlearn, an exemplar is linked only to the gains of its own cues.
        lesson = exemplars * jnp.outer(similarity, (shifted - gains) * gains)
        return (weights, to_gains + learns * p["attention_rate"] * lesson), before

    naive = jnp.zeros((taught.shape[1], stimuli.shape[1])), jnp.zeros(exemplars.shape)
    return jax.nn.log_softmax(p["phi"] * x.learn(trial, p, naive, (stimuli, taught))[1])
