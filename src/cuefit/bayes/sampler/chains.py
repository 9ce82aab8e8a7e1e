"""Tune and run the chains of a hierarchy, one chain to a thread."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil
from time import perf_counter
from typing import Any, NamedTuple

import jax
import numpy as np

from cuefit.bayes.diagnostics import DIVERGENT
from cuefit.bayes.hierarchy import Hierarchy, Population
from cuefit.bayes.sampler.approximation import approximate
from cuefit.bayes.sampler.geometry import Geometry, State, learnt
from cuefit.bayes.sampler.jumps import Jumps, jump, regrouped
from cuefit.bayes.sampler.transition import MOST_DOUBLINGS, Chance, Draws, Limits, transition
from cuefit.bayes.settings import Sampling
from cuefit.errors import InputError
from cuefit.execution.runtime import compiled, numerics
from cuefit.execution.workers import spread_out
from cuefit.models.parameters import Array
from cuefit.models.similarity import for_gradients

FIRST_STEP = 0.1
"""A cautious step size for coordinates that are about standard normal. Tuning soon lengthens it."""
STRIDE = 25
"""Steps of one chain between two looks at the divergences."""
PATIENCE = 1.0
"""About so many seconds pass between two reports of progress."""
MORE, MOST = 50, 2000
"""Draws per chain: the fewest added at a time, and the most in all."""
MOST_HALVINGS = 7
"""Of a single step that meets a wall."""
SHORTEST = 1 / 16
"""The share of its tuned size down to which divergences shorten the step."""
STALLED = 0.06
"""A step of NUTS so short that its trajectories take a hundred gradients or more."""
NIMBLE = 0.015
"""Jumps get on if so many a round move every effect of three people in four."""


class Gait(NamedTuple):
    """What one step of a chain consists of, besides a round of far jumps."""

    doublings: int
    """The most of the NUTS trajectory."""
    near_rounds: int = 0


SCOUTING = Gait(6)
"""Until the geometry is first learnt. Longer trajectories would teach it little more."""
GLIDING = Gait(MOST_DOUBLINGS)
JUMPING = Gait(5, near_rounds=12)
"""NUTS is cut short, and most of the time goes to near jumps."""


@dataclass
class _Chain:
    state: State
    rng: np.random.Generator
    step_size: float
    tuned: int | None = None
    """The steps since tuning last began, or None if the step size is to stay."""
    moves: Array = 0
    """`(people, effects)`: how many far jumps have moved each."""

    def tune(self, excess: float) -> None:
        """Robbins and Monro's search for the step size at which acceptance has no `excess`."""
        if self.tuned is not None:
            self.step_size *= np.exp(excess * 2 / np.sqrt(self.tuned + 4))
            self.tuned += 1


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
        self.gait = SCOUTING
        self.pace = 1
        """The steps between two reports of progress. The draws do not depend on it."""

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(hierarchy, *arguments)`, compiled."""
        key, bound = (function.__name__, self.hierarchy.key), partial(function, self.hierarchy)
        return jax.device_get(compiled(key, bound, *arguments, small=True)(*arguments))

    def _likelihood(self, at: Array) -> tuple[Array, Array]:
        """Its value and gradient at each draw. In threads, as compiling cannot be interrupted."""
        function = jax.value_and_grad(Hierarchy.log_likelihood, argnums=1)

        def evaluated(data: Any, draws: Array) -> Any:
            with numerics(), for_gradients():
                return _joined([self._call(function, each, data) for each in draws], np.array)

        halves = dict(spread_out(evaluated, self.hierarchy.data, np.array_split(at, 2)))
        return _joined([halves[0], halves[1]], np.concatenate)

    def _step(self, chain: _Chain, geometry: Geometry, *given: Any) -> Draws:
        """`given` are the population and the data."""
        gait, rng = self.gait, chain.rng
        # Split steps would hide from the tuning that the step size is too long.
        halvings = MOST_HALVINGS if chain.tuned is None else 0
        limits = Limits(float(chain.step_size), gait.doublings, halvings)
        chance = Chance.drawn(chain.state, rng)
        state, stats = self._call(transition, chain.state, chance, limits, geometry, *given)
        chain.tune(stats["acceptance_rate"] - self.options.acceptance)
        for near in [False] + [True] * gait.near_rounds:
            e, moves = self._call(jump, state, Jumps.drawn(state.e.shape, rng, near), *given)
            state = regrouped(state._replace(e=e), self.population, rng)
            chain.moves += 0 if near else moves
        chain.state = state
        return Draws(state, stats)

    def _advance(self, work: tuple[Geometry, int], chain: _Chain) -> Draws:
        geometry, count = work
        with numerics():
            given = jax.device_put((geometry, self.population, self.hierarchy.data))
            return _joined([self._step(chain, *given) for _ in range(count)], np.stack)

    def _run(self, chains: list[_Chain], geometry: Geometry, count: int, tune: bool) -> list[Draws]:
        """`count` steps of every chain, in parts."""
        for chain in chains:
            chain.tuned = 0 if tune else None
        parts = []
        while count:
            steps, began = min(self.pace, count), perf_counter()
            finished = dict(spread_out(self._advance, (geometry, steps), chains))
            parts.append(_joined([finished[i] for i in range(len(chains))], np.stack))
            self.pace = ceil(steps * PATIENCE / (perf_counter() - began))
            self.done, count = self.done + steps, count - steps
            self.stepped(self.done, self.planned)
        return parts

    def _begin(self) -> tuple[list[_Chain], Geometry]:
        hierarchy, population, seen = self.hierarchy, self.population, self.hierarchy.seen
        fits = hierarchy.per_person(hierarchy.coordinates.starts)
        geometry, drawn, _ = approximate(self._likelihood, fits, seen, population, self.rng)
        _, slopes = self._likelihood(population.people(*drawn))
        if not np.isfinite(slopes).all(-1).any(0).all():
            raise InputError(
                f"Model {hierarchy.candidate.name!r} has no finite gradient near its best "
                "fits. Try it with cuefit.check_model, or narrow its parameters with --bounds."
            )
        chains = []
        for i, rng in enumerate(self.rng.spawn(self.options.chains)):
            state = State(*(each[i % len(each)] for each in drawn))
            # R-hat can only tell of trouble if the chains begin apart.
            chains.append(_Chain(geometry.scattered(state, population, rng), rng, FIRST_STEP))
        return chains, geometry

    def _learn(self, chains: list[_Chain], geometry: Geometry, count: int) -> Geometry:
        """The geometry that suits so many further steps, without their first quarter."""
        state = _chained(self._run(chains, geometry, count, tune=True)).state
        late = State(*(np.concatenate(each[:, count // 4 :]) for each in state))
        if len(late.mean) <= 3 * late.mean.shape[1]:  # too few draws for a covariance
            return geometry
        _, slopes = self._likelihood(self.population.people(*late))
        return learnt(late, slopes, self.hierarchy.seen, self.population)

    def _gait(self, chains: list[_Chain]) -> Gait:
        """Where NUTS stalls although far jumps get on, the posterior is wide but has cliffs.

        Where both are slow it is a thin ridge, which only long trajectories can follow.
        """
        stalled = np.median([chain.step_size for chain in chains]) < STALLED
        moves = np.mean([chain.moves for chain in chains], axis=0) / self.done
        nimble = np.quantile(moves.min(1, initial=np.inf), 0.25) >= NIMBLE
        return JUMPING if stalled and nimble else GLIDING

    def _warm_up(self, chains: list[_Chain], geometry: Geometry) -> Geometry:
        """A short window and a long one teach the geometry. The rest tunes only the step size."""
        short, long = self.options.warmup // 4, self.options.warmup * 3 // 5
        for count in (short, long):
            geometry = self._learn(chains, geometry, count)
            self.gait = self._gait(chains)
        last = _chained(self._run(chains, geometry, self.options.warmup - short - long, tune=True))
        sizes = last.stats["step_size"]
        for chain in chains:
            chain.step_size = np.median(sizes[:, sizes.shape[1] // 2 :])
        return geometry

    def draws(self) -> Iterator[Draws]:
        """All the draws so far, for as long as more are asked for and allowed."""
        if not self.hierarchy.coordinates.axes:
            shape = (self.options.chains, self.options.first_draws)
            empty = np.empty((*shape, 0))
            nothing = State(empty, empty, np.empty((*shape, len(self.hierarchy.people), 0)))
            yield Draws(nothing, {"diverging": np.zeros(shape, bool)})
            return
        self.stepped(self.done, self.planned)
        chains, geometry = self._begin()
        yield from self._kept(chains, self._warm_up(chains, geometry))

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
