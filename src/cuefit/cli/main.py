"""Pick the command, run it, and end with a message and an exit status."""

import atexit
import gc
import os
import pkgutil
import sys
import warnings
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

import cuefit
from cuefit.cli import commands

INTERRUPTED = 130
"""The exit status that shells give a program which Ctrl-C has ended."""


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="cuefit",
        description="Fit and compare models of categorization and estimation.",
        epilog="Try: cuefit fit --example judgments",
    )
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{found.name}")
        about = command.__doc__ or ""
        subparser = choices.add_parser(
            found.name,
            help=about.splitlines()[0],
            description=about,
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.configure(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def program() -> int:
    """`main` as a process of its own, which need not search its imports for garbage."""
    # Participants already fill the cores, and the linear algebra's own threads would fight them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    status = main()
    if status == INTERRUPTED:  # Python would wait for the threads that are inside compiled code
        sys.stdout.flush()
        os._exit(status)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    warnings.formatwarning = lambda message, *_, **__: f"cuefit: warning: {message}\n"
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (cuefit.InputError, OSError) as error:
        print(f"cuefit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("cuefit: interrupted. Earlier results are intact.", file=sys.stderr)
        return INTERRUPTED
    return 0
