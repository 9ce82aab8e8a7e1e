"""Estimate how frequent each model is among participants, and compare conditions.

cuefit groups results
cuefit groups results --between condition --out groups
cuefit groups three-cues six-cues --participants different
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import cuefit
from cuefit.cli.arguments import (
    add_model_file,
    add_no_report,
    add_out,
    own_models,
    where_results_are,
)
from cuefit.cli.terminal import show_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "results",
        nargs="+",
        metavar="RESULTS",
        help="folders that `cuefit fit` wrote, or tables with participant, model and a score",
    )
    parser.add_argument(
        "--between",
        metavar="COLUMN",
        help="test whether frequencies differ between its levels (default: between the RESULTS)",
    )
    parser.add_argument(
        "--participants",
        choices=("same", "different"),
        help="whether a name that occurs in several RESULTS is one person",
    )
    parser.add_argument(
        "--criterion", metavar="NAME", help="the evidence (default: held-out fit, BIC or WSSD + 2k)"
    )
    add_out(parser, "groups")
    add_no_report(parser)
    add_model_file(parser)


def _is_table(path: Path) -> bool:
    return path.is_file() and path.suffix != ".toml"


def run(arguments: Namespace) -> None:
    paths = [Path(each) for each in arguments.results]
    if len({path.resolve() for path in paths}) < len(paths):
        raise cuefit.InputError("The same results are named twice.")
    with cuefit.reserve_folder(arguments.out, "groups", arguments.results):
        own = own_models(arguments)
        found = cuefit.inference.groups(
            {str(path): path if _is_table(path) else cuefit.load(path, own) for path in paths},
            arguments.between,
            criterion=arguments.criterion,
            participants=arguments.participants,
        )
        with cuefit.new_folder(arguments.out, "groups") as folder:
            for name, table in found.tables().items():
                cuefit.write_csv(table, folder / name)
            if not arguments.no_report:
                cuefit.report.write_groups(
                    found, folder / "report.html", figures=folder / "figures"
                )
    print(found.headline)
    show_table(found.frequencies, 3)
    if len(found.differences):
        show_table(found.differences, 4)
    print(found.conclusion, *found.notes(), where_results_are(arguments), sep="\n")
