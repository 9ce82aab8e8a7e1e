"""The range of an estimation task's answers, and what an error costs."""

from math import ceil, floor, log10
from typing import Any

import numpy as np

from cuefit.errors import InputError
from cuefit.experiments.items import Items
from cuefit.experiments.procedure import Procedure

CAP_IN_BREAK_EVENS = 2
"""Gives a worst answer -300 points. In the paper's designs it earns -160 to -500."""


def _tidy(number: float) -> float:
    """Without the error of binary fractions, by which 0.6 / 0.2 is just under 3."""
    return float(f"{number:.12g}")


def round_range(least: float, most: float, beyond: bool = False) -> tuple[float, float]:
    """Round numbers around these two. With `beyond`, only a lower end of 0 may equal its value."""
    third = _tidy((most - least or abs(most) or 1) / 3)
    power = 10.0 ** floor(log10(third))
    step = max(each * power for each in (1, 2, 5) if each * power <= third or each == 1)
    low, high = _tidy(least / step), _tidy(most / step)
    if beyond:
        first, last = (ceil(low) - 1 if least else 0), floor(high) + 1
    else:
        first, last = floor(low), max(ceil(high), floor(low) + 1)
    return _tidy(first * step), _tidy(last * step)


def answer_range(items: Items, how: Procedure) -> tuple[float, float]:
    """What a participant may answer. By default its ends give away no item's criterion."""
    least, most = items.table["criterion"].min(), items.table["criterion"].max()
    lowest, highest = how.answer_range or round_range(least, most, beyond=True)
    if least < lowest or most > highest:
        raise InputError(
            f"The criterion runs from {least:g} to {most:g}, but only answers from {lowest:g} to "
            f"{highest:g} would be accepted. Widen --answer-range."
        )
    return lowest, highest


def payoff(items: Items, how: Procedure) -> dict[str, Any]:
    """For one condition's items, the error that earns nothing and the largest error that counts.

    By default, someone who always answers the mean training criterion breaks even.
    """
    training = items.table[items.trained]
    spread = np.cov(training["criterion"], aweights=training["frequency"], ddof=0) ** 0.5
    break_even = how.break_even or float(spread)
    return {"break_even": break_even, "error_cap": how.error_cap or CAP_IN_BREAK_EVENS * break_even}
