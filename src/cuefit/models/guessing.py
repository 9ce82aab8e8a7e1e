"""Answers that ignore the stimulus."""

from collections.abc import Sequence
from typing import Any

from cuefit.models.choice import safe_log
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Evidence, model
from cuefit.models.parameters import Array, Range, Shares, Values

BIAS = Shares(per="label", log=True)
_GUESSING: dict[str, Any] = {
    "memory": "none",
    "search": "exact",
    "unit_free": True,
    "takes_distances": True,
    "strategy": "guessing",
}


@model(task="classification", evidence=Evidence(None, {}), **_GUESSING)
def guessing(p: Values, x: Inputs) -> Array:
    """Every label is equally likely."""
    n_labels = x.category.shape[1]
    return x.xp.full((len(x.probes), n_labels), -x.xp.log(n_labels))


def _response_shares(x: Inputs, seen: Seen) -> Sequence[Values]:
    return [{"bias": seen.n @ seen.mean / seen.n.sum()}]


@model(
    task="classification",
    parameters={"bias": BIAS},
    start=_response_shares,
    evidence=Evidence(None, {}),
    **_GUESSING,
)
def biased_guessing(p: Values, x: Inputs) -> Array:
    """Each label has a probability of its own, whatever the stimulus."""
    return x.xp.zeros((len(x.probes), 1)) + safe_log(p["bias"])


_LEVEL = Range(
    typical=(-0.5, 0.5),
    origin=lambda scales, p: scales.response_center,
    unit=lambda scales, p: scales.response_spread,
)


@model(
    task="estimation",
    parameters={"level": _LEVEL},
    start=lambda x, seen: [{"level": seen.n @ seen.mean / seen.n.sum()}],
    **_GUESSING,
)
def constant(p: Values, x: Inputs) -> Array:
    """One estimate of the participant's own, whatever the stimulus."""
    return x.xp.zeros(len(x.probes)) + p["level"]
