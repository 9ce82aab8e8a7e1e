"""Designs beyond one person's classifications: questions, pools, matrices, regions, embeddings."""

from inspect import signature

import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.models import catalogue
from cuefit.report import plot_predictions, plot_space, plot_stimuli
from cuefit.report.conclusion import conclusion, goodness
from cuefit.report.labels import number
from cuefit.report.methods.sections import methods
from cuefit.report.methods.specification import SWITCHES, models_table

STUDIED = pd.DataFrame({"x": [0, 3], "y": [0, 3], "category": ["A", "B"]})
READING = {"features": "x,y", "feedback": "category", "exemplars": STUDIED}


def answers():
    """Of two people's eight answers to each stimulus, `x` are B, and `y + 4` are old."""
    rows = [
        (who, x, y, "AB"[i < x], "old" if i < y + 4 else "new", "A", 7 - x + i % 2)
        for who in "ab"
        for x, y in [(0, 0), (1, 2), (2, 1), (3, 3)]
        for i in range(8)
    ]
    columns = ["participant", "x", "y", "choice", "seen", "category", "rating"]
    return pd.DataFrame(rows, columns=columns)


@pytest.fixture(scope="module")
def asked():
    ask = ["recognition:seen", "typicality:rating"]
    options = {"response": "choice", "participant": "participant", **READING}
    return cuefit.fit(answers(), "biased-guessing", ask=ask, **options)


def test_each_question_has_its_own_plots_and_figures(asked, page_of):
    expected = {
        "choice": [1, 7 / 8, 6 / 8, 5 / 8],
        "recognition": [4 / 8, 5 / 8, 6 / 8, 7 / 8],
        "typicality": [4.5, 5.5, 6.5, 7.5],
    }
    for measure, means in expected.items():
        observed = plot_stimuli(asked, measure=measure).lines[-1].get_ydata()
        assert observed == pytest.approx(sorted(means))
        assert len(plot_predictions(asked, measure=measure).lines[-1].get_xdata()) == 8
    assert "81% of classification trials" in goodness(asked)
    assert "69% of recognition trials" in goodness(asked)
    assert f"mean typicality by an RMSD of {number(1.25**0.5)}" in goodness(asked)
    page = page_of(asked)
    assert page.text.startswith("Models of classification, recognition and typicality")
    assert "64 choices between A and B, 64 old-new judgments and 64 ratings of" in page.text
    assert all(title in page.person("b") for title in ("P(A)", "P(old)", "Typicality"))


@pytest.mark.parametrize(
    ("question", "column"), [("recognition", "seen"), ("typicality", "rating")]
)
def test_one_question_alone(page_of, question, column):
    trials = answers().query("participant == 'a'")
    page = page_of(cuefit.fit(trials, "guessing", ask=question, response=column, **READING))
    assert page.text.startswith(f"Models of {question}")
    assert "choices between" not in page.text
    assert any("response old" in plot for plot in page.plots) == (question == "recognition")


def test_counts_are_not_said_to_be_one_participants():
    counts = pd.DataFrame({"x": [0, 1], "y": [0, 2], "old": [90, 40], "n": 150})
    options = {"ask": "recognition", "label_counts": "old=old", "count": "n", **READING}
    assert methods(cuefit.fit(counts, "guessing", **options))[0].startswith(
        "The data were 300 old-new judgments. "
    )


def test_a_pooled_group_is_not_called_a_participant(fit_choices, page_of):
    fits = fit_choices("biased-guessing,guessing", pool=True)
    assert "the pooled group is best described by" in conclusion(fits)
    assert "need not hold for any one of them" in conclusion(fits)
    text = page_of(fits).text
    assert "from 6 participants" in text
    assert "for all participants together" in text
    apart = page_of(fit_choices("biased-guessing,guessing", pool=True, by="block"))
    assert "separately for each block with" in apart.text
    assert apart.person("all").startswith("The pooled group")


def test_a_matrix_has_stimuli_with_names_and_no_features(tmp_path):
    names = ["red", "pink", "blue", "navy"]
    matrix = pd.DataFrame(abs(np.arange(4)[:, None] - np.arange(4)), names, names)
    matrix.to_csv(tmp_path / "matrix.csv")
    trials = answers().assign(colour=lambda t: np.array(names)[t["x"]])[["colour", "choice"]]
    options = {"distances": tmp_path / "matrix.csv", "stimulus": "colour", "response": "choice"}
    fits = cuefit.fit(trials, "biased-guessing", **options)
    assert [each.get_text() for each in plot_stimuli(fits).get_xticklabels()] == names[::-1]
    assert "stimulus_number" not in " ".join(methods(fits))
    memory = pd.DataFrame({"colour": ["red", "navy"], "category": ["A", "B"]})
    plan = cuefit.make_plan(trials, "gcm", feedback="category", exemplars=memory, **options)
    assert "distance" not in models_table(plan)["as run"][0]


