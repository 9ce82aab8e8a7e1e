import io
import json
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import rdata
from scipy.io import savemat

import cuefit

XY = {"features": "x", "response": "y", "task": "estimation"}


def records(frame):
    return json.loads(frame.to_json(orient="records"))


def titled_workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Collected in spring"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Trials", index=False, startrow=3, startcol=1)
        book.sheets["Trials"]["A1"] = "Experiment 1"


def matlab_struct(frame, path):
    savemat(path, {"data": {name: cells.fillna("").to_numpy() for name, cells in frame.items()}})


def for_r(frame):
    return frame.astype(dict.fromkeys(["subj", "language", "cat", "resp"], object)).fillna("NA")


WRITERS = {
    "a.xlsx": titled_workbook,
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.sav": lambda frame, path: pyreadstat.write_sav(frame, str(path)),
    "a.rds": lambda frame, path: rdata.write_rds(path, for_r(frame)),
    "a.RData": lambda frame, path: rdata.write_rda(path, {"d": for_r(frame)}, compression="xz"),
    "a.mat": matlab_struct,
    "list.json": lambda frame, path: frame.to_json(path, orient="records"),
    "list.json.gz": lambda frame, path: frame.to_json(path, orient="records"),
    "jspsych.txt": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "key.json": lambda frame, path: path.write_text(json.dumps({"trials": records(frame)})),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "jatos.json": lambda frame, path: path.write_text(
        "\r".join(json.dumps(records(part)) for _, part in frame.groupby("subj"))
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_study(tmp_path, simulated, assert_same, name):
    frame, options = simulated(1)
    WRITERS[name](frame, tmp_path / name)
    assert_same(cuefit.read(tmp_path / name, **options), cuefit.read(frame, **options))


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith(".txt")])
def test_a_damaged_file_gets_a_message(tmp_path, simulated, refusal, name):
    frame, options = simulated(1)
    path = tmp_path / name
    WRITERS[name](frame, path)
    path.write_bytes(path.read_bytes()[:200])
    assert f"{name} cannot be read as" in refusal(path, **options)


def test_frames_of_any_kind_give_the_same_study(simulated, assert_same):
    frame, options = simulated(2)
    before = frame.copy()
    plain = cuefit.read(frame, **options)
    others = [
        pl.DataFrame(records(frame)).with_columns(extra=pl.struct("size", "rt")),
        frame.convert_dtypes(),
        frame.astype({"cat": "category", "resp": "category"}),
        frame.set_index("subj"),
        frame.set_axis([0] * len(frame)),
    ]
    for other in others:
        assert_same(cuefit.read(other, **options), plain)
    pd.testing.assert_frame_equal(frame, before)


def test_a_matrix_takes_its_names_from_columns(tmp_path, refusal):
    path = tmp_path / "a.mat"
    savemat(path, {"trials": [[1, 10], [2, 20]], "screen": np.eye(3), "seed": 5})
    assert cuefit.read(path, columns="x,y", **XY).response.tolist() == [10, 20]
    assert "name them with --columns" in refusal(path, sheet="trials", **XY)


def test_several_sheets_are_chosen_or_stacked(tmp_path, refusal):
    path = tmp_path / "a.xlsx"
    with pd.ExcelWriter(path) as book:
        for name, y in (("ann", 10), ("bob", 20)):
            pd.DataFrame({"x": [1, 2], "y": y}).to_excel(book, sheet_name=name, index=False)
    assert "several tables: ann, bob. Pick one with --sheet" in refusal(path, **XY)
    assert "Did you mean 'bob'?" in refusal(path, sheet="bop", **XY)
    assert cuefit.read(path, sheet="Bob", **XY).response.tolist() == [20, 20]
    both = cuefit.read(path, sheet="*", file_names="*#{participant}", **XY)
    assert both.groups["participant"].tolist() == ["ann", "bob"]
    taught = cuefit.read(path, sheet="ann", exemplars=f"{path}#bob", **XY)
    assert taught.exemplars.feedback.tolist() == [20, 20]


def test_text_in_a_sheet_is_as_doubtful_as_in_a_file(tmp_path, refusal):
    pd.DataFrame({"x": ["0,5", "1,5"], "y": ["1.250", "900"]}).to_excel(tmp_path / "a.xlsx")
    assert "row 2, column 'y': '1.250' could be two" in refusal(tmp_path / "a.xlsx", **XY)


def test_spss_value_labels_reveal_a_test_phase(tmp_path):
    frame = pd.DataFrame({"x": [1, 2], "y": [3, 4], "crit": [5, 6], "phase": [1, 2]})
    labels = {"phase": {1: "training", 2: "test"}}
    pyreadstat.write_sav(frame, str(tmp_path / "a.sav"), variable_value_labels=labels)
    study = cuefit.read(tmp_path / "a.sav", feedback="crit", **XY)
    assert "--train phase_label=training" in study.questions.get("train")


def test_a_missing_extra_is_named(write, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    content = io.BytesIO()
    openpyxl.Workbook().save(content)
    message = refusal(write(content.getvalue(), "a.xlsx"), **XY)
    assert "needs python_calamine. Run: pip install 'cuefit[formats]'" in message
