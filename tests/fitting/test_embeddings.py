"""Stimuli with many features, against SciPy's distances."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, logsumexp, softmax

import cuefit
from cuefit.models import similarity

LABELS = np.array(list("ABC"))


def embedded(n_features, n_probes=40, n_exemplars=30):
    """Far from the origin, with features of unequal spread. Five probes are exemplars too."""
    rng = np.random.default_rng(n_features)
    category = np.arange(n_probes + n_exemplars) % 3
    points = rng.normal(size=(3, n_features))[category] / 2
    points += rng.normal(size=points.shape)
    points = 0.5 + points * rng.uniform(0.5 if n_features < 100 else 0.1, 1, n_features)
    probes, stored = points[n_exemplars:], points[:n_exemplars]
    probes[:5] = stored[:5]
    names = [f"e{i}" for i in range(n_features)]
    exemplars = pd.DataFrame(stored, columns=names).assign(feedback=LABELS[category[:n_exemplars]])
    given = {"features": names, "exemplars": exemplars}
    return pd.DataFrame(probes, columns=names), stored, category[:n_exemplars], given


def gcm(distance, category, gamma=1.0, bias=0.0):
    summed = np.column_stack([logsumexp(-distance[:, category == k], 1) for k in range(3)])
    return log_softmax(gamma * summed + bias, 1)


def predicted(probes, model, given, **options):
    table = cuefit.predict(probes, model, **given, **options)
    return probes.merge(table, on=given["features"])


EVEN = {"bias_A": 1 / 3, "bias_B": 1 / 3}


@pytest.mark.parametrize(
    ("metric", "kernel", "n_features", "c"),
    [
        ("cosine", "exponential", 4, 5),
        ("cosine", "gaussian", 20, 5),
        ("euclidean", "exponential", 20, 5),
        ("city-block", "exponential", 20, 5),
        ("euclidean", "exponential", 20, 2000),  # every similarity underflows
    ],
)
def test_equal_weights_follow_the_definition(metric, kernel, n_features, c):
    probes, stored, category, given = embedded(n_features, 128, 96)
    size = {"cosine": 1, "euclidean": n_features**0.5, "city-block": n_features}[metric]
    distance = (cdist(probes, stored, metric.replace("-", "")) / size) ** (
        1 + (kernel == "gaussian")
    )
    fix = {"c": c, "gamma": 5 / c, **EVEN}
    found = predicted(probes, "gcm+equal", given, metric=metric, kernel=kernel, fix=fix)
    expected = np.exp(gcm(c * distance, category, 5 / c))
    assert_allclose(found[["p_A", "p_B", "p_C"]], expected, atol=1e-9)


def test_distances_in_32_bits_change_no_probability_that_matters(monkeypatch):
    probes, stored, category, given = embedded(20, 64, 48)
    monkeypatch.setattr(similarity, "MANY_PAIRS", 100)
    found = predicted(probes, "gcm+equal", given, fix={"c": 5, "gamma": 1, **EVEN})
    expected = np.exp(gcm(5 * cdist(probes, stored) / 20**0.5, category))
    assert_allclose(found[["p_A", "p_B", "p_C"]], expected, atol=1e-6)


def test_prototypes_by_cosine():
    probes, stored, category, given = embedded(20)
    centroids = [stored[category == k].mean(0) for k in range(3)]
    found = predicted(probes, "prototype", given, metric="cosine", fix={"c": 4, **EVEN})
    expected = softmax(-4 * cdist(probes, centroids, "cosine"), 1)
    assert_allclose(found[["p_A", "p_B", "p_C"]], expected, atol=1e-10)


@pytest.mark.parametrize("model", ["exemplar", "exemplar-competitive"])
def test_estimates_by_cosine(model):
    probes, stored, _, given = embedded(20)
    given["exemplars"]["feedback"] = criterion = 10 * stored[:, 0]
    found = predicted(probes, model, given, metric="cosine", fix={"c": 4, "sigma": 1})
    expected = softmax(-4 * cdist(probes, stored, "cosine"), 1) @ criterion
    assert_allclose(found["estimate"], expected, atol=1e-9)


def test_a_cosine_is_refused_where_it_has_no_meaning():
    probes, _, _, given = embedded(4)
    probes.iloc[7] = 0
    with pytest.raises(cuefit.InputError, match="no direction"):
        cuefit.make_plan(probes.assign(r="A"), "gcm", response="r", metric="cosine", **given)
    with pytest.raises(cuefit.InputError, match="a cosine has no weights"):
        cuefit.find_model("alcove", metric="cosine")


def test_many_free_weights_reach_the_optimum_that_scipy_finds():
    probes, stored, category, given = embedded(110)
    gaps = (probes.to_numpy()[:, None] - stored) ** 2
    rng = np.random.default_rng(1)
    counts = rng.multinomial(200, np.exp(gcm(8 * np.sqrt(gaps.mean(-1)), category)))
    trials = probes.loc[probes.index.repeat(3)].assign(r=np.tile(LABELS, 40), n=counts.ravel())
    options = {"response": "r", "count": "n", "fix": {"gamma": 1, **EVEN}}
    fits = cuefit.fit(trials, "gcm,gcm+equal", **options, **given)

    def loss(rates):
        distance = np.sqrt(gaps @ rates)
        log_p = gcm(distance, category)
        within = softmax(
            np.where(category == np.arange(3)[:, None], -distance[:, None], -np.inf), 2
        )
        pull = np.einsum("pk,pke->pe", counts - 200 * np.exp(log_p), within)
        return -(counts * log_p).sum(), np.tensordot(pull / (2 * distance + 1e-300), gaps, 2)

    limits = {"bounds": [(0, None)] * 110, "options": {"ftol": 1e-13}}
    best = minimize(loss, np.full(110, 64 / 110), jac=True, method="L-BFGS-B", **limits)
    free, equal = fits.table["log_likelihood"]
    assert free == pytest.approx(-best.fun, abs=0.01)
    assert free > equal
    assert fits.table["n_parameters"].tolist() == [110, 1]
    assert fits.best["model"].item() == "gcm+equal"


@pytest.mark.parametrize(("options", "variant"), [({}, "+equal"), ({"metric": "cosine"}, "")])
@pytest.mark.parametrize("labels", ["ABC", "ABB"])
def test_the_standard_set_spends_no_parameter_on_a_single_dimension(options, variant, labels):
    probes, _, category, given = embedded(101)
    given["exemplars"]["feedback"] = np.array(list(labels))[category]
    trials = probes.assign(response=np.resize(list(labels), len(probes)))
    plan = cuefit.make_plan(trials, task="classification", response="response", **given, **options)
    names = [each.name.replace("+lapse", "") for each in plan.candidates]
    assert names == [f"gcm{variant}", f"prototype{variant}", "guessing", "biased-guessing"]
    assert any("suit a few features" in note for note in plan.notes)


def test_among_many_features_only_one_that_would_dominate_raises_the_question_of_units():
    probes, _, _, given = embedded(110)
    trials = probes.assign(r=np.resize(LABELS, len(probes)))
    assert cuefit.make_plan(trials, "gcm+equal", response="r", **given).candidates
    trials["e7"] *= 1000
    given["exemplars"]["e7"] *= 1000
    with pytest.raises(cuefit.InputError, match=r"'e7' spreads .* --feature-units"):
        cuefit.make_plan(trials, "gcm+equal", response="r", **given)
