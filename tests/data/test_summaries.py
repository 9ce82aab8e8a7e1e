"""Rows that are not trials are never fitted, and none is dropped uncounted."""

import numpy as np
import pandas as pd
import pytest

import cuefit

XY = {"features": "x", "response": "r", "task": "estimation"}
HEADER = "item,x,r\n"
ROWS = "kind,1,10\nwarm,2,21\nrude,3,29\n"


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        (ROWS + "Mean,2,20\nSD,1,9.5\n", 2),
        (ROWS + "mean,2,20\n", 1),
        (ROWS + "\nTotal:,6,60\n", 1),
        (ROWS + "N,3,3\nMin,1,10\nMax,3,29\nAverage,2,20\nMedian,2,21\n", 5),
        (ROWS + "Mittelwert,2,20\nStandardabweichung,1,9.54\n", 2),
        (ROWS + "平均,2,20\n", 1),
        (ROWS + "Mean response,,20\n", 1),
        (ROWS + ",Mean,20\n", 1),
        (ROWS + "Mean,2,20\nHajonta,1,9.5\n", 2),
        ("Mean,2,20\nSD,1,9.5\n" + ROWS, 2),
        ("kind,1,10\nwarm,2,21\nMean,1.5,15.5\nrude,3,29\n", 1),
        ("1,1,10\n2,2,21\n3,3,29\nMean,2.4,25\n", 1),
    ],
)
def test_summaries_are_counted_and_not_fitted(write, excluded, text, skipped):
    study = cuefit.read(write(HEADER + text), **XY)
    assert study.response.tolist() == [10, 21, 29]
    assert excluded(study) == {"summary row": skipped}
    assert study.exclusions["participant"].tolist() == ["trials"]


def test_summaries_in_sheets_frames_and_under_each_person(write, tmp_path, excluded):
    rows = [*ROWS.splitlines(), "Mean,2,20"]
    path = write("p," + HEADER + "".join(f"{p},{row}\n" for p in "ab" for row in rows))
    pd.read_csv(path).to_excel(tmp_path / "a.xlsx", index=False)
    for source in (path, tmp_path / "a.xlsx", pd.read_csv(path)):
        study = cuefit.read(source, participant="p", **XY)
        assert study.response.tolist() == [10, 21, 29] * 2
        assert excluded(study) == {"summary row": 2}


@pytest.mark.parametrize(
    "last",
    [
        "Keskiarvo,2,20\nHajonta,1,9.5\n",
        ",2,20\n",
        ",2,20\n,1,9.5\n",
        "Mean,3,25\n",
        "mean,2,25\n",
        "mean,4,44\nsd,1,7\n",
        "Median,2,21\n",
    ],
)
def test_a_row_that_may_be_either_is_asked_about(write, refusal, excluded, last):
    path, n = write(HEADER + ROWS + last), last.count("\n")
    assert "row 5" in refusal(path, **XY)
    assert "Give --summary-rows skip" in refusal(path, **XY)
    assert excluded(cuefit.read(path, summary_rows="skip", **XY)) == {"summary row": n}
    assert cuefit.read(path, summary_rows="keep", **XY).fitted.sum() == 3 + n


@pytest.mark.parametrize(
    "text",
    [
        ROWS + "mean,4,41\n",
        ROWS + "mean,4,41\n" + ROWS + "mean,4,38\n",
        "min,1,10\nmid,2,21\nmax,3,29\n",
        "AB,1,10\nAB,2,21\nSD,1,12\nSD,2,19\n",
        "low,1,10\naverage,2,20\nhigh,3,30\nhigh,3,28\naverage,2,23\nlow,1,12\n",
    ],
)
def test_trials_with_such_names_are_kept(write, text):
    assert cuefit.read(write(HEADER + text), **XY).fitted.sum() == text.count("\n")


def test_a_row_with_a_category_is_a_trial(write):
    path = write("item,x,r\nKind,1,A\nRude,3,B\nMean,2,B\n")
    assert cuefit.read(path, features="x", response="r").fitted.sum() == 3


@pytest.mark.parametrize("last", ["1,1,,A", "1,1,prototype,A"])
def test_a_prototype_is_no_summary(write, last):
    path = write(f"x,y,kind,r\n0,0,a,A\n1,0,a,A\n2,2,b,B\n1,2,b,B\n{last}\n")
    for response in (None, "r"):
        assert len(cuefit.read(path, features="x,y", response=response).trials) == 5


