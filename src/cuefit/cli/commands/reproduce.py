"""Recompute a paper's results from its built-in tables.

helversen-rieskamp-2009  rule-based and exemplar-based estimation
nosofsky-stanton-2005    speeded classification with probabilistic feedback

The folder gets report.html, and checks.csv with each printed figure beside the computed one.
"""

from argparse import ArgumentParser, Namespace

import cuefit
from cuefit.cli.arguments import add_out
from cuefit.cli.terminal import show_table
from cuefit.progress import progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paper", metavar="PAPER", help="one of the names above")
    add_out(parser, "reproduction")


def run(arguments: Namespace) -> None:
    with cuefit.reserve_folder(arguments.out, "reproduce", [arguments.paper]):
        with progress("Recomputing") as update:
            reproduction = cuefit.papers.reproduce(arguments.paper, update)
        reproduction.save(arguments.out)
    print(reproduction.conclusion, reproduction.headline, sep="\n")
    show_table(reproduction.summary)
    print(f"Results are in {arguments.out}; report.html explains each difference.")
