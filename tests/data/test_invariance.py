"""Row order, labels, units and the form of a file change no fit."""

import numpy as np
import pandas as pd
import pytest

import cuefit

ROLES = {"features": "x,y", "response": "resp", "feedback": "cat", "participant": "id"}


def choices(seed):
    """Two simulated people who sort nine stimuli by a noisy bound, more slowly when near it."""
    random = np.random.default_rng(seed)
    x, y = np.tile(np.indices((3, 3)).reshape(2, -1), 60) + 1.0
    evidence = 0.7 * x + 0.3 * y - 2.05
    return pd.DataFrame(
        {
            "id": np.repeat(["007", "12"], 270),
            "trial": np.tile(np.arange(270), 2),
            "x": x,
            "y": y,
            "cat": np.where(evidence > 0, "B", "A"),
            "resp": np.where(evidence + random.normal(0, 0.6, 540) > 0, "B", "A"),
            "rt": (random.lognormal(6.4, 0.15, 540) - 150 * abs(evidence)).round(),
        }
    )


def forms(frame, seed, folder):
    """The same trials in other forms, each with the options that it needs."""
    yield frame.sample(frac=1, random_state=seed), {}
    yield frame.assign(**{name: frame[name].map({"A": 1, "B": -1}) for name in ("cat", "resp")}), {}
    yield frame.assign(x=frame["x"] * 250 + 1000, y=frame["y"] * 250 - 40), {}
    yield frame.assign(resp=frame["resp"].map({"A": "j", "B": "f"})), {"keys": "j=A,f=B"}
    frame.to_csv(folder / "trials.txt", sep=";", decimal=",", encoding="utf-16", index=False)
    yield folder / "trials.txt", {}


@pytest.mark.parametrize(
    ("seed", "fix"),
    [(0, "gamma=1"), (1, "gamma=2"), (2, "gamma=3"), (1, None)],
)
def test_choices(tmp_path, seed, fix):
    frame = choices(seed)
    expected = cuefit.fit(frame, "gcm", fix=fix, **ROLES).table
    for source, options in forms(frame, seed, tmp_path):
        table = cuefit.fit(source, "gcm", fix=fix, **ROLES, **options).table
        assert table["participant"].tolist() == ["007", "12"]
        np.testing.assert_allclose(table["bic"], expected["bic"], atol=1e-4)


def test_counts_are_trials_that_remember_all_of_the_training():
    frame = choices(0)
    expected = cuefit.fit(frame, "gcm", memory="all", **ROLES).table
    counted = frame.value_counts(["id", "x", "y", "cat", "resp"]).reset_index()
    table = cuefit.fit(counted, "gcm", count="count", **ROLES).table
    np.testing.assert_allclose(table["bic"], expected["bic"], atol=1e-4)


@pytest.mark.parametrize("seed", range(2))
def test_choices_and_rts(tmp_path, seed):
    frame = choices(seed)
    cells = frame.assign(p=frame["resp"] == "A").groupby(["id", "x", "y", "cat"])
    summary = cells.agg(p=("p", "mean"), n=("p", "size"), rt=("rt", "mean"), sd=("rt", "std"))
    others = [
        *forms(frame, seed, tmp_path),
        (frame.assign(rt=frame["rt"] / 1000), {"rt_unit": "s"}),
        (summary, {"response": None, "proportion": "p", "count": "n", "rt_sd": "sd"}),
    ]
    expected = cuefit.fit(frame, "exemplar-rw", rt="rt", **ROLES).table["wssd"]
    for source, options in others:
        table = cuefit.fit(source, "exemplar-rw", rt="rt", **ROLES | options).table
        np.testing.assert_allclose(table["wssd"], expected, atol=1e-4)
