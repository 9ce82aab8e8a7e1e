"""Estimates that scatter normally around a model's prediction."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log, pi, sqrt
from typing import Any, ClassVar

import numpy as np

from cuefit.models.model import Model
from cuefit.models.parameters import Array, Parameter, Range, Values, namespace
from cuefit.problems.problem import Problem
from cuefit.responses.response import Response
from cuefit.responses.sums import Arrays, Terms, moments, squared_errors

SIGMA = Range(
    0,
    typical=(0.5, 0.5),
    log=True,
    unit=lambda scales, p: scales.response_spread,
    limits=(1e-12, 1e12),
    # Rounding to the responses' resolution alone adds errors of this size.
    floor=lambda scales, p: scales.resolution / sqrt(12),
)
_LOG_ROOT_2_PI = log(2 * pi) / 2


@dataclass(frozen=True)
class Estimates(Response):
    """Normal errors, so that least squares, RMSD and likelihood agree."""

    noise: ClassVar[str | None] = "sigma"
    least_squares: ClassVar[bool] = True

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {"sigma": SIGMA}

    def log_density(self, prediction: Any, p: Values, response: Array) -> Array:
        z = (response - prediction) / p["sigma"]
        return -(z**2) / 2 - namespace(z).log(p["sigma"]) - _LOG_ROOT_2_PI

    def draw(self, prediction: Any, p: Values, rng: np.random.Generator) -> Array:
        return rng.normal(prediction, p["sigma"])

    def variance(self, prediction: Any, p: Values) -> Array:
        return p["sigma"] ** 2

    def adapt(self, model: Model) -> Model:
        return model

    def expects(self, prediction: Any, n_probes: int, n_labels: int) -> str:
        if getattr(prediction, "shape", None) != (n_probes,):
            return f"one estimate per probe: an array of shape {(n_probes,)}"
        return ""

    def observe(self, problem: Problem, chosen: Array) -> Arrays:
        answers = problem.answers
        n, mean, squares = moments(problem, answers.count * chosen, answers.response)
        return {"n": n, "mean": mean, "squares": squares}

    def outputs(self, prediction: Any, p: Values, observed: Arrays) -> Arrays:
        return {"estimate": prediction, "log_sigma": namespace(prediction).log(p["sigma"])[None]}

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        log_sigma, n = outputs["log_sigma"], observed["n"]
        precision, total = namespace(log_sigma).exp(-2 * log_sigma), n.sum(-1, keepdims=True)
        squares = squared_errors(outputs, observed) * precision
        error = outputs["estimate"] - observed["mean"]
        return Terms(
            (total * (log_sigma + _LOG_ROOT_2_PI) + squares / 2).sum(),
            {
                "estimate": (n * precision * error, n * precision),
                # Halfway between the expected and the observed curvature, a step never overshoots.
                "log_sigma": (total - squares, total + squares),
            },
        )

    def places(self, problem: Problem) -> tuple[Array, ...]:
        return problem.level, problem.probe, problem.answers.response

    def pointwise(self, outputs: Arrays, *places: Array) -> Array:
        level, probe, response = places
        sigma = namespace(outputs["log_sigma"]).exp(outputs["log_sigma"][level, 0])
        return self.log_density(outputs["estimate"][level, probe], {"sigma": sigma}, response)

    def best(self, outputs: Arrays, observed: Arrays) -> Values:
        return {"sigma": np.sqrt(squared_errors(outputs, observed).sum() / observed["n"].sum())}

    @property
    def description(self) -> str:
        return "the likelihood of normal errors, whose SD (sigma) is a parameter"

    @property
    def correction(self) -> str:
        return ", with the t correction"
