"""Look for the global optimum: several starts, more wherever they disagree, then the bounds."""

from collections.abc import Sequence

import numpy as np

from cuefit.engine.batch import Batch, Optima
from cuefit.engine.candidate import flat
from cuefit.engine.solver import FAR, SAME
from cuefit.models.parameters import Array, Sign, Values

ROUGH, FINE = 1e-4, 1e-8
"""Tolerances: of the descents that explore, and of the last one."""
SCREENED = 6
"""Random starts that are evaluated at first. Only the most promising are descended from."""
AGREEING = 3
"""That many descents must find the optimum before the search ends."""
ROUND, SURE_ROUNDS, ROUNDS = 6, 3, 24
"""Rounds of further starts: their size, how many a global search always makes, and the most."""
MANY_PARAMETERS = 6
"""With more than this, a few starts too often agree on the wrong optimum."""
MANY_PROBES = 256
"""With fewer than this, a likelihood has more optima than a model's own starts foresee."""
IDLE = 0.01
"""The information below which a coordinate hardly matters."""


def spread(batch: Batch, count: int, turn: int = 0) -> Array:
    """A seeded Latin hypercube over the typical values, alike for every problem and condition."""
    signs = _varying_signs(batch)  # no descent can part them, so their starts must differ
    members = {member: i for i, member in enumerate([*batch.layout.where, *signs])}
    columns = [members[s.name if s.name in signs else s.member] for s in batch.layout.slots]
    rng = np.random.default_rng([batch.candidate.seed, turn])
    strata = rng.permuted(np.tile(np.arange(count)[:, None], len(members)), axis=0)
    cube = (strata + rng.random(strata.shape)) / count
    low, high = batch.typical[:, :, None]
    return low + cube[:, columns] * (high - low)


def _varying_signs(batch: Batch) -> list[str]:
    blocks = [b for b in batch.layout.blocks.values() if isinstance(b.declared, Sign)]
    slots = (slot for block in blocks for row in block.slots for slot in row)
    return list(dict.fromkeys(s.name for s in slots if s.free and s.name != s.member))


def middle(batch: Batch) -> Array:
    return batch.typical.mean(0)[:, None]


def data_starts(batch: Batch) -> list[list[Values]]:
    start, seen = batch.candidate.model.start, batch.candidate.response.seen
    if start is None:
        return [[{}]] * len(batch)
    return [list(start(flat(each.inputs), seen(each.observed))) for each in batch.reduced]


def users_start(batch: Batch) -> list[Values]:
    if all(slot.start is None for slot in batch.layout.slots):
        return []
    blocks = batch.layout.blocks.items()
    return [{n: np.array([[s.start for s in row] for row in b.slots], float) for n, b in blocks}]


def search(batch: Batch, nested: Sequence[Sequence[Values]]) -> Optima:
    """`nested` holds, for each problem, the solutions of the models that this one contains."""
    slots, candidate, everyone = batch.layout.slots, batch.candidate, np.arange(len(batch))
    given = data_starts(batch)
    starts, pool = batch.encode(given, middle(batch)), _Pool(batch)
    if all(slot.fixed is not None for slot in slots):
        return finish(batch, starts[:, 0], np.ones(len(batch), bool))
    effort, starts = _effort(batch, len(given[0])), _by_promise(batch, starts)
    if effort == "local":
        starts = starts[:, :AGREEING]
    else:
        random, half = spread(batch, SCREENED), SCREENED // 2
        # Half of them take what the data say of some parameters, and spread only the others.
        random[:, :half] = batch.encode([each[:1] * half for each in given], random[:, :half])
        wanted = AGREEING + 1 - starts.shape[1] - len(nested[0])
        starts = np.concatenate([starts, _by_promise(batch, random)[:, : max(wanted, 1)]], axis=1)

    pool.descend(everyone, starts[:, :1])  # alone, so that the others have a rival
    required, leader = [[*each, *users_start(batch)] for each in nested], pool.best[:, None]
    others = [batch.encode(required, leader)] if required[0] else []
    others += [special_case(batch, each, leader) for each in candidate.model.special_cases]
    pool.descend(everyone, np.concatenate([starts[:, 1:], *others], axis=1))
    if candidate.starts:
        pool.descend(everyone, spread(batch, candidate.starts))
    sure = 1 if batch.layout.n_parameters > MANY_PARAMETERS and starts.shape[1] > 1 else 0
    sure = SURE_ROUNDS if effort == "global" else sure
    improved = np.zeros(len(batch), bool)
    for turn in range(1, ROUNDS + 1):
        doubt = improved if effort == "local" else pool.unsettled()
        problems, before = np.flatnonzero(doubt | (turn <= sure)), pool.least.copy()
        if not len(problems):
            break
        pool.descend(problems, _further(batch, pool.best, turn)[problems])
        improved = pool.least < before - SAME
    for slot in batch.layout.whole:
        starts = np.repeat(pool.best[:, None], int(slots[slot].high - slots[slot].low) + 1, axis=1)
        low, high = batch.box[:, :, slot]
        starts[..., slot] = np.linspace(low, high, starts.shape[1], axis=1)
        pool.descend(everyone, starts, as_evidence=False)
    if effort == "global":
        _leave_bounds(batch, pool)
    signs = _varying_signs(batch)
    for flip in [i for i, slot in enumerate(slots) if slot.name in signs] * 2:
        flipped = pool.best.copy()
        flipped[:, flip] = np.where(flipped[:, flip] < 0, 1, -1)
        pool.descend(everyone, flipped[:, None])
    return finish(batch, pool.best, ~pool.unsettled() | (effort == "local"))


