"""Show that a long run is alive, and how far it has come."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[int, int], None]
"""Called with the amount of work done and the total."""

PATIENCE, LOG_INTERVAL = 3.0, 10.0
"""Seconds: before a call from Python shows its progress, and between the lines of a log."""

_showing = ContextVar("showing", default=False)


@contextmanager
def progress(title: str) -> Iterator[Progress]:
    """For a command: a bar on standard error or, in a log, a line now and then."""
    token = _showing.set(True)
    try:
        with _bar(title) if sys.stderr.isatty() else _log(title) as update:
            yield update
    finally:
        _showing.reset(token)


@contextmanager
def or_default(given: Progress | None) -> Iterator[Progress]:
    """The caller's own or else, at a terminal or in a notebook, one line once a run drags on."""
    watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if given or _showing.get() or not watched:
        yield given or (lambda done, total: None)
        return
    state, shown = _State(), []

    def show() -> None:
        shown.append(f"cuefit: {state}")
        print(f"\r{shown[-1]}", end="", file=sys.stderr, flush=True)

    token = _showing.set(True)
    try:
        with _repeated(show, after=PATIENCE, every=1):
            yield state.update
    finally:
        _showing.reset(token)
        if shown:
            print(f"\r{' ' * max(map(len, shown))}\r", end="", file=sys.stderr, flush=True)


class _State:
    def __init__(self) -> None:
        self.began, self.done, self.total = time.monotonic(), 0, 0

    def update(self, done: int, total: int) -> None:
        self.done, self.total = done, total

    def __str__(self) -> str:
        count = f"{self.done:,} of {self.total:,}" if self.total else "working"
        return f"{count}, after {time.monotonic() - self.began:.0f} s"


@contextmanager
def _repeated(action: Callable[[], None], after: float, every: float) -> Iterator[None]:
    """In a thread, since a single fit may keep the caller's busy for a minute."""
    over = threading.Event()

    def repeat() -> None:
        pause = after
        while not over.wait(pause):
            action()
            pause = every

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


@contextmanager
def _log(title: str) -> Iterator[Progress]:
    print(f"{title} ...", file=sys.stderr)
    state = _State()
    with _repeated(lambda: print(f"  {state}", file=sys.stderr), PATIENCE, LOG_INTERVAL):
        yield state.update


@contextmanager
def _bar(title: str) -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console
    from rich.markup import escape

    columns = (*rich.Progress.get_default_columns(), rich.TimeElapsedColumn())
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
