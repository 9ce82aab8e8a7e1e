"""Estimation by rules and baselines. None of them needs compiling."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from cuefit.errors import InputError
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import Model, model
from cuefit.models.papers import HELVERSEN_2009
from cuefit.models.parameters import Array, Parameter, Range, Scales, Values

HELVERSEN_2008 = (
    "von Helversen, B., & Rieskamp, J. (2008). The mapping model: A cognitive theory of "
    "quantitative estimation. Journal of Experimental Psychology: General, 137, 73-96."
)
HERTWIG = (
    "Hertwig, R., Hoffrage, U., & Sparr, R. (2012). How estimation can benefit from an imbalanced"
    " world. In P. M. Todd & G. Gigerenzer (Eds.), Ecological rationality: Intelligence in the "
    "world. Oxford University Press."
)

USUAL_BINS, MOST_BINS = 7, 12

Directions = tuple[int, ...] | None


def weighted_regression(columns: Array, target: Array, weight: Array) -> tuple[Array, Array]:
    """Intercept and slopes. Where they are not unique: the smallest standardised slopes."""
    share = weight / weight.sum()
    center, mean, root = share @ columns, share @ target, np.sqrt(share)
    centered = (columns - center) * root[:, None]
    size = np.linalg.norm(centered, axis=0)
    size[np.ptp(columns[weight > 0], axis=0) == 0] = np.inf
    slopes = np.linalg.lstsq(centered / size, (target - mean) * root, rcond=1e-10)[0] / size
    return mean - center @ slopes, slopes


def _cue_scores(x: Inputs, known: Array, directions: Directions) -> tuple[Array, Array]:
    """The probes' and the known exemplars' cues, from 0 to 1, turned so that 1 is positive.

    A cue is rescaled by its training range.
    """
    cues = x.exemplars[known]
    # A cue that training never varied still has two values among the probes.
    varied = np.ptp(cues, axis=0) > 0
    low = np.where(varied, cues.min(0), np.minimum(cues.min(0), x.probes.min(0)))
    high = np.where(varied, cues.max(0), np.maximum(cues.max(0), x.probes.max(0)))
    low = np.where((high == low) & (high > 0), 0, low)  # a constant cue is present if above 0
    width = np.where(high > low, high - low, 1)
    probes, cues = (x.probes - low) / width, (cues - low) / width
    negative = _negative(cues, x.criterion[known], directions)
    return np.where(negative, 1 - probes, probes), np.where(negative, 1 - cues, cues)


def _turned_cues(x: Inputs, known: Array, directions: Directions) -> tuple[Array, Array]:
    """The same in the cues' own units."""
    cues = x.exemplars[known]
    span = np.where(np.ptp(cues, axis=0) > 0, np.ptp(cues, axis=0), 1)
    sign = np.where(_negative(cues / span, x.criterion[known], directions), -1, 1)
    return sign * x.probes, sign * cues


def _negative(cues: Array, criterion: Array, directions: Directions) -> Array:
    """Without directions: whether a cue's correlation with the criterion is below 0."""
    if directions is None:
        covariance = (criterion - criterion.mean()) @ (cues - cues.mean(0))
        return covariance < -1e-9 * np.ptp(criterion)
    if len(directions) != cues.shape[1]:
        raise InputError(f"--directions has {len(directions)} signs for {cues.shape[1]} cues.")
    return np.array(directions) < 0


def _by_memory(
    rule: Callable[[Array, Array, Array], Array],
    directions: Directions,
    x: Inputs,
    empty: Array,
    scores: Callable[..., tuple[Array, Array]] = _cue_scores,
) -> Array:
    """Apply `rule(probes, cues, criterion)` to what each probe may remember."""
    answers = np.full(len(x.probes), empty, dtype=float)
    for rows, known in x.memories():
        if known.any():
            probes, cues = scores(x, known, directions)
            answers[rows] = rule(probes[rows], cues, x.criterion[known])
    return answers


def _typical_values(probes: Array, cues: Array, criterion: Array, bins: int) -> Array:
    if np.isin(cues, (0, 1)).all():
        return _medians(probes.sum(1), cues.sum(1), criterion)
    return _binned_values(probes, cues, criterion, bins)


def _binned_values(probes: Array, cues: Array, criterion: Array, bins: int) -> Array:
    scores = cues.mean(1)
    edges = np.linspace(scores.min(), scores.max(), bins + 1)[1:-1] - 1e-9 * abs(cues).max()
    return _medians(np.digitize(probes.mean(1), edges), np.digitize(scores, edges), criterion)


def _medians(asked: Array, stored: Array, criterion: Array) -> Array:
    """Of each asked category. An empty one takes the mean of the nearest on each side."""
    filled = np.unique(stored)
    medians = np.array([np.median(criterion[stored == category]) for category in filled])
    below = (np.searchsorted(filled, asked, side="right") - 1).clip(0)
    above = np.searchsorted(filled, asked).clip(max=len(filled) - 1)
    return (medians[below] + medians[above]) / 2


def _first_absent_cue(probes: Array, cues: Array, criterion: Array) -> Array:
    absent = cues < 0.5
    usable = np.flatnonzero(absent.any(0))
    means = criterion @ absent[:, usable] / absent[:, usable].sum(0)
    # To whole numbers, a criterion that runs from 0 to 1 would be rounded away.
    digits = next((d for d in range(12) if np.allclose(criterion.round(d), criterion, 1e-9, 0)), 12)
    means = np.floor(means * 10**digits + 0.5) / 10**digits
    answers = np.full(len(probes), criterion.max())
    for position in np.argsort(-means):
        answers[probes[:, usable[position]] < 0.5] = means[position]
    return answers


