from functools import partial

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuefit
from cuefit.engine import kinks
from cuefit.engine.candidate import Reduced
from cuefit.engine.simulation import Simulator
from cuefit.execution.runtime import numerics
from cuefit.responses.joint import on_grid

TRUTH = {
    **{"c": 1.5, "w_x": 0.6, "criterion_a": 3, "criterion_b": 4},
    **{"step_time": 25, "residual_time": 400, "residual_sd": 80, "lapse": 0.02},
}
COLUMNS = {"features": "x,y", "feedback": "category"}
JOINT = {"objective": "likelihood"}


def colours(n):
    design = cuefit.papers.nosofsky_stanton_design("4/8")
    rows = np.resize(np.repeat(np.arange(len(design)), design["strength"]), n)
    return design.iloc[np.random.default_rng(0).permutation(rows)].reset_index(drop=True)


def simulator_of(plan):
    return Simulator(plan.candidates[0], plan.problems(plan.candidates[0])[0])


def estimates(fits, column="value"):
    return fits.parameters.set_index("parameter")[column]


@pytest.fixture(scope="module")
def simulated():
    return cuefit.simulate(colours(3400), "exemplar-rw", fix=TRUTH, **COLUMNS, **JOINT)


@pytest.fixture(scope="module")
def fits(simulated):
    return cuefit.fit(simulated.study, "exemplar-rw", **JOINT)


def truth_is_in_the_confidence_region(fits, truth):
    """At 99%, by the likelihood ratio, which unlike a standard error sees across the kinks."""
    simulator = simulator_of(fits.plan)
    objective, design = simulator.candidate.response, simulator.problem
    observed = objective.observe(design, design.fitted)
    loss = objective.terms(simulator.outputs(simulator.values(dict(truth))), observed).loss
    row = fits.table.loc[0]
    return 0 < 2 * (row["log_likelihood"] + loss) < stats.chi2.ppf(0.99, row["n_parameters"])


def test_recovers_the_parameters(fits):
    assert truth_is_in_the_confidence_region(fits, TRUTH | {"w_y": 0.4})
    assert estimates(fits)[list(TRUTH)].to_dict() == pytest.approx(TRUTH, rel=0.15)
    assert fits.table.loc[0, ["n", "n_parameters", "flags"]].tolist() == [3400, 8, ""]


def test_a_criterions_interval_reaches_beyond_its_cell():
    people = cuefit.simulate(
        colours(3400), "exemplar-rw", participants=6, fix=TRUTH, **COLUMNS, **JOINT
    )
    fits = cuefit.fit(people.study, "exemplar-rw", **JOINT)
    found = fits.parameters.query("parameter == 'criterion_b'")
    own_cell = 2 * 1.96 * found["se"]  # blank where the interval is over twice as wide
    assert not (found["high"] - found["low"] < 1.3 * own_cell).all()
    assert (
        (found["low"] < TRUTH["criterion_b"]) & (found["high"] > TRUTH["criterion_b"])
    ).sum() > 4


def test_many_more_starts_find_nothing_better(simulated, fits):
    wide = cuefit.fit(simulated.study, "exemplar-rw", starts=8, seed=5, **JOINT)
    assert fits.table["log_likelihood"][0] > wide.table["log_likelihood"][0] - 0.01


def test_a_search_that_missed_the_ridge_says_that_starts_disagree(simulated, monkeypatch):
    def enter_far_off(ridge, starts):
        ridge.descend(ridge.moved(starts[0], np.array([6.5, 7.8])))

    monkeypatch.setattr(kinks, "LADDER", ())
    monkeypatch.setattr(kinks._Ridge, "enter", enter_far_off)
    lost = cuefit.fit(simulated.study, "exemplar-rw", **JOINT)
    assert lost.best["flags"].tolist() == ["starts disagree"]


def test_seconds_and_the_order_of_rows_change_nothing(simulated, fits):
    trials = simulated.trials.assign(rt=simulated.trials["rt"] / 1000)[::-1]
    reading = simulated.reading | {"rt_unit": "s", "trial_order": "trial"}
    again = cuefit.fit(trials.rename_axis("trial"), "exemplar-rw", **reading, **JOINT)
    assert again.table["log_likelihood"][0] == pytest.approx(fits.table["log_likelihood"][0], 1e-9)


def test_a_stray_rt_moves_only_the_lapses(simulated, fits):
    trials = simulated.trials.copy()
    trials.loc[:1, "rt"] = [3, 90_000]
    moved = estimates(cuefit.fit(trials, "exemplar-rw", **simulated.reading, **JOINT))
    change = moved - estimates(fits)
    assert change["lapse"] > 0
    assert (abs(change) < 0.1 * estimates(fits, "se")).drop("lapse").all()


