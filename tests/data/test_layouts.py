import numpy as np
import pandas as pd
import pytest

import cuefit


def test_a_column_a_participant(write, excluded):
    path = write("x,crit,p1,p2,p10\n1,10,11,12,13\n2,20,21,,23\n")
    for columns in ("p1..p10", "p*", "p1,P2,p10"):
        study = cuefit.read(path, features="x", feedback="crit", participant_columns=columns)
        assert study.groups["participant"].str.lower().tolist() == ["p1", "p2", "p10"]
        assert study.response[study.group == 2].tolist() == [13, 23]
        assert excluded(study) == {"no response": 1}
    assert cuefit.read(path, **study.reading.given()).fitted.sum() == 5


def test_a_column_a_stimulus(write):
    study = cuefit.read(
        write("id,item_1,item_2\nann,A,B\nbob,B,B\n"),
        participant="id",
        stimulus_columns="item_{}",
        stimuli=pd.DataFrame({"stimulus": [2, 1], "x": [0.2, 0.1], "cat": ["B", "A"]}),
        feedback="cat",
    )
    assert study.features == ("x",)
    assert study.stimuli.ravel().tolist() == [0.1, 0.2, 0.1, 0.2]
    assert study.response.tolist() == [0, 1, 1, 1]
    assert study.feedback.tolist() == [0, 1, 0, 1]


COUNTED = pd.DataFrame(
    {
        "x": [0, 1],
        "cat": ["A", "B"],
        "a": [8, 0],
        "b": [2, 5],
        "n": [10, 5],
        "p": [0.8, 0],
        "q": [0.2, 1],
    }
)


@pytest.mark.parametrize(
    "options",
    [
        {"label_counts": "A=a,B=b"},
        {"label_counts": "B=b", "count": "n"},
        {"proportion": "p", "count": "n"},
        {"proportion": "q", "count": "n", "labels": "B,A"},
    ],
)
def test_counted_layouts_agree(options):
    study = cuefit.read(COUNTED, features="x", feedback="cat", **options)
    cell = (2 * study.stimuli[:, 0] + study.response).astype(int)
    np.testing.assert_allclose(np.bincount(cell, study.count), [8, 2, 0, 5])
    assert study.labels == ("A", "B")
    assert study.fitted.tolist() == (study.count > 0).tolist()


def test_exclusions_count_trials_and_not_rows(excluded):
    study = cuefit.read(COUNTED, label_counts="A=a,B=b", where="x=1")
    assert excluded(study) == {"outside --where": 10}


def test_a_summary_table_keeps_the_spread_of_its_rts():
    rts = np.array([0.41, 0.52, 0.77, 0.60])
    row = {"p": 0.75, "n": 4, "rt": rts.mean(), "sd": rts.std(ddof=1)}
    options = {"proportion": "p", "count": "n", "rt": "rt", "rt_sd": "sd", "rt_unit": "s"}
    study = cuefit.read(pd.DataFrame([row]), **options)
    assert study.count.tolist() == [3, 1]
    np.testing.assert_allclose(study.rt, 575)
    np.testing.assert_allclose(study.rt_variance, np.var(rts * 1000))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"proportion": "a", "count": "n"}, "row 1, column 'a': '8' is not a proportion"),
        ({"proportion": "p"}, "--proportion needs --count"),
        ({"label_counts": "A=n", "count": "a"}, "'8' is less than the labels' counts"),
        ({"label_counts": "A=a", "count": "n", "labels": "A,B,C"}, "the rest have no one label"),
        ({"label_counts": "1=a,2=b"}, "The categories are A, B"),
        ({"label_counts": "a"}, "give each label once"),
        ({"label_counts": "A=a,B=b", "response": "n"}, "cannot go with --response"),
    ],
)
def test_counts_that_do_not_add_up(refusal, options, message):
    assert message in refusal(COUNTED, features="x", feedback="cat", **options)


@pytest.mark.parametrize("count", [-1, np.nan])
def test_a_count_must_be_one(refusal, count):
    frame = pd.DataFrame({"y": ["A", "B"], "n": [1, count]})
    assert "row 2, column 'n'" in refusal(frame, response="y", count="n")


@pytest.mark.parametrize(
    "options",
    [
        {"participant_columns": "k_{}", "label_counts": "A=k", "count": "n"},
        {"participant_columns": "k_{},j_{}", "label_counts": "A=k,B=j"},
        {"participant_columns": "share_{}", "proportion": "p", "count": "n"},
    ],
)
def test_a_column_of_counts_a_participant(write, options):
    path = write(
        "x,cat,n,k_ann,k_bob,j_bob,j_ann,share_ann,share_bob\n"
        "0,A,10,8,6,4,2,0.8,0.6\n1,B,10,1,3,7,9,0.1,0.3\n"
    )
    study = cuefit.read(path, features="x", feedback="cat", **options)
    assert study.groups["participant"].tolist() == ["ann", "bob"]
    cell = (4 * study.group + 2 * study.stimuli[:, 0] + study.response).astype(int)
    np.testing.assert_allclose(np.bincount(cell, study.count), [8, 2, 1, 9, 6, 4, 3, 7])
    assert cuefit.read(path, **study.reading.given()).count.tolist() == study.count.tolist()


def test_a_column_of_responses_and_one_of_times_a_participant(write, refusal):
    path = write("x,r1,t1,r2,t2\n0,A,500,B,600\n1,B,700,B,800\n")
    study = cuefit.read(path, features="x", rt="time", participant_columns="r{},t{}")
    assert study.rt[study.group == 1].tolist() == [600, 800]
    assert "Write {} in each" in refusal(path, rt="time", participant_columns="r*,t*")


def test_qualtrics_rows_under_the_header_are_no_people(samples, write, tmp_path, excluded):
    header, questions, _, *people = (samples / "qualtrics.csv").read_text().splitlines()
    two_rows = write("\n".join([header, questions, *people]))
    pd.read_csv(two_rows).to_excel(tmp_path / "a.xlsx", index=False)
    options = {"stimuli": samples / "qualtrics-items.csv", "feedback": "crit"}
    for path, skipped in [(samples / "qualtrics.csv", 2), (two_rows, 1), (tmp_path / "a.xlsx", 1)]:
        study = cuefit.read(path, participant="ResponseId", stimulus_columns="Q_{}", **options)
        assert study.groups["participant"].tolist() == ["R_a", "R_b", "R_c"]
        assert study.response.tolist() == [11, 19, 32, 41, 12, 25, 28, 39, 9, 22, 31, 44]
        assert excluded(study) == {"second header": skipped}


def test_stimuli_joined_by_row(write, refusal):
    options = {"stimuli": write("a,b\n0.1,5\n0.2,6\n", "items.csv"), "task": "estimation"}
    wide = write("p1,p2\n10,11\n20,21\n")
    assert "--stimuli-by row" in refusal(wide, participant_columns="p*", **options)
    options["stimuli_by"] = "row"
    study = cuefit.read(wide, participant_columns="p*", **options)
    assert study.stimuli[study.group == 1].tolist() == [[0.1, 5], [0.2, 6]]
    assert cuefit.read(wide, **study.reading.given()).features == ("a", "b")
    numbered = cuefit.read(write("item,r\n2,20\n2,21\n1,9\n"), stimulus="item", **options)
    assert numbered.stimuli[:, 1].tolist() == [6, 6, 5]
    uneven = write("id,r\n1,10\n1,20\n2,21\n")
    assert "needs 2 rows from each person" in refusal(uneven, participant="id", **options)
