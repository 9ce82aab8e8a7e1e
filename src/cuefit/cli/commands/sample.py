"""Fit models to all participants at once, by hierarchical Bayes.

  cuefit sample results/analysis.toml --models rulex-j --out posterior
  cuefit sample trials.csv --features x,y --response resp --feedback cat \\
      --participant subj --models gcm --vary c:condition --prior c=0.5..5

This needs the bayes extra. In your clone of cuefit: pip install ".[bayes]"
"""

from argparse import ArgumentParser, Namespace

import cuefit
from cuefit.cli.arguments import add_no_report, add_options, add_out, given, where_results_are
from cuefit.cli.source import add_source, plan_of
from cuefit.cli.terminal import show_table
from cuefit.progress import progress


def configure(parser: ArgumentParser) -> None:
    add_out(parser, "posterior")
    add_no_report(parser)
    add_options(parser, cuefit.bayes.Sampling)
    add_source(parser)


def run(arguments: Namespace) -> None:
    # The objective is set now, as --fix may name the parameters that it adds.
    plan = plan_of(arguments, objective="likelihood")
    options = given(arguments, cuefit.bayes.Sampling)
    with cuefit.reserve_folder(arguments.out, "sample", plan):
        with progress(f"Sampling {', '.join(each.name for each in plan.candidates)}") as update:
            posterior = cuefit.bayes.sample(plan, progress=update, **options)
        with cuefit.new_folder(arguments.out, "sample") as folder:
            posterior.write(folder)
            if not arguments.no_report:
                cuefit.report.write_posterior(
                    posterior, folder / "report.html", figures=folder / "figures"
                )
    print(posterior.headline)
    effects = posterior.effects.drop(columns=["mean", "sd", "rhat", "ess_bulk", "ess_tail"])
    for table in (posterior.summary, effects):
        if len(table):
            show_table(table, digits=3)
    show_table(posterior.loo)
    print(*posterior.notes(), sep="\n")
    print(where_results_are(arguments))
