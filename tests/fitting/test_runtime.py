"""The cache on disk may save time, but can neither stop a run nor change its result."""

import os
import subprocess
import sys

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.execution import runtime

SCRIPT = """
import cuefit
options = dict(features="cue1,cue2", response="response", feedback="criterion")
options |= dict(where="participant=p06", train="all", memory_by="none")
print(cuefit.fit(cuefit.example("judgments"), "exemplar-simple", **options).table["bic"].item())
"""


def test_a_damaged_or_unwritable_cache_changes_nothing(tmp_path):
    def run(cache):
        environment = {**os.environ, "CUEFIT_CACHE": str(cache)}
        done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return float(done.stdout)

    expected, files = run(tmp_path), sorted(tmp_path.iterdir())
    assert files
    assert run(tmp_path) == expected
    assert sorted(tmp_path.iterdir()) == files
    for file in files:
        file.write_bytes(file.read_bytes()[:200])
    assert run(tmp_path) == expected
    assert run(files[0] / "below a file") == expected


def test_a_full_cache_loses_the_programs_used_longest_ago_and_no_other_file(tmp_path, monkeypatch):
    for used, name in enumerate(["notes", "jit_b-cache", "jit_c-cache", "jit_a-cache"]):
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (used, 0))
    monkeypatch.setattr(runtime, "CACHE_BYTES", 250)
    monkeypatch.setenv("CUEFIT_CACHE", str(tmp_path))
    assert runtime.compiled(tmp_path, jnp.negative, np.ones(1))(np.ones(1)) == -1
    left = {file.name for file in tmp_path.iterdir()}
    assert left > {"notes", "jit_c-cache", "jit_a-cache"}
    assert "jit_b-cache" not in left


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


def test_only_the_programs_used_last_stay_loaded(monkeypatch):
    monkeypatch.setattr(runtime, "MOST_PROGRAMS", 2)
    monkeypatch.setattr(runtime, "_compiled", {})
    for name in "abac":
        assert runtime.compiled(name, jnp.negative, np.ones(1))(np.ones(1)) == -1
    assert [name for name, _ in runtime._compiled] == ["a", "c"]


def test_an_option_that_the_compiler_no_longer_has_is_dropped(monkeypatch, tmp_path):
    monkeypatch.setitem(runtime.COMPILER_OPTIONS, "xla_cpu_of_another_year", True)
    assert runtime.compiled(tmp_path, jnp.exp, np.zeros(1))(np.zeros(1)) == 1
