"""Choose a design, and check it by model recovery."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
import tomli_w

from cuefit.errors import InputError
from cuefit.experiments.choosing import checks
from cuefit.experiments.choosing.objectives import Contrasts, Discriminability
from cuefit.experiments.choosing.predictor import Predictor, plan_of
from cuefit.experiments.choosing.request import Request
from cuefit.experiments.choosing.search import Search
from cuefit.experiments.choosing.space import DesignSpace
from cuefit.experiments.environments import given_or_built_in
from cuefit.experiments.items import read_items
from cuefit.experiments.procedure import DEFAULTS
from cuefit.folder import new_folder
from cuefit.inference.recovery import Recovery
from cuefit.keywords import DesignOptions
from cuefit.models.model import Model
from cuefit.options import takes
from cuefit.progress import Progress, or_default
from cuefit.tables import write_csv

STEPS = {"contrasts": 200, "discriminability": 60}
"""The default length of the search. A step of the contrasts is cheaper, since it refits nothing."""
MOST_COMPARISONS = 16_384
"""Stimuli times the square of the number of models, which the search's memory follows."""


@dataclass(frozen=True, eq=False, repr=False)
class ChosenDesign:
    """The items that `design` chose, with its checks of them.

    Attributes
    ----------
    items : pandas.DataFrame
        Ready for `experiment`. Training items labelled Test/training are tested too.
    score : float
        The value of the objective, where higher is better.
    tried : int
        How many training sets were scored.
    predictions : pandas.DataFrame
        The items with each model's mean prediction, averaged over its parameters.
    recovery : Recovery or None
        The models fitted to data simulated on these items, unless `simulations` was 0.
    warnings : list of str
        Confounded cues, parameters that the test leaves open, and models that are often missed.
    request : Request
        The options, with the defaults of the search filled in.
    """

    items: pd.DataFrame
    score: float
    tried: int
    predictions: pd.DataFrame
    recovery: Recovery | None
    warnings: list[str]
    request: Request

    @property
    def headline(self) -> str:
        """The score and the extent of the search, as a sentence."""
        sets = "set" if self.tried == 1 else "sets"
        return (
            f"Score {self.score:.1f} ({self.request.objective}), the best of {self.tried:,} "
            f"training {sets}."
        )

    def __repr__(self) -> str:
        return "\n".join([self.items.to_string(index=False), self.headline, *self.warnings])

    def save(self, out: str | os.PathLike[str]) -> None:
        """Write the design to a folder.

        Parameters
        ----------
        out : path
            The folder that gets `items.csv`, `predictions.csv`, `design.toml` and, after a
            recovery check, `confusion.csv`. An earlier design there is replaced.
        """
        tables = {"items.csv": self.items, "predictions.csv": self.predictions}
        if self.recovery:
            tables["confusion.csv"] = self.recovery.confusion
        settings = self.request.given()
        for name in settings.keys() & {"training_sums", "test_sums"}:  # TOML's keys are text
            settings[name] = {str(total): count for total, count in settings[name].items()}
        record = {"score": self.score, "warnings": self.warnings, "design": settings}
        with new_folder(out, "design") as folder:
            for name, table in tables.items():
                write_csv(table, folder / name)
            (folder / "design.toml").write_bytes(tomli_w.dumps(record).encode())


@takes(Request)
def design(
    items: Any = None,
    *,
    own: Sequence[Model] = (),
    progress: Progress | None = None,
    **options: Unpack[DesignOptions],
) -> ChosenDesign:
    """Choose training and test items from a table of candidates or a built-in `environment`.

    Parameters
    ----------
    items : path or pandas.DataFrame, optional
        The candidates: a row for each stimulus and feedback, as `experiment` takes them. Rows whose
        `set` is "test" are never used for training.
    own : sequence of Model
        Your own models, which `models` may name.
    progress : callable, optional
        Called after each step of the search with the number of steps done and their total.
    **options
        The fields of `Request`.

    Returns
    -------
    ChosenDesign
        The best items that the search found, with their predictions, recovery and warnings.
    """
    asked = Request.of(options)
    request = asked.with_preset()
    name = request.environment if items is None else asked.environment
    candidates = read_items(given_or_built_in(items, name), request.features)
    space = DesignSpace(candidates, request)
    drawing, searching, checking = np.random.default_rng(request.seed).spawn(3)
    kind = request.objective or "discriminability"
    steps = request.steps or STEPS[kind]
    showings = request.test_blocks or DEFAULTS[candidates.task]["test_blocks"]
    confounds = request.confounds or "avoid"
    request = request.updated(
        {"objective": kind, "steps": steps, "test_blocks": showings, "confounds": confounds}
    )
    expected = plan_of(candidates.table, candidates, request, own)
    free = plan_of(candidates.table, candidates, request.free, own)
    _check_size(len(expected.candidates), len(space.stimuli))
    models = [Predictor(space, expected, each, drawing) for each in expected.candidates]
    rivals = [
        Predictor(space, free, candidate, drawing, model.sigma)
        for candidate, model in zip(free.candidates, models, strict=True)
    ]

    objective: Any = partial(Discriminability, models, rivals, space.test, showings)
    if kind == "contrasts":
        _check_contrasts(space)
        objective = partial(Contrasts, models, space.test)
    search = Search(space, objective, searching)
    with or_default(progress) as update:
        found = search.run(steps, update)

    table, stimulus = space.table(found.training, found.test)
    chosen = read_items(table, candidates.features)
    predictions = table.copy()
    for model in models:
        for heading, column in model.mean(found.training).items():
            predictions[heading] = column[stimulus]
    warnings = checks.unidentified(space, rivals, found.training, stimulus[chosen.tested])
    recovery = None
    if request.simulations:
        people = [model.people(found.training, request.simulations, checking) for model in models]
        recovery = checks.recovered(chosen, request, own, pd.concat(people), checking)
        warnings += checks.confused(recovery)
    score, tried = float(found.score), len(search.tried)
    return ChosenDesign(table, score, tried, predictions, recovery, warnings, request)


def _check_size(models: int, stimuli: int) -> None:
    if models < 2:
        raise InputError("A design tells models apart: name two or more with --models.")
    if models**2 * stimuli > MOST_COMPARISONS:
        raise InputError(
            f"{models} models on {stimuli:,} stimuli are too many: "
            f"stimuli times models squared may be {MOST_COMPARISONS:,}. Give a sample of them."
        )


def _check_contrasts(space: DesignSpace) -> None:
    sums = sum(quota.cue_sum is not None for quota in space.test)
    if space.items.task != "estimation" or not (sums > 1 or space.request.pairs):
        raise InputError(
            "The contrasts need a criterion, and --pairs or two cue sums in --test-sums. "
            "Otherwise use --objective discriminability."
        )
