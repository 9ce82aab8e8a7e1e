import numpy as np
import pytest

import cuefit
from cuefit.analysis import rt_distribution, rt_quantiles

FIX = {"c": 1, "w_x": 0.6, "criterion_a": 2.5, "criterion_b": 4, "step_time": 25}
FIX |= {"residual_time": 400, "residual_sd": 80, "lapse": 0.02}


@pytest.fixture(scope="module")
def fits():
    """In seconds, under a deadline, at the generating values."""
    design, options = (
        cuefit.papers.nosofsky_stanton_design(),
        {"objective": "likelihood", "fix": FIX, "memory": "all"},
    )
    reading = {"features": "x,y", "feedback": "category", "rt_unit": "s", "deadline": 0.9}
    data = cuefit.simulate(
        design, "exemplar-rw", count="strength", times=1000, **reading, **options
    )
    return cuefit.fit(data.study, "exemplar-rw", **options)


def test_predicted_quantiles_are_those_of_simulated_trials(fits):
    table = rt_quantiles(fits).set_index(["source", "outcome", "quantile"])
    trials = fits.plan.study.trials
    errors = trials.loc[trials["rt"].notna() & (trials["response"] != trials["ideal"]), "rt"]
    assert table.loc["observed", "error", 0.3]["rt"] == pytest.approx(errors.quantile(0.3))
    assert table.loc["observed", "error", 0.3]["share"] == pytest.approx(len(errors) / 32_000)
    difference = abs(
        table.loc["observed", ["rt", "share"]] - table.loc["exemplar-rw", ["rt", "share"]]
    )
    assert difference["rt"]["correct"].max() < 0.004
    assert difference["rt"]["error"].max() < 0.012
    assert difference["share"].max() < 0.005


def test_quantiles_invert_the_distribution(fits):
    row = rt_quantiles(fits, quantiles=[0.25], where="colour=4").iloc[-1]
    at = rt_distribution(fits, times=[row["rt"]], where="colour=4").iloc[-1]
    assert at["cumulative"] / row["share"] == pytest.approx(0.25, abs=1e-4)


def test_the_density_is_the_slope_and_ends_at_the_deadline(fits):
    table = rt_distribution(fits, "type", times=[0.4999, 0.5, 0.5001, 0.9, 2])
    model = table[table["source"] == "exemplar-rw"]
    cumulative, density = (
        model[name].to_numpy().reshape(8, 5) for name in ("cumulative", "density")
    )
    assert (cumulative[:, 2] - cumulative[:, 0]) / 0.0002 == pytest.approx(density[:, 1], 1e-4)
    assert (cumulative[:, 3] == cumulative[:, 4]).all() and not density[:, 4].any()


def test_the_plot_shows_the_table(fits):
    ax = cuefit.report.plot_rt_quantiles(fits, "exemplar-rw")
    table = rt_quantiles(fits).sort_values("outcome", kind="stable")
    assert np.concatenate([line.get_ydata() for line in ax.lines]) == pytest.approx(
        table["rt"].to_numpy()
    )
    assert ax.get_ylabel() == "RT (s)"


def test_refusals(fits):
    with pytest.raises(cuefit.InputError, match="between 0 and 1"):
        rt_quantiles(fits, quantiles=[10, 50])
    with pytest.raises(cuefit.InputError, match="--objective likelihood"):
        rt_quantiles(fits.plan.study)
