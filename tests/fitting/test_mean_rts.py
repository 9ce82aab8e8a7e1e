"""Mean RTs that come without their SDs."""

import pandas as pd
import pytest

import cuefit

MEANS = pd.DataFrame(
    {
        "x": [1, 2, 3, 4, 5, 6],
        "p": [0.97, 0.9, 0.65, 0.3, 0.12, 0.02],
        "n": [100, 100, 80, 80, 100, 120],
        "rt": [0.50, 0.56, 0.68, 0.66, 0.58, 0.49],
    }
)
READING = {"features": "x", "proportion": "p", "count": "n", "rt": "rt", "rt_unit": "s"}


def test_they_are_weighted_as_if_the_sd_were_a_quarter_of_the_mean():
    fits = cuefit.fit(MEANS, "bound-distance", **READING)
    table = MEANS.assign(sd=MEANS["rt"] / 4)
    stated = cuefit.fit(table, "bound-distance", rt_sd="sd", **READING)
    assert fits.table["wssd"].item() == pytest.approx(stated.table["wssd"].item())
    for column in ("value", "se"):
        expected = pytest.approx(stated.parameters[column].tolist(), rel=1e-3, nan_ok=True)
        assert fits.parameters[column].tolist() == expected
    assert "25% of their mean" in str(fits)
    assert "25% of their mean" not in str(stated)


def test_a_bootstrap_varies_them_by_that_sd():
    fits = cuefit.fit(MEANS, "bound-distance", bootstrap=40, **READING)
    time = fits.parameters.set_index("parameter").loc["k"]
    assert time["high"] > 1.1 * time["low"]
    assert (fits.parameters.query("parameter == 'noise'")["se"] > 0).all()
