import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import cuefit

POSITIVE = cuefit.Range(0, typical=(0.3, 3), log=True)


def summed(p, x, probes, strength):
    return (strength * jnp.exp(-p["c"] * abs(probes[:, None] - x.exemplars).sum(-1))) @ x.category


def evidence(p, x):
    return jnp.log(x.recall(lambda *memory: summed(p, x, *memory)) + 0.01)


def sound(p, x):
    return jax.nn.log_softmax(evidence(p, x))


def from_all(p, x, strength):
    return jax.nn.log_softmax(jnp.log(summed(p, x, x.probes, strength)))


def shown(x):
    return x.category[x.stores] * (x.stores >= 0)[:, None]


def root_at_zero(p, x):
    return sound({"c": p["c"] + jnp.sqrt(p["c"] * 0 * x.probes.sum())}, x)


def walk(p, x):
    return cuefit.Walk(p["c"] * x.probes[:, 0], 2.0, 2.0, 50.0, 300.0)


def own(predict, **declared):
    defaults = {"task": "classification", "parameters": {"c": POSITIVE}}
    return cuefit.Model("own", predict, **{**defaults, **declared})


def test_a_sound_model_passes():
    assert cuefit.check_model(own(sound, memory="past")) is None


MISTAKES = {
    "returns probabilities": own(lambda p, x: jnp.exp(sound(p, x))),
    "do not sum to 1": own(evidence),
    "log_softmax": own(lambda p, x: jax.nn.log_softmax(evidence(p, x), axis=0)),
    "in place of numpy": own(lambda p, x: np.log(jnp.exp(sound(p, x)))),
    "in place of math": own(lambda p, x: sound({"c": math.exp(p["c"])}, x)),
    "in place of `if`": own(lambda p, x: sound({"c": max(p["c"], 1)}, x)),
    "Multiply by a mask": own(lambda p, x: x.exemplars[x.strength > 0]),
    "'gamma'. Declare it": own(lambda p, x: p["gamma"] * sound(p, x)),
    r"not \(16, 2\). If it is for two labels": own(lambda p, x: sound(p, x)[:, :2]),
    "predicts 2 labels where there are 3": own(walk, task="speeded"),
    "RT that is not positive": own(
        lambda p, x: cuefit.Timed(sound(p, x), x.probes[:, 0]), task="speeded"
    ),
    "NaN or infinity. Look for": own(lambda p, x: jnp.log(sound(p, x))),
    "there are no exemplars": own(lambda p, x: from_all(p, x, x.strength), memory="none"),
    "strength 0": own(lambda p, x: from_all(p, x, 1)),
    "probes after it": own(lambda p, x: sound(p, x._replace(probes=x.probes - x.probes.mean(0)))),
    "had not yet seen": own(lambda p, x: from_all(p, x, x.strength)),
    "counts later trials": own(lambda p, x: from_all(p, x, x.strength), memory="past"),
    "before learning from it": own(
        lambda p, x: jax.nn.log_softmax(p["c"] * shown(x)), memory="past"
    ),
    "does not depend on 'idle'": own(sound, parameters={"c": POSITIVE, "idle": POSITIVE}),
    "derivative that is NaN": own(root_at_zero),
    "'c' only in steps": own(lambda p, x: sound({"c": jnp.round(4 * p["c"])}, x)),
    "worse than the generating values": own(
        lambda p, x: p["c"] * x.probes[:, 0],
        task="estimation",
        memory="none",
        search="exact",
        start=lambda x, seen: [{"c": 100}],
    ),
}


@pytest.mark.parametrize(("message", "model"), MISTAKES.items(), ids=list(MISTAKES))
def test_a_mistake_is_named_with_its_remedy(message, model):
    with pytest.raises(cuefit.InputError, match=f"Model 'own' .*{message}"):
        cuefit.check_model(model)
