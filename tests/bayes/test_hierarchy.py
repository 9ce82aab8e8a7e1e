import jax
import numpy as np
import pytest
from scipy.stats import norm

from cuefit.bayes import quantities
from cuefit.bayes.hierarchy import Population
from cuefit.bayes.loo import pointwise
from cuefit.bayes.people import Person, people_of
from cuefit.bayes.sampler.approximation import approximate
from cuefit.bayes.sampler.geometry import Quadratics, State, fit_quadratics, shaped
from cuefit.models.similarity import for_gradients


def test_only_conditions_within_people_add_effects(hierarchy_of):
    hierarchy = hierarchy_of("gcm", vary=["c:block", "gamma:arm"], prior_spread="w_x=3")
    assert hierarchy.families == ["c", "c by condition", "gamma", "w", "bias"]
    assert list(hierarchy.population.prior_spread) == [1, 1, 1, 3, 1]
    old = [axis.slot for axis in hierarchy.coordinates.axes].index("gamma[old]")
    assert list(hierarchy.seen[:, old]) == [True, True, False, False]


def test_with_by_every_parameter_has_conditions(hierarchy_of):
    hierarchy = hierarchy_of("regression", features="x", by="block")
    mean = np.arange(6.0)[None] / 10
    typical = quantities.typical(hierarchy, mean)
    effects = quantities.effects(typical)
    assert quantities.labels(effects.about) == ["intercept[1 - 0]", "b_x[1 - 0]", "sigma[1 - 0]"]
    np.testing.assert_allclose(effects.draws, typical.draws[:, 3:] - typical.draws[:, :3])


def test_a_fixed_parameter_has_no_effect_of_condition(hierarchy_of):
    hierarchy = hierarchy_of("regression", features="x", by="block", fix="sigma=2")
    effects = quantities.effects(quantities.typical(hierarchy, np.arange(4.0)[None]))
    assert list(effects.about["parameter"]) == ["intercept", "b_x"]


def test_the_spread_of_a_linear_parameter_is_its_sd(hierarchy_of):
    hierarchy = hierarchy_of("regression", features="x")
    mean, sd = np.zeros((1, 3)), np.array([[0.1, -0.4, 0.1]])
    step = quantities.typical(hierarchy, mean + abs(sd)).draws[0, 1]
    assert quantities.spread(hierarchy, mean, sd).draws[0, 1] == pytest.approx(step, rel=0.002)


def test_one_response_only_is_a_fault_where_a_sign_is_free(hierarchy_of):
    same = {"response": "arm", "feedback": None, "features": "x"}
    assert "0, 1, 2, 3 gave one response only" in hierarchy_of("bound-1d", **same).mirrored()[0]
    assert not hierarchy_of("bound-1d", fix="side=1", **same).mirrored()
    assert not hierarchy_of("bound-1d[x]").mirrored()


def first_draws(likelihood, fit):
    """Of eight people with one parameter, whose best fit is `fit`."""
    population = Population(np.ones((1, 1)), np.zeros(1, int), np.zeros(1), *np.ones((2, 1)))
    fits, seen = np.full((8, 1), float(fit)), np.ones((8, 1), bool)
    return approximate(likelihood, fits, seen, population, np.random.default_rng(0)).draws


@pytest.mark.parametrize(("height", "expected"), [(0.2, -0.5), (12, 2.5)])
def test_the_chains_begin_at_the_best_fits_only_if_those_hold_the_posterior(height, expected):
    def likelihood(at):  # a broad hill at -0.5, and a higher but narrow one at 2.5
        z = (at + 0.5) / 0.5, (at - 2.5) / 0.05
        broad, narrow = -(z[0] ** 2) / 2, height - z[1] ** 2 / 2
        slope = np.where(broad > narrow, -z[0] / 0.5, -z[1] / 0.05)
        return np.maximum(broad, narrow).sum((1, 2)), slope

    assert first_draws(likelihood, 2.5).mean.mean() == pytest.approx(expected, abs=0.2)


def test_the_first_approximation_survives_a_wall():
    def likelihood(at):  # flat above 0, and it falls ever faster below
        return -np.exp(-30 * at).sum((1, 2)), 30 * np.exp(-30 * at)

    drawn = first_draws(likelihood, 1)
    assert 0 < drawn.mean.mean() < 3
    assert drawn.sd.max() < 2


