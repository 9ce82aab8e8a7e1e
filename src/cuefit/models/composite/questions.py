"""Recognition and typicality, from the same similarity that a model classifies by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import jax
import jax.numpy as jnp

from cuefit.errors import InputError
from cuefit.models.choice import logistic
from cuefit.models.inputs import Inputs
from cuefit.models.model import Evidence, Model, Predict, Replies
from cuefit.models.parameters import Array, Parameter, Range, Scales, Values

SHIN_NOSOFSKY = (
    "Shin, H. J., & Nosofsky, R. M. (1992). Similarity-scaling studies of dot-pattern "
    "classification and recognition. Journal of Experimental Psychology: General, 121, 278-304."
)
_SAYS = {
    "recognition": "P(old) is F / (F + k), where F is the summed similarity to all in memory.",
    "typicality": "A rating is a straight line in the summed similarity to its category.",
}
_NOTHING = -1e300
"""Stands for the logarithm of 0, whose derivatives would be NaN."""


def _strength(scales: Scales, p: Values) -> Array:
    return scales.strength


def _response_center(scales: Scales, p: Values) -> Array:
    return scales.response_center


def _response_spread(scales: Scales, p: Values) -> Array:
    return scales.response_spread


def _spread_per_strength(scales: Scales, p: Values) -> Array:
    return scales.response_spread / scales.strength


def _further_parameters(
    model: Model, evidence: Evidence, asks: Sequence[str]
) -> dict[str, Parameter]:
    """A guesser has no slope, and has a criterion only if it has a bias."""
    parameters: dict[str, Parameter] = {}
    counts = evidence.counts_exemplars and evidence.predict is not None
    if "recognition" in asks and (evidence.predict or model.parameters):
        # Where no probe is in memory, a sharp similarity makes every F tiny, and k with them.
        unit = _strength if counts else None
        parameters["k"] = Range(0, typical=(0.05, 2), log=True, limits=(1e-30, 1e6), unit=unit)
    if "typicality" in asks:
        level = Range(typical=(-2, 0), origin=_response_center, unit=_response_spread)
        parameters["intercept"] = level
        if evidence.predict:
            unit = _spread_per_strength if counts else _response_spread
            parameters["slope"] = Range(typical=(0.3, 3), unit=unit)
    return parameters


def answering(model: Model, asks: tuple[str, ...]) -> Model:
    """The classification model as it answers these questions, with shared parameters."""
    if model.asks == asks:
        return model
    if model.asks:
        raise InputError(
            f"Model {model.name!r} is for {' and '.join(model.asks)} alone, but these trials ask "
            f"for {' and '.join(asks) or 'classification'}. With --ask, gcm and prototype answer "
            "every question. To fit only one, pick its rows with --fit-on."
        )
    if reason := cannot_answer(model, asks):
        raise InputError(
            f"Model {model.name!r} cannot be fitted: {reason}. Choose gcm or prototype, or fit "
            "the classifications alone."
        )
    evidence: Evidence = model.evidence  # type: ignore[assignment]
    further = _further_parameters(model, evidence, asks)
    for name in further.keys() & model.parameters.keys():
        raise InputError(f"--ask adds the parameter {name!r}. Rename it in model {model.name!r}.")
    classifies, parameters = "classification" in asks, dict(model.parameters)
    if not classifies:
        decay = {"decay": parameters["decay"]} if "recency" in model.variants else {}
        parameters = {**evidence.parameters, **decay}
    said = [_SAYS[each] for each in asks if each in _SAYS and evidence.predict]
    return replace(
        model,
        predict=_Predict(model.predict, evidence.predict, asks),
        parameters=parameters | further,
        asks=asks,
        n_labels=model.n_labels if classifies else None,
        about=" ".join([model.about, *said]).strip(),
        references=[*model.references, *([SHIN_NOSOFSKY] if said and "k" in further else [])],
        source="",
        start=model.start if classifies else None,
        search="global" if model.search == "global" else "adaptive",
        special_cases=[case for case in model.special_cases if case.keys() <= parameters.keys()],
        nests=[],
        runaway=None,
        derive=model.derive if classifies else None,
    )


def cannot_answer(model: Model, asks: Sequence[str]) -> str:
    """Why the model has no answer to these questions, if it has none."""
    if not asks or (model.evidence and model.task == "classification" and not model.response):
        return ""
    others = " or ".join(each for each in asks if each != "classification")
    return f"it has no summed similarity from which to predict {others}"


@dataclass(frozen=True)
class _Predict:
    """Unlike closures, equal ones share compiled code."""

    classify: Predict
    evidence: Predict | None
    asks: tuple[str, ...]

    def __call__(self, p: Values, x: Inputs) -> Replies:
        n_labels, replies = x.category.shape[1], {}
        if self.evidence:
            evidence = jnp.maximum(self.evidence(p, x), _NOTHING)
        else:  # a familiarity of 1 for everything
            evidence = jnp.full((len(x.probes), n_labels), -log(n_labels))
        if "classification" in self.asks:
            replies["classification"] = self.classify(p, x)
        if "recognition" in self.asks:
            log_odds = jax.nn.logsumexp(evidence, axis=-1) - jnp.log(p.get("k", 1.0) + 1e-300)
            replies["recognition"] = logistic(jnp.where((evidence > _NOTHING).any(-1), log_odds, 0))
        if "typicality" in self.asks:
            rated = jnp.asarray(x.asked)[:, None] == jnp.arange(n_labels)
            similarity = (jnp.exp(evidence) * rated).sum(-1)
            replies["typicality"] = p["intercept"] + p.get("slope", 0.0) * similarity
        return Replies(x.asked, replies)
