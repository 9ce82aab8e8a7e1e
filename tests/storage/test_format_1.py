"""What users stored with cuefit 0.1.0 opens whole, and gives the numbers that it gave."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.storage import format_1

HOME = Path(__file__).parent / "format-1"
CASES = sorted(file.parent.name for file in HOME.glob("*/analysis.toml"))
SCORES = ["n", "n_parameters", "log_likelihood", "bic", "wssd"]


GAINS = {"probed": [0, 0.0277]}
"""In log likelihood, for each fit of a folder in which the old search missed an optimum."""


def same_numbers(fits, saved, gains=0):
    columns = [*saved.about.keys, "model", *SCORES]
    expected = saved.table[columns].copy()
    expected["log_likelihood"] += gains
    expected["bic"] -= 2 * np.array(gains)
    pd.testing.assert_frame_equal(fits.table[columns], expected, check_dtype=False, atol=1e-3)


def described(plan):
    candidates = [(c.name, c.memory, c.units, c.response, c.settings) for c in plan.candidates]
    return plan.study.reading.given(), candidates


@pytest.mark.parametrize("case", CASES)
def test_a_folder_reruns_to_its_numbers_and_so_does_its_copy_in_format_2(case, tmp_path):
    saved = cuefit.load(HOME / case)
    fits = cuefit.run(saved.plan)
    same_numbers(fits, saved, GAINS.get(case, 0))
    assert sum("format = 2" in note for note in saved.plan.notes) == 1
    cuefit.save(fits, tmp_path, report=False)
    assert (tmp_path / "analysis.toml").read_text().startswith("format = 2")
    assert described(cuefit.read_analysis(tmp_path)) == described(saved.plan)
    if case != "frame":
        assert described(cuefit.read_analysis(HOME / case / "written.toml")) == described(
            saved.plan
        )


def test_the_estimates_of_a_missed_optimum_still_have_their_stored_likelihood():
    saved = cuefit.load(HOME / "probed")
    stored = saved.parameters.query("participant == 'p2'").set_index("parameter")["value"]
    fix = stored[["c", "w_x", "gamma", "bias_A"]].to_dict()
    again = cuefit.run(cuefit.read_analysis(HOME / "probed", fix=fix))
    assert again.table["log_likelihood"][1] == pytest.approx(saved.table["log_likelihood"][1])


@pytest.mark.parametrize("case", ["by", "wssd"])
def test_a_folder_has_its_report(case, tmp_path):
    fits = cuefit.load(HOME / case)
    cuefit.report.write_report(fits, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(name in page for name in fits.models)
    assert "format 1" in page


def test_every_table_is_loaded():
    fits = cuefit.load(HOME / "frame")
    assert list(fits.best["participant"]) == ["007", "=B2"]
    tables = ("table", "parameters", "predictions", "folds", "exclusions")
    assert [len(getattr(fits, name)) for name in tables] == [4, 16, 8, 8, 1]


def test_a_file_that_leaked_test_answers_is_still_refused():
    file = HOME / "leak" / "written.toml"
    with pytest.raises(cuefit.InputError, match="--train"):
        cuefit.read_analysis(file)
    with pytest.raises(cuefit.InputError, match="--train"):
        cuefit.read_analysis(HOME / "probed", fit_on="probe=1")
    assert cuefit.read_analysis(file, train="phase=training").study.trains.sum() == 48
    assert cuefit.read_analysis(HOME / "by-untrained", train="all").study.trains.all()
    assert cuefit.read_analysis(file, models="biased-guessing").study.fitted.sum() == 64


def test_options_that_did_nothing_are_named_but_new_ones_are_refused():
    notes = " ".join(cuefit.read_analysis(HOME / "idle").notes)
    assert all(name in notes for name in ("bins", "lapse"))
    with pytest.raises(cuefit.InputError, match="--bins"):
        cuefit.read_analysis(HOME / "idle", bins=4)


def test_the_step_in_the_note_gives_the_present_defaults(tmp_path):
    for name in ("data", "interleaved"):
        shutil.copytree(HOME / name, tmp_path / name)
    file = tmp_path / "interleaved" / "analysis.toml"
    assert cuefit.read_analysis(file).candidate("gcm").memory == "all"
    file.write_text(file.read_text().replace("format = 1", "format = 2"))
    with pytest.raises(cuefit.InputError, match="'half' switches"):
        cuefit.read_analysis(file)
    assert cuefit.read_analysis(file, train="all").candidate("gcm").memory == "past"
    with pytest.raises(cuefit.InputError, match="edited after its fits"):
        cuefit.load(file).trials("gcm")


def test_a_rerun_into_the_old_folder_keeps_the_old_results_aside(command):
    shutil.copytree(HOME / "frame", "results")
    with pytest.warns(UserWarning, match="earlier-1"):
        assert command("fit results --no-report")[0] == 0
    assert Path("results/earlier-1/fits.csv").read_bytes() == (HOME / "frame/fits.csv").read_bytes()
    same_numbers(cuefit.run(cuefit.load("results").plan), cuefit.load(HOME / "frame"))


def test_a_last_trial_that_looks_like_a_summary_is_fitted_as_it_was(tmp_path):
    (tmp_path / "data.csv").write_text("item,x,r\na,1,10\nb,2,21\nc,3,29\nd,6,40\n,3,25\n")
    data = '[data]\nfiles = ["data.csv"]\nfeatures = ["x"]\nresponse = "r"\n'
    file = tmp_path / "analysis.toml"
    file.write_text("format = 1\n" + data)
    assert cuefit.read_analysis(file, models="regression").study.fitted.sum() == 5
    file.write_text("format = 2\n" + data)
    with pytest.raises(cuefit.InputError, match="--summary-rows"):
        cuefit.read_analysis(file, models="regression")


def study_of(folder, text, options=""):
    (folder / "data.csv").write_text(text)
    data = f'[data]\nfiles = ["data.csv"]\nfeatures = ["x"]\nresponse = "r"\n{options}'
    (folder / "analysis.toml").write_text("format = 1\n" + data)
    return cuefit.read_analysis(folder, models="regression").study


@pytest.mark.parametrize(
    ("last", "fitted"),
    [
        ("Mean,2.5,26\nSD,1.29,14.3\n", 6),
        ("Min,1,10\nMax,4,44\n", 6),
        (",2.5,26\n", 5),
        ("Total,3,20\n", 4),
        ("mean,5,51\n", 4),
        ("Average,3,20\nTotal:,30,200\n", 5),
    ],
)
def test_the_rows_are_those_that_were_fitted(tmp_path, last, fitted):
    study = study_of(tmp_path, "item,x,r\nk,1,10\nw,2,21\nq,3,29\nz,4,44\n" + last)
    assert study.fitted.sum() == fitted


def test_a_cut_off_line_is_fitted_as_it_was(tmp_path):
    study = study_of(tmp_path, "x,r,rt\n1,10,800\n2,21,950\n3,29,700\n4,4")
    assert study.response.tolist() == [10, 21, 29, 4]


def test_a_level_with_only_held_out_rows_does_not_stop_the_rerun(tmp_path):
    text = "phase,x,r\ntrain,1,10\ntrain,2,21\ntrain,3,29\ntest,4,44\n"
    study = study_of(tmp_path, text, 'by = ["phase"]\ntest_on = ["phase=test"]')
    assert study.response[study.fitted].tolist() == [10, 21, 29]


def test_levels_keep_their_saved_names_unless_they_were_merged(tmp_path):
    (tmp_path / "fits.csv").write_text("participant,list\ndata,1.1\ndata,1.9\n")
    text = "list,x,r\n1.9,1,10\n1.9,2,21\n1.10,1,12\n1.10,2,19\n"
    study = study_of(tmp_path, text, 'by = ["list"]')
    assert set(format_1.named_as_saved(study).groups["list"]) == {"1.1", "1.9"}
    assert not format_1.difference(study, tmp_path)
    merged = study_of(tmp_path, text + "1.1,1,9\n1.1,2,23\n", 'by = ["list"]')
    assert "none for data 1.10" in format_1.difference(merged, tmp_path)


@pytest.mark.parametrize("models", [["alcove"], ["alcove", "sustain"], ["alcove", "gcm"]])
def test_an_analysis_of_learners_opens_with_the_units_that_they_had(models, tmp_path):
    (tmp_path / "trials.csv").write_text("x,shown,said\n" + "1,a,a\n5,b,a\n4,b,b\n" * 4)
    (tmp_path / "analysis.toml").write_text(
        'format = 1\n[data]\nfiles = ["trials.csv"]\nfeatures = ["x"]\nresponse = "said"\n'
        f'feedback = "shown"\n[fit]\nmodels = {models}\n'
    )
    units = [each.units for each in cuefit.read_analysis(tmp_path).candidates]
    assert units == ["given" if name == "gcm" else "trained" for name in models]
