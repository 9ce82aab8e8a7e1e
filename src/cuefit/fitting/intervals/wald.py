"""Standard errors and 95% intervals from the curvature at an optimum (Wald intervals).

An interval is widened to hold what was found along the likelihood's ridges.
"""

from math import inf, isfinite, nan, sqrt
from typing import NamedTuple

import numpy as np

from cuefit.engine.curvature import TAIL, correction, is_noise, near_an_end
from cuefit.engine.layout import Layout
from cuefit.engine.solve import Solution
from cuefit.models.parameters import Array, Direction, Parameter, Range
from cuefit.responses.response import Response

FAR = 10
"""A scale that moves by this factor along a ridge is open on that side."""


class Interval(NamedTuple):
    se: float = nan
    low: float = nan
    high: float = nan


def wald(solution: Solution, layout: Layout, response: Response) -> list[Interval]:
    """One per entry of the solution's `names`. Blank where the curvature says nothing valid."""
    inflation, quantile = correction(solution.scores["fitted"]["n"], layout, response)
    # The information in a choice grows without limit as its probability nears 0, so at a bound
    # it can promise any precision. That of least squares cannot.
    regular = response.least_squares
    intervals = []
    for i, place in enumerate(layout.order):
        slot, value = layout.slots[place], solution.estimates[i]
        declared = layout.declared(slot)
        se = solution.standard_errors[i] * inflation
        if value in (slot.low, slot.high):
            reach = quantile * inflation * sqrt(solution.covariance[i, i])
            se, ends = nan, (value - reach, value + reach) if regular and reach else (nan, nan)
        elif not (isfinite(se) and slot.low < value < slot.high):
            se, ends = nan, (nan, nan)
        elif is_noise(slot, response):
            ends = _noise(value, solution.standard_errors[i], inflation)
        else:
            ends = _on_its_scale(declared, value, se, quantile * se)
        # The noise's interval allows for all the other parameters already. With many of them it
        # lies above the estimate, which is biased, so it must not be stretched to hold that.
        if ends[0] < ends[1] and not is_noise(slot, response):
            width = ends[1] - ends[0]
            ends = _with_ridge(declared, value, ends, solution.ridge[:, i], solution.profiled[:, i])
            se = nan if min(ends[1], slot.high) - max(ends[0], slot.low) > 2 * width else se
        intervals.append(Interval(se, *(min(max(end, slot.low), slot.high) for end in ends)))
    return intervals


def _noise(sigma: float, se: float, inflation: float) -> tuple[float, float]:
    """The sum of squares over the true variance is chi-squared with `n - k` degrees of freedom."""
    from scipy.special import chdtri

    n = (sigma / se) ** 2 / 2  # the trials of this sigma's own condition
    low, high = sigma * np.sqrt(n / chdtri(n / inflation**2, [TAIL, 1 - TAIL]))
    return low, high


def _is_scale(declared: Parameter) -> bool:
    return isinstance(declared, Range) and declared.log and declared.low >= 0


def _with_ridge(
    declared: Parameter, value: float, ends: tuple[float, float], ridge: Array, profiled: Array
) -> tuple[float, float]:
    low, high = ridge
    if _is_scale(declared):  # so far out, it is as likely the search's limit that ended the ridge
        low, high = 0 if low < value / FAR else low, inf if high > value * FAR else high
    else:
        ends = tuple(np.where(profiled, ridge, ends))
    return min(ends[0], low), max(ends[1], high)


def _on_its_scale(
    declared: Parameter, value: float, se: float, reach: float
) -> tuple[float, float]:
    """`value` plus and minus `reach`, carried by the delta method to a log, logit or angle."""
    width = declared.high - declared.low
    if _is_scale(declared):
        if reach > value:
            # The likelihood is then a long ridge, and its curvature at one point says nothing of
            # where the ridge ends.
            return -inf, inf
        return value * np.exp(-reach / value), value * np.exp(reach / value)
    if isinstance(declared, Direction):
        angle, turn = np.arccos(value), reach / np.sqrt(1 - value**2)
        low, high = np.cos(np.clip([angle + turn, angle - turn], 0, np.pi))
        return low, high
    # Next to an end the logit's slope explodes, and the far side is left to the profile.
    if isfinite(width) and not near_an_end(value, se, declared.low, declared.high):
        share = (value - declared.low) / width
        step = reach / width / share / (1 - share)
        half_logits = (np.log(share / (1 - share)) + np.array([-step, step])) / 2
        low, high = declared.low + width * (1 + np.tanh(half_logits)) / 2
        return low, high
    return value - reach, value + reach
