"""Simulate from each model on your design, refit them all, and see what comes back.

The generating parameters are your participants' estimates. Where there are no responses yet,
they are drawn over their typical values. --ranges overrides either.

  cuefit recover results/analysis.toml --simulations 200 --out recovery
  cuefit recover planned.csv --features x,y --feedback cat --models gcm,prototype \\
      --ranges c=1..3 --ranges gamma=1 --out recovery
"""

from argparse import ArgumentParser, Namespace
from math import isnan

import cuefit
from cuefit.cli.arguments import (
    add_no_report,
    add_options,
    add_out,
    given,
    own_models,
    where_results_are,
)
from cuefit.cli.running import add_scheduler, running
from cuefit.cli.source import add_source, analysis_file, plan_of, typed_options
from cuefit.cli.terminal import show_table
from cuefit.progress import progress

NEEDED = ("trials_needed", "participants_needed")


def configure(parser: ArgumentParser) -> None:
    add_out(parser, "recovery")
    add_no_report(parser)
    add_scheduler(parser)
    add_options(parser, cuefit.inference.RecoverySettings)
    add_source(parser, without=["seed", "bootstrap"])


def run(arguments: Namespace) -> None:
    options = given(arguments, cuefit.inference.RecoverySettings)
    cuefit.inference.RecoverySettings.of(options)  # before any fit is waited for
    source = _source(arguments)
    with cuefit.reserve_folder(arguments.out, "recover", source), running(arguments) as where:
        if isinstance(source, cuefit.Plan) and not all(map(isnan, source.study.response)):
            with progress("Fitting") as update:
                source = cuefit.run(source, progress=update, **where)
        with progress("Simulating and refitting") as update:
            recovery = cuefit.inference.recover(source, progress=update, **where, **options)
        _save(recovery, arguments)
    print(recovery.headline)
    show_table(
        recovery.summary.astype(dict.fromkeys(NEEDED, "string")).fillna(dict.fromkeys(NEEDED, ""))
    )
    print(recovery.conclusion, *recovery.notes(), sep="\n")
    print(where_results_are(arguments))


def _save(recovery: "cuefit.inference.Recovery", arguments: Namespace) -> None:
    import tomli_w

    with cuefit.new_folder(arguments.out, "recover") as folder:
        for name, table in recovery.tables().items():
            cuefit.write_csv(table, folder / name)
        settings = {"analysis": arguments.example or arguments.files, **recovery.settings.given()}
        settings["options"] = typed_options(arguments)
        (folder / "settings.toml").write_text(tomli_w.dumps(settings), encoding="utf-8")
        if not arguments.no_report:
            cuefit.report.write_recovery(
                recovery, folder / "report.html", figures=folder / "figures"
            )


def _source(arguments: Namespace) -> "cuefit.Fits | cuefit.Plan":
    """Saved fits, if they are named and no option changes their analysis."""
    file = analysis_file(arguments)
    saved = file and file.name == "analysis.toml" and file.with_name("fits.csv").exists()
    if file and saved and not typed_options(arguments):
        return cuefit.load(file, own_models(arguments))
    return plan_of(arguments, bootstrap=None)
