"""Experiments that are ready to run: the published ones, and a test of extrapolation."""

from typing import Any, NamedTuple


class Preset(NamedTuple):
    items: str
    """A key of `published.ITEMS`. Building them here would make `cuefit --help` load pandas."""
    options: dict[str, Any]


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
_EXTRAPOLATION = {
    "task": "estimation",
    "title": "Growing plants",
    "instructions": "You will see how much light, water and fertiliser a plant was given. "
    "Estimate how tall it grew, in centimetres.",
    "blocks": 20,
    "test_blocks": 5,
    "answer_range": (0, 300),
    "models": "exam,linear-experts,mapping,exemplar,regression",
}

PRESETS: dict[str, Preset] = {
    "helversen-rieskamp-2009-small": Preset("small", _STUDY_1),
    "helversen-rieskamp-2009-large": Preset("large", _STUDY_1),
    "helversen-rieskamp-2009-six-predictive": Preset("small", _STUDY_2),
    "helversen-rieskamp-2009-three-predictive": Preset("three-predictive", _STUDY_2),
    "nosofsky-stanton-2005-1": Preset("colours", _SPEEDED),
    "nosofsky-stanton-2005-2": Preset("colours", _SPEEDED | {"deadline": 5000, "bonus": 0.01}),
    "nosofsky-stanton-2005-similarity": Preset("colours", {"task": "similarity"}),
    "extrapolation": Preset("plants", _EXTRAPOLATION),
}
"""The names that `preset` takes, each with the name of its items and its options."""
