"""The joint likelihood of choice and response time, for any model that returns a `Walk`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, log
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np

from cuefit.models.choice import safe_log
from cuefit.models.first_passage import LognormalTime, passage
from cuefit.models.inputs import Inputs
from cuefit.models.model import Model, Nested, Predict
from cuefit.models.parameters import Array, Parameter, Range, Values, namespace
from cuefit.models.walk import Walk
from cuefit.problems.problem import Problem
from cuefit.responses.choices import lapse
from cuefit.responses.sums import Arrays, Terms, by_condition, summed_scores, sums
from cuefit.responses.timed import TimedChoices, walked

LAPSE_TIME = LognormalTime(log(1000), 1.0)
"""A lapse is a guess at any time: 95% take 0.14 to 7.1 s. It is the same for every model and
data set, so a stray RT pulls on no parameter but the share of lapses."""

LARGEST_CRITERION = 100
"""By then the walk is as good as a diffusion, and larger criteria only lengthen the sum."""

RETIMINGS = (0.86, 0.95, 1.05, 1.16)
"""Other step times to try, as multiples."""

_PARAMETERS = {
    "residual_sd": Range(
        0,
        typical=(0.08, 0.25),
        log=True,
        unit=lambda scales, p: scales.rt,
        limits=(1e-3, 10),
        # A narrower residual would let the steps line up with the ticks of a coarse clock.
        floor=lambda scales, p: 0 * scales.rt + 10,
    ),
    "lapse": Range(0, 1, typical=(0.002, 0.05)),
}

_IMPOSSIBLE = -200.0
_LEAST_LATE = 1e-12  # one minus a sum cannot be told from 0 below this


def distribution(
    walk: Walk, p: Values, probe: Array, choice: Array, rt: Array, cumulative: bool = False
) -> tuple[Array, Array]:
    """`passage`, with lapses."""
    walked, error = passage(walk, p["residual_sd"], probe, choice, rt, cumulative)
    guessed = LAPSE_TIME.at(rt, cumulative) / 2
    return (1 - p["lapse"]) * walked + p["lapse"] * guessed, error


def on_grid(walk: Walk, p: Values, times: Array, cumulative: bool) -> Array:
    """`distribution` for every probe, label and time, on these axes."""
    time, probe, choice = jnp.indices((len(times), len(walk.drift), 2))
    found, _ = distribution(walk, p, probe.ravel(), choice.ravel(), times[time.ravel()], cumulative)
    return jnp.moveaxis(found.reshape(time.shape), 0, -1)


@dataclass(frozen=True, kw_only=True)
class Joint(TimedChoices):
    """The log density of each choice at its RT, per ms, summed over trials.

    A trial that passed the deadline adds the log probability of no answer by then.
    """

    scale: ClassVar[str] = "choices and RTs"
    censors: ClassVar[bool] = True
    needs: ClassVar[type | None] = Walk
    rt_curves = staticmethod(on_grid)
    trimmed: bool = False
    """Whether RTs were excluded for their size, which the density knows nothing of."""

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return _PARAMETERS

    @property
    def resting(self) -> Mapping[str, float]:
        return {"lapse": 0.0, "residual_sd": np.nan}  # the latter leaves the mean RT as it is

    def kinks(self, model: Model) -> Sequence[str]:
        """A real criterion is a mixture of the two whole ones beside it."""
        return [n for n, each in model.parameters.items() if isinstance(each, Range) and each.steps]

    def aliases(self, values: Values) -> Sequence[Mapping[str, float]]:
        """Other step times, if the residual is too narrow to hide the steps.

        The density then has a bump every other step, and the RTs fit these in several ways.
        """
        if (values["residual_sd"] > 2 * values.get("step_time", 0)).all():
            return ()
        return [{"step_time": factor} for factor in RETIMINGS]

    def adapt(self, model: Model) -> Model:
        declared: Any = model.parameters
        limited = {
            n: replace(declared[n], limits=(1, LARGEST_CRITERION)) for n in self.kinks(model)
        }
        parameters, simpler = {**declared, **limited}, model.special_cases
        single = [case for case in simpler if not any(parameters[name].per for name in case)]
        model = replace(model, parameters=parameters, special_cases=single)
        # Among so many optima, only a whole search of its own finds a simpler model's best.
        nests = [*model.nests, *(_as_nested(model, case) for case in single)]
        return replace(model, special_cases=[c for c in simpler if c not in single], nests=nests)

    def _places(self, problem: Problem) -> Array:
        """Each condition's trials are listed by RT, as the sum is quickest over similar ones."""
        rt = problem.answers.rt
        order = np.lexsort([problem.level] if rt is None else [rt, problem.level])
        level = problem.level[order]
        return (np.arange(len(order)) - np.searchsorted(level, level))[np.argsort(order)]

    def observe(self, problem: Problem, chosen: Array) -> Arrays:
        observed, answers = super().observe(problem, chosen), problem.answers
        rt = np.zeros(len(chosen)) if answers.rt is None else answers.rt
        trials = {"probe": problem.probe, "choice": answers.response.astype(int), "rt": rt}
        weight = answers.count * chosen
        observed |= by_condition(problem.level, self._places(problem), trials, weight, fill=0)
        if isfinite(self.deadline):
            late = sums(problem, answers.timed_out * chosen)[..., 0]
            # Probes that never timed out have nothing to sum, so they go last, at a time of 0.
            ever = sums(problem, answers.timed_out)[..., 0] > 0
            order = np.argsort(~ever, axis=1, stable=True)
            observed |= {
                "n": observed["n"] + late,
                "late": np.take_along_axis(late, order, 1),
                "late_probe": order,
                "late_time": np.take_along_axis(ever, order, 1) * self.deadline,
            }
        return observed

    def summary(self, prediction: Any, p: Values) -> Arrays:
        (shares, mean_rt), rate = prediction.mixed(), p["lapse"]
        return {
            "log_p": safe_log((1 - rate) * shares + rate / 2),
            "mean_rt": (1 - rate) * mean_rt + rate * LAPSE_TIME.mean,
        }

    def outputs(self, prediction: Any, p: Values, observed: Arrays) -> Arrays:
        walk, trials = prediction, (observed[name] for name in ("probe", "choice", "rt"))
        density, error = distribution(walk, p, *trials)
        outputs = self.summary(walk, p)
        outputs |= {"log_density": safe_log(density), "error": error / (density + 1e-100)}
        if "late" in observed:
            probe, time = (jnp.repeat(observed[name], 2) for name in ("late_probe", "late_time"))
            answered, error = (
                each.reshape(-1, 2).sum(1)
                for each in distribution(walk, p, probe, np.arange(len(probe)) % 2, time, True)
            )
            late = jnp.maximum(1 - answered, _LEAST_LATE)
            outputs |= {"log_late": jnp.log(late), "late_error": error / late}
        return outputs

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        weights = {"log_density": observed["weight"]}
        weights |= {"log_late": observed["late"]} if "late" in observed else {}
        return summed_scores(outputs, weights)

    def places(self, problem: Problem) -> tuple[Array, ...]:
        """The late trials of each probe come after the answered ones."""
        place, observed = self._places(problem), self.observe(problem, problem.fitted)
        if "late" in observed:
            among_late = observed["late_probe"].argsort()[problem.level, problem.probe]
            late = observed["weight"].shape[1] + among_late
            place = np.where(problem.answers.count > 0, place, late)
        return problem.level, place

    def pointwise(self, outputs: Arrays, *places: Array) -> Array:
        each = [outputs[name] for name in ("log_density", "log_late") if name in outputs]
        return namespace(each[0]).concatenate(each, axis=1)[places]

    def simulate(
        self, prediction: Any, p: Values, probe: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        choice, rt = walked(prediction, probe, p["residual_sd"], rng)
        lapsed = lapse(choice, 2, p["lapse"], rng)
        rt[lapsed] = LAPSE_TIME.draw(lapsed.sum(), rng)
        return choice, rt

    def flags(self, outputs: Arrays, observed: Arrays) -> list[str]:
        weight, flags = observed["weight"], super().flags(outputs, observed)
        error = (weight * outputs["error"]).sum()
        impossible = weight[outputs["log_density"] < _IMPOSSIBLE].sum()
        if "late" in observed:
            error += (observed["late"] * outputs["late_error"]).sum()
            impossible += observed["late"][outputs["log_late"] < log(2 * _LEAST_LATE)].sum()
        if error > 0.01:
            flags.append(f"too many steps to sum: the log likelihood may be off by {error:.2g}")
        if impossible:
            flags.append(f"impossible without lapses: {impossible:g} trials")
        return flags + self.caveats

    @property
    def caveats(self) -> list[str]:
        return ["RTs trimmed: the likelihood expects them all"] if self.trimmed else []

    @property
    def description(self) -> str:
        return (
            "the joint likelihood of each trial's choice and RT, given a lognormal residual time "
            "and a share of lapses"
        )


@dataclass(frozen=True)
class _Holding:
    """A prediction with some parameters held. Unlike closures, equal ones share compiled code."""

    predict: Predict
    held: tuple[tuple[str, float], ...]

    def __call__(self, p: Values, x: Inputs) -> Walk:
        return self.predict({**p, **{name: jnp.asarray(value) for name, value in self.held}}, x)


def _as_nested(model: Model, case: Mapping[str, float]) -> Nested:
    simpler = replace(
        model,
        predict=_Holding(model.predict, tuple(case.items())),
        parameters={name: each for name, each in model.parameters.items() if name not in case},
        special_cases=[other for other in model.special_cases if set(other).isdisjoint(case)],
    )
    return Nested(simpler, lambda p, x: {**p, **case})
