"""Look for the global optimum: several starts, more wherever they disagree, then the bounds."""

from collections.abc import Sequence

import numpy as np

from cuefit.engine.batch import Batch, Ends, Optima
from cuefit.engine.breeding import bred
from cuefit.engine.descent.solver import FAR, SAME
from cuefit.engine.starts import (
    by_promise,
    data_starts,
    further,
    middle,
    spread,
    users_start,
    varying_signs,
)
from cuefit.models.parameters import Array, Values

ROUGH, FINE = 1e-4, 1e-8
"""Tolerances: of the descents that explore, and of the last one."""
SCREENED = 6
"""Random starts that are evaluated at first. Only the most promising are descended from."""
AGREEING = 3
"""That many descents must find the optimum before the search ends."""
ROUND, SURE_ROUNDS, ROUNDS = 6, 3, 24
"""Rounds of further starts: their size, how many a global search always makes, and the most."""
BREEDINGS, AS_GOOD = 5, 0.02
"""A rugged likelihood is searched afresh until two searches end so close, or so many times."""
ROUGHLY_AS_GOOD = 0.2
"""Two descents by the gradient alone, which stop sooner, agree if they end so close."""
MANY_PARAMETERS = 6
"""With more than this, a few starts too often agree on the wrong optimum."""
MANY_PROBES = 256
"""With fewer than this, a likelihood has more optima than a model's own starts foresee."""
IDLE = 0.01
"""The information below which a coordinate hardly matters."""


def search(batch: Batch, nested: Sequence[Sequence[Values]]) -> Optima:
    """`nested` holds, for each problem, the solutions of the models that this one contains."""
    given, pool = data_starts(batch), _Pool(batch)
    if all(slot.fixed is not None for slot in batch.layout.slots):
        return finish(batch, batch.encode(given, middle(batch))[:, 0], np.ones(len(batch), bool))
    effort = _effort(batch, len(given[0]))
    starts = _first_starts(batch, given, effort, len(nested[0]))
    pool.descend(pool.everyone, starts[:, :1])  # alone, so that the others have a rival
    others = [starts[:, 1:], *required_starts(batch, nested, pool.best[:, None])]
    pool.descend(pool.everyone, np.concatenate(others, axis=1))
    thorough = effort in ("global", "rugged")
    affordable = (thorough or not batch.large) and not batch.many_coordinates
    _try_special_cases(batch, pool, as_starts=affordable)
    if batch.candidate.starts:
        pool.descend(pool.everyone, spread(batch, batch.candidate.starts))

    if effort == "rugged":
        confirmed = _breed_until_repeated(batch, pool)
    elif batch.many_coordinates:  # each descent takes seconds
        confirmed = (pool.losses < pool.least[:, None] + ROUGHLY_AS_GOOD).sum(1) > 1
    else:
        unsure = batch.layout.n_parameters > MANY_PARAMETERS and starts.shape[1] > 1
        _more_rounds(batch, pool, effort, SURE_ROUNDS if effort == "global" else int(unsure))
        confirmed = None
    _try_whole_numbers(batch, pool)
    if thorough and not batch.many_coordinates:
        _leave_bounds(batch, pool)
    _flip_signs(batch, pool)
    if confirmed is None:
        confirmed = ~pool.unsettled() | (effort == "local")
    return finish(batch, pool.best, confirmed)


def _effort(batch: Batch, n_starts: int) -> str:
    """The search that the model declares, or a wider one where its grounds do not hold."""
    slots, model = batch.layout.slots, batch.candidate.model
    if model.search == "global" and model.learns and batch.side_by_side:
        return "rugged"
    if model.search == "global" or any(slot.tie for slot in slots) or varying_signs(batch):
        return "global"
    constrained = any(not slot.free or slot.bounded or slot.name != slot.member for slot in slots)
    rough = n_starts > 1 and len(batch.problems[0].inputs.probes) < MANY_PROBES
    wider = model.search == "adaptive" or constrained or rough or batch.candidate.starts
    return "adaptive" if wider else "local"


def _first_starts(batch: Batch, given: list[list[Values]], effort: str, n_nested: int) -> Array:
    """The model's own, the most promising first, and enough random ones to check them."""
    own = by_promise(batch, batch.encode(given, middle(batch)))
    wanted = AGREEING + 1 - own.shape[1] - n_nested
    if effort == "local":
        return own[:, :AGREEING]
    if batch.many_coordinates:
        return np.concatenate([own, spread(batch, 1)], axis=1)[:, :2]
    if effort == "rugged" or (batch.large and own.shape[1] >= AGREEING):
        return own
    random, half = spread(batch, SCREENED), SCREENED // 2
    # Half of them take what the data say of some parameters, and spread only the others.
    random[:, :half] = batch.encode([each[:1] * half for each in given], random[:, :half])
    return np.concatenate([own, by_promise(batch, random)[:, : max(wanted, 1)]], axis=1)