def test_signs_are_summed_out_and_drawn_again(hierarchy_of):
    hierarchy = hierarchy_of("bound-1d[x]")
    at = np.array([0.1, 0.6, 0.5])
    cutoff, _, noise = hierarchy.coordinates.flat(at)
    share, joint = 1 / (1 + np.exp(-1.5 * at[2])), []
    for unit in hierarchy.units:
        z = (unit.problem.inputs.probes[unit.problem.probe, 0] - cutoff) / noise
        z = np.where(unit.problem.answers.response == 0, z, -z)
        joint.append([share * norm.cdf(z).prod(), (1 - share) * norm.cdf(-z).prod()])
    found = jax.jit(hierarchy.log_likelihood)(np.tile(at, (4, 1)), hierarchy.data)
    assert found == pytest.approx(np.log(np.sum(joint, 1)).sum())

    state = State(np.tile(at, (2, 1000, 1)), np.zeros((2, 1000, 2)), np.zeros((2, 1000, 4, 2)))
    people = people_of(hierarchy, state, np.random.default_rng(0))
    expected = np.array(joint)[:, 0] / np.sum(joint, 1)
    assert [(each.signs > 0).mean() for each in people] == pytest.approx(expected, abs=0.035)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("regression", {}),
        ("bound-rw", {"rt": "rt", "objective": "likelihood", "deadline": 1000}),
    ],
)
def test_the_trials_add_up_to_the_likelihood_that_is_fitted(hierarchy_of, model, options):
    vary = "sigma:block" if model == "regression" else "noise:block"
    hierarchy = hierarchy_of(model, vary=vary, **options)
    unit, candidate = hierarchy.units[1], hierarchy.candidate
    at = np.random.default_rng(3).normal(0, 0.3, (1, len(hierarchy.coordinates.axes)))
    found, trials = pointwise(hierarchy, unit, Person(at, np.empty((1, 0))))

    @jax.jit
    def loss(problem):
        values = hierarchy.coordinates.values(jax.numpy.asarray(at[0]))
        outputs = candidate.outputs(hierarchy.layout, values, problem)
        return candidate.response.terms(outputs, problem.observed).loss

    assert trials["n"].sum() == 12
    for i in (0, 5, np.argmax(unit.problem.answers.timed_out)):
        alone = candidate.response.observe(unit.problem, np.arange(12) == i)
        assert found[0, trials["kind"][i]] == pytest.approx(
            -loss(unit.reduced._replace(observed=alone))
        )
    assert found[0, trials["kind"]] @ trials["n"] == pytest.approx(-loss(unit.reduced))


@pytest.mark.parametrize("model", ["rulex-j", "gcm"])
def test_the_kernels_two_orders_of_derivatives_agree(hierarchy_of, model):
    hierarchy = hierarchy_of(model)
    at = np.random.default_rng(5).normal(0, 0.5, hierarchy.seen.shape)

    def gradient():
        return jax.jit(lambda at: jax.grad(hierarchy.log_likelihood)(at, hierarchy.data))(at)

    np.testing.assert_allclose(for_gradients()(gradient)(), gradient(), rtol=1e-8)


def test_at_typical_sds_the_effects_are_standardised_exactly(hierarchy_of):
    population = hierarchy_of("regression", features="x", vary="b_x:block").population
    rng, size = np.random.default_rng(6), len(population.effects)
    (slope, mean), root = rng.normal(size=(2, size)), rng.normal(size=(size, size))
    sd, curvature = rng.uniform(0.2, 1, 4), root @ root.T
    geometry, _ = shaped(Quadratics(slope[None], curvature[None]), population, sd[None])
    effects = population.effects * sd[population.family]
    precision = np.eye(effects.shape[1]) + effects.T @ curvature @ effects
    mode = np.linalg.solve(precision, (slope - curvature @ mean) @ effects)
    departure, (factor,) = geometry.departure(State(mean, sd, mode[None]), population)
    np.testing.assert_allclose(departure, 0, atol=1e-10)
    np.testing.assert_allclose(factor.T @ factor, precision, atol=1e-10)


def test_the_geometry_is_a_change_of_variables(hierarchy_of):
    population = hierarchy_of("regression", features="x", vary="b_x:block").population
    rng, (size, n_effects) = np.random.default_rng(4), population.effects.shape
    roots = rng.normal(size=(2, size, size))
    quadratics = Quadratics(rng.normal(size=(2, size)), roots @ roots.mT)
    geometry, _ = shaped(quadratics, population, rng.uniform(0.2, 1, (20, 4)))
    noisy = {n: rng.normal(0, 0.2, getattr(geometry, n).shape) for n in ("lean", "size", "funnel")}
    geometry = geometry._replace(**noisy)

    @jax.jit
    def forward(x):
        def flat(x):
            return jax.numpy.concatenate([a.ravel() for a in geometry.state(x, population)[0]])

        state, volume = geometry.state(x, population)
        return state, volume - jax.numpy.linalg.slogdet(jax.jacfwd(flat)(x))[1]

    points = rng.normal(size=(2, size + 4 + 2 * n_effects))
    (state, gap), (_, other_gap) = (jax.device_get(forward(x)) for x in points)
    assert gap == pytest.approx(other_gap)
    np.testing.assert_allclose(geometry.vector(state, population), points[0], atol=1e-9)

    def summed(x):
        return geometry.state(x, population)[0].e.sum()

    backwards = jax.jit(jax.grad(summed))
    np.testing.assert_allclose(backwards(points[0]), jax.jit(jax.jacfwd(summed))(points[0]))
    assert "lapack" not in backwards.lower(points[0]).as_text()  # which deadlocks on large batches

    at = rng.normal(size=(30, 2, size))
    gradient = quadratics.slope - (quadratics.curvature @ at[..., None])[..., 0]
    recovered = fit_quadratics(at, gradient, np.ones((2, size), bool))
    np.testing.assert_allclose(recovered.curvature, quadratics.curvature, atol=1e-9)
    np.testing.assert_allclose(recovered.slope, quadratics.slope, atol=1e-9)
