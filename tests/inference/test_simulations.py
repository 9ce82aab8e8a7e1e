"""Recovery from end to end."""

from concurrent.futures import ThreadPoolExecutor

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuefit
from cuefit.cli.main import main
from cuefit.fitting import comparison
from cuefit.inference import recover, simulations
from cuefit.inference.sources import sources

CUES = [f"cue{i}" for i in range(1, 7)]
JUDGMENTS = {"features": CUES, "feedback": "criterion", "participant": "participant"}


@pytest.fixture(scope="module")
def trials():
    return pd.read_csv(cuefit.example("judgments")).query("participant in ['p01', 'p06', 'p10']")


@pytest.fixture(scope="module")
def fits(trials):
    return cuefit.fit(trials, "mapping,unit-weight", response="response", **JUDGMENTS)


def planned(trials, models, **options):
    return cuefit.make_plan(trials.drop(columns="response"), models, **JUDGMENTS, **options)


def test_generating_parameters_are_the_participants_estimates(fits):
    found = recover(fits, simulations=6, lengths="1")
    both = found.estimates.rename(columns={"generating": "model"}).merge(
        fits.parameters, on=["participant", "model", "parameter"]
    )
    assert len(both) == len(found.estimates) == 6 * (1 + 3)
    np.testing.assert_allclose(both["true"], both["value"])
    assert found.fits["participant"].value_counts().tolist() == [8, 8, 8]
    assert found.summary["recovered"].min() == 1


def test_ranges_set_the_generating_values_and_leave_the_refit_free(fits):
    found = recover(fits, simulations=30, lengths="1", ranges=["sigma=10..11", "slope=2"])
    sigma, slope = (found.estimates.query(f"parameter == '{name}'") for name in ("sigma", "slope"))
    assert sigma["true"].between(10, 11).all()
    assert sigma["true"].nunique() == 60
    assert not sigma["estimate"].between(10, 11).all()
    assert (slope["true"] == 2).all()
    assert slope["estimate"].nunique() == 30


def test_false_selections_of_a_nested_model_follow_the_f_distribution(trials):
    # While unit weights still learn the cues' directions, regression does not contain them.
    plan = planned(trials.query("participant == 'p01'"), "unit-weight,regression", memory="all")
    found = recover(plan, simulations=300, lengths="1", criterion="aic")
    n, extra = found.fits["n"][0], 5
    needed = np.expm1(2 * extra / n) * (n - 7) / extra
    row = found.confusion.query("generating == 'unit-weight' and selected == 'regression'").iloc[0]
    assert row["low"] < stats.f.sf(needed, extra, n - 7) < row["high"]


def test_results_depend_on_neither_chunks_nor_workers_nor_the_count(fits, monkeypatch):
    whole = recover(fits, simulations=7, lengths="2")
    monkeypatch.setattr(simulations, "chunks", lambda cases: ([i] for i in range(len(cases))))
    with ThreadPoolExecutor(3) as pool:
        apart = recover(fits, simulations=7, lengths="2", executor=pool)
    pd.testing.assert_frame_equal(whole.fits, apart.fits)
    pd.testing.assert_frame_equal(whole.estimates, apart.estimates)
    fewer = recover(fits, simulations=2, lengths="1").fits
    assert set(fewer["bic"]) < set(whole.fits["bic"])
    assert not set(recover(fits, simulations=2, lengths="1", seed=1).fits["bic"]) & set(
        fewer["bic"]
    )


def test_a_planned_design_is_simulated_on_the_scale_of_its_criterion(trials):
    def sigma(factor):
        plan = planned(trials.assign(criterion=trials["criterion"] * factor), "mapping")
        return recover(plan, simulations=3, lengths="1").estimates["true"]

    np.testing.assert_allclose(sigma(100), 100 * sigma(1))


