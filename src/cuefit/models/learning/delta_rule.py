"""A linear network that learns estimates or categories by the delta rule."""

from functools import cache
from itertools import combinations

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.errors import InputError
from cuefit.models.inputs import Inputs
from cuefit.models.model import Model, model
from cuefit.models.parameters import Array, Parameter, Range, Scales, Values

GLUCK_BOWER = (
    "Gluck, M. A., & Bower, G. H. (1988). From conditioning to category learning: An adaptive "
    "network model. Journal of Experimental Psychology: General, 117, 227-247."
)
MOST_CONJOINED = 10
"""The configural nodes double with each feature."""
_HUGE = 1e12


def _nodes(probes: Array, configural: bool, intercept: bool) -> Array:
    """The input nodes: the features, or the product of each set of them; and perhaps a constant."""
    n = probes.shape[1]
    if configural and n > MOST_CONJOINED:
        raise InputError(f"delta-rule+configural takes at most {MOST_CONJOINED} features, not {n}.")
    sizes = range(0 if intercept else 1, (n if configural else 1) + 1)
    sets = [list(each) for size in sizes for each in combinations(range(n), size)]
    return np.column_stack([probes[:, each].prod(1) for each in sets])


@cache
def delta_rule(
    task: str = "classification", configural: bool = False, intercept: bool = False
) -> Model:
    def lessons(x: Inputs) -> tuple[Array, Array, Array]:
        targets = x.criterion[:, None] if task == "estimation" else x.category
        return _nodes(x.probes, configural, intercept), targets[x.stores], np.asarray(x.stores) >= 0

    def rate_unit(scales: Scales, p: Values) -> Array:
        """One over the input's mean squared length, the rate that removes an error at once."""
        squares = scales.center**2 + scales.spread**2 / 4
        length = (
            (1 + squares).prod(-1, keepdims=True) - 1
            if configural
            else squares.sum(-1, keepdims=True)
        )
        return 1 / (length + intercept)

    parameters: dict[str, Parameter] = {
        "learning_rate": Range(0, typical=(0.01, 0.8), log=True, unit=rate_unit, limits=(1e-5, 4))
    }
    if task == "classification":
        parameters["phi"] = Range(0, typical=(1, 10), log=True)

    @model(
        task=task,
        parameters=parameters,
        memory="past",
        prepare=lessons,
        search="adaptive",
        strategy="rule",
        references=[GLUCK_BOWER],
    )
    def delta_rule(p: Values, x: Inputs) -> Array:
        """A weighted sum of the features, whose weights are learnt from errors.

        The outputs are `o = W x`, and after feedback `W += learning_rate * (t - o) x'`. The output
        is the estimate; choice is `softmax(phi * o)`, with `t` 1 for the category shown, else 0.
        """

        def trial(p: Values, weights: Array, lesson: tuple[Array, ...]) -> tuple[Array, Array]:
            nodes, target, shown = lesson
            output = weights @ nodes
            weights += p["learning_rate"] * shown * jnp.outer(target - output, nodes)
            return weights.clip(-_HUGE, _HUGE), output  # so that divergence is only a bad fit

        nodes, targets, _ = x.prepared
        _, outputs = x.learn(trial, p, jnp.zeros((targets.shape[1], nodes.shape[1])), x.prepared)
        return outputs[:, 0] if task == "estimation" else jax.nn.log_softmax(p["phi"] * outputs)

    return delta_rule
