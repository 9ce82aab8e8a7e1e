"""Simulated and made-up files that once gave a wrong verdict or wrong advice without a word."""

from pathlib import Path

import pandas as pd
import pytest

import cuefit

CASES = Path(__file__).parent / "cases"
LEARNERS = {"features": "a,b,c,d", "response": "r", "feedback": "f", "participant": "p"}


@pytest.mark.parametrize(
    ("name", "roles", "asked", "answer", "trained"),
    [
        ("test-answers", "x1,x2 resp crit", ["train", "trial_order"], {"train": "test=0"}, 8),
        (
            "psychopy-loops",
            "size train_resp.keys,test_resp.keys corrAns",
            ["train"],
            {"train": "train.thisN!=NA"},
            8,
        ),
        ("psychopy-loops", "size *.keys corrAns", ["train"], {"train": "test.thisN=NA"}, 8),
        (
            "three-problems",
            "feature1..feature3 choice correct_choice participant",
            ["memory_by", "train"],
            {"memory_by": "block"},
            144,
        ),
        (
            "reversal",
            "x resp cat",
            ["memory_by", "train"],
            {"memory_by": "none", "train": "all"},
            400,
        ),
        ("learners", "a,b,c,d r f p", [], {"by": "block", "fit_on": "block=4"}, 1920),
    ],
)
def test_questions_and_their_answers(name, roles, asked, answer, trained):
    options = dict(zip(LEARNERS, roles.split(), strict=False))
    study = cuefit.read(CASES / f"{name}.csv", **options)
    assert list(study.questions) == asked
    assert study.fitted.all()
    study = cuefit.read(CASES / f"{name}.csv", **options, **answer)
    assert not study.questions
    assert study.trains.sum() == trained


def test_learners_sorted_or_split(tmp_path):
    frame = pd.read_csv(CASES / "learners.csv")
    for (person, late), part in frame.groupby(["p", frame["block"] > 2]):
        part.to_csv(tmp_path / f"p{person}_{'test' if late else 'training'}.csv", index=False)
    by_stimulus = frame.sort_values(["p", "a", "b", "c", "d"])
    for source in (by_stimulus, tmp_path):
        study = cuefit.read(source, **LEARNERS)
        assert (study.turn + 1 == study.column("trial")).all()
    assert "trial_order" in cuefit.read(by_stimulus.drop(columns="trial"), **LEARNERS).questions


def test_a_code_beside_zeros(refusal):
    roles = {"features": "x", "response": "resp", "feedback": "crit"}
    assert "--missing=-1" in refusal(CASES / "zeros.csv", **roles)
    assert cuefit.read(CASES / "zeros.csv", missing=-1, **roles).fitted.sum() == 6


def test_inspect_does_not_take_the_criterion_for_a_feature():
    found = cuefit.inspect(CASES / "criterion-y.csv", response="r")
    assert found.options["features"] == ("x1", "x2", "x3")
    assert found.gaps == {"feedback": "perhaps y"}


def test_inspect_notes_swapped_columns():
    assert "look swapped" in repr(cuefit.inspect(CASES / "swapped.csv"))
