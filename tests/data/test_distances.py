"""A matrix of distances or similarities, as labs save it."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import cuefit

TRUE = np.array([[0, 1.5, 4, 6], [1.5, 0, 3, 5], [4, 3, 0, 2.5], [6, 5, 2.5, 0]])
FORMS = {
    "square": ",a,b,c,d\na,0,1.5,4,6\nb,1.5,0,3,5\nc,4,3,0,2.5\nd,6,5,2.5,0\n",
    "titled": "Study 2\n\nitem;a;b;c;d\na;0\nb;1,5;0\nc;4;3;0\nd;6;5;2,5;0\nMean;3;2;2;3\nBy AB\n",
    "upper": "\ta\tb\tc\td\na\t-\t1.5\t4\t6\nb\t\t-\t3\t5\nc\t\t\t-\t2.5\nd\t\t\t\t-\n",
    "spaced upper": "a b c d\na 0 1.5 4 6\nb   0 3 5\nc     0 2.5\nd       0\n",
    "spaced lower": "a b c d\na\nb 1.5\nc 4 3\nd 6 5 2.5\n",
    "from R": '"a" "b" "c" "d"\n"a" 0 1.5 4 6\n"b" 1.5 0 3 5\n"c" 4 3 0 2.5\n"d" 6 5 2.5 0\n',
    "R's dist": "    a   b   c\nb 1.5\nc 4.0 3.0\nd 6.0 5.0 2.5\n",
    "shuffled": ",d,b,a,c\nc,2.5,3,4,0\na,6,1.5,0,4\nd,0,5,6,2.5\nb,5,0,1.5,3\n",
    "no names of rows": "a,b,c,d\n0,1.5,4,6\n1.5,0,3,5\n4,3,0,2.5\n6,5,2.5,0\n",
    "asymmetric": ",a,b,c,d\na,0,1,4,6\nb,2,0,3,5\nc,4,3,0,NA\nd,6,5,2.5,0\n",
}
BARE = "0 1.5 4 6\n1.5 0 3 5\n4 3 0 2.5\n6 5 2.5 0\n"


def trials(names="abcd", shown="AABB"):
    return pd.DataFrame({"item": list(names), "shown": list(shown), "said": list("ABAB")})


def read(matrix, names="abcd", shown="AABB", option="distances", **more):
    reading = {"stimulus": "item", "feedback": "shown", "response": "said", option: matrix}
    return cuefit.read(trials(names, shown), **reading, **more)


def among_trials(study):
    return study.distances.among(study.stimuli, study.stimuli)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "matrix.csv").write_text(text, encoding="utf-8")
        return tmp_path / "matrix.csv"

    return save


@pytest.mark.parametrize("names", ["abcd", "1234", "7925"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_distances(form, names, saved):
    text = re.sub(r"\b[a-d]\b", lambda name: names["abcd".index(name[0])], FORMS[form])
    study = read(saved(text), names)
    np.testing.assert_array_equal(among_trials(study), TRUE)
    assert ("not symmetric" in str(study.distances.notes)) == (form == "asymmetric")


def test_frames_arrays_and_other_formats(saved, tmp_path):
    frame = pd.DataFrame(TRUE, list("abcd"), list("abcd"))
    frame.to_csv(tmp_path / "frame.csv.gz")
    savemat(tmp_path / "two.mat", {"D": TRUE, "other": TRUE + 1})
    rows_only = saved("a,0\nb,1.5,0\nc,4,3,0\nd,6,5,2.5,0\n")
    for matrix in (frame, frame.reset_index(), tmp_path / "frame.csv.gz", rows_only):
        np.testing.assert_array_equal(among_trials(read(matrix)), TRUE)
    for matrix in (TRUE, saved(BARE), f"{tmp_path}/two.mat#D"):
        np.testing.assert_array_equal(among_trials(read(matrix, "1234")), TRUE)
    np.testing.assert_array_equal(among_trials(read(pd.DataFrame(TRUE), "0123")), TRUE)
    with pytest.raises(cuefit.InputError, match="Write FILE#NAME"):
        read(tmp_path / "two.mat", "1234")


def test_similarities_become_distances_whatever_their_scale():
    alike = np.exp(-TRUE)
    for matrix in (alike, 9 * alike, np.where(TRUE > 0, alike, np.nan)):
        frame = pd.DataFrame(matrix, list("abcd"), list("abcd"))
        found = among_trials(read(frame, option="similarities"))
        np.testing.assert_allclose(found, TRUE, atol=1e-12)
    study = read(np.where(TRUE == 6, 0, alike), "1234", option="similarities")
    assert among_trials(study)[0, 3] == pytest.approx(5 + np.log(2))
    assert "raised to" in study.distances.notes[-1]


def test_only_the_pairs_with_a_stimulus_in_memory_are_needed(saved):
    matrix = saved(",a,c\na,0,4\nb,1.5,3\nc,4,0\nd,6,2.5\n")
    study = read(matrix, shown=["A", None, "B", None])
    np.testing.assert_array_equal(among_trials(study)[:, [0, 2]], TRUE[:, [0, 2]])
    with pytest.raises(cuefit.InputError, match=r"no value for .*b with d"):
        read(matrix)


def off_diagonal(matrix):
    return pd.DataFrame(np.where(TRUE > 0, matrix, np.nan), list("1234"), list("1234"))


@pytest.mark.parametrize(
    ("option", "matrix", "message"),
    [
        ("distances", np.exp(-TRUE), "has 1 for '1' with itself.* as --similarities"),
        ("similarities", TRUE, "has 0 for '1' with itself.* as --distances"),
        ("similarities", TRUE + 1, "has 1 for '1' with itself.* as --distances"),
        ("distances", off_diagonal(np.exp(-TRUE)), "unlike feedback nearer.* as --similarities"),
        ("similarities", off_diagonal(TRUE / 6), "unlike feedback nearer.* as --distances"),
        ("similarities", off_diagonal(9 - TRUE), "top of the scale"),
        ("similarities", 1 - TRUE / 4, "cannot be negative"),
        ("distances", np.where(TRUE == 6, -99, TRUE), "-99 for '1' with '4'"),
        ("distances", TRUE[:3, :3], "'4' is not among the stimuli"),
        ("distances", 0 * TRUE, "no value but 0"),
    ],
)
def test_wrong_values_are_refused(option, matrix, message):
    with pytest.raises(cuefit.InputError, match=message):
        read(matrix, "1234", option=option)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            FORMS["square"].replace("2.5,0\n", "2.5x,0\n"),
            "row 5, column 'c': '2.5x' is not a number",
        ),
        (FORMS["square"].replace("\nb,", "\na,"), "names stimulus 'a' twice"),
        ("a b c d\na 0 1.5 4 6\nb 1.5 0 5\nc 4 3 0 2.5\nd 6 5 2.5 0", "Write NA"),
        ("0,1,2,3\n1,0,4,5\n2,4,0,6\n3,5,6,0", "could be names or values"),
        ("first,second,value\na,b,1\na,c,2\nb,c,3", "names in its first row"),
        ("nothing here", "holds no matrix"),
    ],
)
def test_faulty_files_are_refused(text, message, saved):
    with pytest.raises(cuefit.InputError, match=message):
        read(saved(text))


def test_a_design_that_parts_neighbours_gets_a_note():
    assert "Check that it is not the opposite" in read(TRUE, "1234", "ABBA").distances.notes[-1]


def test_a_column_of_remarks_is_named(tmp_path):
    (tmp_path / "m.csv").write_text(",a,b,remark\na,0,1,checked\nb,1,0,checked\n")
    with pytest.raises(cuefit.InputError, match="'checked' among the values of row 3"):
        cuefit.read(trials("abab"), stimulus="item", response="said", distances=tmp_path / "m.csv")
