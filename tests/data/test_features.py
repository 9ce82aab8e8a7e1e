import pandas as pd
import pytest

import cuefit
from cuefit.data.read import read_stimuli

CUES = pd.DataFrame(
    {
        "language": ["Java", "c++ ", "C++"],
        "degree": ["Yes", "no", "no"],
        "skill": ["high", "low", "high"],
        "spots": ["none", "few", "many"],
    }
)


def test_words_are_coded_whatever_the_row_order():
    for frame in (CUES, CUES[::-1]):
        study = cuefit.read(frame, features="language,degree,skill")
        assert study.codings == {
            "language": ("C++", "Java"),
            "degree": ("no", "Yes"),
            "skill": ("low", "high"),
        }
    assert study.stimuli.tolist() == [[0, 0, 1], [0, 0, 0], [1, 1, 1]]


def test_the_user_can_set_the_coding(refusal):
    study = cuefit.read(CUES, features="language", positive_words="c++")
    assert study.stimuli.ravel().tolist() == [0, 1, 1]
    study = cuefit.read(CUES, features="spots", order="spots=none,few,many")
    assert study.stimuli.ravel().tolist() == [0, 1, 2]
    assert "Did you mean 'Java'?" in refusal(CUES, features="language", positive_words="Jav")
    assert "row 3, column 'spots': 'many'" in refusal(
        CUES, features="spots", order="spots=none,few"
    )
    three = pd.DataFrame({"size": ["small", "medium", "large"]})
    assert "give their order, as --order size=" in refusal(three, features="size")


def test_none_can_be_one_of_a_cues_two_words():
    study = cuefit.read(pd.DataFrame({"spots": ["none", "some"]}), features="spots")
    assert study.stimuli.ravel().tolist() == [0, 1]


def test_exemplars_and_new_stimuli_share_the_coding():
    exemplars = pd.DataFrame({"language": ["C++", "Java"], "pay": [10, 20]})
    study = cuefit.read(CUES[:1], features="language", exemplars=exemplars)
    assert study.stimuli.tolist() == [[1]]
    assert study.exemplars.stimuli.tolist() == [[0], [1]]
    assert read_stimuli(CUES[:1], study).tolist() == [[1]]


def test_instruction_rows_are_counted_and_left_out(write, excluded):
    path = write("x,y,key\n,,space\n1,2,f\nNone,None,space\n3,4,j\n")
    study = cuefit.read(path, features="x,y", response="key")
    assert study.labels == ("f", "j")
    assert excluded(study) == {"no stimulus": 2}


def test_half_a_stimulus_is_refused_with_a_remedy_that_works(write, refusal):
    path = write("x,y\n1,2\n3,\n")
    message = refusal(path, features="x,y")
    assert "row 3, column 'y': an empty cell" in message
    assert "--where 'y!=NA'" in message
    assert len(cuefit.read(path, features="x,y", where="y!=NA").trials) == 1


def test_a_slip_among_numbers_is_not_a_word(write, refusal):
    assert "row 3, column 'x': 'l' is not a number" in refusal(
        write("x,y\n0,1\nl,1\n"), features="x"
    )


@pytest.mark.parametrize(
    "stimuli",
    ["0.1, 5\n0.2, 6\n", "2 0.2 6\n1 0.1 5\n", "ID;b;a\n01;5;0,1\n02;6;0,2\n02;6;0,2\n"],
)
def test_features_are_looked_up(write, stimuli):
    trials = pd.DataFrame({"item": [2, 1, 2]})
    study = cuefit.read(trials, stimulus="item", features="a,b", stimuli=write(stimuli))
    assert study.stimuli.tolist() == [[0.2, 6], [0.1, 5], [0.2, 6]]


@pytest.mark.parametrize(
    ("stimuli", "message"),
    [
        ("item,a\n1,5\n", "row 2, column 'item': '2' is not among the stimuli"),
        ("item,a\n1,5\n2,6\n1,7\n", "row 4, column 'item': '1' has other features in"),
        ("item,a\n1,5\n2,x\n", "stimuli.csv, row 3, column 'a': 'x' is not a number"),
        ("1,2,3\n", "has 3 columns and no header"),
    ],
)
def test_a_lookup_that_fails(write, refusal, stimuli, message):
    options = {"stimulus": "item", "features": "a", "stimuli": write(stimuli, "stimuli.csv")}
    assert message in refusal(pd.DataFrame({"item": [1, 2]}), **options)


def test_one_stimulus_has_one_set_of_features_per_person(refusal):
    trials = pd.DataFrame({"id": [1, 2], "item": "a", "x": [1, 2]})
    assert "row 2, column 'item': 'a' has other" in refusal(trials, features="x", stimulus="item")
    assert len(cuefit.read(trials, features="x", stimulus="item", participant="id").groups) == 2


@pytest.mark.parametrize("code", ["-999", "999", "-1", "lost"])
def test_a_trial_with_a_declared_code_in_a_feature_is_left_out(write, excluded, code):
    path = write(f"x,y,r\n1,0,10\n2,1,21\n{code},1,25\n3,0,29\n4,1,41\n")
    study = cuefit.read(path, features="x,y", response="r", missing=code)
    assert study.stimuli[:, 0].tolist() == [1, 2, 3, 4]
    assert excluded(study) == {"no stimulus": 1}


def test_an_undeclared_code_in_a_feature_is_asked_about(write, refusal):
    path = write("x,r\n1,10\n2,21\n-999,25\n3,29\n")
    assert "--missing=-999" in refusal(path, features="x", response="r")
    kept = cuefit.read(path, features="x", response="r", missing=-999, real=-999)
    assert kept.stimuli.min() == -999


@pytest.mark.parametrize(
    ("levels", "code"), [([-1, 1], -1), ([-1, 0, 1], -1), ([0, 1], 0), ([33, 66, 99], 99)]
)
def test_a_code_for_no_response_can_be_a_level_of_a_feature(levels, code):
    frame = pd.DataFrame({"x": levels, "r": 50.5})
    study = cuefit.read(frame, features="x", response="r", missing=code)
    assert study.stimuli.ravel().tolist() == levels


def test_a_code_among_the_stimuli_is_refused(refusal):
    stimuli = pd.DataFrame({"item": [1, 2, 3], "x": [1, 2, -999]})
    message = refusal(stimuli[["item"]], stimuli=stimuli, stimulus="item", missing=-999)
    assert "row 3, column 'x': '-999' is a code for no value" in message
