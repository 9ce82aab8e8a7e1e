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
from cuefit.execution.workers import Progress
from cuefit.experiments.choosing import checks
from cuefit.experiments.choosing.objectives import Contrasts, Discriminability
from cuefit.experiments.choosing.predictor import Predictor, plan_of
from cuefit.experiments.choosing.request import Request
from cuefit.experiments.choosing.search import Search
from cuefit.experiments.choosing.space import Space
from cuefit.experiments.environments import given_or_built_in
from cuefit.experiments.items import read_items
from cuefit.experiments.procedure import DEFAULTS
from cuefit.folder import new_folder
from cuefit.inference.recovery import Recovery
from cuefit.keywords import DesignOptions
from cuefit.models.model import Model
from cuefit.options import takes
from cuefit.tables import write_csv

STEPS = {"contrasts": 200, "discriminability": 60}
MOST_COMPARISONS = 16_384
"""Stimuli times the square of the number of models, which the search's memory follows."""


@dataclass(frozen=True, eq=False, repr=False)
class ChosenDesign:
    items: pd.DataFrame
    """Ready for `experiment`. Training items labelled Test/training are tested too."""
    score: float
    tried: int
    """How many training sets were scored."""
    predictions: pd.DataFrame
    """The items with each model's predictions, averaged over its parameters."""
    recovery: Recovery | None
    warnings: list[str]
    request: Request
    """With every default filled in."""

    @property
    def headline(self) -> str:
        return (
            f"Score {self.score:.1f} ({self.request.objective}), the best of {self.tried:,} "
            f"training set{'s' * (self.tried != 1)}."
        )

    def __repr__(self) -> str:
        return "\n".join([self.items.to_string(index=False), self.headline, *self.warnings])

    def save(self, out: str | os.PathLike[str]) -> None:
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

    The options are the fields of `Request`. `own` are your own models, which `models` may name.
    """
    asked = Request.of(options)
    request = asked.with_preset()
    name = request.environment if items is None else asked.environment
    candidates = read_items(given_or_built_in(items, name), request.features)
    space = Space(candidates, request)
    drawing, searching, checking = np.random.default_rng(request.seed).spawn(3)
    kind = request.objective or "discriminability"
    steps = request.steps or STEPS[kind]
    showings = request.test_blocks or DEFAULTS[candidates.task]["test_blocks"]
    filled = {"objective": kind, "steps": steps, "test_blocks": showings}
    request = request.updated(filled | {"confounds": request.confounds or "avoid"})
    expected = plan_of(candidates.table, candidates, request, own)
    free = plan_of(candidates.table, candidates, request.free, own)
    if len(expected.candidates) < 2:
        raise InputError("A design tells models apart: name two or more with --models.")
    if len(expected.candidates) ** 2 * len(space.stimuli) > MOST_COMPARISONS:
        raise InputError(
            f"{len(expected.candidates)} models on {len(space.stimuli):,} stimuli are too many: "
            f"stimuli times models squared may be {MOST_COMPARISONS:,}. Give a sample of them."
        )
    models = [Predictor(space, expected, each, drawing) for each in expected.candidates]
    rivals = [Predictor(space, free, each, drawing) for each in free.candidates]

    objective: Any = partial(Discriminability, models, rivals, space.test, showings)
    if kind == "contrasts":
        _check_contrasts(space)
        objective = partial(Contrasts, models, space.test)
    search = Search(space, objective, searching)
    found = search.run(steps, progress)

    table, stimulus = space.table(found.training, found.test)
    chosen = read_items(table, candidates.features)
    predicted = {
        name: column[stimulus] for m in models for name, column in m.mean(found.training).items()
    }
    warnings = checks.unidentified(space, rivals, found.training, stimulus[chosen.tested])
    recovery = None
    if request.simulations:
        people = [m.people(found.training, request.simulations, checking) for m in models]
        recovery = checks.recovered(chosen, request, own, pd.concat(people), checking)
        warnings += checks.confused(recovery)
    score, tried = float(found.score), len(search.tried)
    return ChosenDesign(table, score, tried, table.assign(**predicted), recovery, warnings, request)


def _check_contrasts(space: Space) -> None:
    sums = sum(quota.cue_sum is not None for quota in space.test)
    if space.items.task != "estimation" or not (sums > 1 or space.request.pairs):
        raise InputError(
            "The contrasts need a criterion, and --pairs or two cue sums in --test-sums. "
            "Otherwise use --objective discriminability."
        )
