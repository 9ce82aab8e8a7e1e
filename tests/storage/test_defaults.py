"""Format 2 records what cuefit chose, and never lets that stand in for the user."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import cuefit
from cuefit.storage import defaults

DATA = Path(__file__).parent / "format-1" / "data"
READING = {"features": "x,y", "response": "resp", "feedback": "cat", "participant": "who"}


@pytest.fixture
def file(tmp_path):
    pd.read_csv(DATA / "choices.csv").drop(columns="half").to_csv(
        tmp_path / "data.csv", index=False
    )
    cuefit.save(cuefit.fit(tmp_path / "data.csv", "gcm", **READING), tmp_path / "out", report=False)
    return tmp_path / "out" / "analysis.toml"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_every_choice_is_recorded_and_stays_a_default_on_a_rerun(file):
    text = file.read_text()
    recorded = tomllib.loads(text)["defaults"]
    assert recorded["data"] == {"train": ["all"], "memory_by": ["none"], "trial_order": ["trial"]}
    assert recorded["fit"] == {"objective": "likelihood"}
    assert recorded["models"] == {
        "gcm": {
            "memory": "past",
            "feature_units": "given",
            "metric": "euclidean",
            "kernel": "exponential",
        }
    }
    cuefit.save(cuefit.run(cuefit.read_analysis(file)), file.parent, report=False)
    assert file.read_text() == text


@pytest.fixture
def of_another_version(file):
    """Saved by a version in which memory held all training by default."""
    fits = cuefit.load(file)
    models = {"gcm": fits.plan.defaults["models"]["gcm"] | {"memory": "all"}}
    plan = replace(fits.plan, defaults=fits.plan.defaults | {"models": models})
    cuefit.save(replace(fits, get_plan=lambda: plan), file.parent, report=False)
    return file


def test_recorded_choices_outlast_a_change_of_defaults(of_another_version):
    for options in ({}, {"seed": 1, "bootstrap": 40}):
        plan = cuefit.read_analysis(of_another_version, **options)
        assert (plan.candidate("gcm").memory, defaults.NOTE in plan.notes) == ("all", True)


def test_other_settings_get_choices_of_their_own(of_another_version):
    plan = cuefit.read_analysis(of_another_version, where="who=p1")
    assert plan.candidate("gcm").memory == "past"
    edit(of_another_version, "[fit]\n", '[fit]\nmetric = "city-block"\n')
    gcm = cuefit.read_analysis(of_another_version).candidate("gcm")
    assert (gcm.memory, gcm.settings.metric) == ("past", "city-block")


def test_a_recorded_answer_does_not_hold_for_other_data(file, tmp_path):
    pd.read_csv(DATA / "phases.csv").to_csv(tmp_path / "data.csv", index=False)
    with (
        pytest.warns(UserWarning, match="changed"),
        pytest.raises(cuefit.InputError, match="--train"),
    ):
        cuefit.read_analysis(file)
    (tmp_path / "data.csv").rename(tmp_path / "other.csv")
    edit(file, '    "../data.csv"', '"../other.csv"')
    with pytest.raises(cuefit.InputError, match="--train"):
        cuefit.read_analysis(file)


def test_an_edit_of_the_record_is_not_passed_over(file):
    edit(file, '"euclidean"', '"city-block"')
    with pytest.raises(cuefit.InputError, match=r"own choices under \[data\]"):
        cuefit.read_analysis(file)


def test_a_rerun_with_other_models_names_the_settings_that_it_drops(file):
    edit(file, "[fit]\n", '[models.gcm]\nfix = { c = 1 }\n[fit]\nkernel = "gaussian"\n')
    plan = cuefit.read_analysis(file, models="guessing")
    assert "kernel, fix of gcm" in plan.notes[-1]
    with pytest.raises(cuefit.InputError, match="--kernel"):
        cuefit.read_analysis(file, models="guessing", kernel="gaussian")


def test_an_edited_analysis_reruns_into_its_own_folder_and_is_kept(file, command):
    edit(file, "seed = 0", "seed = 1  # my remark")
    with pytest.warns(UserWarning, match="analysis.toml"):
        assert command("fit out --out out --no-report")[0] == 0
    assert "my remark" in Path("out/earlier-1/analysis.toml").read_text()
    assert cuefit.load("out").plan.settings.seed == 1
