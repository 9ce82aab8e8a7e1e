import pandas as pd

from cuefit import analysis
from cuefit.display import as_html


def test_the_headline_the_table_and_the_notes_stay_text():
    page = as_html("<i>one", pd.DataFrame({"<i>two": ["<i>three"], "x": [0.126]}), ["<i>four"])
    assert "<i>" not in page
    assert page.count("&lt;i&gt;") == 4
    assert "<td>0.13</td>" in page


def test_a_scaling_shows_its_stimuli_by_name():
    first, second = ["<a>", "<a>", "<a>", "b", "b", "c"], list("bcdcdd")
    ratings = pd.DataFrame({"first": first, "second": second, "rating": [8, 6, 3, 7, 4, 6]})
    page = analysis.scale(ratings, dimensions=1, level="interval")._repr_html_()
    assert "4 stimuli in 1 dimension:" in page
    assert "<td>&lt;a&gt;</td>" in page
