"""Curves that come without trials, for which cuefit makes the sequences."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import cuefit
from cuefit.fitting.published_curves import random_order

OPTIONS = {"points": "task,block", "error": "error", "features": "x1..x2", "feedback": "category"}
STRUCTURE = pd.DataFrame(
    [("Easy", 1, 0, "A"), ("Easy", 0, 1, "B"), *[("Rare", 1, 0, "A")] * 3, ("Rare", 0, 1, "B")],
    columns=["task", "x1", "x2", "category"],
)


def exact_curves(rate=0.2, phi=3):
    """With a cue for each category, the delta rule's errors depend only on how often it came."""

    def errors(block, times):
        seen = (block - 1) * times + np.arange(times)
        return 1 / (1 + np.exp(phi * (1 - (1 - rate) ** seen)))

    return pd.DataFrame(
        [
            (task, block, np.r_[errors(block, a), errors(block, 4 - a)].mean())
            for task, a in [("easy", 2), ("rare", 3)]
            for block in (4, 1, 2)
        ],
        columns=["task", "block", "error"],
    )


@given(st.integers(1, 9), st.integers(1, 20), st.integers(1, 5))
def test_every_stimulus_comes_equally_often(stimuli, length, blocks):
    order = random_order(stimuli, length, blocks, np.random.default_rng(0))
    assert len(order) == length * blocks
    for end in range(length, len(order) + 1, length):
        assert np.ptp(np.bincount(order[:end], minlength=stimuli)) <= (length % stimuli > 0)


def test_parameters_are_recovered_though_a_block_was_not_published():
    curves = cuefit.fit_curves(
        exact_curves(), "delta-rule", structure=STRUCTURE, block_length=4, sequences=2, **OPTIONS
    )
    assert_allclose(curves.parameters["value"], [0.2, 3], 1e-4)
    assert curves.points["block"].tolist() == [1, 2, 4] * 2
    assert (curves.points["n"] == 8).all()


def test_the_command_reads_files_as_people_save_them(command):
    published = exact_curves().rename(columns={"task": "Task"})
    published.to_csv("published.csv", sep=";", decimal=",", index=False)
    STRUCTURE.to_csv("structure.csv", index=False)
    status, printed = command(
        "curves published.csv --structure structure.csv --points task,block --error error "
        "--features x1,x2 --feedback category --block-length 4 --sequences 2 --models delta-rule"
    )
    assert status == 0, printed
    assert "2 random orders" in printed
    assert_allclose(pd.read_csv("curves/parameters.csv")["value"], [0.2, 3], 1e-4)
    assert "<figure" in Path("curves/report.html").read_text("utf-8")


def test_the_plot_has_a_line_for_each_curve_and_source():
    points = exact_curves().assign(model="m", observed=lambda t: t["error"], predicted=0.1)
    curves = cuefit.Curves(*[pd.DataFrame()] * 2, points, pd.DataFrame(), ("task", "block"), ())
    observed, predicted = cuefit.report.plot_curves(curves).axes
    expected = points.sort_values(["task", "block"])[["block", "error"]]
    assert_allclose(np.concatenate([line.get_xydata() for line in observed.lines]), expected)
    assert [set(line.get_ydata()) for line in predicted.lines] == [{0.1}] * 2


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"error": 21.1}, {}, "no error rate from 0 to 1"),
        ({"block": [0, 1, 2] * 2}, {}, "count the blocks from 1"),
        ({"block": [1, 2, 900_000] * 2}, {}, "too many"),
        ({}, {"points": "block"}, "occurs twice in one curve"),
        ({"task": list("aaabbb")}, {}, "no stimuli for task a"),
        ({"task": [None, *"aabbb"]}, {}, "names no curve"),
        ({}, {"error": None}, "--error"),
        ({}, {"feedback": None}, "--features and --feedback"),
        ({}, {"where": "task=easy"}, "--where describes trials"),
        ({}, {"block_length": 0}, "--block-length cannot be"),
    ],
)
def test_refusals(columns, options, message):
    with pytest.raises(cuefit.InputError, match=message):
        cuefit.fit_curves(
            exact_curves().assign(**columns), "delta-rule", structure=STRUCTURE, **OPTIONS | options
        )
