"""Codes for no answer, and columns that a file holds only in pieces."""

import numpy as np
import pandas as pd
import pytest

import cuefit

ROLES = {"features": "x", "response": "r", "task": "estimation"}


def estimates(*more):
    return pd.DataFrame([(1, 10), (2, 21), (3, 29), (4, 41), *more], columns=["x", "r"])


def test_declaring_one_code_does_not_admit_the_next(refusal):
    frame = estimates((5, -1), (6, -1), (2, 999))
    assert "--missing=-1,999; if it is real, give --real=999" in refusal(frame, missing=-1, **ROLES)
    assert "--missing=NA,-1,999" in refusal(frame, missing="NA,-1", **ROLES)
    study = cuefit.read(frame, missing="-1,999", **ROLES)
    slope = np.polyfit(study.stimuli[study.fitted, 0], study.response[study.fitted], 1)[0]
    assert slope == pytest.approx(10.1)
    assert cuefit.read(frame, missing=-1, real=999, **ROLES).fitted.sum() == 5
    assert cuefit.read(frame, real="all", **ROLES).fitted.sum() == 7


@pytest.mark.parametrize("code", [-1, -7, -9, -77, -88, -98, 99, 888, 9998, 99999])
@pytest.mark.parametrize("zeros", [[], [(0, 0), (0, 0)]])
def test_one_code_is_enough(refusal, code, zeros):
    assert f"--missing={code};" in refusal(estimates(*zeros, (5, code)), **ROLES)


@pytest.mark.parametrize("code", [-999, 999, -99])
def test_a_code_in_a_feature(refusal, code):
    assert f"row 5, column 'x': '{code}' looks like" in refusal(estimates((code, 20)), **ROLES)


@pytest.mark.parametrize("levels", [[-1, 1], [-1, 0, 1], [-1, 0, 1, 2], [11, 33, 55, 77, 99]])
def test_levels_of_a_feature_are_no_codes(levels):
    frame = pd.DataFrame({"x": levels * 2, "r": np.arange(2 * len(levels)) + 0.5})
    assert cuefit.read(frame, **ROLES).stimuli[:, 0].tolist() == levels * 2


@pytest.mark.parametrize(
    ("labels", "stray", "times"),
    [
        ("AB", "timeout", 1),
        ("AB", "Too slow", 9),
        ("fj", "space", 4),
        ("fj", "k", 1),
        ("12", "0", 1),
    ],
)
def test_a_timeout_does_not_become_a_category(refusal, excluded, labels, stray, times):
    frame = pd.DataFrame({"r": [*labels * 10, *[stray] * times]}).assign(x=1)
    message = refusal(frame, features="x", response="r")
    assert f"--labels={','.join(labels)} or --missing=" in message
    study = cuefit.read(frame, features="x", response="r", missing=stray)
    assert (study.labels, excluded(study)) == (tuple(labels), {"no response": times})
    assert len(cuefit.read(frame, features="x", response="r", labels=[*labels, stray]).labels) == 3


@pytest.mark.parametrize("counts", [(10, 10, 10), (50, 40, 10), (100, 12, 9), (2, 2, 1)])
@pytest.mark.parametrize("labels", [("A", "B", "C"), ("dax", "wug", "blicket"), ("1", "2", "3")])
def test_three_real_categories(labels, counts):
    frame = pd.DataFrame({"r": np.repeat(labels, counts), "x": 1})
    assert set(cuefit.read(frame, features="x", response="r").labels) == set(labels)


def test_labels_can_be_a_range(excluded):
    study = cuefit.read(estimates((5, 0), (5, -1)), features="x", response="r", labels="0..33")
    assert study.task == "estimation"
    assert study.response[study.fitted].tolist() == [10, 21, 29, 0]
    assert excluded(study) == {"response not in --labels": 2}
    assert cuefit.Reading(labels="-1..1,none").labels == ("-1", "0", "1", "none")
    for faulty in ("3..1", "0..99999999999999999999999"):
        with pytest.raises(cuefit.InputError, match="rising range"):
            cuefit.Reading(labels=faulty)


