"""Keep a user's model to what the participant had seen, however it was written.

A model that was written with the whole training in mind meets an empty memory on the first trial.
The built-in models allow for that themselves.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import log
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.errors import InputError
from cuefit.models.inputs import Inputs
from cuefit.models.model import Model, Predict, Replies, Timed
from cuefit.models.parameters import Array, Values
from cuefit.models.walk import Walk

_FAINT = 1e-12
"""The strength of an unseen category's stand-in, which only keeps logarithms finite."""


def guarded(model: Model) -> Model:
    """The model as it runs on trials in order."""
    return replace(
        model,
        predict=_Guarded(model.predict, model.learns),
        prepare=model.prepare and _Prepared(model.prepare, model.learns),
        nests=[nested._replace(model=guarded(nested.model)) for nested in model.nests],
    )


@dataclass(frozen=True)
class _Prepared:
    prepare: Callable[[Inputs], Any]
    learns: bool

    def __call__(self, x: Inputs) -> Any:
        return self.prepare(_watched(x, self.learns, set()) if x.stores is not None else x)


@dataclass(frozen=True)
class _Guarded:
    """Unlike closures, equal ones share compiled code."""

    predict: Predict
    learns: bool

    def __call__(self, p: Values, x: Inputs) -> Any:
        if x.stores is None:
            return self.predict(p, x)
        used: set[str] = set()
        prediction = self.predict(p, _watched(x, self.learns, used))
        if self.learns and x.schedule and "learn" not in used:
            raise InputError(
                "--vary must change a learning model's parameter from one trial on. Go through "
                "the trials with x.learn in place of jax.lax.scan."
            )
        if self.learns or "recall" not in used or not x.category.shape[1]:
            return prediction
        taught = jnp.asarray(x.category)[x.stores] * (x.stores >= 0)[:, None]
        return _guessing(prediction, jnp.cumsum(taught, 0) - taught > 0)


def _watched(x: Inputs, learns: bool, used: set[str]) -> Inputs:
    """Inputs that refuse `strength`, and note in `used` how memory was reached."""
    whole = x if learns else _with_stand_ins(x)
    count = len(whole.exemplars) - len(x.exemplars)

    def filled(strength: Array) -> Array:
        """Each stand-in is in memory until a real exemplar takes its place."""
        if not x.category.shape[1]:
            return strength.at[:, -1].set(strength.sum(-1) == 0)
        return strength.at[:, -count:].set(_FAINT * (strength @ whole.category == 0))

    class Watched(Inputs):
        @property
        def strength(self) -> Array:
            raise InputError(
                "x.strength counts later trials too, which the participant had not seen. Take "
                "each probe's memory from x.recall, or give --memory all."
            )

        def recall(self, respond: Callable[[Array, Array], Any], decay: Array = 0.0) -> Any:
            used.add("recall")
            if learns:
                return super().recall(respond, decay)
            return super().recall(lambda probes, each: respond(probes, filled(each)), decay)

        def learn(self, *arguments: Any, **named: Any) -> Any:
            used.add("learn")
            return super().learn(*arguments, **named)

    return Watched(*whole)


def _with_stand_ins(x: Inputs) -> Inputs:
    """One more exemplar for each label or, in estimation, one that holds the first guess."""
    n_labels, xp = x.category.shape[1], x.xp
    count = max(n_labels, 1)
    criterion = np.arange(count) * 1.0 if n_labels else x.first_guess * xp.ones(1)
    return x._replace(
        exemplars=xp.concatenate([x.exemplars, xp.tile(x.probes[:1], (count, 1))]),
        criterion=xp.concatenate([x.criterion, criterion]),
        category=xp.concatenate([x.category, np.eye(count, n_labels)]),
        repeats=None,
    )


def _guessed(question: str, prediction: Any, known: Array) -> Any:
    """Recognition is a guess only while memory is empty, and a rating never is."""
    if question == "recognition":
        return jnp.where(known.any(-1, keepdims=True), prediction, -log(2))
    return _guessing(prediction, known) if question == "classification" else prediction


def _guessing(prediction: Any, known: Array) -> Any:
    """A category that is not in memory yet is guessed, with probability 1 / labels."""
    if isinstance(prediction, Walk):
        return prediction._replace(drift=jnp.where(known.all(-1), prediction.drift, 0))
    if isinstance(prediction, Replies):
        return prediction._replace(
            to={q: _guessed(q, each, known) for q, each in prediction.to.items()}
        )
    if isinstance(prediction, Timed):
        return prediction._replace(log_p=_guessing(prediction.log_p, known))
    if getattr(prediction, "shape", None) != known.shape:
        return prediction
    among_known = jax.nn.log_softmax(jnp.where(known, prediction, -1e300))
    known_share = jnp.maximum(known.sum(-1, keepdims=True), 1) / known.shape[1]
    early = jnp.where(known, among_known + jnp.log(known_share), -log(known.shape[1]))
    return jnp.where(known.all(-1, keepdims=True), prediction, early)
