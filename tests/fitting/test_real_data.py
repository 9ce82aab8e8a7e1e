"""Other labs' data, against their own results."""

import numpy as np
import pandas as pd
import pytest
import toy
from pytest import approx
from scipy.stats import norm

import cuefit

SEITZ = (
    "--features x1,x2 --response resp --feedback value --participant subj --missing=-1 "
    "--where var=crit --fit-on phase=test --no-report"
)


@pytest.mark.parametrize(
    ("condition", "refit"),
    [
        ("size", [1.602, 0.103, 0.500]),
        ("angle", [3.201, 0.982, 0.428]),
        ("criss", [1.663, 0.813, 0.448]),
        ("diag", [2.428, 0.802, 0.489]),
    ],
)
def test_nosofsky_1989(shared, condition, refit):
    path = shared / "real" / "nosofsky-1989" / "nosofsky1989.RData"
    options = {"features": "angle,size", "feedback": "true_cat", "where": f"condition={condition}"}
    memory = cuefit.read(path, **options).trials[["angle", "size", "true_cat"]].dropna()
    options |= {"label_counts": "1=obs_cat", "count": "N", "exemplars": memory}
    fits = cuefit.fit(path, "gcm", kernel="gaussian", fix="gamma=1", **options)
    assert list(toy.estimates(fits)[["c", "w_angle", "bias_0"]]) == approx(refit, abs=0.001)


def test_nosofsky_1988_needs_one_fit_with_a_memory_for_each_condition(shared):
    path = shared / "real" / "nosofsky-1988" / "counts.csv"
    options = {"features": "x1,x2", "feedback": "cat", "response": "resp", "count": "n"}
    fits = cuefit.fit(path, "gcm", memory_by="cond", fix="gamma=1", **options)
    estimates = toy.estimates(fits)[["c", "w_x1", "bias_1"]]
    assert list(estimates) == approx([0.9296, 0.6695, 0.6302], abs=1e-4)
    assert fits.table["log_likelihood"][0] == approx(-17152.416, abs=1e-3)
    seventh = fits.trials("gcm").query("stim == 7 and phase == 'test'").groupby("cond")["p_2"]
    assert list(seventh.first()) == approx([0.799, 0.823, 0.929], abs=1e-3)


def test_seitz_from_the_command_line(shared, command):
    path = shared / "real" / "seitz-exp1" / "experiment1-behavioral.csv"
    status, printed = command("fit", path, SEITZ, "--task estimation")
    assert status == 2
    assert "--train" in printed
    assert command("fit", path, SEITZ, "--task estimation --train phase=train")[0] == 0
    table = pd.read_csv("results/fits.csv")
    assert len(table) == 18 * 7
    assert np.isfinite(table["bic"]).all()


def test_tied_rulex_j_is_as_good_as_the_authors_and_as_its_parts(shared, command):
    folder = shared / "real" / "seitz-exp1"
    options = "--train phase=train --cross-validate --folds items"
    ties = "--tie s_x1=exp(-b_x1) --tie s_x2=exp(-b_x2)"
    trials = folder / "experiment1-behavioral.csv"
    assert command("fit", trials, SEITZ, options, "--models rulex-j,regression", ties)[0] == 0
    assert command("fit", trials, SEITZ, options, "--models exemplar --out parts")[0] == 0
    folds = pd.concat([pd.read_csv(f"{out}/folds.csv") for out in ("results", "parts")])
    folds["oos"] = (10 * folds["x1"] + folds["x2"]).astype(int)
    ours = folds.pivot(index=["participant", "oos"], columns="model", values="log_likelihood")
    theirs = pd.read_csv(folder / "authors-fits.csv").query(
        "model == 'rulex_j' and sigma > 12 ** -0.5"
    )
    theirs = theirs.set_index(["subj", "oos"])["ll_train"]
    assert (len(ours), len(theirs) > 200) == (288, True)
    assert (ours["rulex-j"].loc[theirs.index].to_numpy() >= theirs - 1e-4).all()
    assert (ours["rulex-j"] >= ours[["regression", "exemplar"]].max(axis=1) - 1e-6).all()


