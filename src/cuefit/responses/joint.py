"""The joint likelihood of choice and response time, for any model that returns a `Walk`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import isfinite, log
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np

from cuefit.engine.design import Answers, Design, padded_size
from cuefit.models.choice import safe_log
from cuefit.models.first_passage import Lognormal, passage
from cuefit.models.inputs import Inputs
from cuefit.models.model import Model, Nested, Predict
from cuefit.models.parameters import Array, Parameter, Range, Values, namespace
from cuefit.models.walk import CRITERION, Walk
from cuefit.responses.response import Arrays, Objective, Terms, sums

LAPSE_TIME = Lognormal(log(1000), 1.0)
"""A lapse is a guess at any time: 95% take 0.14 to 7.1 s. It is the same for every model and
data set, so a stray RT pulls on no parameter but the share of lapses."""

JOINT_CRITERION = replace(CRITERION, limits=(1, 100))
"""By 100 the walk is as good as a diffusion, and larger criteria only lengthen the sum."""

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
class Joint(Objective):
    """The log density of each choice at its RT, per ms, summed over trials.

    A trial that passed the deadline adds the log probability of no answer by then.
    """

    parameters: ClassVar[Mapping[str, Parameter]] = {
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
    trimmed: bool = False
    """Whether RTs were excluded for their size, which the density knows nothing of."""

    def adapt(self, model: Model) -> Model:
        parameters = {
            n: JOINT_CRITERION if d == CRITERION else d for n, d in model.parameters.items()
        }
        # Every model has lapses here, so `+lapse` adds nothing that it could do without.
        simpler = [case for case in model.special_cases if "lapse" not in case]
        single = [case for case in simpler if not any(parameters[name].per for name in case)]
        model = replace(model, parameters=parameters, special_cases=single)
        # Among so many optima, only a whole search of its own finds a simpler model's best.
        nests = [*model.nests, *(_as_nested(model, case) for case in single)]
        nests = [nested._replace(model=self.adapt(nested.model)) for nested in nests]
        return replace(model, special_cases=[c for c in simpler if c not in single], nests=nests)

    def observe(self, design: Design, answers: Answers, chosen: Array) -> Arrays:
        observed = super().observe(design, answers, chosen)
        rt = np.zeros(len(chosen)) if answers.rt is None else answers.rt
        trials = {"probe": design.probe, "choice": answers.response.astype(int), "rt": rt}
        observed |= _by_condition(
            design.level, trials, answers.count * chosen, np.argsort(rt, stable=True)
        )
        if isfinite(self.deadline):
            late = sums(design, answers.timed_out * chosen)[..., 0]
            # Probes that never timed out have nothing to sum, so they go last, at a time of 0.
            ever = sums(design, answers.timed_out)[..., 0] > 0
            order = np.argsort(~ever, axis=1, stable=True)
            observed |= {
                "n": observed["n"] + late,
                "late": np.take_along_axis(late, order, 1),
                "late_probe": order,
                "late_time": np.take_along_axis(ever, order, 1) * self.deadline,
            }
        return observed

    def outputs(self, prediction: Any, p: Values, observed: Arrays) -> Arrays:
        walk, lapse = prediction, p["lapse"]
        shares, mean_rt = walk.mixed()
        density, error = distribution(
            walk, p, observed["probe"], observed["choice"], observed["rt"]
        )
        outputs = {
            "log_p": safe_log((1 - lapse) * shares + lapse / 2),
            "mean_rt": (1 - lapse) * mean_rt + lapse * LAPSE_TIME.mean,
            "log_density": safe_log(density),
            "error": error / (density + 1e-100),
        }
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
        """The curvature is the sum of the trials' squared scores (Berndt et al., 1974)."""
        weights = {"log_density": observed["weight"]}
        weights |= {"log_late": observed["late"]} if "late" in observed else {}
        xp = namespace(outputs["log_density"])
        loss = -sum((n * xp.where(n > 0, outputs[name], 0)).sum() for name, n in weights.items())
        return Terms(loss, {name: (-n, n) for name, n in weights.items()})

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
        return flags + ["RTs trimmed: the likelihood expects them all"] * self.trimmed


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


def _by_condition(level: Array, trials: Arrays, weight: Array, order: Array) -> Arrays:
    """`(conditions, trials)` arrays, each row in the order given and padded with zeros."""
    order = order[np.argsort(level[order], stable=True)]
    row = level[order]
    place = np.arange(len(row)) - np.searchsorted(row, row)
    arrays = {}
    for name, column in {**trials, "weight": weight}.items():
        arrays[name] = np.zeros((row[-1] + 1, padded_size(int(place.max()) + 1)), column.dtype)
        arrays[name][row, place] = column[order]
    return arrays
