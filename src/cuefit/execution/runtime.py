"""Run JAX in 64 bits and with a cache on disk, leaving the caller's settings as they were."""

import os
import threading
import warnings
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.compilation_cache import compilation_cache
from platformdirs import user_cache_dir

CACHE_BYTES = 500 * 2**20
"""Room for thousands of compiled models, at about 150 kB each."""
MOST_PROGRAMS = 100
"""So many stay loaded. Each holds hundreds of memory mappings, of which Linux allows a process
65,530, and XLA aborts when they run out."""
COMPILER_OPTIONS: dict[str, Any] = {
    # The cores are busy with other participants. XLA would hand each small step of a fit to
    # another thread, at thrice the cost, and add up each row in slow pieces.
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,tree_reduction_rewriter",
    "xla_cpu_multi_thread_eigen": False,
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_cpu_prefer_vector_width": 512,
    # These shorten the compilation, and leave the program as fast.
    "xla_cpu_parallel_codegen_split_count": 1,
    "xla_llvm_disable_expensive_passes": True,
}
"""They affect only speed. XLA's options come and go, so one that it does not know is dropped."""
FOR_SMALL_ARRAYS = {"xla_cpu_use_fusion_emitters": False}
"""With this, compiling takes half the time, but exponentials are not vectorised."""

abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
"""In a worker thread: an event that is set once nobody waits for its task any more."""

_lock = threading.Lock()
_users = 0
_previous: dict[str, Any] = {}
_building: dict[Hashable, threading.Lock] = {}
_compiled: dict[Hashable, Any] = {}
"""The program used longest ago comes first."""


@contextmanager
def numerics() -> Iterator[None]:
    """64-bit JAX for this thread, on the CPU, where a fit's many small steps cost least.

    NumPy stays quiet, because starts may be wild: NaN is checked.
    """
    with jax.enable_x64(True), jax.default_device("cpu"), np.errstate(all="ignore"):
        yield


@cache
def _make_room(folder: Path) -> None:
    """Once in a process, delete the programs that were used longest ago, down to `CACHE_BYTES`.

    JAX's own limit would list the whole folder under a lock for each program that it stores.
    """
    with suppress(OSError):  # another process is doing the same, or the folder is read-only
        files = {file: file.stat() for file in folder.glob("jit_*-cache")}
        size = 0
        for file in sorted(files, key=lambda file: files[file].st_atime, reverse=True):
            size += files[file].st_size
            if size > CACHE_BYTES:
                file.unlink()


@contextmanager
def _disk_cache() -> Iterator[None]:
    """JAX's cache is one global setting, so it is ours only while some thread of ours compiles."""
    global _users, _previous
    folder = Path(os.environ.get("CUEFIT_CACHE") or user_cache_dir("cuefit"))
    ours = {
        "jax_compilation_cache_dir": str(folder),
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    with _lock:
        _users += 1
        if _users == 1:
            _make_room(folder)
            _previous = {name: getattr(jax.config, name) for name in ours}
            _configure(ours)
            # JAX compiles afresh when an entry cannot be read or written, and warns of each.
            warnings.filterwarnings(
                "ignore", "Error (reading|writing) persistent compilation cache"
            )
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _configure(_previous)


def _configure(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()


def shapes(arrays: Any) -> Hashable:
    """What two trees of arrays must share to be given to one compiled function."""
    leaves, structure = jax.tree.flatten(arrays)
    return structure, tuple(np.shape(leaf) for leaf in leaves)


def _compile(lowered: jax.stages.Lowered, options: dict[str, Any]) -> Any:
    try:
        with _disk_cache():
            return lowered.compile(options)
    except jax.errors.JaxRuntimeError as error:
        known = {name: value for name, value in options.items() if repr(name) not in str(error)}
        if known == options:
            raise
        return _compile(lowered, known)


def compiled(
    key: Hashable, function: Callable[..., Any], *arguments: Any, small: bool = False
) -> Any:
    """Compile a function once per key and shape, whichever thread asks.

    A thread whose run has been interrupted ends here, between two calls of compiled code.

    Parameters
    ----------
    key
        Stands for all that `function` depends on besides its arguments.
    function
        A function that JAX can trace.
    *arguments
        Arrays, or trees of them, with the shapes to compile for.
    small
        Whether it works on arrays so small that a quick compilation matters more.

    Returns
    -------
    callable
        The compiled function.
    """
    if (event := abandoned.get()) and event.is_set():
        raise CancelledError
    name = key, shapes(arguments)
    with _building.setdefault(name, threading.Lock()):
        if (program := _compiled.get(name)) is None:
            options = COMPILER_OPTIONS | FOR_SMALL_ARRAYS if small else COMPILER_OPTIONS
            program = _compile(jax.jit(function).lower(*arguments), options)
        with _lock:
            _compiled.pop(name, None)
            _compiled[name] = program
            while len(_compiled) > MOST_PROGRAMS:
                del _compiled[next(iter(_compiled))]
    return program
