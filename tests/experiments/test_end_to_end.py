"""Export a task, let a scripted participant complete it in Chromium, and analyse the saved file."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes

from cuefit.cli.main import main
from cuefit.experiments import experiment

SCRIPT = (Path(__file__).parent / "participants.js").read_text(encoding="utf-8").rstrip(";\n")
FEATURES = ["feature1", "feature2"]


@pytest.fixture
def study(tmp_path, monkeypatch, node_modules):
    monkeypatch.chdir(tmp_path)

    def export(options):
        common = ["--participants", "2", "--jspsych", str(node_modules), "--out", "study"]
        assert main(["experiment", *options.split(), *common]) == 0

    return export


def take_part(page, participant, **model):
    page.goto(f"{Path('study/task/index.html').resolve().as_uri()}?participant={participant}")
    page.locator("h1").wait_for()
    with page.expect_download(timeout=60_000) as waiting:
        page.evaluate(SCRIPT, model)
    waiting.value.save_as(Path("study/data") / waiting.value.suggested_filename)


def winners(score):
    assert main(["fit", "study/analysis.toml", "--out", "results", "--no-report"]) == 0
    fits = pd.read_csv("results/fits.csv")
    return fits.loc[fits.groupby("participant")[score].idxmin(), "model"].tolist()


def colours():
    """The twelve colours' coordinates, by how they look on the screen."""
    trials = experiment(preset="nosofsky-stanton-2005-1").trials(1)
    return trials.drop_duplicates("colour").set_index("colour")


def test_estimation(page, study):
    study("--preset helversen-rieskamp-2009-small --blocks 2")
    take_part(page, 1, name="mapping")
    take_part(page, 2, name="exemplar-simple")
    assert winners("bic") == ["mapping", "exemplar-simple"]


def test_speeded_classification(page, study):
    preset = "nosofsky-stanton-2005-2"
    study(f"--preset {preset} --sessions 1 --trials 384 --fixation 0 --feedback-time 0 --gap 0")
    items = experiment(preset=preset).items.within("pair_4_8").table
    exemplars = items.assign(point=items[FEATURES].values.tolist()).to_dict("records")
    points = colours()[FEATURES].T.to_dict("list")
    take_part(page, 1, c=2, exemplars=exemplars, points=points)
    assert winners("wssd") == ["exemplar-rw"]


def test_similarity_ratings(page, study, capsys):
    study("--preset nosofsky-stanton-2005-similarity --blocks 2 --gap 0")
    command = capsys.readouterr().out.partition("then: cuefit ")[2].splitlines()[0]
    layout = colours()
    take_part(page, 1, points=layout[FEATURES].T.to_dict("list"))
    assert main(shlex.split(command)) == 0
    found = pd.read_csv("space/stimuli.csv", index_col=0)
    found = found.loc[layout.stimulus.astype(int)].iloc[:, :2]
    assert procrustes(layout[FEATURES].to_numpy(float), np.asarray(found))[2] < 0.01
