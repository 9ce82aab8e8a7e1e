"""Run the recipes of docs/learning.md, and draw their pictures.

    python scripts/learning_figures.py FOLDER [weather] [six-problems] [base-rates]

The folder holds WPT.rda, nosof94.RData and krus96.RData, which are not part of cuefit.
"""

import argparse
import re
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cuefit import report

DOCS = Path(__file__).resolve().parents[1] / "docs"
BLOCKS = re.findall(r"^```py\n(.*?)^```", (DOCS / "learning.md").read_text("utf-8"), re.M | re.S)


def weather(ran: dict[str, Any]) -> Figure:
    print(ran["fits"].best.to_string())
    print(ran["fits"].table["flags"].groupby(ran["fits"].table["model"]).value_counts())
    return report.plot_weights(ran["fits"]).figure


def six_problems(ran: dict[str, Any]) -> Figure:
    points = ran["curves"].points
    print(ran["curves"].table.to_string())
    print(points.pivot_table(["observed", "predicted"], "model", "type").round(3).to_string())
    return report.plot_curves(ran["curves"])


def base_rates(ran: dict[str, Any]) -> Figure:
    people = ran["shares"].pivot_table("prop", "symptom", "answer", observed=True)
    colour, axes = report.colours(["Common", "Rare"]), report.panels(3, size=(2.7, 2.2))
    for ax, item in zip(axes, ["I", "PC+PR", "I+PC+PR"], strict=True):
        models = ran["items"].loc[tuple(int(cue in item.split("+")) for cue in ran["cues"])]
        shares = np.r_[people.loc[[item], ["C", "R"]], models]
        print(item, models.index.tolist(), shares.round(3).tolist())
        with report.canvas(ax):
            places = np.arange(len(shares))
            bars = {
                name: ax.bar(places + shift, heights, 0.36, color=colour[name])
                for name, shift, heights in zip(colour, (-0.19, 0.19), shares.T, strict=True)
            }
            ax.set_xticks(places, ["People", *models.index])
            ax.set(title=item, ylim=(0, 1), ylabel="Share of diagnoses")
            if ax is axes[1]:
                report.legend(ax, bars, loc="upper center", ncols=2)
    return axes[0].figure


RECIPES = {
    "weather": (BLOCKS[0:2], weather),
    "six-problems": (BLOCKS[2:4], six_problems),
    "base-rates": (BLOCKS[4:5], base_rates),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("recipes", nargs="*", default=list(RECIPES))
    given = parser.parse_args()
    for name in given.recipes:
        (blocks, draw), ran = RECIPES[name], {}
        with chdir(given.folder):
            exec("\n".join(blocks), ran)
        draw(ran).savefig(DOCS / "images" / f"{name}.png", dpi=90)


if __name__ == "__main__":
    main()
