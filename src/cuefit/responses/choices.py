"""Choices among labels, and what every kind of response that includes a choice shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from cuefit.errors import InputError
from cuefit.models.inputs import Seen
from cuefit.models.model import Model
from cuefit.models.parameters import Array, Parameter, Range, Values, namespace
from cuefit.problems.problem import Answers, Problem
from cuefit.responses.response import Response
from cuefit.responses.sums import Arrays, Terms, sums

LAPSE = Range(0, 1, typical=(0.005, 0.2))
_SLACK = 1e-3
"""How far from 1 probabilities may sum, so that a model can keep them away from 0."""


@dataclass(frozen=True, kw_only=True)
class Choices(Response):
    """The likelihood of the choices, summed over trials, without the binomial constant.

    A kind of choice of your own, such as another response rule, is a subclass that defines
    `log_p(prediction, p)`, and `parameters` if it has any.

    Parameters
    ----------
    lapses : bool
        Whether a share of the choices, the parameter `lapse`, are guesses.
    slips : bool
        Whether that share is fixed and small, so that a short search will do.
    """

    task: ClassVar[str] = "classification"
    scale: ClassVar[str] = "choices"
    score_names: ClassVar[tuple[str, ...]] = ("log_likelihood",)
    summaries: ClassVar[tuple[str, ...]] = ("log_p", "mean_rt")
    lapses: bool = False
    slips: bool = False

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {"lapse": LAPSE} if self.lapses else {}

    @property
    def resting(self) -> Mapping[str, float]:
        return {"lapse": 0.0} if self.lapses else {}

    def log_p(self, prediction: Any, p: Values) -> Array:
        """The log probability of each label, from one row of the prediction each."""
        return prediction

    def adapt(self, model: Model) -> Model:
        if model.response is not None:
            model = super().adapt(model)
        if self.slips:
            return replace(model, search="global" if model.search == "global" else "adaptive")
        if self.lapses:
            simpler = [*model.special_cases, {"lapse": 0.0}]
            return replace(model, special_cases=simpler, search="global")
        return model

    def expects(self, prediction: Any, n_probes: int, n_labels: int) -> str:
        shape = (n_probes, n_labels)
        if getattr(prediction, "shape", None) != shape:
            return f"one log probability per probe and label: an array of shape {shape}"
        return ""

    def sizes(self, answers: Answers, weight: Array) -> tuple[float, float, float]:
        return 1.0, 1.0, 1.0

    def observe(self, problem: Problem, chosen: Array) -> Arrays:
        answers, n_labels = problem.answers, problem.inputs.category.shape[1]
        counts = sums(problem, answers.count * chosen, answers.response.astype(int), n_labels)
        return {"n": counts.sum(-1), "counts": counts}

    def outputs(self, prediction: Any, p: Values, observed: Arrays) -> Arrays:
        return self.summary(prediction, p)

    def summary(self, prediction: Any, p: Values) -> Arrays:
        log_p = self._checked("log_p", prediction, p)
        if not self.lapses:
            return {"log_p": log_p}
        xp, guess = namespace(log_p), (p["lapse"] + 1e-100) / log_p.shape[-1]
        return {"log_p": xp.log((1 - p["lapse"]) * xp.exp(log_p) + guess)}

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        log_p, counts = outputs["log_p"], observed["counts"]
        xp = namespace(log_p)
        information = observed["n"][..., None] * xp.exp(log_p)
        loss = -(counts * xp.where(counts > 0, log_p, 0)).sum()
        return Terms(loss, {"log_p": (-counts, information)})

    def places(self, problem: Problem) -> tuple[Array, ...]:
        return problem.level, problem.probe, problem.answers.response.astype(int)

    def pointwise(self, outputs: Arrays, *places: Array) -> Array:
        return outputs["log_p"][places]

    def scores(self, outputs: Arrays, observed: Arrays) -> dict[str, float]:
        totals = np.exp(np.logaddexp.reduce(outputs["log_p"][observed["n"] > 0], -1))
        if np.count_nonzero(abs(totals - 1) > _SLACK) > totals.size / 2:
            raise InputError(
                f"A model's probabilities of the labels sum to about {np.median(totals):.3g}, not "
                "to 1, so it has no likelihood. It must return their logarithms, as "
                "jax.nn.log_softmax does. Run cuefit.check_model on each of your own models."
            )
        return {"log_likelihood": -self.terms(outputs, observed).loss}

    def is_constant(self, observed: Arrays) -> bool:
        return np.count_nonzero(observed["counts"].sum((0, 1))) == 1

    def seen(self, observed: Arrays) -> Seen:
        counts = observed["counts"].sum(0)
        n = counts.sum(-1)
        return Seen(n, counts / np.where(n > 0, n, 1)[:, None], self.lapses)

    def draw(self, prediction: Any, p: Values, rng: np.random.Generator) -> Array:
        log_p = np.asarray(self.log_p(prediction, p))
        choice = drawn_labels(log_p, rng)
        if self.lapses:
            lapse(choice, log_p.shape[-1], p["lapse"], rng)
        return choice

    def signal(self, prediction: Any, p: Values) -> Array:
        """Twice the root of a proportion has an SD of about 1 a trial, whatever its size."""
        log_p = self.summary(prediction, p)["log_p"]
        return 2 * namespace(log_p).exp(log_p / 2)

    def signal_noise(self, signal: Array) -> Array:
        return np.ones(signal.shape[:-1])

    def columns(self, summary: Arrays, labels: Sequence[str], rt_unit: float) -> Arrays:
        p = np.exp(summary["log_p"]).clip(max=1)
        return {f"p_{label}": p[:, i] for i, label in enumerate(labels)}

    def measured(self, answers: Answers, labels: Sequence[str], rt_unit: float) -> Arrays:
        chose = {f"p_{label}": (answers.response == i) * 1.0 for i, label in enumerate(labels)}
        return chose if answers.rt is None else chose | {"mean_rt": answers.rt / rt_unit}

    @property
    def description(self) -> str:
        return "the likelihood of the single choices"


def drawn_labels(log_p: Array, rng: np.random.Generator) -> Array:
    """One label's position for each row of log probabilities."""
    edges = np.exp(log_p).cumsum(-1)[:, :-1]
    return (rng.random((len(log_p), 1)) >= edges).sum(-1)


def lapse(choice: Array, n_labels: int, rate: Array, rng: np.random.Generator) -> Array:
    """Turn some of the choices into guesses, in place, and say which."""
    lapsed = rng.random(len(choice)) < rate
    choice[lapsed] = rng.integers(n_labels, size=lapsed.sum())
    return lapsed