def _effort(batch: Batch, n_starts: int) -> str:
    """The search that the model declares, or a wider one where its grounds do not hold."""
    slots, declared = batch.layout.slots, batch.candidate.model.search
    if declared == "global" or any(slot.tie for slot in slots) or _varying_signs(batch):
        return "global"
    constrained = any(not slot.free or slot.bounded or slot.name != slot.member for slot in slots)
    rough = n_starts > 1 and len(batch.problems[0].inputs.probes) < MANY_PROBES
    wider = declared == "adaptive" or constrained or rough or batch.candidate.starts
    return "adaptive" if wider else "local"


def _by_promise(batch: Batch, starts: Array) -> Array:
    """Each problem's starts, the lowest loss first."""
    if starts.shape[1] == 1:
        return starts
    loss = batch.evaluate(np.repeat(np.arange(len(batch)), starts.shape[1]), np.concatenate(starts))
    order = np.argsort(loss.reshape(len(batch), -1), axis=1, kind="stable")
    return np.take_along_axis(starts, order[..., None], axis=1)


def _further(batch: Batch, best: Array, turn: int) -> Array:
    """A round of starts: half afresh, and half the best point with some coordinates changed."""
    rng = np.random.default_rng([batch.candidate.seed, turn, 1])
    fresh, moving = spread(batch, ROUND, turn), batch.layout.n_moving
    shape = fresh.shape[1:]
    # The best optimum is often one in which a parameter is far beyond its typical values.
    wide = np.arange(shape[1]) < moving
    fresh = fresh + wide * (fresh - middle(batch)) * rng.exponential(0.6, (ROUND, 1))
    kept = (rng.random(shape) > 0.35) & (np.arange(ROUND) % 2 == 0)[:, None]
    kept[np.arange(ROUND), rng.integers(max(moving, 1), size=ROUND)] = False
    return np.clip(np.where(kept, best[:, None], fresh), *batch.box[:, :, None])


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
        self.least = np.full(len(batch), np.inf)
        self.losses = np.empty((len(batch), 0))
        """NaN where a problem sat a round out, or a descent did not converge."""
        self.creeping = np.empty((len(batch), 0))
        """Of those that did not, which on a long ridge may be all."""

    def descend(self, problems: Array, starts: Array, as_evidence: bool = True) -> None:
        """Starts next to the best point are no evidence that it is the optimum."""
        count = starts.shape[1]
        if not count * len(problems):
            return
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


def special_case(batch: Batch, special: Values, start: Array) -> Array:
    """The best point found with some parameters held at the values of a simpler model."""
    held = np.zeros(len(batch.layout.slots), bool)
    for name in special:
        held[batch.layout.blocks[name].index] = True
    start = batch.encode([[special]] * len(batch), start)[:, 0]
    return batch.descend(np.arange(len(batch)), start, 100, ROUGH, held=held).points[:, None]


def finish(batch: Batch, points: Array, confirmed: Array) -> Optima:
    problems = np.arange(len(batch))
    settled = batch.descend(problems, points, 2000, FINE)
    polished = batch.descend(problems, settled.points, 5, 1e-14)  # the last digits of the estimates
    found = batch.at(_onto_bounds(batch, polished))
    return found._replace(converged=settled.converged, confirmed=confirmed)


def _onto_bounds(batch: Batch, found: Optima) -> Array:
    """Move a coordinate onto its bound where the loss only creeps towards its value there.

    With perfect separation, say, a smaller noise is always better, by less than rounding. A
    coordinate that is as good at both of its bounds does not matter, and stays.
    """
    points, loss, moving = found.points, found.loss, batch.layout.n_moving
    inside = ((points > batch.box[0]) & (points < batch.box[1]))[:, :moving]
    idle = np.einsum("cii->ci", found.information) < IDLE
    near = (abs(points - batch.box).min(0) < 1e-5)[:, :moving]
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