def test_lengths_change_the_number_of_trials(fits):
    found = recover(fits, simulations=4, lengths="0.25,3", length_simulations=2)
    assert found.by_trials["trials"].tolist() == [24, 96, 288] * 2
    assert found.by_trials["n"].tolist() == [2, 4, 2] * 2
    assert (found.fits["n"] == found.fits["trials"]).all()


def test_a_design_too_short_to_fit_counts_as_failed(fits):
    found = recover(fits, simulations=2, lengths="0.001")
    assert found.by_trials.query("length < 1")["share"].tolist() == [0, 0]


def test_the_winner_is_picked_as_in_the_analysis(trials):
    plan = planned(trials, "mapping,mean", cross_validate=True, repeats=1)
    assert recover(plan, simulations=2, lengths="1").criterion == "cv_rmsd"


def test_identical_models_tie(trials):
    found = recover(planned(trials, "mean,mean[cue1]"), simulations=4, lengths="1")
    assert (found.confusion[["share", "tied"]] == 0.5).all(axis=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"simulations": 0}, "--simulations cannot be 0"),
        ({"simulations": 10**9}, "the limit"),
        ({"simulation": 5}, "Did you mean 'simulations'"),
        ({"ranges": "sigam=1..2"}, "Did you mean 'sigma'"),
        ({"ranges": "sigma=2..1"}, "lower bound first"),
        ({"ranges": "sigma=1.."}, "--ranges cannot be"),
        ({"ranges": "sigma=-3..-1"}, "outside its range"),
        ({"ranges": "sigma=-3..5"}, "sigma = -3, which is outside its range"),
        ({"criterion": "bci"}, "no criterion 'bci'"),
        ({"criterion": "wssd"}, "no criterion 'wssd' in these fits"),
        ({"lengths": "1e9"}, "the limit"),
        ({"power": 80}, "a share"),
    ],
)
def test_bad_options_are_refused(fits, options, message):
    with pytest.raises(cuefit.InputError, match=message):
        recover(fits, **{"simulations": 2, **options})


def test_command_writes_the_tables_and_the_page(fits, tmp_path, capsys):
    cuefit.save(fits, tmp_path / "fit", report=False)
    out = tmp_path / "out"
    analysis = str(tmp_path / "fit" / "analysis.toml")
    assert main(["recover", analysis, "--simulations", "5", "--out", str(out)]) == 0
    confusion = pd.read_csv(out / "confusion.csv")
    assert list(confusion.columns[:3]) == ["generating", "selected", "share"]
    pd.testing.assert_frame_equal(confusion, recover(fits, simulations=5).confusion)
    assert "Parameters of unit-weight" in (out / "report.html").read_text(encoding="utf-8")
    assert "each participant's estimates" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("response", "said"), [('response = "response"', "estimates"), ("", "typical values")]
)
def test_command_takes_an_analysis_that_has_not_been_run(trials, tmp_path, capsys, response, said):
    trials.to_csv(tmp_path / "trials.csv", index=False)
    (tmp_path / "plan.toml").write_text(
        f'format = 1\n[data]\nfiles = ["trials.csv"]\nfeatures = {CUES}\n{response}\n'
        'feedback = "criterion"\nparticipant = "participant"\n[fit]\nmodels = ["mean"]'
    )
    options = ["--simulations", "3", "--lengths", "1", "--out", str(tmp_path / "out")]
    assert main(["recover", str(tmp_path / "plan.toml"), *options]) == 0
    assert said in capsys.readouterr().out


@pytest.fixture(scope="module")
def stimuli():
    return pd.DataFrame({"x": [0, 1] * 10, "y": [0, 0, 1, 1] * 5, "category": ["A", "B"] * 10})


def test_a_model_that_predicts_nan_is_not_simulated(stimuli):
    @cuefit.model(task="classification", memory="none", parameters={"b": cuefit.Range(-1, 1)})
    def root(p, x):
        return jnp.log(jnp.array([jnp.sqrt(p["b"]), 1 - jnp.sqrt(p["b"])])) + 0 * x.probes

    plan = cuefit.make_plan(stimuli, root, features="x,y", feedback="category")
    with pytest.raises(cuefit.InputError, match="'root' predicts NaN with b = -"):
        recover(plan, simulations=10, lengths="1")


