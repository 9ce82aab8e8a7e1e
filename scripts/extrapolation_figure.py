"""Draw docs/images/extrapolation.png: the preset's items, and what each model says of them."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import cuefit
from cuefit.experiments.extrapolation import CUES, plants

SIMILARITY = {f"s_{cue}": 0.3 for cue in CUES}
"""The median of the values that `design` draws."""
LEVELS = range(1, 6)


def draw_items(axes: Axes, items: pd.DataFrame) -> None:
    training, new = (items[items["set"] == phase] for phase in ("training", "test"))
    axes.scatter(training.light, training.water, s=330, color="0.2", label="Training")
    axes.scatter(new.light, new.water, s=70, color="white", edgecolor="0.2", label="New")
    for item in training.itertuples():
        axes.text(item.light, item.water, item.criterion, c="w", ha="center", va="center", size=7)
    axes.set(xlim=(0.4, 5.6), ylim=(0.4, 5.6), xticks=LEVELS, yticks=LEVELS, xlabel="Light")


def draw_estimates(axes: Axes, items: pd.DataFrame) -> None:
    training = items[items["set"] == "training"]
    new = items[items["set"] == "test"].sort_values("criterion", kind="stable")
    new = new[CUES].assign(place=range(len(new)))
    reading = {"features": CUES, "feedback": "criterion", "exemplars": training}
    rule = np.linalg.lstsq(training[CUES].assign(intercept=1), training.criterion)[0]
    estimates = {
        "exam": cuefit.predict(new, "exam", fix=SIMILARITY, **reading).estimate,
        "exemplar": cuefit.predict(new, "exemplar", fix=SIMILARITY, **reading).estimate,
        "mapping": cuefit.predict(new, "mapping", **reading).estimate,
        "regression": new[CUES].assign(intercept=1) @ rule,
    }
    noiseless = SIMILARITY | {"sigma": 0.01}
    experts = cuefit.simulate(new, "linear-experts", fix=noiseless, times=200, **reading).trials
    counts = experts.round().value_counts(["place", "response"]).reset_index()
    axes.axhspan(training.criterion.min(), training.criterion.max(), color="0.93", zorder=0)
    axes.scatter(
        counts.place, counts.response, s=2 * counts["count"], c="0.6", label="linear-experts"
    )
    for (name, estimate), marker in zip(estimates.items(), "osD^", strict=True):
        axes.plot(new.place, estimate, marker=marker, markersize=4, linewidth=0.8, label=name)
    axes.set_xticks(new.place, new[CUES].astype(str).sum(axis=1))
    axes.set(xlabel="New plant: light, water and fertiliser", ylabel="Estimated height (cm)")
    axes.legend(frameon=False, ncols=5, loc="upper left")


def main() -> None:
    items, figure = plants(), Figure(figsize=(10, 7), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=(1, 2))
    panels = top.subplots(1, len(LEVELS), sharey=True)
    for level, axes in zip(LEVELS, panels, strict=True):
        draw_items(axes, items[items.fertiliser == level])
        axes.set_title(f"Fertiliser {level}")
    panels[0].set_ylabel("Water")
    draw_estimates(bottom.subplots(), items)
    figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "extrapolation.png", dpi=100)


if __name__ == "__main__":
    main()
