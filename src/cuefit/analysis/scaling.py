"""Multidimensional scaling: from similarity ratings to the stimuli's coordinates."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import smacof

from cuefit.analysis.ratings import Ratings
from cuefit.data import files, values
from cuefit.data.reading import Reading
from cuefit.data.selectors import select
from cuefit.data.values import Floats
from cuefit.display import as_html
from cuefit.errors import InputError
from cuefit.keywords import ScaleOptions
from cuefit.options import takes

MOST_STIMULI = 500
STIMULI_PER_DIMENSION = 4
"""With no more than this, a low stress says little."""
NEAREST, NEAREST_RANGE = 0.2, (1e-3, 4)
"""The distance of the most similar pair, where the ratings span 1: a first guess, and where it
is then sought."""
EFFORT = 240
"""Random starts times stimuli. Small sets have the most local optima, and are the quickest."""
COLLAPSED = 10
"""An ordinal solution whose neighbours are this many times closer than the linear one's."""


@dataclass(frozen=True, eq=False, repr=False)
class Scaling:
    """The coordinates that `scale` found, and how well they fit the ratings.

    Attributes
    ----------
    stimuli : pandas.DataFrame
        `stimulus`, `dim1`, `dim2`, ...: on principal axes, with a root mean square distance of 1.
    pairs : pandas.DataFrame
        Each pair's mean `rating`, its `distance`, and the `disparity` that the rating implies.
    stress : float
        Kruskal's Stress-1: `sqrt(sum((distance - disparity)**2) / sum(distance**2))`.
    variance_explained : float
        The squared correlation of distances and disparities.
    notes : tuple of str
        How many ratings were used, and how many were left out.
    """

    stimuli: pd.DataFrame
    pairs: pd.DataFrame
    stress: float
    variance_explained: float
    notes: tuple[str, ...]

    @property
    def fit(self) -> pd.DataFrame:
        """`stress` and `variance_explained`, as a table of one row."""
        return pd.DataFrame(
            [{"stress": self.stress, "variance_explained": self.variance_explained}]
        )

    @property
    def headline(self) -> str:
        """The size of the solution and its fit, in a sentence."""
        n, k = len(self.stimuli), self.stimuli.shape[1] - 1
        dimensions = "1 dimension" if k == 1 else f"{k} dimensions"
        return (
            f"{n} stimuli in {dimensions}: stress {self.stress:.3f}, "
            f"{self.variance_explained:.1%} of the variance explained."
        )

    def __repr__(self) -> str:
        return "\n".join([self.headline, *self.notes])

    def _repr_html_(self) -> str:
        return as_html(self.headline, self.stimuli, self.notes)


@takes(Ratings)
def scale(source: Any, **options: Unpack[ScaleOptions]) -> Scaling:
    """Find coordinates for stimuli from ratings of their similarity.

    The Euclidean distance between two stimuli follows the pair's mean rating.

    Parameters
    ----------
    source : data frame or path
        A row per rating. Every pair needs at least one, in either order.
    **options
        The fields of `Ratings`.

    Returns
    -------
    Scaling

    Examples
    --------
    >>> import cuefit, pandas as pd
    >>> pairs = {"first": list("aaabbc"), "second": list("bcdcdd"), "rating": [8, 6, 3, 7, 4, 6]}
    >>> scaling = cuefit.analysis.scale(pd.DataFrame(pairs), dimensions=1, level="interval")
    >>> scaling.headline
    '4 stimuli in 1 dimension: stress 0.000, 100.0% of the variance explained.'
    """
    given = Ratings.of(options)
    names, pairs, notes = _mean_ratings(source, given)
    unlike = pairs["rating"].to_numpy() * (1 if given.dissimilarity else -1)
    if len(names) < given.dimensions + 2:
        raise InputError(f"{len(names)} stimuli are too few. Give fewer --dimensions.")
    if not np.ptp(unlike):
        raise InputError("Every pair has the same mean rating. Check --rating.")
    if len(names) <= STIMULI_PER_DIMENSION * given.dimensions:
        notes.append("With so few stimuli per dimension, even random ratings have a low stress.")
    # Rounding lets equal means tie, in whatever order their ratings were added.
    unlike = ((unlike - unlike.min()) / np.ptp(unlike)).round(12)
    points = PCA().fit_transform(_place(unlike, given))
    points /= np.sqrt(np.mean(pdist(points) ** 2))
    distance = pdist(points)
    disparity = _disparities(unlike, distance, given.level)
    coordinates = {f"dim{i}": column for i, column in enumerate(points.T, 1)}
    return Scaling(
        pd.DataFrame({"stimulus": names, **coordinates}),
        pairs.assign(distance=distance, disparity=disparity),
        _stress(points, unlike, given.level),
        # A regression's R squared is that correlation, and stays defined if the fit is flat.
        float(disparity.var() / distance.var()),
        (f"{given.level.capitalize()} scaling of {pairs['n'].sum():,} ratings.", *notes),
    )


