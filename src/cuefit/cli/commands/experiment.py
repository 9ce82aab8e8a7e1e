"""Turn items into trial lists and a task that runs in a browser.

  cuefit experiment design/items.csv --out study
  cuefit experiment --environment shepard-2 --out study
  cuefit experiment --preset nosofsky-stanton-2005-2 --participants 10 --out study

presets:
  helversen-rieskamp-2009-small, -large                      Study 1
  helversen-rieskamp-2009-six-predictive, -three-predictive  Study 2
  nosofsky-stanton-2005-1, -2                                Experiments 1 and 2
  nosofsky-stanton-2005-similarity                           the similarity ratings
  extrapolation                                              five models of judgment, on three cues
"""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

import cuefit
from cuefit.cli.arguments import add_options, add_out, given


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("items", nargs="?", metavar="ITEMS", help="a CSV file of items")
    add_out(parser, "experiment")
    add_options(parser, cuefit.experiments.Procedure)


def run(arguments: Namespace) -> None:
    options = given(arguments, cuefit.experiments.Procedure)
    experiment = cuefit.experiments.experiment(arguments.items, **options)
    cuefit.experiments.export(experiment, arguments.out)

    how, out = experiment.procedure, Path(arguments.out)
    command = ["fit", out / "analysis.toml", "--out", "results"]
    if how.task == "similarity":
        columns = "--first first --second second --rating rating"
        command = ["scale", out / "data" / "**" / "*.csv", *columns.split(), "--out", "space"]
    print(
        f"Wrote {how.task} for {how.participants} participants, with {how.sessions} x "
        f"{len(experiment.trials(1))} trials each.\n"
        f"  For participants:     {out / 'task' / 'index.html'}\n"
        f"  For the experimenter: {out / 'experimenter.html'}\n"
        f"  For PsychoPy:         {out / 'lists'}\n"
        f"  Put the saved files in {out / 'data'}, then: cuefit {shlex.join(map(str, command))}"
    )
    for note in experiment.notes:
        print(f"Note: {note}")
