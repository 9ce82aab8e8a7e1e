import numpy as np
import pandas as pd
import pytest
from models.support import in_order, inputs, peer, run, space
from numpy.testing import assert_allclose
from scipy.special import softmax

import cuefit

VALUES = {
    "alcove": {"c": 3, "phi": 2, "attention_rate": 0.05, "learning_rate": 0.1},
    "sustain": {"r": 4, "beta": 2, "d": 8, "eta": 0.15},
}


@pytest.mark.parametrize("case", peer("alcove"))
def test_alcove_matches_catlearn(case):
    name = "alcove" if case["humble"] else "alcove+strict"
    model = cuefit.find_model(name, **space(case["r"], case["q"]))
    values = dict(
        zip(VALUES["alcove"], (case[key] for key in ("c", "phi", "la", "lw")), strict=True)
    )
    found = run(model, in_order(case["stimuli"], case["category"]), **values)
    assert_allclose(np.exp(found), case["prob"], 1e-11)


@pytest.mark.parametrize("case", peer("sustain"))
def test_sustain_matches_catlearn(case):
    x = in_order(case["stimuli"], case["category"])
    found = run("sustain", x, **{name: case[name] for name in VALUES["sustain"]})
    assert_allclose(np.exp(found), case["prob"], 1e-11)


def plain_alcove(stimuli, category, c, phi, attention_rate, learning_rate):
    nodes = np.unique(stimuli, axis=0)
    attention, weights = np.ones(3) / 3, np.zeros((3, len(nodes)))
    for stimulus, label in zip(stimuli, category, strict=True):
        gaps = abs(nodes - stimulus)
        hidden = np.exp(-c * gaps @ attention)
        output = weights @ hidden
        yield softmax(phi * output)
        error = np.where(np.arange(3) == label, output.clip(1), output.clip(max=-1)) - output
        attention = (attention - attention_rate * c * (error @ weights * hidden) @ gaps).clip(0)
        weights += learning_rate * np.outer(error, hidden)


def plain_sustain(stimuli, category, r, beta, d, eta):
    tuning, centers, weights, made_for = np.ones(3), [stimuli[0]], [np.zeros(3)], [category[0]]

    def compete(stimulus):
        active = np.exp(-tuning * abs(centers - stimulus)) @ tuning**r / (tuning**r).sum()
        j = np.argmax(active > active.max() - 1e-13)
        return j, active[j] ** (beta + 1) / (active**beta).sum()

    for trial, (stimulus, label) in enumerate(zip(stimuli, category, strict=True)):
        j, signal = compete(stimulus)
        output = weights[j] * signal
        yield softmax(d * output)
        if trial and np.delete(output, label).max() >= output[label]:
            twins = np.flatnonzero((centers == stimulus).all(1) & (made_for == label))
            if len(twins):
                j, signal = twins[0], signal * (twins[0] == j)
            else:
                centers.append(stimulus), weights.append(np.zeros(3)), made_for.append(label)
                j, signal = compete(stimulus)
        reach = tuning * abs(centers[j] - stimulus)
        tuning = tuning + eta * np.exp(-reach) * (1 - reach)
        centers[j] = centers[j] + eta * (stimulus - centers[j])
        target = np.where(np.arange(3) == label, output.clip(1), output.clip(max=0))
        weights[j] = weights[j] + eta * (target - output) * signal


def lessons(binary):
    """Three categories with random feedback, so that SUSTAIN needs dozens of clusters."""
    rng = np.random.default_rng(0)
    stimuli = rng.random((80, 3))
    stimuli = (stimuli - stimuli.min(0)) / np.ptp(stimuli, axis=0)
    return stimuli.round() if binary else stimuli, rng.integers(0, 3, 80)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(("name", "plain"), [("alcove", plain_alcove), ("sustain", plain_sustain)])
def test_three_categories_in_any_units_against_a_plain_loop(name, plain, binary):
    stimuli, category = lessons(binary)
    trials = pd.DataFrame(stimuli * [200, -0.5, 3] + 40, columns=list("abc")).assign(shown=category)
    options = {"features": "a,b,c", "feedback": "shown", "train": "all", "memory_by": "none"}
    found = cuefit.predict(trials, name, fix=VALUES[name], feature_units="trained", **options)
    assert_allclose(found.filter(like="p_"), list(plain(stimuli, category, **VALUES[name])), 1e-9)


@pytest.mark.parametrize("name", VALUES)
def test_a_trial_without_feedback_is_predicted_and_teaches_nothing(name):
    stimuli, category = lessons(binary=True)
    trials = pd.DataFrame(stimuli, columns=list("abc")).assign(shown=category)
    both = pd.concat([trials.assign(shown=np.nan), trials]).sort_index(kind="stable")
    found = cuefit.predict(both, name, features="a,b,c", feedback="shown", fix=VALUES[name])
    expected = np.exp(run(name, in_order(stimuli, category), **VALUES[name]))
    assert_allclose(found[["p_0", "p_1", "p_2"]], expected.repeat(2, axis=0))


def test_extreme_values_and_distant_probes_give_probabilities():
    stimuli, category = lessons(binary=False)
    probes = np.r_[np.tile(stimuli, (10, 1)), [[1e6, 0, 0]]]
    x = inputs(probes, stimuli, category, stores=[*np.arange(800) % 80, -1])
    for log_p in (
        run("alcove", x, c=0.01, phi=9, attention_rate=100, learning_rate=2),
        run("sustain", x, r=100, beta=100, d=1e5, eta=1),
    ):
        assert np.isfinite(log_p).all()
        assert_allclose(np.exp(log_p).sum(1), 1)
