"""Kinds of fault that users of similar tools have reported, each with its right answer."""

import random
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pandas as pd
import pytest
import toy
from pytest import approx

import cuefit


def test_a_fixed_member_of_a_group_is_respected():
    fits = toy.fit(toy.answers(1, 1, x=0, y=1), fix={**toy.FIXED, "c": 2, "w_x": 0.1})
    assert toy.estimates(fits)["w_y"] == approx(0.9)
    assert fits.predictions["p_A"].item() == approx(0.167982, abs=1e-6)
    assert fits.table["n_parameters"].item() == 0
    with pytest.raises(cuefit.InputError, match="w_x, w_y must sum to 1"):
        toy.fit(toy.answers(1, 1), fix={"w_x": 0.7, "w_y": 0.7})


@pytest.mark.parametrize("last_feedback", [10, 500])
def test_empty_memory_gives_a_first_guess_that_later_feedback_cannot_change(last_feedback):
    trials = pd.DataFrame(
        {"x": [0, 1, 0], "y": [0, 1, 0], "fb": [10, 20, last_feedback], "resp": [12, 13, 17]}
    )
    options = {"features": "x,y", "feedback": "fb", "response": "resp", "fix": {"s": np.exp(-1)}}
    fits = cuefit.fit(trials, "exemplar-simple+past", **options)
    estimates = fits.trials("exemplar-simple+past")["estimate"]
    assert list(estimates) == approx([14, 10, 11.192029])


def test_a_model_never_fits_worse_than_its_special_case():
    options = {"features": "x,y", "response": "response", "feedback": "category"}
    study = cuefit.read(cuefit.example("speeded"), participant="participant", **options)
    free, simple = cuefit.fit(study, "gcm"), cuefit.fit(study, "gcm", fix={"gamma": 1})
    assert (free.table["log_likelihood"] > simple.table["log_likelihood"] - 1e-6).all()


def test_perfect_separation_gives_a_finite_fit_with_the_noise_at_its_limit(tmp_path):
    trials = pd.concat([toy.answers(45, 0), toy.answers(0, 45, x=1, y=1)])
    for seed in range(20):
        fits = toy.fit(trials, "bound-linear", fix={}, seed=seed, starts=seed or None)
        assert fits.table["log_likelihood"].item() == approx(0, abs=1e-9)
        assert "at a bound: noise" in fits.table["flags"].item()
    cuefit.save(fits, tmp_path / "out")
    assert (tmp_path / "out" / "report.html").stat().st_size > 10_000


def test_a_distant_probe_does_not_underflow():
    fits = toy.fit(toy.answers(1, 0, x=-500, y=-500), fix={**toy.FIXED, "c": 2})
    assert fits.predictions["p_A"].item() == approx(0.880797, abs=1e-6)


def test_log_likelihoods_are_neither_infinite_nor_clipped():
    fits = toy.fit(toy.answers(0, 1), fix={**toy.FIXED, "c": 1000})
    assert fits.table["log_likelihood"].item() == approx(-1000)
    bound = {"direction_x": 1, "offset": 0, "noise": 1}
    fits = toy.fit(toy.answers(0, 1, x=40), "bound-linear", fix=bound)
    assert fits.table["log_likelihood"].item() == approx(-804.608442, abs=1e-6)


def test_seconds_and_milliseconds_give_the_same_fit():
    trials = pd.read_csv(cuefit.example("speeded"))
    options = {"features": "x,y", "response": "response", "feedback": "category", "rt": "rt"}
    options |= {"participant": "participant", "models": "exemplar-rw", "where": "participant=p01"}
    ms = cuefit.fit(trials, **options)
    seconds = cuefit.fit(trials.assign(rt=trials["rt"] / 1000), rt_unit="s", **options)
    assert list(seconds.parameters["value"]) == approx(list(ms.parameters["value"]), rel=1e-5)
    assert list(1000 * seconds.predictions["mean_rt"]) == approx(list(ms.predictions["mean_rt"]))
    with pytest.raises(cuefit.InputError, match=r"'rt'.*--rt-unit"):
        cuefit.fit(trials, rt_unit="s", **options)


def test_the_coding_of_responses_does_not_matter():
    scores = []
    for a, b in [(0, 1), (1, 2), (-1, 1), ("A", "B")]:
        trials = toy.answers(8, 2).assign(resp=[a] * 8 + [b] * 2)
        fix = {"w_x": 0.5, "gamma": 1, f"bias_{a}": 0.5}
        fits = toy.fit(trials, fix=fix, exemplars=toy.MEMORY.assign(cat=[a, b]))
        scores.append(toy.estimates(fits)["c"])
    assert scores == approx([np.log(4)] * 4)


