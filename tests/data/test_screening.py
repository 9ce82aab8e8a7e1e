"""Excluding people by a rule, on made-up trials."""

import pandas as pd
import pytest

import cuefit

ROLES = {"features": "x", "response": "r", "feedback": "cat", "participant": "p", "labels": "A,B"}
ANSWERS = {"good": "ABABABABAB", "edge": "BABAABABAB", "poor": "ABABABBABA", "away": "AB??ABAB  "}
TRIALS = pd.DataFrame(
    [
        (person, i, i // 5, "AB"[i % 2], answer, 300 + 100 * len(set(answers)))
        for person, answers in ANSWERS.items()
        for i, answer in enumerate(answers)
    ],
    columns=["p", "x", "block", "cat", "r", "time"],
)


@pytest.mark.parametrize(
    ("rule", "gone"),
    [
        ("accuracy<0.6", []),
        ("accuracy <= 60%", ["edge", "poor"]),
        ("accuracy<.5 in block=1", ["poor"]),
        ("error>0.5 in block=0", ["edge"]),
        ("invalid>0.3", ["away"]),
        ("trials<7", ["away"]),
        ("time>600", ["away"]),
    ],
)
def test_people_who_meet_the_rule_are_left_out_and_counted(rule, gone):
    study = cuefit.read(TRIALS, exclude_if=rule, **ROLES)
    assert study.groups["participant"].tolist() == sorted(set(ANSWERS) - set(gone))
    counted = study.exclusions[study.exclusions["reason"] == f"participant with {rule}"]
    assert dict(zip(counted["participant"], counted["n"], strict=True)) == dict.fromkeys(gone, 10)
    assert study.fitted.sum() + study.exclusions["n"].sum() == len(TRIALS)


def test_counts_weigh_in():
    counts = pd.DataFrame({"p": [1, 2], "x": 1, "cat": "A", "a": [9, 2], "b": [1, 8]})
    options = ROLES | {"response": None, "label_counts": "A=a,B=b"}
    study = cuefit.read(counts, exclude_if="accuracy<0.6", **options)
    assert study.exclusions.to_numpy().tolist() == [["2", "participant with accuracy<0.6", 10]]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("accuracy", "is not understood"),
        ("accuracy<60", "is a share"),
        ("acuracy<0.6", "Did you mean 'accuracy'"),
        ("accuracy<=1", "No trial of the data frame is left"),
    ],
)
def test_faulty_rules(refusal, rule, message):
    assert message in refusal(TRIALS, exclude_if=rule, **ROLES)
