"""Find the stimuli's coordinates from similarity ratings.

The file has a row per rating. The folder gets stimuli.csv, which serves as --stimuli of
`cuefit fit`, with pairs.csv, fit.csv and report.html.

  cuefit scale ratings.csv --first left --second right --rating similarity --out space
"""

from argparse import ArgumentParser, Namespace

import cuefit
from cuefit.cli.arguments import add_options, add_out, given


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="RATINGS", help="files, a folder or a pattern")
    add_out(parser, "scaling")
    add_options(parser, cuefit.analysis.Ratings)


def run(arguments: Namespace) -> None:
    options = given(arguments, cuefit.analysis.Ratings)
    with cuefit.reserve_folder(arguments.out, "scale", arguments.files):
        scaling = cuefit.analysis.scale(arguments.files, **options)
        _save(scaling, arguments.out)
    print(scaling)
    print(f"Results are in {arguments.out}; stimuli.csv serves as --stimuli.")


def _save(scaling: "cuefit.analysis.Scaling", out: str) -> None:
    report = cuefit.report
    section = report.Section(
        "Solution",
        [
            " ".join(scaling.notes),
            report.Plot(report.plot_scaling(scaling), "The stimuli on their principal axes."),
            report.Plot(report.plot_shepard(scaling), "Each pair, with the fitted function."),
            report.Table(scaling.stimuli, "Coordinates", 3),
        ],
    )
    with cuefit.new_folder(out, "scale") as folder:
        for name in ("stimuli", "pairs", "fit"):
            cuefit.write_csv(getattr(scaling, name), folder / f"{name}.csv")
        report.write_page(
            folder / "report.html",
            "Scaling",
            [section],
            scaling.headline,
            figures=folder / "figures",
        )
