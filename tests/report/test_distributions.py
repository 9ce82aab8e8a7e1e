"""The distributions of estimates, against the densities that they should show."""

import numpy as np
import pandas as pd
import pytest
from jax.scipy.stats import poisson
from scipy import stats

import cuefit
from cuefit.report import plot_distributions
from cuefit.report.conclusion import agreement

MEMORY = pd.DataFrame({"x": [0, 2], "y": [10, 30]})
READING = {"features": "x", "response": "r", "exemplars": MEMORY}
RNG = np.random.default_rng(0)
TRIALS = pd.DataFrame({"x": [1, 2] * 200, "r": RNG.normal(RNG.choice([10, 30], 400), 2).round()})


def lines(ax):
    """Each model's curve in each row, rising from 0, with the bins' middles."""
    drawn = [line for line in ax.lines if len(line.get_xdata()) > 2]
    heights = [np.ceil(line.get_ydata().max() - 0.41) + 0.4 - line.get_ydata() for line in drawn]
    return drawn[0].get_xdata(), heights


def shares(heights):
    return heights / heights.sum()


@pytest.fixture(scope="module")
def fits():
    models = "exemplar-competitive,exemplar"
    return cuefit.fit(
        TRIALS, models, fix={"s_x": 0.5, "sigma": 2}, folds=2, scale="0..50", **READING
    )


def test_a_mixture_shows_its_modes_where_a_blend_has_one(fits):
    ax = plot_distributions(fits)
    x, (mixed, blended, uneven, _) = lines(ax)
    low, middle, high = (stats.norm.pdf(x, mean, 2) for mean in (10, 20, 30))
    assert shares(mixed) == pytest.approx(0.5 * low + 0.5 * high, abs=0.02)
    assert shares(blended) == pytest.approx(middle, abs=0.02)
    assert shares(uneven) == pytest.approx(0.2 * low + 0.8 * high, abs=0.02)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["1", "2"]
    bars = np.array([path.get_extents().height for path in ax.collections[0].get_paths()])
    observed = TRIALS.query("x == 1")["r"]
    assert bars / mixed.sum() == pytest.approx([(observed == each).mean() for each in x], abs=0.003)


class Counts(cuefit.Response):
    """Poisson errors."""

    def log_density(self, prediction, p, response):
        return poisson.logpmf(response, prediction)

    def draw(self, prediction, p, rng):
        return rng.poisson(prediction)


class Undrawn(Counts):
    draw = cuefit.Response.draw


def test_a_response_of_ones_own_may_be_discrete_or_have_no_draw(page_of):
    drawn, undrawn = (
        cuefit.fit(TRIALS, [cuefit.find_model("mean").with_response(kind())], **READING)
        for kind in (Counts, Undrawn)
    )
    x, (first, _) = lines(plot_distributions(drawn))
    assert shares(first) == pytest.approx(stats.poisson.pmf(x, 20), abs=0.02)
    assert "Distributions of estimates" not in page_of(undrawn).headings
    with pytest.raises(cuefit.InputError, match="`draw`"):
        plot_distributions(undrawn)


def test_stimuli_that_are_shown_once_share_rows():
    trials = pd.DataFrame({"x": np.arange(40), "r": np.arange(40) * 2 + RNG.normal(0, 1, 40)})
    ax = plot_distributions(cuefit.fit(trials, "regression", **READING))
    x, rows = lines(ax)
    assert [shares(row) @ x for row in rows] == pytest.approx([9, 29, 49, 69], abs=1.5)
    assert ax.get_ylabel() == "Stimuli, by mean prediction"


@pytest.mark.parametrize("model", ["mean", "regression"])
def test_no_two_rows_have_one_label(model):
    """The mean predicts the same for every stimulus, and the regression nearly so."""
    trials = pd.DataFrame({"x": np.arange(40), "r": 3 + np.arange(40) / 1e4 + [0, 1, 1, 0] * 10})
    ax = plot_distributions(cuefit.fit(trials, model, **READING))
    labels = [label.get_text() for label in ax.get_yticklabels()]
    ends = [end for label in labels for end in label.split(" to ")]
    assert len(labels) == (1 if model == "mean" else 4)
    assert len(set(ends)) == len(ends)


def test_the_page_states_the_errors_and_does_not_judge_mixtures_by_rmsd(fits, page_of):
    page = page_of(fits)
    assert "Distributions of estimates" in page.headings
    assert "The response scale ran from 0 to 50." in page.text
    assert "chosen by cross-validated log-likelihood" in page.text
    assert "Competitive retrieval strategy" in page.text
    assert "0..50" in page.cells
    assert "RMSD" not in agreement(fits)