def _mean_ratings(source: Any, given: Ratings) -> tuple[tuple[str, ...], pd.DataFrame, list[str]]:
    """The stimuli, every pair in the order of `pdist`, and what was left out."""
    everything = files.load(source, Reading())
    table = everything.take(select(everything, given.where, "--where"))
    if len({table.name(each) for each in (given.first, given.second, given.rating)}) < 3:
        raise InputError("--first, --second and --rating must name three different columns.")
    rating = table.numbers(given.rating, given.missing, "If it means none, name it in --missing.")
    both = pd.concat([table[given.first].astype(object), table[given.second].astype(object)])
    codes, names = values.levels(both, ids=True)
    codes, rated = codes.reshape(2, -1), ~np.isnan(rating)
    for column, own in zip((given.first, given.second), codes, strict=True):
        table.refuse(rated & (own < 0), column, "names no stimulus. Fill it in, or drop the row.")
    if len(names) > MOST_STIMULI:
        raise InputError(
            f"{table.title} names {len(names):,} stimuli, and the limit is {MOST_STIMULI}. "
            "Check --first and --second."
        )
    same = rated & (codes[0] == codes[1])
    used = rated & ~same
    if not used.any():
        raise InputError(f"{table.title} has no rating of two different stimuli. Check --rating.")
    if same.any() and (rating[same].mean() > rating[used].mean()) == given.dissimilarity:
        raise InputError(
            f"In {table.title}, a stimulus seems less like itself than like the others. "
            f"{'Leave out' if given.dissimilarity else 'Give'} --dissimilarity."
        )
    first, second = np.triu_indices(len(names), 1)
    ratings = pd.Series(rating[used]).groupby(list(np.sort(codes[:, used], axis=0)))
    means = ratings.agg(n="size", rating="mean").reindex(pd.MultiIndex.from_arrays([first, second]))
    pairs = pd.DataFrame(
        {"first": values.named(first, names), "second": values.named(second, names)}
    )
    pairs = pairs.join(means.reset_index(drop=True))
    absent = pairs[pairs["n"].isna()]
    if len(absent):
        raise InputError(
            f"{table.title} has no rating for {len(absent):,} of the {len(pairs):,} pairs, such as "
            f"{absent['first'].iloc[0]!r} with {absent['second'].iloc[0]!r}. Scaling needs every "
            "pair: check the names' spelling, or leave stimuli out with --where."
        )
    left_out = {
        "by --where": len(everything) - len(table),
        "without a rating": (~rated).sum(),
        "for pairing a stimulus with itself": same.sum(),
    }
    return names, pairs, [f"Rows left out {why}: {n:,}." for why, n in left_out.items() if n]


def _disparities(unlike: Floats, distance: Floats, level: str) -> Floats:
    if level == "ordinal":
        return IsotonicRegression().fit_transform(unlike, distance)
    return np.polynomial.Polynomial.fit(unlike, distance, 1)(unlike)


def _stress(points: Floats, unlike: Floats, level: str) -> float:
    distance = pdist(points)
    misfit = distance - _disparities(unlike, distance, level)
    return float(np.linalg.norm(misfit) / np.linalg.norm(distance))


def _place(unlike: Floats, given: Ratings) -> Floats:
    """A metric solution from several starts, which ordinal scaling then refines."""
    descend = partial(smacof, n_components=given.dimensions, normalized_stress=True)

    def metric(constant: float, start: Floats) -> tuple[Floats, float]:
        return descend(squareform(unlike + constant), init=start, eps=1e-8)

    matrix = squareform(unlike + NEAREST)
    principal = PCA(given.dimensions, svd_solver="full").fit_transform(matrix**2)
    drawn = descend(matrix, n_init=max(2, EFFORT // len(matrix)), random_state=given.seed)
    start = min(metric(NEAREST, principal), drawn, key=lambda found: found[1])[0]
    # Ratings have no true zero, so the distance of the most similar pair has to be estimated.
    search = optimize.minimize_scalar(lambda c: metric(c, start)[1], bounds=NEAREST_RANGE)
    points = linear = metric(search.x, start)[0]
    if given.level == "ordinal":
        matrix = squareform(unlike + search.x)
        points = descend(matrix, metric=False, init=linear, max_iter=1000, eps=1e-9)[0]
    if _spacing(points) < _spacing(linear) / COLLAPSED:
        raise InputError(
            "The stimuli fall into clusters, which ordinal scaling shrinks to points. "
            "Give --level interval."
        )
    return points


def _spacing(points: Floats) -> float:
    """The typical distance to the nearest neighbour, as a share of the mean distance."""
    distance = pdist(points)
    return np.median(np.sort(squareform(distance))[:, 1]) / distance.mean()
