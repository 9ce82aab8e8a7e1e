"""A pandas or Polars frame, or a matrix, as a table."""

from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits, values
from cuefit.data.files import header
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.errors import InputError


def is_frame(source: Any) -> bool:
    """Tell a data frame from a path.

    Parameters
    ----------
    source
        Anything that a user may give as data.

    Returns
    -------
    bool
        Whether it is a pandas or Polars frame.
    """
    # Asking for one of its methods spares importing Polars.
    return isinstance(source, pd.DataFrame) or hasattr(type(source), "get_columns")


def read_frame(source: Any, title: str, reading: Reading) -> InputTable:
    """A pandas or Polars frame, or a matrix. The caller's own is never changed."""
    limits.check_shape(title, *source.shape)
    headed = is_frame(source) and not isinstance(source.columns, pd.RangeIndex)
    if isinstance(source, np.ndarray):
        source = pd.DataFrame(source)
    elif not isinstance(source, pd.DataFrame):
        source = pd.DataFrame(
            {
                each.name: each.to_numpy() if each.dtype.is_numeric() else each.to_list()
                for each in source.get_columns()
            }
        )
    names = [values.clean(name) if headed else "" for name in source.columns]
    if reading.columns and len(reading.columns) != len(names):
        raise InputError(
            f"{title} has {len(names)} columns, but --columns names {len(reading.columns)}."
        )
    frame = source.set_axis(header.unique(reading.columns or names), axis=1)
    indexed = [name for name in frame.index.names if isinstance(name, str) and name not in frame]
    frame = frame.reset_index(indexed) if indexed else frame
    headed = headed or bool(reading.columns)
    return InputTable.of(frame, title, decimal=reading.decimal_mark, headed=headed)
