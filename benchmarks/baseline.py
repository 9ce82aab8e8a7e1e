"""What a careful researcher would write: NumPy models inside SciPy, from one start.

    python baseline.py JOB FOLDER PEOPLE

prints each participant's CPU seconds and loss (for the bounds, that of the linear one).
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares, minimize
from scipy.special import expit, log_expit, log_ndtr, softmax


def _gaps(probes: Any, memory: pd.DataFrame) -> np.ndarray:
    return abs(np.asarray(probes)[:, None] - memory.filter(like="x").to_numpy())


def _log_odds(distance: np.ndarray, second: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Each category's sum is taken from its own nearest exemplar, so that neither underflows."""
    logs = []
    for members in (~second, second):
        own = distance[:, members]
        nearest = own.min(1, keepdims=True)
        logs.append(np.log(np.exp(nearest - own) @ strength[members]) - nearest[:, 0])
    return logs[0] - logs[1]


def _stored(memory: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    strength = memory["strength"].to_numpy() if "strength" in memory else np.ones(len(memory))
    return memory["feedback"].to_numpy() == 2, strength


def gcm(trials: pd.DataFrame, memory: pd.DataFrame, r: int) -> float:
    counts = (
        trials.groupby([*trials.filter(like="x")])["response"].value_counts().unstack(fill_value=0)
    )
    gaps, (first, second) = _gaps(counts.index.to_frame(), memory) ** r, counts.to_numpy().T
    stored = _stored(memory)

    def loss(t: np.ndarray) -> float:
        distance = np.exp(t[0]) * (gaps @ softmax(np.r_[0, t[3:]])) ** (1 / r)
        z = np.exp(t[1]) * _log_odds(distance, *stored) + t[2]
        return -(first @ log_expit(z) + second @ log_expit(-z))

    start = np.r_[np.log(2 / gaps.mean() ** (1 / r)), np.zeros(gaps.shape[-1] + 1)]
    limits = [(None, None), np.log([1e-3, 100]), *[(None, None)] * gaps.shape[-1]]
    return minimize(loss, start, method="L-BFGS-B", bounds=limits).fun


def judgments(trials: pd.DataFrame, memory: pd.DataFrame) -> float:
    gaps, criterion = _gaps(trials.filter(like="x"), memory), memory["feedback"].to_numpy()
    response, n = trials["response"].to_numpy(), len(trials)

    def errors(rates: np.ndarray) -> np.ndarray:
        return softmax(-gaps @ rates, axis=1) @ criterion - response

    variance = 2 * least_squares(errors, np.ones(6), bounds=(0, np.inf)).cost / n
    return n / 2 * (np.log(2 * np.pi * variance) + 1)


def exemplar_rw(trials: pd.DataFrame, memory: pd.DataFrame) -> float:
    cells = trials.assign(first=trials["response"] == 1).groupby(["x1", "x2"])
    n, rt, rt_se = (cells["rt"].agg(each).to_numpy() for each in ("size", "mean", "sem"))
    share = cells["first"].mean().to_numpy().clip(0.5 / n, 1 - 0.5 / n)
    gaps, se = _gaps(list(cells.groups), memory) ** 2, np.sqrt(share * (1 - share) / n)
    stored = _stored(memory)

    def errors(t: np.ndarray) -> np.ndarray:
        c, w, a, b, step, residual = t
        z = _log_odds(c * np.sqrt(gaps @ [w, 1 - w]), *stored)
        p = np.expm1(-b * z) / np.expm1(-(a + b) * z)
        steps = ((a + b) * p - b) / (2 * expit(z) - 1)
        return np.r_[(p - share) / se, (residual + step * steps - rt) / rt_se]

    limits = ([1e-3, 0, 1, 1, 0, 100], [20, 1, 30, 30, np.inf, np.inf])
    return least_squares(errors, [1.5, 0.5, 3, 3, 30, 400], bounds=limits, x_scale="jac").cost


def bounds(trials: pd.DataFrame, memory: pd.DataFrame) -> float:
    x, y = ((trials[name] - trials[name].mean()).to_numpy() / 15 for name in ("x1", "x2"))
    sign = np.where(trials["response"] == 1, 1, -1)

    def probit(z: Any, start: Any) -> Any:
        return minimize(lambda t: -log_ndtr(sign * z(t)).sum(), start, method="L-BFGS-B")

    def quadratic(t: np.ndarray) -> np.ndarray:
        d, e, f, a, b, c, v = t[0], t[1], t[2], t[3], t[4], t[5], np.exp(t[6])
        slope = (2 * a * x + c * y + d) ** 2 + (2 * b * y + c * x + e) ** 2
        mean = a * x * x + b * y * y + c * x * y + d * x + e * y + f + v * (a + b)
        return mean / np.sqrt(1 + v * slope + v * v * (2 * a * a + 2 * b * b + c * c))

    def conjunctive(t: np.ndarray) -> float:
        inside = log_ndtr((t[0] - x) * np.exp(t[2])) + log_ndtr((y - t[1]) * np.exp(t[2]))
        return -np.where(sign > 0, inside, np.log(1e-300 - np.expm1(inside))).sum()

    for one in (x, y):
        probit(lambda t, one=one: t[0] * one + t[1], [0, 0])
    linear = probit(lambda t: t[0] * x + t[1] * y + t[2], [0, 0, 0])
    probit(quadratic, [*linear.x, 0, 0, 0, -2])
    minimize(conjunctive, [0, 0, 0], method="L-BFGS-B")
    return linear.fun


FITS: dict[str, Any] = {
    "small-gcm": lambda *tables: gcm(*tables, r=1),
    "large-gcm": lambda *tables: gcm(*tables, r=2),
    "judgments": judgments,
    "exemplar-rw": exemplar_rw,
    "six-bounds": bounds,
}

if __name__ == "__main__":
    job, folder, people = sys.argv[1:]
    everyone, stored = (
        pd.read_csv(Path(folder, f"{name}.csv")) for name in ("trials", "exemplars")
    )
    for _, own in list(everyone.groupby("participant"))[: int(people)]:
        began = time.process_time()
        found = FITS[job](own, stored)
        print(time.process_time() - began, found)
