"""A run replaces the results of its own study, and no others."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import cuefit

READING = {"features": "cue1,cue2", "response": "response", "participant": "participant"}
OPTIONS = "--features cue1,cue2 --response response --participant participant --models regression"


@pytest.fixture
def trials(command):
    """Two studies with the same design and names, in first.csv and second.csv."""
    first = pd.read_csv(cuefit.example("judgments")).query("participant < 'p04'")
    first.to_csv("first.csv", index=False)
    first.assign(response=first["response"] + 1).to_csv("second.csv", index=False)
    return first


def test_another_study_is_refused_before_it_is_fitted(trials, command, monkeypatch):
    assert command("fit first.csv --no-report", OPTIONS)[0] == 0
    before = Path("results/fits.csv").read_bytes()
    monkeypatch.setattr(cuefit, "run", None)
    status, printed = command("fit second.csv", OPTIONS)
    assert (status, "another study" in printed, "--out" in printed) == (2, True, True)
    assert Path("results/fits.csv").read_bytes() == before


def test_the_same_study_may_be_filtered_corrected_or_renamed(trials, command):
    def fit(file, more=""):
        return command("fit --no-report", file, OPTIONS, more)[0]

    assert fit("first.csv", "--where participant=p01") == 0
    assert fit("first.csv", "--where participant=p02 --seed 3") == 0
    earlier = Path("results/fits.csv").read_bytes()
    shutil.copy("second.csv", "first.csv")
    with pytest.warns(UserWarning, match="earlier-1"):
        assert fit("first.csv") == 0
    assert Path("results/earlier-1/fits.csv").read_bytes() == earlier
    assert fit("second.csv", "--where phase=test") == 0


def test_frames_are_told_apart_by_their_contents(trials):
    def save(frame, **options):
        cuefit.save(cuefit.fit(frame, "regression", **READING, **options), "out", report=False)

    save(trials, where="phase=test")
    save(trials)
    save(trials.query("participant != 'p02'").assign(added=[[1]] * 192))
    with pytest.raises(cuefit.InputError, match="another study"):
        save(pd.read_csv("second.csv"))
    cuefit.save(
        cuefit.run(cuefit.read_analysis("out", where="participant=p01")), "out", report=False
    )
    assert list(cuefit.load("out").best["participant"]) == ["p01"]


@pytest.mark.parametrize("then", ["groups", "recover --simulations 2 --lengths 1 --no-report"])
def test_what_is_made_from_results_belongs_to_their_study(trials, command, then):
    for file, out in [("first", "a"), ("first", "b"), ("second", "c")]:
        command(f"fit {file}.csv --no-report --out {out} --feedback criterion", OPTIONS + ",mean")
    assert [command(then, each)[0] for each in ("a", "b/analysis.toml", "c")] == [0, 0, 2]


def test_simulations_belong_to_their_design(trials, command):
    statuses = [command("simulate", f"{n}.csv", OPTIONS)[0] for n in ("first", "first", "second")]
    assert statuses == [0, 0, 2]


def test_an_edited_table_is_named_before_the_fit(trials, command, monkeypatch):
    command("fit first.csv --no-report", OPTIONS)
    Path("results/best.csv").write_text("my remarks")
    monkeypatch.setattr(cuefit, "run", None)
    status, printed = command("fit results")
    assert (status, "best.csv changed" in printed) == (2, True)


def test_a_finished_command_leaves_the_chunks_of_another(trials, command, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("cuefit.execution.checkpoints.PATIENCE", 0)
        patch.setattr(cuefit, "save", interrupt)
        assert command("fit first.csv --seed 1", OPTIONS)[0] == 130
    status, printed = command("fit first.csv --no-report", OPTIONS)
    assert (status, "Resuming" in printed) == (0, False)
    assert "Resuming" in command("fit first.csv --seed 1 --no-report", OPTIONS)[1]
    assert not list(Path("results").glob(".cuefit-*"))
