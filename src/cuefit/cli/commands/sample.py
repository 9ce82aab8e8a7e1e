"""Fit models to all participants at once, by hierarchical Bayes.

  cuefit sample results/analysis.toml --models rulex-j --out posterior
  cuefit sample analysis.toml --models gcm --vary c:condition --prior c=0.5..5

This needs the bayes extra. In your clone of cuefit: pip install ".[bayes]"
"""

from argparse import ArgumentParser, Namespace

import cuefit
from cuefit.cli.arguments import add_model_file, add_options, add_out, given, own_models
from cuefit.cli.terminal import progress, show_table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("analysis", metavar="ANALYSIS", help="an analysis.toml, or its folder")
    add_out(parser, "posterior")
    parser.add_argument("--no-report", action="store_true", help="do not write report.html")
    add_model_file(parser)
    for options in (cuefit.bayes.Sampling, cuefit.Reading, cuefit.Settings):
        add_options(parser, options)


def run(arguments: Namespace) -> None:
    cuefit.check_folder(arguments.out, "sample")
    changes = given(arguments, cuefit.Reading, cuefit.Settings)
    changes["objective"] = "likelihood"  # now, as --fix may name the parameters that it adds
    plan = cuefit.read_analysis(arguments.analysis, own_models(arguments), **changes)
    with progress(f"Sampling {', '.join(each.name for each in plan.candidates)}") as update:
        posterior = cuefit.bayes.sample(
            plan, progress=update, **given(arguments, cuefit.bayes.Sampling)
        )
    with cuefit.new_folder(arguments.out, "sample") as folder:
        posterior.write(folder)
        if not arguments.no_report:
            cuefit.report.write_posterior(posterior, folder / "report.html")
    print(posterior.headline)
    effects = posterior.effects.drop(columns=["mean", "sd", "rhat", "ess_bulk", "ess_tail"])
    for table in (posterior.summary, effects):
        if len(table):
            show_table(table, digits=3)
    show_table(posterior.loo)
    print(*posterior.notes(), sep="\n")
    print(
        f"Results are in {arguments.out}" + ("." if arguments.no_report else "; open report.html.")
    )
