"""Other labs' files as they saved them, against plain readers and their own totals."""

import csv
import gzip
import json

import numpy as np
import pandas as pd
import pytest

import cuefit


@pytest.fixture
def real(shared):
    return shared / "real"


def test_seitz(real, refusal, excluded):
    path = real / "seitz-exp1/experiment1-behavioral.csv"
    options = {"features": "x1,x2", "response": "resp", "feedback": "value", "participant": "subj"}
    options |= {"where": "var=crit", "fit_on": "phase=test"}
    assert "--missing=-1" in refusal(path, **options)
    assert "--train phase=train" in cuefit.read(path, missing=-1, **options).questions.get("train")
    study = cuefit.read(path, missing=-1, train="phase=train", **options)
    plain = pd.read_csv(path).query("var == 'crit' and phase == 'test' and resp != -1")
    assert (study.task, len(study.groups), study.trains.sum()) == ("estimation", 18, 404)
    assert study.response[study.fitted].tolist() == plain["resp"].tolist()
    assert study.stimuli[study.fitted].tolist() == plain[["x1", "x2"]].to_numpy().tolist()
    assert excluded(study) == {"outside --where": 1648, "no response": 2304 - len(plain)}


def test_crossley(real, refusal, excluded):
    folder = real / "crossley-unlearn"
    options = {"features": "x,y", "response": "resp", "feedback": "cat", "rt": "rt"}
    assert "dbm_results.csv" in refusal(folder, **options)
    assert "--labels=A,B" in refusal(folder / "sub_*", **options)
    study = cuefit.read(folder / "sub_*", labels="A,B", file_names="sub_{participant}_*", **options)
    assert study.groups["participant"].tolist()[:6] == ["1", "2", "3", "4", "10", "14"]
    assert np.bincount(study.group).tolist() == [899] * 14
    assert np.bincount(study.response[study.fitted].astype(int)).tolist() == [5998, 6162]
    assert excluded(study) == {"response not in --labels": 426}
    plain = pd.read_csv(folder / "sub_10_data.csv")
    np.testing.assert_allclose(study.stimuli[study.group == 4], plain[["x", "y"]], rtol=1e-15)


def tallies(study):
    """Responses by stimulus coordinates and category."""
    frame = pd.DataFrame(study.stimuli).assign(label=study.response, n=study.count)
    return frame.groupby([0, 1, "label"])["n"].sum()


@pytest.mark.parametrize(
    ("condition", "heading"),
    [("size", "SIZE"), ("angle", "ANGLE"), ("criss", "CRISS-CROSS"), ("diag", "DIAGONAL")],
)
def test_nosofsky_1989_agrees_across_its_files(real, condition, heading):
    folder = real / "nosofsky-1989"
    r = {"features": "angle,size", "feedback": "true_cat", "where": f"condition={condition}"}
    looked_up = {"stimulus": "stimulus", "features": "xi1,xi2"}
    studies = [
        cuefit.read(folder / "nosofsky1989long.RData", response="response", **r),
        cuefit.read(folder / "nosofsky1989.RData", label_counts="1=obs_cat", count="N", **r),
        cuefit.read(folder / "nosofsky1989.RData", proportion="pobs", count="N", labels="1,0", **r),
        cuefit.read(
            folder / "Nosofsky_1989_DataSets.xlsx",
            label_counts=f"0={heading} Cat-1,1={heading} Cat-2",
            stimuli=folder / "Nosofsky_1989_MDS_solution.xlsx",
            **looked_up,
        ),
    ]
    if condition in ("size", "angle"):
        counts = f"0=Cat-1-{condition[0]},1=Cat-2-{condition[0]}"
        stimuli = folder / "nosofsky_1989_similarities.csv"
        path = folder / "nosofsky_1989_responses.csv"
        studies.append(cuefit.read(path, label_counts=counts, stimuli=stimuli, **looked_up))
    assert len(tallies(studies[0])) == 32
    expected = tallies(studies[0])
    for i, study in enumerate(studies[1:], 1):
        if (condition, i) == ("diag", 3):  # For stimulus 2 the R files say 48, the workbook 58.
            expected[0.918, -0.264, 1] += 10
        pd.testing.assert_series_equal(tallies(study), expected)


@pytest.mark.parametrize(("condition", "space"), [(1, "Saturation"), (2, "Brightness")])
def test_little(real, excluded, condition, space):
    folder = real / "little-2016"
    mds = folder / f"mds_{space} - Constrained.dat"
    study = cuefit.read(
        folder / "GARNER_*",
        columns="id,condition,day,task,practice,trial,item,sat,bright,cat,resp,correct,rt",
        participant="id",
        where=f"condition={condition}",
        stimuli=mds,
        stimulus="item",
        features="d1,d2",
        response="resp",
        feedback="cat",
        rt="rt",
    )
    plain = np.concatenate(
        [np.loadtxt(path, delimiter=",") for path in sorted(folder.glob("GAR*"))]
    )
    plain = plain[plain[:, 1] == condition]
    assert len(study.groups) == 4
    assert excluded(study)["no response"] == 1
    np.testing.assert_array_equal(study.rt, plain[:, 12])
    np.testing.assert_array_equal(study.response, plain[:, 10] - 1)
    coordinates = np.loadtxt(mds, delimiter=",")
    np.testing.assert_array_equal(study.stimuli, coordinates[plain[:, 6].astype(int) - 1])


