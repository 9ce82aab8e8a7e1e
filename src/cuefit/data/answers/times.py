"""Response times: their unit, their spread, and which are outliers."""

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Floats, Mask

# In milliseconds. One person may hammer a key, so only the whole study must be slower than 60.
_FASTEST_MEDIAN, _FASTEST_PERSON, _SLOWEST_MEDIAN = 60, 10, 120_000


def milliseconds(table: InputTable, reading: Reading, person: Codes, answered: Mask) -> Floats:
    """The RTs, with NaN for one that is absent, zero or negative."""
    column = reading.rt or ""
    remedy = "If it means no answer, name it in --missing."
    # A code such as 999 could be a real RT, so only codes in words apply here.
    words = [code for code in reading.missing if not values.is_number(code)]
    rt = table.numbers(column, words, remedy) * reading.ms_per_unit
    rt[~(rt > 0)] = np.nan
    usable = answered & ~np.isnan(rt)
    if usable.any():
        own = pd.Series(np.where(usable, rt, np.nan)).groupby(person).transform("median").to_numpy()
        overall = np.full(len(rt), np.median(rt[usable]))
        for median, fastest in ((overall, _FASTEST_MEDIAN), (own, _FASTEST_PERSON)):
            odd = usable & ((median < fastest) | (median > _SLOWEST_MEDIAN))
            other = "ms" if reading.rt_unit == "s" else "s"
            fix = f"Give --rt-unit {other}" if median is overall else "Use one unit for everyone"
            typical = median[odd.argmax()] / reading.ms_per_unit
            table.refuse(
                odd,
                column,
                f"is among RTs with a median of {typical:g}, which "
                f"is not plausible for --rt-unit {reading.rt_unit}. {fix}, or check the column.",
            )
    return rt


def variance(table: InputTable, reading: Reading, used: Mask) -> Floats:
    """The mean squared deviation, sd**2 * (n - 1) / n, of the RTs behind each summary row."""
    column, n = reading.rt_sd or "", np.maximum(table.numbers(reading.count or ""), 1)
    sd = np.where(n > 1, table.numbers(column), 0) * reading.ms_per_unit
    table.refuse(used & ~(sd >= 0), column, "is not a standard deviation. Give 0 or more.")
    return sd**2 * (n - 1) / n


def outliers(rt: Floats, count: Floats, cell: Codes, used: Mask, limit: float) -> Mask:
    """RTs more than `limit` sample SDs from the mean of their cell, in one pass."""
    weight, rt = np.where(used, count, 0), np.where(used, rt, 0)
    n = np.bincount(cell, weight)
    deviation = rt - (np.bincount(cell, weight * rt) / np.where(n > 0, n, 1))[cell]
    sd = np.sqrt(np.bincount(cell, weight * deviation**2) / np.maximum(n - 1, 1))[cell]
    # The margin keeps rounding from deciding, so that seconds and milliseconds trim alike.
    return used & (np.abs(deviation) > limit * sd + 1e-9 * rt)
