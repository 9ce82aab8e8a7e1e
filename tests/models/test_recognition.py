"""Recognition and typicality, alone and beside classification, against direct calculation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuefit

RNG = np.random.default_rng(5)
ITEMS = pd.DataFrame(RNG.uniform(0, 3, (10, 2)).round(1), columns=["x", "y"])
ITEMS["category"] = np.where(ITEMS["x"] > ITEMS["x"].median(), "A", "B")
STUDIED = ITEMS.iloc[[0, 1, 2, 3, 4, 5, 0, 0]]
TRIALS = pd.concat(
    [
        STUDIED.assign(phase="study"),
        ITEMS.assign(phase="sort", response=RNG.choice(["A", "B"], 10)),
        ITEMS.assign(phase="memory", response=RNG.choice(["Old", "new"], 10)),
        ITEMS.assign(phase="rate", response=RNG.integers(1, 8, 10)),
    ],
    ignore_index=True,
)
ROLES = {"features": "x,y", "feedback": "category", "response": "response"}
JOINT = ROLES | {
    "train": "phase=study",
    "ask": ["recognition:phase=memory", "typicality:phase=rate"],
}
JOINT["trial_order"] = "rows"
SIMILARITY, CHOICE = {"c": 1.2, "w_x": 0.7}, {"gamma": 1.5, "bias_A": 0.4}
RATING = {"intercept": 2, "slope": 1.5, "sigma": 1.8}
EVERYTHING = SIMILARITY | CHOICE | RATING | {"k": 0.8}


def summed(memory):
    """Each item's similarity to A and to B."""
    gaps = ITEMS[["x", "y"]].to_numpy()[:, None] - memory[["x", "y"]].to_numpy()
    similarity = np.exp(-1.2 * np.sqrt(gaps**2 @ [0.7, 0.3]))
    return similarity @ pd.get_dummies(memory["category"]).to_numpy(float)


def expected(memory=STUDIED, gamma=1.5):
    """P(A), P(old) and the mean rating of each item."""
    sums = summed(memory)
    weight, own = sums**gamma * [0.4, 0.6], np.where(ITEMS["category"] == "A", *sums.T)
    return np.array([weight[:, 0] / weight.sum(1), 1 / (1 + 0.8 / sums.sum(1)), 2 + 1.5 * own])


def log_likelihoods():
    p_a, p_old, rating = expected()
    said = {phase: rows["response"].to_numpy() for phase, rows in TRIALS.groupby("phase")}
    return {
        "classification": np.log(np.where(said["sort"] == "A", p_a, 1 - p_a)).sum(),
        "recognition": np.log(np.where(said["memory"] == "Old", p_old, 1 - p_old)).sum(),
        "typicality": stats.norm.logpdf(said["rate"].astype(float), rating, 1.8).sum(),
    }


def answers(study):
    """What was asked and answered about each stimulus, in an order of its own."""
    rows = np.c_[study.asked, study.stimuli, study.response, study.count][study.fitted]
    return sorted(rows.tolist())


def test_three_questions_share_one_similarity(tmp_path):
    fits = cuefit.fit(TRIALS, "gcm", fix=EVERYTHING, **JOINT)
    row, parts = fits.table.iloc[0], log_likelihoods()
    assert (row["n"], row["log_likelihood"]) == (30, pytest.approx(sum(parts.values())))
    assert {name: row[f"log_likelihood_{name}"] for name in parts} == pytest.approx(parts)
    cuefit.save(fits, tmp_path / "out")
    loaded = cuefit.load(tmp_path / "out")
    trials, further = loaded.trials("gcm"), loaded.predict("gcm", ITEMS)
    for column, values in zip(["p_A", "p_old", "estimate"], expected(), strict=True):
        assert trials[column].dropna().tolist() == pytest.approx(values)
    assert further.query("question == 'recognition'")["p_old"].tolist() == pytest.approx(
        expected()[1]
    )
    as_b = further.query("rated_as == 'B'")["estimate"]
    assert as_b.tolist() == pytest.approx(2 + 1.5 * summed(STUDIED)[:, 1])
    said_old = loaded.by_question()["recognition"].predictions["observed_p_old"]
    assert (len(said_old), said_old.sum()) == (10, (TRIALS["response"] == "Old").sum())


