"""Many columns named at once, and columns cut out of a code."""

import pandas as pd
import pytest

import cuefit

FRAME = pd.DataFrame(
    {"e1": [1, 2], "e2": [3, 4], "e10": [5, 6], "estimate": [7, 8], "g1": "a", "g2": ["b", "c"]}
)


@pytest.mark.parametrize("features", ["e*", "E1..E10", "e1..e2,e10", ["e1", "e2..e10"]])
def test_features_by_pattern_or_range(features):
    study = cuefit.read(FRAME, features=features, response="estimate", by="g*")
    assert study.features == study.reading.features == ("e1", "e2", "e10")
    assert study.stimuli.tolist() == [[1, 3, 5], [2, 4, 6]]
    assert list(study.groups) == ["participant", "g1", "g2"]


def test_a_range_names_columns_that_have_no_names(write):
    study = cuefit.read(
        write("1 2 3 9\n4 5 6 8\n"), columns="d1..d3,r", features="d*", response="r"
    )
    assert study.stimuli.tolist() == [[1, 2, 3], [4, 5, 6]]
    for stimuli in ("0.1,0.2\n0.3,0.4\n", "item,d1,d2\n1,0.1,0.2\n2,0.3,0.4\n"):
        options = {"stimuli": write(stimuli, "items.csv"), "stimulus": "item", "features": "d1..d2"}
        assert cuefit.read(pd.DataFrame({"item": [2]}), **options).stimuli.tolist() == [[0.3, 0.4]]


@pytest.mark.parametrize("columns", [["V1", "rt", "V2"], ["V1", "V3", "V2"]])
def test_a_range_with_two_readings_is_refused(refusal, columns):
    frame = pd.DataFrame([[1, 2, 3]], columns=columns)
    assert "could go by the columns' numbers or by their places" in refusal(
        frame, features="V1..V2"
    )


def test_a_pattern_that_picks_nothing(refusal):
    assert "'z*'" in refusal(FRAME, features="z*")
    assert "'e14'" in refusal(FRAME, features="e1..e14")


def test_features_in_a_pictures_name(samples):
    options = {"split": "image=s*_{size}-{angle}", "features": "size,angle", "response": "response"}
    study = cuefit.read(samples / "pictures.csv", **options)
    assert study.stimuli[:3].tolist() == [[100, 10], [200, 20.5], [400, 30]]
    assert cuefit.read(samples / "pictures.csv", **study.reading.given()).fitted.sum() == 6


def test_features_and_category_in_a_code(write):
    options = {"split": "code={a}{b}{c}{cat}", "features": "a..c", "feedback": "cat"}
    study = cuefit.read(write("code,r\n010B,A\n110A,A\n"), response="r", **options)
    assert study.stimuli.tolist() == [[0, 1, 0], [1, 1, 0]]
    assert study.feedback.tolist() == [1, 0]
    digits = cuefit.read(write("code,r\n110,A\n001,B\n"), split="code={a}{b}{c}", features="a..c")
    assert digits.stimuli.tolist() == [[1, 1, 0], [0, 0, 1]]


def test_codes_in_a_wide_tables_names_and_among_exemplars(write):
    study = cuefit.read(
        write("id,s01,s10\nann,5,7\n"),
        stimulus_columns="s{}",
        split="stimulus={a}{b}",
        features="a,b",
        exemplars=pd.DataFrame({"stimulus": ["00", "11"], "value": [1, 9]}),
    )
    assert study.stimuli.tolist() == [[0, 1], [1, 0]]
    assert study.exemplars.stimuli.tolist() == [[0, 0], [1, 1]]


def test_a_cell_that_does_not_match_is_not_passed_over(write, refusal, excluded):
    path = write("kind,image\ncross,fixation.png\ntrial,s_1-2.png\ntrial,\n")
    options = {"split": "image=s_{x}-{y}", "features": "x,y"}
    assert "row 2, column 'image': 'fixation.png' does not match" in refusal(path, **options)
    study = cuefit.read(path, where="kind=trial", **options)
    assert excluded(study) == {"outside --where": 1, "no stimulus": 1}


def test_a_column_of_names_points_to_split(samples, refusal):
    message = refusal(samples / "pictures.csv", features="image")
    assert "--split" in message
    assert "--order" not in message


def test_a_code_with_more_digits_than_names_is_refused(write, refusal):
    path = write("code,r\n0101,10\n1110,21\n")
    options = {"features": "a,b,c", "response": "r"}
    assert "does not match" in refusal(path, split="code={a}{b}{c}", **options)
    assert cuefit.read(path, split="code={a}{b}{c}*", **options).stimuli[0].tolist() == [0, 1, 0]
