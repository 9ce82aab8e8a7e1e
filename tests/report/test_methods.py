"""The methods say all that was fitted, and nothing else."""

import re
from dataclasses import dataclass, replace

import pandas as pd
import pytest

import cuefit
from cuefit.data.reading import Reading
from cuefit.fitting.settings import Settings
from cuefit.options import option, whole
from cuefit.report.methods import options, phrases
from cuefit.report.methods.estimation import responses
from cuefit.report.methods.sections import methods
from cuefit.report.methods.specification import models_table

SPEEDED = {"features": "x,y", "response": "response", "feedback": "category", "rt": "rt"}


def test_every_option_has_its_place_in_the_methods():
    """For a new option, add its words to `cuefit.report.methods.options`."""
    assert {*Reading.names(), *Settings.names()} == options.WORDED


def test_an_option_without_words_is_still_told(estimates):
    @dataclass(frozen=True, kw_only=True)
    class Later(Settings):
        patience: int | None = option(whole(1), "N", "steps before giving up")

    assert options.unworded(estimates.plan) == []
    plan = replace(estimates.plan, settings=Later(patience=9))
    assert options.unworded(plan) == ["The setting “steps before giving up” was 9."]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"block_size": 50}, "cut into blocks of 50"),
        ({"where": ["block=2..", "day!=a,b"]}, "block 2 or more and day other than “a” or “b”"),
        ({"exclude_if": "accuracy<0.6 in block=1..3"}, "below 0.6 on trials with block 1 to 3"),
        ({"trim_sd": 2.5, "trim_by": "type"}, "2.5 SD from the participant's mean at that type"),
        ({"deadline": 1.5, "rt_unit": "s"}, "deadline was 1.5 s"),
        ({"keys": "f=A,j=B"}, "f meant A and j meant B"),
        ({"order": "size=small,large"}, "size in the order small,large"),
        ({"stimuli": "/home/me/items.csv"}, "looked up in items.csv."),
        ({"key_table": pd.DataFrame({"key": ["f"]})}, "translated by a table"),
    ],
)
def test_an_option_is_said_in_words_and_only_if_given(given, words):
    (said,) = options.sentences(Reading(**given))
    assert words in said
    assert options.sentences(Reading()) == []


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"lapse": True}, "In every model, a share of the responses were random guesses"),
        ({"lapse": True}, "lapse rate was estimated"),
        ({"lapse": 0.02}, "lapse rate was fixed at 0.02"),
        ({}, None),
    ],
)
def test_lapses(judgments, given, words):
    given = given | {"scale": "-50..150"} if given else {}
    reading = {"features": "cue1", "response": "response", "feedback": "criterion"}
    plan = cuefit.make_plan(
        judgments, "regression,mean", participant="participant", **reading, **given
    )
    said = " ".join(responses(plan))
    assert words in said if words else not said


def test_every_trial_is_accounted_for(fit_estimates, judgments, page_of):
    trials = judgments.copy()
    test = trials["phase"] == "test"
    trials.loc[trials.index[test][:3], "response"] = None
    page = page_of(fit_estimates("mapping", trials, fit_on="phase=test"))
    assert f"fitted to {test.sum() - 3} of the 960 trials (those with phase “test”)" in page.text
    assert f"remaining {(~test).sum()} trials were neither fitted nor predicted; they" in page.text
    counts = page.cells[page.cells.index("fitted") :][1:8:2]
    assert counts == [str(n) for n in (test.sum() - 3, (~test).sum(), 3, 960)]
    whole = page_of(fit_estimates("mapping", fit_on="phase=test"))
    assert "No trial was left out" not in whole.text


def test_the_prose_has_no_option_and_no_selector(fit_estimates):
    given = {"where": "participant!=p01", "train": "phase=training", "test_on": "phase=test"}
    text = " ".join(methods(fit_estimates(**given, exclude_if="trials<5")))
    assert not re.search("--|=|<", text)
    assert "not among the rows selected: 96" in text
    assert phrases.rule("invalid>=10%") == "a share of invalid responses at least 10%"


def test_no_model_is_described_by_a_bare_equation():
    assert not cuefit.list_models()["about"].str.contains(r"\b(?:Eqs?|Appendix)\b").any()


def test_floors_are_stated_and_so_is_a_best_fit_on_one(fit_estimates, judgments):
    trials = judgments.query("participant == 'p01'")
    fits = fit_estimates("regression", trials.assign(response=10 * trials["cue1"] + trials["cue2"]))
    floor = f"{12**-0.5:.3g}"  # the SD of rounding to whole numbers
    assert f"sigma (at least {floor})" in models_table(fits.plan)["free parameters"][0]
    assert f"sigma of regression (at {floor})" in methods(fits)[1]
    speeded = cuefit.make_plan(
        cuefit.example("speeded"), "exemplar-rw", participant="participant", **SPEEDED
    )
    assert "residual_time (at least 100)" in models_table(speeded)["free parameters"][0]


@pytest.mark.parametrize("order", [{}, {"trial_order": "seen"}])
def test_the_methods_of_a_saved_frame_are_those_of_the_run(tmp_path, order):
    trials = pd.read_csv(cuefit.example("judgments")).assign(seen=range(960))
    reading = {"features": "cue*", "response": "response", "participant": "participant"}
    reading |= {"where": "phase=test", "block_size": 24, **order}
    fits = cuefit.fit(trials.drop(columns="block"), "regression", **reading)
    cuefit.save(fits, tmp_path, report=False, columns="phase")
    pages = []
    for each in (fits, cuefit.load(tmp_path)):
        cuefit.report.write_report(each, tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        pages.append(page[page.index("The data were") : page.rindex(">References<")])
    assert "cut into blocks of 24" in pages[0]
    assert pages[1] == pages[0]


@pytest.mark.parametrize(("labels", "ours"), [("AABBCC", True), ("AAABBB", False)])
def test_the_walk_among_three_labels_is_said_to_be_ours(labels, ours):
    trials = pd.DataFrame({"x": range(6), "y": [0, 5] * 3, "category": list(labels), "rt": 500})
    trials = trials.assign(response=trials["category"], rt=range(500, 506))
    plan = cuefit.make_plan(trials, "exemplar-rw,exemplar-rw~prototype-rw", **SPEEDED)
    assert models_table(plan)["as run"].str.contains("own extension").tolist() == [ours, ours]
