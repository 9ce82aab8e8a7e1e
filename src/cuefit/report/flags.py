"""What went wrong or was left out, and what that means for the result."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from cuefit.fitting.comparison import flag_kinds
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.evidence import evidence
from cuefit.report.page import Block, Table
from cuefit.report.wording import counted

DOUBTS = {
    "no fit": "The model has no score here, so it took no part in the comparison.",
    "no finite fit": "The model finds some response impossible. A lapse rate allows for that.",
    "not converged": "The search stopped early, so the model may fit better than it seems to.",
    "folds not converged": "The search stopped early in some folds of the cross-validation.",
    "starts disagree": "The search kept finding new optima, and a better one may exist.",
    "too few trials": "There are fewer than six trials, or no more than parameters.",
    "one response only": "Every response was the same, which says little about the process.",
    "memory is empty": "No training was seen, so the model has nothing to go on.",
    "not in memory": "A category never occurred in training, so the model cannot choose it.",
    "tied outside its range": "A tie gives a parameter a value that it should not have.",
    "too many steps to sum": "The walk is so long that its likelihood is only approximate.",
    "impossible without lapses": "The walk cannot give some of the RTs. Leave the lapse rate free.",
}
"""Flags that can change which model wins."""

REMARKS = {
    "rests on one trial": "Without one outlying trial, another model wins. Check that row. "
    "If it is a slip, allow for slips with --lapse, or exclude it by a stated rule.",
    "at a bound": "An estimate lies at the end of its range, and has no standard error. If that "
    "is a bound's noise at its lowest, the responses are perfectly separated.",
    "not identifiable": "Other values fit equally well, so do not interpret this estimate.",
    "trials left out": "WSSD needs at least two trials of a stimulus.",
    "RTs not fitted": "RTs that never vary have no standard error to weigh them by.",
    "bootstrap refits failed": "Intervals rest on the rest, and are blank if over 2.5% failed.",
    "RTs trimmed": "The likelihood does not allow for trimming, which narrows the fitted RTs.",
}


def doubtful(flags: pd.Series) -> Array:
    return np.array([not DOUBTS.keys().isdisjoint(flag_kinds(each)) for each in flags])


def flag_blocks(fits: Fits) -> list[Block]:
    known, flags = evidence(fits), fits.table["flags"].to_numpy()
    models: dict[str, Counter[str]] = defaultdict(Counter)
    winning: Counter[str] = Counter()
    for (group, model), row in np.ndenumerate(known.rows):
        for kind in dict.fromkeys(flag_kinds(flags[row])):
            models[kind][known.models[model]] += 1
            winning[kind] += int(known.wins[group, model])
    if not models:
        return ["No fit was flagged."]
    rows = [
        (
            kind,
            ", ".join(f"{name} ({n:,})" for name, n in models[kind].most_common()),
            winning[kind],
            (DOUBTS | REMARKS).get(kind, ""),
        )
        for kind in sorted(models, key=lambda kind: kind not in DOUBTS)
    ]
    flagged = fits.table.loc[flags != "", [*fits.about.keys, "model", "flags"]]
    return [
        f"Of {counted(len(flags), 'model fit')}, {len(flagged):,} "
        f"{'was' if len(flagged) == 1 else 'were'} flagged.",
        Table(pd.DataFrame(rows, columns=["flag", "models", "on a best model", "meaning"])),
        Table(flagged, "Each flagged fit", folded=True),
    ]


def exclusion_blocks(fits: Fits) -> list[Block]:
    excluded = fits.left_out
    if excluded.empty:
        return ["No trial was left out."]
    reasons = excluded.groupby("reason", sort=False)["n"].agg(["sum", "size", "max"])
    reasons.columns = pd.Index(["trials", "participants", "most for one participant"])
    return [
        Table(reasons.reset_index(), f"Left out: {counted(excluded['n'].sum(), 'trial')}"),
        Table(excluded.rename(columns={"n": "trials"}), "Left out, by participant", folded=True),
    ]
