"""The published experiments."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from cuefit.experiments.published import helversen_rieskamp, nosofsky_stanton


class Preset(NamedTuple):
    items: Callable[[], pd.DataFrame]
    options: dict[str, Any]


_SMALL = partial(helversen_rieskamp, "small")
_LARGE = partial(helversen_rieskamp, "large")
_THREE_PREDICTIVE = partial(helversen_rieskamp, "three_predictive")
_STUDY_1 = {"task": "estimation"}
_STUDY_2 = {"task": "estimation", "blocks": 20, "directions": "both", "error_cap": 30}
_SPEEDED = {
    "task": "classification",
    "title": "Classifying colours",
    "sessions": 5,
    "trials": 850,
    "key_order": "fixed",
    "models": "exemplar-rw,prototype-rw,bound-rw",
}

PRESETS: dict[str, Preset] = {
    "helversen-rieskamp-2009-small": Preset(_SMALL, _STUDY_1),
    "helversen-rieskamp-2009-large": Preset(_LARGE, _STUDY_1),
    "helversen-rieskamp-2009-six-predictive": Preset(_SMALL, _STUDY_2),
    "helversen-rieskamp-2009-three-predictive": Preset(_THREE_PREDICTIVE, _STUDY_2),
    "nosofsky-stanton-2005-1": Preset(nosofsky_stanton, _SPEEDED),
    "nosofsky-stanton-2005-2": Preset(
        nosofsky_stanton, _SPEEDED | {"deadline": 5000, "bonus": 0.01}
    ),
    "nosofsky-stanton-2005-similarity": Preset(nosofsky_stanton, {"task": "similarity"}),
}
"""The names that `preset` takes, each with the function that builds its items, and its options."""
