import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit import InputError, analysis

HIGH = {"high - low": ("level=high", "level=low")}
TRIALS = pd.DataFrame(
    {
        "who": [1] * 5 + [2] * 2,
        "x": [0, 2, 3, 3, 3, 2, 3],
        "level": ["low"] + ["high"] * 6,
        "said": [1.0, 5, 9, 10, 11, 4, 6],
    }
)
COLUMNS = {"features": "x", "response": "said", "participant": "who"}


def test_items_count_alike_and_an_absent_set_gives_no_difference():
    found = analysis.contrast(cuefit.fit(TRIALS, "regression", **COLUMNS), HIGH)
    slope = np.polyfit(TRIALS["x"][:5], TRIALS["said"][:5], 1)[0]
    assert found["source"].tolist() == ["observed"] * 2 + ["regression"] * 2
    np.testing.assert_allclose(found["difference"], [6.5, np.nan, 2.5 * slope, np.nan])
    assert found["items_first"].tolist() == [2] * 4
    assert found["items_second"].tolist() == [1, 0] * 2


def test_a_sweep_follows_the_closed_form():
    design = pd.DataFrame({"x": [0, 1], "value": [10, 30], "level": ["low", "high"]})
    s = np.array([0, 0.2, 1])
    task = {"features": "x", "feedback": "value"}
    found = analysis.sweep(design, "exemplar-simple", "s", s, HIGH, **task)
    np.testing.assert_allclose(found["difference"], 20 * (1 - s) / (1 + s), atol=1e-9)
    assert found["value"].tolist() == s.tolist()


def test_a_sweep_keeps_the_other_fixed_values():
    found = analysis.sweep(
        TRIALS[:5], "regression", "b_x", [2], HIGH, features="x", fix="intercept=3"
    )
    assert found["difference"].item() == pytest.approx(5)
    with pytest.raises(InputError, match="needs values in `fix` for intercept"):
        analysis.sweep(TRIALS[:5], "regression", "b_x", [2], HIGH, features="x")


@pytest.mark.parametrize(
    ("contrasts", "options", "message"),
    [
        ({}, {}, "Give a contrast"),
        ({"a": "level=high"}, {}, "two sets of items"),
        ({"a": ("level=hihg", "level=low")}, {}, "Choose from: high, low"),
        (HIGH, {"where": "x=2..3"}, "no trial that is fitted or tested meets 'level=low'"),
        (HIGH, {"measure": "mean_rt"}, "no measure 'mean_rt'"),
    ],
)
def test_refusals(contrasts, options, message):
    with pytest.raises(InputError, match=message):
        analysis.contrast(cuefit.read(TRIALS, **COLUMNS), contrasts, **options)


def test_a_sweep_needs_no_order_of_the_items():
    items = cuefit.papers.helversen_rieskamp_items("large")
    task = {"features": "cue1..cue6", "feedback": "criterion", "train": "set=training"}
    sums = {"4 vs 2": ("label=Test 4", "label=Test 2")}
    assert "trial_order" in cuefit.read(items, **task).questions
    swept = analysis.sweep(items, "exemplar-simple", "s", [1], sums, **task)
    assert swept["difference"].item() == pytest.approx(0)  # every item is then alike
