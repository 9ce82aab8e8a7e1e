import shlex

import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.cli.main import build_parser, main

TEXT = """Study 1
Subject;phase;cue1;cue2;Criterion;Estimate
007;train;0,5;Java;10;12
007;test;1,5;C++;20;18
"""


def test_the_command_shows_how_a_file_was_read(write, capsys):
    assert main(["inspect", str(write(TEXT))]) == 0
    shown = capsys.readouterr().out
    for part in (
        "separated by semicolons, data from row 3",
        "0.5, 1.5",
        "cue2: C++ = 0, Java = 1",
        "--features cue1,cue2 --participant Subject --response Estimate --feedback Criterion",
        "--train phase=train --task estimation",
    ):
        assert part in shown


def test_the_suggested_command_keeps_odd_names_as_they_are(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("$(size),it's; an answer,block\n1,5,1\n2,-1,1\n3,8.5,2\n", "-my `data`.csv")
    options = {"features": "$(size)", "response": "it's; an answer", "missing": "-1"}
    found = cuefit.inspect("-my `data`.csv", where=["block=1..2", "$(size)!=1"], **options)
    arguments = build_parser().parse_args(shlex.split(found.command)[1:])
    assert "'$(size)'" in found.command
    assert arguments.files == ["./-my `data`.csv"]
    assert {name: getattr(arguments, name) for name in options} == options
    assert arguments.where == ["block=1..2", "$(size)!=1"]


def test_what_is_unsettled_is_said_and_not_raised(write):
    assert "--columns" in cuefit.inspect(write("1 2\n3 4\n")).problem
    found = cuefit.inspect(pd.DataFrame({"x": [1, 2], "cat": ["A", "B"], "resp": ["f", "j"]}))
    assert "--keys" in found.gaps["feedback"]
    assert "matches no category" in cuefit.inspect(found.table.frame, feedback="cat").problem
    assert found.columns["distinct"].tolist() == [2, 2, 2]


def test_cells_cannot_act_on_the_terminal():
    assert "\x1b" not in repr(cuefit.inspect(pd.DataFrame({"\x1b[2Jx": ["\x1b[31mred"]})))


def doubtful(session):
    """Simulated files that invite a wrong guess, each with the option that must be left open."""
    frame, random = session(blocks=6, tests=0), np.random.default_rng(0)
    plain = frame[["p", "x", "y", "cat", "resp"]].set_axis(
        ["id", "x1", "x2", "cat", "resp"], axis=1
    )
    code = {"A": 1, "B": 2}
    numeric = plain.assign(cat=plain["cat"].map(code), resp=plain["resp"].map(code))
    hidden = random.integers(0, 2, len(plain))
    wide = pd.DataFrame(random.integers(0, 50, (6, 5))).add_prefix("item_")
    criterion = 10 * plain["x1"] + 5 * plain["x2"]
    judged = plain.drop(columns="cat").assign(resp=criterion + random.normal(0, 2, len(plain)))
    right = (plain["resp"] == plain["cat"]).astype(int)
    accuracy = numeric.drop(columns="cat").assign(resp=numeric["resp"] - 1, feedback=right)
    return [
        (plain.rename(columns={"cat": "y"}), "feedback"),
        (plain.rename(columns={"cat": "y", "x1": "x"}).drop(columns="x2"), "features"),
        (numeric.assign(resp=numeric["resp"] + 69), "feedback"),
        (numeric.assign(resp=3 - numeric["resp"]), "feedback"),
        (plain.assign(corrAns=random.choice(["A", "B"], len(plain))), "feedback"),
        (plain.assign(cat=plain["resp"], resp=plain["cat"]), "response"),
        (
            plain.assign(colour=hidden, cat=np.where(hidden == plain["x1"] % 2, "A", "B")),
            "features",
        ),
        (plain.assign(k=frame["block"] > 4), "train"),
        (plain.rename(columns={"id": "koehenkilö"}), "participant"),
        (plain.assign(n=3), "count"),
        (accuracy, "feedback"),
        (accuracy[(plain["cat"] == "B") | (plain["x2"] == 0)], "feedback"),
        (judged.assign(outcome=45 - 9 * abs(judged["resp"] - criterion)), "feedback"),
        (judged.assign(x3=criterion), "features"),
        (numeric.rename(columns={"cat": "x3"}), "features"),
        (plain.rename(columns={"resp": "prev_response"}), "response"),
        (plain.drop(columns="id").assign(workerId=np.arange(len(plain)) % 3), "participant"),
        (plain.drop(columns="cat").assign(resp=random.integers(1, 6, len(plain))), "task"),
        (wide.assign(subject=range(6)), "stimulus_columns"),
        (wide.assign(x1=range(6)), "participant_columns"),
    ]


def test_a_doubtful_guess_is_a_gap_that_stops_the_command(session, command):
    for frame, option in doubtful(session):
        frame.to_csv("trials.csv", index=False)
        found = cuefit.inspect("trials.csv")
        assert option in found.gaps, found.command
        status, printed = command(found.command.removeprefix("cuefit "))
        assert status == 2
        assert "FILL_IN" in printed


def test_swapped_columns_are_noted_even_if_the_user_named_them(session):
    frame = session(tests=0)[["p", "x", "y", "cat", "resp"]]
    assert "look swapped" in repr(cuefit.inspect(frame, response="cat", feedback="resp"))
    assert "look swapped" not in repr(cuefit.inspect(frame))


@pytest.mark.parametrize("stray", ["timeout", "-1"])
def test_a_command_that_would_fit_timeouts_does_not_run(session, stray):
    frame = session(tests=0)[["p", "x", "resp"]]
    found = cuefit.inspect(frame.assign(resp=frame["resp"].where(frame.index != 5, stray)))
    assert found.study is None
    assert "--missing" in found.problem
