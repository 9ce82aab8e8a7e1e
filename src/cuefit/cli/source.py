"""What the commands that fit models take: trials with their options, or an earlier analysis."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from pathlib import Path
from typing import Any

import cuefit
from cuefit.cli.arguments import add_model_file, add_options, given, own_models


def add_source(parser: ArgumentParser, without: Collection[str] = ()) -> None:
    """`without` names settings that the command gives a meaning of its own."""
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="trials (files, a folder or a pattern), an analysis.toml, or a folder of results",
    )
    parser.add_argument(
        "--example", metavar="NAME", help="take a bundled example; see `cuefit example`"
    )
    add_model_file(parser)
    add_options(parser, cuefit.Reading)
    add_options(parser, cuefit.Settings, without)
    parser.set_defaults(not_settings=tuple(without))


def typed_options(arguments: Namespace) -> dict[str, Any]:
    """The options for reading and fitting that the user gave."""
    options = given(arguments, cuefit.Reading, cuefit.Settings)
    return {name: value for name, value in options.items() if name not in arguments.not_settings}


def analysis_file(arguments: Namespace) -> Path | None:
    """The analysis file that the arguments name, or None if they name trials."""
    if bool(arguments.files) == bool(arguments.example):
        raise cuefit.InputError("Name the files to fit, or try --example judgments.")
    if arguments.example:
        return cuefit.example(arguments.example).with_suffix(".toml")
    file = Path(arguments.files[0])
    if (file / "analysis.toml").exists() and "features" not in typed_options(arguments):
        file /= "analysis.toml"
    if file.suffix.casefold() != ".toml":
        return None
    if len(arguments.files) > 1:
        raise cuefit.InputError(f"{file} names its own data. Give no other file with it.")
    return file


def plan_of(arguments: Namespace, **changes: Any) -> "cuefit.Plan":
    """`changes` are settings that the command itself needs."""
    file, own = analysis_file(arguments), own_models(arguments)
    options = typed_options(arguments) | changes
    if file:
        return cuefit.read_analysis(file, own, **options)
    return cuefit.make_plan(arguments.files, own=own, **options)
