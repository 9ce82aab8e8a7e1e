"""The units in which models see the features."""

import numpy as np

from cuefit.data.study import Study
from cuefit.models.inputs import Inputs
from cuefit.models.parameters import Array
from cuefit.problems.problem import Units


def every_stimulus(study: Study) -> Array:
    """The features of the trials that are scored or remembered, and of any given exemplars."""
    shown = study.stimuli[study.fitted | study.tested | study.timed_out | study.trains]
    return np.concatenate([shown, study.exemplars.stimuli]) if study.exemplars else shown


def study_units(study: Study, kind: str) -> Units:
    """The same for everyone, so that estimates can be compared: "range" or "sd"."""
    points = every_stimulus(study)
    origin, unit = points.min(0), np.ptp(points, axis=0)
    varies = unit > 0
    if kind == "sd":
        origin, unit = points.mean(0), points.std(0)
    return Units(origin, np.where(varies, unit, 1))


def trained_units(x: Inputs) -> Units:
    """Each feature runs from 0 to 1 over one participant's training stimuli."""
    trained = x.exemplars if x.strength.any() else x.probes
    span = np.ptp(trained, axis=0)
    span = np.where(span > 0, span, np.ptp(x.probes, axis=0))  # a feature that only tests vary
    return Units(trained.min(0), np.where(span > 0, span, 1))


def sizes(points: Array) -> tuple[Array, Array]:
    """Each feature's centre and a typical difference, which is 1 for a balanced binary cue."""
    center = points.mean(0)
    spread = 2 * abs(points - center).mean(0)
    varies = (points != points[0]).any(0)
    return center, np.where(varies, spread, spread[varies].mean() if varies.any() else 1.0)
