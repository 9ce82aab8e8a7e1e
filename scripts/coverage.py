"""How often 95% intervals hold the true value: `python scripts/coverage.py [DATA SETS [REFITS]]`.

All data are simulated, on the two papers' designs. With REFITS the intervals are the bootstrap's.
"""

import sys
from collections.abc import Iterator
from typing import Any

import pandas as pd
from paper_designs import RT_MODELS, judgment_plan, speeded_fits, speeded_plan

import cuefit

WEIGHT = {"w_x": (0.4, 0.6)}
BIAS = {"bias_A": (0.4, 0.6)}
BOUND = {"direction_x": -(0.5**0.5), "direction_y": 0.5**0.5, "offset": (-0.2, 0.2)}
TIME = {"residual_time": (300, 500)}
WALK = {"criterion_a": (2, 5), "criterion_b": (2, 5), "step_time": (20, 60), **TIME}
COLOURS: dict[str, dict[str, Any]] = {
    "gcm": {"c": (0.5, 2), "gamma": (1, 3), **WEIGHT, **BIAS},
    "prototype": {"c": (1, 3), **WEIGHT, **BIAS},
    "exemplar-rw": {"c": (1, 2), **WEIGHT, **WALK},
    "prototype-rw": {"c": (0.7, 1.5), **WEIGHT, **WALK},
    "bound-distance": {"noise": (0.4, 0.8), "k": (200, 500), "beta": (0.5, 1.5), **BOUND, **TIME},
}
JUDGMENTS: dict[str, dict[str, Any]] = {
    "mapping": {},
    "regression": {},
    "exemplar-simple": {"s": (0.05, 0.6)},
    "exemplar": {"s_*": (0.05, 0.6)},
    "rulex-j": {"s_*": (0.05, 0.6)},
}


def studies() -> Iterator[tuple[str, cuefit.Plan | cuefit.Fits, dict[str, Any]]]:
    for name in ("large", "small"):
        for model, ranges in JUDGMENTS.items():
            yield f"H&R {name}", judgment_plan(name, model), {"sigma": (5, 15), **ranges}
    for model, ranges in COLOURS.items():
        yield "N&S, ranges", speeded_plan(model), ranges
    for model in RT_MODELS.split(","):
        yield "N&S, their fits", speeded_fits(model), {}
    joint = COLOURS["exemplar-rw"] | {"residual_sd": (50, 120), "lapse": (0.005, 0.03)}
    yield "N&S, joint likelihood", speeded_plan("exemplar-rw", objective="likelihood"), joint


def bootstrapped(
    plan: cuefit.Plan, ranges: dict[str, Any], count: int, refits: int
) -> pd.DataFrame:
    """`recover` takes its intervals from the curvature, so these data sets go through `fit`."""
    fix = {name: value for name, value in ranges.items() if not isinstance(value, tuple)}
    bounds = {name: value for name, value in ranges.items() if name not in fix}
    model, memory = plan.settings.models, plan.settings.memory
    simulated = cuefit.simulate(
        plan.study, model, participants=count, fix=fix, bounds=bounds, memory=memory
    )
    found = cuefit.fit(simulated.study, model, bootstrap=refits, memory=memory).parameters
    return simulated.parameters.rename(columns={"value": "true"}).merge(found)


def coverage(estimates: pd.DataFrame) -> pd.DataFrame:
    """`given` is the share of fits with an interval; `finite` and `covered` are shares of those."""
    low, high = estimates["low"], estimates["high"]
    shares = {
        "given": low.notna(),
        "finite": (high - low).lt(float("inf")).where(low.notna()),
        "covered": estimates["true"].between(low, high).where(low.notna()),
    }
    kind = estimates["parameter"].str.replace(r"cue\d", "*", regex=True)
    return pd.DataFrame(shares).astype(float).groupby(kind, sort=False).mean()


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    refits = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    for design, source, ranges in studies():
        plan = source.plan if isinstance(source, cuefit.Fits) else source
        if not refits:
            found = cuefit.inference.recover(source, simulations=count, lengths="1", ranges=ranges)
            estimates = found.estimates
        elif source is plan and not plan.settings.objective:
            estimates = bootstrapped(plan, ranges, count, refits)
        else:
            continue
        print(
            f"{design}: {plan.candidates[0].name}",
            coverage(estimates).round(3),
            sep="\n",
            flush=True,
        )
