"""Draw the tutorial's pictures, docs/images/tutorial-*.png, from the simulated examples."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

import cuefit
from cuefit import report

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def fitted(example: str, models: str | None = None, **options: Any) -> cuefit.Fits:
    columns = {"response": "response", "participant": "participant"}
    return cuefit.fit(cuefit.example(example), models, **columns, **options)


def save(axes: Axes, name: str) -> None:
    axes.figure.savefig(IMAGES / f"tutorial-{name}.png", dpi=110)  # type: ignore[union-attr]


def judgments() -> None:
    fits = fitted("judgments", features="cue*", feedback="criterion", task="estimation")
    counts, *models = report.panels(3, size=(2.9, 2.8))
    report.plot_best(fits, ax=counts)
    for model, axes in zip(("mapping", "exemplar-simple"), models, strict=True):
        report.plot_predictions(fits, model, ax=axes)
    save(counts, "judgments")

    recovery = cuefit.inference.recover(fits, simulations=20, lengths="1")
    save(report.plot_confusion(recovery, ax=report.panels(1, size=(4.8, 3.8))[0]), "recovery")


def strategies() -> None:
    models = "bound-1d,bound-conjunctive,bound-linear,guessing"
    fits = fitted("categories", models, features="length,angle", by="block")
    panels = report.panels(3, size=(2.9, 2.8))
    for participant, axes in zip(("p01", "p03", "p05"), panels, strict=True):
        report.plot_space(fits, participant, "2", key=False, ax=axes)
        best = fits.best.query("participant == @participant and block == '2'")["model"].item()
        axes.set_title(f"{participant}: {best}", loc="left")
    save(panels[0], "strategies")


def response_times() -> None:
    models = "exemplar-rw,prototype-rw,bound-distance"
    fits = fitted("speeded", models, features="x,y", feedback="category", rt="rt")
    panels = report.panels(2, size=(4.3, 3.1))
    for measure, axes in zip(("choice", "rt"), panels, strict=True):
        report.plot_stimuli(fits, measure=measure, participant="p01", ax=axes)
    save(panels[0], "speeded")


if __name__ == "__main__":
    judgments()
    strategies()
    response_times()