def test_held_out_trials_are_scored_but_not_fitted(simulated, fits):
    trials = simulated.trials.assign(half=np.arange(3400) % 2)
    memory = {"exemplars": cuefit.papers.nosofsky_stanton_design("4/8")}
    reading = simulated.reading | memory | {"test_on": "half=1", "train": (), "memory_by": ()}
    first = cuefit.fit(trials, "exemplar-rw", **reading, **JOINT)
    trials.loc[trials["half"] == 1, "rt"] += 100
    second = cuefit.fit(trials, "exemplar-rw", **reading, **JOINT)
    assert first.table.loc[0, ["n", "test_n"]].tolist() == [1700, 1700]
    assert estimates(second).to_numpy() == pytest.approx(estimates(first).to_numpy(), 1e-4)
    assert second.table["test_log_likelihood"][0] < first.table["test_log_likelihood"][0] - 300


def test_folds_score_a_little_worse_than_the_fit(simulated):
    folds = {"cross_validate": True, "folds": 2, "split_by": "trial"}
    row = cuefit.fit(simulated.study, "exemplar-rw", **folds, **JOINT).table.loc[0]
    assert 0 < row["log_likelihood"] - row["cv_log_likelihood"] < 40


def test_trimming_is_flagged(simulated):
    trimmed = cuefit.fit(simulated.trials, "exemplar-rw", trim_sd=6, **simulated.reading, **JOINT)
    assert "RTs trimmed" in trimmed.table["flags"][0]


def test_predictions_are_the_published_form_at_whole_criteria():
    fix = {name: TRUTH[name] for name in TRUTH.keys() - {"lapse", "residual_sd"}}
    table = cuefit.predict(colours(64), "exemplar-rw", fix=fix, **COLUMNS, **JOINT)
    table = table.groupby("colour").first().loc[[4, 5, 8]]
    assert table["p_A"].tolist() == pytest.approx([0.954313, 0.987072, 0.130591], abs=1e-6)
    assert table["mean_rt"].tolist() == pytest.approx([588.233, 547.868, 643.253], abs=1e-3)


@cuefit.model(
    task="speeded",
    memory="none",
    n_labels=2,
    parameters={"gain": cuefit.Range(0, typical=(0.1, 2), log=True), **cuefit.WALK},
)
def slope_walk(p, x):
    """A user's own walk, whose steps take longer for some stimuli."""
    walk = cuefit.Walk.of(p["gain"] * (x.probes[:, 1] - x.probes[:, 0]), p)
    return walk._replace(step_time=p["step_time"] * x.probes[:, 0] / 3)


class TestEverythingAtOnce:
    """A user's model, a step time per probe, real criteria that vary, lapses and a deadline."""

    truth = pd.Series(
        {"gain": 0.4, "criterion_a[fast]": 2.4, "criterion_a[slow]": 4.5, "criterion_b": 3.3}
        | {"step_time": 30, "residual_time": 350, "residual_sd": 70, "lapse": 0.1}
    )
    options = (("vary", "criterion_a:pace"), ("objective", "likelihood"))

    @pytest.fixture(scope="class")
    @classmethod
    def fits(cls):
        design = colours(1200).assign(pace=np.resize(["fast", "slow", "slow"], 1200))
        given = {"fix": cls.truth.to_dict(), "deadline": 700, **COLUMNS, **dict(cls.options)}
        return cuefit.fit(
            cuefit.simulate(design, slope_walk, **given).study, slope_walk, **dict(cls.options)
        )

    def test_late_trials_are_censored_and_the_parameters_recovered(self, fits):
        assert fits.plan.study.timed_out.mean() > 0.15
        assert fits.table["n"][0] == 1200
        assert truth_is_in_the_confidence_region(fits, self.truth)

    def test_draws_follow_the_density(self, fits):
        simulator, rng = simulator_of(fits.plan), np.random.default_rng(0)
        design, values = simulator.problem, simulator.values(self.truth.to_dict())
        edges = np.array([0, 200, 300, 350, 400, 450, 500, 600, 700.0])
        curves = simulator.derived("RT True", partial(on_grid, cumulative=True), values, edges)
        curves = np.array(curves)[design.level, design.probe]
        drawn = [simulator.draw(values, rng) for _ in range(30)]
        seen = sum(
            np.histogram2d(each.response, each.rt, [[0, 1, 2], edges], weights=each.count)[0]
            for each in drawn
        )
        observed = simulator.candidate.response.observe(design, design.fitted)
        late = np.exp(simulator.outputs(values)["log_late"])
        late = np.take_along_axis(late, observed["late_probe"].argsort(1), 1)
        ever = np.take_along_axis(observed["late_time"] > 0, observed["late_probe"].argsort(1), 1)
        cells = design.level, design.probe
        assert (late[cells] + curves[..., -1].sum(1))[ever[cells]] == pytest.approx(1, abs=1e-9)
        due = np.r_[np.diff(curves.sum(0)).ravel(), 1200 - curves[..., -1].sum()] * 30
        seen = np.r_[seen.ravel(), sum(each.timed_out.sum() for each in drawn)]
        assert stats.chisquare(seen, due).pvalue > 0.01

    def test_the_loss_runs_in_reverse_mode(self, fits):
        simulator = simulator_of(fits.plan)
        candidate, design = simulator.candidate, simulator.problem
        observed = candidate.response.observe(design, design.fitted)
        problem = Reduced(simulator.inputs, simulator.scales, observed)
        values = simulator.values(self.truth.to_dict())

        def loss(values, problem):
            outputs = candidate.outputs(simulator.layout, values, problem)
            return candidate.response.terms(outputs, observed).loss

        with numerics():
            slopes = jax.device_get(jax.jit(jax.grad(loss))(values, problem))
        for name, value in values.items():
            up, down = (
                candidate.response.terms(simulator.outputs({**values, name: value * by}), observed)
                for by in (1 + 1e-6, 1 - 1e-6)
            )
            assert (slopes[name] * value).sum() == pytest.approx((up.loss - down.loss) / 2e-6, 1e-4)