def test_ranges_that_start_at_0_or_are_the_whole_range_are_drawn_evenly(stimuli, trials):
    gcm = cuefit.make_plan(stimuli, "gcm", features="x,y", feedback="category")
    for plan, ranges in (
        (gcm, {"c": (0, 5), "bias_A": (0, 1)}),
        (planned(trials, "exemplar-simple"), {"s": (0, 1)}),
    ):
        true = recover(plan, simulations=60, lengths="1", ranges=ranges).estimates
        for name, ends in ranges.items():
            drawn = true.loc[true["parameter"] == name, "true"]
            assert stats.kstest(drawn, "uniform", ends).pvalue > 0.01


def test_one_bound_leaves_the_draws_typical(trials):
    plan = planned(trials, "mean", bounds="sigma=1..")
    assert recover(plan, simulations=9, lengths="1").estimates["true"].max() < 100


@pytest.mark.parametrize(("fix", "name"), [("sigma[test]", "sigma"), ("sigma", "sigma[test]")])
def test_a_range_overrides_a_fix_however_they_are_spelt(trials, fix, name):
    plan = planned(trials, "mean", vary="sigma:phase", fix={fix: 5})
    (source,) = sources(plan, None, {name: (2, 8)})
    slots = source.candidate.layout([{"phase": "test"}]).slots
    assert next(slot for slot in slots if slot.name == "sigma[test]").free


def test_a_similarity_too_small_for_a_float_still_generates_the_data(trials):
    fix = {"s": 0.3, "sigma": 3}
    simulated = cuefit.simulate(trials, "exemplar-simple", fix=fix, **JUDGMENTS).trials

    def scores(unit):
        scaled = simulated.assign(**{cue: simulated[cue] * unit for cue in CUES})
        fits = cuefit.fit(scaled, "exemplar-simple,mean", response="response", **JUDGMENTS)
        return recover(fits, simulations=3, lengths="1").fits["bic"]

    np.testing.assert_allclose(scores(0.001), scores(1), rtol=1e-5)


def test_a_table_of_parameters_is_used_whole_or_refused(trials):
    plan = planned(trials.assign(participant=trials["participant"].str[1:].astype(int)), "mapping")
    table = pd.DataFrame({"participant": [6], "model": "mapping", "parameter": "sigma", "value": 4})
    found = recover(plan, parameters=table, simulations=2, lengths="1")
    assert found.estimates["true"].tolist() == pytest.approx([4, 4])
    with pytest.raises(cuefit.InputError, match="no value of sigma"):
        recover(plan, parameters=table.assign(parameter="sigam"))
    with pytest.raises(cuefit.InputError, match="outside its range"):
        recover(plan, parameters=table.assign(value=-4))


def test_data_sets_name_their_level_and_the_headline_their_sizes(trials):
    ragged = trials.rename(columns={"phase": "length"})[5:]
    found = recover(planned(ragged, "mean", by="length"), simulations=6, lengths="1")
    short = found.fits.query("trials == 43")
    assert short[["participant", "length_"]].to_numpy().tolist() == [["p01", "training"]]
    assert set(found.estimates["length"]) == {"training", "test"}
    assert "of 43 to 48 trials" in found.headline


def test_a_criterion_that_some_data_sets_lack_fails_only_those(trials):
    ragged = trials.query("participant != 'p06' or phase == 'training'")
    plan = planned(ragged, "mapping,mean", test_on="phase=test", cross_validate=True, repeats=1)
    found = recover(plan, simulations=3, lengths="0.01", criterion="test_rmsd")
    assert found.confusion.query("selected == '(failed)'")["share"].tolist() == [1 / 3] * 2
    assert plan.criteria == comparison.criteria(found.fits)
