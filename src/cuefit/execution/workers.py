"""Spread work over cores or machines through any `concurrent.futures` executor."""

import os
import threading
import zlib
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pickle import PicklingError
from typing import Any, TypeVar

import cloudpickle

from cuefit.errors import InputError
from cuefit.execution.checkpoints import Checkpoint, Folder
from cuefit.execution.fingerprint import own_code, own_modules
from cuefit.execution.runtime import abandoned
from cuefit.progress import Progress, or_default

Result = TypeVar("Result")

_IN_FLIGHT = 1024
"""Tasks handed over at a time: enough for a large cluster, without packing all of a long run."""


@dataclass(frozen=True)
class Workers:
    """Where work runs, who hears of its progress, and where its finished parts are kept."""

    executor: Executor | None = None
    progress: Progress | None = None
    checkpoint: Folder | None = None
    before: int = 0
    after: int = 0
    """The amounts of a run's work that come before and after this stage."""

    def map(
        self, work: Callable[[Any, Any], Any], common: Any, tasks: Sequence[Any], sizes: list[int]
    ) -> list[Any]:
        """Do each task that an earlier run has not finished.

        Parameters
        ----------
        work
            Called as `work(common, task)`.
        common
            What all tasks share.
        tasks
            What differs between the calls.
        sizes
            How much of the progress each task stands for.

        Returns
        -------
        list
            The results, in the order of `tasks`. Those of an earlier run are as JSON gives them
            back, with lists in place of tuples.
        """
        with (
            Checkpoint(self.checkpoint, (work, common), tasks) as checkpoint,
            or_default(self.progress) as progress,
        ):
            results = checkpoint.finished()
            left = [i for i in range(len(tasks)) if i not in results]
            done = self.before + sum(sizes[i] for i in results)
            total = self.before + sum(sizes) + self.after
            if results:
                progress(done, total)
            running = spread_out(work, common, (tasks[i] for i in left), self.executor)
            with closing(running):
                for position, result in running:
                    results[left[position]] = result
                    checkpoint.keep(left[position], result)
                    done += sizes[left[position]]
                    progress(done, total)
        return [results[i] for i in range(len(tasks))]


def spread_out(
    work: Callable[[Any, Any], Result],
    common: Any,
    tasks: Iterable[Any],
    executor: Executor | None = None,
) -> Generator[tuple[int, Result], None, None]:
    """Yield each task's position and `work(common, task)`, as they finish.

    The default is a thread per core; compiled code releases the interpreter's lock. Other
    executors get their work through cloudpickle, so that it may hold models made of closures.
    """
    pending: dict[Future[Result], int] = {}
    with ExitStack() as stack:
        executor = _threads(stack) if executor is None else _checked(executor)
        stack.callback(lambda: [future.cancel() for future in pending])
        call: Any = (work, common)
        if not isinstance(executor, ThreadPoolExecutor):
            call, tasks = (_unpacked, own_code(), _packed_with_code(call)), map(_packed, tasks)
        waiting = enumerate(tasks)
        while True:
            for position, task in islice(waiting, _IN_FLIGHT - len(pending)):
                pending[executor.submit(*call, task)] = position
            if not pending:
                return
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                yield pending.pop(future), future.result()


def _threads(stack: ExitStack) -> Executor:
    """A thread per core. An interruption does not wait for them: they stop at their next step."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    over = threading.Event()
    pool = ThreadPoolExecutor(cores, initializer=abandoned.set, initargs=(over,))
    stack.callback(pool.shutdown, wait=False)
    stack.callback(over.set)
    return pool


def _checked(executor: Any) -> Executor:
    if not hasattr(executor, "submit"):
        raise InputError(f"executor must be a concurrent.futures executor, not {executor!r}.")
    context = executor._mp_context if isinstance(executor, ProcessPoolExecutor) else None
    if context and context.get_start_method() == "fork":
        raise InputError(
            "This pool forks its processes, and JAX hangs in a forked process. Leave executor out "
            'to use every core, or give the pool mp_context=multiprocessing.get_context("spawn").'
        )
    return executor


def _packed(value: Any) -> bytes:
    return zlib.compress(cloudpickle.dumps(value), 1)  # sorted trials shrink many times over


def _packed_with_code(value: Any) -> bytes:
    """The user's modules travel too: a worker that has imported one would not see it edited."""
    known = {*cloudpickle.list_registry_pickle_by_value()}
    with ExitStack() as stack:
        for module in own_modules():
            if module.__name__ not in known:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return _packed(value)
        except (TypeError, PicklingError) as error:
            raise InputError(
                f"Your model cannot be sent to other processes: {error}. Move that object out of "
                "the modules that the model uses, install them as a package on every worker, or "
                "run without an executor or --scheduler."
            ) from error


def _unpack(packed: bytes) -> Any:
    return cloudpickle.loads(zlib.decompress(packed))


_unpack_once = lru_cache(maxsize=8)(_unpack)  # the same functions again need no new tracing


def _unpacked(code: str, call: bytes, task: bytes) -> Any:
    if code != own_code():
        raise InputError("A worker has another version of cuefit. Install the same one on all.")
    work, common = _unpack_once(call)
    return work(common, _unpack(task))
