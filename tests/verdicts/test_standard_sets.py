"""Neither units, nor guessers, nor a slip of the finger pick the winner."""

import numpy as np
import pandas as pd
import pytest

import cuefit

GABOR = {"features": "cpd,deg", "response": "response", "participant": "participant"}
LINES = {"features": "length,angle", "response": "response", "participant": "participant"}
BOUNDS = "bound-1d,bound-conjunctive,bound-linear,guessing"


def test_unequal_units_are_asked_about(cases):
    with pytest.raises(cuefit.InputError, match=r"'deg' spreads .* --feature-units range"):
        cuefit.fit(cases / "gabor.csv", BOUNDS, **GABOR)
    fits = cuefit.fit(cases / "gabor.csv", BOUNDS, feature_units="range", **GABOR)
    assert (fits.best["model"] == "bound-conjunctive").all()
    assert "(cpd - 0.25) / 2" in fits.notes()[0]


@pytest.mark.parametrize("units", ["range", "sd"])
def test_rescaling_equals_rescaling_by_hand(cases, units):
    trials = pd.read_csv(cases / "gabor.csv").query("participant < 2")
    x = trials[["cpd", "deg"]]
    scaled = (
        (x - x.min()) / (x.max() - x.min()) if units == "range" else (x - x.mean()) / x.std(ddof=0)
    )
    ours = cuefit.fit(trials, "bound-conjunctive", feature_units=units, **GABOR)
    theirs = cuefit.fit(trials.assign(**scaled), "bound-conjunctive", **GABOR)
    assert ours.parameters["value"].tolist() == pytest.approx(theirs.parameters["value"], abs=1e-5)
    probes = (
        ours.predict("bound-conjunctive", x[:3]),
        theirs.predict("bound-conjunctive", scaled[:3]),
    )
    assert probes[0]["p_A"].tolist() == pytest.approx(probes[1]["p_A"], abs=1e-5)


@pytest.mark.parametrize(
    ("model", "options", "asks"),
    [
        ("alcove", {}, True),
        ("bound-quadratic", {}, True),
        ("bound-optimal", {}, True),
        ("gcm", {"fix": {"w_*": 0.5}}, True),
        ("gcm", {"tie": {"w_cpd": "w_deg"}}, True),
        ("gcm,prototype,bound-1d,bound-linear,sustain,biased-guessing", {}, False),
        ("bound-conjunctive", {"feature_units": "given"}, False),
        ("exemplar-simple", {"feedback": "deg", "response": "answer"}, True),
        ("exemplar,mapping,regression,rulex-j", {"feedback": "deg", "response": "answer"}, False),
    ],
)
def test_only_models_that_depend_on_units_ask(cases, model, options, asks):
    trials = pd.read_csv(cases / "gabor.csv").query("participant == 0")
    trials = trials.assign(shown=trials["response"], answer=trials["deg"] + 1)
    options = {**GABOR, "feedback": "shown", **options}
    if asks:
        with pytest.raises(cuefit.InputError, match="--feature-units"):
            cuefit.make_plan(trials, model, **options)
    else:
        assert cuefit.make_plan(trials, model, **options).candidates


def test_alcove_takes_the_features_as_they_are():
    trials = pd.DataFrame({"x": [0.0, 4.0, 1.0], "cat": ["A", "B", None]})
    fix = {"c": 0.5, "phi": 1, "attention_rate": 0, "learning_rate": 0.5}
    found = cuefit.predict(trials, "alcove", features="x", feedback="cat", fix=fix)["p_A"]
    first, second = np.exp(-0.5 * abs(np.array([0, 4]) - [[0], [4]]))
    weights = 0.5 * first
    weights -= 0.5 * (1 + weights @ second) * second
    assert found[2] == pytest.approx(1 / (1 + np.exp(-2 * weights @ np.exp([-0.5, -1.5]))))


