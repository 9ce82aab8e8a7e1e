"""A model knows only what the participant had seen by that trial."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuefit

JUDGMENTS = {"features": "x1,x2", "response": "resp", "feedback": "crit"}
LEARNERS = {"features": "a,b,c,d", "response": "r", "feedback": "f", "participant": "p"}
PLAIN = {"train": "all", "trial_order": "rows", "memory_by": "none"}


@pytest.fixture(scope="module")
def learners(cases):
    return pd.read_csv(cases / "learners.csv")


def likelihoods(fits):
    return fits.table["log_likelihood"].to_numpy()


def by_hand(trials, s):
    """The exemplar model's estimates, each from the trials before it."""
    cues, taught = trials[list("abcd")].to_numpy(), trials["f"].to_numpy()
    similarity = np.tril(s ** abs(cues[:, None] - cues).sum(-1), -1)
    return np.r_[trials["r"].mean(), (similarity @ taught)[1:] / similarity.sum(1)[1:]]


def test_unseen_answers_are_asked_about_and_stay_out(cases):
    file, models = cases / "test-answers.csv", "regression,exemplar"
    with pytest.raises(cuefit.InputError, match="--train"):
        cuefit.fit(file, models, **JUDGMENTS)
    fits = cuefit.fit(file, models, train="test=0", **JUDGMENTS)
    assert fits.best["model"].tolist() == ["regression"]
    assert likelihoods(fits)[1] == pytest.approx(-96.299, abs=1e-3)
    published = cuefit.fit(file, "exemplar", train="test=0", memory="all", **JUDGMENTS)
    assert likelihoods(published)[0] == pytest.approx(-91.392, abs=1e-3)
    assert "later ones included" in published.notes()[0]


def test_psychopy_loops(cases):
    options = {"features": "size", "response": "test_resp.keys", "feedback": "corrAns"}
    options["fix"] = {"c": 1, "gamma": 1, "bias_f": 0.5}
    with pytest.raises(cuefit.InputError, match="--train"):
        cuefit.fit(cases / "psychopy-loops.csv", "gcm", **options)
    fits = cuefit.fit(cases / "psychopy-loops.csv", "gcm", train="train.thisN!=NA", **options)
    assert fits.predictions["p_f"][0] == pytest.approx(0.731059, abs=1e-6)
    assert likelihoods(fits)[0] == pytest.approx(-8.506094, abs=1e-6)
    assert fits.plan.candidates[0].memory == "all"  # the fast path, as training came first


def test_learners_remember_only_earlier_trials(learners):
    fits = cuefit.fit(learners, "exemplar,exemplar-simple", **LEARNERS)
    assert likelihoods(fits)[0] == pytest.approx(-103.47, abs=0.005)
    s = fits.parameters.query("parameter == 's'")["value"]
    assert s.median() == pytest.approx(0.097, abs=0.001)
    first = fits.trials("exemplar-simple")[:64]
    assert first["estimate"].tolist() == pytest.approx(by_hand(first, s.iloc[0]))


def test_memory_carries_on_across_blocks(learners):
    options = {**LEARNERS, "task": "estimation"}
    blocks = cuefit.fit(learners, by="block", **options)
    last = cuefit.fit(learners, memory="past", fit_on="block=4", **options)
    ours = blocks.table.query("block == '4'")["log_likelihood"]
    assert ours.tolist() == pytest.approx(likelihoods(last), abs=1e-6)
    assert (blocks.best.query("block == '4'")["strategy"] == "exemplar").sum() == 28


@given(seed=st.integers(0, 99))
def test_the_trial_counter_gives_the_order_however_rows_are_sorted(learners, seed):
    trials = learners.query("p < 2")
    options = {**LEARNERS, "fix": {"s": 0.1, "sigma": 1}}
    expected = likelihoods(cuefit.fit(trials, "exemplar-simple", **options))
    moved = trials.sample(frac=1, random_state=seed).sort_values(list("abcd")[: seed % 5])
    assert likelihoods(cuefit.fit(moved, "exemplar-simple", **options)) == pytest.approx(expected)


