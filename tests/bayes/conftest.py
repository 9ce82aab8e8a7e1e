import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.bayes.hierarchy import Hierarchy, problems_of
from cuefit.execution.runtime import numerics


@pytest.fixture(autouse=True)
def _in_64_bits(request):
    """The parts expect what `sample` provides. Tests of the whole ask for no hierarchy."""
    if "hierarchy_of" not in request.fixturenames:
        yield
        return
    with numerics():
        yield


@pytest.fixture
def hierarchy_of():
    """A hierarchy of simulated trials. It has no starting fits, so that nothing is compiled."""

    def build(model, scale=1.0, shift=0, prior=None, prior_spread=None, **options):
        rng = np.random.default_rng(0)
        trials = pd.DataFrame(
            rng.integers(4, size=(48, 3)) * scale + shift, columns=["x", "y", "z"]
        )
        trials["who"], trials["block"] = np.arange(48) // 12, np.arange(48) % 2
        trials["arm"] = np.where(trials["who"] < 2, "old", "young")
        trials["three"] = np.arange(48) % 3
        trials["rt"] = rng.uniform(400, 1100, 48)
        found = cuefit.find_model(model)
        if found.presence:
            trials[["x", "y", "z"]] %= 2
        estimation = found.task == "estimation"
        for column in ("truth", "answer"):
            trials[column] = rng.normal(size=48) if estimation else rng.choice(["A", "B"], 48)
        if "recognition" in found.asks:
            trials["answer"] = rng.choice(["old", "new"], 48)
        elif "typicality" in found.asks:
            trials["answer"] = rng.uniform(1, 7, 48)
        reading = {"features": "x,y,z", "response": "answer", "feedback": "truth"} | options
        if reading["feedback"]:
            reading |= {"train": "all", "trial_order": "rows", "memory_by": "none"}
        plan = cuefit.make_plan(trials, model, participant="who", **reading)
        sampling = cuefit.bayes.Sampling(prior=prior, prior_spread=prior_spread)
        candidate = plan.candidates[0]
        return Hierarchy(plan, candidate, [None] * len(problems_of(plan, candidate)), sampling)

    return build