def test_nosofsky_1994_gives_the_published_error_rates(real, excluded):
    options = {"participant": "subj", "by": "type", "response": "resp", "feedback": "cat"}
    study = cuefit.read(real / "nosofsky-1994/nosof94tld.rda", features="logstim", **options)
    assert excluded(study) == {"no response": 67960}
    published = cuefit.read(real / "nosofsky-1994/nosof94.RData").trials
    wrong = pd.Series(study.fitted & (study.response != study.feedback))
    rates = wrong.groupby([study.column("type"), study.column("block")]).mean()
    expected = published.set_index(["type", "block"])["error"]
    np.testing.assert_allclose(rates.loc[expected.index], expected, atol=0.0011)


def test_hu_nosofsky(real):
    dots = [f"d{i}" for i in range(18)]
    study = cuefit.read(
        real / "hu-nosofsky-2022",
        columns=["phase", "block", "trial", "type", "cat", "token", "resp", "ok", "rt", *dots],
        features=dots,
        response="resp",
        feedback="cat",
        train="phase=1",
    )
    plain = np.loadtxt(real / "hu-nosofsky-2022/polynrep1.txt")
    assert (len(study.groups), study.labels, study.trains.sum()) == (10, ("1", "2", "3"), 2250)
    np.testing.assert_array_equal(study.stimuli[study.group == 0], plain[:, 9:])
    np.testing.assert_array_equal(study.response == study.feedback, study.column("ok") == 1)


@pytest.mark.parametrize(
    ("name", "separator", "above"),
    [
        ("exports/psychopy.csv", ",", 0),
        ("exports/jspsych.csv", ",", 0),
        ("exports/eprime-export.txt", "\t", 3),
        ("exports/opensesame-merged.csv.gz", ",", 0),
        ("seitz-exp1/authors-fits.csv", ",", 0),
        ("crossley-unlearn/dbm_results.csv", ",", 0),
    ],
)
def test_exports_hold_what_the_csv_module_finds(real, name, separator, above):
    opener = gzip.open if name.endswith(".gz") else open
    with opener(real / name, "rt", encoding="utf-8-sig", newline="") as file:
        names, *rows = [row for row in csv.reader(file, delimiter=separator) if any(row)][above:]
    trials = cuefit.read(real / name).trials
    assert len(trials) == len(rows)
    for column, cells in zip(names, zip(*rows, strict=True), strict=True):
        if column and trials[column].dtype.kind in "if":
            expected = [float(cell) if cell not in ("", "NA") else np.nan for cell in cells]
            np.testing.assert_allclose(trials[column], expected, rtol=1e-12)
        elif column:
            found = ["" if pd.isna(cell) else str(cell).lower() for cell in trials[column]]
            assert found == [cell.lower() for cell in cells]


def test_jspsych_json(real):
    path = real / "exports/jspsych.json"
    answered = [trial for trial in json.loads(path.read_text()) if trial.get("response")]
    study = cuefit.read(path, response="response", rt="rt", labels="y,n")
    assert study.rt[study.fitted].tolist() == [trial["rt"] for trial in answered]


def test_only_files_with_hidden_phases_raise_a_question(real):
    def asked(name, features, response, feedback, participant, **more):
        roles = {"response": response, "feedback": feedback, "participant": participant}
        return list(cuefit.read(real / name, features=features, **roles, **more).questions)

    assert asked("crossley-four", "x,y", "resp", "cat", "subject") == []
    assert asked("weather-prediction/WPT.rda", "x1..x4", "r", "y", "id") == []
    assert asked("nosofsky-1994/nosof94tld.rda", "logstim", "resp", "cat", "subj") == []
    albrecht = ("albrecht-2019/albrecht2019exp1.RData", "f1..f3", "crit_response", "crit_correct")
    assert asked(*albrecht, "subj", where="condition=crit") == ["train"]
    assert asked(*albrecht, "subj", where=["condition=crit", "test=1"]) == ["train"]
    assert asked(*albrecht, "subj", where="condition=crit", train="test=0") == []
    seitz = ("seitz-exp1/experiment1-behavioral.csv", "x1,x2", "resp", "value", "subj")
    assert asked(*seitz, missing=-1, train="phase=train") == ["memory_by"]
    assert asked(*seitz, missing=-1, train="phase=train", where="var=crit") == []
