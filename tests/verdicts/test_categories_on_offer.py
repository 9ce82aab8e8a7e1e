"""A model is not made to guess categories that the participant could not choose."""

import numpy as np
import pandas as pd
import pytest

import cuefit

ROLES = {"features": "x", "feedback": "shown", "response": "said", "participant": "id"}


def learner(name, labels, **more):
    x = np.random.default_rng(0).permutation(np.arange(48) % 4)
    category = np.array(list(labels))[x // 2]
    return pd.DataFrame({"id": name, "x": x, "shown": category, "said": category, **more})


def test_people_whose_categories_have_other_names_are_asked_about():
    trials = pd.concat([learner(1, "AB"), learner(2, "CD")], ignore_index=True)
    for options in ({}, {"pool": True}):
        with pytest.raises(cuefit.InputError, match=r"never teach or choose C, D.*=A,B,C,D"):
            cuefit.make_plan(trials, "gcm,biased-guessing", **ROLES, **options)
    assert not cuefit.read(trials, labels="A,B,C,D", **ROLES).questions
    assert cuefit.read(trials, where="id=2", **ROLES).labels == ("C", "D")


def test_so_are_one_persons_problems():
    trials = pd.concat([learner(1, "AB", task=1), learner(1, "AC", task=2)], ignore_index=True)
    with pytest.raises(cuefit.InputError, match="never teach or choose C"):
        cuefit.make_plan(trials, "delta-rule", memory_by="task", train="all", **ROLES)


def test_so_is_a_prototype_of_a_category_that_the_trials_lack():
    table = pd.DataFrame({"shown": list("ABC"), "x": [0.5, 2.5, 5]})
    with pytest.raises(cuefit.InputError, match="leave it out of --prototype-table"):
        cuefit.make_plan(learner(1, "AB"), "gcm,prototype", prototype_table=table, **ROLES)


def test_a_category_that_was_chosen_was_on_offer():
    trials = pd.concat([learner(1, "AB"), learner(2, "AC")], ignore_index=True)
    trials.loc[[0, 48], "said"] = ["C", "B"]
    assert "labels" not in cuefit.read(trials, **ROLES).questions


def test_an_incomplete_prototype_gets_no_advice_about_trials():
    table = pd.DataFrame({"shown": list("AB"), "x": [0.5, None]})
    with pytest.raises(cuefit.InputError, match=r"incomplete. Fill it in.$"):
        cuefit.read(learner(1, "AB"), prototype_table=table, **ROLES)