def test_simulated_trials_are_never_taken_for_summaries():
    random = np.random.default_rng(0)
    for n in random.integers(4, 12, 40):
        cues = random.integers(0, 2, (n, 3))
        frame = pd.DataFrame(cues, columns=list("xyz"))
        frame = frame.assign(item=[f"i{i}" for i in range(n)], r=cues @ [1, 2, 3])
        assert cuefit.read(frame, **XY).fitted.sum() == n


def test_footers_and_repeated_headers_are_counted(write, excluded):
    study = cuefit.read(write(HEADER + ROWS + HEADER + ROWS + "\nSaved by hand\n"), **XY)
    assert excluded(study) == {"repeated header": 1, "footer": 1}


def test_a_label_beside_a_trial_does_not_remove_it(write):
    path = write("x,r,note\n1,10,1\n2,21,2\n3,29,mean\n4,44,3\n5,50,3\n")
    assert cuefit.read(path, **XY).fitted.sum() == 5
    path = write("x,r,,\n1,10,Mean,26\n2,21,,\n3,29,,\n4,44,,\n")
    assert cuefit.read(path, **XY).fitted.sum() == 4
    with pytest.raises(cuefit.InputError, match="--summary-rows"):
        cuefit.read(write("x,r,\n1,10,\n2,21,\n3,29,\n2,20,Mean\n"), **XY)


def test_means_without_a_label_under_an_empty_line_are_asked_about(write, refusal):
    assert "--summary-rows" in refusal(write("x,r\n1,10\n2,21\n3,29\n,\n2,20\n"), **XY)


def test_subtotals_of_a_german_spreadsheet_are_no_people(write, excluded):
    text = "".join(f"{p},1,10\n{p},2,21\n{p},3,29\n{p} Ergebnis,6,60\n" for p in "ab")
    assert excluded(cuefit.read(write("p,x,r\n" + text), participant="p", **XY)) == {
        "summary row": 2
    }


@pytest.mark.parametrize("first", ["", "item,x,answer\n"])
def test_trials_above_the_header_are_not_passed_over(write, refusal, excluded, first):
    path = write(first + ROWS + HEADER + ROWS)
    assert "--columns item,x,r" in refusal(path, **XY)
    study = cuefit.read(path, columns="item,x,r", **XY)
    assert excluded(study) == {"preamble": 3 + bool(first)}


@pytest.mark.parametrize(
    "last", ["Min,1,10\n", "maximum,3,29\n", "Min,1,10\nMax,3,29\n", "N,3,3\n", "Count:,,3\n"]
)
def test_extremes_and_counts_alone_are_not_fitted(write, refusal, excluded, last):
    path, skipped = write(HEADER + ROWS + last), {"summary row": last.count("\n")}
    assert "row 5" in refusal(path, **XY)
    assert excluded(cuefit.read(path, summary_rows="skip", **XY)) == skipped
    study = cuefit.read(write(HEADER + "1,1,10\n2,2,21\n3,3,29\n" + last), **XY)
    assert (study.response.tolist(), excluded(study)) == ([10, 21, 29], skipped)


NUMBERED = "trial,x,r\n1,1,10\n2,0,22\n3,1,29\n4,0,47\n5,1,12\n"


@pytest.mark.parametrize(
    "text",
    [
        NUMBERED + ",0.6,24\n",
        NUMBERED + "3,0.6,24\n",
        NUMBERED + ",0.6,24\n,0.55,15\n",
        "x,r\n1,10\n2,21\n3,29\n4,45\n2.5,26.25\n",
    ],
)
def test_means_with_neither_label_nor_gap_are_asked_about(write, refusal, text):
    assert "--summary-rows" in refusal(write(text), **XY)
    study = cuefit.read(write(text), summary_rows="skip", **XY)
    assert study.response.tolist() in ([10, 22, 29, 47, 12], [10, 21, 29, 45])


@pytest.mark.parametrize(
    "text",
    [
        NUMBERED + "6,0.6,24\n",
        "x,r\n1,10\n2,20\n3,30\n4,40\n2.5,25\n",
        HEADER + ROWS + "cold,3,29\n",
        HEADER + ROWS + "Max,3,27\n",
        HEADER + ROWS + "Min,3,29\n",
    ],
)
def test_a_last_trial_at_the_centre_or_an_extreme_is_a_trial(write, text):
    assert cuefit.read(write(text), **XY).fitted.sum() == text.count("\n") - 1
