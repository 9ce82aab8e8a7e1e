"""Pick the command, run it, and end with a message and an exit status."""

import atexit
import gc
import os
import pkgutil
import sys
import warnings
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from itertools import pairwise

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


def _parsed(words: Sequence[str]) -> Namespace:
    parser = build_parser()
    arguments, stray = parser.parse_known_args(words)
    if stray:
        parser.error(f"unrecognized arguments: {' '.join(stray)}{_cause(stray[0], words)}")
    return arguments


def _cause(stray: str, words: Sequence[str]) -> str:
    """Why a word was left over, where the word before it shows that."""
    before = [first for first, second in pairwise(words) if second == stray]
    if len(before) != 1 or stray.startswith("-"):
        return ""
    if before[0].endswith(","):
        return ". Write a list without spaces, or put it in quotes."
    if before[0].startswith("--") and "=" not in before[0]:
        return f". {before[0]} takes no value; see --help."
    return ""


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
    arguments = _parsed(sys.argv[1:] if argv is None else argv)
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
