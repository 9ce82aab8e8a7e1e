"""The cache on disk may save time, but can neither stop a run nor change its result."""

import os
import subprocess
import sys

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.execution.traces import traced
from cuefit.models.exemplar_classification import gcm

SCRIPT = """
import cuefit
options = dict(features="cue1,cue2", response="response", feedback="criterion")
print(cuefit.fit(cuefit.example("judgments"), "exemplar-simple", **options).table["bic"].item())
"""


def test_a_damaged_or_unwritable_cache_changes_nothing(tmp_path):
    def run(cache):
        environment = {**os.environ, "CUEFIT_CACHE": str(cache)}
        done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return float(done.stdout)

    expected, files = run(tmp_path), sorted(tmp_path.iterdir())
    assert len(files) >= 2
    assert run(tmp_path) == expected
    assert sorted(tmp_path.iterdir()) == files
    for file in files:
        file.write_bytes(file.read_bytes()[:200])
    assert run(tmp_path) == expected
    assert run(files[0] / "below a file") == expected


def test_traces_are_kept_per_option_and_never_for_a_users_code(tmp_path):
    for key in (gcm("euclidean").predict, gcm("city-block").predict, gcm("city-block").predict):
        traced(tmp_path, key, jnp.sin, (np.ones(2),))
    assert len(list(tmp_path.iterdir())) == 2
    assert traced(tmp_path, lambda p, x: x, jnp.sin, (np.ones(2),)) is jnp.sin


def test_a_variable_that_a_unit_reads_may_change_between_fits():
    size = [1.0]
    gain = cuefit.Range(0, typical=(0.2, 5), log=True, unit=lambda s, p: size[0] + 0 * s.rt)

    @cuefit.model(task="estimation", memory="none", parameters={"gain": gain})
    def proportional(p, x):
        return p["gain"] * x.probes[:, 0]

    trials = pd.DataFrame({"x": [1, 2, 3, 4], "y": [2.0, 4.0, 6.0, 8.0]})
    for size[0] in (1.0, 3.0):
        fits = cuefit.fit(trials, proportional, features="x", response="y")
        assert fits.parameters["value"][0] == pytest.approx(2)
