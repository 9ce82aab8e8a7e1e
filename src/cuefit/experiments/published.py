"""The items that the two papers used."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from cuefit.errors import unknown
from cuefit.experiments.environments import job_candidates, probabilistic_colours
from cuefit.experiments.extrapolation import plants
from cuefit.experiments.items import OLD, Items

# The paper does not say which eight old items the large design tested. Those that it marks
# "A & B" are the eight that it shares with the small design.
_TRAINING_LABELS = {"A & B": OLD, "A": "Training"}


def printed_candidates(design: str | None = None) -> pd.DataFrame:
    """The job candidates in Tables 1 and A1 to A3 of von Helversen and Rieskamp (2009).

    Parameters
    ----------
    design : {"large", "small", "three_predictive"}, optional
        One of the paper's designs. By default, all three are returned.

    Returns
    -------
    pandas.DataFrame
        A row for each item in the printed order: `design`, `set`, `label`, `cue1` to `cue6`,
        `criterion`, and the paper's predictions `printed_mapping` and `printed_exemplar`.
    """
    items = pd.read_csv(Path(__file__).parent / "helversen-rieskamp-2009-items.csv")
    if design is None:
        return items
    if design not in set(items["design"]):
        raise unknown("design", design, items["design"].unique())
    return items[items["design"] == design].reset_index(drop=True)


def helversen_rieskamp(design: str) -> pd.DataFrame:
    """One design's job candidates, as the items of an experiment."""
    items = printed_candidates(design).replace({"label": _TRAINING_LABELS})
    items = items.drop(columns=["design", "printed_mapping", "printed_exemplar"])
    # The seeded trial lists depend on this order: old items, other training items, test items.
    rank = items["label"].replace({OLD: "0", "Training": "1"})
    return items.loc[rank.sort_values(kind="stable").index].reset_index(drop=True)


def nosofsky_stanton() -> pd.DataFrame:
    """The colours of Nosofsky and Stanton (2005), in both of its conditions."""
    pairs = {"pair_4_8": (4, 8), "pair_5_9": (5, 9)}
    parts = [probabilistic_colours(pair).assign(condition=name) for name, pair in pairs.items()]
    return pd.concat(parts, ignore_index=True)


ITEMS: dict[str, Callable[[], pd.DataFrame]] = {
    "small": partial(helversen_rieskamp, "small"),
    "large": partial(helversen_rieskamp, "large"),
    "three-predictive": partial(helversen_rieskamp, "three_predictive"),
    "plants": plants,
    "colours": nosofsky_stanton,
}
"""The items that the presets name."""


def are_job_candidates(items: Items) -> bool:
    """Whether every item has the cues and the criterion of one of the paper's 64 candidates."""
    if items.task != "estimation":
        return False
    own = items.table[[*items.features, "criterion"]].itertuples(index=False)
    return set(own) <= set(job_candidates().itertuples(index=False))
