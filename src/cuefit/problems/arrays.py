"""Small operations on arrays of trials."""

import numpy as np

from cuefit.data.values import combinations
from cuefit.models.parameters import Array

SMALLEST = 16
"""The least padded size. Shorter arrays would be no faster, and each size must be compiled."""


def padded_size(size: int, smallest: int = SMALLEST) -> int:
    """Sizes come in few steps, so that ragged data share their compiled code."""
    steps_per_doubling = 4 if size > 512 else 2
    doubling_below = 2 ** size.bit_length() // 2
    step = max(doubling_below // steps_per_doubling, 8)
    return max(-(-size // step) * step, smallest)


def pad(array: Array, fill: float | None = None, size: int | None = None) -> Array:
    """Lengthen the first axis to a padded size, with `fill` or else copies of the first row."""
    padded = np.empty((size or padded_size(len(array)), *array.shape[1:]), array.dtype)
    padded[len(array) :] = array[0] if fill is None else fill
    padded[: len(array)] = array
    return padded


def number_rows(*columns: Array) -> tuple[Array, Array]:
    """Number the distinct rows in sorted order. Also give the position of one row of each kind."""
    return combinations(columns)


def whole_counts(counts: Array) -> Array:
    """Round the running total, which keeps a stimulus's n when a summary splits it in fractions."""
    return np.diff(np.r_[0, np.cumsum(counts).round()]).astype(int)
