"""Simulate COVIS on one sequence of trials, for a whole grid of parameter values at once.

Its two systems learn independently, each from its own answers. So each is run for its own
parameters only, and their competition pairs every setting of one with every setting of the other.
All settings share their random numbers, which keeps chance out of the differences between them.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import ndtr

from cuefit.models.parameters import Array

RUNS = 256
"""The time grows with them. docs/learning.md gives the error that this many leave."""

# The constants of Ashby, Paul and Maddox (2011).
_FIRST_SALIENCE = 0.25
_FIRST_TRUST = 0.99
_FIRST_WEIGHTS = 0.001, 0.0035
_BASE_DOPAMINE, _DOPAMINE_SLOPE = 0.2, 0.8
_EXPECTATION_RATE = 0.025
_TINY = 1e-12
"""Stands for 0 where that would give 0/0, as for a stimulus on a noiseless rule's criterion."""


def explicit_system(
    offsets: Array, shown: Array, noise: Array, perseveration: Array, c: Mapping[str, float]
) -> Iterator[tuple[Array, Array]]:
    """For each trial, its probability of the first label and its claim to give the answer.

    `offsets`, of shape `(trials, rules)`, is how far each rule puts the stimulus on the first
    label's side. `shown` is +1 or -1 for the label shown, and 0 without feedback. `noise` and
    `perseveration` have one entry per setting, and the results are `(settings, runs)`.
    """
    rng, n_rules, shape = np.random.default_rng(0), offsets.shape[1], (len(noise), RUNS)
    setting, run = np.indices(shape)
    rule, trust = run % n_rules, np.full(shape, _FIRST_TRUST)
    salience = np.full((n_rules, *shape), _FIRST_SALIENCE)
    farthest = max(c["criterion"], 1 - c["criterion"])
    for offset, right in zip(offsets, shown, strict=True):
        first = ndtr(offset / (noise[:, None] + _TINY))[setting, rule]
        yield first, abs(offset)[rule] / farthest * trust / (1 - trust + _TINY)
        if not right:
            continue
        wrong = (rng.random(RUNS) < first) != (right > 0)
        trust += np.where(wrong, -c["trust_loss"] * trust, c["trust_gain"] * (1 - trust))
        change = np.where(wrong, -c["salience_loss"], c["salience_gain"])
        salience[rule, setting, run] = np.maximum(salience[rule, setting, run] + change, 0)

        boosted, boost = rng.integers(n_rules, size=RUNS), rng.poisson(c["selection"], RUNS)
        settings, runs = np.nonzero(wrong)
        weights, each = salience[:, settings, runs] + _TINY, np.arange(len(runs))
        weights[rule[wrong], each] += perseveration[settings]
        weights[boosted[runs], each] += boost[runs]
        totals = weights.cumsum(0)
        rule[wrong] = (totals < rng.random(RUNS)[runs] * totals[-1]).sum(0)


def procedural_system(
    sensed: Array, shown: Array, noise: Array, c: Mapping[str, float]
) -> Iterator[tuple[Array, Array]]:
    """For each trial, whether it answers with the first label and its claim to give the answer.

    `sensed`, of shape `(trials, units)`, holds the sensory units' activations.
    """
    rng, shape = np.random.default_rng(1), (len(noise), RUNS)
    first_weights = np.random.default_rng(2).uniform(*_FIRST_WEIGHTS, (sensed.shape[1], 2, 1, RUNS))
    weights = first_weights.repeat(len(noise), axis=2)
    expected, largest = np.zeros(shape), np.zeros(shape)
    for active, right in zip(sensed, shown, strict=True):
        outputs = np.einsum("u,ulsr->lsr", active, weights)
        outputs += noise[:, None] * rng.standard_normal((2, 1, RUNS))
        lead = outputs[0] - outputs[1]
        yield lead > 0, abs(lead) / (np.maximum(largest, abs(lead)) + _TINY)
        if not right:
            continue
        largest = np.maximum(largest, abs(lead))
        surprise = right * np.sign(lead) - expected
        expected += _EXPECTATION_RATE * surprise
        dopamine = (_BASE_DOPAMINE + _DOPAMINE_SLOPE * surprise).clip(0, 1) - _BASE_DOPAMINE
        strong = (outputs - c["nmda"]).clip(0)
        weak = ((c["nmda"] - outputs).clip(0) - c["ampa"]).clip(0)
        gain = c["strengthening"] * strong * dopamine.clip(0)
        loss = c["weakening"] * strong * (-dopamine).clip(0) + c["fading"] * weak
        weights += active[:, None, None, None] * (gain - (gain + loss) * weights)


def share_of_first(
    explicit: Iterator[tuple[Array, Array]], procedural: Iterator[tuple[Array, Array]]
) -> Array:
    """The mean over the runs: `(trials, explicit settings, procedural settings)`."""
    shares = []
    for (by_rule, rule_claim), (by_habit, habit_claim) in zip(explicit, procedural, strict=True):
        rule_wins = rule_claim[:, None] > habit_claim
        shares.append(np.where(rule_wins, by_rule[:, None], by_habit).mean(-1))
    return np.array(shares)
