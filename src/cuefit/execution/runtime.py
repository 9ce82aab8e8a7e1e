"""Run JAX in 64 bits and with a cache on disk, leaving the caller's settings as they were."""

import os
import threading
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.compilation_cache import compilation_cache
from platformdirs import user_cache_dir

from cuefit.execution.traces import traced

_lock = threading.Lock()
_users = 0
_previous: dict[str, Any] = {}
_building: dict[Hashable, threading.Lock] = {}
_compiled: dict[Hashable, Any] = {}


@contextmanager
def numerics() -> Iterator[None]:
    """64-bit JAX for this thread. NumPy stays quiet, because starts may be wild: NaN is checked."""
    with jax.enable_x64(True), np.errstate(all="ignore"):
        yield


def cache_folder() -> Path:
    return Path(os.environ.get("CUEFIT_CACHE") or user_cache_dir("cuefit"))


@contextmanager
def _disk_cache() -> Iterator[None]:
    """JAX's cache is one global setting, so it is ours only while some thread of ours compiles."""
    global _users, _previous
    ours = {
        "jax_compilation_cache_dir": str(cache_folder()),
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    with _lock:
        _users += 1
        if _users == 1:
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
    leaves, structure = jax.tree.flatten(arrays)
    return structure, tuple(np.shape(leaf) for leaf in leaves)


def _compile(lowered: Any) -> Any:
    """By default XLA hands the tiny steps of one descent to other cores, at thrice the cost."""
    try:
        return lowered.compile({"xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"})
    except jax.errors.JaxRuntimeError:  # XLA's options come and go between versions
        return lowered.compile()


def compiled(
    key: Hashable, function: Callable[..., Any], *arguments: Any, keep: bool = False
) -> Any:
    """`function` compiled for these arguments' shapes: once per `key`, whichever thread asks.

    `keep` stores its trace too; it must then return only arrays, tuples and dictionaries.
    """
    shape = shapes(arguments)
    with _building.setdefault((key, shape), threading.Lock()):
        if (key, shape) not in _compiled:
            if keep:
                function = traced(cache_folder(), (key, str(shape)), function, arguments)
            lowered = jax.jit(function).lower(*arguments)
            with _disk_cache():
                _compiled[key, shape] = _compile(lowered)
    return _compiled[key, shape]