def test_mixtures_variants_and_presets_are_described():
    trials = answers().assign(x=lambda t: t["x"] % 2, y=lambda t: t["y"] % 2)
    trials["category"] = np.where(trials["x"] > 0, "B", "A")
    options = {"features": "x,y", "feedback": "category", "participant": "participant"}
    options |= {"trial_order": "rows", "train": "all"}
    models = "gcm~prototype+own_c,gcm+equal~alcove,exit"
    plan = cuefit.make_plan(trials, models, response="choice", fix="context=0.5", **options)
    parted, unlike, preset = models_table(plan)["as run"]
    assert "the components share w and bias" in parted
    assert "euclidean distance in gcm+equal; city-block distance in alcove" in unlike
    assert "equal attention to all features in gcm+equal" in unlike
    assert "capacity preset to 2.48; context fixed at 0.5" in preset


def test_every_variant_has_its_words():
    makers = [each for each in catalogue._entries(()).values() if callable(each)]
    taken = (each for maker in makers for each in signature(maker).parameters.values())
    assert {each.name for each in taken if each.default is False} == SWITCHES.keys()


def test_fixed_values_are_not_shown_as_estimates(fit_estimates, page_of):
    page = page_of(fit_estimates("regression", fix="b_cue6=2.5"))
    assert "b_cue6 2.50 fixed" in page.person("p01")
    (parameters,) = (plot for plot in page.plots if "b_cue5" in plot)
    assert "b_cue6" not in parameters


def test_hundreds_of_features_leave_the_page_short(page_of):
    rng, features = np.random.default_rng(0), [f"d{i}" for i in range(1, 101)]
    trials = pd.DataFrame(rng.normal(size=(200, 100)), columns=features)
    trials["answer"] = 20 * trials["d77"] + rng.normal(size=200)
    trials["participant"] = ["a"] * 160 + ["few"] * 40
    options = {"features": features, "response": "answer", "participant": "participant"}
    page = page_of(cuefit.fit(trials, "regression", feature_units="sd", **options))
    assert "Of the 100 values of b, the 10 largest are shown." in page.person("a")
    assert "b_d77 " in page.person("a")
    assert page.person("a").count("b_d") == 10
    assert "95 more" in page.person("few")
    assert max(len(text) for tag, text in page.parts if tag != "style") < 800


def drawn(name, **values):
    """The points of a model's bounds, without compiling a search for parameters that are given."""
    p = {key: np.array(value, float) for key, value in values.items()}
    bound = cuefit.find_model(name).bound
    declared = {"memory": "none", "search": "exact", "bound": lambda _, x: bound(p, x)}

    @cuefit.model(task="classification", **declared)
    def given(_, x):
        return x.xp.full((len(x.probes), 3), -np.log(3))

    x, y = np.mgrid[-4:5, -4:5].reshape(2, -1)
    trials = pd.DataFrame({"x": x, "y": y, "answer": list("ABC") * 27})
    fits = cuefit.fit(trials, [given], features="x,y", response="answer")
    return np.concatenate(plot_space(fits).collections[-1].get_segments()).T


@pytest.mark.parametrize("gap", [3, 1e-6])
def test_the_bounds_of_three_units_lie_halfway_between_them(gap):
    """Even if two of them touch. The bounds meet at the origin."""
    radius = np.hypot(gap, 2)
    x, y = drawn("striatal", unit=[-gap, 2, gap, 2, 0, -radius])
    slope = -gap / (2 + radius)
    off = np.minimum(np.where(y > 0, abs(x), np.inf), abs(y - slope * abs(x)))
    assert off[np.hypot(x, y) > 0.4].max() < 1e-3
    assert (y.max(), x.min(), x.max()) == pytest.approx((4.56, -4.56, 4.56))


def test_a_second_cutoff_divides_only_one_side_of_the_first():
    x, y = drawn("bound-stepwise", cutoff=[1, -2], first=1, side=1)
    assert np.minimum(abs(x - 1), abs(y + 2)).max() < 0.01
    assert (x.min(), x.max(), y.min(), y.max()) == pytest.approx((-4.56, 1, -4.56, 4.56), abs=0.01)
