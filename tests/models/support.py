"""Call a model's function on plain arrays, without the engine."""

import json
from pathlib import Path

import jax
import numpy as np

import cuefit
from cuefit.execution.runtime import numerics


def peer(name):
    return json.loads((Path(__file__).parent / "values" / f"{name}.json").read_text())


def named_spaces(name):
    """The cases whose exponents are among those that cuefit offers."""
    return [case for case in peer(name) if {case["r"], case["p"]} <= {1, 2}]


def space(r, p):
    return {
        "metric": ["city-block", "euclidean"][r - 1],
        "kernel": ["exponential", "gaussian"][p - 1],
    }


def matrix(rows):
    return np.array(rows, float).reshape(len(rows), -1)


def inputs(probes, exemplars=None, feedback=(0, 1), strength=None, hides=None, stores=None):
    probes, feedback = matrix(probes), np.array(feedback, float)
    if hides is None and stores is None:
        hides = np.full(len(probes), -1)
    return cuefit.Inputs(
        probes,
        probes[[0, 0]] if exemplars is None else matrix(exemplars),
        feedback,
        (feedback[:, None] == np.arange(max(feedback.max() + 1, 2))) * 1.0,
        np.ones(len(feedback)) if strength is None else np.array(strength, float),
        None if hides is None else np.array(hides),
        None if stores is None else np.array(stores),
        np.float64(-7),
    )


def in_order(stimuli, feedback):
    """Trials that each store an exemplar of their own."""
    return inputs(stimuli, stimuli, feedback, stores=np.arange(len(stimuli)))


def taught(case):
    """A peer's trials in order. Category -1 marks one without feedback."""
    stimuli, category = matrix(case["stimuli"]), np.array(case["category"])
    shown = category >= 0
    stores = np.where(shown, shown.cumsum() - 1, -1)
    return inputs(stimuli, stimuli[shown], category[shown], stores=stores)


def call(function, *arguments):
    with numerics():
        return jax.device_get(jax.jit(function)(*arguments))


def run(model, x, **values):
    model = cuefit.find_model(model) if isinstance(model, str) else model
    x = x._replace(prepared=model.prepare(x)) if model.prepare else x
    p = {name: np.array(value, float) for name, value in values.items()}
    return model.predict(p, x) if model.search == "exact" else call(model.predict, p, x)


def first(model, x, **values):
    """The probability of the first label."""
    return np.exp(run(model, x, **values)[:, 0])


def check_derivatives(function, point, rtol=1e-6):
    """Forward and reverse mode both agree with central differences."""
    point, steps = np.array(point, float), 1e-6 * np.eye(len(point))
    with numerics():
        plain = jax.jit(function)
        expected = np.stack([(plain(point + h) - plain(point - h)) / 2e-6 for h in steps], -1)
    for found in call(lambda at: (jax.jacfwd(function)(at), jax.jacrev(function)(at)), point):
        np.testing.assert_allclose(found, expected, rtol, 1e-7, equal_nan=False)