@pytest.mark.parametrize(
    ("model", "phase", "fix"),
    [("recognition", "memory", {"k": 0.8}), ("typicality", "rate", RATING)],
)
def test_each_alone_is_asked_by_the_models_name(model, phase, fix):
    trials, options = (
        TRIALS.query(f"phase in ('study', '{phase}')"),
        ROLES | {"train": "phase=study"},
    )
    if model == "recognition":  # which needs no categories
        del options["feedback"]
    fits = cuefit.fit(trials, model, fix=SIMILARITY | fix, trial_order="rows", **options)
    assert fits.table["log_likelihood"][0] == pytest.approx(log_likelihoods()[model])
    assert fits.exclusions.empty


def test_prototypes_and_mixtures_answer_too():
    centroids = STUDIED.groupby("category", as_index=False).mean()
    found = cuefit.predict(TRIALS, "gcm~prototype", fix=EVERYTHING | {"share_gcm": 0.3}, **JOINT)
    mixed = 0.3 * expected() + 0.7 * expected(centroids, gamma=1)
    for column, values in zip(["p_A", "p_old", "estimate"], mixed, strict=True):
        assert found[column].dropna().tolist() == pytest.approx(values)


def test_only_the_parameters_that_the_questions_need_are_counted():
    def counts(**options):
        plan = cuefit.make_plan(TRIALS, **JOINT | options)
        return {each.name: each.layout([{}]).n_parameters for each in plan.candidates}

    assert counts() == {"gcm": 8, "prototype": 7, "guessing": 2, "biased-guessing": 4}
    assert list(counts(fit_on="phase=memory", ask="recognition").values()) == [3, 3, 0, 1]
    assert list(counts(fit_on="phase=rate", ask="typicality").values()) == [5, 5, 2, 2]


def test_in_continuous_recognition_an_item_is_stored_after_its_answer():
    trials = pd.DataFrame({"x": [0, 1, 0], "response": ["new", "new", "old"]})
    options = {"features": "x", "response": "response", "train": "all", "trial_order": "rows"}
    found = cuefit.predict(trials, "recognition+past", fix={"c": 1, "k": 1}, **options)
    familiarity = np.array([1, np.exp(-1), 1 + np.exp(-1)])  # the first answer is a guess
    assert found["p_old"].dropna().tolist() == pytest.approx(familiarity / (familiarity + 1))


def test_answers_in_columns_of_their_own_or_as_keys_read_alike():
    said = {phase: rows["response"].to_numpy() for phase, rows in TRIALS.groupby("phase")}
    test = ITEMS.assign(response=said["sort"], seen=said["memory"], rating=said["rate"])
    wide = pd.concat([STUDIED.assign(phase="study"), test.assign(phase="test")])
    usual = answers(cuefit.read(TRIALS, **JOINT))
    assert (
        answers(cuefit.read(wide, **JOINT | {"ask": ["recognition:seen", "typicality:rating"]}))
        == usual
    )
    keyed = TRIALS.assign(
        response=TRIALS["response"].replace({"A": "f", "B": "j", "Old": "f", "new": "j"})
    )
    assert answers(cuefit.read(keyed, keys="f=A,j=B,f=old,j=new", **JOINT)) == usual


def test_a_table_of_proportions_counts_the_first_label_of_each_question():
    table = pd.DataFrame({"x": 0, "y": 0, "task": ["sort", "memory"], "p": [0.2, 0.7], "n": 10})
    options = {"features": "x,y", "exemplars": STUDIED, "proportion": "p", "count": "n"}
    found = answers(cuefit.read(table, ask="recognition:task=memory", **options))
    assert [row[-1] for row in found] == pytest.approx([7, 3, 2, 8])


def test_a_rating_without_a_category_is_about_the_trained_one():
    blank = TRIALS.assign(category=TRIALS["category"].where(TRIALS["phase"] == "study"))
    with pytest.raises(cuefit.InputError, match=r"row 35.* not taught with one category"):
        cuefit.read(blank, **JOINT)
    assert answers(cuefit.read(blank[:34], **JOINT)) == answers(cuefit.read(TRIALS[:34], **JOINT))


