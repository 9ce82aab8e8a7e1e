"""Print the tables of docs/speed.md: `python benchmarks/run.py [SECTION...] [--seed N]`.

All inputs are simulated from the seed. The R packages take part if they are installed.
JOBS=judgments,small-gcm in the environment picks some of the fitting jobs, and MODELS=gcm,exit
some of the models.
"""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from features import features
from jobs import BY_NAME, EQUAL_WEIGHTS, FREE_WEIGHTS, JOBS, Job, normal_categories
from measure import CUEFIT, HERE, call, fit_call, fit_command, has_r_package, interrupted, process
from models import memory, models

import cuefit

Row = dict[str, Any]
PEERS = {
    "small-gcm": ("catlearn", 100),
    "large-gcm": ("catlearn", 6),
    "six-bounds": ("grt", 100),
    "alcove": ("catlearn", 32),
    "sustain": ("catlearn", 2),
}
"""The R package for a job, and how many of the people it fits in a few minutes."""
MISS = 0.01
"""A fit misses if it ends this many log-likelihood units above the best that any tool found."""


def _losses(fits: cuefit.Fits) -> pd.DataFrame:
    loss = (fits.table["wssd"] / 2).fillna(-fits.table["log_likelihood"]).to_numpy()
    return pd.DataFrame(loss.reshape(-1, len(fits.models)), columns=fits.models)


def fits(scratch: Path, seed: int) -> Iterator[Row]:
    """Each tool's CPU time per participant; and its whole process, with start-up."""
    for job in (job for job in JOBS if job.name in os.environ.get("JOBS", job.name)):
        folder = job.write(scratch / job.name, job.people, seed)
        ours = fit_call(folder)
        loss = _losses(ours.output)
        wide = cuefit.read_analysis(folder, starts=12 if job.people < 100 else 30, seed=1)
        best = np.minimum(loss, _losses(cuefit.run(wide)))
        shared = "bound-linear" if job.name == "six-bounds" else loss.columns[0]
        others = {} if job.learns else {"SciPy": (sys.executable, HERE / "baseline.py", job.people)}
        if job.name in PEERS and has_r_package(PEERS[job.name][0]):
            others[PEERS[job.name][0]] = ("Rscript", HERE / "peers.R", PEERS[job.name][1])
        costs = {
            tool: process(*command, job.name, folder, people)
            for tool, (*command, people) in others.items()
        }
        results = {tool: np.loadtxt(cost.output, ndmin=2).T for tool, cost in costs.items()}
        for _, found in results.values():
            best[shared] = np.fmin(best[shared], pd.Series(found))
        each, short = ours.cpu / job.people, (loss - best).to_numpy()
        whole = fit_command(folder, "--no-report").columns()
        timing = {"people": job.people, "ms each": 1000 * each, "ratio": 1}
        yield {"job": job.name, "tool": "cuefit", **timing, **_misses(short), **whole}
        for tool, (seconds, found) in results.items():
            timing = {"people": len(found), "ms each": 1000 * seconds.mean()}
            timing["ratio"] = seconds.mean() / each
            misses = _misses(found - best[shared].to_numpy()[: len(found)])
            yield {"job": job.name, "tool": tool, **timing, **misses, **costs[tool].columns()}


def _misses(short: np.ndarray) -> Row:
    """A fit that failed has missed, by no amount that could be given."""
    worst = short[np.isfinite(short)].max(initial=0)
    return {"missed": int((~(short <= MISS)).sum()), "worst": round(float(worst), 2)}


