import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.data.read import for_task

ROLES = {"response": "resp", "feedback": "cat"}


def trials(resp, cat, **more):
    return pd.DataFrame({"resp": resp, "cat": cat, **more})


@pytest.mark.parametrize(("a", "b"), [(0, 1), (1, 2), (-1, 1), ("A", "B"), (2, 10), (False, True)])
def test_any_coding_gives_the_same_categories(a, b):
    study = cuefit.read(trials([b, a, a], [a, b, a]), **ROLES)
    assert study.labels == (str(a), str(b))
    assert study.response.tolist() == [1, 0, 0]
    assert study.feedback.tolist() == [0, 1, 0]


def test_spelling_does_not_split_a_label():
    study = cuefit.read(trials([" 1", "1.0", 1, "b ", "['b']"], ["1", "B", "b", 1.0, "B"]), **ROLES)
    assert study.labels == ("1", "B")
    assert study.response.tolist() == [0, 0, 0, 1, 1]


def test_two_codings_are_refused_with_both_shown(refusal):
    frame = trials([1, 0], [2, 1])
    message = refusal(frame, **ROLES)
    assert "row 2, column 'resp': '0' matches no category" in message
    assert "The responses are 0, 1, and the categories are 1, 2" in message
    assert cuefit.read(frame, keys="0=1,1=2", **ROLES).response.tolist() == [1, 0]


def test_other_responses_are_counted_and_still_train(excluded, refusal):
    frame = trials(["A", "107", "-1", None], ["A", "B", "A", "B"])
    study = cuefit.read(frame, labels="B,A", missing=-1, **ROLES)
    assert excluded(study) == {"response not in --labels": 1, "no response": 2}
    assert study.fitted.tolist() == [True, False, False, False]
    assert study.trains.all()
    assert "column 'cat': 'B' is not in --labels=A,C" in refusal(frame, labels="A,C", **ROLES)


def test_a_code_for_no_feedback_does_not_become_a_category(refusal):
    frame = trials([1, 2, 1] * 40, [1, 2, 0] * 40, block=[1, 1, 2] * 40)
    assert "row 3, column 'cat': '0' is a category that nobody ever" in refusal(frame, **ROLES)
    for options in ({"missing": 0}, {"train": "block=1"}):
        study = cuefit.read(frame, **ROLES, **options)
        assert study.labels == ("1", "2")
        assert study.trains.sum() == 80


@pytest.mark.parametrize("code", [-1, -99, 999])
def test_a_code_for_no_answer_does_not_pass_for_an_estimate(refusal, code):
    frame = trials([12, code, 30, code], [10, 20, 30, 40])
    assert f"If so, give --missing={code}" in refusal(frame, **ROLES)
    assert cuefit.read(frame, missing=code, **ROLES).fitted.sum() == 2
    assert f"--missing=NA,{code}" in refusal(frame, missing="NA", **ROLES)
    assert cuefit.read(frame, real="all", **ROLES).fitted.sum() == 4


@pytest.mark.parametrize("resp", [[-1, -1, -2, 5], [-1, -1, 0, 0], [99, 80, 40, 60]])
def test_the_same_numbers_on_the_scale_are_estimates(resp):
    assert cuefit.read(trials(resp, [10, 20, 30, 40]), **ROLES).response.tolist() == resp


@pytest.mark.parametrize(
    ("resp", "cat", "task"),
    [
        ([1, 2, 3], [3, 1, 2], "classification"),
        (["a", "b", "a"], None, "classification"),
        ([12, 18, 15], [10, 20, 10], "estimation"),
        ([4, 5, 6.5], None, "estimation"),
    ],
)
def test_the_task_is_inferred(resp, cat, task):
    assert cuefit.read(trials(resp, cat), **ROLES).task == task


def test_the_task_can_be_changed_afterwards():
    frame = trials([2, 10, np.nan], [10, 2, 2])
    for task, other in (("estimation", "classification"), ("classification", "estimation")):
        study = cuefit.read(frame, task=task, **ROLES)
        assert for_task(study, task) is study
        changed, direct = for_task(study, other), cuefit.read(frame, task=other, **ROLES)
        assert (changed.task, changed.labels) == (direct.task, direct.labels)
        np.testing.assert_array_equal(changed.response, direct.response)
        np.testing.assert_array_equal(changed.feedback, direct.feedback)
    with pytest.raises(cuefit.InputError, match="'A' is not a number"):
        for_task(cuefit.read(trials(["A", "B"], ["A", "B"]), **ROLES), "estimation")


KEYS = pd.DataFrame({"participant": [1, 1, 2, 2], "key": list("fjfj"), "label": list("ABBA")})


@pytest.mark.parametrize("cat", ["ABAB", "fjjf"])
def test_counterbalanced_keys(cat):
    frame = trials(list("fFfj"), list(cat), subj=[1, 1, 2, 2])
    study = cuefit.read(frame, participant="subj", key_table=KEYS, **ROLES)
    assert study.labels == ("A", "B")
    assert study.response.tolist() == [0, 0, 1, 0]
    assert study.feedback.tolist() == [0, 1, 0, 1]


def test_a_key_or_person_without_a_meaning(refusal, excluded):
    frame = trials(list("fa"), list("AB"), subj=[1, 3])
    assert "'3' has no row in" in refusal(frame, participant="subj", key_table=KEYS, **ROLES)
    assert "row 2, column 'resp': 'a' is not a key" in refusal(frame, keys="f=A,j=B", **ROLES)
    assert "'f' stands for two labels" in refusal(frame, keys="f=A,f=B", **ROLES)
    study = cuefit.read(frame, keys="f=A,j=B", labels="A,B", **ROLES)
    assert excluded(study) == {"response not in --labels": 1}
