"""Networks that learn categories trial by trial, from their errors."""

from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.inputs import Inputs
from cuefit.models.model import Model, model
from cuefit.models.parameters import Array, Range, Scales, Values
from cuefit.models.similarity import Space

KRUSCHKE = (
    "Kruschke, J. K. (1992). ALCOVE: An exemplar-based connectionist model of category learning. "
    "Psychological Review, 99, 22-44."
)
LOVE = (
    "Love, B. C., Medin, D. L., & Gureckis, T. M. (2004). SUSTAIN: A network model of category "
    "learning. Psychological Review, 111, 309-332."
)

_LEARNER: dict[str, Any] = {"task": "classification", "memory": "past"}
_HUGE = 1e6
_TIED = 1 - 1e-13


class Lessons(NamedTuple):
    """The trials in order, and the stimuli that they teach."""

    stimuli: Array
    """(trials, features)"""
    feedback: Array
    """(trials, labels): 1 for the category shown. All 0 on a trial without feedback."""
    nodes: Array
    """(features, nodes): the distinct training stimuli, and padding."""
    real: Array
    """(nodes,): 0 for padding."""


def _lessons(x: Inputs) -> Lessons:
    distinct, slots = np.unique(x.exemplars, axis=0), np.arange(len(x.exemplars))
    return Lessons(
        x.probes,
        x.category[x.stores] * (np.asarray(x.stores) >= 0)[:, None],
        distinct[slots % len(distinct)].T,
        (slots < len(distinct)) * 1.0,
    )


def _per_step(rate: str, low: float, high: float) -> Range:
    """Weights grow with their learning rate, so what multiplies them is measured against it."""

    def unit(scales: Scales, p: Values) -> Array:
        return 1 / p[rate].mean(-2, keepdims=True)  # over the conditions

    return Range(0, typical=(low, high), log=True, unit=unit)


@cache
def alcove(metric: str = "city-block", kernel: str = "exponential", strict: bool = False) -> Model:
    space = Space.named(metric, kernel)

    def sensitivity(scales: Scales, p: Values) -> Array:
        return scales.spread.mean(-1, keepdims=True) ** -space.p

    @model(
        parameters={
            "c": Range(0, typical=(0.7, 30), log=True, limits=(0.01, 1000), unit=sensitivity),
            "phi": _per_step("learning_rate", 0.05, 1),
            "attention_rate": _per_step("learning_rate", 0.0005, 0.5),
            "learning_rate": Range(0, typical=(0.005, 0.5), log=True, limits=(1e-5, 2)),
        },
        prepare=_lessons,
        strategy="exemplar",
        references=[KRUSCHKE],
        **_LEARNER,
    )
    def alcove(p: Values, x: Inputs) -> Array:
        """Exemplar nodes whose attention and links to the categories are learnt from errors.

        Node j has activation `h_j = exp(-c * distance**p)`, the outputs are `o = W h`, and choice
        is `softmax(phi * o)`. The teacher is +1 for the category shown and -1 for the others;
        unless it is `strict`, an output beyond its target is no error.
        """
        stimuli, feedback, nodes, real = x.prepared

        def trial(p: Values, state: Any, lesson: tuple[Array, Array]) -> tuple[Any, Array]:
            (attention, weights), (stimulus, shown) = state, lesson
            gaps = abs(nodes - stimulus[:, None])
            distance = -space.log_similarity(attention, gaps.T)
            hidden = real * jnp.exp(-p["c"] * distance)
            output = (weights * hidden).sum(-1)
            sign = 2 * shown - 1
            shortfall = 1 - sign * output
            error = shown.sum() * sign * (shortfall if strict else jnp.maximum(shortfall, 0))
            blame = (gaps * hidden * (error[:, None] * weights).sum(0)).sum(-1)
            attention = attention - p["attention_rate"] * p["c"] * blame
            weights = weights + p["learning_rate"] * error[:, None] * hidden
            # Too high a rate makes learning diverge. That must be a bad fit, not an overflow.
            return (attention.clip(0, _HUGE), weights.clip(-_HUGE, _HUGE)), output

        naive = (jnp.full(len(nodes), 1 / len(nodes)), jnp.zeros((feedback.shape[1], len(real))))
        return jax.nn.log_softmax(p["phi"] * x.learn(trial, p, naive, (stimuli, feedback))[1])

    return alcove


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
        "d": _per_step("eta", 0.3, 3),
        "eta": Range(0, 1, typical=(0.01, 0.5), log=True, limits=(1e-4, 1)),
    },
    prepare=_lessons,
    strategy="cluster",
    unit_free=False,
    feature_units="trained",  # its tunings start at 1, which suits features from 0 to 1
    references=[LOVE],
    **_LEARNER,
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
    output = jax.lax.cond(net.count > few, lambda: run(len(stimuli))[1], lambda: output)
    return jax.nn.log_softmax(p["d"] * output)
