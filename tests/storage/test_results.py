import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import toy
from pytest import approx

import cuefit

TABLES = ("table", "parameters", "predictions", "folds", "exclusions")
OWN = """
import cuefit

@cuefit.model(task="estimation", parameters={"level": cuefit.Range(0, 100)}, memory="none")
def flat(p, x):
    return p["level"] + 0 * x.probes[:, 0]
"""
JUDGMENTS = "--features cue1,cue2 --response response --participant participant --no-report"


def test_a_fit_of_data_frames_loads_and_repeats_from_a_moved_folder(tmp_path):
    trials = pd.concat(
        [toy.answers(8, 2, x=x, who=who) for who in ("007", "=1+1") for x in (0, 0.3)]
    )
    fits = toy.fit(trials, "gcm,guessing", participant="who", cross_validate=True, folds="items")
    cuefit.save(fits, tmp_path / "first", report=False)
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    for again in (cuefit.load(folder), cuefit.run(cuefit.read_analysis(folder))):
        for name in TABLES:
            pd.testing.assert_frame_equal(
                getattr(again, name), getattr(fits, name), check_dtype=False
            )
    assert cuefit.load(folder).about == fits.about
    cuefit.save(again, folder, report=False)
    assert len(cuefit.load(folder).trials("gcm")) == 40


def test_own_models_load_elsewhere_and_run_only_when_their_file_is_named(command):
    Path("mine.py").write_text(OWN)
    example = cuefit.example("judgments")
    assert (
        command("fit", example, JUDGMENTS, "--model-file mine.py --models flat,regression")[0] == 0
    )
    script = (
        f"import cuefit; print(cuefit.load({str(Path('results').resolve())!r}).parameters.value[0])"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=example.parent)
    assert float(loaded) == approx(
        pd.read_csv(example).query("participant == 'p01'")["response"].mean()
    )
    status, printed = command("fit results/analysis.toml --out again")
    assert (status, "'flat'" in printed, "--model-file" in printed) == (2, True, True)
    assert command("fit results/analysis.toml --out again --model-file mine.py --no-report")[0] == 0
    assert Path("again/fits.csv").read_text() == Path("results/fits.csv").read_text()


def test_changed_data_are_noticed(command):
    shutil.copy(cuefit.example("judgments"), "data.csv")
    command("fit data.csv --models regression", JUDGMENTS)
    pd.read_csv("data.csv")[1:].to_csv("data.csv", index=False)
    with pytest.warns(UserWarning, match="data.csv changed"):
        cuefit.read_analysis("results")
    with pytest.raises(cuefit.InputError, match="changed"):
        cuefit.load("results").trials("regression")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 3", "Upgrade cuefit"),
        ("format = ", "not valid TOML"),
        ("format = 2\n[dta]", "Did you mean 'data'"),
        ("format = 2\ndata = 3", "must be a section"),
        ("format = 2", "needs the data files"),
        ("format = 2\n[data]\nfiles = 3", "needs the data files"),
        ("format = 2\n[data]\nfiles = ['a']\n[fit]\nmodel_file = 'a.py'", "no option 'model_file'"),
        ("format = 2\n[data]\nfiles = ['a']\n[models.gcm]\nfixed = 1", "Did you mean 'fix'"),
    ],
)
def test_a_bad_analysis_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "analysis.toml").write_text(text)
    with pytest.raises(cuefit.InputError, match=message):
        cuefit.read_analysis(tmp_path)


def test_a_frame_of_one_nameless_person_predicts_after_loading(tmp_path):
    fits = cuefit.fit(toy.answers(8, 2), "biased-guessing", features="x,y", response="resp")
    cuefit.save(fits, tmp_path, report=False)
    assert cuefit.load(tmp_path).trials("biased-guessing")["p_A"][0] == approx(0.8)


def test_saved_fits_are_not_paired_with_edited_settings(tmp_path):
    fits = toy.fit(toy.answers(8, 2), "gcm", bounds={"c": (0, float("inf"))}, seed=3)
    cuefit.save(fits, tmp_path / "out", report=False)
    file = tmp_path / "out" / "analysis.toml"
    file.write_text("# A remark changes nothing.\n" + file.read_text())
    assert cuefit.load(file).plan.settings.seed == 3
    file.write_text(file.read_text().replace("seed = 3", "seed = 4"))
    assert cuefit.read_analysis(file).settings.seed == 4
    with pytest.raises(cuefit.InputError, match="edited after its fits"):
        cuefit.inference.recover(cuefit.load(file))
