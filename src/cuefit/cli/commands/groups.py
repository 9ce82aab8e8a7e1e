"""Estimate how frequent each model is among participants, and compare conditions.

cuefit groups results
cuefit groups results --between condition --out groups
"""

from argparse import ArgumentParser, Namespace

import cuefit
from cuefit.cli.arguments import add_model_file, add_out, own_models
from cuefit.cli.terminal import show_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("results", metavar="RESULTS", help="the folder that `cuefit fit` wrote")
    parser.add_argument(
        "--between", metavar="COLUMN", help="test whether frequencies differ between its levels"
    )
    parser.add_argument(
        "--criterion", metavar="NAME", help="the evidence (default: held-out fit, BIC or WSSD + 2k)"
    )
    add_out(parser, "groups")
    add_model_file(parser)


def run(arguments: Namespace) -> None:
    with cuefit.reserve_folder(arguments.out, "groups", [arguments.results]):
        fits = cuefit.load(arguments.results, own_models(arguments))
        found = cuefit.inference.groups(fits, arguments.between, criterion=arguments.criterion)
        with cuefit.new_folder(arguments.out, "groups") as folder:
            for name, table in found.tables().items():
                cuefit.write_csv(table, folder / name)
    print(found.headline)
    show_table(found.frequencies, 3)
    if arguments.between:
        show_table(found.differences, 4)
    print(*found.notes(), f"Results are in {arguments.out}.", sep="\n")
