"""What the task makes of items that are not the papers'."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuefit import InputError
from cuefit.experiments import additive, environment, experiment
from cuefit.experiments.payoff import answer_range, payoff, round_range


def scoring(items=None, **options):
    planned = experiment(items, **options)
    scale = payoff(planned.items, planned.procedure)
    return *answer_range(planned.items, planned.procedure), scale["break_even"], scale["error_cap"]


def with_criterion(*values):
    return additive([1, 1]).assign(criterion=values)


@pytest.mark.parametrize(
    ("criterion", "ends"),
    [
        ((0.05, 0.3, 0.6, 0.96), (0, 1)),
        ((500, 900, 1400, 2320), (0, 2500)),
        ((-12, -3, 4, 20), (-20, 30)),
        ((0, 0.2, 0.4, 0.6), (0, 0.8)),
        ((1951, 1960, 1975, 1990), (1950, 2000)),
    ],
)
@pytest.mark.parametrize("preset", [None, "helversen-rieskamp-2009-six-predictive"])
def test_range_and_payoff_follow_the_criterion(criterion, ends, preset):
    sd = pd.Series(criterion).std(ddof=0)
    assert scoring(with_criterion(*criterion), preset=preset) == pytest.approx((*ends, sd, 2 * sd))


@given(st.integers(-(10**6), 10**6), st.integers(1, 10**6), st.integers(-6, 6))
def test_a_default_range_is_snug_and_gives_no_criterion_away(start, span, exponent):
    least, most = (float(f"{each}e{exponent}") for each in (start, start + span))
    lowest, highest = round_range(least, most, beyond=True)
    assert lowest < least or lowest == least == 0
    assert most < highest < lowest + 1.7 * (most - least)


def test_range_and_payoff_can_be_set_and_the_papers_stay():
    items = with_criterion(10, 20, 30, 40)
    assert scoring(items, answer_range="-5..50.5", break_even=4) == (-5, 50.5, 4, 8)
    assert scoring(items, answer_range=(10, 40), error_cap=3)[::3] == (10, 3)
    for options, cap in [
        ({"preset": "helversen-rieskamp-2009-small"}, 50),
        ({"preset": "helversen-rieskamp-2009-three-predictive"}, 30),
        ({"items": environment("job-candidates").head(20)}, 50),
    ]:
        lowest, highest, _, error_cap = scoring(**options)
        assert (lowest, highest, error_cap) == (1, 100, cap)


def lines(length, angle):
    return pd.DataFrame({"length": length, "angle": angle, "category": ["A", "B"]})


def drawn(items, **options):
    return experiment(items, **options).displays(1)[["line_length", "line_angle"]].values.tolist()


def test_lines_are_drawn_as_asked():
    assert drawn(lines([80, 250], [-20, 65.5])) == [[80, -20], [250, 65.5]]
    assert drawn(lines([80, 250], [0.3, 1.2]), line_angles="17.2..68.8") == [
        [80, 17.2],
        [250, 68.8],
    ]
    assert drawn(lines([1, 2], [44, 46]), line_lengths=(50, 99), line_angles=(44, 46)) == [
        [50, 44],
        [99, 46],
    ]


def test_built_in_lines_keep_their_geometry():
    planned = experiment(environment="rule-based")
    shown = planned.displays(1)
    spans = shown.max(numeric_only=True) - shown.min(numeric_only=True)
    assert spans.line_angle == 90
    assert spans.line_length / 240 == pytest.approx(spans.length / spans.angle, abs=0.001)


FLATS = pd.DataFrame({"size": [35, 60, 82.5], "lift": [0, 1, 1], "criterion": [400, 700, 900]})
WORDED = pd.DataFrame({"name": ["Size", "Lift"], "first": ["", "none"], "second": ["", "has one"]})


def test_bars_keep_their_names_and_only_change_places():
    planned = experiment(FLATS, cues=WORDED.assign(unit=["m²", ""], lowest=[0, None]))
    places = set()
    for participant in range(1, 9):
        shown = planned.displays(participant)
        bar, word = ("line1", "line2") if "line1_bar" in shown else ("line2", "line1")
        places.add(bar)
        assert shown[f"{bar}_text"].tolist() == ["35 m²", "60 m²", "82.5 m²"]
        assert shown[f"{bar}_bar"].tolist() == pytest.approx(FLATS["size"] / 90, abs=1e-4)
        assert shown[f"{word}_text"].tolist() == ["none", "has one", "has one"]
        assert (shown[f"{bar}_name"][0], shown.directions[0]) == ("Size", "hidden")
    assert len(places) == 2


@pytest.mark.parametrize(
    ("items", "options", "expected"),
    [
        (None, {"environment": "job-candidates"}, "given"),
        (lines([80, 250], [10, 60]), {}, None),
        (FLATS, {}, "range"),
        (FLATS.assign(lift=[33, 50, 88]), {}, "given"),
    ],
)
def test_the_units_in_which_the_cues_are_shown(items, options, expected):
    assert experiment(items, **options).feature_units == expected


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (
            lines([80, 250], [0.3, 1.2]),
            {},
            "0.3 to 1.2 degrees would all look.*--line-angles",
        ),
        (lines([1, 4], [10, 60]), {}, "1 to 4 pixels cannot be drawn.*--line-lengths 60..300"),
        (lines([80, 250], [10, 60]), {"line_lengths": "60..900"}, "cannot be drawn"),
        (lines([80, 250], [0, 180]), {}, "after half a turn"),
        (lines([8, 250], [0.3, 1.2]).rename(columns={"angle": "a"}), {}, "'a' spans 0.9"),
        (environment("5-4"), {"line_angles": "0..90"}, "drawn as figures"),
        (lines([80, 250], 9).assign(category=["Some", "None"]), {}, "'None' would be read as no"),
        (FLATS, {"answer_range": "0..100"}, "runs from 400 to 900.*Widen --answer-range"),
        (FLATS, {"answer_range": "9..1"}, "a lower and a higher number"),
        (FLATS, {"cues": WORDED.assign(first="small")}, "'small' words a cue that has other"),
        (FLATS, {"cues": WORDED.assign(highest=70)}, "row 3.*'82.5' does not fit its bar"),
        (FLATS, {"cues": WORDED[["name"]]}, "no column 'first'"),
        (FLATS.assign(size=[9, 5, 2]), {"directions": "shown"}, "more in 'size' lowers"),
    ],
)
def test_what_cannot_be_shown_is_refused(items, options, message):
    with pytest.raises(InputError, match=message):
        experiment(items, **options)


def test_cue_words_in_a_file_stay_as_they_were_typed(tmp_path):
    (tmp_path / "cues.csv").write_text("name,first,second\nRegion,NA,None\nCode,007,1.50\n")
    card = experiment(additive([30, 10], 20), cues=tmp_path / "cues.csv").assignment(1)["card"]
    words = {line["name"]: set(line["words"]) for line in card}
    assert words == {"Region": {"NA", "None"}, "Code": {"007", "1.50"}}
