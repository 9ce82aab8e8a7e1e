"""Write a folder of results whole or not at all, and lose nothing that was in it."""

import json
import shutil
import tempfile
import time
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from hashlib import file_digest
from itertools import count
from os import PathLike
from pathlib import Path

from cuefit.errors import InputError

Location = str | PathLike[str]

MANIFEST = ".cuefit.json"
WORKING = ".cuefit-"
"""Begins the name of whatever a run that has not finished keeps in the folder."""
PLACE = "place "
"""Begins a mark that stands for a file's path, which holds only for one folder of results."""
LOCK_SECONDS = 30
"""How long to wait for another run to move its files in, which takes it well under a second."""


@dataclass(frozen=True)
class _Manifest:
    """What a folder says of the results in it. Format 1 had only the first two fields."""

    command: str = ""
    files: list[str] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    study: list[str] = field(default_factory=list)


@dataclass
class _Reservation:
    out: Path
    command: str
    study: Collection[str]
    inputs: set[Path]
    found: _Manifest
    """The results that were there when the run began, which are the only ones it may replace."""

    def reads(self, name: str) -> bool:
        return (self.out / name).resolve() in self.inputs


_reservation: ContextVar[_Reservation | None] = ContextVar("reservation", default=None)


def check_folder(out: Location, command: str) -> list[str]:
    """Refuse a folder that holds anything but this command's results, as it wrote them.

    Parameters
    ----------
    out
        The folder, which need not exist.
    command
        The name of what writes the results, such as "fit".

    Returns
    -------
    list of str
        The files of the earlier results.
    """
    with reserved(out, command) as reservation:
        return _present(reservation)


@contextmanager
def reserved(
    out: Location, command: str, study: Collection[str] = (), inputs: Iterable[Location] = ()
) -> Iterator[_Reservation]:
    """Check a folder before a run, for a `new_folder` within the block to write.

    `study` holds marks, of which two runs on the same study share at least one.
    """
    out, outer = Path(out), _reservation.get()
    if outer and (outer.out.resolve(), outer.command) == (out.resolve(), command):
        outer.inputs.update(Path(each).resolve() for each in inputs)
        yield outer
        return
    if any(each.exists() and not each.is_dir() for each in (out, *out.parents)):
        raise InputError(f"--out {out} cannot be a folder: a file is in its way. Choose another.")
    created = [each for each in (out, *out.parents) if not each.exists()]
    try:
        with _locked(out):
            read = {Path(each).resolve() for each in inputs}
            reservation = _Reservation(out, command, study, read, _manifest(out))
            _check(reservation)
        _reservation.set(reservation)
        yield reservation
    finally:
        _reservation.set(outer)
        with suppress(OSError):  # it holds results by now, perhaps those of another run
            for each in created:
                each.rmdir()


@contextmanager
def new_folder(out: Location, command: str, inputs: Iterable[Location] = ()) -> Iterator[Path]:
    """Give a folder to write in. If the block succeeds, its files replace the earlier results.

    Files that the user has added stay. If the earlier results have been edited or replaced in the
    meantime, they stay too, and an `InputError` names the subfolder that has the new ones.

    Parameters
    ----------
    out
        The folder for the results.
    command
        The name of what writes them, such as "fit".
    inputs
        The files that this run has read. Earlier results among them are not deleted.

    Yields
    ------
    Path
        An empty folder.
    """
    with reserved(out, command, inputs=inputs) as reservation:
        reservation.out.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=WORKING, dir=out))
        try:
            (scratch / "new").mkdir()
            yield scratch / "new"
            _publish(reservation, scratch)
        finally:
            shutil.rmtree(scratch)


def study_in(out: Path) -> list[str]:
    """The marks of the study whose results a folder holds, if it says."""
    return _manifest(out).study if out.is_dir() else []


def checksum(file: Path) -> str:
    with file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest()


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """Making a folder either succeeds or fails at once, even on a cluster's shared disk."""
    lock, deadline = out / f"{WORKING}lock", time.monotonic() + LOCK_SECONDS
    while True:
        with suppress(FileExistsError):
            lock.mkdir(parents=True)
            break
        if time.monotonic() > deadline:
            raise InputError(f"Another run is writing to {out}. If none is, delete {lock}.")
        time.sleep(0.05)
    try:
        yield
    finally:
        lock.rmdir()


