"""Let a model answer a list of trials.

Parameters that --fix does not give are drawn for each participant. The folder gets trials.csv,
the generating parameters.csv, and an analysis.toml that fits them.

  cuefit simulate design.csv --features x,y --feedback cat --models gcm \\
      --fix c=2 --participants 20 --times 10 --out simulated
"""

from argparse import ArgumentParser, Namespace

import cuefit
from cuefit.cli.arguments import add_model_file, add_options, add_out, given, own_models


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="the trials; they need no responses"
    )
    parser.add_argument("--participants", metavar="N", help="how many (default: the file's own)")
    parser.add_argument("--times", default=1, metavar="N", help="run the list N times (default: 1)")
    add_out(parser, "simulated")
    add_model_file(parser)
    add_options(parser, cuefit.Reading)
    add_options(parser, cuefit.Settings)


def run(arguments: Namespace) -> None:
    with cuefit.reserve_folder(arguments.out, "simulate", arguments.files):
        options = given(arguments, cuefit.Reading, cuefit.Settings)
        simulated = cuefit.simulate(
            arguments.files,
            options.pop("models", None),
            participants=arguments.participants,
            times=arguments.times,
            own=own_models(arguments),
            **options,
        )
        cuefit.save(simulated, arguments.out)
    print(f"{len(simulated.trials):,} simulated trials are in {arguments.out}.")
