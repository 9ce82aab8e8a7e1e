"""A saved data frame holds what the analysis needs, and nothing else."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuefit

DATA = Path(__file__).parent / "format-1" / "data"
SECRET = "someone@example.org"
READING = {"features": "x,y", "response": "resp", "feedback": "cat", "participant": "who"}


@pytest.fixture
def trials(tmp_path, monkeypatch):
    """Two people who gave consent, and a third who did not, whose x values give them away."""
    monkeypatch.chdir(tmp_path)
    two = pd.read_csv(DATA / "choices.csv").assign(consent="yes")
    third = two.query("who == 'p1'").assign(who="p3", consent="no", x=two["x"] + 0.98765)
    every = pd.concat([two, third], ignore_index=True)
    return every.assign(email=SECRET, arm=every["who"].map({"p1": "young", "p2": "old"}))


def saved(source, models="biased-guessing", columns=(), **options):
    fits = cuefit.fit(source, models, **READING | options)
    cuefit.save(fits, "out", report=False, columns=columns)
    return fits


def everything_stored(folder="out"):
    files = Path(folder).iterdir()
    contents = (
        gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files
    )
    return b"".join(contents).decode()


def same_study(first, second):
    for name in ("stimuli", "response", "feedback", "count", "fitted", "trains", "group", "turn"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)
    for name in ("groups", "exclusions"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name))


def wide(trials):
    table = trials.query("who == 'p1'")[["x", "y", "cat", "email"]]
    answers = {who: each["resp"].to_numpy() for who, each in trials.groupby("who")}
    return table.assign(**answers), {"participant_columns": "p1..p3", "where": "who!=p3"}


def counted(trials):
    cells = trials.assign(a=trials["resp"] == "A").groupby(
        ["who", "x", "y", "cat", "email", "consent"]
    )
    table = cells["a"].agg(k="sum", n="size").reset_index()
    return table, {"response": None, "label_counts": "A=k", "count": "n"}


def looked_up(trials):
    trials = trials.assign(item=trials["y"].mul(10).round().astype(int))
    items = trials.query("who == 'p1'")[["item", "x", "y", "cat", "email"]].drop_duplicates()
    return trials.drop(columns=["x", "y", "cat"]), {"stimuli": items, "stimulus": "item"}


def keyed(trials):
    keys = pd.DataFrame(
        {"who": ["p1", "p2", SECRET] * 2, "key": list("fjfjfj"), "label": list("AAABBB")}
    )
    pressed = np.where((trials["resp"] == "A") == (trials["who"] == "p2"), "j", "f")
    return trials.assign(resp=pressed), {"key_table": keys}


LAYOUTS = {
    "plain": lambda t: (t, {}),
    "shuffled": lambda t: (t.sample(frac=1, random_state=0), {}),
    "indexed": lambda t: (t.set_index("who"), {}),
    "one nameless person": lambda t: (t, {"participant": None, "where": "who=p1"}),
    "selected": lambda t: (t, {"where": [f"email={SECRET}", "who!=p3"], "fit_on": "half=second"}),
    "blocks": lambda t: (
        t.drop(columns="block"),
        {"block_size": 8, "by": "block", "where": ["consent=yes", "block=2..3"]},
    ),
    "three decimals": lambda t: (t.assign(y=np.where(t["y"] > 0.5, 800, 1.125)), {}),
    "decimal comma": lambda t: (
        t.assign(y=t["y"].astype(str).str.replace(".", ","), x=t["x"] / 8),
        {"decimal": "comma"},
    ),
    "split": lambda t: (
        t.assign(image=[f"{x}_{y}.png" for x, y in zip(t.pop("x"), t.pop("y"), strict=True)]),
        {"split": "image={x}_{y}"},
    ),
    "accuracy": lambda t: (
        t.assign(right=(t["resp"] == t["cat"]) * 1),
        {"feedback": None, "accuracy": "right"},
    ),
    "by a rule": lambda t: (t, {"exclude_if": "accuracy<0.85 in half=second"}),
    "exemplars": lambda t: (t, {"exemplars": t[:8]}),
    "joined by row": lambda t: (
        t.drop(columns=["x", "y"]),
        {"stimuli": t[:32][["x", "y", "email"]], "stimuli_by": "row", "where": "half=second"},
    ),
    "wide": wide,
    "counted": counted,
    "looked up": looked_up,
    "keyed": keyed,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_what_is_used_is_stored_and_it_is_the_same_study(trials, layout):
    source, options = LAYOUTS[layout](trials)
    fits = saved(source, **{"where": "consent=yes"} | options)
    assert SECRET not in everything_stored()
    assert "98765" not in everything_stored()
    same_study(cuefit.load("out").plan.study, fits.plan.study)


def test_the_exclusions_last_through_reruns_here_and_elsewhere(trials, command):
    saved(trials, where="consent=yes")
    for line in ("out --out out", "out --out out --seed 1", "out --out again", "again --out third"):
        assert command("fit --no-report", line)[0] == 0
    assert cuefit.load("third").exclusions.to_numpy().tolist() == [["p3", "outside --where", 32]]


@pytest.mark.parametrize(
    "line",
    [
        "groups out --between arm",
        "fit out --vary bias:arm",
        "fit out --by half",
        "fit out --where ARM=old",
    ],
)
def test_a_column_that_was_left_out_is_explained_and_can_be_kept(trials, command, line):
    saved(trials, "guessing,biased-guessing", where="consent=yes")
    status, printed = command(line)
    assert (status, "was not stored" in printed, "columns=" in printed) == (2, True, True)
    saved(trials, "guessing,biased-guessing", "arm,half", where="consent=yes")
    assert command(line, *["--no-report"] * line.startswith("fit"))[0] == 0


def test_a_question_outlives_the_column_that_raised_it(trials):
    saved(pd.read_csv(DATA / "phases.csv"))
    with pytest.raises(cuefit.InputError, match="--train"):
        cuefit.read_analysis("out", models="gcm")
    assert cuefit.read_analysis("out", models="gcm", train="all").study.trains.all()


def test_simulated_people_are_saved_without_the_details_of_real_ones(trials):
    simulated = cuefit.simulate(trials, "biased-guessing", **READING)
    cuefit.save(simulated, "out", columns="arm")
    assert set(simulated.trials) - set(pd.read_csv("out/trials.csv")) == {"email", "consent"}
    design = trials.drop(columns="resp")
    cuefit.save(cuefit.simulate(design, "biased-guessing", **READING | {"response": None}), "out")
    assert set(pd.read_csv("out/trials.csv")) > set(design)
