"""Numerals that are more than their number: grouped thousands, ids and the names of levels."""

import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.data import values

XY = {"features": "x", "response": "r", "task": "estimation"}


def column(cells, separator=";"):
    return f"x{separator}r\n" + "".join(f"{i}{separator}{cell}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize("separator", ";\t, ")
@pytest.mark.parametrize(
    "cells",
    [
        ["800", "950", "1.250", "1.500"],
        ["812", "947", "1.253", "1.517"],
        ["750", "1.000", "2.000"],
        ["50", "800", "12.500", "150.000"],
        ["-800", "-1.250"],
        ["800", "NA", "1.250"],
        [*map(str, range(500, 600)), "1.250"],
    ],
)
def test_points_that_may_group_thousands_are_asked_about(write, refusal, cells, separator):
    path = write(column(cells, separator))
    assert "could be two numbers. Give --decimal" in refusal(path, **XY)
    assert cuefit.read(path, decimal="point", **XY).response[-1] == float(cells[-1])
    assert cuefit.read(path, decimal="comma", **XY).response[-1] == int(cells[-1].replace(".", ""))


def test_the_doubt_spans_files_selectors_features_and_frames(write, tmp_path, refusal):
    write(column(["800", "950"]), "a.csv")
    write(column(["1.250", "1.500"]), "b.csv")
    frame = pd.DataFrame({"x": [1, 2], "r": ["800", "1.250"]})
    for source, options in [
        (tmp_path, XY),
        (tmp_path, {"features": "r"}),
        (tmp_path, {"features": "x", "where": "r=900.."}),
        (frame, XY),
    ]:
        assert "Give --decimal" in refusal(source, **options)


@pytest.mark.parametrize("seed", range(12))
def test_ordinary_decimals_raise_no_doubt(write, seed):
    random = np.random.default_rng(seed)
    numbers = random.uniform(1, 10 ** random.uniform(0.5, 2.9), 20).round(3)
    numbers[:5] = numbers[:5].round()
    for form in ("{:.3f}", "{:g}"):
        cells = list(map(form.format, numbers))
        study = cuefit.read(write(column([*cells, "-1", "999"])), missing="-1,999", **XY)
        np.testing.assert_allclose(study.response[:20], list(map(float, cells)))
        assert study.trials["r"].dtype == float


def trials(name, levels, each=4):
    rows = [(level, x, (i + 1) * x + x % 2) for i, level in enumerate(levels) for x in range(each)]
    return f"{name},x,r\n" + "".join(f"{level},{x},{r}\n" for level, x, r in rows)


@pytest.mark.parametrize("each", [4, 70])
@pytest.mark.parametrize("levels", [("1.1", "1.10", "2"), ("7", "007", "8"), ("3.2", "3.20", "a")])
def test_levels_that_are_fitted_apart_are_selected_apart(write, levels, each):
    path = write(trials("list", levels, each))
    assert sorted(cuefit.read(path, by="list", **XY).groups["list"]) == sorted(levels)
    study = cuefit.read(path, **XY)
    assert study.column("list").nunique() == len(study.levels("list")[1]) == 3
    for i, level in enumerate(levels):
        own = np.repeat(np.arange(3) == i, each).tolist()
        assert study.select(f"list={level}").tolist() == own
        assert len(cuefit.read(path, where=f"list!={level}", **XY).trials) == 2 * each
    taught = cuefit.read(path, features="x", feedback="r", train=f"list={levels[1]}")
    assert np.flatnonzero(taught.trains).tolist() == list(range(each, 2 * each))


def test_levels_stay_apart_across_files_but_padded_measurements_do_not(write):
    lists = [
        write(trials("list", [level]), f"list{i}.csv") for i, level in enumerate(["1.1", "1.10"])
    ]
    assert cuefit.read(lists, by="list", **XY).groups["list"].tolist() == ["1.1", "1.10"]
    sizes = [
        write(trials("size", ["0.50", "2.50"]), "a.csv"),
        write(trials("size", [2.5]), "b.csv"),
    ]
    assert cuefit.read(sizes, **XY).select("size=2.5").sum() == 8


def test_a_number_still_finds_its_padded_form(write):
    study = cuefit.read(write(trials("p", ["007", "012"])), participant="p", where="p=7", **XY)
    assert study.groups["participant"].tolist() == ["007"]


@pytest.mark.parametrize("separator", ", ")
def test_people_called_7_007_and_na(write, separator):
    people = ["007", "7", "NA", "Nan"]
    path = write(trials("p", people).replace(",", separator))
    for person in people:
        study = cuefit.read(path, participant="p", where=f"p!={person}", **XY)
        assert study.groups["participant"].tolist() == [each for each in people if each != person]


def test_a_stray_na_is_no_person(write, refusal):
    path = write(trials("p", ["1", "2"]) + "NA,1,5\n")
    assert "does not say whose fit this row is in" in refusal(path, participant="p", **XY)
    assert len(cuefit.read(path, participant="p", where="p!=NA", **XY).groups) == 2


def test_names_survive_saving_and_loading(write, tmp_path):
    rows = trials("list", ["1.1", "1.10"]).splitlines()
    text = "\n".join(
        ["p," + rows[0], *(f"{p},{row}" for p in ("007", "7", "NA") for row in rows[1:])]
    )
    fits = cuefit.fit(write(text), "regression", participant="p", by="list", **XY)
    cuefit.save(fits, tmp_path / "results", report=False)
    loaded = cuefit.load(tmp_path / "results")
    names = [[p, level] for p in ("007", "7", "NA") for level in ("1.1", "1.10")]
    for table in (loaded.table, loaded.best, loaded.plan.study.groups):
        assert table[["participant", "list"]].to_numpy().tolist() == names


def test_a_parameter_varies_between_levels_that_are_one_number(write):
    path = write(trials("list", ["1.1", "1.10"], each=8))
    fits = cuefit.fit(path, "regression", vary="b_x:list", **XY)
    slopes = fits.parameters[fits.parameters["parameter"].str.startswith("b_x")]
    design = np.column_stack([np.ones(16), np.kron(np.eye(2), np.arange(8)[:, None])])
    expected = np.linalg.lstsq(design, pd.read_csv(path)["r"])[0][1:]
    np.testing.assert_allclose(slopes["value"], expected, rtol=1e-5)


@pytest.mark.parametrize("other", ["1.9", "2.10"])
def test_the_tenth_list_keeps_its_name_without_the_first(write, other):
    path = write(f"list,x,r\n{other},1,10\n{other},2,21\n1.10,1,12\n1.10,2,19\n")
    study = cuefit.read(path, features="x", response="r", by="list")
    assert set(study.groups["list"]) == {other, "1.10"}


@pytest.mark.parametrize("spread", [2, 90, 10**12])
def test_combinations_are_numbered_in_sorted_order(spread):
    columns = np.random.default_rng(0).integers(-spread, spread, (12, 60))[:, np.arange(90) % 60]
    _, first, codes = np.unique(columns, axis=1, return_index=True, return_inverse=True)
    found = values.combinations(columns)
    assert found[0].tolist() == codes.ravel().tolist()
    assert found[1].tolist() == first.tolist()
