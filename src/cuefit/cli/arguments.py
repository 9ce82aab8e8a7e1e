"""Turn `Options` classes into command-line arguments, and back."""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Collection
from dataclasses import fields
from typing import Any

import cuefit


class _Once(Action):
    """Where argparse would keep only the last value: join a list's parts, and refuse the rest."""

    def __call__(
        self, parser: ArgumentParser, given: Namespace, value: Any, flag: Any = None
    ) -> None:
        if getattr(given, self.dest, value) != value:
            if "," not in str(self.metavar):
                parser.error(f"{flag} is given twice. Give it once.")
            value = f"{getattr(given, self.dest)},{value}"
        setattr(given, self.dest, value)


def add_options(parser: ArgumentParser, options: Any, without: Collection[str] = ()) -> None:
    """One argument per field. A field without a metavar is a switch."""
    group = parser.add_argument_group(options.__doc__.splitlines()[0].rstrip(".").lower())
    for each in fields(options):
        if not each.metadata["help"] or each.name in without:
            continue
        about, default = each.metadata, each.metadata["default"]
        help = about["help"].replace("%", "%%")
        form: dict[str, Any] = {"action": "store_true"}
        if about["metavar"]:
            form = {"action": "append" if about["many"] else _Once, "metavar": about["metavar"]}
            help += f" (default: {default})" if isinstance(default, str | int | float) else ""
        if about["many"] and about["convert"].__name__ == "words":
            form |= {"action": "extend", "type": about["convert"]}
        group.add_argument(f"--{each.name.replace('_', '-')}", help=help, default=SUPPRESS, **form)


def given(arguments: Namespace, *options: Any) -> dict[str, Any]:
    """What the user typed for these classes' fields."""
    names = {name for each in options for name in each.names()}
    return {name: value for name, value in vars(arguments).items() if name in names}


def add_out(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--out", default=default, metavar="DIR", help=f"where to write (default: {default})"
    )


def add_no_report(parser: ArgumentParser) -> None:
    parser.add_argument("--no-report", action="store_true", help="do not write report.html")


def where_results_are(arguments: Namespace) -> str:
    return f"Results are in {arguments.out}{'.' if arguments.no_report else '; open report.html.'}"


def add_model_file(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model-file",
        action="append",
        default=[],
        metavar="FILE.py",
        help="run this file, which defines models of your own",
    )


def own_models(arguments: Namespace) -> list[Any]:
    return [model for file in arguments.model_file for model in cuefit.load_models(file)]
