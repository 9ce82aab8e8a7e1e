from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

from cuefit import InputError
from cuefit.experiments import additive, categories, environment, multiplicative, printed_candidates


def test_criterion_functions():
    assert additive([4, 3], 10).criterion.to_dict() == {"00": 10, "01": 13, "10": 14, "11": 17}
    assert multiplicative(np.log([2, 3]), 5).criterion.tolist() == [5, 15, 10, 30]
    with pytest.raises(InputError, match="1 to 10 binary cues"):
        additive([1] * 40)


def test_the_equation_gives_every_printed_criterion():
    printed = printed_candidates()
    profiles = printed.filter(like="cue").astype(str).sum(axis=1)
    assert environment("job-candidates").criterion[profiles].tolist() == printed.criterion.tolist()


def test_the_shepard_types_are_the_six_ways_to_halve_a_cube():
    def variants(kind):
        table = environment(f"shepard-{kind}")
        members = table[table.category == "A"].filter(like="feature").to_numpy()
        return {
            frozenset(map(tuple, members[:, order] ^ flip))
            for order in permutations(range(3))
            for flip in product((0, 1), repeat=3)
        }

    types = [variants(kind) for kind in range(1, 7)]
    assert [len(each) for each in types] == [6, 6, 24, 8, 24, 2]
    assert len(set().union(*types)) == 70
    # Types 3 and 5 differ in how many features predict the category on their own.
    for kind, predictive in ((3, 2), (5, 1)):
        means = environment(f"shepard-{kind}").groupby("category").mean()
        assert (means.loc["A"] != 0.5).sum() == predictive


def test_the_five_four_structure():
    table = environment("5-4")
    assert table.category.value_counts().to_dict() == {"A": 5, "B": 4, "": 7}
    training = table[table["set"] == "training"]
    agrees = training.filter(like="feature").eq(training.category == "A", axis=0)
    assert agrees.sum().tolist() == [7, 5, 7, 6]


@pytest.mark.parametrize(
    ("name", "normal"), [("rule-based", [1, 0]), ("information-integration", [1, -1])]
)
def test_normal_categories_have_their_stated_bound(name, normal):
    a, b = (part[["length", "angle"]] for _, part in environment(name).groupby("category"))
    difference = (b.mean() - a.mean()).to_numpy()
    discriminant = np.linalg.solve(a.cov(), difference)
    assert discriminant / discriminant[0] == pytest.approx(normal, abs=1e-3)
    assert np.sqrt(discriminant @ difference) == pytest.approx(4, abs=1e-3)


def test_the_critical_colours_fill_half_of_the_trials():
    table = environment("colours-4-8")
    strength = table.pivot(index="stimulus", columns="category", values="frequency").fillna(0)
    assert strength.A.tolist() == [1, 1, 1, 1.5, 2, 1, 0, 0.5, 0, 0, 0, 0]
    assert strength.B.tolist() == [0, 0, 0, 0.5, 0, 0, 1, 1.5, 2, 1, 1, 1]


def test_probabilities_must_share_out_one():
    with pytest.raises(InputError, match=r"Stimulus 2 has probabilities \[0.5, 0.6\]"):
        categories(pd.DataFrame({"x": [0, 1]}), {"A": [1, 0.5], "B": [0, 0.6]})
