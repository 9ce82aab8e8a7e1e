"""Fit learning models to a group's error rates, block by block.

The file holds the participants' trials or, with --structure, a published table with one error rate
a row. The folder gets fits.csv, parameters.csv, points.csv, exclusions.csv and report.html.

  cuefit curves trials.csv --features a,b,c --feedback cat --response resp \\
      --participant subj --points problem,block --models alcove,sustain
  cuefit curves published.csv --structure stimuli.csv --features a,b,c --feedback cat \\
      --points problem,block --error error --block-length 16 --models alcove
"""

from argparse import ArgumentParser, Namespace

import cuefit
from cuefit.cli.arguments import (
    add_model_file,
    add_no_report,
    add_options,
    add_out,
    given,
    own_models,
    where_results_are,
)
from cuefit.cli.terminal import show_table

_OWN = {
    "error": ("COLUMN", "error rates from 0 to 1 (default: compare responses with feedback)"),
    "structure": ("FILE", "each problem's stimuli and categories, from which trials are made"),
    "block_length": ("N", "trials in a block (default: one for each row of the structure)"),
    "sequences": ("N", "random orders for each curve (default: 4)"),
}
_NOT_FOR_CURVES = ("objective", "cross_validate", "folds", "repeats", "split_by", "bootstrap")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="trials, or published error rates")
    parser.add_argument(
        "--points",
        required=True,
        metavar="A,B",
        help="the columns that name a point of the curves, with the block last",
    )
    for name, (metavar, help) in _OWN.items():
        parser.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=help)
    add_out(parser, "curves")
    add_no_report(parser)
    add_model_file(parser)
    add_options(parser, cuefit.Reading, ["test_on", "by"])
    add_options(parser, cuefit.Settings, [*_NOT_FOR_CURVES, "vary"])


def run(arguments: Namespace) -> None:
    options = given(arguments, cuefit.Reading, cuefit.Settings)
    options |= {name: getattr(arguments, name) for name in _OWN}
    inputs = [*arguments.files, *filter(None, [arguments.structure])]
    with cuefit.reserve_folder(arguments.out, "curves", inputs):
        models, own = options.pop("models", None), own_models(arguments)
        curves = cuefit.fit_curves(arguments.files, models, arguments.points, own=own, **options)
        with cuefit.new_folder(arguments.out, "curves") as folder:
            cuefit.write_csv(curves.table, folder / "fits.csv")
            for name in ("parameters", "points", "exclusions"):
                cuefit.write_csv(getattr(curves, name), folder / f"{name}.csv")
            if not arguments.no_report:
                page = folder / "report.html", "Learning curves", [_fit(curves)], curves.conclusion
                cuefit.report.write_page(*page, figures=folder / "figures")
    show_table(curves.table, 4)
    print(curves.conclusion, *curves.notes, where_results_are(arguments), sep="\n")


def _fit(curves: "cuefit.Curves") -> "cuefit.report.Section":
    report = cuefit.report
    return report.Section(
        "Fit",
        [
            " ".join(curves.notes),
            report.Plot(report.plot_curves(curves), "The observed error rates, and each model's."),
            report.Table(curves.table, "Squared errors", 4),
            report.Table(curves.parameters, "Parameters", 4),
        ],
    )
