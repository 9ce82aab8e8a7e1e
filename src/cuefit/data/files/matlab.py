"""MATLAB's files. SciPy reads the plain ones, and mat-io reads -v7.3, tables and strings."""

import io
import math
import tempfile
import warnings
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits
from cuefit.data.files import nested
from cuefit.data.reading import Reading

# This part of a file's header points to its objects, and is blank if it has none.
_OBJECTS = slice(116, 124)


def read(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    from scipy.io import matlab

    version = matlab.matfile_version(io.BytesIO(data))[0]
    has_objects = version == 1 and bool(data[_OBJECTS].strip(b"\0 "))
    with warnings.catch_warnings():
        # Both libraries warn of objects that they cannot convert, which are named later.
        warnings.simplefilter("ignore")
        if version == 2 or (has_objects and find_spec("matio")):
            variables = _with_objects(data, file)
        else:
            variables = _without_objects(data, file)
    own = {name: _plain(each) for name, each in variables.items() if not name.startswith("__")}
    return dict(nested.tables(own))


def _check_shapes(file: str, shapes: list[tuple[int, ...]]) -> None:
    rows = max((size for shape in shapes for size in shape), default=0)
    limits.check(file, rows=rows, cells=sum(map(math.prod, shapes)))


def _with_objects(data: bytes, file: str) -> dict[str, Any]:
    import matio

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "trials.mat")
        copy.write_bytes(data)
        listed = matio.whosmat(str(copy))
        _check_shapes(file, [shape for shape, _ in listed.values()])
        variables: dict[str, Any] = {}
        # One at a time, so that an object which cannot be converted does no harm.
        for name in listed:
            try:
                variables |= matio.load_from_mat(str(copy), variable_names=[name])
            except (ValueError, TypeError, NotImplementedError) as error:
                variables[name] = nested.Unreadable(str(error)[:80])
        return variables


def _without_objects(data: bytes, file: str) -> dict[str, Any]:
    from scipy.io import matlab

    if matlab.matfile_version(io.BytesIO(data))[0] == 0:
        return matlab.loadmat(io.BytesIO(data))
    variables = {}
    # One at a time, because SciPy can neither list an object nor keep two of them apart.
    streams = [stream for _, stream in matlab.varmats_from_mat(io.BytesIO(data))]
    for stream in streams:
        with suppress(TypeError):
            _check_shapes(file, [shape for _, shape, _ in matlab.whosmat(stream)])
        for name, each in matlab.loadmat(stream).items():
            is_object = isinstance(each, matlab.MatlabOpaque) and name == "None"
            variables[each[0][0].decode() if is_object else name] = each
    return variables


def _plain(found: Any) -> Any:
    """A variable as frames, arrays, lists and dicts, without MATLAB's dimensions of length 1."""
    if isinstance(found, pd.DataFrame):
        nested_cells = found.columns[found.dtypes == np.dtype(object)]
        return found.assign(**{name: found[name].map(_plain) for name in nested_cells})
    if type(found).__name__ == "MatlabOpaque":
        remedy = "" if find_spec("matio") else "; for tables, run: pip install 'cuefit[formats]'"
        return nested.Unreadable(f"a MATLAB object{remedy}")
    if isinstance(found, pd.Categorical):
        found = np.asarray(found, dtype=object)
    if isinstance(found, np.timedelta64):
        return str(found)
    if not isinstance(found, np.ndarray):
        return found
    if not found.size:
        return None
    if found.dtype.kind in "mM":
        # pandas has no durations in months, and a single date would become a number.
        found = found.astype(str)
    if found.dtype.names:
        records = [
            {name: _plain(each[name]) for name in found.dtype.names} for each in found.T.flat
        ]
        return records[0] if len(records) == 1 else records
    if found.dtype != object:
        # A column on each of several pages stays a column.
        cells = found if found.ndim == 3 and len(found) > 1 else np.asarray(found).squeeze()
        return cells.item() if cells.size == 1 else cells
    entries = [_plain(each) for each in found.T.flat]
    if found.squeeze().ndim == 2 and all(each is None or np.isscalar(each) for each in entries):
        return np.array(entries, dtype=object).reshape(found.squeeze().shape, order="F")
    return entries[0] if len(entries) == 1 else entries
