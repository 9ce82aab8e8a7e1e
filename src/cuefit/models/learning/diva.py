"""DIVA: each category learns to reconstruct its members."""

from functools import cache
from itertools import combinations
from math import log
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.inputs import Inputs
from cuefit.models.learning.lessons import LEARNER, feedback
from cuefit.models.model import Model, model
from cuefit.models.parameters import Array, Range, Values

KURTZ = (
    "Kurtz, K. J. (2007). The divergent autoencoder (DIVA) model of category learning. "
    "Psychonomic Bulletin & Review, 14, 560-576."
)
RUNS = 32
"""A fit's time grows with them. docs/learning.md gives the error that this many leave."""
HIDDEN = 2
_LEAST_ERROR = 1e-7
"""A perfect reconstruction must not divide by 0."""
_MOST_FOCUS = log(1e7)
"""Where catlearn stops a feature's weight from growing."""
_HUGE = 1e6
"""Too high a rate makes linear outputs diverge. That must be a bad fit, not an overflow."""

_PRESETS = {"beta": 0.0, "weight_range": 1.0}
"""No focusing, as in Kurtz (2007), and the range that catlearn's manual suggests."""
_PARAMETERS = {
    # Far beyond this limit each run answers all or nothing, and a fit would follow their chance.
    "phi": Range(0, typical=(0.05, 1), log=True, limits=(1e-4, 3)),
    "learning_rate": Range(0, typical=(0.02, 0.4), log=True, limits=(1e-3, 1)),
    "beta": Range(0, typical=(0, 10), limits=(0, 100), preset=_PRESETS["beta"]),
    "weight_range": Range(
        0, typical=(0.3, 2), log=True, limits=(0.01, 10), preset=_PRESETS["weight_range"]
    ),
}


def _lessons(x: Inputs) -> tuple[Array, Array, Array]:
    """The stimuli from -1 to 1, their feedback, and whether all training features are binary."""
    return 2 * x.probes - 1, feedback(x), ((x.exemplars == 0) | (x.exemplars == 1)).all()


def _random_weights(*shape: int, seed: int) -> Array:
    """`(*shape, runs)`. Over the runs, each weight covers -1 to 1 evenly, in random order."""
    even = np.broadcast_to((2 * np.arange(RUNS) + 1) / RUNS - 1, (*shape, RUNS))
    return np.random.default_rng(seed).permuted(even, axis=-1)


def each_run(p: Values, x: Inputs, encoder: Array, decoders: Array) -> Array:
    """The log probabilities, `(trials, labels, runs)`, of networks that start with these weights.

    `encoder` is `(1 + features, hidden, runs)` and `decoders` is
    `(labels, 1 + hidden, features, runs)`. The first row of each layer holds its biases.
    """
    stimuli, taught, binary = x.prepared

    def trial(p: Values, state: Any, lesson: tuple[Array, Array]) -> tuple[Any, Any]:
        (encoder, decoders), (stimulus, shown) = state, lesson
        given = jnp.r_[1, stimulus][:, None, None]
        hidden = jax.nn.sigmoid((given * encoder).sum(0))
        passed = jnp.concatenate([jnp.ones_like(hidden[:1]), hidden])[:, None]
        outputs = (passed * decoders).sum(1)
        outputs = jnp.where(binary, jax.nn.sigmoid(outputs), outputs)
        misses = outputs - jnp.where(binary, (stimulus + 1) / 2, stimulus)[:, None]

        pairs = list(combinations(outputs, 2))
        diversity = sum(abs(first - second) for first, second in pairs) / len(pairs)
        focus = jax.nn.softmax(jnp.minimum(p["beta"] * diversity, _MOST_FOCUS), axis=0)
        error = (focus * jnp.maximum(misses**2, _LEAST_ERROR)).sum(1)

        step = 2 * p["learning_rate"] * (shown[:, None, None] * misses)[:, None]
        blame = (step * decoders[:, 1:]).sum((0, 2)) * hidden * (1 - hidden)
        return (encoder - given * blame, (decoders - passed * step).clip(-_HUGE, _HUGE)), error

    _, errors = x.learn(trial, p, (encoder, decoders), (stimuli, taught))
    return jax.nn.log_softmax(p["phi"] / errors, axis=1)


@cache
def diva(wide: bool = False) -> Model:
    @model(
        parameters=_PARAMETERS,
        prepare=_lessons,
        search="adaptive",
        special_cases=[_PRESETS],
        strategy="reconstruction",
        unit_free=False,
        feature_units="trained",
        references=[KURTZ],
        **LEARNER,
    )
    def diva(p: Values, x: Inputs) -> Array:
        """Each category learns to reconstruct its members, and the best reconstruction wins.

        Choice is `softmax(phi / error)`, averaged over networks with random starting weights.
        """
        n_features, n_labels = x.probes.shape[1], x.category.shape[1]
        hidden = max(n_features + 1, HIDDEN) if wide else HIDDEN
        encoder = _random_weights(1 + n_features, hidden, seed=0)
        decoders = _random_weights(n_labels, 1 + hidden, n_features, seed=1)
        reach = (x.schedule or {}).get("weight_range", p["weight_range"][None])[0]
        log_p = each_run(p, x, reach * encoder, reach * decoders)
        return jax.nn.logsumexp(log_p, axis=-1) - log(RUNS)

    return diva
