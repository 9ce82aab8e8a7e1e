import functools
import http.server
import os
import shutil
import subprocess
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
import pytest
from experiments.taking_part import program
from playwright.sync_api import expect, sync_playwright

from cuefit.experiments import experiment, export
from cuefit.experiments.jspsych import PACKAGES

expect.set_options(timeout=20_000)

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Screens that wait up to a second for a double press to pass need not keep a test waiting.
HURRY = """{
  const wait = setTimeout;
  window.hurry = true;
  window.setTimeout = (f, ms, ...rest) => wait(f, hurry && ms <= 1000 ? ms / 50 : ms, ...rest);
}"""


@pytest.fixture(scope="session")
def node_modules():
    """The pinned jsPsych packages, installed once into the user's cache."""
    cache = platformdirs.user_cache_path("cuefit-tests", ensure_exists=True)
    installed = cache / "-".join(package.rpartition("@")[2] for package in PACKAGES)
    if not installed.exists():
        with TemporaryDirectory(dir=cache) as scratch:
            quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
            command = [program("npm"), "install", "--prefix", scratch, *quiet, *PACKAGES]
            subprocess.run(command, check=True)
            if not installed.exists():  # another test process may have been quicker
                (Path(scratch) / "node_modules").rename(installed)
    return installed


@pytest.fixture(scope="module")
def browser():
    # The headless shell is Chromium without its windows, which cost more than the tests do.
    preferred = os.environ.get("CUEFIT_CHROMIUM") or shutil.which("chromium-headless-shell")
    chromium = program("chromium", preferred)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
        yield launched
        launched.close()


@pytest.fixture
def context(browser):
    """A fresh browser profile. A script error or a request to another host fails the test."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(20_000)
    context.add_init_script(HURRY)
    context.route(lambda url: not url.startswith(("file:", "blob:", "http://127.0.0.1:")), refuse)
    context.on("weberror", lambda error: faults.append(error.error))
    yield context
    context.close()
    assert not faults


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture
def exported(tmp_path, node_modules):
    """Export an offline task into `tmp_path / "study"`, and return the address of its page."""

    def make(items=None, **options):
        options = {"participants": 2, "jspsych": node_modules} | options
        export(experiment(items, **options), tmp_path / "study")
        return (tmp_path / "study/task/index.html").as_uri()

    return make


@pytest.fixture
def site(tmp_path):
    """The address of a web server for `tmp_path`."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    handler = functools.partial(Quiet, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def photograph():
    """Save a screenshot, if CUEFIT_SCREENSHOTS names a folder for it."""
    folder = os.environ.get("CUEFIT_SCREENSHOTS")
    return lambda page, name: folder and page.screenshot(path=Path(folder) / f"{name}.png")
