"""Print the tables of docs/speed.md: `python benchmarks/run.py [SECTION...] [--seed N]`.

All inputs are simulated from the seed. The R packages take part if they are installed.
JOBS=judgments,small-gcm in the environment picks some of the fitting jobs.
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
from jobs import BY_NAME, JOBS, Job, normal_categories
from measure import CUEFIT, HERE, Cost, call, has_r_package, process

import cuefit

Row = dict[str, Any]
PEERS = {"small-gcm": "catlearn", "large-gcm": "catlearn", "six-bounds": "grt"}
MISS = 0.01
"""A fit misses if it ends this many log-likelihood units above the best that any tool found."""


def _fit_command(folder: Path, *more: Any, **environment: Any) -> Cost:
    return process(
        *CUEFIT, "fit", folder / "analysis.toml", "--out", folder / "out", *more, **environment
    )


def _fit_call(folder: Path, **options: Any) -> Cost:
    plan = cuefit.read_analysis(folder, **options)
    return call(lambda: cuefit.run(replace(plan)))  # a copy, which has yet to reduce the trials


def _losses(fits: cuefit.Fits) -> pd.DataFrame:
    loss = (fits.table["wssd"] / 2).fillna(-fits.table["log_likelihood"]).to_numpy()
    return pd.DataFrame(loss.reshape(-1, len(fits.models)), columns=fits.models)


def fits(scratch: Path, seed: int) -> Iterator[Row]:
    """Each tool's CPU time per participant; and its whole process, with start-up."""
    for job in (job for job in JOBS if job.name in os.environ.get("JOBS", job.name)):
        folder = job.write(scratch / job.name, job.people, seed)
        ours = _fit_call(folder)
        loss = _losses(ours.output)
        wide = cuefit.run(
            cuefit.read_analysis(folder, starts=12 if job.people < 100 else 30, seed=1)
        )
        best = np.minimum(loss, _losses(wide))
        shared = "bound-linear" if job.name == "six-bounds" else loss.columns[0]
        others = {"SciPy": (sys.executable, HERE / "baseline.py")}
        if job.name in PEERS and has_r_package(PEERS[job.name]):
            others[PEERS[job.name]] = ("Rscript", HERE / "peers.R")
        costs = {
            tool: process(*command, job.name, folder, job.people)
            for tool, command in others.items()
        }
        results = {tool: np.loadtxt(cost.output, ndmin=2).T for tool, cost in costs.items()}
        best[shared] = np.nanmin([best[shared], *(found for _, found in results.values())], axis=0)
        each, about = ours.cpu / job.people, {"job": job.name, "people": job.people}
        missed = int((loss > best + MISS).to_numpy().sum())
        whole = _fit_command(folder, "--no-report").columns()
        yield {
            **about,
            "tool": "cuefit",
            "ms each": 1000 * each,
            "ratio": 1,
            "missed": missed,
            **whole,
        }
        for tool, (seconds, found) in results.items():
            timing = {"ms each": 1000 * seconds.mean(), "ratio": seconds.mean() / each}
            missed = int((~(found <= best[shared] + MISS)).sum())
            yield {**about, "tool": tool, **timing, "missed": missed, **costs[tool].columns()}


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
            lines = process("Rscript", HERE / "peers.R", model, scratch, 10).output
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
        cost = _fit_command(folder, "--task", "classification", CUEFIT_CACHE=cache)
        yield {
            "command": f"`cuefit fit`, {title}",
            **cost.columns(),
            "files added to the cache": len(list(cache.glob("*"))) - before,
        }


def scaling(scratch: Path, seed: int) -> Iterator[Row]:
    """Ten times the input, through Python; and one core against all, through the command line."""
    job = BY_NAME["small-gcm"]
    base = _fit_call(job.write(scratch / "base", 100, seed)).cpu
    for title, size in [("participants", (1000, seed)), ("trials", (100, seed, 10))]:
        more = _fit_call(job.write(scratch / title, *size)).cpu
        yield {"change": f"small-gcm, 10 times the {title}", "time ratio": more / base}
    if sys.platform == "linux":
        for name, people in [("large-gcm", 60), ("six-bounds", 640)]:
            folder = BY_NAME[name].write(scratch / name, people, seed)
            _fit_command(folder, "--no-report", "--where", "participant=1")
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
    """Large inputs, through the command line."""
    many = replace(
        BY_NAME["six-bounds"],
        design=partial(normal_categories, trials=500),
        fit={"models": ["bound-linear", "prototype", "guessing"]},
    )
    long = replace(BY_NAME["large-gcm"], design=partial(normal_categories, trials=6000))
    for title, job, people in [
        ("1,000,000 trials of 2,000 people; three models", many, 2000),
        ("6,000 distinct trials and 6,000 exemplars; `gcm`", long, 1),
    ]:
        yield {
            "input": title,
            **_fit_command(job.write(scratch / str(people), people, seed)).columns(),
        }


SECTIONS = {each.__name__: each for each in (fits, learners, start_up, scaling, limits, features)}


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