def three_people():
    def person(name, a, b, c, d):
        return pd.concat([toy.answers(a, b, who=name), toy.answers(c, d, 1, 1, who=name)])

    return pd.concat(
        [person("ann", 8, 2, 3, 7), person("bo", 10, 0, 10, 0), person("cy", 6, 4, 1, 9)]
    )


FREE_BIAS = {"fix": {"w_x": 0.5, "gamma": 1}, "participant": "who"}


def test_one_odd_participant_is_flagged_and_leaves_the_others_unchanged():
    trials = three_people()
    everyone, others = (toy.fit(t, **FREE_BIAS) for t in (trials, trials[trials["who"] != "bo"]))
    assert [bool(flags) for flags in everyone.table["flags"]] == [False, True, False]
    assert "one response only" in everyone.table["flags"][1]
    kept = everyone.parameters.query("participant != 'bo'").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, others.parameters, check_exact=True)


def test_ragged_data_fit_alike_with_blank_and_absent_rows():
    people = [toy.answers(8, 2, who="a"), toy.answers(5, 2, who="b"), toy.answers(1, 0, who="c")]
    blanks = pd.DataFrame({"x": 0, "y": 0, "resp": None, "who": ["b"] * 3 + ["c"] * 9})
    absent = toy.fit(pd.concat(people), participant="who")
    blank = toy.fit(pd.concat([*people, blanks]), participant="who")
    pd.testing.assert_frame_equal(absent.table, blank.table)
    assert list(blank.exclusions["n"]) == [3, 9]
    table = blank.table
    assert list(table["bic"] + 2 * table["log_likelihood"]) == approx(list(np.log([10, 7, 1])))
    assert list(table["flags"].str.contains("too few trials")) == [False, False, True]


def test_a_parameter_varies_by_condition():
    trials = pd.concat([toy.answers(8, 2, cond="easy"), toy.answers(6, 4, cond="hard")])
    fits = toy.fit(trials, vary="c:cond")
    assert list(toy.estimates(fits)[["c[easy]", "c[hard]"]]) == approx(
        [1.386294, 0.405465], abs=1e-6
    )
    assert fits.table["n_parameters"].item() == 2


def test_bounds_neither_trap_the_solver_nor_clip_a_value():
    trials = toy.answers(8, 2)
    fits = toy.fit(trials, start={"c": 0})
    assert toy.estimates(fits)["c"] == approx(1.386294, abs=1e-6)
    assert list(fits.table.loc[0, ["log_likelihood", "bic"]]) == approx([-5.004024, 12.310634])
    fits = toy.fit(trials, bounds="c=..1")
    assert toy.estimates(fits)["c"] == 1
    assert fits.table["flags"].item() == "at a bound: c"
    with pytest.raises(cuefit.InputError, match="c cannot be started at 5"):
        toy.fit(trials, bounds="c=..1", start={"c": 5})


def test_workers_row_order_and_company_change_nothing_and_no_global_state_is_touched():
    def state():
        numpy = np.random.get_state()[1].tobytes()  # noqa: NPY002
        return random.getstate(), numpy, dict(jax.config.values)

    before, trials = state(), three_people()
    expected = toy.fit(trials, **FREE_BIAS).parameters
    with ThreadPoolExecutor(1) as one:
        reversed_rows = toy.fit(trials[::-1], executor=one, **FREE_BIAS).parameters
    alone = toy.fit(trials, where="who=ann", **FREE_BIAS).parameters
    pd.testing.assert_frame_equal(reversed_rows, expected, check_exact=True)
    pd.testing.assert_frame_equal(alone, expected[: len(alone)], check_exact=True)
    assert state() == before


def test_the_work_follows_the_stimuli_and_not_the_trials():
    def arrays(times):
        trials = pd.concat([toy.answers(8 * times, 2 * times, x=x) for x in range(12)])
        plan = cuefit.make_plan(
            trials, "gcm", features="x,y", response="resp", exemplars=toy.MEMORY
        )
        (candidate,), (design,) = plan.candidates, plan.problems(plan.candidates[0])
        observed = candidate.response.observe(design, design.fitted)
        return jax.tree.map(np.shape, (design.inputs, observed))

    assert arrays(1) == arrays(100)
