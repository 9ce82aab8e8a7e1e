"""The likelihood of everyone's trials, and how people's coordinates derive from the group's.

A person's coordinates are `mean + effects @ (sd[family] * e)`, with `e` standard normal. Each
parameter has an effect of the person. If some people were in several conditions, one that varies
has a further effect of each person in each condition.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.bayes.coordinates import Coordinates
from cuefit.bayes.designs import batched, on_one_design
from cuefit.bayes.frames import layout_for, pooled
from cuefit.bayes.settings import Sampling
from cuefit.engine.candidate import Candidate, Reduced
from cuefit.engine.constraints import setting_for
from cuefit.engine.solve import Solution
from cuefit.execution.runtime import shapes
from cuefit.fitting.plan import Plan
from cuefit.models.parameters import Array, Values
from cuefit.models.similarity import for_same_pairs
from cuefit.problems.problem import Problem


class Unit(NamedTuple):
    """One participant's trials at one level of --by: what maximum likelihood fits on its own."""

    group: int
    """Its row of `study.groups`."""
    person: int
    part: int
    """Its level of --by."""
    problem: Problem
    levels: Array
    """The positions of its problem's conditions among the whole group's."""
    reduced: Reduced


class Population(NamedTuple):
    """Over a person's coordinates: the axes of one level of --by after those of another."""

    effects: Array
    """(coordinates, effects): 1 where an effect shifts a coordinate."""
    family: Array
    """(effects,): which SD each has."""
    prior_mean: Array
    prior_sd: Array
    prior_spread: Array
    """(families,): the scale of each SD's half-normal prior."""

    def people(self, mean: Array, sd: Array, e: Array) -> Array:
        """`e` has an axis of people, which `mean` and `sd` lack."""
        return mean[..., None, :] + (sd[..., None, self.family] * e) @ self.effects.T

    def log_prior(self, mean: Array, sd: Array, e: Array) -> Array:
        """Less a constant."""
        standard = (mean - self.prior_mean) / self.prior_sd, sd / self.prior_spread, e
        return -sum((each**2).sum() for each in standard) / 2


def problems_of(plan: Plan, candidate: Candidate) -> dict[int, Problem]:
    """The groups that have trials to fit."""
    return {
        group: problem
        for group, problem in enumerate(plan.problems(candidate))
        if problem and (problem.answers.count * problem.fitted).any()
    }


