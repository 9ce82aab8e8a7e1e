import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuefit.report import Plot, Section, Table, canvas, colours, legend, plain
from cuefit.report.labels import brief, number

AWKWARD = ["<script>alert(1)</script>", "$x$", "_a", "$\\frac$", 'a"b & c', "被験者", "{{ 7 }}"]


def labelled(text):
    with canvas() as ax:
        legend(ax, {text: ax.plot([0, 1])[0]})
        ax.set_xticks([0], [plain(text)])
    return ax


@pytest.mark.parametrize("text", AWKWARD)
def test_a_label_stays_text_everywhere(page_of, text):
    table = Table(pd.DataFrame({text: [text]}), text)
    page = page_of([Section(text, [text, table, Plot(labelled(text), text)])], lead=text)
    assert "script" not in page.tags
    assert [shown for _, shown in page.parts].count(text) == 7
    assert page.plots[0].count(text) == 2


def test_a_control_character_leaves_the_picture_valid(page_of):
    assert "a b" in page_of([Section("", [Plot(labelled("a\x01b"))])]).plots[0]


def test_numbers_are_rounded_for_reading(page_of):
    frame = pd.DataFrame(
        {"a": [0.012345, -1234.56, np.nan], "b": [3.0, 4, 5], "c": 0.5, "d": [True, False, True]}
    )
    cells = page_of([Section("", [Table(frame, digits={"c": 1})])]).cells
    assert cells[:8] == ["0.0123", "3", "0.5", "yes", "\N{MINUS SIGN}1,234.6", "4", "0.5", "no"]
    assert len(cells) == 11


@given(st.floats(-1e30, 1e30))
def test_a_number_keeps_three_figures(value):
    shown = number(value).replace("\N{MINUS SIGN}", "-").replace(",", "")
    assert float(shown) == pytest.approx(value, rel=0.005, abs=1e-320)


def test_a_table_that_is_cut_short_says_so(page_of):
    page = page_of([Section("", [Table(pd.DataFrame({"a": range(3001)}), "All")])])
    assert "All (the first 3000 of 3001 rows)" in page.text
    assert len(page.cells) == 3000


def test_writing_leaves_the_figure_and_the_settings_as_they_were(page_of):
    before = dict(matplotlib.rcParams.copy())
    figure = labelled("a").figure
    drawn_on, dpi = figure.canvas, figure.dpi
    page_of([Section("", [Plot(figure)])])
    assert (figure.canvas, figure.dpi) == (drawn_on, dpi)
    assert dict(matplotlib.rcParams.copy()) == before


def test_many_models_still_differ_in_colour():
    assert len(set(colours(map(str, range(40))).values())) == 40


def test_a_long_label_keeps_both_ends():
    assert brief("participant-with-a-long-name-17", 12) == "parti…ame-17"