def required_starts(batch: Batch, nested: Sequence[Sequence[Values]], best: Array) -> list[Array]:
    """The user's start, and the fits of the simpler models that this one must not fall behind."""
    named = [[*each, *users_start(batch)] for each in nested]
    return [batch.encode(named, best)] if named[0] else []


def _try_special_cases(batch: Batch, pool: "_Pool", as_starts: bool) -> None:
    """Descend from each one's optimum: always if `as_starts`, and else where it is better."""
    for special in batch.candidate.model.special_cases:
        rival = np.inf if as_starts else pool.least
        held = special_case(batch, special, pool.best, rival)
        better = np.flatnonzero(held.loss < rival)
        pool.descend(better, held.points[better, None])


def _more_rounds(batch: Batch, pool: "_Pool", effort: str, sure_rounds: int) -> None:
    """For everyone at first, and then for the problems that are still in doubt."""
    improved = np.zeros(len(batch), bool)
    for turn in range(1, ROUNDS + 1):
        doubt = improved if effort == "local" else pool.unsettled()
        problems, before = np.flatnonzero(doubt | (turn <= sure_rounds)), pool.least.copy()
        if not len(problems):
            return
        pool.descend(problems, further(batch, pool.best, ROUND, turn)[problems])
        improved = pool.least < before - SAME


def _breed_until_repeated(batch: Batch, pool: "_Pool") -> Array:
    """For each problem, whether two independent searches ended at its best loss."""
    ends, repeated = np.full((len(batch), BREEDINGS), np.inf), np.zeros(len(batch), bool)
    for turn in range(BREEDINGS):
        if repeated.all():
            break
        problems = np.flatnonzero(~repeated)
        ends[problems, turn] = pool.descend(problems, bred(batch, problems, turn))
        repeated = (ends <= pool.least[:, None] + AS_GOOD).sum(1) > 1
    return repeated


def _try_whole_numbers(batch: Batch, pool: "_Pool") -> None:
    for place in batch.layout.whole:
        slot, (low, high) = batch.layout.slots[place], batch.box[:, :, place]
        starts = np.repeat(pool.best[:, None], int(slot.high - slot.low) + 1, axis=1)
        starts[..., place] = np.linspace(low, high, starts.shape[1], axis=1)
        pool.descend(pool.everyone, starts, as_evidence=False)


def _flip_signs(batch: Batch, pool: "_Pool") -> None:
    """Each sign that varies by condition, in turn, twice over."""
    signs = varying_signs(batch)
    for place in [i for i, slot in enumerate(batch.layout.slots) if slot.name in signs] * 2:
        flipped = pool.best.copy()
        flipped[:, place] = np.where(flipped[:, place] < 0, 1, -1)
        pool.descend(pool.everyone, flipped[:, None])


def _leave_bounds(batch: Batch, pool: "_Pool") -> None:
    """Try far values of each coordinate that a bound of another has made idle.

    A blend's weight of 0, say, switches its rule off. Whether it pays to leave that bound then
    depends on the rule's parameters, which no descent will move.
    """
    points, moving = pool.best.copy(), batch.layout.n_moving
    on_bound = ((points <= batch.box[0]) | (points >= batch.box[1]))[:, :moving]
    idle = np.einsum("cii->ci", batch.at(points).information) < 1e-12
    idle &= ~on_bound & on_bound.any(1, keepdims=True)
    low, high = batch.typical
    far = np.clip([low - 5 * (high - low), high + 5 * (high - low)], *batch.box)
    for slot in np.flatnonzero(idle.any(0)):
        problems = np.flatnonzero(idle[:, slot])
        starts = np.stack([points[problems]] * 2, axis=1)
        starts[..., slot] = far[:, problems, slot].T
        pool.descend(problems, starts, as_evidence=False)


