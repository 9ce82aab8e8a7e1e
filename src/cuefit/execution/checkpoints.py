"""Keep the finished tasks of a long run as JSON files, each named after all that it depends on."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import Any, Self

import numpy as np

from cuefit.execution.fingerprint import Fingerprints

Folder = str | os.PathLike[str]

PATIENCE = 10.0
"""Seconds before anything is written. A shorter run is written only if it is interrupted."""


class Checkpoint:
    """Without a folder, it keeps nothing."""

    def __init__(self, folder: Folder | None, common: Any, tasks: Sequence[Any]):
        self.folder = None if folder is None else Path(folder)
        self._common, self._tasks, self._fingerprint = common, tasks, Fingerprints()
        self._unwritten: dict[int, Any] = {}
        self._start = monotonic()

    @cached_property
    def _key(self) -> str:
        return self._fingerprint(self._common)

    def _file(self, position: int) -> Path:
        return Path(
            self.folder or "", self._fingerprint((self._key, self._tasks[position])) + ".json"
        )

    def finished(self) -> dict[int, Any]:
        """Earlier results, by the task's position. A file that was cut short counts for nothing."""
        results = {}
        for position in range(len(self._tasks)) if self.folder and self.folder.is_dir() else ():
            with suppress(FileNotFoundError, ValueError):
                text = self._file(position).read_bytes()
                results[position] = json.loads(text, object_hook=_decoded)
        return results

    def keep(self, position: int, result: Any) -> None:
        self._unwritten[position] = result
        if monotonic() - self._start >= PATIENCE:
            self._write()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        if kind is KeyboardInterrupt or monotonic() - self._start >= PATIENCE:
            self._write()

    def _write(self) -> None:
        while self.folder and self._unwritten:
            position, result = next(iter(self._unwritten.items()))
            file, text = self._file(position), json.dumps(result, default=_encoded)
            with suppress(FileNotFoundError):  # a twin of this run has just finished and tidied up
                self.folder.mkdir(parents=True, exist_ok=True)
                file.write_text(text, encoding="ascii")
            del self._unwritten[position]


def _encoded(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return {"__array__": value.ravel().tolist(), "shape": value.shape, "dtype": value.dtype.name}


def _decoded(fields: dict[str, Any]) -> Any:
    if "__array__" not in fields:
        return fields
    return np.array(fields["__array__"], fields["dtype"]).reshape(fields["shape"])