def learners(scratch: Path, seed: int) -> Iterator[Row]:
    """Microseconds per simulated trial of Shepard's type IV: 10 runs of 4,096 trials."""
    rng = np.random.default_rng(seed)
    stimuli = pd.DataFrame(np.indices([2] * 3).reshape(3, -1).T, columns=["x1", "x2", "x3"])
    stimuli["feedback"] = 1 + (stimuli.sum(axis=1) >= 2)
    trials = stimuli.iloc[rng.integers(8, size=40960)].assign(participant=np.arange(40960) // 4096)
    stimuli.to_csv(scratch / "exemplars.csv", index=False)
    trials.to_csv(scratch / "trials.csv", index=False)
    options = {"features": "x1,x2,x3", "feedback": "feedback", "participant": "participant"}
    study = cuefit.read(trials, task="classification", **options)
    for model, fix in LEARNERS.items():
        ours = call(lambda: cuefit.predict(study, model, fix=fix)).cpu  # noqa: B023
        row = {"model": model, "cuefit": 1e6 * ours / len(trials)}
        if has_r_package("catlearn"):
            lines = process("Rscript", HERE / "peers.R", f"run-{model}", scratch, 10).output
            theirs = sum(float(line.split()[0]) for line in lines)
            row |= {"catlearn": 1e6 * theirs / len(trials), "ratio": theirs / ours}
        yield row


LEARNERS = {
    "alcove": {"c": 3, "phi": 2, "learning_rate": 0.1, "attention_rate": 0.05},
    "sustain": {"r": 7, "beta": 4, "d": 5, "eta": 0.1},
}


def start_up(scratch: Path, seed: int) -> Iterator[Row]:
    """One participant of 600 trials, the standard classification models, and the report."""
    process(*CUEFIT, "--help")
    yield {"command": "`cuefit --help`", **process(*CUEFIT, "--help").columns()}
    job: Job = replace(BY_NAME["six-bounds"], fit={})
    first, second = (job.write(scratch / str(i), 1, seed + i) for i in range(2))
    cache = scratch / "cache"
    for title, folder in [
        ("first run", first),
        ("cache warm", first),
        ("another data set", second),
    ]:
        before = len(list(cache.glob("*")))
        cost = fit_command(folder, "--task", "classification", CUEFIT_CACHE=cache)
        yield {
            "command": f"`cuefit fit`, {title}",
            **cost.columns(),
            "files added to the cache": len(list(cache.glob("*"))) - before,
        }


def scaling(scratch: Path, seed: int) -> Iterator[Row]:
    """Ten times the input, through Python; and one core against all, through the command line."""
    job = BY_NAME["small-gcm"]
    base = fit_call(job.write(scratch / "base", 100, seed)).cpu
    for title, size in [("participants", (1000, seed)), ("trials", (100, seed, 10))]:
        more = fit_call(job.write(scratch / title, *size)).cpu
        yield {"change": f"small-gcm, 10 times the {title}", "time ratio": more / base}
    if sys.platform == "linux":
        for name, people in [("large-gcm", 60), ("six-bounds", 640)]:
            folder = BY_NAME[name].write(scratch / name, people, seed)
            fit_command(folder, "--no-report", "--where", "participant=1")
            command = (
                *CUEFIT,
                "fit",
                folder / "analysis.toml",
                "--out",
                folder / "out",
                "--no-report",
            )
            one, two = (process("taskset", "-c", cores, *command).wall for cores in ("0", "0,1"))
            yield {
                "change": f"{name}, {people} people, one core against two",
                "time ratio": one / two,
            }


def limits(scratch: Path, seed: int) -> Iterator[Row]:
    """Large inputs, through the command line, with compilation and the report."""
    many = replace(
        BY_NAME["six-bounds"],
        design=partial(normal_categories, trials=500),
        fit={"models": ["bound-linear", "prototype", "guessing"]},
    )
    long = replace(BY_NAME["large-gcm"], design=partial(normal_categories, trials=6000))
    for title, job, people in [
        ("1,000,000 trials of 2,000 people; three models", many, 2000),
        ("6,000 distinct trials and 6,000 exemplars; `gcm`", long, 1),
        ("300 stimuli, 10 categories, 512 free weights; `gcm`", FREE_WEIGHTS, 1),
        ("10,000 by 10,000 stimuli, 10 categories, 512 features; `gcm+equal`", EQUAL_WEIGHTS, 1),
    ]:
        folder = job.write(scratch / job.name, people, seed)
        yield {"input": title, **fit_command(folder, CUEFIT_CACHE=scratch / "cache").columns()}
    command = (*CUEFIT, "fit", scratch / long.name / "analysis.toml", "--out", scratch / "stopped")
    yield {"input": "From Ctrl-C to the end of the second run", "wall s": interrupted(command, 6)}


_SECTIONS = (fits, learners, start_up, memory, scaling, limits, models, features)
SECTIONS = {each.__name__: each for each in _SECTIONS}


def _markdown(rows: list[Row]) -> str:
    def cell(value: Any) -> str:
        return f"{float(f'{value:.3g}'):,g}" if isinstance(value, float) else str(value)

    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names), *([cell(row.get(n, "")) for n in names] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for section in arguments.sections or SECTIONS:
        with TemporaryDirectory() as temporary:
            rows = []
            for row in SECTIONS[section](Path(temporary), arguments.seed):
                print(row, file=sys.stderr)
                rows.append(row)
        print(f"## {section}\n\n{SECTIONS[section].__doc__}\n\n{_markdown(rows)}\n", flush=True)
