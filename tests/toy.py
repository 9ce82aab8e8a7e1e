"""Exemplar A at (0, 0) and B at (1, 1). With c = 2, P(A) at (0, 0) is .880797."""

import re

import pandas as pd

import cuefit

MEMORY = pd.DataFrame({"x": [0, 1], "y": [0, 1], "cat": ["A", "B"]})
FIXED = {"w_x": 0.5, "gamma": 1, "bias_A": 0.5}


def answers(a, b, x=0, y=0, **columns):
    return pd.DataFrame({"x": x, "y": y, "resp": ["A"] * a + ["B"] * b, **columns})


def fit(trials, models="gcm", fix=FIXED, **options):
    reading = {"features": "x,y", "response": "resp", "exemplars": MEMORY}
    metric = "city-block" if re.search("gcm|prototype|exemplar", str(models)) else None
    return cuefit.fit(trials, models, metric=metric, fix=fix, **reading | options)


def estimates(fits, column="value"):
    return fits.parameters.set_index("parameter")[column]
