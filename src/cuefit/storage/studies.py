"""Tell one study from another, so that a run replaces only results of its own study."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import files
from cuefit.data.study import Study
from cuefit.fitting.fits import Fits
from cuefit.fitting.plan import Plan
from cuefit.fitting.simulate import Simulated
from cuefit.folder import PLACE, Location, checksum, reserved, study_in
from cuefit.storage import frames


@contextmanager
def reserve_folder(out: Location, command: str, source: Any = ()) -> Iterator[None]:
    """Check a folder before a long run, whose results are to be saved within the block.

    It refuses a folder with another study's results or with results that have been edited. It
    also keeps the run from replacing results that another run saves there in the meantime.

    Parameters
    ----------
    out
        The folder for the results.
    command
        The name of what writes them, such as "fit".
    source
        What the results are about: `Fits`, `Simulated`, a `Plan`, a `Study`, or a list of files
        or names.

    Yields
    ------
    None
    """
    marks, inputs = _identified(source, Path(out))
    with reserved(out, command, marks, inputs):
        yield


def _identified(source: Any, out: Path) -> tuple[set[str], list[Location]]:
    """Marks, of which two runs on one study share at least one; and the files that were read."""
    if isinstance(source, Fits):
        source = source.plan
    if isinstance(source, Plan):
        marks, inputs = _identified(source.study, out)
        return marks, [*inputs, *filter(None, [source.file])]
    if isinstance(source, Study):
        return _of_study(source, out), [*source.sources, *frames.records_beside(source.sources)]
    if isinstance(source, Simulated):
        design = source.trials.filter([*source.reading["features"], source.reading.get("stimulus")])
        return {_of_frame(design.drop_duplicates().sort_values(list(design.columns)))}, []
    names = [os.fspath(each) for each in source]
    return {mark for name in names for mark in _of_name(name, out)}, [*names]


def _of_study(study: Study, out: Path) -> set[str]:
    marks = set(_people(study))
    for each in study.origin:
        if isinstance(each, str):
            marks |= {_place(each, out), study.sources[each]}
        else:
            marks.add(_of_frame(files.load(each, study.reading).frame))
    return marks


def _of_frame(frame: pd.DataFrame) -> str:
    objects = [name for name, kind in frame.dtypes.items() if kind.kind == "O"]
    rows = pd.util.hash_pandas_object(frame.astype(dict.fromkeys(objects, str)), index=False)
    return sha256(rows.to_numpy().tobytes()).hexdigest()


def _of_name(name: str, out: Path) -> set[str]:
    """Of a file or a folder; of the study whose results it names; or of a name that is neither."""
    path = Path(name)
    results = study_in(path.parent if path.name == "analysis.toml" else path)
    if contents := {mark for mark in results if not mark.startswith(PLACE)}:
        return contents
    if not path.exists():
        return {name}
    return {_place(name, out), checksum(path)} if path.is_file() else {_place(name, out)}


def _place(name: str, out: Path) -> str:
    """A file that has been corrected or has grown is still that of the same study."""
    return PLACE + relative(name, out.resolve())


def _people(study: Study) -> Iterable[str]:
    """Each participant's responses, which stay the same when other people join or leave."""
    answered = np.flatnonzero(~np.isnan(study.response))
    answered = answered[np.argsort(study.group[answered], kind="stable")]
    groups, starts = np.unique(study.group[answered], return_index=True)
    names = study.groups["participant"].to_numpy()[groups]
    for name, rows in zip(names, np.split(answered, starts)[1:], strict=True):
        answers = study.response[rows].tobytes() + study.count[rows].tobytes()
        yield sha256(name.encode() + answers).hexdigest()


def relative(name: str, home: Path) -> str:
    """A file's path as seen from a folder, so that the two can be moved together."""
    try:
        return Path(os.path.relpath(Path(name).absolute(), home)).as_posix()
    except ValueError:  # another drive, on Windows
        return Path(name).absolute().as_posix()
