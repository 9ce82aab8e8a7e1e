import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.models.catalogue import for_features


@pytest.mark.parametrize("name", cuefit.list_models()["model"])
def test_every_built_in_model_passes_the_checker(name):
    assert cuefit.check_model(name) is None


def test_a_name_carries_features_and_variants():
    model = cuefit.find_model("GCM[size, angle]+Past+recency+lapse")
    assert (model.features, model.memory) == (("size", "angle"), "past")
    assert list(model.parameters) == ["c", "w", "gamma", "bias", "decay"]
    assert model.variants == {"past", "recency", "lapse"}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gmc", "Did you mean 'gcm'"),
        ("gcm+lapses", "Did you mean 'lapse'"),
        ("gcm+retrieval", "no variant 'retrieval'"),
        ("regression+past", r"no variant \+past"),
        ("guessing+lapse", r"no variant \+lapse"),
        ("alcove+recency", r"no variant \+recency"),
        ("mapping[a,A]", "names a feature twice"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(cuefit.InputError, match=message):
        cuefit.find_model(name)


@pytest.mark.parametrize(
    ("name", "features", "expected"),
    [
        ("bound-1d+lapse", "xy", "bound-1d[x]+lapse bound-1d[y]+lapse"),
        ("bound-1d", "x", "bound-1d[x]"),
        ("gcm-noise", "x", "gcm-noise"),
        ("gcm-noise", "xy", "gcm-noise[x] gcm-noise[y]"),
        ("bound-quadratic", "xy", "bound-quadratic"),
        (
            "bound-quadratic",
            "xyz",
            "bound-quadratic[x,y] bound-quadratic[x,z] bound-quadratic[y,z]",
        ),
    ],
)
def test_a_model_of_few_features_stands_for_a_copy_of_each(name, features, expected):
    copies = for_features(cuefit.find_model(name), list(features))
    assert [each.name for each in copies] == expected.split()


def test_a_lapse_is_a_guess_among_the_labels():
    fix = {"cutoff": 0, "side": 1, "noise": 0.01, "lapse": 0.1}
    trials = pd.DataFrame({"x": [-1, 0, 1]})
    found = cuefit.predict(trials, "bound-1d+lapse", features="x", labels="A,B", fix=fix)
    np.testing.assert_allclose(found["p_A"], [0.05, 0.5, 0.95])
