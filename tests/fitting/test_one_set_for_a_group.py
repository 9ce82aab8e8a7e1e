"""One set of parameters for a group whose members each saw a sequence of their own."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cuefit

LENGTHS = {"ann": 14, "bo": 23, "cy": 9}
ROLES = {"features": "x,y", "feedback": "shown", "response": "said"}
VALUES = {
    "gcm+recency": {"c": 1.5, "w_x": 0.6, "gamma": 2, "bias_A": 0.5, "decay": 0.1},
    "delta-rule": {"learning_rate": 0.1, "phi": 2},
}


@pytest.fixture(scope="module")
def trials():
    rng, people = np.random.default_rng(1), []
    for i, (name, length) in enumerate(LENGTHS.items()):
        own = pd.DataFrame(rng.integers(-2, 3, (length, 2)), columns=["x", "y"])
        own["shown"] = np.where(
            (own["x"] > 0) ^ (i == 1), "A", "B"
        )  # the labels are swapped for one
        said = rng.choice(["A", "B"], length)
        people.append(own.assign(participant=name, trial=range(1, length + 1), said=said))
    return pd.concat(people, ignore_index=True)


def log_odds(model, own):
    """Of A on each of one member's trials, from that member's earlier trials alone."""
    points, is_a, weights = own[["x", "y"]].to_numpy(), own["shown"].to_numpy() == "A", np.zeros(2)
    for t, point in enumerate(points):
        if model == "delta-rule":
            yield 2 * weights @ point
            weights = weights + 0.1 * (np.where(is_a[t], 1, -1) - weights @ point) * point
            continue
        distance = np.sqrt((points[:t] - point) ** 2 @ [0.6, 0.4])
        traces = np.exp(-1.5 * distance - 0.1 * np.arange(t)[::-1])
        a, b = traces[is_a[:t]].sum(), traces[~is_a[:t]].sum()
        yield 2 * np.log(a / b) if a and b else 0


def log_likelihood(model, trials):
    members = (own for _, own in trials.groupby("participant"))
    signed = [np.where(own["said"] == "A", 1, -1) * [*log_odds(model, own)] for own in members]
    return np.log(expit(np.concatenate(signed))).sum()


def pooled(source, model="delta-rule", **options):
    options = ROLES | {"participant": "participant", "pool": True} | options
    return cuefit.fit(source, model, fix=VALUES[model], **options)


def score(fits):
    (found,) = fits.table["log_likelihood"]
    return pytest.approx(found)


@pytest.mark.parametrize("model", VALUES)
def test_each_member_learns_from_their_own_earlier_trials(trials, model):
    assert score(pooled(trials, model)) == log_likelihood(model, trials)
    assert score(pooled(trials.sort_values("trial"), model)) == log_likelihood(model, trials)


def test_files_blocks_and_exclusions_stay_each_members_own(trials, tmp_path):
    for name, own in trials.groupby("participant"):
        own.drop(columns="participant").to_csv(tmp_path / f"{name}.csv", index=False)
    options = {"block_size": 5, "fit_on": "block=1", "exclude_if": "trials<10 in block=1.."}
    fits = pooled(tmp_path, participant=None, **options)
    assert score(fits) == log_likelihood(
        "delta-rule", trials.query("trial <= 5 and participant != 'cy'")
    )


def test_a_member_without_feedback_gets_nobody_elses(trials):
    untaught = trials.assign(shown=trials["shown"].mask(trials["participant"] == "cy"))
    expected = log_likelihood("delta-rule", trials.query("participant != 'cy'")) + 9 * np.log(0.5)
    assert score(pooled(untaught)) == expected


def test_a_pooled_fit_is_saved_and_simulated_with_its_members(trials, tmp_path):
    fits = pooled(trials)
    cuefit.save(fits, tmp_path / "out", report=False)
    again = cuefit.run(cuefit.load(tmp_path / "out").plan)
    assert score(again) == log_likelihood("delta-rule", trials)
    simulated = cuefit.simulate(fits.plan.study, "delta-rule", fix=VALUES["delta-rule"])
    refit = cuefit.fit(simulated.study, "delta-rule", fix=VALUES["delta-rule"])
    assert score(refit) == log_likelihood("delta-rule", simulated.trials)


def test_memory_by_parts_a_column_called_participant_like_any_other(trials):
    fits = pooled(trials, participant=None, pool=None, memory_by="participant")
    assert score(fits) == log_likelihood("delta-rule", trials)
