"""The same results from threads, processes and a cluster, and after an interruption."""

import importlib
import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import jax
import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.cli.main import main
from cuefit.execution import checkpoints, runtime, workers
from cuefit.execution.fingerprint import Fingerprints

ANALYSIS = cuefit.example("judgments").with_suffix(".toml")
MODELS = "mapping,unit-weight"


def plan(**options):
    return cuefit.read_analysis(ANALYSIS, **{"models": MODELS, "bootstrap": 40, **options})


def same(first, second, tables=("table", "parameters", "predictions", "folds")):
    for name in tables:
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


@pytest.fixture(scope="module")
def fits():
    return cuefit.run(plan())


def scaled(factor):
    """A model that only cloudpickle can carry, and that JAX must compile."""

    @cuefit.model(task="estimation", memory="none", parameters={"b": cuefit.Range(typical=(0, 9))})
    def tally(p, x):
        return factor * p["b"] * x.probes.sum(-1)

    return tally


@pytest.fixture(scope="module")
def own():
    return cuefit.run(plan(own=[scaled(2)], models="tally", bootstrap=None))


def test_a_process_pool_gives_the_same_fits(own):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        same(cuefit.run(own.plan, executor=pool), own)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="nothing forks here")
def test_a_pool_that_forks_is_refused(own):
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    with pool, pytest.raises(cuefit.InputError, match=r'get_context\("spawn"\)'):
        cuefit.run(own.plan, executor=pool)


def test_a_worker_sees_an_edit_of_a_module_that_it_has_used(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for factor in (2, 30):
            (tmp_path / "lab.py").write_text(f"def work(common, task): return {factor} * task")
            importlib.invalidate_caches()
            monkeypatch.delitem(sys.modules, "lab", raising=False)
            work = importlib.import_module("lab").work
            assert workers.Workers(pool).map(work, None, [1], [1]) == [factor]
        monkeypatch.setattr("lab.lock", threading.Lock(), raising=False)
        with pytest.raises(cuefit.InputError, match=r"cannot be sent.*lock"):
            workers.Workers(pool).map(work, sys.modules["lab"], [1], [1])


def test_something_else_than_an_executor_is_refused():
    with pytest.raises(cuefit.InputError, match="must be a concurrent"):
        cuefit.run(plan(), executor=4)


@pytest.fixture(scope="module")
def dask():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as running:
        yield running


def test_commands_write_the_same_files_from_a_cluster(dask, tmp_path):
    for out, where in (("here", []), ("there", ["--scheduler", dask.scheduler_address])):
        fit, recovery = str(tmp_path / out / "fit"), str(tmp_path / out / "recovery")
        options = ["--models", MODELS, "--where", "participant=p01,p02", "--bootstrap", "40"]
        assert main(["fit", str(ANALYSIS), *options, "--no-report", "--out", fit, *where]) == 0
        options = ["--simulations", "4", "--lengths", "2", "--no-report"]
        assert main(["recover", fit, *options, "--out", recovery, *where]) == 0
    files = [file.relative_to(tmp_path / "here") for file in tmp_path.glob("here/*/*.csv")]
    assert len(files) > 10
    for file in files:
        assert (tmp_path / "here" / file).read_bytes() == (tmp_path / "there" / file).read_bytes()
    assert any(name.startswith("unpacked") for name in dask.scheduler.task_prefixes)


def test_a_worker_killed_midway_loses_nothing(dask, fits, own):
    process, killed = dask.workers[0].process.process, []

    def kill(done, total):
        busy = dask.scheduler.workers[dask.workers[0].worker_address] if not killed else None
        if busy and busy.processing and done > total / 5:
            killed.append(done / total)
            process._process.kill()

    with cuefit.cluster(dask.scheduler_address) as executor:
        same(cuefit.run(fits.plan, executor=executor, progress=kill), fits)
        same(cuefit.run(own.plan, executor=executor), own)
    assert 0 < killed[0] < 1
    assert process.exitcode not in (None, 0)


def test_a_worker_with_other_code_is_refused(dask, monkeypatch):
    monkeypatch.setattr(workers, "own_code", lambda: "another")
    with (
        cuefit.cluster(dask.scheduler_address) as executor,
        pytest.raises(cuefit.InputError, match="another version"),
    ):
        cuefit.run(plan(bootstrap=None), executor=executor)


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, capsys, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("cuefit.execution.cluster.TIMEOUT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert main(["fit", str(ANALYSIS), "--scheduler", address, "--out", str(tmp_path)]) == 2
    assert f"No Dask scheduler answers at '{address}'" in capsys.readouterr().err


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(cuefit.InputError, match=r'pip install "\.\[cluster\]"'), cuefit.cluster(""):
        pass


class Counting(ThreadPoolExecutor):
    tasks = 0

    def submit(self, *call):
        self.tasks += 1
        return super().submit(*call)


def counted(function, *given, **options):
    with Counting(1) as pool:
        return function(*given, executor=pool, **options), pool.tasks


def interrupt(done, total):
    if done > total / 2:
        raise KeyboardInterrupt


@pytest.fixture
def long_run(monkeypatch):
    monkeypatch.setattr(checkpoints, "PATIENCE", 0)


def test_an_interrupted_fit_resumes(long_run, tmp_path):
    def fresh():
        return plan(where="participant=p01,p02,p03", cross_validate=True, repeats=1)

    whole, tasks = counted(cuefit.run, fresh())
    with pytest.raises(KeyboardInterrupt):
        cuefit.run(fresh(), progress=interrupt, checkpoint=tmp_path)
    kept = sorted(tmp_path.iterdir())
    assert all(json.loads(file.read_text()) for file in kept)
    kept[0].write_bytes(kept[0].read_bytes()[:-9])  # as a power cut would leave it
    heard = []
    resumed, left = counted(
        cuefit.run, fresh(), checkpoint=tmp_path, progress=lambda *n: heard.append(n)
    )
    assert 1 < left == tasks - len(kept) + 1 < tasks
    assert heard == sorted(heard)
    assert heard[-1][0] == heard[-1][1]
    same(resumed, whole)


def test_an_interrupted_recovery_resumes(long_run, fits, tmp_path):
    recover, options = cuefit.inference.recover, {"simulations": 3, "lengths": "2,3"}
    whole, tasks = counted(recover, fits, **options)
    with pytest.raises(KeyboardInterrupt):
        recover(fits, progress=interrupt, checkpoint=tmp_path, **options)
    resumed, left = counted(recover, fits, checkpoint=tmp_path, **options)
    assert 0 < left < tasks / 2
    same(resumed, whole, ("fits", "estimates", "confusion"))
    assert counted(recover, fits, checkpoint=tmp_path, seed=1, **options)[1] == tasks


def test_changed_data_or_settings_reuse_nothing(long_run, tmp_path):
    def tasks(last=4.0, **options):
        trials = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, last]})
        options |= {"features": "x", "response": "y", "checkpoint": tmp_path}
        return counted(cuefit.fit, trials, "regression", **options)[1]

    assert [tasks(), tasks(), tasks(4.001), tasks(fix={"sigma": 2}), tasks()] == [1, 0, 1, 1, 0]