class _Pool:
    """Where each problem's descents have ended."""

    def __init__(self, batch: Batch):
        self.batch, self.best = batch, middle(batch)[:, 0]
        self.everyone = np.arange(len(batch))
        self.least = np.full(len(batch), np.inf)
        self.losses = np.empty((len(batch), 0))
        """NaN where a problem sat a round out, or a descent did not converge."""
        self.creeping = np.empty((len(batch), 0))
        """Of those that did not, which on a long ridge may be all."""

    def descend(self, problems: Array, starts: Array, as_evidence: bool = True) -> Array:
        """The least loss that each of these problems reached from its starts.

        Starts next to the best point are no evidence that it is the optimum.
        """
        count = starts.shape[1]
        if not count * len(problems):
            return np.full(len(problems), np.inf)
        jobs = np.repeat(problems, count)
        reached = self.batch.descend(jobs, np.concatenate(starts), 100, ROUGH, self.least[jobs])
        if as_evidence:
            losses = np.full((len(self.batch), count), np.nan)
            losses[problems] = np.where(reached.converged, reached.loss, np.nan).reshape(-1, count)
            self.losses = np.concatenate([self.losses, losses], axis=1)
            losses[problems] = np.where(reached.converged, np.nan, reached.loss).reshape(-1, count)
            self.creeping = np.concatenate([self.creeping, losses], axis=1)
        winner = np.arange(len(problems)) * count + reached.loss.reshape(-1, count).argmin(1)
        won = reached.loss[winner] < self.least[problems]
        self.best[problems[won]] = reached.points[winner[won]]
        self.least[problems[won]] = reached.loss[winner[won]]
        return reached.loss[winner]

    def unsettled(self) -> Array:
        """Whether another optimum is likely, given how many the descents so far have found.

        Of optima that are near the best, the descents needed grow with the square of the number.
        """
        excess = np.sort(self.losses, axis=1) - self.least[:, None]
        near = excess < FAR
        optima = 1 + (near[:, 1:] & (np.diff(excess, axis=1) > SAME)).sum(1)
        nearly = (self.creeping < self.least[:, None] + 0.1).sum(1)
        enough = near.sum(1) + nearly >= optima * (optima + 2)
        hits = (excess < SAME).sum(1) + nearly
        return np.isfinite(self.least) & ~(enough & (hits >= AGREEING))


def special_case(batch: Batch, special: Values, start: Array, rival: Array = np.inf) -> Ends:
    """The best point found with some parameters held at the values of a simpler model."""
    held = np.zeros(len(batch.layout.slots), bool)
    for name in special:
        held[batch.layout.blocks[name].index] = True
    start = batch.encode([[special]] * len(batch), start[:, None])[:, 0]
    return batch.descend(np.arange(len(batch)), start, 100, ROUGH, rival, held)


def finish(batch: Batch, points: Array, confirmed: Array) -> Optima:
    problems = np.arange(len(batch))
    if batch.many_coordinates:  # the last digits would take longer than all the rest
        settled = batch.descend(problems, points, 2000, ROUGH)
        return batch.at(settled.points)._replace(converged=settled.converged, confirmed=confirmed)
    settled = batch.descend(problems, points, 2000, FINE)
    polished = batch.descend(problems, settled.points, 5, 1e-14)  # the last digits of the estimates
    found = batch.at(polished.points)
    if ((points := _onto_bounds(batch, found)) != found.points).any():
        found = batch.at(points)
    return found._replace(converged=settled.converged, confirmed=confirmed)


def _onto_bounds(batch: Batch, found: Optima) -> Array:
    """Move a coordinate onto its bound where the loss only creeps towards its value there.

    With perfect separation, say, a smaller noise is always better, by less than rounding. A
    coordinate that is as good at both of its bounds does not matter, and stays.
    """
    points, loss, moving = found.points.copy(), found.loss, batch.layout.n_moving
    inside = ((points > batch.box[0]) & (points < batch.box[1]))[:, :moving]
    idle = np.einsum("cii->ci", found.information) < IDLE
    near = batch.near_bounds(points)[:, :moving]
    for slot in np.flatnonzero((inside & (idle | near)).any(0)):
        problems = np.flatnonzero((inside & (idle | near))[:, slot])
        trials = np.stack([points[problems]] * 2)
        trials[..., slot] = batch.box[:, problems, slot]
        finite = np.isfinite(trials[..., slot])
        trials[..., slot] = np.where(finite, trials[..., slot], points[problems, slot])
        tried = batch.evaluate(np.tile(problems, 2), np.concatenate(trials)).reshape(2, -1)
        as_good = finite & (tried <= loss[problems] + 1e-9)
        side, moved = np.nonzero(as_good & ~as_good[::-1])
        points[problems[moved]] = trials[side, moved]
    return points
