import os
import shlex
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests themselves fill the cores
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data, which is not part of this project."""
    if not os.environ.get("CUEFIT_SHARED"):
        pytest.skip("CUEFIT_SHARED is not set")
    return Path(os.environ["CUEFIT_SHARED"]).resolve()


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder: its exit status, and all that it printed."""
    from cuefit.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        words = [word for each in arguments for word in _words(each)]
        return main(words), "".join(capsys.readouterr())

    return run


def _words(argument):
    return shlex.split(argument) if isinstance(argument, str) else [str(argument)]
