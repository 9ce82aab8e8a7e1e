"""Any one participant can be looked up."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuefit.report.charts.chart import Axis, Chart, Dots, Lines, round_ticks
from cuefit.report.charts.svg import svg
from cuefit.report.labels import distinct, distinct_numbers, number


def test_each_participant_has_their_verdict_estimates_and_flags(bounds, page_of):
    page = page_of(bounds)
    for best in bounds.best.itertuples():
        text = page.person(best.participant)
        assert text.startswith(f"Participant {best.participant} ")
        assert f"{best.model} is best" in text
        assert f"leads {best.runner_up} by {number(best.margin)}" in text
        own = bounds.parameters.query("participant == @best.participant and model == @best.model")
        for p in own.itertuples():
            assert f"{p.parameter} {number(p.value, 0 if abs(p.value) == 1 else None)} " in text
        assert all(
            f in text for f in bounds.table.query("participant == @best.participant")["flags"]
        )


def test_a_participant_is_shown_block_by_block(blocks, page_of):
    page = page_of(blocks)
    text = page.person("p01")
    assert "2: bound-1d[length]; 10: guessing" in text
    early, late = re.split("block 2 |block 10 ", text)[1:]
    assert "bound-1d[length] is best" in early
    assert "guessing is best" in late
    assert page.html.count('<td><a href="#participant-1">p01</a></td>') > 2


def pixels(picture, colour):
    """The points of the paths in this colour."""
    paths = ElementTree.fromstring(picture).iterfind("{*}path")
    own = [p.get("d") for p in paths if colour in (p.get("stroke"), p.get("fill"))]
    return [np.array(re.findall(r"M([\d.]+) ([\d.]+)", each), float) for each in own]


def test_a_blocks_plot_holds_that_blocks_responses_and_bound(blocks, categories, page_of):
    section = page_of(blocks).html.partition('id="participant-1"')[2]
    picture = re.search("<svg .*?</svg>", section)[0]
    trials = categories.query("participant == 'p01' and response == 'A'")
    drawn, bound = pixels(picture, "#444444")[0], pixels(picture, "#0072B2")[0]
    stimuli = trials[["length", "angle"]].drop_duplicates().sort_values(["length", "angle"])
    slope, origin = np.polyfit(stimuli["length"], drawn[:, 0], 1)
    assert slope * stimuli["length"].to_numpy() + origin == pytest.approx(drawn[:, 0], abs=0.1)
    assert np.corrcoef(stimuli["angle"], drawn[:, 1])[0, 1] < -0.9999
    own = "participant == 'p01' and block == '2' and model == 'bound-1d[length]'"
    cutoff = blocks.parameters.query(f"{own} and parameter == 'cutoff'")["value"].item()
    assert bound[0, 0] == pytest.approx(slope * cutoff + origin, abs=0.1)


def test_long_names_stay_distinct_and_safe(fit_estimates, judgments, page_of, tmp_path):
    names = {
        f"p{i:02}": f"../<b>a long study's participant_{i:02}_on the first day & night"
        for i in range(1, 11)
    }
    trials = judgments.replace(names).assign(**{"../<i>": "x"})
    trials.loc[trials["phase"] == "test", "../<i>"] = "y"
    fits = fit_estimates("mapping,mean", trials, by="../<i>")
    page = page_of(fits, figures=tmp_path / "figures")
    (switches,) = (plot for plot in page.plots if "Participant" in plot)
    assert len({text for text in switches if "…" in text}) == 10
    assert not {"b", "i"} & set(page.tags)
    assert page.html.count('class="person"') == 10
    files = sorted((tmp_path / "figures").iterdir())
    assert len(files) == page.html.count("<strong>Figure ") > 5
    assert all(re.fullmatch(r"\d\d[a-z0-9-]+\.svg", file.name) for file in files)
    assert all(ElementTree.parse(file).getroot().tag.endswith("svg") for file in files)


def test_estimates_that_are_not_identifiable_stay_out_of_the_medians(
    fit_estimates, judgments, page_of
):
    trials = judgments.query("participant <= 'p03'").copy()
    twin = trials["participant"] == "p01"
    trials.loc[twin, "cue2"] = trials.loc[twin, "cue1"]
    fits = fit_estimates("regression", trials)
    page = page_of(fits)
    others = fits.parameters.query("parameter == 'b_cue1' and participant != 'p01'")["value"]
    row = page.cells.index("b_cue1")
    assert page.cells[row + 1] == number(others.median())
    assert page.cells[row + 5 : row + 7] == ["2", "1"]
    assert "not identifiable are left out: b_cue1 (1) and b_cue2 (1)" in page.text
    assert re.search(r"b_cue1 \S+ not identifiable", page.person("p01"))


@given(st.lists(st.text("ab_1", max_size=40), max_size=12), st.integers(8, 28))
def test_labels_differ_where_names_do(names, most):
    padded = [f"{'x' * 20}{name}{'y' * 20}" for name in names]
    for each in (names, padded):
        labels = distinct(each, most)
        assert len(set(labels)) == len(set(each))
        assert all(len(label) <= most + len(" (12)") for label in labels)


@given(st.lists(st.floats(-1e9, 1e9), max_size=6))
def test_numbers_differ_where_values_do(values):
    assert len(set(distinct_numbers(values))) == len(set(values))


@given(st.floats(-1e6, 1e6), st.floats(1e-4, 1e6))
def test_an_axis_has_ticks_that_say_where_they_are(low, length):
    ticks = round_ticks((low, low + length), 3)
    assert 1 <= len(ticks) <= 4
    for at, label in ticks.items():
        assert float(label.replace("\N{MINUS SIGN}", "-")) == pytest.approx(at, abs=length / 1e3)


def test_many_dots_on_one_spot_are_written_once_and_darker():
    x = np.r_[np.zeros(4096), 1]
    axis = Axis("", (0, 1))
    marks = [Dots(x, x, "#123456", opacity=0.1), Lines([np.full((2, 2), np.nan)], "#654321")]
    picture = svg(Chart(axis, axis, marks))
    assert [len(each) for each in pixels(picture, "#123456")] == [1, 1]
    assert picture.count('opacity="0.1"') == 1
    assert "nan" not in picture
