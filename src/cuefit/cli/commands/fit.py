"""Fit models to each participant's trials, and compare them.

  cuefit fit trials.csv --features x,y --response resp --feedback cat \\
      --participant subj --models gcm,prototype --out results
  cuefit fit results/analysis.toml --out again
"""

from argparse import ArgumentParser, Namespace

import cuefit
from cuefit.cli.arguments import add_no_report, add_out, where_results_are
from cuefit.cli.running import add_scheduler, running
from cuefit.cli.source import add_source, plan_of
from cuefit.cli.terminal import show_table
from cuefit.progress import progress

FEW = 24
"""Up to this many fits are listed one by one."""


def configure(parser: ArgumentParser) -> None:
    add_out(parser, "results")
    add_no_report(parser)
    add_scheduler(parser)
    add_source(parser)


def run(arguments: Namespace) -> None:
    plan = plan_of(arguments)
    with cuefit.reserve_folder(arguments.out, "fit", plan), running(arguments) as where:
        with progress(f"Fitting {', '.join(each.name for each in plan.candidates)}") as update:
            fits = cuefit.run(plan, progress=update, **where)
        cuefit.save(fits, arguments.out, report=not arguments.no_report)
    print(fits.headline)
    show_table(fits.summary.reset_index())
    if len(fits.best) <= FEW and len(fits.models) > 1:
        show_table(fits.best.drop(columns="tie").rename(columns={"model": "best model"}))
    print(*(f"Read: {note}." for note in plan.study.notes[:FEW]), *fits.notes(), sep="\n")
    print(where_results_are(arguments))