def test_the_standard_set_survives_a_slip(cases):
    fits = cuefit.fit(cases / "one-slip.csv", task="classification", **LINES)
    assert (fits.best["model"] == "bound-1d[length]").sum() >= 18
    assert "gcm was left out of the standard set: it needs training" in fits.notes()[0]
    assert (fits.parameters.query("parameter == 'lapse'")["value"] == 0.005).all()


@pytest.mark.parametrize(
    ("options", "free", "fixed"),
    [({}, 0, 0.005), ({"lapse": True}, 1, None), ({"fix": {"lapse": 0}}, 0, 0.0)],
)
def test_the_standard_rate_of_slips_gives_way_to_the_users(cases, options, free, fixed):
    plan = cuefit.make_plan(cases / "one-slip.csv", task="classification", **LINES, **options)
    layout = plan.candidate("bound-linear").layout([{}])
    assert layout.n_parameters == 3 + free
    assert [slot.fixed for slot in layout.slots if slot.name == "lapse"] == [fixed]


def test_a_verdict_that_rests_on_one_trial_says_so(cases, tmp_path):
    trials = pd.read_csv(cases / "one-slip.csv").query("participant < 2")
    fits = cuefit.fit(trials, BOUNDS, **LINES)
    assert fits.best["flags"][0].endswith(
        "bound-1d[length] wins without the trial in the data frame, row 14"
    )
    assert "rests on one trial" in fits.best["flags"][1]
    cuefit.save(fits, tmp_path / "out")
    assert "rests on one trial" in (tmp_path / "out" / "best.csv").read_text()
    assert "The verdict rests on one trial" in (tmp_path / "out" / "report.html").read_text()
    assert "counts as weak, whatever the lead" in (tmp_path / "out" / "report.html").read_text()
    clean = cuefit.fit(trials.drop(index=13).query("participant == 0"), BOUNDS, **LINES)
    assert clean.best[["model", "flags"]].to_numpy().tolist()[0][0] == "bound-1d[length]"
    assert "rests on" not in clean.best["flags"][0]


def test_a_typing_error_in_an_estimate_is_found():
    x = np.tile(np.arange(1.0, 11), 4)
    trials = pd.DataFrame({"x": x, "r": 3 * x + np.random.default_rng(0).normal(0, 1, 40).round()})
    trials.loc[4, "r"] = 1500
    best = cuefit.fit(trials, "regression,constant", features="x", response="r").best
    assert best["model"][0] == "constant"
    assert best["flags"][0].endswith("regression wins without the trial in the data frame, row 5")


def test_guessers_are_not_rule_users(cases):
    options = {"features": "x1,x2", "response": "resp", "feedback": "crit", "participant": "id"}
    fits = cuefit.fit(cases / "guessers.csv", task="estimation", **options)
    assert (fits.best["strategy"] == "guessing").sum() >= 18
    means = pd.read_csv(cases / "guessers.csv").groupby("id")["resp"].mean()
    levels = fits.parameters.query("parameter == 'level'").set_index("participant")["value"]
    assert levels[means.index].tolist() == pytest.approx(means)


def test_too_little_data_get_no_strategy(tmp_path):
    x = np.tile(np.arange(1.0, 5), 5)
    people = {"four": (x[:4], 2 * x[:4]), "same": (x, 0 * x + 7), "rule": (x, 2 * x + (x > 3))}
    trials = pd.concat(pd.DataFrame({"p": p, "x": a, "r": b}) for p, (a, b) in people.items())
    fits = cuefit.fit(trials, "regression,constant", features="x", response="r", participant="p")
    best = fits.best.set_index("participant")
    assert best["strategy"].to_dict() == {"four": "", "rule": "rule", "same": ""}
    assert "too few trials" in best["flags"]["four"]
    assert "one response only" in best["flags"]["same"]
    assert fits.summary["best"].sum() == 1
    assert cuefit.inference.groups(fits).left_out["participant"].tolist() == ["four", "same"]
    cuefit.report.write_report(fits, tmp_path / "report.html")
    assert "No strategy is named for 2 of 3" in (tmp_path / "report.html").read_text()