def test_a_joint_fit_recovers_the_values_that_were_simulated():
    tests = pd.concat([TRIALS[:8], *[TRIALS[8:]] * 300])
    simulated = cuefit.simulate(tests, "gcm", fix=EVERYTHING, **JOINT | {"fit_on": "phase!=study"})
    found = cuefit.fit(simulated.study, "gcm").parameters.set_index("parameter")
    errors = (found["value"] - pd.Series(EVERYTHING)).dropna() / found["se"]
    assert len(errors.dropna()) == len(EVERYTHING)
    assert errors.abs().max() < 3


@pytest.mark.parametrize(
    ("rows", "model", "options", "message"),
    [
        ("study,memory", "gcm", {}, "give --ask recognition"),
        (
            "memory",
            "bound-linear",
            {"feedback": "response", "train": None, "response": "copy"},
            "--ask recognition",
        ),
        ("study,sort", "recognition", {}, "neither old nor new"),
        ("study,sort,memory", "recognition", {}, "neither old nor new"),
        ("study,memory", "recognition", {"train": None}, "say what was studied"),
        ("study,memory", "recognition,typicality", {}, "different questions"),
        (
            "study,sort,memory",
            "recognition",
            {"ask": "recognition:phase=memory"},
            "recognition alone",
        ),
        ("study,memory", "bound-linear", {"ask": "recognition"}, "no summed similarity"),
        ("study,memory", "regression", {"ask": "recognition"}, "models of estimation"),
        ("study,memory", "gcm", {"ask": "recognition", "objective": "wssd"}, "by likelihood"),
        ("study,memory", "gcm", {"ask": "recall"}, "recognition or typicality"),
    ],
)
def test_refusals(rows, model, options, message):
    trials = TRIALS.assign(copy=TRIALS["response"])[TRIALS["phase"].isin(rows.split(","))]
    with pytest.raises(cuefit.InputError, match=message):
        cuefit.make_plan(trials, model, **ROLES | {"train": "phase=study"} | options)


def test_numbered_categories_are_not_taken_for_ratings():
    trials = TRIALS[:18].replace({"A": 1, "B": 2})
    with pytest.raises(cuefit.InputError, match="look like classifications"):
        cuefit.make_plan(trials, "typicality", train="phase=study", **ROLES)


def test_categories_may_be_called_old_and_new():
    trials = TRIALS[:18].replace({"A": "old", "B": "new"})
    study = cuefit.read(trials, ask="classification", train="phase=study", **ROLES)
    assert (study.labels, study.asks) == (("new", "old"), ())


def test_a_trace_fades_once_a_trial_however_many_answers_the_trial_has():
    stream = pd.DataFrame({"x": [0, 100, 0, 200, 300, 0, 0], "said": "new", "group": "A"})
    familiarity = np.array([0.5, 0.25 + 0.0625, 1 + 0.125 + 0.03125])
    model = {"features": "x", "train": "all", "fix": {"c": 5, "k": 1, "decay": np.log(2)}}

    def p_old(table):
        return table.query("x == 0")["p_old"].dropna().tolist()[1:]

    expected = pytest.approx(familiarity / (familiarity + 1))
    assert (
        p_old(cuefit.predict(stream, "recognition+recency", response="said", **model)) == expected
    )
    # A simulation writes a row for each answer, and these must count as the same trials.
    simulated = cuefit.simulate(stream, "recognition+recency", response="said", **model)
    found = cuefit.predict(simulated.study, "recognition+recency", fix=model["fix"])
    assert p_old(found) == expected

    three = stream.assign(group=list("ABABBAA"), choice="A", rating=range(7))
    model["fix"] |= CHOICE | RATING
    roles = {"feedback": "group", "response": "choice", "trial_order": "rows"}
    asks = ["typicality:rating", "recognition:said"]
    assert p_old(cuefit.predict(three, "gcm+recency", ask=asks, **roles, **model)) == expected
