"""Published tables as data frames. Each has its source in `attrs["citation"]`."""

from pathlib import Path

import numpy as np
import pandas as pd

from cuefit import experiments
from cuefit.errors import unknown

HELVERSEN_RIESKAMP = (
    "von Helversen, B., & Rieskamp, J. (2009). Models of quantitative estimations: Rule-based and "
    "exemplar-based processes compared. Journal of Experimental Psychology: Learning, Memory, and "
    "Cognition, 35(4), 867-889."
)
NOSOFSKY_STANTON = (
    "Nosofsky, R. M., & Stanton, R. D. (2005). Speeded classification in a probabilistic category "
    "structure: Contrasting exemplar-retrieval, decision-boundary, and prototype models. Journal "
    "of Experimental Psychology: Human Perception and Performance, 31(3), 608-629."
)
CONDITIONS = {"4/8": "colours-4-8", "5/9": "colours-5-9"}
"""Nosofsky and Stanton's conditions, each with its environment in `cuefit.experiments`."""
CYCLE = 32
"""The fewest trials in which every colour and feedback has a whole frequency."""
_FAR_FROM_THE_BOUND = (1, 2, 11, 12)

_MODELS = {
    "exemplar_rw": "exemplar-rw",
    "decision_bound": "bound-distance",
    "prototype_rw": "prototype-rw",
}


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / "tables" / f"{name}.csv")


def _cited(table: pd.DataFrame, citation: str) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    table.attrs["citation"] = citation
    return table


def helversen_rieskamp_items(design: str | None = None) -> pd.DataFrame:
    """The job candidates of von Helversen and Rieskamp's (2009) Tables 1 and A1-A3.

    Parameters
    ----------
    design : {"large", "small", "three_predictive"}, optional
        By default all three are returned.

    Returns
    -------
    pandas.DataFrame
        The cues, the criterion and the models' printed predictions. `set` is "training" or "test".
        Two items that share a `label` such as "Test 3a" have opposite cues, and `member` says which
        is printed first and which second.
    """
    items = experiments.printed_candidates(design)
    order = items.groupby(["design", "label"]).cumcount().map({0: "first", 1: "second"})
    items["member"] = order.where(items["label"].str.startswith("Test 3"))
    return _cited(items, HELVERSEN_RIESKAMP)


def nosofsky_stanton_design(condition: str = "4/8") -> pd.DataFrame:
    """The twelve colours of Nosofsky and Stanton (2005).

    Parameters
    ----------
    condition : {"4/8", "5/9"}
        Named after the two colours that had probabilistic feedback.

    Returns
    -------
    pandas.DataFrame
        One row per colour and feedback. `strength` is the row's frequency in 32 trials, so the
        table serves as `exemplars`, or as trials with `count="strength"`. `ideal` is the ideal
        observer's answer, and `type` is prob, det, edge or far. `x` and `y` were recovered from the
        published predictions, up to origin, units and the naming of the axes. They are not Munsell
        values.

    Examples
    --------
    >>> import cuefit
    >>> design = cuefit.papers.nosofsky_stanton_design("4/8")
    >>> design.query("colour == 4")[["category", "strength"]].to_dict("list")
    {'category': ['A', 'B'], 'strength': [3, 1]}
    """
    if condition not in CONDITIONS:
        raise unknown("condition", condition, CONDITIONS)
    items = experiments.environment(CONDITIONS[condition])
    items = items.sort_values(["stimulus", "frequency"], ascending=[True, False])
    colour = items.groupby("stimulus")
    kinds = {
        "prob": colour["category"].transform("size") > 1,
        "det": items["frequency"] > 1,
        "far": items["stimulus"].isin(_FAR_FROM_THE_BOUND),
    }
    design = {
        "colour": items["stimulus"],
        "x": items["feature1"],
        "y": items["feature2"],
        "type": np.select(list(kinds.values()), list(kinds), "edge"),
        "ideal": colour["category"].transform("first"),
        "category": items["category"],
        "strength": (CYCLE * items["frequency"] / items["frequency"].sum()).round().astype(int),
    }
    return _cited(pd.DataFrame(design), NOSOFSKY_STANTON)


def _with_participants(table: pd.DataFrame) -> pd.DataFrame:
    """Both experiments number their subjects from 1, so "e2s7" is Experiment 2's subject 7."""
    names = "e" + table["experiment"].astype(str) + "s" + table.pop("subject").astype(str)
    table.insert(0, "participant", names)
    return table


def nosofsky_stanton_results() -> pd.DataFrame:
    """The means of Nosofsky and Stanton's (2005) 26 participants, from Appendices C-F.

    Returns
    -------
    pandas.DataFrame
        Each participant's proportion of A responses and mean RT for each colour. `source` is
        "observed", or the model of the authors' predictions. Predictions that were not legible in
        our copy of the paper are blank.
    """
    results = _with_participants(_read("nosofsky-stanton-2005-appendices"))
    results = results.rename(columns={"stimulus": "colour"}).replace({"source": _MODELS})
    return _cited(results, NOSOFSKY_STANTON)


def nosofsky_stanton_wssd() -> pd.DataFrame:
    """The fits in Nosofsky and Stanton's (2005) Tables 3 and 7.

    Returns
    -------
    pandas.DataFrame
        The authors' `wssd` for each `participant` and `model`.
    """
    wide = _with_participants(_read("nosofsky-stanton-2005-wssd")).rename(columns=_MODELS)
    people = nosofsky_stanton_results()[["participant", "condition"]].drop_duplicates()
    keys = ["participant", "experiment", "condition"]
    return _cited(wide.merge(people).melt(keys, None, "model", "wssd"), NOSOFSKY_STANTON)


def rouder_ratcliff_design() -> pd.DataFrame:
    """Eight stimuli on a line, as Nosofsky and Stanton's (2005) Figure 2A gives that design.

    Returns
    -------
    pandas.DataFrame
        One row per stimulus and feedback; `strength` is its frequency in five presentations.
    """
    a = np.array([3, 3, 5, 5, 0, 0, 3, 3])
    design = pd.DataFrame(
        {
            "x": np.repeat(np.arange(1, 9), 2),
            "category": ["A", "B"] * 8,
            "strength": np.c_[a, 5 - a].ravel(),
        }
    )
    return _cited(design[design["strength"] > 0], NOSOFSKY_STANTON)
