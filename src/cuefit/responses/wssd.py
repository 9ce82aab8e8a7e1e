"""The weighted sum of squared deviations of Nosofsky and Stanton (2005)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from cuefit.models.model import Model
from cuefit.models.parameters import Array, namespace
from cuefit.problems.arrays import number_rows
from cuefit.problems.problem import Answers, Problem
from cuefit.responses.choices import Choices
from cuefit.responses.sums import Arrays, Terms, moments
from cuefit.responses.timed import TimedChoices

ASSUMED_VARIATION = 0.25
"""The SD of a stimulus's RTs as a share of their mean, where a table gives no SDs. The median is
0.27 in the trimmed RTs of Little, Wang and Nosofsky (2016)."""


@dataclass(frozen=True, kw_only=True)
class Wssd(Choices):
    """Squared deviations of the choice proportions, each over its squared standard error.

    A stimulus needs two trials to have a standard error. The loss is half the WSSD.
    """

    scale: ClassVar[str] = "WSSD"
    objective: ClassVar[str] = "wssd"
    score_names: ClassVar[tuple[str, ...]] = ("wssd",)
    least_squares: ClassVar[bool] = True
    compared: ClassVar[str] = "choice proportion"

    def adapt(self, model: Model) -> Model:
        if model.search == "exact" and model.parameters:  # its formula is the likelihood's
            model = replace(model, search="local")
        return super().adapt(model)

    def observe(self, problem: Problem, chosen: Array) -> Arrays:
        observed = super().observe(problem, chosen)
        usable = observed["n"] >= 2
        n = np.where(usable, observed["n"], 2)[..., None]
        counts = observed["counts"]
        share = np.where(counts <= 0, 0.5, np.where(counts >= n, n - 0.5, counts)) / n
        weight = usable[..., None] * n / (share * (1 - share))
        if share.shape[-1] == 2:
            weight[..., 1] = 0  # the second proportion says nothing more
        observed |= {"share": share, "share_weight": weight, "single": observed["n"] * ~usable}
        return observed | {"n": observed["n"] * usable}

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        p, weight = namespace(outputs["log_p"]).exp(outputs["log_p"]), observed["share_weight"]
        error = p - observed["share"]
        return Terms((weight * error**2).sum() / 2, {"log_p": (weight * error * p, weight * p**2)})

    def scores(self, outputs: Arrays, observed: Arrays) -> dict[str, float]:
        return {"wssd": 2 * self.terms(outputs, observed).loss}

    def flags(self, outputs: Arrays, observed: Arrays) -> list[str]:
        flags = super().flags(outputs, observed)
        if single := observed["single"].sum():
            flags.append(f"trials left out: {single:g} of stimuli shown once")
        return flags

    def dispersion(self, outputs: Arrays, observed: Arrays, n_parameters: int) -> float:
        """WSSD per degree of freedom, where that is above 1 (Birge, 1932).

        The weights hold sampling error alone. Many trials make them large, so a model that misses
        the data would be given the more precision, the more clearly it misses.
        """
        cells = sum(np.count_nonzero(a) for name, a in observed.items() if name.endswith("_weight"))
        spare = cells - n_parameters
        return np.fmax(self.scores(outputs, observed)["wssd"] / spare, 1) if spare > 0 else 1.0

    def resampler(self, problem: Problem) -> Callable[[np.random.Generator], Answers]:
        """WSSD has no distribution of RTs to simulate from, but its trials repeat."""
        cell, _ = number_rows(problem.level, problem.probe, problem.fitted, problem.answers.count)
        ends = np.bincount(cell).cumsum()
        order = np.argsort(cell, kind="stable")
        return partial(_resampled, problem.answers, order, np.r_[0, ends][cell], ends[cell])

    @property
    def description(self) -> str:
        return (
            f"the weighted sum of squared deviations (WSSD) of each stimulus's {self.compared}, "
            "each divided by its squared standard error (Nosofsky & Stanton, 2005), with "
            "proportions of 0 and 1 moved inwards by half a trial"
        )

    @property
    def resampling(self) -> str:
        return "trials resampled within each stimulus"

    @property
    def correction(self) -> str:
        return ", widened by the root of WSSD per degree of freedom where that exceeds 1"


@dataclass(frozen=True, kw_only=True)
class TimedWssd(Wssd, TimedChoices):
    """The same, with each stimulus's mean RT besides."""

    compared: ClassVar[str] = "choice proportion and mean RT"

    def observe(self, problem: Problem, chosen: Array) -> Arrays:
        observed, answers = super().observe(problem, chosen), problem.answers
        if answers.rt is None:
            return observed
        spread = 0.0 if answers.rt_variance is None else answers.rt_variance
        _, mean, squares = moments(problem, answers.count * chosen, answers.rt, spread)
        usable = observed["n"] > 0
        n, varies = np.where(usable, observed["n"], 2), usable & (squares > 1e-20 * mean**2)
        # Equal RTs, as a coarse clock gives, would weigh infinitely: they get the pooled SD.
        pooled = squares[varies].sum() / (n[varies] - 1).sum() if varies.any() else np.inf
        variance = np.where(varies, squares / (n - 1), pooled)
        return observed | {"rt": mean, "rt_weight": usable * n / variance}

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        loss, derivatives = super().terms(outputs, observed)
        error, weight = outputs["mean_rt"] - observed["rt"], observed["rt_weight"]
        timed = {"mean_rt": (weight * error, weight)}
        return Terms(loss + (weight * error**2).sum() / 2, {**derivatives, **timed})

    def flags(self, outputs: Arrays, observed: Arrays) -> list[str]:
        flags = super().flags(outputs, observed)
        if not observed["rt_weight"].any():
            flags.append("RTs not fitted: they do not vary within any stimulus")
        return flags


@dataclass(frozen=True, kw_only=True)
class WssdOfMeans(TimedWssd):
    """The same, for a table that gives mean RTs but not their SDs."""

    def observe(self, problem: Problem, chosen: Array) -> Arrays:
        observed = super().observe(problem, chosen)
        if "rt" not in observed:
            return observed
        sd = ASSUMED_VARIATION * np.where(observed["n"] > 0, observed["rt"], 1)
        return observed | {"rt_weight": observed["n"] / sd**2}

    def resampler(self, problem: Problem) -> Callable[[np.random.Generator], Answers]:
        variance = (ASSUMED_VARIATION * problem.answers.rt) ** 2  # type: ignore[operator]
        answers = problem.answers._replace(rt_variance=variance)
        return super().resampler(replace(problem, answers=answers))

    @property
    def assumptions(self) -> list[str]:
        return [
            "The mean RTs came without SDs (--rt-sd), so each was weighted as if the SD of its "
            f"RTs were {ASSUMED_VARIATION:.0%} of their mean."
        ]


def _resampled(
    answers: Answers, order: Array, first: Array, last: Array, rng: np.random.Generator
) -> Answers:
    """`order` sorts the trials by kind, and each trial's kind runs from `first` to `last`."""
    picked = order[rng.integers(first, last)]
    rt = None if answers.rt is None else answers.rt[picked]
    if rt is not None and answers.rt_variance is not None:  # a summary gives their mean and SD
        rt = rng.normal(rt, np.sqrt(answers.rt_variance[picked]))
    return answers._replace(response=answers.response[picked], rt=rt, rt_variance=None)
