"""What a fit minimises. Each objective is a loss in units of negative log likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, log, pi, sqrt
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cuefit.engine.design import Answers, Design
from cuefit.models.inputs import Seen
from cuefit.models.model import Model
from cuefit.models.parameters import Array, Parameter, Range, Values, namespace

Arrays = dict[str, Array]


class Terms(NamedTuple):
    """A loss, with its slope and Gauss-Newton curvature in each output that it depends on."""

    loss: Array
    derivatives: Mapping[str, tuple[Array, Array]]


def sums(design: Design, weight: Array, label: Array = 0, n_labels: int = 1) -> Array:
    """Add trials up by condition, probe and label."""
    shape = (len(design.levels), len(design.inputs.probes), n_labels)
    cell = (design.level * shape[1] + design.probe) * n_labels + label
    return np.bincount(cell, weight, shape[0] * shape[1] * n_labels).reshape(shape)


def moments(design: Design, weight: Array, value: Array, variance: Array = 0.0) -> list[Array]:
    """The number of trials, their mean, and the sum of squares about it."""
    n = sums(design, weight)[..., 0]
    mean = sums(design, weight * value)[..., 0] / np.where(n > 0, n, 1)
    squares = (value - mean[design.level, design.probe]) ** 2 + variance
    return [n, mean, sums(design, weight * squares)[..., 0]]


def label_counts(design: Design, answers: Answers, weight: Array) -> Array:
    return sums(design, weight, answers.response.astype(int), design.inputs.category.shape[1])


@dataclass(frozen=True, kw_only=True)
class Objective:
    """The base class holds what the objectives for choices share."""

    name: ClassVar[str] = "likelihood"
    parameters: ClassVar[Mapping[str, Parameter]] = {}
    """Its own parameters, which every model fitted with it gains."""
    deadline: float = inf
    """In ms. A model of RTs gives no answer after it."""

    def adapt(self, model: Model) -> Model:
        """The model as it is fitted with this objective."""
        return model

    def observe(self, design: Design, answers: Answers, chosen: Array) -> Arrays:
        """Reduce the chosen trials to arrays with a first axis of conditions, `n` among them.

        Their shapes, and whatever `outputs` reads, must not depend on which trials are chosen.
        """
        counts = label_counts(design, answers, answers.count * chosen)
        return {"n": counts.sum(-1), "counts": counts}

    def outputs(self, prediction: Any, p: Values, observed: Arrays) -> Arrays:
        """What a model's prediction implies for one condition."""
        log_p = getattr(prediction, "log_p", prediction)
        if "lapse" in p:
            xp = namespace(log_p)
            guess = (p["lapse"] + 1e-100) / log_p.shape[-1]
            log_p = xp.log((1 - p["lapse"]) * xp.exp(log_p) + guess)
        timed = {"mean_rt": prediction.mean_rt} if hasattr(prediction, "mean_rt") else {}
        return {"log_p": log_p, **timed}

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        raise NotImplementedError

    def seen(self, observed: Arrays) -> Seen:
        counts = observed["counts"].sum(0)
        n = counts.sum(-1)
        return Seen(n, counts / np.where(n > 0, n, 1)[:, None])

    def best(self, outputs: Arrays, observed: Arrays) -> Values:
        """Its own parameters' best values for these outputs, if there is a formula."""
        return {}

    def scores(self, outputs: Arrays, observed: Arrays) -> dict[str, float]:
        return {"log_likelihood": -self.terms(outputs, observed).loss}

    def flags(self, outputs: Arrays, observed: Arrays) -> list[str]:
        used = observed["counts"].sum((0, 1)) > 0
        return ["one response only"] * int(used.sum() == 1)


@dataclass(frozen=True)
class Choices(Objective):
    """The likelihood of the choices, summed over trials, without the binomial constant."""

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        log_p, counts = outputs["log_p"], observed["counts"]
        xp = namespace(log_p)
        information = observed["n"][..., None] * xp.exp(log_p)
        loss = -(counts * xp.where(counts > 0, log_p, 0)).sum()
        return Terms(loss, {"log_p": (-counts, information)})