def test_what_cannot_be_summed_or_cannot_happen_is_flagged():
    trials = colours(16).assign(response=["A", "B"] * 8, rt=np.linspace(400, 900, 16))

    def flags(**changes):
        fix = {"gain": 1e-6, "criterion_a": 3, "criterion_b": 4, "step_time": 25, "lapse": 0}
        fix |= {"residual_time": 300, "residual_sd": 40} | changes
        fits = cuefit.fit(
            trials, slope_walk, response="response", rt="rt", fix=fix, **COLUMNS, **JOINT
        )
        return fits.table["flags"][0]

    assert flags() == ""
    assert "too many steps to sum" in flags(criterion_a=1, criterion_b=400, step_time=0.01)
    assert "impossible without lapses: 16 trials" in flags(step_time=1000)


def test_refusals(simulated):
    with pytest.raises(cuefit.InputError, match="'bound-distance' predicts mean RTs but not"):
        cuefit.make_plan(simulated.study, "exemplar-rw,bound-distance", **JOINT)
    with pytest.raises(cuefit.InputError, match="needs each trial's own RT"):
        trials = simulated.trials.assign(n=5)
        cuefit.make_plan(trials, "exemplar-rw", count="n", **simulated.reading, **JOINT)


def test_is_the_default_only_for_past_memory(simulated):
    models = ("exemplar-rw", "exemplar-rw,exemplar-rw+recency")
    plans = [cuefit.make_plan(simulated.study, each) for each in models]
    assert [plan.candidates[0].response.objective for plan in plans] == ["wssd", "likelihood"]


def test_finds_the_best_of_a_real_participants_many_optima(shared):
    """48 random starts found this optimum. The same cell has others 2 below, and the next 9."""
    columns = "participant,condition,day,task,practice,trial,item,x,y,category,response,correct,rt"
    fits = cuefit.fit(
        sorted((shared / "real" / "little-2016").glob("GARNER_WITHIN104_*.dat")),
        "exemplar-rw",
        **{"columns": columns, "fit_on": ["task=5,6", "practice=0"], **COLUMNS, **JOINT},
        **{role: role for role in ("participant", "response", "rt")},
        **{"memory": "all", "train": "all", "memory_by": "none"},
    )
    assert fits.table["log_likelihood"][0] == pytest.approx(-9175.26, abs=0.01)


def test_a_special_case_is_searched_as_a_model_of_its_own(simulated):
    plan = cuefit.make_plan(simulated.study, "exemplar-rw+past,exemplar-rw+recency+lapse")
    past, recency = (candidate.model for candidate in plan.candidates)
    (nested,) = recency.nests
    assert nested.model.parameters.keys() - {"lapse"} == past.parameters.keys()
    assert nested.embed({"c": 2.0}, None) == {"c": 2.0, "decay": 0.0}
