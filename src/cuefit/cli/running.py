"""What the commands that may run for long share: a cluster, and resuming."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import cuefit

UNFINISHED = ".cuefit-unfinished"
_INCIDENTAL = ("run", "out", "scheduler", "no_report")
"""Arguments that may differ when a command is resumed."""


def add_scheduler(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler"
    )


@contextmanager
def running(arguments: Namespace) -> Iterator[dict[str, Any]]:
    """The `executor` and `checkpoint` of a run. Finished chunks stay until the block succeeds."""
    folder, address = _chunks(arguments), arguments.scheduler
    if folder.exists():
        print("Resuming: finished chunks are reused where nothing has changed.", file=sys.stderr)
    with nullcontext() if address is None else cuefit.cluster(address) as executor:
        if address:
            print(f"Connected to {address}. Work starts once it has workers.", file=sys.stderr)
        yield {"executor": executor, "checkpoint": folder}
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # it holds the chunks of another command, or was never made
        folder.parent.rmdir()


def _chunks(arguments: Namespace) -> Path:
    """A folder for each command, so that one which finishes leaves the others' chunks alone."""
    typed = sorted(item for item in vars(arguments).items() if item[0] not in _INCIDENTAL)
    return Path(arguments.out, UNFINISHED, sha256(ascii(typed).encode()).hexdigest()[:16])