def _looked_up(p: Values, x: Inputs) -> Array:
    return x.prepared


def _table(
    name: str, about: str, references: list[str], prepare: Callable[[Inputs], Array]
) -> Model:
    """A model without parameters, whose estimates follow from memory alone."""
    return Model(
        name,
        _looked_up,
        task="estimation",
        prepare=prepare,
        search="exact",
        unit_free=True,
        strategy="rule",
        about=about,
        references=references,
    )


@cache
def mapping(
    directions: Directions = None, bins: int | None = None, unscaled: bool = False
) -> Model:
    """The median criterion of the distinct training objects with the probe's cue sum."""
    if unscaled and not bins:
        return _mapping_with_free_bins(directions)
    rule, scores = (_binned_values, _turned_cues) if unscaled else (_typical_values, _cue_scores)
    rule = partial(rule, bins=bins or USUAL_BINS)
    table = _table(
        "mapping",
        "The typical criterion of objects with as many positive cues.",
        [HELVERSEN_2008, HELVERSEN_2009],
        lambda x: _by_memory(rule, directions, x, x.first_guess, scores),
    )
    return replace(table, unit_free=not unscaled, options={"bins": bins or USUAL_BINS})


def _mapping_with_free_bins(directions: Directions) -> Model:
    counts = np.arange(2, MOST_BINS + 1)

    def tables(x: Inputs) -> Array:
        """`(probes, counts)`: the estimates with each number of bins."""
        rules = (partial(_binned_values, bins=bins) for bins in counts.tolist())
        return np.column_stack(
            [_by_memory(r, directions, x, x.first_guess, _turned_cues) for r in rules]
        )

    def least_squares(x: Inputs, seen: Seen) -> Sequence[Values]:
        return [{"bins": counts[(seen.n @ (x.prepared - seen.mean[:, None]) ** 2).argmin()] * 1.0}]

    @model(
        task="estimation",
        parameters={"bins": Range(2, MOST_BINS, whole=True)},
        prepare=tables,
        start=least_squares,
        search="exact",
        strategy="rule",
        references=[HELVERSEN_2008],
    )
    def mapping(p: Values, x: Inputs) -> Array:
        """The typical criterion of objects whose mean cue value falls into the same bin."""
        return x.prepared @ x.xp.maximum(1 - abs(p["bins"] - counts), 0)

    return mapping


@cache
def quickest(directions: Directions = None) -> Model:
    """The rounded mean criterion of the objects that lack the probe's most telling absent cue."""
    return _table(
        "quickest",
        "The typical criterion of the first absent cue.",
        [HERTWIG],
        lambda x: _by_memory(_first_absent_cue, directions, x, x.first_guess),
    )


def _mean_criterion(x: Inputs) -> Array:
    total, weighted = x.remembered_sum(np.c_[np.ones_like(x.criterion), x.criterion]).T
    return np.divide(weighted, total, out=np.full_like(total, x.first_guess), where=total > 0)


mean = replace(
    _table("mean", "The baseline: the mean training criterion.", [HELVERSEN_2009], _mean_criterion),
    strategy="guessing",
    takes_distances=True,
)


def _intercept_origin(scales: Scales, p: Values) -> Array:
    return scales.response_center - (p["b"] * scales.center).sum(-1, keepdims=True)


def _response_unit(scales: Scales, p: Values) -> Array:
    return scales.response_spread


LINEAR: dict[str, Parameter] = {
    "intercept": Range(typical=(-0.3, 0.3), unit=_response_unit, origin=_intercept_origin),
    "b": Range(typical=(-1, 1), per="feature", unit=lambda s, p: s.response_spread / s.spread),
}


def _least_squares(x: Inputs, seen: Seen) -> Sequence[Values]:
    intercept, slopes = weighted_regression(x.probes, seen.mean, seen.n)
    return [{"intercept": intercept, "b": slopes}]


@model(
    task="estimation",
    parameters=LINEAR,
    memory="none",
    start=_least_squares,
    search="exact",
    strategy="rule",
    references=[HELVERSEN_2009],
)
def regression(p: Values, x: Inputs) -> Array:
    """A weighted sum of the cues."""
    return p["intercept"] + x.probes @ p["b"]


@cache
def unit_weight(directions: Directions = None) -> Model:
    def cue_sums(x: Inputs) -> Array:
        return _by_memory(lambda probes, *_: probes.sum(1), directions, x, x.probes.shape[1] / 2)

    def least_squares(x: Inputs, seen: Seen) -> Sequence[Values]:
        intercept, (slope,) = weighted_regression(x.prepared[:, None], seen.mean, seen.n)
        return [{"intercept": intercept, "slope": slope}]

    @model(
        task="estimation",
        parameters={
            "intercept": Range(
                typical=(-2, 0), unit=_response_unit, origin=lambda s, p: s.response_center
            ),
            "slope": Range(typical=(0, 1), unit=_response_unit),
        },
        unit_free=True,
        prepare=cue_sums,
        start=least_squares,
        search="exact",
        strategy="rule",
        references=[HELVERSEN_2009],
    )
    def unit_weight(p: Values, x: Inputs) -> Array:
        """A straight line in the number of positive cues."""
        return p["intercept"] + p["slope"] * x.prepared

    return unit_weight