def test_an_unknown_order_stops_only_the_models_that_need_it(learners):
    trials = learners.query("p < 2").sort_values(["p", *"abcd"]).drop(columns=["trial", "block"])
    with pytest.raises(cuefit.InputError, match="--trial-order"):
        cuefit.fit(trials, "mapping", **LEARNERS)
    assert len(cuefit.fit(trials, "mapping", memory="all", train="all", **LEARNERS).best) == 2
    assert len(cuefit.fit(trials, "regression", **LEARNERS).best) == 2


@given(turn=st.integers(1, 63), model=st.sampled_from(["mapping", "mean", "exemplar-simple"]))
def test_later_feedback_changes_no_earlier_prediction(learners, turn, model):
    trials = learners.query("p == 0")
    other = trials.assign(f=trials["f"] + 5 * (np.arange(64) >= turn))
    options = {**LEARNERS, **PLAIN, "fix": {"s": 0.2} if model == "exemplar-simple" else {}}
    first, second = (cuefit.fit(t, model, **options).trials(model) for t in (trials, other))
    same = np.isclose(first["estimate"], second["estimate"])
    assert same[: turn + 1].all()
    assert turn > 50 or not same.all()


def test_three_problems_need_three_memories(cases):
    file, models = cases / "three-problems.csv", "gcm,guessing"
    options = {"features": "feature1,feature2,feature3", "participant": "participant"}
    options |= {"response": "choice", "feedback": "correct_choice"}
    with pytest.raises(cuefit.InputError, match="--memory-by"):
        cuefit.fit(file, models, **options)
    fits = cuefit.fit(file, models, memory_by="block", **options)
    assert fits.best["model"].tolist() == ["gcm", "gcm"]
    assert set(fits.predictions["block"]) == {0, 1, 2}
    probe = pd.DataFrame({"feature1": [0], "feature2": [0], "feature3": [0]})
    assert fits.predict("gcm", probe)["block"].tolist() == [0, 1, 2] * 2


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("gcm", {"fix": {"c": 3, "w_*": 1 / 3, "gamma": 2, "bias_f": 0.4}}),
        ("prototype", {"fix": {"c": 3, "w_*": 1 / 3, "bias_f": 0.4}, "memory": "all"}),
        ("alcove", {"fix": {"c": 3, "phi": 2, "attention_rate": 0.1, "learning_rate": 0.2}}),
    ],
)
def test_memories_within_one_fit_add_up_to_separate_fits(cases, model, options):
    trials = pd.read_csv(cases / "three-problems.csv").query("participant == 0").iloc[:-5]
    options = options | {"features": "feature1,feature2,feature3", "response": "choice"}
    options |= {"feedback": "correct_choice", "train": "all"}
    apart = [
        likelihoods(cuefit.fit(own, model, **options))[0] for _, own in trials.groupby("block")
    ]
    together = cuefit.fit(trials, model, memory_by="block", **options)
    assert likelihoods(together)[0] == pytest.approx(sum(apart))