@dataclass(frozen=True)
class Estimates(Objective):
    """Normal errors, so that least squares, RMSD and likelihood agree."""

    parameters: ClassVar[Mapping[str, Parameter]] = {
        "sigma": Range(
            0,
            typical=(0.5, 0.5),
            log=True,
            unit=lambda scales, p: scales.response_spread,
            limits=(1e-12, 1e12),
            # Rounding to the responses' resolution alone adds errors of this size.
            floor=lambda scales, p: scales.resolution / sqrt(12),
        )
    }

    def observe(self, design: Design, answers: Answers, chosen: Array) -> Arrays:
        n, mean, squares = moments(design, answers.count * chosen, answers.response)
        return {"n": n, "mean": mean, "squares": squares}

    def outputs(self, prediction: Any, p: Values, observed: Arrays) -> Arrays:
        return {"estimate": prediction, "log_sigma": namespace(prediction).log(p["sigma"])[None]}

    def _squares(self, outputs: Arrays, observed: Arrays) -> Array:
        errors = observed["n"] * (outputs["estimate"] - observed["mean"]) ** 2
        return (observed["squares"] + errors).sum(-1, keepdims=True)

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        log_sigma, n = outputs["log_sigma"], observed["n"]
        precision, total = namespace(log_sigma).exp(-2 * log_sigma), n.sum(-1, keepdims=True)
        squares = self._squares(outputs, observed) * precision
        return Terms(
            (total * (log_sigma + log(2 * pi) / 2) + squares / 2).sum(),
            {
                "estimate": (
                    n * precision * (outputs["estimate"] - observed["mean"]),
                    n * precision,
                ),
                # Halfway between the expected and the observed curvature, a step never overshoots.
                "log_sigma": (total - squares, total + squares),
            },
        )

    def seen(self, observed: Arrays) -> Seen:
        n = observed["n"].sum(0)
        return Seen(n, (observed["n"] * observed["mean"]).sum(0) / np.where(n > 0, n, 1))

    def _rmsd(self, outputs: Arrays, observed: Arrays) -> float:
        return np.sqrt(self._squares(outputs, observed).sum() / observed["n"].sum())

    def best(self, outputs: Arrays, observed: Arrays) -> Values:
        return {"sigma": self._rmsd(outputs, observed)}

    def scores(self, outputs: Arrays, observed: Arrays) -> dict[str, float]:
        return {**super().scores(outputs, observed), "rmsd": self._rmsd(outputs, observed)}

    def flags(self, outputs: Arrays, observed: Arrays) -> list[str]:
        means = observed["mean"][observed["n"] > 0]
        return ["one response only"] * int(np.ptp(means) == 0 and not observed["squares"].any())


@dataclass(frozen=True)
class Wssd(Objective):
    """Squared deviations of choice proportions and mean RTs, each over its squared standard error.

    Nosofsky & Stanton (2005). A stimulus needs two trials to have a standard error.
    """

    name: ClassVar[str] = "wssd"
    timed: bool = True

    def observe(self, design: Design, answers: Answers, chosen: Array) -> Arrays:
        observed = super().observe(design, answers, chosen)
        usable = observed["n"] >= 2
        n = np.where(usable, observed["n"], 2)[..., None]
        counts = observed["counts"]
        share = np.where(counts <= 0, 0.5, np.where(counts >= n, n - 0.5, counts)) / n
        weight = usable[..., None] * n / (share * (1 - share))
        if share.shape[-1] == 2:
            weight[..., 1] = 0  # the second proportion says nothing more
        observed |= {"share": share, "share_weight": weight, "single": observed["n"] * ~usable}
        observed["n"] = observed["n"] * usable
        if self.timed and answers.rt is not None:
            spread = 0.0 if answers.rt_variance is None else answers.rt_variance
            _, mean, squares = moments(design, answers.count * chosen, answers.rt, spread)
            n, varies = n[..., 0], usable & (squares > 1e-20 * mean**2)
            # Equal RTs, as a coarse clock gives, would weigh infinitely: they get the pooled SD.
            pooled = squares[varies].sum() / (n[varies] - 1).sum() if varies.any() else np.inf
            variance = np.where(varies, squares / (n - 1), pooled)
            observed |= {"rt": mean, "rt_weight": usable * n / variance}
        return observed

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        p, weight = namespace(outputs["log_p"]).exp(outputs["log_p"]), observed["share_weight"]
        error = p - observed["share"]
        loss = (weight * error**2).sum() / 2
        derivatives = {"log_p": (weight * error * p, weight * p**2)}
        if self.timed:
            error, weight = outputs["mean_rt"] - observed["rt"], observed["rt_weight"]
            loss += (weight * error**2).sum() / 2
            derivatives["mean_rt"] = (weight * error, weight)
        return Terms(loss, derivatives)

    def scores(self, outputs: Arrays, observed: Arrays) -> dict[str, float]:
        return {"wssd": 2 * self.terms(outputs, observed).loss}

    def flags(self, outputs: Arrays, observed: Arrays) -> list[str]:
        flags, single = super().flags(outputs, observed), observed["single"].sum()
        if single:
            flags.append(f"trials left out: {single:g} of stimuli shown once")
        if self.timed and not observed["rt_weight"].any():
            flags.append("RTs not fitted: they do not vary within any stimulus")
        return flags
