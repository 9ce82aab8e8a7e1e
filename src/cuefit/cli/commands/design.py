"""Choose training and test items that tell models apart.

The items come from a file of candidates or from a built-in environment. The chosen design is
checked by model recovery, and its items.csv goes straight to `cuefit experiment`.

  cuefit design --preset helversen-rieskamp-2009-small --seed 1
  cuefit design --environment job-candidates --models mapping,exemplar,regression --training 12
  cuefit design candidates.csv --models gcm,prototype --training 8 --extras 6

presets:
  helversen-rieskamp-2009-small, -large, -three-predictive

environments:
  job-candidates, 5-4, shepard-1 to shepard-6, rule-based, information-integration,
  colours-4-8, colours-5-9
"""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

import cuefit
from cuefit.cli.arguments import add_model_file, add_options, add_out, given, own_models
from cuefit.cli.terminal import show_table
from cuefit.progress import progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("items", nargs="?", metavar="ITEMS", help="a table of candidate items")
    add_out(parser, "design")
    add_model_file(parser)
    add_options(parser, cuefit.experiments.Request)


def run(arguments: Namespace) -> None:
    options = given(arguments, cuefit.experiments.Request)
    named = [arguments.items, options.get("environment"), options.get("preset")]
    with cuefit.reserve_folder(arguments.out, "design", filter(None, named)):
        with progress("Searching") as bar:
            own = own_models(arguments)
            chosen = cuefit.experiments.design(arguments.items, own=own, progress=bar, **options)
        chosen.save(arguments.out)

    show_table(chosen.predictions)
    print(chosen.headline)
    if chosen.recovery:
        print(f"Recovery, from {chosen.recovery.headline}:")
        show_table(chosen.recovery.summary[["model", "recovered", "right_when_selected"]])
    for warning in chosen.warnings:
        print(f"Warning: {warning}")
    request, items = chosen.request, Path(arguments.out) / "items.csv"
    command = ["cuefit", "experiment", items, "--test-blocks", request.test_blocks]
    if not arguments.model_file:
        command += ["--models", ",".join(request.models)]
    print(f"Next: {shlex.join(map(str, command))}")