def test_little_from_the_command_line(shared, command):
    folder = shared / "real" / "little-2016"
    status, _ = command(
        "fit",
        folder / "GARNER_*",
        "--columns id,condition,day,task,practice,trial,item,sat,bright,cat,resp,correct,rt",
        "--participant id --where condition=1 --where task=5..6 --where practice=0 --stimuli",
        folder / "mds_Saturation - Constrained.dat",
        "--stimulus item --features d1,d2 --response resp --feedback cat --rt rt --trim-sd 3",
        "--train all",
        "--models exemplar-rw,prototype-rw,bound-distance --no-report",
    )
    assert status == 0
    predictions = pd.read_csv("results/predictions.csv")
    assert len(predictions) == 4 * 3 * 12
    assert predictions["observed_p_1"].corr(predictions["p_1"]) > 0.99
    assert predictions["observed_rt"].corr(predictions["mean_rt"]) > 0.95


LAPSE = 2 * norm.cdf(-3)
CROSSLEY = {
    "unix": "bound-1d[x]",
    "uniy": "bound-1d[y]",
    "glc": "bound-linear",
    "gcc": "bound-conjunctive",
}


def crossley_loss(model, p, block):
    """The authors' estimates under our likelihood: a lapse rate where they clip z at 3."""
    x, y, side = block["x"], block["y"], int(model[-1])
    if "gcc" in model:
        sides = [(1, 1), (-1, 1), (1, -1), (-1, -1)][side]
        a = 1 - norm.cdf(sides[0] * (x - p[0]) / p[2]) * norm.cdf(sides[1] * (y - p[1]) / p[2])
        candidates = [a]
    else:
        along = (
            p[0] * x + (1 - p[0] ** 2) ** 0.5 * y + p[1]
            if "glc" in model
            else block[model[7]] - p[0]
        )
        candidates = [norm.cdf(along / p[-1]), norm.cdf(-along / p[-1])]
    chosen = [np.where(block["resp"] == "A", a, 1 - a) for a in candidates]
    return min(-np.log((1 - LAPSE) * each + LAPSE / 2).sum() for each in chosen)


def test_crossley_bounds_are_as_good_as_the_authors_on_like_terms(shared):
    folder = shared / "real" / "crossley-unlearn"
    trials = pd.concat(map(pd.read_csv, folder.glob("sub_*")), ignore_index=True)
    trials = trials.assign(block=trials["trial"] // 100).query(
        "block in (0, 2, 6) and resp in ('A', 'B')"
    )
    blocks = trials.groupby(["subject", "block"])
    trials[["x", "y"]] = blocks[["x", "y"]].transform(lambda v: 100 * (v - v.min()) / np.ptp(v))
    options = {"features": "x,y", "response": "resp", "participant": "subject", "by": "block"}
    fits = cuefit.fit(trials, list(CROSSLEY.values()), fix={"lapse": LAPSE}, lapse=True, **options)
    ours = -fits.table.set_index(["participant", "block", "model"])["log_likelihood"]
    theirs = pd.read_csv(folder / "dbm_results.csv")
    theirs = theirs[
        theirs["subject"].isin(trials["subject"]) & ~theirs["model"].str.contains("guess")
    ]
    gaps = [
        ours[str(subject), str(block), CROSSLEY[model.split("_")[1]]]
        - crossley_loss(
            model,
            fit["p"].to_numpy(),
            trials.query(
                "subject == @subject and block == @block",
                local_dict={"subject": subject, "block": block},
            ),
        )
        for (subject, block, model), fit in theirs.groupby(["subject", "block", "model"])
    ]
    assert len(gaps) == 13 * 3 * 10  # the authors report no fits for one of the 14 people
    assert max(gaps) < 1e-4
