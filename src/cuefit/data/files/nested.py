"""Find the tables inside nested R lists, MATLAB structs and cells, or JSON objects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits

# A longer list is a list of trials, and holds no table for each of its entries.
_MOST_ENTRIES = 2000


@dataclass(frozen=True)
class Unreadable:
    """Stands for an object that could not be converted, so that the rest can still be read."""

    reason: str


def tables(found: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each table with its path, such as `results.trials`. Entries without a name count from 1."""
    if isinstance(found, pd.DataFrame | Unreadable):
        yield name, found
    elif isinstance(found, np.ndarray) and found.ndim in (2, 3) and found.size:
        yield name, found.tolist() if found.dtype == object and found.ndim == 2 else found
    elif isinstance(found, Mapping):
        for key, each in found.items():
            yield from tables(each, _path(name, key))
        vectors = {key: each for key, each in found.items() if _is_vector(each)}
        if len(vectors) > 1 and len(set(map(len, vectors.values()))) == 1:
            single = {key: each for key, each in found.items() if np.isscalar(each)}
            yield name, pd.DataFrame(single | vectors)
    elif isinstance(found, list) and found:
        if all(isinstance(each, dict) for each in found):
            columns = len({key for each in found for key in each})
            limits.check_shape(f"The list {name}".strip(), len(found), columns)
            yield name, pd.json_normalize(found)
        if len(found) <= _MOST_ENTRIES:
            for i, each in enumerate(found, 1):
                yield from tables(each, _path(name, i))


def _path(name: str, key: object) -> str:
    return f"{name}.{key}" if name else str(key)


def _is_vector(found: Any) -> bool:
    flat = isinstance(found, list | pd.Series) or (
        isinstance(found, np.ndarray) and found.ndim == 1
    )
    return flat and len(found) > 1 and np.ndim(found[0]) == 0 and not isinstance(found[0], dict)
