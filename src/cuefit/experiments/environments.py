"""Environments: every stimulus that a study could use, with the feedback that it would get.

Each function returns a table of items, as described in `items.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cuefit.errors import InputError, unknown

MOST_CUES = 10

SHEPARD_TYPES = {
    1: "000 001 010 011",
    2: "000 001 110 111",
    3: "000 001 010 101",
    4: "000 001 010 100",
    5: "000 001 010 111",
    6: "000 011 101 110",
}


def profiles(cues: int, name: str = "cue") -> pd.DataFrame:
    """Every combination of binary cues, indexed by its digits, such as "0110"."""
    if not 1 <= cues <= MOST_CUES:
        raise InputError(f"An environment has 1 to {MOST_CUES} binary cues, not {cues}.")
    rows = list(product((0, 1), repeat=cues))
    index = ["".join(map(str, row)) for row in rows]
    return pd.DataFrame(rows, index=index, columns=[f"{name}{i + 1}" for i in range(cues)])


def additive(weights: Sequence[float], constant: float = 0) -> pd.DataFrame:
    """Every profile of binary cues, with `criterion = constant + sum(weight * cue)`.

    Parameters
    ----------
    weights : sequence of float
        The weight of each cue, for one to ten cues.
    constant : float, default 0
        The criterion when every cue is 0.

    Returns
    -------
    pandas.DataFrame
        Items with the columns `cue1`, `cue2`, ... and `criterion`, indexed by their digits.
    """
    cues = profiles(len(weights))
    return cues.assign(criterion=(constant + cues @ np.array(weights)).round(10))


def multiplicative(weights: Sequence[float], constant: float = 1) -> pd.DataFrame:
    """Every profile of binary cues, with `criterion = constant * exp(sum(weight * cue))`.

    Parameters
    ----------
    weights : sequence of float
        The logarithm of the factor by which each cue multiplies the criterion, for one to ten cues.
    constant : float, default 1
        The criterion when every cue is 0.

    Returns
    -------
    pandas.DataFrame
        Items with the columns `cue1`, `cue2`, ... and `criterion` (to two decimals), indexed by
        their digits.
    """
    cues = profiles(len(weights))
    return cues.assign(criterion=(constant * np.exp(cues @ np.array(weights))).round(2))


def job_candidates() -> pd.DataFrame:
    """Equation 3 of von Helversen and Rieskamp (2009), in whole points.

    C = 0.68 exp((22 c1 + 20 c2 + 17 c3 + 15 c4 + 14 c5 + 12 c6) / 20). The printed 0.68 puts the
    best candidate at 101; 0.677 gives every criterion in the paper's tables.
    """
    table = multiplicative([weight / 20 for weight in (22, 20, 17, 15, 14, 12)], 0.677)
    return table.assign(criterion=table["criterion"].round().astype(int))


def categories(
    stimuli: pd.DataFrame, probabilities: Mapping[str, ArrayLike], frequency: ArrayLike = 1
) -> pd.DataFrame:
    """A category structure, from each stimulus's chance of each feedback and its frequency.

    Parameters
    ----------
    stimuli : pandas.DataFrame
        A row for each stimulus, and a column for each feature.
    probabilities : mapping of str to array-like
        For each category, every stimulus's chance of getting it as feedback. A stimulus's chances
        must add up to 1.
    frequency : array-like, default 1
        How often each stimulus is shown, relative to the others.

    Returns
    -------
    pandas.DataFrame
        Items with `category` and `frequency`: a row for each stimulus and possible feedback.
    """
    stimuli = stimuli.reset_index(drop=True)
    chances = pd.DataFrame(dict(probabilities), index=stimuli.index, dtype=float)
    for row in chances.index[(chances < 0).any(axis=1) | ~np.isclose(chances.to_numpy().sum(1), 1)]:
        given = chances.loc[row].tolist()
        raise InputError(f"Stimulus {row + 1} has probabilities {given}: they must share out 1.")
    parts = [
        stimuli.assign(category=name, frequency=chance * np.asarray(frequency))[chance > 0]
        for name, chance in chances.items()
    ]
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def five_four() -> pd.DataFrame:
    """The 5-4 structure of Medin and Schaffer (1978), with its seven transfer items."""
    members = {"A": "1110 1010 1011 1101 0111", "B": "1100 0110 0001 0000"}
    category = {item: name for name, items in members.items() for item in items.split()}
    table = profiles(4, "feature")
    table = table.loc[[*category, *table.index.difference(list(category))]]
    return table.assign(
        category=[category.get(item, "") for item in table.index],
        set=["training" if item in category else "test" for item in table.index],
        label=["Test/training" if item in category else "Test/new" for item in table.index],
    )


def shepard(kind: int) -> pd.DataFrame:
    """Type 1 to 6 of Shepard, Hovland and Jenkins (1961)."""
    if kind not in SHEPARD_TYPES:
        raise InputError(f"The Shepard types are 1 to 6, not {kind!r}.")
    table = profiles(3, "feature")
    return table.assign(category=np.where(table.index.isin(SHEPARD_TYPES[kind].split()), "A", "B"))


def normal_categories(
    rotation: float = 0, size: int = 100, d_prime: float = 4, seed: int = 0
) -> pd.DataFrame:
    """Two bivariate normal categories of lines, with `size` members each, around (50, 50).

    The SD is 4 across the optimal bound and 15 along it. At `rotation` 0 only length matters
    (rule-based); at 45 degrees both features do (information-integration). The samples are
    standardised to have exactly the population's means and covariance.

    Parameters
    ----------
    rotation : float, default 0
        The rotation of the optimal bound, in degrees.
    size : int, default 100
        The number of members of each category, at least 3.
    d_prime : float, default 4
        The distance between the categories' means, in SDs across the bound.
    seed : int, default 0
        Fixes the sample.

    Returns
    -------
    pandas.DataFrame
        Items with the columns `length`, `angle` and `category`.
    """
    if size < 3:
        raise InputError(f"A normal category needs at least 3 members, not {size}.")
    rng = np.random.default_rng(seed)
    cos, sin = np.cos(np.radians(rotation)), np.sin(np.radians(rotation))
    parts = []
    for name, side in (("A", -1), ("B", 1)):
        draws = rng.standard_normal((size, 2))
        draws -= draws.mean(axis=0)
        draws = np.linalg.solve(np.linalg.cholesky(np.cov(draws.T)), draws.T).T
        points = (draws + np.array([side * d_prime / 2, 0])) * (4, 15) @ [[cos, -sin], [sin, cos]]
        lines = pd.DataFrame((50 + points).round(2), columns=["length", "angle"])
        parts.append(lines.assign(category=name))
    return pd.concat(parts, ignore_index=True)


def probabilistic_colours(pair: tuple[int, int] = (4, 8)) -> pd.DataFrame:
    """The twelve colours of Nosofsky and Stanton (2005); `pair` gets 75% consistent feedback.

    The layout is recovered from the paper's published predictions, up to origin, units and the
    naming of the axes. The coordinates are not Munsell values.
    """
    number = np.arange(1, 13)
    x, y = (1, 2, 1, 2, 3, 4, 2, 3, 4, 5, 4, 5), (4, 5, 2, 3, 4, 5, 1, 2, 3, 4, 1, 2)
    consistent = np.where(np.isin(number, pair), 0.75, 1)
    a = np.where(number <= 6, consistent, 1 - consistent)
    frequency = np.where(np.isin(number, (4, 5, 8, 9)), 2, 1)
    stimuli = pd.DataFrame({"stimulus": number, "feature1": x, "feature2": y})
    return categories(stimuli, {"A": a, "B": 1 - a}, frequency)


ENVIRONMENTS: dict[str, Callable[[], pd.DataFrame]] = {
    "job-candidates": job_candidates,
    "5-4": five_four,
    **{f"shepard-{kind}": partial(shepard, kind) for kind in SHEPARD_TYPES},
    "rule-based": normal_categories,
    "information-integration": partial(normal_categories, 45),
    "colours-4-8": probabilistic_colours,
    "colours-5-9": partial(probabilistic_colours, (5, 9)),
}
"""The names of the built-in environments, each with the function that builds its items."""


def environment(name: str) -> pd.DataFrame:
    """The items of a built-in environment.

    Parameters
    ----------
    name : str
        A key of `ENVIRONMENTS`, such as "job-candidates", "5-4" or "shepard-2".

    Returns
    -------
    pandas.DataFrame
        A row for each stimulus and feedback, which `design` and `experiment` take as their items.
    """
    if name not in ENVIRONMENTS:
        raise unknown("environment", name, ENVIRONMENTS)
    return ENVIRONMENTS[name]()


def given_or_built_in(items: Any, name: str | None) -> Any:
    if (items is None) == (name is None):
        raise InputError("Give either a file of items or --environment, or else a --preset.")
    return items if name is None else environment(name)
