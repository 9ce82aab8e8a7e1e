"""SUSTAIN: clusters that are recruited by errors."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.custom_batching import custom_vmap

from cuefit.models.inputs import Inputs
from cuefit.models.learning.lessons import LEARNER, lessons, per_step
from cuefit.models.model import model
from cuefit.models.parameters import Array, Range, Values

LOVE = (
    "Love, B. C., Medin, D. L., & Gureckis, T. M. (2004). SUSTAIN: A network model of category "
    "learning. Psychological Review, 111, 309-332."
)

_TIED = 1 - 1e-13


class _Clusters(NamedTuple):
    count: Array
    tuning: Array
    """(features,)"""
    position: Array
    """(slots, features)"""
    weights: Array
    """(slots, labels)"""
    category: Array
    """(slots,): the label for which each was recruited."""


def _first_largest(activation: Array) -> Array:
    """Symmetric stimuli tie, and rounding must not decide which cluster wins."""
    return jnp.argmax(activation >= _TIED * activation.max())


@custom_vmap
def _for_any(holds: Array) -> Array:
    """One answer for all the parameter sets that run side by side, so that a branch stays one."""
    return holds


_for_any.def_vmap(lambda size, batched, holds: (_for_any(holds.any()), False))


def _sustain_trial(p: Values, net: _Clusters, lesson: tuple[Array, Array]) -> tuple[Any, Array]:
    stimulus, shown = lesson
    slots, label = jnp.arange(len(net.category)), shown.argmax()
    used, gaps = slots < net.count, abs(net.position - stimulus)
    attention = jax.nn.softmax(p["r"] * jnp.log(net.tuning))
    activation = (attention * jnp.exp(-net.tuning * gaps)).sum(-1)
    activation = jnp.where(used, activation, 0) + 1e-100
    winner = _first_largest(activation)
    best = activation[winner]
    rivals = (used * jnp.exp(p["beta"] * jnp.log(activation / best))).sum()
    signal = best / jnp.maximum(rivals, 1)
    output = net.weights[winner] * signal

    wrong = shown.any() & ((output >= output[label]).sum() > 1)
    in_place = used & (gaps == 0).all(-1)
    twin = in_place & (net.category == label)
    recruits = wrong & ~twin.any()
    new = recruits & (slots == net.count)
    # A new cluster has activation 1, so it wins unless an older one is as active.
    outdone = best >= _TIED
    contested = 1 / (1 + rivals * best ** p["beta"])
    learner = jnp.where(recruits, jnp.where(outdone, winner, net.count), winner)
    learner = jnp.where(wrong & twin.any(), twin.argmax(), learner)
    signal = jnp.where(recruits, contested, signal * (learner == winner))

    rate, learns = p["eta"] * shown.sum(), (slots == learner)[:, None]
    position = jnp.where(new[:, None], stimulus, net.position)
    reach = net.tuning * abs(position[learner] - stimulus)
    error = jnp.where(shown > 0, jnp.maximum(1 - output, 0), jnp.minimum(-output, 0))
    return _Clusters(
        net.count + recruits,
        net.tuning + rate * jnp.exp(-reach) * (1 - reach),
        position + rate * learns * (stimulus - position),
        net.weights + rate * learns * error * signal,
        jnp.where(new, label, net.category),
    ), output


@model(
    parameters={
        "r": Range(0, typical=(0.2, 50), log=True, limits=(0.001, 100)),
        "beta": Range(0, typical=(1, 30), log=True, limits=(0.001, 100)),
        "d": per_step("eta", 0.3, 3),
        "eta": Range(0, 1, typical=(0.01, 0.5), log=True, limits=(1e-4, 1)),
    },
    prepare=lessons,
    strategy="cluster",
    unit_free=False,
    feature_units="trained",  # its tunings start at 1, which suits features from 0 to 1
    references=[LOVE],
    **LEARNER,
)
def sustain(p: Values, x: Inputs) -> Array:
    """Clusters compete for each stimulus, and an error recruits a new one.

    Cluster j has activation `a_j = sum_k t_k**r exp(-t_k |H_jk - x_k|) / sum_k t_k**r`, with
    tunings t. The winner sends `a_j**(beta + 1) / sum_i a_i**beta` through its weights to the
    outputs o, and choice is `softmax(d * o)`. All learning has the rate `eta`.
    """
    stimuli, feedback, _, real = x.prepared

    def run(slots: int) -> tuple[_Clusters, Array]:
        naive = _Clusters(
            jnp.zeros((), int),
            jnp.ones(stimuli.shape[1]),
            jnp.zeros((slots, stimuli.shape[1])),
            jnp.zeros((slots, feedback.shape[1])),
            jnp.zeros(slots, int),
        )
        return x.learn(_sustain_trial, p, naive, (stimuli, feedback))

    # Every trial could recruit a cluster, but few do: make room for all only if a few run out.
    few = min(2 * len(real), max(len(stimuli) // 4, 16))
    net, output = run(few)
    output = jax.lax.cond(_for_any(net.count > few), lambda: run(len(stimuli))[1], lambda: output)
    return jax.nn.log_softmax(p["d"] * output)