def test_a_rule_with_a_formula_is_fitted_across_memories(learners):
    trials = learners.query("p == 0").assign(half=np.arange(64) // 32)
    options = {**LEARNERS, "train": "all", "memory_by": "half"}
    fits = cuefit.fit(trials, "unit-weight", directions="+,+,+,+", memory="all", **options)
    slope, intercept = np.polyfit(trials[list("abcd")].sum(axis=1), trials["r"], 1)
    assert fits.parameters["value"][:2].tolist() == pytest.approx([intercept, slope])


REVERSAL = {"features": "x", "feedback": "cat", "response": "resp", **PLAIN}
NETWORK = {"c": 2, "phi": 1.5, "attention_rate": 0}


def test_a_learning_rate_changes_from_that_trial_on(cases):
    trials, varied = pd.read_csv(cases / "reversal.csv"), {"vary": "learning_rate:phase"}
    weights, expected = np.zeros((2, 2)), 0.0
    for x, shown, phase, response in trials.itertuples(index=False):
        hidden = np.exp(-2.0 * abs(np.arange(2) - x))
        output = weights @ hidden
        expected += 1.5 * output["AB".index(response)] - np.logaddexp(*1.5 * output)
        sign = np.where(np.arange(2) == "AB".index(shown), 1, -1)
        weights += {1: 0.2, 2: 0.05}[phase] * np.outer(sign * (1 - sign * output).clip(0), hidden)
    rates = {"learning_rate[1]": 0.2, "learning_rate[2]": 0.05}
    fixed = cuefit.fit(trials, "alcove", fix=NETWORK | rates, **varied, **REVERSAL)
    assert likelihoods(fixed)[0] == pytest.approx(expected)
    free = cuefit.fit(trials, "alcove", fix=NETWORK, **varied, **REVERSAL)
    assert likelihoods(free)[0] >= -76.6
    with pytest.raises(cuefit.InputError, match="no value there"):
        cuefit.fit(trials, "alcove", fix=NETWORK, fit_on="phase=2", **varied, **REVERSAL)


def test_decay_changes_from_that_trial_on():
    trials = pd.DataFrame({"x": 0, "crit": [10, 20, 30, 40], "part": [1, 1, 2, 2]})
    fix = {"s": 0.5, "decay[1]": np.log(2), "decay[2]": 0}
    options = {"features": "x", "feedback": "crit", "vary": "decay:part", **PLAIN}
    found = cuefit.predict(trials, "exemplar-simple+recency", fix=fix, **options)["estimate"]
    assert found[2:].tolist() == pytest.approx([25 / 1.5, 55 / 2.5])


C = {"c": cuefit.Range(0, typical=(0.5, 5), log=True)}


@cuefit.model(task="estimation", parameters=C)
def unguarded(p, x):
    def respond(probes, strength):
        weight = strength * jnp.exp(-p["c"] * abs(probes[:, None] - x.exemplars).sum(-1))
        return weight @ x.criterion / weight.sum(-1)

    return x.recall(respond)


@cuefit.model(task="classification", parameters=C)
def unguarded_choice(p, x):
    def respond(probes, strength):
        weight = strength * jnp.exp(-p["c"] * abs(probes[:, None] - x.exemplars).sum(-1))
        return jax.nn.log_softmax(jnp.log(weight @ x.category))

    return x.recall(respond)


def test_an_own_model_meets_an_empty_memory_as_a_built_in_one_does(learners):
    trials = learners.query("p == 0")
    found = likelihoods(cuefit.fit(trials, [unguarded, "exemplar-simple"], **LEARNERS))
    assert found[0] == pytest.approx(found[1], abs=1e-5)
    three = trials.assign(f=trials["f"] // 8 % 3, r=trials["r"] // 8 % 3)
    fix = {"gcm": {"fix": {"w_*": 0.25, "gamma": 1, "bias_*": 1 / 3}, "metric": "city-block"}}
    found = likelihoods(cuefit.fit(three, [unguarded_choice, "gcm"], per_model=fix, **LEARNERS))
    assert found[0] == pytest.approx(found[1], abs=1e-5)


@pytest.mark.parametrize("in_prepare", [False, True])
def test_an_own_model_cannot_read_later_strengths(learners, in_prepare):
    def mean(x):
        return x.strength @ x.criterion / x.strength.sum() + 0 * x.probes[:, 0]

    predict = (lambda p, x: x.prepared) if in_prepare else (lambda p, x: mean(x))
    model = cuefit.Model("peeks", predict, task="estimation", prepare=mean if in_prepare else None)
    trials = learners.query("p == 0")
    with pytest.raises(cuefit.InputError, match=r"x\.strength counts later trials"):
        cuefit.fit(trials, model, **LEARNERS)
    found = likelihoods(cuefit.fit(trials, [model, "mean"], memory="all", **LEARNERS))
    assert found[0] == pytest.approx(found[1])


@pytest.mark.parametrize("task", ["estimation", "classification"])
def test_an_own_model_cannot_read_later_feedback_directly(learners, task):
    def predict(p, x):
        weight = jnp.exp(-abs(x.probes[:, None] - x.exemplars).sum(-1))
        if task == "estimation":
            return weight @ x.criterion / weight.sum(-1)
        return jax.nn.log_softmax(weight @ x.category)

    trials = learners.query("p == 0")
    if task == "classification":
        trials = trials.assign(f=trials["f"] // 8 % 2, r=trials["r"] // 8 % 2)
    model = cuefit.Model("peeks", predict, task=task)
    with pytest.raises(cuefit.InputError, match="had not yet seen"):
        cuefit.make_plan(trials, model, **LEARNERS)
    after_training = {"train": "block=1..3", "fit_on": "block=4"}
    assert cuefit.make_plan(trials, model, **after_training, **LEARNERS).candidates


def test_where_cannot_cut_the_training_before_a_test_unasked(learners):
    options = {"train": ["block=..3"], "fit_on": "block=4", "where": "block!=1", **LEARNERS}
    with pytest.raises(cuefit.InputError, match="add --train 'block!=1' to forget"):
        cuefit.make_plan(learners, "exemplar", **options)
    options["train"].append("block!=1")
    study = cuefit.make_plan(learners, "exemplar", **options).study
    assert study.trains.sum() == learners["block"].isin([2, 3]).sum()


def test_an_own_learner_must_follow_a_varying_parameter(cases):
    def step(p, belief, shown):
        return belief + p["rate"] * (shown - belief), jnp.log(belief)

    def scanning(p, x):
        return jax.lax.scan(lambda *a: step(p, *a), jnp.full(2, 0.5), x.category[x.stores])[1]

    def learning(p, x):
        return x.learn(step, p, jnp.full(2, 0.5), x.category[x.stores])[1]

    declared = {"task": "classification", "memory": "past"}
    declared["parameters"] = {"rate": cuefit.Range(0, 0.9)}
    trials = pd.DataFrame({"x": 0, "cat": list("AABB"), "phase": [1, 1, 2, 2]})
    options = {"features": "x", "feedback": "cat", "vary": "rate:phase", **PLAIN}
    options["fix"] = {"rate[1]": 0.5, "rate[2]": 0}
    with pytest.raises(cuefit.InputError, match=r"x\.learn"):
        cuefit.predict(trials, cuefit.model(**declared)(scanning), **options)
    found = cuefit.predict(trials, cuefit.model(**declared)(learning), **options)
    assert found["p_A"].tolist() == pytest.approx([0.5, 0.75, 0.875, 0.875])


def test_the_first_guess_uses_no_held_out_response(learners):
    trials = learners.query("p == 0").reset_index(drop=True)
    options = {**LEARNERS, "folds": "items", "fix": {"sigma": 1}}
    first = (trials[list("abcd")] == trials.loc[0, list("abcd")]).all(axis=1)
    folds = cuefit.fit(trials, "mean", **options).folds.merge(trials[:1], on=list("abcd"))
    estimates = trials["f"].expanding().mean().shift(fill_value=0)
    estimates[0] = trials.loc[~first, "r"].mean()
    expected = np.sqrt(((estimates - trials["r"])[first] ** 2).mean())
    assert folds["test_rmsd"].item() == pytest.approx(expected)


def test_new_stimuli_are_predicted_from_the_whole_training(learners):
    fits = cuefit.fit(learners.query("p == 0"), "mean", **LEARNERS)
    found = fits.predict("mean", learners[list("abcd")][:1])["estimate"].item()
    assert found == pytest.approx(learners.query("p == 0")["f"].mean())