def test_the_command_resumes_and_then_tidies_up(long_run, tmp_path, monkeypatch, capsys):
    command = ["fit", str(ANALYSIS), "--models", MODELS, "--no-report", "--out", str(tmp_path)]
    with monkeypatch.context() as patch:
        patch.setattr(cuefit, "save", lambda *_, **__: interrupt(1, 1))
        assert main(command) == 130
    monkeypatch.setattr("cuefit.fitting.solving.solve", None)
    assert main(command) == 0
    assert "Resuming" in capsys.readouterr().err
    assert not list(tmp_path.glob(".cuefit-*"))


ENDLESS = """
import jax, os, sys, time
import cuefit.fitting.solving as fitting
from cuefit.cli.main import program

def solve(candidate, cases, solve=fitting.solve):
    if candidate.name == "mean":
        time.sleep(0.3)
        print("stuck", flush=True)
        jax.lax.while_loop(lambda x: x > 0, lambda x: x + 1, 1.0).block_until_ready()
    return solve(candidate, cases)

fitting.solve, os.sched_getaffinity = solve, lambda _: {0}
sys.exit(program())
"""


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_ends_the_command_inside_compiled_code_and_keeps_the_finished_chunks(tmp_path):
    arguments = ["fit", ANALYSIS, "--models", "regression,mean", "--out", tmp_path]
    command = [sys.executable, "-c", ENDLESS, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"stuck\n"
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.wait(2) == 130
        finally:
            process.kill()
    assert list(tmp_path.glob(".cuefit-unfinished/**/*.json"))


def test_the_threads_of_an_interrupted_run_stop_by_themselves(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    started, ended = threading.Event(), threading.Event()

    def work(_, steps):
        if not steps:
            return started.wait()
        started.set()
        try:
            for _ in range(steps):
                runtime.compiled("negative", jax.numpy.negative, 1.0)
                time.sleep(0.01)
        finally:
            ended.set()

    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        workers.Workers(progress=interrupt).map(work, None, [0, 2000], [2, 1])
    assert ended.wait(10)
    assert time.monotonic() - began < 10


def test_a_short_run_neither_hashes_nor_writes(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "monotonic", lambda: 0)
    monkeypatch.setattr(Fingerprints, "__call__", None)
    cuefit.run(plan(bootstrap=None), checkpoint=tmp_path / "kept")
    assert not list(tmp_path.iterdir())


SOURCE = """
import jax, numpy as np
from dataclasses import dataclass
POWER, WEIGHTS = 2, np.array([1, 3])
@dataclass
class Shift:
    by: float = 4
    def __call__(self, x): return x + self.by - 5
shift = Shift()
@jax.jit
def helper(x, scale=6): return scale * x**POWER + 7
def predict(p, x): return [shift(helper(x)) @ WEIGHTS for _ in {"a", "b"}][0] * 8
"""


@pytest.mark.parametrize("digit", "2345678")
def test_any_edit_of_an_imported_model_changes_its_fingerprint(tmp_path, monkeypatch, digit):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def fingerprint(source):
        (tmp_path / "mine.py").write_text(source)
        try:
            return Fingerprints()(importlib.import_module("mine").predict)
        finally:
            del sys.modules["mine"]

    assert fingerprint(SOURCE) == fingerprint("# A comment\n" + SOURCE)
    assert fingerprint(SOURCE) != fingerprint(SOURCE.replace(digit, "9"))


def test_fingerprints_tell_closures_apart_and_never_match_what_they_cannot_read():
    assert Fingerprints()(scaled(2)) == Fingerprints()(scaled(2)) != Fingerprints()(scaled(3))
    assert Fingerprints()(scaled(jax.numpy.ones(2))) != Fingerprints()(scaled(np.zeros(2)))
    locked = scaled(threading.Lock())
    assert Fingerprints()(locked) != Fingerprints()(locked)


def test_built_in_models_have_the_same_fingerprint_in_another_process():
    code = (
        "import cuefit; from cuefit.execution.fingerprint import Fingerprints\n"
        "found = Fingerprints()([cuefit.find_model(m) for m in cuefit.list_models()['model']])\n"
    )
    here = {}
    exec(code, here)
    there = subprocess.check_output(
        [sys.executable, "-c", code + "print(found)"], env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert there.decode().strip() == here["found"]
