"""Each paper's recipe: the steps that recompute it, in the order of its report."""

from collections.abc import Callable

from cuefit.errors import unknown
from cuefit.papers import (
    datasets,
    helversen_rieskamp,
    helversen_rieskamp_simulated,
    nosofsky_stanton,
    nosofsky_stanton_models,
    nosofsky_stanton_simulated,
)
from cuefit.papers.reproduction import Reproduction
from cuefit.progress import or_default

RECIPES = {
    "helversen-rieskamp-2009": (
        "von Helversen and Rieskamp (2009)",
        datasets.HELVERSEN_RIESKAMP,
        "the mapping model predicts people's estimates best when they know the cues, and the "
        "exemplar model when that knowledge is hard to gain",
        [
            helversen_rieskamp.predictions,
            helversen_rieskamp.qualitative_test,
            helversen_rieskamp.environment,
            helversen_rieskamp.linear_models,
            helversen_rieskamp.cue_knowledge,
            helversen_rieskamp_simulated.studies,
        ],
    ),
    "nosofsky-stanton-2005": (
        "Nosofsky and Stanton (2005)",
        datasets.NOSOFSKY_STANTON,
        "probabilistic feedback makes classification less accurate and slower, as the exemplar "
        "model predicts and the prototype and decision-bound models do not",
        [
            nosofsky_stanton.behaviour,
            nosofsky_stanton.model_effects,
            nosofsky_stanton_models.printed_predictions,
            nosofsky_stanton_models.refits,
            nosofsky_stanton_models.one_dimension,
            nosofsky_stanton_simulated.experiment,
            nosofsky_stanton_simulated.similarity_ratings,
        ],
    ),
}


def reproduce(paper: str, progress: Callable[[int, int], None] | None = None) -> Reproduction:
    """Recompute a paper's printed figures from the built-in tables.

    Parameters
    ----------
    paper : {"helversen-rieskamp-2009", "nosofsky-stanton-2005"}
    progress : callable, optional
        Called with the number of steps done and the number in all.

    Returns
    -------
    Reproduction
        The printed figures beside the computed ones. Its `save` writes the report.
    """
    if paper not in RECIPES:
        raise unknown("paper", paper, RECIPES)
    title, citation, thesis, steps = RECIPES[paper]
    parts = []
    with or_default(progress) as update:
        for step in steps:
            parts.append(step())
            update(len(parts), len(steps))
    return Reproduction(title, citation, parts, thesis)
