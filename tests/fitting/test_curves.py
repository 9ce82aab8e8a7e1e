import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import cuefit

TRUE = {"c": 4, "phi": 2, "attention_rate": 0.1, "learning_rate": 0.15}
COLUMNS = {"features": "a,b", "feedback": "shown", "participant": "who"}


@pytest.fixture(scope="module")
def trials():
    """Two problems, with sequences of two lengths, and ALCOVE's probability of each error."""
    rng, rows = np.random.default_rng(0), []
    for who, (problem, blocks) in enumerate([("one", 4), ("one", 3), ("xor", 4), ("xor", 6)]):
        for block in range(blocks):
            for a, b in rng.permutation([[0, 0], [0, 1], [1, 0], [1, 1]]):
                rows.append((who, problem, block, a, b, a if problem == "one" else a ^ b))
    trials = pd.DataFrame(rows, columns=["who", "problem", "block", "a", "b", "shown"])
    p_1 = cuefit.predict(trials, "alcove", fix=TRUE, **COLUMNS)["p_1"]
    return trials.assign(rate=abs(trials["shown"] - p_1))


def test_parameters_are_recovered_from_exact_error_rates(trials):
    curves = cuefit.fit_curves(trials, "alcove", "problem,block", error="rate", **COLUMNS)
    assert dict(curves.parameters[["parameter", "value"]].values) == pytest.approx(TRUE, rel=1e-3)
    assert curves.table[["n_points", "n_parameters"]].values.tolist() == [[10, 4]]
    assert curves.table["sse"][0] < 1e-9


def test_points_average_the_answered_trials(trials):
    answers = np.random.default_rng(1).choice([0, 1, np.nan], len(trials), p=[0.45, 0.45, 0.1])
    trials = trials.assign(answer=answers, wrong=answers != trials["shown"])
    fix = {**TRUE, "lapse": 0.2}
    curves = cuefit.fit_curves(
        trials, "alcove+lapse", "block", response="answer", fix=fix, **COLUMNS
    )
    blocks = trials.dropna().groupby("block")
    observed, predicted = blocks["wrong"].mean(), 0.8 * blocks["rate"].mean() + 0.1
    found = curves.points[["block", "n", "observed", "predicted"]]
    assert_allclose(found, np.c_[observed.index, blocks.size(), observed, predicted])
    assert_allclose(curves.table["sse"], ((observed - predicted) ** 2).sum())
    assert curves.exclusions["n"].sum() == np.isnan(answers).sum()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("gcm", {"error": "rate", "memory": "all"}, "does not learn categories"),
        ("alcove", {}, "Name the column of the responses"),
        ("alcove", {"error": "block"}, "'block' holds 2"),
        ("alcove", {"error": "rate", "vary": "c:block"}, "take no --vary"),
        ("alcove", {"error": "rate", "by": "problem"}, "Leave out --by"),
        ("alcove", {"error": "rate", "sequences": 3}, "from a --structure"),
    ],
)
def test_refusals(trials, model, options, message):
    with pytest.raises(cuefit.InputError, match=message):
        cuefit.fit_curves(trials, model, "block", **COLUMNS, **options)