LOOPS = """size,corrAns,train.keys,test.keys,train.rt,test.rt,train.thisN,test.thisN
1,f,f,,0.5,,0,
6,j,None,,,,1,
1,f,j,,0.7,,2,
3,j,,j,,0.8,,0
4,f,,f,,0.9,,1
3,j,,f,,1.1,,2
"""


def test_a_column_for_each_phase(write, refusal, excluded):
    roles = {"features": "size", "feedback": "corrAns", "response": "train.keys,test.keys"}
    study = cuefit.read(write(LOOPS), rt="train.rt,test.rt", rt_unit="s", **roles)
    np.testing.assert_array_equal(study.response, [0, np.nan, 1, 1, 0, 0])
    np.testing.assert_allclose(study.rt, [500, np.nan, 700, 800, 900, 1100])
    assert excluded(study) == {"no response": 1}
    assert "--train 'train.thisN!=NA'" in study.questions["train"]
    both = write(LOOPS.replace("3,j,,j", "3,j,f,j"))
    assert "row 5, column 'test.keys': 'j' differs" in refusal(both, **roles)


@pytest.mark.parametrize(("right", "wrong"), [(1, 0), (True, False), ("Correct", "wrong"), (1, -1)])
@pytest.mark.parametrize("keys", [(), "Dax=A,Wug=B"])
def test_accuracy_in_place_of_the_category(right, wrong, keys):
    responses = ["Dax", "Dax", "Wug", "Wug", None]
    frame = pd.DataFrame({"x": range(5), "r": responses, "ok": [right, wrong, right, wrong, wrong]})
    study = cuefit.read(frame, features="x", response="r", accuracy="ok", keys=keys)
    np.testing.assert_array_equal(study.feedback, [0, 1, 1, 0, np.nan])
    again = cuefit.read(study.trials.drop(columns="participant"), **study.reading.given())
    np.testing.assert_array_equal(again.feedback, study.feedback)


def test_accuracy_that_does_not_tell_the_category(refusal):
    roles = {"features": "x", "response": "r", "accuracy": "ok"}
    frame = pd.DataFrame({"x": range(3), "r": list("ABC"), "ok": [1, 2, 0]})
    assert "only if there are two" in refusal(frame, **roles)
    assert "'2' is neither right nor wrong" in refusal(frame, labels="A,B", **roles)
    assert "cannot go with --feedback" in refusal(frame, feedback="x", **roles)


def test_people_with_like_ids_keep_their_own_keys():
    trials = pd.DataFrame({"p": ["7", "007", "08"], "x": 1, "r": "f"})
    keys = [
        (p, *pair)
        for p, ab in (("7", "AB"), ("007", "BA"), ("8", "BA"))
        for pair in zip("fj", ab, strict=True)
    ]
    table = pd.DataFrame(keys, columns=["participant", "key", "label"])
    study = cuefit.read(trials, features="x", response="r", participant="p", key_table=table)
    assert study.response.tolist() == [0, 1, 1]


@pytest.mark.parametrize("code", [-2, 9, 555])
def test_an_unusual_code_beside_a_rating_scale_stops(code):
    trials = pd.DataFrame({"x": range(9), "r": [1, 2, 3, 4, 5, 6, 7, 4, code]})
    options = {"features": "x", "response": "r", "task": "estimation"}
    with pytest.raises(cuefit.InputError, match=f"--missing={code};"):
        cuefit.read(trials, **options)
    assert cuefit.read(trials, missing=code, **options).fitted.sum() == 8


@pytest.mark.parametrize("scale", [range(-3, 4), range(1, 10), [0, 1, 3, 5, 7, 9], [-2, 0, 2]])
def test_the_ends_of_a_scale_are_no_codes(scale):
    trials = pd.DataFrame({"x": 1, "r": scale})
    assert cuefit.read(trials, features="x", response="r", task="estimation").fitted.all()
