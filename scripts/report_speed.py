"""Measure the CPU time and the size of the report. All data are simulated.

python scripts/report_speed.py

Each report is the first in a new process, so its time includes the imports that a fit has not made.
"""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import cuefit

TASKS = {"categories": "classification", "judgments": "estimation"}


def copied(table: pd.DataFrame, people: int) -> pd.DataFrame:
    """The example's participants in turn, each under a new name."""
    each = [rows for _, rows in table.groupby("participant")]
    return pd.concat(
        [each[i % len(each)].assign(participant=f"s{i:03}") for i in range(people)],
        ignore_index=True,
    )


def measure(example: str, people: int) -> None:
    """Copies have the same fits as their originals, so only those are fitted."""
    analysis = cuefit.read_analysis(cuefit.example(example).with_suffix(".toml"))
    options = analysis.study.reading.given() | {"task": TASKS[example]}
    trials = pd.read_csv(cuefit.example(example))
    fits = cuefit.fit(copied(trials, min(people, trials["participant"].nunique())), **options)
    plan = cuefit.make_plan(copied(trials, people), **options)
    names = ("table", "parameters", "predictions")
    tables = {name: copied(getattr(fits, name), people) for name in names}
    fits = replace(fits, **tables, get_plan=lambda: plan)
    for candidate in plan.candidates:  # as a fit would have
        plan.problems(candidate)
    with TemporaryDirectory() as folder:
        page, start = Path(folder, "report.html"), time.process_time()
        cuefit.report.write_report(fits, page, figures=Path(folder, "figures"))
        seconds, size = time.process_time() - start, page.stat().st_size / 1e6
    print(f"| {TASKS[example]} | {len(fits.models)} | {people} | {seconds:.2f} s | {size:.2f} MB |")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1], int(sys.argv[2]))
    else:
        for example in TASKS:
            for people in (1, 30, 200):
                subprocess.run([sys.executable, __file__, example, str(people)], check=True)