class Hierarchy:
    def __init__(
        self, plan: Plan, candidate: Candidate, fits: Sequence[Solution | None], options: Sampling
    ):
        """`fits` solve `problems_of(plan, candidate)`."""
        self.candidate, problems = candidate, problems_of(plan, candidate)
        keys = plan.study.groups.iloc[list(problems)]
        person, self.people = keys["participant"].factorize()
        by = [tuple(row[1:]) for row in keys.itertuples(index=False)]
        self.parts = list(dict.fromkeys(by))
        known = {column: names for column, (_, names) in plan.builder.levels.items()}
        levels = sorted(
            {tuple(each.values()): each for c in problems.values() for each in c.levels}.values(),
            key=lambda level: [known[column].index(name) for column, name in level.items()],
        )
        scales = pooled([candidate.scales(each) for each in problems.values()])
        alike_problems = on_one_design(candidate, list(problems.values()))
        self.units = [
            Unit(
                group,
                person[i],
                self.parts.index(by[i]),
                problem,
                np.array([levels.index(level) for level in problem.levels]),
                candidate.reduced(problem)._replace(scales=scales),
            )
            for i, (group, problem) in enumerate(zip(problems, alike_problems, strict=True))
        ]
        self.layout = layout_for(candidate, levels, scales, options.prior)
        estimates = [self._widened(u, fit) for u, fit in zip(self.units, fits, strict=True)]
        self.coordinates = Coordinates(self.layout, scales, estimates)
        self.names = [candidate.layout(unit.problem.levels).names for unit in self.units]
        """Each unit's parameters."""
        axes = self.coordinates.axes
        self.seen = self.per_person([[a.slot in names for a in axes] for names in self.names]) > 0
        """(people, coordinates): those on which a person's trials bear."""
        self.population, self.families = self._population(options)
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for i, unit in enumerate(self.units):
            alike[shapes(unit.reduced)].append(i)
        self._batches = list(alike.values())
        own = [(unit.part, unit.levels, unit.reduced) for unit in self.units]
        data, self._in_axes = zip(
            *(batched([own[i] for i in members]) for members in self._batches), strict=True
        )
        self.data = jax.device_put(data)
        self.key = (
            candidate.code,
            self.coordinates.signature,
            repr((self._batches, self._in_axes)),
            person.tobytes(),
        )
        """Of its compiled functions."""

    def _widened(self, unit: Unit, fit: Solution | None) -> Values:
        """A unit's estimates in every condition: its own, or else its first."""
        rows = np.zeros(self.layout.n_levels, int)
        rows[unit.levels] = np.arange(len(unit.levels))
        return {name: value[rows] for name, value in fit.values.items()} if fit else {}

    def mirrored(self) -> list[str]:
        """A fault that no diagnostic sees: two modes, between which the chains do not move.

        One person jumps from a cutoff below the stimuli to one above them. A whole group cannot.
        """
        signs = [slot.name for slot in self.coordinates.signs.slots]
        constant = self.candidate.response.is_constant
        who = [self.people[unit.person] for unit in self.units if constant(unit.reduced.observed)]
        if not signs or len(who) < len(self.units) / 2:
            return []
        return [
            f"{', '.join(dict.fromkeys(who))} gave one response only, which either value of "
            f"{', '.join(signs)} explains, and the chains may explore just one: --fix it, or "
            "leave them out"
        ]

    def per_person(self, per_unit: Any) -> Array:
        """From a row over the axes for each unit. Levels of --by that a person lacks get 0."""
        whole = np.zeros((len(self.people), len(self.parts), len(self.coordinates.axes)))
        for unit, row in zip(self.units, per_unit, strict=True):
            whole[unit.person, unit.part] = row
        return whole.reshape(len(self.people), -1)

    def by_part(self, at: Array) -> Array:
        """`(..., coordinates)` as `(..., levels of --by, axes)`."""
        return at.reshape(*at.shape[:-1], len(self.parts), len(self.coordinates.axes))

    def _population(self, options: Sampling) -> tuple[Population, list[str]]:
        axes = self.coordinates.axes * len(self.parts)
        mean, sd = (
            np.tile(each, len(self.parts)) for each in self.coordinates.prior(options.prior)
        )
        effects: list[tuple[Array, str, float]] = []
        for member, family in dict.fromkeys((a.member, a.family) for a in axes if a.family):
            own = np.array([axis.member == member for axis in axes])
            spread = setting_for(options.prior_spread, *self._names_of(family)) or 1.0
            spread *= max(sd[own].max(), 1)  # a user's wide prior says that the default is narrow
            effects.append((own, family, spread))
            if (self.seen[:, own].sum(1) > 1).any():
                effects += [(row, f"{family} by condition", spread) for row in np.diag(own)[own]]
        spreads = {family: spread for _, family, spread in effects}
        # The geometry suits any SD of an earlier effect, and these SDs may well be near 0.
        effects.sort(key=lambda effect: not effect[1].endswith(" by condition"))
        population = Population(
            np.array([row for row, *_ in effects], float).reshape(len(effects), len(axes)).T,
            np.array([list(spreads).index(family) for _, family, _ in effects], int),
            mean,
            sd,
            np.array(list(spreads.values())),
        )
        return population, list(spreads)

    def _names_of(self, family: str) -> list[str]:
        """By which users may name an SD: shares and directions have one for all their members."""
        return [family, *(name for name, (of, _) in self.layout.where.items() if of == family)]

    def own_values(self, at: Array, signs: Array, levels: Array) -> Values:
        """A unit's values, in its own conditions."""
        values = self.coordinates.values(at, signs)
        if self.layout.n_levels == 1:
            return values
        return {name: value[..., levels, :] for name, value in values.items()}

    def log_joint(self, at: Array, data: Any) -> Array:
        """`(units, combinations of signs)`: the log probability of the signs and the trials."""
        coordinates, candidate, at = self.coordinates, self.candidate, self.by_part(at)

        def unit(layout: Any, person: Array, part: Array, levels: Array, reduced: Reduced) -> Array:
            own = person[part]

            def given(signs: Array) -> Array:
                outputs = candidate.outputs(layout, self.own_values(own, signs, levels), reduced)
                prior = coordinates.signs.log_probability(own[coordinates.sign_axes], signs)
                return prior.sum() - candidate.response.terms(outputs, reduced.observed).loss

            combinations = jnp.asarray(coordinates.combinations)
            if len(combinations) == 1:
                return given(combinations[0])[None]
            return jax.vmap(given)(combinations)

        found = []
        for members, arrays, in_axes in zip(self._batches, data, self._in_axes, strict=True):
            layout = candidate.layout(self.units[members[0]].problem.levels)
            people = at[np.array([self.units[i].person for i in members])]
            own = in_axes[-1].inputs
            with for_same_pairs(own.probes is None and own.exemplars is None):
                found.append(jax.vmap(partial(unit, layout), (0, *in_axes))(people, *arrays))
        return jnp.concatenate(found)[np.argsort(np.concatenate(self._batches))]

    def log_likelihoods(self, at: Array, data: Any) -> Array:
        """Of each person's trials at `(people, coordinates)`, with the signs summed out."""
        joint, person = self.log_joint(at, data), np.array([unit.person for unit in self.units])
        units = joint[:, 0] if joint.shape[1] == 1 else jax.nn.logsumexp(joint, axis=1)
        return jax.ops.segment_sum(units, person, len(self.people))

    def log_likelihood(self, at: Array, data: Any) -> Array:
        return self.log_likelihoods(at, data).sum()
