"""What was asked for is done or refused."""

import pandas as pd
import pytest

import cuefit

LEARNERS = {"features": "a,b,c,d", "response": "r", "feedback": "f", "participant": "p"}


@pytest.fixture(scope="module")
def trials(cases):
    return pd.read_csv(cases / "learners.csv").query("p == 0")


@pytest.mark.parametrize(
    ("models", "options"),
    [
        ("regression,mapping", {"metric": "city-block"}),
        ("regression,mean", {"kernel": "gaussian"}),
        ("exemplar", {"directions": "+,+,+,+"}),
        ("regression", {"bins": 3}),
        ("regression", {"memory": "past"}),
        ("mapping", {"memory": "recency"}),
        ("mapping,mean", {"per_model": {"mean": {"bins": 3}}}),
    ],
)
def test_an_option_that_changes_no_model_is_refused(trials, models, options):
    with pytest.raises(cuefit.InputError, match="would change none of these models"):
        cuefit.make_plan(trials, models, **LEARNERS, **options)


def test_an_option_that_changes_one_model_is_taken(trials):
    plan = cuefit.make_plan(trials, "regression,mapping", bins=3, **LEARNERS)
    assert plan.candidate("mapping").model.options["bins"] == 3


def test_a_level_that_is_only_tested_cannot_be_fitted_apart(trials):
    with pytest.raises(cuefit.InputError, match="Leave out --by or --test-on"):
        cuefit.fit(trials, "mapping,mean", by="block", test_on="block=4", **LEARNERS)


def test_leaving_items_out_takes_no_other_split(trials):
    with pytest.raises(cuefit.InputError, match="--repeats and --split-by"):
        cuefit.fit(trials, "mapping", folds="items", repeats=3, **LEARNERS)


def test_recency_does_not_overwrite_an_own_decay(trials):
    parameters = {"decay": cuefit.Range(0, 1)}
    declared = cuefit.model("own", task="estimation", strategy="exemplar", parameters=parameters)
    with pytest.raises(cuefit.InputError, match="adds the parameter 'decay'"):
        cuefit.fit(trials, declared(lambda p, x: x.probes[:, 0]), memory="recency", **LEARNERS)


def test_no_fixed_value_survives_into_the_refit_of_a_simulation(trials, tmp_path):
    own = {"regression": {"fix": {"intercept": 3}, "bounds": {"b_a": (1, 2)}}}
    simulated = cuefit.simulate(trials, "regression", features="a,b", per_model=own)
    assert simulated.parameters["value"][0] == 3
    cuefit.save(simulated, tmp_path / "simulated")
    fits = cuefit.run(cuefit.read_analysis(tmp_path / "simulated"))
    assert fits.table["n_parameters"][0] == 4
    assert not any(slot.bounded for slot in fits.plan.candidates[0].layout([{}]).slots)


def test_a_tie_applies_to_the_models_that_have_its_parameters(trials):
    plan = cuefit.make_plan(trials, "exemplar,regression,rulex-j", tie="s_a=exp(-b_a)", **LEARNERS)
    assert [each.layout([{}]).n_parameters for each in plan.candidates] == [5, 6, 10]
    with pytest.raises(cuefit.InputError, match="no parameter 'b_a'"):
        cuefit.make_plan(trials, "exemplar,regression", tie="s_a=exp(-b_a)", **LEARNERS)
