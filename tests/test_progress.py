import io
import sys
import threading

import pytest

from cuefit import progress
from cuefit.execution.workers import Workers


class Screen(io.StringIO):
    """Standard error, which lets a task wait until something has been written."""

    def __init__(self, terminal):
        super().__init__()
        self.isatty, self.counted = lambda: terminal, threading.Event()

    def write(self, text):
        if "after" in text:
            self.counted.set()
        return super().write(text)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0.01)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)


def test_a_single_long_task_shows_that_it_is_alive_and_leaves_a_clean_line(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Screen(terminal=True))
    assert Workers().map(lambda _, task: screen.counted.wait(30), None, [0], [1]) == [True]
    *_, last_shown, blank, rest = screen.getvalue().split("\r")
    assert last_shown.startswith("cuefit: working, after")
    assert (blank, rest) == (" " * len(last_shown), "")


def test_a_command_writes_lines_into_a_log(monkeypatch):
    monkeypatch.setattr(sys, "stderr", log := Screen(terminal=False))
    monkeypatch.setattr(progress, "LOG_INTERVAL", 0.01)
    with progress.progress("Fitting") as update:
        update(1200, 5000)
        while "1,200 of 5,000" not in log.getvalue():
            log.counted.clear()
            assert log.counted.wait(30)
    assert log.getvalue().startswith("Fitting ...\n")


@pytest.mark.parametrize(("terminal", "own"), [(False, None), (True, lambda *_: None)])
def test_python_is_silent_in_a_log_or_with_a_callback(monkeypatch, terminal, own):
    monkeypatch.setattr(sys, "stderr", screen := Screen(terminal))
    with progress.or_default(own):
        assert not screen.counted.wait(0.1)
    assert screen.getvalue() == ""
