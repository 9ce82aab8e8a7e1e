"""A test of extrapolation on three cues, as `design` chose it in docs/extrapolation.md."""

import pandas as pd

from cuefit.experiments.items import OLD

CUES = ["light", "water", "fertiliser"]
# A plant is written as its three cues, each from 1 to 5. Training uses only 2 to 4.
_TRAINING = "322 223 224 432 324 334 443 444"
_NEW = "111 112 131 141 144 151 152 211 251 255 352 451 511 512 515 525 535 545 552 555"
_BASE_HEIGHT = 100
"""High enough that no model's extrapolation downwards leaves the scale at 0."""


def plants() -> pd.DataFrame:
    """Eight plants for training and test, and twenty new ones beyond their range.

    Returns
    -------
    pandas.DataFrame
        Items whose `criterion`, a height in cm, is 100 plus the product of the three cues.
    """
    parts = [("training", OLD, _TRAINING), ("test", "Test/extra", _NEW)]
    rows = [
        (phase, label, *map(int, digits))
        for phase, label, listed in parts
        for digits in listed.split()
    ]
    items = pd.DataFrame(rows, columns=["set", "label", *CUES])
    return items.assign(criterion=_BASE_HEIGHT + items[CUES].prod(axis=1))
