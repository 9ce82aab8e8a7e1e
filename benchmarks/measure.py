"""Time a process, or a call in this one."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import cuefit

HERE = Path(__file__).parent
CUEFIT = (sys.executable, "-m", "cuefit")

# A child starts with its parent's peak memory, so a small process in between does the starting.
_LAUNCHER = """
import os, resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(used.ru_utime + used.ru_stime, used.ru_maxrss / megabyte)
sys.exit(status)
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float = float("nan")
    output: Any = None

    def columns(self) -> dict[str, float]:
        return {"CPU s": self.cpu, "wall s": self.wall, "peak MB": round(self.megabytes)}


def process(*command: Any, **environment: Any) -> Cost:
    environment = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    with TemporaryFile("w+") as errors:
        began = time.perf_counter()
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(
            launch, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment
        )
        wall = time.perf_counter() - began
        if done.returncode:
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read()}")
    *lines, used = done.stdout.splitlines()
    cpu, megabytes = map(float, used.split())
    return Cost(cpu, wall, megabytes, lines)


def call(function: Callable[[], Any]) -> Cost:
    """The second of two calls, so that compilation is not counted."""
    function()
    cpu, wall = time.process_time(), time.perf_counter()
    result = function()
    return Cost(time.process_time() - cpu, time.perf_counter() - wall, output=result)


def fit_command(folder: Path, *more: Any, **environment: Any) -> Cost:
    analysis = folder / "analysis.toml"
    return process(*CUEFIT, "fit", analysis, "--out", folder / "out", *more, **environment)


def fit_call(folder: Path, **options: Any) -> Cost:
    plan = cuefit.read_analysis(folder, **options)
    return call(lambda: cuefit.run(replace(plan)))  # a copy, which has yet to reduce the trials


def interrupted(command: Sequence[Any], after: float) -> float:
    """The seconds that a command takes to end, when Ctrl-C is pressed so long into it."""
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as running:
        time.sleep(after)
        if running.poll() is not None:
            raise SystemExit(f"{command} ended before it could be interrupted.")
        running.send_signal(signal.SIGINT)
        began = time.perf_counter()
    return time.perf_counter() - began


def has_r_package(name: str) -> bool:
    check = ["Rscript", "-e", f"library({name})"]
    return (
        bool(shutil.which("Rscript")) and not subprocess.run(check, capture_output=True).returncode
    )
