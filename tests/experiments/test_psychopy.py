"""The trial lists, as PsychoPy loads them: by its real loader if CUEFIT_PSYCHOPY is set."""

import json
import os
import subprocess
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from cuefit.experiments import PRESETS, additive, experiment, export

REAL_LOADER = """
import json, sys
from psychopy.data import importConditions
from psychopy.experiment.exports import NameSpace
rows = importConditions(sys.argv[1])
assert not set(rows[0]) & set(NameSpace(None).all)
with open(sys.argv[2], "w") as out:
    json.dump([{name: str(cell) for name, cell in row.items()} for row in rows], out)
"""


def by_the_loaders_rules(cell):
    if not isinstance(cell, str):
        return None if pd.isna(cell) else cell
    with suppress(ValueError):
        return float(cell.replace(",", "."))
    cell = cell.replace("\\n", "\n")
    return eval(cell) if cell.startswith("[") and cell.endswith("]") else cell


def loaded(planned, folder):
    """The first list's cells as Builder displays them, and as it compares them with a key."""
    export(planned, folder)
    path = folder / "lists/participant-001-session-1.csv"
    if python := os.environ.get("CUEFIT_PSYCHOPY"):
        subprocess.run([python, "-c", REAL_LOADER, path, folder / "rows.json"], check=True)
        return pd.DataFrame(json.loads((folder / "rows.json").read_text()))
    return pd.read_csv(path).astype(object).map(lambda cell: str(by_the_loaders_rules(cell)))


def assert_as_planned(planned, folder):
    trials = planned.trials(1).rename(columns={"session": "session_number"})
    expected = trials.astype(object).map(lambda cell: str(None if cell == "" else cell))
    assert loaded(planned, folder).to_dict("list") == expected.to_dict("list")


@pytest.mark.parametrize("preset", [*PRESETS][::3])
def test_the_presets_load_as_planned(preset, tmp_path):
    assert_as_planned(experiment(preset=preset, participants=1), tmp_path)


AWKWARD = [
    *("-5 °C", "None", "NA", "n/a", "null", "nan", "007", "1,5", "1.50", "inf", "TRUE", "12"),
    *("=1+1", "@home", "+", "[1 + 1]", "[']", "'tis", 'a "b", c', r"C:\new", "two\nlines"),
    *("1_000", "#N/A", "<NA>", "-1.#IND", "3 rooms", "(a)", "ü", "1e3", "['a'][0]"),
]


def test_cue_words_are_shown_as_given_and_no_spreadsheet_runs_them(tmp_path):
    cues = pd.DataFrame(np.reshape(AWKWARD, (-1, 3)), columns=["name", "first", "second"])
    items = additive([1] * 10).iloc[[0, 1023]]
    planned = experiment(items, cues=cues, participants=1, blocks=1)
    assert set(planned.trials(1).filter(regex="_name|_text").stack()) == set(AWKWARD)
    assert_as_planned(planned, tmp_path)
    cells = pd.read_csv(tmp_path / "lists/participant-001-session-1.csv", dtype=str).stack()
    assert not cells.dropna().str.match(r"\s*[=+\-@]").any()


@pytest.mark.parametrize("keys", ["1,2,3", "1,2,k"])
def test_digit_keys_stay_keys_beside_an_item_without_a_category(keys, tmp_path):
    items = pd.DataFrame({"length": [50, 100, 150, 200], "angle": 9, "category": [*"123", ""]})
    items = items.assign(set=["training"] * 3 + ["test"])
    planned = experiment(items, keys=keys, participants=1, trials=12)
    assert set(loaded(planned, tmp_path).correct_key) == {*keys.split(","), "None"}
    assert_as_planned(planned, tmp_path)
