"""Model frequencies of fitted participants."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import betaln
from scipy.stats import chi2

import cuefit
from cuefit.cli.main import main
from cuefit.inference import groups

CUES = [f"cue{i}" for i in range(1, 7)]
READING = {"features": CUES, "feedback": "criterion", "participant": "participant"}
MODELS = ["mapping", "mean"]


@pytest.fixture(scope="module")
def trials():
    """Simulated: 7 of 8 people use mapping in one condition, and 2 of 8 in the other."""
    design = pd.read_csv(cuefit.example("judgments")).query("participant == 'p01'")
    uses = np.repeat(MODELS * 2, [7, 1, 2, 6])
    people = [
        cuefit.simulate(design, model, fix={"sigma": 2}, seed=i, **READING).trials.assign(
            participant=f"p{i}", Condition="few" if i < 8 else "many", site=1
        )
        for i, model in enumerate(uses.tolist())
    ]
    return pd.concat(people, ignore_index=True)


def fit(trials, **options):
    return cuefit.fit(trials, MODELS, response="response", **READING, **options)


@pytest.fixture(scope="module")
def fits(trials):
    return fit(trials)


def test_frequencies_of_the_whole_sample(fits):
    found = groups(fits)
    assert found.frequencies["frequency"].tolist() == pytest.approx([10 / 18, 8 / 18])
    winners = found.attributions.query("probability > 0.5")
    assert winners["model"].tolist() == fits.best["model"].tolist()
    assert list(found.tables()) == ["frequencies.csv", "attributions.csv"]


@pytest.mark.parametrize("by", [(), "Condition"])
def test_difference_between_groups(trials, by):
    found = groups(fit(trials, by=by), "condition")
    assert found.frequencies["frequency"].tolist() == pytest.approx([0.8, 0.2, 0.3, 0.7])
    test = found.differences.iloc[0]
    assert test["design"] == "between participants"
    assert test["log_bayes_factor"] == pytest.approx(betaln(8, 2) + betaln(3, 7) - betaln(10, 8))
    assert test["p"] == pytest.approx(0.0406, abs=0.006)  # Fisher's exact test


def test_a_participant_never_counts_twice(trials):
    by_phase = fit(trials, by="phase")
    assert groups(by_phase).frequencies["n"].tolist() == [16] * 4
    assert groups(by_phase, "Condition").differences["n"].tolist() == [16] * 2
    test = groups(by_phase, "phase").differences.iloc[0]
    assert (test["design"], test["n"], test["p"]) == ("within participants", 16, 1)
    assert np.isnan(test["log_bayes_factor"])


def test_held_out_likelihood_is_the_evidence_when_there_is_one(trials):
    assert groups(fit(trials, test_on="block=5")).criterion == "test_log_likelihood"


def test_a_participant_without_a_score_is_left_out_and_named(fits):
    table = fits.table.assign(bic=fits.table["bic"].mask(fits.table.index == 1))
    found = groups(replace(fits, table=table))
    assert found.frequencies["n"].tolist() == [15, 15]
    assert "too poor: p0" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"between": "conditon"}, "Did you mean 'Condition'"),
        ({"between": "block"}, "more than one value"),
        ({"between": "site"}, "two or more conditions"),
        ({"between": "Participant"}, "not that of the participants"),
        ({"criterion": "rmsd"}, "no log evidence 'rmsd'"),
    ],
)
def test_bad_options_are_refused(fits, options, message):
    with pytest.raises(cuefit.InputError, match=message):
        groups(fits, **options)


def test_a_blank_condition_is_refused(trials):
    blank = trials.assign(Condition=trials["Condition"].mask(trials["participant"] == "p3"))
    with pytest.raises(cuefit.InputError, match="'p3' has no value"):
        groups(fit(blank), "Condition")


def test_command(fits, tmp_path, capsys):
    cuefit.save(fits, tmp_path / "fit", report=False, columns="Condition")
    out = tmp_path / "out"
    assert main(["groups", str(tmp_path / "fit"), "--between", "Condition", "--out", str(out)]) == 0
    for name, table in groups(fits, "Condition").tables().items():
        pd.testing.assert_frame_equal(pd.read_csv(out / name), table, check_dtype=False)
    assert "protected exceedance" in capsys.readouterr().out


def test_one_person_in_both_conditions_does_not_void_the_test(trials):
    mixed = fit(trials.replace({"participant": {"p8": "p0"}}), by="Condition")
    test = groups(mixed, "Condition").differences.iloc[0]
    assert (test["design"], test["n"]) == ("mixed", 15)
    assert test["p"] == pytest.approx(0.0291, abs=0.006)  # Fisher's exact test of the other 14


def test_one_condition_is_no_evidence_of_equal_frequencies(trials):
    found = groups(fit(trials.assign(part=trials["phase"]), by="phase"), "part")
    assert found.differences[["p", "probability_different"]].isna().all(axis=None)
    assert "nothing was compared" in repr(found)


@pytest.fixture(scope="module")
def apart(trials):
    """Each condition fitted by itself, with cues of its own."""
    few, many = (own for _, own in trials.groupby("Condition"))
    cues = {cue: cue.replace("cue", "symptom") for cue in CUES}
    reading = READING | {"features": list(cues.values()), "response": "response"}
    return {"few": fit(few), "many": cuefit.fit(many.rename(columns=cues), MODELS[::-1], **reading)}


def joined(apart):
    return pd.concat([each.table.assign(Condition=name) for name, each in apart.items()])


def renumbered(fits):
    people = fits.table["participant"].factorize()[0].astype(str)
    return replace(fits, table=fits.table.assign(participant=people))


def test_several_fits_and_a_table_equal_one_fit_of_everyone(fits, apart):
    whole = groups(fits, "Condition")
    for found in (
        groups(apart),
        groups(list(apart.values()), "condition"),
        groups(joined(apart), "condition"),
        groups(joined(apart)[["participant", "model", "bic", "Condition"]][::-1], "Condition"),
        groups([apart["few"], apart["many"].table]),
    ):
        shares = found.frequencies.query("model == 'mapping'")["frequency"]
        assert shares.tolist() == pytest.approx([0.8, 0.3])
        for name in ("p", "log_bayes_factor"):
            assert found.differences[name][0] == pytest.approx(whole.differences[name][0], abs=0.01)
    assert groups(apart).frequencies["fit"].unique().tolist() == ["few", "many"]


def test_a_name_in_two_conditions_must_be_settled(apart):
    again = {name: renumbered(each) for name, each in apart.items()}
    for given in ((again,), (joined(again), "Condition")):
        with pytest.raises(cuefit.InputError, match="'0' is in both 'few' and 'many'"):
            groups(*given)
        same, different = (
            groups(*given, participants=each).differences.iloc[0] for each in ("same", "different")
        )
        assert (same["design"], same["n"]) == ("within participants", 8)
        assert (different["design"], different["n"]) == ("between participants", 16)


def test_what_cannot_be_combined_is_refused(trials, fits, apart):
    few, table = apart["few"], apart["many"].table
    held_out = table.assign(test_log_likelihood=table["log_likelihood"])
    for given, message in (
        ([few, table.replace({"model": {"mean": "constant"}})], "'1' lack constant"),
        ([few, held_out], "different criteria.*--criterion bic"),
        ([few, fit(trials, by="phase")], "same --by"),
        (pd.concat([table, table]), "another row for this participant"),
        (table[["participant", "model", "rmsd"]], "no score"),
        (table.drop(columns="model"), "no column 'model'"),
        ([], "no fits"),
        (3, "not 3"),
    ):
        with pytest.raises(cuefit.InputError, match=message):
            groups(given)
    assert groups([few, held_out], criterion="bic").criterion == "bic"
    with pytest.raises(cuefit.InputError, match="count twice"):
        groups([fits, few], "Condition", participants="same")


def test_command_with_folders_and_with_a_table(apart, command):
    for name, each in apart.items():
        cuefit.save(each, name, report=False)
    table = joined(apart).replace({"participant": {"p0": "007", "p1": "7"}})
    table.to_csv("scores.csv", index=False, sep=";", decimal=",")
    for i, given in enumerate(("few many", "scores.csv --between condition", "few many/fits.csv")):
        status, printed = command(f"groups {given} --out out{i}")
        assert status == 0, printed
        found = pd.read_csv(f"out{i}/frequencies.csv")
        assert found["frequency"].tolist() == pytest.approx([0.8, 0.2, 0.3, 0.7])
        assert "between participants" in printed
    assert command("groups few ./few")[0] == 2


def test_an_impossible_response_in_a_table_is_evidence_against_the_model(tmp_path):
    (tmp_path / "t.csv").write_text("participant,model,bic\n1,a,inf\n1,b,3\n2,a,NA\n2,b,3\n")
    found = groups(tmp_path / "t.csv")
    assert found.attributions["probability"].tolist() == [0, 1]
    assert found.left_out["participant"].tolist() == ["2"]


@pytest.mark.parametrize("participants", ["same", "different"])
def test_weaker_evidence_in_one_condition_is_no_difference_in_frequencies(participants):
    """Everyone uses the rule, which one design shows plainly and the other barely."""
    rng, tables = np.random.default_rng(0), {}
    for name, d_prime in {"plain": 6, "faint": 1}.items():
        lead = d_prime**2 + 2 * d_prime * rng.normal(size=20)
        scores = pd.DataFrame({"participant": range(20), "rule": 0.0, "exemplar": lead})
        tables[name] = scores.melt("participant", var_name="model", value_name="bic")
    assert groups(tables, participants=participants).differences["p"].item() == 1


def test_a_group_with_faint_evidence_cannot_differ_more_surely_than_its_likelihood_says():
    """Of the faint group, seven say nothing and one favours exemplars by 12 to 1."""
    leads = {"plain": 200.0, "faint": -2 * np.log([12] + [1] * 7)}
    tables = {
        name: pd.DataFrame({"participant": range(8), "rule": 0.0, "exemplar": lead}).melt(
            "participant", var_name="model", value_name="bic"
        )
        for name, lead in leads.items()
    }
    rule = 96 / 99  # the likeliest frequency, if it is shared
    shared = 8 * np.log(rule) + np.log(rule + 12 * (1 - rule))
    p = groups(tables, participants="different").differences["p"].item()
    assert p == pytest.approx(chi2.sf(2 * (np.log(12) - shared), 1), rel=1e-6)
