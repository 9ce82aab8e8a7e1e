"""Run NumPyro's NUTS on a hierarchy, one chain to a thread."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import jax
import numpy as np
from numpyro.infer.hmc import hmc

from cuefit.bayes.diagnostics import DIVERGENT
from cuefit.bayes.geometry import Geometry, State, approximate, learnt
from cuefit.bayes.hierarchy import Hierarchy, Population
from cuefit.bayes.jumps import Jumps, jump
from cuefit.bayes.settings import Sampling
from cuefit.errors import InputError
from cuefit.execution.runtime import compiled, numerics
from cuefit.execution.workers import spread_out
from cuefit.models.parameters import Array
from cuefit.models.similarity import for_gradients

MOST_DOUBLINGS = 10
"""Of a NUTS trajectory, as by default in NumPyro."""
FIRST_STEP = 0.1
"""A cautious step size for coordinates that are about standard normal. Tuning soon lengthens it."""
STRIDE = 25
"""Steps of one chain between two looks at progress, or at an interruption."""
MORE, MOST = 50, 2000
"""Draws per chain: the fewest added at a time, and the most in all."""
SHORTEST = 1 / 16
"""The share of its tuned size down to which divergences shorten the step."""


class Draws(NamedTuple):
    """Arrays that begin with axes of chains and draws."""

    state: State
    stats: dict[str, Array]
    """Under the names that ArviZ expects."""


@dataclass
class _Chain:
    x: Array
    rng: np.random.Generator
    step_size: float


@for_gradients()
def _transition(
    hierarchy: Hierarchy,
    x: Array,
    key: Array,
    jumps: Jumps,
    step_size: Array,
    given: Any,
) -> tuple[Array, Draws]:
    """One step of NUTS, and the jumps that follow it."""
    geometry, population, data = given
    key = jax.random.wrap_key_data(key, impl="threefry2x32")

    def potential(x: Array) -> Array:
        state, volume = geometry.state(x, population)
        standard = (
            (state.mean - population.prior_mean) / population.prior_sd,
            state.sd / population.prior_spread,
            state.e,
        )
        log_prior = -sum((each**2).sum() for each in standard) / 2
        return -(log_prior + volume + hierarchy.log_likelihood(population.people(*state), data))

    # The geometry takes the place of a mass matrix, and is tuned between calls.
    begin, advance = hmc(potential, algo="NUTS")
    fixed = {"adapt_step_size": False, "adapt_mass_matrix": False, "max_tree_depth": MOST_DOUBLINGS}
    end = advance(begin(x, 0, step_size, rng_key=key, **fixed))
    stats = {
        "diverging": end.diverging,
        "acceptance_rate": end.accept_prob,
        "n_steps": end.num_steps,
        "energy": end.energy,
        "step_size": step_size,
    }
    state = jump(
        geometry.state(end.z, population)[0],
        jumps,
        lambda state: hierarchy.log_likelihoods(population.people(*state), data),
    )
    return geometry.vector(state, population), Draws(state, stats)


def _joined(parts: list[Any], join: Callable[..., Array]) -> Any:
    return jax.tree.map(lambda *arrays: join(arrays), *parts)


def _chained(parts: list[Draws]) -> Draws:
    return _joined(parts, partial(np.concatenate, axis=1))


def _length(draws: Draws) -> int:
    return draws.state.mean.shape[1]


class Sampler:
    """`stepped` hears how many steps each chain has made, and how many are planned."""

    def __init__(
        self,
        hierarchy: Hierarchy,
        options: Sampling,
        rng: np.random.Generator,
        stepped: Callable[[int, int], None],
    ):
        self.hierarchy, self.options, self.rng, self.stepped = hierarchy, options, rng, stepped
        self.population: Population = hierarchy.population
        self.done, self.planned = 0, options.warmup + options.first_draws

    @for_gradients()
    def _gradient(self, at: Array) -> Array:
        data, function = self.hierarchy.data, jax.grad(self.hierarchy.log_likelihood)
        gradient = compiled(("gradient", self.hierarchy.key), function, at[0], data)
        found = np.array([gradient(each, data) for each in at])
        if not np.isfinite(found).all(-1).any(0).all():
            raise InputError(
                f"Model {self.hierarchy.candidate.name!r} has no finite gradient near its best "
                "fits. Try it with cuefit.check_model, or narrow its parameters with --bounds."
            )
        return found

    def _stride(self, work: tuple[Geometry, int, int | None], chain: _Chain) -> Draws:
        """`tuned` counts the steps since tuning began, and is None once it is over."""
        (geometry, count, tuned), found = work, []
        with numerics():
            given = jax.device_put((geometry, self.population, self.hierarchy.data))
            keys = chain.rng.integers(2**32, size=(count, 2), dtype=np.uint32)
            for i, key in enumerate(keys):
                jumps = Jumps.drawn(geometry.pull.shape, chain.rng)
                arguments = (chain.x, key, jumps, np.float64(chain.step_size), given)
                step = compiled(
                    ("nuts", self.hierarchy.key), partial(_transition, self.hierarchy), *arguments
                )
                chain.x, drawn = jax.device_get(step(*arguments))
                found.append(drawn)
                if tuned is not None:  # Robbins and Monro's search for the acceptance rate
                    excess = drawn.stats["acceptance_rate"] - self.options.acceptance
                    chain.step_size *= np.exp(excess * 2 / np.sqrt(tuned + i + 4))
        return _joined(found, np.stack)

    def _run(self, chains: list[_Chain], geometry: Geometry, count: int, tune: bool) -> list[Draws]:
        strides = []
        for first in range(0, count, STRIDE):
            work = (geometry, min(STRIDE, count - first), first if tune else None)
            finished = dict(spread_out(self._stride, work, chains))
            strides.append(_joined([finished[i] for i in range(len(chains))], np.stack))
            self.done += work[1]
            self.stepped(self.done, self.planned)
        return strides

    def _warm_up(self) -> tuple[list[_Chain], Geometry]:
        hierarchy, population, options = self.hierarchy, self.population, self.options
        starts = hierarchy.per_person(hierarchy.coordinates.starts)
        geometry, drawn = approximate(self._gradient, starts, hierarchy.seen, population, self.rng)
        chains = []
        for i, rng in enumerate(self.rng.spawn(options.chains)):
            x = geometry.vector(State(*(each[i % len(each)] for each in drawn)), population)
            # R-hat can only tell of trouble if the chains begin apart.
            group = len(geometry.center) + len(geometry.knee)
            x[:group] += rng.standard_normal(group)
            chains.append(_Chain(x, rng, FIRST_STEP))
        # The geometry is learnt after a short window and after a long one, each without its first
        # quarter. The rest of the warm-up tunes only the step size.
        windows = options.warmup // 4, options.warmup * 3 // 5
        for count in windows:
            state = _chained(self._run(chains, geometry, count, tune=True)).state
            late = State(*(np.concatenate(each[:, count // 4 :]) for each in state))
            if len(late.mean) > 3 * late.mean.shape[1]:  # enough draws for a covariance
                geometry = learnt(late, self._gradient, hierarchy.seen, population)
            for i, chain in enumerate(chains):
                chain.x = geometry.vector(State(*(each[i, -1] for each in state)), population)
        last = _chained(self._run(chains, geometry, options.warmup - sum(windows), tune=True))
        sizes = last.stats["step_size"]
        for chain in chains:
            chain.step_size = np.median(sizes[:, sizes.shape[1] // 2 :])
        return chains, geometry

    def draws(self) -> Iterator[Draws]:
        """All the draws so far, for as long as more are asked for and allowed."""
        if not self.hierarchy.coordinates.axes:
            shape = (self.options.chains, self.options.first_draws)
            empty = np.empty((*shape, 0))
            nothing = State(empty, empty, np.empty((*shape, len(self.hierarchy.people), 0)))
            yield Draws(nothing, {"diverging": np.zeros(shape, bool)})
            return
        yield from self._kept(*self._warm_up())

    def _kept(self, chains: list[_Chain], geometry: Geometry) -> Iterator[Draws]:
        """Whenever too many transitions have diverged, the step is shortened."""
        wanted, most = self.options.first_draws, self.options.draws or MOST
        shortest = SHORTEST * chains[0].step_size
        strides: list[Draws] = []
        while True:
            made = sum(map(_length, strides))
            self.planned = self.done + wanted - made
            strides += self._run(chains, geometry, min(STRIDE, wanted - made), tune=False)
            made = sum(map(_length, strides))
            divergences = sum(each.stats["diverging"].sum() for each in strides)
            needed = ceil(divergences / DIVERGENT / len(chains))
            if needed > wanted and chains[0].step_size > shortest:
                # Divergences in the very first strides mean that the step is much too long.
                for chain in chains:
                    chain.step_size *= 0.5 if made <= 2 * STRIDE else 0.7
                if needed <= min(most, made + wanted):  # going on is quicker than beginning again
                    wanted = needed
                else:
                    strides = []
            elif made == wanted:
                yield _chained(strides)
                if wanted == most or needed > wanted:
                    return
                # An eighth more, so that the checks stay a small part of a long run.
                wanted = min(wanted + max(MORE, wanted // 8), most)
