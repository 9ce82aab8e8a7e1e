"""Each plot is checked by reading the numbers back from what it drew."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import cuefit
from cuefit import InputError, report
from cuefit.report.plots.bounds import _crossings
from cuefit.report.plots.parameters import _scaled

PLOTS = "best scores weights strategies switches predictions stimuli parameters space"


def texts(artists):
    return [each.get_text() for each in artists]


def points(ax):
    return np.concatenate(
        [line.get_xydata() for line in ax.lines if line.get_marker() in ("o", "^")]
    )


def boxes(layer):
    return [path.get_extents() for path in layer.get_paths()]


def lines(ax):
    drawn = [each for each in ax.collections if isinstance(each, LineCollection)]
    return [line for each in drawn for line in each.get_segments()]


@pytest.mark.parametrize("name", PLOTS.split())
def test_a_plot_draws_on_the_axes_given(blocks, name):
    ax = Figure().add_subplot()
    assert getattr(report, f"plot_{name}")(blocks, ax=ax) is ax
    assert ax.has_data()
    assert ax.figure.axes == [ax]


def test_bars_count_the_winners(bounds):
    ax = report.plot_best(bounds)
    names, counts = texts(ax.get_yticklabels()), dict.fromkeys(bounds.models, 0)
    for bar in (box for layer in ax.collections for box in boxes(layer)):
        counts[names[round(bar.y0)]] += bar.width
    assert counts == bounds.summary["best"].to_dict()


def test_scores_are_the_distances_from_the_best(estimates):
    drawn = points(report.plot_scores(estimates))[:, 0]
    assert np.sort(drawn) == pytest.approx(np.sort(estimates.compare()["delta"]))


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_each_participants_bar_holds_their_weights(bounds, criterion):
    ax = report.plot_weights(bounds, criterion)
    people = texts(ax.get_yticklabels())
    weights = bounds.compare().set_index(["participant", "model"])[f"{criterion}_weight"]
    layers = dict(zip(texts(ax.get_legend().texts), ax.collections, strict=True))
    layers.pop("other models", None)
    assert len(layers) > 3
    for model, layer in layers.items():
        for box in boxes(layer):
            assert box.width == pytest.approx(weights[people[round(box.y0)], model])


def test_a_switch_of_strategy_shows_at_its_block(blocks):
    ax = report.plot_switches(blocks)
    assert texts(ax.get_xticklabels()) == ["2", "10"]
    key = ax.get_legend()
    fills = (to_hex(patch.get_facecolor()) for patch in key.get_patches())
    names = dict(zip(fills, texts(key.texts), strict=True))
    shown = {
        (round(box.x0), round(box.y0)): names[to_hex(tiles.get_facecolor()[0])]
        for tiles in ax.collections
        for box in boxes(tiles)
    }
    assert (shown[0, 0], shown[1, 0]) == ("rule", "guessing")


def test_shares_of_strategies(blocks):
    ax = report.plot_strategies(blocks)
    layer = ax.collections[texts(ax.get_legend().texts).index("guessing")]
    assert [p.get_extents().height for p in layer.get_paths()] == pytest.approx([1 / 6, 2 / 6])


def test_observed_is_drawn_against_predicted(estimates):
    ax = report.plot_predictions(estimates, "regression")
    rows = estimates.predictions.query("model == 'regression'")
    x, y = rows["estimate"], rows["observed"]
    assert sorted(map(tuple, points(ax))) == sorted(zip(x, y, strict=True))
    assert texts(ax.texts) == [f"R² = {1 - ((y - x) ** 2).mean() / y.var(ddof=0):.2f}"]


def test_single_trials_are_pooled_by_predicted_probability(fit_choices, categories):
    trials = categories.query("participant == 'p01'")
    (pooled,) = report.plot_predictions(fit_choices("guessing", trials)).collections
    (dot,) = pooled.get_offsets().tolist()
    assert dot == pytest.approx([0.5, (trials["response"] == "A").mean()])


def test_means_by_stimulus(estimates, judgments):
    ax = report.plot_stimuli(estimates, ["mapping"])
    stimulus = judgments.filter(like="cue").astype(str).agg("".join, axis=1)
    order = texts(ax.get_xticklabels())
    observed = judgments["response"].groupby(stimulus).mean()[order]
    assert observed.is_monotonic_increasing
    assert points(ax)[:, 1] == pytest.approx(observed.to_numpy())
    predicted = estimates.trials("mapping")["estimate"].groupby(stimulus).mean()[order]
    assert ax.lines[0].get_ydata() == pytest.approx(predicted.to_numpy())


def test_the_weights_of_the_cues_share_a_scale(estimates):
    ax = report.plot_parameters(estimates, "regression")
    pairs = [each.split(" to ") for each in texts(ax.child_axes[0].get_yticklabels())]
    ends = dict(zip(texts(ax.get_yticklabels()), pairs, strict=True))
    slopes = estimates.parameters.query("parameter.str.startswith('b_')")["value"]
    assert ends["b_cue1"] == ends["b_cue6"] != ends["sigma"]
    assert float(ends["b_cue1"][1]) == pytest.approx(slopes.max(), rel=0.01)


@pytest.mark.parametrize("size", [(2.6, 2.4), (3.3, 3), (2.6, 1.0)])
def test_the_labels_of_parameters_never_overprint(estimates, size):
    (ax,) = report.panels(1, size=size)
    report.plot_parameters(estimates, "regression", ax)
    ax.figure.draw_without_rendering()
    labels = [*ax.get_yticklabels(), *ax.child_axes[0].get_yticklabels()]
    extents = [each.get_window_extent() for each in labels]
    assert len(extents) == 16
    assert [box.count_overlaps(extents) for box in extents] == [1] * 16
    assert all(box.x0 >= 0 and box.x1 <= ax.figure.bbox.x1 for box in extents)


def test_pooled_stimuli_are_said_to_be_pooled(page_of):
    trials = pd.DataFrame({"x": np.arange(68), "r": np.arange(68) % 7})
    fits = cuefit.fit(trials, "regression", features="x", response="r")
    ax = report.plot_stimuli(fits)
    assert ax.get_xlabel() == f"x (68 stimuli pooled into {len(points(ax))} points)"
    assert "The 68 stimuli are pooled with their neighbours into 20 points" in page_of(fits).text


def test_a_model_keeps_its_colour_and_lends_it_to_no_other(blocks):
    colour = report.colours(blocks.models)
    for ax in (report.plot_weights(blocks), report.plot_space(blocks, "p03")):
        key = dict(zip(texts(ax.get_legend().texts), ax.get_legend().legend_handles, strict=True))
        handle = key["bound-linear"]
        drawn = handle.get_color() if hasattr(handle, "get_color") else handle.get_facecolor()
        assert to_hex(drawn) == colour["bound-linear"].lower()
    key = report.plot_strategies(blocks).get_legend()
    fills = [to_hex(patch.get_facecolor()).upper() for patch in key.get_patches()]
    strategies = dict(zip(texts(key.texts), fills, strict=True))
    assert strategies["guessing"] == colour["guessing"]
    assert strategies["rule"] not in colour.values()  # two rules win, each for someone


def test_a_far_outlier_sits_at_the_end_of_its_row():
    values = np.r_[np.linspace(0, 1, 21), 1e6]
    x, ends = _scaled(values, [values])
    assert (x[10], x[-1], ends) == (0.5, 1, "0 to ≥1.00")


@pytest.mark.parametrize(
    ("model", "participant", "tolerance"),
    [
        ("bound-1d[length]", "p01", 1e-6),
        ("bound-1d[angle]", "p02", 1e-6),
        ("bound-interval[length]", "p01", 0.01),
        ("bound-linear", "p03", 1e-6),
        # With noise, a curved bound is not quite where the choices split evenly.
        ("bound-quadratic", "p03", 0.1),
        ("bound-optimal", "p03", 0.1),
        ("tilted", "p03", 0.03),
    ],
)
def test_the_model_is_undecided_on_the_line_drawn(bounds, model, participant, tolerance):
    on_line = np.concatenate(lines(report.plot_space(bounds, participant, model=model)))
    inner = on_line[(abs(on_line - 50) < 25).all(1)]
    stimuli = pd.DataFrame(inner[:: 1 + len(inner) // 16], columns=["length", "angle"])
    predicted = bounds.predict(model, stimuli)
    assert len(inner) > 10
    assert abs(predicted["p_A"][predicted["participant"] == participant] - 0.5).max() < tolerance


def test_a_conjunction_is_two_half_lines_from_its_cutoffs(bounds):
    (line,) = lines(report.plot_space(bounds, "p05", model="bound-conjunctive"))
    rows = bounds.parameters.query("participant == 'p05' and model == 'bound-conjunctive'")
    p = rows.set_index("parameter")["value"]
    beyond = (line - p.filter(like="cutoff").to_numpy()) * p.filter(like="side").to_numpy()
    assert beyond.min(1) == pytest.approx(0, abs=0.02)
    assert (beyond.max(0) > 20).all()


def test_a_cutoff_that_varies_has_a_line_per_condition(fit_choices):
    fits = fit_choices("bound-1d[length]", vary="cutoff:block")
    cutoffs = fits.parameters.query("participant == 'p01' and parameter.str.startswith('cutoff')")
    drawn = [line[:, 0].mean() for line in lines(report.plot_space(fits, "p01"))]
    assert drawn == pytest.approx(cutoffs["value"].tolist())


def test_three_labels_meet_where_two_are_equally_likely():
    stimuli = np.random.default_rng(0).random((200, 2))
    p = np.c_[1.3 - 2 * stimuli[:, 0], np.full(200, 0.7), 2 * stimuli[:, 0] - 0.7]
    x = np.concatenate(_crossings(stimuli, p))[:, 0]
    assert set(x.round(9)) == {0.3, 0.7}


def test_interpolated_bounds_end_where_three_labels_meet():
    corners = np.array([[0, 0], [3, 0], [0, 3.0]])
    ends = np.round(_crossings(corners, np.eye(3)), 9).tolist()
    assert sorted(map(sorted, ends)) == [
        [[0, 1.5], [1, 1]],
        [[1, 1], [1.5, 0]],
        [[1, 1], [1.5, 1.5]],
    ]


def test_stimuli_in_a_line_have_no_interpolated_bound():
    assert _crossings(np.c_[range(4), range(4)] * 1.0, np.eye(2)[[0, 0, 1, 1]]) == []


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda f: report.plot_predictions(f, "maping"), "mapping"),
        (lambda f: report.plot_predictions(f, measure="rt"), "estimate"),
        (lambda f: report.plot_stimuli(f, participant="p1"), "p01|p10"),
        (lambda f: report.plot_weights(f, "rmsd"), "bic"),
        (report.plot_strategies, "--by"),
        (report.plot_space, "choices with two features"),
    ],
)
def test_a_plot_that_cannot_be_made_says_what_can(estimates, draw, message):
    with pytest.raises(InputError, match=message):
        draw(estimates)


def test_the_axes_of_analyses_have_the_unit_of_the_rts():
    trials = pd.DataFrame({"x": [1, 2] * 2, "said": list("AB") * 2, "rt": [0.5, 0.7, 0.4, 0.6]})
    options = {"features": "x", "response": "said", "rt": "rt", "rt_unit": "s"}
    study = cuefit.read(trials.assign(block=[1, 1, 2, 2]), task="classification", **options)
    curve = cuefit.analysis.learning_curve(study, "block")
    assert cuefit.report.plot_learning_curve(curve, measure="mean_rt").get_ylabel() == "Mean RT (s)"
    slower = cuefit.analysis.contrast(study, {"ends": ("x=2", "x=1")}, measure="mean_rt")
    assert cuefit.report.plot_contrasts(slower).get_ylabel() == "Difference (s)"