def _manifest(out: Path) -> _Manifest:
    try:
        return _Manifest(**json.loads((out / MANIFEST).read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return _Manifest()


def _files(folder: Path) -> list[str]:
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file())


def _present(reservation: _Reservation) -> list[str]:
    """The earlier results that still exist. A manifest cannot name a file outside its folder."""
    listed = set(reservation.found.files)
    return [name for name in _files(reservation.out) if name in listed]


def _check(reservation: _Reservation) -> set[str]:
    """Refuse to replace what is not this run's to replace. Return the files that are untouched."""
    out, found = reservation.out, reservation.found
    if not found.command and any(not each.name.startswith(WORKING) for each in out.iterdir()):
        raise InputError(
            f"{out} holds files that cuefit did not write. Give --out a new or empty folder."
        )
    if found.command not in ("", reservation.command):
        raise InputError(
            f"{out} holds the results of `cuefit {found.command}`. Give --out another folder."
        )
    present = _present(reservation)
    compared = present and found.study and reservation.study
    if compared and {*found.study, *found.checksums.values()}.isdisjoint(reservation.study):
        raise InputError(
            f"{out} holds the results of another study, in {', '.join(present[:3])} and so on. "
            f"Give --out another folder, or delete {out} if you no longer need them."
        )
    known = [name for name in present if name in found.checksums]
    untouched = {name for name in known if checksum(out / name) == found.checksums[name]}
    edited = [name for name in known if name not in untouched and not reservation.reads(name)]
    if edited:
        raise InputError(
            f"{', '.join(str(out / name) for name in edited)} changed after cuefit wrote it, and "
            "this run would replace it. Rename it or delete it, or give --out another folder."
        )
    return untouched


def _publish(reservation: _Reservation, scratch: Path) -> None:
    out, new = reservation.out, scratch / "new"
    checksums = {name: checksum(new / name) for name in _files(new)}
    try:
        with _locked(out):
            _replace(reservation, scratch, checksums)
    except InputError as error:
        aside = _new_subfolder(out, "unsaved")
        _move([(new / name, aside / name) for name in checksums])
        raise InputError(
            f"{error} So that no work is lost, this run's results are in {aside}. "
            f"Move that folder beside {out} to use them."
        ) from None


def _replace(reservation: _Reservation, scratch: Path, written: dict[str, str]) -> None:
    """Put the files of `scratch / "new"`, which have these checksums, in their place."""
    out, found = reservation.out, _manifest(reservation.out)
    if found.command and found != reservation.found:
        raise InputError(f"Another run wrote to {out} while this one was working.")
    reservation.found = found
    for name in written:
        if (out / name).exists() and name not in found.files:
            raise InputError(f"{out / name} was not written by cuefit, so it is not replaced.")
    untouched, present = _check(reservation) if found.command else (), _present(reservation)
    shared = {*found.study, *found.checksums.values()}.intersection(reservation.study)
    new_contents = any(not mark.startswith(PLACE) for mark in reservation.study)
    if shared and new_contents and all(mark.startswith(PLACE) for mark in shared):
        # Only the data file's path is the same, so the earlier results cannot be made again.
        untouched = ()
    needed = [name for name in present if name not in written and reservation.reads(name)]
    checksums = written | {n: found.checksums.get(n) or checksum(out / n) for n in needed}
    manifest = _Manifest(reservation.command, [*checksums], checksums, sorted(reservation.study))
    (scratch / "new" / MANIFEST).write_text(json.dumps(asdict(manifest), indent=1), "utf-8")

    # Format 1 has no checksums, and the user may have edited a file that this run has read.
    doubtful = [name for name in present if name not in needed and name not in untouched]
    earlier = _new_subfolder(out, "earlier") if doubtful else out
    moves = [(out / name, earlier / name) for name in doubtful]
    spent = [name for name in (*untouched, MANIFEST) if name not in needed]
    moves += [(out / name, scratch / "old" / name) for name in spent if (out / name).exists()]
    _move(moves + [(scratch / "new" / name, out / name) for name in (MANIFEST, *written)])
    reservation.found = manifest
    if doubtful:
        warnings.warn(
            f"Earlier results that may hold your edits or be of other data, such as "
            f"{doubtful[0]}, were moved to {earlier}. Delete that folder if you do not need them.",
            stacklevel=2,
        )


def _new_subfolder(out: Path, name: str) -> Path:
    """The first of `name-1`, `name-2`, ... that no run has made yet."""
    for number in count(1):
        with suppress(FileExistsError):
            (out / f"{name}-{number}").mkdir()
            break
    return out / f"{name}-{number}"


def _move(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or, if one fails or is interrupted, none."""
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise
