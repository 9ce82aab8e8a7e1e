"""Spread work over cores or machines through any `concurrent.futures` executor."""

import os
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
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pickle import PicklingError
from typing import Any, TypeVar

import cloudpickle

from cuefit.errors import InputError
from cuefit.execution.checkpoints import Checkpoint, Folder
from cuefit.execution.fingerprint import own_code, own_modules

Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""Called with the amount of work done and the total."""

_IN_FLIGHT = 1024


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
        """`work(common, task)` for each task, in order. Results that were kept are as JSON
        gives them back, with lists in place of tuples."""
        with closing(Checkpoint(self.checkpoint, (work, common), tasks)) as checkpoint:
            results = checkpoint.finished()
            left = [i for i in range(len(tasks)) if i not in results]
            done = self.before + sum(sizes[i] for i in results)
            total = self.before + sum(sizes) + self.after
            if results and self.progress:
                self.progress(done, total)
            running = spread_out(work, common, (tasks[i] for i in left), self.executor)
            with closing(running):
                for position, result in running:
                    results[left[position]] = result
                    checkpoint.keep(left[position], result)
                    done += sizes[left[position]]
                    if self.progress:
                        self.progress(done, total)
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
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"executor must be a concurrent.futures executor, not {executor!r}.")
    pending: dict[Future[Result], int] = {}
    with ExitStack() as stack:
        executor = _usable(executor, stack)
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


def _usable(executor: Any, stack: ExitStack) -> Executor:
    if executor is None:
        cores = getattr(os, "sched_getaffinity", lambda _: range(os.cpu_count() or 1))(0)
        return stack.enter_context(ThreadPoolExecutor(len(cores)))
    context = executor._mp_context if isinstance(executor, ProcessPoolExecutor) else None
    if context and context.get_start_method() == "fork":
        # JAX hangs in a forked process, so fresh ones stand in. Unlike spawned processes, loky's
        # do not run the user's script again, which a script written for fork would not expect.
        from joblib.externals import loky

        like = {
            name: getattr(executor, f"_{name}")
            for name in ("max_workers", "initializer", "initargs")
        }
        return stack.enter_context(loky.ProcessPoolExecutor(**like))
    return executor


def _packed(value: Any) -> bytes:
    return zlib.compress(cloudpickle.dumps(value), 1)  # sorted trials shrink many times over


def _packed_with_code(value: Any) -> bytes:
    """The user's modules travel too: a worker that has imported one would not see it edited."""
    known = {*cloudpickle.list_registry_pickle_by_value()}
    with ExitStack() as stack, suppress(TypeError, PicklingError):  # one may hold a lock, say
        for module in own_modules():
            if module.__name__ not in known:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return _packed(value)
    return _packed(value)


def _unpack(packed: bytes) -> Any:
    return cloudpickle.loads(zlib.decompress(packed))


_unpack_once = lru_cache(maxsize=8)(_unpack)  # the same functions again need no new tracing


def _unpacked(code: str, call: bytes, task: bytes) -> Any:
    if code != own_code():
        raise InputError("A worker has another version of cuefit. Install the same one on all.")
    work, common = _unpack_once(call)
    return work(common, _unpack(task))
