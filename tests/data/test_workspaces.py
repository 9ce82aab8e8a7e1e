"""R and MATLAB files hold more than trials."""

import sys

import numpy as np
import pandas as pd
import pytest
import rdata
from scipy.io import loadmat, savemat

import cuefit

XY = {"features": "x", "response": "r", "task": "estimation"}
TRIALS = np.array([[1.0, 10], [2, 21], [3, 29]])


def test_trials_among_models_functions_and_tables(samples):
    study = cuefit.read(samples / "workspace.RData", **XY)
    np.testing.assert_array_equal(study.response, [10, 21, np.nan, 41])
    trials = study.trials
    np.testing.assert_allclose(trials["z"], (np.arange(1, 5) - 2.5) / np.std([1, 2, 3, 4], ddof=1))
    assert trials[["cues.a", "cues.b"]].to_numpy().tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert study.levels("group")[0].tolist() == [0, 2, 0, 1]
    assert study.levels("group")[1] == ("Bär", "Löwe", "NA")
    assert study.select("ok=true").tolist() == [True, False, False, True]
    assert study.select("keys=j").tolist() == [False, False, False, True]


@pytest.mark.parametrize("name", ["scaled-column.rds", "with-a-model.RData"])
def test_a_scaled_column_or_a_model_does_no_harm(samples, name):
    study = cuefit.read(samples / name, **XY)
    assert study.stimuli.ravel().tolist() == [1, 2, 3, 4, 5, 6]
    assert study.response.tolist() == [11, 19, 31, 39, 52, 58]


def test_the_tables_of_a_list_are_picked_or_stacked(samples, refusal):
    path = samples / "unnamed-list.rds"
    first, second = rdata.read_rds(path)
    assert "several tables: 1, 2. Pick one with --sheet" in refusal(path, **XY)
    assert cuefit.read(path, sheet="2", **XY).response.tolist() == second["r"].tolist()
    both = cuefit.read(path, sheet="*", **XY)
    assert both.response.tolist() == [*first["r"], *second["r"]]
    assert len(both.groups) == 2
    named = cuefit.read(
        samples / "workspace.RData",
        sheet="people.*",
        file_names="*#people.{participant}",
        features="size",
        response="price",
        task="estimation",
    )
    assert named.groups["participant"].tolist() == ["ann", "bob"]
    assert named.response.tolist() == [5, 7, 6, 8]


def test_a_page_a_person(samples):
    path = samples / "people-as-pages.mat"
    pages = loadmat(path)["trials"]
    for sheet in (None, "trials"):
        study = cuefit.read(path, sheet=sheet, columns="x,y,cat,r", features="x,y", response="r")
        assert study.groups["participant"].tolist() == [f"people-as-pages#{i}" for i in (1, 2, 3)]
        for person in range(3):
            np.testing.assert_array_equal(
                study.stimuli[study.group == person], pages[:, :2, person]
            )
    in_r = cuefit.read(samples / "workspace.RData", sheet="pages", columns="x,r", **XY)
    assert (in_r.response.tolist(), in_r.group.tolist()) == ([10, 20, 11, 21], [0, 0, 1, 1])


def test_a_cell_or_a_struct_a_person(tmp_path):
    cells = np.empty(2, dtype=object)
    cells[:] = [TRIALS, TRIALS[:2] + 1]
    people = np.array([(i, *each.T) for i, each in enumerate(cells)], "O,O,O")
    people.dtype.names = ("id", "x", "r")
    savemat(tmp_path / "a.mat", {"cells": cells})
    savemat(tmp_path / "b.mat", {"people": people})
    for study in (
        cuefit.read(tmp_path / "a.mat", sheet="cells.*", columns="x,r", **XY),
        cuefit.read(tmp_path / "b.mat", sheet="*", participant="id", **XY),
    ):
        assert study.response.tolist() == [10, 21, 29, 11, 22]
        assert study.group.tolist() == [0, 0, 0, 1, 1]


def test_a_struct_a_trial_may_hold_a_mouse_path(tmp_path):
    trials = np.array([(x, r, np.arange(5.0), np.ones(5)) for x, r in TRIALS], "O,O,O,O")
    trials.dtype.names = ("x", "r", "across", "down")
    savemat(tmp_path / "a.mat", {"trials": trials})
    assert cuefit.read(tmp_path / "a.mat", **XY).response.tolist() == [10, 21, 29]


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_matlab_tables_and_the_newer_format(tmp_path, version):
    matio = pytest.importorskip("matio", reason="mat-io of the formats extra is not installed")
    path = str(tmp_path / "a.mat")
    table = pd.DataFrame({"size": [1.0, 2.0], "price": [5.0, 7.0]})
    matio.save_to_mat(path, {"trials": TRIALS, "prices": table}, version=version)
    matrix = cuefit.read(path, sheet="trials", columns="x,r", **XY)
    assert matrix.response.tolist() == [10, 21, 29]
    prices = cuefit.read(path, features="size", response="price", task="estimation")
    assert prices.response.tolist() == [5, 7]


def test_without_the_extra_matlab_objects_are_named_and_the_rest_is_read(
    samples, monkeypatch, refusal
):
    monkeypatch.setitem(sys.modules, "matio", None)
    path = samples / "with-objects.mat"
    study = cuefit.read(path, columns="x,r", **XY)
    assert study.response.tolist() == [10, 21, 29]
    assert "'prices' was not read" in " ".join(study.notes)
    assert "'name' was not read" in " ".join(study.notes)
    assert "pip install 'cuefit[formats]'" in refusal(path, sheet="prices")
