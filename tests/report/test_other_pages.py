"""The pages of `recover`, `groups`, `curves` and `reproduce` open with what to conclude."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.inference import Recovery, RecoverySettings, groups
from cuefit.papers.reproduction import Claim, Reproduction, Step


def recovery(winners):
    """From the winner of each data set of each generating model."""
    rows = [
        {"generating": source, "length": 1.0, "trials": 100, "dataset": i, "model": model}
        | {"n": 100, "n_parameters": 1, "wssd": np.nan, "bic": 10.0 * (model != won), "flags": ""}
        for source, each in winners.items()
        for i, won in enumerate(each)
        for model in winners
    ]
    columns = ["generating", "dataset", "parameter", "true", "estimate", "low", "high"]
    settings = RecoverySettings(simulations=len(winners["a"]), lengths="1")
    estimates = pd.DataFrame(columns=columns)
    return Recovery(pd.DataFrame(rows), estimates, tuple(winners), settings, from_fits=False)


def test_a_design_that_cannot_tell_two_models_apart_says_so(tmp_path):
    found = recovery({"a": "bbbbb", "b": "bbbbb"})
    assert found.conclusion.startswith(
        "This design cannot tell a from b: of the data simulated from a, b won 100% and a itself 0%"
    )
    assert "does identify" not in found.conclusion
    assert "as few as 5 simulations" in found.conclusion
    cuefit.report.write_recovery(found, tmp_path / "page.html")
    assert f'alarm">{found.conclusion}' in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_design_that_can_says_that_without_a_caution():
    assert recovery({"a": "a" * 45 + "b" * 5, "b": "b" * 50}).conclusion == (
        "This design tells the models apart: each won on at least 90% of the data sets simulated "
        "from it."
    )
    weak = recovery({"a": "a" * 30 + "b" * 20, "b": "b" * 50}).conclusion
    assert "less than 80% of the time for a (60%)" in weak
    assert "does identify" not in weak  # b wins all of its own, but 29% of its wins are wrong


def scores(winners):
    return pd.DataFrame(
        {"participant": f"{condition}{i}", "condition": condition, "model": model}
        | {"bic": 40.0 * (model != won)}
        for condition, each in winners.items()
        for i, won in enumerate(each)
        for model in "ab"
    )


def test_groups_conclude(page_of):
    found = groups(scores({"<i>": "a" * 15, "two": "ab" * 8}), "condition")
    text = found.conclusion
    assert "In condition <i>, a is the most frequent model, with a share of 94%" in text
    assert "In condition two, no model is clearly the most frequent" in text
    assert text.startswith("The frequencies differ by condition (p = 0.00")
    page = page_of(found)
    assert page.text.index(text) < page.text.index("Each model's estimated share")
    assert [plot[0] for plot in page.plots] == ["condition <i>", "condition two"]
    assert "Rigoux, L." in page.text
    assert "<table" in found._repr_html_()
    assert "<i>" not in found._repr_html_() + page.html


def test_many_conditions_are_counted():
    found = groups(scores(dict.fromkeys("vwxyz", "a" * 12)), "condition")
    assert found.conclusion.startswith(
        "The frequencies are not shown to differ by condition (p = 1). "
        "In 5 of the 5 conditions, one model is clearly"
    )


def test_the_command_writes_the_page_of_groups(command):
    scores({"one": "aab"}).drop(columns="condition").to_csv("scores.csv", index=False)
    status, printed = command("groups scores.csv")
    assert status == 0
    assert "In the population, no model is clearly" in printed
    assert "In the population" in Path("groups/report.html").read_text(encoding="utf-8")
    assert Path("groups/figures/01-frequencies.svg").exists()


def test_curves_name_the_closest_model_and_do_not_call_it_the_best():
    table = pd.DataFrame({"model": ["a", "<i>"], "n_parameters": [2, 5], "sse": [0.4, 0.1]})
    table = table.assign(rmsd=[0.2, 0.1], flags=["not converged", ""])
    curves = cuefit.Curves(table, *[pd.DataFrame()] * 3, ("block",), ("A note.",))
    assert curves.conclusion == (
        "The closest to the error rates is <i> (RMSD 0.1, free parameters: 5), then a (RMSD 0.2, "
        "free parameters: 2). This ranking makes no allowance for the number of parameters. See "
        "the flags of a."
    )
    assert "<p>A note.</p>" in curves._repr_html_()
    assert "<i>" not in curves._repr_html_()


@pytest.mark.parametrize(
    ("holds", "words"),
    [
        (True, "That conclusion holds"),
        (False, "That does not hold in full. Ours."),
        (None, "That cannot be checked. Ours."),
    ],
)
def test_a_papers_conclusion_follows_from_its_claims(holds, words):
    step = Step([], claims=[Claim("One.", "So.", True), Claim("Two.", "Ours.", holds)])
    assert words in Reproduction("Title", "Citation", [step], "all is well").conclusion
